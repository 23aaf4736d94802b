#include "conformance/history/index.h"

#include <stdio.h>

#include "broker/selector/selector.h"

static void index_sends(struct mq_index *index)
{
    const struct mq_history *history = index->history;
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_past_send *send = &history->sends.items[row];
        struct mq_message_facts *facts = &index->messages[send->message];
        if (send->message == row) {
            facts->confirmed_ns = MQ_NEVER;
            facts->ordinal = MQ_RECORD(index->sent_to[send->destination], row);
        }
        facts->at_several_sites |=
            mq_index_sent_at(index, row) != mq_index_sent_at(index, send->message);
        if (send->outcome != MQ_FAILED) {
            facts->first_live_attempt = facts->live_attempts++ ? facts->first_live_attempt : row;
        }
        if (send->outcome == MQ_OK) {
            facts->confirmed_ns = MQ_MIN(facts->confirmed_ns, send->answered_ns);
        }
    }
}

/* The first place from `low` to `high` whose send was started after a time. A place is an index in
 * `rows`, or without those a row itself. */
static size_t first_started_after(const struct mq_history *history, const uint32_t *rows,
                                  size_t low, size_t high, int64_t at_ns)
{
    /* It strides out from `low`, near which the answer often is, and so touches few pages. */
    for (size_t stride = 1; low < high; stride = MQ_MIN(2 * stride, high), mq_spill_step()) {
        size_t middle = low + MQ_MIN(stride - 1, (high - low) / 2);
        bool is_later = history->sends.items[rows ? rows[middle] : middle].started_ns > at_ns;
        high = is_later ? middle : high;
        low = is_later ? low : middle + 1;
    }
    return low;
}

/* A send that started first may be stored later, as in a transaction, and so push an id out of the
 * broker's memory of resends. */
static void count_sends_under_way(struct mq_index *index)
{
    const struct mq_history *history = index->history;
    uint32_t *ending = mq_spill_alloc((history->sends.count + 1) * sizeof *ending);
    uint32_t count = 0;
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_past_send *send = &history->sends.items[row];
        count -= ending[row];
        index->messages[row].under_way = count;
        if (!send->unrecognisable && send->outcome != MQ_FAILED) {
            int64_t until_ns = send->outcome == MQ_OK
                                   ? send->answered_ns
                                   : history->connections.items[send->connection].closed_ns;
            ending[first_started_after(history, NULL, row + 1, history->sends.count, until_ns)]++;
            count++;
        }
    }
    mq_spill_free(ending);
}

static uint32_t add_stream(struct mq_index *index, uint32_t destination)
{
    struct mq_stream_facts stream = {.destination = destination, .first_ordinal = UINT32_MAX};
    return MQ_RECORD(index->streams, stream);
}

static bool select_alike(const struct mq_past_subscription *one,
                         const struct mq_past_subscription *other)
{
    return one->selector && other->selector
               ? strcmp(one->selector, other->selector) == 0 && one->typed == other->typed
               : one->selector == other->selector;
}

static void index_subscriptions(struct mq_index *index)
{
    const struct mq_history *history = index->history;
    add_stream(index, 0);
    MQ_EACH_ROW(row, history->destinations)
    {
        if (history->destinations.items[row].kind != MQ_ADDRESS_TOPIC) {
            index->queue_stream[row] = add_stream(index, row);
        }
    }
    MQ_EACH_ROW(row, history->subscriptions)
    {
        const struct mq_past_subscription *subscription = &history->subscriptions.items[row];
        uint32_t number = subscription->durable ? index->stream_of[subscription->durable]
                                                : index->queue_stream[subscription->destination];
        index->stream_of[row] = number ? number : add_stream(index, subscription->destination);
        struct mq_stream_facts *stream = &index->streams.items[index->stream_of[row]];
        MQ_PUSH(stream->subscriptions) = row;
        if (subscription->exclusive) {
            stream->has_ranks |=
                stream->exclusive_count && stream->exclusive_priority != subscription->priority;
            stream->exclusive_priority = subscription->priority;
        }
        if (!subscription->sweeps) {
            *(subscription->exclusive ? &stream->exclusive_count : &stream->shared_count) += 1;
            mq_site_set site = MQ_SITE(mq_index_subscribed_at(index, row));
            stream->sites |= site;
            stream->exclusive_sites |= subscription->exclusive ? site : 0;
            stream->has_mixed_selectors |= !select_alike(
                subscription, mq_index_subscription(index, stream->subscriptions.items[0]));
        }
        struct mq_error error;
        if (subscription->selector) {
            index->selectors[row] =
                mq_selector_new(mq_slice_of(subscription->selector), !subscription->typed, &error);
        }
    }
}

bool mq_index_is_stray(const struct mq_index *index, uint32_t delivery)
{
    const struct mq_past_delivery *past = mq_index_delivery(index, delivery);
    return mq_index_send(index, past->send)->destination !=
           mq_index_source(index, mq_index_subscription(index, past->subscription)->destination);
}

bool mq_index_may_have_twins(const struct mq_index *index, uint32_t delivery)
{
    const struct mq_past_send *send =
        mq_index_send(index, mq_index_delivery(index, delivery)->send);
    return mq_index_destination(index, send->destination)->kind == MQ_ADDRESS_TOPIC &&
           mq_index_is_stray(index, delivery);
}

static struct mq_stream_facts *stream_of_delivery(struct mq_index *index, uint32_t delivery)
{
    return &index->streams
                .items[index->stream_of[mq_index_delivery(index, delivery)->subscription]];
}

static uint32_t *copy_slot(struct mq_index *index, uint32_t delivery, uint32_t message)
{
    struct mq_stream_facts *stream = stream_of_delivery(index, delivery);
    size_t at = index->messages[message].ordinal - stream->first_ordinal;
    while (stream->copies.count <= at) {
        MQ_PUSH(stream->copies) = 0;
    }
    return &stream->copies.items[at];
}

/* A message's stray copies form a chain from its `dead_letter`, through `other_copy`. Puts the
 * delivery at the front, in place of a later one in the same stream, which it returns; or 0. */
static uint32_t add_stray(struct mq_index *index, uint32_t *other_copy, uint32_t delivery,
                          struct mq_message_facts *facts)
{
    uint32_t *link = &facts->dead_letter;
    while (*link && stream_of_delivery(index, *link) != stream_of_delivery(index, delivery)) {
        link = &other_copy[*link];
    }
    uint32_t later = *link;
    *link = other_copy[later];
    other_copy[delivery] = facts->dead_letter;
    facts->dead_letter = delivery;
    return later;
}

static void index_deliveries(struct mq_index *index)
{
    const struct mq_history *history = index->history;
    MQ_EACH_ROW(row, history->deliveries)
    {
        uint32_t message = mq_index_send(index, history->deliveries.items[row].send)->message;
        if (message && !mq_index_is_stray(index, row)) {
            struct mq_stream_facts *stream = stream_of_delivery(index, row);
            stream->first_ordinal = MQ_MIN(stream->first_ordinal, index->messages[message].ordinal);
        }
    }
    uint32_t *other_copy = mq_spill_alloc(history->deliveries.count * sizeof *other_copy);
    /* Backwards, so that each list ends up in the order of time. */
    for (uint32_t row = (uint32_t)history->deliveries.count; --row > 0; mq_spill_step()) {
        const struct mq_past_delivery *delivery = &history->deliveries.items[row];
        uint32_t message = mq_index_send(index, delivery->send)->message;
        if (!message) {
            continue;
        }
        struct mq_message_facts *facts = &index->messages[message];
        if (mq_index_is_stray(index, row)) {
            index->deliveries[row].next = add_stray(index, other_copy, row, facts);
        } else {
            uint32_t *slot = copy_slot(index, row, message);
            index->deliveries[row].next = *slot;
            *slot = row;
        }
        facts->first_delivery = row;
        facts->rejected |= delivery->settlement == MQ_REJECTED;
    }
    mq_spill_free(other_copy);
    MQ_EACH_ROW(row, history->deliveries)
    {
        struct mq_delivery_facts *facts = &index->deliveries[row];
        facts->first = facts->first ? facts->first : row;
        if (facts->next) {
            index->deliveries[facts->next].first = facts->first;
        }
    }
}

void mq_index_init(struct mq_index *index, const struct mq_history *history)
{
    *index = (struct mq_index){
        .history = history,
        .messages = mq_spill_alloc(history->sends.count * sizeof *index->messages),
        .deliveries = mq_spill_alloc(history->deliveries.count * sizeof *index->deliveries),
        .sent_to = mq_alloc(history->destinations.count * sizeof *index->sent_to),
        .stream_of = mq_alloc(history->subscriptions.count * sizeof *index->stream_of),
        .queue_stream = mq_alloc(history->destinations.count * sizeof *index->queue_stream),
        .selectors = mq_alloc(history->subscriptions.count * sizeof(struct mq_selector *)),
        .site_of = mq_alloc(history->connections.count * sizeof *index->site_of),
    };
    MQ_ASSERT(mq_atlas_init(&index->atlas, history));
    MQ_EACH_ROW(row, history->connections)
    {
        index->site_of[row] =
            (uint8_t)mq_atlas_site(&index->atlas, history->connections.items[row].store);
    }
    index_sends(index);
    if (history->claims.resend_window_ns &&
        history->claims.resend_window_count < (int64_t)history->sends.count) {
        count_sends_under_way(index);
    }
    index_subscriptions(index);
    index_deliveries(index);
}

void mq_index_fini(struct mq_index *index)
{
    MQ_EACH(stream, index->streams)
    {
        MQ_RELEASE(stream->subscriptions);
        MQ_RELEASE(stream->copies);
    }
    MQ_EACH_ROW(row, index->history->destinations)
    {
        MQ_RELEASE(index->sent_to[row]);
    }
    MQ_EACH_ROW(row, index->history->subscriptions)
    {
        mq_selector_free(index->selectors[row]);
    }
    MQ_RELEASE(index->streams);
    mq_spill_free(index->messages);
    mq_spill_free(index->deliveries);
    free(index->sent_to);
    free(index->stream_of);
    free(index->queue_stream);
    free(index->selectors);
    free(index->site_of);
}

uint32_t mq_index_copy(const struct mq_index *index, const struct mq_stream_facts *stream,
                       uint32_t message)
{
    uint32_t ordinal = index->messages[message].ordinal;
    bool within =
        ordinal >= stream->first_ordinal && ordinal - stream->first_ordinal < stream->copies.count;
    return within ? stream->copies.items[ordinal - stream->first_ordinal] : 0;
}

size_t mq_index_first_sent_after(const struct mq_index *index, uint32_t destination,
                                 int64_t time_ns)
{
    const mq_row_table *sent = &index->sent_to[destination];
    return first_started_after(index->history, sent->items, 0, sent->count, time_ns);
}

struct subject {
    const struct mq_index *index;
    const struct mq_past_send *send;
    char group[16];
    bool unknowable;
};

static struct mq_value look_up(void *context, struct mq_slice name)
{
    struct subject *subject = context;
    const struct mq_past_send *send = subject->send;
    struct mq_value value =
        mq_properties_find(subject->index->history->properties.items[send->properties], name);
    if (value.type != MQ_TYPE_NULL || !mq_slice_take(&name, MQ_SLICE("JMS"))) {
        return value;
    }
    if (mq_slice_equal(name, MQ_SLICE("Priority"))) {
        return mq_value_long(send->priority);
    }
    if (mq_slice_equal(name, MQ_SLICE("DeliveryMode"))) {
        return mq_value_text(send->persistent ? MQ_SLICE("PERSISTENT")
                                              : MQ_SLICE("NON_PERSISTENT"));
    }
    if (!mq_slice_equal(name, MQ_SLICE("XGroupID"))) {
        subject->unknowable = true;
    } else if (send->group) {
        snprintf(subject->group, sizeof subject->group, "%u", send->group);
        value = mq_value_text(mq_slice_of(subject->group));
    }
    return value;
}

enum mq_maybe mq_index_selects(const struct mq_index *index, uint32_t subscription, uint32_t send)
{
    if (!index->selectors[subscription]) {
        return mq_index_subscription(index, subscription)->selector ? MQ_PERHAPS : MQ_YES;
    }
    struct subject subject = {.index = index, .send = mq_index_send(index, send)};
    bool matches = mq_selector_matches(index->selectors[subscription], look_up, &subject);
    return subject.unknowable ? MQ_PERHAPS : matches ? MQ_YES : MQ_NO;
}

int64_t mq_index_alive_until(const struct mq_index *index, uint32_t subscription)
{
    return MQ_MIN(mq_history_connection_of(index->history, subscription)->answered_ns,
                  mq_index_subscription(index, subscription)->leave_started_ns);
}

int64_t mq_index_known_since_ns(const struct mq_index *index, uint32_t subscription, unsigned site)
{
    const struct mq_past_subscription *past = mq_index_subscription(index, subscription);
    unsigned home = mq_index_subscribed_at(index, subscription);
    if (!mq_atlas_leads(&index->atlas, site, home)) {
        return MQ_NEVER;
    }
    /* A temporary queue's name says where it is. */
    return site == home ||
                   mq_index_destination(index, past->destination)->kind == MQ_ADDRESS_TEMPORARY
               ? past->confirmed_ns
               : mq_atlas_heard_ns(&index->atlas, home, past->confirmed_ns);
}

int64_t mq_index_earliest_expiry_ns(const struct mq_index *index, uint32_t send)
{
    const struct mq_past_send *past = mq_index_send(index, send);
    /* One that expired on its way need not be taken at all. */
    bool was_taken_alive = index->messages[past->message].confirmed_ns <
                           past->expires_ns - index->history->claims.clock_error_ns;
    return past->expires_ns +
           (past->expires_ns != MQ_NEVER && was_taken_alive ? past->delay_ns : 0);
}

int64_t mq_index_latest_expiry_ns(const struct mq_index *index, uint32_t send)
{
    const struct mq_past_send *past = mq_index_send(index, send);
    if (past->expires_ns == MQ_NEVER || !past->delay_ns) {
        return past->expires_ns;
    }
    /* A broker may be late in releasing it, and only a delivery shows that it has. */
    uint32_t first = index->messages[past->message].first_delivery;
    int64_t life_ns = MQ_MAX(past->expires_ns - past->started_ns, 0);
    return first ? mq_index_delivery(index, first)->received_ns + life_ns +
                       index->history->claims.clock_error_ns
                 : MQ_NEVER;
}

const struct mq_past_outage *mq_index_outage(const struct mq_index *index, uint32_t destination,
                                             int64_t from_ns, int64_t until_ns)
{
    MQ_EACH_ROW(row, index->history->outages)
    {
        const struct mq_past_outage *outage = &index->history->outages.items[row];
        if (outage->ended_ns >= from_ns && outage->started_ns <= until_ns &&
            mq_atlas_joins(&index->atlas, outage->broker,
                           mq_index_destination(index, destination)->broker)) {
            return outage;
        }
    }
    return NULL;
}

bool mq_index_may_repeat(const struct mq_index *index, uint32_t message, int64_t by_ns)
{
    const struct mq_history *history = index->history;
    const struct mq_message_facts *facts = &index->messages[message];
    if (facts->live_attempts < 2) {
        return false;
    }
    const struct mq_past_send *first = mq_index_send(index, facts->first_live_attempt);
    int64_t room =
        history->claims.resend_window_count - index->messages[facts->first_live_attempt].under_way;
    size_t far_send = facts->first_live_attempt + (size_t)MQ_MAX(room, 0);
    return first->unrecognisable || facts->at_several_sites ||
           by_ns - first->started_ns >= history->claims.resend_window_ns ||
           (far_send < history->sends.count &&
            history->sends.items[far_send].started_ns <= by_ns) ||
           (!first->persistent &&
            mq_index_outage(index, first->destination, first->started_ns, by_ns));
}
