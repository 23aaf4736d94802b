#include "broker/core/message.h"

#include "broker/selector/selector.h"

enum {
    IMAGE_OFFSET = offsetof(struct mq_message, head),
    IMAGE_HEAD_BYTES = offsetof(struct mq_message, bytes) - IMAGE_OFFSET,
};

_Static_assert(IMAGE_HEAD_BYTES == 96, "the stored form of a message is fixed");

static struct mq_message *allocate(size_t content_bytes, struct mq_budget *budget)
{
    struct mq_message *message = mq_realloc(NULL, sizeof *message + content_bytes);
    message->references = 1;
    message->record = NULL;
    message->position = 0;
    budget->used_bytes += (int64_t)(sizeof *message + content_bytes);
    return message;
}

struct mq_message *mq_message_new(const struct mq_draft *draft, struct mq_budget *budget)
{
    size_t size = 0;
    for (int part = 0; part < MQ_PARTS; part++) {
        size += draft->parts[part].size;
    }
    MQ_ASSERT(size <= UINT32_MAX);
    struct mq_message *message = allocate(size, budget);
    message->head = draft->head;
    uint32_t end = 0;
    for (int part = 0; part < MQ_PARTS; part++) {
        if (draft->parts[part].size) {
            memcpy(message->bytes + end, draft->parts[part].data, draft->parts[part].size);
            end += (uint32_t)draft->parts[part].size;
        }
        message->ends[part] = end;
    }
    return message;
}

/* The adapters' encoders recurse, and look types up in tables. */
static bool is_packed(struct mq_slice packed, int depth_left)
{
    struct mq_slice name;
    struct mq_value value;
    bool sound = depth_left > 0;
    while (sound && mq_properties_next(&packed, &name, &value)) {
        sound = value.type < MQ_TYPE_MAP ||
                (value.type <= MQ_TYPE_LIST && is_packed(value.text, depth_left - 1));
    }
    return sound;
}

bool mq_message_image_is_sound(struct mq_slice image)
{
    struct mq_message fixed;
    if (image.size < IMAGE_HEAD_BYTES) {
        return false;
    }
    memcpy((char *)&fixed + IMAGE_OFFSET, image.data, IMAGE_HEAD_BYTES);
    const struct mq_message_head *head = &fixed.head;
    bool sound = head->priority < MQ_PRIORITIES && head->body_kind <= MQ_BODY_ADVISORY &&
                 mq_is_time_ms(head->timestamp_ms) && mq_is_time_ms(head->expires_ms) &&
                 head->deliver_at_ns >= 0 && head->sequence <= INT64_MAX &&
                 fixed.ends[MQ_PARTS - 1] == image.size - IMAGE_HEAD_BYTES;
    for (size_t part = 0; part < sizeof head->address_kinds; part++) {
        sound &= head->address_kinds[part] < MQ_ADDRESS_KINDS;
    }
    for (int part = 1; part < MQ_PARTS; part++) {
        sound &= fixed.ends[part - 1] <= fixed.ends[part];
    }
    bool has_values = head->body_kind == MQ_BODY_MAP || head->body_kind == MQ_BODY_STREAM ||
                      head->body_kind == MQ_BODY_ADVISORY;
    const enum mq_part packed[] = {MQ_PART_PROPERTIES, MQ_PART_BODY};
    for (int i = 0; sound && i <= has_values; i++) {
        uint32_t start = fixed.ends[packed[i] - 1];
        /* Each protocol counts the levels in its own way, so this leaves them all room. */
        sound = is_packed(
            (struct mq_slice){image.data + IMAGE_HEAD_BYTES + start, fixed.ends[packed[i]] - start},
            2 * MQ_NESTING_MAX);
    }
    return sound;
}

struct mq_message *mq_message_from_image(struct mq_slice image, struct mq_budget *budget)
{
    if (!mq_message_image_is_sound(image)) {
        return NULL;
    }
    struct mq_message *message = allocate(image.size - IMAGE_HEAD_BYTES, budget);
    memcpy((char *)message + IMAGE_OFFSET, image.data, image.size);
    return message;
}

void mq_message_unref(struct mq_message *message, struct mq_budget *budget)
{
    if (--message->references == 0) {
        budget->used_bytes -= mq_message_size_bytes(message);
        free(message);
    }
}

struct mq_slice mq_message_image(const struct mq_message *message)
{
    return (struct mq_slice){(const char *)message + IMAGE_OFFSET,
                             IMAGE_HEAD_BYTES + (size_t)message->ends[MQ_PARTS - 1]};
}

struct mq_draft mq_message_draft(const struct mq_message *message)
{
    struct mq_draft draft = {.head = message->head};
    for (int part = 0; part < MQ_PARTS; part++) {
        draft.parts[part] = mq_message_part(message, part);
    }
    return draft;
}

struct mq_slice mq_message_made_id(const struct mq_message *message, char room[MQ_ID_TEXT_BYTES])
{
    char *end = room + MQ_ID_TEXT_BYTES;
    char *start = mq_digits_before(end, message->head.sequence);
    for (const char *fixed = ":1:1:"; *fixed; fixed++) {
        *--start = *fixed;
    }
    start = mq_digits_before(start, message->head.origin);
    *--start = ':';
    *--start = 'D';
    *--start = 'I';
    return (struct mq_slice){start, (size_t)(end - start)};
}

struct subject {
    const struct mq_message *message;
    uint32_t deliveries;
    char id[MQ_ID_TEXT_BYTES]; /* these two are spelled out only if a selector asks */
    struct mq_buffer destination;
};

static struct mq_value look_up_spelled(struct subject *subject, struct mq_slice header)
{
    if (mq_slice_equal(header, MQ_SLICE("MessageID"))) {
        return mq_value_text(mq_message_id(subject->message, subject->id));
    }
    if (!mq_slice_equal(header, MQ_SLICE("Destination"))) {
        return (struct mq_value){.type = MQ_TYPE_NULL};
    }
    if (subject->destination.size == 0) {
        mq_address_put(&subject->destination,
                       mq_message_address(subject->message, MQ_PART_DESTINATION));
    }
    return mq_value_text(mq_buffer_slice(&subject->destination));
}

/* `header` is a name without its "JMS". */
static struct mq_value look_up_header(struct subject *subject, struct mq_slice header)
{
    const struct mq_message *message = subject->message;
    const struct {
        const char *name;
        struct mq_value value;
    } headers[] = {
        {"CorrelationID", mq_value_text(mq_message_part(message, MQ_PART_CORRELATION_ID))},
        {"Priority", mq_value_long(message->head.priority)},
        {"Type", mq_value_text(mq_message_part(message, MQ_PART_TYPE))},
        {"XGroupID", mq_value_text(mq_message_part(message, MQ_PART_GROUP))},
        {"XGroupSeq", mq_value_long(message->head.group_sequence)},
        {"DeliveryMode", mq_value_text(message->head.persistent ? MQ_SLICE("PERSISTENT")
                                                                : MQ_SLICE("NON_PERSISTENT"))},
        {"Timestamp", mq_value_long(message->head.timestamp_ms)},
        {"Expiration", mq_value_long(message->head.expires_ms)},
        {"Redelivered", mq_value_boolean(subject->deliveries > 0)},
        {"XDeliveryCount", mq_value_long((int64_t)subject->deliveries + 1)},
    };
    for (size_t i = 0; i < MQ_COUNT(headers); i++) {
        if (mq_slice_equal(header, mq_slice_of(headers[i].name))) {
            return headers[i].value;
        }
    }
    return look_up_spelled(subject, header);
}

static struct mq_value look_up(void *context, struct mq_slice name)
{
    struct subject *subject = context;
    struct mq_slice header = name;
    if (mq_slice_take(&header, MQ_SLICE("JMS"))) {
        struct mq_value value = look_up_header(subject, header);
        if (value.type != MQ_TYPE_NULL) {
            return value;
        }
    }
    return mq_properties_find(mq_message_part(subject->message, MQ_PART_PROPERTIES), name);
}

enum mq_type mq_message_look_up(const struct mq_message *message, struct mq_slice name,
                                struct mq_buffer *text)
{
    struct subject subject = {.message = message};
    struct mq_value value = look_up(&subject, name);
    if (value.type == MQ_TYPE_STRING) {
        text->size = 0;
        mq_buffer_add_slice(text, value.text);
    }
    mq_buffer_fini(&subject.destination);
    return value.type;
}

bool mq_message_matches(const struct mq_message *message, const struct mq_selector *selector,
                        uint32_t deliveries)
{
    if (!selector) {
        return true;
    }
    struct subject subject = {.message = message, .deliveries = deliveries};
    bool matches = mq_selector_matches(selector, look_up, &subject);
    mq_buffer_fini(&subject.destination);
    return matches;
}
