/* writer.h: the journal's state, and the disk jobs that make its changes durable. journal.c records
 * the changes. */
#ifndef MQ_STORE_WRITER_H
#define MQ_STORE_WRITER_H

#include "broker/base/settings.h"
#include "broker/store/annex.h"
#include "broker/store/batch.h"
#include "broker/store/recovery.h"

struct mq_journal {
    struct mq_store store;
    struct mq_env *env;
    struct mq_disk *disk;
    const struct mq_settings *settings;
    struct mq_store_observer observer;
    struct mq_catalog catalog;
    struct mq_annex annex;
    uint64_t stowed_bytes; /* since the last batch */
    struct mq_batch filling;
    struct mq_buffer writing; /* a batch, or the tail that recovery writes again */
    struct mq_manifest manifest;
    struct mq_segment_head next_head;
    struct mq_segment_name current_name;

    struct mq_disk_job job;
    void (*then)(struct mq_journal *journal); /* NULL while no job is under way */
    struct mq_timer advance, leisure, retry;

    uint64_t synced_bytes; /* of the current segment */
    uint64_t needed_from;  /* segments below this have no record that is live on the disk */
    uint64_t generation;
    mq_file_names litter; /* awaits removal */
    bool is_founding;     /* a new generation, whose manifest is not yet written */
    int64_t space_checked_ns;
    struct mq_error unreadable; /* why a stowed record could not be fetched, if one could not */
    bool has_spare, spare_failed, short_of_space, job_stuck;
    bool announced, hastened, closing, stopped;
};

/* Takes over what the recovery holds. From then on, deferring `advance` starts whatever job is
 * due. False if the disk's tenure is over. */
bool mq_writer_start(struct mq_journal *journal, struct mq_recovery *recovery,
                     struct mq_error *error);

/* The filling batch has grown; or somebody waits for it. */
void mq_writer_note_change(struct mq_journal *journal);
void mq_writer_hasten(struct mq_journal *journal);

#endif
