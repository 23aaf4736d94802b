#include "reports/replay_life.h"

const char *const mq_move_names[] = {
    "connect", "subscribe", "leave",  "disconnect", "send",   "resend", "confirm", "refuse",
    "doubt",   "receive",   "hand",   "take",       "ack",    "reject", "find",    "store",
    "copy",    "release",   "return", "bury",       "expire", "drop",   "lose",    "miss",
};

const char *const mq_nuance_names[] = {
    "",         "transaction", "redelivered", "replayed", "unmarked", "unanswered",
    "in_doubt", "outage",      "prefetch",    "rejected", "expired",  "unswept",
};

struct resend {
    uint32_t message, row;
};

typedef MQ_TABLE(struct resend) resend_table;

struct listener {
    uint32_t first_ordinal, stream;
};

/* The streams that a topic fills. Only those that are current are asked about a message, so that
 * subscribers which come and go do not make the walk quadratic. */
struct audience {
    MQ_ARRAY(struct listener) all;
    size_t admitted;
    mq_rows current;
};

struct walk {
    struct mq_replay_stage *stage;
    const struct mq_index *index;
    int64_t until_ns; /* on the history's clock */
    mq_life_visitor *visit;
    void *context;
    struct mq_life life;
};

static void flush(struct walk *walk)
{
    if (walk->life.moves.count) {
        walk->visit(walk->context, &walk->life.moves);
    }
    walk->life.moves.count = 0;
}

static void add_presence(struct walk *walk, int64_t time_ns, struct mq_move move)
{
    if (time_ns != MQ_NEVER && walk->stage->party_of[move.client]) {
        move.time_ns = time_ns - walk->index->history->zero_ns;
        move.order = move.kind;
        move.count = 1;
        MQ_PUSH(walk->life.moves) = move;
        flush(walk);
    }
}

static void walk_presence(struct walk *walk)
{
    const struct mq_history *history = walk->index->history;
    MQ_EACH_ROW(row, history->connections)
    {
        const struct mq_past_connection *past = &history->connections.items[row];
        uint16_t place = mq_replay_place(MQ_AT_ONLINE, walk->stage->party_of[past->client],
                                         mq_replay_broker(walk->stage, past->broker));
        /* A log need not say when a connection began. */
        add_presence(
            walk, past->opened_ns ? past->opened_ns : history->zero_ns,
            (struct mq_move){.kind = MQ_MOVE_CONNECT, .client = past->client, .to = place});
        add_presence(
            walk, past->closed_ns,
            (struct mq_move){.kind = MQ_MOVE_DISCONNECT, .client = past->client, .from = place});
    }
    MQ_EACH_ROW(row, history->subscriptions)
    {
        const struct mq_past_subscription *past = &history->subscriptions.items[row];
        const struct mq_past_connection *connection = mq_history_connection_of(history, row);
        uint16_t place =
            mq_replay_place(MQ_AT_SUBSCRIBED, walk->stage->party_of[connection->client],
                            walk->stage->spot_of[past->destination]);
        struct mq_move move = {.client = connection->client, .destination = past->destination};
        if (!past->sweeps) {
            move.kind = MQ_MOVE_SUBSCRIBE, move.to = place;
            add_presence(walk, past->started_ns, move);
            move.kind = MQ_MOVE_LEAVE, move.from = place, move.to = MQ_AT_NOWHERE;
            add_presence(walk, MQ_MIN(past->leave_started_ns, connection->closed_ns), move);
        }
    }
}

static int compare_pairs(const void *one, const void *other)
{
    const uint32_t *a = one;
    const uint32_t *b = other;
    int at = a[0] == b[0];
    return (a[at] > b[at]) - (a[at] < b[at]);
}

/* Sorted by message. It reads on for as long as a message that is walked may still be resent. */
static resend_table find_resends(const struct walk *walk)
{
    resend_table resends = {0};
    const struct mq_history *history = walk->index->history;
    int64_t horizon_ns = walk->until_ns;
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_past_send *send = &history->sends.items[row];
        if (send->started_ns > horizon_ns) {
            break;
        }
        if (send->message != row) {
            MQ_PUSH(resends) = (struct resend){send->message, row};
        } else if (send->started_ns <= walk->until_ns && send->outcome != MQ_OK &&
                   send->outcome != MQ_UNASKED) {
            horizon_ns = MQ_MAX(horizon_ns, walk->index->messages[row].confirmed_ns);
        }
    }
    MQ_SORT(resends, compare_pairs);
    return resends;
}

static bool outlasts_connections(const struct mq_index *index, const struct mq_stream_facts *stream)
{
    return index->queue_stream[stream->destination] ||
           mq_index_subscription(index, stream->subscriptions.items[0])->durable;
}

static struct audience *gather_audiences(const struct mq_index *index)
{
    struct audience *audiences = mq_alloc(index->history->destinations.count * sizeof *audiences);
    MQ_EACH_ROW(row, index->streams)
    {
        const struct mq_stream_facts *stream = &index->streams.items[row];
        uint32_t source = mq_index_source(index, stream->destination);
        if (!index->queue_stream[source] && stream->subscriptions.count) {
            MQ_PUSH(audiences[source].all) = (struct listener){
                outlasts_connections(index, stream) ? 0 : stream->first_ordinal, row};
        }
    }
    MQ_EACH_ROW(row, index->history->destinations)
    {
        MQ_SORT(audiences[row].all, compare_pairs);
    }
    return audiences;
}

static void advance(struct audience *audience, const struct mq_index *index, uint32_t ordinal)
{
    while (audience->admitted < audience->all.count &&
           audience->all.items[audience->admitted].first_ordinal <= ordinal) {
        MQ_PUSH(audience->current) = audience->all.items[audience->admitted++].stream;
    }
    size_t kept = 0;
    MQ_EACH(row, audience->current)
    {
        const struct mq_stream_facts *stream = &index->streams.items[*row];
        if (outlasts_connections(index, stream) ||
            ordinal - stream->first_ordinal < stream->copies.count) {
            audience->current.items[kept++] = *row;
        }
    }
    audience->current.count = kept;
}

static void walk_messages(struct walk *walk)
{
    const struct mq_history *history = walk->index->history;
    resend_table resends = find_resends(walk);
    struct audience *audiences = gather_audiences(walk->index);
    mq_rows attempts = {0};
    size_t next = 0;
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_past_send *send = &history->sends.items[row];
        if (send->started_ns > walk->until_ns) {
            break;
        }
        if (send->message != row) {
            continue;
        }
        attempts.count = 0;
        MQ_PUSH(attempts) = row;
        for (; next < resends.count && resends.items[next].message <= row; next++) {
            MQ_PUSH(attempts) = resends.items[next].row;
        }
        struct audience *audience = &audiences[send->destination];
        advance(audience, walk->index, walk->index->messages[row].ordinal);
        mq_life_trace(&walk->life, &attempts, &audience->current);
        flush(walk);
    }
    MQ_EACH_ROW(row, history->destinations)
    {
        MQ_RELEASE(audiences[row].all);
        MQ_RELEASE(audiences[row].current);
    }
    free(audiences);
    MQ_RELEASE(attempts);
    MQ_RELEASE(resends);
}

static void walk_phantoms(struct walk *walk)
{
    MQ_EACH_ROW(row, walk->index->history->deliveries)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(walk->index, row);
        if (delivery->received_ns > walk->until_ns) {
            break;
        }
        if (!delivery->send) {
            mq_life_trace_phantom(&walk->life, row);
            flush(walk);
        }
    }
}

void mq_replay_walk(struct mq_replay_stage *stage, int64_t until_ns, mq_life_visitor *visit,
                    void *context)
{
    struct walk walk = {
        .stage = stage,
        .index = stage->index,
        .until_ns = until_ns == MQ_NEVER ? MQ_NEVER : until_ns + stage->index->history->zero_ns,
        .visit = visit,
        .context = context,
        .life = {.stage = stage},
    };
    walk_presence(&walk);
    walk_messages(&walk);
    walk_phantoms(&walk);
    MQ_RELEASE(walk.life.moves);
    MQ_RELEASE(walk.life.copies);
}
