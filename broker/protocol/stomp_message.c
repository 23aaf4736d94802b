#include "broker/protocol/stomp_message.h"

#include "broker/protocol/plain.h"

#define PREFIX(text)                                                                               \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

/* How a connection names what is not, and what is, its own. */
static const struct mq_slice prefixes[MQ_ADDRESS_KINDS][2] = {
    [MQ_ADDRESS_QUEUE] = {PREFIX("/queue/")},
    [MQ_ADDRESS_TOPIC] = {PREFIX("/topic/")},
    [MQ_ADDRESS_TEMPORARY] = {PREFIX("/remote-temp-queue/"), PREFIX("/temp-queue/")},
    [MQ_ADDRESS_TEMPORARY_TOPIC] = {PREFIX("/remote-temp-topic/"), PREFIX("/temp-topic/")},
};

static struct mq_address parse_address(struct mq_slice text, bool *is_own)
{
    for (enum mq_address_kind kind = MQ_ADDRESS_QUEUE; kind <= MQ_ADDRESS_TEMPORARY_TOPIC; kind++) {
        *is_own = kind >= MQ_ADDRESS_TEMPORARY && mq_slice_take(&text, prefixes[kind][true]);
        if (*is_own || mq_slice_take(&text, prefixes[kind][false])) {
            return (struct mq_address){kind, text};
        }
    }
    return mq_address_parse(text, MQ_ADDRESS_QUEUE);
}

bool mq_stomp_read_address(struct mq_stomp_mapping *mapping, enum mq_part part,
                           struct mq_slice text, struct mq_address *address, struct mq_error *error)
{
    bool is_own = false;
    *address = parse_address(text, &is_own);
    if (!is_own && !mq_addresses_of(*address, false).is_list) {
        return true;
    }
    struct mq_buffer *room = &mapping->rooms->names[part];
    room->size = 0;
    for (int count = 0; text.data && count <= MQ_LISTED_MAX; count++) {
        struct mq_address one = parse_address(mq_slice_trim(mq_slice_split(&text, ',')), &is_own);
        mq_buffer_add_text(room,
                           count && one.kind != address->kind ? mq_address_prefix(one.kind) : "");
        size_t start = room->size;
        if (is_own) {
            mq_buffer_add_slice(room, mq_session_name(mapping->session));
            mq_buffer_add_byte(room, '.');
        }
        mq_buffer_add_slice(room, one.name);
        one.name = mq_slice_from(mq_buffer_slice(room), start);
        if (is_own && !mq_destination_create(mapping->session, one, error)) {
            return false;
        }
        mq_buffer_add_text(room, text.data ? "," : "");
    }
    address->name = mq_buffer_slice(room);
    return true;
}

static bool read_address(struct mq_stomp_mapping *mapping, struct mq_slice text, enum mq_part part,
                         struct mq_draft *draft, struct mq_error *error)
{
    struct mq_address address;
    if (!mq_stomp_read_address(mapping, part, text, &address, error)) {
        return false;
    }
    mq_draft_set_address(draft, part, address);
    return true;
}

/* An absent header leaves `*number` as it is. A larger value than `most` counts as that. */
static bool read_number(const struct mq_stomp_frame *frame, enum mq_stomp_key key, int64_t most,
                        int64_t *number, struct mq_error *error)
{
    uint64_t value = (uint64_t)*number;
    if (frame->known[key].data && !mq_slice_to_number(frame->known[key], &value)) {
        return MQ_FAIL(error, "the header %s must be a whole number, not '%.*s'",
                       mq_stomp_key_names[key].data, MQ_SHOW(frame->known[key]));
    }
    *number = MQ_MIN((int64_t)value, most);
    return true;
}

static bool read_head(const struct mq_stomp_frame *frame, struct mq_message_head *head,
                      struct mq_error *error)
{
    int64_t priority = MQ_PRIORITY_DEFAULT;
    if (!read_number(frame, MQ_STOMP_PRIORITY, MQ_PRIORITIES - 1, &priority, error) ||
        !read_number(frame, MQ_STOMP_EXPIRES, MQ_TIME_MS_MAX, &head->expires_ms, error) ||
        !read_number(frame, MQ_STOMP_TIMESTAMP, MQ_TIME_MS_MAX, &head->timestamp_ms, error)) {
        return false;
    }
    head->priority = (uint8_t)priority;

    struct mq_slice place = frame->known[MQ_STOMP_GROUP_SEQUENCE];
    int64_t sequence = 0;
    if (place.data && (!mq_slice_to_integer(place, &sequence) || sequence != (int32_t)sequence)) {
        return MQ_FAIL(error, "the header JMSXGroupSeq must be a 32-bit number, not '%.*s'",
                       MQ_SHOW(place));
    }
    head->group_sequence = (int32_t)sequence;

    struct mq_slice persistent = frame->known[MQ_STOMP_PERSISTENT];
    head->persistent = persistent.size && mq_slice_equal_ignoring_case(persistent, "true");
    if (persistent.size && !head->persistent &&
        !mq_slice_equal_ignoring_case(persistent, "false")) {
        return MQ_FAIL(error, "the header persistent must be true or false, not '%.*s'",
                       MQ_SHOW(persistent));
    }

    head->body_kind = mq_stomp_body_is_text(frame) ? MQ_BODY_TEXT : MQ_BODY_BYTES;
    return true;
}

bool mq_stomp_read_send(struct mq_stomp_mapping *mapping, const struct mq_stomp_frame *frame,
                        struct mq_draft *draft, struct mq_error *error)
{
    struct mq_buffer *properties = &mapping->rooms->properties;
    const struct mq_slice *known = frame->known;
    properties->size = 0;
    MQ_EACH(header, frame->others)
    {
        mq_properties_add(properties, header->name, mq_value_text(header->value));
    }
    /* dedup-id is not passed on: an application that retries a dead letter with all its headers
     * would otherwise have it confirmed and dropped as a resend. */
    *draft = (struct mq_draft){.parts = {
                                   [MQ_PART_CORRELATION_ID] = known[MQ_STOMP_CORRELATION_ID],
                                   [MQ_PART_TYPE] = known[MQ_STOMP_TYPE],
                                   [MQ_PART_GROUP] = known[MQ_STOMP_GROUP],
                                   [MQ_PART_PROPERTIES] = mq_buffer_slice(properties),
                                   [MQ_PART_BODY] = frame->body,
                               }};
    return read_head(frame, &draft->head, error) &&
           read_address(mapping, known[MQ_STOMP_DESTINATION], MQ_PART_DESTINATION, draft, error) &&
           (!known[MQ_STOMP_REPLY_TO].size ||
            read_address(mapping, known[MQ_STOMP_REPLY_TO], MQ_PART_REPLY_TO, draft, error));
}

static inline void put_address(const struct mq_stomp_mapping *mapping, struct mq_buffer *output,
                               const char *header, struct mq_address address)
{
    if (address.kind == MQ_ADDRESS_NONE) {
        return;
    }
    mq_buffer_add_text(output, header);
    struct mq_slice own = address.name;
    bool is_own = mq_address_is_temporary(address) &&
                  mq_slice_take(&own, mq_session_name(mapping->session)) &&
                  mq_slice_take(&own, MQ_SLICE("."));
    mq_buffer_add_byte(output, ':');
    mq_buffer_add_slice(output, prefixes[address.kind][is_own]);
    mq_stomp_put_text(output, mapping->version, is_own ? own : address.name);
    mq_buffer_add_byte(output, '\n');
}

/* A property with the name of one of STOMP's own headers would be taken for that header. */
static void put_properties(const struct mq_stomp_mapping *mapping, struct mq_buffer *output,
                           const struct mq_message *message)
{
    struct mq_slice properties = mq_message_part(message, MQ_PART_PROPERTIES);
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&properties, &name, &value);) {
        enum mq_stomp_key key = mq_stomp_key_of(name);
        if (name.size && value.type != MQ_TYPE_NULL &&
            (key == MQ_STOMP_KEYS ||
             (key == MQ_STOMP_TYPE && !mq_message_part(message, MQ_PART_TYPE).size))) {
            mq_stomp_put_header(output, mapping->version, name,
                                mq_plain_value(value, &mapping->rooms->value));
        }
    }
}

static void put_body(const struct mq_stomp_mapping *mapping, struct mq_buffer *output,
                     const struct mq_message *message)
{
    struct mq_slice body = mq_plain_body(message, &mapping->rooms->value);
    bool counted =
        message->head.body_kind == MQ_BODY_BYTES || message->head.body_kind == MQ_BODY_OBJECT;
    if (!counted && body.size && memchr(body.data, '\0', body.size)) {
        mq_buffer_add_text(output, "amq-msg-type:text\n");
        counted = true;
    }
    mq_stomp_put_body(output, body, counted);
}

void mq_stomp_put_message(const struct mq_stomp_mapping *mapping, struct mq_buffer *output,
                          const struct mq_delivery *delivery)
{
    const struct mq_message *message = delivery->message;
    enum mq_stomp_version version = mapping->version;
    put_address(mapping, output, "destination", mq_message_address(message, MQ_PART_DESTINATION));
    char id[MQ_ID_TEXT_BYTES];
    mq_stomp_put(output, version, "message-id", mq_message_id(message, id));
    mq_stomp_put_number(output, "expires", (uint64_t)message->head.expires_ms);
    mq_stomp_put_number(output, "priority", message->head.priority);
    mq_stomp_put_number(output, "timestamp", (uint64_t)message->head.timestamp_ms);
    if (message->head.persistent) {
        mq_buffer_add_text(output, "persistent:true\n");
    }
    if (delivery->redelivered) {
        mq_buffer_add_text(output, "redelivered:true\n");
        mq_stomp_put_number(output, "JMSXDeliveryCount", MQ_MAX(delivery->count, 2));
    }
    put_address(mapping, output, "reply-to", mq_message_address(message, MQ_PART_REPLY_TO));
    put_address(mapping, output, "original-destination",
                mq_message_address(message, MQ_PART_ORIGINAL_DESTINATION));
    mq_stomp_put(output, version, "correlation-id",
                 mq_message_part(message, MQ_PART_CORRELATION_ID));
    mq_stomp_put(output, version, "type", mq_message_part(message, MQ_PART_TYPE));
    mq_stomp_put(output, version, "JMSXGroupID", mq_message_part(message, MQ_PART_GROUP));
    if (message->head.group_sequence) {
        mq_stomp_put(
            output, version, "JMSXGroupSeq",
            mq_plain_value(mq_value_long(message->head.group_sequence), &mapping->rooms->value));
    }
    if (delivery->opens_group) {
        mq_buffer_add_text(output, "JMSXGroupFirstForConsumer:true\n");
    }
    if (mq_plain_is_json(message)) {
        mq_buffer_add_text(output, "content-type:application/json\n");
    }
    put_properties(mapping, output, message);
    put_body(mapping, output, message);
}

void mq_stomp_rooms_fini(struct mq_stomp_rooms *rooms)
{
    for (size_t i = 0; i < MQ_COUNT(rooms->names); i++) {
        mq_buffer_fini(&rooms->names[i]);
    }
    mq_buffer_fini(&rooms->properties);
    mq_buffer_fini(&rooms->value);
}
