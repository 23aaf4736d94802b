/* tour.h: a request that goes through a queue's messages, a short step in each turn of the loop,
 * and is answered at its end. It is dropped if its client hangs up. */
#ifndef MQ_ADMIN_TOUR_H
#define MQ_ADMIN_TOUR_H

#include "broker/admin/place.h"
#include "broker/core/walk.h"

struct mq_tour {
    /* Deals with a message that the selector matches. For MQ_REFUSED it sets the request's error,
     * and the message is skipped unless the cause is a lack of room. */
    enum mq_admission (*visit)(struct mq_tour *tour, struct mq_entry *entry);
    bool (*finish)(struct mq_tour *tour); /* as an mq_admin_call does */
    enum mq_right right;                  /* that it takes on a scheduled message */
    bool is_single;                       /* it is for the message at `rank` alone */
    bool discards_cold;                   /* see walk.h; not with a selector */
    uint64_t count_max, examined_max;     /* 0: no limit */
    uint64_t rank, skip_count;            /* where it starts */

    struct mq_request request;
    struct mq_buffer name;        /* of a queue that `visit` or `finish` needs */
    uint64_t queue_number, total; /* as the queue was at the start */
    uint64_t count, skipped_count, examined_count;
    bool left_held; /* it has skipped a message that somebody holds */
    bool has_more;  /* a limit ended it, at `rank` */

    struct mq_walk walk;
    struct mq_selector *selector;
    int64_t selector_cost;
    struct mq_timer timer;
    int64_t stalled_since_ns;
};

/* Takes over the request, and reads its `selector`. `terms` has the fields down to `request`.
 * `queue` may be NULL, and `name` is copied. */
bool mq_tour_start(struct mq_request *request, const struct mq_tour *terms, struct mq_queue *queue,
                   struct mq_slice name);

/* The same for the one message that the parameter `ref` names. It fails if that has gone. */
bool mq_tour_start_at_ref(struct mq_request *request, struct mq_tour *terms, struct mq_queue *queue,
                          struct mq_slice name);

#endif
