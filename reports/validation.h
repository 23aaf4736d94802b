/* validation.h: predictions beside measurements. */
#ifndef MQ_VALIDATION_H
#define MQ_VALIDATION_H

#include "broker/base/array.h"
#include "broker/base/buffer.h"

enum mq_validated {
    MQ_VALIDATED_THROUGHPUT,
    MQ_VALIDATED_P50,
    MQ_VALIDATED_P99,
    MQ_VALIDATED_FIGURES
};

/* Messages a second, or nanoseconds. */
struct mq_estimate {
    double predicted;
    double measured, least, most; /* the median and the extremes of the rounds */
};

struct mq_validated_workload {
    char *name;
    double load; /* the share of its peak at which latency was taken; 0 if it ran as written */
    struct mq_estimate figures[MQ_VALIDATED_FIGURES];
};

struct mq_validation {
    char *target, *costs;
    int64_t rounds;
    MQ_ARRAY(struct mq_validated_workload) workloads;
    MQ_ARRAY(char *) skipped; /* why, for each that could not run */
};

void mq_validation_terminal(const struct mq_validation *validation, struct mq_buffer *output);
void mq_validation_json(const struct mq_validation *validation, struct mq_buffer *output);
void mq_validation_fini(struct mq_validation *validation);

#endif
