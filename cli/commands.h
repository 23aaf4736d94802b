/* commands.h: mqlab's commands. Each takes its own name as the first argument, and returns the exit
 * status. */
#ifndef MQ_CLI_COMMANDS_H
#define MQ_CLI_COMMANDS_H

#include "cli/options.h"

int mq_command_run(int count, char **arguments);
int mq_command_explore(int count, char **arguments);
int mq_command_merge(int count, char **arguments);
int mq_command_check(int count, char **arguments);
int mq_command_why(int count, char **arguments);
int mq_command_conform(int count, char **arguments);
int mq_command_compare(int count, char **arguments);
int mq_command_plan(int count, char **arguments);
int mq_command_calibrate(int count, char **arguments);
int mq_command_validate(int count, char **arguments);
int mq_command_list(int count, char **arguments);
int mq_command_learn(int count, char **arguments);
int mq_command_new(int count, char **arguments);

#endif
