#include "broker/core/backlog.h"

#include "broker/core/bundle.h"
#include "broker/core/page.h"

/* A page of large messages ends early, since a bundle takes whole pages. */
enum { PAGE_MESSAGE_BYTES = 1 << 20 };

static size_t page_bytes(bool is_anchor)
{
    return sizeof(struct mq_page) + (is_anchor ? 0 : MQ_PAGE_ENTRIES * sizeof(struct mq_entry));
}

struct mq_page *mq_page_new(struct mq_backlog *backlog, int priority, struct mq_link *previous,
                            bool is_anchor, struct mq_budget *budget)
{
    struct mq_page *page = mq_realloc(NULL, page_bytes(is_anchor));
    *page = (struct mq_page){
        .backlog = backlog, .is_anchor = is_anchor, .used = is_anchor ? MQ_PAGE_ENTRIES : 0};
    mq_list_insert(&backlog->lanes[priority], previous, &page->link);
    backlog->lanes_in_use |= 1U << priority;
    budget->used_bytes += (int64_t)page_bytes(is_anchor);
    return page;
}

struct mq_entry *mq_page_add(struct mq_page *page, struct mq_message *message)
{
    struct mq_entry *entry = &page->entries[page->used++];
    *entry = (struct mq_entry){.message = message, .page = page, .state = MQ_ENTRY_READY};
    page->live++;
    page->size_bytes += mq_message_size_bytes(message);
    message->references++;
    page->backlog->count++;
    page->backlog->size_bytes += mq_message_size_bytes(message);
    return entry;
}

void mq_page_skip_to(struct mq_page *page, uint32_t slot)
{
    while (page->used < slot) {
        page->entries[page->used++] = (struct mq_entry){.state = MQ_ENTRY_GONE};
    }
}

struct mq_entry *mq_backlog_add(struct mq_backlog *backlog, struct mq_message *message,
                                struct mq_budget *budget)
{
    struct mq_list *lane = &backlog->lanes[message->head.priority];
    struct mq_page *page = mq_page_of(lane->last);
    if (page && page->size_bytes >= PAGE_MESSAGE_BYTES) {
        mq_page_seal(page);
    }
    if (!page || page->used == MQ_PAGE_ENTRIES) {
        page = mq_page_new(backlog, message->head.priority, lane->last, false, budget);
        page->number = backlog->pages_made;
        backlog->pages_made += 2;
    }
    backlog->fresh_bytes += mq_message_size_bytes(message);
    return mq_page_add(page, message);
}

void mq_page_free(struct mq_page *page, int priority, struct mq_budget *budget)
{
    struct mq_backlog *backlog = page->backlog;
    MQ_LIST_EACH(struct mq_cursor, cursor, &backlog->cursors, link)
    {
        if (cursor->places[priority].page == page) {
            struct mq_page *previous = mq_page_of(page->link.previous);
            cursor->places[priority] = (struct mq_place){previous, previous ? MQ_PAGE_ENTRIES : 0};
        }
    }
    mq_list_remove(&page->link);
    if (!backlog->lanes[priority].first) {
        backlog->lanes_in_use &= ~(1U << priority);
    }
    budget->used_bytes -= (int64_t)page_bytes(page->is_anchor);
    free(page);
}

void mq_backlog_remove(struct mq_entry *entry, struct mq_budget *budget)
{
    MQ_ASSERT(entry->state != MQ_ENTRY_GONE);
    struct mq_page *page = entry->page;
    struct mq_bundle *bundle = page->bundle;
    int priority = entry->message->head.priority;
    mq_entry_drop_tickets(entry, NULL);
    page->size_bytes -= mq_message_size_bytes(entry->message);
    page->backlog->count--;
    page->backlog->size_bytes -= mq_message_size_bytes(entry->message);
    mq_message_unref(entry->message, budget);
    entry->state = MQ_ENTRY_GONE;
    if (--page->live == 0 && page->used == MQ_PAGE_ENTRIES) {
        mq_page_free(page, priority, budget);
    }
    if (bundle && --bundle->live_count == 0) {
        mq_bundle_free(bundle, budget);
    }
}

struct mq_entry *mq_backlog_any(const struct mq_backlog *backlog)
{
    for (int priority = 0; priority < MQ_PRIORITIES; priority++) {
        /* Only a lane's last page can be without a live entry. */
        struct mq_page *page = mq_page_of(backlog->lanes[priority].first);
        for (uint32_t slot = 0; page && page->live && slot < page->used; slot++) {
            if (page->entries[slot].state != MQ_ENTRY_GONE) {
                return &page->entries[slot];
            }
        }
    }
    return NULL;
}

void mq_backlog_fini(struct mq_backlog *backlog, struct mq_budget *budget)
{
    mq_list_remove(&backlog->in_grown);
    while (mq_list_shift(&backlog->cursors)) { /* of walks, which notice that */
    }
    mq_bundles_drop_cold(backlog, NULL, budget);
    for (struct mq_entry *entry; (entry = mq_backlog_any(backlog));) {
        mq_backlog_remove(entry, budget);
    }
    for (int priority = 0; priority < MQ_PRIORITIES; priority++) {
        if (backlog->lanes[priority].first) {
            mq_page_free(mq_page_of(backlog->lanes[priority].first), priority, budget);
        }
    }
}

struct mq_backlog *mq_entry_backlog(const struct mq_entry *entry)
{
    return entry->page->backlog;
}

int64_t mq_entry_rank(const struct mq_entry *entry)
{
    return mq_rank_of(entry->message->head.priority, mq_entry_offset(entry));
}

void mq_entry_add_ticket(struct mq_entry *entry, struct mq_heap *heap, int64_t key)
{
    struct mq_ticket *ticket = mq_realloc(NULL, sizeof *ticket);
    *ticket = (struct mq_ticket){.entry = entry, .next = entry->tickets};
    entry->tickets = ticket;
    mq_heap_push(heap, &ticket->in_heap, key);
}

static void drop_ticket(struct mq_ticket **link)
{
    struct mq_ticket *ticket = *link;
    *link = ticket->next;
    mq_heap_remove(&ticket->in_heap);
    free(ticket);
}

void mq_entry_drop_tickets(struct mq_entry *entry, const struct mq_heap *kept)
{
    if (entry->filed) {
        entry->filed = false;
        entry->page->backlog->filed_count--;
    }
    for (struct mq_ticket **link = &entry->tickets; *link;) {
        if ((*link)->in_heap.heap == kept) {
            link = &(*link)->next;
        } else {
            drop_ticket(link);
        }
    }
}

struct mq_entry *mq_tickets_peek(const struct mq_heap *heap)
{
    const struct mq_heap_slot *top = mq_heap_top(heap);
    return top ? MQ_OWNER(top->node, struct mq_ticket, in_heap)->entry : NULL;
}

struct mq_entry *mq_tickets_take(struct mq_heap *heap)
{
    struct mq_entry *entry = mq_tickets_peek(heap);
    if (entry) {
        struct mq_ticket **link = &entry->tickets;
        while ((*link)->in_heap.heap != heap) {
            link = &(*link)->next;
        }
        drop_ticket(link);
    }
    return entry;
}

void mq_tickets_fini(struct mq_heap *heap)
{
    while (mq_tickets_take(heap)) {
    }
    mq_heap_fini(heap);
}

void mq_cursor_start(struct mq_cursor *cursor, struct mq_backlog *backlog)
{
    mq_list_append(&backlog->cursors, &cursor->link);
}

bool mq_cursor_has_passed(const struct mq_cursor *cursor, const struct mq_entry *entry)
{
    const struct mq_place *place = &cursor->places[entry->message->head.priority];
    return mq_entry_offset(entry) < mq_page_offset(place->page, place->slot);
}

/* The entry at a place, which first moves on to the next page if it has to. */
static struct mq_entry *entry_at(struct mq_place *place, const struct mq_list *lane,
                                 struct mq_search *search)
{
    while (!place->page || place->slot == MQ_PAGE_ENTRIES) {
        struct mq_page *next = mq_page_of(place->page ? place->page->link.next : lane->first);
        if (next && next->is_anchor && next->bundle->state == MQ_BUNDLE_COLD &&
            !search->skips_cold &&
            !(search->hash && mq_sieve_lacks(&next->bundle->sieve, *search->hash))) {
            search->cold = next->bundle;
        }
        if (!next || search->cold) {
            return NULL;
        }
        *place = (struct mq_place){next, next->is_anchor ? MQ_PAGE_ENTRIES : 0};
    }
    return place->slot < place->page->used ? &place->page->entries[place->slot] : NULL;
}

struct mq_entry *mq_cursor_peek(struct mq_cursor *cursor, const struct mq_backlog *backlog,
                                struct mq_search *search)
{
    for (uint32_t lanes = backlog->lanes_in_use; lanes && !search->cold;) {
        int priority = 31 - __builtin_clz(lanes);
        lanes &= ~(1U << priority);
        struct mq_place *place = &cursor->places[priority];
        for (struct mq_entry *entry; (entry = entry_at(place, &backlog->lanes[priority], search));
             place->slot++) {
            if (search->any_state ? entry->state == MQ_ENTRY_GONE
                                  : entry->state != MQ_ENTRY_READY) {
                continue;
            }
            if (entry->message->position > search->durable_position) {
                search->waiting = true;
                break;
            }
            if (mq_message_matches(entry->message, search->selector, entry->deliveries)) {
                return entry;
            }
        }
    }
    return NULL;
}

void mq_backlog_each(struct mq_backlog *backlog,
                     void (*visit)(void *context, struct mq_entry *entry), void *context)
{
    struct mq_cursor cursor = {0};
    struct mq_search all = {.any_state = true, .durable_position = UINT64_MAX, .skips_cold = true};
    mq_cursor_start(&cursor, backlog);
    for (struct mq_entry *entry; (entry = mq_cursor_peek(&cursor, backlog, &all));) {
        mq_cursor_pass(&cursor, entry);
        visit(context, entry);
    }
    mq_list_remove(&cursor.link);
}
