#include "conformance/measure/backlog.h"

static int64_t expiry_ns(const struct mq_index *index, const struct mq_past_send *send)
{
    return mq_index_earliest_expiry_ns(index, send->message);
}

/* When a message that nobody settled left its queue; MQ_NEVER if nothing says. */
static int64_t vanished_ns(const struct mq_index *index, const struct mq_past_send *send)
{
    const struct mq_past_outage *outage =
        mq_index_outage(index, send->destination, send->started_ns, MQ_NEVER);
    return MQ_MIN(expiry_ns(index, send), outage ? outage->started_ns : MQ_NEVER);
}

static int64_t copy_exit_ns(const struct mq_index *index, uint32_t first)
{
    const struct mq_past_delivery *delivery = NULL;
    MQ_EACH_OF_COPY(row, index, first)
    {
        delivery = mq_index_delivery(index, row);
    }
    const struct mq_past_subscription *subscription =
        mq_index_subscription(index, delivery->subscription);
    if (subscription->sweeps) {
        return MQ_NEVER;
    }
    if (subscription->immediate) {
        return delivery->received_ns;
    }
    const struct mq_past_send *send = mq_index_send(index, delivery->send);
    int64_t closed_ns = mq_history_connection_of(index->history, delivery->subscription)->closed_ns;
    return delivery->settlement != MQ_KEPT ? delivery->settled_ns
                                           : MQ_MIN(closed_ns, expiry_ns(index, send));
}

static void add(const struct mq_index *index, struct mq_backlog_curve *curve, int64_t entry_ns,
                int64_t exit_ns)
{
    if (entry_ns < exit_ns) {
        MQ_PUSH(curve->entries) = entry_ns - index->history->zero_ns;
        if (exit_ns != MQ_NEVER) {
            MQ_PUSH(curve->exits) = exit_ns - index->history->zero_ns;
        }
    }
}

static void add_message(const struct mq_index *index, struct mq_backlog_curve *curves,
                        uint32_t message, int64_t *exit_ns)
{
    const struct mq_past_send *send = mq_index_send(index, message);
    const struct mq_message_facts *facts = &index->messages[message];
    int64_t entry_ns = facts->confirmed_ns;
    if (send->outcome == MQ_UNASKED && facts->first_delivery) {
        entry_ns = send->started_ns;
    }
    entry_ns =
        entry_ns == MQ_NEVER ? entry_ns : MQ_MAX(entry_ns, send->started_ns + send->delay_ns);
    if (facts->first_delivery) {
        entry_ns = MQ_MIN(entry_ns, mq_index_delivery(index, facts->first_delivery)->received_ns);
    }
    if (!*exit_ns && mq_index_destination(index, send->destination)->kind == MQ_ADDRESS_QUEUE) {
        *exit_ns = facts->dead_letter && send->expires_ns != MQ_NEVER ? expiry_ns(index, send)
                                                                      : vanished_ns(index, send);
    }
    add(index, &curves[send->destination], entry_ns, *exit_ns);
}

static void add_virtual_copy(const struct mq_index *index, struct mq_backlog_curve *curves,
                             uint32_t first)
{
    const struct mq_past_delivery *delivery = mq_index_delivery(index, first);
    uint32_t queue = mq_index_subscription(index, delivery->subscription)->destination;
    const struct mq_past_send *send = mq_index_send(index, delivery->send);
    if (queue != send->destination) {
        int64_t due_ns =
            MQ_MAX(index->messages[send->message].confirmed_ns, send->started_ns + send->delay_ns);
        add(index, &curves[queue], MQ_MIN(due_ns, delivery->received_ns),
            copy_exit_ns(index, first));
    }
}

static void count_left(const struct mq_index *index, struct mq_backlog_curve *curves)
{
    const struct mq_history *history = index->history;
    if (!history->swept) {
        MQ_EACH_ROW(row, history->destinations)
        {
            curves[row].left = curves[row].entries.count - curves[row].exits.count;
        }
        return;
    }
    MQ_EACH_ROW(row, history->deliveries)
    {
        const struct mq_past_subscription *finder =
            mq_index_subscription(index, history->deliveries.items[row].subscription);
        curves[finder->destination].left +=
            finder->sweeps && (!index->deliveries[row].next || mq_index_may_have_twins(index, row));
    }
}

struct mq_backlog_curve *mq_backlog_curves(const struct mq_index *index)
{
    const struct mq_history *history = index->history;
    struct mq_backlog_curve *curves = mq_alloc(history->destinations.count * sizeof *curves);
    int64_t *exits_ns = mq_spill_alloc(history->sends.count * sizeof *exits_ns);
    MQ_EACH_ROW(row, history->deliveries)
    {
        uint32_t message = mq_index_send(index, history->deliveries.items[row].send)->message;
        if (message && index->deliveries[row].first == row && !mq_index_is_stray(index, row)) {
            exits_ns[message] = MQ_MAX(exits_ns[message], copy_exit_ns(index, row));
        }
    }
    MQ_EACH_ROW(row, history->sends)
    {
        if (history->sends.items[row].message == row) {
            add_message(index, curves, row, &exits_ns[row]);
        }
    }
    /* A dead letter enters its queue as it leaves the first. */
    MQ_EACH_ROW(row, history->deliveries)
    {
        const struct mq_past_delivery *delivery = &history->deliveries.items[row];
        uint32_t message = mq_index_send(index, delivery->send)->message;
        if (message && index->deliveries[row].first == row && mq_index_is_stray(index, row)) {
            add(index, &curves[mq_index_subscription(index, delivery->subscription)->destination],
                exits_ns[message] ? MQ_MIN(exits_ns[message], delivery->received_ns)
                                  : delivery->received_ns,
                copy_exit_ns(index, row));
        } else if (message && index->deliveries[row].first == row) {
            add_virtual_copy(index, curves, row);
        }
    }
    MQ_EACH_ROW(row, history->destinations)
    {
        mq_times_sort(&curves[row].entries);
        mq_times_sort(&curves[row].exits);
    }
    mq_spill_free(exits_ns);
    count_left(index, curves);
    return curves;
}

void mq_backlog_curves_free(struct mq_backlog_curve *curves, const struct mq_index *index)
{
    MQ_EACH_ROW(row, index->history->destinations)
    {
        MQ_RELEASE(curves[row].entries);
        MQ_RELEASE(curves[row].exits);
    }
    free(curves);
}

static size_t count_up_to(const mq_times *sorted, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        mq_spill_step();
        if (sorted->items[middle] <= time_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint64_t mq_backlog_peak(const struct mq_backlog_curve *curve, struct mq_window window,
                         int64_t *at_ns)
{
    size_t entered = count_up_to(&curve->entries, window.from_ns);
    size_t exited = count_up_to(&curve->exits, window.from_ns);
    uint64_t peak = entered - exited;
    *at_ns = MQ_MAX(window.from_ns, 0);
    while (entered < curve->entries.count && curve->entries.items[entered] < window.until_ns) {
        int64_t time_ns = curve->entries.items[entered++];
        mq_spill_step();
        while (exited < curve->exits.count && curve->exits.items[exited] <= time_ns) {
            exited++;
            mq_spill_step();
        }
        if (entered - exited > peak) {
            peak = entered - exited;
            *at_ns = time_ns;
        }
    }
    return peak;
}
