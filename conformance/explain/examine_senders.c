/* Senders that were held up, by something other than a fault of their own or their broker's. */
#include "conformance/explain/examination.h"

#define HELD_UP_NS MQ_SECOND

struct hold_up {
    struct mq_cases cases; /* the example is the worst */
    int64_t longest_ns;
    struct mq_cases refusals; /* of messages that got through in the end */
};

static void add_fault(const struct mq_facts *facts, const struct mq_fault_result *fault,
                      mq_periods *periods)
{
    int64_t zero_ns = facts->history->zero_ns;
    mq_periods_add(periods, zero_ns + fault->at_ns,
                   fault->until_ns == MQ_NEVER ? facts->history->ended_ns
                                               : zero_ns + fault->until_ns);
}

/* By client; row 0 has the faults of brokers. A full disk is back-pressure, and no excuse. */
static mq_periods *find_excuses(const struct mq_facts *facts)
{
    const struct mq_history *history = facts->history;
    mq_periods *excuses = mq_alloc(history->clients.count * sizeof *excuses);
    MQ_EACH(fault, facts->result->faults)
    {
        bool is_of_broker = !fault->skipped && strcmp(fault->kind, "disk_full") != 0;
        MQ_EACH_ROW(client, history->clients)
        {
            if (!fault->skipped && mq_fault_strikes(fault, history->clients.items[client].name)) {
                add_fault(facts, fault, &excuses[client]);
                is_of_broker = false;
            }
        }
        if (is_of_broker) {
            add_fault(facts, fault, &excuses[0]);
        }
    }
    MQ_EACH(outage, facts->outages)
    {
        mq_periods_add(&excuses[0], outage->from_ns, outage->until_ns);
    }
    for (size_t client = 0; client < history->clients.count; client++) {
        mq_periods_close(&excuses[client]);
    }
    return excuses;
}

static void weigh(const struct mq_facts *facts, uint32_t row, const mq_periods *excuses,
                  struct hold_up *hold_up)
{
    const struct mq_past_send *send = mq_index_send(facts->index, row);
    const struct mq_past_connection *connection =
        &facts->history->connections.items[send->connection];
    if (send->outcome == MQ_FAILED && !send->transaction && send->message == row &&
        facts->index->messages[row].live_attempts) {
        mq_cases_add(&hold_up->refusals, row);
    }
    int64_t from_ns = MQ_MAX(send->scheduled_ns, connection->opened_ns);
    int64_t until_ns = send->transaction || send->outcome == MQ_UNASKED ? send->started_ns
                       : send->outcome == MQ_UNKNOWN ? MQ_MIN(connection->closed_ns, facts->end_ns)
                                                     : send->answered_ns;
    if (until_ns == MQ_NEVER || until_ns - from_ns < HELD_UP_NS ||
        mq_periods_within(&excuses[0], from_ns, until_ns) ||
        mq_periods_within(&excuses[connection->client], from_ns, until_ns)) {
        return;
    }
    hold_up->cases.count += send->message == row;
    if (until_ns - from_ns > hold_up->longest_ns) {
        hold_up->longest_ns = until_ns - from_ns;
        hold_up->cases.example = send->message;
    }
}

static void report(struct mq_examination *examination, const struct hold_up *hold_up)
{
    const struct mq_facts *facts = examination->facts;
    uint32_t worst = hold_up->cases.example;
    if (hold_up->cases.count) {
        mq_examination_add(
            examination, MQ_AILS_BACK_PRESSURE, MQ_PROBLEM, hold_up->cases,
            mq_say("Senders to %s were held up, probably by back-pressure.",
                   mq_sent_to_name(facts, worst)),
            mq_say("%s had no confirm a second after being due. %s, due at %s, had none for %s.",
                   MQ_MESSAGES(hold_up->cases.count), MQ_LABEL(facts, worst),
                   MQ_AT(facts, mq_index_send(facts->index, worst)->scheduled_ns),
                   MQ_FOR(hold_up->longest_ns)));
    }
    uint32_t first = hold_up->refusals.example;
    if (first) {
        mq_examination_add(examination, MQ_AILS_REFUSED, MQ_PROBLEM, hold_up->refusals,
                           mq_say("The broker refused %s to %s, which had to be sent again.",
                                  MQ_MESSAGES(hold_up->refusals.count),
                                  mq_sent_to_name(facts, first)),
                           mq_say("The first is %s, sent at %s.", MQ_LABEL(facts, first),
                                  MQ_AT(facts, mq_index_send(facts->index, first)->started_ns)));
    }
}

void mq_examine_senders(struct mq_examination *examination)
{
    const struct mq_facts *facts = examination->facts;
    const struct mq_history *history = facts->history;
    struct hold_up *hold_ups = mq_alloc(history->destinations.count * sizeof *hold_ups);
    mq_periods *excuses = find_excuses(facts);
    MQ_EACH_ROW(row, history->sends)
    {
        if (!mq_facts_is_reply(facts, row)) {
            weigh(facts, row, excuses, &hold_ups[history->sends.items[row].destination]);
        }
    }
    MQ_EACH_ROW(row, history->destinations)
    {
        report(examination, &hold_ups[row]);
    }
    for (size_t client = 0; client < history->clients.count; client++) {
        MQ_RELEASE(excuses[client]);
    }
    free(excuses);
    free(hold_ups);
}
