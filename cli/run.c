/* mqlab run */
#include "cli/run.h"

#include <stdio.h>
#include <unistd.h>

#include "broker/base/units.h"
#include "broker/native/folder.h"
#include "cli/broker_profiles.h"
#include "cli/commands.h"
#include "cli/installation.h"
#include "cli/presenter.h"
#include "cli/progress.h"
#include "cli/room.h"
#include "cli/run_database.h"
#include "cli/run_record.h"
#include "cli/stage.h"
#include "conformance/history/jsonl.h"

enum { SCENARIO_BYTES_MAX = 16 << 20 };

struct watch {
    struct mq_run *run;
    struct mq_timer timer;
    struct mq_progress progress;
};

/* Other users see the arguments in the list of processes, and this one may hold a password. */
static bool read_store(struct mq_run_request *request, char *url)
{
    free(request->store);
    request->store = mq_format("%s", url);
    memset(url, '*', strlen(url));
    return mq_run_database_check(request->store, &request->error);
}

bool mq_run_read_option(struct mq_run_request *request, int option)
{
    if (option >= MQ_COMMAND_OPTION) {
        request->target.commands[option - MQ_COMMAND_OPTION] = optarg;
        return true;
    }
    switch (option) {
    case 't':
        return mq_target_choice_read(&request->target, optarg, &request->error) ||
               MQ_FAIL(&request->error, "--on: %s", request->error.message);
    case 's':
        request->has_seed = true;
        return mq_slice_to_number(mq_slice_of(optarg), &request->seed) ||
               MQ_FAIL(&request->error, "--seed takes a whole number, not '%s'", optarg);
    case 'p':
        MQ_PUSH(request->settings) = optarg;
        return true;
    case 'o':
        request->folder = optarg;
        return *optarg || MQ_FAIL(&request->error, "--out needs a folder");
    case 'b':
        request->broker = optarg;
        return true;
    case 'c':
        request->profile = optarg;
        return mq_costs_load(&request->costs, optarg, &request->error);
    case 'D':
        return read_store(request, optarg);
    case 'H':
        request->wants_history = true;
        return true;
    case 'W':
        request->wants_wire = true;
        return true;
    case 'j':
        request->json = true;
        return true;
    default:
        return false;
    }
}

static void show_progress(void *context)
{
    struct watch *watch = context;
    struct mq_run *run = watch->run;
    const struct mq_history *history = mq_run_history(run);
    mq_timer_start(&watch->timer, mq_run_now_ns(run) + 100 * MQ_MS);
    if (mq_progress_due(&watch->progress)) {
        mq_progress_draw(
            &watch->progress, mq_run_share_done(run), "%.1f s, %s deliveries",
            run->phase == MQ_CONNECTING ? 0 : (double)(mq_run_now_ns(run) - history->zero_ns) / 1e9,
            mq_show_count(history->deliveries.count - 1).text);
    }
}

void mq_run_put_settings(const struct mq_run_request *request, struct mq_buffer *command)
{
    MQ_EACH(setting, request->settings)
    {
        mq_buffer_add_text(command, " --set");
        mq_put_shell_word(command, *setting);
    }
    if (request->profile) {
        mq_buffer_add_text(command, " --profile");
        mq_put_shell_word(command, request->profile);
    }
}

static char *command_to_repeat(const struct mq_run_request *request, const struct mq_result *result)
{
    struct mq_buffer command = {0};
    mq_buffer_add_text(&command, "mqlab run");
    mq_put_shell_word(&command, request->scenario_name);
    mq_buffer_add_text(&command, " --on");
    mq_put_shell_word(&command, result->target);
    mq_buffer_printf(&command, " --seed %llu", (unsigned long long)result->seed);
    mq_run_put_settings(request, &command);
    if (request->broker) {
        mq_buffer_add_text(&command, " --broker");
        mq_put_shell_word(&command, request->broker);
    }
    /* These may hold a password. */
    mq_buffer_add_text(&command, request->store ? " --store URL" : "");
    for (size_t i = 0; i < MQ_COMMANDS; i++) {
        if (request->target.commands[i]) {
            mq_buffer_printf(&command, " --%s COMMAND", mq_command_names[i]);
        }
    }
    char *text = mq_slice_copy(mq_buffer_slice(&command));
    mq_text_make_printable(text);
    mq_buffer_fini(&command);
    return text;
}

/* The history of an earlier run is removed, so that it cannot pass for this one's. */
static bool save_evidence(const struct mq_run_request *request, const struct mq_result *result,
                          struct mq_stage *stage, const struct mq_traffic *traffic,
                          struct mq_error *error)
{
    struct mq_buffer log = {0};
    char *history_path = mq_format("%s/history.jsonl", request->folder);
    stage->collect_log(stage, &log);
    unlink(history_path);
    bool saved = mq_buffer_save_in(&log, request->folder, "broker.log", error) &&
                 mq_run_record_save(request, result, traffic, error) &&
                 ((!request->wants_history && result->verdict != MQ_FAIL) ||
                  mq_history_save(result->history, history_path, error));
    free(history_path);
    mq_buffer_fini(&log);
    return saved;
}

static int report(const struct mq_run_request *request, struct mq_run *run, struct mq_stage *stage,
                  const struct mq_traffic *traffic)
{
    struct mq_result result;
    struct mq_error error;
    mq_run_judge(run, &result);
    if (stage->amend) {
        stage->amend(stage, &result);
    }
    if (request->target.where == MQ_ON_SIM) {
        MQ_PUSH(result.notes) = mq_costs_describe(&request->costs);
    }
    char *command = command_to_repeat(request, &result);
    struct mq_presentation presentation = {
        .folder = request->folder,
        .command = command,
        .subject = request->folder,
        .as_json = request->json && !request->on_result,
        .terse = !run->has_played || request->on_result,
        .comparison = request->comparison,
        .scenario = run->scenario,
    };
    int status =
        request->folder ? mq_present(&result, &presentation) : mq_exit_for(result.verdict, true);
    if (request->folder && !save_evidence(request, &result, stage, traffic, &error)) {
        status =
            mq_exit_with(status == MQ_EXIT_FAILED ? MQ_EXIT_FAILED : MQ_EXIT_INCONCLUSIVE, &error);
    }
    if (request->on_result) {
        request->on_result(request->context, &result);
    }
    free(command);
    mq_result_fini(&result);
    return status;
}

static int play(struct mq_run_request *request, const struct mq_scenario *scenario,
                const struct mq_broker_profiles *profiles)
{
    uint64_t seed = request->has_seed ? request->seed : (uint64_t)scenario->seed;
    if (!request->profile) {
        mq_costs_init(&request->costs);
    }
    struct mq_stage *stage =
        request->target.where == MQ_ON_SIM
            ? mq_sim_stage_new(scenario, &request->costs, seed, &request->error)
            : NULL;
    if ((request->target.where == MQ_ON_SIM && !stage) ||
        (request->folder && !mq_folder_make(request->folder, 0777, &request->error))) {
        if (stage) {
            stage->free(stage);
        }
        return MQ_EXIT_BAD_INPUT;
    }
    if (!stage) {
        stage =
            request->target.where == MQ_ON_NATIVE
                ? mq_native_stage_new(scenario, request->folder, request->store, &request->error)
                : mq_url_stage_new(scenario, &request->target, request->folder, &request->error);
    }
    if (!stage) {
        return MQ_EXIT_INCONCLUSIVE;
    }
    request->error.message[0] = '\0';
    stage->target.profiles = profiles;
    struct mq_traffic traffic;
    mq_traffic_init(&traffic, request->wants_wire);
    stage->target.tap = request->target.where == MQ_ON_SIM ? request->tap : &traffic.tap;
    if (request->folder) {
        mq_run_record_remove(request->folder);
    }
    struct watch watch = {.run = mq_run_start(scenario, &stage->target, seed)};
    mq_timer_init(&watch.timer, &watch.run->env->process, show_progress, &watch);
    mq_timer_defer(&watch.timer);
    stage->play(stage);
    mq_timer_stop(&watch.timer);
    mq_progress_erase(&watch.progress);
    int status = report(request, watch.run, stage, &traffic);
    mq_run_free(watch.run);
    mq_traffic_fini(&traffic);
    stage->free(stage);
    return status;
}

int mq_run_play(struct mq_run_request *request, const struct mq_scenario *scenario)
{
    struct mq_broker_profiles profiles = {0};
    bool ok =
        request->target.where == MQ_ON_URL
            ? mq_load_broker_profiles(&profiles, request->broker, &request->error)
            : !request->broker || MQ_FAIL(&request->error, "--broker is for a broker at a URL");
    ok = ok && (!request->profile || request->target.where == MQ_ON_SIM || request->comparison ||
                MQ_FAIL(&request->error,
                        "--profile is for the simulation; a real broker has its own costs"));
    ok = ok && (!request->store || request->target.where == MQ_ON_NATIVE ||
                MQ_FAIL(&request->error, "--store needs --on native"));
    ok = ok && mq_room_check(scenario, request->target.where, request->profile, request->folder,
                             &request->error);
    int status = ok ? play(request, scenario, &profiles) : MQ_EXIT_BAD_INPUT;
    mq_broker_profiles_fini(&profiles);
    return status;
}

bool mq_run_load(struct mq_run_request *request, struct mq_scenario *scenario)
{
    char *path = mq_find_scenario(request->scenario_name, &request->error);
    if (!path) {
        return false;
    }
    struct mq_buffer yaml = {0};
    bool loaded = mq_buffer_load(&yaml, path, SCENARIO_BYTES_MAX, &request->error) &&
                  mq_scenario_read(scenario, path, mq_buffer_slice(&yaml), request->settings.items,
                                   request->settings.count, &request->error);
    struct mq_document *owner = &scenario->document;
    char *here = path[0] == '/' ? NULL : get_current_dir_name();
    request->source_path =
        mq_document_keep(owner, here ? mq_format("%s/%s", here, path) : mq_format("%s", path));
    request->source = (struct mq_slice){
        mq_document_keep(owner, mq_slice_copy(mq_buffer_slice(&yaml))), yaml.size};
    mq_document_keep(owner, path);
    mq_buffer_fini(&yaml);
    free(here);
    return loaded;
}

static int load_and_play(struct mq_run_request *request)
{
    struct mq_scenario scenario = {0};
    int status = MQ_EXIT_BAD_INPUT;
    if (mq_target_choice_check(&request->target, &request->error) &&
        mq_run_load(request, &scenario)) {
        if (!request->folder) {
            static const char *const suffixes[] = {"sim", "native", "url"};
            request->folder =
                mq_document_keep(&scenario.document,
                                 mq_results_folder(scenario.name, suffixes[request->target.where]));
        }
        status = mq_run_play(request, &scenario);
    }
    if (request->error.message[0]) {
        mq_exit_with(status, &request->error);
    }
    mq_scenario_fini(&scenario);
    return status;
}

int mq_command_run(int count, char **arguments)
{
    struct mq_run_request request = {0};
    int status = -1;
    for (int option; status < 0 && (option = mq_options_next(count, arguments, &mq_manual_run,
                                                             &request.error)) != -1;) {
        if (!mq_run_read_option(&request, option)) {
            status = mq_exit_with(MQ_EXIT_BAD_INPUT, &request.error);
        }
    }
    if (status < 0 && count - optind != 1) {
        status = mq_options_misused(&mq_manual_run);
    }
    if (status < 0) {
        request.scenario_name = arguments[optind];
        status = load_and_play(&request);
    }
    MQ_RELEASE(request.settings);
    free(request.store);
    return status;
}
