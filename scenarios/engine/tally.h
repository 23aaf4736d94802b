/* tally.h: counts of what became of a run's messages, as the applications saw it. Unlike a check, a
 * tally does not ask whether the broker was allowed to. */
#ifndef MQ_ENGINE_TALLY_H
#define MQ_ENGINE_TALLY_H

#include "conformance/result.h"

enum mq_tally_kind {
    /* Of some senders. */
    MQ_TALLY_SENT,
    MQ_TALLY_RESENT,
    MQ_TALLY_TIMED_OUT,
    /* Of some receivers. */
    MQ_TALLY_REPEATED,
    MQ_TALLY_REDELIVERED,
    MQ_TALLY_OUT_OF_ORDER,
    /* Of the whole run. */
    MQ_TALLY_LOST,
    MQ_TALLY_LEFT,
    MQ_TALLY_DEAD_LETTERED,
    MQ_TALLY_EXPIRED,
    MQ_TALLIES,
};

/* As a key of `expect`, and as it goes on after "3 messages". */
extern const char *const mq_tally_keys[MQ_TALLIES + 1], *const mq_tally_phrases[MQ_TALLIES];

/* NaN if only a sweep of the queues could tell, and there was none. */
double mq_tally_count(enum mq_tally_kind tally, struct mq_clients clients,
                      const struct mq_result *result);

#endif
