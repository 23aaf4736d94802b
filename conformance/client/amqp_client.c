/* AMQP 1.0 on Proton's engine. SASL is done here, since Proton's would load the system's plug-ins
 * and read their files. */
#include "conformance/client/amqp_client.h"

#include "broker/wire/amqp_frame.h"
#include "broker/wire/big_endian.h"

enum { FRAME_HEAD_BYTES = 8, SASL_FRAME_BYTES_MAX = 4096 };

static void greet(struct mq_client *client)
{
    const struct mq_url *url = client->options.url;
    struct mq_buffer *output = mq_client_begin_frame(client);
    struct mq_buffer *login = &mq_amqp_client_of(client)->room;
    if (url->user[0]) {
        mq_buffer_printf(login, "%c%s%c%s", 0, url->user, 0, url->password);
    }
    mq_buffer_add_slice(output, MQ_AMQP_SASL_HEADER);
    size_t start = mq_amqp_frame_start(output, MQ_AMQP_SASL_INIT, 0);
    mq_amqp_put_bytes(output, MQ_AMQP_SYMBOL, mq_slice_of(url->user[0] ? "PLAIN" : "ANONYMOUS"));
    mq_amqp_put_bytes(output, MQ_AMQP_BINARY, mq_buffer_slice(login));
    mq_amqp_frame_finish(output, start, 2);
    mq_client_end_frame(client);
}

static void open_connection(struct mq_amqp_client *amqp)
{
    struct mq_client *client = &amqp->client;
    char *name = mq_client_name(client);
    amqp->stage = MQ_PAST_SASL;
    mq_amqp_engine_init(&amqp->engine);
    pn_connection_t *connection = amqp->engine.connection;
    pn_connection_set_container(connection, name);
    if (client->options.client_id) {
        pn_data_put_symbol(
            pn_connection_desired_capabilities(connection),
            pn_bytes(strlen("sole-connection-for-container"), "sole-connection-for-container"));
    }
    /* The engine announces half of it. */
    pn_transport_set_idle_timeout(amqp->engine.transport,
                                  (pn_millis_t)(2 * client->options.heartbeat_ns / MQ_MS));
    pn_transport_set_max_frame(amqp->engine.transport, MQ_AMQP_FRAME_BYTES_MAX);
    mq_amqp_engine_bind(&amqp->engine);
    pn_connection_open(connection);
    amqp->session = pn_session(connection);
    pn_session_open(amqp->session);
    mq_client_await_greeting(client);
    mq_amqp_client_pump(amqp);
    free(name);
}

static bool read_sasl(struct mq_amqp_client *amqp, struct mq_slice *input)
{
    if (input->size < FRAME_HEAD_BYTES) {
        return false;
    }
    size_t size = mq_big_endian_get(input->data, 4);
    size_t offset = 4 * (size_t)(uint8_t)input->data[4];
    if (amqp->stage == MQ_AWAITS_SASL_HEADER && mq_slice_take(input, MQ_AMQP_SASL_HEADER)) {
        amqp->stage = MQ_AWAITS_SASL_OUTCOME;
        return true;
    }
    if (amqp->stage == MQ_AWAITS_SASL_HEADER || size > SASL_FRAME_BYTES_MAX ||
        offset < FRAME_HEAD_BYTES || offset > size) {
        mq_client_fail(&amqp->client, 0, "the broker does not speak AMQP 1.0 with SASL");
        return false;
    }
    if (input->size < size) {
        return false;
    }
    struct mq_slice body = {input->data + offset, size - offset};
    struct mq_amqp_value frame = {0};
    struct mq_amqp_value code;
    *input = mq_slice_from(*input, size);
    if (mq_amqp_take(&body, &frame) && frame.descriptor == MQ_AMQP_SASL_OUTCOME) {
        mq_amqp_fields(&frame, &code, 1);
        if (mq_amqp_integer(&code)) {
            mq_client_fail(&amqp->client, 0, "the broker refused the login");
        } else {
            open_connection(amqp);
        }
    }
    return true;
}

static void fail(struct mq_amqp_client *amqp, uint64_t refused_token, const char *what,
                 pn_condition_t *condition)
{
    const char *reason = pn_condition_get_description(condition);
    reason = reason ? reason : pn_condition_get_name(condition);
    mq_client_fail(&amqp->client, refused_token, "the broker %s%s%s", what, reason ? ": " : "",
                   reason ? reason : "");
}

static struct mq_slice product_of(pn_connection_t *connection)
{
    pn_data_t *properties = pn_connection_remote_properties(connection);
    pn_data_rewind(properties);
    if (!pn_data_next(properties) || !pn_data_enter(properties)) {
        return (struct mq_slice){0};
    }
    while (pn_data_next(properties)) {
        pn_bytes_t key = pn_data_get_bytes(properties);
        if (pn_data_next(properties) &&
            mq_slice_equal((struct mq_slice){key.start, key.size}, MQ_SLICE("product"))) {
            pn_bytes_t name = pn_data_get_bytes(properties);
            return (struct mq_slice){name.start, name.size};
        }
    }
    return (struct mq_slice){0};
}

/* Only the session shows that we are let in: a broker may open in order to close with a reason. */
static void on_begun(struct mq_amqp_client *amqp)
{
    int64_t heartbeat_ns = amqp->client.options.heartbeat_ns;
    int64_t wanted_ns = pn_transport_get_remote_idle_timeout(amqp->engine.transport) * MQ_MS;
    amqp->client.linger_ns = 2 * wanted_ns; /* 2.4.5 */
    mq_client_connected(&amqp->client, product_of(amqp->engine.connection),
                        MQ_MIN(heartbeat_ns, wanted_ns ? wanted_ns : MQ_NEVER) / 3,
                        2 * heartbeat_ns);
}

static void on_transfer(struct mq_amqp_client *amqp, struct mq_amqp_source *source,
                        pn_delivery_t *delivery)
{
    struct mq_buffer bytes = {0};
    size_t size = pn_delivery_pending(delivery);
    pn_link_recv(source->link, mq_buffer_extend(&bytes, size), size);
    pn_link_advance(source->link);
    while (source->held.count && !source->held.items[0]) {
        MQ_SHIFT(source->held, 1);
        source->first_held++;
    }
    uint64_t number = source->first_held + source->held.count;
    bool keeps = source->acknowledges && !pn_delivery_settled(delivery);
    MQ_PUSH(source->held) = keeps ? delivery : NULL;
    if (!keeps) {
        pn_delivery_update(delivery, PN_ACCEPTED);
        pn_delivery_settle(delivery);
    }
    if (!source->acknowledges && pn_link_credit(source->link) <= MQ_AMQP_OPEN_CREDIT / 2) {
        pn_link_flow(source->link, MQ_AMQP_OPEN_CREDIT / 2);
    }
    struct mq_amqp_message read;
    struct mq_error error;
    if (mq_amqp_message_read(mq_buffer_slice(&bytes), INT32_MAX, &amqp->rooms, &read, &error)) {
        struct mq_buffer reply_to = {0};
        mq_buffer_add_text(&reply_to,
                           read.reply_to.kind ? mq_address_prefix(read.reply_to.kind) : "");
        mq_buffer_add_slice(&reply_to, read.reply_to.name);
        struct mq_client_message message = {
            .reply_to.name = mq_buffer_slice(&reply_to),
            .correlation_id = read.correlation_id,
            .properties = read.properties,
            .body = read.body,
            .is_text = read.body_kind == MQ_BODY_TEXT,
            .priority = read.header.priority,
            .persistent = read.header.durable,
            .redeliveries = amqp->client.options.conventions->counts_deliveries
                                ? read.header.delivery_count
                                : !read.header.first_acquirer,
            .subscription = source->subscription,
            .handle = MQ_KEY(number),
        };
        amqp->client.options.handler->message(amqp->client.options.context, &message);
        mq_buffer_fini(&reply_to);
    } else {
        mq_client_fail(&amqp->client, 0, "the broker sent a bad message: %s", error.message);
    }
    mq_buffer_fini(&bytes);
}

static void on_declared(struct mq_amqp_client *amqp, pn_data_t *state)
{
    pn_bytes_t id = {0};
    pn_data_rewind(state);
    pn_data_scan(state, "[z]", &id);
    MQ_EACH(transaction, amqp->transactions)
    {
        if (!transaction->declared) {
            transaction->declared = true;
            mq_buffer_add(&transaction->id, id.start, id.size);
            return;
        }
    }
}

/* Inside a transaction the outcome is wrapped, behind the transaction's id (4.5.5). */
static bool is_refused_in_transaction(pn_data_t *state, struct mq_slice *reason)
{
    uint64_t outcome = 0;
    pn_bytes_t description = {0};
    pn_data_scan(state, "[.DL[D.[.S]]]", &outcome, &description);
    *reason = (struct mq_slice){description.start, description.size};
    return outcome == PN_REJECTED || outcome == PN_RELEASED;
}

static void on_outcome(struct mq_amqp_client *amqp, pn_delivery_t *delivery)
{
    uint64_t token = (uintptr_t)pn_delivery_get_context(delivery);
    uint64_t state = pn_delivery_remote_state(delivery);
    pn_disposition_t *disposition = pn_delivery_remote(delivery);
    struct mq_slice reason;
    if (state == MQ_AMQP_TRANSACTIONAL_STATE &&
        is_refused_in_transaction(pn_disposition_data(disposition), &reason)) {
        mq_client_fail(&amqp->client, token, "the broker said no: %.*s", MQ_SHOW(reason));
        return;
    }
    if (state == MQ_AMQP_DECLARED) {
        on_declared(amqp, pn_disposition_data(disposition));
    } else if (state == PN_REJECTED || state == PN_RELEASED) {
        fail(amqp, token, "said no", pn_disposition_condition(disposition));
        return;
    } else if (state != PN_ACCEPTED && state != MQ_AMQP_TRANSACTIONAL_STATE) {
        if (pn_delivery_settled(delivery)) {
            mq_client_fail(&amqp->client, 0, "the broker settled a message without accepting it");
        }
        return;
    }
    pn_delivery_settle(delivery);
    mq_client_answer(&amqp->client, token);
}

static void on_delivery(struct mq_amqp_client *amqp, pn_delivery_t *delivery)
{
    struct mq_amqp_source *source = pn_link_get_context(pn_delivery_link(delivery));
    bool has_news = pn_delivery_updated(delivery);
    pn_delivery_clear(delivery);
    if (source && pn_delivery_readable(delivery)) {
        if (!pn_delivery_partial(delivery)) {
            on_transfer(amqp, source, delivery);
        }
    } else if (has_news && !source) {
        on_outcome(amqp, delivery);
    } else if (has_news && pn_delivery_settled(delivery)) {
        uint64_t token = (uintptr_t)pn_delivery_get_context(delivery);
        for (size_t i = 0; !token && i < source->held.count; i++) {
            if (source->held.items[i] == delivery) {
                source->held.items[i] = NULL;
                break;
            }
        }
        pn_delivery_settle(delivery);
        mq_client_answer(&amqp->client, token);
    }
}

static void on_link_event(struct mq_amqp_client *amqp, pn_link_t *link, bool opens)
{
    const struct mq_amqp_source *source = pn_link_get_context(link);
    if (!opens && source && source->detach_token) {
        mq_client_answer(&amqp->client, source->detach_token);
    } else if (!opens) {
        fail(amqp, 0, "ended a link", pn_link_remote_condition(link));
    } else if (source && pn_terminus_get_type(pn_link_remote_source(link)) != PN_UNSPECIFIED) {
        mq_client_answer(&amqp->client, source->attach_token); /* else a detach follows (2.6.3) */
    }
}

static void on_session_event(struct mq_amqp_client *amqp, pn_session_t *session, bool opens)
{
    if (session == amqp->session && opens) {
        on_begun(amqp);
    } else if (session == amqp->session) {
        fail(amqp, 0, "ended the session", pn_session_remote_condition(session));
    } else if (opens) {
        pn_session_close(session);
        mq_client_answer(&amqp->client, (uintptr_t)pn_session_get_context(session));
    } else {
        pn_session_free(session);
    }
}

static void on_event(struct mq_amqp_client *amqp, pn_event_t *event)
{
    pn_event_type_t type = pn_event_type(event);
    if (type == PN_DELIVERY) {
        on_delivery(amqp, pn_event_delivery(event));
    } else if (type == PN_LINK_REMOTE_OPEN || type == PN_LINK_REMOTE_CLOSE ||
               type == PN_LINK_REMOTE_DETACH) {
        on_link_event(amqp, pn_event_link(event), type == PN_LINK_REMOTE_OPEN);
    } else if (type == PN_SESSION_REMOTE_OPEN || type == PN_SESSION_REMOTE_CLOSE) {
        on_session_event(amqp, pn_event_session(event), type == PN_SESSION_REMOTE_OPEN);
    } else if (type == PN_CONNECTION_REMOTE_CLOSE && amqp->close_token) {
        mq_client_answer(&amqp->client, amqp->close_token);
    } else if (type == PN_CONNECTION_REMOTE_CLOSE) {
        fail(amqp, 0, "said", pn_connection_remote_condition(amqp->engine.connection));
    } else if (type == PN_TRANSPORT_ERROR) {
        fail(amqp, 0, "does not speak AMQP 1.0", pn_transport_condition(amqp->engine.transport));
    }
}

/* A frame at a time, so that the events come in the order of the wire and none outlives its
 * delivery. */
static bool read_frame(struct mq_client *client, struct mq_slice *input)
{
    struct mq_amqp_client *amqp = mq_amqp_client_of(client);
    if (amqp->stage != MQ_PAST_SASL) {
        return read_sasl(amqp, input);
    }
    if (input->size < FRAME_HEAD_BYTES) {
        return false;
    }
    size_t size = mq_big_endian_get(input->data, 4);
    if (size < FRAME_HEAD_BYTES || size > MQ_AMQP_FRAME_BYTES_MAX) {
        size = FRAME_HEAD_BYTES; /* the protocol's header, or something for the engine to refuse */
    }
    if (input->size < size) {
        return false;
    }
    mq_amqp_engine_push(&amqp->engine, (struct mq_slice){input->data, size});
    *input = mq_slice_from(*input, size);
    for (pn_event_t *event; !client->freed && (event = pn_collector_next(amqp->engine.events));) {
        on_event(amqp, event);
    }
    if (!client->freed) {
        mq_amqp_client_pump(amqp);
    }
    return true;
}

static void beat(struct mq_client *client)
{
    if (!mq_amqp_client_of(client)->close_token) {
        mq_client_send_beat(client, MQ_AMQP_HEARTBEAT);
    }
}

static void fini(struct mq_client *client)
{
    struct mq_amqp_client *amqp = mq_amqp_client_of(client);
    MQ_EACH(task, amqp->tasks)
    {
        mq_buffer_fini(&task->message);
    }
    MQ_EACH(transaction, amqp->transactions)
    {
        mq_buffer_fini(&transaction->id);
    }
    MQ_MAP_EACH(struct mq_amqp_source, source, &amqp->sources)
    {
        MQ_RELEASE(source->held);
    }
    MQ_RELEASE(amqp->tasks);
    MQ_RELEASE(amqp->transactions);
    mq_map_clear(&amqp->sources);
    mq_map_clear(&amqp->targets);
    mq_amqp_engine_fini(&amqp->engine);
    mq_amqp_rooms_fini(&amqp->rooms);
    mq_buffer_fini(&amqp->room);
    mq_buffer_fini(&amqp->address);
}

const struct mq_client_calls mq_amqp_client_calls = {
    .lacks = MQ_ABILITY(XA) | MQ_ABILITY(EXCLUSIVE) | MQ_ABILITY(CONSUMER_PRIORITY),
    .is_typed = true,
    .replays = true,
    .stalls = true,
    .send = mq_amqp_client_send,
    .subscribe = mq_amqp_client_subscribe,
    .unsubscribe = mq_amqp_client_unsubscribe,
    .forget = mq_amqp_client_forget,
    .settle = mq_amqp_client_settle,
    .confirms = mq_amqp_client_confirms,
    .transact = mq_amqp_client_transact,
    .probe = mq_amqp_client_probe,
    .disconnect = mq_amqp_client_disconnect,
    .size_bytes = sizeof(struct mq_amqp_client),
    .greet = greet,
    .read = read_frame,
    .beat = beat,
    .fini = fini,
};
