/* keeper.h: seeks and keeps the lease. Whatever blocks is a job on a worker thread. */
#ifndef MQ_POSTGRES_KEEPER_H
#define MQ_POSTGRES_KEEPER_H

#include "broker/postgres/contents.h"
#include "broker/postgres/postgres.h"

#define MQ_PG_RETRY_NS (50 * MQ_MS)

struct mq_postgres {
    struct mq_lease lease;
    struct mq_native_env *env;
    const struct mq_settings *settings;
    enum mq_pg_purpose purpose;
    struct mq_pg_database database;
    struct mq_timer look;
    struct mq_error told; /* the last reason for waiting */
    bool is_lost, is_working, is_freed;
    uv_work_t work;
    void (*job)(struct mq_postgres *postgres);
    void (*then)(void *context); /* NULL if the lease was released during the job */
    void *context;

    /* These belong to the job while there is one. */
    struct mq_pg_tenure tenure;
    struct mq_pg_contents contents;
    enum mq_pg_outcome outcome;
    bool committed; /* see mq_pg_tenure_resume */
    bool server_syncs;
};

/* Replaces a session that has failed. Sets `outcome` and `committed`, and calls `then`. */
void mq_pg_keeper_resume(struct mq_postgres *postgres, void (*then)(void *context), void *context);

#endif
