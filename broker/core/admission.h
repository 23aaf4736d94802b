/* admission.h: whether there is room for a new message. */
#ifndef MQ_CORE_ADMISSION_H
#define MQ_CORE_ADMISSION_H

#include "broker/core/queue.h"

enum mq_admission {
    MQ_ADMITTED,
    MQ_WAIT_FOR_DISK,   /* try again when the store advances */
    MQ_WAIT_FOR_MEMORY, /* try again when consumers have made room */
    MQ_REFUSED,
};

/* What waits for memory looks again after the first at the soonest, and is refused after the
 * second. */
#define MQ_STALL_POLL_NS (2 * MQ_MS)
#define MQ_STALL_MAX_NS (10 * MQ_SECOND)

/* `error` is set for the last two results. */
enum mq_admission mq_admit(struct mq_core *core, const struct mq_draft *draft,
                           struct mq_error *error);

/* For a message that another broker has confirmed, and that joins a backlog of `onward_bytes` too.
 * Dead letters can fill any memory, so a backlog that is being emptied gets it even past the limit.
 */
bool mq_admit_confirmed(struct mq_core *core, const struct mq_draft *draft, int64_t onward_bytes,
                        struct mq_error *error);

/* Subscriptions and the like are allowed some way past the limit, because consumers are what
 * empties a full broker. */
bool mq_admission_may_overdraw(const struct mq_core *core);

/* Whether memory is so short that a destination with a large backlog takes no more. */
bool mq_admission_is_tight(const struct mq_core *core);

/* Whether a message that should wait for memory can be let in all the same. */
bool mq_admission_has_leeway(const struct mq_core *core, const struct mq_draft *draft);

/* False for a subscriber that is not durable and has fallen far behind. It is disconnected, since
 * the other choices are to stall the publisher or to drop messages in silence. */
bool mq_admission_keeps_up(struct mq_queue *subscription);

#endif
