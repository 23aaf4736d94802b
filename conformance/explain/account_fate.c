/* What became of a message, and why. */
#include <ctype.h>

#include "conformance/explain/account.h"

enum { ABSENTEES_MAX = 5, FOLLOWERS_MAX = 3 };

static char *explain_dead_letter(const struct mq_facts *facts, uint32_t message, enum mq_fate fate)
{
    const struct mq_index *index = facts->index;
    const struct mq_message_facts *known = &index->messages[message];
    uint32_t found = mq_index_delivery(index, known->dead_letter)->subscription;
    if (fate == MQ_FATE_EXPIRED) {
        const struct mq_past_send *send = mq_index_send(index, message);
        return mq_say("It expired at %s, after its time to live of %s, and %s%s.",
                      MQ_AT(facts, mq_index_earliest_expiry_ns(index, message)),
                      MQ_FOR(send->expires_ns - send->started_ns),
                      found ? "the broker moved it to " : "no application finished it",
                      found ? mq_source_name(facts, found) : "");
    }
    uint64_t tries = 0;
    MQ_EACH_OF_COPY(row, index, known->first_delivery)
    {
        tries += !mq_index_is_stray(index, row);
    }
    return mq_say("It was delivered %s and %s, and the broker moved it to %s as a dead letter.",
                  mq_phrase_times(tries).text, known->rejected ? "rejected" : "never acknowledged",
                  mq_source_name(facts, found));
}

static char *explain_unwanted(const struct mq_facts *facts, uint32_t message, enum mq_fate fate)
{
    const struct mq_past_send *send = mq_index_send(facts->index, message);
    const char *place = mq_sent_to_name(facts, message);
    bool is_topic = mq_index_destination(facts->index, send->destination)->kind == MQ_ADDRESS_TOPIC;
    if (fate == MQ_FATE_NO_SELECTOR_MATCHED) {
        return mq_say("No selector matched it, so %s %s. It has %s, and %s.",
                      is_topic ? "no copy was kept by" : "it stayed in", place,
                      mq_phrase_properties(facts, message).text,
                      mq_phrase_selectors(facts, message).text);
    }
    return is_topic ? mq_say("Nobody was subscribed to %s when it was sent, and a topic keeps "
                             "nothing for those who come later.",
                             place)
                    : mq_say("Nobody was subscribed to %s from the time it was sent, so it stayed "
                             "there.",
                             place);
}

char *mq_explain_fate(const struct mq_facts *facts, uint32_t message, enum mq_fate fate)
{
    const struct mq_past_send *send = mq_index_send(facts->index, message);
    const char *place = mq_sent_to_name(facts, message);
    struct mq_phrase outage = mq_phrase_outage(facts, message);
    switch (fate) {
    case MQ_FATE_REFUSED:
        return mq_say("The broker refused it, so it never entered %s. The usual reason is a full "
                      "queue, memory or disk; the broker's log should say which.",
                      place);
    case MQ_FATE_ROLLED_BACK:
        return mq_say("Its transaction was rolled back, so it never entered %s.", place);
    case MQ_FATE_UNCONFIRMED:
        return mq_say("%s, and nobody received it, so it probably never reached %s.",
                      send->outcome == MQ_UNASKED ? "Its sender asked for no confirm"
                                                  : "The broker never confirmed it",
                      place);
    case MQ_FATE_DEAD_LETTERED:
    case MQ_FATE_EXPIRED:
        return explain_dead_letter(facts, message, fate);
    case MQ_FATE_REJECTED:
        return mq_say("It was rejected and never seen again. The broker probably dropped it, or "
                      "moved it to a dead-letter queue that nobody here reads.");
    case MQ_FATE_NOBODY_SUBSCRIBED:
    case MQ_FATE_NO_SELECTOR_MATCHED:
        return explain_unwanted(facts, message, fate);
    case MQ_FATE_LEFT_WAITING:
        return mq_say("It was still waiting in %s when the run ended.", place);
    case MQ_FATE_MISSED:
        return mq_say("No application finished it. Only subscribers that are not durable were "
                      "there for it on %s, so it probably went with their connection.",
                      place);
    case MQ_FATE_ACKED_EARLY:
        return mq_say("%s a receiver that acknowledges before the work, and whose connection ended "
                      "first. The broker had forgotten it by then, so it is lost.",
                      facts->index->messages[message].first_delivery
                          ? "It went to"
                          : "Nobody received it. It was probably on its way to");
    case MQ_FATE_LOST_NOT_PERSISTENT:
        return outage.text[0] ? mq_say("It was not persistent, and was never seen after %s, which "
                                       "probably lost it: such a message is kept only in memory.",
                                       outage.text)
                              : mq_say("It was not persistent, so the broker probably did not keep "
                                       "it for a durable subscriber that was away.");
    case MQ_FATE_LOST_IN_OUTAGE:
        return mq_say("It was confirmed as persistent, yet it was gone after %s. The broker had "
                      "probably confirmed it before syncing it to disk, as with `sync: never`.",
                      outage.text);
    case MQ_FATE_LOST:
        return mq_say("It was confirmed, yet nobody finished it, and it was neither in %s nor "
                      "among the dead letters at the end. Nothing in the history explains that.",
                      place);
    default:
        return mq_say("No application finished it. The history does not show that the queues were "
                      "emptied, so it may still be waiting in %s.",
                      place);
    }
}

static void account_for_handling(const struct mq_account *account)
{
    const struct mq_facts *facts = account->facts;
    const struct mq_index *index = facts->index;
    uint64_t copies = 0;
    uint64_t repeats = 0;
    uint32_t taker = 0;
    MQ_EACH(row, account->deliveries)
    {
        bool is_handled = false;
        uint64_t begun = 0;
        MQ_EACH_OF_COPY(each, index, index->deliveries[*row].first == *row ? *row : 0)
        {
            const struct mq_past_delivery *delivery = mq_index_delivery(index, each);
            begun += delivery->handed_ns != MQ_NEVER && delivery->settlement != MQ_REJECTED;
            is_handled |= mq_facts_is_handled(facts, each);
            taker = mq_facts_is_handled(facts, each) ? each : taker;
        }
        copies += is_handled;
        repeats += begun > 1;
    }
    uint32_t subscription = mq_index_delivery(index, taker)->subscription;
    const char *name = mq_receiver_name(index, subscription);
    if (copies > 1) {
        MQ_CONCLUDE(account, "It was delivered to %s, each of which handled its own copy.",
                    mq_phrase_count(copies, "subscriber").text);
    } else if (mq_index_subscription(index, subscription)->immediate) {
        int64_t left_ns = mq_facts_left_ns(facts, subscription);
        uint32_t next = facts->next_delivery[taker];
        MQ_CONCLUDE(account, "It was delivered to %s, and counted as acknowledged before the work.",
                    name);
        if (left_ns < facts->end_ns &&
            mq_index_subscription(index, subscription)->leave_started_ns == MQ_NEVER &&
            (!next || mq_index_delivery(index, next)->handed_ns == MQ_NEVER)) {
            MQ_CONCLUDE(account,
                        "It was the last that %s began before its connection ended at %s. If the "
                        "work was not done by then, it is lost.",
                        name, MQ_AT(facts, left_ns));
        }
    } else {
        MQ_CONCLUDE(account, "It was delivered to %s, which acknowledged it.", name);
    }
    if (repeats) {
        MQ_CONCLUDE(account, "An application began it more than once, %s.",
                    index->messages[account->message].live_attempts > 1
                        ? "and its sender had sent it again for want of a confirm"
                        : "probably because no acknowledgement reached the broker the first time");
    }
}

/* Of one client, for one message on a topic; from what explains least to what explains most. */
enum standing { STRANGER, AWAY, UNSELECTED, PRESENT, LEFT_FOR_IT, SERVED };

static enum standing standing_of(const struct mq_account *account, uint32_t row)
{
    const struct mq_facts *facts = account->facts;
    const struct mq_past_subscription *subscription = mq_index_subscription(facts->index, row);
    int64_t sent_ns = mq_index_send(facts->index, account->message)->started_ns;
    enum standing standing = STRANGER;
    MQ_EACH_OF_COPY(
        each, facts->index,
        mq_index_copy(facts->index, mq_index_stream(facts->index, row), account->message))
    {
        uint32_t taker = mq_index_delivery(facts->index, each)->subscription;
        enum standing own = mq_facts_is_handled(facts, each)                     ? SERVED
                            : mq_index_subscription(facts->index, taker)->sweeps ? LEFT_FOR_IT
                                                                                 : PRESENT;
        standing = MQ_MAX(standing, own);
    }
    if (standing != STRANGER) {
        return standing;
    }
    if (mq_index_selects(facts->index, row, account->message) == MQ_NO) {
        return UNSELECTED;
    }
    return subscription->started_ns <= sent_ns &&
                   (subscription->durable || sent_ns < mq_facts_left_ns(facts, row))
               ? PRESENT
               : AWAY;
}

static void account_for_absentee(const struct mq_account *account, uint32_t subscription,
                                 enum standing standing)
{
    const struct mq_facts *facts = account->facts;
    const struct mq_past_subscription *past = mq_index_subscription(facts->index, subscription);
    const char *name = mq_receiver_name(facts->index, subscription);
    if (standing == UNSELECTED) {
        MQ_CONCLUDE(account, "%s did not get it: its selector \"%s\" does not match %s.", name,
                    past->selector, mq_phrase_properties(facts, account->message).text);
    } else if (standing == AWAY) {
        MQ_CONCLUDE(account, "%s did not get it: it %s.", name,
                    past->durable ? "had not yet made its durable subscription"
                                  : "was not subscribed then, and is not durable");
    } else if (standing == LEFT_FOR_IT) {
        MQ_CONCLUDE(account, "A copy was still waiting for %s when the run ended.", name);
    } else {
        MQ_CONCLUDE(account, "%s had subscribed, but never finished it.", name);
    }
}

static void account_for_absentees(const struct mq_account *account)
{
    const struct mq_facts *facts = account->facts;
    const struct mq_history *history = facts->history;
    uint32_t topic = mq_index_send(facts->index, account->message)->destination;
    struct best {
        enum standing standing;
        uint32_t subscription;
    } *clients = mq_alloc(history->clients.count * sizeof *clients);
    MQ_EACH_ROW(row, history->subscriptions)
    {
        const struct mq_past_subscription *subscription = &history->subscriptions.items[row];
        struct best *best = &clients[mq_history_connection_of(history, row)->client];
        enum standing standing =
            !subscription->sweeps &&
                    mq_index_source(facts->index, subscription->destination) == topic
                ? standing_of(account, row)
                : STRANGER;
        *best = standing > best->standing ? (struct best){standing, row} : *best;
    }
    uint64_t count = 0;
    MQ_EACH_ROW(row, history->clients)
    {
        enum standing standing = clients[row].standing;
        if (standing != STRANGER && standing != SERVED && count++ < ABSENTEES_MAX) {
            account_for_absentee(account, clients[row].subscription, standing);
        }
    }
    if (count > ABSENTEES_MAX) {
        MQ_CONCLUDE(account, "Nor did %s finish it.",
                    mq_phrase_count(count - ABSENTEES_MAX, "other subscriber").text);
    }
    free(clients);
}

static void account_for_relatives(const struct mq_account *account)
{
    const struct mq_facts *facts = account->facts;
    const struct mq_past_send *own = mq_index_send(facts->index, account->message);
    if (mq_facts_is_reply(facts, account->message)) {
        MQ_CONCLUDE(account, "It answers the request %s.", MQ_LABEL(facts, own->correlation));
    } else if (own->origin && own->origin != account->message) {
        MQ_CONCLUDE(account, "It carries on from %s.", MQ_LABEL(facts, own->origin));
    }
    size_t count = 0;
    for (uint32_t row = account->message + 1;
         row < facts->history->sends.count && count < FOLLOWERS_MAX; row++, mq_spill_step()) {
        const struct mq_past_send *send = mq_index_send(facts->index, row);
        bool follows =
            (own->origin && send->origin == own->origin) || send->correlation == account->message;
        if (follows && send->message == row && facts->index->messages[row].live_attempts) {
            count++;
            MQ_CONCLUDE(
                account, "%s %s, sent to %s at %s%s.",
                mq_facts_is_reply(facts, row) ? "Its reply is" : "It went on as",
                MQ_LABEL(facts, row), mq_sent_to_name(facts, row), MQ_AT(facts, send->started_ns),
                mq_facts_fate(facts, row) == MQ_FATE_HANDLED ? "" : ", which nobody finished");
        }
    }
}

static void account_for_checks(const struct mq_account *account)
{
    const struct mq_facts *facts = account->facts;
    for (int check = 0; check < MQ_CHECKS; check++) {
        MQ_EACH(send, facts->result->judgement.findings[check].messages)
        {
            if (mq_index_send(facts->index, *send)->message == account->message) {
                const char *promise = mq_check_promises[check];
                MQ_CONCLUDE(account, "It breaks the guarantee of %s: %c%s", mq_check_names[check],
                            tolower(promise[0]), promise + 1);
                break;
            }
        }
    }
}

void mq_account_for_fate(const struct mq_account *account, enum mq_fate fate)
{
    const struct mq_facts *facts = account->facts;
    uint32_t destination = mq_index_send(facts->index, account->message)->destination;
    if (fate == MQ_FATE_HANDLED) {
        account_for_handling(account);
    } else {
        MQ_PUSH(account->story->conclusions) = mq_explain_fate(facts, account->message, fate);
    }
    if (mq_index_destination(facts->index, destination)->kind == MQ_ADDRESS_TOPIC &&
        facts->index->messages[account->message].live_attempts &&
        fate != MQ_FATE_NO_SELECTOR_MATCHED) {
        account_for_absentees(account);
    }
    account_for_checks(account);
    mq_account_for_time(account, fate);
    account_for_relatives(account);
}
