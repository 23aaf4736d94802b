#include "scenarios/engine/actor.h"

#include <stdio.h>

#include "scenarios/engine/places.h"
#include "scenarios/engine/stores.h"
#include "scenarios/engine/timeline.h"

#define RETRY_FIRST_NS (10 * MQ_MS)
#define RETRY_MAX_NS (250 * MQ_MS)

static const char *name_of(const struct mq_actor *actor)
{
    return actor->run->recording.history.clients.items[actor->recorder.client_row].name;
}

struct mq_random mq_actor_random(const struct mq_actor *actor, const char *purpose)
{
    return mq_random_stream(mq_random_stream(actor->run->seed, name_of(actor)).state, purpose);
}

static void go_offline(struct mq_actor *actor)
{
    mq_recorder_close(&actor->recorder);
    MQ_EACH_ROLE(sender, actor->senders)
    {
        mq_sender_connection_lost(sender);
    }
    MQ_EACH_ROLE(receiver, actor->receivers)
    {
        mq_receiver_connection_lost(receiver);
    }
    actor->state = MQ_ACTOR_OFFLINE;
    mq_timer_defer(&actor->review);
}

/* Backs off, with jitter so that clients do not return in step. A connection that had worked for a
 * while is tried again at the same broker, and any other at the next in the list. */
static void retry_later(struct mq_actor *actor, bool had_worked)
{
    actor->failures = had_worked ? 0 : actor->failures + 1;
    actor->broker_turn += !had_worked && actor->run->phase != MQ_CONNECTING;
    int64_t wait_ns = MQ_MIN(RETRY_FIRST_NS << MQ_MIN(actor->failures, 10), RETRY_MAX_NS);
    actor->retry_ns = mq_run_now_ns(actor->run) + wait_ns / 2 +
                      (int64_t)mq_random_below(&actor->random, (uint64_t)wait_ns / 2);
}

struct mq_client_options mq_actor_options(const struct mq_actor *actor, uint32_t broker)
{
    const struct mq_client_plan *plan = actor->plan;
    enum mq_protocol protocol = mq_client_plan_protocol(plan, actor->recorder.client_row);
    const struct mq_url *url = &actor->run->target->urls[broker][protocol];
    const struct mq_receive_plan *receive = &plan->receive;
    struct mq_mqtt_wishes mqtt = plan->mqtt;
    if (mqtt.version == MQ_WISH_ANY_MQTT) {
        /* A foreign broker may well lack version 5. */
        bool may_be_old = actor->run->target->is_foreign && !plan->needs[MQ_CAN_PROPERTIES];
        mqtt.version = may_be_old ? MQ_WISH_MQTT_3_1_1 : MQ_WISH_MQTT_5;
    }
    return (struct mq_client_options){
        .url = url,
        .mqtt = mqtt,
        .prefetch = receive->ack == MQ_ACK_IMMEDIATE ? 0 : (uint32_t)receive->prefetch,
        /* Exactly once needs a session, but a subscription that is not durable must not be in one.
         */
        .keeps_session = mq_client_calls_of(url->protocol)->has_sessions &&
                         (receive->from ? receive->durable : mqtt.qos == 2),
        .client_id = actor->client_id,
        .heartbeat_ns = plan->heartbeat_ns,
        /* The first greeting may have to queue behind those of all the other clients. */
        .patience_ns = plan->heartbeat_ns * (actor->run->phase == MQ_CONNECTING ? 5 : 3) / 2,
        /* Resending to a broker that is only slow would make it slower still, for ever. */
        .silence_doublings = (unsigned)MQ_MIN(MQ_MAX(actor->silences - 2, 0), 4),
        .openwire = plan->openwire,
    };
}

static void connect_to_broker(struct mq_actor *actor)
{
    struct mq_run *run = actor->run;
    uint32_t broker = actor->plan->brokers.items[actor->broker_turn % actor->plan->brokers.count];
    if (run->brokers[broker].blocks) {
        retry_later(actor, false);
        mq_timer_start(&actor->review, actor->retry_ns);
        return;
    }
    actor->state = MQ_ACTOR_CONNECTING;
    actor->connected_ns = MQ_NEVER;
    uint32_t store = mq_store_of(run, broker);
    mq_recorder_connect(&actor->recorder, run->target->is_foreign ? store : broker, store,
                        mq_actor_options(actor, broker));
}

static void wind_down(struct mq_actor *actor)
{
    bool finished = true;
    actor->state = MQ_ACTOR_WINDING_DOWN;
    MQ_EACH_ROLE(sender, actor->senders)
    {
        mq_sender_wind_down(sender);
    }
    MQ_EACH_ROLE(receiver, actor->receivers)
    {
        finished &= mq_receiver_wind_down(receiver);
    }
    if (!finished || actor->recorder.calls.count) {
        return;
    }
    MQ_EACH_ROLE(receiver, actor->receivers)
    {
        mq_recorder_leave(&actor->recorder, receiver->subscription, NULL, NULL);
    }
    actor->state = MQ_ACTOR_DISCONNECTING;
    mq_recorder_disconnect(&actor->recorder, NULL);
}

/* Moves the connection toward where it should be. */
static void review(void *context)
{
    struct mq_actor *actor = context;
    bool wanted = actor->started && !actor->absences;
    if (actor->state == MQ_ACTOR_OFFLINE && wanted && mq_run_now_ns(actor->run) < actor->retry_ns) {
        mq_timer_start(&actor->review, actor->retry_ns);
    } else if (actor->state == MQ_ACTOR_OFFLINE && wanted) {
        connect_to_broker(actor);
    } else if (actor->state == MQ_ACTOR_CONNECTING && !wanted && !actor->recorder.connection) {
        go_offline(actor);
    } else if (actor->state == MQ_ACTOR_WINDING_DOWN ||
               (actor->state == MQ_ACTOR_READY && !wanted)) {
        wind_down(actor);
    }
}

static void wake_roles(void *context)
{
    struct mq_actor *actor = context;
    MQ_EACH_ROLE(sender, actor->senders)
    {
        mq_sender_wake(sender);
    }
    MQ_EACH_ROLE(receiver, actor->receivers)
    {
        mq_receiver_wake(receiver);
    }
}

static void become_ready(struct mq_actor *actor)
{
    actor->state = MQ_ACTOR_READY;
    wake_roles(actor);
    mq_actor_role_moved(actor);
    if (actor->awaited) {
        actor->awaited = false;
        mq_run_client_ready(actor->run);
    }
}

static void on_connected(void *context, struct mq_slice server_name)
{
    struct mq_actor *actor = context;
    struct mq_run *run = actor->run;
    actor->connected_ns = mq_run_now_ns(run);
    if (!mq_places_meet_broker(run, server_name)) {
        return;
    }
    if (run->target->is_foreign) {
        mq_run_set_outage(run, actor->recorder.broker, false);
    }
    actor->unconfirmed_subscriptions = 0;
    MQ_EACH_ROLE(receiver, actor->receivers)
    {
        uint32_t destination =
            receiver->plan.from
                ? mq_place_row(run->scenario, actor->recorder.broker, receiver->plan.from)
                : mq_places_add_temporary(run, &actor->recorder);
        if (receiver->kind == MQ_TAKES_REPLIES) {
            actor->senders[MQ_REQUESTS].reply_to = destination;
        }
        mq_receiver_subscribe(receiver, destination);
        actor->unconfirmed_subscriptions++;
    }
    if (!actor->unconfirmed_subscriptions) {
        become_ready(actor);
    }
}

static void on_delivered(void *context, uint32_t delivery, const struct mq_client_message *message)
{
    struct mq_actor *actor = context;
    MQ_EACH_ROLE(receiver, actor->receivers)
    {
        if (receiver->subscription == message->subscription) {
            mq_receiver_take(receiver, delivery, message);
        }
    }
}

static void on_answered(void *context, const struct mq_call *call)
{
    struct mq_actor *actor = context;
    struct mq_role *role = call->owner;
    if (role) {
        role->answered(role, call);
    }
    if (call->kind == MQ_CALL_SEND || call->kind == MQ_CALL_COMMIT ||
        call->kind == MQ_CALL_COMMIT_BRANCH) {
        mq_run_progress(actor->run, mq_run_now_ns(actor->run));
    }
    if (call->kind == MQ_CALL_SUBSCRIBE && --actor->unconfirmed_subscriptions == 0) {
        become_ready(actor);
    } else if (call->kind == MQ_CALL_DISCONNECT) {
        go_offline(actor);
    } else if (actor->state == MQ_ACTOR_WINDING_DOWN) {
        mq_timer_defer(&actor->review);
    }
}

static void on_closed(void *context, const char *reason, const struct mq_call *refused,
                      enum mq_parting parting)
{
    struct mq_actor *actor = context;
    bool by_broker = parting == MQ_SAID_WHY;
    struct mq_run *run = actor->run;
    bool was_connected = actor->connected_ns != MQ_NEVER;
    char *url = mq_url_show(mq_actor_options(actor, actor->recorder.broker).url);
    mq_run_complain(
        run, "%s %s %s: %s", name_of(actor),
        was_connected ? "lost its connection to" : "cannot connect to",
        run->target->is_foreign ? url : run->scenario->brokers.items[actor->recorder.broker].name,
        reason);
    free(url);
    run->was_refused |= by_broker;
    actor->was_refused = refused;
    actor->silences += was_connected && parting == MQ_FELL_SILENT;
    if (refused) {
        mq_run_note(run, mq_format("A call of %s was refused: %s", actor->plan->name, reason));
    }
    go_offline(actor);
    retry_later(actor, was_connected &&
                           (!by_broker || mq_run_now_ns(run) - actor->connected_ns > MQ_SECOND));
    /* A primary that has fallen silent would only keep the next greeting waiting too. */
    actor->broker_turn += was_connected && parting == MQ_FELL_SILENT &&
                          run->stores[actor->recorder.store].has_standbys;
    if (run->phase == MQ_CONNECTING && (by_broker || run->target->is_foreign)) {
        mq_run_abandon(run, run->has_met_broker, "%s", run->last_complaint.message);
    } else if (run->target->is_foreign && !was_connected && !by_broker &&
               !mq_timeline_in_force(run->timeline)) {
        /* Nobody tells us when a foreign broker restarts, but this is what it looks like. */
        mq_run_set_outage(run, actor->recorder.broker, true);
    }
}

static void on_start(void *context)
{
    struct mq_actor *actor = context;
    actor->started = true;
    MQ_EACH_ROLE(sender, actor->senders)
    {
        mq_sender_begin(sender, mq_run_history(actor->run)->zero_ns + actor->plan->start_ns);
    }
    mq_timer_defer(&actor->review);
}

void mq_actor_stop(struct mq_actor *actor)
{
    actor->lost = true;
    mq_actor_set_absent(actor, true);
}

static void on_stop(void *context)
{
    mq_actor_stop(context);
}

static void init_requests(struct mq_actor *actor)
{
    const struct mq_send_plan *request = &actor->plan->request;
    struct mq_receive_plan replies = {.from = request->reply_to,
                                      .prefetch = MQ_MAX(request->window, 100)};
    mq_sender_init(&actor->senders[MQ_REQUESTS], actor, request, true);
    if (request->reply_to) {
        snprintf(actor->requester, sizeof actor->requester, "c%u", actor->recorder.client_row);
        actor->senders[MQ_REQUESTS].requester = actor->requester;
        replies.selector = actor->reply_selector =
            mq_format(MQ_REQUESTER_PROPERTY " = '%s'", actor->requester);
    }
    mq_receiver_init(&actor->receivers[MQ_TAKES_REPLIES], actor, MQ_TAKES_REPLIES, &replies);
}

void mq_actor_init(struct mq_actor *actor, struct mq_run *run, const struct mq_client_plan *plan,
                   uint32_t row)
{
    static const struct mq_recorder_handler handler = {on_connected, on_delivered, on_answered,
                                                       wake_roles, on_closed};
    struct mq_env *env = run->target->env(run->target, row);
    *actor = (struct mq_actor){
        .run = run,
        .plan = plan,
        .recorder = {.recording = &run->recording,
                     .env = env,
                     .handler = &handler,
                     .context = actor,
                     .client_row = row},
        .started = plan->start_ns == 0,
        .awaited = plan->start_ns == 0,
    };
    actor->random = mq_actor_random(actor, "retries");
    if (plan->receive.durable || plan->reply.durable || mq_actor_options(actor, 0).keeps_session) {
        actor->client_id = mq_format("%sclient-%u", run->prefix, row);
    }
    if (plan->send.to) {
        mq_sender_init(&actor->senders[MQ_SENDS], actor, &plan->send, false);
    }
    if (plan->request.to) {
        init_requests(actor);
    }
    if (plan->receive.from) {
        mq_receiver_init(&actor->receivers[MQ_RECEIVES], actor, MQ_RECEIVES, &plan->receive);
    }
    if (plan->reply.from) {
        mq_receiver_init(&actor->receivers[MQ_REPLIES], actor, MQ_REPLIES, &plan->reply);
    }
    mq_timer_init(&actor->review, &env->process, review, actor);
    mq_timer_init(&actor->start, &run->env->process, on_start, actor);
    mq_timer_init(&actor->stop, &run->env->process, on_stop, actor);
    run->unready_count += actor->awaited;
    mq_timer_defer(&actor->review);
}

void mq_actor_fini(struct mq_actor *actor)
{
    mq_recorder_close(&actor->recorder);
    MQ_EACH_ROLE(sender, actor->senders)
    {
        mq_sender_fini(sender);
    }
    MQ_EACH_ROLE(receiver, actor->receivers)
    {
        mq_receiver_fini(receiver);
    }
    mq_timer_stop(&actor->review);
    mq_timer_stop(&actor->start);
    mq_timer_stop(&actor->stop);
    free(actor->client_id);
    free(actor->reply_selector);
}

void mq_actor_begin(struct mq_actor *actor)
{
    int64_t zero_ns = mq_run_history(actor->run)->zero_ns;
    actor->failures = 0;
    mq_timer_start(&actor->start, zero_ns + actor->plan->start_ns);
    mq_timer_start(&actor->stop,
                   actor->plan->stop_ns == MQ_NEVER ? MQ_NEVER : zero_ns + actor->plan->stop_ns);
}

void mq_actor_set_absent(struct mq_actor *actor, bool absent)
{
    actor->absences = absent ? actor->absences + 1 : actor->absences - 1;
    actor->retry_ns = 0;
    /* Leaving starts now, so that even an absence of no length ends the connection. */
    if (actor->state == MQ_ACTOR_READY) {
        actor->state = MQ_ACTOR_WINDING_DOWN;
    }
    mq_timer_defer(&actor->review);
}

void mq_actor_cut(struct mq_actor *actor)
{
    if (actor->state != MQ_ACTOR_OFFLINE) {
        go_offline(actor);
    }
}

bool mq_actor_senders_done(const struct mq_actor *actor)
{
    MQ_EACH_ROLE(sender, actor->senders)
    {
        if (!mq_sender_done(sender)) {
            return false;
        }
    }
    return true;
}

bool mq_actor_idle(const struct mq_actor *actor)
{
    MQ_EACH_ROLE(receiver, actor->receivers)
    {
        if (!mq_receiver_idle(receiver)) {
            return false;
        }
    }
    return actor->state == MQ_ACTOR_READY && mq_actor_senders_done(actor) &&
           !mq_recorder_awaits_outcome(&actor->recorder);
}
