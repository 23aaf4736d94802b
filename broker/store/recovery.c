#include "broker/store/recovery.h"

#include <errno.h>
#include <inttypes.h>

#include "broker/store/annex.h"
#include "broker/store/scan.h"

static bool read_manifest(struct mq_scan *scan)
{
    struct mq_disk *disk = scan->catalog->disk;
    struct mq_manifest *manifest = &scan->recovery->manifest;
    if (!mq_scan_list(scan)) {
        return false;
    }
    if (!mq_scan_find_manifest(scan)) {
        /* The manifest is durable before the first segment is made, so without segments whatever is
         * not a valid manifest is a first start that did not finish. */
        struct mq_segment_name name = mq_manifest_name(scan->recovery->generation);
        bool loaded = mq_scan_load(scan, name.text, sizeof *manifest);
        if (scan->segment_files.count || (!loaded && disk->size(disk, name.text) != -ENOENT)) {
            return loaded && mq_scan_damaged(scan, name.text, 0, "its checksum is wrong");
        }
        uint64_t base = scan->recovery->generation * MQ_GENERATION_SEGMENTS;
        *manifest = (struct mq_manifest){.magic = MQ_JOURNAL_MAGIC,
                                         .version = MQ_JOURNAL_VERSION,
                                         .first_segment = base + 1,
                                         .last_segment = base};
    }
    if (manifest->version != MQ_JOURNAL_VERSION) {
        return MQ_FAIL(scan->error,
                       "%s has journal format %" PRIu64
                       " and this mqlabd reads format %d; use a newer mqlabd",
                       disk->folder, manifest->version, MQ_JOURNAL_VERSION);
    }
    scan->recovery->crashed =
        manifest->last_segment >= manifest->first_segment && !manifest->sealed_bytes;
    return true;
}

static bool read_segment_head(struct mq_scan *scan, uint64_t number, size_t load_bytes,
                              struct mq_segment_head *head)
{
    struct mq_segment_name name = mq_segment_name(number);
    if (!mq_scan_load(scan, name.text, load_bytes)) {
        return false;
    }
    if (scan->file.size < sizeof *head ||
        !mq_scan_is_segment_head(memcpy(head, scan->file.data, sizeof *head))) {
        return mq_scan_damaged(scan, name.text, 0, "the segment's head is wrong");
    }
    return head->number == number ||
           mq_scan_damaged(scan, name.text, 0, "this is another segment's file");
}

/* After a crash, what follows the last whole batch is a torn write, unless some later batch says
 * that it had been synced. */
static bool check_tail(struct mq_scan *scan, const struct mq_segment *segment)
{
    size_t end = mq_scan_content_end(mq_buffer_slice(&scan->file), segment->size_bytes);
    struct mq_batch_head later;
    for (size_t offset = segment->size_bytes + 1; offset < end; offset++) {
        if (mq_scan_batch_head(scan, segment, offset, &later) &&
            later.synced_bytes > segment->size_bytes) {
            return mq_scan_damaged(scan, mq_segment_name(segment->number).text, segment->size_bytes,
                                   "a batch that had been synced is not whole");
        }
    }
    struct mq_recovery *recovery = scan->recovery;
    recovery->torn_bytes = end - segment->size_bytes;
    recovery->tail_offset = scan->synced_bytes;
    memset(scan->file.data + segment->size_bytes, 0, recovery->torn_bytes);
    mq_buffer_add(&recovery->tail, scan->file.data + scan->synced_bytes, end - scan->synced_bytes);
    return true;
}

static bool follow_chain(struct mq_scan *scan)
{
    const struct mq_manifest *manifest = &scan->recovery->manifest;
    struct mq_stretch stretch = {manifest->last_segment, manifest->sealed_bytes};
    for (struct mq_segment_head head = {0}; stretch.number >= manifest->first_segment;) {
        if (!read_segment_head(scan, stretch.number, sizeof head, &head)) {
            return false;
        }
        MQ_PUSH(scan->chain) = stretch;
        stretch = (struct mq_stretch){head.previous_number, head.previous_bytes};
    }
    return true;
}

static void find_litter(struct mq_scan *scan)
{
    struct mq_recovery *recovery = scan->recovery;
    size_t unmet = scan->chain.count;
    MQ_EACH(number, scan->segment_files)
    {
        while (unmet && scan->chain.items[unmet - 1].number < *number) {
            unmet--;
        }
        bool is_spare = *number == recovery->manifest.last_segment + 1;
        if (!is_spare && (!unmet || scan->chain.items[unmet - 1].number != *number)) {
            MQ_PUSH(recovery->litter) = mq_segment_name(*number);
        }
    }
    MQ_EACH(generation, scan->manifest_files)
    {
        if (*generation != recovery->generation) {
            MQ_PUSH(recovery->litter) = mq_manifest_name(*generation);
        }
    }
}

static bool read_segment(struct mq_scan *scan, uint64_t number, uint64_t known_bytes)
{
    struct mq_segment_head head = {0};
    if (!read_segment_head(scan, number, known_bytes ? known_bytes : SIZE_MAX, &head)) {
        return false;
    }
    struct mq_segment *segment = mq_catalog_add_segment(scan->catalog, &head);
    scan->synced_bytes = segment->size_bytes;
    while (mq_scan_take_batch(scan, segment)) {
    }
    struct mq_segment_name name = mq_segment_name(number);
    if (scan->file.size < (known_bytes ? known_bytes : head.reserved_bytes)) {
        return mq_scan_damaged(scan, name.text, scan->file.size, "the file has been cut short");
    }
    if (known_bytes) {
        return segment->size_bytes == known_bytes ||
               mq_scan_damaged(scan, name.text, segment->size_bytes,
                               "a batch that had been synced is not whole");
    }
    return check_tail(scan, segment);
}

bool mq_recover(struct mq_catalog *catalog, const struct mq_store_observer *observer,
                struct mq_recovery *recovery, struct mq_error *error)
{
    *recovery = (struct mq_recovery){0};
    struct mq_scan scan = {.catalog = catalog, .recovery = recovery, .error = error};
    bool ok = read_manifest(&scan) && follow_chain(&scan);
    for (size_t i = scan.chain.count; ok && i-- > 0;) {
        ok = read_segment(&scan, scan.chain.items[i].number, scan.chain.items[i].known_bytes);
    }
    mq_buffer_fini(&scan.file);
    ok = ok && mq_scan_replay(&scan, observer);
    MQ_EACH(live, scan.changes)
    {
        ok = ok && (!live->put->record.is_stowed ||
                    mq_annex_read(catalog, &live->put->record, NULL, error));
    }
    if (ok) {
        find_litter(&scan);
    } else {
        mq_recovery_fini(recovery);
    }
    mq_scan_fini(&scan);
    return ok;
}

void mq_recovery_fini(struct mq_recovery *recovery)
{
    mq_buffer_fini(&recovery->tail);
    MQ_RELEASE(recovery->litter);
}
