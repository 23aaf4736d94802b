/* postgres.h: the store in PostgreSQL, and its lease. docs/postgres.md has the design. */
#ifndef MQ_POSTGRES_POSTGRES_H
#define MQ_POSTGRES_POSTGRES_H

#include "broker/base/lease.h"
#include "broker/base/settings.h"
#include "broker/base/store.h"
#include "broker/native/native.h"

struct mq_postgres;

enum mq_pg_purpose {
    MQ_PG_TO_SERVE, /* waits for the server and for the lease */
    MQ_PG_TO_FILL,  /* fails instead of waiting */
    MQ_PG_TO_READ,  /* the same, and also if there is no store yet */
};

bool mq_postgres_check_scheme(const char *url, struct mq_error *error);

/* Connects to nothing until its lease is sought. NULL if the URL or a setting will not do. */
struct mq_postgres *mq_postgres_new(struct mq_native_env *env, const char *url,
                                    const struct mq_settings *settings, enum mq_pg_purpose purpose,
                                    struct mq_error *error);
struct mq_lease *mq_postgres_lease(struct mq_postgres *postgres);

/* Once for each time that the lease is won. Restores the records at once, and reports `ready`
 * later. */
struct mq_store *mq_postgres_open(void *postgres, const struct mq_store_observer *observer,
                                  struct mq_error *error);

/* After the lease is released. */
void mq_postgres_free(struct mq_postgres *postgres);

/* Deletes a store that nobody holds, if there is one. Blocks. */
bool mq_postgres_drop(const char *url, struct mq_error *error);

#endif
