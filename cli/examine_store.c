#include "cli/examine_store.h"

#include <stdio.h>
#include <unistd.h>

#include "broker/native/folder.h"
#include "broker/server/inspect.h"
#include "broker/store/journal.h"

struct examination {
    struct mq_native native;
    struct mq_native_env env;
    struct mq_folder source, copy_folder;
    struct mq_store *copy;
    const struct mq_settings *settings;
    struct mq_buffer report;
    bool ok;
    struct mq_error *error;
};

static void ignore(void *context)
{
    (void)context;
}

static void on_ready(void *context)
{
    struct examination *examination = context;
    examination->ok =
        mq_salvage_store(&examination->env.env, &examination->source.disk, examination->settings,
                         examination->copy, &examination->report, examination->error);
    examination->copy->close(examination->copy);
}

static void on_stopped(void *context, const char *failure)
{
    struct examination *examination = context;
    if (failure) {
        examination->ok = MQ_FAIL(examination->error, "%s", failure);
    }
    mq_native_stop(&examination->native);
}

static void salvage(struct examination *examination, const char *copy_path)
{
    if (!mq_folder_open(&examination->copy_folder, &examination->native, copy_path,
                        examination->error)) {
        return;
    }
    struct mq_store_observer observer = {examination, NULL, on_ready, ignore, on_stopped};
    examination->copy = mq_journal_open(&examination->env.env, &examination->copy_folder.disk,
                                        examination->settings, &observer, examination->error);
    if (examination->copy) {
        mq_native_run(&examination->native);
        examination->copy->free(examination->copy);
    }
    mq_folder_close(&examination->copy_folder);
}

enum mq_exit mq_examine_store(const char *path, const char *copy_path,
                              const struct mq_settings *settings, struct mq_error *error)
{
    if (access(path, F_OK) != 0) {
        mq_error_set(error, "there is no store at %s", path);
        return MQ_EXIT_BAD_INPUT;
    }
    if (copy_path && access(copy_path, F_OK) == 0) {
        mq_error_set(error, "%s exists already; name a new folder for the copy", copy_path);
        return MQ_EXIT_BAD_INPUT;
    }
    struct examination examination = {.settings = settings, .error = error};
    enum mq_exit failure = MQ_EXIT_INCONCLUSIVE;
    /* Ctrl-C ends an inspection, but must not leave half a copy that looks whole. */
    if (!mq_native_init(&examination.native, copy_path ? ignore : NULL, NULL, error)) {
        return failure;
    }
    mq_native_env_init(&examination.env, &examination.native);
    bool opened = mq_folder_open(&examination.source, &examination.native, path, error);
    if (opened && copy_path) {
        salvage(&examination, copy_path);
    } else if (opened) {
        examination.ok = mq_inspect_store(&examination.env.env, &examination.source.disk, settings,
                                          &examination.report, error);
        mq_error_set(error, "%s; --salvage NEW-DIR copies what can be read",
                     examination.ok ? "" : error->message);
        failure = MQ_EXIT_FAILED;
    }
    fputs(examination.ok ? mq_buffer_text(&examination.report) : "", stdout);
    mq_buffer_fini(&examination.report);
    mq_native_fini(&examination.native);
    mq_folder_close(&examination.source);
    return examination.ok ? MQ_EXIT_HELD : failure;
}
