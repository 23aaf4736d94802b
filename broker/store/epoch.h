/* epoch.h: the journal's lease, made of a disk's epochs.
 *
 * A broker holds the lease while its epoch is the last. It keeps that epoch locked, so that its
 * death shows at once, and keeps changing the epoch's mark, so that a hang shows in time. Nobody
 * compares one machine's clock with another's. */
#ifndef MQ_STORE_EPOCH_H
#define MQ_STORE_EPOCH_H

#include "broker/base/disk.h"
#include "broker/base/env.h"
#include "broker/base/lease.h"

struct mq_disk_lease {
    struct mq_lease lease;
    struct mq_env *env;
    struct mq_disk *disk;
    int64_t lease_ns;
    struct mq_timer look, renew;
    int64_t renewed_ns;
    /* While seeking: what it saw last, and for how long it has watched that stay the same. */
    uint64_t seen_epoch, seen_mark;
    int64_t looked_ns, unchanged_ns;
    bool has_said_why;
};

void mq_disk_lease_init(struct mq_disk_lease *lease, struct mq_env *env, struct mq_disk *disk,
                        int64_t lease_ns);

/* True if no successor had begun to read before this call. Once false, it stays so. */
bool mq_epoch_holds(struct mq_disk *disk);

/* A sign of life, for work that keeps the loop from its timers. Returns an errno. */
int mq_epoch_beat(struct mq_disk *disk);

#endif
