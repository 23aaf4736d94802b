/* An exclusive queue, or a group, is owned from its first delivery to a subscription until that
 * subscription ends. We are certain of it from the first arrival until the last request that the
 * broker answered, so a deposed owner that reads its buffer late is no violation. A group also
 * ends with the message that closes it, and an exclusive owner gives way to one of higher priority.
 */
#include "conformance/check/checkers.h"

/* Among the subscriptions of one priority. */
struct reign {
    uint8_t priority;
    uint32_t delivery; /* the first to the owner that lasts longest, of those so far */
    uint32_t held;     /* the delivery that is certainly held for longest */
};

/* A queue, or one group of it, at one site. */
struct realm {
    struct mq_map_node in_map;
    MQ_ARRAY(struct reign) reigns;
};

struct pass {
    struct mq_judgement *judgement;
    const struct mq_index *index;
    struct mq_map realms;
    /* By delivery: the earliest start of a send that closes its group, among this and the later
     * deliveries to the same subscription. MQ_NEVER if there is none. */
    int64_t *closed_ns;
};

struct closing {
    struct mq_map_node in_map;
    int64_t started_ns;
};

static void report(struct mq_judgement *judgement, uint32_t owner_row, uint32_t intruder_row,
                   uint32_t group)
{
    const struct mq_index *index = judgement->index;
    const struct mq_past_delivery *owner = mq_index_delivery(index, owner_row);
    const struct mq_past_delivery *intruder = mq_index_delivery(index, intruder_row);
    char *what = group ? mq_format("group %u of ", group) : mq_format("%s", "");
    struct mq_proof proof = mq_violation(
        judgement, group ? MQ_CHECK_GROUPS : MQ_CHECK_EXCLUSIVE, intruder->send,
        "%s received %s while %s still owned %s%s.",
        mq_receiver_name(index, intruder->subscription),
        mq_message_label(index->history, intruder->send).text,
        mq_receiver_name(index, owner->subscription), what,
        mq_index_destination(index, mq_index_subscription(index, owner->subscription)->destination)
            ->name);
    free(what);
    mq_prove_delivery(proof, owner_row);
    mq_prove_delivery(proof, intruder_row);
    mq_prove_alive(proof, owner->subscription);
    mq_prove_alive(proof, intruder->subscription);
}

static void find_closings(struct pass *pass)
{
    const struct mq_history *history = pass->index->history;
    struct mq_map closings = {0};
    pass->closed_ns = mq_spill_alloc(history->deliveries.count * sizeof *pass->closed_ns);
    for (size_t row = history->deliveries.count; row-- > 0; mq_spill_step()) {
        const struct mq_past_delivery *delivery = &history->deliveries.items[row];
        const struct mq_past_send *send = mq_index_send(pass->index, delivery->send);
        uint32_t key[] = {delivery->subscription, send->group};
        struct closing *closing = mq_map_find(&closings, MQ_KEY(key));
        if (send->closes_group && (!closing || send->started_ns < closing->started_ns)) {
            closing = mq_map_obtain(&closings, MQ_KEY(key), sizeof *closing);
            closing->started_ns = send->started_ns;
        }
        pass->closed_ns[row] = closing ? closing->started_ns : MQ_NEVER;
    }
    mq_map_clear(&closings);
}

/* Whether the owner's certain reign has the delivery in it. `claims`: that would make its receiver
 * an owner of the same rank, as opposed to one that must be shut out. */
static bool intrudes(const struct pass *pass, uint32_t owner_row, uint32_t row, bool claims)
{
    const struct mq_index *index = pass->index;
    const struct mq_past_delivery *owner = mq_index_delivery(index, owner_row);
    const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
    bool sent_since = mq_index_send(index, delivery->send)->started_ns > owner->received_ns;
    return owner_row && owner->subscription != delivery->subscription &&
           mq_index_alive_until(index, owner->subscription) > delivery->received_ns &&
           (sent_since || (claims && mq_delivery_follows(index, owner_row, row)));
}

static void succeed(const struct pass *pass, struct reign *reign, uint32_t row)
{
    const struct mq_index *index = pass->index;
    if (!reign->delivery ||
        mq_index_alive_until(index, mq_index_delivery(index, row)->subscription) >
            mq_index_alive_until(index, mq_index_delivery(index, reign->delivery)->subscription)) {
        reign->delivery = row;
    }
}

static struct reign *reign_of(struct realm *realm, uint8_t priority)
{
    MQ_EACH(reign, realm->reigns)
    {
        if (reign->priority == priority) {
            return reign;
        }
    }
    MQ_PUSH(realm->reigns) = (struct reign){.priority = priority};
    return &MQ_LAST(realm->reigns);
}

static void check_group(struct pass *pass, struct reign *reign, uint32_t row)
{
    const struct mq_index *index = pass->index;
    const struct mq_past_delivery *owner = mq_index_delivery(index, reign->delivery);
    const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
    const struct mq_past_send *send = mq_index_send(index, delivery->send);
    /* Either may have had the group first, and have yet to read the message that closed it. */
    bool may_have_passed =
        pass->closed_ns[reign->delivery] <= delivery->received_ns ||
        (pass->closed_ns[row] <= owner->received_ns && send->started_ns <= owner->received_ns);
    if (!may_have_passed && intrudes(pass, reign->delivery, row, true)) {
        report(pass->judgement, reign->delivery, row, send->group);
        return;
    }
    succeed(pass, reign, row);
    if (send->closes_group &&
        mq_index_delivery(index, reign->delivery)->subscription == delivery->subscription) {
        reign->delivery = 0;
    }
}

static int64_t held_until_ns(const struct mq_index *index, uint32_t row)
{
    const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
    return !row || mq_index_subscription(index, delivery->subscription)->immediate
               ? -1
               : MQ_MIN(delivery->settled_ns, mq_index_alive_until(index, delivery->subscription));
}

/* The delivery that shows this one to have come out of turn, or 0. */
static uint32_t objection(const struct pass *pass, const struct reign *reign, uint32_t row)
{
    const struct mq_index *index = pass->index;
    const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
    const struct mq_past_subscription *taker = mq_index_subscription(index, delivery->subscription);
    if (!taker->exclusive || taker->priority <= reign->priority) {
        bool claims = taker->exclusive && taker->priority == reign->priority;
        return intrudes(pass, reign->delivery, row, claims) ? reign->delivery : 0;
    }
    bool too_soon = index->history->claims.takes_over_in_turn &&
                    held_until_ns(index, reign->held) > delivery->received_ns &&
                    mq_delivery_follows(index, reign->held, row);
    return too_soon ? reign->held : 0;
}

static void check_exclusive(struct pass *pass, struct realm *realm, uint32_t row)
{
    const struct mq_index *index = pass->index;
    const struct mq_past_subscription *taker =
        mq_index_subscription(index, mq_index_delivery(index, row)->subscription);
    MQ_EACH(reign, realm->reigns)
    {
        uint32_t evidence = objection(pass, reign, row);
        if (evidence) {
            report(pass->judgement, evidence, row, 0);
            return;
        }
    }
    if (taker->exclusive) {
        struct reign *reign = reign_of(realm, taker->priority);
        succeed(pass, reign, row);
        reign->held =
            held_until_ns(index, row) > held_until_ns(index, reign->held) ? row : reign->held;
    }
}

void mq_check_ownership(struct mq_judgement *judgement)
{
    const struct mq_index *index = judgement->index;
    struct pass pass = {.judgement = judgement, .index = index};
    find_closings(&pass);
    MQ_EACH_ROW(row, index->history->deliveries)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
        const struct mq_stream_facts *stream = mq_index_stream(index, delivery->subscription);
        /* An exclusive consumer takes all groups. */
        unsigned site = mq_index_subscribed_at(index, delivery->subscription);
        bool is_exclusive = stream->exclusive_sites & MQ_SITE(site);
        uint32_t group = is_exclusive ? 0 : mq_index_send(index, delivery->send)->group;
        if (!delivery->send || delivery->replayed ||
            mq_index_subscription(index, delivery->subscription)->sweeps ||
            (!group && !is_exclusive) ||
            mq_index_destination(index, stream->destination)->kind != MQ_ADDRESS_QUEUE ||
            (group && mq_index_is_stray(index, row))) {
            continue;
        }
        judgement->findings[group ? MQ_CHECK_GROUPS : MQ_CHECK_EXCLUSIVE].examined +=
            group || stream->exclusive_count + stream->shared_count > 1;
        uint32_t key[] = {stream->destination, group, site};
        struct realm *realm = mq_map_obtain(&pass.realms, MQ_KEY(key), sizeof *realm);
        if (group) {
            check_group(&pass, reign_of(realm, 0), row);
        } else {
            check_exclusive(&pass, realm, row);
        }
    }
    MQ_MAP_EACH(struct realm, realm, &pass.realms)
    {
        MQ_RELEASE(realm->reigns);
    }
    mq_map_clear(&pass.realms);
    mq_spill_free(pass.closed_ns);
}
