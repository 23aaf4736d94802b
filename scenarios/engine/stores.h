/* stores.h: which broker serves each store, and the outages in between. A store is known by the
 * index of its primary, whichever broker has it now. */
#ifndef MQ_ENGINE_STORES_H
#define MQ_ENGINE_STORES_H

#include "scenarios/engine/run.h"

/* Starts the primaries. Their standbys follow when they serve. */
void mq_stores_open(struct mq_run *run);

/* The broker has got its store and listens, or has lost it. */
void mq_stores_set_serving(struct mq_run *run, uint32_t broker, bool serves);

/* Faults have taken all its brokers away for good. */
bool mq_store_is_lost(const struct mq_run *run, uint32_t store);

/* The name of a store that is not lost and still waits for a broker, or NULL. */
const char *mq_stores_find_unserved(const struct mq_run *run);

/* By then each lease that a fault may have let run out has changed hands, and links are back. */
int64_t mq_stores_settled_ns(const struct mq_run *run);

/* When it heals at the latest, or strikes if it never does. */
static inline int64_t mq_fault_latest_ns(const struct mq_fault_plan *fault)
{
    return (fault->until_ns == MQ_NEVER ? fault->at_ns : fault->until_ns) +
           (fault->when ? MQ_AIM_NS : 0);
}

/* On a foreign broker, all the brokers that share their destinations are one. */
static inline uint32_t mq_store_of(const struct mq_run *run, uint32_t broker)
{
    const struct mq_broker_plan *plans = run->scenario->brokers.items;
    return plans[run->target->is_foreign ? plans[broker].realm : broker].primary;
}

#define MQ_EACH_STORE(store, run)                                                                  \
    for (uint32_t store = 0; (store) < (run)->scenario->brokers.count; (store)++)                  \
        if (mq_store_of(run, store) == (store))

#endif
