/* A message's extras are the publisher's client id as binary data, and then the properties that
 * must reach MQTT subscribers unaltered (3.3.2.3). They are absent if both are empty. */
#include "broker/protocol/mqtt_message.h"

#include <unistr.h>

#include "broker/protocol/plain.h"
#include "broker/wire/mqtt_topic.h"

#define QOS_PROPERTY "ActiveMQ.MQTT.QoS"
#define TYPE_PROPERTY "content-type"

void mq_mqtt_rooms_fini(struct mq_mqtt_rooms *rooms)
{
    struct mq_buffer *all[] = {&rooms->topic, &rooms->reply_to, &rooms->properties, &rooms->extras,
                               &rooms->name,  &rooms->value,    &rooms->text,       &rooms->body};
    for (size_t i = 0; i < MQ_COUNT(all); i++) {
        mq_buffer_fini(all[i]);
    }
    for (size_t i = 0; i < MQ_COUNT(rooms->qos_properties); i++) {
        mq_buffer_fini(&rooms->qos_properties[i]);
    }
}

static struct mq_address topic_named(struct mq_slice name, struct mq_buffer *room)
{
    return (struct mq_address){MQ_ADDRESS_TOPIC, mq_mqtt_swap_name(name, room)};
}

/* False if the property is not to be passed on as it stands. */
static bool read_property(struct mq_mqtt_rooms *rooms, const struct mq_mqtt_property *property,
                          int64_t now_ms, struct mq_draft *draft, struct mq_mqtt_fault *fault)
{
    struct mq_slice body = draft->parts[MQ_PART_BODY];
    switch (property->key) {
    case MQ_MQTT_PAYLOAD_FORMAT:
        draft->head.body_kind = property->number ? MQ_BODY_TEXT : MQ_BODY_BYTES;
        if (property->number && !fault->code && !mq_slice_is_utf8(body)) {
            *fault = (struct mq_mqtt_fault){MQ_MQTT_BAD_PAYLOAD, "the payload is not UTF-8"};
        }
        return true;
    case MQ_MQTT_MESSAGE_EXPIRY: /* with 0, only who is ready now gets it */
        draft->head.expires_ms =
            MQ_MIN(now_ms + MQ_MAX(property->number * INT64_C(1000), 1), MQ_TIME_MS_MAX);
        return false;
    case MQ_MQTT_CONTENT_TYPE:
        mq_properties_add_text(&rooms->properties, TYPE_PROPERTY, property->text);
        return true;
    case MQ_MQTT_RESPONSE_TOPIC:
        mq_draft_set_address(draft, MQ_PART_REPLY_TO,
                             topic_named(property->text, &rooms->reply_to));
        if (!mq_mqtt_is_topic(property->text)) {
            *fault = (struct mq_mqtt_fault){MQ_MQTT_PROTOCOL_ERROR,
                                            "the response topic is empty or has a wildcard"};
        }
        return true;
    case MQ_MQTT_CORRELATION_DATA:
        draft->parts[MQ_PART_CORRELATION_ID] = property->text;
        return true;
    case MQ_MQTT_USER_PROPERTY:
        mq_properties_add(&rooms->properties, property->name, mq_value_text(property->text));
        return true;
    case MQ_MQTT_SUBSCRIPTION_ID:
        *fault = (struct mq_mqtt_fault){MQ_MQTT_PROTOCOL_ERROR,
                                        "only a broker puts a subscription id in a PUBLISH"};
        return false;
    default:
        return false;
    }
}

struct mq_mqtt_fault mq_mqtt_read_message(struct mq_mqtt_rooms *rooms,
                                          const struct mq_mqtt_packet *packet,
                                          struct mq_slice publisher, int64_t now_ms,
                                          struct mq_draft *draft)
{
    struct mq_buffer *qos = &rooms->qos_properties[packet->qos];
    if (!qos->size) {
        mq_properties_add(qos, MQ_SLICE(QOS_PROPERTY),
                          (struct mq_value){.type = MQ_TYPE_INT, .integer = packet->qos});
    }
    *draft = (struct mq_draft){
        .head = {.priority = MQ_PRIORITY_DEFAULT,
                 .persistent = packet->qos > 0,
                 .body_kind = MQ_BODY_BYTES,
                 .literal = true,
                 .retain = packet->retain,
                 .dialect = MQ_DIALECT_MQTT},
        .parts = {[MQ_PART_PROPERTIES] = mq_buffer_slice(qos), [MQ_PART_BODY] = packet->payload}};
    mq_draft_set_address(draft, MQ_PART_DESTINATION, topic_named(packet->topic, &rooms->topic));
    struct mq_mqtt_fault fault = {0};
    if (!mq_mqtt_is_topic(packet->topic)) {
        return (struct mq_mqtt_fault){MQ_MQTT_BAD_TOPIC, "the topic is empty or has a wildcard"};
    }
    if (!packet->properties.size && !publisher.size) {
        return fault;
    }
    rooms->properties.size = rooms->extras.size = 0;
    mq_buffer_add_slice(&rooms->properties, mq_buffer_slice(qos));
    mq_mqtt_put_binary(&rooms->extras, publisher);
    struct mq_mqtt_property property;
    for (struct mq_slice rest = packet->properties, before = rest;
         mq_mqtt_properties_next(&rest, &property); before = rest) {
        if (read_property(rooms, &property, now_ms, draft, &fault)) {
            mq_buffer_add(&rooms->extras, before.data, before.size - rest.size);
        }
    }
    draft->parts[MQ_PART_PROPERTIES] = mq_buffer_slice(&rooms->properties);
    draft->parts[MQ_PART_EXTRAS] = mq_buffer_slice(&rooms->extras);
    return fault;
}

static bool is_native(const struct mq_message *message)
{
    return message->head.dialect == MQ_DIALECT_MQTT;
}

static struct mq_slice read_extras(const struct mq_message *message, struct mq_slice *properties)
{
    struct mq_mqtt_reader reader = {.rest = mq_message_part(message, MQ_PART_EXTRAS)};
    struct mq_slice publisher = reader.rest.size ? mq_mqtt_take_binary(&reader) : reader.rest;
    *properties = reader.rest;
    return publisher;
}

struct mq_slice mq_mqtt_publisher(const struct mq_message *message)
{
    struct mq_slice properties;
    return is_native(message) ? read_extras(message, &properties) : MQ_SLICE("");
}

uint8_t mq_mqtt_qos(const struct mq_message *message)
{
    if (!message->head.persistent) {
        return 0;
    }
    struct mq_slice properties = mq_message_part(message, MQ_PART_PROPERTIES);
    return mq_properties_integer(properties, QOS_PROPERTY) == 1 ? 1 : 2;
}

/* A NUL, or a byte that is not UTF-8, becomes U+FFFD. Absent if that is too long for a string. */
static struct mq_slice as_string(struct mq_slice text, struct mq_buffer *room)
{
    if (text.size > MQ_MQTT_TEXT_BYTES_MAX) {
        return (struct mq_slice){0};
    }
    if (mq_mqtt_is_text(text)) {
        return text;
    }
    room->size = 0;
    while (text.size) {
        ucs4_t letter = 0;
        size_t size = (size_t)u8_mbtouc(&letter, (const uint8_t *)text.data, text.size);
        mq_buffer_add_slice(room, letter && letter != 0xfffd ? (struct mq_slice){text.data, size}
                                                             : MQ_SLICE("\uFFFD"));
        text = mq_slice_from(text, size);
    }
    return room->size <= MQ_MQTT_TEXT_BYTES_MAX ? mq_buffer_slice(room) : (struct mq_slice){0};
}

/* Another protocol's name may have a `*` or a `>`, which must not turn into a wildcard. */
static struct mq_slice as_topic(struct mq_mqtt_rooms *rooms, struct mq_slice name,
                                struct mq_buffer *room)
{
    name = as_string(name, &rooms->text);
    struct mq_slice topic = mq_mqtt_swap_name(name, room);
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] == '*' || name.data[i] == '>') {
            room->data[i] = name.data[i];
        }
    }
    return topic;
}

static void add_foreign(struct mq_mqtt_rooms *rooms, const struct mq_message *message,
                        struct mq_buffer *properties)
{
    struct mq_slice body = mq_message_part(message, MQ_PART_BODY);
    struct mq_slice rest = mq_message_part(message, MQ_PART_PROPERTIES);
    bool is_json = mq_plain_is_json(message);
    if (is_json || (message->head.body_kind == MQ_BODY_TEXT && mq_slice_is_utf8(body))) {
        mq_mqtt_add_number(properties, MQ_MQTT_PAYLOAD_FORMAT, 1);
    }
    mq_mqtt_add_text(properties, MQ_MQTT_CONTENT_TYPE,
                     is_json ? MQ_SLICE("application/json")
                             : as_string(mq_properties_text(rest, TYPE_PROPERTY), &rooms->text));
    struct mq_address reply_to = mq_message_address(message, MQ_PART_REPLY_TO);
    if (reply_to.kind == MQ_ADDRESS_TOPIC && !mq_address_name_fault(reply_to.name)) {
        mq_mqtt_add_text(properties, MQ_MQTT_RESPONSE_TOPIC,
                         as_topic(rooms, reply_to.name, &rooms->reply_to));
    }
    struct mq_slice correlation = mq_message_part(message, MQ_PART_CORRELATION_ID);
    if (correlation.size <= MQ_MQTT_TEXT_BYTES_MAX) {
        mq_mqtt_add_text(properties, MQ_MQTT_CORRELATION_DATA, correlation);
    }
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&rest, &name, &value);) {
        if (value.type == MQ_TYPE_NULL || mq_slice_equal(name, MQ_SLICE(TYPE_PROPERTY))) {
            continue;
        }
        struct mq_slice text = as_string(mq_plain_value(value, &rooms->value), &rooms->text);
        name = as_string(name, &rooms->name);
        if (name.data && text.data) {
            mq_mqtt_add_pair(properties, name, text);
        }
    }
}

void mq_mqtt_write_message(struct mq_mqtt_rooms *rooms, const struct mq_message *message,
                           int64_t now_ms, struct mq_mqtt_packet *packet,
                           struct mq_buffer *properties)
{
    struct mq_slice name = mq_message_part(message, MQ_PART_DESTINATION);
    if (properties && message->head.expires_ms) {
        int64_t left_s = (message->head.expires_ms - now_ms + 999) / 1000;
        mq_mqtt_add_number(properties, MQ_MQTT_MESSAGE_EXPIRY,
                           (uint32_t)MQ_MIN(MQ_MAX(left_s, 0), UINT32_MAX));
    }
    if (is_native(message)) {
        packet->topic = mq_mqtt_swap_name(name, &rooms->topic);
        packet->payload = mq_message_part(message, MQ_PART_BODY);
    } else {
        packet->topic = as_topic(rooms, name, &rooms->topic);
        packet->payload = mq_plain_body(message, &rooms->body);
    }
    if (properties && is_native(message)) {
        struct mq_slice unaltered;
        read_extras(message, &unaltered);
        mq_buffer_add_slice(properties, unaltered);
    } else if (properties) {
        add_foreign(rooms, message, properties);
    }
}
