#include "cli/relay.h"

#include "broker/native/socket.h"

struct side {
    struct mq_stream *stream;
    struct side *other;
    struct circuit *circuit;
};

struct circuit {
    struct mq_link in_relay;
    struct side near, far;
};

static void on_opened(void *context)
{
    (void)context;
}

static size_t pass_on(void *context, struct mq_slice bytes)
{
    struct side *side = context;
    struct mq_stream *onward = side->other->stream;
    mq_buffer_add_slice(&onward->output, bytes);
    mq_stream_send(onward);
    if (!mq_stream_writable(onward)) {
        mq_stream_hold(side->stream, true);
    }
    return bytes.size;
}

static void on_drained(void *context)
{
    struct side *side = context;
    mq_stream_hold(side->other->stream, false);
}

static void free_circuit(struct circuit *circuit)
{
    mq_list_remove(&circuit->in_relay);
    free(circuit);
}

static void on_closed(void *context, const char *reason)
{
    struct side *side = context;
    (void)reason;
    mq_stream_close(side->other->stream);
    free_circuit(side->circuit);
}

static void on_accepted(struct mq_listener *listener, struct mq_stream *stream)
{
    static const struct mq_stream_handler handler = {on_opened, pass_on, on_drained, on_closed};
    struct mq_relay *relay = MQ_OWNER(listener, struct mq_relay, listener);
    struct circuit *circuit = mq_alloc(sizeof *circuit);
    stream->handler = &handler;
    stream->context = &circuit->near;
    circuit->near = (struct side){stream, &circuit->far, circuit};
    circuit->far =
        (struct side){mq_env_connect(&relay->far.env, &relay->to, &handler, &circuit->far),
                      &circuit->near, circuit};
    mq_list_append(&relay->circuits, &circuit->in_relay);
}

bool mq_relay_init(struct mq_relay *relay, struct mq_native *native, const struct mq_endpoint *to,
                   struct mq_error *error)
{
    *relay = (struct mq_relay){.listener = {.endpoint.host = "127.0.0.1", .accepted = on_accepted},
                               .to = *to};
    mq_native_env_init(&relay->near, native);
    mq_native_env_init(&relay->far, native);
    return mq_socket_listen(&relay->near.env, &relay->listener, error);
}

void mq_relay_fini(struct mq_relay *relay)
{
    mq_socket_unlisten(&relay->near.env, &relay->listener);
    MQ_LIST_EACH(struct circuit, circuit, &relay->circuits, in_relay)
    {
        mq_stream_reset(circuit->near.stream);
        mq_stream_reset(circuit->far.stream);
        free_circuit(circuit);
    }
}
