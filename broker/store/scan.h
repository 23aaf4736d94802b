/* scan.h: reading batches into a catalog, for recovery and for salvage. */
#ifndef MQ_STORE_SCAN_H
#define MQ_STORE_SCAN_H

#include "broker/store/recovery.h"

struct mq_change {
    uint64_t id;
    uint64_t order;
    struct mq_placed *put; /* NULL for a release or a note */
    uint32_t holder, deliveries;
    enum mq_record_type type;
};

/* A segment, and where it ends; 0 if nothing says. */
struct mq_stretch {
    uint64_t number, known_bytes;
};

struct mq_scan {
    struct mq_catalog *catalog;
    MQ_ARRAY(uint64_t) segment_files, manifest_files; /* numbers and generations, rising */
    MQ_ARRAY(struct mq_stretch) chain;                /* the segments in use, newest first */
    struct mq_recovery *recovery;
    struct mq_buffer file;
    MQ_ARRAY(struct mq_change) changes;
    uint64_t synced_bytes; /* of the segment being read, as its last whole batch has it */
    struct mq_error *error;
};

/* Sets the error, and returns false. */
bool mq_scan_damaged(struct mq_scan *scan, const char *file, uint64_t offset, const char *what);

/* Fills in `segment_files` and `manifest_files`. */
bool mq_scan_list(struct mq_scan *scan);

/* Reads the newest valid one of those manifests into the recovery. False if there is none; the
 * generation is then that of the newest file. */
bool mq_scan_find_manifest(struct mq_scan *scan);
void mq_scan_fini(struct mq_scan *scan);

/* Replaces `file` by the start of another. */
bool mq_scan_load(struct mq_scan *scan, const char *name, size_t size_max);
bool mq_scan_batch_head(const struct mq_scan *scan, const struct mq_segment *segment,
                        uint64_t offset, struct mq_batch_head *head);

/* Takes the batch at the segment's present end. False, with nothing taken, if it is not whole. */
bool mq_scan_take_batch(struct mq_scan *scan, struct mq_segment *segment);

/* Where the zeros at the end of the file begin, and not before `from`. */
size_t mq_scan_content_end(struct mq_slice file, size_t from);

/* Applies all the changes taken, and shows the observer what is live. That is then all that
 * `changes` holds. */
bool mq_scan_replay(struct mq_scan *scan, const struct mq_store_observer *observer);

/* Whether it has its checksum, and leads back to an earlier segment. */
bool mq_scan_is_segment_head(const struct mq_segment_head *head);

#endif
