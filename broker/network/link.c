#include "broker/network/link.h"

#include "broker/core/holding.h"
#include "broker/network/hello.h"
#include "broker/network/parcel.h"
#include "broker/network/survey.h"

#define REWIND_MIN_NS (5 * MQ_MS)
#define REWIND_MAX_NS (200 * MQ_MS)

enum { PILED_BYTES_MAX = 64 << 20 };

static struct mq_broker_link *link_of(struct mq_connection *connection)
{
    return MQ_OWNER(connection, struct mq_broker_link, connection);
}

static struct mq_consumer *consumer_of(const struct mq_broker_link *link)
{
    return MQ_LINKED(link->connection.session.consumers.first, struct mq_consumer, in_session);
}

/* Adverts must go in order and ahead of parcels, so they cannot wait for a link to drain. One that
 * falls too far behind is ended instead, and the next begins with only the latest of each. */
void mq_link_send(struct mq_broker_link *link, enum mq_frame_type type, struct mq_slice payload)
{
    struct mq_stream *stream = link->connection.stream;
    if (link->connection.closing) {
        return;
    }
    bool is_behind = mq_stream_backlog_bytes(stream) >= MQ_STREAM_BACKLOG_BYTES;
    link->piled_bytes = is_behind ? link->piled_bytes + payload.size : 0;
    mq_frame_put(&stream->output, type, payload);
    mq_stream_send(stream);
    if (link->piled_bytes > PILED_BYTES_MAX) {
        mq_session_evict(&link->connection.session,
                         "the link is too slow for the network's adverts");
    }
}

void mq_links_flood(struct mq_network *network, enum mq_frame_type type, struct mq_slice payload,
                    const struct mq_neighbour *source)
{
    MQ_LIST_EACH(struct mq_broker_link, link, &network->links, in_network)
    {
        if (link->neighbour != source) {
            mq_link_send(link, type, payload);
        }
    }
}

static void start_sending(struct mq_broker_link *link)
{
    struct mq_consumer *consumer =
        mq_consumer_on(&link->connection.session, link->neighbour->outbox, NULL);
    consumer->acknowledges = true;
    consumer->session->acknowledger_count++;
    consumer->prefetch = MQ_LINK_WINDOW;
    consumer->seen_tag = 0; /* so that no parcel is counted as delivered, or dead-lettered */
}

void mq_links_review(struct mq_network *network, struct mq_neighbour *neighbour)
{
    for (int side = 0; side < MQ_SIDES && !neighbour->sender; side++) {
        struct mq_broker_link *link = neighbour->links[side];
        if (link && !link->connection.closing && neighbour->state.may_send[side]) {
            neighbour->sender = link;
            start_sending(link);
        }
    }
    network->link_changes++;
    mq_sites_reroute(network);
    mq_survey_soon(network);
}

static void deliver(struct mq_connection *connection, const struct mq_delivery *delivery)
{
    struct mq_neighbour *neighbour = link_of(connection)->neighbour;
    struct mq_serial serial = mq_parcel_serial(delivery->message);
    link_of(connection)->piled_bytes = 0;
    mq_parcel_put(&connection->stream->output, delivery->message,
                  !delivery->message->head.persistent &&
                      !mq_serial_after(serial, neighbour->doubted));
    neighbour->sent = mq_serial_after(serial, neighbour->sent) ? serial : neighbour->sent;
}

static void take_receipt(struct mq_broker_link *link, struct mq_serial serial)
{
    struct mq_consumer *consumer = consumer_of(link);
    struct mq_ack ack = {.outcome = MQ_CONSUMED};
    for (size_t i = 0; consumer && i < consumer->held.count; i++) {
        const struct mq_held *held = &consumer->held.items[i];
        if (mq_serial_after(mq_parcel_serial(held->entry->message), serial)) {
            break;
        }
        ack.last_tag = held->tag;
    }
    if (ack.last_tag) {
        mq_holding_acknowledge(consumer, &ack, NULL);
        mq_sites_resume(link->network, link->neighbour);
    }
}

/* Leaving the stream unread would hold up the receipts that make room here. */
static void turn_away(struct mq_broker_link *link, const char *reason)
{
    struct mq_env *env = link->network->core->env;
    if (!link->has_complained) {
        link->has_complained = true;
        mq_env_log(env, "messages from '%s' must wait there: %s",
                   mq_map_key(&link->neighbour->in_map).data, reason);
    }
    link->turns_away = true;
    link->rewind_ns = MQ_MIN(MQ_MAX(2 * link->rewind_ns, REWIND_MIN_NS), REWIND_MAX_NS);
    mq_timer_start(&link->rewind, mq_env_now_ns(env) + link->rewind_ns);
}

static void ask_to_rewind(void *link)
{
    mq_link_send(link, MQ_FRAME_REWIND, MQ_SLICE(""));
}

static void rewind_outbox(struct mq_broker_link *link)
{
    if (consumer_of(link)) {
        mq_consumer_close(consumer_of(link), false);
        start_sending(link);
    }
    mq_link_send(link, MQ_FRAME_REWOUND, MQ_SLICE(""));
}

static bool take_parcel(struct mq_broker_link *link, struct mq_slice payload)
{
    struct mq_neighbour *neighbour = link->neighbour;
    struct mq_parcel parcel;
    if (!mq_parcel_read(payload, &parcel)) {
        return false;
    }
    if (link->turns_away) {
        return true;
    }
    if (mq_serial_after(parcel.head.serial, neighbour->state.taken)) {
        struct mq_error error;
        enum mq_parcel_fate fate = mq_parcel_take(link->network, &parcel, &error);
        if (fate == MQ_PARCEL_LATER) {
            turn_away(link, error.message);
        }
        if (fate >= MQ_PARCEL_LATER) {
            return fate == MQ_PARCEL_LATER;
        }
        neighbour->state.taken = parcel.head.serial;
        neighbour->taken_count++;
        link->rewind_ns = 0;
        link->owes_storing |= fate == MQ_PARCEL_STORED;
    }
    link->last_parcel = parcel.head.serial;
    link->owes_receipt = true;
    return true;
}

/* One record and one receipt for all that was read at once. */
static void settle_parcels(struct mq_broker_link *link)
{
    struct mq_connection *connection = &link->connection;
    if (link->owes_storing) {
        mq_neighbour_store(link->network, link->neighbour);
    }
    if (link->owes_receipt) {
        connection->session.position = link->neighbour->position;
        struct mq_buffer *reply = mq_connection_reply(connection);
        mq_frame_put(reply, MQ_FRAME_RECEIPT, MQ_KEY(link->last_parcel));
        mq_connection_replied(connection, reply);
    }
    link->owes_storing = link->owes_receipt = false;
}

/* False if it makes no sense. */
static bool take_frame(struct mq_broker_link *link, const struct mq_frame *frame)
{
    struct mq_slice payload = frame->payload;
    struct mq_serial serial;
    struct mq_grant grant;
    bool is_news = false;
    switch (frame->type) {
    case MQ_FRAME_PARCEL:
        return take_parcel(link, payload);
    case MQ_FRAME_RECEIPT:
        if (!mq_frame_take(&payload, &serial, sizeof serial)) {
            return false;
        }
        take_receipt(link, serial);
        break;
    case MQ_FRAME_ADVERTS:
        is_news = mq_sites_hear_adverts(link->network, payload);
        break;
    case MQ_FRAME_GRANT:
        if (!mq_frame_take(&payload, &grant, sizeof grant)) {
            return false;
        }
        is_news = mq_sites_hear_grant(link->network, &grant);
        break;
    case MQ_FRAME_REWIND:
        rewind_outbox(link);
        break;
    case MQ_FRAME_REWOUND:
        link->turns_away = false;
        break;
    default:
        return false;
    }
    if (is_news) {
        mq_links_flood(link->network, frame->type, frame->payload, link->neighbour);
    }
    return true;
}

static bool take_any(struct mq_broker_link *link, const struct mq_frame *frame,
                     struct mq_error *error)
{
    if (frame->type == MQ_FRAME_REFUSAL) {
        return MQ_FAIL(error, "the other broker says: %.*s", MQ_SHOW(frame->payload));
    }
    if (frame->type == MQ_FRAME_HEARTBEAT ||
        (frame->type == MQ_FRAME_OPENWIRE && !link->neighbour)) {
        return true;
    }
    if (frame->type == MQ_FRAME_HELLO && !link->neighbour) {
        return mq_hello_take(link, frame->payload, error);
    }
    return (link->neighbour && take_frame(link, frame)) ||
           MQ_FAIL(error, "a frame of type %d makes no sense on this link", frame->type);
}

static size_t receive(struct mq_connection *connection, struct mq_slice bytes)
{
    struct mq_broker_link *link = link_of(connection);
    struct mq_slice rest = bytes;
    struct mq_frame frame;
    bool is_sound = true;
    while (is_sound && mq_frame_read(rest, &frame)) {
        is_sound = take_any(link, &frame, &link->ending);
        if (connection->stream->held) {
            break;
        }
        rest = mq_slice_from(rest, frame.size);
    }
    settle_parcels(link);
    if (is_sound && !link->neighbour && frame.size > MQ_GREETING_BYTES_MAX) {
        is_sound = MQ_FAIL(&link->ending, "the other end is no OpenWire listener of an mqlabd");
    }
    if (!is_sound && (link->dialer || frame.type == MQ_FRAME_REFUSAL)) {
        mq_connection_close(connection, false);
    } else if (!is_sound) {
        mq_connection_refuse(connection, link->ending.message);
    }
    return bytes.size - rest.size;
}

static void put_heartbeat(struct mq_connection *connection, struct mq_buffer *output)
{
    (void)connection;
    mq_frame_put_head(output, MQ_FRAME_HEARTBEAT, 0);
}

static void put_error(struct mq_connection *connection, struct mq_buffer *output,
                      const char *reason)
{
    mq_frame_put(output, MQ_FRAME_REFUSAL, mq_slice_of(reason));
    mq_error_set(&link_of(connection)->ending, "%s", reason);
}

static void start(struct mq_connection *connection)
{
    struct mq_broker_link *link = link_of(connection);
    link->network = connection->scratch;
    mq_error_set(&link->ending, "the connection has closed");
    mq_timer_init(&link->rewind, &link->network->core->env->process, ask_to_rewind, link);
}

static void fini(struct mq_connection *connection)
{
    struct mq_broker_link *link = link_of(connection);
    struct mq_neighbour *neighbour = link->neighbour;
    mq_timer_stop(&link->rewind);
    mq_list_remove(&link->in_network);
    if (neighbour) {
        mq_env_log(link->network->core->env, "the link with '%s' is down: %s",
                   mq_map_key(&neighbour->in_map).data, link->ending.message);
        neighbour->links[link->dialer ? MQ_DIALLED : MQ_ACCEPTED] = NULL;
        neighbour->sender = neighbour->sender == link ? NULL : neighbour->sender;
        mq_links_review(link->network, neighbour);
    }
    if (link->dialer) {
        mq_dialer_failed(link->dialer, neighbour ? NULL : link->ending.message);
    }
}

void mq_link_start(struct mq_network *network, struct mq_stream *stream, struct mq_dialer *dialer)
{
    static const struct mq_adapter adapter = {
        .peer_bytes = sizeof(struct mq_broker_link),
        .start = start,
        .receive = receive,
        .deliver = deliver,
        .put_heartbeat = put_heartbeat,
        .put_error = put_error,
        .fini = fini,
    };
    struct mq_broker_link *link =
        link_of(mq_connection_new(network->connections, &adapter, network, stream));
    link->dialer = dialer;
    if (dialer) {
        mq_connection_greeted(&link->connection, 0, MQ_LINK_ANSWER_NS);
        mq_hello_say(link);
    }
}
