#include "broker/protocol/amqp_mapping.h"

#include "broker/core/schedule.h"
#include "broker/core/transfer.h"
#include "broker/protocol/plain.h"

#define RESEND_ID "dedup-id"
#define CONTENT_TYPE "content-type"

/* The extras are this, then the encoded parts. It is stored in the journal. */
struct __attribute__((packed)) layout {
    uint32_t sizes[MQ_AMQP_PARTS];
    uint8_t priority;     /* the core's ends at 9 */
    uint8_t shares_body;  /* the body's part lacks its end, which is the core's body */
    uint8_t has_schedule; /* among its application properties */
};

void mq_amqp_mapping_fini(struct mq_amqp_mapping *mapping)
{
    mq_amqp_rooms_fini(&mapping->rooms);
    mq_buffer_fini(&mapping->properties);
    mq_buffer_fini(&mapping->extras);
    mq_buffer_fini(&mapping->value);
    mq_buffer_fini(&mapping->head);
}

static struct mq_buffer *emptied(struct mq_buffer *room)
{
    mq_buffer_consume(room, room->size);
    return room;
}

static int64_t bounded_ms(int64_t time_ms)
{
    return MQ_MAX(0, MQ_MIN(time_ms, MQ_TIME_MS_MAX));
}

static struct mq_message_head read_head(const struct mq_amqp_message *message, int64_t now_ms)
{
    int64_t expires_ms = bounded_ms(message->expires_ms);
    if (message->header.ttl_ms && (!expires_ms || now_ms + message->header.ttl_ms < expires_ms)) {
        expires_ms = now_ms + message->header.ttl_ms;
    }
    int64_t due_ms =
        bounded_ms(message->delivery_time_ms ? message->delivery_time_ms
                                             : now_ms + bounded_ms(message->delivery_delay_ms));
    return (struct mq_message_head){
        .timestamp_ms = bounded_ms(message->created_ms),
        .expires_ms = expires_ms,
        /* A millisecond more, since `now_ms` is rounded down and a delay is a minimum. */
        .deliver_at_ns = due_ms > now_ms ? (due_ms + !message->delivery_time_ms) * MQ_MS : 0,
        .group_sequence = message->group_sequence,
        .priority = MQ_MIN(message->header.priority, MQ_PRIORITIES - 1),
        .persistent = message->header.durable,
        .body_kind = (uint8_t)message->body_kind,
        .dialect = MQ_DIALECT_AMQP,
    };
}

static void keep_sections(const struct mq_amqp_message *message, struct layout layout,
                          struct mq_buffer *extras)
{
    struct mq_slice body = message->encoded[MQ_AMQP_PART_BODY];
    layout.shares_body =
        message->body.size && message->body.data + message->body.size == body.data + body.size;
    mq_buffer_extend(extras, sizeof layout);
    for (int part = 0; part < MQ_AMQP_PARTS; part++) {
        bool is_shared = part == MQ_AMQP_PART_BODY && layout.shares_body;
        layout.sizes[part] = message->encoded[part].size - (is_shared ? message->body.size : 0);
        mq_buffer_add(extras, message->encoded[part].data, layout.sizes[part]);
    }
    memcpy(extras->data, &layout, sizeof layout);
}

bool mq_amqp_read_send(struct mq_amqp_mapping *mapping, const struct mq_core *core,
                       struct mq_slice bytes, struct mq_draft *draft, struct mq_slice *resend_id,
                       struct mq_error *error)
{
    struct mq_amqp_message message;
    if (!mq_amqp_message_read(bytes, (size_t)core->settings->message_bytes_max, &mapping->rooms,
                              &message, error)) {
        return false;
    }
    if (message.has_reserved_annotation) {
        return MQ_REFUSE(error, NOT_UNDERSTOOD, "the key of an annotation must start with x-");
    }
    struct layout layout = {.priority = message.header.priority};
    struct mq_buffer *properties = emptied(&mapping->properties);
    mq_properties_add_text(properties, CONTENT_TYPE, message.content_type);
    *resend_id = (struct mq_slice){0};
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&message.properties, &name, &value);) {
        layout.has_schedule |= mq_slice_starts(name, MQ_SLICE(MQ_SCHEDULE_PREFIX));
        if (mq_slice_equal(name, MQ_SLICE(RESEND_ID))) {
            *resend_id = mq_plain_value(value, &mapping->value);
        } else {
            mq_properties_add(properties, name, value);
        }
    }
    keep_sections(&message, layout, emptied(&mapping->extras));
    *draft = (struct mq_draft){.head = read_head(&message, mq_env_wall_ns(core->env) / MQ_MS),
                               .parts = {
                                   [MQ_PART_ID] = message.id,
                                   [MQ_PART_CORRELATION_ID] = message.correlation_id,
                                   [MQ_PART_TYPE] = message.subject,
                                   [MQ_PART_GROUP] = message.group,
                                   [MQ_PART_PROPERTIES] = mq_buffer_slice(properties),
                                   [MQ_PART_EXTRAS] = mq_buffer_slice(&mapping->extras),
                                   [MQ_PART_BODY] = message.body,
                               }};
    mq_draft_set_address(draft, MQ_PART_DESTINATION, message.to);
    mq_draft_set_address(draft, MQ_PART_REPLY_TO, message.reply_to);
    size_t size = 0;
    for (int part = 0; part < MQ_PARTS; part++) {
        size += draft->parts[part].size;
    }
    return size <= INT32_MAX || MQ_REFUSE(error, NO_ROOM, "the message takes more than 2 GiB");
}

static bool is_ascii(struct mq_slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] & 0x80) {
            return false;
        }
    }
    return true;
}

static void write_foreign(struct mq_amqp_mapping *mapping, const struct mq_message *message,
                          struct mq_amqp_header header)
{
    char id[MQ_ID_TEXT_BYTES];
    struct mq_amqp_message mapped = {
        .header = header,
        .id = mq_message_id(message, id),
        .correlation_id = mq_message_part(message, MQ_PART_CORRELATION_ID),
        .to = mq_message_address(message, MQ_PART_DESTINATION),
        .reply_to = mq_message_address(message, MQ_PART_REPLY_TO),
        .subject = mq_message_part(message, MQ_PART_TYPE),
        .group = mq_message_part(message, MQ_PART_GROUP),
        .expires_ms = message->head.expires_ms,
        .created_ms = message->head.timestamp_ms,
        .group_sequence = message->head.group_sequence,
        .body_kind = message->head.body_kind,
        .body = mq_message_part(message, MQ_PART_BODY),
    };
    struct mq_buffer *properties = emptied(&mapping->properties);
    struct mq_slice rest = mq_message_part(message, MQ_PART_PROPERTIES);
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&rest, &name, &value);) {
        if (!mq_slice_equal(name, MQ_SLICE(CONTENT_TYPE)) || value.type != MQ_TYPE_STRING ||
            !is_ascii(value.text) || mapped.body_kind == MQ_BODY_OBJECT) {
            /* Application properties have simple types only (3.2.5). */
            bool is_nested = value.type >= MQ_TYPE_MAP;
            mq_properties_add(properties, name,
                              is_nested ? mq_value_text(mq_plain_value(value, &mapping->value))
                                        : value);
        } else if (!mapped.content_type.data) {
            mapped.content_type = value.text;
        }
    }
    mapped.properties = mq_buffer_slice(properties);
    mq_amqp_message_write(&mapped, &mapping->head);
}

/* A dead letter and a scheduled copy are the broker's own messages. They gain its properties, and
 * lose those that would make a retry be dropped as a resend or be delayed again. */
static void revise_properties(struct mq_slice encoded, struct mq_slice packed,
                              struct mq_buffer *output)
{
    static const char *const added[] = {MQ_DEAD_LETTER_CAUSE, MQ_ORIGINAL_EXPIRATION, MQ_JOB_ID};
    mq_amqp_put_descriptor(output, MQ_AMQP_APPLICATION_PROPERTIES);
    size_t start = mq_amqp_start(output, MQ_AMQP_MAP);
    size_t count = 0;
    for (size_t i = 0; i < MQ_COUNT(added); i++) {
        struct mq_value value = mq_properties_find(packed, mq_slice_of(added[i]));
        if (value.type != MQ_TYPE_NULL) {
            mq_amqp_put_bytes(output, MQ_AMQP_STRING, mq_slice_of(added[i]));
            mq_amqp_put_value(output, value);
            count += 2;
        }
    }
    struct mq_amqp_value map = {0};
    mq_amqp_take(&encoded, &map);
    struct mq_amqp_items items = mq_amqp_items_of(&map);
    for (struct mq_amqp_value key, value;
         mq_amqp_next(&items, &key) && mq_amqp_next(&items, &value);) {
        struct mq_slice name = mq_amqp_text(&key);
        bool stays = !mq_slice_equal(name, MQ_SLICE(RESEND_ID)) &&
                     !mq_slice_starts(name, MQ_SLICE(MQ_SCHEDULE_PREFIX));
        for (size_t i = 0; i < MQ_COUNT(added); i++) {
            stays &= !mq_slice_equal(name, mq_slice_of(added[i]));
        }
        if (stays) {
            mq_buffer_add_slice(output, key.encoded);
            mq_buffer_add_slice(output, value.encoded);
            count += 2;
        }
    }
    mq_amqp_finish(output, start, count);
}

static void write_native(const struct mq_message *message, struct mq_amqp_header header,
                         struct mq_buffer *head, struct mq_amqp_pieces *pieces)
{
    struct mq_slice extras = mq_message_part(message, MQ_PART_EXTRAS);
    struct mq_slice packed = mq_message_part(message, MQ_PART_PROPERTIES);
    struct layout layout;
    memcpy(&layout, extras.data, sizeof layout);
    extras = mq_slice_from(extras, sizeof layout);
    bool is_revised =
        layout.has_schedule || (mq_message_part(message, MQ_PART_ORIGINAL_DESTINATION).size &&
                                mq_properties_text(packed, MQ_DEAD_LETTER_CAUSE).data);
    header.priority = layout.priority;
    mq_amqp_header_write(&header, head);
    for (int part = 0; part < MQ_AMQP_PART_FOOTER; part++) {
        struct mq_slice encoded = {extras.data, layout.sizes[part]};
        extras = mq_slice_from(extras, encoded.size);
        if (part == MQ_AMQP_PART_APPLICATION_PROPERTIES && is_revised) {
            revise_properties(encoded, packed, head);
        } else {
            mq_buffer_add_slice(head, encoded);
        }
    }
    if (layout.shares_body) {
        pieces->each[1] = mq_message_part(message, MQ_PART_BODY);
    }
    pieces->each[2] = extras;
}

struct mq_amqp_pieces mq_amqp_write_delivery(struct mq_amqp_mapping *mapping,
                                             const struct mq_core *core,
                                             const struct mq_delivery *delivery)
{
    const struct mq_message *message = delivery->message;
    int64_t left_ms = message->head.expires_ms - mq_env_wall_ns(core->env) / MQ_MS;
    struct mq_amqp_header header = {
        .durable = message->head.persistent,
        .priority = message->head.priority,
        .ttl_ms = message->head.expires_ms && left_ms <= UINT32_MAX ? MQ_MAX(left_ms, 1) : 0,
        .delivery_count = delivery->redelivered ? MQ_MAX(delivery->count, 2) - 1 : 0,
    };
    struct mq_amqp_pieces pieces = {0};
    struct mq_buffer *head = emptied(&mapping->head);
    if (message->head.dialect == MQ_DIALECT_AMQP &&
        mq_message_part(message, MQ_PART_EXTRAS).size >= sizeof(struct layout)) {
        write_native(message, header, head, &pieces);
    } else {
        write_foreign(mapping, message, header);
    }
    pieces.each[0] = mq_buffer_slice(head);
    pieces.size_bytes = head->size + pieces.each[1].size + pieces.each[2].size;
    return pieces;
}
