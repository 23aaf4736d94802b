#include <stdio.h>

#include "tests/unit/bench_store.h"
#include "tests/unit/test.h"

enum { FILES = 12, FILE_BYTES = 300000, WRITE_BYTES = 20000 };

static void ignore_job(struct mq_disk_job *job)
{
    (void)job;
}

static int perform(struct bench_store *bench, struct mq_disk_step step)
{
    struct mq_disk_job job = {.steps = {step}, .count = 1, .done = ignore_job};
    bench->disk.disk.submit(&bench->disk.disk, &job);
    bench_run(bench, 10 * MQ_MS);
    return job.error;
}

/* One step or fault, which the seed alone decides. */
static int act(struct bench_store *bench, uint64_t seed)
{
    static const enum mq_disk_action actions[] = {
        MQ_DISK_CREATE, MQ_DISK_CREATE, MQ_DISK_WRITE, MQ_DISK_WRITE,       MQ_DISK_WRITE,
        MQ_DISK_WRITE,  MQ_DISK_SYNC,   MQ_DISK_SYNC,  MQ_DISK_SYNC_FOLDER, MQ_DISK_REMOVE};
    struct mq_random random = mq_random_stream(seed, "step");
    if (mq_random_below(&random, 30) == 0) {
        mq_sim_disk_cut_power(&bench->disk, mq_random_below(&random, 2) ? &random : NULL);
        return 0;
    }
    char bytes[WRITE_BYTES];
    struct mq_disk_step step = {.action = actions[mq_random_below(&random, MQ_COUNT(actions))]};
    snprintf(step.name, sizeof step.name, "%d", (int)mq_random_below(&random, FILES));
    step.offset = mq_random_below(&random, FILE_BYTES - WRITE_BYTES);
    if (step.action == MQ_DISK_WRITE) {
        memset(bytes, (char)(1 + seed % 255), sizeof bytes);
        step.bytes = (struct mq_slice){bytes, 1 + mq_random_below(&random, WRITE_BYTES)};
    }
    bench->disk.sync_faults = mq_random_below(&random, 10) == 0;
    return perform(bench, step);
}

static bool read_alike(struct bench_store *benches, int file, uint64_t offset)
{
    static char bytes[2][FILE_BYTES];
    int64_t sizes[2];
    char name[MQ_DISK_NAME_BYTES];
    snprintf(name, sizeof name, "%d", file);
    for (int i = 0; i < 2; i++) {
        struct mq_disk *disk = &benches[i].disk.disk;
        sizes[i] = disk->read(disk, name, offset, bytes[i], FILE_BYTES);
    }
    return sizes[0] == sizes[1] && memcmp(bytes[0], bytes[1], (size_t)MQ_MAX(sizes[0], 0)) == 0;
}

TEST(a_disk_that_spills_keeps_and_loses_the_same_bytes_as_one_in_memory)
{
    static struct bench_store benches[2];
    bench_init(&benches[0]);
    bench_init(&benches[1]);
    struct mq_contents_pool *pool = &benches[1].disk.pool;
    pool->memory_bytes_max = 0;
    bool alike = true;
    size_t peak_bytes = 0;
    for (uint64_t seed = 1; seed <= 2000; seed++) {
        alike &= act(&benches[0], seed) == act(&benches[1], seed);
        for (int file = (int)(seed % 3); file < FILES; file += 3) {
            alike &= read_alike(benches, file, seed % 2 * seed * 97);
        }
        peak_bytes = MQ_MAX(peak_bytes, pool->memory_bytes);
    }
    CHECK(alike);
    CHECK(!benches[0].disk.pool.shelf.is_open && pool->shelf.is_open);
    /* Four files in use, each cached and durable; three slots hold either of a file's two. */
    CHECK(peak_bytes <= (size_t)4 * 2 * FILE_BYTES);
    CHECK(pool->shelf.slot_count <= FILES * 2 * 3);
    bench_fini(&benches[0]);
    bench_fini(&benches[1]);
    CHECK(pool->memory_bytes == 0);
}
