/* route.h: puts messages into queues: new ones, restored ones, and dead letters. */
#ifndef MQ_CORE_ROUTE_H
#define MQ_CORE_ROUTE_H

#include "broker/core/queue.h"

struct mq_routing {
    const struct mq_session *publisher; /* may be NULL */
    /* Such a message goes no further, and to no durable subscription but those that it names. */
    bool from_abroad, only_to_named;
    bool changed_store; /* set by mq_route */
    /* Lists and virtual topics make copies. If asked, a reference to each is left here. */
    bool gathers_copies;
    MQ_ARRAY(struct mq_message *) copies;
};

/* Adds the message to every queue that should have it, and stores it if it is persistent. */
void mq_route(struct mq_core *core, struct mq_message *message, struct mq_routing *routing);

/* The same for one queue alone. The message must be in no other. */
struct mq_entry *mq_route_to(struct mq_queue *queue, struct mq_message *message);
bool mq_route_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload);

/* While restoring: the queue of the durable subscription, mailbox, share or outbox, or NULL. */
struct mq_queue *mq_route_restored_subscription(const struct mq_core *core, uint64_t holder_id);

/* Consumes the entry, and routes the messages in its place, as one change to the store. Takes over
 * their references. */
void mq_route_replace(struct mq_entry *entry, struct mq_message *const *messages, size_t count);

/* Moves the entry to its queue's dead-letter queue. False, with nothing done, if that is where it
 * already is. */
bool mq_route_dead_letter(struct mq_entry *entry, struct mq_slice cause);

/* Dead-letters a persistent message that has expired, and drops any other, or a mailbox's. */
void mq_route_expire(struct mq_entry *entry);

#endif
