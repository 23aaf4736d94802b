/* mqlab validate */
#include <stdio.h>

#include "broker/base/median.h"
#include "broker/native/folder.h"
#include "cli/calibrate.h"
#include "cli/commands.h"
#include "cli/installation.h"
#include "cli/measuring.h"
#include "cli/progress.h"
#include "reports/json_text.h"
#include "reports/validation.h"
#include "scenarios/engine/scenario.h"

#define LOAD 0.7

enum { PROBE_STEPS = 4 * MQ_PROBES }; /* as many as `calibrate` has time for */

struct study {
    struct mq_measuring request;
    struct mq_costs costs;
    struct mq_validation validation;
    MQ_ARRAY(struct mq_sample_order) orders; /* by workload; each owns its path */
    struct mq_progress progress;
    json_t *runs; /* each real one so far */
};

/* Takes over the path. */
static bool add_workload(struct study *study, char *path)
{
    struct mq_measuring *request = &study->request;
    struct mq_sample_order order = {.path = path, .seed = 1};
    struct mq_scenario scenario = {0};
    bool ok = path && mq_sample_load(&order, &scenario, &request->error);
    const struct mq_node *params = ok ? mq_node_get(scenario.root, "params") : NULL;
    bool has_peak = mq_node_get(params, "rate") && mq_node_get(params, "for");
    if (has_peak) {
        mq_buffer_printf(&order.settings, "for=%lldns rate=max ", (long long)request->for_ns);
    }
    if (mq_node_get(params, "protocol") && request->has_protocol) {
        mq_buffer_printf(&order.settings, "protocol=%s ", mq_protocol_names[request->protocol]);
    }
    mq_scenario_fini(&scenario);
    scenario = (struct mq_scenario){0};
    ok = ok && mq_sample_load(&order, &scenario, &request->error);
    if (ok) {
        MQ_PUSH(study->orders) = order;
        MQ_PUSH(study->validation.workloads) = (struct mq_validated_workload){
            mq_format("%s", scenario.name), .load = has_peak ? LOAD : 0};
    } else {
        mq_buffer_fini(&order.settings);
        free(path);
    }
    mq_scenario_fini(&scenario);
    return ok;
}

/* Some need what the protocol lacks. */
static bool add_bundled(struct study *study)
{
    mq_names names = mq_bundled_names("share/scenarios/validation");
    MQ_EACH(name, names)
    {
        char *relative = mq_format("share/scenarios/validation/%s.yaml", *name);
        if (!add_workload(study, mq_installation_path(relative))) {
            MQ_PUSH(study->validation.skipped) = mq_format("%s", study->request.error.message);
        }
        free(relative);
    }
    mq_names_free(&names);
    return study->orders.count ||
           MQ_FAIL(&study->request.error,
                   "no bundled workload suits this protocol; give scenarios");
}

static double figure_of(const struct mq_sample *sample, int figure)
{
    return figure == MQ_VALIDATED_THROUGHPUT
               ? sample->per_s
               : (double)sample->latency
                     .at_ns[figure == MQ_VALIDATED_P50 ? MQ_SPREAD_P50 : MQ_SPREAD_P99];
}

/* Sorts the figures of several rounds, which are `stride` samples apart, and returns the median. */
static double sort_rounds(const struct mq_sample *samples, size_t stride, size_t rounds, int figure,
                          double *values)
{
    for (size_t round = 0; round < rounds; round++) {
        values[round] = figure_of(&samples[round * stride], figure);
    }
    return mq_median(values, rounds);
}

struct pass {
    MQ_ARRAY(struct mq_sample_order) orders;
    struct mq_sample *measured, *predicted; /* round after round */
    size_t rounds, seeds;
};

static bool save(struct study *study, const char *name, const struct mq_buffer *text)
{
    return mq_buffer_save_in(text, study->request.out, name, &study->request.error);
}

static void note_run(struct study *study, const struct mq_sample_order *order,
                     const struct mq_sample *sample)
{
    size_t workload = 0;
    while (study->orders.items[workload].path != order->path) {
        workload++;
    }
    json_array_append_new(study->runs,
                          json_pack("{s:s, s:s#, s:f, s:f, s:f}", "workload",
                                    study->validation.workloads.items[workload].name, "settings",
                                    order->settings.size ? order->settings.data : "",
                                    (int)order->settings.size, "per_s", sample->per_s, "p50_ns",
                                    figure_of(sample, MQ_VALIDATED_P50), "p99_ns",
                                    figure_of(sample, MQ_VALIDATED_P99)));
}

/* What was measured is kept, and an earlier result cannot pass for this one. */
static void save_unfinished(struct study *study)
{
    struct mq_error trouble = study->request.error;
    struct mq_buffer text = {0};
    mq_text_make_printable(trouble.message);
    mq_json_put(json_pack("{s:s, s:O}", "trouble", trouble.message, "runs", study->runs), &text);
    if (study->request.json) {
        fputs(mq_buffer_text(&text), stdout);
    }
    save(study, "result.json", &text);
    mq_buffer_fini(&text);
}

/* Each round takes all workloads, so that a bad minute of the machine does not fall on one. Without
 * a profile, probes go between them, so that the costs are those of the same minutes. */
static bool measure(struct study *study, struct pass *pass)
{
    struct mq_measuring *request = &study->request;
    struct mq_probing probing;
    size_t count = pass->rounds * pass->orders.count;
    bool calibrates = !request->profile && count;
    bool ok = true;
    mq_probing_init(&probing, &request->sampler, request->protocol, MQ_CALIBRATION_NS);
    for (size_t i = 0; ok && i < count; i++) {
        struct mq_sample_order order = pass->orders.items[i % pass->orders.count];
        order.seed = 1 + i / pass->orders.count;
        if (mq_progress_due(&study->progress)) {
            mq_progress_draw(&study->progress, (double)i / (double)count, "measuring");
        }
        while (ok && calibrates && probing.steps * count < (i + 1) * PROBE_STEPS) {
            ok = mq_probing_step(&probing, &request->error);
        }
        ok = ok &&
             mq_sampler_take(&request->sampler, &order, 1, &pass->measured[i], &request->error);
        if (ok) {
            note_run(study, &order, &pass->measured[i]);
        }
    }
    struct mq_buffer text = {0};
    ok = ok && (!calibrates || (mq_calibrate(&probing, MQ_CALIBRATION_NS / MQ_FITTING_PARTS,
                                             &study->costs, &text, &request->error) &&
                                save(study, "profile.yaml", &text)));
    mq_buffer_fini(&text);
    mq_probing_fini(&probing);
    return ok;
}

static bool predict(struct study *study, struct pass *pass)
{
    bool ok = true;
    for (size_t round = 0; ok && round < pass->seeds; round++) {
        if (mq_progress_due(&study->progress)) {
            mq_progress_draw(&study->progress, (double)round / (double)pass->seeds, "predicting");
        }
        MQ_EACH(order, pass->orders)
        {
            order->seed = round + 1;
        }
        ok = mq_sampler_take(&(struct mq_sampler){.costs = &study->costs}, pass->orders.items,
                             pass->orders.count, pass->predicted + round * pass->orders.count,
                             &study->request.error);
    }
    return ok;
}

static struct mq_estimate estimate(const struct pass *pass, size_t index, int figure)
{
    double values[MQ_ROUNDS_MAX];
    double predicted =
        sort_rounds(pass->predicted + index, pass->orders.count, pass->seeds, figure, values);
    double measured =
        sort_rounds(pass->measured + index, pass->orders.count, pass->rounds, figure, values);
    return (struct mq_estimate){predicted, measured, values[0], values[pass->rounds - 1]};
}

/* A peak needs one seed, and sets the rate for the second pass. That takes latency, and every
 * figure of a workload that has no peak. */
static bool run_pass(struct study *study, bool finds_peaks)
{
    struct mq_validated_workload *workloads = study->validation.workloads.items;
    struct pass pass = {.rounds = (size_t)study->request.rounds};
    pass.seeds = finds_peaks ? 1 : pass.rounds;
    for (size_t i = 0; i < study->orders.count; i++) {
        if (!finds_peaks || workloads[i].load > 0) {
            MQ_PUSH(pass.orders) = study->orders.items[i];
        }
    }
    pass.measured = mq_alloc(pass.rounds * pass.orders.count * sizeof *pass.measured);
    pass.predicted = mq_alloc(pass.seeds * pass.orders.count * sizeof *pass.predicted);
    bool ok = measure(study, &pass) && predict(study, &pass);
    for (size_t i = 0, index = 0; ok && i < study->orders.count; i++) {
        struct mq_estimate *figures = workloads[i].figures;
        bool has_peak = workloads[i].load > 0;
        if (finds_peaks == has_peak) {
            figures[MQ_VALIDATED_THROUGHPUT] = estimate(&pass, index, MQ_VALIDATED_THROUGHPUT);
        }
        if (!finds_peaks) {
            figures[MQ_VALIDATED_P50] = estimate(&pass, index, MQ_VALIDATED_P50);
            figures[MQ_VALIDATED_P99] = estimate(&pass, index++, MQ_VALIDATED_P99);
        } else if (has_peak) {
            const struct mq_sample *one = &pass.measured[index++];
            mq_buffer_printf(&study->orders.items[i].settings, "rate=%.3f/s",
                             LOAD * figures[MQ_VALIDATED_THROUGHPUT].measured * one->sender_per_s /
                                 one->per_s);
        }
    }
    free(pass.measured);
    free(pass.predicted);
    MQ_RELEASE(pass.orders);
    return ok;
}

static int validate(struct study *study)
{
    struct mq_measuring *request = &study->request;
    struct mq_buffer text = {0};
    study->runs = json_array();
    bool ok = run_pass(study, true) && run_pass(study, false);
    mq_progress_erase(&study->progress);
    if (ok) {
        study->validation.target = mq_target_choice_show(&request->target);
        study->validation.costs = mq_costs_describe(&study->costs);
        study->validation.rounds = (int64_t)request->rounds;
        text.size = 0;
        (request->json ? mq_validation_json : mq_validation_terminal)(&study->validation, &text);
        fputs(mq_buffer_text(&text), stdout);
        text.size = 0;
        mq_validation_json(&study->validation, &text);
        ok = save(study, "result.json", &text);
    } else {
        save_unfinished(study);
    }
    json_decref(study->runs);
    mq_buffer_fini(&text);
    return ok ? MQ_EXIT_HELD : mq_exit_with(MQ_EXIT_INCONCLUSIVE, &request->error);
}

static bool prepare(struct study *study, int count, char **names)
{
    struct mq_measuring *request = &study->request;
    if (request->profile && !mq_costs_load(&study->costs, request->profile, &request->error)) {
        return false;
    }
    for (int protocol = 0; !request->has_protocol && protocol < MQ_PROTOCOL_COUNT; protocol++) {
        if (strcmp(study->costs.protocol, mq_protocol_names[protocol]) == 0) {
            request->protocol = protocol;
            request->has_protocol = true;
        }
    }
    bool ok = count || add_bundled(study);
    for (int i = 0; ok && i < count; i++) {
        ok = add_workload(study, mq_find_scenario(names[i], &request->error));
    }
    return ok && mq_folder_make(request->out, 0777, &request->error);
}

int mq_command_validate(int count, char **arguments)
{
    struct study study = {.request = {.out = "results/validate", .for_ns = MQ_SECOND, .rounds = 3}};
    int status = mq_measuring_read(&study.request, count, arguments, &mq_manual_validate);
    if (status < 0) {
        status = prepare(&study, count - optind, arguments + optind)
                     ? validate(&study)
                     : mq_exit_with(MQ_EXIT_BAD_INPUT, &study.request.error);
    }
    MQ_EACH(order, study.orders)
    {
        free((char *)order->path);
        mq_buffer_fini(&order->settings);
    }
    MQ_RELEASE(study.orders);
    mq_validation_fini(&study.validation);
    return status;
}
