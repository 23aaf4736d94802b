#include "broker/admin/clients.h"

#include "broker/admin/subscribers.h"
#include "broker/core/dispatch.h"
#include "broker/core/holding.h"
#include "broker/core/mailbox.h"
#include "broker/protocol/rest_api.h"

static void describe_session(struct mq_buffer *json, const struct mq_session *session)
{
    mq_write_any_text(json, "client_id", mq_session_client_id(session));
    mq_write_any_text(json, "user", session->user ? mq_user_name(session->user) : MQ_SLICE(""));
}

/* A browser keeps half a dozen connections for the console, and they are no clients. */
static bool is_listed(struct mq_connection *connection)
{
    bool is_http = connection->adapter == connection->owner->adapters[MQ_PROTOCOL_REST];
    const struct mq_http_route *route = is_http ? mq_http_peer_of(connection)->route : NULL;
    return !connection->closing && (!route || route->serve == mq_rest_serve_message);
}

int64_t mq_clients_count(const struct mq_connections *connections)
{
    int64_t count = 0;
    MQ_LIST_EACH(struct mq_connection, connection, &connections->all, link)
    {
        count += is_listed(connection);
    }
    return count;
}

static bool gather_connections(struct mq_listing *listing)
{
    struct mq_request *request = listing->request;
    bool is_operator = mq_request_is_operator(request);
    uint64_t number = 0;
    if (!mq_request_optional_id(request, "id", &number)) {
        return false;
    }
    MQ_LIST_EACH(struct mq_connection, connection, &request->peer->connection.owner->all, link)
    {
        const struct mq_session *session = &connection->session;
        if (is_listed(connection) && (!number || session->number == number) &&
            (is_operator || session->user == request->session->user)) {
            mq_listing_offer(listing, connection,
                             session->client_id ? mq_session_client_id(session)
                                                : mq_session_name(session));
        }
    }
    return true;
}

static const struct mq_figure connection_figures[] = {
    {.name = "opened_ms"}, {.name = "consumers"}, {.name = "held"}, {.name = "unsent_bytes"}, {0}};

static void measure_connection(const struct mq_request *request, const void *item, int64_t *figures)
{
    const struct mq_connection *connection = item;
    const struct mq_mailbox *mailbox = connection->session.mailbox;
    figures[0] = (connection->opened_ns + request->core->env->wall_offset_ns) / MQ_MS;
    figures[2] = mailbox ? (int64_t)mailbox->outgoing.all.count : 0;
    MQ_LIST_EACH(struct mq_consumer, consumer, &connection->session.consumers, in_session)
    {
        figures[1]++;
        figures[2] += (int64_t)consumer->live_count;
    }
    figures[3] = (int64_t)mq_stream_backlog_bytes(connection->stream);
}

static void describe_connection(struct mq_request *request, const void *item)
{
    const struct mq_connection *connection = item;
    struct mq_buffer *json = &request->json;
    const char *protocol = "link";
    for (int i = 0; i < MQ_PROTOCOL_COUNT; i++) {
        protocol =
            connection->adapter == connection->owner->adapters[i] ? mq_protocol_names[i] : protocol;
    }
    mq_request_write_id(request, "id", &connection->session.number, 1);
    describe_session(json, &connection->session);
    mq_write_word(json, "protocol", protocol);
    mq_write_any_text(json, "address", mq_slice_of(connection->stream->remote));
    mq_write_flag(json, "blocked", connection->stalled_since_ns != MQ_NEVER);
}

const struct mq_list_kind mq_connection_list = {connection_figures, gather_connections,
                                                measure_connection, describe_connection, NULL};

bool mq_admin_close_connection(struct mq_request *request)
{
    uint64_t number = 0;
    if (!mq_request_demand_operator(request) || !mq_request_id(request, "connection", &number, 1)) {
        return false;
    }
    MQ_LIST_EACH(struct mq_connection, connection, &request->peer->connection.owner->all, link)
    {
        if (connection->session.number == number && is_listed(connection)) {
            mq_session_evict(&connection->session, "an administrator closed the connection");
            return true;
        }
    }
    return MQ_REFUSE(&request->error, NO_DESTINATION, "there is no such connection");
}

/* A consumer is listed once for each of its taps. */
static void offer_taps(struct mq_listing *listing, const struct mq_queue *queue,
                       uint64_t session_number)
{
    const struct mq_request *request = listing->request;
    if (!queue || !queue->taps.first) {
        return;
    }
    const struct mq_destination *destination = queue->destination;
    bool sees_all =
        destination ? mq_request_may(request, MQ_RIGHT_ADMIN, mq_destination_address(destination))
                    : mq_subscriber_allows(request, queue, MQ_RIGHT_ADMIN);
    MQ_LIST_EACH(struct mq_tap, tap, &queue->taps, in_queue)
    {
        const struct mq_session *session = tap->consumer->session;
        if ((!session_number || session->number == session_number) &&
            (sees_all || session->user == request->session->user)) {
            mq_listing_offer(listing, tap,
                             destination ? mq_map_key(&queue->in_map) : mq_subscriber_name(queue));
        }
    }
}

static bool gather_consumers(struct mq_listing *listing)
{
    struct mq_request *request = listing->request;
    const struct mq_core *core = request->core;
    struct mq_address address = {0};
    uint64_t session_number = 0;
    uint64_t subscriber = 0;
    bool with_advisories = false;
    if (!mq_request_flag(request, "advisory", &with_advisories) ||
        !mq_request_optional_id(request, "connection", &session_number) ||
        !mq_request_optional_id(request, "subscriber", &subscriber) ||
        (mq_request_text(request, "queue").data &&
         !mq_request_address(request, MQ_ADDRESS_QUEUE, &address))) {
        return false;
    }
    if (address.kind) {
        offer_taps(listing, mq_queue_find(core, address), session_number);
        return true;
    }
    const struct mq_map *maps[] = {&core->queues, &core->temporaries};
    for (size_t i = 0; i < MQ_COUNT(maps) && !subscriber; i++) {
        MQ_MAP_EACH(struct mq_queue, queue, maps[i])
        {
            offer_taps(listing, queue, session_number);
        }
    }
    MQ_LIST_EACH(struct mq_queue, queue, &core->subscribers, in_subscribers)
    {
        if ((!subscriber || queue->number == subscriber) &&
            mq_subscriber_is_listed(queue, with_advisories || subscriber)) {
            offer_taps(listing, queue, session_number);
        }
    }
    return true;
}

static const struct mq_figure consumer_figures[] = {{.name = "held"}, {.name = "prefetch"}, {0}};

/* An MQTT client holds flights, within one window for all its consumers. */
static void measure_consumer(const struct mq_request *request, const void *item, int64_t *figures)
{
    const struct mq_tap *tap = item;
    const struct mq_consumer *consumer = tap->consumer;
    const struct mq_mailbox *mailbox = consumer->session->mailbox;
    (void)request;
    figures[0] = (int64_t)(mailbox ? mq_flights_count_on(mailbox, tap->queue) : tap->held_count);
    figures[1] = mailbox                  ? (int64_t)mailbox->window
                 : consumer->acknowledges ? (int64_t)consumer->prefetch
                                          : -1;
}

static struct mq_slice oldest_held(const struct mq_tap *tap, char room[MQ_ID_TEXT_BYTES])
{
    for (size_t i = 0; tap->held_count && i < tap->consumer->held.count; i++) {
        const struct mq_held *held = &tap->consumer->held.items[i];
        if (held->entry && held->tap == tap) {
            return mq_message_id(held->entry->message, room);
        }
    }
    return (struct mq_slice){0};
}

static void describe_consumer(struct mq_request *request, const void *item)
{
    const struct mq_tap *tap = item;
    const struct mq_consumer *consumer = tap->consumer;
    const struct mq_mailbox *mailbox = consumer->session->mailbox;
    struct mq_buffer *json = &request->json;
    char room[MQ_ID_TEXT_BYTES];
    if (!tap->queue->destination) {
        mq_write_null(json, "queue");
        mq_request_write_id(request, "subscriber", &tap->queue->number, 1);
    } else {
        if (tap->queue->role == MQ_QUEUE_TEMPORARY) {
            mq_write_address(json, "queue", mq_destination_address(tap->queue->destination));
        } else {
            mq_write_text(json, "queue", mq_map_key(&tap->queue->in_map));
        }
        mq_write_null(json, "subscriber");
    }
    if (consumer->is_proxy) {
        mq_write_null(json, "connection");
    } else {
        mq_request_write_id(request, "connection", &consumer->session->number, 1);
    }
    describe_session(json, consumer->session);
    mq_write_any_text(json, "selector", mq_buffer_slice(&consumer->selector));
    mq_write_text(json, "oldest_held", oldest_held(tap, room));
    mq_write_flag(json, "full",
                  mailbox ? mailbox->sent_count >= mailbox->window
                          : consumer->filling_count >= consumer->prefetch);
    mq_write_flag(json, "exclusive", consumer->exclusive);
    mq_write_flag(json, "browser", consumer->browses);
    mq_write_number(json, "priority", consumer->priority);
    mq_write_flag(json, "remote", consumer->is_proxy);
}

const struct mq_list_kind mq_consumer_list = {consumer_figures, gather_consumers, measure_consumer,
                                              describe_consumer, NULL};
