#include "sim/costs.h"

#include <math.h>

#include "broker/base/loop.h"
#include "broker/base/units.h"

const double mq_spread_shares[MQ_SPREAD_POINTS] = {0, 0.5, 0.9, 0.99, 0.999, 1};

void mq_costs_init(struct mq_costs *costs)
{
    *costs = (struct mq_costs){
        .sync = mq_spread_of(200 * MQ_US),
        .batch = INFINITY,
        .connection_batch = INFINITY,
        .round_trip_ns = 200 * MQ_US,
        .disk_bandwidth = 1e9,
        .link_bandwidth = 10e9 / 8,
    };
}

char *mq_costs_describe(const struct mq_costs *costs)
{
    if (costs->name[0]) {
        return mq_format("Costs are those of the profile of %s%s%s.", costs->name,
                         costs->protocol[0] ? ", measured over " : "", costs->protocol);
    }
    return mq_format("Costs are defaults, not measured: computing is free and, unless the scenario "
                     "says otherwise, a round trip takes %s and a sync %s. See `mqlab calibrate`.",
                     mq_show_duration(costs->round_trip_ns).text,
                     mq_show_duration(costs->sync.at_ns[0]).text);
}

void mq_processor_costs_scale(struct mq_processor_costs *costs,
                              const double factors[MQ_PROCESSOR_TIMES])
{
    int64_t *times_ns[MQ_PROCESSOR_TIMES] = {
        &costs->message_ns, &costs->delivery_ns,  &costs->frame_ns,
        &costs->kib_ns,     &costs->read_ns,      &costs->write_ns,
        &costs->wake_ns,    &costs->cold_wake_ns, &costs->stored_ns};
    for (size_t i = 0; i < MQ_PROCESSOR_TIMES; i++) {
        *times_ns[i] = llround((double)*times_ns[i] * factors[i]);
    }
}

struct mq_spread mq_spread_of(int64_t time_ns)
{
    struct mq_spread spread;
    for (size_t i = 0; i < MQ_SPREAD_POINTS; i++) {
        spread.at_ns[i] = time_ns;
    }
    return spread;
}

void mq_spread_scale(struct mq_spread *spread, double factor)
{
    for (size_t i = 0; i < MQ_SPREAD_POINTS; i++) {
        spread->at_ns[i] = llround((double)spread->at_ns[i] * factor);
    }
}

int64_t mq_spread_draw(const struct mq_spread *spread, struct mq_random *random)
{
    if (spread->at_ns[0] == spread->at_ns[MQ_SPREAD_MAX]) {
        return spread->at_ns[0];
    }
    double share = mq_random_unit(random);
    size_t i = 0;
    while (share >= mq_spread_shares[i + 1]) {
        i++;
    }
    double along = (share - mq_spread_shares[i]) / (mq_spread_shares[i + 1] - mq_spread_shares[i]);
    double low = (double)spread->at_ns[i] + 1;
    return llround(low * pow(((double)spread->at_ns[i + 1] + 1) / low, along)) - 1;
}
