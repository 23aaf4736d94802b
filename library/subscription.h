/* subscription.h: a connection's subscriptions, from subscribing to leaving. */
#ifndef MQ_LIBRARY_SUBSCRIPTION_H
#define MQ_LIBRARY_SUBSCRIPTION_H

#include "library/connection.h"

struct mqlab_subscription {
    struct mq_map_node in_map;
    mqlab_connection *connection;
    uint32_t id;
    uint64_t serial; /* tells it from those of other connections, and from freed ones */
    char *durable_name;

    /* Those of inbox.c. */
    struct mq_list inbox, receivers; /* one of them is empty */
    size_t inbox_bytes;
    uint64_t given_count, settled_count;
    struct mq_buffer last_given; /* its handle, until it is settled */
};

static inline mqlab_subscription *mq_subscription_find(mqlab_connection *connection, uint32_t id)
{
    return mq_map_find(&connection->subscriptions, MQ_KEY(id));
}

/* Once the connection has ended, on any thread. */
void mq_subscriptions_free(mqlab_connection *connection);

#endif
