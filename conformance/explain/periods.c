#include "conformance/explain/periods.h"

#include "broker/base/memory.h"

void mq_periods_add(mq_periods *periods, int64_t from_ns, int64_t until_ns)
{
    if (from_ns < until_ns) {
        MQ_PUSH(*periods) = (struct mq_period){from_ns, until_ns, 0};
    }
}

static int compare_periods(const void *left, const void *right)
{
    return MQ_COMPARE(((const struct mq_period *)left)->from_ns,
                      ((const struct mq_period *)right)->from_ns);
}

void mq_periods_close(mq_periods *periods)
{
    MQ_SORT(*periods, compare_periods);
    size_t count = 0;
    MQ_EACH(period, *periods)
    {
        struct mq_period *last = count ? &periods->items[count - 1] : NULL;
        if (last && period->from_ns <= last->until_ns) {
            last->until_ns = MQ_MAX(last->until_ns, period->until_ns);
        } else {
            period->earlier_ns = last ? last->earlier_ns + (last->until_ns - last->from_ns) : 0;
            periods->items[count++] = *period;
        }
    }
    periods->count = count;
}

static int64_t length_before(const mq_periods *periods, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = periods->count; low < high; mq_spill_step()) {
        size_t middle = low + (high - low) / 2;
        bool has_begun = periods->items[middle].from_ns < time_ns;
        low = has_begun ? middle + 1 : low;
        high = has_begun ? high : middle;
    }
    const struct mq_period *last = low ? &periods->items[low - 1] : NULL;
    return last ? last->earlier_ns + (MQ_MIN(last->until_ns, time_ns) - last->from_ns) : 0;
}

int64_t mq_periods_within(const mq_periods *periods, int64_t from_ns, int64_t until_ns)
{
    return from_ns < until_ns ? length_before(periods, until_ns) - length_before(periods, from_ns)
                              : 0;
}
