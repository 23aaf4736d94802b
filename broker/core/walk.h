/* walk.h: goes through the messages that a queue has, paged ones too, in the order of delivery and
 * a step at a time. Anything may happen to the queue between the steps. */
#ifndef MQ_CORE_WALK_H
#define MQ_CORE_WALK_H

#include "broker/core/queue.h"

/* Zeroed has ended. */
struct mq_walk {
    struct mq_cursor cursor;
    int64_t rank;                     /* the least that is still to come */
    int64_t end_ranks[MQ_PRIORITIES]; /* what arrives after the start is left out */
    uint64_t skip_count;
    int64_t allowance; /* what is left of this step, in the cost of passing one entry */

    bool discards_cold;       /* for the owner to set: what is paged out is consumed unread, */
    uint64_t discarded_count; /* and counted here */
};

/* Starts at the first entry of that rank or more, or else behind so many entries. This looks at
 * each page in front of it, and reads none from the disk. */
void mq_walk_start(struct mq_walk *walk, struct mq_queue *queue, int64_t rank, uint64_t skip_count);
void mq_walk_end(struct mq_walk *walk);

/* Renews the allowance, which lasts for a few milliseconds. */
void mq_walk_begin_step(struct mq_walk *walk);

/* The entry that the walk is at. NULL if it has ended, or if the step's allowance is used up. */
struct mq_entry *mq_walk_peek(struct mq_walk *walk);

/* Moves past the entry of that rank, which was peeked at and may since have been removed. */
static inline void mq_walk_pass(struct mq_walk *walk, int64_t rank)
{
    walk->rank = rank + 1;
}

static inline bool mq_walk_has_ended(const struct mq_walk *walk)
{
    return !walk->cursor.link.list;
}

#endif
