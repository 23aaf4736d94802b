/* What follows from a plan to send. */
#include <math.h>

#include "scenarios/engine/scenario.h"

double mq_send_plan_expected_count(const struct mq_send_plan *plan)
{
    if (!plan->to) {
        return 0;
    }
    double by_time = plan->for_ns == MQ_NEVER || isinf(plan->rate)
                         ? INFINITY
                         : plan->rate * (double)plan->for_ns / 1e9;
    return plan->messages == MQ_NEVER ? by_time : fmin((double)plan->messages, by_time);
}

double mq_send_plan_expected_bytes(const struct mq_send_plan *plan)
{
    return (double)plan->size_bytes;
}
