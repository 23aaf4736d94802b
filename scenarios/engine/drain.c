/* Quiet means: every live client is idle; the broker answers a probe from each; nothing arrives for
 * a while; and it answers a second probe from each. A probe waits for the broker's disk, and its
 * answer cannot overtake a delivery, so whatever the broker meant to send before the second probe
 * has arrived. */
#include "scenarios/engine/drain.h"

#include "broker/base/units.h"
#include "scenarios/engine/errand.h"
#include "scenarios/engine/linkage.h"
#include "scenarios/engine/stores.h"
#include "scenarios/engine/sweep.h"
#include "scenarios/engine/timeline.h"

#define POLL_NS (20 * MQ_MS)
#define SCRIPT_POLL_NS (500 * MQ_MS)

enum { VAIN_WAITS_MAX = 5 };

enum step { BUSY, FIRST_PROBES, QUIET, SECOND_PROBES };

struct mq_drain {
    struct mq_run *run;
    struct mq_timer poll;
    int64_t script_end_ns, heartbeat_ns;
    int64_t settled_ns; /* the brokers have got over the last fault */
    int64_t linger_ns;  /* how long a broker keeps a silenced client, beyond its heart-beats */
    bool has_ghosts;
    enum step step;
    int64_t step_began_ns, quiet_began_ns, quiet_until_ns;
    int64_t allowed_until_ns;
    unsigned vain_waits; /* in a row, with no other progress between them */
    uint32_t busy_row;   /* where to look first for a client that is not idle */
    struct mq_errand recovery;
};

static int64_t patience_ns(const struct mq_drain *drain)
{
    const struct mq_run *run = drain->run;
    return run->scenario->patience_ns ? run->scenario->patience_ns
                                      : run->target->patience_ns + 10 * drain->heartbeat_ns;
}

static bool is_settled(const struct mq_actor *actor)
{
    return actor->lost ? actor->silenced || actor->state == MQ_ACTOR_OFFLINE : mq_actor_idle(actor);
}

static bool all_settled(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    for (uint32_t i = 0; i < run->scenario->client_count; i++) {
        if (!is_settled(&run->actors[drain->busy_row + 1])) {
            return false;
        }
        drain->busy_row = (drain->busy_row + 1) % run->scenario->client_count;
    }
    return true;
}

/* A client that is gone, or has moved to another store, may have left prepared branches, which
 * hold messages. The harness finishes those in its name. True while there are any. */
static bool recover_branches(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    const struct mq_history *history = mq_run_history(run);
    if (mq_errand_is_running(&drain->recovery)) {
        return true;
    }
    MQ_MAP_EACH(struct mq_branch, branch, &run->recording.branches)
    {
        if (!mq_store_is_lost(run, branch->store)) {
            uint32_t connection = history->transactions.items[branch->transaction].connection;
            struct mq_actor *actor = &run->actors[history->connections.items[connection].client];
            if (actor->lost) {
                mq_actor_cut(actor);
                mq_actor_set_absent(actor, true);
            }
            mq_errand_start(&drain->recovery, actor, branch->store);
            return true;
        }
    }
    return false;
}

static void on_recovery_ended(struct mq_errand *errand, const char *failure)
{
    if (failure) {
        mq_run_complain(errand->run, "prepared branches cannot be finished: %s", failure);
    }
}

static void probe_all(struct mq_drain *drain, enum step step)
{
    struct mq_run *run = drain->run;
    drain->step = step;
    drain->step_began_ns = mq_run_now_ns(run);
    for (uint32_t row = 1; row <= run->scenario->client_count; row++) {
        if (!run->actors[row].lost) {
            mq_recorder_probe(&run->actors[row].recorder, true, NULL);
        }
    }
}

static bool all_answered(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    for (uint32_t row = 1; row <= run->scenario->client_count; row++) {
        const struct mq_actor *actor = &run->actors[row];
        if (!actor->lost && mq_recorder_awaits(&actor->recorder, drain->step_began_ns)) {
            return false;
        }
    }
    return true;
}

void mq_drain_dismiss_clients(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    run->phase = MQ_LEAVING;
    run->progress_ns = mq_run_now_ns(run);
    run->busy_ns = 0;
    for (uint32_t row = 1; row <= run->scenario->client_count; row++) {
        struct mq_actor *actor = &run->actors[row];
        if (actor->lost || run->trouble.message[0]) {
            mq_actor_cut(actor);
        }
        mq_actor_set_absent(actor, true);
    }
    mq_timer_start(&drain->poll, mq_run_now_ns(run) + POLL_NS);
}

static void declare_drained(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    mq_run_history(run)->drained_ns = drain->quiet_began_ns;
    for (uint32_t row = 1; row <= run->scenario->client_count; row++) {
        MQ_EACH_ROLE(receiver, run->actors[row].receivers)
        {
            if (!run->actors[row].lost) {
                mq_run_history(run)->subscriptions.items[receiver->subscription].idle_at_end = true;
            }
        }
    }
    mq_drain_dismiss_clients(drain);
}

/* Delayed messages must have fallen due, and the brokers must have noticed who is gone. */
static int64_t earliest_quiet_ns(const struct mq_drain *drain)
{
    const struct mq_run *run = drain->run;
    int64_t ghosts_gone_ns = run->recording.history.zero_ns + drain->script_end_ns +
                             3 * drain->heartbeat_ns + drain->linger_ns * 3 / 2;
    int64_t noticed_ns = MQ_MAX(drain->has_ghosts ? ghosts_gone_ns : 0, drain->settled_ns);
    return MQ_MAX(run->due_ns ? run->due_ns + run->recording.history.claims.clock_error_ns + POLL_NS
                              : 0,
                  noticed_ns);
}

/* Waiting counts as progress only so often, or connections that keep breaking would never let the
 * run end. */
static void allow_for_quiet(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    drain->vain_waits = run->progress_ns == drain->allowed_until_ns ? drain->vain_waits + 1 : 0;
    if (drain->vain_waits < VAIN_WAITS_MAX) {
        mq_run_progress(run, drain->quiet_until_ns);
        drain->allowed_until_ns = run->progress_ns;
    }
}

static void seek_quiet(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    int64_t now_ns = mq_run_now_ns(run);
    if (now_ns < earliest_quiet_ns(drain) || !all_settled(drain) || mq_stores_find_unserved(run) ||
        recover_branches(drain) ||
        (drain->step != BUSY && run->recording.activity_ns >= drain->quiet_began_ns)) {
        drain->step = BUSY;
    } else if (drain->step == BUSY) {
        drain->quiet_began_ns = now_ns;
        probe_all(drain, FIRST_PROBES);
    } else if (drain->step == FIRST_PROBES && all_answered(drain)) {
        drain->step = QUIET;
        drain->quiet_until_ns = now_ns + mq_run_quiet_ns(run, now_ns - drain->step_began_ns);
        allow_for_quiet(drain);
    } else if (drain->step == QUIET && now_ns >= drain->quiet_until_ns) {
        probe_all(drain, SECOND_PROBES);
    } else if (drain->step == SECOND_PROBES && all_answered(drain)) {
        declare_drained(drain);
    }
}

/* Silence is taken for a full broker's doing only where it may well be full. */
static bool may_be_stalled(const struct mq_actor *actor)
{
    const struct mq_run *run = actor->run;
    uint32_t broker = actor->recorder.broker;
    return mq_client_calls_of(mq_actor_options(actor, broker).url->protocol)->stalls &&
           (run->target->is_foreign ||
            mq_node_get(run->scenario->brokers.items[actor->recorder.store].node, "memory"));
}

static bool dismiss_sender(struct mq_drain *drain, struct mq_actor *actor, struct mq_sender *sender)
{
    struct mq_run *run = drain->run;
    bool stalled = may_be_stalled(actor);
    /* A sender that waits for no confirm is done while its client library still holds messages. */
    bool forgets = !sender->plan->confirm || sender->plan->in_doubt == MQ_DOUBT_GIVE_UP;
    bool is_stuck =
        !mq_actor_idle(actor) ||
        (drain->step != BUSY && mq_recorder_awaits(&actor->recorder, drain->step_began_ns));
    bool unfinished = !mq_sender_done(sender) || (stalled && forgets && is_stuck);
    if (actor->lost || sender->gave_up || !unfinished || !(run->was_refused || stalled)) {
        return false;
    }
    mq_run_note(run, mq_format("%s gave up sending after %s without progress.", actor->plan->name,
                               mq_show_duration(patience_ns(drain)).text));
    mq_sender_give_up(sender);
    return true;
}

/* A broker that refuses the senders for good can still be judged on what it took. */
static bool dismiss_senders(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    bool any = false;
    for (uint32_t row = 1; row <= run->scenario->client_count; row++) {
        struct mq_actor *actor = &run->actors[row];
        bool dismissed = false;
        MQ_EACH_ROLE(sender, actor->senders)
        {
            dismissed |= dismiss_sender(drain, actor, sender);
        }
        if (dismissed && may_be_stalled(actor)) {
            mq_actor_cut(actor);
            /* An MQTT session would bring the same messages back, so who only sends stays away. */
            if (!actor->plan->receive.from && !actor->plan->reply.from &&
                !actor->plan->request.to) {
                mq_actor_stop(actor);
            }
        }
        any |= dismissed;
    }
    return any;
}

static void give_up(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    int64_t now_ns = mq_run_now_ns(run);
    struct mq_shown waited = mq_show_duration(patience_ns(drain));
    if (run->phase == MQ_PLAYING && dismiss_senders(drain)) {
        mq_run_progress(run, now_ns);
    } else if (run->phase == MQ_PLAYING && mq_stores_find_unserved(run)) {
        mq_run_abandon(run, true, "no broker within reach has served the store of '%s' for %s",
                       mq_stores_find_unserved(run), waited.text);
    } else if (run->last_complaint.message[0] &&
               now_ns - run->last_complaint_ns < patience_ns(drain)) {
        mq_run_abandon(run, true, "no progress for %s; %s", waited.text,
                       run->last_complaint.message);
    } else if (now_ns - run->recording.activity_ns < patience_ns(drain) / 2) {
        mq_run_abandon(run, true, "the broker was still delivering the same messages after %s",
                       waited.text);
    } else {
        mq_run_abandon(run, true,
                       "the broker left calls unanswered for %s; `patience` sets how long to wait",
                       waited.text);
    }
}

static bool is_stalled(const struct mq_drain *drain, int64_t script_end_ns)
{
    const struct mq_run *run = drain->run;
    int64_t since_ns =
        MQ_MAX(run->progress_ns,
               run->phase == MQ_PLAYING ? MQ_MAX(script_end_ns, earliest_quiet_ns(drain)) : 0);
    /* A long piece of work is waited for, unless it is one of many that lead nowhere. */
    int64_t work_ns = MQ_MIN(run->busy_ns - since_ns, 100 * run->longest_work_ns);
    return mq_run_now_ns(run) - since_ns > patience_ns(drain) + MQ_MAX(work_ns, 0);
}

static void watch_play(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    MQ_EACH_STORE(store, run)
    {
        run->lost_broker = mq_store_is_lost(run, store) ? run->scenario->brokers.items[store].name
                                                        : run->lost_broker;
    }
    drain->settled_ns = mq_stores_settled_ns(run);
    for (uint32_t row = 1; run->lost_broker && row <= run->scenario->client_count; row++) {
        struct mq_actor *actor = &run->actors[row];
        bool stranded = true;
        MQ_EACH(broker, actor->plan->brokers)
        {
            stranded &= run->brokers[*broker].lost;
        }
        actor->lost |= stranded;
        actor->silenced |= stranded;
    }
    for (uint32_t row = 1; drain->has_ghosts && row <= run->scenario->client_count; row++) {
        const struct mq_actor *actor = &run->actors[row];
        drain->linger_ns = MQ_MAX(drain->linger_ns, actor->lost ? actor->recorder.linger_ns : 0);
    }
    seek_quiet(drain);
}

static void watch_leaving(struct mq_drain *drain)
{
    struct mq_run *run = drain->run;
    for (uint32_t row = 1; row <= run->scenario->client_count; row++) {
        if (run->actors[row].state != MQ_ACTOR_OFFLINE) {
            return;
        }
    }
    if (recover_branches(drain)) {
        return;
    }
    if (run->lost_broker && !run->target->is_foreign) {
        mq_run_abandon(
            run, false,
            "the broker '%s' was never brought back, so nobody can tell what it still holds",
            run->lost_broker);
        return;
    }
    run->phase = MQ_SWEEPING;
    run->sweep = mq_sweep_start(run, drain->heartbeat_ns);
}

static void poll_run(void *context)
{
    struct mq_drain *drain = context;
    struct mq_run *run = drain->run;
    const struct mq_history *history = mq_run_history(run);
    int64_t now_ns = mq_run_now_ns(run);
    int64_t script_end_ns = history->zero_ns + drain->script_end_ns;
    bool in_script = run->phase == MQ_PLAYING && now_ns <= script_end_ns;
    mq_timer_start(&drain->poll, in_script ? MQ_MIN(script_end_ns + 1, now_ns + SCRIPT_POLL_NS)
                                           : now_ns + POLL_NS);
    if (run->phase <= MQ_PLAYING &&
        MQ_MAX(history->sends.count, history->deliveries.count) > MQ_MESSAGES_MAX) {
        mq_run_abandon(run, true, "the run passed the limit of %s sends or deliveries; shorten it",
                       mq_show_count(MQ_MESSAGES_MAX).text);
    } else if (run->target->in_outage) {
        mq_run_progress(run, now_ns);
    } else if (is_stalled(drain, script_end_ns)) {
        give_up(drain);
    } else if (run->phase == MQ_PLAYING && !in_script) {
        watch_play(drain);
    } else if (run->phase == MQ_LEAVING) {
        watch_leaving(drain);
    }
}

struct mq_drain *mq_drain_new(struct mq_run *run)
{
    struct mq_drain *drain = mq_alloc(sizeof *drain);
    drain->run = run;
    drain->recovery = (struct mq_errand){.run = run, .ended = on_recovery_ended};
    drain->script_end_ns = mq_timeline_end_ns(run->timeline);
    drain->has_ghosts = mq_timeline_leaves_ghosts(run->timeline);
    MQ_EACH(client, run->scenario->clients)
    {
        int64_t last_ns = client->stop_ns == MQ_NEVER ? client->start_ns : client->stop_ns;
        drain->script_end_ns = MQ_MAX(drain->script_end_ns, last_ns);
        drain->heartbeat_ns = MQ_MAX(drain->heartbeat_ns, client->heartbeat_ns);
    }
    mq_timer_init(&drain->poll, &run->env->process, poll_run, drain);
    mq_timer_start(&drain->poll, mq_run_now_ns(run) + POLL_NS);
    return drain;
}

void mq_drain_free(struct mq_drain *drain)
{
    mq_errand_stop(&drain->recovery);
    mq_timer_stop(&drain->poll);
    free(drain);
}

int64_t mq_drain_script_end_ns(const struct mq_drain *drain)
{
    return drain->script_end_ns;
}
