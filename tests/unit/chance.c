#include "tests/unit/chance.h"

#include <stdio.h>

struct chance chance_of(uint64_t seed)
{
    struct chance chance = {.random = mq_random_stream(seed, "chance")};
    snprintf(chance.about, sizeof chance.about, "seed %u", (unsigned)seed);
    return chance;
}

void chance_fini(struct chance *chance)
{
    mq_document_fini(&chance->keeper);
    *chance = (struct chance){0};
}

size_t chance_below(struct chance *chance, size_t bound)
{
    return mq_random_below(&chance->random, bound);
}

uint64_t chance_bits(struct chance *chance)
{
    size_t shift = chance_below(chance, 64);
    uint64_t bits = chance_below(chance, 2) ? mq_random_next(&chance->random) >> shift
                                            : (UINT64_C(1) << shift) - chance_below(chance, 2);
    return chance_below(chance, 4) ? bits : 0 - bits;
}

struct mq_slice chance_keep(struct chance *chance, struct mq_slice bytes)
{
    char *copy = mq_document_keep(&chance->keeper, mq_alloc(bytes.size));
    return (struct mq_slice){memcpy(copy, bytes.data, bytes.size), bytes.size};
}

static struct mq_slice keep_buffer(struct chance *chance, struct mq_buffer *buffer)
{
    struct mq_slice kept = chance_keep(chance, mq_buffer_slice(buffer));
    mq_buffer_fini(buffer);
    return kept;
}

static size_t length_of(struct chance *chance)
{
    return chance_below(chance, chance_below(chance, 8) ? 8 : 300);
}

struct mq_slice chance_bytes(struct chance *chance)
{
    struct mq_buffer bytes = {0};
    for (size_t left = length_of(chance); left > 0; left--) {
        mq_buffer_add_byte(&bytes, (char)chance_bits(chance));
    }
    return keep_buffer(chance, &bytes);
}

struct mq_slice chance_text(struct chance *chance)
{
    static const char *const characters[] = {"a",      "c",      "n",  "Z",  "7",         " ",
                                             ":",      "\\",     "\n", "\r", "%",         "&",
                                             "\u00e9", "\u20ac", "+",  "=",  "\U0001F600"};
    struct mq_buffer text = {0};
    for (size_t left = length_of(chance); left > 0; left--) {
        mq_buffer_add_text(&text, characters[chance_below(chance, MQ_COUNT(characters))]);
    }
    return keep_buffer(chance, &text);
}

static struct mq_value value_of(struct chance *chance, int depth)
{
    enum mq_type type = chance_below(chance, (depth ? MQ_TYPE_LIST : MQ_TYPE_BYTES) + 1);
    int64_t bits = (int64_t)chance_bits(chance);
    switch (type) {
    case MQ_TYPE_NULL:
        return (struct mq_value){0};
    case MQ_TYPE_BOOLEAN:
        return mq_value_boolean(bits & 1);
    case MQ_TYPE_BYTE:
    case MQ_TYPE_SHORT:
    case MQ_TYPE_INT:
    case MQ_TYPE_LONG: {
        int spare_bits = 64 - (8 << (type - MQ_TYPE_BYTE));
        return (struct mq_value){type,
                                 .integer = (int64_t)((uint64_t)bits << spare_bits) >> spare_bits};
    }
    case MQ_TYPE_FLOAT:
        return (struct mq_value){type, .real = (float)bits / 3};
    case MQ_TYPE_DOUBLE:
        return (struct mq_value){type, .real = (double)bits / 3};
    case MQ_TYPE_STRING:
        return mq_value_text(chance_text(chance));
    case MQ_TYPE_CHAR:
        return (struct mq_value){type, .text = mq_slice_of(bits & 1 ? "x" : "\u20ac")};
    case MQ_TYPE_BYTES:
        return (struct mq_value){type, .text = chance_bytes(chance)};
    default:
        return (struct mq_value){type, .text = chance_packed(chance, type, depth - 1)};
    }
}

struct mq_slice chance_packed(struct chance *chance, enum mq_type type, int depth)
{
    struct mq_buffer packed = {0};
    for (size_t left = chance_below(chance, 6); left > 0; left--) {
        struct mq_buffer name = {0};
        if (type == MQ_TYPE_MAP) {
            mq_buffer_add_number(&name, left);
            mq_buffer_add_slice(&name, chance_text(chance));
        }
        mq_properties_add(&packed, keep_buffer(chance, &name), value_of(chance, depth));
    }
    return keep_buffer(chance, &packed);
}

bool chance_feed(struct chance *chance, struct chance_stream *stream)
{
    size_t left = stream->bytes.size - stream->fed;
    size_t wanted = 1 + chance_below(chance, chance_below(chance, 3) ? 4 : 200);
    size_t used = stream->fed - stream->unread.size;
    stream->fed += MQ_MIN(wanted, left);
    stream->unread =
        chance_keep(chance, (struct mq_slice){stream->bytes.data + used, stream->fed - used});
    return left > 0;
}
