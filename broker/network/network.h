/* network.h: a broker's part in a network of brokers.
 *
 * Each broker tells all the others of its links and its demand (survey.h), so each has a map of the
 * whole (site.h). A message that is wanted elsewhere becomes a parcel that names the brokers it is
 * for (parcel.h), and waits in the outbox for a neighbour (neighbour.h) until it has crossed the
 * link (link.h). Nothing is stored, and the core is told nothing, until there is a link. */
#ifndef MQ_NETWORK_NETWORK_H
#define MQ_NETWORK_NETWORK_H

#include "broker/core/abroad.h"
#include "broker/network/frame.h"
#include "broker/network/plan.h"

enum { MQ_BROKER_NAME_BYTES_MAX = 255 };

/* The first byte of a paper's key. */
enum { MQ_PAPER_SELF = 'i', MQ_PAPER_NEIGHBOUR = 'n', MQ_PAPER_SITE = 's', MQ_PAPER_CLAIM = 'c' };

struct mq_network {
    struct mq_abroad abroad;
    struct mq_core *core;
    struct mq_connections *connections;
    struct mq_list dialers, links; /* the latter once they are greeted */

    char *name;
    uint64_t site;  /* a hash of that */
    uint64_t store; /* random, and kept for as long as the store is */
    struct mq_serial serial;
    uint64_t start_position; /* of the paper that has these */

    struct mq_map neighbours; /* by name */
    struct mq_map sites;      /* by hash */
    uint64_t link_changes;

    /* See proxy.h. */
    struct mq_user proxy_user;
    struct mq_tree topics, temporaries[2];

    /* See home.h. */
    struct mq_map homes;
    bool homes_are_stale;

    /* See survey.h. */
    struct mq_buffer advert;
    struct mq_map demands, hungers; /* by the demand's id */
    struct mq_timer survey, feed;
    int64_t rests_until_ns;

    /* Scratch, for parcel.c. */
    MQ_ARRAY(struct mq_target {
        struct mq_site *site;
        uint64_t claim; /* 0: its queue, or all its subscribers that are not durable ones */
    }) targets;
    MQ_ARRAY(struct mq_claim *) named;
    struct mq_buffer label;
    uint64_t searches;
};

/* Comes right after the core has started. It takes the links that `connections` accept, and
 * dials those of the plan, which must outlive it. */
struct mq_network *mq_network_new(struct mq_connections *connections,
                                  const struct mq_network_plan *plan);

/* To be called when the store says `advanced`. */
void mq_network_advance(struct mq_network *network);

/* After the connections have gone, and before the core does. Leaves the store untouched. */
void mq_network_free(struct mq_network *network);

/* The rest is for this folder. Makes the broker a part of a network, unless it already is. */
void mq_network_join(struct mq_network *network);

static inline struct mq_serial mq_network_next_serial(struct mq_network *network)
{
    network->serial.number++;
    return network->serial;
}

/* Until then it must not say who it is: a crash, or a successor, could make that untrue. */
static inline bool mq_network_has_started(const struct mq_network *network)
{
    return network->start_position <= network->core->store->durable_position;
}

uint64_t mq_site_of_name(struct mq_slice name);

struct mq_paper_key {
    char bytes[1 + sizeof(uint64_t)];
};

struct mq_paper_key mq_paper_key_of(char kind, uint64_t id);

#endif
