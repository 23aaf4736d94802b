/* manual.h: what a command takes and does. The parser of its command line, its --help, its man page
 * and the shells' completion all come from this one description. */
#ifndef MQ_CLI_MANUAL_H
#define MQ_CLI_MANUAL_H

#include "broker/base/buffer.h"

enum { MQ_OPTIONS_MAX = 24, MQ_EXAMPLES_MAX = 6, MQ_FORMS_MAX = 6 };

/* A value or an operand is given as alternatives, such as "sim|native|URL". The shells offer those
 * in lower case as they stand, and know DIR, FILE, SCENARIO and LESSON. */
struct mq_option {
    const char *name;
    const char *value; /* NULL for a flag */
    int key;           /* what mq_options_next returns for it */
    const char *text;
};

struct mq_example {
    const char *purpose, *command;
};

/* Each array ends at its first zeroed entry. Texts are wrapped when they are printed. */
struct mq_manual {
    const char *program;
    const char *command;             /* NULL for the program itself */
    const char *purpose;             /* a phrase, for lists */
    const char *forms[MQ_FORMS_MAX]; /* what may follow the command's name */
    const char *operands;            /* to complete; NULL for none */
    const char *about;               /* a newline parts its paragraphs */
    struct mq_option options[MQ_OPTIONS_MAX];
    struct mq_example examples[MQ_EXAMPLES_MAX];
    const char *statuses;
    const struct mq_manual *const *commands; /* of a program that has some; ends with NULL */
};

extern const struct mq_manual mq_manual_mqlab, mq_manual_mqlabd;

/* Fills in the manual's options, then --help and --version, then a zeroed one. */
typedef struct mq_option mq_all_options[MQ_OPTIONS_MAX + 2];
void mq_manual_options(const struct mq_manual *manual, mq_all_options options);

/* The program and the command, joined by `separator`. */
void mq_manual_put_name(const struct mq_manual *manual, char separator, struct mq_buffer *output);

void mq_manual_put_usage(const struct mq_manual *manual, struct mq_buffer *output);
void mq_manual_put_help(const struct mq_manual *manual, struct mq_buffer *output);

#endif
