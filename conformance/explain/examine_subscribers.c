/* Subscribers to a topic that were away: what piled up for them, or passed them by. */
#include "conformance/explain/examination.h"

/* A subscriber that gets none of its messages for this long has stopped. */
#define SILENCE_NS MQ_SECOND

/* What a subscription would have taken of all that was published in a span. */
static struct mq_cases published_for(const struct mq_facts *facts, uint32_t subscription,
                                     int64_t from_ns, int64_t until_ns)
{
    const struct mq_index *index = facts->index;
    uint32_t topic = mq_index_subscription(index, subscription)->destination;
    const mq_row_table *sent = &index->sent_to[topic];
    struct mq_cases cases = {0};
    for (size_t at = mq_index_first_sent_after(index, topic, from_ns);
         at < sent->count && mq_index_send(index, sent->items[at])->started_ns < until_ns;
         at++, mq_spill_step()) {
        if (index->messages[sent->items[at]].live_attempts &&
            mq_index_selects(index, subscription, sent->items[at]) == MQ_YES) {
            mq_cases_add(&cases, sent->items[at]);
        }
    }
    return cases;
}

static void report_left_for_good(struct mq_examination *examination, uint32_t last,
                                 struct mq_cases kept)
{
    const struct mq_facts *facts = examination->facts;
    int64_t stopped_ns = mq_facts_left_ns(facts, last);
    if (stopped_ns == facts->end_ns) {
        /* One that hangs never learns that it has gone. */
        stopped_ns = mq_index_subscription(facts->index, last)->started_ns;
        MQ_EACH_DELIVERY_TO(row, facts, last)
        {
            stopped_ns = mq_index_delivery(facts->index, row)->received_ns;
        }
    }
    struct mq_cases since = published_for(facts, last, stopped_ns, MQ_NEVER);
    if (!kept.count && (!since.count || mq_facts_left_ns(facts, last) == facts->end_ns)) {
        return;
    }
    char *found =
        mq_format(" At the end the broker still held %s for it.", MQ_MESSAGES(kept.count));
    mq_examination_add(
        examination, MQ_AILS_STOPPED_SUBSCRIBER, MQ_PROBLEM, kept.count ? kept : since,
        mq_say("The durable subscriber %s stopped, and %s piled up for it.",
               mq_receiver_name(facts->index, last), mq_source_name(facts, last)),
        mq_say("It took nothing after %s, and %s for it came later.%s", MQ_AT(facts, stopped_ns),
               MQ_MESSAGES(since.count), facts->history->swept ? found : ""));
    free(found);
}

static void examine_durable(struct mq_examination *examination,
                            const struct mq_stream_facts *stream)
{
    const struct mq_facts *facts = examination->facts;
    struct mq_cases kept = {0};
    struct mq_cases most = {0};
    uint32_t last = 0;
    int64_t away_ns = 0;
    int64_t back_ns = 0;
    MQ_EACH(row, stream->subscriptions)
    {
        const struct mq_past_subscription *subscription = mq_index_subscription(facts->index, *row);
        if (subscription->sweeps) {
            MQ_EACH_DELIVERY_TO(each, facts, *row)
            {
                uint32_t send = mq_index_delivery(facts->index, each)->send;
                mq_cases_add(&kept, mq_index_send(facts->index, send)->message);
            }
            continue;
        }
        int64_t left_ns = last ? mq_facts_left_ns(facts, last) : MQ_NEVER;
        struct mq_cases piled = published_for(facts, *row, left_ns, subscription->started_ns);
        if (piled.count > most.count) {
            most = piled;
            away_ns = left_ns;
            back_ns = subscription->started_ns;
        }
        last = *row;
    }
    if (last) {
        report_left_for_good(examination, last, kept);
    }
    if (most.count) {
        mq_examination_add(examination, MQ_AILS_STOPPED_SUBSCRIBER, MQ_REMARK, most,
                           mq_say("The durable subscriber %s was away, and came back.",
                                  mq_receiver_name(facts->index, last)),
                           mq_say("From %s to %s, %s for it came to %s.", MQ_AT(facts, away_ns),
                                  MQ_AT(facts, back_ns), MQ_MESSAGES(most.count),
                                  mq_source_name(facts, last)));
    }
}

/* One client's subscriptions to one topic, none of them durable. */
struct listener {
    struct mq_map_node in_map;
    uint32_t last;
    struct mq_cases missed;
};

/* What was published for its last subscription after all that this one got. */
static void note_gap(struct mq_examination *examination, struct listener *listener,
                     int64_t until_ns)
{
    const struct mq_facts *facts = examination->facts;
    int64_t served_ns = mq_index_subscription(facts->index, listener->last)->confirmed_ns;
    MQ_EACH_DELIVERY_TO(row, facts, listener->last)
    {
        int64_t sent_ns =
            mq_index_send(facts->index, mq_index_delivery(facts->index, row)->send)->started_ns;
        served_ns = served_ns == MQ_NEVER ? sent_ns : MQ_MAX(served_ns, sent_ns);
    }
    struct mq_cases gap = published_for(facts, listener->last, served_ns, until_ns);
    const struct mq_past_send *first = mq_index_send(facts->index, gap.example);
    int64_t left_ns = mq_facts_left_ns(facts, listener->last);
    if (gap.count && first->expires_ns == MQ_NEVER &&
        first->started_ns + first->delay_ns + SILENCE_NS < left_ns &&
        !mq_periods_within(&facts->outages, first->started_ns, left_ns)) {
        mq_examination_add(
            examination, MQ_AILS_STOPPED_SUBSCRIBER, MQ_PROBLEM, gap,
            mq_say("The subscriber %s stopped taking messages from %s without leaving.",
                   mq_receiver_name(facts->index, listener->last),
                   mq_source_name(facts, listener->last)),
            mq_say("It never got the %s sent from %s on. They probably piled up for it until the "
                   "broker dropped it.",
                   MQ_MESSAGES(gap.count), MQ_AT(facts, first->started_ns)));
    } else if (left_ns < facts->end_ns) {
        listener->missed.example = listener->missed.count ? listener->missed.example : gap.example;
        listener->missed.count += gap.count;
    }
}

static void examine_listeners(struct mq_examination *examination)
{
    const struct mq_facts *facts = examination->facts;
    struct mq_map listeners = {0};
    MQ_EACH_ROW(row, facts->history->subscriptions)
    {
        const struct mq_past_subscription *subscription = mq_index_subscription(facts->index, row);
        uint32_t key[] = {mq_history_connection_of(facts->history, row)->client,
                          subscription->destination};
        if (subscription->durable || facts->index->queue_stream[subscription->destination]) {
            continue;
        }
        struct listener *listener = mq_map_obtain(&listeners, MQ_KEY(key), sizeof *listener);
        if (listener->last) {
            note_gap(examination, listener, subscription->started_ns);
        }
        listener->last = row;
    }
    MQ_MAP_EACH(struct listener, listener, &listeners)
    {
        note_gap(examination, listener, MQ_NEVER);
        if (listener->missed.count) {
            mq_examination_add(examination, MQ_AILS_MISSED, MQ_REMARK, listener->missed,
                               mq_say("%s missed %s on %s while it was away.",
                                      mq_receiver_name(facts->index, listener->last),
                                      MQ_MESSAGES(listener->missed.count),
                                      mq_source_name(facts, listener->last)),
                               mq_say("Its subscription is not durable, so nothing was kept."));
        }
    }
    mq_map_clear(&listeners);
}

void mq_examine_subscribers(struct mq_examination *examination)
{
    const struct mq_index *index = examination->facts->index;
    MQ_EACH(stream, index->streams)
    {
        if (stream->subscriptions.count &&
            mq_index_subscription(index, stream->subscriptions.items[0])->durable) {
            examine_durable(examination, stream);
        }
    }
    examine_listeners(examination);
}
