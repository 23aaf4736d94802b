/* annex.h: the files beside the journal, each of which holds the bulk of one stowed record.
 *
 * A file is durable before its record is put, and is removed only after the record's last release
 * is. So a crash leaves at worst a file without a record, which the next start removes. */
#ifndef MQ_STORE_ANNEX_H
#define MQ_STORE_ANNEX_H

#include "broker/store/catalog.h"

struct mq_annex {
    struct mq_list waiting; /* of mq_stowing; the first may be being written */
    MQ_ARRAY(struct mq_doomed {
        uint64_t id;
        uint64_t generation;
        uint64_t position; /* that must be durable first */
    }) doomed;
};

struct mq_segment_name mq_annex_name(uint64_t id, uint64_t generation);

/* Takes over the bytes. */
struct mq_stowing *mq_annex_add(struct mq_annex *annex, uint64_t id, struct mq_buffer *bytes,
                                uint64_t order);
void mq_annex_finish(struct mq_stowing *stowing);

/* Replaces `bytes` by the file's, and checks them. With NULL it checks only that the file is there
 * and has its size. */
bool mq_annex_read(const struct mq_catalog *catalog, const struct mq_record *record,
                   struct mq_buffer *bytes, struct mq_error *error);

/* After recovery: dooms every file that no record names. */
bool mq_annex_find_orphans(struct mq_annex *annex, struct mq_catalog *catalog,
                           struct mq_error *error);
void mq_annex_fini(struct mq_annex *annex);

#endif
