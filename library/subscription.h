/* subscription.h: what a connection tells its subscriptions. */
#ifndef MQ_LIBRARY_SUBSCRIPTION_H
#define MQ_LIBRARY_SUBSCRIPTION_H

#include "library/connection.h"

/* The client's `message`. */
void mq_subscriptions_take(void *context, const struct mq_client_message *message);

/* Brokers leave what a rolled-back transaction had acknowledged with its consumer. This takes
 * those arrivals off the list, and has them received again, ahead of the rest. */
void mq_subscriptions_replay(mqlab_connection *connection, struct mq_list *arrivals);

/* The connection has ended: receivers wake, and what they have not taken is dropped. */
void mq_subscriptions_end(mqlab_connection *connection);

/* After that, on any thread. */
void mq_subscriptions_free(mqlab_connection *connection);

#endif
