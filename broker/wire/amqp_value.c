#include "broker/wire/amqp_value.h"

#include <unistr.h>

#include "broker/base/property.h"
#include "broker/wire/big_endian.h"

enum { DESCRIBED = 0x00, TRUE_CODE = 0x41, SYMBOL_CODE = 0xa3, WIDE = 0x10, DESCRIPTORS_MAX = 4 };

#define APACHE_DOMAIN UINT64_C(0x468c00000000)

/* By format code. An unknown one reads as null, which only 0x40 may. */
static const uint8_t types[256] = {
    [0x41] = MQ_AMQP_BOOLEAN, [0x42] = MQ_AMQP_BOOLEAN,   [0x43] = MQ_AMQP_UINT,
    [0x44] = MQ_AMQP_ULONG,   [0x45] = MQ_AMQP_LIST,      [0x50] = MQ_AMQP_UBYTE,
    [0x51] = MQ_AMQP_BYTE,    [0x52] = MQ_AMQP_UINT,      [0x53] = MQ_AMQP_ULONG,
    [0x54] = MQ_AMQP_INT,     [0x55] = MQ_AMQP_LONG,      [0x56] = MQ_AMQP_BOOLEAN,
    [0x60] = MQ_AMQP_USHORT,  [0x61] = MQ_AMQP_SHORT,     [0x70] = MQ_AMQP_UINT,
    [0x71] = MQ_AMQP_INT,     [0x72] = MQ_AMQP_FLOAT,     [0x73] = MQ_AMQP_CHAR,
    [0x74] = MQ_AMQP_DECIMAL, [0x80] = MQ_AMQP_ULONG,     [0x81] = MQ_AMQP_LONG,
    [0x82] = MQ_AMQP_DOUBLE,  [0x83] = MQ_AMQP_TIMESTAMP, [0x84] = MQ_AMQP_DECIMAL,
    [0x94] = MQ_AMQP_DECIMAL, [0x98] = MQ_AMQP_UUID,      [0xa0] = MQ_AMQP_BINARY,
    [0xa1] = MQ_AMQP_STRING,  [0xa3] = MQ_AMQP_SYMBOL,    [0xb0] = MQ_AMQP_BINARY,
    [0xb1] = MQ_AMQP_STRING,  [0xb3] = MQ_AMQP_SYMBOL,    [0xc0] = MQ_AMQP_LIST,
    [0xc1] = MQ_AMQP_MAP,     [0xd0] = MQ_AMQP_LIST,      [0xd1] = MQ_AMQP_MAP,
    [0xe0] = MQ_AMQP_ARRAY,   [0xf0] = MQ_AMQP_ARRAY,
};

/* The code that each type is written with; for text and binary, when it is short. */
static const uint8_t codes[] = {0x40, 0x56, 0x50, 0x60, 0x70, 0x80, 0x51, 0x61, 0x71, 0x81, 0x83,
                                0x72, 0x82, 0x73, 0x94, 0x98, 0xa0, 0xa1, 0xa3, 0xd0, 0xd1, 0xf0};

/* By a code's upper half: the width of a fixed value, or from 0xa on that of the size (1.2). */
static const uint8_t widths[16] = {[5] = 1, 2, 4, 8, 16, 1, 4, 1, 4, 1, 4};

static const char *const names[] = {
    [MQ_AMQP_OPEN] = "amqp:open:list",
    [MQ_AMQP_BEGIN] = "amqp:begin:list",
    [MQ_AMQP_ATTACH] = "amqp:attach:list",
    [MQ_AMQP_FLOW] = "amqp:flow:list",
    [MQ_AMQP_TRANSFER] = "amqp:transfer:list",
    [MQ_AMQP_DISPOSITION] = "amqp:disposition:list",
    [MQ_AMQP_DETACH] = "amqp:detach:list",
    [MQ_AMQP_END] = "amqp:end:list",
    [MQ_AMQP_CLOSE] = "amqp:close:list",
    [MQ_AMQP_ERROR] = "amqp:error:list",
    [MQ_AMQP_RECEIVED] = "amqp:received:list",
    [MQ_AMQP_ACCEPTED] = "amqp:accepted:list",
    [MQ_AMQP_REJECTED] = "amqp:rejected:list",
    [MQ_AMQP_RELEASED] = "amqp:released:list",
    [MQ_AMQP_MODIFIED] = "amqp:modified:list",
    [MQ_AMQP_SOURCE] = "amqp:source:list",
    [MQ_AMQP_TARGET] = "amqp:target:list",
    [MQ_AMQP_COORDINATOR] = "amqp:coordinator:list",
    [MQ_AMQP_DECLARE] = "amqp:declare:list",
    [MQ_AMQP_DISCHARGE] = "amqp:discharge:list",
    [MQ_AMQP_DECLARED] = "amqp:declared:list",
    [MQ_AMQP_TRANSACTIONAL_STATE] = "amqp:transactional-state:list",
    [MQ_AMQP_SASL_MECHANISMS] = "amqp:sasl-mechanisms:list",
    [MQ_AMQP_SASL_INIT] = "amqp:sasl-init:list",
    [MQ_AMQP_SASL_CHALLENGE] = "amqp:sasl-challenge:list",
    [MQ_AMQP_SASL_RESPONSE] = "amqp:sasl-response:list",
    [MQ_AMQP_SASL_OUTCOME] = "amqp:sasl-outcome:list",
    [MQ_AMQP_HEADER] = "amqp:header:list",
    [MQ_AMQP_DELIVERY_ANNOTATIONS] = "amqp:delivery-annotations:map",
    [MQ_AMQP_MESSAGE_ANNOTATIONS] = "amqp:message-annotations:map",
    [MQ_AMQP_PROPERTIES] = "amqp:properties:list",
    [MQ_AMQP_APPLICATION_PROPERTIES] = "amqp:application-properties:map",
    [MQ_AMQP_DATA] = "amqp:data:binary",
    [MQ_AMQP_SEQUENCE] = "amqp:amqp-sequence:list",
    [MQ_AMQP_VALUE] = "amqp:amqp-value:*",
    [MQ_AMQP_FOOTER] = "amqp:footer:map",
    [MQ_AMQP_NO_LOCAL_FILTER] = MQ_AMQP_NO_LOCAL_FILTER_NAME,
    [MQ_AMQP_SELECTOR_FILTER] = MQ_AMQP_SELECTOR_FILTER_NAME,
};

static bool take_bytes(struct mq_slice *rest, size_t size, struct mq_slice *bytes)
{
    if (size > rest->size || !rest->data) {
        return false;
    }
    *bytes = (struct mq_slice){rest->data, size};
    *rest = mq_slice_from(*rest, size);
    return true;
}

static bool take_number(struct mq_slice *rest, size_t size, uint64_t *number)
{
    struct mq_slice bytes;
    if (!take_bytes(rest, size, &bytes)) {
        return false;
    }
    *number = size == 1 ? (uint8_t)bytes.data[0] : mq_big_endian_get(bytes.data, size);
    return true;
}

static bool take_content(struct mq_slice *rest, uint8_t code, struct mq_amqp_value *value)
{
    size_t width = widths[code >> 4];
    *value = (struct mq_amqp_value){.type = types[code], .number = code == TRUE_CODE};
    if (!width || value->type == MQ_AMQP_NULL) {
        return value->type != MQ_AMQP_NULL || code == codes[MQ_AMQP_NULL];
    }
    if (value->type >= MQ_AMQP_BINARY) {
        uint64_t size = 0;
        return take_number(rest, width, &size) && take_bytes(rest, size, &value->bytes) &&
               (value->type < MQ_AMQP_LIST || take_number(&value->bytes, width, &value->number));
    }
    if (value->type >= MQ_AMQP_DECIMAL) {
        return take_bytes(rest, width, &value->bytes);
    }
    if (!take_number(rest, width, &value->number)) {
        return false;
    }
    if (value->type >= MQ_AMQP_BYTE && value->type <= MQ_AMQP_LONG) {
        uint64_t sign = UINT64_C(1) << (8 * width - 1);
        value->number = (value->number ^ sign) - sign;
    }
    return value->type != MQ_AMQP_BOOLEAN || value->number <= 1;
}

static enum mq_amqp_descriptor recognise(const struct mq_amqp_value *descriptor)
{
    uint64_t code = descriptor->number;
    if (descriptor->type == MQ_AMQP_ULONG) {
        code = code <= UINT8_MAX ? code : (code ^ APACHE_DOMAIN) | (UINT8_MAX + 1);
        return code < MQ_COUNT(names) && names[code] ? code : MQ_AMQP_FOREIGN;
    }
    for (size_t i = 0; descriptor->type == MQ_AMQP_SYMBOL && i < MQ_COUNT(names); i++) {
        if (names[i] && mq_slice_equal(descriptor->bytes, mq_slice_of(names[i]))) {
            return i;
        }
    }
    return MQ_AMQP_FOREIGN;
}

static bool take_constructor(struct mq_slice *rest, uint8_t *code,
                             enum mq_amqp_descriptor *descriptor)
{
    *descriptor = MQ_AMQP_PLAIN;
    uint64_t byte = 0;
    for (int count = 0; count <= DESCRIPTORS_MAX && take_number(rest, 1, &byte); count++) {
        if (byte != DESCRIBED) {
            *code = (uint8_t)byte;
            return true;
        }
        struct mq_amqp_value value;
        if (!take_number(rest, 1, &byte) || !take_content(rest, (uint8_t)byte, &value) ||
            value.type >= MQ_AMQP_LIST) {
            return false;
        }
        *descriptor = count ? *descriptor : recognise(&value);
    }
    return false;
}

bool mq_amqp_take(struct mq_slice *rest, struct mq_amqp_value *value)
{
    struct mq_slice before = *rest;
    uint8_t code = 0;
    enum mq_amqp_descriptor descriptor;
    if (!take_constructor(rest, &code, &descriptor) || !take_content(rest, code, value)) {
        return false;
    }
    value->descriptor = descriptor;
    value->encoded = (struct mq_slice){before.data, before.size - rest->size};
    return true;
}

struct mq_amqp_value mq_amqp_undescribe(const struct mq_amqp_value *value)
{
    struct mq_slice rest = value->encoded;
    struct mq_amqp_value inner;
    return mq_slice_take(&rest, MQ_SLICE("\0")) && mq_amqp_take(&rest, &inner) &&
                   mq_amqp_take(&rest, &inner)
               ? inner
               : *value;
}

struct mq_amqp_items mq_amqp_items_of(const struct mq_amqp_value *compound)
{
    struct mq_amqp_items items = {.rest = compound->bytes,
                                  .left = compound->type >= MQ_AMQP_LIST ? compound->number : 0,
                                  .is_array = compound->type == MQ_AMQP_ARRAY};
    if (items.is_array) {
        /* If this fails, the code stays one that no item can be read with. */
        take_constructor(&items.rest, &items.code, &items.descriptor);
    }
    return items;
}

bool mq_amqp_next(struct mq_amqp_items *items, struct mq_amqp_value *item)
{
    if (!items->left || !(items->is_array ? take_content(&items->rest, items->code, item)
                                          : mq_amqp_take(&items->rest, item))) {
        return false;
    }
    item->descriptor = items->is_array ? items->descriptor : item->descriptor;
    items->left--;
    return true;
}

static bool is_sound(const struct mq_amqp_value *value, int depth, size_t *allowance)
{
    if (value->type < MQ_AMQP_LIST) {
        return true;
    }
    /* An array of nulls can claim billions of items in ten bytes. */
    if (depth == MQ_NESTING_MAX || value->number > *allowance ||
        (value->type == MQ_AMQP_MAP && value->number % 2)) {
        return false;
    }
    *allowance -= value->number;
    struct mq_amqp_items items = mq_amqp_items_of(value);
    for (struct mq_amqp_value item; mq_amqp_next(&items, &item);) {
        if (!is_sound(&item, depth + 1, allowance)) {
            return false;
        }
    }
    return !items.left && !items.rest.size;
}

bool mq_amqp_is_sound(const struct mq_amqp_value *value, size_t count_max)
{
    return is_sound(value, 0, &count_max);
}

void mq_amqp_fields(const struct mq_amqp_value *list, struct mq_amqp_value *fields, size_t count)
{
    struct mq_amqp_items items = mq_amqp_items_of(list);
    for (size_t i = 0; i < count; i++) {
        if (list->type != MQ_AMQP_LIST || !mq_amqp_next(&items, &fields[i])) {
            fields[i] = (struct mq_amqp_value){0};
        }
    }
}

bool mq_amqp_has_symbol(const struct mq_amqp_value *value, const char *symbol)
{
    struct mq_amqp_items items = mq_amqp_items_of(value);
    struct mq_amqp_value item = *value;
    while (!mq_slice_equal(mq_amqp_text(&item), mq_slice_of(symbol))) {
        if (!mq_amqp_next(&items, &item)) {
            return false;
        }
    }
    return true;
}

void mq_amqp_put_number(struct mq_buffer *output, enum mq_amqp_type type, uint64_t number)
{
    /* The short form, since RabbitMQ 3.10 takes the long one for false in a message's header. */
    if (type == MQ_AMQP_BOOLEAN) {
        mq_buffer_add_byte(output, number ? 0x41 : 0x42);
        return;
    }
    mq_buffer_add_byte(output, (char)codes[type]);
    if (type != MQ_AMQP_NULL) {
        mq_big_endian_add(output, number, widths[codes[type] >> 4]);
    }
}

void mq_amqp_put_bytes(struct mq_buffer *output, enum mq_amqp_type type, struct mq_slice bytes)
{
    if (!bytes.data) {
        mq_amqp_put_number(output, MQ_AMQP_NULL, 0);
        return;
    }
    struct mq_buffer mended = {0};
    if (type == MQ_AMQP_STRING && !mq_slice_is_utf8(bytes)) {
        for (size_t at = 0; at < bytes.size;) {
            ucs4_t character = 0;
            uint8_t spelled[4];
            at += (size_t)u8_mbtouc(&character, (const uint8_t *)bytes.data + at, bytes.size - at);
            mq_buffer_add(&mended, spelled, (size_t)u8_uctomb(spelled, character, sizeof spelled));
        }
        bytes = mq_buffer_slice(&mended);
    }
    uint8_t code = codes[type] | (bytes.size > UINT8_MAX ? WIDE : 0);
    mq_buffer_add_byte(output, (char)code);
    if (type != MQ_AMQP_UUID) {
        mq_big_endian_add(output, bytes.size, widths[code >> 4]);
    }
    mq_buffer_add_slice(output, bytes);
    mq_buffer_fini(&mended);
}

void mq_amqp_put_descriptor(struct mq_buffer *output, enum mq_amqp_descriptor descriptor)
{
    const uint8_t bytes[] = {DESCRIBED, 0x53, (uint8_t)descriptor};
    mq_buffer_add(output, bytes, sizeof bytes);
}

size_t mq_amqp_start(struct mq_buffer *output, enum mq_amqp_type type)
{
    mq_buffer_add_byte(output, (char)codes[type]);
    mq_buffer_extend(output, 8);
    return output->size - 8;
}

void mq_amqp_finish(struct mq_buffer *output, size_t start, size_t count)
{
    mq_big_endian_set(output->data + start, output->size - start - 4, 4);
    mq_big_endian_set(output->data + start + 4, count, 4);
}

void mq_amqp_put_symbols(struct mq_buffer *output, const char *words)
{
    size_t start = mq_amqp_start(output, MQ_AMQP_ARRAY);
    size_t count = 0;
    mq_buffer_add_byte(output, (char)SYMBOL_CODE);
    for (struct mq_slice rest = mq_slice_of(words); rest.data; count++) {
        struct mq_slice word = mq_slice_split(&rest, ' ');
        mq_buffer_add_byte(output, (char)word.size);
        mq_buffer_add_slice(output, word);
    }
    mq_amqp_finish(output, start, count);
}
