/* Whatever happens to its files, the journal gives back all it confirmed or refuses to start. */
#include <errno.h>

#include "broker/store/epoch.h"
#include "broker/store/format.h"
#include "broker/store/salvage.h"
#include "tests/unit/bench_store.h"
#include "tests/unit/test.h"

enum { RECORDS = 24, FILES_MAX = 8 };

struct file {
    char name[MQ_DISK_NAME_BYTES];
    struct mq_buffer bytes;
};

static struct bench_store bench;
static struct file files[FILES_MAX];
static size_t file_count;

static void copy_file(void *context, const char *name)
{
    struct mq_disk *disk = context;
    MQ_ASSERT(file_count < FILES_MAX);
    struct file *file = &files[file_count++];
    size_t size = (size_t)disk->size(disk, name);
    memcpy(file->name, name, strlen(name) + 1);
    disk->read(disk, name, 0, mq_buffer_extend(&file->bytes, size), size);
}

/* As a standby does from a primary that hangs. */
static void take_over(void)
{
    struct mq_disk *disk = &bench.disk.disk;
    bench_crash(&bench);
    disk->tenure = (struct mq_disk_tenure){.epoch = 2, .has_rivals = true};
    CHECK(mq_epoch_beat(disk) == 0 && bench_open(&bench));
}

/* Each record has a batch of its own, and every third is released by the next batch. The later
 * ones are of a second generation. */
static void make_store(bool sealed)
{
    bench_init(&bench);
    bench_open(&bench);
    for (uint32_t number = 0; number < RECORDS; number++) {
        if (number == RECORDS * 2 / 3) {
            take_over();
        }
        bench_put(&bench, number, 250);
        if (number % 3 == 2) {
            bench_release(&bench, number - 1);
        }
        bench_sync(&bench);
    }
    if (sealed) {
        bench_close(&bench);
    }
    file_count = 0;
    bench.disk.disk.list(&bench.disk.disk, copy_file, &bench.disk.disk);
    bench_fini(&bench);
}

static void ignore_job(struct mq_disk_job *job)
{
    (void)job;
}

/* A new disk with the files, one of them cut to `size`, or missing if that is SIZE_MAX. */
static void lay_out(const struct file *victim, size_t size)
{
    bench_init(&bench);
    for (const struct file *file = files; file < files + file_count; file++) {
        struct mq_disk_job job = {.steps = {{.action = MQ_DISK_CREATE}, {.action = MQ_DISK_WRITE}},
                                  .count = 2,
                                  .done = ignore_job};
        job.steps[1].bytes =
            (struct mq_slice){file->bytes.data, file == victim ? size : file->bytes.size};
        memcpy(job.steps[0].name, file->name, sizeof file->name);
        memcpy(job.steps[1].name, file->name, sizeof file->name);
        if (job.steps[1].bytes.size != SIZE_MAX) {
            bench.disk.disk.submit(&bench.disk.disk, &job);
            bench_run(&bench, MQ_MS);
        }
    }
}

static bool holds_first(uint32_t count)
{
    bool exact = true;
    for (uint32_t number = 0; number < RECORDS; number++) {
        exact &= (bench.records[number] != NULL) ==
                 (number < count && (number % 3 != 1 || number + 1 >= count));
    }
    return exact;
}

static bool count_record(void *context, struct mq_record *record, struct mq_slice payload,
                         struct mq_error *error)
{
    (void)record;
    (void)payload;
    (void)error;
    return ++*(size_t *)context;
}

/* Salvage must own up to whatever it does not bring back, and call no file cut that is not. */
static void check_salvage(bool is_cut)
{
    struct mq_catalog catalog = {.disk = &bench.disk.disk};
    struct mq_buffer losses = {0};
    size_t count = 0;
    CHECK(mq_salvage(&catalog,
                     &(struct mq_store_observer){.context = &count, .restore = count_record},
                     &losses, &bench.error));
    CHECK(count == RECORDS / 3 * 2 || losses.size > 0);
    CHECK_CASE(is_cut || !strstr(mq_buffer_text(&losses), "cut off"), losses.data);
    mq_buffer_fini(&losses);
    mq_catalog_fini(&catalog);
}

enum fate { WHOLE, REFUSED, LAST_BATCH_CUT, FATES };

static enum fate reopen(const struct file *victim, size_t size)
{
    lay_out(victim, size);
    enum fate fate = !bench_open(&bench) ? REFUSED : holds_first(RECORDS) ? WHOLE : LAST_BATCH_CUT;
    CHECK(fate != LAST_BATCH_CUT || holds_first(RECORDS - 1));
    if (fate == REFUSED) {
        CHECK_CASE(strstr(bench.error.message, victim->name) &&
                       (size == SIZE_MAX || strstr(bench.error.message, "at offset")),
                   bench.error.message);
        check_salvage(size != victim->bytes.size);
    }
    bench_fini(&bench);
    return fate;
}

static void damage_everything(bool sealed, size_t cut_fates[FATES], size_t flip_fates[FATES])
{
    make_store(sealed);
    for (struct file *file = files; file < files + file_count; file++) {
        cut_fates[reopen(file, SIZE_MAX)]++;
        for (size_t at = 0; at < file->bytes.size; at++) {
            cut_fates[reopen(file, at)]++;
            file->bytes.data[at] ^= (char)(1 << at % 8);
            flip_fates[reopen(file, file->bytes.size)]++;
            file->bytes.data[at] ^= (char)(1 << at % 8);
        }
    }
    for (size_t i = 0; i < file_count; i++) {
        mq_buffer_fini(&files[i].bytes);
    }
}

TEST(a_sealed_store_never_opens_with_a_gap)
{
    size_t cuts[FATES] = {0};
    size_t flips[FATES] = {0};
    damage_everything(true, cuts, flips);
    CHECK(cuts[LAST_BATCH_CUT] == 0 && flips[LAST_BATCH_CUT] == 0);
    CHECK(cuts[REFUSED] > RECORDS * 250 && flips[REFUSED] > RECORDS * 250);
}

TEST(after_a_crash_only_damage_within_the_last_batch_passes_for_a_torn_write)
{
    size_t cuts[FATES] = {0};
    size_t flips[FATES] = {0};
    damage_everything(false, cuts, flips);
    size_t last_batch_bytes = sizeof(struct mq_batch_head) + 2 * sizeof(struct mq_record_head) +
                              sizeof(struct mq_holder) + 250;
    CHECK(cuts[LAST_BATCH_CUT] == 0 && flips[LAST_BATCH_CUT] == last_batch_bytes);
}

TEST(a_record_of_no_known_type_is_not_taken_though_its_checksum_is_right)
{
    for (int type = 0; type <= MQ_RECORD_DISCARD + 1; type++) {
        struct mq_record_head head = {.id = 1, .type = (uint8_t)type};
        mq_format_sign(&head, sizeof head, 0);
        struct mq_slice bytes = MQ_KEY(head);
        struct mq_record_head taken;
        struct mq_slice content;
        CHECK(mq_format_take_record(&bytes, &taken, &content) ==
              (type >= MQ_RECORD_PUT && type <= MQ_RECORD_DISCARD));
    }
}

static int fail_to_list(struct mq_disk *disk, void (*each)(void *context, const char *name),
                        void *context)
{
    (void)disk;
    (void)each;
    (void)context;
    return EIO;
}

TEST(a_folder_that_cannot_be_listed_is_not_taken_for_an_empty_one)
{
    bench_init(&bench);
    CHECK(bench_open(&bench));
    bench_put(&bench, 0, 100);
    bench_close(&bench);
    struct mq_disk sound = bench.disk.disk;
    bench.disk.disk.list = fail_to_list;
    CHECK(!bench_open(&bench) && strstr(bench.error.message, strerror(EIO)));
    struct mq_catalog catalog = {.disk = &bench.disk.disk};
    CHECK(!mq_salvage(&catalog, NULL, NULL, &bench.error));
    bench.disk.disk.list = sound.list;
    CHECK(bench_open(&bench) && bench_count(&bench) == 1);
    bench_fini(&bench);
}
