/* job.h: puts the journal's next disk job together. */
#ifndef MQ_STORE_JOB_H
#define MQ_STORE_JOB_H

#include "broker/store/writer.h"

/* NULL in a new store. */
static inline struct mq_segment *mq_current_segment(const struct mq_journal *journal)
{
    return mq_segment_of(journal->catalog.segments.last);
}

void mq_job_add(struct mq_journal *journal, enum mq_disk_action action, const char *name,
                uint64_t offset, struct mq_slice bytes);
void mq_job_add_sync(struct mq_journal *journal, const char *name); /* "" is the folder */

/* Syncs the current segment if it needs it. The manifest may only speak of what is durable,
 * whatever the `sync` setting. */
void mq_job_add_catch_up(struct mq_journal *journal);

/* Both write and sync the manifest. The second makes its file, too. */
void mq_job_add_manifest(struct mq_journal *journal);
void mq_job_add_first_manifest(struct mq_journal *journal);

/* `then` follows once the job counts; mq_job_carry_on does nothing. */
void mq_job_submit(struct mq_journal *journal, void (*then)(struct mq_journal *journal));
void mq_job_carry_on(struct mq_journal *journal);

#endif
