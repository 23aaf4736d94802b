#include "broker/core/walk.h"

#include "broker/core/page.h"

enum { STEP_ALLOWANCE = 16384, READ_COST = STEP_ALLOWANCE, DISCARD_COST = STEP_ALLOWANCE / 16 };

static struct mq_place place_behind(struct mq_page *page)
{
    return (struct mq_place){page, page ? page->used : 0};
}

/* Above the ranks of its entries; for an anchor, of its bundle's. */
static int64_t rank_behind(const struct mq_page *page, int priority)
{
    return mq_rank_of(priority, mq_page_offset(page, page ? page->used : 0));
}

static uint64_t count_in(const struct mq_page *page)
{
    return page->is_anchor && page->bundle->state == MQ_BUNDLE_COLD ? page->bundle->live_count
                                                                    : page->live;
}

static void seek(struct mq_walk *walk, struct mq_backlog *backlog)
{
    for (int priority = MQ_PRIORITIES - 1; priority >= 0; priority--) {
        MQ_LIST_EACH(struct mq_page, page, &backlog->lanes[priority], link)
        {
            if (rank_behind(page, priority) > walk->rank) {
                if (count_in(page) > walk->skip_count) {
                    return;
                }
                walk->skip_count -= count_in(page);
            }
            walk->cursor.places[priority] = place_behind(page);
        }
    }
}

void mq_walk_start(struct mq_walk *walk, struct mq_queue *queue, int64_t rank, uint64_t skip_count)
{
    MQ_ASSERT(!rank || !skip_count);
    *walk = (struct mq_walk){.rank = rank, .skip_count = skip_count};
    for (int priority = 0; priority < MQ_PRIORITIES; priority++) {
        walk->end_ranks[priority] =
            rank_behind(mq_page_of(queue->backlog.lanes[priority].last), priority);
    }
    seek(walk, &queue->backlog);
    mq_cursor_start(&walk->cursor, &queue->backlog);
}

void mq_walk_end(struct mq_walk *walk)
{
    mq_list_remove(&walk->cursor.link);
}

void mq_walk_begin_step(struct mq_walk *walk)
{
    walk->allowance = STEP_ALLOWANCE;
}

static void leave_lane(struct mq_walk *walk, const struct mq_backlog *backlog, int priority)
{
    walk->cursor.places[priority] = place_behind(mq_page_of(backlog->lanes[priority].last));
    walk->rank = MQ_MAX(walk->rank, walk->end_ranks[priority]);
}

static void meet_cold(struct mq_walk *walk, struct mq_bundle *bundle)
{
    int priority = (int)bundle->summary.priority;
    if (walk->rank >= walk->end_ranks[priority]) {
        leave_lane(walk, mq_bundle_backlog(bundle), priority);
    } else if (walk->discards_cold && mq_rank_of(priority, mq_page_offset(bundle->anchor, 0)) <=
                                          walk->end_ranks[priority]) {
        walk->discarded_count += bundle->live_count;
        walk->allowance -= DISCARD_COST;
        mq_pager_discard(bundle);
    } else {
        walk->allowance -= READ_COST;
        mq_pager_read(bundle);
    }
}

struct mq_entry *mq_walk_peek(struct mq_walk *walk)
{
    while (!mq_walk_has_ended(walk)) {
        struct mq_backlog *backlog = MQ_OWNER(walk->cursor.link.list, struct mq_backlog, cursors);
        struct mq_search search = {.any_state = true, .durable_position = UINT64_MAX};
        /* Even with no allowance left: only a cursor in it keeps a bundle that was just read. */
        struct mq_entry *entry = mq_cursor_peek(&walk->cursor, backlog, &search);
        if (!entry && !search.cold) {
            mq_walk_end(walk);
        } else if (walk->allowance-- <= 0) {
            break;
        } else if (!entry) {
            meet_cold(walk, search.cold);
        } else if (mq_entry_rank(entry) >= walk->end_ranks[entry->message->head.priority]) {
            leave_lane(walk, backlog, entry->message->head.priority);
        } else if (mq_entry_rank(entry) < walk->rank) {
            mq_cursor_pass(&walk->cursor, entry);
        } else if (walk->skip_count) {
            walk->skip_count--;
            mq_cursor_pass(&walk->cursor, entry);
        } else {
            return entry;
        }
    }
    return NULL;
}
