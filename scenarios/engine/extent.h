/* extent.h: how large a run of a scenario will be, estimated without running it. Where the scenario
 * leaves that open, as with selectors, the estimate errs on the small side. */
#ifndef MQ_ENGINE_EXTENT_H
#define MQ_ENGINE_EXTENT_H

#include "scenarios/engine/scenario.h"

struct mq_extent {
    double sends, deliveries; /* forwards and replies included */
    double backlog_bytes;     /* that the brokers store at their peak */
    double assumed_rate;      /* of the senders that only the broker's speed bounds; 0 if none */

    /* The sender of the most messages, and how many each of its instances sends. */
    const struct mq_client_plan *client;
    const struct mq_send_plan *send;
    double send_count;
    /* The fault behind the largest backlog; NULL if that comes about otherwise. */
    const struct mq_fault_plan *outage;
};

/* `broker_rate` is the most messages that a broker's processor takes in a second. */
struct mq_extent mq_scenario_extent(const struct mq_scenario *scenario, double broker_rate);

#endif
