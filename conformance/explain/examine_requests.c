/* Replies that their requester never took, and requests that timed out. */
#include "conformance/explain/examination.h"

struct requester {
    struct mq_cases unanswered;
    uint32_t slowest_reply;
    int64_t slowest_ns;
};

/* The delivery that gave a reply to the client that had asked, or 0. */
static uint32_t claim_of(const struct mq_facts *facts, uint32_t reply)
{
    const struct mq_index *index = facts->index;
    uint32_t asker = mq_history_sender_of(facts->history, mq_index_send(index, reply)->correlation);
    MQ_EACH_OF_COPY(row, index, index->messages[reply].first_delivery)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        if (delivery->handed_ns != MQ_NEVER &&
            mq_history_connection_of(facts->history, delivery->subscription)->client == asker) {
            return row;
        }
    }
    return 0;
}

static void report_unclaimed(struct mq_examination *examination, struct mq_cases cases)
{
    const struct mq_facts *facts = examination->facts;
    const struct mq_past_send *reply = mq_index_send(facts->index, cases.example);
    enum mq_fate fate = mq_facts_fate(facts, cases.example);
    bool is_temporary =
        mq_index_destination(facts->index, reply->destination)->kind == MQ_ADDRESS_TEMPORARY;
    mq_examination_add(
        examination, MQ_AILS_UNCLAIMED_REPLIES, MQ_PROBLEM, cases,
        mq_say("%s %s never claimed by the requester.", mq_show_count(cases.count).text,
               cases.count == 1 ? "reply was" : "replies were"),
        mq_say("The first is %s, the answer to %s, sent to %s at %s. %s.",
               MQ_LABEL(facts, cases.example), MQ_LABEL(facts, reply->correlation),
               mq_sent_to_name(facts, cases.example), MQ_AT(facts, reply->started_ns),
               fate == MQ_FATE_HANDLED ? "Another client took it"
               : is_temporary ? "That queue was temporary, and had probably gone with its owner's "
                                "connection"
               : facts->index->messages[cases.example].first_delivery
                   ? "It was still there at the end"
                   : "Nobody received it"));
}

/* A request that timed out and was answered all the same had its reply too late. */
static void report_timeouts(struct mq_examination *examination, const struct requester *requesters)
{
    const struct mq_facts *facts = examination->facts;
    struct mq_cases unanswered = {0};
    struct mq_cases late = {0};
    int64_t slowest_ns = 0;
    MQ_EACH_ROW(client, facts->history->clients)
    {
        const struct requester *requester = &requesters[client];
        uint64_t timeouts = facts->history->clients.items[client].timeouts;
        uint64_t silent = MQ_MIN(timeouts, requester->unanswered.count);
        unanswered.example = unanswered.count ? unanswered.example : requester->unanswered.example;
        unanswered.count += silent;
        late.count += requester->slowest_reply ? timeouts - silent : 0;
        if (timeouts > silent && requester->slowest_ns > slowest_ns) {
            slowest_ns = requester->slowest_ns;
            late.example = mq_index_send(facts->index, requester->slowest_reply)->correlation;
        }
    }
    if (unanswered.count) {
        mq_examination_add(examination, MQ_AILS_REQUEST_TIMEOUTS, MQ_PROBLEM, unanswered,
                           mq_say("%s timed out with no reply.",
                                  mq_phrase_count(unanswered.count, "request").text),
                           mq_say("The first without one is %s, to %s.",
                                  MQ_LABEL(facts, unanswered.example),
                                  mq_sent_to_name(facts, unanswered.example)));
    }
    if (late.example) {
        mq_examination_add(examination, MQ_AILS_UNCLAIMED_REPLIES, MQ_PROBLEM, late,
                           mq_say("%s timed out, with the reply coming too late to be claimed.",
                                  mq_phrase_count(late.count, "request").text),
                           mq_say("The slowest, %s, was answered after %s.",
                                  MQ_LABEL(facts, late.example), MQ_FOR(slowest_ns)));
    }
}

void mq_examine_requests(struct mq_examination *examination)
{
    const struct mq_facts *facts = examination->facts;
    const struct mq_history *history = facts->history;
    struct requester *requesters = mq_alloc(history->clients.count * sizeof *requesters);
    uint8_t *is_answered = mq_spill_alloc(history->sends.count);
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_past_send *send = &history->sends.items[row];
        uint32_t claim = mq_facts_is_reply(facts, row) ? claim_of(facts, send->message) : 0;
        if (claim) {
            struct requester *asker = &requesters[mq_history_sender_of(history, send->correlation)];
            int64_t took_ns = history->deliveries.items[claim].handed_ns -
                              history->sends.items[send->correlation].started_ns;
            is_answered[send->correlation] = true;
            asker->slowest_reply = took_ns > asker->slowest_ns ? row : asker->slowest_reply;
            asker->slowest_ns = MQ_MAX(asker->slowest_ns, took_ns);
        }
    }
    struct mq_cases unclaimed = {0};
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_past_send *send = &history->sends.items[row];
        if (send->message != row) {
            continue;
        }
        if (send->reply_to && send->origin == row && !is_answered[row]) {
            mq_cases_add(&requesters[mq_history_sender_of(history, row)].unanswered, row);
        } else if (mq_facts_is_reply(facts, row) && !is_answered[send->correlation] &&
                   mq_facts_fate(facts, row) != MQ_FATE_ROLLED_BACK) {
            mq_cases_add(&unclaimed, row);
        }
    }
    if (unclaimed.count) {
        report_unclaimed(examination, unclaimed);
    }
    report_timeouts(examination, requesters);
    mq_spill_free(is_answered);
    free(requesters);
}
