#include "cli/plan_trial.h"

#include <math.h>
#include <stdio.h>

#include "cli/interrupt.h"
#include "cli/stage.h"
#include "scenarios/engine/actor.h"
#include "scenarios/plan/doom.h"
#include "scenarios/plan/reading.h"

/* Looks come further apart as the run goes on, so a day takes only some thousands of them. */
enum { LOOKS_PER_ELAPSED = 500 };

struct watch {
    struct mq_stage *stage;
    struct mq_run *run;
    bool may_end_early;
    struct mq_timer timer;
    struct mq_random random;
    struct mq_doom doom;
    const struct mq_expect_plan *lost;
    int64_t looked_ns; /* on the scenario's clock */
    mq_gauges at_start, gauges;
    double memory_bytes, disk_bytes; /* the peaks */
    struct mq_client_plan *consumers[MQ_CONSUMER_SUSPECTS];
    double worked_ns[MQ_CONSUMER_SUSPECTS]; /* by the average instance */
    size_t consumer_count;
};

static double share_working(const struct mq_run *run, const struct mq_client_plan *client)
{
    double working = 0;
    for (uint32_t i = 0; i < client->rows.count; i++) {
        const struct mq_receiver *receivers = run->actors[client->rows.first + i].receivers;
        working += receivers[MQ_RECEIVES].working || receivers[MQ_REPLIES].working;
    }
    return working / MQ_MAX(client->rows.count, 1);
}

static void read_peaks(struct watch *watch)
{
    mq_sim_stage_gauge(watch->stage, &watch->gauges);
    MQ_EACH(gauge, watch->gauges)
    {
        if (gauge->kind == MQ_GAUGE_MEMORY_BYTES) {
            watch->memory_bytes = fmax(watch->memory_bytes, gauge->value);
        } else if (gauge->kind == MQ_GAUGE_DISK_BYTES) {
            watch->disk_bytes = fmax(watch->disk_bytes, gauge->value);
        }
    }
}

static void look(void *context)
{
    struct watch *watch = context;
    struct mq_run *run = watch->run;
    int64_t now_ns = mq_run_now_ns(run);
    if (run->phase == MQ_CONNECTING) {
        mq_sim_stage_gauge(watch->stage, &watch->at_start);
    } else if (run->phase == MQ_PLAYING) {
        int64_t elapsed_ns = now_ns - mq_run_history(run)->zero_ns;
        for (size_t i = 0; i < watch->consumer_count; i++) {
            watch->worked_ns[i] +=
                share_working(run, watch->consumers[i]) * (double)(elapsed_ns - watch->looked_ns);
        }
        watch->looked_ns = elapsed_ns;
        read_peaks(watch);
        watch->lost = watch->may_end_early ? mq_doom_check(&watch->doom, now_ns) : NULL;
        /* A backlog that is judged at the end of a run would lose its figures and save no time. */
        if (watch->lost && watch->lost->during.from_ns > elapsed_ns / 10 * 9) {
            watch->lost = NULL;
            watch->may_end_early = false;
        }
    }
    if (watch->lost) {
        mq_run_finish(run);
        return;
    }
    /* Uneven steps cannot fall in with steady arrivals. */
    double step_ns = fmax((double)watch->looked_ns / LOOKS_PER_ELAPSED, MQ_MS);
    mq_timer_start(&watch->timer,
                   now_ns + llround(step_ns * (0.5 + mq_random_unit(&watch->random))));
}

/* The busiest of those that share a suspect stands for it. */
static void note_use(struct mq_plan_use *use, const char *name, double share)
{
    if (!use->is_present || share > use->share) {
        *use = (struct mq_plan_use){.is_present = true, .share = share > 1 ? 1 : share};
        snprintf(use->name, sizeof use->name, "%s", name);
    }
}

static void read_uses(struct watch *watch, int64_t span_ns, struct mq_plan_use *uses)
{
    double whole_ns = (double)MQ_MAX(span_ns, 1);
    /* A platform file's links are neither gauged nor ours to change. */
    bool has_links = !watch->run->scenario->platform_path;
    for (size_t i = 0; i < watch->consumer_count; i++) {
        note_use(&uses[MQ_SUSPECT_CONSUMERS + i], watch->consumers[i]->name,
                 watch->worked_ns[i] / whole_ns);
    }
    for (size_t i = 0; i < watch->gauges.count; i++) {
        const struct mq_gauge *gauge = &watch->gauges.items[i];
        double share = (gauge->value - watch->at_start.items[i].value) / whole_ns;
        if (gauge->kind == MQ_GAUGE_BROKER_CPU) {
            note_use(&uses[MQ_SUSPECT_BROKER_CPU], gauge->owner, share);
        } else if (gauge->kind == MQ_GAUGE_CLIENTS_CPU) {
            note_use(&uses[MQ_SUSPECT_CLIENT_CPU], "", share);
        } else if (gauge->kind == MQ_GAUGE_DISK) {
            note_use(&uses[MQ_SUSPECT_DISK_SYNC], gauge->owner, share);
        } else if (has_links &&
                   (gauge->kind == MQ_GAUGE_LINK_IN || gauge->kind == MQ_GAUGE_LINK_OUT)) {
            char *name =
                mq_format("%s %s", gauge->kind == MQ_GAUGE_LINK_IN ? "to" : "from", gauge->owner);
            note_use(&uses[MQ_SUSPECT_LINK], name, share);
            free(name);
        }
    }
    note_use(&uses[MQ_SUSPECT_DISK_BANDWIDTH], "", NAN);
    note_use(&uses[MQ_SUSPECT_WINDOW], "", NAN);
    note_use(&uses[MQ_SUSPECT_PREFETCH], "", NAN);
    if (has_links) {
        note_use(&uses[MQ_SUSPECT_ROUND_TRIP], "", NAN);
    }
}

void mq_plan_trial(struct mq_scenario *scenario, struct mq_costs *costs,
                   const struct mq_plan_job *job, struct mq_plan_sample *sample)
{
    struct watch watch = {.may_end_early = !job->is_experiment,
                          .random = mq_random_stream(job->seed, ".plan")};
    mq_plan_relieve(scenario, costs, job->relieved);
    watch.consumer_count = mq_plan_consumers(scenario, watch.consumers);
    watch.stage = mq_sim_stage_new(scenario, costs, job->seed, &sample->trouble);
    if (!watch.stage) {
        return;
    }
    struct mq_run *run = watch.run = mq_run_start(scenario, &watch.stage->target, job->seed);
    mq_doom_init(&watch.doom, scenario, mq_run_history(run));
    mq_sim_stage_gauge(watch.stage, &watch.at_start);
    mq_timer_init(&watch.timer, &run->env->process, look, &watch);
    mq_timer_defer(&watch.timer);
    watch.stage->play(watch.stage);
    mq_timer_stop(&watch.timer);
    read_peaks(&watch);
    if (mq_interrupted || !run->has_played) {
        mq_error_set(&sample->trouble, "%s",
                     mq_interrupted ? MQ_INTERRUPTED : run->trouble.message);
    } else if (watch.lost) {
        mq_plan_read_doom(scenario, watch.lost, watch.looked_ns, sample);
        read_uses(&watch, watch.looked_ns, sample->uses);
    } else {
        struct mq_result result;
        mq_run_judge(run, &result);
        mq_plan_read_result(scenario, &result, job, sample);
        read_uses(&watch, result.duration_ns, sample->uses);
        sample->figures[MQ_PLAN_MEMORY_BYTES] = watch.memory_bytes;
        sample->figures[MQ_PLAN_DISK_BYTES] = watch.disk_bytes;
        mq_result_fini(&result);
    }
    mq_doom_fini(&watch.doom);
    MQ_RELEASE(watch.at_start);
    MQ_RELEASE(watch.gauges);
}
