#include "broker/protocol/openwire_peer.h"
#include "broker/wire/openwire_ids.h"

/* Of a JMS connection's own consumers: the one through which it learns of temporary destinations,
 * and those that feed an application server. */
enum { CONNECTION_SESSION = -1 };

struct subscription {
    struct mq_map_node in_map;
    struct mq_openwire_key key;
    struct mq_openwire_peer *peer;
    struct mq_consumer *consumer;
    bool pulls;
    struct mq_timer pull_ends;
};

static struct subscription *find(struct mq_openwire_peer *peer, const struct mq_openwire_id *id)
{
    struct mq_openwire_key key =
        id ? (struct mq_openwire_key){id->session, id->value} : (struct mq_openwire_key){0};
    return id ? mq_map_find(&peer->consumers, MQ_KEY(key)) : NULL;
}

static void forget(struct subscription *subscription)
{
    mq_timer_stop(&subscription->pull_ends);
    mq_map_delete(&subscription->peer->consumers, &subscription->in_map);
}

/* No message means that a pull has found nothing, or that a browse is over. */
static void dispatch(struct subscription *subscription, const struct mq_openwire_message *message)
{
    struct mq_openwire_peer *peer = subscription->peer;
    struct mq_openwire_id id = {MQ_OPENWIRE_CONSUMER_ID, mq_session_name(&peer->connection.session),
                                subscription->key.session, subscription->key.value};
    struct mq_openwire_message_dispatch command = {
        .command.type = MQ_OPENWIRE_MESSAGE_DISPATCH,
        .consumer = &id,
        .destination = message ? message->destination : NULL,
        .message = message,
        .redeliveries = message ? message->redeliveries : 0,
    };
    mq_openwire_encode(&peer->dispatches, &command.command, &peer->connection.stream->output);
    if (subscription->pulls) {
        subscription->consumer->asks = false;
        mq_timer_stop(&subscription->pull_ends);
    }
}

void mq_openwire_deliver(struct mq_connection *connection, const struct mq_delivery *delivery)
{
    struct subscription *subscription = delivery->consumer_context;
    struct mq_openwire_scratch *scratch = connection->scratch;
    struct mq_openwire_outgoing outgoing;
    mq_openwire_write_message(delivery, subscription->peer->dispatches.format.value_form,
                              &scratch->rooms, &outgoing);
    dispatch(subscription, &outgoing.message);
}

void mq_openwire_idle(struct mq_connection *connection, void *consumer_context)
{
    struct subscription *subscription = consumer_context;
    (void)connection;
    mq_consumer_grant(subscription->consumer, 0);
    dispatch(subscription, NULL);
}

static void end_pull(void *context)
{
    struct subscription *subscription = context;
    if (!subscription->peer->connection.closing) {
        mq_consumer_ask(subscription->consumer);
    }
}

static void set_prefetch(struct subscription *subscription, int32_t prefetch)
{
    struct mq_consumer *consumer = subscription->consumer;
    subscription->pulls = prefetch <= 0;
    mq_timer_stop(&subscription->pull_ends);
    mq_consumer_set_prefetch(consumer, subscription->pulls ? UINT32_MAX : (uint32_t)prefetch);
    mq_consumer_grant(consumer, subscription->pulls ? 0
                                : consumer->browses ? (uint64_t)prefetch
                                                    : MQ_UNLIMITED);
    consumer->asks = false;
    if (consumer->browses && !subscription->pulls) {
        mq_consumer_ask(consumer);
    }
}

static bool watches_temporaries(const struct mq_openwire_consumer_info *info)
{
    return info->consumer->session == CONNECTION_SESSION &&
           mq_slice_starts(info->destination->name, MQ_SLICE(MQ_ADVISORY_PREFIX "Temp"));
}

bool mq_openwire_subscribe(struct mq_openwire_peer *peer,
                           const struct mq_openwire_consumer_info *info, struct mq_error *error)
{
    struct mq_session *session = &peer->connection.session;
    if (!info->consumer || !info->destination) {
        return MQ_REFUSE(error, BAD_DESTINATION, "a consumer needs an id and a destination");
    }
    if (find(peer, info->consumer)) {
        return true; /* a replay */
    }
    if (mq_map_count(&peer->consumers) == MQ_LINKS_MAX) {
        return MQ_FAIL(error, "a connection may have at most %d consumers", MQ_LINKS_MAX);
    }
    struct mq_openwire_key key = {info->consumer->session, info->consumer->value};
    struct subscription *subscription =
        mq_map_insert(&peer->consumers, MQ_KEY(key), sizeof *subscription);
    subscription->key = key;
    subscription->peer = peer;
    mq_timer_init(&subscription->pull_ends, &session->core->env->process, end_pull, subscription);
    struct mq_buffer *name = &mq_openwire_scratch(peer)->name;
    name->size = 0;
    mq_openwire_id_spell(info->consumer, name);
    struct mq_subscribe request = {
        .address = mq_openwire_read_address(info->destination),
        .id = mq_buffer_slice(name),
        .selector = mq_slice_trim(info->selector),
        .durable_name = info->subscription_name,
        .prefetch = (uint32_t)MQ_MAX(info->prefetch, 1),
        .on_credit = info->prefetch <= 0,
        /* Or every JMS connection might bring acks, and no producer could be left unread. */
        .acknowledges = !watches_temporaries(info),
        .browses = info->browser,
        .exclusive = info->exclusive,
        .priority = info->priority,
        .no_local = info->no_local,
        .retroactive = info->retroactive,
        .context = subscription,
    };
    subscription->consumer = mq_consumer_new(session, &request, error);
    if (!subscription->consumer) {
        forget(subscription);
        return false;
    }
    set_prefetch(subscription, info->prefetch);
    return true;
}

void mq_openwire_control(struct mq_openwire_peer *peer,
                         const struct mq_openwire_consumer_control *control)
{
    struct subscription *subscription = find(peer, control->consumer);
    if (subscription) {
        set_prefetch(subscription, control->prefetch);
    }
}

void mq_openwire_pull(struct mq_openwire_peer *peer, const struct mq_openwire_message_pull *pull)
{
    struct subscription *subscription = find(peer, pull->consumer);
    if (!subscription || !subscription->pulls) {
        return;
    }
    struct mq_consumer *consumer = subscription->consumer;
    consumer->asks = false;
    mq_timer_stop(&subscription->pull_ends);
    mq_consumer_grant(consumer, 1);
    if (pull->timeout_ms < 0 || consumer->browses) {
        mq_consumer_ask(consumer);
    } else if (pull->timeout_ms > 0) {
        mq_timer_start(&subscription->pull_ends,
                       mq_env_now_ns(consumer->session->core->env) +
                           MQ_MIN(pull->timeout_ms, MQ_TIME_MS_MAX) * MQ_MS);
    }
}

/* 0 if the consumer does not hold it. After a reconnection the sequence may be an old one. */
static uint64_t tag_of(const struct subscription *subscription,
                       const struct mq_openwire_message_id *id)
{
    struct mq_buffer *room = &mq_openwire_scratch(subscription->peer)->rooms.id;
    return mq_holding_tag_of(subscription->consumer, mq_openwire_read_id(id, room),
                             (uint64_t)id->broker_sequence);
}

static bool settle(struct subscription *subscription, const struct mq_openwire_message_ack *ack,
                   struct mq_transaction *transaction)
{
    static const enum mq_outcome outcomes[] = {
        [MQ_OPENWIRE_ACK_DELIVERED] = MQ_SEEN,      [MQ_OPENWIRE_ACK_POISON] = MQ_POISONED,
        [MQ_OPENWIRE_ACK_STANDARD] = MQ_CONSUMED,   [MQ_OPENWIRE_ACK_REDELIVERED] = MQ_SEEN,
        [MQ_OPENWIRE_ACK_INDIVIDUAL] = MQ_CONSUMED, [MQ_OPENWIRE_ACK_UNMATCHED] = MQ_CONSUMED,
        [MQ_OPENWIRE_ACK_EXPIRED] = MQ_EXPIRED,
    };
    struct mq_ack range = {.last_tag = tag_of(subscription, ack->last),
                           .outcome = outcomes[ack->kind],
                           .cause = ack->poison_cause.text};
    if (ack->kind == MQ_OPENWIRE_ACK_INDIVIDUAL ||
        (!ack->first && ack->kind != MQ_OPENWIRE_ACK_STANDARD) ||
        (ack->first && ack->first->broker_sequence == ack->last->broker_sequence)) {
        range.first_tag = range.last_tag;
    } else if (ack->first) {
        /* The first may have been settled apart from the rest, as an expired one is. */
        uint64_t first_tag = tag_of(subscription, ack->first);
        range.first_tag =
            first_tag ? first_tag : MQ_MIN((uint64_t)ack->first->broker_sequence, range.last_tag);
    }
    if (range.outcome != MQ_SEEN && !transaction) {
        range.count_max = (size_t)MQ_MAX(ack->count, 1);
    }
    return mq_holding_acknowledge(subscription->consumer, &range,
                                  range.outcome == MQ_CONSUMED ? transaction : NULL);
}

bool mq_openwire_acknowledge(struct mq_openwire_peer *peer,
                             const struct mq_openwire_message_ack *ack, struct mq_error *error)
{
    if (ack->kind > MQ_OPENWIRE_ACK_EXPIRED || !ack->last) {
        return MQ_FAIL(error, "an acknowledgement needs a known type and a last message id");
    }
    struct subscription *subscription = find(peer, ack->consumer);
    if (subscription && !subscription->consumer->acknowledges) {
        struct mq_consumer *browser = subscription->consumer;
        if (browser->asks && !subscription->pulls) {
            mq_consumer_grant(browser, browser->credit + (uint64_t)MQ_MAX(ack->count, 0));
        }
        return true;
    }
    bool consumes =
        ack->kind == MQ_OPENWIRE_ACK_STANDARD || ack->kind == MQ_OPENWIRE_ACK_INDIVIDUAL;
    struct mq_transaction *transaction = NULL;
    if (consumes && !mq_openwire_find_transaction(peer, ack->transaction, &transaction, error)) {
        return false;
    }
    if (subscription && settle(subscription, ack, transaction)) {
        return true;
    }
    if (transaction) {
        transaction->doomed = true;
    }
    /* A reconnected client acknowledges what its old connection got. That will come again, and only
     * a client that waits for an answer needs to know. */
    return (!ack->command.response_required && (peer->replays || !consumes)) ||
           MQ_FAIL(
               error,
               "unmatched acknowledgement: the consumer does not hold the %d messages up to '%.*s'",
               ack->count,
               MQ_SHOW(mq_openwire_read_id(ack->last, &mq_openwire_scratch(peer)->rooms.id)));
}

static void close_subscription(struct subscription *subscription, int64_t last_delivered)
{
    /* Clients that are too old to say send 0. */
    if (last_delivered > 0 || last_delivered == MQ_OPENWIRE_DELIVERED_NONE) {
        subscription->consumer->seen_tag = (uint64_t)MQ_MAX(last_delivered, 0);
    }
    mq_consumer_close(subscription->consumer, false);
    forget(subscription);
}

void mq_openwire_unsubscribe(struct mq_openwire_peer *peer,
                             const struct mq_openwire_remove_info *removal)
{
    const struct mq_openwire_id *id = removal->object;
    if (id->type == MQ_OPENWIRE_CONSUMER_ID) {
        struct subscription *subscription = find(peer, id);
        if (subscription) {
            close_subscription(subscription, removal->last_delivered);
        }
        return;
    }
    MQ_MAP_EACH(struct subscription, subscription, &peer->consumers)
    {
        if (id->type == MQ_OPENWIRE_CONNECTION_ID || subscription->key.session == id->session) {
            close_subscription(subscription, removal->last_delivered);
        }
    }
}

void mq_openwire_forget_consumers(struct mq_openwire_peer *peer)
{
    MQ_MAP_EACH(struct subscription, subscription, &peer->consumers)
    {
        forget(subscription);
    }
}
