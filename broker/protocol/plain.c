#include "broker/protocol/plain.h"

#include <jansson.h>
#include <math.h>
#include <unistr.h>

static void put_hex(struct mq_slice bytes, struct mq_buffer *output)
{
    for (size_t i = 0; i < bytes.size; i++) {
        mq_buffer_add_byte(output, "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4]);
        mq_buffer_add_byte(output, "0123456789abcdef"[(uint8_t)bytes.data[i] & 15]);
    }
}

static int collect(const char *bytes, size_t size, void *output)
{
    mq_buffer_add(output, bytes, size);
    return 0;
}

void mq_plain_put_utf8(struct mq_slice text, struct mq_buffer *output)
{
    for (const char *bad; (bad = (const char *)u8_check((const uint8_t *)text.data, text.size));) {
        ucs4_t ignored = 0;
        mq_buffer_add(output, text.data, (size_t)(bad - text.data));
        mq_buffer_add_text(output, "\uFFFD");
        text = mq_slice_from(text, (size_t)(bad - text.data));
        text = mq_slice_from(text, (size_t)u8_mbtouc(&ignored, (const uint8_t *)bad, text.size));
    }
    mq_buffer_add_slice(output, text);
}

/* JSON must be UTF-8, and a Java string may hold half a character. */
void mq_plain_put_string(struct mq_slice text, struct mq_buffer *output)
{
    struct mq_buffer valid = {0};
    mq_plain_put_utf8(text, &valid);
    json_t *string = json_stringn_nocheck(mq_buffer_slice(&valid).data, valid.size);
    json_dump_callback(string, collect, output, JSON_ENCODE_ANY);
    json_decref(string);
    mq_buffer_fini(&valid);
}

/* Not through jansson's tree, which would spell 0.1 with seventeen digits. */
static void put_json(struct mq_value value, struct mq_buffer *output)
{
    char digits[MQ_VALUE_TEXT_BYTES];
    bool is_real = value.type == MQ_TYPE_FLOAT || value.type == MQ_TYPE_DOUBLE;
    if (value.type == MQ_TYPE_MAP || value.type == MQ_TYPE_LIST) {
        bool is_map = value.type == MQ_TYPE_MAP;
        mq_buffer_add_byte(output, is_map ? '{' : '[');
        struct mq_slice name;
        struct mq_value item;
        for (const char *comma = ""; mq_properties_next(&value.text, &name, &item); comma = ",") {
            mq_buffer_add_text(output, comma);
            if (is_map) {
                mq_plain_put_string(name, output);
                mq_buffer_add_byte(output, ':');
            }
            put_json(item, output);
        }
        mq_buffer_add_byte(output, is_map ? '}' : ']');
    } else if (value.type == MQ_TYPE_BYTES) {
        mq_buffer_add_byte(output, '"');
        put_hex(value.text, output);
        mq_buffer_add_byte(output, '"');
    } else if (value.type >= MQ_TYPE_STRING || (is_real && !isfinite(value.real))) {
        mq_plain_put_string(mq_value_to_text(value, digits), output);
    } else {
        mq_buffer_add_slice(output, value.type == MQ_TYPE_NULL ? MQ_SLICE("null")
                                                               : mq_value_to_text(value, digits));
    }
}

struct mq_slice mq_plain_value(struct mq_value value, struct mq_buffer *room)
{
    room->size = 0;
    if (value.type < MQ_TYPE_BYTES) {
        return mq_value_to_text(value, mq_buffer_extend(room, MQ_VALUE_TEXT_BYTES));
    }
    if (value.type == MQ_TYPE_BYTES) {
        put_hex(value.text, room);
    } else {
        put_json(value, room);
    }
    return mq_buffer_slice(room);
}

struct mq_slice mq_plain_body(const struct mq_message *message, struct mq_buffer *room)
{
    struct mq_value body = {.type = message->head.body_kind == MQ_BODY_STREAM ? MQ_TYPE_LIST
                                                                              : MQ_TYPE_MAP,
                            .text = mq_message_part(message, MQ_PART_BODY)};
    return mq_plain_is_json(message) ? mq_plain_value(body, room) : body.text;
}
