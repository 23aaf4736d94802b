/* format.h: the journal's structures and file names. docs/store.md describes the format, and calls
 * a record of a batch a change. Every structure starts with a checksum of the rest of itself. */
#ifndef MQ_STORE_FORMAT_H
#define MQ_STORE_FORMAT_H

#include "broker/base/buffer.h"
#include "broker/base/disk.h"
#include "broker/base/store.h"

#define MQ_MANIFEST_NAME "manifest"
#define MQ_JOURNAL_MAGIC "mqlabjnl"

#define MQ_GENERATION_SEGMENTS UINT64_C(10000000000)

enum { MQ_JOURNAL_VERSION = 1 };

/* Rewritten in place. It fits one sector, which a disk writes whole or not at all. */
struct mq_manifest {
    uint64_t checksum;
    char magic[8];
    uint64_t version;
    uint64_t first_segment, last_segment; /* last is first - 1 in a new store */
    uint64_t sealed_bytes;     /* the last segment's length after a clean stop, or else 0 */
    uint64_t crashed_below_id; /* records under this id have lived through a crash */
};

struct mq_segment_head {
    uint64_t checksum;
    char magic[8];
    uint64_t number;
    uint64_t salt;           /* random, so that no message body can pass for a batch */
    uint64_t reserved_bytes; /* a shorter file has been cut */
    /* The segment before this one, and where that ends. Whatever follows there came too late. */
    uint64_t previous_number, previous_bytes;
};

/* Its checksum is seeded with the segment's salt plus the batch's offset. */
struct mq_batch_head {
    uint64_t checksum;
    uint64_t size_bytes;    /* of its records */
    uint64_t synced_bytes;  /* how much of this segment was durable when it was written */
    uint64_t record_digest; /* of its records' checksums, in order */
};

enum mq_record_type {
    MQ_RECORD_PUT = 1, /* also replaces an earlier put with that id, when compaction moves it */
    MQ_RECORD_RELEASE = 2,
    MQ_RECORD_DELIVERIES = 3,
    MQ_RECORD_DISCARD = 4, /* releases every holder */
};

struct mq_stowed_head {
    uint64_t order; /* it is restored as if it had this id */
    uint64_t holder_count;
    uint64_t generation, size_bytes, checksum; /* of its file */
};

struct mq_record_head {
    uint64_t checksum;
    uint64_t id;
    uint32_t size_bytes; /* of what follows this head */
    uint32_t holder;     /* for a put, how many; otherwise which */
    uint32_t deliveries;
    uint8_t type;
    uint8_t kind;
    uint8_t is_stowed;
    uint8_t unused;
};

struct mq_segment_name {
    char text[MQ_DISK_NAME_BYTES];
};

struct mq_segment_name mq_segment_name(uint64_t number);

/* 0 if it is not a segment's name. */
uint64_t mq_segment_number(const char *name);

struct mq_segment_name mq_manifest_name(uint64_t generation);

/* False if it is not a manifest's name. */
bool mq_manifest_generation(const char *name, uint64_t *generation);

/* Sets, or checks, the checksum at the start of `size_bytes` bytes. Signing returns it. */
uint64_t mq_format_sign(void *bytes, size_t size_bytes, uint64_t seed);
bool mq_format_verify(const void *bytes, size_t size_bytes, uint64_t seed);

static inline uint64_t mq_format_digest(uint64_t digest, uint64_t record_checksum)
{
    return (digest << 1 | digest >> 63) + record_checksum;
}

/* Takes the record at the front of `bytes`. False if it is cut short or damaged. */
bool mq_format_take_record(struct mq_slice *bytes, struct mq_record_head *head,
                           struct mq_slice *content);

#endif
