/* mqlab merge */
#include <stdio.h>

#include "broker/native/folder.h"
#include "cli/commands.h"
#include "cli/exploration.h"

int mq_command_merge(int count, char **arguments)
{
    const char *folder = "results/merged";
    bool as_json = false;
    int status = mq_options_output(count, arguments, &mq_manual_merge, &folder, &as_json);
    if (status >= 0 || optind == count) {
        return status >= 0 ? status : mq_options_misused(&mq_manual_merge);
    }
    struct mq_error error;
    json_t *exploration = mq_exploration_new("");
    bool ok = true;
    for (int i = optind; ok && i < count; i++) {
        ok = mq_exploration_merge(exploration, arguments[i], &error);
    }
    if (!ok || !mq_folder_make(folder, 0777, &error)) {
        json_decref(exploration);
        return mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
    }
    return mq_exploration_conclude(exploration, folder, as_json);
}
