/* The harness as a program. */
#include <malloc.h>
#include <stdio.h>

#include "broker/base/spill.h"
#include "broker/base/suggest.h"
#include "cli/commands.h"

#define COMMAND(name) {#name, mq_command_##name},

static const struct command {
    const char *name;
    int (*run)(int count, char **arguments);
} commands[] = {MQ_EACH_COMMAND(COMMAND)};

static int ask_for_a_command(void)
{
    struct mq_buffer help = {0};
    mq_manual_put_help(&mq_manual_mqlab, &help);
    fputs(mq_buffer_text(&help), stderr);
    mq_buffer_fini(&help);
    return MQ_EXIT_BAD_INPUT;
}

int main(int count, char **arguments)
{
    if (count < 2) {
        return ask_for_a_command();
    }
    /* `mqlab help run` is `mqlab run --help`. */
    if (strcmp(arguments[1], "help") == 0) {
        arguments[1] = arguments[count - 1];
        arguments[count - 1] = "--help";
    }
    const char *name = arguments[1];
    if (name[0] == '-') {
        int status = mq_options_plain(2, arguments, &mq_manual_mqlab, 0);
        return status >= 0 ? status : ask_for_a_command();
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
