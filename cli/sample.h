/* sample.h: the speed of one run, simulated or real, which is made in a process of its own. */
#ifndef MQ_SAMPLE_H
#define MQ_SAMPLE_H

#include "cli/target_choice.h"
#include "scenarios/engine/scenario.h"
#include "sim/costs.h"

enum { MQ_LONG_GAPS = 50 };

struct mq_sample_order {
    const char *path;
    struct mq_buffer settings; /* NAME=VALUE, with a space between two; a later one wins */
    uint64_t seed;
    int64_t settle_ns; /* of the run's start, which its rates leave out */
};

/* Where orders are carried out. */
struct mq_sampler {
    const struct mq_target_choice *target; /* NULL for the simulation */
    const struct mq_costs *costs;          /* of the simulation */
    const char *broker;                    /* the profile of one at a URL, or NULL */
    const char *folder;                    /* under which mqlabd keeps its data */
};

#define MQ_NOTHING_RECEIVED "nothing was received"

struct mq_sample {
    double per_s;        /* messages received */
    double sender_per_s; /* messages that one sender made in the same time */
    double sent;
    struct mq_spread latency;
    struct mq_spread confirm_gap; /* between two confirms of the first client */
    /* By how much the longest of those exceed the next, in rising order. */
    int64_t long_gaps_ns[MQ_LONG_GAPS];
    /* For each message sent. The broker's is 0 where it cannot be seen. */
    double clients_cpu_ns, broker_cpu_ns;
    struct mq_error trouble;
};

/* Simulations run side by side, and real runs one at a time. False if any run did not pass its
 * checks, or after Ctrl-C. */
bool mq_sampler_take(const struct mq_sampler *sampler, const struct mq_sample_order *orders,
                     size_t count, struct mq_sample *samples, struct mq_error *error);

/* Loads the order's scenario, which needs mq_scenario_fini in any case. */

bool mq_sample_load(const struct mq_sample_order *order, struct mq_scenario *scenario,
                    struct mq_error *error);

struct mq_spread mq_sample_spread(const mq_times *sorted);

/* Sets each figure to the median of those of the samples. */
void mq_sample_median(const struct mq_sample *samples, size_t count, struct mq_sample *median);

#endif
