/* linkage.h: what the run allows for in a network of brokers: the time that demand takes to spread,
 * and the disruptions during which it may not. docs/networks.md states the promises. */
#ifndef MQ_ENGINE_LINKAGE_H
#define MQ_ENGINE_LINKAGE_H

#include "scenarios/engine/run.h"

/* Puts the links in the history, unless the broker is foreign. */
void mq_linkage_declare(struct mq_run *run);

static inline bool mq_run_has_links(const struct mq_run *run)
{
    return run->recording.history.links.count > 1;
}

/* From when all brokers serve until they know each other's demand. */
int64_t mq_linkage_warm_up_ns(const struct mq_run *run);

/* The scenario's clock has started, which dates the disruptions of its timeline. */
void mq_linkage_foresee_faults(struct mq_run *run);

/* The store is served again, after a gap that began then. */
void mq_linkage_note_gap(struct mq_run *run, uint32_t store, int64_t since_ns);

/* When the network has got over the last disruption that ends. 0 without one. */
int64_t mq_linkage_settled_ns(const struct mq_run *run);

/* Whether messages can go from one store to the other. */
bool mq_linkage_leads(const struct mq_run *run, uint32_t from, uint32_t to);

/* After the sweep, allows for narrow links and full brokers. */
void mq_linkage_conclude(struct mq_run *run);

/* Whether a disruption never ends, so that messages may be held where no sweep finds them. */
bool mq_linkage_stay_disrupted(const struct mq_run *run);

/* How long nothing must arrive before nothing is on its way, given how long a probe took. */
int64_t mq_run_quiet_ns(const struct mq_run *run, int64_t probe_ns);

#endif
