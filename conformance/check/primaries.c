/* One broker at a time may write to a store, and a connection ends with its broker's turn. So of
 * two connections to different brokers of one store, one had begun all its confirmed writes before
 * the other learned of its first. */
#include "conformance/check/checkers.h"

/* A confirmed send or ack that the broker cannot have confirmed without its store. */
struct write {
    uint32_t send, ack; /* one of the two */
    int64_t at_ns;
};

/* Of one connection. */
struct writer {
    uint32_t broker, store;
    struct write first_answered, last_started;
};

/* The writer that started a write last, and the same among those of the other brokers. */
struct latest {
    struct mq_map_node in_map; /* by store */
    const struct writer *best, *rival;
};

typedef MQ_ARRAY(const struct writer *) writers;

static bool has_standbys(const struct mq_history *history)
{
    MQ_EACH(connection, history->connections)
    {
        if (connection->broker != connection->store) {
            return true;
        }
    }
    return false;
}

static bool is_stored(const struct mq_index *index, const struct mq_past_send *send)
{
    return send->persistent && send->expires_ns == MQ_NEVER &&
           mq_index_destination(index, send->destination)->kind == MQ_ADDRESS_QUEUE;
}

static bool has_written(const struct writer *writer)
{
    return writer->last_started.send || writer->last_started.ack;
}

static void note_write(struct writer *writer, struct write started, int64_t answered_ns)
{
    if (!has_written(writer) || answered_ns < writer->first_answered.at_ns) {
        writer->first_answered = (struct write){started.send, started.ack, answered_ns};
    }
    if (started.at_ns >= writer->last_started.at_ns) {
        writer->last_started = started;
    }
}

static void find_writes(const struct mq_index *index, struct writer *by_connection)
{
    MQ_EACH_ROW(row, index->history->sends)
    {
        /* A resend may be confirmed on the strength of its first attempt. */
        const struct mq_past_send *send = mq_index_send(index, row);
        if (send->outcome == MQ_OK && send->message == row && is_stored(index, send)) {
            note_write(&by_connection[send->connection], (struct write){row, 0, send->started_ns},
                       send->answered_ns);
        }
    }
    MQ_EACH_ROW(row, index->history->deliveries)
    {
        const struct mq_past_delivery *ack = mq_index_delivery(index, row);
        if (ack->settlement == MQ_ACKED && ack->outcome == MQ_OK && ack->settled_ns != MQ_NEVER &&
            is_stored(index, mq_index_send(index, ack->send))) {
            note_write(&by_connection[mq_index_subscription(index, ack->subscription)->connection],
                       (struct write){0, row, ack->settled_ns}, ack->answered_ns);
        }
    }
}

static int compare_first_answers(const void *left, const void *right)
{
    const struct writer *a = *(const struct writer *const *)left;
    const struct writer *b = *(const struct writer *const *)right;
    int order = MQ_COMPARE(a->first_answered.at_ns, b->first_answered.at_ns);
    return order ? order : MQ_COMPARE(a, b);
}

static int compare_last_starts(const void *left, const void *right)
{
    const struct writer *a = *(const struct writer *const *)left;
    const struct writer *b = *(const struct writer *const *)right;
    int order = MQ_COMPARE(a->last_started.at_ns, b->last_started.at_ns);
    return order ? order : MQ_COMPARE(a, b);
}

static bool outlasts(const struct writer *writer, const struct writer *other)
{
    return !other || writer->last_started.at_ns > other->last_started.at_ns;
}

static void enter(struct latest *latest, const struct writer *writer)
{
    bool is_rival = latest->best && latest->best->broker != writer->broker;
    if (outlasts(writer, latest->best)) {
        latest->rival = is_rival ? latest->best : latest->rival;
        latest->best = writer;
    } else if (is_rival && outlasts(writer, latest->rival)) {
        latest->rival = writer;
    }
}

static uint32_t message_of(const struct mq_index *index, struct write write)
{
    return write.send ? write.send : mq_index_delivery(index, write.ack)->send;
}

static void report(struct mq_judgement *judgement, const struct writer *deposed,
                   const struct writer *successor)
{
    const struct mq_index *index = judgement->index;
    uint32_t late = message_of(index, deposed->last_started);
    struct mq_proof proof = mq_violation(
        judgement, MQ_CHECK_DURABILITY, late,
        "Two brokers of one store were confirming at once: one confirmed the %s of %s, which "
        "began after the other had taken over and confirmed the %s of %s.",
        deposed->last_started.send ? "send" : "acknowledgement",
        mq_message_label(index->history, late).text,
        successor->first_answered.send ? "send" : "acknowledgement",
        mq_message_label(index->history, message_of(index, successor->first_answered)).text);
    const struct write steps[] = {deposed->first_answered, successor->first_answered,
                                  successor->last_started, deposed->last_started};
    for (size_t i = 0; i < MQ_COUNT(steps); i++) {
        mq_prove_send(proof, steps[i].send);
        mq_prove_delivery(proof, steps[i].ack);
    }
}

/* Holds each writer against those that had been answered before it started its last write. */
static void find_overlaps(struct mq_judgement *judgement, writers by_answer, writers by_start)
{
    struct mq_map stores = {0};
    size_t entered = 0;
    MQ_EACH(each, by_start)
    {
        const struct writer *writer = *each;
        while (entered < by_answer.count &&
               by_answer.items[entered]->first_answered.at_ns < writer->last_started.at_ns) {
            const struct writer *next = by_answer.items[entered++];
            enter(mq_map_obtain(&stores, MQ_KEY(next->store), sizeof(struct latest)), next);
        }
        const struct latest *latest = mq_map_obtain(&stores, MQ_KEY(writer->store), sizeof *latest);
        const struct writer *other =
            latest->best && latest->best->broker == writer->broker ? latest->rival : latest->best;
        judgement->findings[MQ_CHECK_DURABILITY].examined += other != NULL;
        if (other && other->last_started.at_ns > writer->first_answered.at_ns) {
            bool came_first = other->first_answered.at_ns <= writer->first_answered.at_ns;
            report(judgement, came_first ? other : writer, came_first ? writer : other);
        }
    }
    mq_map_clear(&stores);
}

void mq_check_primaries(struct mq_judgement *judgement)
{
    const struct mq_history *history = judgement->index->history;
    if (!has_standbys(history)) {
        return;
    }
    struct writer *by_connection = mq_alloc(history->connections.count * sizeof *by_connection);
    writers by_answer = {0};
    writers by_start = {0};
    find_writes(judgement->index, by_connection);
    MQ_EACH_ROW(row, history->connections)
    {
        struct writer *writer = &by_connection[row];
        writer->broker = history->connections.items[row].broker;
        writer->store = history->connections.items[row].store;
        if (has_written(writer)) {
            MQ_PUSH(by_answer) = writer;
            MQ_PUSH(by_start) = writer;
        }
    }
    MQ_SORT(by_answer, compare_first_answers);
    MQ_SORT(by_start, compare_last_starts);
    find_overlaps(judgement, by_answer, by_start);
    MQ_RELEASE(by_answer);
    MQ_RELEASE(by_start);
    free(by_connection);
}
