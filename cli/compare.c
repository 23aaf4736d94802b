/* mqlab compare */
#include <stdio.h>

#include "broker/native/folder.h"
#include "cli/commands.h"
#include "cli/conform.h"
#include "cli/installation.h"
#include "cli/interrupt.h"
#include "cli/presenter.h"
#include "cli/room.h"
#include "cli/run.h"

struct request {
    MQ_ARRAY(struct mq_target_choice) targets;
    MQ_ARRAY(const char *) case_paths;
    struct mq_run_request run; /* its folder, `json` and error are the comparison's too */
    struct mq_comparison comparison;
    char *folder;
};

static bool read_option(struct request *request, int option)
{
    struct mq_error *error = &request->run.error;
    if (option == 't') {
        MQ_PUSH(request->targets) = (struct mq_target_choice){0};
        return mq_target_choice_read(&MQ_LAST(request->targets), optarg, error) ||
               MQ_FAIL(error, "--on: %s", error->message);
    }
    if (option == 'c') {
        MQ_PUSH(request->case_paths) = optarg;
        return true;
    }
    if (option < MQ_COMMAND_OPTION) {
        return mq_run_read_option(&request->run, option);
    }
    if (!request->targets.count) {
        return MQ_FAIL(error, "--%s must follow the --on that it is for",
                       mq_command_names[option - MQ_COMMAND_OPTION]);
    }
    MQ_LAST(request->targets).commands[option - MQ_COMMAND_OPTION] = optarg;
    return true;
}

static bool name_entrants(struct request *request)
{
    struct mq_comparison *comparison = &request->comparison;
    struct mq_error *error = &request->run.error;
    if (request->targets.count < 2 || request->targets.count > MQ_COMPARED_MAX) {
        return MQ_FAIL(error, "a comparison takes from 2 to %d targets, each after --on",
                       MQ_COMPARED_MAX);
    }
    MQ_EACH(target, request->targets)
    {
        struct mq_entrant *entrant = &comparison->entrants[comparison->count++];
        entrant->target = mq_target_choice_show(target);
        entrant->name = mq_format("%s", target->name[0] ? target->name : entrant->target);
        entrant->folder = mq_format("target-%zu", comparison->count);
        for (const struct mq_entrant *other = comparison->entrants; other < entrant; other++) {
            /* SimGrid runs once in a process. */
            if (target->where == MQ_ON_SIM && strcmp(other->target, entrant->target) == 0) {
                return MQ_FAIL(error, "sim is given twice, and would give the same result");
            }
            if (strcmp(other->name, entrant->name) == 0) {
                return MQ_FAIL(error, "two targets are called %s; name one with --on NAME=TARGET",
                               entrant->name);
            }
        }
        if (!mq_target_choice_check(target, error)) {
            return false;
        }
    }
    return true;
}

static bool make_folder(struct request *request, const char *name)
{
    request->folder = request->run.folder ? mq_format("%s", request->run.folder)
                                          : mq_results_folder(name, "compare");
    return mq_folder_make(request->folder, 0777, &request->run.error);
}

/* The next target's folder, for the caller to free; or NULL once each has its column. */
static char *next_folder(struct request *request)
{
    struct mq_comparison *comparison = &request->comparison;
    while (mq_interrupted && comparison->entered_count < comparison->count) {
        mq_comparison_enter_trouble(comparison, "an earlier run was interrupted");
    }
    return comparison->entered_count == comparison->count
               ? NULL
               : mq_format("%s/%s", request->folder,
                           comparison->entrants[comparison->entered_count].folder);
}

static int present(const struct request *request)
{
    const struct mq_comparison *comparison = &request->comparison;
    struct mq_buffer output = {0};
    struct mq_error error;
    char *assets = mq_installation_path("share/assets");
    bool written = mq_comparison_write(comparison, request->folder, assets, &error);
    free(assets);
    (request->run.json ? mq_comparison_json : mq_comparison_terminal)(comparison, &output);
    if (written && !request->run.json) {
        mq_buffer_printf(&output, "Report: %s/report.html\n", request->folder);
    }
    fputs(mq_buffer_text(&output), stdout);
    fflush(stdout);
    mq_buffer_fini(&output);
    if (error.message[0]) {
        mq_exit_with(MQ_EXIT_INCONCLUSIVE, &error);
    }
    return mq_exit_for(mq_comparison_verdict(comparison), written);
}

static int play_scenario(struct request *request, const struct mq_scenario *scenario)
{
    struct mq_comparison *comparison = &request->comparison;
    struct mq_run_request *run = &request->run;
    comparison->subject = scenario->name;
    comparison->about = scenario->about;
    mq_present_notes(scenario);
    MQ_EACH(plan, scenario->timeline)
    {
        MQ_PUSH(comparison->faults) = (struct mq_fault_result){.kind = mq_fault_names[plan->kind],
                                                               .victim = plan->victim,
                                                               .at_ns = plan->at_ns,
                                                               .until_ns = plan->until_ns,
                                                               .skipped = true};
    }
    run->comparison = comparison;
    for (char *folder; (folder = next_folder(request)); free(folder)) {
        size_t column = comparison->entered_count;
        run->target = request->targets.items[column];
        run->folder = folder;
        if (mq_run_play(run, scenario) == MQ_EXIT_BAD_INPUT) {
            free(folder);
            return mq_exit_with(MQ_EXIT_BAD_INPUT, &run->error);
        }
        if (comparison->entered_count == column) {
            mq_comparison_enter_trouble(comparison, run->error.message);
        }
    }
    return present(request);
}

static int compare_scenario(struct request *request, int count, char **operands)
{
    struct mq_run_request *run = &request->run;
    struct mq_scenario scenario = {0};
    run->scenario_name = operands[0];
    bool ok = (count == 1 && !request->case_paths.count) ||
              MQ_FAIL(&run->error, "give one scenario; cases are for `mqlab compare conform`");
    MQ_EACH(target, request->targets)
    {
        ok = ok && mq_target_choice_check(target, &run->error);
    }
    ok = ok && mq_run_load(run, &scenario);
    MQ_EACH(target, request->targets)
    {
        ok = ok && mq_room_check(&scenario, target->where, run->profile,
                                 run->folder ? run->folder : ".", &run->error);
    }
    int status = ok && make_folder(request, scenario.name)
                     ? play_scenario(request, &scenario)
                     : mq_exit_with(MQ_EXIT_BAD_INPUT, &run->error);
    mq_scenario_fini(&scenario);
    return status;
}

static int play_suite(struct request *request, struct mq_conform_request *conform)
{
    struct mq_comparison *comparison = &request->comparison;
    unsigned all_protocols = conform->protocols;
    comparison->subject = "Conformance";
    comparison->about = "The same cases from the protocols' specifications, on each broker.";
    conform->comparison = comparison;
    for (char *folder; (folder = next_folder(request)); free(folder)) {
        conform->target = request->targets.items[comparison->entered_count];
        /* Our broker speaks everything, and is asked only what some other is asked. */
        unsigned own = mq_target_choice_protocols(&conform->target);
        conform->protocols = own ? own : all_protocols;
        conform->folder = folder;
        if (mq_conform(conform) == MQ_EXIT_BAD_INPUT) {
            free(folder);
            return MQ_EXIT_BAD_INPUT;
        }
    }
    return present(request);
}

static int compare_suite(struct request *request, int count, char **prefixes)
{
    struct mq_conform_request conform = {0};
    bool ok = mq_conform_init(&conform) &&
              (!(request->run.has_seed || request->run.settings.count) ||
               MQ_FAIL(&conform.error, "--seed and --set are for scenarios"));
    for (size_t i = 0; ok && i < request->case_paths.count; i++) {
        ok = mq_conform_add_cases(&conform, request->case_paths.items[i]);
    }
    for (int i = 0; i < count; i++) {
        MQ_PUSH(conform.prefixes) = prefixes[i];
    }
    MQ_EACH(target, request->targets)
    {
        conform.protocols |= mq_target_choice_protocols(target);
    }
    int status = !ok || !mq_conform_check(&conform)
                     ? mq_exit_with(MQ_EXIT_BAD_INPUT, &conform.error)
                 : !make_folder(request, "conformance")
                     ? mq_exit_with(MQ_EXIT_BAD_INPUT, &request->run.error)
                     : play_suite(request, &conform);
    mq_conform_fini(&conform);
    return status;
}

int mq_command_compare(int count, char **arguments)
{
    struct request request = {0};
    struct mq_error *error = &request.run.error;
    int option = 0;
    while ((option = mq_options_next(count, arguments, &mq_manual_compare, error)) != -1 &&
           read_option(&request, option)) {
    }
    int status = MQ_EXIT_BAD_INPUT;
    if (option == -1 && optind == count) {
        status = mq_options_misused(&mq_manual_compare);
    } else if (option != -1 || !name_entrants(&request)) {
        mq_exit_with(status, error);
    } else if (strcmp(arguments[optind], "conform") == 0) {
        status = compare_suite(&request, count - optind - 1, arguments + optind + 1);
    } else {
        status = compare_scenario(&request, count - optind, arguments + optind);
    }
    mq_comparison_fini(&request.comparison);
    MQ_RELEASE(request.targets);
    MQ_RELEASE(request.case_paths);
    MQ_RELEASE(request.run.settings);
    free(request.folder);
    return status;
}
