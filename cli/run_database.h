/* run_database.h: a PostgreSQL that a native run keeps its stores in, each in a schema that is the
 * run's own. Only mqlabd speaks to it. */
#ifndef MQ_CLI_RUN_DATABASE_H
#define MQ_CLI_RUN_DATABASE_H

#include "broker/base/env.h"

struct mq_run_database {
    const char *url;
    const char *folder; /* private, for files that hold the password */
    uint64_t run_id;
    struct mq_endpoint endpoint; /* resolved; no host unless the URL plainly names one server */
    uint64_t used_stores;        /* a bit for each that a URL was made for */
};

/* Whether the text will do for --store. No message repeats a password. */
bool mq_run_database_check(const char *url, struct mq_error *error);

/* Makes sure that it can be used. */
bool mq_run_database_open(struct mq_run_database *database, const char *url, const char *folder,
                          uint64_t run_id, struct mq_error *error);

/* A broker's `store`, for the caller to free. `relay` may be NULL. */
char *mq_run_database_url(struct mq_run_database *database, uint32_t store,
                          const struct mq_endpoint *relay);

/* Drops the schemas, or says on standard error which are left. No broker may be running. Zeroed,
 * it has none. */
void mq_run_database_close(struct mq_run_database *database);

#endif
