/* explore.h: makes the scenario that one seed of an exploration runs, and shrinks one that fails.
 * Both deal in YAML text, so whatever is run can be saved and run again. */
#ifndef MQ_EXPLORE_EXPLORE_H
#define MQ_EXPLORE_EXPLORE_H

#include "scenarios/engine/scenario.h"
#include "scenarios/explore/topology.h"

/* Appends a random scenario of about that many messages, with no faults. */
void mq_generate_scenario(uint64_t seed, int64_t messages, enum mq_topology topology,
                          struct mq_buffer *yaml);

/* Appends the scenario, scaled down to about that many messages, with small limits and random
 * faults that all heal, and without its expectations. It stands alone: no parameters, no relative
 * path. */
void mq_vary_scenario(const struct mq_scenario *scenario, uint64_t seed, int64_t messages,
                      struct mq_buffer *yaml);

/* Replaces `yaml` by the smallest scenario found for which `still_fails`, trying at most
 * `tries_max`. Only scenarios that load are offered. */
void mq_shrink_scenario(struct mq_buffer *yaml,
                        bool (*still_fails)(void *context, struct mq_slice yaml), void *context,
                        unsigned tries_max);

#endif
