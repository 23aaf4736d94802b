/* mqlab plan */
#include "reports/plan.h"

#include <stdio.h>
#include <uv.h>

#include "broker/native/folder.h"
#include "cli/commands.h"
#include "cli/forks.h"
#include "cli/installation.h"
#include "cli/interrupt.h"
#include "cli/plan_trial.h"
#include "cli/presenter.h"
#include "cli/progress.h"
#include "cli/room.h"
#include "cli/run.h"
#include "cli/stage.h"
#include "scenarios/plan/reading.h"

enum { SEEDS_MAX = 200, JOBS_MAX = 1024 };

struct planner {
    struct mq_plan plan;
    struct mq_run_request request;
    const char *ranges[2];
    const struct mq_plan_job *jobs; /* of the batch in hand */
    size_t job_count, ended_count;
    struct mq_progress progress;
};

/* The scenario needs mq_scenario_fini in any case. */
static bool load_at(struct planner *planner, const double *values, struct mq_scenario *scenario)
{
    struct mq_run_request *request = &planner->request;
    const struct mq_plan *plan = &planner->plan;
    struct mq_document settings = {0};
    for (size_t i = 0; i < MQ_MIN(plan->axis_count, MQ_COUNT(plan->axes)); i++) {
        MQ_PUSH(request->settings) =
            mq_document_keep(&settings, mq_format("%s=%s", plan->axes[i].name,
                                                  mq_axis_spell(&plan->axes[i], values[i]).text));
    }
    bool ok =
        mq_run_load(request, scenario) ||
        MQ_FAIL(&request->error, "at %s: %s",
                mq_plan_place(plan, &(struct mq_plan_row){.value = values[1]}, values[0]).text,
                request->error.message);
    request->settings.count -= plan->axis_count;
    mq_document_fini(&settings);
    return ok;
}

static void work(void *context, size_t index, void *outcome)
{
    struct planner *planner = context;
    struct mq_plan_sample *sample = outcome;
    struct mq_scenario scenario = {0};
    if (load_at(planner, planner->jobs[index].values, &scenario)) {
        mq_plan_assume_expectations(&scenario);
        mq_plan_trial(&scenario, &planner->request.costs, &planner->jobs[index], sample);
    } else {
        sample->trouble = planner->request.error;
    }
}

static bool on_ended(void *context, size_t index, const void *outcome)
{
    struct planner *planner = context;
    struct mq_plan *plan = &planner->plan;
    const struct mq_plan_job *job = &planner->jobs[index];
    planner->ended_count++;
    if (mq_progress_due(&planner->progress)) {
        mq_progress_draw(&planner->progress,
                         (double)planner->ended_count / (double)planner->job_count, "%s %s=%s",
                         job->is_experiment ? "testing suspects at" : "trying", plan->axes->name,
                         mq_axis_spell(plan->axes, job->values[0]).text);
    }
    if (!plan->trouble.message[0]) {
        plan->trouble = ((const struct mq_plan_sample *)outcome)->trouble;
    }
    return !plan->trouble.message[0];
}

static bool simulate(struct mq_plan *plan, const struct mq_plan_job *jobs, size_t count,
                     struct mq_plan_sample *samples)
{
    struct planner *planner = MQ_OWNER(plan, struct planner, plan);
    planner->jobs = jobs;
    planner->job_count = count;
    planner->ended_count = 0;
    struct mq_forks forks = {count,   plan->cores,     work, on_ended, planner,
                             samples, sizeof *samples, NULL};
    mq_forks_run(&forks, &plan->trouble);
    if (mq_interrupted) {
        mq_error_set(&plan->trouble, MQ_INTERRUPTED);
    }
    return !plan->trouble.message[0];
}

/* Tries the corners too, so that a range the scenario cannot take is refused before any work. */
static bool read_axes(struct planner *planner, const struct mq_scenario *scenario)
{
    struct mq_plan *plan = &planner->plan;
    struct mq_error *error = &planner->request.error;
    for (size_t i = 0; i < plan->axis_count; i++) {
        if (!mq_axis_read(&plan->axes[i], planner->ranges[i], mq_node_get(scenario->root, "params"),
                          error)) {
            return false;
        }
        MQ_EACH(setting, planner->request.settings)
        {
            struct mq_slice rest = mq_slice_of(*setting);
            if (mq_slice_equal(mq_slice_split(&rest, '='), mq_slice_of(plan->axes[i].name))) {
                return MQ_FAIL(error, "'%s' is given to both --set and --vary", plan->axes[i].name);
            }
        }
    }
    bool ok = strcmp(plan->axes[0].name, plan->axes[1].name) != 0 ||
              MQ_FAIL(error, "--vary names '%s' twice", plan->axes->name);
    bool any_fits = false; /* the far end may be too much to run, and still end early */
    for (size_t corner = 0; ok && corner < 2 * plan->axis_count; corner++) {
        struct mq_scenario varied = {0};
        double values[] = {corner & 1 ? plan->axes[0].high : plan->axes[0].low,
                           corner & 2 ? plan->axes[1].high : plan->axes[1].low};
        ok = load_at(planner, values, &varied);
        any_fits = any_fits ||
                   (ok && mq_room_check(&varied, MQ_ON_SIM, planner->request.profile, ".", error));
        mq_scenario_fini(&varied);
    }
    if (ok && any_fits) {
        error->message[0] = '\0';
    }
    return ok && any_fits;
}

static void put_command(const struct mq_run_request *request, struct mq_buffer *command)
{
    mq_buffer_add_text(command, "mqlab run");
    mq_put_shell_word(command, request->scenario_name);
    mq_run_put_settings(request, command);
    mq_text_make_printable(mq_buffer_text(command));
}

static int present(struct planner *planner, const struct mq_scenario *scenario, bool assumes)
{
    struct mq_run_request *request = &planner->request;
    struct mq_buffer command = {0};
    struct mq_buffer output = {0};
    char *costs = mq_costs_describe(&request->costs);
    char *assets = mq_installation_path("share/assets");
    put_command(request, &command);
    struct mq_plan_report report = {.plan = &planner->plan,
                                    .scenario = scenario->name,
                                    .about = scenario->about,
                                    .costs = costs,
                                    .command = mq_buffer_text(&command),
                                    .assumes_expectations = assumes};
    mq_plan_report_init(&report);
    MQ_EACH(note, scenario->notes)
    {
        MQ_PUSH(report.notes) = mq_format("%s", *note);
    }
    bool written = mq_plan_write(&report, request->folder, assets, &request->error);
    (request->json ? mq_plan_json : mq_plan_terminal)(&report, &output);
    if (written && !request->json) {
        mq_buffer_printf(&output, "Report: %s/report.html\n", request->folder);
    }
    fputs(mq_buffer_text(&output), stdout);
    fflush(stdout);
    if (request->json && !request->error.message[0]) {
        request->error = planner->plan.trouble;
    }
    int status = mq_exit_for(report.verdict, written);
    mq_plan_report_fini(&report);
    mq_buffer_fini(&command);
    mq_buffer_fini(&output);
    free(costs);
    free(assets);
    return status;
}

static int plan_scenario(struct planner *planner, struct mq_scenario *scenario)
{
    struct mq_run_request *request = &planner->request;
    if (!mq_run_load(request, scenario) || !mq_sim_stage_vet(scenario, &request->error) ||
        !read_axes(planner, scenario)) {
        return MQ_EXIT_BAD_INPUT;
    }
    bool assumes = mq_plan_assume_expectations(scenario);
    if (!scenario->expectations.count) {
        mq_error_set(&request->error,
                     "a plan finds where `expect` stops holding, and this scenario "
                     "has none. Add one, such as `throughput: {by: CLIENT, "
                     "at_least: 100/s}`");
        return MQ_EXIT_BAD_INPUT;
    }
    if (!request->folder) {
        request->folder =
            mq_document_keep(&scenario->document, mq_results_folder(scenario->name, "plan"));
    }
    if (!mq_folder_make(request->folder, 0777, &request->error)) {
        return MQ_EXIT_BAD_INPUT;
    }
    mq_interrupt_catch();
    planner->plan.first_seed = request->has_seed ? request->seed : (uint64_t)scenario->seed;
    mq_plan_search(&planner->plan);
    mq_progress_erase(&planner->progress);
    return present(planner, scenario, assumes);
}

static bool read_seeds(struct planner *planner)
{
    struct mq_run_request *request = &planner->request;
    uint64_t count = 0;
    uint64_t last = 0;
    request->has_seed = mq_options_pair(optarg, "..", &request->seed, &last);
    if (request->has_seed && last >= request->seed) {
        count = last - request->seed + 1;
    }
    bool ok = (count || mq_slice_to_number(mq_slice_of(optarg), &count)) && count >= 1 &&
              count <= SEEDS_MAX;
    planner->plan.seed_count = count;
    return ok ||
           MQ_FAIL(&request->error,
                   "--seeds takes a count or a range such as 1..20, of %d seeds at most, not '%s'",
                   SEEDS_MAX, optarg);
}

static bool read_option(struct planner *planner, int option)
{
    struct mq_error *error = &planner->request.error;
    switch (option) {
    case 'v':
        if (planner->plan.axis_count == MQ_COUNT(planner->ranges)) {
            return MQ_FAIL(error, "--vary can be given once, or twice for a grid");
        }
        planner->ranges[planner->plan.axis_count++] = optarg;
        return true;
    case 'S':
        return read_seeds(planner);
    case 'J':
        return mq_options_count("--jobs", 1, JOBS_MAX, &planner->plan.cores, error);
    default:
        return mq_run_read_option(&planner->request, option);
    }
}

int mq_command_plan(int count, char **arguments)
{
    struct planner planner = {
        .plan = {.seed_count = 6, .cores = uv_available_parallelism(), .simulate = simulate}};
    struct mq_scenario scenario = {0};
    struct mq_error *error = &planner.request.error;
    mq_costs_init(&planner.request.costs);
    int option = 0;
    do {
        option = mq_options_next(count, arguments, &mq_manual_plan, error);
    } while (option != -1 && read_option(&planner, option));
    int status = MQ_EXIT_BAD_INPUT;
    if (option == -1 && (count - optind != 1 || !planner.plan.axis_count)) {
        status = mq_options_misused(&mq_manual_plan);
    } else if (option == -1) {
        planner.request.scenario_name = arguments[optind];
        status = plan_scenario(&planner, &scenario);
    }
    if (error->message[0]) {
        mq_exit_with(status, error);
    }
    mq_plan_fini(&planner.plan);
    mq_scenario_fini(&scenario);
    MQ_RELEASE(planner.request.settings);
    return status;
}
