#include "broker/store/segments.h"

void mq_segments_spare_made(struct mq_journal *journal)
{
    journal->has_spare = journal->job.error == 0;
    journal->spare_failed = !journal->has_spare;
}

void mq_segments_make_spare(struct mq_journal *journal)
{
    struct mq_segment_name name = mq_segment_name(journal->manifest.last_segment + 1);
    mq_job_add(journal, MQ_DISK_CREATE, name.text, (uint64_t)journal->settings->segment_bytes,
               (struct mq_slice){0});
    mq_job_add_sync(journal, "");
    mq_job_submit(journal, mq_segments_spare_made);
}

static void rolled(struct mq_journal *journal)
{
    mq_catalog_add_segment(&journal->catalog, &journal->next_head);
    journal->current_name = mq_segment_name(journal->next_head.number);
    journal->synced_bytes = sizeof journal->next_head;
    journal->has_spare = journal->is_founding = false;
}

void mq_segments_roll(struct mq_journal *journal)
{
    struct mq_segment_head *head = &journal->next_head;
    *head = (struct mq_segment_head){
        .magic = MQ_JOURNAL_MAGIC,
        .number = ++journal->manifest.last_segment,
        .salt = mq_random_next(&journal->env->random),
        .reserved_bytes = (uint64_t)journal->settings->segment_bytes,
        .previous_number = mq_current_segment(journal) ? mq_current_segment(journal)->number : 0,
        .previous_bytes = mq_current_segment(journal) ? mq_current_segment(journal)->size_bytes : 0,
    };
    mq_format_sign(head, sizeof *head, 0);
    struct mq_segment_name name = mq_segment_name(head->number);
    mq_job_add_catch_up(journal);
    mq_job_add(journal, MQ_DISK_WRITE, name.text, 0, MQ_KEY(*head));
    mq_job_add_sync(journal, name.text);
    (journal->is_founding ? mq_job_add_first_manifest : mq_job_add_manifest)(journal);
    mq_job_submit(journal, rolled);
}

void mq_segments_retire(struct mq_journal *journal)
{
    MQ_LIST_EACH(struct mq_segment, segment, &journal->catalog.segments, link)
    {
        if (segment->number >= journal->needed_from) {
            break;
        }
        MQ_PUSH(journal->litter) = mq_segment_name(segment->number);
        mq_catalog_drop_segment(&journal->catalog, segment);
    }
    journal->manifest.first_segment = journal->needed_from;
    mq_job_add_catch_up(journal);
    mq_job_add_manifest(journal);
    mq_job_submit(journal, mq_job_carry_on);
}

/* No sync follows: a file that comes back after a power cut is removed again. */
void mq_segments_remove_litter(struct mq_journal *journal)
{
    while (journal->litter.count && journal->job.count < MQ_DISK_STEPS_MAX) {
        mq_job_add(journal, MQ_DISK_REMOVE, journal->litter.items[0].text, 0, (struct mq_slice){0});
        MQ_SHIFT(journal->litter, 1);
    }
    mq_job_submit(journal, mq_job_carry_on);
}

/* A rival may still write its manifest, its last segment, its spare and its next page file. */
void mq_segments_begin_generation(struct mq_journal *journal, struct mq_recovery *recovery)
{
    struct mq_manifest *manifest = &journal->manifest;
    MQ_PUSH(journal->litter) = mq_manifest_name(journal->generation);
    MQ_PUSH(journal->litter) = mq_segment_name(manifest->last_segment + 1);
    journal->generation = journal->disk->tenure.epoch;
    manifest->last_segment = journal->generation * MQ_GENERATION_SEGMENTS;
    journal->is_founding = mq_current_segment(journal) != NULL;
    if (!journal->is_founding) {
        manifest->first_segment = manifest->last_segment + 1;
    }
    /* Our zeros could come late too, over a batch that a later successor has found whole. */
    recovery->tail.size -= recovery->torn_bytes;
}
