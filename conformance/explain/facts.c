#include "conformance/explain/facts.h"

#include "broker/base/buffer.h"
#include "conformance/check/checkers.h"

const char *const mq_fate_names[] = {
    "handled",  "refused",     "rolled_back",         "unconfirmed",         "dead_lettered",
    "rejected", "expired",     "nobody_subscribed",   "no_selector_matched", "left_waiting",
    "missed",   "acked_early", "lost_not_persistent", "lost_in_outage",      "lost",
    "unknown",
};

enum { SEEN_HANDLED = 1, SEEN_LEFT = 2, SEEN_ACKED_EARLY = 4 };

/* Who there was for a message, from least to most. */
enum demand { NOBODY, NO_MATCH, PASSING, LASTING };

bool mq_facts_is_handled(const struct mq_facts *facts, uint32_t delivery)
{
    const struct mq_past_delivery *past = mq_index_delivery(facts->index, delivery);
    const struct mq_past_subscription *subscription =
        mq_index_subscription(facts->index, past->subscription);
    return !subscription->sweeps && past->handed_ns != MQ_NEVER &&
           (subscription->immediate ||
            (past->settlement == MQ_ACKED && past->outcome != MQ_FAILED));
}

int64_t mq_facts_left_ns(const struct mq_facts *facts, uint32_t subscription)
{
    int64_t left_ns = MQ_MIN(mq_index_subscription(facts->index, subscription)->leave_started_ns,
                             mq_history_connection_of(facts->history, subscription)->closed_ns);
    return MQ_MIN(left_ns, facts->end_ns);
}

int64_t mq_facts_ready_ns(const struct mq_facts *facts, uint32_t message)
{
    const struct mq_past_send *send = mq_index_send(facts->index, message);
    const struct mq_message_facts *known = &facts->index->messages[message];
    int64_t ready_ns = known->confirmed_ns == MQ_NEVER ? send->started_ns : known->confirmed_ns;
    if (send->delay_ns != MQ_NEVER) {
        ready_ns = MQ_MAX(ready_ns, send->started_ns + send->delay_ns);
    }
    return known->first_delivery
               ? MQ_MIN(ready_ns,
                        mq_index_delivery(facts->index, known->first_delivery)->received_ns)
               : ready_ns;
}

int64_t mq_facts_done_ns(const struct mq_facts *facts, uint32_t delivery)
{
    const struct mq_past_delivery *past = mq_index_delivery(facts->index, delivery);
    int64_t left_ns = MQ_MAX(mq_facts_left_ns(facts, past->subscription), past->received_ns);
    if (past->handed_ns == MQ_NEVER) {
        return left_ns;
    }
    /* An ack may come late or never, but a message that waited starts when this one is done. */
    uint32_t row = facts->next_delivery[delivery];
    const struct mq_past_delivery *next = mq_index_delivery(facts->index, row);
    int64_t next_ns =
        row && next->handed_ns > next->received_ns && next->handed_ns >= past->handed_ns
            ? next->handed_ns
            : MQ_NEVER;
    int64_t done_ns = MQ_MIN(past->settled_ns, next_ns);
    return done_ns != MQ_NEVER                                                  ? done_ns
           : mq_index_subscription(facts->index, past->subscription)->immediate ? past->handed_ns
                                                                                : left_ns;
}

void mq_facts_add_idle(const struct mq_facts *facts, uint32_t subscription, mq_periods *idle)
{
    int64_t free_ns = mq_index_subscription(facts->index, subscription)->started_ns;
    MQ_EACH_DELIVERY_TO(row, facts, subscription)
    {
        mq_periods_add(idle, free_ns, mq_index_delivery(facts->index, row)->received_ns);
        free_ns = MQ_MAX(free_ns, mq_facts_done_ns(facts, row));
    }
    mq_periods_add(idle, free_ns, mq_facts_left_ns(facts, subscription));
}

void mq_facts_add_presence(const struct mq_facts *facts, const struct mq_stream_facts *stream,
                           uint32_t message, mq_periods *present)
{
    MQ_EACH(row, stream->subscriptions)
    {
        const struct mq_past_subscription *subscription = mq_index_subscription(facts->index, *row);
        if (!subscription->sweeps && mq_index_selects(facts->index, *row, message) != MQ_NO) {
            mq_periods_add(present, subscription->started_ns, mq_facts_left_ns(facts, *row));
        }
    }
}

bool mq_facts_is_reply(const struct mq_facts *facts, uint32_t message)
{
    const struct mq_past_send *send = mq_index_send(facts->index, message);
    return send->correlation && !send->reply_to &&
           mq_index_send(facts->index, send->correlation)->reply_to == send->destination;
}

static void note_deliveries(struct mq_facts *facts)
{
    const struct mq_index *index = facts->index;
    for (uint32_t row = (uint32_t)facts->history->deliveries.count; --row > 0; mq_spill_step()) {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        const struct mq_past_subscription *subscription =
            mq_index_subscription(index, delivery->subscription);
        facts->next_delivery[row] = facts->first_delivery[delivery->subscription];
        facts->first_delivery[delivery->subscription] = row;
        if (!mq_index_is_stray(index, row)) {
            facts->seen[mq_index_send(index, delivery->send)->message] |=
                mq_facts_is_handled(facts, row) ? SEEN_HANDLED
                : subscription->sweeps          ? SEEN_LEFT
                : subscription->immediate       ? SEEN_ACKED_EARLY
                                                : 0;
        }
    }
}

static void join_audience(struct mq_facts *facts, uint32_t row, struct mq_buffer *key)
{
    const struct mq_past_subscription *subscription = mq_index_subscription(facts->index, row);
    uint32_t source = mq_index_source(facts->index, subscription->destination);
    bool lasts =
        subscription->durable ||
        mq_index_destination(facts->index, subscription->destination)->kind == MQ_ADDRESS_QUEUE;
    key->size = 0;
    mq_buffer_printf(key, "%u %d %d %s", subscription->destination, lasts,
                     subscription->selector && subscription->typed,
                     subscription->selector ? subscription->selector : "");
    struct mq_audience *audience =
        mq_map_obtain(&facts->audiences, mq_buffer_slice(key), sizeof *audience);
    if (!audience->subscriptions.count) {
        audience->lasts = lasts;
        MQ_PUSH(facts->places[source].audiences) = audience;
    }
    MQ_PUSH(audience->subscriptions) = row;
    bool is_topic = mq_index_destination(facts->index, source)->kind == MQ_ADDRESS_TOPIC;
    mq_periods_add(&audience->owed, is_topic ? subscription->started_ns : -1,
                   is_topic && lasts ? facts->history->ended_ns + 1
                                     : mq_facts_left_ns(facts, row) + 1);
}

void mq_facts_init(struct mq_facts *facts, const struct mq_result *result)
{
    const struct mq_history *history = result->history;
    const struct mq_index *index = &result->index;
    *facts = (struct mq_facts){
        .result = result,
        .index = index,
        .history = history,
        .end_ns = MQ_MIN(history->drained_ns, history->ended_ns),
        .seen = mq_spill_alloc(history->sends.count),
        .first_delivery = mq_alloc(history->subscriptions.count * sizeof *facts->first_delivery),
        .next_delivery = mq_spill_alloc(history->deliveries.count * sizeof *facts->next_delivery),
        .places = mq_alloc(history->destinations.count * sizeof *facts->places),
    };
    note_deliveries(facts);
    struct mq_buffer key = {0};
    MQ_EACH_ROW(row, history->subscriptions)
    {
        if (!history->subscriptions.items[row].sweeps) {
            join_audience(facts, row, &key);
        }
    }
    mq_buffer_fini(&key);
    MQ_MAP_EACH(struct mq_audience, audience, &facts->audiences)
    {
        mq_periods_close(&audience->owed);
    }
    MQ_EACH_ROW(row, index->streams)
    {
        const struct mq_stream_facts *stream = &index->streams.items[row];
        int64_t *until_ns =
            &facts->places[mq_index_source(index, stream->destination)].leaks_until_ns;
        int64_t own_ns = mq_stream_leaks_until_ns(index, stream);
        *until_ns = MQ_MAX(*until_ns, own_ns);
    }
    MQ_EACH_ROW(row, history->outages)
    {
        const struct mq_past_outage *outage = &history->outages.items[row];
        mq_periods_add(&facts->outages, outage->started_ns,
                       MQ_MIN(outage->ended_ns, history->ended_ns));
    }
    mq_periods_close(&facts->outages);
}

void mq_facts_fini(struct mq_facts *facts)
{
    MQ_MAP_EACH(struct mq_audience, audience, &facts->audiences)
    {
        MQ_RELEASE(audience->subscriptions);
        MQ_RELEASE(audience->owed);
    }
    MQ_EACH_ROW(row, facts->history->destinations)
    {
        MQ_RELEASE(facts->places[row].audiences);
    }
    mq_map_clear(&facts->audiences);
    MQ_RELEASE(facts->outages);
    mq_spill_free(facts->seen);
    mq_spill_free(facts->next_delivery);
    free(facts->first_delivery);
    free(facts->places);
}

static enum demand demand_for(const struct mq_facts *facts, uint32_t message)
{
    const struct mq_past_send *send = mq_index_send(facts->index, message);
    enum demand demand = NOBODY;
    MQ_EACH(each, facts->places[send->destination].audiences)
    {
        const struct mq_audience *audience = *each;
        if (demand != LASTING &&
            mq_periods_within(&audience->owed, send->started_ns, send->started_ns + 1)) {
            bool selects =
                mq_index_selects(facts->index, audience->subscriptions.items[0], message) != MQ_NO;
            enum demand own = !selects ? NO_MATCH : audience->lasts ? LASTING : PASSING;
            demand = MQ_MAX(demand, own);
        }
    }
    return demand;
}

/* Of one that some subscriber was owed, and that is nowhere. */
static enum mq_fate kind_of_loss(const struct mq_facts *facts, uint32_t message, enum demand demand)
{
    const struct mq_index *index = facts->index;
    const struct mq_past_send *send = mq_index_send(index, message);
    bool is_confirmed = index->messages[message].confirmed_ns != MQ_NEVER;
    bool is_queued = mq_index_destination(index, send->destination)->kind == MQ_ADDRESS_QUEUE;
    bool met_outage = mq_index_outage(index, send->destination, send->started_ns, MQ_NEVER);
    if (!facts->history->swept) {
        return MQ_FATE_UNKNOWN;
    }
    if (!is_confirmed && (send->outcome != MQ_UNASKED || send->persistent || !met_outage)) {
        return MQ_FATE_UNCONFIRMED;
    }
    if (!is_queued && demand != LASTING) {
        return MQ_FATE_MISSED;
    }
    if (!send->persistent && (met_outage || !is_queued)) {
        return MQ_FATE_LOST_NOT_PERSISTENT;
    }
    return send->started_ns < facts->places[send->destination].leaks_until_ns ? MQ_FATE_ACKED_EARLY
           : met_outage ? MQ_FATE_LOST_IN_OUTAGE
                        : MQ_FATE_LOST;
}

enum mq_fate mq_facts_fate(const struct mq_facts *facts, uint32_t message)
{
    const struct mq_index *index = facts->index;
    const struct mq_past_send *send = mq_index_send(index, message);
    const struct mq_message_facts *known = &index->messages[message];
    uint8_t seen = facts->seen[message];
    if (seen & SEEN_HANDLED) {
        return MQ_FATE_HANDLED;
    }
    if (!known->live_attempts && !known->first_delivery) {
        return send->transaction ? MQ_FATE_ROLLED_BACK : MQ_FATE_REFUSED;
    }
    int64_t expiry_ns = mq_index_earliest_expiry_ns(index, message);
    if (known->dead_letter) {
        return !known->rejected &&
                       expiry_ns <= mq_index_delivery(index, known->dead_letter)->received_ns
                   ? MQ_FATE_EXPIRED
                   : MQ_FATE_DEAD_LETTERED;
    }
    enum mq_address_kind kind = mq_index_destination(index, send->destination)->kind;
    enum demand demand = demand_for(facts, message);
    bool has_expired = expiry_ns <= facts->history->ended_ns;
    bool may_be_unwanted = seen & SEEN_LEFT ||
                           (kind == MQ_ADDRESS_TOPIC && !known->first_delivery) ||
                           (kind == MQ_ADDRESS_QUEUE && !facts->history->swept && !has_expired);
    if (may_be_unwanted && demand <= NO_MATCH) {
        return demand == NOBODY ? MQ_FATE_NOBODY_SUBSCRIBED : MQ_FATE_NO_SELECTOR_MATCHED;
    }
    return seen & SEEN_LEFT          ? MQ_FATE_LEFT_WAITING
           : seen & SEEN_ACKED_EARLY ? MQ_FATE_ACKED_EARLY
           : has_expired             ? MQ_FATE_EXPIRED
           : known->rejected         ? MQ_FATE_REJECTED
                                     : kind_of_loss(facts, message, demand);
}
