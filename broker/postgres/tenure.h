/* tenure.h: who holds a store. All of these calls block.
 *
 * The holder's session keeps an advisory lock, which the server frees as soon as the holder dies.
 * A holder that commits nothing for a lease has its session ended by a standby. Neither is what
 * keeps the store safe: that is the epoch, which each new holder raises and each write checks. */
#ifndef MQ_POSTGRES_TENURE_H
#define MQ_POSTGRES_TENURE_H

#include "broker/postgres/schema.h"

enum mq_pg_outcome {
    MQ_PG_OURS,
    MQ_PG_THEIRS, /* the session's error says why */
    MQ_PG_FAILED, /* see the session */
};

struct mq_pg_tenure {
    struct mq_pg_session session;
    int64_t lease_ns;
    struct mq_pg_head head; /* as last seen, or as last committed by us */
    int64_t unchanged_since_ns, polite_until_ns;
    int backend; /* the server's process for the session that last had the lock for us */
};

/* Takes the lock if it is free, and reads the head. It changes nothing. */
enum mq_pg_outcome mq_pg_tenure_lock(struct mq_pg_tenure *tenure);

/* One look by a standby: locks if it can, and ousts a holder whose lease has run out. */
enum mq_pg_outcome mq_pg_tenure_contend(struct mq_pg_tenure *tenure);

/* With the lock: makes the tables if they are missing, and begins an epoch. */
bool mq_pg_tenure_begin(struct mq_pg_tenure *tenure);

/* Commits nothing but a sign of life. */
bool mq_pg_tenure_renew(struct mq_pg_tenure *tenure);

/* Carries on the epoch in a new session, and says whether the commit that was under way in the old
 * one took place. If it did, it is now as durable as any. */
enum mq_pg_outcome mq_pg_tenure_resume(struct mq_pg_tenure *tenure, bool *committed);

#endif
