#include "broker/wire/mqtt_fields.h"

/* A number's form is its size in bytes. */
enum form { UNKNOWN, BYTE = 1, SHORT = 2, LONG = 4, VARIABLE, TEXT, BINARY, PAIR };

#define IN(type) (1 << MQ_MQTT_##type)
#define MESSAGES (IN(PUBLISH) | IN(WILL))
#define GREETINGS (IN(CONNECT) | IN(CONNACK))
#define ANSWERS                                                                                    \
    (IN(CONNACK) | IN(PUBACK) | IN(PUBREC) | IN(PUBREL) | IN(PUBCOMP) | IN(SUBACK) |               \
     IN(UNSUBACK) | IN(DISCONNECT) | IN(AUTH))

/* 2.2.2.2. Every property of one byte is 0 or 1. */
static const struct rule {
    enum form form;
    uint16_t types;
    bool positive;
} rules[MQ_MQTT_KEYS] = {
    [MQ_MQTT_PAYLOAD_FORMAT] = {BYTE, MESSAGES, false},
    [MQ_MQTT_MESSAGE_EXPIRY] = {LONG, MESSAGES, false},
    [MQ_MQTT_CONTENT_TYPE] = {TEXT, MESSAGES, false},
    [MQ_MQTT_RESPONSE_TOPIC] = {TEXT, MESSAGES, false},
    [MQ_MQTT_CORRELATION_DATA] = {BINARY, MESSAGES, false},
    [MQ_MQTT_SUBSCRIPTION_ID] = {VARIABLE, IN(PUBLISH) | IN(SUBSCRIBE), true},
    [MQ_MQTT_SESSION_EXPIRY] = {LONG, GREETINGS | IN(DISCONNECT), false},
    [MQ_MQTT_ASSIGNED_CLIENT_ID] = {TEXT, IN(CONNACK), false},
    [MQ_MQTT_SERVER_KEEP_ALIVE] = {SHORT, IN(CONNACK), false},
    [MQ_MQTT_AUTH_METHOD] = {TEXT, GREETINGS | IN(AUTH), false},
    [MQ_MQTT_AUTH_DATA] = {BINARY, GREETINGS | IN(AUTH), false},
    [MQ_MQTT_WANTS_PROBLEMS] = {BYTE, IN(CONNECT), false},
    [MQ_MQTT_WILL_DELAY] = {LONG, IN(WILL), false},
    [MQ_MQTT_WANTS_RESPONSE_INFO] = {BYTE, IN(CONNECT), false},
    [MQ_MQTT_RESPONSE_INFO] = {TEXT, IN(CONNACK), false},
    [MQ_MQTT_SERVER_REFERENCE] = {TEXT, IN(CONNACK) | IN(DISCONNECT), false},
    [MQ_MQTT_REASON] = {TEXT, ANSWERS, false},
    [MQ_MQTT_RECEIVE_MAX] = {SHORT, GREETINGS, true},
    [MQ_MQTT_ALIAS_MAX] = {SHORT, GREETINGS, false},
    [MQ_MQTT_ALIAS] = {SHORT, IN(PUBLISH), false},
    [MQ_MQTT_QOS_MAX] = {BYTE, IN(CONNACK), false},
    [MQ_MQTT_HAS_RETAIN] = {BYTE, IN(CONNACK), false},
    [MQ_MQTT_USER_PROPERTY] = {PAIR, UINT16_MAX, false},
    [MQ_MQTT_PACKET_SIZE_MAX] = {LONG, GREETINGS, true},
    [MQ_MQTT_HAS_WILDCARDS] = {BYTE, IN(CONNACK), false},
    [MQ_MQTT_HAS_SUBSCRIPTION_IDS] = {BYTE, IN(CONNACK), false},
    [MQ_MQTT_HAS_SHARES] = {BYTE, IN(CONNACK), false},
};

uint32_t mq_mqtt_take_variable(struct mq_mqtt_reader *reader)
{
    uint32_t number = 0;
    for (int shift = 0; shift < 28; shift += 7) {
        uint32_t byte = mq_mqtt_take_number(reader, 1);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            mq_mqtt_expect(reader, byte || !shift, MQ_MQTT_MALFORMED,
                           "a number has more bytes than it needs");
            return number;
        }
    }
    mq_mqtt_expect(reader, false, MQ_MQTT_MALFORMED, "a number has more than four bytes");
    return 0;
}

bool mq_mqtt_is_text(struct mq_slice text)
{
    size_t plain = 0;
    while (plain < text.size && (int8_t)text.data[plain] > 0) {
        plain++;
    }
    return text.size <= MQ_MQTT_TEXT_BYTES_MAX &&
           (plain == text.size || (!memchr(text.data, '\0', text.size) && mq_slice_is_utf8(text)));
}

struct mq_slice mq_mqtt_take_text(struct mq_mqtt_reader *reader)
{
    struct mq_slice text = mq_mqtt_take_binary(reader);
    mq_mqtt_expect(reader, mq_mqtt_is_text(text), MQ_MQTT_MALFORMED,
                   "a string is not UTF-8, or has a NUL");
    return text;
}

static struct mq_mqtt_property take_property(struct mq_mqtt_reader *reader)
{
    uint32_t key = mq_mqtt_take_number(reader, 1);
    struct mq_mqtt_property property = {.key = key < MQ_MQTT_KEYS ? key : 0};
    enum form form = rules[property.key].form;
    mq_mqtt_expect(reader, form != UNKNOWN, MQ_MQTT_MALFORMED, "a property is unknown");
    if (form == PAIR) {
        property.name = mq_mqtt_take_text(reader);
    }
    if (form >= TEXT) {
        property.text = form == BINARY ? mq_mqtt_take_binary(reader) : mq_mqtt_take_text(reader);
    } else if (form != UNKNOWN) {
        property.number =
            form == VARIABLE ? mq_mqtt_take_variable(reader) : mq_mqtt_take_number(reader, form);
    }
    return property;
}

struct mq_slice mq_mqtt_take_properties(struct mq_mqtt_reader *reader, enum mq_mqtt_type type)
{
    struct mq_slice properties = mq_mqtt_take(reader, mq_mqtt_take_variable(reader));
    struct mq_mqtt_reader list = {.rest = properties};
    for (uint64_t seen = 0; list.rest.size;) {
        struct mq_mqtt_property property = take_property(&list);
        const struct rule *rule = &rules[property.key];
        bool repeats = rule->form == PAIR || (rule->form == VARIABLE && type == MQ_MQTT_PUBLISH);
        mq_mqtt_expect(&list, rule->types >> type & 1, MQ_MQTT_MALFORMED,
                       "a property does not belong in its packet");
        mq_mqtt_expect(&list, repeats || !(seen >> property.key & 1), MQ_MQTT_PROTOCOL_ERROR,
                       "a property is given twice");
        mq_mqtt_expect(
            &list, rule->form == BYTE ? property.number <= 1 : property.number || !rule->positive,
            MQ_MQTT_PROTOCOL_ERROR, "a property is out of range");
        seen |= UINT64_C(1) << property.key;
    }
    mq_mqtt_expect(reader, !list.fault.code, list.fault.code, list.fault.reason);
    return properties;
}

bool mq_mqtt_properties_next(struct mq_slice *properties, struct mq_mqtt_property *property)
{
    if (!properties->size) {
        return false;
    }
    struct mq_mqtt_reader reader = {.rest = *properties};
    *property = take_property(&reader);
    *properties = reader.rest;
    return !reader.fault.code;
}

static bool find(struct mq_slice properties, enum mq_mqtt_key key, struct mq_mqtt_property *found)
{
    while (mq_mqtt_properties_next(&properties, found)) {
        if (found->key == key) {
            return true;
        }
    }
    return false;
}

int64_t mq_mqtt_find_number(struct mq_slice properties, enum mq_mqtt_key key, int64_t otherwise)
{
    struct mq_mqtt_property property;
    return find(properties, key, &property) ? property.number : otherwise;
}

struct mq_slice mq_mqtt_find_text(struct mq_slice properties, enum mq_mqtt_key key)
{
    struct mq_mqtt_property property;
    return find(properties, key, &property) ? property.text : (struct mq_slice){0};
}

void mq_mqtt_put_variable(struct mq_buffer *output, size_t number)
{
    MQ_ASSERT(number <= MQ_MQTT_VARIABLE_MAX);
    mq_mqtt_set_variable(mq_buffer_extend(output, mq_mqtt_variable_bytes(number)), number);
}

void mq_mqtt_put_binary(struct mq_buffer *output, struct mq_slice bytes)
{
    MQ_ASSERT(bytes.size <= MQ_MQTT_TEXT_BYTES_MAX);
    mq_big_endian_add(output, bytes.size, 2);
    mq_buffer_add_slice(output, bytes);
}

void mq_mqtt_add_number(struct mq_buffer *properties, enum mq_mqtt_key key, uint32_t number)
{
    MQ_ASSERT(rules[key].form != UNKNOWN && rules[key].form <= VARIABLE);
    mq_buffer_add_byte(properties, (char)key);
    if (rules[key].form == VARIABLE) {
        mq_mqtt_put_variable(properties, number);
    } else {
        mq_big_endian_add(properties, number, rules[key].form);
    }
}

void mq_mqtt_add_text(struct mq_buffer *properties, enum mq_mqtt_key key, struct mq_slice text)
{
    if (text.data) {
        mq_buffer_add_byte(properties, (char)key);
        mq_mqtt_put_binary(properties, text);
    }
}

void mq_mqtt_add_pair(struct mq_buffer *properties, struct mq_slice name, struct mq_slice text)
{
    mq_buffer_add_byte(properties, MQ_MQTT_USER_PROPERTY);
    mq_mqtt_put_binary(properties, name);
    mq_mqtt_put_binary(properties, text);
}
