#include "broker/base/table.h"

#include <string.h>

#include "broker/base/array.h"
#include "broker/base/hash.h"

enum { PIECE_BYTES_MAX = 1 << 20 };

void *mq_table_grow(void *items, size_t item_bytes, size_t count, size_t more,
                    struct mq_table_room *room)
{
    size_t size_bytes = (count + more) * item_bytes;
    items = mq_spill_grow(items, &size_bytes);
    room->capacity = size_bytes / item_bytes;
    return items;
}

void mq_table_release(void *items, size_t item_bytes, struct mq_table_room *room)
{
    (void)item_bytes;
    mq_spill_free(items);
    room->capacity = 0;
}

size_t mq_text_table_add(mq_text_table *table, const char *text, size_t size)
{
    size_t start = table->count;
    MQ_RESERVE(*table, size + 1);
    memcpy(table->items + start, text, size);
    table->count += size;
    MQ_PUSH(*table) = '\0';
    return start;
}

static void swap(char *a, char *b, size_t size_bytes)
{
    for (size_t at = 0; at < size_bytes; at += 8) {
        char kept[8];
        memcpy(kept, a + at, 8);
        memmove(a + at, b + at, 8);
        memcpy(b + at, kept, 8);
    }
}

/* Hoare's scheme, which reads inwards from both ends, as a disk likes it. Returns the size of the
 * lower part. Neither part is empty, since the pivot starts out in front. */
static size_t partition(char *items, size_t count, size_t item_bytes,
                        int (*compare)(const void *, const void *))
{
    swap(items, items + XXH3_64bits_withSeed(items, 8, count) % count * item_bytes, item_bytes);
    void *pivot = memcpy(mq_alloc(item_bytes), items, item_bytes);
    size_t high = count - 1;
    for (size_t low = 0;; low++, high--) {
        for (; compare(items + low * item_bytes, pivot) < 0; low++) {
            mq_spill_step();
        }
        for (; compare(items + high * item_bytes, pivot) > 0; high--) {
            mq_spill_step();
        }
        if (low >= high) {
            break;
        }
        swap(items + low * item_bytes, items + high * item_bytes, item_bytes);
        mq_spill_step();
    }
    free(pivot);
    return high + 1;
}

void mq_table_sort(void *items, size_t count, size_t item_bytes,
                   int (*compare)(const void *, const void *))
{
    MQ_ASSERT(item_bytes % 8 == 0);
    char *rest = items;
    while (count * item_bytes > PIECE_BYTES_MAX) {
        size_t lower = partition(rest, count, item_bytes, compare);
        mq_table_sort(rest, lower, item_bytes, compare);
        rest += lower * item_bytes;
        count -= lower;
    }
    qsort(rest, count, item_bytes, compare);
    mq_spill_trim();
}
