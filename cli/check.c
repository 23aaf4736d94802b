/* mqlab check */
#include <stdio.h>

#include "broker/native/folder.h"
#include "cli/commands.h"
#include "cli/presenter.h"
#include "conformance/history/jsonl.h"

static int judge(const struct mq_history *history, const char *path,
                 struct mq_presentation presentation)
{
    struct mq_buffer command = {0};
    struct mq_result result;
    char *name = mq_format("%s", path);
    mq_text_make_printable(name);
    mq_buffer_add_text(&command, "mqlab check");
    mq_put_shell_word(&command, name);
    presentation.command = mq_buffer_text(&command);
    presentation.subject = path;
    mq_result_of_history(&result, history, name);
    int status = mq_present(&result, &presentation);
    mq_result_fini(&result);
    mq_buffer_fini(&command);
    free(name);
    return status;
}

int mq_command_check(int count, char **arguments)
{
    struct mq_presentation presentation = {0};
    int status = mq_options_output(count, arguments, &mq_manual_check, &presentation.folder,
                                   &presentation.as_json);
    if (status >= 0 || count - optind != 1) {
        return status >= 0 ? status : mq_options_misused(&mq_manual_check);
    }
    struct mq_history history;
    struct mq_error error;
    mq_history_init(&history);
    bool ok = mq_history_load(&history, arguments[optind], &error) &&
              (!presentation.folder || mq_folder_make(presentation.folder, 0777, &error));
    status = ok ? judge(&history, arguments[optind], presentation)
                : mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
    mq_history_fini(&history);
    return status;
}
