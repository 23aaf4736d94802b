#include "broker/wire/amqp_packed.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistr.h>

#include "broker/base/hex.h"
#include "broker/base/map.h"

#define ID_PREFIX "ID:AMQP_"

enum { UUID_BYTES = 16, UUID_TEXT_BYTES = 36, FEW_NAMES = 16 };

static struct mq_slice spell_uuid(struct mq_slice uuid, char room[MQ_AMQP_SCALAR_BYTES])
{
    char *end = room;
    for (size_t i = 0; i < UUID_BYTES; i++) {
        bool starts_group = i >= 4 && i <= 10 && i % 2 == 0;
        end += snprintf(end, 4, starts_group ? "-%02x" : "%02x", (uint8_t)uuid.data[i]);
    }
    return (struct mq_slice){room, UUID_TEXT_BYTES};
}

static struct mq_value read_real(const struct mq_amqp_value *value)
{
    struct mq_value real = {MQ_TYPE_DOUBLE, .integer = (int64_t)value->number};
    if (value->type == MQ_AMQP_FLOAT) {
        union {
            uint32_t bits;
            float real;
        } single = {(uint32_t)value->number};
        real = (struct mq_value){MQ_TYPE_FLOAT, .real = single.real};
    }
    return real;
}

struct mq_value mq_amqp_scalar(const struct mq_amqp_value *value, char room[MQ_AMQP_SCALAR_BYTES])
{
    /* An unsigned number takes the next wider type. */
    static const enum mq_type whole[] = {
        MQ_TYPE_NULL, MQ_TYPE_BOOLEAN, MQ_TYPE_SHORT, MQ_TYPE_INT,  MQ_TYPE_LONG, MQ_TYPE_LONG,
        MQ_TYPE_BYTE, MQ_TYPE_SHORT,   MQ_TYPE_INT,   MQ_TYPE_LONG, MQ_TYPE_LONG};
    if (value->type == MQ_AMQP_ULONG && value->number > INT64_MAX) {
        snprintf(room, MQ_AMQP_SCALAR_BYTES, "%" PRIu64, value->number);
        return mq_value_text(mq_slice_of(room));
    }
    if (value->type <= MQ_AMQP_TIMESTAMP) {
        return (struct mq_value){whole[value->type], .integer = (int64_t)value->number};
    }
    switch (value->type) {
    case MQ_AMQP_FLOAT:
    case MQ_AMQP_DOUBLE:
        return read_real(value);
    case MQ_AMQP_CHAR: {
        int size = u8_uctomb((uint8_t *)room, (ucs4_t)value->number, MQ_AMQP_SCALAR_BYTES);
        return (struct mq_value){size == 4 ? MQ_TYPE_STRING : MQ_TYPE_CHAR,
                                 .text = size > 0 ? (struct mq_slice){room, (size_t)size}
                                                  : MQ_SLICE("\uFFFD")};
    }
    case MQ_AMQP_UUID:
        return mq_value_text(spell_uuid(value->bytes, room));
    case MQ_AMQP_STRING:
    case MQ_AMQP_SYMBOL:
        return mq_value_text(value->bytes);
    default:
        return (struct mq_value){MQ_TYPE_BYTES, .text = value->bytes};
    }
}

bool mq_amqp_pack(const struct mq_amqp_value *compound, size_t bytes_max, struct mq_buffer *packed)
{
    struct mq_amqp_items items = mq_amqp_items_of(compound);
    struct mq_amqp_value key = {0};
    struct mq_amqp_value item;
    struct mq_buffer inner = {0};
    bool fits = packed->size <= bytes_max;
    while (fits && (compound->type != MQ_AMQP_MAP || mq_amqp_next(&items, &key)) &&
           mq_amqp_next(&items, &item)) {
        char rooms[3][MQ_AMQP_SCALAR_BYTES];
        struct mq_value value = mq_amqp_scalar(&item, rooms[0]);
        if (item.type >= MQ_AMQP_LIST) {
            inner.size = 0;
            fits = mq_amqp_pack(&item, bytes_max - packed->size, &inner);
            value = (struct mq_value){item.type == MQ_AMQP_MAP ? MQ_TYPE_MAP : MQ_TYPE_LIST,
                                      .text = mq_buffer_slice(&inner)};
        }
        mq_properties_add(packed, mq_value_to_text(mq_amqp_scalar(&key, rooms[1]), rooms[2]),
                          value);
        fits = fits && packed->size <= bytes_max;
    }
    mq_buffer_fini(&inner);
    return fits;
}

/* The names that a map has had so far. Most maps are small, and then nothing is allocated. */
struct names {
    struct mq_slice few[FEW_NAMES];
    size_t count;
    struct mq_map more;
};

static bool is_new(struct names *names, struct mq_slice name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (mq_slice_equal(names->few[i], name)) {
            return false;
        }
    }
    if (names->count < FEW_NAMES) {
        names->few[names->count++] = name;
        return true;
    }
    size_t before = mq_map_count(&names->more);
    mq_map_obtain(&names->more, name, sizeof(struct mq_map_node));
    return mq_map_count(&names->more) > before;
}

static void put_compound(struct mq_buffer *output, struct mq_value compound)
{
    bool is_map = compound.type == MQ_TYPE_MAP;
    size_t start = mq_amqp_start(output, is_map ? MQ_AMQP_MAP : MQ_AMQP_LIST);
    size_t count = 0;
    struct names names = {0};
    struct mq_slice name;
    for (struct mq_value item; mq_properties_next(&compound.text, &name, &item);) {
        if (is_map && !is_new(&names, name)) {
            continue;
        }
        if (is_map) {
            mq_amqp_put_bytes(output, MQ_AMQP_STRING, name);
        }
        mq_amqp_put_value(output, item);
        count += 1 + is_map;
    }
    mq_map_clear(&names.more);
    mq_amqp_finish(output, start, count);
}

void mq_amqp_put_value(struct mq_buffer *output, struct mq_value value)
{
    static const enum mq_amqp_type types[] = {
        MQ_AMQP_NULL,  MQ_AMQP_BOOLEAN, MQ_AMQP_BYTE,   MQ_AMQP_SHORT, MQ_AMQP_INT,   MQ_AMQP_LONG,
        MQ_AMQP_FLOAT, MQ_AMQP_DOUBLE,  MQ_AMQP_STRING, MQ_AMQP_CHAR,  MQ_AMQP_BINARY};
    uint32_t bits = 0;
    if (value.type >= MQ_TYPE_MAP) {
        put_compound(output, value);
    } else if (value.type == MQ_TYPE_FLOAT) {
        memcpy(&bits, &(float){(float)value.real}, sizeof bits);
        mq_amqp_put_number(output, MQ_AMQP_FLOAT, bits);
    } else if (value.type == MQ_TYPE_CHAR) {
        if (value.text.size) {
            u8_mbtouc(&bits, (const uint8_t *)value.text.data, value.text.size);
        }
        mq_amqp_put_number(output, MQ_AMQP_CHAR, bits);
    } else if (value.type >= MQ_TYPE_STRING) {
        mq_amqp_put_bytes(output, types[value.type], value.text.data ? value.text : MQ_SLICE(""));
    } else {
        mq_amqp_put_number(output, types[value.type], (uint64_t)value.integer);
    }
}

struct mq_slice mq_amqp_id_text(const struct mq_amqp_value *id, struct mq_buffer *room)
{
    char uuid[MQ_AMQP_SCALAR_BYTES];
    room->size = 0;
    if (id->type == MQ_AMQP_ULONG) {
        mq_buffer_add_text(room, ID_PREFIX "ULONG:");
        mq_buffer_add_number(room, id->number);
    } else if (id->type == MQ_AMQP_UUID) {
        mq_buffer_add_text(room, ID_PREFIX "UUID:");
        mq_buffer_add_slice(room, spell_uuid(id->bytes, uuid));
    } else if (id->type == MQ_AMQP_BINARY) {
        mq_buffer_add_text(room, ID_PREFIX "BINARY:");
        for (size_t i = 0; i < id->bytes.size; i++) {
            mq_buffer_printf(room, "%02X", (uint8_t)id->bytes.data[i]);
        }
    } else if (mq_slice_starts(mq_amqp_text(id), MQ_SLICE(ID_PREFIX))) {
        mq_buffer_add_text(room, ID_PREFIX "STRING:");
        mq_buffer_add_slice(room, id->bytes);
    } else {
        return mq_amqp_text(id);
    }
    return mq_buffer_slice(room);
}

/* Dashes are passed over. */
static bool read_hex(struct mq_slice text, struct mq_buffer *bytes)
{
    for (size_t at = 0; at < text.size; at += 2) {
        at += text.data[at] == '-';
        if (!mq_hex_read(text, at, mq_buffer_extend(bytes, 1))) {
            return false;
        }
    }
    return true;
}

static bool read_ulong(struct mq_slice text, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!isdigit((uint8_t)text.data[i]) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, text.data[i] - '0', number)) {
            return false;
        }
    }
    return text.size;
}

static bool put_typed_id(struct mq_buffer *output, struct mq_slice text, struct mq_buffer *bytes)
{
    uint64_t number = 0;
    if (mq_slice_take(&text, MQ_SLICE("STRING:"))) {
        mq_amqp_put_bytes(output, MQ_AMQP_STRING, text);
        return true;
    }
    if (mq_slice_take(&text, MQ_SLICE("ULONG:"))) {
        return read_ulong(text, &number) &&
               (mq_amqp_put_number(output, MQ_AMQP_ULONG, number), true);
    }
    bool is_uuid = mq_slice_take(&text, MQ_SLICE("UUID:"));
    if (!(is_uuid || mq_slice_take(&text, MQ_SLICE("BINARY:"))) || !read_hex(text, bytes) ||
        (is_uuid && bytes->size != UUID_BYTES)) {
        return false;
    }
    mq_amqp_put_bytes(output, is_uuid ? MQ_AMQP_UUID : MQ_AMQP_BINARY, mq_buffer_slice(bytes));
    return true;
}

void mq_amqp_put_id(struct mq_buffer *output, struct mq_slice text)
{
    struct mq_slice rest = text;
    struct mq_buffer bytes = {0};
    if (!mq_slice_take(&rest, MQ_SLICE(ID_PREFIX)) || !put_typed_id(output, rest, &bytes)) {
        mq_amqp_put_bytes(output, MQ_AMQP_STRING, text);
    }
    mq_buffer_fini(&bytes);
}
