/* topic.h: subscriptions, which each get a copy of what is published on their topics. */
#ifndef MQ_CORE_TOPIC_H
#define MQ_CORE_TOPIC_H

#include "broker/core/queue.h"

struct mq_topic_terms {
    struct mq_addresses topics; /* names or patterns; any queues among them are passed over */
    struct mq_slice selector;   /* empty: none. It must be valid */
    bool convert_text;
    bool no_local;
    struct mq_slice client_id, name; /* a name makes the subscription durable */
};

/* Returns the subscription's queue, or NULL. A durable one is resumed if it exists; if its terms
 * have changed it starts afresh, as JMS demands. `*is_new` tells which. */
struct mq_queue *mq_topic_subscribe(struct mq_session *session, const struct mq_topic_terms *terms,
                                    bool *is_new, struct mq_error *error);

/* Whether the subscription gets the message. `publisher` may be NULL. */
bool mq_topic_wants(const struct mq_queue *subscription, const struct mq_message *message,
                    const struct mq_session *publisher);

struct mq_queue *mq_durable_find(struct mq_core *core, struct mq_slice client_id,
                                 struct mq_slice name);

/* Anyone can claim a client id, so only a user who may read a durable subscription may end it. */
bool mq_durable_check_rights(const struct mq_queue *subscription, const struct mq_session *session,
                             struct mq_error *error);

/* From a subscription's `terms`, which they borrow. */
struct mq_topic_terms mq_durable_terms(struct mq_slice packed);
bool mq_durable_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload);

#endif
