/* doom.h: tells, while a run goes on, that an expectation can no longer hold whatever happens next.
 *
 * It counts only what is certain, and only against twice the bound, so that points near the limit
 * run to their end and have figures. */
#ifndef MQ_PLAN_DOOM_H
#define MQ_PLAN_DOOM_H

#include "scenarios/engine/scenario.h"

struct mq_doom {
    const struct mq_scenario *scenario;
    const struct mq_history *history;
    double *excesses, *allowances; /* by expectation: what counts against it, and how much may */
    int64_t *held;                 /* by destination: the least that it holds */
    uint32_t next_send, next_delivery, next_handed;
};

void mq_doom_init(struct mq_doom *doom, const struct mq_scenario *scenario,
                  const struct mq_history *history);
void mq_doom_fini(struct mq_doom *doom);

/* Reads what the history has gained. Returns an expectation that is lost, or NULL. */
const struct mq_expect_plan *mq_doom_check(struct mq_doom *doom, int64_t now_ns);

#endif
