#include "broker/store/job.h"

void mq_job_add(struct mq_journal *journal, enum mq_disk_action action, const char *name,
                uint64_t offset, struct mq_slice bytes)
{
    MQ_ASSERT(journal->job.count < MQ_DISK_STEPS_MAX);
    struct mq_disk_step *step = &journal->job.steps[journal->job.count++];
    *step = (struct mq_disk_step){.action = action, .offset = offset, .bytes = bytes};
    memcpy(step->name, name, strlen(name) + 1);
}

void mq_job_add_sync(struct mq_journal *journal, const char *name)
{
    mq_job_add(journal, *name ? MQ_DISK_SYNC : MQ_DISK_SYNC_FOLDER, name, 0, (struct mq_slice){0});
}

void mq_job_add_manifest(struct mq_journal *journal)
{
    mq_format_sign(&journal->manifest, sizeof journal->manifest, 0);
    struct mq_segment_name name = mq_manifest_name(journal->generation);
    mq_job_add(journal, MQ_DISK_WRITE, name.text, 0, MQ_KEY(journal->manifest));
    mq_job_add_sync(journal, name.text);
}

void mq_job_add_first_manifest(struct mq_journal *journal)
{
    mq_job_add(journal, MQ_DISK_CREATE, mq_manifest_name(journal->generation).text, 0,
               (struct mq_slice){0});
    mq_job_add_manifest(journal);
    mq_job_add_sync(journal, "");
}

void mq_job_add_catch_up(struct mq_journal *journal)
{
    if (mq_current_segment(journal) &&
        journal->synced_bytes < mq_current_segment(journal)->size_bytes) {
        mq_job_add_sync(journal, journal->current_name.text);
        journal->synced_bytes = mq_current_segment(journal)->size_bytes;
    }
}

void mq_job_submit(struct mq_journal *journal, void (*then)(struct mq_journal *journal))
{
    journal->then = then;
    journal->disk->submit(journal->disk, &journal->job);
}

void mq_job_carry_on(struct mq_journal *journal)
{
    (void)journal;
}
