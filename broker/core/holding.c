#include "broker/core/holding.h"

#include "broker/base/hash.h"
#include "broker/core/dispatch.h"
#include "broker/core/route.h"
#include "broker/core/session.h"
#include "broker/core/transaction.h"

/* Acks mostly come in order, and a search that ends within so many slots needs no map. */
enum { SHORT_SEARCH = 16 };

/* The first delivery whose message had an id with this hash. */
struct named {
    struct mq_map_node in_map;
    uint64_t tag;
};

static bool fills(const struct mq_held *held)
{
    return !held->enlisted && !held->excused;
}

void mq_holding_deliver(struct mq_tap *tap, struct mq_entry *entry, bool opens_group)
{
    struct mq_consumer *consumer = tap->consumer;
    struct mq_session *session = consumer->session;
    bool in_flight = entry->state == MQ_ENTRY_HELD; /* only a browser is shown such a one */
    uint32_t count = entry->deliveries + (entry->deliveries < UINT16_MAX && !in_flight);
    struct mq_delivery delivery = {
        .consumer_context = consumer->context,
        .message = entry->message,
        .tag = ++session->last_tag,
        .count = count,
        .redelivered = count > 1 || entry->maybe_seen,
        .opens_group = opens_group,
        .entry = entry,
    };
    consumer->credit -= consumer->credit != MQ_UNLIMITED;
    session->core->env->tally.deliveries++;
    session->handler->deliver(session->context, &delivery);
    if (consumer->browses || entry->state == MQ_ENTRY_HELD) { /* by a flight */
        return;
    }
    if (!consumer->acknowledges) {
        mq_entry_consume(entry);
        return;
    }
    mq_entry_drop_tickets(entry, &session->core->alarms);
    entry->state = MQ_ENTRY_HELD;
    entry->deliveries = (uint16_t)count;
    MQ_PUSH(consumer->held) = (struct mq_held){.tag = delivery.tag, .entry = entry, .tap = tap};
    consumer->live_count++;
    consumer->filling_count++;
    tap->held_count++;
}

static void offer_again(struct mq_entry *entry)
{
    if (entry->stored) {
        struct mq_store *store = mq_core_change(mq_entry_queue(entry)->core);
        store->note_deliveries(store, entry->message->record, entry->holder, entry->deliveries);
    }
    mq_dispatch_offer(entry);
}

void mq_holding_decide(struct mq_entry *entry, enum mq_outcome outcome, struct mq_slice cause)
{
    struct mq_queue *queue = mq_entry_queue(entry);
    if (outcome == MQ_CONSUMED) {
        mq_entry_consume(entry);
        return;
    }
    int64_t limit = queue->settings->max_deliveries;
    bool spent = outcome == MQ_POISONED || (outcome == MQ_REJECTED && entry->deliveries >= limit) ||
                 (outcome == MQ_FAILED && limit && entry->deliveries >= limit);
    entry->deliveries -= outcome == MQ_RELEASED;
    if (outcome == MQ_EXPIRED || mq_entry_expired(entry, queue->core)) {
        mq_route_expire(entry);
    } else if (!spent || !mq_route_dead_letter(
                             entry, cause.size ? cause : MQ_SLICE("a consumer rejected it"))) {
        offer_again(entry);
    }
}

void mq_holding_return_all(struct mq_consumer *consumer, bool lost)
{
    MQ_EACH(held, consumer->held)
    {
        if (!held->entry || mq_entry_queue(held->entry)->role == MQ_QUEUE_SUBSCRIPTION) {
            continue;
        }
        bool unseen = !held->seen && held->tag > consumer->seen_tag;
        /* MQ_SEEN returns it with this delivery counted, and never dead-letters it. */
        mq_holding_decide(
            held->entry,
            unseen ? MQ_RELEASED
            : lost ? MQ_FAILED
                   : MQ_SEEN,
            MQ_SLICE("its last allowed delivery ended with the consumer's connection"));
        lost = false;
    }
}

static bool has_id(const struct mq_held *held, struct mq_slice message_id)
{
    char room[MQ_ID_TEXT_BYTES];
    const struct mq_message *message = held && held->entry ? held->entry->message : NULL;
    return message && (mq_slice_equal(mq_message_part(message, MQ_PART_ID), message_id) ||
                       mq_slice_equal(mq_message_made_id(message, room), message_id));
}

static uint64_t search(const struct mq_consumer *consumer, struct mq_slice message_id, size_t most)
{
    for (size_t i = 0; i < MQ_MIN(most, consumer->held.count); i++) {
        const struct mq_held *held = &consumer->held.items[i];
        if (!held->enlisted && has_id(held, message_id)) {
            return held->tag;
        }
    }
    return 0;
}

static void name(struct mq_consumer *consumer, struct mq_slice message_id, uint64_t tag)
{
    uint64_t hash = XXH3_64bits(message_id.data, message_id.size);
    struct named *named = mq_map_obtain(&consumer->tags, MQ_KEY(hash), sizeof *named);
    if (!named->tag) {
        named->tag = tag;
        consumer->session->core->budget.used_bytes += (int64_t)sizeof *named;
    }
}

static void name_the_new(struct mq_consumer *consumer)
{
    size_t first = consumer->held.count;
    while (first && consumer->held.items[first - 1].tag > consumer->named_tag) {
        first--;
    }
    for (size_t i = first; i < consumer->held.count; i++) {
        const struct mq_held *held = &consumer->held.items[i];
        char room[MQ_ID_TEXT_BYTES];
        if (held->entry) {
            name(consumer, mq_message_id(held->entry->message, room), held->tag);
            name(consumer, mq_message_made_id(held->entry->message, room), held->tag);
        }
        consumer->named_tag = held->tag;
    }
}

static void forget_names(struct mq_consumer *consumer)
{
    consumer->session->core->budget.used_bytes -=
        (int64_t)(mq_map_count(&consumer->tags) * sizeof(struct named));
    mq_map_clear(&consumer->tags);
    consumer->named_tag = 0;
}

uint64_t mq_holding_tag_of(struct mq_consumer *consumer, struct mq_slice message_id, uint64_t guess)
{
    if (!message_id.size) {
        return 0;
    }
    if (has_id(mq_holding_find(consumer, guess), message_id)) {
        return guess;
    }
    uint64_t tag = search(consumer, message_id, SHORT_SEARCH);
    if (tag || consumer->held.count <= SHORT_SEARCH) {
        return tag;
    }
    name_the_new(consumer);
    uint64_t hash = XXH3_64bits(message_id.data, message_id.size);
    const struct named *named = mq_map_find(&consumer->tags, MQ_KEY(hash));
    if (!named) {
        return 0;
    }
    const struct mq_held *held = mq_holding_find(consumer, named->tag);
    /* If it is not that one, the id has come more than once. */
    return has_id(held, message_id) && !held->enlisted ? named->tag
                                                       : search(consumer, message_id, SIZE_MAX);
}

void mq_holding_fini(struct mq_consumer *consumer)
{
    forget_names(consumer);
    MQ_RELEASE(consumer->held);
}

static int compare_tags(const void *tag, const void *held)
{
    return MQ_COMPARE(*(const uint64_t *)tag, ((const struct mq_held *)held)->tag);
}

struct mq_held *mq_holding_find(const struct mq_consumer *consumer, uint64_t tag)
{
    struct mq_held *held = consumer->held.count ? consumer->held.items : NULL;
    if (held && held->tag != tag) {
        held = bsearch(&tag, held, consumer->held.count, sizeof *held, compare_tags);
    }
    return held && held->entry ? held : NULL;
}

/* Drops settled slots: at once from the front, and from the middle when they are the majority. */
static void tidy(struct mq_consumer *consumer)
{
    if (consumer->named_tag && mq_map_count(&consumer->tags) > 4 * consumer->live_count) {
        forget_names(consumer); /* a message has up to two, so most are out of date */
    }
    while (consumer->held.count && !consumer->held.items[0].entry) {
        MQ_SHIFT(consumer->held, 1);
    }
    if (consumer->held.count > 2 * consumer->live_count + 64) {
        size_t kept = 0;
        MQ_EACH(held, consumer->held)
        {
            if (held->entry) {
                consumer->held.items[kept++] = *held;
            }
        }
        consumer->held.count = kept;
    }
}

/* Leaves the slot where it is. */
static struct mq_entry *let_go(struct mq_consumer *consumer, struct mq_held *held)
{
    struct mq_entry *entry = held->entry;
    held->entry = NULL;
    consumer->live_count--;
    consumer->enlisted_count -= held->enlisted;
    consumer->filling_count -= fills(held);
    mq_dispatch_let_go(held->tap);
    return entry;
}

/* Deciding always changes the store for a stored entry, so the position will become durable. */
static void await_decision(struct mq_consumer *consumer, const struct mq_held *held)
{
    if (held->entry->stored) {
        consumer->session->position = mq_core_change(consumer->session->core)->position;
    }
}

void mq_holding_settle(struct mq_consumer *consumer, struct mq_held *held, enum mq_outcome outcome)
{
    await_decision(consumer, held);
    mq_holding_decide(mq_holding_take(consumer, held), outcome, (struct mq_slice){0});
}

struct mq_entry *mq_holding_take(struct mq_consumer *consumer, struct mq_held *held)
{
    struct mq_entry *entry = let_go(consumer, held);
    tidy(consumer);
    mq_consumer_wake(consumer);
    return entry;
}

void mq_holding_delist(struct mq_consumer *consumer, struct mq_held *held)
{
    held->enlisted = false;
    consumer->open_tag = MQ_MIN(consumer->open_tag, held->tag);
    consumer->enlisted_count--;
    consumer->filling_count += fills(held);
}

static void acknowledge(struct mq_consumer *consumer, struct mq_held *held,
                        const struct mq_ack *ack, struct mq_transaction *transaction)
{
    if (ack->outcome != MQ_SEEN && !transaction) {
        await_decision(consumer, held);
        mq_holding_decide(let_go(consumer, held), ack->outcome, ack->cause);
        return;
    }
    consumer->filling_count -= fills(held);
    held->seen = true;
    if (ack->outcome == MQ_SEEN) {
        held->excused = true;
    } else {
        /* It takes no room, or a transaction could not be longer than the prefetch. */
        held->enlisted = true;
        consumer->enlisted_count++;
        MQ_PUSH(transaction->acks) = (struct mq_enlisted){consumer, held->tag, ack->outcome};
    }
}

static bool is_open(const struct mq_held *held)
{
    return held->entry && !held->enlisted;
}

bool mq_holding_acknowledge(struct mq_consumer *consumer, const struct mq_ack *ack,
                            struct mq_transaction *transaction)
{
    struct mq_held *last = mq_holding_find(consumer, ack->last_tag);
    if (!last || last->enlisted || ack->first_tag > ack->last_tag) {
        return false;
    }
    struct mq_held *first = last;
    size_t count = 1;
    while (count < consumer->live_count - consumer->enlisted_count &&
           first > consumer->held.items &&
           first[-1].tag >= MQ_MAX(ack->first_tag, consumer->open_tag)) {
        count += is_open(--first);
    }
    if (ack->count_max && count > ack->count_max) {
        return false;
    }
    if (ack->first_tag <= consumer->open_tag && ack->outcome != MQ_SEEN) {
        consumer->open_tag = ack->last_tag + 1;
    }
    for (struct mq_held *held = first; held <= last; held++) {
        if (is_open(held)) {
            acknowledge(consumer, held, ack, transaction);
        }
    }
    tidy(consumer);
    mq_consumer_wake(consumer);
    return true;
}
