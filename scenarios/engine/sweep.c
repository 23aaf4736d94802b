#include "scenarios/engine/sweep.h"

#include "scenarios/engine/errand.h"
#include "scenarios/engine/linkage.h"
#include "scenarios/engine/places.h"
#include "scenarios/engine/stores.h"

#define RETRY_NS (200 * MQ_MS)

enum { PREFETCH = 1000 };

/* One connection: for a store's queues, or for one client's durable subscriptions there. */
struct sweeper {
    struct mq_sweep *sweep;
    struct mq_recorder recorder;
    uint32_t store;
    struct mq_actor *owner; /* NULL for the queues */
    struct sweeper *next;   /* of the same owner, whose turn comes after this one */
    uint32_t subscriptions[MQ_RECEIVER_KINDS];
    struct mq_timer timer;
    bool ends_session;        /* all that is left is to connect without one */
    uint64_t arrivals_before; /* of the whole sweep, at the last probe */
    bool heard;               /* something has arrived since the last probe began */
    bool paused;              /* the last probe came after a quiet period */
};

struct mq_sweep {
    struct mq_run *run;
    int64_t heartbeat_ns;
    MQ_ARRAY(struct sweeper *) sweepers;
    size_t unfinished_count;
    uint64_t arrival_count;
    struct mq_errand deletion;
};

static uint32_t subscribe(struct sweeper *sweeper, struct mq_past_subscription subscription,
                          const char *durable_name)
{
    subscription.prefetch = PREFETCH;
    subscription.sweeps = true;
    subscription.idle_at_end = false;
    return mq_recorder_subscribe(&sweeper->recorder, subscription, MQ_ACKS_NONE, durable_name,
                                 NULL);
}

static bool has_durable(const struct mq_receiver *receiver, uint32_t store)
{
    return receiver->durables && receiver->durables[store];
}

static bool leaves_session(const struct mq_actor *actor, uint32_t store)
{
    return actor && actor->run->target->is_foreign && mq_actor_options(actor, store).keeps_session;
}

static void subscribe_to_queues(struct sweeper *sweeper)
{
    struct mq_run *run = sweeper->sweep->run;
    MQ_EACH_ROW(place, run->scenario->places)
    {
        uint32_t row = mq_place_row(run->scenario, sweeper->store, place);
        const struct mq_place_plan *plan = &run->scenario->places.items[place];
        /* Subscribing makes a queue, and on a foreign broker that would stay behind. */
        bool may_hold = plan->is_sent_to || plan->copied_from || !run->target->is_foreign ||
                        run->recording.wire.items[row].selector;
        if (plan->address.kind == MQ_ADDRESS_QUEUE && may_hold) {
            subscribe(sweeper, (struct mq_past_subscription){.destination = row}, NULL);
        }
    }
}

static void on_connected(void *context, struct mq_slice server_name)
{
    struct sweeper *sweeper = context;
    (void)server_name;
    if (sweeper->ends_session) {
        mq_recorder_disconnect(&sweeper->recorder, NULL);
        return;
    }
    if (!sweeper->owner) {
        subscribe_to_queues(sweeper);
    } else {
        MQ_EACH_ROLE(receiver, sweeper->owner->receivers)
        {
            if (has_durable(receiver, sweeper->store)) {
                const struct mq_history *history = mq_run_history(sweeper->sweep->run);
                sweeper->subscriptions[receiver->kind] = subscribe(
                    sweeper, history->subscriptions.items[receiver->durables[sweeper->store]],
                    receiver->durable_name);
            }
        }
    }
    mq_recorder_probe(&sweeper->recorder, true, sweeper);
}

static void on_delivered(void *context, uint32_t delivery, const struct mq_client_message *message)
{
    struct sweeper *sweeper = context;
    (void)delivery;
    sweeper->heard = true;
    sweeper->sweep->arrival_count++;
    mq_recorder_pull(&sweeper->recorder, message->subscription);
    mq_run_progress(sweeper->sweep->run, mq_run_now_ns(sweeper->sweep->run));
}

static void leave(struct sweeper *sweeper)
{
    for (size_t kind = 0; kind < MQ_RECEIVER_KINDS; kind++) {
        if (sweeper->subscriptions[kind]) {
            mq_recorder_leave(&sweeper->recorder, sweeper->subscriptions[kind],
                              sweeper->owner->receivers[kind].durable_name, NULL);
        }
    }
    mq_recorder_disconnect(&sweeper->recorder, NULL);
}

static void delete_places(struct mq_errand *errand)
{
    const struct mq_recording *recording = &errand->run->recording;
    MQ_EACH_ROW(row, recording->wire)
    {
        bool is_shared = recording->wire.items[row].selector;
        if (!is_shared && recording->history.destinations.items[row].kind != MQ_ADDRESS_TEMPORARY) {
            mq_recorder_delete(&errand->recorder, row);
        }
    }
}

static void on_deleted(struct mq_errand *errand, const char *failure)
{
    if (failure) {
        mq_run_note(errand->run, mq_format("Empty destinations whose names start with %s were left "
                                           "on the broker: %s",
                                           errand->run->prefix, failure));
    }
    mq_run_finish(errand->run);
}

static void conclude(struct mq_sweep *sweep)
{
    struct mq_run *run = sweep->run;
    mq_linkage_conclude(run);
    bool may_hide = mq_linkage_stay_disrupted(run);
    mq_run_history(run)->swept = !run->trouble.message[0] && !may_hide;
    if (may_hide) {
        mq_run_note(run, mq_format("A fault keeps a link from working for good, so nobody can tell "
                                   "what still waits to cross it."));
    }
    if (run->target->is_foreign &&
        mq_client_calls_of(mq_actor_options(&run->actors[1], 0).url->protocol)
            ->delete_destination) {
        sweep->deletion =
            (struct mq_errand){.run = run, .begin = delete_places, .ended = on_deleted};
        mq_errand_start(&sweep->deletion, &run->actors[1], mq_store_of(run, 0));
    } else {
        mq_run_finish(run);
    }
}

/* In a network, what another sweeper still draws may be on its way through this one's broker. */
static bool is_quiet(const struct sweeper *sweeper)
{
    return mq_run_has_links(sweeper->sweep->run)
               ? sweeper->arrivals_before == sweeper->sweep->arrival_count
               : !sweeper->heard;
}

static void on_answered(void *context, const struct mq_call *call)
{
    struct sweeper *sweeper = context;
    struct mq_run *run = sweeper->sweep->run;
    int64_t now_ns = mq_run_now_ns(run);
    if (call->kind == MQ_CALL_DISCONNECT) {
        mq_recorder_close(&sweeper->recorder);
        if (!sweeper->ends_session && leaves_session(sweeper->owner, sweeper->store)) {
            sweeper->ends_session = true;
            mq_timer_defer(&sweeper->timer);
        } else if (--sweeper->sweep->unfinished_count == 0) {
            conclude(sweeper->sweep);
        } else if (sweeper->next) {
            mq_timer_defer(&sweeper->next->timer);
        }
    } else if (call->owner && sweeper->paused && is_quiet(sweeper)) {
        leave(sweeper);
    } else if (call->owner) {
        sweeper->heard = false;
        sweeper->arrivals_before = sweeper->sweep->arrival_count;
        sweeper->paused = true;
        int64_t until_ns = now_ns + mq_run_quiet_ns(run, now_ns - call->started_ns);
        mq_run_progress(run, until_ns);
        mq_timer_start(&sweeper->timer, until_ns);
    }
}

static void on_closed(void *context, const char *reason, const struct mq_call *refused,
                      enum mq_parting parting)
{
    struct sweeper *sweeper = context;
    struct mq_run *run = sweeper->sweep->run;
    (void)refused;
    /* A client id stays taken until the broker notices that its last holder has gone. Anything else
     * may have cost us a message that the broker now counts as delivered. */
    if (parting == MQ_SAID_WHY && sweeper->owner && !sweeper->subscriptions[MQ_RECEIVES] &&
        !sweeper->subscriptions[MQ_REPLIES]) {
        mq_run_complain(run, "the sweep cannot connect: %s", reason);
        mq_timer_start(&sweeper->timer, mq_run_now_ns(run) + RETRY_NS);
    } else {
        mq_run_abandon(run, false, "the sweep of the queues failed: %s", reason);
    }
}

static void on_timer(void *context)
{
    struct sweeper *sweeper = context;
    struct mq_sweep *sweep = sweeper->sweep;
    if (sweeper->recorder.client) {
        mq_recorder_probe(&sweeper->recorder, true, sweeper);
        return;
    }
    uint32_t broker = sweep->run->stores[sweeper->store].server;
    /* In the owner's protocol, since a selector does not mean the same in all of them. */
    struct mq_client_options options =
        mq_actor_options(sweeper->owner ? sweeper->owner : &sweep->run->actors[1], broker);
    if (!sweeper->owner) {
        options.client_id = NULL;
        options.url = mq_places_queue_url(sweep->run, broker);
    }
    options.keeps_session &= sweeper->owner && !sweeper->ends_session;
    options.prefetch = 0;
    options.heartbeat_ns = options.patience_ns = 5 * sweep->heartbeat_ns;
    mq_recorder_connect(&sweeper->recorder, broker, sweeper->store, options);
}

static struct sweeper *add_sweeper(struct mq_sweep *sweep, uint32_t store, struct mq_actor *owner)
{
    static const struct mq_recorder_handler handler = {on_connected, on_delivered, on_answered,
                                                       NULL, on_closed};
    struct mq_run *run = sweep->run;
    struct sweeper *sweeper = mq_alloc(sizeof *sweeper);
    *sweeper = (struct sweeper){
        .sweep = sweep,
        .recorder = {.recording = &run->recording,
                     .env = run->env,
                     .handler = &handler,
                     .context = sweeper,
                     .client_row = run->scenario->client_count + 1},
        .store = store,
        .owner = owner,
    };
    mq_timer_init(&sweeper->timer, &run->env->process, on_timer, sweeper);
    /* In a network, two at once would take the owner's subscriptions from each other. */
    if (owner && mq_run_has_links(run) && sweep->sweepers.count &&
        MQ_LAST(sweep->sweepers)->owner == owner) {
        MQ_LAST(sweep->sweepers)->next = sweeper;
    } else {
        mq_timer_defer(&sweeper->timer);
    }
    MQ_PUSH(sweep->sweepers) = sweeper;
    sweep->unfinished_count++;
    return sweeper;
}

struct mq_sweep *mq_sweep_start(struct mq_run *run, int64_t heartbeat_ns)
{
    struct mq_sweep *sweep = mq_alloc(sizeof *sweep);
    sweep->run = run;
    sweep->heartbeat_ns = heartbeat_ns;
    MQ_EACH_STORE(store, run)
    {
        add_sweeper(sweep, store, NULL);
    }
    for (uint32_t row = 1; row <= run->scenario->client_count; row++) {
        struct mq_actor *actor = &run->actors[row];
        MQ_EACH_STORE(store, run)
        {
            if (has_durable(&actor->receivers[MQ_RECEIVES], store) ||
                has_durable(&actor->receivers[MQ_REPLIES], store)) {
                add_sweeper(sweep, store, actor);
            } else if (leaves_session(actor, store)) {
                add_sweeper(sweep, store, actor)->ends_session = true;
            }
        }
    }
    return sweep;
}

void mq_sweep_free(struct mq_sweep *sweep)
{
    if (!sweep) {
        return;
    }
    MQ_EACH(sweeper, sweep->sweepers)
    {
        mq_recorder_close(&(*sweeper)->recorder);
        mq_timer_stop(&(*sweeper)->timer);
        free(*sweeper);
    }
    mq_errand_stop(&sweep->deletion);
    MQ_RELEASE(sweep->sweepers);
    free(sweep);
}
