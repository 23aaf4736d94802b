#include "library/subscription.h"

#include "broker/selector/selector.h"

enum { UNASKED_BYTES_MAX = 64 << 20, PREFETCH_MAX = 32767 };

struct mqlab_subscription {
    struct mq_map_node in_map;
    mqlab_connection *connection;
    uint32_t id;
    uint64_t serial; /* tells it from those of other connections, and from freed ones */
    char *durable_name;
    struct mq_list inbox, receivers; /* one of them is empty */
    size_t inbox_bytes;
    uint64_t given_count, settled_count;
    struct mq_buffer last_given; /* its handle, until it is settled */
};

struct subscribing {
    struct mq_request request;
    const char *destination;
    const mqlab_subscribe_options *options;
    mqlab_subscription *subscription;
};

/* The other calls on a subscription. */
struct usage {
    struct mq_request request;
    mqlab_subscription *subscription;
    struct mq_arrival *arrival;
    int timeout_ms;
    enum mq_client_verdict verdict;
    bool deletes;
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

static mqlab_subscription *find(mqlab_connection *connection, uint32_t id)
{
    return mq_map_find(&connection->subscriptions, MQ_KEY(id));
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

void mq_subscriptions_take(void *context, const struct mq_client_message *message)
{
    mqlab_connection *connection = context;
    mqlab_subscription *subscription = find(connection, message->subscription);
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

/* Tells a broker that counts deliveries that the application has had this one. */
static void note_seen(const mqlab_subscription *subscription, struct mq_slice handle)
{
    struct mq_client *client = subscription->connection->client;
    struct mq_client_settlement seen = {subscription->id, handle, handle, 1, MQ_CLIENT_REPLAYS};
    if (client->calls->replays) {
        client->calls->settle(client, &seen, 0, 0);
    }
}

void mq_subscriptions_replay(mqlab_connection *connection, struct mq_list *arrivals)
{
    MQ_LIST_EACH(struct mq_arrival, arrival, arrivals, link)
    {
        const mqlab_subscription *subscription = find(connection, arrival->kept.subscription);
        if (subscription) {
            note_seen(subscription, arrival->kept.handle);
        }
    }
    while (arrivals->last) {
        struct mq_arrival *arrival = MQ_OWNER(arrivals->last, struct mq_arrival, link);
        mqlab_subscription *subscription = find(connection, arrival->kept.subscription);
        mq_list_remove(&arrival->link);
        if (subscription) {
            arrival->shown.redeliveries = ++arrival->kept.redeliveries;
            file(subscription, NULL, arrival);
        } else {
            free(arrival);
        }
    }
    MQ_MAP_EACH(mqlab_subscription, subscription, &connection->subscriptions)
    {
        serve_receivers(subscription);
    }
}

void mq_subscriptions_end(mqlab_connection *connection)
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

static void free_subscription(mqlab_subscription *subscription)
{
    struct mq_client *client = subscription->connection->client;
    if (client && client->calls->forget) {
        client->calls->forget(client, subscription->id);
    }
    mq_arrivals_clear(&subscription->inbox);
    mq_buffer_fini(&subscription->last_given);
    free(subscription->durable_name);
    mq_map_delete(&subscription->connection->subscriptions, &subscription->in_map);
}

void mq_subscriptions_free(mqlab_connection *connection)
{
    MQ_MAP_EACH(mqlab_subscription, subscription, &connection->subscriptions)
    {
        free_subscription(subscription);
    }
}

/* Here, since most brokers end the connection over a mistake. */
static bool check_terms(const mqlab_connection *connection,
                        const struct mq_client_subscription *terms, struct mq_error *error)
{
    const struct mq_client *client = connection->client;
    if (!mq_library_need(client, terms->selector, MQ_CAN_SELECTORS, error) ||
        !mq_library_need(client, terms->durable_name, MQ_CAN_DURABLE, error)) {
        return false;
    }
    if (terms->prefetch > PREFETCH_MAX) {
        return MQ_FAIL(error, "`prefetch` is 1 to %d, or 0 for the usual one", PREFETCH_MAX);
    }
    if (terms->durable_name && (!terms->durable_name[0] || !connection->client_id ||
                                terms->destination.kind != MQ_ADDRESS_TOPIC)) {
        return MQ_FAIL(error, "a durable subscription needs a name, a topic, and a `client_id`");
    }
    if (client->calls->has_sessions &&
        (connection->has_subscribed || (connection->client_id && !terms->durable_name))) {
        return MQ_FAIL(error, "a connection over mqtt can subscribe once, and with a `client_id` "
                              "only durably");
    }
    if (!terms->selector) {
        return true;
    }
    struct mq_selector *selector = mq_selector_new(mq_slice_of(terms->selector), false, error);
    if (!selector) {
        return false;
    }
    mq_selector_free(selector);
    return true;
}

static bool start_subscribing(struct mq_request *request)
{
    struct subscribing *subscribing = MQ_OWNER(request, struct subscribing, request);
    const mqlab_subscribe_options *options = subscribing->options;
    mqlab_connection *connection = request->connection;
    struct mq_client *client = connection->client;
    struct mq_client_subscription terms = {
        .id = mq_connection_next_number(connection),
        .acks = MQ_ACKS_EACH,
        .prefetch = options->prefetch ? (uint32_t)options->prefetch : MQ_USUAL_PREFETCH,
        .selector = mq_slice_trim(mq_slice_of(options->selector ? options->selector : "")).size
                        ? options->selector
                        : NULL,
        .durable_name = options->durable,
    };
    if (!mq_library_read_address(client, subscribing->destination, true, &terms.destination,
                                 &request->call.error) ||
        !check_terms(connection, &terms, &request->call.error)) {
        return false;
    }
    while (find(connection, terms.id)) { /* the numbers have gone round */
        terms.id = mq_connection_next_number(connection);
    }
    mqlab_subscription *subscription = subscribing->subscription =
        mq_map_insert(&connection->subscriptions, MQ_KEY(terms.id), sizeof *subscription);
    subscription->connection = connection;
    subscription->id = terms.id;
    subscription->serial = mq_random_next(&client->options.env->random) | 1;
    subscription->durable_name = options->durable ? mq_format("%s", options->durable) : NULL;
    connection->has_subscribed = true;
    for (struct mq_link *link; (link = mq_list_shift(&connection->early));) {
        file(subscription, subscription->inbox.last, MQ_OWNER(link, struct mq_arrival, link));
    }
    client->calls->subscribe(client, &terms, mq_request_await(request));
    return true;
}

static void conclude_subscribing(struct mq_request *request, mqlab_status status)
{
    struct subscribing *subscribing = MQ_OWNER(request, struct subscribing, request);
    if (status != MQLAB_OK && subscribing->subscription) {
        free_subscription(subscribing->subscription);
        subscribing->subscription = NULL;
    }
}

mqlab_subscription *mqlab_subscribe(mqlab_connection *connection, const char *destination,
                                    const mqlab_subscribe_options *options)
{
    struct subscribing subscribing = {
        .request = {.start = start_subscribing, .conclude = conclude_subscribing},
        .destination = destination,
        .options = options ? options : &(mqlab_subscribe_options){0}};
    mq_request_perform(connection, &subscribing.request);
    return subscribing.subscription;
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

static bool start_leaving(struct mq_request *request)
{
    const struct usage *usage = usage_of(request);
    const mqlab_subscription *subscription = usage->subscription;
    struct mq_client *client = request->connection->client;
    if (subscription->last_given.size) {
        note_seen(subscription, mq_buffer_slice(&subscription->last_given));
    }
    client->calls->unsubscribe(client, subscription->id,
                               usage->deletes ? subscription->durable_name : NULL,
                               mq_request_await(request));
    return true;
}

static void conclude_leaving(struct mq_request *request, mqlab_status status)
{
    (void)status;
    free_subscription(usage_of(request)->subscription);
}

static mqlab_status leave(mqlab_subscription *subscription, bool deletes)
{
    struct usage usage = {.request = {.start = start_leaving, .conclude = conclude_leaving},
                          .deletes = deletes};
    return perform(subscription, &usage);
}

mqlab_status mqlab_unsubscribe(mqlab_subscription *subscription)
{
    return leave(subscription, false);
}

mqlab_status mqlab_unsubscribe_for_good(mqlab_subscription *subscription)
{
    return leave(subscription, true);
}
