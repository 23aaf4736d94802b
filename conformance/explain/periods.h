/* periods.h: a set of times, which answers how much of any span it covers. Zeroed is empty. */
#ifndef MQ_EXPLAIN_PERIODS_H
#define MQ_EXPLAIN_PERIODS_H

#include "broker/base/array.h"

struct mq_period {
    int64_t from_ns, until_ns;
    int64_t earlier_ns; /* the length of all those before it */
};

typedef MQ_TABLE(struct mq_period) mq_periods;

/* In any order, and they may overlap. Close the set before asking it anything. */
void mq_periods_add(mq_periods *periods, int64_t from_ns, int64_t until_ns);
void mq_periods_close(mq_periods *periods);

int64_t mq_periods_within(const mq_periods *periods, int64_t from_ns, int64_t until_ns);

#endif
