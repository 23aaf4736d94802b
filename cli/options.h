/* options.h: command lines, and the exit statuses that both programs share. */
#ifndef MQ_CLI_OPTIONS_H
#define MQ_CLI_OPTIONS_H

#include <getopt.h>

#include "cli/manual.h"

enum mq_exit {
    MQ_EXIT_HELD = 0,
    MQ_EXIT_FAILED = 1,
    MQ_EXIT_BAD_INPUT = 2,
    MQ_EXIT_INCONCLUSIVE = 3, /* could not run or conclude */
};

/* Like getopt_long, with our messages: an option's key, -1 at the end, or '?' with `error` set.
 * It answers -h, --help and --version itself, and then ends the program. */
int mq_options_next(int count, char **arguments, const struct mq_manual *manual,
                    struct mq_error *error);

/* For a command with `operand_count` operands and no option of its own. Returns -1 if it should go
 * on, from `optind`, or else its exit status. */
int mq_options_plain(int count, char **arguments, const struct mq_manual *manual,
                     int operand_count);

/* The same for a command that takes --out, --json and any operands. */
int mq_options_output(int count, char **arguments, const struct mq_manual *manual,
                      const char **folder, bool *as_json);

/* Reads "A..B" or "I/N". */
bool mq_options_pair(const char *text, const char *separator, uint64_t *left, uint64_t *right);

/* Reads `optarg`. */
bool mq_options_count(const char *option, uint64_t least, uint64_t most, uint64_t *count,
                      struct mq_error *error);

/* Prints the command's usage as an error, and returns the exit status for that. */
int mq_options_misused(const struct mq_manual *manual);

/* results/NAME-SUFFIX, with nothing in the name that a path could trip over. The caller frees it.
 */
char *mq_results_folder(const char *scenario_name, const char *suffix);

/* Appends a space and the word, quoted for a shell if it needs that. */
void mq_put_shell_word(struct mq_buffer *command, const char *word);

/* Prints "program: message" and returns the status. */
int mq_exit_with(enum mq_exit status, const struct mq_error *error);

#endif
