/* STOMP 1.2 or 1.1, with the headers of the broker's conventions. */
#include <inttypes.h>

#include "broker/base/property.h"
#include "broker/wire/stomp.h"
#include "conformance/client/dialect.h"

struct stomp_client {
    struct mq_client client;
    struct mq_stomp_parser parser;
    struct mq_stomp_frame frame;
    struct mq_buffer properties;
};

static struct stomp_client *stomp_of(struct mq_client *client)
{
    return MQ_OWNER(client, struct stomp_client, client);
}

static struct mq_buffer *begin_frame(struct mq_client *client, const char *command)
{
    mq_buffer_add_text(mq_client_begin_frame(client), command);
    return &client->stream->output;
}

static void end_frame(struct mq_client *client, uint32_t transaction, uint64_t token,
                      struct mq_slice body)
{
    struct mq_buffer *output = &client->stream->output;
    if (transaction) {
        mq_stomp_put_number(output, "transaction", transaction);
    }
    if (token) {
        mq_stomp_put_number(output, "receipt", token);
    }
    mq_stomp_put_body(output, body, body.data);
    mq_client_end_frame(client);
}

static void put_address(struct mq_client *client, const char *header, struct mq_address address)
{
    const struct mq_conventions *conventions = client->options.conventions;
    const char *const prefixes[] = {"", conventions->queue, conventions->topic, "/temp-queue/"};
    struct mq_buffer *output = &client->stream->output;
    if (address.name.size) {
        mq_buffer_add_text(output, header);
        mq_buffer_add_text(output, prefixes[address.kind]);
        mq_stomp_put_text(output, stomp_of(client)->parser.version, address.name);
        mq_buffer_add_byte(output, '\n');
    }
}

/* Writes headers of the broker's conventions, unless `value` is absent. */
static void put_convention(struct mq_client *client, const char *headers, struct mq_slice value)
{
    struct mq_buffer *output = &client->stream->output;
    enum mq_stomp_version version = stomp_of(client)->parser.version;
    if (!value.data || !headers[0]) {
        return;
    }
    for (struct mq_slice rest = mq_slice_of(headers); rest.size;) {
        if (mq_slice_take(&rest, MQ_SLICE("{}"))) {
            mq_stomp_put_text(output, version, value);
        } else if (mq_slice_take(&rest, MQ_SLICE("{client}"))) {
            mq_stomp_put_text(output, version, mq_slice_of(client->options.client_id));
        } else {
            mq_buffer_add_byte(output, (char)(rest.data[0] == ' ' ? '\n' : rest.data[0]));
            rest = mq_slice_from(rest, 1);
        }
    }
    mq_buffer_add_byte(output, '\n');
}

/* The same, unless the number is 0. */
static void put_counted(struct mq_client *client, const char *headers, int64_t number)
{
    char room[MQ_VALUE_TEXT_BYTES];
    if (number) {
        put_convention(client, headers, mq_value_to_text(mq_value_long(number), room));
    }
}

static void send_message(struct mq_client *client, const struct mq_client_message *message,
                         uint32_t transaction, uint64_t token)
{
    enum mq_stomp_version version = stomp_of(client)->parser.version;
    struct mq_buffer *output = begin_frame(client, "SEND\n");
    put_address(client, "destination:", message->destination);
    put_address(client, "reply-to:", message->reply_to);
    if (message->persistent) {
        mq_buffer_add_text(output, "persistent:true\n");
    }
    if (message->priority != 4) {
        mq_stomp_put_number(output, "priority", (uint64_t)message->priority);
    }
    if (message->expires_ms) {
        mq_stomp_put_number(output, "expires", (uint64_t)message->expires_ms);
    }
    const struct mq_conventions *conventions = client->options.conventions;
    put_counted(client, conventions->headers.delay, message->delay_ms);
    mq_stomp_put(output, version, "correlation-id", message->correlation_id);
    put_convention(client, conventions->headers.group, message->group);
    put_counted(client, conventions->headers.close_group, message->closes_group);
    put_counted(client, conventions->headers.resend_id,
                message->may_be_resent ? message->number : 0);
    struct mq_slice properties = message->properties;
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&properties, &name, &value);) {
        char room[MQ_VALUE_TEXT_BYTES];
        mq_stomp_put_header(output, version, name, mq_value_to_text(value, room));
    }
    if (message->is_text) {
        mq_stomp_put_header(output, version, mq_stomp_key_names[MQ_STOMP_BODY_KIND],
                            MQ_SLICE("text"));
    }
    end_frame(client, transaction, token, message->body);
}

static void subscribe(struct mq_client *client, const struct mq_client_subscription *subscription,
                      uint64_t token)
{
    static const char *const modes[] = {"auto", "client-individual", "client"};
    enum mq_stomp_version version = stomp_of(client)->parser.version;
    struct mq_buffer *output = begin_frame(client, "SUBSCRIBE\n");
    mq_stomp_put_number(output, "id", subscription->id);
    put_address(client, "destination:", subscription->destination);
    mq_stomp_put(output, version, "ack", mq_slice_of(modes[subscription->acks]));
    const struct mq_conventions *conventions = client->options.conventions;
    put_counted(client, conventions->headers.prefetch, subscription->prefetch);
    put_convention(client, conventions->headers.selector, mq_slice_of(subscription->selector));
    put_convention(client, conventions->headers.durable, mq_slice_of(subscription->durable_name));
    put_counted(client, conventions->headers.exclusive, subscription->exclusive);
    put_counted(client, conventions->headers.consumer_priority, subscription->priority);
    end_frame(client, 0, token, (struct mq_slice){0});
}

static void unsubscribe(struct mq_client *client, uint32_t id, const char *durable_name,
                        uint64_t token)
{
    const struct mq_conventions *conventions = client->options.conventions;
    if (durable_name && conventions->leaves_before_deleting) {
        unsubscribe(client, id, NULL, 0);
    }
    struct mq_buffer *output = begin_frame(client, "UNSUBSCRIBE\n");
    mq_stomp_put_number(output, "id", id);
    put_convention(client, conventions->headers.durable, mq_slice_of(durable_name));
    end_frame(client, 0, token, (struct mq_slice){0});
}

static void settle(struct mq_client *client, const struct mq_client_settlement *settlement,
                   uint32_t transaction, uint64_t token)
{
    enum mq_stomp_version version = stomp_of(client)->parser.version;
    struct mq_buffer *output =
        begin_frame(client, settlement->verdict == MQ_CLIENT_REJECTS ? "NACK\n" : "ACK\n");
    if (version == MQ_STOMP_1_2) {
        mq_stomp_put(output, version, "id", settlement->last);
    } else {
        mq_stomp_put(output, version, "message-id", settlement->last);
        mq_stomp_put_number(output, "subscription", settlement->subscription);
    }
    put_counted(client, client->options.conventions->headers.reject,
                settlement->verdict == MQ_CLIENT_REJECTS);
    end_frame(client, transaction, token, (struct mq_slice){0});
}

static void transact(struct mq_client *client, enum mq_client_step step, uint32_t transaction,
                     uint64_t token)
{
    begin_frame(client, step == MQ_BEGIN ? "BEGIN\n" : step == MQ_COMMIT ? "COMMIT\n" : "ABORT\n");
    end_frame(client, transaction, token, (struct mq_slice){0});
}

static void disconnect(struct mq_client *client, uint64_t token)
{
    begin_frame(client, "DISCONNECT\n");
    end_frame(client, 0, token, (struct mq_slice){0});
}

static void beat(struct mq_client *client)
{
    mq_client_send_beat(client, MQ_SLICE("\n"));
}

static void greet(struct mq_client *client)
{
    const struct mq_url *url = client->options.url;
    struct mq_buffer *output = begin_frame(client, "CONNECT\naccept-version:1.1,1.2\nhost:/\n");
    int64_t heartbeat_ms = client->options.heartbeat_ns / MQ_MS;
    stomp_of(client)->parser.body_bytes_max = INT32_MAX;
    mq_buffer_printf(output, "heart-beat:%" PRId64 ",%" PRId64 "\n", heartbeat_ms,
                     heartbeat_ms / 2);
    if (url->user[0]) {
        mq_stomp_put(output, MQ_STOMP_1_0, "login", mq_slice_of(url->user));
        mq_stomp_put(output, MQ_STOMP_1_0, "passcode", mq_slice_of(url->password));
    }
    mq_stomp_put(output, MQ_STOMP_1_0, "client-id", mq_slice_of(client->options.client_id));
    end_frame(client, 0, 0, (struct mq_slice){0});
}

static void on_connected(struct stomp_client *stomp, const struct mq_stomp_frame *frame)
{
    struct mq_slice version = mq_stomp_find(frame, "version");
    struct mq_slice server = mq_stomp_find(frame, "server");
    bool latest = mq_slice_equal(version, MQ_SLICE("1.2"));
    int64_t heartbeat_ns = stomp->client.options.heartbeat_ns;
    int64_t sends_ns = 0;
    int64_t wants_ns = 0;
    if ((!latest && !mq_slice_equal(version, MQ_SLICE("1.1"))) ||
        !mq_stomp_read_heartbeat(mq_stomp_find(frame, "heart-beat"), &sends_ns, &wants_ns)) {
        mq_client_fail(&stomp->client, 0, "the broker speaks neither STOMP 1.1 nor 1.2");
        return;
    }
    stomp->parser.version = latest ? MQ_STOMP_1_2 : MQ_STOMP_1_1;
    /* We beat well ahead of our promise, since ActiveMQ allows no margin. */
    mq_client_connected(&stomp->client, server.data ? mq_slice_split(&server, '/') : server,
                        heartbeat_ns / 3, sends_ns ? 3 * MQ_MAX(sends_ns, heartbeat_ns / 2) : 0);
}

static void on_message(struct stomp_client *stomp, const struct mq_stomp_frame *frame)
{
    const struct mq_slice *known = frame->known;
    uint64_t subscription = 0;
    uint64_t priority = 4;
    mq_slice_to_number(known[MQ_STOMP_SUBSCRIPTION], &subscription);
    if (known[MQ_STOMP_PRIORITY].size) {
        mq_slice_to_number(known[MQ_STOMP_PRIORITY], &priority);
    }
    stomp->properties.size = 0;
    MQ_EACH(header, frame->others)
    {
        mq_properties_add(&stomp->properties, header->name, mq_value_text(header->value));
    }
    struct mq_client_message message = {
        .reply_to = {MQ_ADDRESS_NONE, known[MQ_STOMP_REPLY_TO]}, /* passed back as it came */
        .correlation_id = known[MQ_STOMP_CORRELATION_ID],
        .properties = mq_buffer_slice(&stomp->properties),
        .body = frame->body,
        .is_text = mq_stomp_body_is_text(frame),
        .priority = (int)MQ_MIN(priority, 255),
        .persistent = mq_slice_equal(known[MQ_STOMP_PERSISTENT], MQ_SLICE("true")),
        .redeliveries = mq_slice_equal(known[MQ_STOMP_REDELIVERED], MQ_SLICE("true")),
        .subscription = (uint32_t)subscription,
        .handle =
            known[stomp->parser.version == MQ_STOMP_1_2 ? MQ_STOMP_ACK_TOKEN : MQ_STOMP_MESSAGE_ID],
    };
    stomp->client.options.handler->message(stomp->client.options.context, &message);
}

static void on_frame(struct stomp_client *stomp, const struct mq_stomp_frame *frame)
{
    struct mq_client *client = &stomp->client;
    uint64_t token = 0;
    if (frame->command == MQ_STOMP_MESSAGE && client->connected) {
        on_message(stomp, frame);
    } else if (frame->command == MQ_STOMP_RECEIPT &&
               mq_slice_to_number(mq_stomp_find(frame, "receipt-id"), &token)) {
        mq_client_answer(client, token);
    } else if (frame->command == MQ_STOMP_CONNECTED && !client->connected) {
        on_connected(stomp, frame);
    } else if (frame->command == MQ_STOMP_ERROR) {
        struct mq_slice text = mq_stomp_find(frame, "message");
        text = text.size ? text : frame->body;
        mq_slice_to_number(mq_stomp_find(frame, "receipt-id"), &token);
        mq_client_fail(client, token, "the broker said: %.*s", MQ_SHOW(text));
    } else {
        mq_client_fail(client, 0, "the broker sent a frame that makes no sense here");
    }
}

static bool read_frame(struct mq_client *client, struct mq_slice *input)
{
    struct stomp_client *stomp = stomp_of(client);
    struct mq_error error;
    enum mq_stomp_result result = mq_stomp_parse(&stomp->parser, input, &stomp->frame, &error);
    if (result == MQ_STOMP_FRAME) {
        on_frame(stomp, &stomp->frame);
    } else if (result != MQ_STOMP_INCOMPLETE) {
        mq_client_fail(client, 0, "the broker does not speak STOMP: %s", error.message);
    }
    return result == MQ_STOMP_FRAME;
}

static void fini(struct mq_client *client)
{
    mq_stomp_frame_fini(&stomp_of(client)->frame);
    mq_buffer_fini(&stomp_of(client)->properties);
}

const struct mq_client_calls mq_stomp_client_calls = {
    .lacks = MQ_ABILITY(XA),
    .subprotocol = "v12.stomp",
    .send = send_message,
    .subscribe = subscribe,
    .unsubscribe = unsubscribe,
    .settle = settle,
    .transact = transact,
    .probe = mq_client_probe_by_transaction,
    .disconnect = disconnect,
    .size_bytes = sizeof(struct stomp_client),
    .greet = greet,
    .read = read_frame,
    .beat = beat,
    .fini = fini,
};
