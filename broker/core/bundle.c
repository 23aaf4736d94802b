/* A bundle's image is, for each message, a `struct item` and the message's own image. */
#include "broker/core/bundle.h"

#include "broker/core/page.h"

struct item {
    uint32_t size_bytes;
    uint16_t deliveries;
    uint16_t maybe_seen;
    uint64_t offset; /* in its lane, until the broker restarts */
};

#define EACH_LIVE(entry, page)                                                                     \
    for (struct mq_entry *entry = (page)->entries; (entry) < (page)->entries + (page)->used;       \
         (entry)++)                                                                                \
        if ((entry)->state != MQ_ENTRY_GONE)

struct mq_backlog *mq_bundle_backlog(const struct mq_bundle *bundle)
{
    return bundle->anchor->backlog;
}

/* Its anchor, if it has no pages. */
static struct mq_page *first_page(const struct mq_bundle *bundle)
{
    struct mq_page *page = bundle->anchor;
    while (page->link.previous && mq_page_of(page->link.previous)->bundle == bundle) {
        page = mq_page_of(page->link.previous);
    }
    return page;
}

#define EACH_PAGE(page, bundle)                                                                    \
    for (struct mq_page *page = first_page(bundle); !(page)->is_anchor;                            \
         (page) = mq_page_of((page)->link.next))

static void survey_cursors(struct mq_backlog *backlog, uint64_t priority)
{
    backlog->surveys++;
    MQ_LIST_EACH(struct mq_cursor, cursor, &backlog->cursors, link)
    {
        if (cursor->places[priority].page) {
            cursor->places[priority].page->watched_in = backlog->surveys;
        }
    }
}

static bool is_watched(const struct mq_page *page)
{
    return page->watched_in == page->backlog->surveys;
}

static bool is_at_rest(struct mq_page *page, const struct mq_heap *alarms,
                       uint64_t durable_position)
{
    bool at_rest = page->used == MQ_PAGE_ENTRIES && !is_watched(page);
    EACH_LIVE(entry, page)
    {
        const struct mq_ticket *ticket = entry->tickets;
        at_rest = at_rest && entry->state == MQ_ENTRY_READY &&
                  entry->message->position <= durable_position &&
                  (!ticket || (!ticket->next && ticket->in_heap.heap == alarms));
    }
    return at_rest;
}

/* Writing out a shared message frees no memory, and writing a transient one slows its sender. */
static bool is_worth_writing(struct mq_page *page)
{
    int worth_count = 0;
    EACH_LIVE(entry, page)
    {
        worth_count += entry->stored && entry->message->references == 1;
    }
    return 2 * worth_count >= page->live;
}

/* Entries only go and deliveries only rise, so with the count this tells whether any has changed.
 */
static uint64_t fingerprint_of(const struct mq_bundle *bundle)
{
    uint64_t sum = 0;
    EACH_PAGE(page, bundle)
    {
        EACH_LIVE(entry, page)
        {
            sum += (UINT64_C(1) << 40) + entry->deliveries;
        }
    }
    return sum;
}

static struct mq_bundle *new_bundle(struct mq_backlog *backlog, int priority, struct mq_link *last,
                                    struct mq_budget *budget)
{
    struct mq_bundle *bundle = mq_alloc(sizeof *bundle);
    bundle->summary.priority = (uint64_t)priority;
    bundle->anchor = mq_page_new(backlog, priority, last, true, budget);
    bundle->anchor->bundle = bundle;
    return bundle;
}

static void note_expiry(struct mq_bundle_summary *summary, const struct mq_message *message)
{
    int64_t expires_ms = message->head.expires_ms;
    if (expires_ms && (!summary->expires_ms || expires_ms < summary->expires_ms)) {
        summary->expires_ms = expires_ms;
    }
}

static void write_page(struct mq_bundle *bundle, struct mq_page *page, struct mq_buffer *image,
                       uint64_t *order)
{
    page->bundle = bundle;
    bundle->live_count += page->live;
    bundle->summary.size_bytes += page->size_bytes;
    EACH_LIVE(entry, page)
    {
        struct mq_slice bytes = mq_message_image(entry->message);
        struct item item = {(uint32_t)bytes.size, entry->deliveries, entry->maybe_seen,
                            mq_entry_offset(entry)};
        mq_buffer_add(image, &item, sizeof item);
        mq_buffer_add_slice(image, bytes);
        bundle->summary.transient_count += !entry->stored;
        note_expiry(&bundle->summary, entry->message);
        *order = entry->stored && !*order ? entry->message->record->id : *order;
    }
}

/* Sets `*first` and returns the last page of the stretch, or NULL. */
static struct mq_page *find_stretch(struct mq_page *page, const struct mq_bundle_terms *terms,
                                    struct mq_page **first)
{
    while (page->link.previous && !mq_page_of(page->link.previous)->bundle) {
        page = mq_page_of(page->link.previous);
    }
    /* What lies just behind the head or a cursor would only have to be read again at once. */
    int64_t spared_bytes = page->link.previous ? 0 : terms->least_bytes;
    int64_t size_bytes = 0;
    struct mq_page *last = NULL;
    for (; page && size_bytes < terms->most_bytes; page = mq_page_of(page->link.next)) {
        if (!terms->takes_any && !is_worth_writing(page)) {
            break;
        }
        spared_bytes = is_watched(page) ? terms->least_bytes : spared_bytes;
        if (spared_bytes <= 0 && is_at_rest(page, terms->alarms, terms->durable_position)) {
            *first = size_bytes ? *first : page;
            last = page;
            size_bytes += page->size_bytes;
        } else if (size_bytes >= terms->least_bytes) {
            break;
        } else {
            spared_bytes -= page->size_bytes;
            size_bytes = 0;
        }
    }
    return size_bytes >= terms->least_bytes ? last : NULL;
}

struct mq_bundle *mq_bundle_gather(struct mq_backlog *backlog, int priority,
                                   const struct mq_bundle_terms *terms, struct mq_budget *budget,
                                   struct mq_buffer *image, uint64_t *order)
{
    struct mq_page *tail = mq_page_of(backlog->lanes[priority].last);
    if (!tail || tail->bundle || (!terms->takes_any && !is_worth_writing(tail))) {
        return NULL;
    }
    survey_cursors(backlog, (uint64_t)priority);
    struct mq_page *first = NULL;
    struct mq_page *last = find_stretch(tail, terms, &first);
    if (!last || !first) {
        return NULL;
    }
    struct mq_bundle *bundle = new_bundle(backlog, priority, &last->link, budget);
    bundle->anchor->number = last->number + 1;
    *order = 0;
    for (struct mq_page *page = first; !page->is_anchor; page = mq_page_of(page->link.next)) {
        write_page(bundle, page, image, order);
    }
    bundle->fingerprint = fingerprint_of(bundle);
    return bundle;
}

static void count_as_cold(struct mq_bundle *bundle)
{
    bundle->state = MQ_BUNDLE_COLD;
    mq_bundle_backlog(bundle)->count += bundle->live_count;
    mq_bundle_backlog(bundle)->cold_bytes += bundle->summary.size_bytes;
}

static void uncount_as_cold(struct mq_bundle *bundle)
{
    mq_bundle_backlog(bundle)->count -= bundle->live_count;
    mq_bundle_backlog(bundle)->cold_bytes -= bundle->summary.size_bytes;
}

struct mq_bundle *mq_bundle_restore(struct mq_backlog *backlog,
                                    const struct mq_bundle_summary *summary,
                                    struct mq_record *record, struct mq_budget *budget)
{
    struct mq_list *lane = &backlog->lanes[summary->priority];
    if (lane->last) {
        mq_page_seal(mq_page_of(lane->last));
    }
    struct mq_bundle *bundle = new_bundle(backlog, (int)summary->priority, lane->last, budget);
    backlog->pages_made += 2 * ((uint64_t)record->holder_count / MQ_PAGE_ENTRIES + 2);
    bundle->anchor->number = backlog->pages_made - 1;
    bundle->summary = *summary;
    bundle->is_restored = true;
    bundle->record = record;
    bundle->live_count = record->live_count;
    bundle->summary.size_bytes = summary->size_bytes / record->holder_count * record->live_count;
    count_as_cold(bundle);
    return bundle;
}

bool mq_bundle_may_freeze(struct mq_bundle *bundle, const struct mq_heap *alarms)
{
    survey_cursors(mq_bundle_backlog(bundle), bundle->summary.priority);
    EACH_PAGE(page, bundle)
    {
        if (!is_at_rest(page, alarms, UINT64_MAX)) {
            return false;
        }
    }
    return bundle->state == MQ_BUNDLE_WARM || fingerprint_of(bundle) == bundle->fingerprint;
}

void mq_bundle_make_sieve(struct mq_bundle *bundle, struct mq_slice name, struct mq_buffer *room,
                          struct mq_budget *budget)
{
    EACH_PAGE(page, bundle)
    {
        EACH_LIVE(entry, page)
        {
            mq_sieve_add(&bundle->sieve, entry->message, name, room);
        }
    }
    mq_sieve_seal(&bundle->sieve, budget);
}

void mq_bundle_freeze(struct mq_bundle *bundle, struct mq_store *store, struct mq_budget *budget)
{
    bundle->summary.size_bytes = bundle->summary.expires_ms = 0;
    for (struct mq_page *page = first_page(bundle), *next = NULL; !page->is_anchor; page = next) {
        next = mq_page_of(page->link.next);
        page->bundle = NULL;
        bundle->summary.size_bytes += page->size_bytes;
        /* The last removal frees the page. */
        for (int slot = 0, left = page->live; left; slot++) {
            struct mq_entry *entry = &page->entries[slot];
            if (entry->state == MQ_ENTRY_GONE) {
                continue;
            }
            if (entry->stored && bundle->state == MQ_BUNDLE_WRITING) {
                store->release(store, entry->message->record, entry->holder);
            }
            note_expiry(&bundle->summary, entry->message);
            left--;
            mq_backlog_remove(entry, budget);
        }
    }
    count_as_cold(bundle);
}

/* The page whose next slot is at that offset: `last`, or a new one behind it. */
static struct mq_page *page_for(struct mq_bundle *bundle, struct mq_page *last, uint64_t offset,
                                struct mq_budget *budget)
{
    struct mq_page *page = last;
    if (!last || last->number != offset / MQ_PAGE_ENTRIES) {
        if (last) {
            mq_page_seal(last);
        }
        page = mq_page_new(mq_bundle_backlog(bundle), (int)bundle->summary.priority,
                           bundle->anchor->link.previous, false, budget);
        page->bundle = bundle;
        page->number = offset / MQ_PAGE_ENTRIES;
    }
    mq_page_skip_to(page, offset % MQ_PAGE_ENTRIES);
    return page;
}

static bool take_item(struct mq_slice *image, struct item *item, struct mq_slice *message)
{
    if (image->size < sizeof *item) {
        return false;
    }
    memcpy(item, image->data, sizeof *item);
    if (image->size - sizeof *item < item->size_bytes) {
        return false;
    }
    *message = (struct mq_slice){image->data + sizeof *item, item->size_bytes};
    *image = mq_slice_from(*image, sizeof *item + item->size_bytes);
    return true;
}

bool mq_bundle_image_is_sound(const struct mq_record *record, struct mq_slice image)
{
    struct item item;
    struct mq_slice message;
    uint32_t count = 0;
    while (take_item(&image, &item, &message) && mq_message_image_is_sound(message)) {
        count++;
    }
    return count >= record->holder_count;
}

void mq_bundle_thaw(struct mq_bundle *bundle, struct mq_slice image, struct mq_budget *budget,
                    mq_entries *entries)
{
    struct mq_page *anchor = bundle->anchor;
    struct mq_record *record = bundle->record;
    struct mq_page *page = NULL;
    uint64_t restored_offset = mq_page_offset(anchor, 0) - record->holder_count;
    uncount_as_cold(bundle);
    bundle->state = MQ_BUNDLE_WARM;
    for (uint32_t holder = 0; holder < record->holder_count; holder++) {
        struct item item;
        struct mq_slice bytes;
        MQ_ASSERT(take_item(&image, &item, &bytes)); /* the store has checked the image */
        struct mq_holder notes = record->holders ? record->holders[holder] : (struct mq_holder){0};
        if (notes.released) {
            continue;
        }
        page = page_for(bundle, page, bundle->is_restored ? restored_offset + holder : item.offset,
                        budget);
        struct mq_message *message = mq_message_from_image(bytes, budget);
        MQ_ASSERT(message);
        message->record = record;
        struct mq_entry *entry = mq_page_add(page, message);
        mq_message_unref(message, budget);
        entry->stored = true;
        entry->holder = holder;
        entry->deliveries = (uint16_t)MQ_MAX(item.deliveries, notes.deliveries);
        entry->maybe_seen = item.maybe_seen || record->crashed;
        MQ_PUSH(*entries) = entry;
    }
    MQ_ASSERT(page);
    mq_page_seal(page);
}

void mq_bundle_free(struct mq_bundle *bundle, struct mq_budget *budget)
{
    if (bundle->state == MQ_BUNDLE_COLD) {
        uncount_as_cold(bundle);
    }
    if (bundle->stowing) {
        bundle->stowing->subject = NULL;
    }
    EACH_PAGE(page, bundle)
    {
        page->bundle = NULL;
    }
    mq_page_free(bundle->anchor, (int)bundle->summary.priority, budget);
    mq_list_remove(&bundle->link);
    mq_heap_remove(&bundle->alarm);
    mq_sieve_fini(&bundle->sieve, budget);
    free(bundle);
}

void mq_bundles_drop_cold(struct mq_backlog *backlog, struct mq_store *store,
                          struct mq_budget *budget)
{
    for (int priority = 0; priority < MQ_PRIORITIES && backlog->cold_bytes; priority++) {
        MQ_LIST_EACH(struct mq_page, page, &backlog->lanes[priority], link)
        {
            if (page->is_anchor && page->bundle->state == MQ_BUNDLE_COLD) {
                if (store) {
                    store->discard(store, page->bundle->record);
                }
                mq_bundle_free(page->bundle, budget);
            }
        }
    }
}
