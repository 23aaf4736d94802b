#include "broker/core/route.h"

#include "broker/core/abroad.h"
#include "broker/core/admission.h"
#include "broker/core/kept.h"
#include "broker/core/topic.h"
#include "broker/core/transfer.h"

struct search {
    struct mq_core *core;
    const struct mq_message *message;
    const struct mq_routing *routing;
};

/* Of all the brokers that have a durable subscription, only one may give it the message. */
static bool is_ours_to_fill(const struct mq_queue *subscription, const struct mq_routing *routing)
{
    const struct mq_claim *claim = subscription->claim;
    return !claim ? !routing->only_to_named : routing->from_abroad ? claim->is_named : claim->date;
}

static void consider(void *context, void *owner)
{
    const struct search *search = context;
    struct mq_queue *subscription = owner;
    /* Several of its patterns may match, and it still gets one copy. */
    if (subscription->found_in != search->core->searches &&
        is_ours_to_fill(subscription, search->routing) &&
        mq_topic_wants(subscription, search->message, search->routing->publisher) &&
        mq_admission_keeps_up(subscription)) {
        MQ_PUSH(search->core->targets) = subscription;
    }
    subscription->found_in = search->core->searches;
}

static void find_subscriptions(struct mq_core *core, const struct mq_message *message,
                               struct mq_routing *routing)
{
    struct mq_address topic = mq_message_address(message, MQ_PART_DESTINATION);
    bool named = topic.kind == MQ_ADDRESS_TOPIC;
    core->searches++;
    mq_tree_match_name(named ? &core->subscriptions : &core->temporary_subscriptions, topic.name,
                       consider, &(struct search){core, message, routing});
    struct mq_destination *known = mq_destination_find(core, topic);
    if (known) {
        known->totals.enqueued++;
    } else if ((known = mq_destination_use(core, topic))) {
        known->totals.enqueued++;
        mq_destination_release(core, known);
    }
    if (!named || !message->head.retain || routing->from_abroad) {
        return;
    }
    /* Replacing a stored message is a change, even if the new one is not persistent. */
    routing->changed_store |= core->kept->backlog.count > 0;
    if (mq_message_part(message, MQ_PART_BODY).size) {
        MQ_PUSH(core->targets) = core->kept;
    } else {
        mq_kept_unretain(core, topic.name);
    }
}

static void find_targets(struct mq_core *core, const struct mq_message *message,
                         struct mq_routing *routing)
{
    struct mq_address address = mq_message_address(message, MQ_PART_DESTINATION);
    if (mq_address_is_topic(address)) {
        find_subscriptions(core, message, routing);
        return;
    }
    struct mq_queue *queue = address.kind == MQ_ADDRESS_QUEUE ? mq_queue_obtain(core, address.name)
                                                              : mq_queue_find(core, address);
    if (queue) {
        MQ_PUSH(core->targets) = queue;
    } else if (routing->from_abroad || !mq_destination_find(core, address)) {
        mq_env_log(core->env,
                   "dropped a message for the temporary queue '%.*s', whose owner has gone",
                   MQ_SHOW(address.name));
    }
}

static struct mq_entry *add(struct mq_queue *queue, struct mq_message *message)
{
    struct mq_core *core = queue->core;
    struct mq_entry *entry = mq_queue_add(queue, message);
    if (message->head.persistent && queue->role != MQ_QUEUE_TEMPORARY &&
        queue->role != MQ_QUEUE_SUBSCRIPTION &&
        (queue->role != MQ_QUEUE_MAILBOX || queue->record)) {
        entry->stored = true;
        entry->holder = (uint32_t)core->holder_ids.count;
        MQ_PUSH(core->holder_ids) = queue->record         ? queue->record->id
                                    : queue == core->kept ? MQ_HOLDER_RETAINED
                                                          : MQ_HOLDER_QUEUE;
    }
    if (queue == core->kept) {
        mq_kept_retain(entry);
    }
    return entry;
}

/* Stores the message for the holders that `add` has collected, if there are any. */
static bool store_added(struct mq_core *core, struct mq_message *message)
{
    if (!core->holder_ids.count) {
        return false;
    }
    struct mq_store *store = mq_core_change(core);
    message->record = store->put(store, MQ_RECORD_MESSAGE, mq_message_image(message),
                                 core->holder_ids.items, (uint32_t)core->holder_ids.count);
    core->env->tally.stored++;
    message->position = store->position;
    store->hasten(store, store->position);
    core->holder_ids.count = 0;
    return true;
}

struct mq_entry *mq_route_to(struct mq_queue *queue, struct mq_message *message)
{
    struct mq_entry *entry = add(queue, message);
    store_added(queue->core, message);
    return entry;
}

static void route_copy(struct mq_core *core, const struct mq_message *message, struct mq_address to,
                       struct mq_routing *routing)
{
    struct mq_draft draft = mq_message_draft(message);
    mq_draft_set_address(&draft, MQ_PART_ORIGINAL_DESTINATION,
                         mq_message_address(message, MQ_PART_DESTINATION));
    mq_draft_set_address(&draft, MQ_PART_DESTINATION, to);
    draft.head.literal = true;
    struct mq_message *copy = mq_message_new(&draft, &core->budget);
    copy->position = message->position;
    mq_route(core, copy, routing);
    if (routing->gathers_copies) {
        MQ_PUSH(routing->copies) = copy;
    } else {
        mq_message_unref(copy, &core->budget);
    }
}

/* A new queue is announced, and a virtual topic is copied, by routing within routing. So `targets`
 * is a stack, and nothing is routed between the first `add` and `store_added`. */
static void route_to_one(struct mq_core *core, struct mq_message *message,
                         struct mq_routing *routing)
{
    struct mq_address address = mq_message_address(message, MQ_PART_DESTINATION);
    size_t first = core->targets.count;
    size_t virtual_end = first;
    find_targets(core, message, routing);
    for (size_t i = first; i < core->targets.count; i++) {
        struct mq_queue *target = core->targets.items[i];
        if (target->role == MQ_QUEUE_NAMED && address.kind == MQ_ADDRESS_TOPIC) {
            core->targets.items[virtual_end++] = target;
        } else {
            add(target, message);
        }
    }
    routing->changed_store |= store_added(core, message);
    if (routing->from_abroad) {
        core->targets.count = first;
        return;
    }
    core->targets.count = virtual_end;
    if (core->abroad && address.kind != MQ_ADDRESS_QUEUE) {
        core->abroad->spread(core->abroad, message, routing);
        virtual_end = core->targets.count;
    }
    for (size_t i = first; i < virtual_end; i++) {
        route_copy(
            core, message,
            (struct mq_address){MQ_ADDRESS_QUEUE, mq_map_key(&core->targets.items[i]->in_map)},
            routing);
    }
    core->targets.count = first;
    if (address.kind == MQ_ADDRESS_TOPIC && core->settings->topics.node) {
        mq_kept_note(core, message);
    }
}

void mq_route(struct mq_core *core, struct mq_message *message, struct mq_routing *routing)
{
    struct mq_addresses addresses =
        mq_addresses_of(mq_message_address(message, MQ_PART_DESTINATION), message->head.literal);
    if (message->head.deliver_at_ns) {
        add(core->delayed, message);
        routing->changed_store |= store_added(core, message);
    } else if (addresses.is_list) {
        for (struct mq_address address; mq_addresses_next(&addresses, &address);) {
            route_copy(core, message, address, routing);
        }
    } else {
        route_to_one(core, message, routing);
    }
}

struct mq_queue *mq_route_restored_subscription(const struct mq_core *core, uint64_t holder_id)
{
    struct mq_queue *queue = mq_core_restored(core, holder_id, MQ_RECORD_SUBSCRIPTION);
    queue = queue ? queue : mq_core_restored(core, holder_id, MQ_RECORD_MAILBOX);
    queue = queue ? queue : mq_core_restored(core, holder_id, MQ_RECORD_OUTBOX);
    return queue ? queue : mq_core_restored(core, holder_id, MQ_RECORD_SHARE);
}

static struct mq_queue *holding_queue(struct mq_core *core, const struct mq_message *message,
                                      uint64_t holder_id)
{
    if (holder_id == MQ_HOLDER_QUEUE) {
        return message->head.deliver_at_ns
                   ? core->delayed
                   : mq_queue_obtain(core, mq_message_part(message, MQ_PART_DESTINATION));
    }
    return holder_id == MQ_HOLDER_RETAINED ? core->kept
                                           : mq_route_restored_subscription(core, holder_id);
}

bool mq_route_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload)
{
    struct mq_message *message = mq_message_from_image(payload, &core->budget);
    if (!message) {
        return false;
    }
    message->record = record;
    bool restored = true;
    for (uint32_t i = 0; i < record->holder_count && restored; i++) {
        const struct mq_holder *holder = &record->holders[i];
        if (holder->released) {
            continue;
        }
        struct mq_queue *queue = holding_queue(core, message, holder->id);
        restored = queue != NULL;
        if (queue) {
            struct mq_entry *entry = mq_queue_add(queue, message);
            entry->stored = true;
            entry->holder = i;
            entry->deliveries = (uint16_t)holder->deliveries;
            entry->maybe_seen = record->crashed || message->head.maybe_seen;
            if (queue == core->kept) {
                mq_kept_retain(entry);
            }
        }
    }
    mq_message_unref(message, &core->budget);
    return restored;
}

void mq_route_replace(struct mq_entry *entry, struct mq_message *const *messages, size_t count)
{
    struct mq_queue *queue = mq_entry_queue(entry);
    struct mq_core *core = queue->core;
    uint64_t position = entry->stored ? core->store->position : 0;
    mq_entry_consume(entry);
    mq_queue_touch(queue);
    core->store->hasten(core->store, position);
    for (size_t i = 0; i < count; i++) {
        messages[i]->position = position;
        mq_route(core, messages[i], &(struct mq_routing){0});
        mq_message_unref(messages[i], &core->budget);
    }
}

bool mq_route_dead_letter(struct mq_entry *entry, struct mq_slice cause)
{
    const struct mq_message *message = entry->message;
    struct mq_core *core = mq_entry_queue(entry)->core;
    struct mq_address from = mq_message_address(message, MQ_PART_DESTINATION);
    struct mq_address to = {MQ_ADDRESS_QUEUE,
                            mq_slice_of(mq_entry_queue(entry)->settings->dead_letter)};
    if (from.kind == to.kind && mq_slice_equal(from.name, to.name)) {
        return false;
    }
    struct mq_buffer properties = {0};
    mq_transfer_put_marks(&properties, entry, cause);
    mq_buffer_add_slice(&properties, mq_message_part(message, MQ_PART_PROPERTIES));

    struct mq_draft draft = mq_message_draft(message);
    draft.head.expires_ms = 0;
    draft.parts[MQ_PART_PROPERTIES] = mq_buffer_slice(&properties);
    mq_draft_set_address(&draft, MQ_PART_DESTINATION, to);
    if (!draft.parts[MQ_PART_ORIGINAL_DESTINATION].size) {
        mq_draft_set_address(&draft, MQ_PART_ORIGINAL_DESTINATION, from);
    }
    struct mq_message *letter = mq_message_new(&draft, &core->budget);
    mq_buffer_fini(&properties);
    mq_advisory_report(core, MQ_ABOUT_DEAD_LETTER, message);
    mq_entry_queue(entry)->totals.dead_lettered++;
    core->totals.dead_lettered++;
    mq_route_replace(entry, &letter, 1);
    return true;
}

void mq_route_expire(struct mq_entry *entry)
{
    mq_advisory_report(mq_entry_queue(entry)->core, MQ_ABOUT_EXPIRY, entry->message);
    mq_entry_queue(entry)->totals.expired++;
    mq_entry_queue(entry)->core->totals.expired++;
    if (!entry->stored || !entry->message->head.persistent ||
        mq_entry_queue(entry)->role == MQ_QUEUE_MAILBOX ||
        !mq_route_dead_letter(entry, MQ_SLICE("the message expired"))) {
        mq_queue_touch(mq_entry_queue(entry));
        mq_entry_consume(entry);
    }
}
