#include "tests/fuzz/rig.h"

enum { TURNS_MAX = 2000 };

/* One end of a pipe. All are kept until the rig goes. */
struct end {
    struct mq_stream stream;
    struct mq_link link;
    struct end *other; /* NULL if nobody listened */
    struct mq_buffer inbox;
    struct mq_timer wake;
    unsigned pipe;
    bool is_client, is_opening, has_news, has_left;
};

static struct rig *rig_of(struct mq_env *env)
{
    return MQ_OWNER(env, struct rig, env);
}

static struct end *end_of(struct mq_stream *stream)
{
    return MQ_OWNER(stream, struct end, stream);
}

static void tell(struct end *end, enum rig_event event, struct mq_slice bytes)
{
    struct rig *rig = rig_of(end->stream.env);
    if (rig->watch) {
        rig->watch(rig, end->pipe, event, bytes);
    }
}

static void wake_soon(struct end *end)
{
    mq_timer_start(&end->wake, mq_env_now_ns(end->stream.env));
}

static void flush(struct end *end)
{
    struct mq_slice bytes = mq_buffer_slice(&end->stream.output);
    if (!bytes.size) {
        return;
    }
    tell(end, end->is_client ? RIG_CLIENT_SENT : RIG_BROKER_SENT, bytes);
    if (end->other && !end->other->has_left) {
        mq_buffer_add_slice(&end->other->inbox, bytes);
        end->other->has_news = true;
        end->stream.queued_bytes += bytes.size;
        wake_soon(end->other);
    }
    end->stream.output.size = 0;
}

static void deliver(struct end *end)
{
    /* A copy of just that size, so that the sanitizer sees any read beyond it, or after it. */
    size_t size = end->inbox.size;
    char *copy = memcpy(mq_realloc(NULL, size), end->inbox.data, size);
    end->has_news = false;
    size_t used = end->stream.handler->received(end->stream.context, (struct mq_slice){copy, size});
    mq_buffer_consume(&end->inbox, used);
    free(copy);
    end->other->stream.queued_bytes = 0;
    mq_stream_report_drained(&end->other->stream);
}

static void wake(void *context)
{
    struct end *end = context;
    struct mq_stream *stream = &end->stream;
    if (end->is_opening && stream->handler && end->other) {
        end->is_opening = false;
        stream->handler->opened(stream->context);
    }
    flush(end);
    if (stream->handler && !stream->held && end->has_news && end->inbox.size) {
        deliver(end);
    }
    if (!end->other || (end->other->has_left && !stream->held)) {
        end->has_left = true;
        mq_stream_report_closed(stream, "the pipe is closed");
    }
}

static void send_soon(struct mq_stream *stream)
{
    wake_soon(end_of(stream));
}

static void change_hold(struct mq_stream *stream)
{
    end_of(stream)->has_news = true;
    wake_soon(end_of(stream));
}

static void close_end(struct mq_stream *stream, bool reset)
{
    struct end *end = end_of(stream);
    stream->output.size = reset ? 0 : stream->output.size;
    flush(end);
    end->has_left = true;
    if (end->is_client) {
        tell(end, RIG_CLIENT_LEFT, MQ_SLICE(""));
    }
    if (end->other) {
        wake_soon(end->other);
    }
}

static struct end *new_end(struct rig *rig)
{
    static const struct mq_stream_calls calls = {send_soon, change_hold, close_end};
    struct end *end = mq_alloc(sizeof *end);
    end->stream = (struct mq_stream){.env = &rig->env, .calls = &calls};
    end->pipe = rig->pipe_count;
    mq_timer_init(&end->wake, &rig->env.process, wake, end);
    mq_list_append(&rig->ends, &end->link);
    return end;
}

static struct mq_stream *open_pipe(struct mq_env *env, const struct mq_endpoint *endpoint)
{
    struct rig *rig = rig_of(env);
    struct mq_listener *listener = rig->listeners[endpoint->port % RIG_PORTS];
    struct end *client = new_end(rig);
    client->is_client = client->is_opening = true;
    wake_soon(client);
    if (listener) {
        client->other = new_end(rig);
        client->other->other = client;
        listener->accepted(listener, &client->other->stream);
    }
    rig->pipe_count++;
    return &client->stream;
}

static bool open_door(struct mq_env *env, struct mq_listener *listener, struct mq_error *error)
{
    (void)error;
    rig_of(env)->listeners[listener->endpoint.port % RIG_PORTS] = listener;
    return true;
}

static void close_door(struct mq_env *env, struct mq_listener *listener)
{
    rig_of(env)->listeners[listener->endpoint.port % RIG_PORTS] = NULL;
}

static void ignore_line(struct mq_env *env, const char *line)
{
    (void)env;
    (void)line;
}

static int64_t time_sync(struct mq_sim_disk *disk)
{
    (void)disk;
    return 10 * MQ_US;
}

void rig_init(struct rig *rig)
{
    static const struct mq_env_calls calls = {open_door, close_door, open_pipe, ignore_line, NULL};
    *rig = (struct rig){.env = {.process.loop = &rig->loop,
                                .calls = &calls,
                                .wall_offset_ns = 1800000000 * MQ_SECOND}};
    mq_settings_read(&rig->settings, NULL, &rig->error);
    /* Small, so that short inputs reach the limits. */
    rig->settings.segment_bytes = 16 << 10;
    rig->settings.memory_bytes = 4 << 20;
    rig->settings.message_bytes_max = 256 << 10;
    rig->settings.page_after_bytes = 4 << 10;
    rig->settings.page_file_bytes = 1 << 10;
    mq_sim_disk_init(&rig->disk, &rig->env.process, time_sync, 1e10);
    rig->disk.capacity_bytes = 16 << 20;
    for (int door = 0; door < RIG_DOORS; door++) {
        rig->urls[door] = (struct mq_url){
            .protocol = door == RIG_WEBSOCKET ? MQ_PROTOCOL_STOMP : door,
            .websocket = door == RIG_WEBSOCKET,
            .endpoint = {.host = "rig", .port = (uint16_t)(door + 1)},
            .user = "admin",
            .password = "admin",
        };
    }
}

void rig_fini(struct rig *rig)
{
    rig_crash(rig);
    MQ_LIST_EACH(struct end, end, &rig->ends, link)
    {
        mq_timer_stop(&end->wake);
        mq_list_remove(&end->link);
        mq_buffer_fini(&end->inbox);
        mq_buffer_fini(&end->stream.output);
        free(end);
    }
    mq_sim_disk_fini(&rig->disk);
    mq_settings_fini(&rig->settings);
    /* Whoever has left a timer running would be called after its death. */
    MQ_ASSERT(mq_loop_next_ns(&rig->loop) == MQ_NEVER);
    mq_loop_fini(&rig->loop);
}

static void on_stopped(void *context, const char *failure)
{
    struct rig *rig = context;
    mq_error_set(&rig->error, "%s", failure ? failure : "");
    rig_crash(rig);
}

bool rig_start(struct rig *rig)
{
    struct mq_server_options options = {.env = &rig->env,
                                        .disk = &rig->disk.disk,
                                        .settings = &rig->settings,
                                        .urls = rig->urls,
                                        .url_count = RIG_DOORS,
                                        .stopped = on_stopped,
                                        .context = rig};
    rig->server = mq_server_start(&options, &rig->error);
    rig_run(rig, 5 * MQ_MS);
    return rig->server;
}

void rig_crash(struct rig *rig)
{
    mq_sim_disk_abandon(&rig->disk);
    if (rig->server) {
        mq_server_free(rig->server);
    }
    rig->server = NULL;
}

void rig_run(struct rig *rig, int64_t duration_ns)
{
    int64_t until_ns = rig->loop.now_ns + duration_ns;
    for (int turn = 0; turn < TURNS_MAX; turn++) {
        int64_t next_ns = mq_loop_next_ns(&rig->loop);
        if (next_ns > until_ns) {
            rig->loop.now_ns = until_ns;
            return;
        }
        mq_loop_turn(&rig->loop, MQ_MAX(next_ns, rig->loop.now_ns));
    }
}

static void on_played(void *context, struct mq_attempt *attempt)
{
    *(struct mq_attempt **)context = NULL;
    mq_attempt_free(attempt);
}

void rig_play(struct rig *rig, const struct mq_suite *suite, const struct mq_case *item, int door)
{
    struct mq_case_outcome outcome = {.item = item};
    struct mq_attempt *attempt = NULL;
    struct mq_attempt_options options = {suite,     &rig->env,   &rig->urls[door], "u",
                                         MQ_SECOND, 100 * MQ_MS, on_played,        &attempt};
    attempt = mq_attempt_start(&options, &outcome);
    for (int turn = 0; attempt && turn < TURNS_MAX; turn++) {
        int64_t next_ns = mq_loop_next_ns(&rig->loop);
        MQ_ASSERT(next_ns != MQ_NEVER);
        mq_loop_turn(&rig->loop, MQ_MAX(next_ns, rig->loop.now_ns));
    }
    if (attempt) {
        mq_attempt_free(attempt);
    }
    mq_case_outcome_fini(&outcome);
}
