#include "scenarios/engine/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "scenarios/engine/actor.h"
#include "scenarios/engine/drain.h"
#include "scenarios/engine/expect.h"
#include "scenarios/engine/linkage.h"
#include "scenarios/engine/places.h"
#include "scenarios/engine/stores.h"
#include "scenarios/engine/sweep.h"
#include "scenarios/engine/timeline.h"
#include "scenarios/engine/workload.h"

enum { NOTES_MAX = 10 };

void mq_run_note(struct mq_run *run, char *note)
{
    bool unwanted = run->notes.count == NOTES_MAX;
    MQ_EACH(known, run->notes)
    {
        unwanted |= strcmp(*known, note) == 0;
    }
    if (unwanted) {
        free(note);
    } else {
        MQ_PUSH(run->notes) = note;
    }
}

void mq_run_complain(struct mq_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mq_format_list(format, arguments);
    va_end(arguments);
    mq_error_set(&run->last_complaint, "%s", text);
    run->last_complaint_ns = mq_run_now_ns(run);
    free(text);
}

void mq_run_revive(struct mq_run *run, uint32_t broker)
{
    struct mq_broker_state *state = &run->brokers[broker];
    if (!state->running && !state->halts && run->phase != MQ_FINISHED) {
        state->running = true;
        /* A foreign broker's outage lasts until a client gets through, and that of a shared store
         * until one of its brokers serves. */
        if (!run->target->is_foreign && !run->stores[mq_store_of(run, broker)].has_standbys) {
            mq_run_set_outage(run, broker, false);
        }
        run->target->start_broker(run->target, broker);
    }
}

static void on_exited(void *context, uint32_t broker, const char *failure)
{
    struct mq_run *run = context;
    const char *name = run->scenario->brokers.items[broker].name;
    run->brokers[broker].running = false;
    if (!failure) {
        if (run->phase != MQ_FINISHED) {
            mq_run_set_outage(run, broker, true);
        }
        mq_run_revive(run, broker);
    } else if (run->target->is_foreign) {
        mq_run_abandon(run, true, "%s", failure);
    } else if (run->phase == MQ_CONNECTING) {
        mq_run_abandon(run, false, "the broker '%s' did not start: %s", name, failure);
    } else {
        mq_error_set(&run->broker_death, "the broker '%s' failed: %s", name, failure);
        mq_run_set_outage(run, broker, true);
        mq_run_finish(run);
    }
}

static void on_serving(void *context, uint32_t broker, bool serves)
{
    mq_stores_set_serving(context, broker, serves);
}

static void on_interrupted(void *context, bool may_tidy)
{
    mq_run_abandon(context, may_tidy, MQ_INTERRUPTED);
}

static void on_reached(void *context, uint32_t broker, enum mq_moment moment)
{
    struct mq_run *run = context;
    const struct mq_past_transaction *latest = &MQ_LAST(mq_run_history(run)->transactions);
    if (moment == MQ_BEFORE_SYNC && latest->connection && latest->commit_ns != MQ_NEVER &&
        latest->outcome == MQ_UNKNOWN) {
        mq_timeline_notice(run->timeline, broker, MQ_DURING_COMMIT);
    }
    mq_timeline_notice(run->timeline, broker, moment);
}

static void begin_playing(void *context)
{
    struct mq_run *run = context;
    struct mq_history *history = mq_run_history(run);
    if (run->phase != MQ_CONNECTING) {
        return;
    }
    run->phase = MQ_PLAYING;
    run->has_played = true;
    history->zero_ns = history->work_end_ns = mq_run_now_ns(run);
    mq_linkage_foresee_faults(run);
    mq_timeline_begin(run->timeline);
    for (uint32_t row = 1; row <= run->scenario->client_count; row++) {
        mq_actor_begin(&run->actors[row]);
    }
}

void mq_run_client_ready(struct mq_run *run)
{
    mq_run_progress(run, mq_run_now_ns(run));
    if (--run->unready_count == 0 && mq_run_has_links(run)) {
        /* So that the first subscribers are owed the first messages, wherever those are sent. */
        int64_t warm_ns = mq_run_now_ns(run) + mq_linkage_warm_up_ns(run);
        mq_run_progress(run, warm_ns);
        mq_timer_start(&run->warm_up, warm_ns);
    } else if (run->unready_count == 0) {
        begin_playing(run);
    }
}

void mq_run_finish(struct mq_run *run)
{
    if (run->phase != MQ_FINISHED) {
        run->phase = MQ_FINISHED;
        mq_run_history(run)->ended_ns = mq_run_now_ns(run);
        run->target->finish(run->target);
    }
}

void mq_run_abandon(struct mq_run *run, bool tidily, const char *format, ...)
{
    if (run->phase == MQ_FINISHED) {
        return;
    }
    if (!run->trouble.message[0]) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(run->trouble.message, sizeof run->trouble.message, format, arguments);
        va_end(arguments);
    }
    if (tidily && run->has_met_broker && run->phase <= MQ_PLAYING) {
        mq_timeline_cancel(run->timeline);
        mq_drain_dismiss_clients(run->drain);
        return;
    }
    if (run->has_met_broker) {
        mq_run_note(run, mq_format("The run could not clean up. All that it left on the broker has "
                                   "a name that starts with %s",
                                   run->prefix));
    }
    mq_run_finish(run);
}

static void declare_clients(struct mq_run *run)
{
    struct mq_history *history = mq_run_history(run);
    MQ_EACH(plan, run->scenario->clients)
    {
        for (uint32_t i = 1; i <= plan->rows.count; i++) {
            char *name = plan->rows.count > 1 ? mq_format("%s.%u", plan->name, i)
                                              : mq_format("%s", plan->name);
            MQ_PUSH(history->clients) =
                (struct mq_past_client){.name = name, .team = plan->rows.first};
        }
    }
    MQ_EACH(team, run->scenario->teams)
    {
        for (uint32_t i = 0; team->plan_count > 1 && i < team->rows.count; i++) {
            struct mq_past_client *client = &history->clients.items[team->rows.first + i];
            free(client->name);
            client->name = mq_format("%s.%u", team->name, i + 1);
            client->team = team->rows.first;
        }
    }
    MQ_PUSH(history->clients) = (struct mq_past_client){.name = mq_format("the harness")};
}

static struct mq_claims claims_of(const struct mq_scenario *scenario,
                                  const struct mq_target *target)
{
    struct mq_claims claims = {.clock_error_ns = target->clock_error_ns};
    MQ_EACH(fault, scenario->timeline)
    {
        claims.clock_error_ns += target->shift_clock ? fault->ahead_ns + fault->behind_ns : 0;
    }
    if (!target->is_foreign) {
        claims.keeps_rejected = claims.takes_over_in_turn = true;
        claims.resend_window_ns = claims.resend_window_count = MQ_NEVER;
        MQ_EACH(broker, scenario->brokers)
        {
            claims.resend_window_ns = MQ_MIN(
                claims.resend_window_ns, broker->settings.resend_window_ns - claims.clock_error_ns);
            claims.resend_window_count =
                MQ_MIN(claims.resend_window_count, broker->settings.resend_window_count);
        }
    }
    return claims;
}

struct mq_run *mq_run_start(const struct mq_scenario *scenario, struct mq_target *target,
                            uint64_t seed)
{
    struct mq_run *run = mq_alloc(sizeof *run);
    *run = (struct mq_run){
        .scenario = scenario, .target = target, .env = target->env(target, 0), .seed = seed};
    target->director = (struct mq_director){run, on_exited, on_reached, on_interrupted, on_serving};
    run->progress_ns = mq_run_now_ns(run);
    mq_recording_init(&run->recording, target->run_id);
    if (target->tap) {
        mq_recording_set_tap(&run->recording, target->tap);
    }
    mq_buffer_add_slice(&run->recording.stamper.body, mq_buffer_slice(&scenario->payload));
    mq_run_history(run)->claims = claims_of(scenario, target);
    if (target->is_foreign) {
        snprintf(run->prefix, sizeof run->prefix, "mqlab.%016" PRIx64 ".", target->run_id);
    }
    declare_clients(run);
    mq_places_declare(run);
    mq_linkage_declare(run);
    mq_timer_init(&run->warm_up, &run->env->process, begin_playing, run);
    run->brokers = mq_alloc(scenario->brokers.count * sizeof *run->brokers);
    run->stores = mq_alloc(scenario->brokers.count * sizeof *run->stores);
    run->actors = mq_alloc((scenario->client_count + 1) * sizeof *run->actors);
    MQ_EACH(plan, scenario->clients)
    {
        for (uint32_t row = plan->rows.first; row < plan->rows.first + plan->rows.count; row++) {
            mq_actor_init(&run->actors[row], run, plan, row);
        }
    }
    run->timeline = mq_timeline_new(run);
    run->drain = mq_drain_new(run);
    if (!mq_places_vet_target(run)) {
        return run;
    }
    mq_stores_open(run);
    if (run->unready_count == 0 && !mq_run_has_links(run)) {
        begin_playing(run);
    }
    return run;
}

static double sender_share(const struct mq_run *run, const struct mq_sender *sender)
{
    if (sender->began_ns == MQ_NEVER) {
        return 0;
    }
    const struct mq_send_plan *plan = sender->plan;
    int64_t at_ns = isinf(plan->rate) ? mq_run_now_ns(run) : sender->next_ns;
    return fmax((double)sender->made_count / (double)MQ_MAX(plan->messages, 1),
                (double)(at_ns - sender->began_ns) / (double)MQ_MAX(plan->for_ns, 1));
}

double mq_run_share_done(const struct mq_run *run)
{
    if (run->phase != MQ_PLAYING) {
        return run->phase == MQ_CONNECTING ? 0 : 1;
    }
    double share = (double)(mq_run_now_ns(run) - run->recording.history.zero_ns) /
                   (double)MQ_MAX(mq_drain_script_end_ns(run->drain), 1);
    MQ_EACH(plan, run->scenario->clients)
    {
        const struct mq_actor *actor = &run->actors[plan->rows.first];
        MQ_EACH_ROLE(sender, actor->senders)
        {
            share = actor->lost ? share : fmin(share, sender_share(run, sender));
        }
    }
    return fmin(share, 1);
}

void mq_run_judge(struct mq_run *run, struct mq_result *result)
{
    const struct mq_scenario *scenario = run->scenario;
    mq_result_init(result, mq_run_history(run));
    result->scenario = scenario->name;
    result->about = scenario->about;
    result->target = run->target->name;
    result->seed = run->seed;
    result->trouble = run->trouble.message[0] ? run->trouble.message : NULL;
    result->broker_death = run->broker_death.message[0] ? run->broker_death.message : NULL;
    result->measured.from_ns = scenario->warmup_ns ? scenario->warmup_ns : INT64_MIN;
    MQ_EACH(note, scenario->notes)
    {
        MQ_PUSH(result->notes) = mq_format("%s", *note);
    }
    MQ_EACH(note, run->notes)
    {
        MQ_PUSH(result->notes) = mq_format("%s", *note);
    }
    MQ_EACH(plan, scenario->expectations)
    {
        if (plan->kind == MQ_EXPECT_WITNESSED) {
            result->meant_to_see[plan->index] = true;
        }
    }
    mq_workload_note_shortfall(scenario, result);
    mq_timeline_report(run->timeline, result);
    mq_expect_evaluate(scenario, !run->target->is_foreign, result);
    mq_result_conclude(result);
}

void mq_run_free(struct mq_run *run)
{
    mq_timer_stop(&run->warm_up);
    mq_sweep_free(run->sweep);
    mq_drain_free(run->drain);
    mq_timeline_free(run->timeline);
    for (uint32_t row = 1; row <= run->scenario->client_count; row++) {
        mq_actor_fini(&run->actors[row]);
    }
    MQ_EACH(note, run->notes)
    {
        free(*note);
    }
    MQ_RELEASE(run->notes);
    mq_recording_fini(&run->recording);
    free(run->actors);
    free(run->brokers);
    free(run->stores);
    free(run);
}
