#include "broker/store/salvage.h"

#include <inttypes.h>

#include "broker/store/scan.h"

enum { MISSING_LISTED_MAX = 1000 }; /* segments in a row */

/* Says what the damaged bytes held, as far as single records in them can still be read. */
static void report_gap(const struct mq_scan *scan, const struct mq_segment *segment, size_t end,
                       struct mq_buffer *losses)
{
    size_t start = segment->size_bytes;
    size_t puts = 0;
    size_t releases = 0;
    size_t readable_bytes = 0;
    for (struct mq_slice rest = {scan->file.data + start, end - start}; rest.size;) {
        struct mq_record_head head;
        struct mq_slice content;
        if (mq_format_take_record(&rest, &head, &content)) {
            puts += head.type == MQ_RECORD_PUT;
            releases += head.type == MQ_RECORD_RELEASE;
            readable_bytes += sizeof head + content.size;
        } else {
            rest = mq_slice_from(rest, 1);
        }
    }
    mq_buffer_printf(losses,
                     "%s, bytes %zu to %zu: %zu stored records, %zu acknowledgements, and %zu "
                     "bytes that cannot be read\n",
                     mq_segment_name(segment->number).text, start, end, puts, releases,
                     end - start - readable_bytes);
}

static void read_batches(struct mq_scan *scan, struct mq_segment *segment, uint64_t known_bytes,
                         struct mq_buffer *losses)
{
    size_t end = mq_scan_content_end(mq_buffer_slice(&scan->file), segment->size_bytes);
    for (;;) {
        while (mq_scan_take_batch(scan, segment)) {
        }
        if (segment->size_bytes >= end) {
            return;
        }
        struct mq_batch_head head;
        size_t next = segment->size_bytes + 1;
        while (next < end && !mq_scan_batch_head(scan, segment, next, &head)) {
            next++;
        }
        /* A damaged last batch may well end in zeros. */
        next = next == end && known_bytes ? scan->file.size : next;
        report_gap(scan, segment, next, losses);
        mq_catalog_grow(scan->catalog, segment, next - segment->size_bytes);
    }
}

/* False if it is missing or cut short. A damaged head may still have its salt, which is all that
 * the batches need. */
static bool load_segment(struct mq_scan *scan, uint64_t number, size_t size_max,
                         struct mq_segment_head *head)
{
    bool loaded = mq_scan_load(scan, mq_segment_name(number).text, size_max) &&
                  scan->file.size >= sizeof *head;
    if (loaded) {
        memcpy(head, scan->file.data, sizeof *head);
    }
    return loaded;
}

/* For a segment whose head is lost. Numbers have gaps only between generations. */
static uint64_t guess_previous(const struct mq_scan *scan, uint64_t number)
{
    uint64_t previous = 0;
    MQ_EACH(file, scan->segment_files)
    {
        previous = *file < number ? *file : previous;
    }
    uint64_t floor = MQ_MAX(previous, scan->recovery->manifest.first_segment - 1);
    bool is_near = number - floor <= MISSING_LISTED_MAX;
    return is_near && number % MQ_GENERATION_SEGMENTS > 1 ? number - 1 : previous;
}

static void follow_chain_past_damage(struct mq_scan *scan)
{
    const struct mq_manifest *manifest = &scan->recovery->manifest;
    struct mq_stretch stretch = {manifest->last_segment, manifest->sealed_bytes};
    for (struct mq_segment_head head; stretch.number >= manifest->first_segment;) {
        MQ_PUSH(scan->chain) = stretch;
        bool is_whole = load_segment(scan, stretch.number, sizeof head, &head) &&
                        mq_scan_is_segment_head(&head) && head.number == stretch.number;
        stretch = is_whole ? (struct mq_stretch){head.previous_number, head.previous_bytes}
                           : (struct mq_stretch){guess_previous(scan, stretch.number), 0};
    }
}

static void read_segment(struct mq_scan *scan, struct mq_stretch stretch, struct mq_buffer *losses)
{
    struct mq_segment_name name = mq_segment_name(stretch.number);
    struct mq_segment_head head;
    if (!load_segment(scan, stretch.number, SIZE_MAX, &head)) {
        mq_buffer_printf(losses, "%s: the whole file, which is missing, empty or unreadable\n",
                         name.text);
        return;
    }
    if (mq_format_verify(&head, sizeof head, 0) && scan->file.size < head.reserved_bytes) {
        mq_buffer_printf(losses, "%s: whatever followed byte %zu, where the file was cut\n",
                         name.text, scan->file.size);
    }
    if (stretch.known_bytes) {
        scan->file.size = MQ_MIN(scan->file.size, stretch.known_bytes);
    }
    head.number = stretch.number;
    struct mq_segment *segment = mq_catalog_add_segment(scan->catalog, &head);
    read_batches(scan, segment, stretch.known_bytes, losses);
    if (segment->size_bytes < stretch.known_bytes) {
        mq_buffer_printf(losses, "%s, bytes %" PRIu64 " to %" PRIu64 ": cut off or zeroed\n",
                         name.text, segment->size_bytes, stretch.known_bytes);
    }
}

bool mq_salvage(struct mq_catalog *catalog, const struct mq_store_observer *observer,
                struct mq_buffer *losses, struct mq_error *error)
{
    struct mq_recovery recovery = {.crashed = true};
    struct mq_scan scan = {.catalog = catalog, .recovery = &recovery, .error = error};
    if (!mq_scan_list(&scan)) {
        return false;
    }
    if (!mq_scan_find_manifest(&scan)) {
        bool has_segments = scan.segment_files.count;
        recovery.manifest =
            (struct mq_manifest){.version = MQ_JOURNAL_VERSION,
                                 .first_segment = has_segments ? scan.segment_files.items[0] : 1,
                                 .last_segment = has_segments ? MQ_LAST(scan.segment_files) : 0};
        mq_buffer_printf(losses,
                         "%s: unreadable, so a missing first or last segment would go unnoticed\n",
                         mq_manifest_name(recovery.generation).text);
    }
    bool ok = recovery.manifest.version == MQ_JOURNAL_VERSION ||
              MQ_FAIL(error, "%s was written by a newer mqlabd", catalog->disk->folder);
    if (ok) {
        follow_chain_past_damage(&scan);
    }
    for (size_t i = scan.chain.count; i-- > 0;) {
        read_segment(&scan, scan.chain.items[i], losses);
    }
    mq_buffer_fini(&scan.file);
    ok = ok && mq_scan_replay(&scan, observer);
    mq_scan_fini(&scan);
    return ok;
}
