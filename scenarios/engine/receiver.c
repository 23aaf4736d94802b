#include "scenarios/engine/receiver.h"

#include "broker/base/hash.h"
#include "scenarios/engine/actor.h"
#include "scenarios/engine/linkage.h"
#include "scenarios/engine/places.h"

#define LAZY_ACK_NS (100 * MQ_MS)

static struct mq_history *history_of(const struct mq_receiver *receiver)
{
    return mq_run_history(receiver->role.actor->run);
}

static struct mq_recorder *recorder_of(const struct mq_receiver *receiver)
{
    return &receiver->role.actor->recorder;
}

static bool is_cumulative(const struct mq_receiver *receiver)
{
    return receiver->plan.ack == MQ_ACK_CLIENT || receiver->plan.ack == MQ_ACK_DUPS_OK;
}

static void flush_acks(void *context)
{
    struct mq_receiver *receiver = context;
    mq_timer_stop(&receiver->lazy_ack);
    if (receiver->unacked.count) {
        struct mq_settle settle = {receiver->unacked.items,
                                   receiver->unacked.count,
                                   mq_buffer_slice(&receiver->first_handle),
                                   mq_buffer_slice(&receiver->last_handle),
                                   MQ_CLIENT_ACCEPTS,
                                   0,
                                   receiver->plan.ack == MQ_ACK_CLIENT};
        mq_recorder_settle(recorder_of(receiver), &settle, NULL);
        receiver->unacked.count = 0;
    }
}

static void settle_one(struct mq_receiver *receiver, const struct mq_arrival *arrival,
                       struct mq_slice handle)
{
    if (arrival->settlement == MQ_ACKED && is_cumulative(receiver)) {
        if (!receiver->unacked.count) {
            receiver->first_handle.size = 0;
            mq_buffer_add_slice(&receiver->first_handle, handle);
        }
        MQ_PUSH(receiver->unacked) = arrival->delivery;
        receiver->last_handle.size = 0;
        mq_buffer_add_slice(&receiver->last_handle, handle);
        if ((int64_t)receiver->unacked.count * 2 >= receiver->plan.prefetch) {
            flush_acks(receiver);
        }
    } else if (arrival->settlement != MQ_KEPT) {
        flush_acks(receiver); /* or a cumulative reject would take those with it */
        bool confirmed = receiver->plan.ack != MQ_ACK_AUTO && receiver->plan.ack != MQ_ACK_DUPS_OK;
        enum mq_client_verdict verdict =
            arrival->settlement == MQ_ACKED ? MQ_CLIENT_ACCEPTS : MQ_CLIENT_REJECTS;
        struct mq_settle settle = {&arrival->delivery, 1, handle, handle, verdict, 0, confirmed};
        mq_recorder_settle(recorder_of(receiver), &settle, NULL);
    }
}

/* In order, and each only once what it sent on is safe with the broker. */
static void settle_worked(struct mq_receiver *receiver)
{
    while (receiver->worked_count) {
        struct mq_arrival arrival = receiver->arrivals.items[0];
        uint8_t outcome = history_of(receiver)->sends.items[arrival.onward_send].outcome;
        if (arrival.onward_send && outcome != MQ_OK && outcome != MQ_UNASKED) {
            break;
        }
        settle_one(receiver, &arrival,
                   (struct mq_slice){receiver->handles.data, arrival.handle_size});
        mq_buffer_consume(&receiver->handles, arrival.handle_size);
        receiver->worked_handle_bytes -= arrival.handle_size;
        MQ_SHIFT(receiver->arrivals, 1);
        receiver->worked_count--;
    }
    if (receiver->unacked.count && receiver->plan.ack == MQ_ACK_DUPS_OK) {
        mq_timer_start_by(&receiver->lazy_ack,
                          mq_env_now_ns(recorder_of(receiver)->env) + LAZY_ACK_NS);
    } else if (receiver->arrivals.count == 0) {
        flush_acks(receiver);
    }
}

/* By what the message is, so that the same ones fail on every delivery and at every instance. */
static bool is_poison(const struct mq_receiver *receiver, const struct mq_past_send *send)
{
    if (receiver->plan.reject == 0) {
        return false;
    }
    const struct mq_history *history = history_of(receiver);
    uint32_t identity[] = {mq_history_sender_of(history, send->origin),
                           history->sends.items[send->origin].sequence};
    return (double)(XXH64(identity, sizeof identity, receiver->reject_seed) >> 11) * 0x1p-53 <
           receiver->plan.reject;
}

/* Where the message goes next, or 0. */
static uint32_t onward_destination(const struct mq_receiver *receiver,
                                   const struct mq_past_delivery *delivery)
{
    const struct mq_run *run = receiver->role.actor->run;
    const struct mq_history *history = &run->recording.history;
    if (receiver->kind != MQ_REPLIES || !delivery->send) {
        return delivery->send ? mq_place_row(run->scenario, recorder_of(receiver)->broker,
                                             receiver->plan.forward_to)
                              : 0;
    }
    /* A broker may refuse a reply to a temporary queue that has gone, or that no link leads to.
     * That costs us the connection and brings the request back, so trying again would never end. */
    uint32_t reply_to = history->sends.items[delivery->send].reply_to;
    uint32_t owner = run->recording.wire.items[reply_to].owner;
    const struct mq_past_connection *asker = &history->connections.items[owner];
    bool is_hopeless = delivery->redelivered && owner &&
                       (asker->closed_ns != MQ_NEVER ||
                        !mq_linkage_leads(run, recorder_of(receiver)->store, asker->store));
    return is_hopeless ? 0 : reply_to;
}

static uint32_t send_onward(struct mq_receiver *receiver, const struct mq_arrival *arrival,
                            uint32_t transaction)
{
    const struct mq_past_delivery *delivery =
        &history_of(receiver)->deliveries.items[arrival->delivery];
    const struct mq_past_send *came = &history_of(receiver)->sends.items[delivery->send];
    uint32_t destination = onward_destination(receiver, delivery);
    if (!destination) {
        return 0;
    }
    bool replies = receiver->kind == MQ_REPLIES;
    struct mq_past_send send = {
        .scheduled_ns = mq_env_now_ns(recorder_of(receiver)->env),
        .expires_ns = MQ_NEVER,
        .origin = came->origin,
        .sequence = ++receiver->role.actor->sequence,
        .destination = destination,
        .transaction = transaction,
        .reply_to = replies ? 0 : came->reply_to,
        .correlation = came->correlation,
        .group = replies ? 0 : came->group,
        .closes_group = !replies && came->closes_group,
        .properties = came->properties,
        .priority = came->priority,
        .persistent = came->persistent,
    };
    size_t size_bytes = receiver->plan.size_bytes >= 0
                            ? (size_t)mq_distribution_draw(&receiver->plan.size, &receiver->sizes)
                            : arrival->size_bytes;
    return mq_recorder_send(recorder_of(receiver), send, size_bytes, true, false, &receiver->role);
}

/* An idempotent receiver skips an origin once the broker has confirmed what it sent on for that. */
static uint32_t send_onward_once(struct mq_receiver *receiver, const struct mq_arrival *arrival,
                                 uint32_t transaction)
{
    if (!receiver->plan.idempotent) {
        return send_onward(receiver, arrival, transaction);
    }
    const struct mq_history *history = history_of(receiver);
    uint32_t origin =
        history->sends.items[history->deliveries.items[arrival->delivery].send].origin;
    struct {
        struct mq_map_node in_map;
        uint32_t send;
    } *record = mq_map_obtain(&receiver->sent_on, MQ_KEY(origin), sizeof *record);
    if (history->sends.items[record->send].outcome == MQ_OK) {
        return 0;
    }
    record->send = send_onward(receiver, arrival, transaction);
    return record->send;
}

static struct mq_slice handle_in_hand(const struct mq_receiver *receiver)
{
    return (struct mq_slice){receiver->handles.data + receiver->worked_handle_bytes,
                             receiver->arrivals.items[receiver->worked_count].handle_size};
}

static void transact(struct mq_receiver *receiver, struct mq_arrival *arrival, bool poison)
{
    struct mq_recorder *recorder = recorder_of(receiver);
    bool is_branch = receiver->plan.ack == MQ_ACK_XA;
    uint32_t transaction = mq_recorder_begin(recorder, is_branch);
    send_onward_once(receiver, arrival, transaction);
    struct mq_slice handle = handle_in_hand(receiver);
    struct mq_settle settle = {&arrival->delivery, 1,           handle, handle,
                               MQ_CLIENT_ACCEPTS,  transaction, true};
    mq_recorder_settle(recorder, &settle, NULL);
    if (poison) {
        mq_recorder_roll_back(recorder, transaction);
    } else if (is_branch) {
        mq_recorder_prepare(recorder, transaction);
    } else {
        mq_recorder_commit(recorder, transaction, NULL);
    }
    arrival->settlement = poison ? MQ_REJECTED : MQ_KEPT;
}

static void finish_work(struct mq_receiver *receiver)
{
    struct mq_run *run = receiver->role.actor->run;
    struct mq_arrival *arrival = &receiver->arrivals.items[receiver->worked_count];
    const struct mq_history *history = history_of(receiver);
    const struct mq_past_delivery *delivery = &history->deliveries.items[arrival->delivery];
    const struct mq_past_send *send = &history->sends.items[delivery->send];
    bool poison = delivery->send && is_poison(receiver, send);
    mq_run_work_done(run);
    /* A message that comes back for ever must not keep the run going. What is sent on counts when
     * it is confirmed, and an ack may never get past a send that is refused each time. */
    bool is_blocked =
        receiver->role.actor->was_refused && !mq_actor_senders_done(receiver->role.actor);
    if (!delivery->redelivered ||
        (!poison && !is_blocked && !onward_destination(receiver, delivery))) {
        mq_run_progress(run, mq_run_now_ns(run));
    }
    if (receiver->kind == MQ_TAKES_REPLIES) {
        mq_sender_take_reply(&receiver->role.actor->senders[MQ_REQUESTS], send->correlation);
    }
    if (receiver->plan.ack >= MQ_ACK_TRANSACTED) {
        transact(receiver, arrival, poison);
    } else {
        arrival->onward_send = poison ? 0 : send_onward_once(receiver, arrival, 0);
        arrival->settlement = receiver->plan.ack == MQ_ACK_IMMEDIATE ? MQ_KEPT
                              : poison                               ? MQ_REJECTED
                                                                     : MQ_ACKED;
    }
    receiver->working = false;
    if (arrival->settlement == MQ_REJECTED && arrival->deliveries < receiver->deliveries_max) {
        arrival->deliveries++;
        arrival->delivery =
            mq_recorder_replay(recorder_of(receiver), arrival->delivery, handle_in_hand(receiver));
        return;
    }
    receiver->worked_count++;
    receiver->worked_handle_bytes += arrival->handle_size;
    settle_worked(receiver);
}

static void work(void *context)
{
    struct mq_receiver *receiver = context;
    struct mq_actor *actor = receiver->role.actor;
    int64_t now_ns = mq_run_now_ns(actor->run);
    if (receiver->working) {
        finish_work(receiver);
        mq_actor_role_moved(actor);
    }
    while (receiver->worked_count < receiver->arrivals.count && mq_actor_may_work(actor)) {
        struct mq_past_delivery *delivery =
            &history_of(receiver)
                 ->deliveries.items[receiver->arrivals.items[receiver->worked_count].delivery];
        delivery->handed_ns = now_ns;
        int64_t work_ns = mq_distribution_draw(&receiver->plan.work, &receiver->random);
        if (work_ns) {
            receiver->working = true;
            mq_timer_start(&receiver->work, now_ns + work_ns);
            actor->run->busy_ns = MQ_MAX(actor->run->busy_ns, now_ns + work_ns);
            actor->run->longest_work_ns = MQ_MAX(actor->run->longest_work_ns, work_ns);
            return;
        }
        finish_work(receiver);
    }
    if (mq_actor_may_work(actor)) {
        mq_recorder_pull(&actor->recorder, receiver->subscription);
    }
}

static void on_answered(struct mq_role *role, const struct mq_call *call)
{
    (void)call;
    settle_worked(MQ_OWNER(role, struct mq_receiver, role));
}

void mq_receiver_init(struct mq_receiver *receiver, struct mq_actor *actor,
                      enum mq_receiver_kind kind, const struct mq_receive_plan *plan)
{
    const struct mq_run *run = actor->run;
    *receiver = (struct mq_receiver){
        .role = {actor, on_answered},
        .kind = kind,
        .plan = *plan,
        .random = mq_actor_random(actor, kind == MQ_REPLIES ? "reply work" : "work"),
        .sizes = mq_actor_random(actor, kind == MQ_REPLIES ? "reply sizes" : "forward sizes"),
        .reject_seed = mq_random_stream(run->seed, actor->plan->name).state,
    };
    if (plan->durable) {
        receiver->durables = mq_alloc(run->scenario->brokers.count * sizeof *receiver->durables);
        receiver->durable_name =
            mq_format("%s%s", run->prefix, kind == MQ_REPLIES ? "reply" : "receive");
    }
    mq_timer_init(&receiver->work, &actor->recorder.env->process, work, receiver);
    mq_timer_init(&receiver->lazy_ack, &actor->recorder.env->process, flush_acks, receiver);
}

void mq_receiver_fini(struct mq_receiver *receiver)
{
    mq_receiver_connection_lost(receiver);
    mq_map_clear(&receiver->sent_on);
    free(receiver->durables);
    free(receiver->durable_name);
}

static void adapt_to_protocol(struct mq_receiver *receiver)
{
    struct mq_run *run = receiver->role.actor->run;
    const struct mq_recorder *recorder = recorder_of(receiver);
    struct mq_address source = run->scenario->places.items[receiver->plan.from].address;
    const struct mq_settings *settings = &run->scenario->brokers.items[recorder->broker].settings;
    receiver->deliveries_max = recorder->client->calls->replays && source.kind == MQ_ADDRESS_QUEUE
                                   ? mq_settings_queue(settings, source.name)->max_deliveries
                                   : 0;
    mq_abilities lacks =
        recorder->client->calls->lacks | recorder->client->options.conventions->lacks;
    if (lacks & MQ_ABILITY(ACKS)) {
        receiver->plan.ack = MQ_ACK_IMMEDIATE;
    } else if (receiver->plan.ack == MQ_ACK_XA && lacks & MQ_ABILITY(XA)) {
        receiver->plan.ack = MQ_ACK_TRANSACTED;
        mq_run_note(run, mq_format("The URL's protocol has no XA, so %s uses local transactions.",
                                   receiver->role.actor->plan->name));
    }
}

/* A durable subscription follows its subscriber across a network. An MQTT session does not. */
static uint32_t first_under_name(const struct mq_receiver *receiver)
{
    const struct mq_recorder *recorder = recorder_of(receiver);
    const struct mq_scenario *scenario = receiver->role.actor->run->scenario;
    uint32_t realm = scenario->brokers.items[recorder->store].realm;
    for (uint32_t store = 0; store < scenario->brokers.count; store++) {
        bool is_same = recorder->client->calls->has_sessions
                           ? store == recorder->store
                           : scenario->brokers.items[store].realm == realm;
        if (is_same && receiver->durables[store]) {
            return receiver->durables[store];
        }
    }
    return 0;
}

void mq_receiver_subscribe(struct mq_receiver *receiver, uint32_t destination)
{
    const struct mq_receive_plan *plan = &receiver->plan;
    uint32_t *durable =
        receiver->durables ? &receiver->durables[recorder_of(receiver)->store] : NULL;
    struct mq_past_subscription subscription = {
        .destination = destination,
        .durable = durable ? first_under_name(receiver) : 0,
        .prefetch = (uint32_t)plan->prefetch,
        .selector = plan->selector,
        .priority = (uint8_t)plan->priority,
        .exclusive = plan->exclusive,
    };
    adapt_to_protocol(receiver);
    enum mq_client_acks acks = plan->ack == MQ_ACK_IMMEDIATE ? MQ_ACKS_NONE
                               : is_cumulative(receiver)     ? MQ_ACKS_CUMULATIVE
                                                             : MQ_ACKS_EACH;
    receiver->subscription = mq_recorder_subscribe(recorder_of(receiver), subscription, acks,
                                                   receiver->durable_name, NULL);
    if (durable) {
        *durable = history_of(receiver)->subscriptions.items[receiver->subscription].durable;
    }
}

void mq_receiver_take(struct mq_receiver *receiver, uint32_t delivery,
                      const struct mq_client_message *message)
{
    MQ_PUSH(receiver->arrivals) = (struct mq_arrival){.delivery = delivery,
                                                      .deliveries = message->redeliveries + 1,
                                                      .handle_size = (uint32_t)message->handle.size,
                                                      .size_bytes = (uint32_t)message->body.size};
    mq_buffer_add_slice(&receiver->handles, message->handle);
    mq_receiver_wake(receiver);
}

void mq_receiver_wake(struct mq_receiver *receiver)
{
    if (!receiver->working) {
        mq_timer_defer(&receiver->work);
    }
}

void mq_receiver_connection_lost(struct mq_receiver *receiver)
{
    mq_timer_stop(&receiver->work);
    mq_timer_stop(&receiver->lazy_ack);
    MQ_RELEASE(receiver->arrivals);
    MQ_RELEASE(receiver->unacked);
    mq_buffer_fini(&receiver->handles);
    mq_buffer_fini(&receiver->first_handle);
    mq_buffer_fini(&receiver->last_handle);
    receiver->worked_count = receiver->worked_handle_bytes = 0;
    receiver->working = false;
    receiver->subscription = 0;
}

bool mq_receiver_wind_down(struct mq_receiver *receiver)
{
    flush_acks(receiver);
    return !receiver->working && !receiver->worked_count;
}

bool mq_receiver_idle(const struct mq_receiver *receiver)
{
    return !receiver->arrivals.count && !receiver->unacked.count;
}
