/* The frames are described in conformance/cases/mqtt/macros.yaml. Packets are laid out here and not
 * by the broker's codec, which can write only right ones and keeps only what the broker needs. */
#include "broker/wire/mqtt.h"
#include "conformance/suite/wire.h"

struct state {
    bool has_properties; /* the latest CONNECT asked for version 5 */
};

/* What follows the fixed header, in this order. */
enum part {
    GREETING = 1 << 0, /* all of a CONNECT */
    PRESENCE = 1 << 1,
    TOPIC = 1 << 2,
    ID = 1 << 3,
    CODE = 1 << 4,
    PROPERTIES = 1 << 5, /* after a CODE, they may be left out */
    FILTERS = 1 << 6,
    CODES = 1 << 7,
    PAYLOAD = 1 << 8,
};

static const struct layout {
    const char *name;
    unsigned parts;
    uint8_t flags;
} layouts[] = {
    {"RESERVED", 0, 0},
    {"CONNECT", GREETING, 0},
    {"CONNACK", PRESENCE | CODE | PROPERTIES, 0},
    {"PUBLISH", TOPIC | ID | PROPERTIES | PAYLOAD, 0},
    {"PUBACK", ID | CODE | PROPERTIES, 0},
    {"PUBREC", ID | CODE | PROPERTIES, 0},
    {"PUBREL", ID | CODE | PROPERTIES, 2},
    {"PUBCOMP", ID | CODE | PROPERTIES, 0},
    {"SUBSCRIBE", ID | PROPERTIES | FILTERS, 2},
    {"SUBACK", ID | PROPERTIES | CODES, 0},
    {"UNSUBSCRIBE", ID | PROPERTIES | FILTERS, 2},
    {"UNSUBACK", ID | PROPERTIES | CODES, 0},
    {"PINGREQ", 0, 0},
    {"PINGRESP", 0, 0},
    {"DISCONNECT", CODE | PROPERTIES, 0},
    {"AUTH", CODE | PROPERTIES, 0},
};

static const struct property {
    const char *name;
    bool is_text;
} known[MQ_MQTT_KEYS] = {
    [MQ_MQTT_PAYLOAD_FORMAT] = {"payload_format", false},
    [MQ_MQTT_MESSAGE_EXPIRY] = {"message_expiry", false},
    [MQ_MQTT_CONTENT_TYPE] = {"content_type", true},
    [MQ_MQTT_RESPONSE_TOPIC] = {"response_topic", true},
    [MQ_MQTT_CORRELATION_DATA] = {"correlation_data", true},
    [MQ_MQTT_SUBSCRIPTION_ID] = {"subscription_id", false},
    [MQ_MQTT_SESSION_EXPIRY] = {"session_expiry", false},
    [MQ_MQTT_ASSIGNED_CLIENT_ID] = {"assigned_client_id", true},
    [MQ_MQTT_SERVER_KEEP_ALIVE] = {"server_keep_alive", false},
    [MQ_MQTT_AUTH_METHOD] = {"authentication_method", true},
    [MQ_MQTT_AUTH_DATA] = {"authentication_data", true},
    [MQ_MQTT_WANTS_PROBLEMS] = {"request_problem_information", false},
    [MQ_MQTT_WILL_DELAY] = {"will_delay", false},
    [MQ_MQTT_WANTS_RESPONSE_INFO] = {"request_response_information", false},
    [MQ_MQTT_RESPONSE_INFO] = {"response_information", true},
    [MQ_MQTT_SERVER_REFERENCE] = {"server_reference", true},
    [MQ_MQTT_REASON] = {"reason_string", true},
    [MQ_MQTT_RECEIVE_MAX] = {"receive_maximum", false},
    [MQ_MQTT_ALIAS_MAX] = {"topic_alias_maximum", false},
    [MQ_MQTT_ALIAS] = {"topic_alias", false},
    [MQ_MQTT_QOS_MAX] = {"maximum_qos", false},
    [MQ_MQTT_HAS_RETAIN] = {"retain_available", false},
    [MQ_MQTT_USER_PROPERTY] = {"user", true},
    [MQ_MQTT_PACKET_SIZE_MAX] = {"maximum_packet_size", false},
    [MQ_MQTT_HAS_WILDCARDS] = {"wildcards_available", false},
    [MQ_MQTT_HAS_SUBSCRIPTION_IDS] = {"subscription_ids_available", false},
    [MQ_MQTT_HAS_SHARES] = {"shared_available", false},
};

/* After a failure it writes on, and what it wrote is thrown away. */
struct writer {
    struct state *state;
    struct mq_error *error;
    bool failed;
};

static uint32_t number_of(struct writer *writer, const json_t *value, int64_t most)
{
    int64_t number = 0;
    bool ok = mq_value_integer(value, &number, writer->error) &&
              ((number >= 0 && number <= most) ||
               MQ_FAIL(writer->error, "%lld does not fit its field", (long long)number));
    writer->failed |= !ok;
    return ok ? (uint32_t)number : 0;
}

static uint32_t bits_of(struct writer *writer, const json_t *map, const char *key, int64_t most)
{
    return number_of(writer, mq_value_get(map, key), most);
}

/* These two write nothing for an absent value, which is how a case leaves a field out. */
static void put_number(struct writer *writer, struct mq_buffer *body, const json_t *value,
                       size_t size)
{
    if (value) {
        mq_big_endian_add(body, number_of(writer, value, (INT64_C(1) << 8 * size) - 1), size);
    }
}

static void put_text(struct writer *writer, struct mq_buffer *body, const json_t *value)
{
    struct mq_slice text = mq_value_bytes(value);
    if (text.size > MQ_MQTT_TEXT_BYTES_MAX) {
        mq_error_set(writer->error, "an MQTT string has at most 65535 bytes");
        writer->failed = true;
    } else if (text.data) {
        mq_mqtt_put_binary(body, text);
    }
}

static void put_property(struct writer *writer, struct mq_buffer *list, const char *name,
                         const json_t *value)
{
    size_t key = 0;
    while (key < MQ_MQTT_KEYS && (!known[key].name || strcmp(known[key].name, name) != 0)) {
        key++;
    }
    if (strcmp(name, "raw") == 0) {
        mq_buffer_add_slice(list, mq_value_bytes(value));
    } else if (key == MQ_MQTT_KEYS) {
        mq_error_set(writer->error, "MQTT has no property called '%s'", name);
        writer->failed = true;
    } else if (known[key].is_text) {
        mq_buffer_add_byte(list, (char)key);
        put_text(writer, list, json_is_array(value) ? json_array_get(value, 0) : value);
        put_text(writer, list, json_array_get(value, 1));
    } else {
        int64_t most = key == MQ_MQTT_SUBSCRIPTION_ID ? MQ_MQTT_VARIABLE_MAX : UINT32_MAX;
        mq_mqtt_add_number(list, (enum mq_mqtt_key)key, number_of(writer, value, most));
    }
}

static void put_sized(struct writer *writer, struct mq_buffer *output, struct mq_buffer *content)
{
    if (content->size > MQ_MQTT_VARIABLE_MAX) {
        mq_error_set(writer->error, "an MQTT packet has less than 256 MiB");
        writer->failed = true;
    } else {
        mq_mqtt_put_variable(output, content->size);
        mq_buffer_add_slice(output, mq_buffer_slice(content));
    }
    mq_buffer_fini(content);
}

static void put_properties(struct writer *writer, struct mq_buffer *body, const json_t *owner)
{
    if (!writer->state->has_properties) {
        return;
    }
    json_t *map = mq_value_get(owner, "properties");
    struct mq_buffer list = {0};
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at)) {
        const json_t *values = json_object_iter_value(at);
        for (size_t i = 0; i < MQ_MAX(json_array_size(values), json_is_string(values)); i++) {
            put_property(writer, &list, json_object_iter_key(at),
                         json_is_array(values) ? json_array_get(values, i) : values);
        }
    }
    put_sized(writer, body, &list);
}

static void put_greeting(struct writer *writer, struct mq_buffer *body, const json_t *frame)
{
    const json_t *will = mq_value_get(frame, "will");
    const json_t *user = mq_value_get(frame, "user");
    const json_t *password = mq_value_get(frame, "password");
    uint32_t version = bits_of(writer, frame, "version", UINT8_MAX);
    uint32_t flags = (user ? 0x80 : 0) | (password ? 0x40 : 0) | (will ? 0x04 : 0) |
                     bits_of(writer, will, "retain", 1) << 5 |
                     bits_of(writer, will, "qos", 3) << 3 | bits_of(writer, frame, "clean", 1) << 1;
    writer->state->has_properties = version >= MQ_MQTT_5;
    put_text(writer, body, mq_value_get(frame, "protocol"));
    mq_buffer_add_byte(body, (char)version);
    mq_buffer_add_byte(body, (char)(flags ^ bits_of(writer, frame, "flip", UINT8_MAX)));
    put_number(writer, body, mq_value_get(frame, "keep_alive"), 2);
    put_properties(writer, body, frame);
    put_text(writer, body, mq_value_get(frame, "client_id"));
    if (will) {
        put_properties(writer, body, will);
        put_text(writer, body, mq_value_get(will, "topic"));
        put_text(writer, body, mq_value_get(will, "payload"));
    }
    put_text(writer, body, user);
    put_text(writer, body, password);
}

static void put_filter(struct writer *writer, struct mq_buffer *body, const json_t *item)
{
    if (!json_is_object(item)) {
        put_text(writer, body, item);
        return;
    }
    put_text(writer, body, mq_value_get(item, "filter"));
    mq_buffer_add_byte(body, (char)(bits_of(writer, item, "qos", 3) |
                                    bits_of(writer, item, "no_local", 1) << 2 |
                                    bits_of(writer, item, "retain_as_published", 1) << 3 |
                                    bits_of(writer, item, "retain_handling", 3) << 4 |
                                    bits_of(writer, item, "reserved", 3) << 6));
}

/* A PUBLISH of QoS 0 has no identifier. */
static unsigned parts_of(size_t type, uint32_t flags)
{
    return layouts[type].parts & ~(type == MQ_MQTT_PUBLISH && !(flags & 6) ? ID : 0U);
}

static void put_body(struct writer *writer, struct mq_buffer *body, const json_t *frame,
                     unsigned parts)
{
    if (parts & GREETING) {
        put_greeting(writer, body, frame);
    }
    put_number(writer, body, mq_value_get(frame, "session_present"), 1);
    put_text(writer, body, mq_value_get(frame, "topic"));
    put_number(writer, body, parts & ID ? mq_value_get(frame, "id") : NULL, 2);
    put_number(writer, body, mq_value_get(frame, "code"), 1);
    if (parts & PROPERTIES && (!(parts & CODE) || mq_value_get(frame, "properties"))) {
        put_properties(writer, body, frame);
    }
    const json_t *filters = mq_value_get(frame, "filters");
    for (size_t i = 0; i < json_array_size(filters); i++) {
        put_filter(writer, body, json_array_get(filters, i));
    }
    mq_buffer_add_slice(body, mq_value_bytes(mq_value_get(frame, "payload")));
}

static bool encode(void *memory, const json_t *frame, struct mq_buffer *output,
                   struct mq_error *error)
{
    struct writer writer = {.state = memory, .error = error};
    struct mq_slice name = mq_value_bytes(mq_value_get(frame, "type"));
    size_t type = 0;
    while (!mq_slice_equal(name, mq_slice_of(layouts[type].name))) {
        if (++type > MQ_MQTT_AUTH) {
            return MQ_FAIL(error, "an MQTT packet needs a `type`, such as PUBLISH");
        }
    }
    uint32_t flags = mq_value_get(frame, "flags")
                         ? bits_of(&writer, frame, "flags", 15)
                         : layouts[type].flags | bits_of(&writer, frame, "dup", 1) << 3 |
                               bits_of(&writer, frame, "qos", 3) << 1 |
                               bits_of(&writer, frame, "retain", 1);
    struct mq_buffer body = {0};
    put_body(&writer, &body, frame, parts_of(type, flags));
    mq_buffer_add_byte(output, (char)(type << 4 | flags));
    put_sized(&writer, output, &body);
    return !writer.failed;
}

static json_t *take_code(struct mq_mqtt_reader *reader)
{
    return json_sprintf("0x%02x", mq_mqtt_take_number(reader, 1));
}

static json_t *take_properties(struct mq_mqtt_reader *reader, size_t type)
{
    json_t *map = json_object();
    struct mq_slice list = mq_mqtt_take_properties(reader, (enum mq_mqtt_type)type);
    for (struct mq_mqtt_property property; mq_mqtt_properties_next(&list, &property);) {
        const char *name = known[property.key].name;
        json_t *value = known[property.key].is_text ? mq_value_of(property.text)
                                                    : mq_value_of_integer(property.number);
        if (property.key == MQ_MQTT_USER_PROPERTY) {
            value = json_pack("[oo]", mq_value_of(property.name), value);
        } else if (property.key != MQ_MQTT_SUBSCRIPTION_ID) {
            mq_value_put(map, name, value);
            continue;
        }
        if (!json_object_get(map, name)) {
            mq_value_put(map, name, json_array());
        }
        json_array_append_new(json_object_get(map, name), value);
    }
    return map;
}

static void take_body(const struct state *state, struct mq_mqtt_reader *reader, size_t type,
                      unsigned parts, json_t *frame)
{
    if (parts & PRESENCE) {
        mq_value_put(frame, "session_present", mq_value_of_integer(mq_mqtt_take_number(reader, 1)));
    }
    if (parts & TOPIC) {
        mq_value_put(frame, "topic", mq_value_of(mq_mqtt_take_text(reader)));
    }
    if (parts & ID) {
        mq_value_put(frame, "id", mq_value_of_integer(mq_mqtt_take_number(reader, 2)));
    }
    bool has_more = state->has_properties && reader->rest.size;
    if (parts & CODE && (type == MQ_MQTT_CONNACK || has_more)) {
        mq_value_put(frame, "code", take_code(reader));
    }
    if (state->has_properties && parts & PROPERTIES && (!(parts & CODE) || reader->rest.size)) {
        mq_value_put(frame, "properties", take_properties(reader, type));
    }
    if (parts & CODES && (type == MQ_MQTT_SUBACK || state->has_properties)) {
        json_t *codes = json_array();
        while (reader->rest.size) {
            json_array_append_new(codes, take_code(reader));
        }
        mq_value_put(frame, "codes", codes);
    }
    if (parts & (PAYLOAD | GREETING | FILTERS)) {
        mq_value_put(frame, "payload", mq_value_of(mq_mqtt_take(reader, reader->rest.size)));
    }
    mq_mqtt_expect(reader, !reader->rest.size, MQ_MQTT_MALFORMED, "bytes follow the last field");
}

static void spell_greeting(struct state *state, struct mq_slice payload, json_t *frame)
{
    struct mq_mqtt_connect connect = {0};
    mq_mqtt_read_connect(payload, &connect);
    state->has_properties = connect.version == MQ_MQTT_5;
    mq_value_put(frame, "version", mq_value_of_integer(connect.version));
    mq_value_put(frame, "clean", mq_value_of_integer(connect.clean));
    mq_value_put(frame, "keep_alive", mq_value_of_integer(connect.keep_alive_s));
    mq_value_put(frame, "client_id", mq_value_of(connect.client_id));
    if (connect.user.data) {
        mq_value_put(frame, "user", mq_value_of(connect.user));
        mq_value_put(frame, "password", mq_value_of(connect.password));
    }
}

/* For what only a client sends. */
static void spell_payload(struct state *state, size_t type, json_t *frame)
{
    struct mq_slice payload = mq_value_bytes(mq_value_get(frame, "payload"));
    if (type == MQ_MQTT_CONNECT) {
        spell_greeting(state, payload, frame);
    } else {
        json_t *filters = json_array();
        struct mq_slice filter;
        uint8_t options = 0;
        while (
            mq_mqtt_filters_next(&payload, &filter, type == MQ_MQTT_SUBSCRIBE ? &options : NULL)) {
            json_array_append_new(filters, type == MQ_MQTT_SUBSCRIBE
                                               ? json_pack("{soso}", "filter", mq_value_of(filter),
                                                           "qos", mq_value_of_integer(options & 3))
                                               : mq_value_of(filter));
        }
        mq_value_put(frame, "filters", filters);
    }
    json_object_del(frame, "payload");
}

/* Whether the remaining length has ended, or has had all the four bytes that it may. */
static bool has_fixed_header(struct mq_slice input)
{
    for (size_t i = 1; i < input.size; i++) {
        if (i == 4 || !(input.data[i] & 0x80)) {
            return true;
        }
    }
    return false;
}

static enum mq_wire_result decode(void *memory, struct mq_slice *input, bool is_ours,
                                  json_t **frame, struct mq_error *error)
{
    if (!has_fixed_header(*input)) {
        return MQ_WIRE_INCOMPLETE;
    }
    struct mq_mqtt_reader reader = {.rest = *input};
    uint32_t first = mq_mqtt_take_number(&reader, 1);
    size_t length = mq_mqtt_take_variable(&reader);
    if (!reader.fault.code && length > reader.rest.size) {
        return MQ_WIRE_INCOMPLETE;
    }
    size_t size = input->size - reader.rest.size + length;
    size_t type = first >> 4;
    reader.rest.size = MQ_MIN(length, reader.rest.size);
    *frame =
        json_pack("{ssso}", "type", layouts[type].name, "flags", mq_value_of_integer(first & 15));
    if (type == MQ_MQTT_PUBLISH) {
        mq_value_put(*frame, "dup", mq_value_of_integer(first >> 3 & 1));
        mq_value_put(*frame, "qos", mq_value_of_integer(first >> 1 & 3));
        mq_value_put(*frame, "retain", mq_value_of_integer(first & 1));
    }
    take_body(memory, &reader, type, parts_of(type, first), *frame);
    if (reader.fault.code) {
        mq_error_set(error, "%s: %s", layouts[type].name, reader.fault.reason);
        json_decref(*frame);
        return MQ_WIRE_MALFORMED;
    }
    if (is_ours && layouts[type].parts & (GREETING | FILTERS)) {
        spell_payload(memory, type, *frame);
    }
    mq_value_put(*frame, "size", mq_value_of_integer((int64_t)size));
    *input = mq_slice_from(*input, size);
    return MQ_WIRE_FRAME;
}

static void fini(void *memory)
{
    (void)memory;
}

const struct mq_wire mq_mqtt_wire = {sizeof(struct state), encode, decode, fini};
