#include "cli/shell.h"

#include <fcntl.h>
#include <unistd.h>

enum { LAST_WORDS_BYTES = 300 };

void mq_shell_init(struct mq_shell *shell, struct mq_native *native, const char *folder,
                   void (*returned)(void *context, const char *failure), void *context)
{
    *shell = (struct mq_shell){.native = native,
                               .log_path = mq_format("%s/commands.log", folder),
                               .returned = returned,
                               .context = context};
}

static struct mq_slice last_words(const struct mq_shell *shell, char room[LAST_WORDS_BYTES])
{
    int log = open(shell->log_path, O_RDONLY | O_CLOEXEC);
    if (log < 0) {
        return MQ_SLICE("");
    }
    off_t end = lseek(log, 0, SEEK_END);
    ssize_t size =
        pread(log, room, LAST_WORDS_BYTES, MQ_MAX(shell->log_start, end - LAST_WORDS_BYTES));
    close(log);
    return mq_slice_last_line((struct mq_slice){room, (size_t)MQ_MAX(size, 0)});
}

static void on_exit_of(uv_process_t *process, int64_t status, int signal_number)
{
    struct mq_shell *shell = process->data;
    if (process != shell->latest) {
        return;
    }
    shell->latest = NULL;
    mq_native_tick(shell->native);
    char room[LAST_WORDS_BYTES];
    struct mq_slice words = last_words(shell, room);
    struct mq_error failure;
    mq_error_set(&failure, "ended with %s %d%s%.*s", signal_number ? "signal" : "status",
                 signal_number ? signal_number : (int)status, words.size ? ": " : "",
                 (int)words.size, words.data);
    shell->returned(shell->context, status || signal_number ? failure.message : NULL);
}

void mq_shell_run(struct mq_shell *shell, const char *command)
{
    if (!shell->has_logged) {
        unlink(shell->log_path);
    }
    shell->has_logged = true;
    int log = open(shell->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    shell->log_start = log < 0 ? 0 : lseek(log, 0, SEEK_END);
    uv_stdio_container_t output = {log < 0 ? UV_IGNORE : UV_INHERIT_FD, {.fd = log}};
    uv_stdio_container_t files[] = {{UV_IGNORE, {0}}, output, output};
    uv_process_options_t options = {.exit_cb = on_exit_of,
                                    .file = "/bin/sh",
                                    .args = (char *[]){"sh", "-c", (char *)command, NULL},
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = MQ_COUNT(files),
                                    .stdio = files};
    shell->latest = mq_alloc(sizeof *shell->latest);
    shell->latest->data = shell;
    MQ_PUSH(shell->processes) = shell->latest;
    int status = uv_spawn(&shell->native->uv, shell->latest, &options);
    if (log >= 0) {
        close(log);
    }
    if (status) {
        struct mq_error failure;
        mq_error_set(&failure, "cannot be run: %s", uv_strerror(status));
        shell->latest = NULL;
        shell->returned(shell->context, failure.message);
    }
}

void mq_shell_run_after(struct mq_shell *shell, const char *command)
{
    /* For a minute at most, in case nobody reaps it. */
    char *script = shell->latest ? mq_format("for _ in $(seq 600); do kill -0 %d 2>/dev/null || "
                                             "break; sleep 0.1; done\n%s",
                                             shell->latest->pid, command)
                                 : mq_format("%s", command);
    mq_shell_run(shell, script);
    free(script);
}

void mq_shell_kill(struct mq_shell *shell)
{
    if (shell->latest) {
        kill(-shell->latest->pid, SIGKILL);
    }
    shell->latest = NULL;
}

void mq_shell_fini(struct mq_shell *shell)
{
    for (size_t i = 0; i < shell->processes.count; i++) {
        mq_native_free_handle(shell->processes.items[i]);
    }
    MQ_RELEASE(shell->processes);
    free(shell->log_path);
}
