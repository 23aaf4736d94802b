#include "cli/run_record.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#include "conformance/history/packed.h"

enum { TRAFFIC_BYTES_MAX = 16 << 20, BLOCK_BYTES = 4096 };

static bool keep_entries(struct mq_tap *tap, struct mq_slice entries)
{
    struct mq_traffic *traffic = MQ_OWNER(tap, struct mq_traffic, tap);
    if (entries.size > traffic->bytes_max - traffic->entries.count) {
        return false;
    }
    MQ_RESERVE(traffic->entries, entries.size + 1);
    memcpy(traffic->entries.items + traffic->entries.count, entries.data, entries.size);
    traffic->entries.count += entries.size;
    mq_spill_step();
    return true;
}

void mq_traffic_init(struct mq_traffic *traffic, bool keeps_all)
{
    *traffic = (struct mq_traffic){.tap.take = keep_entries,
                                   .bytes_max = keeps_all ? SIZE_MAX : TRAFFIC_BYTES_MAX};
}

void mq_traffic_fini(struct mq_traffic *traffic)
{
    MQ_RELEASE(traffic->entries);
    mq_tap_fini(&traffic->tap);
}

struct packing {
    struct mq_packer packer;
    struct mq_document *texts; /* NULL when writing */
};

#define PACK(packing, field)                                                                       \
    ((field) = (__typeof__(field))mq_pack_number(&(packing)->packer, (uint64_t)(field)))

/* Visits each item. A reader adds them as it goes, so a damaged count costs it nothing. */
#define PACK_EACH(packing, item, array)                                                            \
    for (size_t count = mq_pack_number(&(packing)->packer, (array).count), at = 0;                 \
         at < count && !((packing)->texts && (packing)->packer.is_broken); at++)                   \
        for (__typeof__((array).items) item =                                                      \
                 (packing)->texts ? memset(&MQ_PUSH(array), 0, sizeof *(array).items)              \
                                  : &(array).items[at];                                            \
             item; (item) = NULL)

static void pack_slice(struct packing *packing, struct mq_slice *slice)
{
    *slice = mq_pack_text(&packing->packer, *slice);
    if (packing->texts && slice->data) {
        mq_document_keep(packing->texts, (char *)slice->data);
    }
}

static void pack_text(struct packing *packing, const char **text)
{
    struct mq_slice slice = mq_slice_of(*text);
    pack_slice(packing, &slice);
    *text = slice.data;
}

static void pack_request(struct packing *packing, struct mq_run_request *request)
{
    pack_slice(packing, &request->source);
    pack_text(packing, &request->source_path);
    pack_text(packing, &request->profile);
    PACK_EACH(packing, setting, request->settings)
    {
        pack_text(packing, setting);
    }
    mq_pack_constant(&packing->packer, sizeof request->costs);
    if (request->profile) {
        mq_pack_bytes(&packing->packer, &request->costs, sizeof request->costs);
    }
}

/* What a result has that its history does not say. */
static void pack_result(struct packing *packing, struct mq_result *result)
{
    pack_text(packing, &result->scenario);
    pack_text(packing, &result->target);
    pack_text(packing, &result->trouble);
    pack_text(packing, &result->broker_death);
    PACK(packing, result->seed);
    PACK(packing, result->trace_hash);
    mq_pack_bytes(&packing->packer, result->meant_to_fail, sizeof result->meant_to_fail);
    mq_pack_bytes(&packing->packer, result->meant_to_see, sizeof result->meant_to_see);
    PACK_EACH(packing, expectation, result->expectations)
    {
        PACK(packing, expectation->verdict);
        expectation->expected =
            (char *)mq_pack_text(&packing->packer, mq_slice_of(expectation->expected)).data;
        expectation->observed =
            (char *)mq_pack_text(&packing->packer, mq_slice_of(expectation->observed)).data;
    }
    PACK_EACH(packing, fault, result->faults)
    {
        pack_text(packing, &fault->kind);
        pack_text(packing, &fault->victim);
        PACK(packing, fault->at_ns);
        PACK(packing, fault->until_ns);
        PACK(packing, fault->skipped);
    }
}

static void pack_traffic(struct packing *packing, struct mq_traffic *traffic)
{
    PACK(packing, traffic->tap.run);
    PACK(packing, traffic->tap.is_full);
    uint64_t size = mq_pack_number(&packing->packer, traffic->entries.count);
    for (size_t at = 0; at < size && !packing->packer.is_broken; at += BLOCK_BYTES) {
        size_t block_bytes = MQ_MIN(size - at, BLOCK_BYTES);
        if (packing->texts) {
            MQ_RESERVE(traffic->entries, block_bytes);
            traffic->entries.count += block_bytes;
        }
        mq_pack_bytes(&packing->packer, traffic->entries.items + at, block_bytes);
        mq_spill_step();
    }
}

static void pack_record(struct packing *packing, struct mq_run_record *record,
                        struct mq_history *history)
{
    mq_pack_constant(&packing->packer, MQ_RECORDING_FORMAT);
    pack_request(packing, &record->request);
    pack_result(packing, &record->result);
    if (PACK(packing, record->has_history)) {
        mq_pack_history(&packing->packer, history);
    }
    pack_traffic(packing, &record->traffic);
    mq_pack_constant(&packing->packer, packing->packer.check);
}

static char *path_in(const char *folder)
{
    return mq_format("%s/recording", folder);
}

void mq_run_record_remove(const char *folder)
{
    char *path = path_in(folder);
    unlink(path);
    free(path);
}

bool mq_run_record_save(const struct mq_run_request *request, const struct mq_result *result,
                        const struct mq_traffic *traffic, struct mq_error *error)
{
    bool can_replay = request->target.where == MQ_ON_SIM && request->source.data;
    /* Shallow copies, which writing leaves as they are. */
    struct mq_run_record record = {
        .request = can_replay ? *request : (struct mq_run_request){0},
        .result = *result,
        .traffic = *traffic,
        .has_history = !can_replay || mq_run_is_small(result->history),
    };
    char *path = path_in(request->folder);
    struct packing packing = {.packer.file = fopen(path, "wbe")};
    bool saved = packing.packer.file;
    if (saved) {
        pack_record(&packing, &record, (struct mq_history *)result->history);
        saved = !ferror(packing.packer.file);
        saved &= fclose(packing.packer.file) == 0;
    }
    if (!saved) {
        mq_error_set(error, "cannot write %s: %s", path, strerror(errno));
        unlink(path);
    }
    free(path);
    return saved;
}

/* Another command may have written its own result.json into the folder since. */
static bool check_is_current(const struct mq_run_record *record, const char *folder,
                             struct mq_error *error)
{
    char *path = mq_format("%s/result.json", folder);
    char *hash = mq_format("%016" PRIx64, record->result.trace_hash);
    json_t *result = json_load_file(path, 0, NULL);
    const char *theirs = json_string_value(json_object_get(result, "trace_hash"));
    bool is_current =
        (theirs && strcmp(theirs, hash) == 0) ||
        MQ_FAIL(error,
                "the recording in %s is not of the run that its result.json describes; run the "
                "scenario again",
                folder);
    json_decref(result);
    free(hash);
    free(path);
    return is_current;
}

/* Judges the history, and keeps what was read of the result. */
static void judge(struct mq_run_record *record)
{
    struct mq_result told = record->result;
    struct mq_result *result = &record->result;
    mq_result_init(result, &record->history);
    result->scenario = told.scenario;
    result->target = told.target;
    result->trouble = told.trouble;
    result->broker_death = told.broker_death;
    result->seed = told.seed;
    result->trace_hash = told.trace_hash;
    result->expectations = told.expectations;
    result->faults = told.faults;
    memcpy(result->meant_to_fail, told.meant_to_fail, sizeof told.meant_to_fail);
    memcpy(result->meant_to_see, told.meant_to_see, sizeof told.meant_to_see);
    mq_result_conclude(result);
}

bool mq_run_record_load(struct mq_run_record *record, const char *folder, struct mq_error *error)
{
    *record = (struct mq_run_record){0};
    mq_history_init(&record->history);
    char *path = path_in(folder);
    struct packing packing = {{.file = fopen(path, "rbe"), .reads = true}, &record->texts};
    bool ok = packing.packer.file ||
              MQ_FAIL(error,
                      "cannot read %s: %s. Give the folder of a `mqlab run` that has finished, or "
                      "a history file",
                      path, strerror(errno));
    if (ok) {
        pack_record(&packing, record, &record->history);
        fclose(packing.packer.file);
        ok = !packing.packer.is_broken ||
             MQ_FAIL(error,
                     "%s is damaged, or from another version of mqlab; run the scenario again",
                     path);
    }
    ok = ok && check_is_current(record, folder, error);
    record->has_history &= ok;
    record->request.target.where = MQ_ON_SIM;
    record->request.scenario_name = record->request.source_path;
    record->request.has_seed = true;
    record->request.seed = record->result.seed;
    /* A result needs a history even to be freed. */
    if (!record->has_history) {
        mq_history_fini(&record->history);
        mq_history_init(&record->history);
    }
    judge(record);
    free(path);
    return ok;
}

void mq_run_record_fini(struct mq_run_record *record)
{
    mq_result_fini(&record->result);
    mq_history_fini(&record->history);
    mq_traffic_fini(&record->traffic);
    MQ_RELEASE(record->request.settings);
    mq_document_fini(&record->texts);
}
