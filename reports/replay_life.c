#include "reports/replay_life.h"

static void note(const struct mq_token *token, int64_t time_ns, enum mq_move_kind kind,
                 enum mq_nuance nuance, uint16_t to)
{
    struct mq_life *life = token->life;
    struct mq_move made = {
        .time_ns = time_ns - life->stage->index->history->zero_ns,
        .message = life->message,
        .order = (uint32_t)life->moves.count,
        .token = token->number,
        .client = token->client,
        .destination = token->destination,
        .count = 1,
        .from = token->place,
        .to = to,
        .kind = (uint8_t)kind,
        .nuance = (uint8_t)nuance,
    };
    made.leads = kind == MQ_MOVE_CONFIRM ? MQ_LAST(life->moves).time_ns < made.time_ns
                                         : kind == MQ_MOVE_COPY && life->led_ns == made.time_ns;
    life->led_ns = made.leads ? made.time_ns : life->led_ns;
    MQ_PUSH(life->moves) = made;
}

/* A token's moves keep their order even if a log's clocks disagree. */
static void move(struct mq_token *token, int64_t time_ns, enum mq_move_kind kind,
                 enum mq_nuance nuance, uint16_t to)
{
    token->since_ns = MQ_MAX(token->since_ns, time_ns);
    note(token, token->since_ns, kind, nuance, to);
    token->place = to;
}

static struct mq_token new_token(struct mq_life *life, uint32_t destination)
{
    return (struct mq_token){.life = life,
                             .number = life->token_count++,
                             .destination = destination,
                             .since_ns = INT64_MIN};
}

static uint16_t bin(enum mq_place_role role)
{
    return mq_replay_place(role, 0, 0);
}

static uint32_t subscriber_of(const struct mq_index *index, const struct mq_stream_facts *stream)
{
    return mq_index_destination(index, stream->destination)->kind == MQ_ADDRESS_TOPIC
               ? mq_history_connection_of(index->history, stream->subscriptions.items[0])->client
               : 0;
}

static uint16_t waiting_place(const struct mq_replay_stage *stage,
                              const struct mq_stream_facts *stream)
{
    return mq_replay_place(MQ_AT_WAITING, stage->party_of[subscriber_of(stage->index, stream)],
                           stage->spot_of[stream->destination]);
}

static int64_t subscription_end_ns(const struct mq_index *index, uint32_t subscription)
{
    return MQ_MIN(mq_history_connection_of(index->history, subscription)->closed_ns,
                  mq_index_subscription(index, subscription)->leave_confirmed_ns);
}

/* From its arrival at a consumer until that has no more to do with it. */
static void trace_holding(struct mq_token *token, uint32_t row, uint16_t waiting)
{
    const struct mq_index *index = token->life->stage->index;
    const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
    const struct mq_past_delivery *next = mq_index_delivery(index, index->deliveries[row].next);
    unsigned party = token->life->stage->party_of[token->client];
    uint16_t held = mq_replay_place(MQ_AT_HELD, party, 0);
    uint16_t done = mq_replay_place(MQ_AT_DONE, party, 0);
    int64_t end_ns = subscription_end_ns(index, delivery->subscription);
    int64_t next_ns = index->deliveries[row].next ? next->received_ns : MQ_NEVER;
    bool is_repeat = index->deliveries[row].first != row && token->life->message;
    move(token, delivery->received_ns, MQ_MOVE_RECEIVE,
         delivery->replayed      ? MQ_REPLAYED
         : delivery->redelivered ? MQ_REDELIVERED
         : is_repeat             ? MQ_UNMARKED
                                 : MQ_PLAINLY,
         held);
    if (mq_index_subscription(index, delivery->subscription)->immediate) {
        if (delivery->handed_ns != MQ_NEVER) {
            move(token, delivery->handed_ns, MQ_MOVE_TAKE, MQ_PLAINLY, done);
        } else if (end_ns != MQ_NEVER) {
            move(token, end_ns, MQ_MOVE_LOSE, MQ_IN_PREFETCH, bin(MQ_AT_LOST));
        }
        return;
    }
    if (delivery->handed_ns != MQ_NEVER) {
        move(token, delivery->handed_ns, MQ_MOVE_HAND, MQ_PLAINLY,
             mq_replay_place(MQ_AT_WORKING, party, 0));
    }
    bool is_answered = delivery->outcome == MQ_OK || delivery->outcome == MQ_FAILED;
    enum mq_nuance nuance = delivery->transaction ? MQ_IN_TRANSACTION : MQ_PLAINLY;
    int64_t settled_ns =
        delivery->transaction && is_answered ? delivery->answered_ns : delivery->settled_ns;
    if (delivery->settlement == MQ_ACKED && delivery->outcome != MQ_FAILED) {
        move(token, settled_ns, MQ_MOVE_ACK,
             delivery->outcome != MQ_UNKNOWN ? nuance
             : delivery->transaction         ? MQ_COMMIT_UNANSWERED
                                             : MQ_UNANSWERED,
             done);
        if (delivery->outcome != MQ_OK && next_ns != MQ_NEVER && settled_ns <= next_ns) {
            move(token, MQ_MIN(end_ns, next_ns), MQ_MOVE_RETURN, MQ_UNANSWERED, waiting);
        }
    } else if (delivery->settlement == MQ_REJECTED ||
               (delivery->settlement == MQ_ACKED && delivery->transaction)) {
        token->was_rejected = delivery->settlement == MQ_REJECTED;
        move(token, settled_ns, MQ_MOVE_REJECT, nuance,
             next->replayed         ? held
             : settled_ns > next_ns ? MQ_AT_NOWHERE
                                    : waiting);
    } else if (end_ns != MQ_NEVER) {
        /* If another consumer has it by then, this token was only a stale copy. */
        move(token, end_ns, MQ_MOVE_RETURN, MQ_PLAINLY, end_ns > next_ns ? MQ_AT_NOWHERE : waiting);
    }
}

static void trace_deliveries(struct mq_token *token, uint32_t first, uint16_t waiting)
{
    const struct mq_index *index = token->life->stage->index;
    MQ_EACH_OF_COPY(row, index, first)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        mq_spill_step();
        if ((token->place != waiting && !delivery->replayed) || token->was_found) {
            *token = new_token(token->life, token->destination);
        }
        token->was_rejected = false;
        token->was_found = mq_index_subscription(index, delivery->subscription)->sweeps;
        token->client = mq_history_connection_of(index->history, delivery->subscription)->client;
        if (token->was_found) {
            token->client = 0;
            move(token, delivery->received_ns, MQ_MOVE_FIND, MQ_PLAINLY, waiting);
        } else {
            trace_holding(token, row, waiting);
        }
    }
}

/* The token leaves for the queue where the message turned up, and goes on from there. */
static void bury(struct mq_token *token, int64_t time_ns, enum mq_nuance nuance)
{
    struct mq_life *life = token->life;
    const struct mq_index *index = life->stage->index;
    uint32_t first = index->messages[life->message].dead_letter;
    const struct mq_past_delivery *delivery = mq_index_delivery(index, first);
    const struct mq_stream_facts *stream = mq_index_stream(index, delivery->subscription);
    uint16_t waiting = waiting_place(life->stage, stream);
    token->destination = stream->destination;
    move(token, MQ_MIN(time_ns, delivery->received_ns), MQ_MOVE_BURY, nuance,
         life->dead_letter ? waiting : MQ_AT_NOWHERE);
    trace_deliveries(token, life->dead_letter, waiting);
    life->dead_letter = 0;
}

/* What became of a token that was last known to wait in a stream. */
static void trace_end(struct mq_token *token, const struct mq_stream_facts *stream)
{
    const struct mq_index *index = token->life->stage->index;
    const struct mq_history *history = index->history;
    uint32_t message = token->life->message;
    const struct mq_past_destination *destination = mq_index_destination(index, token->destination);
    uint32_t last = stream->subscriptions.count ? MQ_LAST(stream->subscriptions) : 0;
    bool lasts = destination->kind == MQ_ADDRESS_QUEUE ||
                 mq_index_subscription(index, last)->durable || !last;
    int64_t expiry_ns = mq_index_earliest_expiry_ns(index, message);
    const struct mq_past_outage *outage =
        mq_index_outage(index, token->destination, token->since_ns, MQ_NEVER);
    /* A persistent message should outlive an outage, so its expiry is the likelier end. */
    bool expires =
        expiry_ns <= history->ended_ns &&
        (!outage || mq_index_send(index, message)->persistent || expiry_ns <= outage->started_ns);
    token->client = subscriber_of(index, stream);
    if (index->messages[message].dead_letter && token->was_rejected) {
        bury(token, token->since_ns, MQ_AFTER_REJECT);
    } else if (index->messages[message].dead_letter) {
        bury(token, expiry_ns, expiry_ns <= history->ended_ns ? MQ_AFTER_EXPIRY : MQ_PLAINLY);
    } else if (!lasts && !expires && subscription_end_ns(index, last) != MQ_NEVER &&
               !token->was_rejected) {
        move(token, subscription_end_ns(index, last), MQ_MOVE_DROP, MQ_PLAINLY, bin(MQ_AT_DROPPED));
    } else if (expires) {
        move(token, expiry_ns, MQ_MOVE_EXPIRE, MQ_PLAINLY, bin(MQ_AT_EXPIRED));
    } else if (!history->swept) {
        move(token, history->ended_ns, MQ_MOVE_MISS, MQ_UNSWEPT, token->place);
    } else if (token->was_rejected &&
               (!history->claims.keeps_rejected || !destination->dead_letter || !lasts)) {
        move(token, token->since_ns, MQ_MOVE_DROP, MQ_AFTER_REJECT, bin(MQ_AT_DROPPED));
    } else {
        move(token, outage ? outage->started_ns : history->ended_ns, MQ_MOVE_LOSE,
             outage ? MQ_IN_OUTAGE : MQ_PLAINLY, bin(MQ_AT_LOST));
    }
}

static void trace_copy(struct mq_token token, const struct mq_stream_facts *stream)
{
    const struct mq_replay_stage *stage = token.life->stage;
    uint16_t waiting = waiting_place(stage, stream);
    trace_deliveries(&token, mq_index_copy(stage->index, stream, token.life->message), waiting);
    if (token.place == waiting && !token.was_found) {
        trace_end(&token, stream);
    }
}

/* Whether a subscription or a virtual topic's queue had a copy, or was certainly owed one. */
static bool has_copy(const struct mq_index *index, const struct mq_stream_facts *stream,
                     uint32_t message)
{
    if (mq_index_copy(index, stream, message)) {
        return true;
    }
    const struct mq_past_send *send = mq_index_send(index, message);
    uint32_t row = stream->subscriptions.items[0];
    const struct mq_past_subscription *first = mq_index_subscription(index, row);
    bool is_queue = stream->destination != send->destination;
    int64_t known_ns = mq_index_known_since_ns(index, row, mq_index_sent_at(index, message));
    return index->messages[message].confirmed_ns != MQ_NEVER && send->started_ns > known_ns &&
           (is_queue || (first->durable && send->persistent &&
                         mq_index_selects(index, row, message) == MQ_YES));
}

/* When the broker certainly had it; MQ_NEVER if nothing shows that it ever did. */
static int64_t arrival_ns(const struct mq_index *index, uint32_t message)
{
    const struct mq_message_facts *facts = &index->messages[message];
    const struct mq_past_send *send = mq_index_send(index, facts->first_live_attempt);
    if (!facts->first_delivery || !facts->live_attempts) {
        return facts->confirmed_ns;
    }
    int64_t taken_ns = facts->confirmed_ns != MQ_NEVER ? facts->confirmed_ns
                       : send->outcome == MQ_UNASKED
                           ? send->started_ns
                           : index->history->connections.items[send->connection].closed_ns;
    return MQ_MIN(taken_ns, mq_index_delivery(index, facts->first_delivery)->received_ns);
}

/* Takes the token from its sender to `target`, and returns false if it never got there. */
static bool trace_sending(struct mq_token *token, const mq_rows *attempts, uint16_t target)
{
    const struct mq_replay_stage *stage = token->life->stage;
    const struct mq_history *history = stage->index->history;
    const struct mq_message_facts *facts = &stage->index->messages[token->life->message];
    int64_t arrived_ns = arrival_ns(stage->index, token->life->message);
    int64_t last_ns = 0;
    unsigned party = stage->party_of[token->client];
    token->place = mq_replay_place(MQ_AT_SOURCE, party, stage->spot_of[token->destination]);
    MQ_EACH(row, *attempts)
    {
        const struct mq_past_send *send = mq_index_send(stage->index, *row);
        enum mq_nuance nuance = send->transaction ? MQ_IN_TRANSACTION : MQ_PLAINLY;
        int64_t closed_ns = history->connections.items[send->connection].closed_ns;
        struct mq_token aside = *token;
        aside.place = MQ_AT_NOWHERE;
        if (row == attempts->items) {
            move(token, send->started_ns, MQ_MOVE_SEND, nuance,
                 mq_replay_place(MQ_AT_SENDING, party, 0));
        } else {
            note(&aside, send->started_ns, MQ_MOVE_RESEND, nuance, MQ_AT_NOWHERE);
        }
        last_ns = send->outcome == MQ_UNASKED   ? send->started_ns
                  : send->outcome == MQ_UNKNOWN ? MQ_MIN(closed_ns, history->ended_ns)
                                                : send->answered_ns;
        if (send->outcome == MQ_OK && last_ns == arrived_ns && token->place != target) {
            move(token, last_ns, MQ_MOVE_CONFIRM, nuance, target);
        } else if (send->outcome == MQ_OK) {
            note(&aside, last_ns, MQ_MOVE_CONFIRM, nuance, MQ_AT_NOWHERE);
        } else if (!facts->live_attempts && row == &MQ_LAST(*attempts)) {
            move(token, last_ns, MQ_MOVE_REFUSE, nuance, bin(MQ_AT_REFUSED));
        } else if (send->outcome == MQ_FAILED) {
            note(&aside, last_ns, MQ_MOVE_REFUSE, nuance, MQ_AT_NOWHERE);
        } else if (send->outcome == MQ_UNKNOWN && closed_ns != MQ_NEVER) {
            note(&aside, last_ns, MQ_MOVE_DOUBT, nuance, MQ_AT_NOWHERE);
        }
    }
    if (arrived_ns != MQ_NEVER && token->place != target) {
        move(token, arrived_ns, MQ_MOVE_STORE, MQ_PLAINLY, target);
    } else if (arrived_ns == MQ_NEVER && facts->live_attempts) {
        move(token, last_ns, MQ_MOVE_MISS, MQ_PLAINLY, bin(MQ_AT_UNSEEN));
    }
    return arrived_ns != MQ_NEVER;
}

/* Every copy is made before anything happens to the first. */
static void trace_copies(struct mq_life *life, const mq_rows *streams, int64_t published_ns)
{
    const struct mq_index *index = life->stage->index;
    life->copies.count = 0;
    MQ_EACH(row, *streams)
    {
        const struct mq_stream_facts *stream = &index->streams.items[*row];
        if (has_copy(index, stream, life->message)) {
            struct mq_token copy = new_token(life, stream->destination);
            copy.stream = stream;
            copy.client = subscriber_of(index, stream);
            if (published_ns != MQ_NEVER) {
                move(&copy, published_ns, MQ_MOVE_COPY, MQ_PLAINLY,
                     waiting_place(life->stage, stream));
            }
            MQ_PUSH(life->copies) = copy;
        }
    }
    MQ_EACH(copy, life->copies)
    {
        trace_copy(*copy, copy->stream);
    }
}

void mq_life_trace(struct mq_life *life, const mq_rows *attempts, const mq_rows *streams)
{
    const struct mq_index *index = life->stage->index;
    uint32_t message = life->message = attempts->items[0];
    const struct mq_past_send *send = mq_index_send(index, message);
    const struct mq_message_facts *facts = &index->messages[message];
    life->token_count = 0;
    life->led_ns = MQ_NEVER;
    life->dead_letter = facts->dead_letter;
    uint32_t queue = index->queue_stream[send->destination];
    unsigned spot = life->stage->spot_of[send->destination];
    uint16_t home = mq_replay_place(queue ? MQ_AT_WAITING : MQ_AT_PUBLISHED, 0, spot);
    struct mq_token token = new_token(life, send->destination);
    token.client = mq_history_sender_of(index->history, message);
    bool arrived = trace_sending(&token, attempts,
                                 send->delay_ns ? mq_replay_place(MQ_AT_DELAYED, 0, spot) : home);
    if (arrived && send->delay_ns) {
        int64_t seen_ns = facts->first_delivery
                              ? mq_index_delivery(index, facts->first_delivery)->received_ns
                              : MQ_NEVER;
        int64_t due_ns = MQ_MIN(send->started_ns + send->delay_ns, seen_ns);
        arrived = due_ns <= index->history->ended_ns;
        if (arrived) {
            move(&token, due_ns, MQ_MOVE_RELEASE, MQ_PLAINLY, home);
        }
    }
    if (queue) {
        trace_copy(token, &index->streams.items[queue]);
    }
    trace_copies(life, streams, arrived ? token.since_ns : MQ_NEVER);
    if (life->dead_letter) {
        struct mq_token stray = new_token(life, 0);
        bury(&stray, MQ_NEVER, MQ_PLAINLY);
    }
}

void mq_life_trace_phantom(struct mq_life *life, uint32_t delivery)
{
    const struct mq_index *index = life->stage->index;
    const struct mq_stream_facts *stream =
        mq_index_stream(index, mq_index_delivery(index, delivery)->subscription);
    life->message = life->token_count = 0;
    struct mq_token token = new_token(life, stream->destination);
    trace_deliveries(&token, delivery, waiting_place(life->stage, stream));
}
