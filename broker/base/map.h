/* map.h: an intrusive map from bytes, on uthash. It iterates in the order of insertion, so no run
 * depends on a hash or an address. Zeroed is empty, and an empty map holds no memory. */
#ifndef MQ_BASE_MAP_H
#define MQ_BASE_MAP_H

#include <uthash.h>

#include "broker/base/slice.h"

/* Must be the first field of what is stored. */
struct mq_map_node {
    UT_hash_handle hh;
};

struct mq_map {
    struct mq_map_node *head;
};

/* For any table in memory. It differs from one process to the next, so it must not be stored. */
uint32_t mq_map_hash(struct mq_slice key);

void *mq_map_find(const struct mq_map *map, struct mq_slice key);

/* Allocates `size_bytes` zeroed bytes that start with a node, and adds them under a copy of the
 * key, which must be new. mq_map_delete frees them. */
void *mq_map_insert(struct mq_map *map, struct mq_slice key, size_t size_bytes)
    __attribute__((returns_nonnull));

/* Finds the key, or inserts it. */
void *mq_map_obtain(struct mq_map *map, struct mq_slice key, size_t size_bytes)
    __attribute__((returns_nonnull));

void mq_map_delete(struct mq_map *map, struct mq_map_node *node);
void mq_map_clear(struct mq_map *map);
size_t mq_map_count(const struct mq_map *map);

/* The node's copy of its key, which is followed by a NUL. */
static inline struct mq_slice mq_map_key(const struct mq_map_node *node)
{
    return (struct mq_slice){node->hh.key, node->hh.keylen};
}

/* The bytes of a variable, as a key. A struct must have no padding. */
#define MQ_KEY(variable) ((struct mq_slice){(const char *)&(variable), sizeof(variable)})

/* The body may delete `item`, and no other. */
#define MQ_MAP_EACH(type, item, map)                                                               \
    for (type *item = (type *)(map)->head, *item##_next = NULL;                                    \
         (item) && (item##_next = ((struct mq_map_node *)(item))->hh.next, true);                  \
         (item) = item##_next)

#endif
