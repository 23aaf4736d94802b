/* MQTT 3.1.1 or 5.0, with one subscription at most. Section numbers are those of version 5. */
#include "broker/base/property.h"
#include "broker/wire/mqtt.h"
#include "broker/wire/mqtt_topic.h"
#include "conformance/client/dialect.h"

enum { IN_FLIGHT_MAX = 1024 };

/* A packet that waits behind the broker's Receive Maximum (4.9). */
struct waiting {
    struct mq_buffer bytes;
    uint64_t token;
    uint32_t number;
    bool may_be_resent;
};

struct arrival {
    uint16_t id;
    uint8_t qos;
};

struct mqtt_client {
    struct mq_client client;
    MQ_ARRAY(struct waiting) waiting;
    size_t in_flight, in_flight_max;
    MQ_ARRAY(uint64_t) pings;          /* the token of each that is unanswered */
    MQ_ARRAY(struct arrival) arrivals; /* unacknowledged, oldest first */
    uint32_t subscription;
    uint8_t qos; /* that it asked for */
    bool is_durable, acks_on_arrival;
    struct mq_buffer filter, room, properties;
};

static struct mqtt_client *mqtt_of(struct mq_client *client)
{
    return MQ_OWNER(client, struct mqtt_client, client);
}

static enum mq_mqtt_version version_of(const struct mqtt_client *mqtt)
{
    return mqtt->client.options.mqtt.version == MQ_WISH_MQTT_5 ? MQ_MQTT_5 : MQ_MQTT_3_1_1;
}

static void put(struct mqtt_client *mqtt, struct mq_mqtt_packet packet)
{
    if (!mqtt->client.farewell_token) {
        mq_mqtt_put(mq_client_begin_frame(&mqtt->client), version_of(mqtt), &packet);
        mq_client_end_frame(&mqtt->client);
    }
}

static void transmit(struct mqtt_client *mqtt, struct mq_mqtt_packet packet, struct waiting *next)
{
    if (packet.type == MQ_MQTT_PINGREQ) {
        MQ_PUSH(mqtt->pings) = next->token;
    } else if (packet.type == MQ_MQTT_PUBLISH && packet.qos) {
        struct mq_mqtt_exchange *exchange =
            mq_mqtt_exchange_begin(mqtt->client.options.session, next->number);
        packet.id = exchange->id;
        packet.duplicate = exchange->stale;
        exchange->stale = false;
        exchange->token = next->token;
        exchange->may_be_resent = next->may_be_resent;
        if (packet.qos == 2 && !next->may_be_resent && !exchange->packet.size) {
            mq_buffer_add_slice(&exchange->packet, mq_buffer_slice(&next->bytes));
        }
        mqtt->in_flight++;
    }
    put(mqtt, packet);
    if (packet.type == MQ_MQTT_DISCONNECT) {
        mqtt->client.farewell_token = next->token;
    }
}

static void pump(struct mqtt_client *mqtt)
{
    while (mqtt->waiting.count) {
        struct waiting *next = mqtt->waiting.items;
        struct mq_mqtt_packet packet;
        mq_mqtt_read(mq_buffer_slice(&next->bytes), version_of(mqtt), SIZE_MAX, &packet,
                     &(struct mq_mqtt_fault){0});
        if (packet.type == MQ_MQTT_PUBLISH && packet.qos &&
            mqtt->in_flight >= mqtt->in_flight_max) {
            break;
        }
        transmit(mqtt, packet, next);
        mq_buffer_fini(&next->bytes);
        MQ_SHIFT(mqtt->waiting, 1);
    }
    mq_client_set_queued(&mqtt->client, mqtt->waiting.count);
}

static void enqueue(struct mqtt_client *mqtt, struct mq_mqtt_packet packet, struct waiting waiting)
{
    mq_mqtt_put(&waiting.bytes, version_of(mqtt), &packet);
    MQ_PUSH(mqtt->waiting) = waiting;
    pump(mqtt);
}

static void send_message(struct mq_client *client, const struct mq_client_message *message,
                         uint32_t transaction, uint64_t token)
{
    struct mqtt_client *mqtt = mqtt_of(client);
    struct mq_slice properties = message->properties;
    struct mq_slice name;
    MQ_ASSERT(!transaction);
    mqtt->room.size = 0;
    for (struct mq_value value; mq_properties_next(&properties, &name, &value);) {
        mq_mqtt_add_pair(&mqtt->room, name, value.text);
    }
    if (message->is_text) {
        mq_mqtt_add_number(&mqtt->room, MQ_MQTT_PAYLOAD_FORMAT, 1);
    }
    struct mq_buffer topic = {0};
    struct mq_mqtt_packet packet = {
        .type = MQ_MQTT_PUBLISH,
        .qos = message->persistent ? (uint8_t)client->options.mqtt.qos : 0,
        .id = 1, /* until it is sent */
        .topic = mq_mqtt_swap_name(message->destination.name, &topic),
        .properties = mq_buffer_slice(&mqtt->room),
        .payload = message->body,
    };
    if (mq_mqtt_size_bytes(version_of(mqtt), &packet) <= MQ_MQTT_VARIABLE_MAX) {
        enqueue(mqtt, packet,
                (struct waiting){.token = token,
                                 .number = message->number,
                                 .may_be_resent = message->may_be_resent});
    } else {
        mq_client_fail_soon(client, "the message is too large for an MQTT packet");
    }
    mq_buffer_fini(&topic);
}

static void probe(struct mq_client *client, bool barrier, uint64_t token)
{
    (void)barrier;
    enqueue(mqtt_of(client), (struct mq_mqtt_packet){.type = MQ_MQTT_PINGREQ},
            (struct waiting){.token = token});
}

static void put_filter(struct mqtt_client *mqtt, enum mq_mqtt_type type, uint64_t token)
{
    struct mq_mqtt_exchange *exchange = mq_mqtt_exchange_begin(mqtt->client.options.session, 0);
    exchange->token = token;
    mqtt->room.size = 0;
    mq_mqtt_put_binary(&mqtt->room, mq_buffer_slice(&mqtt->filter));
    if (type == MQ_MQTT_SUBSCRIBE) {
        mq_buffer_add_byte(&mqtt->room, (char)mqtt->qos);
    }
    put(mqtt, (struct mq_mqtt_packet){
                  .type = type, .id = exchange->id, .payload = mq_buffer_slice(&mqtt->room)});
}

/* A broker need not keep QoS 0 for a session that is away, so a durable one never asks for it. */
static void subscribe(struct mq_client *client, const struct mq_client_subscription *subscription,
                      uint64_t token)
{
    struct mqtt_client *mqtt = mqtt_of(client);
    mqtt->subscription = subscription->id;
    mqtt->is_durable = subscription->durable_name;
    mqtt->acks_on_arrival = subscription->acks == MQ_ACKS_NONE;
    mqtt->qos = mqtt->acks_on_arrival && !mqtt->is_durable ? 0 : (uint8_t)client->options.mqtt.qos;
    mq_mqtt_swap_name(subscription->destination.name, &mqtt->filter);
    put_filter(mqtt, MQ_MQTT_SUBSCRIBE, token);
}

static void unsubscribe(struct mq_client *client, uint32_t id, const char *durable_name,
                        uint64_t token)
{
    (void)id;
    if (mqtt_of(client)->is_durable && !durable_name) {
        probe(client, false, token);
    } else {
        put_filter(mqtt_of(client), MQ_MQTT_UNSUBSCRIBE, token);
    }
}

static void acknowledge(struct mqtt_client *mqtt, struct arrival arrival, uint64_t token)
{
    mq_mqtt_exchanges *incoming = &mqtt->client.options.session->incoming;
    if (arrival.qos == 2 && !mq_mqtt_exchange_find(incoming, arrival.id)) {
        MQ_PUSH(*incoming) = (struct mq_mqtt_exchange){.id = arrival.id, .token = token};
    }
    if (arrival.qos) {
        put(mqtt,
            (struct mq_mqtt_packet){.type = arrival.qos == 2 ? MQ_MQTT_PUBREC : MQ_MQTT_PUBACK,
                                    .id = arrival.id});
    }
}

/* Only PUBREC has an answer. */
static bool confirms(struct mq_client *client, const struct mq_client_settlement *settlement)
{
    for (size_t i = 0; i < settlement->count; i++) {
        if (mqtt_of(client)->arrivals.items[i].qos != 2) {
            return false;
        }
    }
    return true;
}

/* Receivers settle in the order of arrival, as 4.6 demands, so no handle is needed. */
static void settle(struct mq_client *client, const struct mq_client_settlement *settlement,
                   uint32_t transaction, uint64_t token)
{
    struct mqtt_client *mqtt = mqtt_of(client);
    MQ_ASSERT(!transaction && settlement->count <= mqtt->arrivals.count);
    for (size_t i = 0; i < settlement->count; i++) {
        acknowledge(mqtt, mqtt->arrivals.items[i], i + 1 == settlement->count ? token : 0);
    }
    MQ_SHIFT(mqtt->arrivals, settlement->count);
}

static void disconnect(struct mq_client *client, uint64_t token)
{
    enqueue(mqtt_of(client), (struct mq_mqtt_packet){.type = MQ_MQTT_DISCONNECT},
            (struct waiting){.token = token});
}

static void beat(struct mq_client *client)
{
    transmit(mqtt_of(client), (struct mq_mqtt_packet){.type = MQ_MQTT_PINGREQ},
             &(struct waiting){0});
}

static uint16_t keep_alive_s(const struct mq_client *client)
{
    return (uint16_t)MQ_MIN((client->options.heartbeat_ns + MQ_SECOND - 1) / MQ_SECOND, UINT16_MAX);
}

static void greet(struct mq_client *client)
{
    struct mqtt_client *mqtt = mqtt_of(client);
    const struct mq_client_options *options = &client->options;
    if (version_of(mqtt) == MQ_MQTT_5) {
        /* ActiveMQ's refusal of that version can be overtaken by its closing. */
        client->hang_up_reason =
            "the broker closed the connection without a greeting; perhaps it has no MQTT 5";
    }
    char *client_id = mq_client_name(client);
    if (options->keeps_session) {
        mq_mqtt_add_number(&mqtt->room, MQ_MQTT_SESSION_EXPIRY, UINT32_MAX);
    }
    if (options->prefetch) {
        mq_mqtt_add_number(&mqtt->room, MQ_MQTT_RECEIVE_MAX, MQ_MIN(options->prefetch, UINT16_MAX));
    }
    struct mq_mqtt_connect connect = {
        .version = version_of(mqtt),
        .clean = !options->keeps_session,
        .keep_alive_s = keep_alive_s(client),
        .properties = mq_buffer_slice(&mqtt->room),
        .client_id = mq_slice_of(client_id),
        .user = mq_slice_of(options->url->user[0] ? options->url->user : NULL),
        .password = mq_slice_of(options->url->user[0] ? options->url->password : NULL),
    };
    client->hides_resends = options->mqtt.qos < 2 || !options->keeps_session;
    mq_mqtt_put_connect(mq_client_begin_frame(client), &connect);
    mq_client_end_frame(client);
    free(client_id);
}

/* 4.4. What its sender is going to try again keeps its id until then. Of the rest, QoS 2 has to be
 * finished, or the broker would take the id's next message for a repeat. */
static void resume(struct mqtt_client *mqtt)
{
    struct mq_mqtt_session *session = mqtt->client.options.session;
    MQ_EACH(exchange, session->incoming)
    {
        exchange->token = 0;
    }
    size_t kept = 0;
    MQ_EACH(exchange, session->outgoing)
    {
        exchange->token = 0;
        exchange->stale = !exchange->released;
        if (exchange->released) {
            mqtt->in_flight++;
            put(mqtt, (struct mq_mqtt_packet){.type = MQ_MQTT_PUBREL, .id = exchange->id});
        } else if (exchange->packet.size) {
            struct waiting again = {.number = exchange->number};
            mq_buffer_add_slice(&again.bytes, mq_buffer_slice(&exchange->packet));
            MQ_PUSH(mqtt->waiting) = again;
        } else if (!exchange->may_be_resent) {
            continue;
        }
        session->outgoing.items[kept++] = *exchange;
    }
    session->outgoing.count = kept;
    pump(mqtt);
}

static void refused(struct mqtt_client *mqtt, uint64_t token, const char *what,
                    const struct mq_mqtt_packet *packet, uint8_t code)
{
    struct mq_slice reason = mq_mqtt_find_text(packet->properties, MQ_MQTT_REASON);
    mq_client_fail(&mqtt->client, token, "the broker %s, with code %u%s%.*s", what, code,
                   reason.size ? ": " : "", MQ_SHOW(reason));
}

static void on_connack(struct mqtt_client *mqtt, const struct mq_mqtt_packet *packet)
{
    struct mq_client *client = &mqtt->client;
    if (packet->code) {
        bool of_login = packet->code == 4 || packet->code == 5 ||
                        packet->code == MQ_MQTT_BAD_LOGIN || packet->code == MQ_MQTT_NOT_AUTHORIZED;
        refused(mqtt, 0, of_login ? "refused the login" : "refused the connection", packet,
                packet->code);
        return;
    }
    int64_t window = mq_mqtt_find_number(packet->properties, MQ_MQTT_RECEIVE_MAX, UINT16_MAX);
    int64_t asked_s = mq_mqtt_find_number(packet->properties, MQ_MQTT_SERVER_KEEP_ALIVE, 0);
    int64_t alive_ns = (asked_s ? asked_s : keep_alive_s(client)) * MQ_SECOND;
    mqtt->in_flight_max = (size_t)MQ_MIN(window, IN_FLIGHT_MAX);
    if (!packet->session_present) {
        mq_mqtt_session_fini(client->options.session);
    }
    resume(mqtt);
    mq_client_connected(client, (struct mq_slice){0}, alive_ns / 3, alive_ns * 3 / 2);
}

static void on_publish(struct mqtt_client *mqtt, const struct mq_mqtt_packet *packet)
{
    struct mq_client *client = &mqtt->client;
    struct arrival arrival = {packet->id, packet->qos};
    bool is_repeat =
        packet->qos == 2 && mq_mqtt_exchange_find(&client->options.session->incoming, packet->id);
    if (is_repeat || mqtt->acks_on_arrival) {
        acknowledge(mqtt, arrival, 0);
    } else {
        MQ_PUSH(mqtt->arrivals) = arrival;
    }
    if (is_repeat) {
        return;
    }
    struct mq_mqtt_property property;
    mqtt->properties.size = 0;
    for (struct mq_slice rest = packet->properties; mq_mqtt_properties_next(&rest, &property);) {
        if (property.key == MQ_MQTT_USER_PROPERTY) {
            mq_properties_add(&mqtt->properties, property.name, mq_value_text(property.text));
        }
    }
    struct mq_client_message message = {
        .correlation_id = mq_mqtt_find_text(packet->properties, MQ_MQTT_CORRELATION_DATA),
        .properties = mq_buffer_slice(&mqtt->properties),
        .body = packet->payload,
        .is_text = mq_mqtt_find_number(packet->properties, MQ_MQTT_PAYLOAD_FORMAT, 0),
        .persistent = packet->qos > 0,
        .redeliveries = packet->duplicate,
        .subscription = mqtt->subscription,
        .handle = MQ_KEY(arrival.id),
        .hides = {.priority = true,
                  .persistence = mqtt->qos == 0,
                  .properties = version_of(mqtt) != MQ_MQTT_5},
    };
    client->options.handler->message(client->options.context, &message);
}

static void on_release(struct mqtt_client *mqtt, const struct mq_mqtt_packet *packet)
{
    mq_mqtt_exchanges *incoming = &mqtt->client.options.session->incoming;
    struct mq_mqtt_exchange *exchange = mq_mqtt_exchange_find(incoming, packet->id);
    uint64_t token = exchange ? mq_mqtt_exchange_end(incoming, exchange) : 0;
    put(mqtt, (struct mq_mqtt_packet){.type = MQ_MQTT_PUBCOMP, .id = packet->id});
    mq_client_answer(&mqtt->client, packet->code < MQ_MQTT_FAILED ? token : 0);
}

static void on_answer(struct mqtt_client *mqtt, const struct mq_mqtt_packet *packet)
{
    mq_mqtt_exchanges *outgoing = &mqtt->client.options.session->outgoing;
    struct mq_mqtt_exchange *exchange = mq_mqtt_exchange_find(outgoing, packet->id);
    if (!exchange || exchange->stale) {
        return;
    }
    uint64_t token = exchange->token;
    uint8_t code = packet->payload.size ? (uint8_t)packet->payload.data[0] : packet->code;
    if (packet->type == MQ_MQTT_PUBREC && code < MQ_MQTT_FAILED) {
        exchange->released = true;
        exchange->token = 0;
        put(mqtt, (struct mq_mqtt_packet){.type = MQ_MQTT_PUBREL, .id = packet->id});
    } else {
        mqtt->in_flight -= exchange->number != 0;
        mq_mqtt_exchange_end(outgoing, exchange);
    }
    /* A PUBREL that is repeated finds its id unknown, rightly. */
    if (code >= MQ_MQTT_FAILED && packet->type != MQ_MQTT_PUBCOMP) {
        refused(mqtt, token, "said no", packet, code);
    } else if (packet->type == MQ_MQTT_SUBACK && code < mqtt->qos) {
        mq_client_fail(&mqtt->client, 0, "the broker grants QoS %u, not %u", code, mqtt->qos);
    } else {
        pump(mqtt);
        mq_client_answer(&mqtt->client, token);
    }
}

static void on_packet(struct mqtt_client *mqtt, const struct mq_mqtt_packet *packet)
{
    enum mq_mqtt_type type = packet->type;
    bool connected = mqtt->client.connected;
    if (type == MQ_MQTT_CONNACK && !connected) {
        on_connack(mqtt, packet);
    } else if (type == MQ_MQTT_DISCONNECT) {
        refused(mqtt, 0, "ended the connection", packet, packet->code);
    } else if (type == MQ_MQTT_PUBLISH && connected) {
        on_publish(mqtt, packet);
    } else if (type == MQ_MQTT_PUBREL && connected) {
        on_release(mqtt, packet);
    } else if (type == MQ_MQTT_PINGRESP && mqtt->pings.count) {
        uint64_t token = mqtt->pings.items[0];
        MQ_SHIFT(mqtt->pings, 1);
        mq_client_answer(&mqtt->client, token);
    } else if (connected &&
               (type == MQ_MQTT_PUBACK || type == MQ_MQTT_PUBREC || type == MQ_MQTT_PUBCOMP ||
                type == MQ_MQTT_SUBACK || type == MQ_MQTT_UNSUBACK)) {
        on_answer(mqtt, packet);
    } else {
        mq_client_fail(&mqtt->client, 0, "the broker sent a packet that makes no sense here");
    }
}

static bool read_packet(struct mq_client *client, struct mq_slice *input)
{
    struct mqtt_client *mqtt = mqtt_of(client);
    struct mq_mqtt_packet packet;
    struct mq_mqtt_fault fault = {0};
    if (version_of(mqtt) == MQ_MQTT_5 && !client->connected &&
        mq_slice_starts(*input, MQ_SLICE("\x20\x02\x00\x01"))) {
        mq_client_fail(client, 0, "the broker has no MQTT 5");
        return false;
    }
    size_t size = mq_mqtt_read(*input, version_of(mqtt), SIZE_MAX, &packet, &fault);
    if (fault.code) {
        mq_client_fail(client, 0, "the broker does not speak MQTT: %s", fault.reason);
    } else if (size) {
        *input = mq_slice_from(*input, size);
        on_packet(mqtt, &packet);
    }
    return size;
}

static void fini(struct mq_client *client)
{
    struct mqtt_client *mqtt = mqtt_of(client);
    MQ_EACH(waiting, mqtt->waiting)
    {
        mq_buffer_fini(&waiting->bytes);
    }
    MQ_RELEASE(mqtt->waiting);
    MQ_RELEASE(mqtt->pings);
    MQ_RELEASE(mqtt->arrivals);
    mq_buffer_fini(&mqtt->filter);
    mq_buffer_fini(&mqtt->room);
    mq_buffer_fini(&mqtt->properties);
}

const struct mq_client_calls mq_mqtt_client_calls = {
    /* Version 5's expiry counts whole seconds from an arrival that no client can see. */
    .lacks = ~(MQ_ABILITY(DURABLE) | MQ_ABILITY(ACKS) | MQ_ABILITY(PROPERTIES) | MQ_ABILITY(QOS_2) |
               MQ_ABILITY(MQTT_5)),
    .confirms_only_persistent = true,
    .has_sessions = true,
    .pings = true,
    .stalls = true,
    .subprotocol = "mqtt",
    .send = send_message,
    .subscribe = subscribe,
    .unsubscribe = unsubscribe,
    .settle = settle,
    .confirms = confirms,
    .probe = probe,
    .disconnect = disconnect,
    .size_bytes = sizeof(struct mqtt_client),
    .greet = greet,
    .read = read_packet,
    .beat = beat,
    .fini = fini,
};
