/* contents.h: the bytes of simulated files, as the page cache has them and as the disk has them.
 * Those of the files that were changed least recently leave memory for a scratch file. */
#ifndef MQ_SIM_CONTENTS_H
#define MQ_SIM_CONTENTS_H

#include "broker/base/list.h"
#include "sim/shelf.h"

/* Holds the contents of one disk's files. Zeroed but for `memory_bytes_max` is empty. */
struct mq_contents_pool {
    size_t memory_bytes, memory_bytes_max; /* the few files in use may pass the limit */
    struct mq_list in_memory;              /* the one changed longest ago first */
    struct mq_shelf shelf;
    uint64_t change_count;
};

/* Zeroed is all zeros, without end. Either the buffers hold the bytes, or the shelf does. */
struct mq_contents {
    struct mq_link in_memory;
    uint64_t last_change; /* by the pool's count */
    struct mq_buffer cached, durable;
    struct mq_shelved shelved_cached, shelved_durable;
    bool shelved_once; /* both were the same, and `shelved_durable` stands for both */
};

void mq_contents_write(struct mq_contents_pool *pool, struct mq_contents *contents, uint64_t offset,
                       struct mq_slice bytes);
void mq_contents_read(const struct mq_contents_pool *pool, const struct mq_contents *contents,
                      uint64_t offset, char *into, size_t size);

/* Copies a range, which must not end beyond the last write, from the cache to the disk. */
void mq_contents_make_durable(struct mq_contents_pool *pool, struct mq_contents *contents,
                              uint64_t start, uint64_t end);

/* The cached bytes become zeros, or what the disk has. */
void mq_contents_clear_cache(struct mq_contents_pool *pool, struct mq_contents *contents);
void mq_contents_revert(struct mq_contents_pool *pool, struct mq_contents *contents);

void mq_contents_fini(struct mq_contents_pool *pool, struct mq_contents *contents);

#endif
