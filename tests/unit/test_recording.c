#include "cli/run_record.h"
#include "conformance/history/packed.h"
#include "tests/fuzz/target.h"
#include "tests/unit/test.h"

/* A recording that ends after these numbers. */
static bool load(struct mq_run_record *record, const uint64_t *numbers, size_t count)
{
    struct mq_error error;
    char *path = fuzz_scratch_file("recording", MQ_SLICE(""));
    struct mq_packer packer = {.file = fopen(path, "wbe")};
    mq_pack_number(&packer, MQ_RECORDING_FORMAT);
    for (size_t i = 0; i < count; i++) {
        mq_pack_number(&packer, numbers[i]);
    }
    fclose(packer.file);
    free(path);
    return mq_run_record_load(record, fuzz_scratch_folder(), &error);
}

TEST(a_damaged_recording_claims_no_more_memory_than_it_has_bytes)
{
    struct mq_run_record record;
    CHECK(!load(&record, (uint64_t[]){60 << 20}, 1) && !record.request.source.data);
    mq_run_record_fini(&record);
    /* Three absent texts, and then the count of settings. */
    CHECK(!load(&record, (uint64_t[]){0, 0, 0, 4000000}, 4) && record.request.settings.count == 1);
    mq_run_record_fini(&record);
}
