/* shelf.h: runs of bytes that are put away in a scratch file, which is opened when first needed.
 *
 * A simulation cannot go on without them, and must not mistake the real disk's trouble for its own
 * disk's. So, as when memory runs out, a failure is explained and the process exits with status 3.
 */
#ifndef MQ_SIM_SHELF_H
#define MQ_SIM_SHELF_H

#include "broker/base/buffer.h"

/* Zeroed is empty. */
struct mq_shelf {
    bool is_open;
    int file;
    uint32_t slot_count;
    MQ_ARRAY(uint32_t) free_slots;
};

/* Where some bytes are on a shelf. Zeroed is no bytes. */
struct mq_shelved {
    uint32_t *slots;
    size_t size;
};

struct mq_shelved mq_shelf_put(struct mq_shelf *shelf, struct mq_slice bytes);

/* The range must lie within what was put. */
void mq_shelf_read(const struct mq_shelf *shelf, struct mq_shelved shelved, size_t offset,
                   char *into, size_t size);

/* Frees the space for other bytes, and zeroes `shelved`. */
void mq_shelf_drop(struct mq_shelf *shelf, struct mq_shelved *shelved);
void mq_shelf_fini(struct mq_shelf *shelf);

#endif
