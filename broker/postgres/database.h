/* database.h: where a store is: a URL of libpq's, and the schema that its `schema=` names. */
#ifndef MQ_POSTGRES_DATABASE_H
#define MQ_POSTGRES_DATABASE_H

#include "broker/base/buffer.h"
#include "broker/postgres/libpq.h"

struct mq_pg_database {
    struct mq_libpq pq;
    struct mq_buffer url; /* for libpq, so without the schema; a C string */
    char schema[64];      /* safe between quotes of either kind */
    char shown[256];      /* for messages, which never hold the password */
    int64_t lock_key;     /* of the advisory lock that the store's holder keeps */
};

/* Connects to nothing. It needs mq_pg_database_fini even after a failure. */
bool mq_pg_database_init(struct mq_pg_database *database, const char *url, struct mq_error *error);
void mq_pg_database_fini(struct mq_pg_database *database);

#endif
