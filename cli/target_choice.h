/* target_choice.h: a target as the command line gives it. */
#ifndef MQ_CLI_TARGET_CHOICE_H
#define MQ_CLI_TARGET_CHOICE_H

#include "broker/base/url.h"

enum mq_command {
    MQ_COMMAND_STOP,
    MQ_COMMAND_KILL,
    MQ_COMMAND_START,
    MQ_COMMAND_PAUSE,
    MQ_COMMAND_RESUME,
    MQ_COMMANDS
};

extern const char *const mq_command_names[MQ_COMMANDS];

/* The key of an option such as --kill is this plus its mq_command. */
enum { MQ_COMMAND_OPTION = 256 };

/* Zeroed is the simulation. */
struct mq_target_choice {
    enum mq_where { MQ_ON_SIM, MQ_ON_NATIVE, MQ_ON_URL } where;
    char name[64];                         /* that the user gave it; may be empty */
    struct mq_url urls[MQ_PROTOCOL_COUNT]; /* of one broker, each for another protocol */
    size_t url_count;
    const char *commands[MQ_COMMANDS]; /* NULL if not given */
};

/* Reads sim, native or URL[,URL]..., any of them after NAME=, and adds URLs to those it has.
 * Passwords are blotted out of `text`, which other users see in the list of processes. */
bool mq_target_choice_read(struct mq_target_choice *choice, char *text, struct mq_error *error);

/* Whether its commands can bring back what they take down. */
bool mq_target_choice_check(const struct mq_target_choice *choice, struct mq_error *error);

/* A bit for each protocol that it has a URL for. */
unsigned mq_target_choice_protocols(const struct mq_target_choice *choice);

/* "sim", "native", or the URLs without their logins. The caller frees it. */
char *mq_target_choice_show(const struct mq_target_choice *choice);

#endif
