#include "cli/child_broker.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "broker/native/folder.h"
#include "cli/installation.h"
#include "cli/interrupt.h"

#define WATCH_NS (2 * MQ_MS)

/* A socket that is bound and does not listen keeps others off the port while the broker is down,
 * and with SO_REUSEADDR does not keep the broker off it. */
static bool hold_port(struct mq_child_broker *child, enum mq_protocol protocol,
                      struct mq_error *error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (holder >= 0) {
        MQ_PUSH(child->port_holders) = holder;
    }
    if (holder < 0 || bind(holder, (struct sockaddr *)&address, size) != 0 ||
        setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        getsockname(holder, (struct sockaddr *)&address, &size) != 0) {
        return MQ_FAIL(error, "cannot find a free port on loopback: %s", strerror(errno));
    }
    child->urls[protocol] =
        (struct mq_url){.protocol = protocol, .endpoint = {"127.0.0.1", ntohs(address.sin_port)}};
    return true;
}

static void hear(struct mq_child_broker *child, const char *line)
{
    struct mq_slice words = mq_slice_of(line);
    mq_slice_split(&words, ' '); /* the date */
    if (mq_slice_starts(words, mq_slice_of(child->serves ? "stepping down: " : "listening on "))) {
        child->serves = !child->serves;
        child->serving(child, child->serves);
    }
}

static void watch_log(void *context)
{
    struct mq_child_broker *child = context;
    char *path = mq_format("%s/log", child->folder);
    FILE *log = fopen(path, "re");
    char *line = NULL;
    size_t room = 0;
    if (log && fseeko(log, child->log_read_bytes, SEEK_SET) == 0) {
        for (ssize_t size; (size = getline(&line, &room, log)) > 0 && line[size - 1] == '\n';) {
            child->log_read_bytes += size;
            hear(child, line);
        }
    }
    if (log) {
        fclose(log);
    }
    free(line);
    free(path);
    if (child->process && (child->may_step_down || !child->serves)) {
        mq_timer_start(&child->watch, child->native->loop.now_ns + WATCH_NS);
    }
}

bool mq_child_broker_init(struct mq_child_broker *child, struct mq_native *native,
                          struct mq_process *process, char *folder, char *data,
                          struct mq_error *error)
{
    *child = (struct mq_child_broker){.native = native, .folder = folder};
    child->data = data;
    mq_timer_init(&child->watch, process, watch_log, child);
    bool ok = mq_folder_make(folder, 0700, error);
    for (int protocol = 0; ok && protocol < MQ_PROTOCOL_COUNT; protocol++) {
        ok = hold_port(child, protocol, error);
    }
    return ok;
}

bool mq_child_broker_configure(const struct mq_child_broker *child, const struct mq_buffer *yaml,
                               struct mq_error *error)
{
    return mq_buffer_save_in(yaml, child->folder, "settings.yaml", error);
}

static void read_log(const char *folder, struct mq_buffer *log)
{
    struct mq_error ignored;
    char *path = mq_format("%s/log", folder);
    mq_buffer_load(log, path, 16 << 20, &ignored);
    free(path);
}

void mq_child_broker_read_log(const struct mq_child_broker *child, struct mq_buffer *log)
{
    read_log(child->folder, log);
}

static void read_last_words(const char *folder, struct mq_error *words)
{
    struct mq_buffer log = {0};
    read_log(folder, &log);
    struct mq_slice last_line = mq_slice_last_line(mq_buffer_slice(&log));
    mq_error_set(words, "%.*s", MQ_SHOW(last_line));
    mq_buffer_fini(&log);
}

static void on_exit_of(uv_process_t *process, int64_t status, int signal_number)
{
    struct mq_child_broker *child = process->data;
    mq_native_free_handle(process);
    child->process = NULL;
    mq_native_tick(child->native);
    mq_timer_stop(&child->watch);
    watch_log(child);
    child->serves = false;
    /* A SIGTERM that comes before the broker has its handlers simply ends it, and so does a Ctrl-C
     * that comes before it has left our process group. */
    if ((signal_number == SIGINT && mq_interrupted) ||
        (child->awaited_signal &&
         (signal_number == child->awaited_signal || (!signal_number && !status)))) {
        child->exited(child, NULL);
        return;
    }
    struct mq_error failure;
    read_last_words(child->folder, &failure);
    mq_error_set(&failure, "mqlabd ended with %s %d, and its last words were: %s",
                 signal_number ? "signal" : "status", signal_number ? signal_number : (int)status,
                 failure.message);
    child->exited(child, failure.message);
}

void mq_child_broker_start(struct mq_child_broker *child)
{
    enum { FIXED_WORDS = 4 };
    char *texts[FIXED_WORDS + MQ_PROTOCOL_COUNT + 1] = {
        mq_installation_path("mqlabd"), mq_format("--config=%s/settings.yaml", child->folder),
        mq_format("--data=%s", child->data), mq_format("--parent=%d", (int)getpid())};
    for (size_t i = 0; i < MQ_PROTOCOL_COUNT; i++) {
        char *url = mq_url_show(&child->urls[i]);
        texts[FIXED_WORDS + i] = mq_format("--listen=%s", url);
        free(url);
    }
    char *log_path = mq_format("%s/log", child->folder);
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    free(log_path);
    uv_stdio_container_t files[] = {
        {UV_IGNORE, {0}}, {UV_INHERIT_FD, {.fd = log}}, {UV_INHERIT_FD, {.fd = log}}};
    /* Detached, so that Ctrl-C reaches us alone and we decide how the broker ends. */
    uv_process_options_t options = {.exit_cb = on_exit_of,
                                    .file = texts[0],
                                    .args = texts,
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = MQ_COUNT(files),
                                    .stdio = files};
    child->awaited_signal = 0;
    child->process = mq_alloc(sizeof *child->process);
    child->process->data = child;
    int status = uv_spawn(&child->native->uv, child->process, &options);
    struct mq_error failure;
    mq_error_set(&failure, "cannot run %s: %s", texts[0], status ? uv_strerror(status) : "");
    if (log >= 0) {
        close(log);
    }
    for (size_t i = 0; i < MQ_COUNT(texts); i++) {
        free(texts[i]);
    }
    if (status) {
        mq_native_free_handle(child->process);
        child->process = NULL;
        child->exited(child, failure.message);
        return;
    }
    mq_timer_defer(&child->watch);
    if (child->pauses) {
        uv_process_kill(child->process, SIGSTOP);
    }
}

void mq_child_broker_end(struct mq_child_broker *child, int signal_number)
{
    if (child->process && child->awaited_signal != SIGKILL) {
        child->awaited_signal = signal_number;
        uv_process_kill(child->process, signal_number);
    }
}

void mq_child_broker_pause(struct mq_child_broker *child, bool paused)
{
    child->pauses = paused ? child->pauses + 1 : child->pauses - 1;
    if (child->process) {
        uv_process_kill(child->process, child->pauses ? SIGSTOP : SIGCONT);
    }
}

void mq_child_broker_fini(struct mq_child_broker *child)
{
    MQ_ASSERT(!child->process);
    MQ_EACH(holder, child->port_holders)
    {
        close(*holder);
    }
    MQ_RELEASE(child->port_holders);
    free(child->folder);
    free(child->data);
}

static bool run_to_the_end(char *const *words, const char *log_path, struct mq_error *error)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_path, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    pid_t process = 0;
    int failure = posix_spawn(&process, words[0], &files, NULL, words, environ);
    posix_spawn_file_actions_destroy(&files);
    int status = -1;
    while (!failure && waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
    return status == 0 || MQ_FAIL(error, "cannot run %s: %s", words[0],
                                  failure ? strerror(failure) : "it ended without a word");
}

bool mq_child_broker_drop_store(const char *folder, const char *url, struct mq_error *error)
{
    struct mq_document document = {0};
    struct mq_buffer yaml = {0};
    struct mq_node *settings = mq_document_text(&document, "--store", MQ_SLICE(""));
    settings->kind = MQ_NODE_MAP;
    mq_document_set(&document, settings, "store", "%s", url);
    mq_node_write(settings, &yaml);
    char *words[] = {mq_document_keep(&document, mq_installation_path("mqlabd")),
                     mq_document_keep(&document, mq_format("--config=%s/settings.yaml", folder)),
                     mq_document_keep(&document, mq_format("--drop-store")), NULL};
    bool dropped =
        mq_buffer_save_in(&yaml, folder, "settings.yaml", error) &&
        run_to_the_end(words, mq_document_keep(&document, mq_format("%s/log", folder)), error);
    struct mq_error last_words;
    read_last_words(folder, &last_words);
    if (!dropped && last_words.message[0]) {
        *error = last_words;
    }
    mq_buffer_fini(&yaml);
    mq_document_fini(&document);
    return dropped;
}
