#include "broker/protocol/stomp_adapter.h"

#include <inttypes.h>

#include "broker/core/transaction.h"
#include "broker/protocol/stomp_message.h"

/* ActiveMQ's defaults. */
enum { QUEUE_PREFETCH = 1000, TOPIC_PREFETCH = 32767, DURABLE_PREFETCH = 100 };

#define HEARTBEAT_MIN_NS (50 * MQ_MS)

struct subscription {
    struct mq_map_node in_map; /* by id; a 1.0 subscription without one goes by its destination */
    struct mq_consumer *consumer;
    char *destination; /* for a browser's end, and in 1.0, where UNSUBSCRIBE may name it */
    bool has_id, cumulative;
};

struct scratch {
    struct mq_stomp_frame frame;
    struct mq_stomp_rooms rooms;
};

struct peer {
    struct mq_connection connection;
    struct mq_stomp_parser parser;
    struct mq_stomp_mapping mapping;
    struct mq_map subscriptions;
    bool connected;
    struct mq_slice failed_receipt; /* of the frame that is being refused */
};

static struct peer *peer_of(struct mq_connection *connection)
{
    return MQ_OWNER(connection, struct peer, connection);
}

static bool require(struct mq_slice value, const char *header, struct mq_error *error)
{
    return value.data || MQ_FAIL(error, "the header '%s' is missing", header);
}

static bool negotiate(struct mq_slice offered, enum mq_stomp_version *version)
{
    int best = offered.data ? -1 : MQ_STOMP_1_0;
    while (offered.data) {
        struct mq_slice word = mq_slice_trim(mq_slice_split(&offered, ','));
        if (mq_slice_take(&word, MQ_SLICE("1.")) && word.size == 1 && word.data[0] >= '0' &&
            word.data[0] <= '2') {
            best = MQ_MAX(best, word.data[0] - '0');
        }
    }
    *version = (enum mq_stomp_version)MQ_MAX(best, 0);
    return best >= 0;
}

static bool on_connect(struct peer *peer, const struct mq_stomp_frame *frame,
                       struct mq_error *error)
{
    enum mq_stomp_version version;
    int64_t sends_ns = 0;
    int64_t wants_ns = 0;
    struct mq_slice client_id = mq_stomp_find(frame, "client-id");
    if (!negotiate(mq_stomp_find(frame, "accept-version"), &version)) {
        return MQ_FAIL(error, "the supported STOMP versions are 1.0, 1.1 and 1.2");
    }
    if (version != MQ_STOMP_1_0 &&
        !mq_stomp_read_heartbeat(mq_stomp_find(frame, "heart-beat"), &sends_ns, &wants_ns)) {
        return MQ_FAIL(error, "the header heart-beat must be two numbers, such as 10000,10000");
    }
    struct mq_greeting greeting = {
        .user = mq_connection_log_in(&peer->connection, mq_stomp_find(frame, "login"),
                                     mq_stomp_find(frame, "passcode"), error),
        .client_id = client_id};
    if (!greeting.user || !mq_session_open(&peer->connection.session, &greeting, error)) {
        return false;
    }
    sends_ns = sends_ns ? MQ_MAX(sends_ns, HEARTBEAT_MIN_NS) : 0;
    wants_ns = wants_ns ? MQ_MAX(wants_ns, HEARTBEAT_MIN_NS) : 0;
    /* A margin both ways, for timers and networks that run late. */
    mq_connection_greeted(&peer->connection, wants_ns - wants_ns / 10, sends_ns + sends_ns / 2);
    peer->connected = true;
    peer->parser.body_bytes_max = (size_t)peer->connection.owner->core->settings->message_bytes_max;
    peer->parser.version = peer->mapping.version = version;

    struct mq_buffer *reply = mq_connection_reply(&peer->connection);
    mq_buffer_printf(reply,
                     "CONNECTED\nversion:1.%d\nserver:mqlab/" MQ_VERSION "\nheart-beat:%" PRId64
                     ",%" PRId64 "\n",
                     (int)version, wants_ns / MQ_MS, sends_ns / MQ_MS);
    mq_stomp_put(reply, MQ_STOMP_1_0, "session",
                 client_id.size ? client_id : mq_session_name(&peer->connection.session));
    mq_stomp_put_body(reply, MQ_SLICE(""), false);
    mq_connection_replied(&peer->connection, reply);
    return true;
}

/* `*transaction` is NULL if the frame names none. */
static bool read_transaction(struct peer *peer, const struct mq_stomp_frame *frame,
                             struct mq_transaction **transaction, struct mq_error *error)
{
    struct mq_slice name = frame->known[MQ_STOMP_TRANSACTION];
    *transaction = name.data ? mq_transaction_find(&peer->connection.session, name, error) : NULL;
    return *transaction || !name.data;
}

static bool on_send(struct peer *peer, const struct mq_stomp_frame *frame, struct mq_error *error)
{
    struct mq_transaction *transaction = NULL;
    struct mq_draft draft;
    if (!require(frame->known[MQ_STOMP_DESTINATION], "destination", error) ||
        !read_transaction(peer, frame, &transaction, error) ||
        !mq_stomp_read_send(&peer->mapping, frame, &draft, error)) {
        return false;
    }
    enum mq_admission admission = mq_send(&peer->connection.session, &draft,
                                          frame->known[MQ_STOMP_DEDUP_ID], transaction, error);
    return admission == MQ_ADMITTED || mq_connection_stall(&peer->connection, admission);
}

static bool is_set(const struct mq_stomp_frame *frame, const char *header)
{
    return mq_slice_equal_ignoring_case(mq_stomp_find(frame, header), "true");
}

/* An absent header leaves `*number` as it is. */
static bool read_integer(const struct mq_stomp_frame *frame, const char *header, int64_t least,
                         int64_t *number, struct mq_error *error)
{
    struct mq_slice text = mq_stomp_find(frame, header);
    return !text.data || (mq_slice_to_integer(text, number) && *number >= least) ||
           MQ_FAIL(error, "%s must be a whole number from %d up, not '%.*s'", header, (int)least,
                   MQ_SHOW(text));
}

static bool read_terms(const struct mq_stomp_frame *frame, struct mq_subscribe *request,
                       bool *cumulative, struct mq_error *error)
{
    struct mq_slice mode = frame->known[MQ_STOMP_ACK_TOKEN];
    *cumulative = mq_slice_equal(mode, MQ_SLICE("client"));
    request->acknowledges = *cumulative || mq_slice_equal(mode, MQ_SLICE("client-individual"));
    if (mode.data && !request->acknowledges && !mq_slice_equal(mode, MQ_SLICE("auto"))) {
        return MQ_FAIL(error,
                       "the header ack must be auto, client or client-individual, not '%.*s'",
                       MQ_SHOW(mode));
    }
    request->selector = mq_slice_trim(mq_stomp_find(frame, "selector"));
    request->convert_text = true;
    request->durable_name = mq_stomp_find(frame, "activemq.subscriptionName");
    request->exclusive = is_set(frame, "activemq.exclusive");
    request->no_local = is_set(frame, "activemq.noLocal");
    request->browses = is_set(frame, "browser");
    request->retroactive = is_set(frame, "activemq.retroactive");

    int64_t priority = 0;
    int64_t prefetch = request->durable_name.size              ? DURABLE_PREFETCH
                       : mq_address_is_topic(request->address) ? TOPIC_PREFETCH
                                                               : QUEUE_PREFETCH;
    if (!read_integer(frame, "activemq.prefetchSize", 0, &prefetch, error) ||
        !read_integer(frame, "activemq.priority", INT8_MIN, &priority, error)) {
        return false;
    }
    request->prefetch = (uint32_t)MQ_MIN(MQ_MAX(prefetch, 1), UINT32_MAX);
    request->priority = (int8_t)MQ_MIN(priority, INT8_MAX);
    return true;
}

static bool on_subscribe(struct peer *peer, const struct mq_stomp_frame *frame,
                         struct mq_error *error)
{
    struct mq_slice destination = frame->known[MQ_STOMP_DESTINATION];
    struct mq_slice id = mq_stomp_find(frame, "id");
    struct mq_slice key = id.data ? id : destination;
    bool old = peer->mapping.version == MQ_STOMP_1_0;
    struct mq_subscribe request = {0};
    bool cumulative = false;
    if (!require(destination, "destination", error) || (!old && !require(id, "id", error)) ||
        !mq_stomp_read_address(&peer->mapping, MQ_PART_DESTINATION, destination, &request.address,
                               error) ||
        !read_terms(frame, &request, &cumulative, error)) {
        return false;
    }
    if (mq_map_find(&peer->subscriptions, key)) {
        return MQ_FAIL(error, "the subscription '%.*s' already exists", MQ_SHOW(key));
    }
    if (mq_map_count(&peer->subscriptions) == MQ_LINKS_MAX || id.size > MQ_NAME_BYTES_MAX) {
        return MQ_FAIL(error, "a connection may have %d subscriptions, with ids of up to %d bytes",
                       MQ_LINKS_MAX, MQ_NAME_BYTES_MAX);
    }
    struct subscription *subscription =
        mq_map_insert(&peer->subscriptions, key, sizeof *subscription);
    subscription->has_id = id.data;
    subscription->cumulative = cumulative;
    subscription->destination = old || request.browses ? mq_slice_copy(destination) : NULL;
    request.context = subscription;
    subscription->consumer = mq_consumer_new(&peer->connection.session, &request, error);
    if (subscription->consumer && request.browses) {
        mq_consumer_ask(subscription->consumer);
    }
    return subscription->consumer;
}

static struct subscription *subscription_to(struct peer *peer, struct mq_slice destination)
{
    MQ_MAP_EACH(struct subscription, subscription, &peer->subscriptions)
    {
        if (mq_slice_equal(mq_slice_of(subscription->destination), destination)) {
            return subscription;
        }
    }
    return NULL;
}

static bool on_unsubscribe(struct peer *peer, const struct mq_stomp_frame *frame,
                           struct mq_error *error)
{
    struct mq_slice id = mq_stomp_find(frame, "id");
    struct mq_slice durable_name = mq_stomp_find(frame, "activemq.subscriptionName");
    struct subscription *subscription = NULL;
    if (id.data) {
        subscription = mq_map_find(&peer->subscriptions, id);
    } else if (peer->mapping.version == MQ_STOMP_1_0 && frame->known[MQ_STOMP_DESTINATION].data) {
        id = frame->known[MQ_STOMP_DESTINATION];
        subscription = subscription_to(peer, id);
    } else if (!durable_name.size) {
        return require(id, "id", error);
    }
    if (subscription) {
        mq_consumer_close(subscription->consumer, false);
        free(subscription->destination);
        mq_map_delete(&peer->subscriptions, &subscription->in_map);
    }
    if (durable_name.size) {
        return mq_session_delete_durable(&peer->connection.session, durable_name, error);
    }
    return subscription || MQ_FAIL(error, "there is no subscription '%.*s'", MQ_SHOW(id));
}

/* 1.2 acknowledges by our token, "tag-subscription"; earlier versions by the message's id. Many
 * libraries put the message's id in 1.2's header too, so both are taken anywhere. */
static struct subscription *find_delivery(struct peer *peer, struct mq_slice token,
                                          struct mq_slice subscription_id, uint64_t *tag)
{
    struct mq_slice rest = token;
    if (mq_slice_to_number(mq_slice_split(&rest, '-'), tag)) {
        return mq_map_find(&peer->subscriptions, rest);
    }
    struct subscription *named =
        subscription_id.data ? mq_map_find(&peer->subscriptions, subscription_id) : NULL;
    if (named) {
        *tag = mq_holding_tag_of(named->consumer, token, 0);
        return named;
    }
    MQ_MAP_EACH(struct subscription, subscription, &peer->subscriptions)
    {
        *tag = mq_holding_tag_of(subscription->consumer, token, 0);
        if (*tag) {
            return subscription;
        }
    }
    return NULL;
}

static bool on_ack(struct peer *peer, const struct mq_stomp_frame *frame, struct mq_error *error)
{
    struct mq_slice message_id = frame->known[MQ_STOMP_MESSAGE_ID];
    bool by_token = peer->mapping.version == MQ_STOMP_1_2;
    struct mq_slice token = by_token ? mq_stomp_find(frame, "id") : message_id;
    struct mq_transaction *transaction = NULL;
    if (!require(token, by_token ? "id" : "message-id", error) ||
        !read_transaction(peer, frame, &transaction, error)) {
        return false;
    }
    uint64_t tag = 0;
    const struct subscription *subscription =
        find_delivery(peer, token, frame->known[MQ_STOMP_SUBSCRIPTION], &tag);
    struct mq_ack ack = {.first_tag = subscription && subscription->cumulative ? 0 : tag,
                         .last_tag = tag,
                         .outcome = frame->command == MQ_STOMP_NACK ? MQ_REJECTED : MQ_CONSUMED};
    return (subscription && (subscription->consumer->browses ||
                             mq_holding_acknowledge(subscription->consumer, &ack, transaction))) ||
           MQ_FAIL(error, "'%.*s' is not awaiting an acknowledgement on this connection",
                   MQ_SHOW(token));
}

static bool on_transaction(struct peer *peer, const struct mq_stomp_frame *frame,
                           struct mq_error *error)
{
    struct mq_session *session = &peer->connection.session;
    struct mq_slice name = frame->known[MQ_STOMP_TRANSACTION];
    if (!require(name, "transaction", error)) {
        return false;
    }
    if (frame->command == MQ_STOMP_BEGIN) {
        return mq_transaction_begin(session, name, error);
    }
    struct mq_transaction *transaction = mq_transaction_find(session, name, error);
    if (!transaction) {
        return false;
    }
    if (frame->command == MQ_STOMP_COMMIT) {
        return mq_transaction_commit(transaction, error);
    }
    mq_transaction_roll_back(transaction);
    return true;
}

static bool perform(struct peer *peer, const struct mq_stomp_frame *frame, struct mq_error *error)
{
    bool greeting = frame->command == MQ_STOMP_CONNECT || frame->command == MQ_STOMP_STOMP;
    if (greeting == peer->connected) {
        return MQ_FAIL(error, greeting ? "the client is already connected"
                                       : "the first frame must be CONNECT");
    }
    switch (frame->command) {
    case MQ_STOMP_CONNECT:
    case MQ_STOMP_STOMP:
        return on_connect(peer, frame, error);
    case MQ_STOMP_SEND:
        return on_send(peer, frame, error);
    case MQ_STOMP_SUBSCRIBE:
        return on_subscribe(peer, frame, error);
    case MQ_STOMP_UNSUBSCRIBE:
        return on_unsubscribe(peer, frame, error);
    case MQ_STOMP_ACK:
    case MQ_STOMP_NACK:
        return on_ack(peer, frame, error);
    case MQ_STOMP_BEGIN:
    case MQ_STOMP_COMMIT:
    case MQ_STOMP_ABORT:
        return on_transaction(peer, frame, error);
    case MQ_STOMP_DISCONNECT:
        return true;
    default:
        return MQ_FAIL(error, "only a broker sends that frame");
    }
}

static void confirm(struct peer *peer, struct mq_slice receipt)
{
    struct mq_buffer *reply = mq_connection_reply(&peer->connection);
    mq_buffer_add_text(reply, "RECEIPT\n");
    mq_stomp_put(reply, peer->mapping.version, "receipt-id", receipt);
    mq_stomp_put_body(reply, MQ_SLICE(""), false);
    mq_connection_replied(&peer->connection, reply);
}

static size_t receive(struct mq_connection *connection, struct mq_slice bytes)
{
    struct peer *peer = peer_of(connection);
    struct mq_stomp_frame *frame = &((struct scratch *)connection->scratch)->frame;
    struct mq_slice rest = bytes;
    struct mq_error error;
    while (!connection->closing) {
        struct mq_slice before = rest;
        enum mq_stomp_result result = mq_stomp_parse(&peer->parser, &rest, frame, &error);
        if (result == MQ_STOMP_INCOMPLETE) {
            return bytes.size - rest.size;
        }
        struct mq_slice receipt = frame->known[MQ_STOMP_RECEIPT_WANTED];
        if (result == MQ_STOMP_MALFORMED || !perform(peer, frame, &error)) {
            peer->failed_receipt = receipt;
            mq_connection_refuse(connection, error.message);
            break;
        }
        if (connection->stream->held) {
            return bytes.size - before.size;
        }
        if (receipt.data && frame->command != MQ_STOMP_CONNECT &&
            frame->command != MQ_STOMP_STOMP) {
            confirm(peer, receipt);
        }
        if (frame->command == MQ_STOMP_DISCONNECT) {
            mq_connection_close(connection, false);
        }
    }
    return bytes.size;
}

static void deliver(struct mq_connection *connection, const struct mq_delivery *delivery)
{
    struct peer *peer = peer_of(connection);
    const struct subscription *subscription = delivery->consumer_context;
    struct mq_buffer *output = &connection->stream->output;
    enum mq_stomp_version version = peer->mapping.version;
    struct mq_slice id = mq_map_key(&subscription->in_map);
    mq_buffer_add_text(output, "MESSAGE\n");
    if (subscription->has_id) {
        mq_stomp_put(output, version, "subscription", id);
    }
    if (version == MQ_STOMP_1_2 &&
        (subscription->consumer->acknowledges || subscription->consumer->browses)) {
        mq_buffer_add_text(output, "ack:");
        mq_buffer_add_number(output, delivery->tag);
        mq_buffer_add_byte(output, '-');
        mq_stomp_put_text(output, version, id);
        mq_buffer_add_byte(output, '\n');
    }
    mq_stomp_put_message(&peer->mapping, output, delivery);
}

static void end_browse(struct mq_connection *connection, void *consumer_context)
{
    const struct subscription *subscription = consumer_context;
    struct mq_buffer *output = &connection->stream->output;
    enum mq_stomp_version version = peer_of(connection)->mapping.version;
    mq_consumer_grant(subscription->consumer, 0);
    mq_buffer_add_text(output, "MESSAGE\nbrowser:end\nmessage-id:0\n");
    mq_stomp_put(output, version, "subscription", mq_map_key(&subscription->in_map));
    mq_stomp_put(output, version, "destination", mq_slice_of(subscription->destination));
    mq_stomp_put_body(output, MQ_SLICE(""), false);
}

static void put_heartbeat(struct mq_connection *connection, struct mq_buffer *output)
{
    (void)connection;
    mq_buffer_add_byte(output, '\n');
}

static void put_error(struct mq_connection *connection, struct mq_buffer *output,
                      const char *reason)
{
    struct peer *peer = peer_of(connection);
    mq_buffer_add_text(output, peer->connected ? "ERROR\n" : "ERROR\nversion:1.0,1.1,1.2\n");
    mq_stomp_put(output, peer->mapping.version, "message", mq_slice_of(reason));
    mq_stomp_put(output, peer->mapping.version, "receipt-id", peer->failed_receipt);
    mq_buffer_add_text(output, "content-type:text/plain\n");
    mq_stomp_put_body(output, mq_slice_of(reason), true);
}

static void fini(struct mq_connection *connection)
{
    struct peer *peer = peer_of(connection);
    MQ_MAP_EACH(struct subscription, subscription, &peer->subscriptions)
    {
        free(subscription->destination);
    }
    mq_map_clear(&peer->subscriptions);
}

static void start(struct mq_connection *connection)
{
    struct peer *peer = peer_of(connection);
    peer->parser.body_bytes_max = MQ_GREETING_BYTES_MAX;
    peer->mapping.session = &connection->session;
    peer->mapping.rooms = &((struct scratch *)connection->scratch)->rooms;
}

static void scratch_fini(void *memory)
{
    struct scratch *scratch = memory;
    mq_stomp_frame_fini(&scratch->frame);
    mq_stomp_rooms_fini(&scratch->rooms);
}

const struct mq_adapter mq_stomp_adapter = {
    .peer_bytes = sizeof(struct peer),
    .scratch_bytes = sizeof(struct scratch),
    .start = start,
    .receive = receive,
    .deliver = deliver,
    .idle = end_browse,
    .put_heartbeat = put_heartbeat,
    .put_error = put_error,
    .fini = fini,
    .scratch_fini = scratch_fini,
};
