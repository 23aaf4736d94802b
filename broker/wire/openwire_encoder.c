#include "broker/wire/openwire_encoder.h"

#include "broker/base/hash.h"
#include "broker/wire/big_endian.h"
#include "broker/wire/openwire_layout.h"

enum { SLOTS_USED = 32, SENT_TEXT_BYTES_MAX = 110, SHORT_FLAGS_BYTES = 64 };

/* An id or a destination. Its hash chooses its slot, so nothing is searched or evicted. */
struct mq_openwire_sent {
    int64_t session, value;
    uint8_t type, size;
    char text[SENT_TEXT_BYTES_MAX];
};

struct writer {
    struct mq_openwire_encoder *encoder;
    struct mq_buffer *output;
    uint64_t flags; /* those not yet in the encoder's buffer */
    unsigned flag_count;
    bool tight, cut;
};

static void put_fields(struct writer *writer, const void *object);

static void spill_flags(struct writer *writer)
{
    uint64_t flags = htole64(writer->flags);
    struct mq_buffer *buffer = &writer->encoder->flags;
    memcpy(mq_buffer_extend(buffer, sizeof flags), &flags, sizeof flags);
    buffer->size -= (64 - writer->flag_count) / 8;
    writer->flags = 0;
    writer->flag_count = 0;
}

static inline bool put_flag(struct writer *writer, bool flag)
{
    if (!writer->tight) {
        mq_buffer_add_byte(writer->output, flag);
        return flag;
    }
    writer->flags |= (uint64_t)flag << writer->flag_count;
    if (++writer->flag_count == 64) {
        spill_flags(writer);
    }
    return flag;
}

static inline void put_long(struct writer *writer, uint64_t number)
{
    size_t size = 8;
    if (writer->tight && put_flag(writer, number > UINT16_MAX)) {
        size = put_flag(writer, number > UINT32_MAX) ? 8 : 4;
    } else if (writer->tight) {
        size = put_flag(writer, number > 0) ? 2 : 0;
    }
    if (size) {
        mq_big_endian_add(writer->output, number, size);
    }
}

static void put_characters(struct writer *writer, struct mq_slice text)
{
    /* Java reads the size of an ASCII string as signed. */
    bool plain = text.size <= INT16_MAX && mq_openwire_text_is_plain(text);
    if (writer->tight) {
        put_flag(writer, plain);
    }
    struct mq_buffer *output = writer->output;
    mq_big_endian_add(output, text.size, 2);
    if (plain) {
        mq_buffer_add_slice(output, text);
        return;
    }
    size_t start = output->size;
    writer->cut |= !mq_openwire_text_convert(text, MQ_OPENWIRE_MODIFIED_UTF8, UINT16_MAX, output);
    mq_big_endian_set(output->data + start - 2, output->size - start, 2);
}

static inline void put_string(struct writer *writer, struct mq_slice text)
{
    if (put_flag(writer, text.data)) {
        put_characters(writer, text);
    }
}

static void put_bytes(struct writer *writer, struct mq_slice bytes, bool add_length)
{
    if (put_flag(writer, bytes.data)) {
        if (add_length) {
            mq_big_endian_add(writer->output, bytes.size + 4, 4);
        }
        mq_big_endian_add(writer->output, bytes.size, 4);
        mq_buffer_add_slice(writer->output, bytes);
    }
}

static inline void put_nested(struct writer *writer, const void *object)
{
    if (put_flag(writer, object)) {
        uint8_t type = mq_openwire_type_of(object);
        mq_buffer_add_byte(writer->output, (char)type);
        if (writer->tight && mq_openwire_may_be_framed(type)) {
            put_flag(writer, false);
        }
        put_fields(writer, object);
    }
}

/* Chooses the object's slot, and says whether the peer has it there already. Transaction ids are
 * too short-lived to be given one. */
static bool recall(struct mq_openwire_encoder *encoder, const void *object, uint16_t *slot)
{
    struct mq_openwire_id key = {.type = mq_openwire_type_of(object)};
    if (key.type >= MQ_OPENWIRE_CONNECTION_ID) {
        key = *(const struct mq_openwire_id *)object;
    } else if (key.type >= MQ_OPENWIRE_QUEUE && key.type <= MQ_OPENWIRE_TEMPORARY_TOPIC) {
        key.connection = ((const struct mq_openwire_destination *)object)->name;
    }
    struct mq_slice text = key.connection;
    if (!text.data || text.size > SENT_TEXT_BYTES_MAX || encoder->format.cache_slots < 1) {
        return false;
    }
    if (!encoder->sent) {
        encoder->sent = mq_alloc(SLOTS_USED * sizeof *encoder->sent);
    }
    uint64_t hash = XXH3_64bits(text.data, text.size) + key.type + 7 * (uint64_t)key.session +
                    3 * (uint64_t)key.value;
    *slot = hash % SLOTS_USED;
    if (*slot >= encoder->format.cache_slots) {
        *slot %= encoder->format.cache_slots;
    }
    struct mq_openwire_sent *sent = &encoder->sent[*slot];
    if (sent->type == key.type && sent->session == key.session && sent->value == key.value &&
        mq_slice_equal((struct mq_slice){sent->text, sent->size}, text)) {
        return true;
    }
    *sent = (struct mq_openwire_sent){key.session, key.value, key.type, (uint8_t)text.size, ""};
    memcpy(sent->text, text.data, text.size);
    return false;
}

static inline void put_cached(struct writer *writer, const void *object)
{
    bool known = false;
    if (writer->encoder->format.cache) {
        uint16_t slot = MQ_OPENWIRE_NO_SLOT;
        known = object && recall(writer->encoder, object, &slot);
        put_flag(writer, !known);
        mq_big_endian_add(writer->output, slot, 2);
    }
    if (!known) {
        put_nested(writer, object);
    }
}

static void put_array(struct writer *writer, const struct mq_openwire_array *array)
{
    if (put_flag(writer, array->items)) {
        size_t count = MQ_MIN(array->count, INT16_MAX);
        writer->cut |= count < array->count;
        mq_big_endian_add(writer->output, count, 2);
        for (size_t i = 0; i < count; i++) {
            put_nested(writer, array->items[i]);
        }
    }
}

static void put_exception(struct writer *writer, const struct mq_openwire_exception *exception)
{
    if (put_flag(writer, exception->class_name.data)) {
        put_string(writer, exception->class_name);
        put_string(writer, exception->text);
        if (writer->encoder->format.stack_traces) {
            mq_big_endian_add(writer->output, 0, 2);
            put_flag(writer, false);
        }
    }
}

static void put_fields(struct writer *writer, const void *object)
{
    const struct mq_openwire_field *field = mq_openwire_layouts[mq_openwire_type_of(object)].fields;
    MQ_ASSERT(field);
    for (int version = writer->encoder->format.version; field->kind; field++) {
        if (!mq_openwire_field_exists(field, version)) {
            continue;
        }
        const void *at = (const char *)object + field->offset;
        const void *nested = NULL;
        switch (field->kind) {
        case MQ_OPENWIRE_FIELD_FLAG:
            put_flag(writer, *(const bool *)at);
            break;
        case MQ_OPENWIRE_FIELD_BYTE:
            mq_buffer_add_byte(writer->output, *(const char *)at);
            break;
        case MQ_OPENWIRE_FIELD_INT:
            mq_big_endian_add(writer->output, *(const uint32_t *)at, 4);
            break;
        case MQ_OPENWIRE_FIELD_LONG:
            put_long(writer, *(const uint64_t *)at);
            break;
        case MQ_OPENWIRE_FIELD_MAGIC:
            mq_big_endian_add(writer->output, *(const uint64_t *)at, 8);
            break;
        case MQ_OPENWIRE_FIELD_STRING:
            put_string(writer, *(const struct mq_slice *)at);
            break;
        case MQ_OPENWIRE_FIELD_BYTES:
            put_bytes(writer, *(const struct mq_slice *)at, false);
            break;
        case MQ_OPENWIRE_FIELD_CONTENT:
            put_bytes(writer, *(const struct mq_slice *)at,
                      ((const struct mq_openwire_message *)object)->content_lacks_length);
            break;
        case MQ_OPENWIRE_FIELD_NESTED:
            memcpy(&nested, at, sizeof nested);
            put_nested(writer, nested);
            break;
        case MQ_OPENWIRE_FIELD_CACHED:
            memcpy(&nested, at, sizeof nested);
            put_cached(writer, nested);
            break;
        case MQ_OPENWIRE_FIELD_ARRAY:
            put_array(writer, at);
            break;
        default:
            put_exception(writer, at);
        }
    }
}

/* The flags precede the fields, but are known only after them. `left` bytes were left for them at
 * `start`, as many as the last such frame needed, so the fields seldom have to move. */
static size_t insert_flags(struct writer *writer, size_t start, size_t left)
{
    spill_flags(writer);
    struct mq_buffer *output = writer->output;
    struct mq_buffer *flags = &writer->encoder->flags;
    size_t head = flags->size < SHORT_FLAGS_BYTES ? 1 : flags->size <= UINT8_MAX ? 2 : 3;
    size_t needed = head + flags->size;
    if (needed != left) {
        size_t field_bytes = output->size - start - left;
        mq_buffer_extend(output, needed);
        memmove(output->data + start + needed, output->data + start + left, field_bytes);
        output->size -= left;
    }
    size_t mark = head == 1 ? 0 : head == 2 ? MQ_OPENWIRE_MANY_FLAGS : MQ_OPENWIRE_LONG_FLAGS;
    mq_big_endian_set(output->data + start, mark << 8 * (head - 1) | flags->size, head);
    memcpy(output->data + start + head, flags->data, flags->size);
    flags->size = 0;
    return needed;
}

bool mq_openwire_encode(struct mq_openwire_encoder *encoder,
                        const struct mq_openwire_command *command, struct mq_buffer *output)
{
    MQ_ASSERT(mq_openwire_layouts[command->type].is_command);
    struct writer writer = {.encoder = encoder, .output = output, .tight = encoder->format.tight};
    size_t prefix = encoder->format.no_size_prefix ? 0 : 4;
    size_t start = output->size + prefix;
    uint8_t *flag_bytes = &encoder->flag_bytes[command->type];
    mq_buffer_extend(output, prefix + 1 + *flag_bytes)[prefix] = (char)command->type;
    put_fields(&writer, command);
    if (writer.tight) {
        *flag_bytes = (uint8_t)insert_flags(&writer, start + 1, *flag_bytes);
    }
    if (prefix) {
        mq_big_endian_set(output->data + start - prefix, output->size - start, 4);
    }
    return !writer.cut;
}

void mq_openwire_encoder_fini(struct mq_openwire_encoder *encoder)
{
    free(encoder->sent);
    mq_buffer_fini(&encoder->flags);
    *encoder = (struct mq_openwire_encoder){0};
}
