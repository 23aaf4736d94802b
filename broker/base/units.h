/* units.h: quantities as people write and read them. */
#ifndef MQ_BASE_UNITS_H
#define MQ_BASE_UNITS_H

#include "broker/base/error.h"
#include "broker/base/slice.h"

enum mq_quantity {
    MQ_DURATION,  /* nanoseconds */
    MQ_SIZE,      /* bytes */
    MQ_RATE,      /* events a second */
    MQ_BANDWIDTH, /* bytes a second */
    MQ_SHARE,     /* 0 to 1 */
    MQ_NUMBER,    /* whole, without a unit */
    MQ_FACTOR,    /* 1.5, 1.5x or 150% */
};

/* The value is never negative, and is small enough that sums of a few fit 63 bits. A failure
 * leaves it as it was. */
bool mq_units_parse(enum mq_quantity quantity, struct mq_slice text, double *value,
                    struct mq_error *error);

/* Returned by value, so that `mq_show_size(n).text` can be an argument of printf. */
struct mq_shown {
    char text[32];
};

struct mq_shown mq_show_duration(int64_t duration_ns); /* 8.25 ms */
struct mq_shown mq_show_size(uint64_t size_bytes);     /* 1.5 MiB */
struct mq_shown mq_show_count(uint64_t count);         /* 48,000 */

#endif
