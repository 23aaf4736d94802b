/* topology.h: a picture of a scenario's brokers, their stores and links, and their clients. */
#ifndef MQ_TOPOLOGY_H
#define MQ_TOPOLOGY_H

#include "scenarios/engine/scenario.h"

/* Appends a section of a page, unless there is only one broker. */
void mq_topology_put(const struct mq_scenario *scenario, struct mq_buffer *page);

#endif
