/* The harness as a program. */
#include <malloc.h>
#include <stdio.h>

#include "broker/base/spill.h"
#include "broker/base/suggest.h"
#include "cli/commands.h"

static const struct command {
    const char *name, *purpose;
    int (*run)(int count, char **arguments);
} commands[] = {
    {"run", "run a scenario, in simulation or on a real broker, and judge it", mq_command_run},
    {"why", "say what went wrong in a run, or what became of one message", mq_command_why},
    {"explore", "hunt for broken guarantees under random faults", mq_command_explore},
    {"merge", "add up the shards of an exploration", mq_command_merge},
    {"check", "judge a history, such as the log of your own applications", mq_command_check},
    {"conform", "test any broker against the protocols' specifications", mq_command_conform},
    {"compare", "set several brokers side by side, on a scenario or the specifications",
     mq_command_compare},
    {"plan", "find the load, workers or outage at which expectations stop holding",
     mq_command_plan},
    {"calibrate", "measure a broker's costs, for the simulation to charge", mq_command_calibrate},
    {"validate", "set the simulation's predictions beside measurements", mq_command_validate},
    {"list", "list the bundled scenarios", mq_command_list},
    {"learn", "learn messaging by experiment, in short lessons", mq_command_learn},
    {"new", "write a commented scenario to start from", mq_command_new},
};

static void print_usage(FILE *file)
{
    fputs("Usage: mqlab COMMAND [ARGUMENTS]\n\n", file);
    for (size_t i = 0; i < MQ_COUNT(commands); i++) {
        fprintf(file, "  %-11s%s\n", commands[i].name, commands[i].purpose);
    }
    fputs("\nTry `mqlab run broker-outage`, or `mqlab COMMAND --help`.\n", file);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        print_usage(stderr);
        return MQ_EXIT_BAD_INPUT;
    }
    const char *name = arguments[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return MQ_EXIT_HELD;
    }
    if (strcmp(name, "--version") == 0) {
        puts("mqlab " MQ_VERSION);
        return MQ_EXIT_HELD;
    }
    /* Left alone, glibc comes to put even a simulated disk's files on the heap, where the holes
     * that they leave double the memory of a long run. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    struct mq_error error;
    if (!mq_spill_configure(&error)) {
        return mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
    }
    struct mq_suggest suggest = {.typed = mq_slice_of(name)};
    for (size_t i = 0; i < MQ_COUNT(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            return commands[i].run(count - 1, arguments + 1);
        }
        mq_suggest_offer(&suggest, commands[i].name);
    }
    mq_suggest_fail(&suggest, "command", &error);
    return mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
}
