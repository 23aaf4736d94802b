/* random.h: seeded streams of random numbers (SplitMix64). Not for secrets. */
#ifndef MQ_BASE_RANDOM_H
#define MQ_BASE_RANDOM_H

#include "broker/base/memory.h"

struct mq_random {
    uint64_t state;
};

/* Each name gives its own stream, so a new user of randomness disturbs no other. */
struct mq_random mq_random_stream(uint64_t seed, const char *name);

uint64_t mq_random_next(struct mq_random *random);
uint64_t mq_random_below(struct mq_random *random, uint64_t bound); /* bound > 0 */
double mq_random_unit(struct mq_random *random);                    /* in [0, 1) */
double mq_random_exponential(struct mq_random *random, double mean);
double mq_random_normal(struct mq_random *random); /* mean 0, deviation 1 */

/* From 1 to `count`, each with a chance in proportion to its power of minus `exponent`. */
uint64_t mq_random_zipf(struct mq_random *random, uint64_t count, double exponent);

#endif
