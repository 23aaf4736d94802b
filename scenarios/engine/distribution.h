/* distribution.h: a time or a size that is fixed, or drawn afresh for each message. */
#ifndef MQ_ENGINE_DISTRIBUTION_H
#define MQ_ENGINE_DISTRIBUTION_H

#include "broker/base/fields.h"
#include "broker/base/random.h"

enum mq_distribution_kind {
    MQ_FIXED,
    MQ_EXPONENTIAL,
    MQ_UNIFORM,
    MQ_NORMAL,
    MQ_LOGNORMAL,
    MQ_PARETO,
    MQ_CHOICE,
};

/* In nanoseconds or bytes. Zeroed is always 0. */
struct mq_distribution {
    enum mq_distribution_kind kind;
    int64_t first;       /* the mean, or the low end */
    int64_t second;      /* the standard deviation, or the high end */
    int64_t least, most; /* a draw beyond these is moved to them */
    double tail_index;   /* of a Pareto distribution */
    const struct mq_choice {
        int64_t value;
        double weight_through; /* its own, and that of those before it */
    } * choices;
    size_t choice_count;
};

extern const struct mq_form mq_distribution_form, mq_range_form;

/* `field` gives the key, the type (a duration or a size) and the largest value. A value below
 * `least` is raised to it. The document keeps what has to be allocated. */
bool mq_distribution_read(struct mq_distribution *distribution, const struct mq_node *node,
                          const struct mq_field *field, int64_t least, struct mq_document *document,
                          struct mq_error *error);
int64_t mq_distribution_draw(const struct mq_distribution *distribution, struct mq_random *random);

/* Of the draws, so with the bounds taken into account. */
double mq_distribution_mean(const struct mq_distribution *distribution);

/* Finds the ends of "A..B" or [A, B]. False if the node is neither. */
bool mq_range_split(const struct mq_node *node, struct mq_slice ends[2]);

/* Reads "1s..2s" or [1s, 2s]. */
bool mq_range_read(const struct mq_node *node, int64_t *low_ns, int64_t *high_ns,
                   struct mq_error *error);

#endif
