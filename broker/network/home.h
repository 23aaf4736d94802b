/* home.h: where each durable subscription lives, and how it moves.
 *
 * Each subscribe dates a claim. A broker that hears of a later one gives up its own, and hands its
 * backlog over through a consumer in that site's session. Meanwhile brokers may disagree, but only
 * the one that takes a message makes a copy, and that follows the subscription until it arrives. */
#ifndef MQ_NETWORK_HOME_H
#define MQ_NETWORK_HOME_H

#include "broker/network/site.h"

/* The latest claim among the sites that links lead to. */
struct mq_home {
    struct mq_map_node in_map;
    struct mq_site *site;
    uint64_t date;
    uint64_t found_in; /* the network's last search that found it */
};

/* NULL if there is none. Valid until the sites' claims change. */
struct mq_home *mq_home_find(struct mq_network *network, uint64_t id);
void mq_homes_changed(struct mq_network *network);

/* This broker's claim, unless it has none or has given it up. */
struct mq_claim *mq_home_is_here(const struct mq_network *network, uint64_t id);

/* Makes it later than any that is known. */
void mq_home_claim(struct mq_network *network, struct mq_claim *claim);

/* Gives up claims, hands over, and ends what is left. True while some backlog has yet to go. */
bool mq_homes_review(struct mq_network *network);
void mq_homes_restore(struct mq_network *network);

#endif
