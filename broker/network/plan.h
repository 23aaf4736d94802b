/* plan.h: the `links` setting: which brokers this one dials. */
#ifndef MQ_NETWORK_PLAN_H
#define MQ_NETWORK_PLAN_H

#include "broker/base/document.h"
#include "broker/base/url.h"

struct mq_dial_plan {
    MQ_ARRAY(struct mq_url) urls; /* of one broker and its standbys */
    bool duplex;
    const struct mq_node *to;
};

struct mq_network_plan {
    MQ_ARRAY(struct mq_dial_plan) dials;
};

/* `links` may be NULL. The plan starts zeroed, and needs its fini even after a failure. */
bool mq_network_plan_read(struct mq_network_plan *plan, const struct mq_node *links,
                          struct mq_error *error);
void mq_network_plan_fini(struct mq_network_plan *plan);

#endif
