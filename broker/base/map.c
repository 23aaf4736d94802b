#include "broker/base/map.h"

#include "broker/base/hash.h"

/* Peers choose many of the keys. The seed is an address, which differs from one start to the next,
 * so they cannot choose keys that collide. */
uint32_t mq_map_hash(struct mq_slice key)
{
    static const char anchor = 0;
    return (uint32_t)XXH3_64bits_withSeed(key.data, key.size, (uintptr_t)&anchor);
}

void *mq_map_find(const struct mq_map *map, struct mq_slice key)
{
    struct mq_map_node *found = NULL;
    unsigned hash = mq_map_hash(key);
    const char *data = key.data ? key.data : "";
    HASH_FIND_BYHASHVALUE(hh, map->head, data, key.size, hash, found);
    return found;
}

void *mq_map_insert(struct mq_map *map, struct mq_slice key, size_t size_bytes)
{
    struct mq_map_node *node = mq_alloc(size_bytes + key.size + 1);
    char *copy = (char *)node + size_bytes;
    if (key.size) {
        memcpy(copy, key.data, key.size);
    }
    unsigned hash = mq_map_hash(key);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, map->head, copy, key.size, hash, node);
    return node;
}

void *mq_map_obtain(struct mq_map *map, struct mq_slice key, size_t size_bytes)
{
    void *found = mq_map_find(map, key);
    return found ? found : mq_map_insert(map, key, size_bytes);
}

void mq_map_delete(struct mq_map *map, struct mq_map_node *node)
{
    HASH_DELETE(hh, map->head, node);
    free(node);
}

void mq_map_clear(struct mq_map *map)
{
    struct mq_map_node *node = map->head;
    HASH_CLEAR(hh, map->head);
    while (node) {
        struct mq_map_node *next = node->hh.next;
        free(node);
        node = next;
    }
}

size_t mq_map_count(const struct mq_map *map)
{
    return HASH_COUNT(map->head);
}
