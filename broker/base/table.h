/* table.h: an array that grows with the length of a run, and so may spill to disk.
 *
 * The macros of array.h work on it, but for MQ_SHIFT. A loop over its items that is not MQ_EACH
 * must call mq_spill_step, or all that it has touched stays resident. */
#ifndef MQ_BASE_TABLE_H
#define MQ_BASE_TABLE_H

#include "broker/base/spill.h"

struct mq_table_room {
    size_t capacity;
};

#define MQ_TABLE(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        struct mq_table_room room;                                                                 \
    }

typedef MQ_TABLE(char) mq_text_table;

/* Adds the text and a NUL, and returns where it starts. */
size_t mq_text_table_add(mq_text_table *table, const char *text, size_t size);

void *mq_table_grow(void *items, size_t item_bytes, size_t count, size_t more,
                    struct mq_table_room *room) __attribute__((returns_nonnull));
void mq_table_release(void *items, size_t item_bytes, struct mq_table_room *room);

/* Like qsort, which would copy the whole table into memory. The size is a multiple of 8. */
void mq_table_sort(void *items, size_t count, size_t item_bytes,
                   int (*compare)(const void *, const void *));

#endif
