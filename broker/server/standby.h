/* standby.h: a broker that shares its store. It waits for the lease, serves while it has it, and
 * steps down to wait again when it has lost it. */
#ifndef MQ_SERVER_STANDBY_H
#define MQ_SERVER_STANDBY_H

#include "broker/base/lease.h"
#include "broker/server/server.h"

struct mq_standby;

struct mq_standby_options {
    /* Its `stopped` is called once, at the very end, and also for a store that is refused. */
    struct mq_server_options server;
    struct mq_lease *lease; /* borrowed; NULL for the journal's, on the server's disk */
    /* It is about to open the store; or it has stepped down, which drops its connections and all
     * that was only in memory, as a crash does. Gets the server's context, and may be NULL. */
    void (*changed)(void *context, bool is_primary);
};

struct mq_standby *mq_standby_start(const struct mq_standby_options *options);

/* NULL while it waits. */
struct mq_server *mq_standby_server(const struct mq_standby *standby);

/* As for a server. */
void mq_standby_stop(struct mq_standby *standby);
void mq_standby_free(struct mq_standby *standby);

#endif
