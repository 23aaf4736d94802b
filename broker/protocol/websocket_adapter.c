#include "broker/protocol/websocket_adapter.h"

#include "broker/protocol/http_guard.h"
#include "broker/protocol/http_server.h"
#include "broker/wire/websocket.h"
#include "broker/wire/websocket_handshake.h"

/* In the order of preference. The last is for a client that offers none. */
static const struct subprotocol {
    const char *name;
    enum mq_protocol protocol;
} subprotocols[] = {
    {"v12.stomp", MQ_PROTOCOL_STOMP}, {"v11.stomp", MQ_PROTOCOL_STOMP},
    {"v10.stomp", MQ_PROTOCOL_STOMP}, {"stomp", MQ_PROTOCOL_STOMP},
    {"mqtt", MQ_PROTOCOL_MQTT},       {"mqttv3.1", MQ_PROTOCOL_MQTT},
    {NULL, MQ_PROTOCOL_STOMP},
};

/* NULL if the client offers only others. */
static const struct subprotocol *choose(const struct mq_http_peer *peer)
{
    const struct mq_http_message *request = &peer->parser.message;
    const struct subprotocol *one = subprotocols;
    while (one->name && !mq_http_lists(request, "Sec-WebSocket-Protocol", one->name)) {
        one++;
    }
    bool fits = one->name || !mq_http_find(request, "Sec-WebSocket-Protocol").size;
    return fits && peer->connection.owner->adapters[one->protocol] ? one : NULL;
}

static int admit(struct mq_http_peer *peer, struct mq_error *error)
{
    const struct mq_core *core = mq_http_core_of(peer);
    int status = mq_websocket_check_request(&peer->parser.message, error);
    if (status == HTTP_STATUS_UPGRADE_REQUIRED) {
        mq_buffer_add_text(&mq_http_rooms_of(peer)->headers,
                           "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n");
    }
    if (status != HTTP_STATUS_SWITCHING_PROTOCOLS) {
        return status;
    }
    if (!mq_http_guard_websocket(core->settings, &peer->parser.message, error)) {
        mq_env_log(core->env, "refusing a WebSocket: %s", error->message);
        return HTTP_STATUS_FORBIDDEN;
    }
    if (!choose(peer)) {
        mq_error_set(error, "the subprotocols are v12.stomp, v11.stomp, v10.stomp, stomp, mqtt and "
                            "mqttv3.1");
        return HTTP_STATUS_BAD_REQUEST;
    }
    return 0;
}

static void drop_timer(void *timer)
{
    mq_timer_stop(timer);
    free(timer);
}

static void hand_over(void *context)
{
    struct mq_http_peer *peer = context;
    struct mq_connections *connections = peer->connection.owner;
    struct mq_stream *stream = peer->connection.stream;
    const struct subprotocol *chosen = choose(peer);
    drop_timer(peer->task);
    mq_websocket_put_acceptance(&mq_http_rooms_of(peer)->headers, &peer->parser.message,
                                chosen->name);
    mq_http_answer(peer, HTTP_STATUS_SWITCHING_PROTOCOLS, NULL, MQ_SLICE(""));
    peer->connection.stream = NULL;
    mq_connection_free(&peer->connection);
    mq_connection_accept(connections, chosen->protocol, mq_websocket_serve(stream, chosen->name));
}

/* The stream cannot change hands inside its own callback. */
static void serve(struct mq_http_peer *peer)
{
    struct mq_timer *timer = mq_alloc(sizeof *timer);
    mq_timer_init(timer, &mq_http_core_of(peer)->env->process, hand_over, peer);
    mq_timer_defer(timer);
    mq_http_wait(peer, drop_timer, timer);
}

void mq_websocket_accept(struct mq_connections *connections, struct mq_stream *stream)
{
    /* Any path will do: clients' habits are /, /ws, /stomp and /mqtt. */
    static const struct mq_http_route routes[] = {{"", "GET", admit, serve, NULL}, {0}};
    mq_connection_accept(connections, MQ_PROTOCOL_REST, stream);
    mq_http_peer_of(stream->context)->routes = routes;
}
