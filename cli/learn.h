/* learn.h: the parts of `mqlab learn`. */
#ifndef MQ_CLI_LEARN_H
#define MQ_CLI_LEARN_H

#include "cli/installation.h"
#include "cli/run.h"
#include "reports/course.h"

/* The paths of the bundled lessons, in order. Release them with mq_names_free. */
bool mq_learn_course(mq_names *course, struct mq_error *error);

/* The name of a lesson's file without its folder, number and ending. */
struct mq_slice mq_learn_name(const char *path);

struct mq_learn_place {
    char *path;    /* for the caller to free */
    size_t number; /* in the course, from 1; 0 for a lesson of somebody's own */
};

/* By file, number, name, or a part of only one name. */
bool mq_learn_find(const mq_names *course, const char *typed, struct mq_learn_place *place,
                   struct mq_error *error);

/* The command that gives a lesson, with a setting unless that is NULL. The caller frees it. */
char *mq_learn_command(const char *program, struct mq_learn_place place, const char *setting);

/* A lesson that is ready to be played. It must not move. */
struct mq_learn_take {
    struct mq_run_request request;
    struct mq_scenario scenario;
    struct mq_lesson lesson;
};

/* Loads the lesson as it is written, and with its change. Both need mq_learn_close in any case. */
bool mq_learn_open_both(struct mq_learn_take takes[2], const char *path, struct mq_error *error);

/* Loads it with the settings that `request` has. */
bool mq_learn_open(struct mq_learn_take *take, const char *path, struct mq_error *error);
void mq_learn_close(struct mq_learn_take *take);

/* Runs in the process that played the lesson, which keeps nothing but what is appended. */
typedef void mq_learn_teller(void *context, const struct mq_lesson *lesson,
                             const struct mq_result *result, struct mq_buffer *output);

/* Returns the run's exit status. If there was no result, nothing is told and `error` says why. */
int mq_learn_play(struct mq_learn_take *take, mq_learn_teller *tell, void *context,
                  struct mq_buffer *output, struct mq_error *error);

/* Writes the pages of those lessons, or of the course if there are none. Returns the exit status.
 */
int mq_learn_export(const mq_names *course, char **typed, size_t typed_count, const char *folder,
                    struct mq_error *error);

#endif
