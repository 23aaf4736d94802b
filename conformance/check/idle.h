/* idle.h: the subscriptions of a stream that wanted more when the run drained. */
#ifndef MQ_CHECK_IDLE_H
#define MQ_CHECK_IDLE_H

#include "conformance/history/index.h"

struct mq_idle {
    const struct mq_index *index;
    const struct mq_stream_facts *stream;
    mq_rows subscriptions; /* of a site, only the exclusive ones if it has any */
    mq_site_set sites, exclusive_sites;
};

void mq_idle_init(struct mq_idle *idle, const struct mq_index *index,
                  const struct mq_stream_facts *stream);
void mq_idle_fini(struct mq_idle *idle);

/* One that should certainly have been given what the sweep found, or 0. */
uint32_t mq_idle_taker(const struct mq_idle *idle, const struct mq_past_delivery *found);

#endif
