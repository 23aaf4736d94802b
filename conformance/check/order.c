/* Order is owed within a lane: one sender's connection, one destination, priority, persistence and
 * group. Rows of sends rise with time, so they are the order. */
#include "conformance/check/checkers.h"
#include "conformance/check/lanes.h"

struct closing {
    struct mq_map_node in_map;
    int64_t started_ns; /* of the first send that closes the group */
};

struct pass {
    struct mq_judgement *judgement;
    const struct mq_index *index;
    struct mq_lanes lanes;
    struct mq_map closings;
    uint32_t *excuses_used; /* by subscription */
};

/* In a network, a queue's messages move to and fro between consumers on several brokers, and cross
 * a link for one selector ahead of those for another. In a mesh, a new route may be a faster one.
 */
static bool keeps_to_one_path(const struct mq_index *index, const struct mq_past_delivery *delivery)
{
    const struct mq_stream_facts *stream = mq_index_stream(index, delivery->subscription);
    unsigned site = mq_index_subscribed_at(index, delivery->subscription);
    bool may_be_rerouted = index->atlas.in_mesh & MQ_SITE(site) &&
                           mq_atlas_disruption(&index->atlas, site, 0, delivery->received_ns);
    return stream->sites == MQ_SITE(site) && (mq_index_sent_at(index, delivery->send) == site ||
                                              !(stream->has_mixed_selectors || may_be_rerouted));
}

/* Nothing says when a resent or unanswered message reached the broker. */
static bool has_a_place(const struct mq_index *index, uint32_t row)
{
    const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
    const struct mq_past_send *send = mq_index_send(index, delivery->send);
    return delivery->send && !send->delay_ns &&
           (send->outcome == MQ_OK || send->outcome == MQ_UNASKED) &&
           index->messages[send->message].live_attempts == 1 && !mq_index_is_stray(index, row) &&
           !mq_index_subscription(index, delivery->subscription)->sweeps &&
           keeps_to_one_path(index, delivery);
}

static void find_closings(struct pass *pass)
{
    MQ_EACH(send, pass->index->history->sends)
    {
        uint32_t key[] = {send->destination, send->group};
        if (send->closes_group && !mq_map_find(&pass->closings, MQ_KEY(key))) {
            struct closing *closing = mq_map_insert(&pass->closings, MQ_KEY(key), sizeof *closing);
            closing->started_ns = send->started_ns;
        }
    }
}

/* With one consumer at a time there is no competitor: what a predecessor held must come first.
 * After a group is closed, or an owner outranked, the predecessor may stay and go on holding. */
static bool has_one_owner(const struct pass *pass, const struct mq_past_delivery *delivery)
{
    const struct mq_index *index = pass->index;
    const struct mq_stream_facts *stream = mq_index_stream(index, delivery->subscription);
    uint32_t key[] = {mq_index_source(index, stream->destination),
                      mq_index_send(index, delivery->send)->group};
    if (mq_index_destination(index, stream->destination)->kind == MQ_ADDRESS_TOPIC) {
        return true;
    }
    if (stream->exclusive_count) {
        return stream->shared_count == 0 &&
               (!stream->has_ranks || index->history->claims.takes_over_in_turn);
    }
    const struct closing *closing = mq_map_find(&pass->closings, MQ_KEY(key));
    return key[1] && !(closing && closing->started_ns <= delivery->received_ns);
}

/* A rejected message may be held back for a while, so only its very first delivery counts. */
static bool is_first_here(const struct mq_index *index, uint32_t row)
{
    const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
    if (index->messages[mq_index_send(index, delivery->send)->message].rejected) {
        return false;
    }
    MQ_EACH_OF_COPY(other, index, index->deliveries[row].first)
    {
        if (mq_index_delivery(index, other)->subscription == delivery->subscription) {
            return other == row;
        }
    }
    return false;
}

/* A competitor may have been sent the late message and left without ever seeing it. Brokers need
 * not mark such a message, but a competitor can account for only so many: twice its prefetch, since
 * some brokers stretch that. */
static bool competitor_explains(struct pass *pass, const struct mq_past_delivery *late,
                                const struct mq_past_delivery *early)
{
    const struct mq_index *index = pass->index;
    int64_t overtaken_ns = MQ_MAX(mq_index_send(index, early->send)->started_ns,
                                  mq_index_subscription(index, late->subscription)->started_ns);
    MQ_EACH(row, mq_index_stream(index, late->subscription)->subscriptions)
    {
        const struct mq_past_subscription *other = mq_index_subscription(index, *row);
        /* One that stayed to the end leaves too, and may be handed what another's leaving frees. */
        bool stayed = other->idle_at_end && other->leave_started_ns > late->received_ns;
        bool may_have_left = *row != late->subscription && !stayed &&
                             other->started_ns <= late->received_ns &&
                             mq_index_alive_until(index, *row) <= late->received_ns;
        if (may_have_left && mq_subscription_gone_ns(index, *row) >= overtaken_ns &&
            (late->redelivered || other->immediate ||
             pass->excuses_used[*row] / 2 < other->prefetch)) {
            pass->excuses_used[*row] += !late->redelivered;
            return true;
        }
    }
    return false;
}

static void report(struct pass *pass, enum mq_check check, uint32_t late_row, uint32_t early_row)
{
    const struct mq_index *index = pass->index;
    const struct mq_past_delivery *late = mq_index_delivery(index, late_row);
    const struct mq_past_delivery *early = mq_index_delivery(index, early_row);
    struct mq_proof proof = mq_violation(pass->judgement, check, late->send,
                                         "%s received %s ahead of %s, which was sent first.",
                                         mq_receiver_name(index, early->subscription),
                                         mq_message_label(index->history, early->send).text,
                                         mq_message_label(index->history, late->send).text);
    mq_prove_send(proof, late->send);
    mq_prove_send(proof, early->send);
    mq_prove_delivery(proof, early_row);
    mq_prove_delivery(proof, late_row);
}

/* Enters the delivery in its lane as `viewer` sees it, and returns the one that overtook it, or 0.
 */
static uint32_t enter_lane(struct pass *pass, uint32_t row, uint32_t viewer, enum mq_check check)
{
    const struct mq_past_delivery *delivery = mq_index_delivery(pass->index, row);
    const struct mq_past_send *send = mq_index_send(pass->index, delivery->send);
    uint32_t here = mq_index_subscription(pass->index, delivery->subscription)->destination;
    struct mq_lane_key key = {viewer, here, send->connection, send->group,
                              2U * send->priority + send->persistent};
    struct mq_lane *lane = mq_lanes_obtain(&pass->lanes, key);
    pass->judgement->findings[check].examined += viewer && lane->delivery;
    if (mq_index_delivery(pass->index, lane->delivery)->send > delivery->send) {
        return lane->delivery;
    }
    lane->delivery = row;
    return 0;
}

/* A group's order also holds from one owner to the next. */
static void check_across_owners(struct pass *pass, uint32_t row)
{
    const struct mq_index *index = pass->index;
    const struct mq_past_delivery *late = mq_index_delivery(index, row);
    uint32_t early_row = enter_lane(pass, row, 0, MQ_CHECK_GROUPS);
    const struct mq_past_delivery *early = mq_index_delivery(index, early_row);
    if (early_row && early->subscription != late->subscription &&
        late->floor_ns > early->received_ns && !late->redelivered &&
        mq_index_selects(index, early->subscription, late->send) == MQ_YES) {
        report(pass, MQ_CHECK_GROUPS, row, early_row);
    }
}

static void check_delivery(struct pass *pass, uint32_t row)
{
    const struct mq_index *index = pass->index;
    const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
    const struct mq_past_send *send = mq_index_send(index, delivery->send);
    bool first = index->deliveries[row].first == row;
    bool one_owner = has_one_owner(pass, delivery);
    if (!first && !(one_owner && is_first_here(index, row))) {
        return;
    }
    enum mq_check check = send->group ? MQ_CHECK_GROUPS : MQ_CHECK_ORDERING;
    uint32_t early = enter_lane(pass, row, delivery->subscription, check);
    if (early &&
        (one_owner || !competitor_explains(pass, delivery, mq_index_delivery(index, early)))) {
        report(pass, check, row, early);
    }
    uint32_t here = mq_index_subscription(index, delivery->subscription)->destination;
    if (first && one_owner && send->group &&
        mq_index_destination(index, here)->kind == MQ_ADDRESS_QUEUE) {
        check_across_owners(pass, row);
    }
}

void mq_check_order(struct mq_judgement *judgement)
{
    const struct mq_index *index = judgement->index;
    struct pass pass = {.judgement = judgement, .index = index};
    pass.excuses_used = mq_alloc(index->history->subscriptions.count * sizeof *pass.excuses_used);
    find_closings(&pass);
    MQ_EACH_ROW(row, index->history->deliveries)
    {
        if (has_a_place(index, row)) {
            check_delivery(&pass, row);
        }
    }
    mq_lanes_fini(&pass.lanes);
    mq_map_clear(&pass.closings);
    free(pass.excuses_used);
}
