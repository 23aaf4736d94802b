#include "broker/base/slice.h"

#include <ctype.h>
#include <strings.h>
#include <unistr.h>

struct mq_slice mq_slice_split(struct mq_slice *rest, char separator)
{
    struct mq_slice piece = *rest;
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    if (!found) {
        *rest = (struct mq_slice){0};
        return piece;
    }
    piece.size = (size_t)(found - piece.data);
    *rest = mq_slice_from(*rest, piece.size + 1);
    return piece;
}

struct mq_slice mq_slice_trim(struct mq_slice slice)
{
    while (slice.size && isspace((unsigned char)slice.data[0])) {
        slice = mq_slice_from(slice, 1);
    }
    while (slice.size && isspace((unsigned char)slice.data[slice.size - 1])) {
        slice.size--;
    }
    return slice;
}

bool mq_slice_equal_ignoring_case(struct mq_slice slice, const char *text)
{
    return slice.size == strlen(text) &&
           (slice.size == 0 || strncasecmp(slice.data, text, slice.size) == 0);
}

bool mq_slice_is_utf8(struct mq_slice slice)
{
    return !slice.size || !u8_check((const uint8_t *)slice.data, slice.size);
}

struct mq_slice mq_slice_last_line(struct mq_slice text)
{
    text = mq_slice_trim(text);
    const char *newline = text.size ? memrchr(text.data, '\n', text.size) : NULL;
    return newline ? mq_slice_trim(mq_slice_from(text, (size_t)(newline - text.data))) : text;
}

bool mq_slice_to_number(struct mq_slice slice, uint64_t *number)
{
    int64_t value = 0;
    for (size_t i = 0; i < slice.size; i++) {
        int digit = slice.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit, &value)) {
            return false;
        }
    }
    *number = (uint64_t)value;
    return slice.size > 0;
}

char *mq_slice_copy(struct mq_slice slice)
{
    char *copy = mq_alloc(slice.size + 1);
    if (slice.size) {
        memcpy(copy, slice.data, slice.size);
    }
    return copy;
}

void mq_text_make_printable(char *text)
{
    while (*text) {
        ucs4_t code = (unsigned char)*text;
        int length = code < 0x80 ? 1 : u8_strmbtouc(&code, (const uint8_t *)text);
        if (length < 0 || code < 0x20 || (code >= 0x7f && code < 0xa0)) {
            *text = '?';
            length = 1;
        }
        text += length;
    }
}
