#include "broker/core/dispatch.h"

#include "broker/core/group.h"
#include "broker/core/holding.h"
#include "broker/core/index.h"
#include "broker/core/route.h"

void mq_dispatch_offer(struct mq_entry *entry)
{
    struct mq_queue *queue = mq_entry_queue(entry);
    mq_queue_touch(queue);
    struct mq_group *group = mq_group_find(queue, entry);
    if (group) {
        mq_group_park(group, entry);
        return;
    }
    entry->state = MQ_ENTRY_READY;
    mq_views_return(queue, entry);
}

static struct mq_tap *tap_in_role(struct mq_link *link)
{
    return MQ_LINKED(link, struct mq_tap, in_role);
}

static void join_exclusives(struct mq_tap *tap)
{
    struct mq_queue *queue = tap->queue;
    if (!queue->exclusives.first) {
        MQ_LIST_EACH(struct mq_tap, other, &queue->taps, in_queue)
        {
            mq_groups_give_up(other);
        }
    }
    struct mq_link *senior = queue->exclusives.last;
    while (senior && tap_in_role(senior)->consumer->priority < tap->consumer->priority) {
        senior = senior->previous;
    }
    mq_list_insert(&queue->exclusives, senior, &tap->in_role);
}

/* Only a consumer that is being made, or a queue that is, gets taps. So a repeat is the newest tap
 * of the one or of the other. */
static struct mq_tap *find_repeat(const struct mq_consumer *consumer, const struct mq_queue *queue)
{
    struct mq_tap *tap = MQ_LINKED(queue->taps.last, struct mq_tap, in_queue);
    if (tap && tap->consumer == consumer) {
        return tap;
    }
    tap = MQ_LINKED(consumer->taps.last, struct mq_tap, in_consumer);
    return tap && tap->queue == queue ? tap : NULL;
}

void mq_dispatch_attach(struct mq_consumer *consumer, struct mq_queue *queue, bool by_wildcard)
{
    struct mq_tap *repeat = find_repeat(consumer, queue);
    if (repeat) {
        repeat->by_wildcard &= by_wildcard;
        mq_list_append(&queue->taps, &repeat->in_queue); /* where the next repeat will look */
        return;
    }
    struct mq_tap *tap = mq_alloc(sizeof *tap);
    *tap = (struct mq_tap){.consumer = consumer,
                           .queue = queue,
                           .view = mq_view_use(queue, consumer),
                           .by_wildcard = by_wildcard};
    if (consumer->browses) {
        mq_list_append(&queue->browsers, &tap->in_role);
    } else if (consumer->exclusive) {
        join_exclusives(tap);
    }
    mq_list_append(&queue->taps, &tap->in_queue);
    mq_list_append(&consumer->taps, &tap->in_consumer);
    queue->core->budget.used_bytes += (int64_t)sizeof *tap;
    mq_dispatch_wake(tap);
}

void mq_dispatch_detach(struct mq_tap *tap)
{
    struct mq_queue *queue = tap->queue;
    mq_groups_give_up(tap);
    mq_heap_fini(&tap->parked);
    mq_heap_fini(&tap->unwanted);
    mq_list_remove(&tap->in_consumer);
    mq_list_remove(&tap->in_queue);
    mq_list_remove(&tap->in_role);
    mq_list_remove(&tap->in_turn);
    mq_list_remove(&tap->in_owed);
    mq_view_release(queue, tap->view);
    queue->owner = queue->owner == tap ? NULL : queue->owner;
    queue->core->budget.used_bytes -= (int64_t)sizeof *tap;
    free(tap);
    mq_queue_touch(queue);
}

static void line_up(struct mq_tap *tap)
{
    mq_list_append(&tap->view->ready, &tap->in_turn);
    if (tap->view->bin) {
        mq_view_rouse(tap->queue, tap->view);
    }
}

void mq_dispatch_wake(struct mq_tap *tap)
{
    line_up(tap);
    if (mq_heap_top(&tap->parked)) {
        mq_list_append(&tap->queue->owed, &tap->in_owed);
    }
    mq_queue_touch(tap->queue);
}

void mq_dispatch_let_go(struct mq_tap *tap)
{
    if (--tap->held_count == 0 && tap == tap->queue->owner && tap->in_role.previous) {
        mq_queue_touch(tap->queue); /* one with a higher priority has been waiting for this */
    }
}

/* A tap that has none waits for its consumer to wake it. */
static bool has_room(struct mq_tap *tap)
{
    if (mq_consumer_has_room(tap->consumer)) {
        return true;
    }
    if (tap->in_turn.list != &tap->consumer->starved) {
        mq_list_append(&tap->consumer->starved, &tap->in_turn);
    }
    return false;
}

/* `*blocked`: what comes next is not in memory, and nothing may overtake it. */
static struct mq_entry *next_in_view(struct mq_tap *tap, bool *blocked)
{
    struct mq_queue *queue = tap->queue;
    struct mq_search search = {.selector = tap->view->selector,
                               .hash = tap->view->has_hash ? &tap->view->hash : NULL,
                               .any_state = tap->consumer->browses,
                               .durable_position = queue->core->store->durable_position};
    struct mq_entry *entry = mq_cursor_peek(&tap->view->cursor, &queue->backlog, &search);
    if (search.waiting) {
        mq_queue_wait(queue);
    }
    *blocked = search.cold;
    if (search.cold) {
        mq_pager_want(search.cold);
    }
    return entry;
}

static struct mq_entry *earlier(struct mq_entry *a, struct mq_entry *b)
{
    return !a || (b && mq_entry_rank(b) < mq_entry_rank(a)) ? b : a;
}

static struct mq_entry *next_for(struct mq_tap *tap)
{
    if (tap->view->bin) {
        return earlier(mq_tickets_peek(&tap->view->bin->tickets), mq_tickets_peek(&tap->parked));
    }
    bool blocked = false;
    struct mq_entry *unseen = next_in_view(tap, &blocked);
    struct mq_entry *entry = earlier(earlier(unseen, mq_tickets_peek(&tap->view->returned)),
                                     mq_tickets_peek(&tap->parked));
    return blocked && entry && !mq_cursor_has_passed(&tap->view->cursor, entry) ? NULL : entry;
}

/* Delivers one message to a tap that has room, if there is one for it. */
static bool serve_one(struct mq_tap *tap)
{
    for (struct mq_entry *entry; (entry = next_for(tap));) {
        if (mq_entry_expired(entry, tap->queue->core)) {
            mq_route_expire(entry);
            continue;
        }
        struct mq_group *known = mq_group_find(tap->queue, entry);
        if (known && known->owner != tap) {
            mq_group_park(known, entry);
            continue;
        }
        struct mq_group *group = known ? known : mq_group_open(tap, entry);
        bool opens_group = group && !known;
        if (group) {
            mq_group_pass(group, entry);
        }
        line_up(tap);
        mq_holding_deliver(tap, entry, opens_group);
        return true;
    }
    return false;
}

static bool serve_view(struct mq_view *view)
{
    while (view->ready.first) {
        struct mq_tap *tap = MQ_OWNER(view->ready.first, struct mq_tap, in_turn);
        if (has_room(tap)) {
            return serve_one(tap);
        }
    }
    return false;
}

static void serve_owed(struct mq_queue *queue)
{
    for (struct mq_link *link; (link = mq_list_shift(&queue->owed));) {
        struct mq_tap *tap = MQ_OWNER(link, struct mq_tap, in_owed);
        while (mq_heap_top(&tap->parked) && has_room(tap) && serve_one(tap)) {
        }
    }
}

/* A view that is served goes to the back. One that is not can have nothing more in this call, so it
 * is set aside, and keeps its place in front for the next. */
static void serve_tier(struct mq_queue *queue, struct mq_tier *tier)
{
    serve_owed(queue);
    mq_tier_gather(tier);
    struct mq_link *link = tier->views.first;
    while (link) {
        struct mq_link *next = link->next;
        struct mq_view *view = MQ_OWNER(link, struct mq_view, in_tier);
        if (serve_view(view)) {
            view->turn = ++tier->turns;
            mq_list_append(&tier->views, link);
            next = next ? next : link;
        } else if (view->bin) {
            mq_list_remove(link);
        }
        serve_owed(queue);
        link = next;
    }
}

static void serve_exclusive(struct mq_queue *queue)
{
    if (!queue->owner || !queue->owner->held_count) {
        queue->owner = tap_in_role(queue->exclusives.first);
    }
    while (has_room(queue->owner) && serve_one(queue->owner)) {
    }
}

static void serve_browser(struct mq_tap *tap)
{
    bool blocked = false;
    for (struct mq_entry *entry; has_room(tap) && (entry = next_in_view(tap, &blocked));) {
        mq_cursor_pass(&tap->view->cursor, entry);
        if (!mq_entry_expired(entry, tap->queue->core)) {
            mq_holding_deliver(tap, entry, false);
        }
    }
}

static void serve_all(struct mq_queue *queue)
{
    MQ_LIST_EACH(struct mq_tap, browser, &queue->browsers, in_role)
    {
        serve_browser(browser);
    }
    if (queue->exclusives.first) {
        serve_exclusive(queue);
        return;
    }
    MQ_LIST_EACH(struct mq_tier, tier, &queue->tiers, link)
    {
        serve_tier(queue, tier);
    }
}

void mq_dispatch_serve(struct mq_queue *queue)
{
    if (queue->index) {
        mq_index_update(queue);
    }
    serve_all(queue);
    if (queue->index) {
        mq_index_tidy(queue);
    }
}
