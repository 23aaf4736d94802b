#include "broker/core/queue.h"

#include "broker/core/abroad.h"
#include "broker/core/dispatch.h"
#include "broker/core/index.h"
#include "broker/selector/selector.h"

static struct mq_map *map_for(struct mq_core *core, enum mq_queue_role role)
{
    return role == MQ_QUEUE_NAMED       ? &core->queues
           : role == MQ_QUEUE_TEMPORARY ? &core->temporaries
           : role == MQ_QUEUE_DURABLE   ? &core->durables
                                        : NULL;
}

struct mq_queue *mq_queue_new(struct mq_core *core, enum mq_queue_role role, struct mq_slice key)
{
    MQ_ASSERT(core);
    struct mq_map *map = map_for(core, role);
    struct mq_queue *queue = map ? mq_map_insert(map, key, sizeof *queue) : mq_alloc(sizeof *queue);
    queue->role = role;
    queue->core = core;
    queue->number = ++core->queues_made;
    queue->settings =
        mq_settings_queue(core->settings, role == MQ_QUEUE_NAMED ? key : MQ_SLICE(""));
    core->budget.used_bytes += (int64_t)sizeof *queue;
    if (role == MQ_QUEUE_NAMED || role == MQ_QUEUE_TEMPORARY) {
        queue->destination = mq_destination_use(
            core, (struct mq_address){
                      role == MQ_QUEUE_NAMED ? MQ_ADDRESS_QUEUE : MQ_ADDRESS_TEMPORARY, key});
        queue->destination->queue = queue;
        queue->totals = queue->destination->totals;
    } else if (mq_queue_is_subscription(queue) || role == MQ_QUEUE_MAILBOX) {
        mq_list_append(&core->subscribers, &queue->in_subscribers);
    }
    return queue;
}

struct mq_queue *mq_queue_find(const struct mq_core *core, struct mq_address address)
{
    return mq_map_find(address.kind == MQ_ADDRESS_QUEUE ? &core->queues : &core->temporaries,
                       address.name);
}

static void tap_for(void *queue, void *consumer)
{
    mq_dispatch_attach(consumer, queue, true);
}

static void list_name(struct mq_queue *queue)
{
    queue->listing = mq_alloc(sizeof *queue->listing);
    mq_tree_bind(&queue->core->queue_names, mq_map_key(&queue->in_map), queue->listing, queue,
                 &queue->core->budget);
}

void mq_queues_match(struct mq_core *core, struct mq_slice pattern, mq_tree_visit *visit,
                     void *context)
{
    if (!core->lists_queues) {
        core->lists_queues = true;
        MQ_MAP_EACH(struct mq_queue, queue, &core->queues)
        {
            list_name(queue);
        }
    }
    mq_tree_match_pattern(&core->queue_names, pattern, visit, context);
}

struct mq_queue *mq_queue_obtain(struct mq_core *core, struct mq_slice name)
{
    struct mq_queue *queue = mq_map_find(&core->queues, name);
    if (!queue) {
        queue = mq_queue_new(core, MQ_QUEUE_NAMED, name);
        if (core->lists_queues) {
            list_name(queue);
        }
        mq_tree_match_name(&core->wildcard_consumers, name, tap_for, queue);
    }
    return queue;
}

void mq_queue_subscribe_virtually(struct mq_queue *queue)
{
    struct mq_slice topic = mq_destination_virtual_topic(mq_map_key(&queue->in_map));
    if (topic.data && !queue->sources) {
        queue->sources = mq_alloc(sizeof *queue->sources);
        queue->source_count = 1;
        mq_tree_bind(&queue->core->subscriptions, topic, &queue->sources->binding, queue,
                     &queue->core->budget);
        mq_abroad_note_demand(queue->core);
    }
}

void mq_queue_free_if_unused(struct mq_queue *queue)
{
    if (queue->role == MQ_QUEUE_NAMED && !queue->taps.first && !queue->backlog.count &&
        !queue->sources) {
        mq_queue_free(queue);
    }
}

bool mq_queue_is_in_use(const struct mq_queue *queue)
{
    MQ_LIST_EACH(struct mq_tap, tap, &queue->taps, in_queue)
    {
        if (!tap->by_wildcard || tap->held_count) {
            return true;
        }
    }
    return false;
}

void mq_queue_free(struct mq_queue *queue)
{
    struct mq_core *core = queue->core;
    MQ_ASSERT(!queue->taps.first);
    for (size_t i = 0; i < queue->source_count; i++) {
        mq_tree_unbind(&queue->sources[i].binding, &core->budget);
        mq_abroad_note_demand(core);
    }
    for (size_t i = 0; i < queue->source_count; i++) {
        mq_destination_release(core, queue->sources[i].topic);
    }
    free(queue->sources);
    mq_claim_end(queue);
    if (queue->listing) {
        mq_tree_unbind(queue->listing, &core->budget);
        free(queue->listing);
    }
    if (queue->index) {
        mq_index_end(queue);
    }
    mq_buffer_fini(&queue->sieve_name);
    if (queue->destination) {
        queue->destination->queue = NULL;
        queue->destination->totals = queue->totals;
    }
    mq_destination_release(core, queue->destination);
    mq_list_remove(&queue->in_subscribers);
    mq_backlog_fini(&queue->backlog, &core->budget);
    mq_list_remove(&queue->in_busy);
    mq_list_remove(&queue->in_waiting);
    mq_selector_free(queue->filter);
    mq_buffer_fini(&queue->terms);
    core->budget.used_bytes -= (int64_t)sizeof *queue + queue->terms_bytes;
    struct mq_map *map = map_for(core, queue->role);
    if (map) {
        mq_map_delete(map, &queue->in_map);
    } else {
        free(queue);
    }
}

void mq_queue_discard_cold(struct mq_queue *queue)
{
    if (queue->backlog.cold_bytes) {
        mq_bundles_drop_cold(&queue->backlog, mq_core_change(queue->core), &queue->core->budget);
        queue->awaits_bundle = false;
    }
}

void mq_queue_destroy(struct mq_queue *queue)
{
    MQ_LIST_EACH(struct mq_tap, tap, &queue->taps, in_queue)
    {
        mq_dispatch_detach(tap);
    }
    mq_queue_discard_cold(queue);
    for (struct mq_entry *entry; (entry = mq_backlog_any(&queue->backlog));) {
        mq_entry_consume(entry);
    }
    mq_core_release(queue->core, queue->record);
    mq_queue_free(queue);
}

void mq_queue_touch(struct mq_queue *queue)
{
    struct mq_list *busy = &queue->core->busy_queues;
    if (!queue->in_busy.list) {
        mq_list_insert(busy, queue->urgent ? NULL : busy->last, &queue->in_busy);
        mq_timer_defer(&queue->core->serve);
    }
}

void mq_queue_wait(struct mq_queue *queue)
{
    if (!queue->in_waiting.list) {
        mq_list_append(&queue->core->waiting_queues, &queue->in_waiting);
    }
}

void mq_entry_set_alarm(struct mq_entry *entry, int64_t wall_ns)
{
    struct mq_core *core = mq_entry_queue(entry)->core;
    mq_entry_add_ticket(entry, &core->alarms, wall_ns);
    mq_timer_start_by(&core->alarm, wall_ns - core->env->wall_offset_ns);
}

struct mq_entry *mq_queue_add(struct mq_queue *queue, struct mq_message *message)
{
    struct mq_entry *entry = mq_backlog_add(&queue->backlog, message, &queue->core->budget);
    queue->totals.enqueued++;
    if (queue->role == MQ_QUEUE_KEPT) {
        entry->state = MQ_ENTRY_KEPT;
    } else if (queue->role == MQ_QUEUE_DELAYED) {
        entry->state = MQ_ENTRY_DELAYED;
        mq_entry_set_alarm(entry, message->head.deliver_at_ns);
    } else {
        if (message->head.expires_ms) {
            mq_entry_set_alarm(entry, message->head.expires_ms * MQ_MS);
        }
        if (queue->backlog.fresh_bytes >= queue->core->pager.step_bytes) {
            mq_pager_note_growth(queue);
        }
        mq_queue_touch(queue);
    }
    return entry;
}

void mq_entry_consume(struct mq_entry *entry)
{
    struct mq_queue *queue = mq_entry_queue(entry);
    if (entry->stored) {
        struct mq_store *store = mq_core_change(queue->core);
        store->release(store, entry->message->record, entry->holder);
        queue->core->env->tally.stored++;
    }
    mq_backlog_remove(entry, &queue->core->budget);
}

bool mq_entry_expired(const struct mq_entry *entry, const struct mq_core *core)
{
    int64_t expires_ms = entry->message->head.expires_ms;
    return expires_ms && expires_ms * MQ_MS <= mq_env_wall_ns(core->env);
}
