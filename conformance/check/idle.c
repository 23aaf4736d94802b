#include "conformance/check/idle.h"

void mq_idle_init(struct mq_idle *idle, const struct mq_index *index,
                  const struct mq_stream_facts *stream)
{
    *idle = (struct mq_idle){.index = index, .stream = stream};
    MQ_EACH(row, stream->subscriptions)
    {
        const struct mq_past_subscription *subscription = mq_index_subscription(index, *row);
        mq_site_set site =
            subscription->idle_at_end ? MQ_SITE(mq_index_subscribed_at(index, *row)) : 0;
        idle->sites |= site;
        idle->exclusive_sites |= subscription->exclusive ? site : 0;
    }
    MQ_EACH(row, stream->subscriptions)
    {
        const struct mq_past_subscription *subscription = mq_index_subscription(index, *row);
        bool is_outranked = !subscription->exclusive &&
                            idle->exclusive_sites & MQ_SITE(mq_index_subscribed_at(index, *row));
        if (subscription->idle_at_end && !is_outranked) {
            MQ_PUSH(idle->subscriptions) = *row;
        }
    }
}

void mq_idle_fini(struct mq_idle *idle)
{
    MQ_RELEASE(idle->subscriptions);
}

static bool may_be_owned_at(const struct mq_idle *idle, uint32_t message, unsigned site)
{
    return idle->exclusive_sites & MQ_SITE(site) || mq_index_send(idle->index, message)->group;
}

/* Where one consumer may own the message, it is stuck only if whichever that is wants it. */
static uint32_t taker_at(const struct mq_idle *idle, uint32_t message, unsigned site)
{
    bool all_must = may_be_owned_at(idle, message, site);
    uint32_t taker = 0;
    MQ_EACH(subscription, idle->subscriptions)
    {
        if (mq_index_subscribed_at(idle->index, *subscription) != site) {
            continue;
        }
        bool wants = mq_index_selects(idle->index, *subscription, message) == MQ_YES;
        if (wants != all_must) {
            return wants ? *subscription : 0;
        }
        taker = wants ? *subscription : 0;
    }
    return taker;
}

/* The sweep may have drawn the message from any site upstream, and links lead from those to
 * wherever they lead from the sweep's. */
uint32_t mq_idle_taker(const struct mq_idle *idle, const struct mq_past_delivery *found)
{
    const struct mq_index *index = idle->index;
    const struct mq_atlas *atlas = &index->atlas;
    unsigned sent_at = mq_index_sent_at(index, found->send);
    unsigned found_at = mq_index_subscribed_at(index, found->subscription);
    if (mq_atlas_disruption(atlas, found_at, index->history->drained_ns, MQ_NEVER)) {
        return sent_at == found_at && idle->stream->sites == MQ_SITE(found_at)
                   ? taker_at(idle, found->send, found_at)
                   : 0;
    }
    uint32_t taker = 0;
    for (unsigned site = 0; site < MQ_SITES_MAX && idle->sites >> site; site++) {
        uint32_t here = taker_at(idle, found->send, site);
        bool may_lie_here =
            mq_atlas_leads(atlas, sent_at, site) && mq_atlas_leads(atlas, site, found_at);
        if (!here && may_lie_here && idle->sites & MQ_SITE(site) &&
            may_be_owned_at(idle, found->send, site)) {
            return 0; /* an owner shuts out the consumers of other brokers too */
        }
        taker = taker || !mq_atlas_leads(atlas, found_at, site) ? taker : here;
    }
    return taker;
}
