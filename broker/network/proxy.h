/* proxy.h: what stands here for one demand of another broker.
 *
 * For a queue it is a consumer, which ranks below all others and takes only what it has credit for.
 * For the rest it is a binding in one of the network's trees. */
#ifndef MQ_NETWORK_PROXY_H
#define MQ_NETWORK_PROXY_H

#include "broker/network/site.h"

struct mq_proxy {
    struct mq_map_node in_map;
    uint64_t id; /* of the demand */
    struct mq_site *site;
    enum mq_demand_kind kind;
    struct mq_dated_claim claim; /* if it is of that kind */
    bool is_wanted;
    struct mq_consumer *consumer;
    struct mq_binding binding;
    char name[];
};

static inline struct mq_tree *mq_proxy_temporaries(struct mq_network *network,
                                                   enum mq_address_kind kind)
{
    return &network->temporaries[kind == MQ_ADDRESS_TEMPORARY_TOPIC];
}

void mq_proxies_init(struct mq_site *site);

/* Makes them agree with the site's advert and route. `renews` gives each its first credit again. */
void mq_proxies_update(struct mq_site *site, bool renews);
void mq_proxies_grant(struct mq_site *site, const struct mq_grant *grant);
void mq_proxies_fini(struct mq_site *site);

#endif
