/* Where a message's time went, and what it was waiting for. */
#include "conformance/explain/account.h"

/* A part of a wait is worth a sentence if it is at least this long, and a tenth of the whole. */
#define NOTABLE_NS MQ_MS

struct wait {
    const struct mq_stream_facts *stream;
    int64_t from_ns, until_ns;
    uint32_t taker; /* the subscription that got it in the end, or 0 */
};

static bool is_notable(int64_t part_ns, int64_t whole_ns)
{
    return part_ns >= NOTABLE_NS && part_ns >= whole_ns / 10;
}

static bool would_take(const struct mq_account *account, uint32_t subscription)
{
    const struct mq_index *index = account->facts->index;
    return !mq_index_subscription(index, subscription)->sweeps &&
           mq_index_selects(index, subscription, account->message) != MQ_NO;
}

/* The other receiver that sat idle for longest, or 0. */
static uint32_t find_idler(const struct mq_account *account, struct wait wait, int64_t *idle_ns)
{
    uint32_t idler = 0;
    mq_periods idle = {0};
    *idle_ns = 0;
    MQ_EACH(row, wait.stream->subscriptions)
    {
        if (*row != wait.taker && would_take(account, *row)) {
            idle.count = 0;
            mq_facts_add_idle(account->facts, *row, &idle);
            mq_periods_close(&idle);
            int64_t own_ns = mq_periods_within(&idle, wait.from_ns, wait.until_ns);
            idler = own_ns > *idle_ns ? *row : idler;
            *idle_ns = MQ_MAX(*idle_ns, own_ns);
        }
    }
    MQ_RELEASE(idle);
    return is_notable(*idle_ns, wait.until_ns - wait.from_ns) ? idler : 0;
}

/* The other messages that the taker worked on during the wait. */
static uint64_t count_worked(const struct mq_account *account, struct wait wait, uint64_t *of_group)
{
    const struct mq_facts *facts = account->facts;
    uint32_t group = mq_index_send(facts->index, account->message)->group;
    uint64_t count = 0;
    *of_group = 0;
    MQ_EACH_DELIVERY_TO(row, facts, wait.taker)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(facts->index, row);
        const struct mq_past_send *send = mq_index_send(facts->index, delivery->send);
        if (send->message != account->message && delivery->handed_ns < wait.until_ns &&
            mq_facts_done_ns(facts, row) > wait.from_ns) {
            count++;
            *of_group += send->group == group;
        }
    }
    return count;
}

static void account_for_absence(const struct mq_account *account, struct wait wait)
{
    const struct mq_facts *facts = account->facts;
    int64_t whole_ns = wait.until_ns - wait.from_ns;
    int64_t down_ns = mq_periods_within(&facts->outages, wait.from_ns, wait.until_ns);
    if (is_notable(down_ns, whole_ns)) {
        MQ_CONCLUDE(account, "A broker was down for %s of its wait.", MQ_FOR(down_ns));
    }
    mq_periods excused = {0};
    mq_facts_add_presence(facts, wait.stream, account->message, &excused);
    MQ_EACH(outage, facts->outages)
    {
        mq_periods_add(&excused, outage->from_ns, outage->until_ns);
    }
    mq_periods_close(&excused);
    int64_t absent_ns = whole_ns - mq_periods_within(&excused, wait.from_ns, wait.until_ns);
    MQ_RELEASE(excused);
    if (!is_notable(absent_ns, whole_ns)) {
        return;
    }
    struct mq_phrase selectors = mq_phrase_selectors(facts, account->message);
    uint32_t first = wait.stream->subscriptions.count ? wait.stream->subscriptions.items[0] : 0;
    if (mq_index_subscription(facts->index, first)->durable) {
        MQ_CONCLUDE(account, "The durable subscriber %s was away for %s of its wait.",
                    mq_receiver_name(facts->index, first), MQ_FOR(absent_ns));
    } else if (selectors.text[0]) {
        MQ_CONCLUDE(account, "For %s no subscriber's selector matched it: it has %s, and %s.",
                    MQ_FOR(absent_ns), mq_phrase_properties(facts, account->message).text,
                    selectors.text);
    } else {
        MQ_CONCLUDE(account, "For %s nobody was subscribed to %s.", MQ_FOR(absent_ns),
                    mq_index_destination(facts->index, wait.stream->destination)->name);
    }
}

static void account_for_queueing(const struct mq_account *account, struct wait wait)
{
    const struct mq_facts *facts = account->facts;
    const struct mq_past_send *own = mq_index_send(facts->index, account->message);
    uint64_t ahead = 0;
    uint64_t overtakers = 0;
    uint64_t rejects = 0;
    uint32_t rejected = 0;
    uint32_t holder = 0;
    MQ_EACH(subscription, wait.stream->subscriptions)
    {
        MQ_EACH_DELIVERY_TO(row, facts, would_take(account, *subscription) ? *subscription : 0)
        {
            const struct mq_past_delivery *delivery = mq_index_delivery(facts->index, row);
            const struct mq_past_send *send = mq_index_send(facts->index, delivery->send);
            if (send->message == account->message || delivery->received_ns >= wait.until_ns ||
                mq_facts_done_ns(facts, row) <= wait.from_ns) {
                continue;
            }
            ahead += facts->index->deliveries[row].first == row;
            overtakers += send->priority > own->priority && send->started_ns > own->started_ns;
            rejects += delivery->settlement == MQ_REJECTED;
            rejected = delivery->settlement == MQ_REJECTED ? send->message : rejected;
            holder = *subscription;
        }
    }
    if (ahead) {
        bool is_alone = wait.stream->exclusive_count + wait.stream->shared_count == 1;
        MQ_CONCLUDE(account, "While it waited in the broker, %s dealt with %s ahead of it.",
                    is_alone ? mq_receiver_name(facts->index, holder) : "the receivers",
                    MQ_MESSAGES(ahead));
    }
    if (overtakers) {
        MQ_CONCLUDE(account, "%s sent later overtook it, with a priority above its %u.",
                    MQ_MESSAGES(overtakers), own->priority);
    }
    if (rejects > 1 && rejects * 2 >= ahead) {
        MQ_CONCLUDE(account, "%s was being rejected and tried again, which probably held it up.",
                    MQ_LABEL(facts, rejected));
    }
}

/* Why no other receiver took it. False if nothing bound it to its taker. */
static bool account_for_owner(const struct mq_account *account, struct wait wait)
{
    const struct mq_facts *facts = account->facts;
    uint32_t group = mq_index_send(facts->index, account->message)->group;
    bool is_exclusive = mq_index_subscription(facts->index, wait.taker)->exclusive;
    uint64_t of_group = 0;
    uint64_t worked = count_worked(account, wait, &of_group);
    int64_t idle_ns = 0;
    uint32_t idler = worked && (group || is_exclusive) ? find_idler(account, wait, &idle_ns) : 0;
    const char *owner = mq_receiver_name(facts->index, wait.taker);
    if (idler && is_exclusive) {
        MQ_CONCLUDE(account,
                    "%s was the exclusive consumer, and was busy with %s. %s sat idle for %s, but "
                    "a standby gets nothing.",
                    owner, MQ_MESSAGES(worked), mq_receiver_name(facts->index, idler),
                    MQ_FOR(idle_ns));
    } else if (idler) {
        MQ_CONCLUDE(account,
                    "The owner of its group %u, %s, was busy with %s, %s of them in that group. "
                    "%s sat idle for %s, but a group goes to one receiver at a time.",
                    group, owner, MQ_MESSAGES(worked), mq_show_count(of_group).text,
                    mq_receiver_name(facts->index, idler), MQ_FOR(idle_ns));
    }
    return group || is_exclusive;
}

static void account_for_prefetch(const struct mq_account *account, struct wait wait, bool is_bound)
{
    const struct mq_facts *facts = account->facts;
    const char *holder = mq_receiver_name(facts->index, wait.taker);
    uint32_t prefetch = mq_index_subscription(facts->index, wait.taker)->prefetch;
    uint64_t of_group = 0;
    uint64_t behind = count_worked(account, wait, &of_group);
    char *limit = prefetch && prefetch != UINT32_MAX ? mq_format(" (of %u)", prefetch) : NULL;
    MQ_CONCLUDE(account, "It was held in the prefetch of %s%s for %s, behind %s.", holder,
                limit ? limit : "", MQ_FOR(wait.until_ns - wait.from_ns), MQ_MESSAGES(behind));
    free(limit);
    int64_t idle_ns = 0;
    uint32_t idler = is_bound ? 0 : find_idler(account, wait, &idle_ns);
    if (idler) {
        MQ_CONCLUDE(account,
                    "Meanwhile %s sat idle for %s: what one receiver has prefetched, no other "
                    "can take.",
                    mq_receiver_name(facts->index, idler), MQ_FOR(idle_ns));
    }
}

/* Of the copy that took longest, the first delivery that reached an application; or 0. */
static uint32_t slowest_start(const struct mq_account *account)
{
    const struct mq_index *index = account->facts->index;
    uint32_t slowest = 0;
    MQ_EACH(first, account->deliveries)
    {
        uint32_t row =
            index->deliveries[*first].first == *first && !mq_index_is_stray(index, *first) ? *first
                                                                                           : 0;
        while (row && mq_index_delivery(index, row)->handed_ns == MQ_NEVER) {
            row = index->deliveries[row].next;
        }
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        if (row && !mq_index_subscription(index, delivery->subscription)->sweeps &&
            delivery->handed_ns >= mq_index_delivery(index, slowest)->handed_ns) {
            slowest = row;
        }
    }
    return slowest;
}

/* Adds the stretch up to a time, unless it is a trifle. */
static void add_part(struct mq_buffer *parts, struct mq_period *rest, int64_t until_ns,
                     const char *how)
{
    if (until_ns == MQ_NEVER || until_ns <= rest->from_ns) {
        return;
    }
    if (until_ns - rest->from_ns >= (rest->until_ns - rest->from_ns + rest->earlier_ns) / 1000) {
        mq_buffer_printf(parts, "%s%s %s", parts->size ? ", " : "",
                         MQ_FOR(until_ns - rest->from_ns), how);
    }
    rest->earlier_ns += until_ns - rest->from_ns;
    rest->from_ns = until_ns;
}

static void divide_time(const struct mq_account *account, uint32_t start)
{
    const struct mq_facts *facts = account->facts;
    const struct mq_past_send *send = mq_index_send(facts->index, account->message);
    const struct mq_past_delivery *delivery = mq_index_delivery(facts->index, start);
    const struct mq_past_delivery *first =
        mq_index_delivery(facts->index, facts->index->deliveries[start].first);
    const struct mq_past_delivery *last = delivery;
    MQ_EACH_OF_COPY(row, facts->index, start)
    {
        const struct mq_past_delivery *again = mq_index_delivery(facts->index, row);
        last = again->handed_ns != MQ_NEVER ? again : last;
    }
    int64_t ready_ns = mq_facts_ready_ns(facts, account->message);
    int64_t confirmed_ns = facts->index->messages[account->message].confirmed_ns;
    int64_t due_ns = MQ_MIN(send->scheduled_ns, send->started_ns);
    bool is_settled = last->settled_ns != MQ_NEVER;
    struct mq_period rest = {due_ns, is_settled ? last->settled_ns : last->handed_ns, 0};
    struct mq_buffer parts = {0};
    add_part(&parts, &rest, send->started_ns, "before its sender could send it");
    add_part(&parts, &rest, confirmed_ns == MQ_NEVER ? MQ_NEVER : MQ_MIN(confirmed_ns, ready_ns),
             confirmed_ns > ready_ns ? "through the broker"
             : send->transaction     ? "until its commit"
                                     : "until the broker confirmed it");
    add_part(&parts, &rest, ready_ns, "for the delay that it asked for");
    add_part(&parts, &rest, first->received_ns, "in the broker and on the way");
    add_part(&parts, &rest, delivery->received_ns, "with a receiver that never began it");
    add_part(&parts, &rest, delivery->handed_ns, "in a prefetch");
    add_part(&parts, &rest, last->handed_ns, "in tries that did not finish");
    add_part(&parts, &rest, last->settled_ns, "with the application");
    if (parts.size) {
        MQ_CONCLUDE(account, "It took %s until %s %s: %s.", MQ_FOR(rest.earlier_ns),
                    mq_receiver_name(facts->index, last->subscription),
                    is_settled ? "was done with it" : "began it", mq_buffer_text(&parts));
    }
    mq_buffer_fini(&parts);
}

/* It never reached an application. */
static void account_for_idle_life(const struct mq_account *account, enum mq_fate fate)
{
    const struct mq_facts *facts = account->facts;
    const struct mq_index *index = facts->index;
    uint32_t stream = index->queue_stream[mq_index_send(index, account->message)->destination];
    struct wait wait = {&index->streams.items[stream], mq_facts_ready_ns(facts, account->message),
                        MQ_MIN(mq_index_earliest_expiry_ns(index, account->message), facts->end_ns),
                        0};
    if (stream && wait.from_ns < wait.until_ns &&
        (fate == MQ_FATE_EXPIRED || fate == MQ_FATE_LEFT_WAITING)) {
        account_for_absence(account, wait);
        account_for_queueing(account, wait);
    }
}

void mq_account_for_time(const struct mq_account *account, enum mq_fate fate)
{
    const struct mq_facts *facts = account->facts;
    uint32_t start = slowest_start(account);
    if (!start) {
        account_for_idle_life(account, fate);
        return;
    }
    divide_time(account, start);
    const struct mq_past_delivery *delivery = mq_index_delivery(facts->index, start);
    struct wait whole = {mq_index_stream(facts->index, delivery->subscription),
                         mq_facts_ready_ns(facts, account->message), delivery->handed_ns,
                         delivery->subscription};
    struct wait queued = whole;
    struct wait held = whole;
    queued.until_ns = held.from_ns = delivery->received_ns;
    int64_t whole_ns = whole.until_ns - mq_index_send(facts->index, account->message)->started_ns;
    if (is_notable(queued.until_ns - queued.from_ns, whole_ns)) {
        account_for_absence(account, queued);
        account_for_queueing(account, queued);
    }
    bool is_bound = account_for_owner(account, whole);
    if (is_notable(held.until_ns - held.from_ns, whole_ns)) {
        account_for_prefetch(account, held, is_bound);
    }
}
