#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "broker/wire/websocket.h"
#include "conformance/client/dialect.h"

enum { QUEUED_MAX = 4096 };

static const struct mq_client_calls *const protocols[MQ_PROTOCOL_COUNT] = {
    [MQ_PROTOCOL_STOMP] = &mq_stomp_client_calls,
    [MQ_PROTOCOL_OPENWIRE] = &mq_openwire_client_calls,
    [MQ_PROTOCOL_MQTT] = &mq_mqtt_client_calls,
    [MQ_PROTOCOL_AMQP] = &mq_amqp_client_calls,
    [MQ_PROTOCOL_REST] = &mq_rest_client_calls,
};

const struct mq_client_calls *mq_client_calls_of(enum mq_protocol protocol)
{
    return protocols[protocol];
}

char *mq_client_name(const struct mq_client *client)
{
    const struct mq_client_options *options = &client->options;
    return options->client_id ? mq_format("%s", options->client_id)
                              : mq_format("mqlab.%016" PRIx64 ".%u", options->identity.run,
                                          options->identity.number);
}

void mq_client_await_greeting(struct mq_client *client)
{
    mq_timer_start(&client->tick, mq_env_now_ns(client->options.env) + client->options.patience_ns);
}

void mq_client_answer(struct mq_client *client, uint64_t token)
{
    if (token && !client->freed) {
        client->options.handler->answered(client->options.context,
                                          &(struct mq_client_answer){.token = token});
    }
}

/* It shrinks only when the broker has spoken, so `drained` never runs inside a call. */
void mq_client_set_queued(struct mq_client *client, size_t count)
{
    bool was_congested = client->congested;
    client->congested = count >= QUEUED_MAX;
    if (was_congested && !client->congested) {
        client->options.handler->drained(client->options.context);
    }
}

void mq_client_fail_soon(struct mq_client *client, const char *reason)
{
    client->failure = reason;
    mq_timer_start(&client->tick, mq_env_now_ns(client->options.env));
}

struct mq_buffer *mq_client_begin_frame(struct mq_client *client)
{
    client->frame_start = client->stream->output.size;
    return &client->stream->output;
}

static void send_frame(struct mq_client *client)
{
    if (client->options.tap) {
        mq_tap_record(client, MQ_TAP_WROTE,
                      mq_slice_from(mq_buffer_slice(&client->stream->output), client->frame_start));
    }
    mq_stream_send(client->stream);
}

void mq_client_end_frame(struct mq_client *client)
{
    client->sent_ns = mq_env_now_ns(client->options.env);
    send_frame(client);
}

void mq_client_send_beat(struct mq_client *client, struct mq_slice beat)
{
    mq_buffer_add_slice(mq_client_begin_frame(client), beat);
    send_frame(client);
}

void mq_client_connected(struct mq_client *client, struct mq_slice server_name, int64_t beat_ns,
                         int64_t silence_max_ns)
{
    client->connected = true;
    client->beat_ns = beat_ns;
    client->silence_max_ns = silence_max_ns << client->options.silence_doublings;
    mq_timer_start(&client->tick, beat_ns ? client->received_ns + beat_ns : MQ_NEVER);
    client->options.handler->connected(client->options.context, server_name);
}

void mq_client_fail(struct mq_client *client, uint64_t refused_token, const char *format, ...)
{
    struct mq_error reason;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason.message, sizeof reason.message, format, arguments);
    va_end(arguments);
    mq_text_make_printable(reason.message);
    client->options.handler->closed(client->options.context, reason.message, refused_token,
                                    MQ_SAID_WHY);
}

void mq_client_probe_by_transaction(struct mq_client *client, bool barrier, uint64_t token)
{
    client->calls->transact(client, MQ_BEGIN, UINT32_MAX, 0);
    client->calls->transact(client, barrier ? MQ_COMMIT : MQ_ROLL_BACK, UINT32_MAX, token);
}

static void tick(void *context)
{
    struct mq_client *client = context;
    const struct mq_client_options *options = &client->options;
    int64_t now_ns = mq_env_now_ns(options->env);
    if (client->failure) {
        mq_client_fail(client, 0, "%s", client->failure);
        return;
    }
    if (!client->connected ||
        (client->silence_max_ns && now_ns - client->received_ns >= client->silence_max_ns)) {
        options->handler->closed(options->context, "the broker did not answer in time", 0,
                                 MQ_FELL_SILENT);
        return;
    }
    mq_timer_start(&client->tick, now_ns + client->beat_ns);
    if (now_ns - client->sent_ns >= client->beat_ns ||
        (client->calls->pings && now_ns - client->received_ns >= client->beat_ns)) {
        client->calls->beat(client);
    }
    options->handler->tick(options->context);
}

static void on_opened(void *context)
{
    struct mq_client *client = context;
    mq_tap_record(client, MQ_TAP_OPENED, MQ_SLICE(""));
    client->calls->greet(client);
}

static bool read_frame(struct mq_client *client, struct mq_slice *rest)
{
    if (!client->options.tap) {
        return client->calls->read(client, rest);
    }
    struct mq_slice before = *rest;
    mq_tap_begin_reading(client->options.tap);
    bool was_whole = client->calls->read(client, rest);
    /* One that ends the connection may be left where it is. */
    before.size -= client->freed && rest->size == before.size ? 0 : rest->size;
    mq_tap_record(client, MQ_TAP_READ, before);
    return was_whole;
}

static size_t on_received(void *context, struct mq_slice bytes)
{
    struct mq_client *client = context;
    struct mq_slice rest = bytes;
    client->received_ns = mq_env_now_ns(client->options.env);
    client->reading = true;
    while (!client->freed && read_frame(client, &rest)) {
    }
    client->reading = false;
    if (client->freed) {
        mq_client_free(client);
        return bytes.size;
    }
    return bytes.size - rest.size;
}

static void on_drained(void *context)
{
    struct mq_client *client = context;
    client->options.handler->drained(client->options.context);
}

static void on_closed(void *context, const char *reason)
{
    struct mq_client *client = context;
    client->stream = NULL;
    if (client->farewell_token) {
        mq_client_answer(client, client->farewell_token);
    } else {
        reason = !client->connected && client->hang_up_reason ? client->hang_up_reason : reason;
        client->options.handler->closed(client->options.context, reason, 0, MQ_WENT_AWAY);
    }
}

struct mq_client *mq_client_new(const struct mq_client_options *options)
{
    static const struct mq_stream_handler handler = {on_opened, on_received, on_drained, on_closed};
    const struct mq_client_calls *calls = protocols[options->url->protocol];
    struct mq_client *client = mq_alloc(calls->size_bytes);
    client->calls = calls;
    client->options = *options;
    client->started_ns = mq_env_now_ns(options->env);
    const struct mq_endpoint *endpoint = &options->url->endpoint;
    /* RabbitMQ serves only this path, and the others any. */
    client->stream = options->url->websocket
                         ? mq_websocket_connect(options->env, endpoint, "/ws", calls->subprotocol,
                                                &handler, client)
                         : mq_env_connect(options->env, endpoint, &handler, client);
    mq_timer_init(&client->tick, &options->env->process, tick, client);
    client->options.patience_ns *= options->url->websocket || options->url->endpoint.tls ? 2 : 1;
    mq_client_await_greeting(client);
    return client;
}

void mq_client_free(struct mq_client *client)
{
    if (client->stream) {
        mq_stream_reset(client->stream);
        client->stream = NULL;
    }
    mq_timer_stop(&client->tick);
    client->freed = true;
    if (!client->reading && client->tap_line) {
        mq_tap_record(client, MQ_TAP_CLOSED, MQ_SLICE(""));
    }
    if (!client->reading) {
        client->calls->fini(client);
        free(client);
    }
}
