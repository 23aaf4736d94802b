/* What follows from a plan to send. */
#include <math.h>

#include "scenarios/engine/scenario.h"

static double time_allowed_ns(const struct mq_send_plan *plan)
{
    return plan->for_ns == MQ_NEVER ? INFINITY : (double)plan->for_ns;
}

double mq_send_plan_expected_count(const struct mq_send_plan *plan)
{
    if (!plan->to) {
        return 0;
    }
    double time_ns = time_allowed_ns(plan);
    double by_time = plan->shape         ? mq_shape_count_by(plan->shape, time_ns) / plan->sharers
                     : isinf(plan->rate) ? INFINITY
                                         : plan->rate * time_ns / 1e9;
    return plan->messages == MQ_NEVER ? by_time : fmin((double)plan->messages, by_time);
}

double mq_send_plan_expected_bytes(const struct mq_send_plan *plan)
{
    double usual_bytes = mq_distribution_mean(&plan->size);
    return plan->shape
               ? mq_shape_mean_bytes(plan->shape, mq_send_plan_expected_count(plan) * plan->sharers,
                                     usual_bytes)
               : usual_bytes;
}

double mq_send_plan_expected_ns(const struct mq_send_plan *plan)
{
    double count = plan->messages == MQ_NEVER ? INFINITY : (double)plan->messages;
    if (!plan->shape) {
        return fmin(time_allowed_ns(plan), isinf(count) ? count : count * 1e9 / plan->rate);
    }
    double by_count = isinf(count) ? count : mq_shape_time_of(plan->shape, count * plan->sharers);
    bool runs_out = !plan->shape->repeats && plan->shape->final_rate == 0;
    return fmin(fmin(time_allowed_ns(plan), by_count),
                runs_out ? mq_shape_duration_ns(plan->shape) : INFINITY);
}
