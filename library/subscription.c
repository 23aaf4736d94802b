#include "library/subscription.h"

#include "broker/selector/selector.h"
#include "library/inbox.h"

enum { PREFETCH_MAX = 32767 };

struct subscribing {
    struct mq_request request;
    const char *destination;
    const mqlab_subscribe_options *options;
    mqlab_subscription *subscription;
};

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
    while (mq_subscription_find(connection, terms.id)) { /* the numbers have gone round */
        terms.id = mq_connection_next_number(connection);
    }
    mqlab_subscription *subscription = subscribing->subscription =
        mq_map_insert(&connection->subscriptions, MQ_KEY(terms.id), sizeof *subscription);
    subscription->connection = connection;
    subscription->id = terms.id;
    subscription->serial = mq_random_next(&client->options.env->random) | 1;
    subscription->durable_name = options->durable ? mq_format("%s", options->durable) : NULL;
    connection->has_subscribed = true;
    mq_inbox_take_early(subscription);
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

struct leaving {
    struct mq_request request;
    mqlab_subscription *subscription;
    bool deletes;
};

static bool start_leaving(struct mq_request *request)
{
    const struct leaving *leaving = MQ_OWNER(request, struct leaving, request);
    const mqlab_subscription *subscription = leaving->subscription;
    struct mq_client *client = request->connection->client;
    if (subscription->last_given.size) {
        mq_inbox_note_seen(subscription, mq_buffer_slice(&subscription->last_given));
    }
    client->calls->unsubscribe(client, subscription->id,
                               leaving->deletes ? subscription->durable_name : NULL,
                               mq_request_await(request));
    return true;
}

static void conclude_leaving(struct mq_request *request, mqlab_status status)
{
    (void)status;
    free_subscription(MQ_OWNER(request, struct leaving, request)->subscription);
}

static mqlab_status leave(mqlab_subscription *subscription, bool deletes)
{
    struct leaving leaving = {
        {.start = start_leaving, .conclude = conclude_leaving}, subscription, deletes};
    return mq_request_perform(subscription ? subscription->connection : NULL, &leaving.request);
}

mqlab_status mqlab_unsubscribe(mqlab_subscription *subscription)
{
    return leave(subscription, false);
}

mqlab_status mqlab_unsubscribe_for_good(mqlab_subscription *subscription)
{
    return leave(subscription, true);
}
