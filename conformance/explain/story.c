/* The events of a story. */
#include "conformance/explain/account.h"

enum { MESSAGE_EVENTS_MAX = 60 };

/* What follows within this is told as one event. */
#define AT_ONCE_NS (100 * MQ_US)

struct teller {
    struct mq_story *story;
    const struct mq_facts *facts;
    bool is_brief;
    int64_t horizon_ns; /* later events are only counted */
};

static bool is_told(const struct teller *teller, int64_t time_ns)
{
    teller->story->left_out += time_ns > teller->horizon_ns;
    return time_ns <= teller->horizon_ns;
}

static void add_event(const struct teller *teller, int64_t time_ns, uint32_t send, char *text)
{
    struct mq_story_event event = {time_ns - teller->facts->history->zero_ns,
                                   mq_index_send(teller->facts->index, send)->message,
                                   teller->story->events.count, text};
    MQ_PUSH(teller->story->events) = event;
}

/* A macro, so that an event beyond the horizon is never put into words. */
#define TELL(teller, time_ns, send, ...)                                                           \
    (is_told(teller, time_ns) ? add_event(teller, time_ns, send, mq_say(__VA_ARGS__)) : (void)0)

static void add_trait(struct mq_buffer *traits, bool applies, const char *words, const char *more)
{
    if (applies) {
        mq_buffer_printf(traits, "%s%s%s", traits->size ? ", " : " (", words, more);
    }
}

static const char *close_traits(struct mq_buffer *traits)
{
    mq_buffer_add_text(traits, traits->size ? ")" : "");
    return mq_buffer_text(traits);
}

static void tell_sending(const struct teller *teller, uint32_t row)
{
    const struct mq_facts *facts = teller->facts;
    const struct mq_past_send *send = mq_index_send(facts->index, row);
    struct mq_buffer traits = {0};
    add_trait(&traits, !send->persistent || !teller->is_brief,
              send->persistent ? "persistent" : "not persistent", "");
    add_trait(&traits, send->priority != 4, "priority ", mq_show_count(send->priority).text);
    add_trait(&traits, send->group, "group ", mq_show_count(send->group).text);
    add_trait(&traits, send->expires_ns != MQ_NEVER, "expires after ",
              MQ_FOR(send->expires_ns == MQ_NEVER ? 0 : send->expires_ns - send->started_ns));
    add_trait(&traits, send->delay_ns, "delayed by ", MQ_FOR(send->delay_ns));
    add_trait(&traits, send->properties, "with ", mq_phrase_properties(facts, row).text);
    add_trait(&traits, mq_facts_is_reply(facts, row), "in reply to ",
              MQ_LABEL(facts, send->correlation));
    add_trait(&traits, !send->correlation && send->origin && send->origin != send->message,
              "passing on ", MQ_LABEL(facts, send->origin));
    add_trait(&traits, send->transaction, "in a transaction", "");
    add_event(teller, send->started_ns, row,
              mq_say("%s %s %s to %s%s", mq_sender_name(facts, row),
                     send->message == row ? "sent" : "resent", MQ_LABEL(facts, row),
                     mq_sent_to_name(facts, row),
                     send->message == row ? close_traits(&traits) : ""));
    mq_buffer_fini(&traits);
}

static void tell_send(const struct teller *teller, uint32_t row)
{
    const struct mq_facts *facts = teller->facts;
    const struct mq_past_send *send = mq_index_send(facts->index, row);
    const char *sender = mq_sender_name(facts, row);
    int64_t closed_ns = facts->history->connections.items[send->connection].closed_ns;
    if (is_told(teller, send->started_ns)) {
        tell_sending(teller, row);
    }
    if (send->outcome == MQ_FAILED && send->answered_ns != MQ_NEVER) {
        TELL(teller, send->answered_ns, row,
             send->transaction ? "%s was rolled back with its transaction"
                               : "the broker refused %s",
             MQ_LABEL(facts, row));
    } else if (send->outcome == MQ_OK && send->answered_ns != MQ_NEVER &&
               (send->transaction || !teller->is_brief)) {
        TELL(teller, send->answered_ns, row, "%s learned that %s was %s", sender,
             MQ_LABEL(facts, row), send->transaction ? "committed" : "confirmed");
    } else if (send->outcome == MQ_UNKNOWN && closed_ns != MQ_NEVER) {
        TELL(teller, closed_ns, row, "%s lost its connection with no confirm for %s", sender,
             MQ_LABEL(facts, row));
    }
}

static void tell_end(const struct teller *teller, uint32_t message)
{
    const struct mq_facts *facts = teller->facts;
    const struct mq_past_send *send = mq_index_send(facts->index, message);
    enum mq_fate fate = mq_facts_fate(facts, message);
    bool is_unseen = !facts->index->messages[message].first_delivery;
    if (fate == MQ_FATE_EXPIRED) {
        int64_t expiry_ns = mq_index_earliest_expiry_ns(facts->index, message);
        TELL(teller, expiry_ns, message, "%s expired", MQ_LABEL(facts, message));
    } else if (is_unseen && facts->history->swept &&
               (fate == MQ_FATE_NOBODY_SUBSCRIBED || fate == MQ_FATE_NO_SELECTOR_MATCHED)) {
        TELL(teller, send->started_ns, message, "%s went to nobody: %s", MQ_LABEL(facts, message),
             fate == MQ_FATE_NOBODY_SUBSCRIBED ? "there was no subscriber" : "no selector matched");
    } else if (fate == MQ_FATE_UNCONFIRMED || (fate >= MQ_FATE_MISSED && fate <= MQ_FATE_LOST)) {
        TELL(teller, facts->history->ended_ns, message,
             "at the end, %s was lost: nobody had finished it, and no queue held it",
             MQ_LABEL(facts, message));
    }
}

static void tell_settlement(const struct teller *teller, uint32_t row)
{
    const struct mq_facts *facts = teller->facts;
    const struct mq_past_delivery *delivery = mq_index_delivery(facts->index, row);
    const char *name = mq_receiver_name(facts->index, delivery->subscription);
    TELL(teller, delivery->settled_ns, delivery->send, "%s %s %s%s", name,
         delivery->settlement == MQ_ACKED ? "acknowledged" : "rejected",
         MQ_LABEL(facts, delivery->send),
         delivery->outcome == MQ_FAILED    ? ", but that was undone"
         : delivery->outcome == MQ_UNKNOWN ? ", but never heard that the broker knew"
         : delivery->transaction           ? " in a transaction"
                                           : "");
}

static void tell_start(const struct teller *teller, const struct mq_past_delivery *delivery)
{
    if (!is_told(teller, delivery->handed_ns)) {
        return;
    }
    add_event(teller, delivery->handed_ns, delivery->send,
              mq_say("%s began work on %s",
                     mq_receiver_name(teller->facts->index, delivery->subscription),
                     MQ_LABEL(teller->facts, delivery->send)));
    /* It follows all that ended the work before it, which happened at the same instant. */
    MQ_LAST(teller->story->events).order +=
        delivery->settled_ns > delivery->handed_ns ? SIZE_MAX / 2 : 0;
}

static void tell_delivery(const struct teller *teller, uint32_t row)
{
    const struct mq_facts *facts = teller->facts;
    const struct mq_past_delivery *delivery = mq_index_delivery(facts->index, row);
    const struct mq_past_subscription *subscription =
        mq_index_subscription(facts->index, delivery->subscription);
    const char *name = mq_receiver_name(facts->index, delivery->subscription);
    const char *source = mq_source_name(facts, delivery->subscription);
    uint32_t send = delivery->send;
    if (subscription->sweeps) {
        uint32_t owner = subscription->durable;
        TELL(teller, delivery->received_ns, send, "at the end, %s lay in %s%s%s",
             MQ_LABEL(facts, send), source, owner ? ", kept for " : "",
             owner ? mq_receiver_name(facts->index, owner) : "");
        return;
    }
    bool waited = delivery->handed_ns - delivery->received_ns > AT_ONCE_NS;
    bool is_settled = delivery->settlement != MQ_KEPT && delivery->settled_ns != MQ_NEVER;
    bool is_quick = teller->is_brief && delivery->settlement == MQ_ACKED &&
                    delivery->settled_ns - delivery->received_ns <= AT_ONCE_NS &&
                    (delivery->outcome == MQ_OK || delivery->outcome == MQ_UNASKED);
    TELL(teller, delivery->received_ns, send, "%s %s %s%s from %s%s", name,
         is_quick ? "received and acknowledged" : "received", MQ_LABEL(facts, send),
         facts->index->deliveries[row].first != row ? " again" : "",
         delivery->replayed ? "its own library" : source, waited ? ", into its prefetch" : "");
    if (waited && delivery->handed_ns != MQ_NEVER) {
        tell_start(teller, delivery);
    }
    int64_t left_ns = mq_facts_left_ns(facts, delivery->subscription);
    if (is_settled && !is_quick) {
        tell_settlement(teller, row);
    } else if (!is_settled && left_ns < facts->end_ns && !mq_facts_is_handled(facts, row)) {
        TELL(teller, MQ_MAX(left_ns, delivery->received_ns), send, "%s was gone before it %s %s",
             name, delivery->handed_ns == MQ_NEVER ? "began" : "acknowledged",
             MQ_LABEL(facts, send));
    }
}

static void tell_subscription(const struct teller *teller, uint32_t row)
{
    const struct mq_facts *facts = teller->facts;
    const struct mq_past_subscription *past = mq_index_subscription(facts->index, row);
    const char *name = mq_receiver_name(facts->index, row);
    struct mq_buffer traits = {0};
    add_trait(&traits, past->durable, "durable", "");
    add_trait(&traits, past->exclusive, "exclusive", "");
    add_trait(&traits, past->selector, "selecting ", past->selector);
    TELL(teller, past->started_ns, 0, "%s subscribed to %s%s", name, mq_source_name(facts, row),
         close_traits(&traits));
    mq_buffer_fini(&traits);
    if (past->leave_started_ns < facts->end_ns) {
        TELL(teller, past->leave_started_ns, 0, "%s left %s", name, mq_source_name(facts, row));
    }
}

/* Those that overlap the span. A history alone knows outages, but not what caused them. */
static void tell_faults(const struct teller *teller, int64_t from_ns, int64_t until_ns)
{
    const struct mq_facts *facts = teller->facts;
    int64_t zero_ns = facts->history->zero_ns;
    MQ_EACH(fault, facts->result->faults)
    {
        int64_t end_ns = fault->until_ns == MQ_NEVER ? MQ_NEVER : zero_ns + fault->until_ns;
        if (!fault->skipped && zero_ns + fault->at_ns <= until_ns && end_ns >= from_ns) {
            TELL(teller, zero_ns + fault->at_ns, 0, "%s, for %s", mq_phrase_fault(fault).text,
                 end_ns == MQ_NEVER ? "good" : MQ_FOR(fault->until_ns - fault->at_ns));
        }
    }
    MQ_EACH(outage, facts->outages)
    {
        if (outage->from_ns > until_ns || outage->until_ns < from_ns) {
            continue;
        }
        if (!facts->result->faults.count) {
            TELL(teller, outage->from_ns, 0, "the broker went down");
        }
        if (outage->until_ns < facts->history->ended_ns) {
            TELL(teller, outage->until_ns, 0, "a broker was serving again");
        }
    }
}

static int compare_events(const void *left, const void *right)
{
    const struct mq_story_event *a = left;
    const struct mq_story_event *b = right;
    return a->time_ns != b->time_ns ? MQ_COMPARE(a->time_ns, b->time_ns)
                                    : MQ_COMPARE(a->order, b->order);
}

static void finish(struct mq_story *story, size_t events_max)
{
    MQ_SORT(story->events, compare_events);
    for (; story->events.count > events_max; story->left_out++) {
        free(story->events.items[--story->events.count].text);
    }
}

void mq_story_of_message(struct mq_story *story, const struct mq_result *result, uint32_t message)
{
    const struct mq_history *history = result->history;
    struct mq_facts facts;
    mq_facts_init(&facts, result);
    struct teller teller = {story, &facts, false, MQ_NEVER};
    struct mq_account account = {story, &facts, history->sends.items[message].message, {0}};
    enum mq_fate fate = mq_facts_fate(&facts, account.message);
    *story = (struct mq_story){.fate = mq_fate_names[fate]};
    MQ_EACH_ROW(row, history->sends)
    {
        if (history->sends.items[row].message == account.message) {
            tell_send(&teller, row);
        }
    }
    MQ_EACH_ROW(row, history->deliveries)
    {
        if (history->sends.items[history->deliveries.items[row].send].message == account.message) {
            MQ_PUSH(account.deliveries) = row;
            tell_delivery(&teller, row);
        }
    }
    tell_end(&teller, account.message);
    MQ_SORT(story->events, compare_events);
    const struct mq_past_send *send = &history->sends.items[account.message];
    tell_faults(&teller, MQ_MIN(send->scheduled_ns, send->started_ns),
                history->zero_ns + MQ_LAST(story->events).time_ns);
    finish(story, MESSAGE_EVENTS_MAX);
    mq_account_for_fate(&account, fate);
    MQ_RELEASE(account.deliveries);
    mq_facts_fini(&facts);
}

void mq_story_of_run(struct mq_story *story, const struct mq_result *result, size_t events_max)
{
    const struct mq_history *history = result->history;
    struct mq_facts facts;
    mq_facts_init(&facts, result);
    *story = (struct mq_story){0};
    struct teller teller = {story, &facts, true, MQ_NEVER};
    /* Each of these rows is an event, so the story is full by then. */
    if (events_max < history->sends.count - 1) {
        teller.horizon_ns = history->sends.items[events_max + 1].started_ns;
    }
    if (events_max < history->deliveries.count - 1) {
        teller.horizon_ns =
            MQ_MIN(teller.horizon_ns, history->deliveries.items[events_max + 1].received_ns);
    }
    tell_faults(&teller, INT64_MIN, MQ_NEVER);
    MQ_EACH_ROW(row, history->subscriptions)
    {
        if (!history->subscriptions.items[row].sweeps) {
            tell_subscription(&teller, row);
        }
    }
    MQ_EACH_ROW(row, history->deliveries)
    {
        tell_delivery(&teller, row);
    }
    MQ_EACH_ROW(row, history->sends)
    {
        tell_send(&teller, row);
        if (history->sends.items[row].message == row) {
            tell_end(&teller, row);
        }
    }
    finish(story, events_max);
    mq_facts_fini(&facts);
}

void mq_story_put(const struct mq_story *story, const char *indent, struct mq_buffer *output)
{
    MQ_EACH(event, story->events)
    {
        mq_buffer_printf(output, "%s%11.6f s  %s\n", indent,
                         (double)MQ_MAX(event->time_ns, 0) / 1e9, event->text);
    }
    if (story->left_out) {
        mq_buffer_printf(output, "%s%15sand %s\n", indent, "",
                         mq_phrase_count(story->left_out, "later event").text);
    }
    mq_buffer_add_text(output, story->conclusions.count ? "\n" : "");
    MQ_EACH(conclusion, story->conclusions)
    {
        mq_buffer_printf(output, "%s%s\n", indent, *conclusion);
    }
}

void mq_story_fini(struct mq_story *story)
{
    MQ_EACH(event, story->events)
    {
        free(event->text);
    }
    MQ_EACH(conclusion, story->conclusions)
    {
        free(*conclusion);
    }
    MQ_RELEASE(story->events);
    MQ_RELEASE(story->conclusions);
}
