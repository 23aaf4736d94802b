/* lease.h: the right to serve from a store that several brokers share.
 *
 * A lease only decides when to take over. Safety is the store's job: it makes no position durable
 * once a later holder exists, and its late writes harm nobody. */
#ifndef MQ_BASE_LEASE_H
#define MQ_BASE_LEASE_H

#include <stdbool.h>

/* Called on the loop, and never inside a call to the lease. */
struct mq_lease_observer {
    void *context;
    void (*waiting)(void *context, const char *reason); /* for the log; the search goes on */
    void (*won)(void *context); /* the store may be opened, and the lease renews itself */
    /* Another broker has it, or may soon. The open store writes nothing more, and its `close` ends
     * in `stopped` as soon as it can be freed. */
    void (*lost)(void *context, const char *reason);
    void (*failed)(void *context, const char *failure); /* while seeking: waiting would not help */
};

struct mq_lease {
    struct mq_lease_observer observer; /* set by the user */
    void (*seek)(struct mq_lease *lease);
    /* Asked when the store has failed or would not open: is that for want of the lease? */
    bool (*is_lost)(struct mq_lease *lease);
    /* Gives it up, or ends the search, once the store is freed. No callback follows until the next
     * `seek`. Safe in any state. */
    void (*release)(struct mq_lease *lease);
};

#endif
