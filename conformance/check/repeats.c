/* Copies that arrived more than once. The order of arrival proves little by itself: a consumer that
 * was cut off can read an old delivery long after its successor got the new one. */
#include "conformance/check/checkers.h"

/* A delivery is held against this many before it, and against the first confirmed ack. */
enum { LOOK_BACK = 8 };

static bool is_confirmed_ack(const struct mq_past_delivery *delivery)
{
    return delivery->settlement == MQ_ACKED && delivery->outcome == MQ_OK;
}

static bool still_holds(const struct mq_index *index, const struct mq_past_delivery *holder,
                        const struct mq_past_delivery *other)
{
    bool gave_back = (holder->settlement == MQ_REJECTED ||
                      (holder->settlement == MQ_ACKED && holder->outcome == MQ_FAILED)) &&
                     holder->settled_ns <= other->received_ns;
    return !gave_back && (holder->subscription == other->subscription ||
                          mq_index_alive_until(index, holder->subscription) > other->received_ns);
}

/* The mark warns an application. What only sat in a library's buffer gives no cause for it. */
static bool lacks_mark(const struct mq_past_delivery *earlier, const struct mq_past_delivery *later)
{
    return earlier->handed_ns != MQ_NEVER && !later->redelivered;
}

static void report(struct mq_judgement *judgement, uint32_t first, uint32_t second,
                   bool outage_explains, const char *why)
{
    const struct mq_index *index = judgement->index;
    const struct mq_past_delivery *a = mq_index_delivery(index, first);
    const struct mq_past_delivery *b = mq_index_delivery(index, second);
    const struct mq_past_send *send = mq_index_send(index, a->send);
    int64_t since_ns =
        a->send == b->send ? a->received_ns : mq_index_send(index, send->message)->started_ns;
    const struct mq_past_outage *outage =
        mq_index_outage(index, send->destination, since_ns, b->received_ns);
    struct mq_proof proof = mq_violation(
        judgement, outage && outage_explains ? MQ_CHECK_DURABILITY : MQ_CHECK_DUPLICATES, a->send,
        "%s came again, to %s, %s.", mq_message_label(index->history, a->send).text,
        mq_receiver_name(index, b->subscription), why);
    if (a->send != b->send) {
        mq_prove_send(proof, a->send);
        mq_prove_send(proof, b->send);
    }
    mq_prove_delivery(proof, first);
    mq_prove_outage(proof, outage);
    mq_prove_delivery(proof, second);
    if (!is_confirmed_ack(a) && a->subscription != b->subscription && still_holds(index, a, b)) {
        mq_prove_alive(proof, a->subscription);
    }
}

/* False if the pair is a violation. */
static bool judge_pair(struct mq_judgement *judgement, uint32_t first, uint32_t second)
{
    const struct mq_index *index = judgement->index;
    const struct mq_past_delivery *a = mq_index_delivery(index, first);
    const struct mq_past_delivery *b = mq_index_delivery(index, second);
    bool follows = mq_delivery_follows(index, first, second);
    if (a->send != b->send) {
        if (mq_index_may_repeat(index, mq_index_send(index, a->send)->message, b->received_ns)) {
            return true;
        }
        report(judgement, first, second, true, "because the broker stored its resend as well");
    } else if (follows && is_confirmed_ack(a)) {
        report(judgement, first, second, true,
               "after the broker had confirmed its acknowledgement");
    } else if (follows && still_holds(index, a, b)) {
        report(judgement, first, second, false, "while the first receiver still had it");
    } else if (lacks_mark(a, b) && (follows || lacks_mark(b, a))) {
        report(judgement, first, second, false, "without the mark of a redelivery");
    } else {
        return true;
    }
    return false;
}

static void check_copy(struct mq_judgement *judgement, uint32_t first)
{
    const struct mq_index *index = judgement->index;
    uint32_t recent[LOOK_BACK] = {0};
    uint32_t acked = 0;
    size_t count = 0;
    MQ_EACH_OF_COPY(row, index, first)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        bool legal = !acked || judge_pair(judgement, acked, row);
        bool seen_this_send = false;
        for (size_t i = 0; i < MQ_MIN(count, LOOK_BACK) && legal; i++) {
            legal = recent[i] == acked || judge_pair(judgement, recent[i], row);
            seen_this_send |= mq_index_delivery(index, recent[i])->send == delivery->send;
        }
        if (count && legal) {
            judgement->allowed[seen_this_send ? MQ_REPEATED_UNACKED : MQ_REPEATED_RESENT]++;
        }
        acked = !acked && is_confirmed_ack(delivery) ? row : acked;
        recent[count++ % LOOK_BACK] = row;
    }
    const struct mq_past_delivery *consumed = mq_index_delivery(index, acked);
    const struct mq_past_send *send = mq_index_send(index, consumed->send);
    uint32_t dead = index->messages[send->message].dead_letter;
    if (acked && dead && !mq_index_is_stray(index, acked) &&
        mq_index_delivery(index, dead)->send == consumed->send &&
        mq_index_destination(index, send->destination)->kind == MQ_ADDRESS_QUEUE) {
        report(judgement, acked, dead, true,
               "as a dead letter, although its acknowledgement was confirmed");
    }
}

void mq_check_repeats(struct mq_judgement *judgement)
{
    const struct mq_index *index = judgement->index;
    MQ_EACH_ROW(row, index->history->deliveries)
    {
        const struct mq_past_send *send = mq_index_send(index, mq_index_delivery(index, row)->send);
        if (send->message && index->deliveries[row].first == row &&
            !mq_index_may_have_twins(index, row)) {
            judgement->findings[MQ_CHECK_DUPLICATES].examined++;
            check_copy(judgement, row);
        }
    }
}
