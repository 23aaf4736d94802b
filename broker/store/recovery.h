/* recovery.h: reads a journal into a catalog. It changes nothing on the disk. */
#ifndef MQ_STORE_RECOVERY_H
#define MQ_STORE_RECOVERY_H

#include "broker/store/catalog.h"

typedef MQ_ARRAY(struct mq_segment_name) mq_file_names;

struct mq_recovery {
    struct mq_manifest manifest; /* as it is to be written now that the store is open */
    uint64_t generation;
    bool crashed;
    uint64_t torn_bytes; /* of an unfinished write after the last segment's end */
    /* The end of the last segment as it must be written again: its batches that nothing proves
     * durable, then zeros over the torn write. */
    struct mq_buffer tail;
    uint64_t tail_offset;
    mq_file_names litter; /* segments and manifests that are not in use */
};

/* Fills the catalog, and shows the observer each live record. Damage is refused with its file and
 * offset, unless it lies where a crash can have torn a write. */
bool mq_recover(struct mq_catalog *catalog, const struct mq_store_observer *observer,
                struct mq_recovery *recovery, struct mq_error *error);
void mq_recovery_fini(struct mq_recovery *recovery);

#endif
