/* backlog.h: how many messages a destination held over time, as far as its clients can tell.
 *
 * A message counts from its confirm, or its first arrival if that came sooner, until it is
 * acknowledged, dead-lettered, expired or lost; on a topic, until the last subscriber that ever got
 * it is done. So prefetched messages count, as they do in ActiveMQ's queue size. */
#ifndef MQ_MEASURE_BACKLOG_H
#define MQ_MEASURE_BACKLOG_H

#include "conformance/measure/figures.h"

struct mq_backlog_curve {
    mq_times entries, exits; /* each sorted, on the scenario's clock */
    uint64_t left;           /* the copies that the sweep found; without one, those with no exit */
};

/* One for each row of destinations. Release them with mq_backlog_curves_free. */
struct mq_backlog_curve *mq_backlog_curves(const struct mq_index *index);
void mq_backlog_curves_free(struct mq_backlog_curve *curves, const struct mq_index *index);

/* The most that it held at any instant of the window, and when. */
uint64_t mq_backlog_peak(const struct mq_backlog_curve *curve, struct mq_window window,
                         int64_t *at_ns);

#endif
