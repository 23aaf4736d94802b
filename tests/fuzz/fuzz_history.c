/* Two targets: a history in JSON Lines, and a run's `recording`. What loads is judged and told. */
#include "cli/run_record.h"
#include "conformance/explain/diagnosis.h"
#include "conformance/explain/story.h"
#include "conformance/history/jsonl.h"
#include "tests/fuzz/target.h"

#define SAMPLES "tests/fuzz/histories/*.jsonl"

enum { STORIES_MAX = 4 };

static void explain(const struct mq_result *result)
{
    struct mq_diagnosis diagnosis;
    struct mq_story story;
    mq_diagnose(&diagnosis, result);
    mq_diagnosis_fini(&diagnosis);
    mq_story_of_run(&story, result, 100);
    mq_story_fini(&story);
    for (uint32_t send = 1; send < result->history->sends.count && send <= STORIES_MAX; send++) {
        mq_story_of_message(&story, result, send);
        mq_story_fini(&story);
    }
}

static void judge(struct mq_slice jsonl, void (*use)(const struct mq_result *result))
{
    struct mq_history history;
    struct mq_error error;
    char *path = fuzz_scratch_file("history.jsonl", jsonl);
    mq_history_init(&history);
    if (mq_history_load(&history, path, &error)) {
        struct mq_result result;
        mq_result_init(&result, &history);
        result.scenario = result.about = result.target = "history";
        mq_result_conclude(&result);
        use(&result);
        mq_result_fini(&result);
    }
    mq_history_fini(&history);
    free(path);
}

static void run_history(struct mq_slice input)
{
    judge(input, explain);
}

static void sow_history(fuzz_use *add)
{
    fuzz_each_file(SAMPLES, add);
    fuzz_each_block("docs/history.md", "json", add);
}

const struct fuzz_target fuzz_history = {"history", run_history, sow_history};

/* The file ends with a check of all that was read, so what gets past it is as it was written. */
static void run_recording(struct mq_slice input)
{
    struct mq_run_record record;
    struct mq_error error;
    free(fuzz_scratch_file("result.json", MQ_SLICE("{\"trace_hash\": \"0000000000000001\"}")));
    free(fuzz_scratch_file("recording", input));
    if (mq_run_record_load(&record, fuzz_scratch_folder(), &error)) {
        explain(&record.result);
    }
    mq_run_record_fini(&record);
}

static fuzz_use *add_seed;

static void add_recording(const struct mq_result *result)
{
    struct mq_result told = *result;
    struct mq_expectation_result expectation = {MQ_PASS, "lost: 0", "0"};
    struct mq_fault_result fault = {.kind = "kill", .victim = "main", .until_ns = MQ_NEVER};
    const char *setting = "workers=3";
    told.trace_hash = 1;
    told.expectations.items = &expectation;
    told.faults.items = &fault;
    told.expectations.count = told.faults.count = 1;
    struct mq_run_request request = {.target.where = MQ_ON_SIM,
                                     .folder = fuzz_scratch_folder(),
                                     .source = MQ_SLICE("name: a"),
                                     .source_path = "a.yaml",
                                     .profile = "costs.yaml",
                                     .settings = {.items = &setting, .count = 1}};
    struct mq_traffic traffic;
    struct mq_error error;
    mq_traffic_init(&traffic, true);
    traffic.tap.take(&traffic.tap, MQ_SLICE("some traffic"));
    MQ_ASSERT(mq_run_record_save(&request, &told, &traffic, &error));
    mq_traffic_fini(&traffic);
    char *path = mq_format("%s/recording", request.folder);
    fuzz_each_file(path, add_seed);
    free(path);
}

static void record_history(struct mq_slice jsonl)
{
    judge(jsonl, add_recording);
}

static void sow_recording(fuzz_use *add)
{
    add_seed = add;
    sow_history(record_history);
}

const struct fuzz_target fuzz_recording = {"recording", run_recording, sow_recording};
