/* mqlab new */
#include <errno.h>
#include <stdio.h>

#include "broker/base/buffer.h"
#include "cli/commands.h"
#include "cli/installation.h"

static enum mq_exit create(const char *path, struct mq_slice contents, struct mq_error *error)
{
    FILE *file = fopen(path, "wxe");
    if (!file) {
        mq_error_set(error, "cannot create %s: %s", path,
                     errno == EEXIST ? "it exists already, and is left as it is" : strerror(errno));
        return MQ_EXIT_BAD_INPUT;
    }
    bool written = fwrite(contents.data, 1, contents.size, file) == contents.size;
    if (fclose(file) != 0 || !written) {
        mq_error_set(error, "cannot write %s: %s", path, strerror(errno));
        remove(path); /* or the next try would be refused */
        return MQ_EXIT_INCONCLUSIVE;
    }
    return MQ_EXIT_HELD;
}

int mq_command_new(int count, char **arguments)
{
    int status = mq_options_plain(count, arguments, &mq_manual_new, 1);
    if (status >= 0) {
        return status;
    }
    const char *name = arguments[optind];
    const char *ending = strrchr(name, '.');
    char *path = mq_format(
        "%s%s", name,
        ending && (strcmp(ending, ".yaml") == 0 || strcmp(ending, ".yml") == 0) ? "" : ".yaml");
    char *template_path = mq_installation_path("share/scenarios/templates/new.yaml");
    struct mq_buffer contents = {0};
    struct mq_error error;
    status = mq_buffer_load(&contents, template_path, 1 << 20, &error)
                 ? create(path, mq_buffer_slice(&contents), &error)
                 : MQ_EXIT_INCONCLUSIVE;
    if (status == MQ_EXIT_HELD) {
        struct mq_buffer command = {0};
        mq_put_shell_word(&command, path);
        printf("Wrote %s. Run it with: mqlab run%s\n", path, mq_buffer_text(&command));
        mq_buffer_fini(&command);
    }
    mq_buffer_fini(&contents);
    free(template_path);
    free(path);
    return status == MQ_EXIT_HELD ? status : mq_exit_with(status, &error);
}
