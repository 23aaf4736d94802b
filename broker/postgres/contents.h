/* contents.h: all that a store holds but for its bulk, as read at the start of an epoch. */
#ifndef MQ_POSTGRES_CONTENTS_H
#define MQ_POSTGRES_CONTENTS_H

#include "broker/postgres/record.h"
#include "broker/postgres/tenure.h"

/* Zeroed is empty. */
struct mq_pg_contents {
    struct mq_list records;
    struct mq_buffer payloads;
    MQ_ARRAY(struct mq_pg_found {
        struct mq_pg_record *record;
        size_t offset; /* of its payload */
        size_t size_bytes;
    }) found; /* in the order in which they are to be restored */
};

/* Blocks, and renews the lease as it goes. It also deletes bulk that no record names. */
bool mq_pg_contents_load(struct mq_pg_contents *contents, struct mq_pg_tenure *tenure);
void mq_pg_contents_fini(struct mq_pg_contents *contents);

#endif
