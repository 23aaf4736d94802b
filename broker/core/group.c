#include "broker/core/group.h"

#include "broker/core/view.h"

static int64_t size_bytes(const struct mq_group *group)
{
    return (int64_t)(sizeof *group + mq_map_key(&group->in_map).size);
}

/* Absent where groups do not apply: one consumer then gets everything anyway. */
static struct mq_slice name_of(const struct mq_queue *queue, const struct mq_entry *entry)
{
    return queue->exclusives.first || mq_queue_is_subscription(queue)
               ? (struct mq_slice){0}
               : mq_message_part(entry->message, MQ_PART_GROUP);
}

struct mq_group *mq_group_find(const struct mq_queue *queue, const struct mq_entry *entry)
{
    struct mq_slice name = name_of(queue, entry);
    return name.size ? mq_map_find(&queue->groups, name) : NULL;
}

struct mq_group *mq_group_open(struct mq_tap *tap, const struct mq_entry *entry)
{
    struct mq_queue *queue = tap->queue;
    struct mq_slice name = name_of(queue, entry);
    /* Two brokers whose proxies owned the same group would pass its messages to and fro. */
    if (!name.size || tap->consumer->is_proxy) {
        return NULL;
    }
    struct mq_group *group = mq_map_insert(&queue->groups, name, sizeof *group);
    group->owner = tap;
    group->last_parked_rank = -1;
    mq_list_append(&tap->groups, &group->in_owner);
    queue->core->budget.used_bytes += size_bytes(group);
    return group;
}

static void free_group(struct mq_group *group)
{
    struct mq_queue *queue = group->owner->queue;
    mq_list_remove(&group->in_owner);
    queue->core->budget.used_bytes -= size_bytes(group);
    mq_map_delete(&queue->groups, &group->in_map);
}

void mq_group_park(struct mq_group *group, struct mq_entry *entry)
{
    struct mq_tap *owner = group->owner;
    int64_t rank = mq_entry_rank(entry);
    mq_entry_drop_tickets(entry, &owner->queue->core->alarms);
    entry->state = MQ_ENTRY_PARKED;
    bool wanted = mq_view_wants(owner->view, entry);
    mq_entry_add_ticket(entry, wanted ? &owner->parked : &owner->unwanted, rank);
    group->has_unwanted |= !wanted;
    group->last_parked_rank = MQ_MAX(group->last_parked_rank, rank);
    mq_list_append(&owner->queue->owed, &owner->in_owed);
}

/* What the owner's selector left waiting must not stay with it. The unwanted entries of its other
 * groups are parked again. */
static void close_group(struct mq_group *group)
{
    MQ_ARRAY(struct mq_entry *) waiting = {0};
    for (struct mq_entry *entry;
         group->has_unwanted && (entry = mq_tickets_take(&group->owner->unwanted));) {
        MQ_PUSH(waiting) = entry;
    }
    free_group(group);
    MQ_EACH(entry, waiting)
    {
        mq_dispatch_offer(*entry);
    }
    MQ_RELEASE(waiting);
}

void mq_group_pass(struct mq_group *group, const struct mq_entry *entry)
{
    if (mq_entry_rank(entry) < group->last_parked_rank) {
        return; /* closed now, it would let a new owner overtake what is parked */
    }
    group->last_parked_rank = -1;
    if (entry->message->head.group_sequence < 0) {
        close_group(group);
    }
}

void mq_groups_give_up(struct mq_tap *tap)
{
    MQ_LIST_EACH(struct mq_group, group, &tap->groups, in_owner)
    {
        free_group(group);
    }
    for (struct mq_entry *entry;
         (entry = mq_tickets_take(&tap->parked)) || (entry = mq_tickets_take(&tap->unwanted));) {
        mq_dispatch_offer(entry);
    }
}
