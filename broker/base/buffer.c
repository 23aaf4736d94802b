#include "broker/base/buffer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum { KEPT_BYTES_MAX = 2 << 20, LOAD_BYTES = 1 << 16 };

char *mq_digits_before(char *end, uint64_t number)
{
#define TENS(tens)                                                                                 \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
    static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5")
        TENS("6") TENS("7") TENS("8") TENS("9");
    for (; number >= 10000; number /= 10000) {
        size_t four = number % 10000;
        end -= 4;
        memcpy(end, pairs + four / 100 * 2, 2);
        memcpy(end + 2, pairs + four % 100 * 2, 2);
    }
    uint32_t rest = (uint32_t)number;
    do {
        *--end = (char)('0' + rest % 10);
    } while (rest /= 10);
    return end;
}

void mq_buffer_add_number(struct mq_buffer *buffer, uint64_t number)
{
    enum { DIGITS_MAX = 20 };
    char digits[2 * DIGITS_MAX];
    const char *start = mq_digits_before(digits + DIGITS_MAX, number);
    memcpy(mq_buffer_extend(buffer, DIGITS_MAX), start,
           DIGITS_MAX); /* a fixed size needs no call */
    buffer->size -= (size_t)(start - digits);
}

void mq_buffer_printf(struct mq_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    MQ_ASSERT(length >= 0);
    mq_buffer_add(buffer, text, (size_t)length);
    free(text);
}

char *mq_buffer_text(struct mq_buffer *buffer)
{
    mq_buffer_add_byte(buffer, '\0');
    buffer->size--;
    return buffer->data;
}

void mq_buffer_consume(struct mq_buffer *buffer, size_t size)
{
    MQ_ASSERT(size <= buffer->size);
    if (size == 0) {
        return;
    }
    buffer->size -= size;
    struct mq_array_room *room = &buffer->room;
    if (buffer->size) {
        buffer->data += size;
        *room = (struct mq_array_room){room->capacity - size, room->shifted + size};
    } else if (room->capacity + room->shifted > KEPT_BYTES_MAX) {
        mq_buffer_fini(buffer);
    } else {
        buffer->data -= room->shifted;
        *room = (struct mq_array_room){room->capacity + room->shifted, 0};
    }
}

void mq_buffer_swap(struct mq_buffer *a, struct mq_buffer *b)
{
    struct mq_buffer kept = *a;
    *a = *b;
    *b = kept;
}

void mq_buffer_fini(struct mq_buffer *buffer)
{
    mq_array_release(buffer->data, 1, &buffer->room);
    *buffer = (struct mq_buffer){0};
}

bool mq_buffer_load(struct mq_buffer *buffer, const char *path, size_t size_max,
                    struct mq_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return MQ_FAIL(error, "cannot read %s: %s", path, strerror(errno));
    }
    size_t total = 0;
    for (size_t got = LOAD_BYTES; got == LOAD_BYTES && total <= size_max; total += got) {
        got = fread(mq_buffer_extend(buffer, LOAD_BYTES), 1, LOAD_BYTES, file);
        buffer->size -= LOAD_BYTES - got;
    }
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure) {
        return MQ_FAIL(error, "cannot read %s: %s", path, strerror(failure));
    }
    return total <= size_max ||
           MQ_FAIL(error, "%s is larger than the limit of %zu bytes", path, size_max);
}

bool mq_buffer_save(const struct mq_buffer *buffer, const char *path, struct mq_error *error)
{
    FILE *file = fopen(path, "wbe");
    bool saved =
        file && fwrite(mq_buffer_slice(buffer).data, 1, buffer->size, file) == buffer->size;
    if (file && fclose(file) != 0) {
        saved = false;
    }
    return saved || MQ_FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

bool mq_buffer_save_in(const struct mq_buffer *buffer, const char *folder, const char *name,
                       struct mq_error *error)
{
    char *path = mq_format("%s/%s", folder, name);
    bool saved = mq_buffer_save(buffer, path, error);
    free(path);
    return saved;
}
