/* dialer.h: keeps one entry of `links` connected, trying its URLs in turn. */
#ifndef MQ_NETWORK_DIALER_H
#define MQ_NETWORK_DIALER_H

#include "broker/network/network.h"

struct mq_dialer {
    struct mq_link link;
    struct mq_network *network;
    const struct mq_dial_plan *plan;
    size_t attempts; /* so far, which says whose turn it is */
    struct mq_stream *opening;
    const struct mq_neighbour *reached; /* by its last link; NULL until it has had one */
    struct mq_timer timer;
    int64_t pause_ns;
    size_t complaints; /* since it last had a link */
    uint64_t last_complaint;
};

void mq_dialer_start(struct mq_network *network, const struct mq_dial_plan *plan);

static inline const struct mq_url *mq_dialer_url(const struct mq_dialer *dialer)
{
    return &dialer->plan->urls.items[dialer->attempts % dialer->plan->urls.count];
}

/* For its link: it was greeted; it has ended, greeted or not. */
void mq_dialer_succeeded(struct mq_dialer *dialer, const struct mq_neighbour *neighbour);
void mq_dialer_failed(struct mq_dialer *dialer, const char *reason);

void mq_dialers_free(struct mq_network *network);

#endif
