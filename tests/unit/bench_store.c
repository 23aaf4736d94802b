#include "tests/unit/bench_store.h"

#include "tests/unit/test.h"

static void ignore_line(struct mq_env *env, const char *line)
{
    (void)env;
    (void)line;
}

static void ignore(void *context)
{
    (void)context;
}

static void on_stopped(void *context, const char *failure)
{
    struct bench_store *bench = context;
    bench->stopped = true;
    mq_error_set(&bench->error, "%s", failure ? failure : "");
}

static bool on_restore(void *context, struct mq_record *record, struct mq_slice payload,
                       struct mq_error *error)
{
    struct bench_store *bench = context;
    uint32_t number = 0;
    (void)error;
    memcpy(&number, payload.data, sizeof number);
    CHECK(number < BENCH_RECORDS_MAX && !bench->records[number] &&
          payload.data[payload.size - 1] == (char)number);
    bench->records[number % BENCH_RECORDS_MAX] = record;
    return true;
}

static int64_t time_sync(struct mq_sim_disk *disk)
{
    (void)disk;
    return MQ_MS;
}

void bench_init(struct bench_store *bench)
{
    static const struct mq_env_calls calls = {.log = ignore_line};
    *bench = (struct bench_store){.env = {.process.loop = &bench->loop, .calls = &calls}};
    mq_settings_read(&bench->settings, NULL, &bench->error);
    bench->settings.segment_bytes = 4096;
    mq_sim_disk_init(&bench->disk, &bench->env.process, time_sync, 1e9);
}

void bench_fini(struct bench_store *bench)
{
    bench_crash(bench);
    mq_sim_disk_fini(&bench->disk);
    mq_loop_fini(&bench->loop);
}

bool bench_open(struct bench_store *bench)
{
    struct mq_store_observer observer = {bench, on_restore, ignore, ignore, on_stopped};
    memset(bench->records, 0, sizeof bench->records);
    bench->stopped = false;
    bench->store =
        mq_journal_open(&bench->env, &bench->disk.disk, &bench->settings, &observer, &bench->error);
    return bench->store;
}

void bench_run(struct bench_store *bench, int64_t duration_ns)
{
    int64_t until_ns = bench->loop.now_ns + duration_ns;
    for (int64_t next_ns; (next_ns = mq_loop_next_ns(&bench->loop)) <= until_ns;) {
        mq_loop_turn(&bench->loop, next_ns);
    }
    bench->loop.now_ns = until_ns;
}

void bench_put(struct bench_store *bench, uint32_t number, size_t size_bytes)
{
    char *payload = memset(mq_alloc(size_bytes), (char)number, size_bytes);
    memcpy(payload, &number, sizeof number);
    bench->records[number] = bench->store->put(
        bench->store, 1, (struct mq_slice){payload, size_bytes}, (uint64_t[]){0}, 1);
    free(payload);
}

void bench_release(struct bench_store *bench, uint32_t number)
{
    bench->store->release(bench->store, bench->records[number], 0);
    bench->records[number] = NULL;
}

void bench_sync(struct bench_store *bench)
{
    bench->store->hasten(bench->store, bench->store->position);
    bench_run(bench, 50 * MQ_MS);
}

void bench_close(struct bench_store *bench)
{
    bench->store->close(bench->store);
    bench_run(bench, MQ_SECOND);
    CHECK(bench->stopped && !bench->error.message[0]);
    bench_crash(bench);
}

void bench_crash(struct bench_store *bench)
{
    mq_sim_disk_abandon(&bench->disk);
    if (bench->store) {
        bench->store->free(bench->store);
    }
    bench->store = NULL;
}

size_t bench_count(const struct bench_store *bench)
{
    size_t count = 0;
    for (size_t i = 0; i < BENCH_RECORDS_MAX; i++) {
        count += bench->records[i] != NULL;
    }
    return count;
}
