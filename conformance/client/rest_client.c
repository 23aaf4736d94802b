/* ActiveMQ's REST API, on one connection whose requests are answered in order. */
#include "broker/base/property.h"
#include "broker/wire/http_text.h"
#include "conformance/client/dialect.h"

/* Short, since whatever else the client has to say waits behind a GET. */
#define POLL_NS (250 * MQ_MS)

#define BYTES_TYPE "application/octet-stream"

struct request {
    uint64_t token;
    uint32_t subscription; /* that a GET is for */
};

struct source {
    uint32_t subscription;
    struct mq_buffer query;
    bool wanted, polled;
};

struct rest_client {
    struct mq_client client;
    struct mq_http_parser parser;
    MQ_ARRAY(struct request) requests;
    MQ_ARRAY(struct source) sources;
    struct mq_buffer properties, name, value, reply_to, correlation_id;
};

static struct rest_client *rest_of(struct mq_client *client)
{
    return MQ_OWNER(client, struct rest_client, client);
}

static void put_address(struct mq_buffer *output, const char *name, struct mq_address address)
{
    if (address.name.size) {
        mq_http_put_parameter(output, mq_slice_of(name),
                              mq_slice_of(address.kind ? mq_address_prefix(address.kind) : ""));
        mq_http_escape(output, address.name, MQ_HTTP_IN_URL);
    }
}

static void put_number(struct mq_buffer *output, const char *name, int64_t number)
{
    char room[MQ_VALUE_TEXT_BYTES];
    mq_http_put_parameter(output, mq_slice_of(name), mq_value_to_text(mq_value_long(number), room));
}

/* The parameters go between these two. */
static struct mq_buffer *begin_request(struct mq_client *client, const char *method)
{
    mq_buffer_add_text(mq_client_begin_frame(client), method);
    mq_buffer_add_text(&client->stream->output, " /api/message?");
    return &client->stream->output;
}

/* `message` is NULL for a request without a body. */
static void end_request(struct mq_client *client, struct request request,
                        const struct mq_client_message *message)
{
    const struct mq_url *url = client->options.url;
    struct mq_buffer *output = &client->stream->output;
    mq_buffer_add_text(output, " HTTP/1.1\r\n");
    mq_http_put_host(output, &url->endpoint);
    mq_http_put_login(output, url->user[0] ? url->user : "admin",
                      url->user[0] ? url->password : "admin");
    if (message) {
        mq_http_put(output, "Content-Type",
                    mq_slice_of(message->is_text ? "text/plain; charset=utf-8" : BYTES_TYPE));
    }
    mq_http_put_body(output, message ? message->body : MQ_SLICE(""));
    MQ_PUSH(rest_of(client)->requests) = request;
    mq_client_end_frame(client);
}

static void send_message(struct mq_client *client, const struct mq_client_message *message,
                         uint32_t transaction, uint64_t token)
{
    MQ_ASSERT(!transaction);
    struct mq_buffer *output = begin_request(client, "POST");
    mq_buffer_add_text(output, message->persistent ? "JMSDeliveryMode=PERSISTENT"
                                                   : "JMSDeliveryMode=NON_PERSISTENT");
    put_address(output, "destination", message->destination);
    put_address(output, "JMSReplyTo", message->reply_to);
    put_number(output, "JMSPriority", message->priority);
    if (message->expires_ms) {
        put_number(output, "JMSExpiration", message->expires_ms);
    }
    if (message->delay_ms) {
        put_number(output, "AMQ_SCHEDULED_DELAY", message->delay_ms);
    }
    if (message->correlation_id.data) {
        mq_http_put_parameter(output, MQ_SLICE("JMSCorrelationID"), message->correlation_id);
    }
    if (message->group.data) {
        mq_http_put_parameter(output, MQ_SLICE("JMSXGroupID"), message->group);
    }
    if (message->closes_group) {
        put_number(output, "JMSXGroupSeq", -1);
    }
    if (message->may_be_resent) {
        put_number(output, "dedup-id", message->number);
    }
    struct mq_slice properties = message->properties;
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&properties, &name, &value);) {
        mq_http_put_parameter(output, name, value.text);
    }
    end_request(client, (struct request){.token = token}, message);
}

static struct source *find_source(const struct rest_client *rest, uint32_t subscription)
{
    MQ_EACH(source, rest->sources)
    {
        if (source->subscription == subscription) {
            return source;
        }
    }
    return NULL;
}

static void poll_source(struct mq_client *client, struct source *source, int64_t wait_ns,
                        uint64_t token)
{
    struct mq_buffer *output = begin_request(client, "GET");
    mq_buffer_add_slice(output, mq_buffer_slice(&source->query));
    put_number(output, "readTimeout", wait_ns / MQ_MS);
    source->polled = true;
    end_request(client, (struct request){token, source->subscription}, NULL);
}

static void pull(struct mq_client *client, uint32_t subscription)
{
    struct source *source = find_source(rest_of(client), subscription);
    source->wanted = true;
    if (!source->polled) {
        poll_source(client, source, MQ_MIN(POLL_NS, client->beat_ns), 0);
    }
}

/* A topic is followed from the first GET on. */
static void subscribe(struct mq_client *client, const struct mq_client_subscription *subscription,
                      uint64_t token)
{
    struct source source = {.subscription = subscription->id, .wanted = true};
    char *name = mq_client_name(client);
    mq_buffer_printf(&source.query, "clientId=%s.%u", name, subscription->id);
    free(name);
    put_address(&source.query, "destination", subscription->destination);
    if (subscription->selector) {
        mq_http_put_parameter(&source.query, MQ_SLICE("selector"),
                              mq_slice_of(subscription->selector));
    }
    MQ_PUSH(rest_of(client)->sources) = source;
    poll_source(client, &MQ_LAST(rest_of(client)->sources), MQ_MS, token);
}

static void put_unsubscribe(struct mq_client *client, struct mq_slice query, uint64_t token)
{
    struct mq_buffer *output = begin_request(client, "POST");
    mq_buffer_add_slice(output, query);
    mq_buffer_add_text(output, "&action=unsubscribe");
    end_request(client, (struct request){.token = token}, NULL);
}

static void unsubscribe(struct mq_client *client, uint32_t id, const char *durable_name,
                        uint64_t token)
{
    struct source *source = find_source(rest_of(client), id);
    MQ_ASSERT(!durable_name);
    source->wanted = false;
    put_unsubscribe(client, mq_buffer_slice(&source->query), token);
}

static void forget(struct mq_client *client, uint32_t id)
{
    struct rest_client *rest = rest_of(client);
    struct source *source = find_source(rest, id);
    mq_buffer_fini(&source->query);
    *source = rest->sources.items[--rest->sources.count];
}

/* Ending a subscription that nobody has is the one request that changes nothing. */
static void probe(struct mq_client *client, bool barrier, uint64_t token)
{
    (void)barrier;
    put_unsubscribe(client, MQ_SLICE("clientId=mqlab.probe&destination=mqlab.probe"), token);
}

static void disconnect(struct mq_client *client, uint64_t token)
{
    MQ_EACH(source, rest_of(client)->sources)
    {
        source->wanted = false;
    }
    probe(client, false, token);
}

static void beat(struct mq_client *client)
{
    if (!rest_of(client)->requests.count) {
        probe(client, false, 0);
    }
}

static void greet(struct mq_client *client)
{
    mq_http_parser_init(&rest_of(client)->parser, HTTP_RESPONSE, INT32_MAX);
    probe(client, false, 0);
}

static struct mq_slice decoded(struct mq_slice text, struct mq_buffer *room)
{
    room->size = 0;
    mq_http_unescape(room, text.data ? text : MQ_SLICE(""));
    return mq_buffer_slice(room);
}

static void on_message(struct rest_client *rest, uint32_t subscription)
{
    const struct mq_http_message *response = &rest->parser.message;
    uint64_t priority = 4;
    mq_slice_to_number(mq_http_find(response, "JMSPriority"), &priority);
    rest->properties.size = 0;
    /* A property that is named like one of HTTP's own headers has its first letter encoded. */
    MQ_EACH(header, response->headers)
    {
        if (!mq_slice_equal(header->name, MQ_SLICE("id"))) {
            mq_properties_add(&rest->properties, decoded(header->name, &rest->name),
                              mq_value_text(decoded(header->value, &rest->value)));
        }
    }
    struct mq_slice correlation_id = mq_http_find(response, "JMSCorrelationID");
    struct mq_client_message message = {
        .reply_to.name = decoded(mq_http_find(response, "JMSReplyTo"), &rest->reply_to),
        .correlation_id =
            correlation_id.data ? decoded(correlation_id, &rest->correlation_id) : correlation_id,
        .properties = mq_buffer_slice(&rest->properties),
        .body = response->body,
        .is_text = !mq_http_has_type(response, BYTES_TYPE),
        .priority = (int)MQ_MIN(priority, 255),
        .persistent =
            mq_slice_equal(mq_http_find(response, "JMSDeliveryMode"), MQ_SLICE("PERSISTENT")),
        .redeliveries = mq_slice_equal(mq_http_find(response, "JMSRedelivered"), MQ_SLICE("true")),
        .subscription = subscription,
        .handle = MQ_KEY(subscription),
    };
    rest->client.options.handler->message(rest->client.options.context, &message);
}

/* Sources that had nothing wait their turn, so that they do not hold up one that has. */
static void poll_again(struct rest_client *rest)
{
    MQ_EACH(request, rest->requests)
    {
        if (request->subscription) {
            return;
        }
    }
    MQ_EACH(source, rest->sources)
    {
        if (source->wanted) {
            pull(&rest->client, source->subscription);
        }
    }
}

static void on_response(struct rest_client *rest, struct request request)
{
    struct mq_client *client = &rest->client;
    const struct mq_http_message *response = &rest->parser.message;
    if (response->status != HTTP_STATUS_OK && response->status != HTTP_STATUS_NO_CONTENT) {
        /* Any other failure of a server says nothing about what it had done by then. */
        bool is_refusal = response->status < HTTP_STATUS_INTERNAL_SERVER_ERROR ||
                          response->status == HTTP_STATUS_SERVICE_UNAVAILABLE;
        mq_client_fail(client, is_refusal ? request.token : 0, "the broker said %d: %.*s",
                       response->status, MQ_SHOW(mq_slice_trim(response->body)));
        return;
    }
    if (!client->connected) {
        int64_t heartbeat_ns = client->options.heartbeat_ns;
        struct mq_slice server = mq_http_find(response, "Server");
        /* HTTP has no heart-beats, so a broker that waits for its disk is silent meanwhile. */
        mq_client_connected(client, server.data ? mq_slice_split(&server, '/') : server,
                            heartbeat_ns / 3, 6 * heartbeat_ns);
        return;
    }
    struct source *source = find_source(rest, request.subscription);
    if (source) {
        source->polled = false;
        source->wanted &= response->status != HTTP_STATUS_OK;
    }
    if (source && response->status == HTTP_STATUS_OK) {
        on_message(rest, request.subscription);
    }
    mq_client_answer(client, request.token);
    if (!client->freed) {
        poll_again(rest);
    }
}

static bool read_response(struct mq_client *client, struct mq_slice *input)
{
    struct rest_client *rest = rest_of(client);
    struct mq_error error;
    enum mq_http_result result = mq_http_parse(&rest->parser, input, &error);
    if (result == MQ_HTTP_MALFORMED) {
        mq_client_fail(client, 0, "the broker does not speak HTTP: %s", error.message);
    } else if (result == MQ_HTTP_MESSAGE && !rest->requests.count) {
        mq_client_fail(client, 0, "the broker said %d unasked", rest->parser.message.status);
    } else if (result == MQ_HTTP_MESSAGE) {
        struct request request = rest->requests.items[0];
        MQ_SHIFT(rest->requests, 1);
        on_response(rest, request);
    }
    return result != MQ_HTTP_INCOMPLETE;
}

static void fini(struct mq_client *client)
{
    struct rest_client *rest = rest_of(client);
    MQ_EACH(source, rest->sources)
    {
        mq_buffer_fini(&source->query);
    }
    MQ_RELEASE(rest->sources);
    MQ_RELEASE(rest->requests);
    mq_http_parser_fini(&rest->parser);
    mq_buffer_fini(&rest->properties);
    mq_buffer_fini(&rest->name);
    mq_buffer_fini(&rest->value);
    mq_buffer_fini(&rest->reply_to);
    mq_buffer_fini(&rest->correlation_id);
}

const struct mq_client_calls mq_rest_client_calls = {
    .lacks = MQ_ABILITY(DURABLE) | MQ_ABILITY(ACKS) | MQ_ABILITY(REJECTS) | MQ_ABILITY(XA) |
             MQ_ABILITY(TRANSACTIONS) | MQ_ABILITY(EXCLUSIVE) | MQ_ABILITY(CONSUMER_PRIORITY) |
             MQ_ABILITY(GROUP_OWNERS) | MQ_ABILITY(REPLIES),
    .pings = true,
    .stalls = true,
    .send = send_message,
    .subscribe = subscribe,
    .unsubscribe = unsubscribe,
    .forget = forget,
    .pull = pull,
    .probe = probe,
    .disconnect = disconnect,
    .size_bytes = sizeof(struct rest_client),
    .greet = greet,
    .read = read_response,
    .beat = beat,
    .fini = fini,
};
