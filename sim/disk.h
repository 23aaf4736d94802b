/* disk.h: a simulated disk, which keeps only what was synced when the power goes. */
#ifndef MQ_SIM_DISK_H
#define MQ_SIM_DISK_H

#include "broker/base/disk.h"
#include "broker/base/env.h"
#include "broker/base/map.h"
#include "sim/contents.h"

struct mq_sim_disk {
    struct mq_disk disk;
    int64_t (*time_sync)(struct mq_sim_disk *disk); /* how long the next one takes */
    const int64_t *not_before_ns; /* when the program gets to what it asks for; may be NULL */
    double reserve_ns_per_byte;   /* of a file that is made with its size */
    int64_t busy_ns;              /* in all */
    double bandwidth;             /* bytes a second */
    uint64_t used_bytes, capacity_bytes;
    unsigned fillers;     /* see mq_sim_disk_fill */
    unsigned sync_faults; /* while above 0, syncing a file fails */
    uint64_t failed_syncs;
    void (*watch)(struct mq_sim_disk *disk,
                  const struct mq_disk_step *step); /* just before it; may be NULL */
    struct mq_map files;
    struct mq_list unsynced_files;
    struct mq_contents_pool pool;
    struct mq_disk_job *job;
    struct mq_timer wait;
    void (*resume)(struct mq_sim_disk *disk); /* of a job that a cut has stalled */

    /* The disk whose files, space and marks it uses, and a ring of all that do. */
    struct mq_sim_disk *volume, *next_sharer;
    MQ_ARRAY(uint64_t) marks;
    uint64_t epoch_locked, epoch_locked_last; /* or 0 */
    unsigned cuts;
    bool unlocks_after_cut;
};

/* Jobs are reported to `process`, so they wait while that is paused. */
void mq_sim_disk_init(struct mq_sim_disk *disk, struct mq_process *process,
                      int64_t (*time_sync)(struct mq_sim_disk *disk), double bandwidth);
void mq_sim_disk_fini(struct mq_sim_disk *disk);

/* Makes an unused disk another machine's way to the owner's files. */
void mq_sim_disk_share(struct mq_sim_disk *disk, struct mq_sim_disk *owner);

/* While it is cut off, its job stalls, to land late, and its epochs time out. Reads still answer.
 * Calls nest. */
void mq_sim_disk_cut_off(struct mq_sim_disk *disk, bool cut);

/* The program has died. Its lock is freed and its job abandoned; what that wrote stays in the page
 * cache. */
void mq_sim_disk_abandon(struct mq_sim_disk *disk);

/* Abandons the job, and undoes every write, creation and removal that was not synced. With `torn`,
 * each of those, sector by sector, survives by chance instead. Nothing is undone while another
 * machine has an epoch locked. A machine without power cannot free its own lock, until it starts.
 */
void mq_sim_disk_cut_power(struct mq_sim_disk *disk, struct mq_random *torn);

/* Something else takes all the free space, or gives it back. Calls nest. */
void mq_sim_disk_fill(struct mq_sim_disk *disk, bool full);

#endif
