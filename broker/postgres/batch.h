/* batch.h: the changes of one transaction. Each kind of change is one prepared statement that takes
 * its rows as binary arrays, and all go out in one pipeline: one round trip, and one commit. */
#ifndef MQ_POSTGRES_BATCH_H
#define MQ_POSTGRES_BATCH_H

#include "broker/postgres/record.h"
#include "broker/postgres/schema.h"

/* In the order in which they run. */
enum mq_pg_change {
    MQ_PG_ADD_BULK,
    MQ_PG_ADD_RECORD,
    MQ_PG_ADD_NOTE,
    MQ_PG_DROP_RECORD,
    MQ_PG_DROP_NOTES,
    MQ_PG_DROP_BULK,
    MQ_PG_CHANGES,
};

enum { MQ_PG_COLUMNS_MAX = 6 };

/* Zeroed is empty. */
struct mq_pg_batch {
    MQ_ARRAY(struct mq_pg_rows {
        struct mq_buffer columns[MQ_PG_COLUMNS_MAX];
        size_t count;
        size_t size_bytes;
    }) rows[MQ_PG_CHANGES];
    size_t size_bytes;
};

void mq_pg_batch_add_bulk(struct mq_pg_batch *batch, uint64_t id, struct mq_slice bytes);
void mq_pg_batch_add_record(struct mq_pg_batch *batch, const struct mq_pg_record *record,
                            struct mq_slice payload);

/* Two notes of one holder in a batch must say the same. */
void mq_pg_batch_add_note(struct mq_pg_batch *batch, const struct mq_record *record,
                          uint32_t holder);
void mq_pg_batch_drop(struct mq_pg_batch *batch, enum mq_pg_change change, uint64_t id);

/* Blocks. From then on the session is good for batches alone. */
bool mq_pg_batch_prepare(struct mq_pg_session *session);

/* Hands it to libpq, without blocking. It commits only if the store is in the head's epoch and has
 * seen just `head->commits` commits, so never twice; and it saves the rest of the head. */
bool mq_pg_batch_send(struct mq_pg_batch *batch, struct mq_pg_session *session,
                      const struct mq_pg_head *head);

/* Takes the one result of a batch that has rows: where the head is now. */
void mq_pg_batch_note_head(struct mq_pg_session *session, const PGresult *result);

void mq_pg_batch_clear(struct mq_pg_batch *batch);
void mq_pg_batch_fini(struct mq_pg_batch *batch);

#endif
