#include "library/inbox.h"

enum { UNASKED_BYTES_MAX = 64 << 20 };

/* A call to receive or to settle. */
struct usage {
    struct mq_request request;
    mqlab_subscription *subscription;
    struct mq_arrival *arrival;
    int timeout_ms;
    enum mq_client_verdict verdict;
};

static struct usage *usage_of(struct mq_request *request)
{
    return MQ_OWNER(request, struct usage, request);
}

static mqlab_status perform(mqlab_subscription *subscription, struct usage *usage)
{
    usage->subscription = subscription;
    return mq_request_perform(subscription ? subscription->connection : NULL, &usage->request);
}

static struct usage *first_receiver(const mqlab_subscription *subscription)
{
    return MQ_LINKED(subscription->receivers.first, struct usage, request.call.link);
}

static void serve_receivers(mqlab_subscription *subscription)
{
    for (struct usage *receiver;
         subscription->inbox.first && (receiver = first_receiver(subscription));) {
        struct mq_arrival *arrival =
            MQ_OWNER(mq_list_shift(&subscription->inbox), struct mq_arrival, link);
        subscription->inbox_bytes -= arrival->size_bytes;
        subscription->last_given.size = 0;
        mq_buffer_add_slice(&subscription->last_given, arrival->kept.handle);
        arrival->taker = subscription->serial;
        arrival->number = ++subscription->given_count;
        receiver->arrival = arrival;
        mq_request_finish(&receiver->request, MQLAB_OK);
    }
    struct mq_client *client = subscription->connection->client;
    if (subscription->receivers.first && client->calls->pull) {
        client->calls->pull(client, subscription->id);
    }
}

/* Behind `previous`, or first if that is NULL. */
static void file(mqlab_subscription *subscription, struct mq_link *previous,
                 struct mq_arrival *arrival)
{
    mq_list_insert(&subscription->inbox, previous, &arrival->link);
    subscription->inbox_bytes += arrival->size_bytes;
}

void mq_inbox_take(void *context, const struct mq_client_message *message)
{
    mqlab_connection *connection = context;
    mqlab_subscription *subscription = mq_subscription_find(connection, message->subscription);
    bool is_early = connection->client->options.keeps_session && !connection->has_subscribed;
    if (!subscription && !is_early) {
        return;
    }
    size_t waiting_bytes = subscription ? subscription->inbox_bytes : connection->early_bytes;
    /* In MQTT no prefetch holds for what is sent at QoS 0. */
    if (connection->client->calls->has_sessions && !message->persistent &&
        waiting_bytes > UNASKED_BYTES_MAX) {
        mq_connection_end(connection, "over 64 MiB of messages were waiting to be received");
        return;
    }
    struct mq_arrival *arrival = mq_arrival_new(message, &connection->conventions);
    if (subscription) {
        file(subscription, subscription->inbox.last, arrival);
        serve_receivers(subscription);
    } else {
        mq_list_append(&connection->early, &arrival->link);
        connection->early_bytes += arrival->size_bytes;
    }
}

void mq_inbox_take_early(mqlab_subscription *subscription)
{
    for (struct mq_link *link; (link = mq_list_shift(&subscription->connection->early));) {
        file(subscription, subscription->inbox.last, MQ_OWNER(link, struct mq_arrival, link));
    }
}

void mq_inbox_note_seen(const mqlab_subscription *subscription, struct mq_slice handle)
{
    struct mq_client *client = subscription->connection->client;
    struct mq_client_settlement seen = {subscription->id, handle, handle, 1, MQ_CLIENT_REPLAYS};
    if (client->calls->replays) {
        client->calls->settle(client, &seen, 0, 0);
    }
}

void mq_inboxes_replay(mqlab_connection *connection, struct mq_list *arrivals)
{
    struct mq_list last_first = {0};
    for (struct mq_link *link; (link = mq_list_shift(arrivals));) {
        struct mq_arrival *arrival = MQ_OWNER(link, struct mq_arrival, link);
        const mqlab_subscription *subscription =
            mq_subscription_find(connection, arrival->kept.subscription);
        if (subscription) {
            mq_inbox_note_seen(subscription, arrival->kept.handle);
            arrival->shown.redeliveries = ++arrival->kept.redeliveries;
            mq_list_insert(&last_first, NULL, link);
        } else {
            free(arrival);
        }
    }
    for (struct mq_link *link; (link = mq_list_shift(&last_first));) {
        struct mq_arrival *arrival = MQ_OWNER(link, struct mq_arrival, link);
        file(mq_subscription_find(connection, arrival->kept.subscription), NULL, arrival);
    }
    MQ_MAP_EACH(mqlab_subscription, subscription, &connection->subscriptions)
    {
        serve_receivers(subscription);
    }
}

void mq_inboxes_end(mqlab_connection *connection)
{
    MQ_MAP_EACH(mqlab_subscription, subscription, &connection->subscriptions)
    {
        for (struct usage *receiver; (receiver = first_receiver(subscription));) {
            receiver->request.call.error = connection->end;
            mq_request_finish(&receiver->request, MQLAB_CLOSED);
        }
        mq_arrivals_clear(&subscription->inbox);
    }
    mq_arrivals_clear(&connection->early);
    mq_arrivals_clear(&connection->enlisted);
}

static void time_out(void *context)
{
    struct mq_request *request = context;
    mq_error_set(&request->call.error, "no message came in time");
    mq_request_finish(request, MQLAB_TIMEOUT);
}

static bool start_receiving(struct mq_request *request)
{
    const struct usage *usage = usage_of(request);
    struct mq_env *env = request->connection->client->options.env;
    mq_timer_init(&request->call.timer, &env->process, time_out, request);
    if (usage->timeout_ms >= 0) {
        mq_timer_start(&request->call.timer, mq_env_now_ns(env) + usage->timeout_ms * MQ_MS);
    }
    mq_list_append(&usage->subscription->receivers, &request->call.link);
    serve_receivers(usage->subscription);
    return true;
}

mqlab_status mqlab_receive(mqlab_subscription *subscription, int timeout_ms,
                           mqlab_message **message)
{
    if (!message) {
        return mq_status_report(MQLAB_INVALID, "the place for the message is NULL");
    }
    struct usage usage = {.request.start = start_receiving, .timeout_ms = timeout_ms};
    mqlab_status status = perform(subscription, &usage);
    *message = usage.arrival ? &usage.arrival->shown : NULL;
    return status;
}

static bool check_settling(const struct usage *usage, struct mq_error *error)
{
    const mqlab_subscription *subscription = usage->subscription;
    const struct mq_client *client = subscription->connection->client;
    if (!usage->arrival || usage->arrival->taker != subscription->serial) {
        return MQ_FAIL(error, "the message is settled already, or is not from this subscription");
    }
    if (client->calls->has_sessions && usage->arrival->number != subscription->settled_count + 1) {
        return MQ_FAIL(error, "over mqtt, messages are acknowledged in the order of their arrival");
    }
    return mq_library_need(client, usage->verdict == MQ_CLIENT_REJECTS, MQ_CAN_REJECTS, error);
}

static bool start_settling(struct mq_request *request)
{
    const struct usage *usage = usage_of(request);
    if (!check_settling(usage, &request->call.error)) {
        return false;
    }
    mqlab_subscription *subscription = usage->subscription;
    mqlab_connection *connection = request->connection;
    struct mq_client *client = connection->client;
    struct mq_arrival *arrival = usage->arrival;
    arrival->taker = 0;
    subscription->settled_count++;
    if (arrival->number == subscription->given_count) {
        subscription->last_given.size = 0;
    }
    uint32_t transaction = usage->verdict == MQ_CLIENT_ACCEPTS ? connection->transaction : 0;
    if (transaction) {
        mq_list_append(&connection->enlisted,
                       &mq_arrival_new(&arrival->kept, &connection->conventions)->link);
    }
    struct mq_client_settlement settlement = {subscription->id, arrival->kept.handle,
                                              arrival->kept.handle, 1, usage->verdict};
    const struct mq_client_calls *calls = client->calls;
    bool is_answered = calls->settle &&
                       (!calls->confirms || (!transaction && calls->confirms(client, &settlement)));
    if (calls->settle) {
        calls->settle(client, &settlement, transaction,
                      is_answered ? mq_request_await(request) : 0);
    }
    if (!is_answered) {
        mq_request_finish(request, MQLAB_OK);
    }
    return true;
}

static mqlab_status settle(mqlab_subscription *subscription, mqlab_message *message,
                           enum mq_client_verdict verdict)
{
    struct usage usage = {.request.start = start_settling,
                          .arrival = (struct mq_arrival *)message,
                          .verdict = verdict};
    return perform(subscription, &usage);
}

mqlab_status mqlab_ack(mqlab_subscription *subscription, mqlab_message *message)
{
    return settle(subscription, message, MQ_CLIENT_ACCEPTS);
}

mqlab_status mqlab_reject(mqlab_subscription *subscription, mqlab_message *message)
{
    return settle(subscription, message, MQ_CLIENT_REJECTS);
}
