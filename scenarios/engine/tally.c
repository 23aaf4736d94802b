#include "scenarios/engine/tally.h"

#include <math.h>

const char *const mq_tally_keys[MQ_TALLIES + 1] = {
    [MQ_TALLY_SENT] = "sent",
    [MQ_TALLY_RESENT] = "resent",
    [MQ_TALLY_TIMED_OUT] = "timed_out",
    [MQ_TALLY_REPEATED] = "repeated",
    [MQ_TALLY_REDELIVERED] = "redelivered",
    [MQ_TALLY_OUT_OF_ORDER] = "out_of_order",
    [MQ_TALLY_LOST] = "lost",
    [MQ_TALLY_LEFT] = "left",
    [MQ_TALLY_DEAD_LETTERED] = "dead_lettered",
    [MQ_TALLY_EXPIRED] = "expired",
};

const char *const mq_tally_phrases[] = {
    [MQ_TALLY_SENT] = "sent",
    [MQ_TALLY_RESENT] = "sent again",
    [MQ_TALLY_TIMED_OUT] = "given up as unanswered",
    [MQ_TALLY_REPEATED] = "received again",
    [MQ_TALLY_REDELIVERED] = "received with the mark of a redelivery",
    [MQ_TALLY_OUT_OF_ORDER] = "received out of order",
    [MQ_TALLY_LOST] = "lost",
    [MQ_TALLY_LEFT] = "left in a queue",
    [MQ_TALLY_DEAD_LETTERED] = "dead-lettered",
    [MQ_TALLY_EXPIRED] = "expired",
};

struct handing {
    int64_t handed_ns;
    uint32_t delivery;
};

static int compare_handings(const void *a, const void *b)
{
    const struct handing *one = a;
    const struct handing *other = b;
    return one->handed_ns != other->handed_ns ? MQ_COMPARE(one->handed_ns, other->handed_ns)
                                              : MQ_COMPARE(one->delivery, other->delivery);
}

struct mark {
    struct mq_map_node in_map;
    uint32_t value;
};

/* Raises the mark under the key to `value`, and returns where it stood. */
static uint32_t raise_mark(struct mq_map *marks, struct mq_slice key, uint32_t value)
{
    struct mark *mark = mq_map_obtain(marks, key, sizeof *mark);
    uint32_t before = mark->value;
    mark->value = MQ_MAX(before, value);
    return before;
}

/* Both go by origin, so that what a forwarder repeats or reorders shows where it arrives. */
static uint64_t count_repeated_or_late(const struct mq_index *index, struct mq_clients clients,
                                       bool wants_late)
{
    const struct mq_history *history = index->history;
    MQ_TABLE(struct handing) handings = {0};
    MQ_EACH_ROW(row, history->deliveries)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        if (delivery->send && delivery->handed_ns != MQ_NEVER &&
            !mq_index_subscription(index, delivery->subscription)->sweeps) {
            MQ_PUSH(handings) = (struct handing){delivery->handed_ns, row};
        }
    }
    MQ_SORT(handings, compare_handings);
    struct mq_map seen = {0};
    struct mq_map newest = {0};
    uint64_t count = 0;
    MQ_EACH(handing, handings)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, handing->delivery);
        uint32_t client = mq_history_connection_of(history, delivery->subscription)->client;
        uint32_t origin = mq_index_send(index, delivery->send)->origin;
        const struct mq_past_send *first = mq_index_send(index, origin);
        /* A subscriber that is not durable has a new stream on each connection. */
        uint32_t stream = index->stream_of[delivery->subscription];
        uint32_t copy[] = {stream, origin};
        uint32_t lane[] = {stream, mq_history_sender_of(history, origin), first->group};
        bool is_repeat = raise_mark(&seen, MQ_KEY(copy), 1);
        bool is_late = raise_mark(&newest, MQ_KEY(lane), first->sequence) > first->sequence;
        count +=
            mq_clients_have(clients, client) && (wants_late ? is_late && !is_repeat : is_repeat);
    }
    mq_map_clear(&seen);
    mq_map_clear(&newest);
    MQ_RELEASE(handings);
    return count;
}

static uint64_t count_left(const struct mq_index *index)
{
    uint64_t count = 0;
    MQ_EACH_ROW(row, index->history->deliveries)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        count += delivery->send && mq_index_subscription(index, delivery->subscription)->sweeps &&
                 !mq_index_is_stray(index, row);
    }
    return count;
}

static uint64_t count_lost(const struct mq_index *index)
{
    const struct mq_history *history = index->history;
    bool *surfaced = mq_alloc(history->sends.count * sizeof *surfaced);
    MQ_EACH_ROW(row, history->deliveries)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        surfaced[mq_index_send(index, delivery->send)->message] |=
            delivery->handed_ns != MQ_NEVER ||
            mq_index_subscription(index, delivery->subscription)->sweeps;
    }
    uint64_t count = 0;
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_message_facts *facts = &index->messages[row];
        count +=
            mq_index_send(index, row)->message == row && facts->confirmed_ns != MQ_NEVER &&
            !surfaced[row] &&
            (facts->first_delivery || mq_index_earliest_expiry_ns(index, row) > history->ended_ns);
    }
    free(surfaced);
    return count;
}

double mq_tally_count(enum mq_tally_kind tally, struct mq_clients clients,
                      const struct mq_result *result)
{
    if (tally >= MQ_TALLY_LOST && !result->history->swept) {
        return NAN;
    }
    struct mq_client_figures sum = mq_figures_sum(&result->figures, clients);
    switch (tally) {
    case MQ_TALLY_SENT:
        return (double)sum.sent;
    case MQ_TALLY_RESENT:
        return (double)sum.resent;
    case MQ_TALLY_TIMED_OUT:
        return (double)sum.timeouts;
    case MQ_TALLY_REDELIVERED:
        return (double)sum.redelivered;
    case MQ_TALLY_LOST:
        return (double)count_lost(&result->index);
    case MQ_TALLY_LEFT:
        return (double)count_left(&result->index);
    case MQ_TALLY_DEAD_LETTERED:
        return (double)result->situations[MQ_SAW_DEAD_LETTER];
    case MQ_TALLY_EXPIRED:
        return (double)result->situations[MQ_SAW_EXPIRY];
    default:
        return (double)count_repeated_or_late(&result->index, clients,
                                              tally == MQ_TALLY_OUT_OF_ORDER);
    }
}
