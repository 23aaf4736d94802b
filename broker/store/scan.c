#include "broker/store/scan.h"

#include <errno.h>

#include "broker/store/epoch.h"

enum { BYTES_PER_BEAT = 1 << 20, PAGED_MAX = 1 << 22 /* more than the largest page file holds */ };

/* Of a segment or a record, which leaves room to count on. */
#define NUMBER_MAX (UINT64_C(1) << 62)

bool mq_scan_damaged(struct mq_scan *scan, const char *file, uint64_t offset, const char *what)
{
    mq_catalog_report_damage(scan->catalog, file, offset, what, scan->error);
    return false;
}

bool mq_scan_load(struct mq_scan *scan, const char *name, size_t size_max)
{
    struct mq_disk *disk = scan->catalog->disk;
    mq_epoch_beat(disk);
    int64_t size = disk->size(disk, name);
    scan->file.size = 0;
    if (size >= 0) {
        size_t wanted = MQ_MIN((size_t)size, size_max);
        size = disk->read(disk, name, 0, mq_buffer_extend(&scan->file, wanted), wanted);
    }
    scan->file.size = (size_t)MQ_MAX(size, 0);
    return size >= 0 ||
           MQ_FAIL(scan->error, "cannot read %s/%s: %s", disk->folder, name, strerror((int)-size));
}

static void note_file(void *context, const char *name)
{
    struct mq_scan *scan = context;
    uint64_t number = mq_segment_number(name);
    if (number) {
        MQ_PUSH(scan->segment_files) = number;
    } else if (mq_manifest_generation(name, &number)) {
        MQ_PUSH(scan->manifest_files) = number;
    }
}

static int compare_numbers(const void *left, const void *right)
{
    return MQ_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* A checksum does not say who wrote the bytes, so what they claim is checked too. */
static bool is_length(uint64_t known_bytes)
{
    return !known_bytes || known_bytes >= sizeof(struct mq_segment_head);
}

bool mq_scan_is_segment_head(const struct mq_segment_head *head)
{
    return mq_format_verify(head, sizeof *head, 0) && head->previous_number < head->number &&
           is_length(head->previous_bytes);
}

/* One of another version is for the caller to refuse. */
static bool is_manifest(const struct mq_manifest *manifest)
{
    return manifest->version != MQ_JOURNAL_VERSION ||
           (manifest->first_segment && manifest->last_segment >= manifest->first_segment - 1 &&
            manifest->last_segment <= NUMBER_MAX && manifest->crashed_below_id <= NUMBER_MAX &&
            is_length(manifest->sealed_bytes));
}

static bool is_record(const struct mq_record_head *head, struct mq_slice content)
{
    struct mq_stowed_head stowed = {0};
    if (head->type == MQ_RECORD_PUT && head->is_stowed) {
        memcpy(&stowed, content.data + head->holder * sizeof(struct mq_holder), sizeof stowed);
    }
    return head->id <= NUMBER_MAX && stowed.holder_count <= PAGED_MAX &&
           stowed.size_bytes <= NUMBER_MAX;
}

bool mq_scan_list(struct mq_scan *scan)
{
    bool listed = mq_disk_list(scan->catalog->disk, note_file, scan, scan->error);
    MQ_SORT(scan->segment_files, compare_numbers);
    MQ_SORT(scan->manifest_files, compare_numbers);
    return listed;
}

/* A generation's manifest is durable before the one before it is removed. So if an older one is
 * valid, a newer one that is not was never finished. */
bool mq_scan_find_manifest(struct mq_scan *scan)
{
    struct mq_recovery *recovery = scan->recovery;
    struct mq_disk *disk = scan->catalog->disk;
    for (size_t i = scan->manifest_files.count; i-- > 0;) {
        recovery->generation = scan->manifest_files.items[i];
        struct mq_segment_name name = mq_manifest_name(recovery->generation);
        /* A rival may just have removed an unfinished one. */
        if (!mq_scan_load(scan, name.text, 4096) && disk->size(disk, name.text) != -ENOENT) {
            return false;
        }
        if (scan->file.size >= offsetof(struct mq_manifest, first_segment) &&
            mq_format_verify(scan->file.data, scan->file.size, 0)) {
            memcpy(&recovery->manifest, scan->file.data,
                   MQ_MIN(scan->file.size, sizeof recovery->manifest));
            if (is_manifest(&recovery->manifest)) {
                return true;
            }
        }
    }
    uint64_t newest_segment = scan->segment_files.count ? MQ_LAST(scan->segment_files) : 0;
    recovery->generation = scan->manifest_files.count ? MQ_LAST(scan->manifest_files)
                                                      : newest_segment / MQ_GENERATION_SEGMENTS;
    return false;
}

void mq_scan_fini(struct mq_scan *scan)
{
    mq_buffer_fini(&scan->file);
    MQ_RELEASE(scan->changes);
    MQ_RELEASE(scan->segment_files);
    MQ_RELEASE(scan->manifest_files);
    MQ_RELEASE(scan->chain);
}

bool mq_scan_batch_head(const struct mq_scan *scan, const struct mq_segment *segment,
                        uint64_t offset, struct mq_batch_head *head)
{
    if (scan->file.size - offset < sizeof *head) {
        return false;
    }
    memcpy(head, scan->file.data + offset, sizeof *head);
    return head->synced_bytes <= offset &&
           mq_format_verify(head, sizeof *head, segment->salt + offset);
}

static struct mq_placed *read_put(const struct mq_record_head *head, struct mq_slice content)
{
    size_t holder_bytes = head->holder * sizeof(struct mq_holder);
    struct mq_stowed_head stowed;
    if (head->is_stowed) {
        memcpy(&stowed, content.data + holder_bytes, sizeof stowed);
    }
    struct mq_placed *placed = head->is_stowed
                                   ? mq_catalog_new_stowed(head->id, head->kind, &stowed)
                                   : mq_catalog_new_record(head->id, head->kind, head->holder);
    if (head->holder && head->holder == placed->record.holder_count) {
        memcpy(mq_catalog_holders(&placed->record), content.data, holder_bytes);
    }
    return placed;
}

static void add_change(struct mq_scan *scan, struct mq_segment *segment,
                       const struct mq_record_head *head, struct mq_slice content)
{
    struct mq_change change = {head->id,     scan->changes.count, NULL,
                               head->holder, head->deliveries,    head->type};
    if (head->type == MQ_RECORD_PUT) {
        change.put = read_put(head, content);
        change.put->size_bytes = (uint32_t)(sizeof *head + content.size);
        mq_catalog_place(scan->catalog, change.put, segment,
                         (uint64_t)(content.data - scan->file.data) - sizeof *head);
    }
    MQ_PUSH(scan->changes) = change;
}

bool mq_scan_take_batch(struct mq_scan *scan, struct mq_segment *segment)
{
    struct mq_batch_head batch;
    uint64_t start = segment->size_bytes + sizeof batch;
    if (!mq_scan_batch_head(scan, segment, segment->size_bytes, &batch) ||
        batch.size_bytes > scan->file.size - start) {
        return false;
    }
    size_t before = scan->changes.count;
    struct mq_slice records = {scan->file.data + start, batch.size_bytes};
    struct mq_record_head head;
    uint64_t digest = 0;
    bool is_sound = true;
    for (struct mq_slice content; mq_format_take_record(&records, &head, &content) &&
                                  (is_sound = is_record(&head, content));) {
        digest = mq_format_digest(digest, head.checksum);
        add_change(scan, segment, &head, content);
    }
    if (is_sound && records.size == 0 && digest == batch.record_digest) {
        mq_catalog_grow(scan->catalog, segment, sizeof batch + batch.size_bytes);
        scan->synced_bytes = batch.synced_bytes;
        return true;
    }
    for (; scan->changes.count > before; scan->changes.count--) {
        if (MQ_LAST(scan->changes).put) {
            mq_catalog_free_record(scan->catalog, MQ_LAST(scan->changes).put);
        }
    }
    return false;
}

size_t mq_scan_content_end(struct mq_slice file, size_t from)
{
    static const char zeros[512];
    size_t end = file.size;
    while (end - from >= sizeof zeros &&
           memcmp(file.data + end - sizeof zeros, zeros, sizeof zeros) == 0) {
        end -= sizeof zeros;
    }
    while (end > from && file.data[end - 1] == 0) {
        end--;
    }
    return end;
}

static int compare_changes(const void *left, const void *right)
{
    const struct mq_change *a = left;
    const struct mq_change *b = right;
    return a->id != b->id ? MQ_COMPARE(a->id, b->id) : MQ_COMPARE(a->order, b->order);
}

/* Applies the changes to the record of `**next`, and returns it if it is still live. */
static struct mq_placed *replay_record(struct mq_scan *scan, const struct mq_change **next)
{
    const struct mq_change *end = scan->changes.items + scan->changes.count;
    struct mq_placed *placed = NULL;
    for (uint64_t id = (*next)->id; *next < end && (*next)->id == id; (*next)++) {
        const struct mq_change *change = *next;
        if (change->put || change->type == MQ_RECORD_DISCARD) {
            if (placed) {
                mq_catalog_free_record(scan->catalog, placed);
            }
            placed = change->put;
        } else if (placed && change->holder < placed->record.holder_count) {
            struct mq_holder *holder = &mq_catalog_holders(&placed->record)[change->holder];
            holder->released |= change->type == MQ_RECORD_RELEASE;
            holder->deliveries = change->deliveries;
        }
    }
    for (uint32_t i = 0; placed && placed->record.holders && i < placed->record.holder_count; i++) {
        placed->record.live_count -= placed->record.holders[i].released != 0;
    }
    if (placed && placed->record.live_count == 0) {
        mq_catalog_free_record(scan->catalog, placed);
        return NULL;
    }
    return placed;
}

/* Leaves one change for each live record, in the order in which they are to be restored. */
static void keep_live(struct mq_scan *scan)
{
    size_t count = 0;
    bool has_stowed = false;
    for (const struct mq_change *next = scan->changes.items;
         next && next < scan->changes.items + scan->changes.count;) {
        struct mq_placed *placed = replay_record(scan, &next);
        if (placed) {
            has_stowed |= placed->record.is_stowed;
            uint64_t order =
                placed->record.is_stowed ? mq_placed_stowed(placed)->order : placed->record.id;
            scan->changes.items[count++] =
                (struct mq_change){.id = order, .order = placed->record.id, .put = placed};
        }
    }
    scan->changes.count = count;
    if (has_stowed) {
        MQ_SORT(scan->changes, compare_changes);
    }
}

bool mq_scan_replay(struct mq_scan *scan, const struct mq_store_observer *observer)
{
    struct mq_catalog *catalog = scan->catalog;
    struct mq_manifest *manifest = &scan->recovery->manifest;
    MQ_SORT(scan->changes, compare_changes);
    catalog->next_id =
        MQ_MAX(scan->changes.count ? MQ_LAST(scan->changes).id + 1 : 1, manifest->crashed_below_id);
    if (scan->recovery->crashed) {
        manifest->crashed_below_id = catalog->next_id;
    }
    manifest->sealed_bytes = 0;
    mq_epoch_beat(catalog->disk);
    keep_live(scan);
    size_t unbeaten_bytes = 0;
    MQ_EACH(live, scan->changes)
    {
        struct mq_placed *placed = live->put;
        unbeaten_bytes += placed->size_bytes;
        if (unbeaten_bytes >= BYTES_PER_BEAT) {
            mq_epoch_beat(catalog->disk);
            unbeaten_bytes = 0;
        }
        placed->record.crashed = placed->record.id < manifest->crashed_below_id;
        struct mq_slice payload;
        if (!mq_catalog_read(catalog, placed, &payload, scan->error)) {
            return false;
        }
        if (!observer->restore(observer->context, &placed->record, payload, scan->error)) {
            return mq_scan_damaged(scan, mq_segment_name(placed->segment->number).text,
                                   placed->offset, scan->error->message);
        }
    }
    return true;
}
