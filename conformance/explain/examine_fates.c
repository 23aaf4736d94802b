/* Messages that no application finished, and those that one began twice. */
#include "conformance/explain/account.h"
#include "conformance/explain/examination.h"

struct tally {
    struct mq_cases by_fate[MQ_FATES];
    struct mq_cases poison, repeats;
    uint64_t unmarked_repeats;
};

/* A loss that nothing explains is a failed check, which is reported as such. */
static const struct {
    enum mq_fate fate;
    enum mq_ailment ailment;
    const char *what;
} headlines[] = {
    {MQ_FATE_REFUSED, MQ_AILS_REFUSED, "The broker refused"},
    {MQ_FATE_ROLLED_BACK, MQ_AILS_ROLLED_BACK, "A rollback undid"},
    {MQ_FATE_UNCONFIRMED, MQ_AILS_UNCONFIRMED, "No confirm and no delivery followed"},
    {MQ_FATE_EXPIRED, MQ_AILS_EXPIRED, "The time to live ran out for"},
    {MQ_FATE_NOBODY_SUBSCRIBED, MQ_AILS_NO_SUBSCRIBER, "Nobody was subscribed for"},
    {MQ_FATE_NO_SELECTOR_MATCHED, MQ_AILS_NO_SELECTOR, "No selector matched"},
    {MQ_FATE_LEFT_WAITING, MQ_AILS_LEFT_WAITING, "The receivers left behind"},
    {MQ_FATE_MISSED, MQ_AILS_MISSED, "Subscribers that went away missed"},
    {MQ_FATE_ACKED_EARLY, MQ_AILS_ACKED_EARLY, "Acknowledging before the work probably lost"},
    {MQ_FATE_LOST_NOT_PERSISTENT, MQ_AILS_LOST_NOT_PERSISTENT,
     "Not being persistent probably lost"},
    {MQ_FATE_LOST_IN_OUTAGE, MQ_AILS_LOST_UNSYNCED, "An outage probably lost"},
    {MQ_FATE_UNKNOWN, MQ_AILS_UNSEEN, "No application finished"},
};

static enum mq_severity severity_of(const struct mq_facts *facts, uint32_t destination,
                                    enum mq_fate fate, uint64_t count)
{
    bool is_topic = mq_index_destination(facts->index, destination)->kind == MQ_ADDRESS_TOPIC;
    bool is_ordinary = fate == MQ_FATE_ROLLED_BACK || fate == MQ_FATE_MISSED ||
                       (fate == MQ_FATE_EXPIRED && facts->result->meant_to_see[MQ_SAW_EXPIRY]) ||
                       /* That is what a topic's selectors are for. */
                       (fate == MQ_FATE_NO_SELECTOR_MATCHED && is_topic &&
                        count < facts->index->sent_to[destination].count);
    return is_ordinary ? MQ_REMARK : MQ_PROBLEM;
}

static void report_fates(struct mq_examination *examination, uint32_t destination,
                         const struct tally *tally)
{
    const struct mq_facts *facts = examination->facts;
    for (size_t i = 0; i < MQ_COUNT(headlines); i++) {
        enum mq_fate fate = headlines[i].fate;
        struct mq_cases cases = tally->by_fate[fate];
        if (!cases.count) {
            continue;
        }
        char *reason = mq_explain_fate(facts, cases.example, fate);
        mq_examination_add(
            examination, headlines[i].ailment, severity_of(facts, destination, fate, cases.count),
            cases,
            mq_say("%s %s of the %s to %s.", headlines[i].what, mq_show_count(cases.count).text,
                   MQ_MESSAGES(facts->index->sent_to[destination].count),
                   mq_sent_to_name(facts, cases.example)),
            mq_say("The first is %s, sent at %s. %s", MQ_LABEL(facts, cases.example),
                   MQ_AT(facts, mq_index_send(facts->index, cases.example)->started_ns), reason));
        free(reason);
    }
}

/* What the messages behind a poison one did between its first try and its last. */
static char *describe_retries(const struct mq_facts *facts, uint32_t message)
{
    const struct mq_index *index = facts->index;
    uint32_t first = index->messages[message].first_delivery;
    const struct mq_past_delivery *last = mq_index_delivery(index, first);
    int64_t from_ns = MQ_NEVER;
    uint64_t tries = 0;
    MQ_EACH_OF_COPY(row, index, first)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        if (delivery->handed_ns != MQ_NEVER &&
            !mq_index_subscription(index, delivery->subscription)->sweeps) {
            last = delivery;
            from_ns = MQ_MIN(from_ns, delivery->handed_ns);
            tries++;
        }
    }
    if (tries < 2) {
        return mq_format("%s", "");
    }
    const struct mq_stream_facts *stream = mq_index_stream(index, last->subscription);
    const mq_row_table *sent = &index->sent_to[mq_index_send(index, message)->destination];
    uint64_t passed = 0;
    uint64_t waited = 0;
    for (size_t at = index->messages[message].ordinal + 1;
         at < sent->count && mq_index_send(index, sent->items[at])->started_ns < last->handed_ns;
         at++, mq_spill_step()) {
        uint32_t copy = mq_index_copy(index, stream, sent->items[at]);
        bool has_passed = copy && mq_index_delivery(index, copy)->handed_ns < last->handed_ns;
        passed += has_passed;
        waited += copy && !has_passed;
    }
    return mq_format(
        " Its tries spanned %s%s%s%s.", MQ_FOR(last->handed_ns - from_ns),
        passed || waited ? ", in which " : "",
        passed || waited ? mq_phrase_count(passed ? passed : waited, "later message").text : "",
        passed   ? " went past it, so order was given up"
        : waited ? " waited behind it"
                 : "");
}

static void report_poison(struct mq_examination *examination, struct mq_cases cases)
{
    const struct mq_facts *facts = examination->facts;
    bool is_dead = facts->index->messages[cases.example].dead_letter;
    char *reason =
        mq_explain_fate(facts, cases.example,
                        is_dead ? MQ_FATE_DEAD_LETTERED : mq_facts_fate(facts, cases.example));
    char *retries = describe_retries(facts, cases.example);
    mq_examination_add(
        examination, MQ_AILS_POISON,
        facts->result->meant_to_see[MQ_SAW_DEAD_LETTER] ? MQ_REMARK : MQ_PROBLEM, cases,
        mq_say("%s on %s failed at every try.", mq_phrase_count(cases.count, "poison message").text,
               mq_sent_to_name(facts, cases.example)),
        mq_say("The first is %s. %s%s", MQ_LABEL(facts, cases.example), reason, retries));
    free(reason);
    free(retries);
}

static void report_repeats(struct mq_examination *examination, const struct tally *tally)
{
    const struct mq_facts *facts = examination->facts;
    bool is_allowed = !facts->result->judgement.findings[MQ_CHECK_DUPLICATES].violations;
    mq_examination_add(
        examination, MQ_AILS_REPEATS, MQ_REMARK, tally->repeats,
        mq_say("Work on %s to %s was begun again.", MQ_MESSAGES(tally->repeats.count),
               mq_sent_to_name(facts, tally->repeats.example)),
        mq_say("Of those, %s came marked as redelivered, and %s did not.%s",
               mq_show_count(tally->repeats.count - tally->unmarked_repeats).text,
               mq_show_count(tally->unmarked_repeats).text,
               is_allowed ? " All are allowed: an acknowledgement or a confirm had not got through."
                          : ""));
}

static void count_repeats(const struct mq_facts *facts, struct tally *tallies)
{
    const struct mq_index *index = facts->index;
    MQ_EACH_ROW(first, facts->history->deliveries)
    {
        const struct mq_past_send *send =
            mq_index_send(index, mq_index_delivery(index, first)->send);
        size_t begun = 0;
        MQ_EACH_OF_COPY(row, index, index->deliveries[first].first == first ? first : 0)
        {
            const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
            begun += delivery->handed_ns != MQ_NEVER && delivery->settlement != MQ_REJECTED &&
                     !mq_index_subscription(index, delivery->subscription)->sweeps;
            if (begun == 2) {
                mq_cases_add(&tallies[send->destination].repeats, send->message);
                tallies[send->destination].unmarked_repeats += !delivery->redelivered;
                break;
            }
        }
    }
}

/* Those that another pass reports, or that lived on under another row. */
static bool is_told_elsewhere(const struct mq_facts *facts, uint32_t message, enum mq_fate fate)
{
    const struct mq_past_send *send = mq_index_send(facts->index, message);
    const struct mq_past_destination *place = mq_index_destination(facts->index, send->destination);
    uint32_t left = facts->index->messages[message].first_delivery;
    bool is_passed_on = send->origin != message;
    return mq_facts_is_reply(facts, message) ||
           (is_passed_on && (fate == MQ_FATE_ROLLED_BACK || fate == MQ_FATE_UNCONFIRMED)) ||
           (fate == MQ_FATE_LEFT_WAITING && place->kind == MQ_ADDRESS_TOPIC &&
            mq_index_subscription(facts->index, mq_index_delivery(facts->index, left)->subscription)
                ->durable);
}

/* A sender that fails over to another store sends again under the same number. */
static void find_superseded(const struct mq_facts *facts, uint8_t *is_superseded)
{
    uint32_t *lowest_later = mq_alloc(facts->history->clients.count * sizeof *lowest_later);
    for (uint32_t row = (uint32_t)facts->history->sends.count; --row > 0; mq_spill_step()) {
        const struct mq_past_send *send = mq_index_send(facts->index, row);
        uint32_t *lowest = &lowest_later[mq_history_sender_of(facts->history, row)];
        if (send->message == row && send->sequence) {
            is_superseded[row] = *lowest && *lowest <= send->sequence && send->outcome != MQ_OK;
            *lowest = *lowest ? MQ_MIN(*lowest, send->sequence) : send->sequence;
        }
    }
    free(lowest_later);
}

void mq_examine_fates(struct mq_examination *examination)
{
    const struct mq_facts *facts = examination->facts;
    const struct mq_history *history = facts->history;
    struct tally *tallies = mq_alloc(history->destinations.count * sizeof *tallies);
    uint8_t *is_superseded = mq_spill_alloc(history->sends.count);
    find_superseded(facts, is_superseded);
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_past_send *send = &history->sends.items[row];
        if (send->message != row || is_superseded[row]) {
            continue;
        }
        const struct mq_message_facts *known = &facts->index->messages[row];
        enum mq_fate fate = mq_facts_fate(facts, row);
        if (fate == MQ_FATE_DEAD_LETTERED ||
            (known->rejected && (known->dead_letter || fate != MQ_FATE_HANDLED))) {
            mq_cases_add(&tallies[send->destination].poison, row);
        } else if (fate != MQ_FATE_HANDLED && !is_told_elsewhere(facts, row, fate)) {
            mq_cases_add(&tallies[send->destination].by_fate[fate], row);
        }
    }
    count_repeats(facts, tallies);
    MQ_EACH_ROW(row, history->destinations)
    {
        report_fates(examination, row, &tallies[row]);
        if (tallies[row].poison.count) {
            report_poison(examination, tallies[row].poison);
        }
        if (tallies[row].repeats.count) {
            report_repeats(examination, &tallies[row]);
        }
    }
    mq_spill_free(is_superseded);
    free(tallies);
}
