/* unfinished.h: the limit on input that has arrived and is no message yet, and so is not counted
 * against `memory`. It holds for all connections together. */
#ifndef MQ_PROTOCOL_UNFINISHED_H
#define MQ_PROTOCOL_UNFINISHED_H

#include "broker/core/session.h"

/* One connection's. */
struct mq_unfinished {
    struct mq_session *session;
    struct mq_link link;
    size_t counted_bytes;
};

struct mq_unfinished_pool {
    struct mq_list holders; /* the one that has been silent longest comes first */
    size_t counted_bytes;
};

/* The connection has just been heard from, and now holds so much. Past the limit, other sessions
 * are evicted; so one frame of any allowed size always gets through. */
void mq_unfinished_note(struct mq_unfinished_pool *pool, struct mq_unfinished *holder,
                        size_t size_bytes);
void mq_unfinished_forget(struct mq_unfinished_pool *pool, struct mq_unfinished *holder);

#endif
