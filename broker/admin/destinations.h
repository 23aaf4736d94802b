/* destinations.h: lists queues and topics, and creates and deletes them. */
#ifndef MQ_ADMIN_DESTINATIONS_H
#define MQ_ADMIN_DESTINATIONS_H

#include "broker/admin/listing.h"

extern const struct mq_list_kind mq_queue_list, mq_topic_list;
mq_admin_call mq_admin_create_queue, mq_admin_create_topic;
mq_admin_call mq_admin_delete_queue, mq_admin_delete_topic;

/* The figures of a named queue or a subscriber's. */
extern const struct mq_figure mq_queue_figures[];
void mq_queue_measure(const struct mq_queue *queue, int64_t *figures);

/* Consumers, without browsers. */
int64_t mq_queue_consumer_count(const struct mq_queue *queue);

#endif
