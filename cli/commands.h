/* commands.h: mqlab's commands. Each has a manual, in mqlab_manual.c, and a function, which takes
 * the command's name as its first argument and returns the exit status. */
#ifndef MQ_CLI_COMMANDS_H
#define MQ_CLI_COMMANDS_H

#include "cli/options.h"

// clang-format off
#define MQ_EACH_COMMAND(X) \
    X(run) X(why) X(explore) X(merge) X(check) X(conform) X(compare) X(plan) X(calibrate) \
    X(validate) X(list) X(learn) X(new) X(schema)
// clang-format on

#define MQ_DECLARE_COMMAND(name)                                                                   \
    extern const struct mq_manual mq_manual_##name;                                                \
    int mq_command_##name(int count, char **arguments);

MQ_EACH_COMMAND(MQ_DECLARE_COMMAND)

#endif
