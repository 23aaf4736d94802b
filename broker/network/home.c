/* A claim's paper is its date. One from before the broker joined has none. */
#include "broker/network/home.h"

#include "broker/core/dispatch.h"
#include "broker/network/proxy.h"
#include "broker/network/survey.h"

static bool is_later(uint64_t date, uint64_t site, const struct mq_home *other)
{
    return date != other->date ? date > other->date : site > other->site->advert.head.site;
}

static void note_claim(struct mq_network *network, const struct mq_proxy *proxy)
{
    struct mq_home *home = mq_map_obtain(&network->homes, MQ_KEY(proxy->claim.id), sizeof *home);
    if (!home->site || is_later(proxy->claim.date, proxy->site->advert.head.site, home)) {
        home->site = proxy->site;
        home->date = proxy->claim.date;
    }
}

struct mq_home *mq_home_find(struct mq_network *network, uint64_t id)
{
    if (network->homes_are_stale) {
        network->homes_are_stale = false;
        mq_map_clear(&network->homes);
        MQ_MAP_EACH(struct mq_site, site, &network->sites)
        {
            MQ_MAP_EACH(struct mq_proxy, proxy, &site->proxies)
            {
                if (proxy->claim.id) {
                    note_claim(network, proxy);
                }
            }
        }
    }
    return mq_map_find(&network->homes, MQ_KEY(id));
}

void mq_homes_changed(struct mq_network *network)
{
    network->homes_are_stale = true;
    mq_survey_soon(network);
}

struct mq_claim *mq_home_is_here(const struct mq_network *network, uint64_t id)
{
    struct mq_claim *claim = mq_map_find(&network->core->claims, MQ_KEY(id));
    return claim && claim->date ? claim : NULL;
}

static void set_date(struct mq_core *core, struct mq_claim *claim, uint64_t date)
{
    struct mq_paper_key key = mq_paper_key_of(MQ_PAPER_CLAIM, claim->id);
    claim->date = date;
    mq_paper_write(core, MQ_KEY(key), MQ_KEY(date));
    claim->position = core->changed_position;
    core->store->hasten(core->store, claim->position);
}

void mq_home_claim(struct mq_network *network, struct mq_claim *claim)
{
    const struct mq_home *home = mq_home_find(network, claim->id);
    uint64_t latest = MQ_MAX(claim->date, home ? home->date : 0);
    set_date(network->core, claim,
             MQ_MAX(latest + 1, (uint64_t)mq_env_wall_ns(network->core->env)));
}

/* Such a site has no proxies, so its advert is read. */
static bool is_claimed_out_of_reach(struct mq_network *network, uint64_t id)
{
    MQ_MAP_EACH(struct mq_site, site, &network->sites)
    {
        struct mq_slice rest = site->advert.demands;
        struct mq_dated_claim claim;
        for (struct mq_demand demand; !site->via && mq_demand_next(&rest, &demand);) {
            if (demand.terms.kind == MQ_DEMAND_CLAIM &&
                mq_frame_take(&demand.selector, &claim, sizeof claim) && claim.id == id) {
                return true;
            }
        }
    }
    return false;
}

/* If nobody claims it, its subscriber has ended it. Returns whether it is still here. */
static bool hand_over(struct mq_network *network, struct mq_queue *subscription,
                      const struct mq_home *home)
{
    const struct mq_tap *tap = MQ_LINKED(subscription->taps.first, struct mq_tap, in_queue);
    struct mq_session *session = tap ? tap->consumer->session : NULL;
    if (tap && !tap->consumer->is_proxy) {
        mq_session_evict(session, "its durable subscription has moved to another broker");
    } else if (!home && subscription->backlog.count &&
               is_claimed_out_of_reach(network, subscription->claim->id)) {
        mq_claim_recall(subscription);
    } else if (!home || !subscription->backlog.count) {
        mq_claim_recall(subscription);
        mq_queue_destroy(subscription);
        return false;
    } else if (session != &home->site->session) {
        mq_claim_recall(subscription);
        mq_consumer_on(&home->site->session, subscription, NULL)->is_proxy = true;
    }
    return true;
}

/* Whether it is the paper of a claim. `*claim` is NULL if that has ended. */
static bool read_claim_key(const struct mq_core *core, const struct mq_paper *paper,
                           struct mq_claim **claim)
{
    struct mq_slice id = mq_map_key(&paper->in_map);
    bool is_claim = mq_slice_take(&id, (struct mq_slice){&(char){MQ_PAPER_CLAIM}, 1});
    *claim = is_claim ? mq_map_find(&core->claims, id) : NULL;
    return is_claim;
}

bool mq_homes_review(struct mq_network *network)
{
    struct mq_core *core = network->core;
    bool is_moving = false;
    MQ_MAP_EACH(struct mq_claim, claim, &core->claims)
    {
        const struct mq_home *home = mq_home_find(network, claim->id);
        if (claim->date && home && !is_later(claim->date, network->site, home)) {
            set_date(core, claim, 0);
        }
        if (!claim->date) {
            is_moving |= hand_over(network, claim->subscription, home);
        }
    }
    MQ_MAP_EACH(struct mq_paper, paper, &core->papers)
    {
        struct mq_claim *claim = NULL;
        if (read_claim_key(core, paper, &claim) && !claim) {
            mq_paper_erase(core, paper);
        }
    }
    return is_moving;
}

void mq_homes_restore(struct mq_network *network)
{
    MQ_MAP_EACH(struct mq_paper, paper, &network->core->papers)
    {
        struct mq_claim *claim = NULL;
        struct mq_slice bytes = mq_buffer_slice(&paper->bytes);
        if (read_claim_key(network->core, paper, &claim) && claim) {
            mq_frame_take(&bytes, &claim->date, sizeof claim->date);
        }
    }
}
