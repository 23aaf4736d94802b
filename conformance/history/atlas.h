/* atlas.h: where the links of a history lead, and when they can be relied on.
 *
 * A *site* is a linked broker with its standbys, numbered from 0. A broker without links shares its
 * destinations with no other, so it counts as site 0 too, and nothing about it crosses sites. */
#ifndef MQ_HISTORY_ATLAS_H
#define MQ_HISTORY_ATLAS_H

#include "conformance/history/history.h"

enum { MQ_SITES_MAX = 64 };

typedef uint64_t mq_site_set; /* a bit for each */

#define MQ_SITE(site) ((mq_site_set)1 << (site))

struct mq_atlas {
    const struct mq_history *history;
    uint32_t brokers[MQ_SITES_MAX];
    unsigned site_count;
    mq_site_set downstream[MQ_SITES_MAX]; /* where messages can go from each, itself included */
    mq_site_set joined[MQ_SITES_MAX];     /* the same, were every link duplex */
    mq_site_set in_mesh;                  /* those whose network has a cycle */
};

/* False if the links join too many brokers. It borrows the history, and needs no freeing. */
bool mq_atlas_init(struct mq_atlas *atlas, const struct mq_history *history);

unsigned mq_atlas_site(const struct mq_atlas *atlas, uint32_t broker);

/* Whether the two brokers are one, or share their destinations. */
bool mq_atlas_joins(const struct mq_atlas *atlas, uint32_t one, uint32_t other);

static inline bool mq_atlas_leads(const struct mq_atlas *atlas, unsigned from, unsigned to)
{
    return from == to || atlas->downstream[from] & MQ_SITE(to);
}

/* The first disruption of the site's network that overlaps the span, or NULL. */
const struct mq_past_outage *mq_atlas_disruption(const struct mq_atlas *atlas, unsigned site,
                                                 int64_t from_ns, int64_t until_ns);

/* When the disruptions began that last without a break until a time; that time if none does. */
int64_t mq_atlas_disrupted_since_ns(const struct mq_atlas *atlas, unsigned site, int64_t at_ns);

/* A destination that is used at a broker which no link joins to its own, or 0. */
uint32_t mq_atlas_find_astray(const struct mq_atlas *atlas);

/* By when all the other sites have heard of what this one knew at a time; or MQ_NEVER. */
int64_t mq_atlas_heard_ns(const struct mq_atlas *atlas, unsigned site, int64_t known_ns);

#endif
