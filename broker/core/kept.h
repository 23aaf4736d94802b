/* kept.h: what a topic keeps for subscribers that come later: its one retained message, which is
 * stored if it is persistent, and the recent ones that its settings ask for, in memory. */
#ifndef MQ_CORE_KEPT_H
#define MQ_CORE_KEPT_H

#include "broker/core/queue.h"

/* Takes an entry of the core's `kept` queue as its topic's retained message. */
void mq_kept_retain(struct mq_entry *entry);

/* Forgets the topic's retained message, if it has one. */
void mq_kept_unretain(struct mq_core *core, struct mq_slice topic);

/* Remembers a message that was published, if its topic's settings say so. */
void mq_kept_note(struct mq_core *core, struct mq_message *message);

/* Forgets one message, or all of a topic's. */
void mq_kept_drop(struct mq_entry *entry);
void mq_kept_discard(struct mq_core *core, struct mq_slice topic);

/* Gives the subscription a copy of what is kept under the topics, once however many of them match:
 * retained messages only, or with `recent` the others too. */
void mq_kept_replay(struct mq_queue *subscription, struct mq_addresses topics, bool recent);

/* Leaves the store untouched. */
void mq_kept_free(struct mq_core *core);

#endif
