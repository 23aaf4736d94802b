/* site.h: the other brokers of the network, near and far, and the way to each. */
#ifndef MQ_NETWORK_SITE_H
#define MQ_NETWORK_SITE_H

#include "broker/network/advert.h"
#include "broker/network/neighbour.h"

struct mq_site {
    struct mq_map_node in_map;
    struct mq_network *network;
    struct mq_buffer bytes;
    struct mq_advert advert;  /* its latest, in those */
    struct mq_serial granted; /* its latest grant */

    /* The first step of the shortest way over links that are up, or else over any. NULL if no links
     * lead there. */
    struct mq_neighbour *via;
    bool is_up;
    uint64_t found_in; /* the network's last search that found it */

    /* See proxy.h. */
    struct mq_session session;
    struct mq_map proxies;
};

static inline struct mq_site *mq_site_find(const struct mq_network *network, uint64_t site)
{
    return mq_map_find(&network->sites, MQ_KEY(site));
}

/* Both return true for news, which is to be passed on. */
bool mq_sites_hear_adverts(struct mq_network *network, struct mq_slice adverts);
bool mq_sites_hear_grant(struct mq_network *network, const struct mq_grant *grant);

/* Some link has come or gone. */
void mq_sites_reroute(struct mq_network *network);

/* The neighbour's outbox may have room again. */
void mq_sites_resume(struct mq_network *network, const struct mq_neighbour *neighbour);

void mq_sites_restore(struct mq_network *network);
void mq_sites_free(struct mq_network *network);

#endif
