#include "broker/core/core.h"

#include <inttypes.h>

#include "broker/core/abroad.h"
#include "broker/core/branch.h"
#include "broker/core/dispatch.h"
#include "broker/core/filter.h"
#include "broker/core/kept.h"
#include "broker/core/route.h"
#include "broker/core/schedule.h"
#include "broker/core/session.h"
#include "broker/core/topic.h"

/* So that a million messages expiring at once do not stall the clients. */
enum { ALARMS_PER_TURN = 4096 };

struct restored {
    struct mq_map_node in_map;
    enum mq_record_kind kind;
    void *object;
};

static void serve(void *context)
{
    struct mq_core *core = context;
    for (;;) {
        struct mq_queue *queue =
            MQ_LINKED(mq_list_shift(&core->busy_queues), struct mq_queue, in_busy);
        if (queue) {
            mq_dispatch_serve(queue);
            mq_queue_free_if_unused(queue);
        } else if (core->hungry_consumers.first) {
            mq_consumer_feed(
                MQ_OWNER(mq_list_shift(&core->hungry_consumers), struct mq_consumer, in_hungry));
        } else {
            break;
        }
    }
    if (core->abroad) {
        core->abroad->served(core->abroad);
    }
}

static void ring_alarms(void *context)
{
    struct mq_core *core = context;
    const struct mq_heap_slot *next = NULL;
    for (int rung = 0; (next = mq_heap_top(&core->alarms)) && rung < ALARMS_PER_TURN &&
                       next->key <= mq_env_wall_ns(core->env);
         rung++) {
        struct mq_entry *entry = mq_tickets_take(&core->alarms);
        if (entry->state == MQ_ENTRY_DELAYED) {
            mq_schedule_fire(entry);
        } else if (entry->state == MQ_ENTRY_KEPT) {
            mq_kept_drop(entry);
        } else if (entry->state != MQ_ENTRY_HELD) {
            mq_route_expire(entry);
        }
    }
    mq_timer_start(&core->alarm, next ? next->key - core->env->wall_offset_ns : MQ_NEVER);
}

struct mq_core *mq_core_new(struct mq_env *env, const struct mq_settings *settings)
{
    struct mq_core *core = mq_alloc(sizeof *core);
    core->env = env;
    core->settings = settings;
    core->budget.limit_bytes = settings->memory_bytes;
    core->origin = mq_random_next(&env->random) >> 20;
    core->delayed = mq_queue_new(core, MQ_QUEUE_DELAYED, MQ_SLICE(""));
    core->kept = mq_queue_new(core, MQ_QUEUE_KEPT, MQ_SLICE(""));
    mq_resend_init(&core->resend, env, settings->resend_window_ns,
                   (size_t)settings->resend_window_count);
    mq_timer_init(&core->serve, &env->process, serve, core);
    mq_timer_init(&core->alarm, &env->process, ring_alarms, core);
    mq_pager_init(core);
    mq_destinations_configure(core);
    return core;
}

static bool restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload)
{
    if (record->is_stowed != (record->kind == MQ_RECORD_BUNDLE)) {
        return false;
    }
    switch (record->kind) {
    case MQ_RECORD_MESSAGE:
        return mq_route_restore(core, record, payload);
    case MQ_RECORD_BUNDLE:
        return mq_pager_restore(core, record, payload);
    case MQ_RECORD_SUBSCRIPTION:
        return mq_durable_restore(core, record, payload);
    case MQ_RECORD_RESEND_IDS:
        return mq_resend_restore(&core->resend, record, payload);
    case MQ_RECORD_DESTINATION:
        return mq_destination_restore(core, record, payload);
    case MQ_RECORD_BRANCH:
        return mq_branch_restore(core, record, payload);
    case MQ_RECORD_BRANCH_SEND:
        return mq_branch_restore_send(core, record, payload);
    case MQ_RECORD_MAILBOX:
    case MQ_RECORD_MAILBOX_STATE:
    case MQ_RECORD_FILTER:
    case MQ_RECORD_FLIGHT:
        return mq_mailbox_restore(core, record, payload);
    case MQ_RECORD_SHARE:
        return mq_share_restore(core, record, payload);
    case MQ_RECORD_OUTBOX:
    case MQ_RECORD_PAPER:
        return mq_abroad_restore(core, record, payload);
    default:
        return false;
    }
}

bool mq_core_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload,
                     struct mq_error *error)
{
    return restore(core, record, payload) ||
           MQ_FAIL(error, "record %" PRIu64 " of kind %u makes no sense to this version",
                   record->id, record->kind);
}

void mq_core_note_restored(struct mq_core *core, const struct mq_record *record, void *restored)
{
    struct restored *note = mq_map_insert(&core->restored, MQ_KEY(record->id), sizeof *note);
    note->kind = record->kind;
    note->object = restored;
}

void *mq_core_restored(const struct mq_core *core, uint64_t record_id, enum mq_record_kind kind)
{
    const struct restored *note = mq_map_find(&core->restored, MQ_KEY(record_id));
    return note && note->kind == kind ? note->object : NULL;
}

void mq_core_start(struct mq_core *core, struct mq_store *store)
{
    core->store = store;
    core->resend.store = store;
    store->makes_sense = mq_bundle_image_is_sound;
    core->restored_bytes = core->budget.used_bytes;
    mq_branches_claim_acks(core);
    mq_mailboxes_start(core);
    mq_map_clear(&core->restored);
}

void mq_core_finish_turn(struct mq_core *core)
{
    mq_resend_end_turn(&core->resend);
}

void mq_core_advance(struct mq_core *core)
{
    /* Sessions first, so that a subscription is confirmed before its first message. Those that
     * still wait put themselves back, behind `last`. */
    struct mq_link *last = core->waiting_sessions.last;
    for (struct mq_link *link = NULL; link != last;) {
        link = mq_list_shift(&core->waiting_sessions);
        mq_session_advance(MQ_OWNER(link, struct mq_session, in_waiting));
    }
    for (struct mq_link *link; (link = mq_list_shift(&core->waiting_queues));) {
        mq_queue_touch(MQ_OWNER(link, struct mq_queue, in_waiting));
    }
    mq_pager_advance(core);
}

struct mq_record *mq_core_put(struct mq_core *core, enum mq_record_kind kind,
                              struct mq_slice payload, uint64_t holder_id)
{
    struct mq_store *store = mq_core_change(core);
    return store->put(store, kind, payload, &holder_id, 1);
}

void mq_core_release(struct mq_core *core, struct mq_record *record)
{
    if (record) {
        struct mq_store *store = mq_core_change(core);
        store->release(store, record, 0);
    }
}

struct mq_message *mq_core_make_message(struct mq_core *core, struct mq_draft *draft)
{
    draft->head.origin = core->origin;
    draft->head.sequence = ++core->sequence;
    if (!draft->head.timestamp_ms) {
        draft->head.timestamp_ms = mq_env_wall_ns(core->env) / MQ_MS;
    }
    return mq_message_new(draft, &core->budget);
}

void mq_core_free(struct mq_core *core)
{
    core->store = NULL;
    mq_branches_free(core);
    mq_mailboxes_free(core);
    mq_abroad_free(core);
    MQ_MAP_EACH(struct mq_queue, subscription, &core->durables)
    {
        mq_queue_free(subscription);
    }
    MQ_MAP_EACH(struct mq_queue, queue, &core->queues)
    {
        mq_queue_free(queue);
    }
    mq_kept_free(core);
    mq_queue_free(core->delayed);
    mq_destinations_free(core);
    MQ_ASSERT(core->budget.used_bytes == 0);
    mq_map_clear(&core->restored);
    mq_map_clear(&core->logins);
    mq_pager_fini(core);
    mq_resend_fini(&core->resend);
    mq_timer_stop(&core->serve);
    mq_timer_stop(&core->alarm);
    mq_heap_fini(&core->alarms);
    MQ_RELEASE(core->targets);
    MQ_RELEASE(core->holder_ids);
    free(core);
}
