/* array.h: a typed, growable array that also serves as a first-in, first-out queue. */
#ifndef MQ_BASE_ARRAY_H
#define MQ_BASE_ARRAY_H

#include "broker/base/table.h"

struct mq_array_room {
    size_t capacity; /* items that fit from `items` on */
    size_t shifted;  /* items that were removed in front of `items` */
};

/* Zeroed is empty. A push may move the items. */
#define MQ_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        struct mq_array_room room;                                                                 \
    }

#define MQ_IF_TABLE(array, then, otherwise)                                                        \
    _Generic((array).room, struct mq_table_room : (then), struct mq_array_room : (otherwise))
#define MQ_STEP(array) MQ_IF_TABLE(array, mq_spill_step(), (void)0)

#define MQ_RESERVE(array, more)                                                                    \
    (!(array).items || (array).count + (more) > (array).room.capacity                              \
         ? (void)((array).items = MQ_IF_TABLE(array, mq_table_grow, mq_array_grow)(                \
                      (array).items, sizeof *(array).items, (array).count, (more), &(array).room)) \
         : (void)0)

/* Adds an uninitialised item and yields it, for `MQ_PUSH(array) = value`. The value must not read
 * the array. */
#define MQ_PUSH(array) (*(MQ_STEP(array), MQ_RESERVE(array, 1), &(array).items[(array).count++]))

#define MQ_SHIFT(array, n)                                                                         \
    ((array).items += (n), (array).room.capacity -= (n), (array).room.shifted += (n),              \
     (array).count -= (n))

#define MQ_LAST(array) ((array).items[(array).count - 1])

#define MQ_EACH(item, array)                                                                       \
    for (__typeof__(&*(array).items) item = (array).items;                                         \
         (item) && (item) < (array).items + (array).count; (item)++, MQ_STEP(array))

#define MQ_SORT(array, compare)                                                                    \
    ((array).count ? MQ_IF_TABLE(array, mq_table_sort, qsort)((array).items, (array).count,        \
                                                              sizeof *(array).items, compare)      \
                   : (void)0)

#define MQ_RELEASE(array)                                                                          \
    (MQ_IF_TABLE(array, mq_table_release, mq_array_release)((array).items, sizeof *(array).items,  \
                                                            &(array).room),                        \
     (array).items = NULL, (array).count = 0)

void *mq_array_grow(void *items, size_t item_bytes, size_t count, size_t more,
                    struct mq_array_room *room) __attribute__((returns_nonnull));
void mq_array_release(void *items, size_t item_bytes, struct mq_array_room *room);

#endif
