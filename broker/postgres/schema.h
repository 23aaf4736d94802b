/* schema.h: the store's tables, which docs/store.md explains. */
#ifndef MQ_POSTGRES_SCHEMA_H
#define MQ_POSTGRES_SCHEMA_H

#include "broker/postgres/session.h"

enum { MQ_PG_SCHEMA_VERSION = 1 };

/* The one row of mq_store. */
struct mq_pg_head {
    bool exists; /* if not, the rest is zero */
    uint64_t epoch, token, commits;
    int64_t lease_ns;
    uint64_t next_id, crashed_below_id;
    bool sealed, owns_schema;
};

/* Refuses a version that is not ours. */
bool mq_pg_schema_read(struct mq_pg_session *session, struct mq_pg_head *head);

/* Both need the store's lock. The schema itself is dropped only if it was made for the store, and
 * holds nothing else. */
bool mq_pg_schema_create(struct mq_pg_session *session);
bool mq_pg_schema_drop(struct mq_pg_session *session, const struct mq_pg_head *head);

#endif
