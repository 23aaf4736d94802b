/* connection.h: what every protocol adapter needs between a stream and a session: replies that
 * wait for the disk, senders that wait for room, heart-beats, and an orderly end. */
#ifndef MQ_PROTOCOL_CONNECTION_H
#define MQ_PROTOCOL_CONNECTION_H

#include "broker/core/admission.h"
#include "broker/core/session.h"
#include "broker/protocol/unfinished.h"

struct mq_connection;
struct mq_http_route;

/* How many consumers a connection may have, and as many producers. */
enum { MQ_LINKS_MAX = 100000 };

/* The largest frame that is taken before the login. */
enum { MQ_GREETING_BYTES_MAX = 1 << 20 };

/* The reason that `put_error` gets when another connection takes over the client id. */
#define MQ_DISPLACED "the client has connected again"

struct mq_adapter {
    size_t peer_bytes;    /* of the adapter's own structure, which starts with the connection */
    size_t scratch_bytes; /* of what its connections share. Both start zeroed */
    /* It can say no only after the peer has spoken, and then asks mq_connection_has_place. */
    bool refuses_late;
    void (*start)(struct mq_connection *connection);
    /* Returns how many bytes it used. It must stop once the connection is closing or stalled. */
    size_t (*receive)(struct mq_connection *connection, struct mq_slice bytes);
    /* May be NULL. How much of what it has used it still keeps, of input that is no message yet.
     * Such an adapter limits the time for that itself. */
    size_t (*kept_bytes)(struct mq_connection *connection);
    /* These two write to the stream's output. */
    void (*deliver)(struct mq_connection *connection, const struct mq_delivery *delivery);
    void (*idle)(struct mq_connection *connection, void *consumer_context);
    void (*put_heartbeat)(struct mq_connection *connection, struct mq_buffer *output);
    void (*put_error)(struct mq_connection *connection, struct mq_buffer *output,
                      const char *reason);
    void (*fini)(struct mq_connection *connection);
    /* May be NULL. Ends the sessions that outlive connections, before the core goes. */
    void (*stop)(void *scratch);
    void (*scratch_fini)(void *scratch);
};

/* The connections of one broker. */
struct mq_connections {
    struct mq_core *core;
    const struct mq_adapter *adapters[MQ_PROTOCOL_COUNT];
    void *scratches[MQ_PROTOCOL_COUNT];
    struct mq_list all;
    int64_t count;
    struct mq_list lobby; /* see mq_connection_enter_lobby; the oldest comes first */
    struct mq_unfinished_pool unfinished;
    /* May be NULL. Takes over an OpenWire listener's stream that starts with MQ_LINK_FIRST_BYTE. */
    void (*accept_link)(void *context, struct mq_stream *stream);
    void *link_context;
    const struct mq_http_route *http_routes; /* what an HTTP listener serves */
    void *http_context;                      /* for them */
};

/* As an OpenWire frame's first byte, it would give a negative size. */
enum { MQ_LINK_FIRST_BYTE = 0x8D };

struct mq_connection {
    const struct mq_adapter *adapter;
    void *scratch;
    struct mq_connections *owner;
    struct mq_link link, in_lobby;
    struct mq_stream *stream;
    struct mq_session session;
    struct mq_unfinished unfinished;

    struct mq_buffer held_replies;
    MQ_ARRAY(struct mq_held_reply {
        uint64_t position;
        size_t end; /* in `held_replies`, counting what has left it */
    }) held;
    size_t released_bytes;
    size_t ordered_end; /* see mq_connection_keep_order */

    int64_t send_every_ns, silence_max_ns; /* 0: never, and any */
    int64_t opened_ns, sent_ns, received_ns;
    int64_t greeting_ends_ns;
    int64_t watched_from_ns;  /* silence before this does not count */
    int64_t stalled_since_ns; /* MQ_NEVER unless a send or a reply waits for memory */
    struct mq_timer tick, finish;
    const char *eviction;
    const char *surplus; /* why it is one connection too many, or NULL */
    bool closing;
    bool is_mid_frame;
    bool may_be_link; /* until its first byte has come */
};

/* The new connection joins `owner`, and frees itself when it ends. The peer has a limited time to
 * reach mq_connection_greeted. */
void mq_connection_accept(struct mq_connections *owner, enum mq_protocol protocol,
                          struct mq_stream *stream);

/* The same for an adapter that no listener has, on a stream that either end may have opened. */
struct mq_connection *mq_connection_new(struct mq_connections *owner,
                                        const struct mq_adapter *adapter, void *scratch,
                                        struct mq_stream *stream);

/* False, with the reason, if the broker has too many connections to serve this one. */
bool mq_connection_has_place(const struct mq_connection *connection, struct mq_error *error);

/* With these credentials, which may be absent, or the stream's certificate. NULL if refused. */
const struct mq_user *mq_connection_log_in(struct mq_connection *connection, struct mq_slice user,
                                           struct mq_slice password, struct mq_error *error);
void mq_connection_greeted(struct mq_connection *connection, int64_t send_every_ns,
                           int64_t silence_max_ns);

/* For a client that may put its login off after the greeting. Once `login_time` is over, it keeps
 * its place only while no newcomer needs that. */
static inline void mq_connection_enter_lobby(struct mq_connection *connection)
{
    mq_list_append(&connection->owner->lobby, &connection->in_lobby);
}

/* Write a reply to the returned buffer, then call mq_connection_replied. It leaves once all that
 * the session has asked for is durable, and after every earlier reply. */
struct mq_buffer *mq_connection_reply(struct mq_connection *connection);
void mq_connection_replied(struct mq_connection *connection, const struct mq_buffer *reply);

/* For a protocol whose deliveries must not overtake the replies so far. While the second is true,
 * write each delivery as a reply, and call the first again. */
static inline void mq_connection_keep_order(struct mq_connection *connection)
{
    connection->ordered_end = connection->released_bytes + connection->held_replies.size;
}

static inline bool mq_connection_keeps_order(const struct mq_connection *connection)
{
    return connection->ordered_end > connection->released_bytes;
}

/* For a send that was told to wait. If true, leave its frame unread: it comes again. If false,
 * waiting is not possible or has gone on too long, so refuse it. */
bool mq_connection_stall(struct mq_connection *connection, enum mq_admission admission);

/* For a protocol in which a short request may get a long reply. If true, leave the next request
 * unread: it comes again when the peer has read enough. */
bool mq_connection_await_reader(struct mq_connection *connection);

/* Replies that wait still leave. `lost`: see mq_consumer_close. */
void mq_connection_end_session(struct mq_connection *connection, bool lost);

/* Ends the session now, and the stream after the replies. */
void mq_connection_close(struct mq_connection *connection, bool lost);

/* Logs the reason, tells the peer, and closes. */
void mq_connection_refuse(struct mq_connection *connection, const char *reason);

/* Closes the stream at once; replies that still wait are dropped. */
void mq_connection_free(struct mq_connection *connection);

#endif
