#include "conformance/check/checkers.h"

const char *const mq_check_names[] = {"delivery",  "durability", "duplicates",
                                      "integrity", "ordering",   "exclusive",
                                      "groups",    "atomicity",  NULL};

const char *const mq_check_promises[] = {
    "A confirmed message reaches a receiver that wants it, and no other message does.",
    "What was confirmed as persistent survives a broker's outage and a subscriber's absence.",
    "A message comes again only if it was not acknowledged, and is then marked as redelivered.",
    "What arrives is exactly what was sent.",
    "Messages from one sender arrive in the order they were sent.",
    "An exclusive consumer is the only one that is served, until it leaves.",
    "A group goes to one consumer at a time, in order.",
    "A transaction takes effect whole or not at all.",
};

const char *const mq_verdict_names[] = {"pass", "fail", "inconclusive", "not_exercised", "skipped"};

int64_t mq_subscription_gone_ns(const struct mq_index *index, uint32_t subscription)
{
    const struct mq_past_subscription *past = mq_index_subscription(index, subscription);
    int64_t gone_ns = past->leave_confirmed_ns;
    uint32_t broker = index->atlas.site_count
                          ? mq_history_connection_of(index->history, subscription)->store
                          : mq_index_destination(index, past->destination)->broker;
    MQ_EACH_ROW(row, index->history->outages)
    {
        const struct mq_past_outage *outage = &index->history->outages.items[row];
        if (outage->broker == broker && outage->started_ns >= past->started_ns) {
            gone_ns = MQ_MIN(gone_ns, outage->ended_ns);
        }
    }
    return gone_ns;
}

static int64_t own_leak_ns(const struct mq_index *index, const struct mq_stream_facts *stream)
{
    int64_t until_ns = -1;
    MQ_EACH(row, stream->subscriptions)
    {
        const struct mq_past_subscription *subscription = mq_index_subscription(index, *row);
        if (subscription->immediate && !subscription->idle_at_end && !subscription->sweeps) {
            until_ns = MQ_MAX(until_ns, mq_subscription_gone_ns(index, *row));
        }
    }
    return until_ns;
}

int64_t mq_stream_leaks_until_ns(const struct mq_index *index, const struct mq_stream_facts *stream)
{
    uint32_t dead_letter = mq_index_destination(index, stream->destination)->dead_letter;
    return MQ_MAX(own_leak_ns(index, stream),
                  own_leak_ns(index, &index->streams.items[index->queue_stream[dead_letter]]));
}

/* A subscription that the broker still had after `earlier` arrived either got the message later, or
 * was holding it all the while, which no rule allows either. */
bool mq_delivery_follows(const struct mq_index *index, uint32_t earlier, uint32_t later)
{
    const struct mq_past_delivery *first = mq_index_delivery(index, earlier);
    uint32_t subscription = mq_index_delivery(index, later)->subscription;
    return subscription == first->subscription ||
           mq_index_subscription(index, subscription)->started_ns > first->received_ns ||
           mq_index_alive_until(index, subscription) > first->received_ns;
}

static int compare_steps(const void *left, const void *right)
{
    const struct mq_step *a = left;
    const struct mq_step *b = right;
    return a->time_ns != b->time_ns ? MQ_COMPARE(a->time_ns, b->time_ns)
                                    : MQ_COMPARE(a->order, b->order);
}

void mq_judge(struct mq_judgement *judgement, const struct mq_index *index)
{
    *judgement = (struct mq_judgement){.index = index};
    mq_check_primaries(judgement);
    mq_check_losses(judgement);
    mq_check_arrivals(judgement);
    mq_check_repeats(judgement);
    mq_check_order(judgement);
    mq_check_ownership(judgement);
    mq_check_atomicity(judgement);
    for (int check = 0; check < MQ_CHECKS; check++) {
        struct mq_finding *finding = &judgement->findings[check];
        /* These three must know what never arrived. */
        bool needs_sweep =
            check == MQ_CHECK_DELIVERY ||
            (finding->examined && (check == MQ_CHECK_DURABILITY || check == MQ_CHECK_ATOMICITY));
        finding->verdict = finding->violations                     ? MQ_FAIL
                           : needs_sweep && !index->history->swept ? MQ_INCONCLUSIVE
                           : finding->examined                     ? MQ_PASS
                                                                   : MQ_NOT_EXERCISED;
        MQ_SORT(finding->witness, compare_steps);
    }
}

void mq_judgement_fini(struct mq_judgement *judgement)
{
    for (int check = 0; check < MQ_CHECKS; check++) {
        struct mq_finding *finding = &judgement->findings[check];
        MQ_EACH(step, finding->witness)
        {
            free(step->text);
        }
        MQ_RELEASE(finding->witness);
        MQ_RELEASE(finding->messages);
        free(finding->happened);
    }
}
