#include "broker/protocol/connection.h"

#include <inttypes.h>

#include "broker/core/login.h"

#define SURPLUS_GREETING_NS (2 * MQ_SECOND)

/* Deliveries stop at a far smaller backlog, so only replies that are never read come to this. */
enum { UNREAD_BYTES_MAX = 64 << 20 };

static struct mq_env *env_of(const struct mq_connection *connection)
{
    return connection->owner->core->env;
}

static int64_t now_ns(const struct mq_connection *connection)
{
    return mq_env_now_ns(env_of(connection));
}

static void send_output(struct mq_connection *connection)
{
    connection->sent_ns = now_ns(connection);
    mq_stream_send(connection->stream);
}

static void resume_reading(struct mq_connection *connection)
{
    if (connection->stream->held && !connection->closing) {
        connection->received_ns = now_ns(connection);
        mq_stream_hold(connection->stream, false);
    }
}

/* For memory. Has the tick look again: soon at first, and less often the longer nothing frees up.
 */
static bool keep_waiting(struct mq_connection *connection)
{
    connection->stalled_since_ns = MQ_MIN(connection->stalled_since_ns, now_ns(connection));
    int64_t waited_ns = now_ns(connection) - connection->stalled_since_ns;
    mq_timer_start_by(&connection->tick,
                      now_ns(connection) + MQ_MAX(MQ_STALL_POLL_NS, waited_ns / 8));
    return waited_ns < MQ_STALL_MAX_NS;
}

/* Deliveries that wait among the replies fill a window of their own. */
static bool holds_enough(const struct mq_connection *connection)
{
    return connection->ordered_end >= connection->released_bytes + MQ_STREAM_BACKLOG_BYTES;
}

static void release_replies(struct mq_connection *connection)
{
    if (connection->session.throttled && !connection->closing &&
        mq_admission_is_tight(connection->owner->core) && keep_waiting(connection)) {
        return;
    }
    if (connection->session.throttled) {
        connection->session.throttled = false;
        connection->stalled_since_ns = MQ_NEVER;
    }
    uint64_t durable_position = connection->owner->core->store->durable_position;
    bool was_full = holds_enough(connection);
    while (connection->held.count && connection->held.items[0].position <= durable_position) {
        size_t size = connection->held.items[0].end - connection->released_bytes;
        mq_buffer_add(&connection->stream->output, connection->held_replies.data, size);
        mq_buffer_consume(&connection->held_replies, size);
        connection->released_bytes += size;
        MQ_SHIFT(connection->held, 1);
        send_output(connection);
    }
    if (connection->held.count) {
        mq_session_wait(&connection->session, MQ_LAST(connection->held).position);
    } else if (connection->closing) {
        mq_timer_defer(&connection->finish);
    }
    if (was_full) {
        mq_session_resume(&connection->session);
    }
}

struct mq_buffer *mq_connection_reply(struct mq_connection *connection)
{
    bool waits = connection->held.count || connection->session.throttled ||
                 connection->session.position > connection->owner->core->store->durable_position;
    return waits ? &connection->held_replies : &connection->stream->output;
}

void mq_connection_replied(struct mq_connection *connection, const struct mq_buffer *reply)
{
    if (reply != &connection->held_replies) {
        send_output(connection);
        return;
    }
    MQ_PUSH(connection->held) = (struct mq_held_reply){connection->session.position,
                                                       connection->released_bytes + reply->size};
    mq_session_wait(&connection->session, connection->session.position);
    if (connection->session.throttled) {
        keep_waiting(connection);
    }
}

bool mq_connection_stall(struct mq_connection *connection, enum mq_admission admission)
{
    if (admission == MQ_WAIT_FOR_DISK) {
        mq_session_wait(&connection->session, connection->owner->core->store->position);
    } else if (admission != MQ_WAIT_FOR_MEMORY || !keep_waiting(connection)) {
        return false;
    }
    mq_stream_hold(connection->stream, true);
    return true;
}

bool mq_connection_await_reader(struct mq_connection *connection)
{
    bool waits = !mq_stream_writable(connection->stream) ||
                 connection->held_replies.size >= MQ_STREAM_BACKLOG_BYTES;
    if (waits) {
        mq_stream_hold(connection->stream, true);
    }
    return waits;
}

void mq_connection_end_session(struct mq_connection *connection, bool lost)
{
    mq_session_fini(&connection->session, lost);
    release_replies(connection);
}

void mq_connection_close(struct mq_connection *connection, bool lost)
{
    connection->closing = true;
    mq_connection_end_session(connection, lost);
}

void mq_connection_refuse(struct mq_connection *connection, const char *reason)
{
    mq_env_log(env_of(connection), "closing connection %" PRIu64 ": %s", connection->session.number,
               reason);
    struct mq_buffer *reply = mq_connection_reply(connection);
    connection->adapter->put_error(connection, reply, reason);
    mq_connection_replied(connection, reply);
    mq_connection_close(connection, true);
}

void mq_connection_free(struct mq_connection *connection)
{
    mq_session_fini(&connection->session, false);
    if (connection->stream) {
        mq_stream_close(connection->stream);
    }
    mq_timer_stop(&connection->tick);
    mq_timer_stop(&connection->finish);
    mq_buffer_fini(&connection->held_replies);
    MQ_RELEASE(connection->held);
    mq_list_remove(&connection->link);
    mq_list_remove(&connection->in_lobby);
    connection->owner->count--;
    mq_unfinished_forget(&connection->owner->unfinished, &connection->unfinished);
    connection->adapter->fini(connection);
    free(connection);
}

static void finish(void *context)
{
    struct mq_connection *connection = context;
    if (!connection->closing) {
        mq_connection_refuse(connection, connection->eviction);
    } else if (connection->held.count == 0) {
        mq_connection_free(connection);
    }
}

/* When the peer will have been silent for too long, and what it is told then. */
static int64_t deadline_of(const struct mq_connection *connection, const char **reason)
{
    if (connection->silence_max_ns) {
        *reason = "nothing was heard from the client in time";
        return MQ_MAX(connection->received_ns, connection->watched_from_ns) +
               connection->silence_max_ns;
    }
    if (connection->is_mid_frame && connection->greeting_ends_ns == MQ_NEVER) {
        *reason = "the rest of a frame did not arrive in time";
        return connection->received_ns + connection->owner->core->settings->login_ns;
    }
    *reason = connection->surplus ? connection->surplus : "the client did not log in in time";
    return connection->greeting_ends_ns;
}

static void tick(void *context)
{
    struct mq_connection *connection = context;
    int64_t now = now_ns(connection);
    if (connection->closing) {
        return;
    }
    resume_reading(connection);
    const char *reason = NULL;
    int64_t deadline = deadline_of(connection, &reason);
    if (now >= deadline) {
        mq_connection_refuse(connection, reason);
        return;
    }
    if (connection->send_every_ns && now - connection->sent_ns >= connection->send_every_ns) {
        connection->adapter->put_heartbeat(connection, &connection->stream->output);
        send_output(connection);
    }
    int64_t next_send =
        connection->send_every_ns ? connection->sent_ns + connection->send_every_ns : MQ_NEVER;
    mq_timer_start(&connection->tick, MQ_MIN(next_send, deadline));
    if (connection->session.throttled) {
        release_replies(connection);
    }
}

void mq_connection_greeted(struct mq_connection *connection, int64_t send_every_ns,
                           int64_t silence_max_ns)
{
    connection->greeting_ends_ns = MQ_NEVER;
    connection->send_every_ns = send_every_ns;
    connection->silence_max_ns = silence_max_ns;
    mq_timer_defer(&connection->tick);
}

static size_t hand_to_link(struct mq_connection *connection, struct mq_slice bytes)
{
    struct mq_connections *owner = connection->owner;
    struct mq_stream *stream = connection->stream;
    connection->stream = NULL;
    mq_connection_free(connection);
    owner->accept_link(owner->link_context, stream);
    return stream->handler->received(stream->context, bytes);
}

static void note_unfinished(struct mq_connection *connection, size_t unused_bytes)
{
    const struct mq_adapter *adapter = connection->adapter;
    mq_unfinished_note(&connection->owner->unfinished, &connection->unfinished,
                       unused_bytes + (adapter->kept_bytes ? adapter->kept_bytes(connection) : 0));
    connection->is_mid_frame = unused_bytes && !connection->stream->held && !adapter->kept_bytes;
    if (connection->is_mid_frame) {
        mq_timer_start_by(&connection->tick,
                          connection->received_ns + connection->owner->core->settings->login_ns);
    }
}

static size_t on_received(void *context, struct mq_slice bytes)
{
    struct mq_connection *connection = context;
    connection->received_ns = now_ns(connection);
    if (connection->closing || (connection->surplus && connection->eviction)) {
        return bytes.size;
    }
    if (connection->may_be_link && bytes.size) {
        connection->may_be_link = false;
        if ((uint8_t)bytes.data[0] == MQ_LINK_FIRST_BYTE) {
            return hand_to_link(connection, bytes);
        }
    }
    size_t used = connection->adapter->receive(connection, bytes);
    note_unfinished(connection, bytes.size - used);
    if (used && !connection->session.throttled) {
        connection->stalled_since_ns = MQ_NEVER;
    }
    if (mq_stream_backlog_bytes(connection->stream) >
        UNREAD_BYTES_MAX + (size_t)connection->owner->core->settings->message_bytes_max) {
        mq_session_evict(&connection->session, "the client does not read its replies");
    }
    return used;
}

static void on_drained(void *context)
{
    struct mq_connection *connection = context;
    mq_session_resume(&connection->session);
    resume_reading(connection);
}

static void on_closed(void *context, const char *reason)
{
    struct mq_connection *connection = context;
    (void)reason;
    connection->stream = NULL;
    mq_session_fini(&connection->session, true);
    mq_connection_free(connection);
}

static bool is_writable(void *context)
{
    struct mq_connection *connection = context;
    return !holds_enough(connection) && mq_stream_writable(connection->stream);
}

static void on_delivery(void *context, const struct mq_delivery *delivery)
{
    struct mq_connection *connection = context;
    connection->adapter->deliver(connection, delivery);
    if (connection->stream->output.size) {
        send_output(connection);
    }
}

static void on_idle(void *context, void *consumer_context)
{
    struct mq_connection *connection = context;
    connection->adapter->idle(connection, consumer_context);
    send_output(connection);
}

static void on_advanced(void *context)
{
    release_replies(context);
    resume_reading(context);
}

static void on_evicted(void *context, const char *reason)
{
    struct mq_connection *connection = context;
    connection->eviction = reason;
    mq_timer_defer(&connection->finish);
}

static void on_displaced(void *context)
{
    mq_connection_refuse(context, MQ_DISPLACED);
}

const struct mq_user *mq_connection_log_in(struct mq_connection *connection, struct mq_slice user,
                                           struct mq_slice password, struct mq_error *error)
{
    const struct mq_stream *stream = connection->stream;
    const char *port = strrchr(stream->remote, ':');
    struct mq_slice host = {stream->remote, port ? (size_t)(port - stream->remote) : 0};
    const struct mq_user *found =
        mq_log_in(connection->owner->core,
                  &(struct mq_credentials){user, password, stream->certified_name, host}, error);
    if (found) {
        mq_list_remove(&connection->in_lobby);
    }
    return found;
}

bool mq_connection_has_place(const struct mq_connection *connection, struct mq_error *error)
{
    return !connection->surplus || MQ_REFUSE(error, NO_ROOM, "%s", connection->surplus);
}

static bool free_a_place(struct mq_connections *owner)
{
    struct mq_connection *idler = MQ_LINKED(owner->lobby.first, struct mq_connection, in_lobby);
    if (!idler || now_ns(idler) - idler->opened_ns < owner->core->settings->login_ns) {
        return false;
    }
    mq_list_remove(&idler->in_lobby);
    mq_session_evict(&idler->session, "the client did not log in in time, and its place is needed");
    return true;
}

static void turn_away(struct mq_connection *connection, const char *reason)
{
    if (free_a_place(connection->owner)) {
        return;
    }
    connection->surplus = reason;
    if (connection->adapter->refuses_late) {
        connection->greeting_ends_ns = connection->opened_ns + SURPLUS_GREETING_NS;
    } else {
        mq_session_evict(&connection->session, reason);
    }
}

struct mq_connection *mq_connection_new(struct mq_connections *owner,
                                        const struct mq_adapter *adapter, void *scratch,
                                        struct mq_stream *stream)
{
    static const struct mq_stream_handler stream_handler = {NULL, on_received, on_drained,
                                                            on_closed};
    static const struct mq_session_handler session_handler = {
        is_writable, on_delivery, on_idle, on_advanced, on_evicted, on_displaced};
    struct mq_connection *connection = mq_alloc(adapter->peer_bytes);
    *connection = (struct mq_connection){.adapter = adapter,
                                         .scratch = scratch,
                                         .owner = owner,
                                         .stream = stream,
                                         .greeting_ends_ns = mq_env_now_ns(stream->env) +
                                                             owner->core->settings->login_ns,
                                         .stalled_since_ns = MQ_NEVER};
    connection->opened_ns = connection->received_ns = now_ns(connection);
    stream->handler = &stream_handler;
    stream->context = connection;
    mq_session_init(&connection->session, owner->core, &session_handler, connection);
    mq_timer_init(&connection->tick, &env_of(connection)->process, tick, connection);
    mq_timer_init(&connection->finish, &env_of(connection)->process, finish, connection);
    mq_timer_defer(&connection->tick);
    mq_list_append(&owner->all, &connection->link);
    connection->unfinished.session = &connection->session;
    adapter->start(connection);
    if (++owner->count > owner->core->settings->connections_max) {
        turn_away(connection, "the broker has as many connections as `max_connections` allows");
    } else if (stream->is_surplus) {
        turn_away(connection, "the broker has as many connections as `ulimit -n` allows");
    }
    return connection;
}

void mq_connection_accept(struct mq_connections *owner, enum mq_protocol protocol,
                          struct mq_stream *stream)
{
    struct mq_connection *connection =
        mq_connection_new(owner, owner->adapters[protocol], owner->scratches[protocol], stream);
    connection->may_be_link = protocol == MQ_PROTOCOL_OPENWIRE && owner->accept_link;
}
