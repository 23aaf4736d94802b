/* buffer.h: bytes that are added at the back and consumed from the front. Zeroed is empty. */
#ifndef MQ_BASE_BUFFER_H
#define MQ_BASE_BUFFER_H

#include "broker/base/array.h"
#include "broker/base/error.h"
#include "broker/base/slice.h"

struct mq_buffer {
    char *data;
    size_t size;
    struct mq_array_room room;
};

/* Adds `size` uninitialised bytes and returns them. */
static inline char *mq_buffer_extend(struct mq_buffer *buffer, size_t size)
{
    if (!buffer->data || buffer->size + size > buffer->room.capacity) {
        buffer->data = mq_array_grow(buffer->data, 1, buffer->size, size, &buffer->room);
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void mq_buffer_add(struct mq_buffer *buffer, const void *data, size_t size)
{
    if (size) {
        memcpy(mq_buffer_extend(buffer, size), data, size);
    }
}

static inline void mq_buffer_add_slice(struct mq_buffer *buffer, struct mq_slice slice)
{
    mq_buffer_add(buffer, slice.data, slice.size);
}

static inline void mq_buffer_add_text(struct mq_buffer *buffer, const char *text)
{
    mq_buffer_add(buffer, text, strlen(text));
}

static inline void mq_buffer_add_byte(struct mq_buffer *buffer, char byte)
{
    *mq_buffer_extend(buffer, 1) = byte;
}

static inline struct mq_slice mq_buffer_slice(const struct mq_buffer *buffer)
{
    return (struct mq_slice){buffer->data ? buffer->data : "", buffer->size};
}

/* Writes the number's decimal digits so that they end at `end`, and returns where they start. */
char *mq_digits_before(char *end, uint64_t number);

/* Decimal digits, without the cost of printf. */
void mq_buffer_add_number(struct mq_buffer *buffer, uint64_t number);
void mq_buffer_printf(struct mq_buffer *buffer, const char *format, ...) MQ_PRINTF(2);

/* The contents as a C string, valid until the buffer changes. */
char *mq_buffer_text(struct mq_buffer *buffer);

/* Drops bytes from the front. A buffer that one huge frame inflated is released when it empties. */
void mq_buffer_consume(struct mq_buffer *buffer, size_t size);
void mq_buffer_swap(struct mq_buffer *a, struct mq_buffer *b);
void mq_buffer_fini(struct mq_buffer *buffer);

/* Appends a file, refusing one of more than `size_max` bytes. */
bool mq_buffer_load(struct mq_buffer *buffer, const char *path, size_t size_max,
                    struct mq_error *error);
bool mq_buffer_save(const struct mq_buffer *buffer, const char *path, struct mq_error *error);
bool mq_buffer_save_in(const struct mq_buffer *buffer, const char *folder, const char *name,
                       struct mq_error *error);

#endif
