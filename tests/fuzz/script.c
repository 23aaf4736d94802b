#include "tests/fuzz/script.h"

enum { LINES = 4, TRICKLE_BYTES_MAX = 256, RESTARTS_MAX = 3 };

static void ignore(void *context)
{
    (void)context;
}

static size_t discard(void *context, struct mq_slice bytes)
{
    (void)context;
    return bytes.size;
}

static void forget(void *context, const char *reason)
{
    (void)reason;
    *(struct mq_stream **)context = NULL;
}

static void hang_up(struct mq_stream **line)
{
    if (*line) {
        mq_stream_close(*line);
    }
    *line = NULL;
}

static void say(struct rig *rig, int door, struct mq_stream **line, struct mq_slice bytes)
{
    static const struct mq_stream_handler handler = {ignore, discard, ignore, forget};
    if (bytes.size) {
        *line =
            *line ? *line : mq_env_connect(&rig->env, &rig->urls[door].endpoint, &handler, line);
        mq_buffer_add_slice(&(*line)->output, bytes);
        mq_stream_send(*line);
    }
    rig_run(rig, MQ_MS);
}

void script_play(struct rig *rig, int door, struct mq_slice script)
{
    struct mq_stream *lines[LINES] = {0};
    struct mq_stream **line = lines;
    for (int restarts = 0; script.size;) {
        char act = 0;
        struct mq_slice bytes = fuzz_take_part(&script, &act);
        if (act >= 'a' && act < 'a' + LINES) {
            line = &lines[act - 'a'];
        } else if (act >= '0' && act < '0' + RIG_DOORS) {
            door = act - '0';
        } else if (act == 'x') {
            hang_up(line);
        } else if (act == 'h' && *line) {
            mq_stream_hold(*line, !(*line)->held);
        } else if (act == 'w' || act == 'W') {
            rig_run(rig, act == 'w' ? MQ_SECOND : 60 * MQ_SECOND);
        } else if (act == 'r' && restarts++ < RESTARTS_MAX) {
            rig_crash(rig);
            MQ_ASSERT(rig_start(rig));
        }
        for (int i = 0; act == 't' && bytes.size && i < TRICKLE_BYTES_MAX; i++) {
            say(rig, door, line, (struct mq_slice){bytes.data, 1});
            bytes = mq_slice_from(bytes, 1);
        }
        say(rig, door, line, bytes);
    }
    for (line = lines; line < lines + LINES; line++) {
        hang_up(line);
    }
    rig_run(rig, MQ_MS);
}

void script_try(int door, struct mq_slice script)
{
    struct rig rig;
    rig_init(&rig);
    MQ_ASSERT(rig_start(&rig));
    script_play(&rig, door, script);
    script_read_back(&rig, script.size % MQ_PROTOCOL_COUNT);
    MQ_ASSERT(rig.server);
    rig_fini(&rig);
}

static void note(struct rig *rig, unsigned pipe, enum rig_event event, struct mq_slice bytes)
{
    struct script_take *take = MQ_OWNER(rig, struct script_take, rig);
    if (pipe == 0 && event != RIG_CLIENT_LEFT) {
        fuzz_put_part(&take->traffic, event == RIG_CLIENT_SENT ? '>' : '<', bytes);
    }
    if (event == RIG_BROKER_SENT) {
        return;
    }
    if (rig->loop.now_ns - take->last_ns > MQ_SECOND / 4) {
        fuzz_put_part(&take->script, 'w', MQ_SLICE(""));
    }
    take->last_ns = rig->loop.now_ns;
    fuzz_put_part(&take->script, (char)('a' + pipe % LINES), bytes);
    if (event == RIG_CLIENT_LEFT) {
        fuzz_put_part(&take->script, 'x', MQ_SLICE(""));
    }
}

void script_take_start(struct script_take *take)
{
    rig_init(&take->rig);
    take->rig.watch = note;
    MQ_ASSERT(rig_start(&take->rig));
}

void script_take_fini(struct script_take *take)
{
    rig_fini(&take->rig);
    mq_buffer_fini(&take->script);
    mq_buffer_fini(&take->traffic);
}

void script_record_cases(enum mq_protocol protocol, fuzz_use *add,
                         void (*use)(struct script_take *take, fuzz_use *add))
{
    struct mq_suite suite = {0};
    struct mq_error error;
    char *folder = mq_format("conformance/cases/%s", mq_protocol_names[protocol]);
    MQ_ASSERT(mq_suite_load(&suite, folder, &error));
    MQ_MAP_EACH(struct mq_case, item, &suite.cases)
    {
        struct script_take take = {.protocol = protocol};
        script_take_start(&take);
        rig_play(&take.rig, &suite, item, protocol);
        use(&take, add);
        script_take_fini(&take);
    }
    mq_suite_fini(&suite);
    free(folder);
}
