/* One disk job runs at a time, and the next batch fills meanwhile: that is the group commit.
 *
 * The segment after the current one is always made ahead of time. It is the reserve: when the disk
 * has no room for another, new messages are refused, and acknowledgements use up the spare until
 * old segments can go. Segments go only from the old end, so a release never outlives its put.
 *
 * Every job is followed by a check of the epoch, and counts only if that holds. So a successor sees
 * all that counted, and has to reckon with one late job of ours at most. */
#include "broker/store/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "broker/store/epoch.h"
#include "broker/store/segments.h"

#define LEISURE_NS (100 * MQ_MS) /* how long a change that nobody awaits may wait */
#define FULL_RETRY_NS (100 * MQ_MS)
#define DEPOSED "the lease is lost"

enum { EAGER_BYTES = 1 << 20, CONGESTED_BYTES = 8 << 20, MOVED_BYTES = 256 << 10 };

static void stop(struct mq_journal *journal, const char *failure)
{
    journal->stopped = true;
    journal->observer.stopped(journal->observer.context, failure);
}

static void update_full(struct mq_journal *journal)
{
    bool full = journal->spare_failed || journal->short_of_space || journal->job_stuck;
    if (full != journal->store.full) {
        mq_env_log(journal->env,
                   full
                       ? "the disk is full: persistent messages are refused, and consumers carry on"
                       : "the disk has room again");
        journal->store.full = full;
    }
    if (full) {
        mq_timer_start_by(&journal->retry, mq_env_now_ns(journal->env) + FULL_RETRY_NS);
    }
}

static bool may_remove_annex(const struct mq_journal *journal)
{
    return journal->annex.doomed.count &&
           journal->annex.doomed.items[0].position <= journal->store.durable_position;
}

static void remove_annexes(struct mq_journal *journal)
{
    mq_job_add_catch_up(journal);
    while (may_remove_annex(journal) && journal->job.count < MQ_DISK_STEPS_MAX) {
        const struct mq_doomed *doomed = journal->annex.doomed.items;
        mq_job_add(journal, MQ_DISK_REMOVE, mq_annex_name(doomed->id, doomed->generation).text, 0,
                   (struct mq_slice){0});
        MQ_SHIFT(journal->annex.doomed, 1);
    }
    mq_job_submit(journal, mq_job_carry_on);
}

static void stowed(struct mq_journal *journal)
{
    struct mq_stowing *stowing = MQ_OWNER(journal->annex.waiting.first, struct mq_stowing, link);
    if (!journal->closing && stowing->done) {
        stowing->done(stowing, journal->job.error == 0);
    }
    if (!stowing->kept) {
        MQ_PUSH(journal->annex.doomed) = (struct mq_doomed){stowing->id, journal->generation, 0};
    }
    mq_annex_finish(stowing);
}

/* Files go before the next batch, so that senders wait for them; but not so many that a batch
 * starves. One whose record is already in that batch cannot wait. */
static bool write_annex(struct mq_journal *journal)
{
    struct mq_stowing *stowing = MQ_LINKED(journal->annex.waiting.first, struct mq_stowing, link);
    bool batch_is_due = journal->hastened && journal->filling.bytes.size &&
                        journal->stowed_bytes > 2 * (uint64_t)CONGESTED_BYTES;
    if (!stowing || (!stowing->kept && (journal->closing || batch_is_due))) {
        return false;
    }
    struct mq_segment_name name = mq_annex_name(stowing->id, journal->generation);
    journal->stowed_bytes += stowing->size_bytes;
    mq_job_add(journal, MQ_DISK_CREATE, name.text, stowing->size_bytes, (struct mq_slice){0});
    mq_job_add(journal, MQ_DISK_WRITE, name.text, 0, mq_buffer_slice(&stowing->bytes));
    mq_job_add_sync(journal, name.text);
    mq_job_add_sync(journal, "");
    mq_job_submit(journal, stowed);
    return true;
}

/* The oldest segment, if dead records take up so much room that its live ones should move on. */
static struct mq_segment *segment_to_compact(const struct mq_journal *journal)
{
    const struct mq_catalog *catalog = &journal->catalog;
    struct mq_segment *oldest = mq_segment_of(catalog->segments.first);
    uint64_t segment_bytes = (uint64_t)journal->settings->segment_bytes;
    bool wasteful = catalog->total_bytes > 2 * (catalog->live_bytes + segment_bytes);
    bool affordable = !journal->store.full || oldest->live_bytes < segment_bytes / 4;
    return oldest != mq_current_segment(journal) && oldest->records.first && wasteful &&
                   affordable && !journal->closing
               ? oldest
               : NULL;
}

static bool compact(struct mq_journal *journal, struct mq_segment *segment)
{
    /* At least as much as the batch brings, so that compaction keeps up with any load. */
    size_t until = 2 * journal->filling.bytes.size +
                   MQ_MIN(MOVED_BYTES, (size_t)journal->settings->segment_bytes / 4);
    while (segment->records.first && journal->filling.bytes.size < until) {
        struct mq_placed *placed = MQ_OWNER(segment->records.first, struct mq_placed, link);
        struct mq_slice payload;
        struct mq_error error;
        if (!mq_catalog_read(&journal->catalog, placed, &payload, &error)) {
            stop(journal, error.message);
            return false;
        }
        mq_batch_put(&journal->filling, &journal->catalog, placed, payload);
    }
    return true;
}

static void check_space(struct mq_journal *journal)
{
    journal->space_checked_ns = mq_env_now_ns(journal->env);
    journal->short_of_space =
        journal->disk->free_bytes(journal->disk) < (uint64_t)journal->settings->segment_bytes;
}

static void written(struct mq_journal *journal)
{
    mq_buffer_consume(&journal->writing, journal->writing.size);
    if (mq_env_now_ns(journal->env) - journal->space_checked_ns >= FULL_RETRY_NS) {
        check_space(journal);
    }
    journal->store.durable_position = journal->store.position - 1;
    journal->store.congested = journal->filling.bytes.size >= CONGESTED_BYTES;
    journal->observer.advanced(journal->observer.context);
}

/* To be called when every change so far is in a batch that is, or is about to be, written. */
static void note_unneeded_segments(struct mq_journal *journal)
{
    struct mq_segment *segment = mq_segment_of(journal->catalog.segments.first);
    while (segment != mq_current_segment(journal) && !segment->records.first) {
        segment = mq_segment_of(segment->link.next);
    }
    journal->needed_from = segment->number;
}

static void write_batch(struct mq_journal *journal)
{
    struct mq_segment *segment = mq_current_segment(journal);
    uint64_t offset = segment->size_bytes;
    mq_batch_cut(&journal->filling, &journal->catalog, segment, journal->synced_bytes,
                 &journal->writing);
    note_unneeded_segments(journal);
    journal->store.position++;
    journal->hastened = false;
    journal->stowed_bytes = 0;
    mq_timer_stop(&journal->leisure);
    mq_job_add(journal, MQ_DISK_WRITE, journal->current_name.text, offset,
               mq_buffer_slice(&journal->writing));
    if (journal->settings->sync == MQ_SYNC_ALWAYS) {
        mq_job_add_catch_up(journal);
    }
    mq_job_submit(journal, written);
}

static void write_or_roll(struct mq_journal *journal)
{
    const struct mq_segment *segment = mq_current_segment(journal);
    bool fits = segment->size_bytes + journal->filling.bytes.size <= segment->reserved_bytes;
    if (!fits && segment->size_bytes > sizeof(struct mq_segment_head) && journal->has_spare) {
        mq_segments_roll(journal);
    } else {
        write_batch(journal); /* which makes the file longer if it has to */
    }
}

static void sealed(struct mq_journal *journal)
{
    stop(journal, NULL);
}

static void seal(struct mq_journal *journal)
{
    journal->manifest.sealed_bytes = mq_current_segment(journal)->size_bytes;
    mq_job_add_catch_up(journal);
    mq_job_add_manifest(journal);
    mq_job_submit(journal, sealed);
}

static void start_batch_job(struct mq_journal *journal)
{
    struct mq_segment *wasteful = segment_to_compact(journal);
    if (wasteful && !compact(journal, wasteful)) {
        return;
    }
    size_t size = journal->filling.bytes.size;
    if (size && (journal->hastened || wasteful || journal->closing || size >= EAGER_BYTES)) {
        write_or_roll(journal);
    } else if (journal->closing) {
        seal(journal);
    }
}

static void stop_for_room(struct mq_journal *journal)
{
    struct mq_error error;
    mq_error_set(&error, "%s has no room for a journal segment", journal->disk->folder);
    /* Once its rivals are gone, a broker can carry on in their files, which takes no room. */
    journal->disk->tenure.is_over = journal->disk->tenure.has_rivals;
    stop(journal, error.message);
}

static void add_segment(struct mq_journal *journal)
{
    if (journal->has_spare) {
        mq_segments_roll(journal);
    } else if (journal->spare_failed || (journal->is_founding && journal->short_of_space)) {
        stop_for_room(journal);
    } else {
        mq_segments_make_spare(journal);
    }
}

static void advance(void *context)
{
    struct mq_journal *journal = context;
    if (journal->then || journal->stopped) {
        return;
    }
    journal->job.count = 0;
    if (journal->disk->tenure.is_over) {
        stop(journal, DEPOSED);
    } else if (journal->unreadable.message[0]) {
        stop(journal, journal->unreadable.message);
    } else if (journal->is_founding || !mq_current_segment(journal)) {
        add_segment(journal);
    } else if (journal->litter.count) {
        mq_segments_remove_litter(journal);
    } else if (journal->manifest.first_segment < journal->needed_from) {
        mq_segments_retire(journal);
    } else if (may_remove_annex(journal)) {
        remove_annexes(journal);
    } else if (!journal->has_spare && !journal->spare_failed) {
        mq_segments_make_spare(journal);
    } else {
        /* Not before there is a segment to write to, so that no client waits for one. */
        if (!journal->announced) {
            journal->announced = true;
            journal->observer.ready(journal->observer.context);
        }
        if (!write_annex(journal)) {
            start_batch_job(journal);
        }
    }
}

static void job_done(struct mq_disk_job *job)
{
    struct mq_journal *journal = MQ_OWNER(job, struct mq_journal, job);
    if (!mq_epoch_holds(journal->disk)) {
        stop(journal, DEPOSED);
        return;
    }
    const struct mq_disk_step *step = &job->steps[MQ_MIN(job->completed, job->count - 1)];
    bool no_room = (job->error == ENOSPC || job->error == EDQUOT) && step->action <= MQ_DISK_WRITE;
    journal->job_stuck = no_room && journal->then == written && !journal->closing;
    if (journal->job_stuck) {
        update_full(journal);
        return;
    }
    if (no_room && journal->is_founding) {
        stop_for_room(journal);
        return;
    }
    bool may_fail = journal->then == mq_segments_spare_made ||
                    (journal->then == stowed &&
                     !MQ_OWNER(journal->annex.waiting.first, struct mq_stowing, link)->kept);
    if (job->error && !(no_room && may_fail)) {
        /* After a failed sync nobody knows what the file holds, so there is no trying again. */
        static const char *const verbs[] = {"create", "write", "sync", "sync", "remove"};
        struct mq_error error;
        mq_error_set(&error, "cannot %s %s/%s: %s", verbs[step->action], journal->disk->folder,
                     step->name, strerror(job->error));
        stop(journal, error.message);
        return;
    }
    void (*then)(struct mq_journal *) = journal->then;
    journal->then = NULL;
    then(journal);
    update_full(journal);
    mq_timer_defer_late(&journal->advance);
}

static void retry(void *context)
{
    struct mq_journal *journal = context;
    if (journal->stopped) {
        return;
    }
    check_space(journal);
    if (journal->job_stuck && journal->disk->tenure.is_over) {
        stop(journal, DEPOSED);
    } else if (journal->job_stuck) {
        journal->job_stuck = false;
        journal->disk->submit(journal->disk, &journal->job);
    } else {
        journal->spare_failed &= journal->short_of_space;
        update_full(journal);
        mq_timer_defer_late(&journal->advance);
    }
}

void mq_writer_hasten(struct mq_journal *journal)
{
    journal->hastened = true;
    mq_timer_defer_late(&journal->advance);
}

static void end_leisure(void *context)
{
    mq_writer_hasten(context);
}

void mq_writer_note_change(struct mq_journal *journal)
{
    if (journal->filling.bytes.size >= EAGER_BYTES) {
        journal->store.congested = journal->filling.bytes.size >= CONGESTED_BYTES;
        mq_timer_defer_late(&journal->advance);
    } else if (!journal->hastened && !mq_timer_pending(&journal->leisure)) {
        mq_timer_start(&journal->leisure, mq_env_now_ns(journal->env) + LEISURE_NS);
    }
}

static void opened(struct mq_journal *journal)
{
    mq_buffer_fini(&journal->writing);
    check_space(journal);
}

/* What was read may have come from the page cache, and after a failed sync Linux keeps such pages
 * and calls them clean. So the tail is written again before anything is built on it. The seal comes
 * off before any client can be served. */
bool mq_writer_start(struct mq_journal *journal, struct mq_recovery *recovery,
                     struct mq_error *error)
{
    if (!mq_epoch_holds(journal->disk)) {
        mq_recovery_fini(recovery); /* what it read may be a successor's work */
        return MQ_FAIL(error, DEPOSED);
    }
    journal->manifest = recovery->manifest;
    journal->generation = recovery->generation;
    journal->litter = recovery->litter;
    if (journal->disk->tenure.has_rivals) {
        mq_segments_begin_generation(journal, recovery);
    }
    journal->job.done = job_done;
    mq_timer_init(&journal->advance, &journal->env->process, advance, journal);
    mq_timer_init(&journal->leisure, &journal->env->process, end_leisure, journal);
    mq_timer_init(&journal->retry, &journal->env->process, retry, journal);
    const struct mq_segment *segment = mq_current_segment(journal);
    if (segment) {
        journal->current_name = mq_segment_name(segment->number);
    }
    if (segment && recovery->torn_bytes) {
        mq_env_log(journal->env,
                   "cut an unfinished write of %" PRIu64 " bytes at offset %" PRIu64 " of %s",
                   recovery->torn_bytes, segment->size_bytes, journal->current_name.text);
    }
    journal->writing = recovery->tail;
    if (journal->writing.size) {
        mq_job_add(journal, MQ_DISK_WRITE, journal->current_name.text, recovery->tail_offset,
                   mq_buffer_slice(&journal->writing));
    }
    mq_job_add_catch_up(journal);
    if (!journal->is_founding) {
        mq_job_add_first_manifest(journal);
    }
    mq_job_submit(journal, opened);
    return true;
}
