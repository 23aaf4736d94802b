#include "broker/core/view.h"

#include "broker/core/index.h"
#include "broker/core/sieve.h"
#include "broker/selector/selector.h"

static struct mq_tier *obtain_tier(struct mq_queue *queue, int8_t priority)
{
    struct mq_link *higher = NULL;
    MQ_LIST_EACH(struct mq_tier, tier, &queue->tiers, link)
    {
        if (tier->priority == priority) {
            return tier;
        }
        higher = tier->priority > priority ? &tier->link : higher;
    }
    struct mq_tier *tier = mq_alloc(sizeof *tier);
    tier->priority = priority;
    mq_list_insert(&queue->tiers, higher, &tier->link);
    return tier;
}

static struct mq_view *obtain_shared(struct mq_queue *queue, const struct mq_consumer *consumer,
                                     struct mq_slice selector)
{
    struct mq_buffer key = {0};
    mq_buffer_add_byte(&key, (char)consumer->priority);
    mq_buffer_add_byte(&key, (char)(consumer->convert_text && selector.size));
    mq_buffer_add_slice(&key, selector);
    struct mq_view *view = mq_map_obtain(&queue->views, mq_buffer_slice(&key), sizeof *view);
    mq_buffer_fini(&key);
    if (!view->users) {
        view->tier = obtain_tier(queue, consumer->priority);
        view->tier->view_count++;
        view->turn = ++view->tier->turns;
        mq_list_append(&view->tier->views, &view->in_tier);
    }
    return view;
}

void mq_view_rouse(struct mq_queue *queue, struct mq_view *view)
{
    if (view->tier && !view->in_tier.list && !view->in_roused.heap) {
        mq_heap_push(&view->tier->roused, &view->in_roused, (int64_t)view->turn);
        mq_queue_touch(queue);
    }
}

void mq_tier_gather(struct mq_tier *tier)
{
    struct mq_link *next = tier->views.first;
    for (const struct mq_heap_slot *top; (top = mq_heap_top(&tier->roused));) {
        struct mq_view *view = MQ_OWNER(top->node, struct mq_view, in_roused);
        mq_heap_remove(&view->in_roused);
        while (next && MQ_OWNER(next, struct mq_view, in_tier)->turn < view->turn) {
            next = next->next;
        }
        mq_list_insert(&tier->views, next ? next->previous : tier->views.last, &view->in_tier);
    }
}

void mq_view_search(struct mq_queue *queue, struct mq_view *view)
{
    view->bin = NULL;
    mq_cursor_start(&view->cursor, &queue->backlog);
    if (view->tier) {
        mq_list_append(&queue->searchers, &view->in_source);
    }
    mq_view_rouse(queue, view);
}

static void note_equality(struct mq_queue *queue, struct mq_view *view)
{
    struct mq_slice name;
    struct mq_slice text;
    if (!view->selector || !mq_selector_is_equality(view->selector, &name, &text)) {
        return;
    }
    if (!queue->sieve_name.size) {
        mq_buffer_add_slice(&queue->sieve_name, name);
    }
    view->has_hash = mq_slice_equal(mq_buffer_slice(&queue->sieve_name), name);
    view->hash = mq_sieve_hash(text);
}

struct mq_view *mq_view_use(struct mq_queue *queue, const struct mq_consumer *consumer)
{
    /* A subscription has filtered its messages on the way in. */
    struct mq_slice selector =
        mq_queue_is_subscription(queue) ? MQ_SLICE("") : mq_buffer_slice(&consumer->selector);
    struct mq_view *view =
        consumer->browses ? mq_alloc(sizeof *view) : obtain_shared(queue, consumer, selector);
    if (view->users++ == 0) {
        struct mq_error error;
        view->selector =
            selector.size ? mq_selector_new(selector, consumer->convert_text, &error) : NULL;
        MQ_ASSERT(view->selector || !selector.size);
        view->selector_bytes = mq_selector_cost_bytes(selector);
        queue->core->budget.used_bytes += view->selector_bytes;
        note_equality(queue, view);
        if (consumer->browses || !mq_index_join(queue, view)) {
            mq_view_search(queue, view);
        }
    }
    return view;
}

void mq_view_release(struct mq_queue *queue, struct mq_view *view)
{
    if (--view->users) {
        return;
    }
    mq_tickets_fini(&view->returned);
    mq_list_remove(&view->cursor.link);
    mq_selector_free(view->selector);
    queue->core->budget.used_bytes -= view->selector_bytes;
    struct mq_tier *tier = view->tier;
    if (!tier) {
        free(view);
        return;
    }
    mq_list_remove(&view->in_source);
    mq_heap_remove(&view->in_roused);
    mq_list_remove(&view->in_tier);
    mq_map_delete(&queue->views, &view->in_map);
    if (--tier->view_count == 0) {
        mq_heap_fini(&tier->roused);
        mq_list_remove(&tier->link);
        free(tier);
    }
}

void mq_views_return(struct mq_queue *queue, struct mq_entry *entry)
{
    if (queue->index) {
        mq_index_return(queue, entry);
    }
    MQ_LIST_EACH(struct mq_view, view, &queue->searchers, in_source)
    {
        if (mq_cursor_has_passed(&view->cursor, entry) && mq_view_wants(view, entry)) {
            mq_entry_add_ticket(entry, &view->returned, mq_entry_rank(entry));
        }
    }
}
