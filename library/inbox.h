/* inbox.h: the messages of a subscription, from their arrival until they are settled. */
#ifndef MQ_LIBRARY_INBOX_H
#define MQ_LIBRARY_INBOX_H

#include "library/subscription.h"

/* The client's `message`. */
void mq_inbox_take(void *context, const struct mq_client_message *message);

/* What its connection got before it had a subscription. */
void mq_inbox_take_early(mqlab_subscription *subscription);

/* Tells a broker that counts deliveries that the application has had this one. */
void mq_inbox_note_seen(const mqlab_subscription *subscription, struct mq_slice handle);

/* Brokers leave what a rolled-back transaction had acknowledged with its consumer. This takes those
 * arrivals off the list, and has them received again, ahead of the rest. */
void mq_inboxes_replay(mqlab_connection *connection, struct mq_list *arrivals);

/* The connection has ended: receivers wake, and what they have not taken is dropped. */
void mq_inboxes_end(mqlab_connection *connection);

#endif
