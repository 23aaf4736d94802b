/* mqlab explore */
#include <stdio.h>

#include "broker/base/suggest.h"
#include "broker/base/units.h"
#include "broker/native/folder.h"
#include "cli/commands.h"
#include "cli/exploration.h"
#include "cli/forks.h"
#include "cli/installation.h"
#include "cli/interrupt.h"
#include "cli/presenter.h"
#include "cli/progress.h"
#include "cli/stage.h"
#include "scenarios/explore/explore.h"

enum { SHRINK_TRIES = 1500, JOBS_MAX = 1024 };

struct failed_seed {
    uint64_t seed;
    int failure;
    char *happened;
};

struct explorer {
    const char *folder;
    MQ_ARRAY(const char *) settings;
    uint64_t first, last, shard, shards, jobs, messages, shrink_count;
    enum mq_topology topology;
    bool as_json;
    const struct mq_scenario *scenario;                      /* NULL for random ones */
    uint64_t own_first, own_count, done_count, failed_count; /* of this shard's seeds */
    struct mq_progress progress;
    MQ_ARRAY(struct failed_seed) failed; /* once for each way in which one failed */
    json_t *exploration;
    struct mq_error error;
};

/* For shrinking one failure. */
struct hunt {
    int failure;
    struct mq_slice yaml;
    struct mq_error happened;
};

static bool read_option(struct explorer *explorer, int option)
{
    struct mq_error *error = &explorer->error;
    switch (option) {
    case 's':
        if (mq_slice_to_number(mq_slice_of(optarg), &explorer->first)) {
            explorer->last = explorer->first;
            return true;
        }
        return (mq_options_pair(optarg, "..", &explorer->first, &explorer->last) &&
                explorer->first <= explorer->last) ||
               MQ_FAIL(error, "--seeds takes a range such as 1..1000, not '%s'", optarg);
    case 'd':
        return (mq_options_pair(optarg, "/", &explorer->shard, &explorer->shards) &&
                explorer->shards && explorer->shard <= explorer->shards) ||
               MQ_FAIL(error, "--shard takes I/N with I up to N, such as 2/8, not '%s'", optarg);
    case 'J':
        return mq_options_count("--jobs", 1, JOBS_MAX, &explorer->jobs, error);
    case 'm':
        return mq_options_count("--messages", 1, 1000000, &explorer->messages, error);
    case 'k':
        return mq_options_count("--shrink", 0, 1000, &explorer->shrink_count, error);
    case 't': {
        int topology = mq_suggest_choose(mq_topology_names, optarg, "topology", error);
        explorer->topology = MQ_MAX(topology, 0);
        return topology >= 0;
    }
    case 'p':
        MQ_PUSH(explorer->settings) = optarg;
        return true;
    case 'o':
        explorer->folder = optarg;
        return true;
    default:
        explorer->as_json = true;
        return option == 'j';
    }
}

static void compose_seed(const struct explorer *explorer, uint64_t seed, struct mq_buffer *yaml)
{
    struct mq_scenario generated = {0};
    if (!explorer->scenario) {
        struct mq_error error;
        mq_generate_scenario(seed, (int64_t)explorer->messages, explorer->topology, yaml);
        MQ_ASSERT(mq_scenario_parse(&generated, "generated", mq_buffer_slice(yaml), &error));
        yaml->size = 0;
    }
    mq_vary_scenario(explorer->scenario ? explorer->scenario : &generated, seed,
                     (int64_t)explorer->messages, yaml);
    mq_scenario_fini(&generated);
}

static uint64_t seed_at(const struct explorer *explorer, size_t index)
{
    return explorer->own_first + index * explorer->shards;
}

static void try_seed(void *context, size_t index, void *outcome)
{
    struct mq_buffer yaml = {0};
    compose_seed(context, seed_at(context, index), &yaml);
    mq_trial_run(mq_buffer_slice(&yaml), outcome);
}

static bool note_seed(void *context, size_t index, const void *ending)
{
    struct explorer *explorer = context;
    const struct mq_trial_outcome *outcome = ending;
    uint64_t seed = seed_at(explorer, index);
    if (outcome->bad_input.message[0]) {
        return MQ_FAIL(&explorer->error, "seed %llu: %s", (unsigned long long)seed,
                       outcome->bad_input.message);
    }
    if (outcome->was_interrupted || (mq_interrupted && outcome->failures == 1U << MQ_TRIAL_CRASH)) {
        return false; /* the crash may be a second Ctrl-C */
    }
    mq_exploration_add_seed(explorer->exploration, seed, outcome);
    explorer->done_count++;
    explorer->failed_count += outcome->failures != 0;
    for (int failure = 0; failure < MQ_TRIAL_FAILURES; failure++) {
        if (outcome->failures & 1U << failure) {
            MQ_PUSH(explorer->failed) = (struct failed_seed){
                seed, failure, mq_format("%s", outcome->happened[failure].message)};
        }
    }
    if (mq_progress_due(&explorer->progress)) {
        mq_progress_draw(&explorer->progress,
                         (double)explorer->done_count / (double)explorer->own_count,
                         "%s seeds, %s failed", mq_show_count(explorer->done_count).text,
                         mq_show_count(explorer->failed_count).text);
    }
    return true;
}

static bool run_seeds(struct explorer *explorer)
{
    uint64_t shard = explorer->shard % explorer->shards;
    uint64_t first =
        explorer->first +
        (shard + explorer->shards - explorer->first % explorer->shards) % explorer->shards;
    explorer->own_first = first;
    explorer->own_count =
        first > explorer->last ? 0 : (explorer->last - first) / explorer->shards + 1;
    struct mq_forks forks = {.count = explorer->own_count,
                             .jobs = explorer->jobs,
                             .work = try_seed,
                             .ended = note_seed,
                             .crashed = mq_trial_crashed,
                             .context = explorer,
                             .outcome_bytes = sizeof(struct mq_trial_outcome)};
    explorer->error.message[0] = '\0';
    bool ok = mq_forks_run(&forks, &explorer->error) && !explorer->error.message[0];
    mq_progress_erase(&explorer->progress);
    mq_exploration_add_part(explorer->exploration, explorer->first, explorer->last, shard,
                            explorer->shards, explorer->done_count == explorer->own_count);
    return ok;
}

static void try_candidate(void *context, size_t index, void *outcome)
{
    (void)index;
    mq_trial_run(((const struct hunt *)context)->yaml, outcome);
}

static bool still_fails(void *context, struct mq_slice yaml)
{
    struct hunt *hunt = context;
    struct mq_trial_outcome outcome = {0};
    struct mq_forks forks = {.count = 1,
                             .jobs = 1,
                             .work = try_candidate,
                             .crashed = mq_trial_crashed,
                             .context = hunt,
                             .outcomes = &outcome,
                             .outcome_bytes = sizeof outcome};
    hunt->yaml = yaml;
    /* Each try at an endless loop would cost the whole limit on CPU time. */
    bool fails = !strstr(hunt->happened.message, strsignal(SIGXCPU)) &&
                 mq_forks_run(&forks, &(struct mq_error){0}) && !mq_interrupted &&
                 outcome.failures & 1U << hunt->failure;
    if (fails) {
        hunt->happened = outcome.happened[hunt->failure];
    }
    return fails;
}

static bool save_failure(struct explorer *explorer, const struct failed_seed *failed)
{
    uint64_t seed = failed->seed;
    const char *check = mq_trial_failure_name(failed->failure);
    struct hunt hunt = {.failure = failed->failure};
    struct mq_buffer yaml = {0};
    struct mq_buffer file = {0};
    compose_seed(explorer, seed, &yaml);
    mq_error_set(&hunt.happened, "%s", failed->happened);
    mq_shrink_scenario(&yaml, still_fails, &hunt, SHRINK_TRIES);
    char *path =
        mq_format("%s/seed-%llu-%s.yaml", explorer->folder, (unsigned long long)seed, check);
    mq_buffer_printf(&file, "# Fails %s: %s\n# Replay it by giving this file to `mqlab run`.\n%s",
                     check, hunt.happened.message, mq_buffer_text(&yaml));
    bool saved = mq_buffer_save(&file, path, &explorer->error);
    mq_text_make_printable(path);
    mq_exploration_add_failure(explorer->exploration, seed, check, hunt.happened.message, path);
    free(path);
    mq_buffer_fini(&yaml);
    mq_buffer_fini(&file);
    return saved;
}

static int compare_seeds(const void *a, const void *b)
{
    return MQ_COMPARE(((const struct failed_seed *)a)->seed, ((const struct failed_seed *)b)->seed);
}

/* The lowest seeds, so that the result does not depend on which job finished first. */
static bool save_failures(struct explorer *explorer)
{
    MQ_SORT(explorer->failed, compare_seeds);
    struct mq_progress progress = {0};
    bool ok = true;
    for (int failure = 0; failure < MQ_TRIAL_FAILURES; failure++) {
        uint64_t count = 0;
        MQ_EACH(failed, explorer->failed)
        {
            if (ok && failed->failure == failure && count++ < explorer->shrink_count) {
                if (mq_progress_due(&progress)) {
                    mq_progress_draw(&progress, 1, "shrinking seed %llu",
                                     (unsigned long long)failed->seed);
                }
                ok = save_failure(explorer, failed);
            }
        }
    }
    mq_progress_erase(&progress);
    return ok;
}

static int explore(struct explorer *explorer)
{
    const char *name = explorer->scenario ? explorer->scenario->name
                       : explorer->topology == MQ_ANY_TOPOLOGY
                           ? "generated"
                           : mq_topology_names[explorer->topology];
    char *default_folder = mq_results_folder(name, "explore");
    explorer->folder = explorer->folder ? explorer->folder : default_folder;
    explorer->exploration = mq_exploration_new(name);
    mq_interrupt_catch();
    bool ok = mq_folder_make(explorer->folder, 0777, &explorer->error);
    int status = MQ_EXIT_INCONCLUSIVE;
    if (ok && run_seeds(explorer) && save_failures(explorer)) {
        status =
            mq_exploration_conclude(explorer->exploration, explorer->folder, explorer->as_json);
    } else {
        json_decref(explorer->exploration);
        mq_exit_with(status, &explorer->error);
    }
    MQ_EACH(failed, explorer->failed)
    {
        free(failed->happened);
    }
    MQ_RELEASE(explorer->failed);
    free(default_folder);
    return status;
}

static int load_and_explore(struct explorer *explorer, const char *name)
{
    if (name ? explorer->topology != MQ_ANY_TOPOLOGY : explorer->settings.count > 0) {
        mq_error_set(&explorer->error,
                     name ? "--topology is for random scenarios; this one has its own brokers"
                          : "--set needs a scenario");
        return mq_exit_with(MQ_EXIT_BAD_INPUT, &explorer->error);
    }
    struct mq_scenario scenario = {0};
    char *path = name ? mq_find_scenario(name, &explorer->error) : NULL;
    bool ok = !name || (path &&
                        mq_scenario_load(&scenario, path, explorer->settings.items,
                                         explorer->settings.count, &explorer->error) &&
                        mq_sim_stage_vet(&scenario, &explorer->error));
    explorer->scenario = name ? &scenario : NULL;
    if (ok && scenario.workload_ns) {
        fputs("note: exploring keeps a workload's clients, rate and message size. --messages sets "
              "its length, and bodies are generated\n",
              stderr);
        mq_present_notes(&scenario);
    }
    int status = ok ? explore(explorer) : mq_exit_with(MQ_EXIT_BAD_INPUT, &explorer->error);
    explorer->scenario = NULL;
    mq_scenario_fini(&scenario);
    free(path);
    return status;
}

int mq_command_explore(int count, char **arguments)
{
    struct explorer explorer = {.first = 1,
                                .last = 1000,
                                .shards = 1,
                                .jobs = uv_available_parallelism(),
                                .messages = 500,
                                .shrink_count = 2,
                                .topology = MQ_ANY_TOPOLOGY};
    int status = -1;
    for (int option; status < 0 && (option = mq_options_next(count, arguments, &mq_manual_explore,
                                                             &explorer.error)) != -1;) {
        if (!read_option(&explorer, option)) {
            status = mq_exit_with(MQ_EXIT_BAD_INPUT, &explorer.error);
        }
    }
    if (status < 0) {
        status = count - optind > 1 ? mq_options_misused(&mq_manual_explore)
                                    : load_and_explore(&explorer, arguments[optind]);
    }
    MQ_RELEASE(explorer.settings);
    return status;
}
