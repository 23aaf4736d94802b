#include "conformance/history/atlas.h"

/* `site_count` if the broker has no link. */
static unsigned find_site(const struct mq_atlas *atlas, uint32_t broker)
{
    unsigned site = 0;
    while (site < atlas->site_count && atlas->brokers[site] != broker) {
        site++;
    }
    return site;
}

static bool add_site(struct mq_atlas *atlas, uint32_t broker, unsigned *site)
{
    *site = find_site(atlas, broker);
    if (*site == atlas->site_count && *site < MQ_SITES_MAX) {
        atlas->brokers[atlas->site_count++] = broker;
        atlas->downstream[*site] = atlas->joined[*site] = MQ_SITE(*site);
    }
    return *site < MQ_SITES_MAX;
}

static void follow_paths(mq_site_set *reach, unsigned count)
{
    for (unsigned via = 0; via < count; via++) {
        for (unsigned from = 0; from < count; from++) {
            reach[from] |= reach[from] & MQ_SITE(via) ? reach[via] : 0;
        }
    }
}

bool mq_atlas_init(struct mq_atlas *atlas, const struct mq_history *history)
{
    *atlas = (struct mq_atlas){.history = history};
    mq_site_set neighbours[MQ_SITES_MAX] = {0};
    MQ_EACH_ROW(row, history->links)
    {
        const struct mq_past_link *link = &history->links.items[row];
        unsigned from = 0;
        unsigned to = 0;
        if (!add_site(atlas, link->from, &from) || !add_site(atlas, link->to, &to)) {
            return false;
        }
        atlas->downstream[from] |= MQ_SITE(to);
        atlas->downstream[to] |= link->duplex ? MQ_SITE(from) : 0;
        if (from != to && !(neighbours[from] & MQ_SITE(to))) {
            atlas->in_mesh |= atlas->joined[from] & MQ_SITE(to);
            neighbours[from] |= MQ_SITE(to);
            neighbours[to] |= MQ_SITE(from);
            atlas->joined[from] |= MQ_SITE(to);
            atlas->joined[to] |= MQ_SITE(from);
            follow_paths(atlas->joined, atlas->site_count);
        }
    }
    follow_paths(atlas->downstream, atlas->site_count);
    for (unsigned site = 0; site < atlas->site_count; site++) {
        atlas->in_mesh |= atlas->in_mesh & atlas->joined[site] ? MQ_SITE(site) : 0;
    }
    return true;
}

unsigned mq_atlas_site(const struct mq_atlas *atlas, uint32_t broker)
{
    unsigned site = find_site(atlas, broker);
    return site < atlas->site_count ? site : 0;
}

bool mq_atlas_joins(const struct mq_atlas *atlas, uint32_t one, uint32_t other)
{
    unsigned first = find_site(atlas, one);
    unsigned second = find_site(atlas, other);
    return one == other || (first < atlas->site_count && second < atlas->site_count &&
                            atlas->joined[first] & MQ_SITE(second));
}

const struct mq_past_outage *mq_atlas_disruption(const struct mq_atlas *atlas, unsigned site,
                                                 int64_t from_ns, int64_t until_ns)
{
    MQ_EACH_ROW(row, atlas->history->disruptions)
    {
        const struct mq_past_outage *span = &atlas->history->disruptions.items[row];
        if (span->ended_ns > from_ns && span->started_ns <= until_ns &&
            mq_atlas_joins(atlas, span->broker, atlas->brokers[site])) {
            return span;
        }
    }
    return NULL;
}

int64_t mq_atlas_disrupted_since_ns(const struct mq_atlas *atlas, unsigned site, int64_t at_ns)
{
    for (const struct mq_past_outage *span;
         (span = mq_atlas_disruption(atlas, site, at_ns - 1, at_ns - 1));) {
        at_ns = span->started_ns;
    }
    return at_ns;
}

static bool is_astray(const struct mq_atlas *atlas, uint32_t connection, uint32_t destination)
{
    return atlas->site_count &&
           !mq_atlas_joins(atlas, atlas->history->connections.items[connection].store,
                           atlas->history->destinations.items[destination].broker);
}

uint32_t mq_atlas_find_astray(const struct mq_atlas *atlas)
{
    MQ_EACH(send, atlas->history->sends)
    {
        if (is_astray(atlas, send->connection, send->destination)) {
            return send->destination;
        }
    }
    MQ_EACH(subscription, atlas->history->subscriptions)
    {
        if (is_astray(atlas, subscription->connection, subscription->destination)) {
            return subscription->destination;
        }
    }
    return 0;
}

int64_t mq_atlas_heard_ns(const struct mq_atlas *atlas, unsigned site, int64_t known_ns)
{
    int64_t spread_ns = atlas->history->claims.spread_ns;
    while (known_ns != MQ_NEVER && spread_ns != MQ_NEVER) {
        const struct mq_past_outage *span =
            mq_atlas_disruption(atlas, site, known_ns, known_ns + spread_ns);
        if (!span) {
            return known_ns + spread_ns;
        }
        known_ns = span->ended_ns;
    }
    return MQ_NEVER;
}
