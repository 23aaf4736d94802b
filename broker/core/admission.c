#include "broker/core/admission.h"

#include "broker/base/units.h"
#include "broker/core/session.h"

/* Shares of the memory budget. Past three quarters only destinations with a small backlog take
 * more, so that one stuck queue does not stop the rest. */
enum { RESERVED_SHARE = 4, SMALL_BACKLOG_SHARE = 64, SUBSCRIBER_SHARE = 4 };

enum { OVERDRAFT_BYTES = 64 << 20 };

static bool is_tight(const struct mq_budget *budget, int64_t more_bytes)
{
    return budget->used_bytes + more_bytes >
           budget->limit_bytes - budget->limit_bytes / RESERVED_SHARE;
}

static struct mq_addresses addresses_of(const struct mq_draft *draft)
{
    return mq_addresses_of(mq_draft_address(draft, MQ_PART_DESTINATION), draft->head.literal);
}

static int64_t size_of(const struct mq_draft *draft)
{
    int64_t size = 0;
    struct mq_address address;
    for (struct mq_addresses rest = addresses_of(draft); mq_addresses_next(&rest, &address);) {
        size += (int64_t)(draft->parts[MQ_PART_BODY].size + draft->parts[MQ_PART_PROPERTIES].size +
                          draft->parts[MQ_PART_EXTRAS].size);
    }
    return size;
}

bool mq_admission_is_tight(const struct mq_core *core)
{
    return is_tight(&core->budget, 0);
}

bool mq_admission_may_overdraw(const struct mq_core *core)
{
    return core->budget.used_bytes - core->restored_bytes <=
           core->budget.limit_bytes + OVERDRAFT_BYTES;
}

/* Half of the reserve, so that the other half still serves the small destinations. */
bool mq_admission_has_leeway(const struct mq_core *core, const struct mq_draft *draft)
{
    return !is_tight(&core->budget, size_of(draft) - core->budget.limit_bytes / RESERVED_SHARE / 2);
}

static void note_backlog(void *most_bytes, void *owner)
{
    const struct mq_queue *queue = owner;
    if (queue && !queue->subscriber) {
        *(int64_t *)most_bytes = MQ_MAX(*(int64_t *)most_bytes, queue->backlog.size_bytes);
    }
}

/* The largest backlog that the message would join. */
static int64_t backlog_bytes(struct mq_core *core, const struct mq_draft *draft)
{
    if (draft->head.deliver_at_ns) {
        return core->delayed->backlog.size_bytes;
    }
    int64_t most = draft->head.retain ? core->kept->backlog.size_bytes : 0;
    struct mq_address address;
    for (struct mq_addresses rest = addresses_of(draft); mq_addresses_next(&rest, &address);) {
        if (address.kind == MQ_ADDRESS_TOPIC) {
            mq_tree_match_name(&core->subscriptions, address.name, note_backlog, &most);
        } else if (!mq_address_is_topic(address)) {
            note_backlog(&most, mq_queue_find(core, address));
        }
    }
    return most;
}

enum mq_admission mq_admit(struct mq_core *core, const struct mq_draft *draft,
                           struct mq_error *error)
{
    if (draft->head.persistent && core->store->full) {
        (void)MQ_REFUSE(error, NO_ROOM, "the broker's disk is full");
        return MQ_REFUSED;
    }
    if (draft->head.persistent && core->store->congested) {
        return MQ_WAIT_FOR_DISK;
    }
    const struct mq_budget *budget = &core->budget;
    int64_t size = size_of(draft);
    if (!is_tight(budget, size) ||
        (budget->used_bytes + size <= budget->limit_bytes &&
         backlog_bytes(core, draft) < budget->limit_bytes / SMALL_BACKLOG_SHARE)) {
        return MQ_ADMITTED;
    }
    (void)MQ_REFUSE(
        error, NO_ROOM,
        "the broker's memory (%s) has no room for more on '%.*s'; consume some, or raise `memory`",
        mq_show_size((uint64_t)budget->limit_bytes).text,
        MQ_SHOW(draft->parts[MQ_PART_DESTINATION]));
    return size > budget->limit_bytes ? MQ_REFUSED : MQ_WAIT_FOR_MEMORY;
}

bool mq_admit_confirmed(struct mq_core *core, const struct mq_draft *draft, int64_t onward_bytes,
                        struct mq_error *error)
{
    if (draft->head.persistent && core->store->full) {
        return mq_admit(core, draft, error) == MQ_ADMITTED;
    }
    const struct mq_budget *budget = &core->budget;
    /* A queue's messages come only on the credit of a consumer that waits for them. */
    bool was_asked_for = mq_draft_address(draft, MQ_PART_DESTINATION).kind == MQ_ADDRESS_QUEUE;
    return !is_tight(budget, size_of(draft)) ||
           ((was_asked_for || MQ_MAX(backlog_bytes(core, draft), onward_bytes) <
                                  budget->limit_bytes / SMALL_BACKLOG_SHARE) &&
            mq_admission_may_overdraw(core)) ||
           MQ_REFUSE(error, NO_ROOM, "this broker's memory (%s) has no room for more on '%.*s'",
                     mq_show_size((uint64_t)budget->limit_bytes).text,
                     MQ_SHOW(draft->parts[MQ_PART_DESTINATION]));
}

bool mq_admission_keeps_up(struct mq_queue *subscription)
{
    const struct mq_budget *budget = &subscription->core->budget;
    int64_t allowed =
        budget->limit_bytes / (is_tight(budget, 0) ? SMALL_BACKLOG_SHARE : SUBSCRIBER_SHARE);
    if (!subscription->subscriber || subscription->backlog.size_bytes <= allowed ||
        subscription->backlog.count < 2) {
        return true;
    }
    mq_session_evict(subscription->subscriber, "this subscriber fell too far behind its topic");
    return false;
}
