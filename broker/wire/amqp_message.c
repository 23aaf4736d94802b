#include "broker/wire/amqp_message.h"

#define JAVA_OBJECT "application/x-java-serialized-object"
#define DELIVERY_TIME "x-opt-delivery-time"
#define DELIVERY_DELAY "x-opt-delivery-delay"
/* From AMQP's JMS mapping. The last two count the kinds of address in our order, from 0. */
#define JMS_TYPE "x-opt-jms-msg-type"
#define JMS_DESTINATION "x-opt-jms-dest"
#define JMS_REPLY_TO "x-opt-jms-reply-to"

enum { JMS_MESSAGE, JMS_OBJECT, JMS_MAP, JMS_BYTES, JMS_STREAM, JMS_TEXT };
enum { DURABLE, PRIORITY, TTL, FIRST_ACQUIRER, DELIVERY_COUNT, HEADER_FIELDS };
enum {
    ID,
    USER,
    TO,
    SUBJECT,
    REPLY_TO,
    CORRELATION_ID,
    CONTENT_TYPE,
    CONTENT_ENCODING,
    EXPIRES,
    CREATED,
    GROUP,
    GROUP_SEQUENCE,
    PROPERTY_FIELDS,
};
enum { DEFAULT_PRIORITY = 4, SPARE_VALUES = 1 << 16 };

struct reading {
    struct mq_amqp_message *message;
    struct mq_amqp_rooms *rooms;
    size_t bytes_max;
    int64_t jms_type;
};

void mq_amqp_rooms_fini(struct mq_amqp_rooms *rooms)
{
    mq_buffer_fini(&rooms->id);
    mq_buffer_fini(&rooms->correlation_id);
    mq_buffer_fini(&rooms->properties);
    mq_buffer_fini(&rooms->body);
}

static void read_header(const struct mq_amqp_value *section, struct mq_amqp_header *header)
{
    struct mq_amqp_value fields[HEADER_FIELDS];
    mq_amqp_fields(section, fields, HEADER_FIELDS);
    *header = (struct mq_amqp_header){
        .durable = mq_amqp_integer(&fields[DURABLE]),
        .priority = fields[PRIORITY].type ? (uint8_t)fields[PRIORITY].number : DEFAULT_PRIORITY,
        .ttl_ms = (uint32_t)mq_amqp_integer(&fields[TTL]),
        .first_acquirer = mq_amqp_integer(&fields[FIRST_ACQUIRER]),
        .delivery_count = (uint32_t)mq_amqp_integer(&fields[DELIVERY_COUNT])};
}

static bool has_reserved_key(const struct mq_amqp_value *annotations)
{
    struct mq_amqp_items items = mq_amqp_items_of(annotations);
    for (struct mq_amqp_value key, value;
         mq_amqp_next(&items, &key) && mq_amqp_next(&items, &value);) {
        /* The specification itself gives `rejected` a meaning, which asks nothing of us. */
        if (!mq_slice_starts(mq_amqp_text(&key), MQ_SLICE("x-")) &&
            !mq_amqp_has_symbol(&key, "rejected")) {
            return true;
        }
    }
    return false;
}

static void read_annotations(const struct mq_amqp_value *section, struct reading *reading)
{
    struct mq_amqp_message *message = reading->message;
    struct mq_amqp_items items = mq_amqp_items_of(section);
    for (struct mq_amqp_value key, value;
         mq_amqp_next(&items, &key) && mq_amqp_next(&items, &value);) {
        struct mq_slice name = mq_amqp_text(&key);
        int64_t number = mq_amqp_integer(&value);
        bool is_kind = number >= 0 && number < MQ_ADDRESS_KINDS - 1;
        if (mq_slice_equal(name, MQ_SLICE(JMS_TYPE))) {
            reading->jms_type = number;
        } else if (mq_slice_equal(name, MQ_SLICE(JMS_DESTINATION)) && is_kind) {
            message->to.kind = MQ_ADDRESS_QUEUE + number;
        } else if (mq_slice_equal(name, MQ_SLICE(JMS_REPLY_TO)) && is_kind) {
            message->reply_to.kind = MQ_ADDRESS_QUEUE + number;
        } else if (mq_slice_equal(name, MQ_SLICE(DELIVERY_TIME))) {
            message->delivery_time_ms = number;
        } else if (mq_slice_equal(name, MQ_SLICE(DELIVERY_DELAY))) {
            message->delivery_delay_ms = number;
        }
    }
}

static void read_properties(const struct mq_amqp_value *section, struct reading *reading)
{
    struct mq_amqp_message *message = reading->message;
    struct mq_amqp_value fields[PROPERTY_FIELDS];
    mq_amqp_fields(section, fields, PROPERTY_FIELDS);
    message->id = mq_amqp_id_text(&fields[ID], &reading->rooms->id);
    message->correlation_id =
        mq_amqp_id_text(&fields[CORRELATION_ID], &reading->rooms->correlation_id);
    message->to.name = mq_amqp_text(&fields[TO]);
    message->reply_to.name = mq_amqp_text(&fields[REPLY_TO]);
    message->subject = mq_amqp_text(&fields[SUBJECT]);
    message->content_type = mq_amqp_text(&fields[CONTENT_TYPE]);
    message->expires_ms = mq_amqp_integer(&fields[EXPIRES]);
    message->created_ms = mq_amqp_integer(&fields[CREATED]);
    message->group = mq_amqp_text(&fields[GROUP]);
    message->group_sequence = (int32_t)mq_amqp_integer(&fields[GROUP_SEQUENCE]);
}

static bool read_body(const struct mq_amqp_value *section, bool is_first, struct reading *reading)
{
    struct mq_amqp_message *message = reading->message;
    struct mq_buffer *room = &reading->rooms->body;
    char rooms[2][MQ_AMQP_SCALAR_BYTES];
    if (section->type >= MQ_AMQP_LIST) {
        message->body_kind = section->type == MQ_AMQP_MAP ? MQ_BODY_MAP : MQ_BODY_STREAM;
        if (!mq_amqp_pack(section, reading->bytes_max, room)) {
            return false;
        }
    } else if (section->type == MQ_AMQP_NULL) {
        message->body_kind = MQ_BODY_NONE;
    } else if (section->type < MQ_AMQP_BINARY) {
        struct mq_value value = mq_amqp_scalar(section, rooms[0]);
        message->body_kind = value.type == MQ_TYPE_BYTES ? MQ_BODY_BYTES : MQ_BODY_TEXT;
        mq_buffer_add_slice(room, mq_value_to_text(value, rooms[1]));
    } else if (is_first) {
        message->body_kind = section->type == MQ_AMQP_BINARY ? MQ_BODY_BYTES : MQ_BODY_TEXT;
        message->body = section->bytes;
        return true;
    } else {
        mq_buffer_add_slice(room, room->size ? MQ_SLICE("") : message->body);
        mq_buffer_add_slice(room, section->bytes);
    }
    message->body = mq_buffer_slice(room);
    return true;
}

static bool is_body(enum mq_amqp_descriptor section)
{
    return section >= MQ_AMQP_DATA && section <= MQ_AMQP_VALUE;
}

static bool read_section(const struct mq_amqp_value *section, struct reading *reading)
{
    struct mq_amqp_message *message = reading->message;
    switch (section->descriptor) {
    case MQ_AMQP_HEADER:
        read_header(section, &message->header);
        return true;
    case MQ_AMQP_DELIVERY_ANNOTATIONS: /* they are for one hop */
        message->has_reserved_annotation |= has_reserved_key(section);
        return true;
    case MQ_AMQP_MESSAGE_ANNOTATIONS:
        message->encoded[MQ_AMQP_PART_ANNOTATIONS] = section->encoded;
        message->has_reserved_annotation |= has_reserved_key(section);
        read_annotations(section, reading);
        return true;
    case MQ_AMQP_PROPERTIES:
        message->encoded[MQ_AMQP_PART_PROPERTIES] = section->encoded;
        read_properties(section, reading);
        return true;
    case MQ_AMQP_APPLICATION_PROPERTIES:
        message->encoded[MQ_AMQP_PART_APPLICATION_PROPERTIES] = section->encoded;
        return mq_amqp_pack(section, reading->bytes_max, &reading->rooms->properties);
    case MQ_AMQP_FOOTER:
        message->encoded[MQ_AMQP_PART_FOOTER] = section->encoded;
        return true;
    default: {
        struct mq_slice *body = &message->encoded[MQ_AMQP_PART_BODY];
        bool is_first = !body->data;
        *body = (struct mq_slice){is_first ? section->encoded.data : body->data,
                                  body->size + section->encoded.size};
        return read_body(section, is_first, reading);
    }
    }
}

static bool may_follow(const struct mq_amqp_value *section, enum mq_amqp_descriptor previous)
{
    static const enum mq_amqp_type types[] = {MQ_AMQP_LIST, MQ_AMQP_MAP,  MQ_AMQP_MAP,
                                              MQ_AMQP_LIST, MQ_AMQP_MAP,  MQ_AMQP_BINARY,
                                              MQ_AMQP_LIST, MQ_AMQP_NULL, MQ_AMQP_MAP};
    enum mq_amqp_descriptor kind = section->descriptor;
    if (kind < MQ_AMQP_HEADER || kind > MQ_AMQP_FOOTER) {
        return false;
    }
    bool in_order = is_body(kind) && is_body(previous) ? kind == previous && kind != MQ_AMQP_VALUE
                                                       : kind > previous;
    return in_order && (kind == MQ_AMQP_VALUE || section->type == types[kind - MQ_AMQP_HEADER] ||
                        (section->type == MQ_AMQP_NULL && !is_body(kind)));
}

static struct mq_address resolve(struct mq_address given)
{
    return given.name.size ? mq_address_parse(given.name, given.kind) : (struct mq_address){0};
}

/* What the content type says that bytes are. */
static enum mq_body_kind refine(struct mq_amqp_message *message)
{
    if (mq_slice_equal(message->content_type, MQ_SLICE(JAVA_OBJECT))) {
        message->content_type = (struct mq_slice){0};
        return MQ_BODY_OBJECT;
    }
    bool says_text = mq_slice_starts(message->content_type, MQ_SLICE("text/")) ||
                     mq_slice_starts(message->content_type, MQ_SLICE("application/json"));
    return says_text && mq_slice_is_utf8(message->body) ? MQ_BODY_TEXT : MQ_BODY_BYTES;
}

bool mq_amqp_message_read(struct mq_slice bytes, size_t bytes_max, struct mq_amqp_rooms *rooms,
                          struct mq_amqp_message *message, struct mq_error *error)
{
    *message = (struct mq_amqp_message){.header.priority = DEFAULT_PRIORITY,
                                        .to.kind = MQ_ADDRESS_QUEUE,
                                        .reply_to.kind = MQ_ADDRESS_QUEUE,
                                        .body_kind = MQ_BODY_NONE};
    mq_buffer_consume(&rooms->properties, rooms->properties.size);
    mq_buffer_consume(&rooms->body, rooms->body.size);
    struct reading reading = {message, rooms, bytes_max, JMS_MESSAGE};
    enum mq_amqp_descriptor previous = MQ_AMQP_PLAIN;
    for (struct mq_slice rest = bytes; rest.size;) {
        size_t offset = bytes.size - rest.size;
        struct mq_amqp_value section;
        if (!mq_amqp_take(&rest, &section) || !may_follow(&section, previous) ||
            !mq_amqp_is_sound(&section, section.encoded.size + SPARE_VALUES)) {
            return MQ_FAIL(error,
                           "the message's section at byte %zu is malformed, out of place, or "
                           "nested more than %d deep",
                           offset, MQ_NESTING_MAX);
        }
        if (!read_section(&section, &reading)) {
            return MQ_REFUSE(error, NO_ROOM, "the message's values take more than %zu bytes",
                             bytes_max);
        }
        previous = section.descriptor;
    }
    message->to = resolve(message->to);
    message->reply_to = resolve(message->reply_to);
    message->properties = mq_buffer_slice(&rooms->properties);
    if (message->body_kind == MQ_BODY_BYTES) {
        message->body_kind = refine(message);
    } else if (message->body_kind == MQ_BODY_NONE && reading.jms_type == JMS_TEXT) {
        message->body_kind = MQ_BODY_NULL_TEXT;
    }
    return true;
}

static void put_unless_zero(struct mq_buffer *output, enum mq_amqp_type type, uint64_t number)
{
    mq_amqp_put_number(output, number ? type : MQ_AMQP_NULL, number);
}

void mq_amqp_header_write(const struct mq_amqp_header *header, struct mq_buffer *output)
{
    mq_amqp_put_descriptor(output, MQ_AMQP_HEADER);
    size_t start = mq_amqp_start(output, MQ_AMQP_LIST);
    mq_amqp_put_number(output, MQ_AMQP_BOOLEAN, header->durable);
    mq_amqp_put_number(output, MQ_AMQP_UBYTE, header->priority);
    put_unless_zero(output, MQ_AMQP_UINT, header->ttl_ms);
    mq_amqp_put_number(output, MQ_AMQP_NULL, 0);
    put_unless_zero(output, MQ_AMQP_UINT, header->delivery_count);
    mq_amqp_finish(output, start, HEADER_FIELDS);
}

void mq_amqp_put_address(struct mq_buffer *output, struct mq_address address)
{
    struct mq_buffer text = {0};
    if (address.name.size) {
        mq_buffer_add_text(&text, mq_address_prefix(address.kind));
        mq_buffer_add_slice(&text, address.name);
    }
    mq_amqp_put_bytes(output, MQ_AMQP_STRING, (struct mq_slice){text.data, text.size});
    mq_buffer_fini(&text);
}

static void write_annotations(const struct mq_amqp_message *message, struct mq_buffer *output)
{
    static const int8_t jms_types[] = {
        [MQ_BODY_TEXT] = JMS_TEXT,      [MQ_BODY_BYTES] = JMS_BYTES,   [MQ_BODY_MAP] = JMS_MAP,
        [MQ_BODY_STREAM] = JMS_STREAM,  [MQ_BODY_OBJECT] = JMS_OBJECT, [MQ_BODY_NONE] = JMS_MESSAGE,
        [MQ_BODY_NULL_TEXT] = JMS_TEXT, [MQ_BODY_ADVISORY] = JMS_MAP};
    const struct {
        const char *name;
        bool applies;
        enum mq_amqp_type type;
        int64_t number;
    } annotations[] = {
        {JMS_TYPE, true, MQ_AMQP_BYTE, jms_types[message->body_kind]},
        {JMS_DESTINATION, message->to.kind, MQ_AMQP_BYTE, message->to.kind - MQ_ADDRESS_QUEUE},
        {JMS_REPLY_TO, message->reply_to.kind, MQ_AMQP_BYTE,
         message->reply_to.kind - MQ_ADDRESS_QUEUE},
        {DELIVERY_TIME, message->delivery_time_ms, MQ_AMQP_LONG, message->delivery_time_ms},
        {DELIVERY_DELAY, message->delivery_delay_ms, MQ_AMQP_LONG, message->delivery_delay_ms},
    };
    mq_amqp_put_descriptor(output, MQ_AMQP_MESSAGE_ANNOTATIONS);
    size_t start = mq_amqp_start(output, MQ_AMQP_MAP);
    size_t count = 0;
    for (size_t i = 0; i < MQ_COUNT(annotations); i++) {
        if (annotations[i].applies) {
            mq_amqp_put_bytes(output, MQ_AMQP_SYMBOL, mq_slice_of(annotations[i].name));
            mq_amqp_put_number(output, annotations[i].type, (uint64_t)annotations[i].number);
            count += 2;
        }
    }
    mq_amqp_finish(output, start, count);
}

static void write_properties(const struct mq_amqp_message *message, struct mq_buffer *output)
{
    mq_amqp_put_descriptor(output, MQ_AMQP_PROPERTIES);
    size_t start = mq_amqp_start(output, MQ_AMQP_LIST);
    mq_amqp_put_id(output, message->id);
    mq_amqp_put_number(output, MQ_AMQP_NULL, 0);
    mq_amqp_put_address(output, message->to);
    mq_amqp_put_bytes(output, MQ_AMQP_STRING, message->subject);
    mq_amqp_put_address(output, message->reply_to);
    mq_amqp_put_id(output, message->correlation_id);
    mq_amqp_put_bytes(output, MQ_AMQP_SYMBOL,
                      message->body_kind == MQ_BODY_OBJECT ? MQ_SLICE(JAVA_OBJECT)
                                                           : message->content_type);
    mq_amqp_put_number(output, MQ_AMQP_NULL, 0);
    put_unless_zero(output, MQ_AMQP_TIMESTAMP, (uint64_t)message->expires_ms);
    put_unless_zero(output, MQ_AMQP_TIMESTAMP, (uint64_t)message->created_ms);
    mq_amqp_put_bytes(output, MQ_AMQP_STRING, message->group);
    put_unless_zero(output, MQ_AMQP_UINT, (uint32_t)message->group_sequence);
    mq_amqp_finish(output, start, PROPERTY_FIELDS);
}

void mq_amqp_message_write(const struct mq_amqp_message *message, struct mq_buffer *output)
{
    static const struct {
        enum mq_amqp_descriptor section;
        enum mq_type type;
    } bodies[] = {
        [MQ_BODY_TEXT] = {MQ_AMQP_VALUE, MQ_TYPE_STRING},
        [MQ_BODY_BYTES] = {MQ_AMQP_DATA, MQ_TYPE_BYTES},
        [MQ_BODY_MAP] = {MQ_AMQP_VALUE, MQ_TYPE_MAP},
        [MQ_BODY_STREAM] = {MQ_AMQP_SEQUENCE, MQ_TYPE_LIST},
        [MQ_BODY_OBJECT] = {MQ_AMQP_DATA, MQ_TYPE_BYTES},
        [MQ_BODY_NONE] = {MQ_AMQP_VALUE, MQ_TYPE_NULL},
        [MQ_BODY_NULL_TEXT] = {MQ_AMQP_VALUE, MQ_TYPE_NULL},
        [MQ_BODY_ADVISORY] = {MQ_AMQP_VALUE, MQ_TYPE_MAP},
    };
    mq_amqp_header_write(&message->header, output);
    write_annotations(message, output);
    write_properties(message, output);
    if (message->properties.size) {
        mq_amqp_put_descriptor(output, MQ_AMQP_APPLICATION_PROPERTIES);
        mq_amqp_put_value(output, (struct mq_value){MQ_TYPE_MAP, .text = message->properties});
    }
    mq_amqp_put_descriptor(output, bodies[message->body_kind].section);
    mq_amqp_put_value(output,
                      (struct mq_value){bodies[message->body_kind].type, .text = message->body});
}
