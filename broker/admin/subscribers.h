/* subscribers.h: lists subscriptions, MQTT sessions and their shares, and deletes those that last.
 * Each is a queue in the core's `subscribers`. */
#ifndef MQ_ADMIN_SUBSCRIBERS_H
#define MQ_ADMIN_SUBSCRIBERS_H

#include "broker/admin/listing.h"

extern const struct mq_list_kind mq_subscriber_list;
mq_admin_call mq_admin_delete_subscriber;

/* False for an outbox and, unless `with_advisories`, for a passing subscription to advisories. */
static inline bool mq_subscriber_is_listed(const struct mq_queue *queue, bool with_advisories)
{
    return queue->role == MQ_QUEUE_MAILBOX
               ? queue->mailbox || queue->share
               : with_advisories || !queue->urgent || queue->role == MQ_QUEUE_DURABLE;
}

/* Whether the user has the right on all of its topics. */
bool mq_subscriber_allows(const struct mq_request *request, const struct mq_queue *queue,
                          enum mq_right right);

/* By the parameter `subscriber`, if the user has each right whose bit is set. NULL is a failure. */
struct mq_queue *mq_subscriber_find(struct mq_request *request, unsigned rights);

const char *mq_subscriber_kind(const struct mq_queue *queue);
struct mq_slice mq_subscriber_name(const struct mq_queue *queue);
struct mq_slice mq_subscriber_client_id(const struct mq_queue *queue);

#endif
