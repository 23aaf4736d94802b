/* record.h: a record of the store in PostgreSQL, as the broker's memory has it. */
#ifndef MQ_POSTGRES_RECORD_H
#define MQ_POSTGRES_RECORD_H

#include "broker/base/store.h"

struct mq_pg_record {
    struct mq_record record;
    struct mq_link link;
    uint64_t order; /* 0 unless it is stowed */
    bool has_notes; /* in mq_notes */
    struct mq_holder holders[];
};

static inline struct mq_pg_record *mq_pg_record_of(const struct mq_record *record)
{
    return MQ_OWNER(record, struct mq_pg_record, record);
}

/* Appends it to the list, with zeroed holders. */
struct mq_pg_record *mq_pg_record_new(struct mq_list *list, uint64_t id, uint8_t kind,
                                      uint32_t holder_count, uint64_t order);

/* Makes sure that the record has its `holders`, and returns them. */
struct mq_holder *mq_pg_record_holders(struct mq_record *record);
void mq_pg_records_free(struct mq_list *list);

#endif
