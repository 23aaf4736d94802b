/* For each transaction that was committed or may have been, looks for one part that certainly took
 * effect and another that certainly did not. */
#include "conformance/check/checkers.h"

/* A send, or the ack of a delivery. `shown_by` is the delivery that proves its fate, if one does.
 */
struct part {
    uint32_t send, ack, shown_by;
};

struct evidence {
    struct part done, undone;
    uint32_t part_count;
};

struct pass {
    const struct mq_index *index;
    struct evidence *evidence; /* by transaction */
    int64_t *leaks_until_ns;   /* by stream */
};

/* Whether the message would have turned up by the end if it were still in that stream. */
static bool cannot_vanish(const struct pass *pass, uint32_t stream, uint32_t send)
{
    const struct mq_past_send *past = mq_index_send(pass->index, send);
    return pass->index->history->swept && past->persistent && past->expires_ns == MQ_NEVER &&
           mq_index_destination(pass->index, past->destination)->kind == MQ_ADDRESS_QUEUE &&
           past->started_ns > pass->leaks_until_ns[stream];
}

static void weigh_send(struct pass *pass, uint32_t row, uint32_t delivery)
{
    const struct mq_past_send *send = mq_index_send(pass->index, row);
    struct evidence *evidence = &pass->evidence[send->transaction];
    evidence->part_count++;
    if (delivery) {
        evidence->done = (struct part){.send = row, .shown_by = delivery};
    } else if (pass->index->messages[send->message].first_live_attempt == row &&
               cannot_vanish(pass, pass->index->queue_stream[send->destination], row)) {
        /* A later attempt could be missing merely because the first was recognised. */
        evidence->undone = (struct part){.send = row};
    }
}

static void weigh_ack(struct pass *pass, uint32_t row)
{
    const struct mq_index *index = pass->index;
    const struct mq_past_delivery *ack = mq_index_delivery(index, row);
    const struct mq_past_send *send = mq_index_send(index, ack->send);
    struct evidence *evidence = &pass->evidence[ack->transaction];
    evidence->part_count++;
    if (mq_index_is_stray(index, row)) {
        return;
    }
    const struct mq_message_facts *facts = &index->messages[send->message];
    bool only_taker =
        !facts->dead_letter && (!facts->rejected || index->history->claims.keeps_rejected);
    MQ_EACH_OF_COPY(other_row, index, index->deliveries[row].first)
    {
        const struct mq_past_delivery *other = mq_index_delivery(index, other_row);
        if (other_row == row || other->send != ack->send) {
            continue;
        }
        if (other_row > row && mq_delivery_follows(index, row, other_row)) {
            evidence->undone = (struct part){.ack = row, .shown_by = other_row};
            return;
        }
        only_taker &= !(other->settlement == MQ_ACKED && other->outcome != MQ_FAILED) &&
                      !mq_index_subscription(index, other->subscription)->immediate;
    }
    if (only_taker && !evidence->done.send &&
        cannot_vanish(pass, index->stream_of[ack->subscription], ack->send)) {
        evidence->done = (struct part){.ack = row};
    }
}

static char *describe(const struct mq_index *index, struct part part)
{
    uint32_t send = part.send ? part.send : mq_index_delivery(index, part.ack)->send;
    return mq_format("the %s of %s", part.send ? "send" : "acknowledgement",
                     mq_message_label(index->history, send).text);
}

static void prove(struct mq_proof proof, struct part part)
{
    mq_prove_send(proof, part.send);
    mq_prove_delivery(proof, part.ack);
    mq_prove_delivery(proof, part.shown_by);
    if (!part.shown_by) {
        uint32_t send = part.send ? part.send : mq_index_delivery(proof.index, part.ack)->send;
        mq_prove_absent(proof, mq_index_send(proof.index, send)->destination);
    }
}

static void judge(struct mq_judgement *judgement, uint32_t transaction,
                  const struct evidence *evidence)
{
    const struct mq_index *index = judgement->index;
    const struct mq_history *history = index->history;
    const struct mq_past_transaction *past = &history->transactions.items[transaction];
    if (past->commit_ns == MQ_NEVER || evidence->part_count < 2) {
        return;
    }
    judgement->findings[MQ_CHECK_ATOMICITY].examined++;
    if (!(evidence->done.send || evidence->done.ack) ||
        !(evidence->undone.send || evidence->undone.ack)) {
        return;
    }
    char *done = describe(index, evidence->done);
    char *undone = describe(index, evidence->undone);
    uint32_t send = evidence->undone.send ? evidence->undone.send
                                          : mq_index_delivery(index, evidence->undone.ack)->send;
    struct mq_proof proof = mq_violation(
        judgement, MQ_CHECK_ATOMICITY, send,
        "In one transaction of %s, %s took effect and %s did not.",
        history->clients.items[history->connections.items[past->connection].client].name, done,
        undone);
    prove(proof, evidence->done);
    prove(proof, evidence->undone);
    mq_prove_outage(proof, mq_index_outage(index, mq_index_send(index, send)->destination,
                                           past->commit_ns, MQ_NEVER));
    free(done);
    free(undone);
}

void mq_check_atomicity(struct mq_judgement *judgement)
{
    const struct mq_index *index = judgement->index;
    const struct mq_history *history = index->history;
    if (history->transactions.count == 1) {
        return;
    }
    struct pass pass = {
        .index = index,
        .evidence = mq_spill_alloc(history->transactions.count * sizeof *pass.evidence),
        .leaks_until_ns = mq_alloc(index->streams.count * sizeof *pass.leaks_until_ns),
    };
    uint32_t *arrival = mq_spill_alloc(history->sends.count * sizeof *arrival);
    MQ_EACH_ROW(row, index->streams)
    {
        pass.leaks_until_ns[row] = mq_stream_leaks_until_ns(index, &index->streams.items[row]);
    }
    MQ_EACH_ROW(row, history->deliveries)
    {
        uint32_t send = history->deliveries.items[row].send;
        arrival[send] = arrival[send] ? arrival[send] : row;
    }
    MQ_EACH_ROW(row, history->sends)
    {
        if (history->sends.items[row].transaction) {
            weigh_send(&pass, row, arrival[row]);
        }
    }
    MQ_EACH_ROW(row, history->deliveries)
    {
        const struct mq_past_delivery *delivery = &history->deliveries.items[row];
        if (delivery->transaction && delivery->send && delivery->settlement == MQ_ACKED) {
            weigh_ack(&pass, row);
        }
    }
    MQ_EACH_ROW(row, history->transactions)
    {
        judge(judgement, row, &pass.evidence[row]);
    }
    mq_spill_free(arrival);
    mq_spill_free(pass.evidence);
    free(pass.leaks_until_ns);
}
