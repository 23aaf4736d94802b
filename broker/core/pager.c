#include "broker/core/pager.h"

#include "broker/core/dispatch.h"
#include "broker/core/route.h"

/* Past half of the memory any message is paged, and in bundles this much smaller. */
enum { PRESSED_SHARE = 2, PRESSED_SHRINK = 32 };
enum { WRITING_MAX = 4, THAWS_PER_TURN = 2 };

/* Messages that expire one by one must not have their bundle read for each. */
#define WEEDING_GAP_NS (10 * MQ_SECOND)
#define RETRY_NS (10 * MQ_MS)
#define REST_NS (100 * MQ_MS)

static struct mq_queue *queue_of(const struct mq_bundle *bundle)
{
    return MQ_OWNER(mq_bundle_backlog(bundle), struct mq_queue, backlog);
}

static void tick_soon(struct mq_core *core)
{
    mq_timer_start_by(&core->pager.tick, mq_env_now_ns(core->env));
}

static bool is_crowded(const struct mq_core *core)
{
    return core->budget.used_bytes - core->pager.writing_bytes > core->settings->page_after_bytes;
}

static void set_alarm(struct mq_core *core, struct mq_bundle *bundle, int64_t wall_ns)
{
    mq_heap_push(&core->pager.alarms, &bundle->alarm, wall_ns);
    mq_timer_start_by(&core->pager.tick, wall_ns - core->env->wall_offset_ns);
}

static bool is_pressed(const struct mq_core *core)
{
    return core->budget.used_bytes > core->budget.limit_bytes / PRESSED_SHARE;
}

static void freeze(struct mq_core *core, struct mq_bundle *bundle)
{
    struct mq_slice name = mq_buffer_slice(&queue_of(bundle)->sieve_name);
    if (name.size && !bundle->sieve.is_sealed && !is_pressed(core)) {
        mq_bundle_make_sieve(bundle, name, &core->pager.image, &core->budget);
    }
    mq_list_remove(&bundle->link);
    mq_bundle_freeze(bundle, core->store, &core->budget);
    if (bundle->summary.expires_ms) {
        set_alarm(
            core, bundle,
            MQ_MAX(bundle->summary.expires_ms * MQ_MS, mq_env_wall_ns(core->env) + WEEDING_GAP_NS));
    }
}

static void on_stowed(struct mq_stowing *stowing, bool written)
{
    struct mq_core *core = stowing->context;
    struct mq_bundle *bundle = stowing->subject;
    core->pager.writing_count--;
    core->pager.writing_bytes -= (int64_t)stowing->size_bytes;
    /* A disk may have room for the journal and none for a page, and is then not called full. */
    core->pager.rests_until_ns = written ? 0 : mq_env_now_ns(core->env) + REST_NS;
    tick_soon(core);
    if (!bundle) {
        return;
    }
    bundle->stowing = NULL;
    if (!written || !mq_bundle_may_freeze(bundle, &core->alarms)) {
        mq_bundle_free(bundle, &core->budget);
        return;
    }
    struct mq_queue *queue = queue_of(bundle);
    struct mq_buffer payload = {0};
    bundle->summary.holder_id = queue->record ? queue->record->id : MQ_HOLDER_QUEUE;
    bundle->summary.origin = core->origin;
    mq_buffer_add(&payload, &bundle->summary, sizeof bundle->summary);
    mq_buffer_add_slice(&payload, queue->record ? MQ_SLICE("") : mq_map_key(&queue->in_map));
    struct mq_store *store = mq_core_change(core);
    bundle->record = store->put_stowed(store, stowing, MQ_RECORD_BUNDLE, mq_buffer_slice(&payload),
                                       bundle->live_count);
    mq_buffer_fini(&payload);
    freeze(core, bundle);
    mq_pager_note_growth(queue);
    if (!core->pager.has_paged) {
        core->pager.has_paged = true;
        mq_env_log(core->env, "backlogs have passed `page_after`, and are being paged to disk");
    }
}

static bool write_bundle(struct mq_queue *queue, int priority)
{
    struct mq_core *core = queue->core;
    struct mq_pager *pager = &core->pager;
    struct mq_bundle_terms terms = {pager->step_bytes, core->settings->page_file_bytes,
                                    pager->step_bytes < core->settings->page_file_bytes,
                                    core->store->durable_position, &core->alarms};
    uint64_t order = 0;
    pager->image.size = 0;
    struct mq_bundle *bundle =
        mq_bundle_gather(&queue->backlog, priority, &terms, &core->budget, &pager->image, &order);
    if (!bundle) {
        return false;
    }
    pager->writing_count++;
    pager->writing_bytes += (int64_t)pager->image.size;
    bundle->stowing = core->store->stow(core->store, &pager->image, order);
    bundle->stowing->done = on_stowed;
    bundle->stowing->context = core;
    bundle->stowing->subject = bundle;
    return true;
}

static void write_bundles(struct mq_core *core)
{
    struct mq_pager *pager = &core->pager;
    pager->step_bytes = core->settings->page_file_bytes / (is_pressed(core) ? PRESSED_SHRINK : 1);
    if (mq_env_now_ns(core->env) < pager->rests_until_ns) {
        mq_timer_start_by(&pager->tick, pager->rests_until_ns);
        return;
    }
    while (pager->grown.first && pager->writing_count < WRITING_MAX) {
        struct mq_queue *queue =
            MQ_OWNER(mq_list_shift(&pager->grown), struct mq_queue, backlog.in_grown);
        for (int priority = 0; priority < MQ_PRIORITIES && is_crowded(core) && !core->store->full;
             priority++) {
            if (write_bundle(queue, priority)) {
                mq_list_append(&pager->grown, &queue->backlog.in_grown);
                break;
            }
        }
        /* Only what is durable is paged, and a broker that one burst has filled grows no more. */
        if (is_pressed(core) && !queue->backlog.in_grown.list &&
            core->changed_position > core->store->durable_position &&
            !queue->backlog.was_unsettled) {
            queue->backlog.was_unsettled = true;
            pager->unsettled_position = core->changed_position;
            mq_list_append(&pager->unsettled, &queue->backlog.in_grown);
        }
    }
}

void mq_pager_advance(struct mq_core *core)
{
    struct mq_pager *pager = &core->pager;
    while (pager->unsettled.first && pager->unsettled_position <= core->store->durable_position) {
        mq_list_append(&pager->grown, pager->unsettled.first);
        tick_soon(core);
    }
}

static void wake_readers(struct mq_queue *queue)
{
    queue->awaits_bundle = false;
    MQ_LIST_EACH(struct mq_tap, tap, &queue->taps, in_queue)
    {
        mq_dispatch_wake(tap);
        mq_consumer_wake(tap->consumer);
    }
    mq_queue_touch(queue);
}

/* `weeds`: also removes what has expired. The bundle may be gone afterwards. */
static void thaw(struct mq_bundle *bundle, bool weeds)
{
    struct mq_queue *queue = queue_of(bundle);
    struct mq_core *core = queue->core;
    struct mq_pager *pager = &core->pager;
    mq_list_remove(&bundle->link);
    mq_heap_remove(&bundle->alarm);
    if (!core->store->fetch(core->store, bundle->record, &pager->image)) {
        return; /* the broker is stopping */
    }
    bool has_outlived = bundle->summary.origin != core->origin;
    pager->thawed.count = 0;
    mq_bundle_thaw(bundle, mq_buffer_slice(&pager->image), &core->budget, &pager->thawed);
    mq_list_append(&pager->warm, &bundle->link);
    for (size_t i = 0; i < pager->thawed.count; i++) {
        struct mq_entry *entry = pager->thawed.items[i];
        if (has_outlived && !entry->message->head.persistent) {
            mq_entry_consume(entry); /* a crash may have lost its ack, and it must not come twice */
        } else if (weeds && mq_entry_expired(entry, core)) {
            mq_route_expire(entry);
        } else if (entry->message->head.expires_ms) {
            mq_entry_set_alarm(entry, entry->message->head.expires_ms * MQ_MS);
        }
    }
    wake_readers(queue);
    tick_soon(core);
}

void mq_pager_read(struct mq_bundle *bundle)
{
    thaw(bundle, false);
}

void mq_pager_discard(struct mq_bundle *bundle)
{
    struct mq_queue *queue = queue_of(bundle);
    struct mq_store *store = mq_core_change(queue->core);
    store->discard(store, bundle->record);
    mq_bundle_free(bundle, &queue->core->budget);
    wake_readers(queue);
}

/* While a group's owner is slow, the others would read on and on, and park it all for that one. */
static bool is_choked(const struct mq_queue *queue)
{
    bool has_parked = false;
    MQ_LIST_EACH(struct mq_tap, tap, &queue->taps, in_queue)
    {
        has_parked |= mq_heap_top(&tap->parked) && tap->in_turn.list == &tap->consumer->starved;
    }
    return has_parked &&
           queue->backlog.size_bytes > queue->core->budget.limit_bytes / PRESSED_SHARE;
}

static void tick(void *context)
{
    struct mq_core *core = context;
    struct mq_pager *pager = &core->pager;
    MQ_LIST_EACH(struct mq_bundle, bundle, &pager->warm, link)
    {
        if (is_crowded(core) && mq_bundle_may_freeze(bundle, &core->alarms)) {
            freeze(core, bundle);
        }
    }
    write_bundles(core);
    /* Expired messages become dead letters, which the disk must keep up with. */
    bool weeds = !core->store->congested && pager->writing_count < WRITING_MAX;
    int thaws = 0;
    MQ_LIST_EACH(struct mq_bundle, bundle, &pager->wanted, link)
    {
        if (thaws < THAWS_PER_TURN && (weeds || !bundle->summary.expires_ms) &&
            !is_choked(queue_of(bundle))) {
            thaw(bundle, true);
            thaws++;
        }
    }
    const struct mq_heap_slot *alarm = mq_heap_top(&pager->alarms);
    int64_t now_ns = mq_env_now_ns(core->env);
    if (alarm && weeds && alarm->key <= mq_env_wall_ns(core->env)) {
        thaw(MQ_OWNER(alarm->node, struct mq_bundle, alarm), true);
    } else if (alarm) {
        mq_timer_start_by(&pager->tick,
                          MQ_MAX(alarm->key - core->env->wall_offset_ns, now_ns + RETRY_NS));
    }
    if (pager->wanted.first) {
        mq_timer_start_by(&pager->tick, now_ns + RETRY_NS);
    }
}

void mq_pager_init(struct mq_core *core)
{
    core->pager.step_bytes = core->settings->page_file_bytes;
    mq_timer_init(&core->pager.tick, &core->env->process, tick, core);
}

void mq_pager_fini(struct mq_core *core)
{
    mq_timer_stop(&core->pager.tick);
    mq_heap_fini(&core->pager.alarms);
    mq_buffer_fini(&core->pager.image);
    MQ_RELEASE(core->pager.thawed);
}

static bool should_page(const struct mq_queue *queue)
{
    return (queue->role == MQ_QUEUE_NAMED || queue->record) && is_crowded(queue->core);
}

bool mq_pager_has_claim_on(const struct mq_queue *queue)
{
    return queue->backlog.cold_bytes ||
           (queue->backlog.size_bytes >= queue->core->pager.step_bytes && should_page(queue));
}

void mq_pager_note_growth(struct mq_queue *queue)
{
    struct mq_core *core = queue->core;
    queue->backlog.fresh_bytes = 0;
    queue->backlog.was_unsettled = false;
    if (should_page(queue)) {
        mq_list_append(&core->pager.grown, &queue->backlog.in_grown);
        tick_soon(core);
    }
}

void mq_pager_want(struct mq_bundle *bundle)
{
    struct mq_queue *queue = queue_of(bundle);
    queue->awaits_bundle = true;
    if (!bundle->link.list) {
        mq_list_append(&queue->core->pager.wanted, &bundle->link);
        tick_soon(queue->core);
    }
}

void mq_pager_thaw_claimed(struct mq_core *core, const struct mq_map *claims)
{
    MQ_MAP_EACH(struct mq_map_node, claim, claims)
    {
        uint64_t record_id = 0;
        memcpy(&record_id, mq_map_key(claim).data, sizeof record_id);
        struct mq_bundle *bundle = mq_core_restored(core, record_id, MQ_RECORD_BUNDLE);
        if (bundle) {
            /* Once only, and the thaw may free it. */
            mq_map_delete(&core->restored, mq_map_find(&core->restored, MQ_KEY(record_id)));
            thaw(bundle, false);
        }
    }
}

bool mq_pager_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload)
{
    struct mq_bundle_summary summary;
    if (payload.size < sizeof summary) {
        return false;
    }
    memcpy(&summary, payload.data, sizeof summary);
    struct mq_queue *queue = summary.holder_id == MQ_HOLDER_QUEUE
                                 ? mq_queue_obtain(core, mq_slice_from(payload, sizeof summary))
                                 : mq_route_restored_subscription(core, summary.holder_id);
    if (!queue || summary.priority >= MQ_PRIORITIES || summary.size_bytes < record->holder_count ||
        summary.size_bytes > INT64_C(1) << 40 || !mq_is_time_ms(summary.expires_ms)) {
        return false;
    }
    struct mq_bundle *bundle = mq_bundle_restore(&queue->backlog, &summary, record, &core->budget);
    mq_core_note_restored(core, record, bundle);
    queue->totals.enqueued += bundle->live_count;
    if (summary.transient_count || summary.expires_ms) {
        set_alarm(core, bundle,
                  summary.transient_count ? mq_env_wall_ns(core->env) : summary.expires_ms * MQ_MS);
    }
    return true;
}
