/* What was owed and never came, and what was left waiting for no reason. */
#include "conformance/check/checkers.h"
#include "conformance/check/idle.h"

struct pass {
    struct mq_judgement *judgement;
    const struct mq_index *index;
    const struct mq_stream_facts *stream;
    int64_t leaks_until_ns;
    struct mq_idle idle;
};

static bool is_used_up(const struct pass *pass, uint32_t message)
{
    const struct mq_index *index = pass->index;
    bool may_drop_rejected = !index->history->claims.keeps_rejected ||
                             !mq_index_destination(index, pass->stream->destination)->dead_letter;
    MQ_EACH_OF_COPY(row, index, mq_index_copy(index, pass->stream, message))
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        const struct mq_past_subscription *subscription =
            mq_index_subscription(index, delivery->subscription);
        if (subscription->sweeps || subscription->immediate ||
            (delivery->settlement == MQ_ACKED && delivery->outcome != MQ_FAILED) ||
            (delivery->settlement == MQ_REJECTED && may_drop_rejected)) {
            return true;
        }
    }
    return index->messages[message].dead_letter != 0;
}

/* Whether a durable subscriber was away at some time after the send began. */
static bool was_away(const struct pass *pass, const struct mq_past_send *send)
{
    const struct mq_index *index = pass->index;
    bool is_durable = mq_index_subscription(index, pass->stream->subscriptions.items[0])->durable;
    if (!is_durable || !pass->idle.subscriptions.count) {
        return is_durable;
    }
    uint32_t last = pass->idle.subscriptions.items[0];
    /* One that has moved is away as long as messages still go to where it was. */
    bool has_moved = pass->stream->sites != MQ_SITE(mq_index_subscribed_at(index, last));
    return send->started_ns <=
           (has_moved ? mq_index_known_since_ns(index, last, index->site_of[send->connection])
                      : mq_index_subscription(index, last)->confirmed_ns);
}

/* MQ_ALLOWANCES if nothing excuses the loss. */
static enum mq_allowance excuse(const struct pass *pass, uint32_t message, bool outage, bool away)
{
    const struct mq_history *history = pass->index->history;
    const struct mq_past_send *send = mq_index_send(pass->index, message);
    int64_t expires_ns = mq_index_earliest_expiry_ns(pass->index, message);
    if (expires_ns != MQ_NEVER &&
        expires_ns - history->claims.clock_error_ns <= history->ended_ns) {
        return MQ_EXPIRED;
    }
    if (pass->index->messages[message].confirmed_ns == MQ_NEVER) {
        return MQ_LOST_UNCONFIRMED;
    }
    if (!send->persistent && (outage || away)) {
        return MQ_LOST_NOT_PERSISTENT;
    }
    return send->started_ns <= pass->leaks_until_ns ? MQ_LOST_ACKED_EARLY : MQ_ALLOWANCES;
}

/* An outage that ends from then on may have cost the message. A broker can go on sending to a
 * neighbour that has restarted for as long as disruptions keep it from noticing. */
static int64_t exposed_since_ns(const struct pass *pass, uint32_t message)
{
    const struct mq_past_send *send = mq_index_send(pass->index, message);
    unsigned site = mq_index_sent_at(pass->index, message);
    return !send->persistent && pass->stream->sites & ~MQ_SITE(site)
               ? mq_atlas_disrupted_since_ns(&pass->index->atlas, site, send->started_ns)
               : send->started_ns;
}

/* `overtaker` is a later message's delivery that shows the gap, or 0. */
static void judge_missing(struct pass *pass, uint32_t message, bool outlives_connections,
                          uint32_t overtaker)
{
    const struct mq_index *index = pass->index;
    const struct mq_past_send *send = mq_index_send(index, message);
    bool is_topic =
        mq_index_destination(index, pass->stream->destination)->kind == MQ_ADDRESS_TOPIC;
    const struct mq_past_outage *outage =
        outlives_connections
            ? mq_index_outage(index, send->destination, exposed_since_ns(pass, message), MQ_NEVER)
            : NULL;
    bool away = is_topic && was_away(pass, send);
    enum mq_allowance allowance = excuse(pass, message, outage, away);
    if (allowance != MQ_ALLOWANCES) {
        pass->judgement->allowed[allowance]++;
        return;
    }
    uint32_t subscription = is_topic ? pass->stream->subscriptions.items[0] : 0;
    uint32_t copy = mq_index_copy(index, pass->stream, message);
    struct mq_proof proof = mq_violation(
        pass->judgement, outage || away ? MQ_CHECK_DURABILITY : MQ_CHECK_DELIVERY, message,
        "%s was confirmed and then lost: %s%s.", mq_message_label(index->history, message).text,
        copy       ? "it was never acknowledged, and did not come again"
        : is_topic ? "it never reached "
                   : "nobody received it",
        is_topic && !copy ? mq_receiver_name(index, subscription) : "");
    if (is_topic) {
        mq_prove_subscription(proof, subscription);
    }
    for (uint32_t row = message; proof.finding && row < index->history->sends.count;
         row++, mq_spill_step()) {
        mq_prove_send(proof, mq_index_send(index, row)->message == message ? row : 0);
    }
    mq_prove_delivery(proof, copy);
    mq_prove_outage(proof, outage);
    mq_prove_delivery(proof, overtaker);
    if (!overtaker) {
        mq_prove_absent(proof, pass->stream->destination);
    }
}

static void check_left_waiting(struct pass *pass, uint32_t message)
{
    const struct mq_index *index = pass->index;
    int64_t confirmed_ns = index->messages[message].confirmed_ns;
    MQ_EACH_OF_COPY(row, index, mq_index_copy(index, pass->stream, message))
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        if (!mq_index_subscription(index, delivery->subscription)->sweeps) {
            if (delivery->settlement == MQ_ACKED && delivery->outcome == MQ_OK) {
                return; /* which makes it a repeat */
            }
            continue;
        }
        bool was_due =
            confirmed_ns != MQ_NEVER &&
            !mq_index_may_repeat(index, message, delivery->received_ns) &&
            confirmed_ns + mq_index_send(index, message)->delay_ns < index->history->drained_ns;
        uint32_t taker = was_due ? mq_idle_taker(&pass->idle, delivery) : 0;
        if (taker) {
            struct mq_proof proof = mq_violation(
                pass->judgement, MQ_CHECK_DELIVERY, message,
                "%s was left waiting although %s wanted it and sat idle.",
                mq_message_label(index->history, message).text, mq_receiver_name(index, taker));
            mq_prove_send(proof, delivery->send);
            mq_prove_subscription(proof, taker);
            mq_prove_alive(proof, taker);
            mq_prove_delivery(proof, row);
        }
        return;
    }
}

/* Fills in, by site, after when the stream is owed what is sent there, and returns the earliest. */
static int64_t find_beginnings(const struct pass *pass, bool needs_subscriber, int64_t *since_ns)
{
    int64_t earliest_ns = MQ_NEVER;
    for (unsigned site = 0; site < MQ_MAX(pass->index->atlas.site_count, 1); site++) {
        since_ns[site] = needs_subscriber ? MQ_NEVER : -1;
        MQ_EACH(row, pass->stream->subscriptions)
        {
            since_ns[site] =
                MQ_MIN(since_ns[site], mq_index_known_since_ns(pass->index, *row, site));
        }
        earliest_ns = MQ_MIN(earliest_ns, since_ns[site]);
    }
    return earliest_ns;
}

/* A queue or a durable subscription keeps what it owes, whoever comes and goes. */
static void check_lasting(struct pass *pass, uint32_t durable)
{
    const struct mq_index *index = pass->index;
    uint32_t destination = mq_index_source(index, pass->stream->destination);
    /* A virtual topic's queue, too, is filled only from its first consumer on. */
    int64_t since_ns[MQ_SITES_MAX];
    int64_t first_ns =
        find_beginnings(pass, durable || destination != pass->stream->destination, since_ns);
    const mq_row_table *sent = &index->sent_to[destination];
    for (size_t at = mq_index_first_sent_after(index, destination, first_ns); at < sent->count;
         at++, mq_spill_step()) {
        uint32_t message = sent->items[at];
        const struct mq_past_send *send = mq_index_send(index, message);
        if (!index->messages[message].live_attempts ||
            send->started_ns <= since_ns[mq_index_sent_at(index, message)] ||
            (durable && mq_index_selects(index, durable, message) != MQ_YES)) {
            continue;
        }
        int64_t confirmed_ns = index->messages[message].confirmed_ns;
        if (confirmed_ns != MQ_NEVER) {
            pass->judgement->findings[MQ_CHECK_DELIVERY].examined++;
            pass->judgement->findings[MQ_CHECK_DURABILITY].examined +=
                send->persistent &&
                ((durable && was_away(pass, send)) ||
                 mq_index_outage(index, destination, send->started_ns, MQ_NEVER));
        }
        if (is_used_up(pass, message)) {
            check_left_waiting(pass, message);
        } else if (index->history->swept) {
            judge_missing(pass, message, true, 0);
        }
    }
}

struct sender_lane {
    struct mq_map_node in_map;
    uint32_t delivery; /* of the earliest later message */
};

/* A subscription that is not durable misses what another site takes while links are disrupted,
 * and what is under way when they become so. `overtaker` shows that the message no longer was. */
static bool may_have_missed(const struct mq_index *index, uint32_t subscription, uint32_t message,
                            uint32_t overtaker)
{
    unsigned home = mq_index_subscribed_at(index, subscription);
    int64_t started_ns = mq_index_send(index, message)->started_ns;
    return mq_index_sent_at(index, message) != home &&
           mq_atlas_disruption(&index->atlas, home, started_ns - index->history->claims.spread_ns,
                               overtaker ? mq_index_delivery(index, overtaker)->received_ns
                                         : MQ_NEVER);
}

/* A plain subscription or a temporary queue ends with its connection. If that lasted, everything is
 * owed; if not, only what a later message from the same sender overtook. */
static void check_passing(struct pass *pass, uint32_t subscription)
{
    const struct mq_index *index = pass->index;
    const struct mq_stream_facts *stream = pass->stream;
    const mq_row_table *sent = &index->sent_to[stream->destination];
    bool lasted = pass->idle.subscriptions.count > 0;
    int64_t since_ns[MQ_SITES_MAX];
    size_t from = mq_index_first_sent_after(index, stream->destination,
                                            find_beginnings(pass, true, since_ns));
    size_t until = lasted                 ? sent->count
                   : stream->copies.count ? stream->first_ordinal + stream->copies.count
                                          : 0;
    struct mq_map lanes = {0};
    for (size_t at = until; at-- > from; mq_spill_step()) {
        uint32_t message = sent->items[at];
        const struct mq_past_send *send = mq_index_send(index, message);
        uint32_t copy = mq_index_copy(index, stream, message);
        uint32_t key[] = {send->connection, send->priority, send->persistent};
        bool in_order =
            (!lasted || index->atlas.site_count) && send->outcome == MQ_OK && !send->delay_ns;
        if (copy && in_order) {
            ((struct sender_lane *)mq_map_obtain(&lanes, MQ_KEY(key), sizeof(struct sender_lane)))
                ->delivery = copy;
        }
        pass->judgement->findings[MQ_CHECK_DELIVERY].examined += copy != 0;
        const struct sender_lane *lane =
            !copy && in_order ? mq_map_find(&lanes, MQ_KEY(key)) : NULL;
        uint32_t overtaker = lane ? lane->delivery : 0;
        if (!copy && (lasted || lane) && index->messages[message].live_attempts &&
            send->started_ns > since_ns[mq_index_sent_at(index, message)] &&
            !may_have_missed(index, subscription, message, overtaker) &&
            mq_index_selects(index, subscription, message) == MQ_YES) {
            judge_missing(pass, message, false, overtaker);
        }
    }
    mq_map_clear(&lanes);
}

void mq_check_losses(struct mq_judgement *judgement)
{
    const struct mq_index *index = judgement->index;
    MQ_EACH_ROW(row, index->streams)
    {
        const struct mq_stream_facts *stream = &index->streams.items[row];
        struct pass pass = {
            .judgement = judgement, .index = index, .stream = stream, .leaks_until_ns = -1};
        uint32_t first = stream->subscriptions.count ? stream->subscriptions.items[0] : 0;
        uint32_t durable = mq_index_subscription(index, first)->durable;
        mq_idle_init(&pass.idle, index, stream);
        if (durable || mq_index_destination(index, stream->destination)->kind == MQ_ADDRESS_QUEUE) {
            pass.leaks_until_ns = mq_stream_leaks_until_ns(index, stream);
            check_lasting(&pass, durable);
        } else if (first) {
            check_passing(&pass, first);
        }
        mq_idle_fini(&pass.idle);
    }
}
