/* page.h: the inside of a backlog, for the few parts of the core that must know it. */
#ifndef MQ_PAGE_H
#define MQ_PAGE_H

#include "broker/core/backlog.h"

enum { MQ_PAGE_ENTRIES = 28, MQ_RANK_PRIORITY_SHIFT = 58 };

/* All but a lane's last are full, if only of entries that are gone. */
struct mq_page {
    struct mq_link link;
    struct mq_backlog *backlog;
    struct mq_bundle *bundle; /* that it is a part of, or the anchor of */
    uint64_t number;          /* rises along a lane */
    uint64_t watched_in;      /* see mq_backlog.surveys */
    int64_t size_bytes;
    uint16_t used, live;
    bool is_anchor; /* it has no entries */
    struct mq_entry entries[];
};

static inline struct mq_page *mq_page_of(struct mq_link *link)
{
    return MQ_LINKED(link, struct mq_page, link);
}

/* A page behind `previous` in a lane. The caller gives it its number. */
struct mq_page *mq_page_new(struct mq_backlog *backlog, int priority, struct mq_link *previous,
                            bool is_anchor, struct mq_budget *budget);
void mq_page_free(struct mq_page *page, int priority, struct mq_budget *budget);

/* Takes a reference to the message. The entry is ready. */
struct mq_entry *mq_page_add(struct mq_page *page, struct mq_message *message);

/* Fills the unused slots in front of `slot` with entries that are gone. */
void mq_page_skip_to(struct mq_page *page, uint32_t slot);

/* Makes it full. */
static inline void mq_page_seal(struct mq_page *page)
{
    mq_page_skip_to(page, MQ_PAGE_ENTRIES);
}

/* Where a slot is in its lane. The page may be NULL. */
static inline uint64_t mq_page_offset(const struct mq_page *page, uint64_t slot)
{
    return page ? page->number * MQ_PAGE_ENTRIES + slot : 0;
}

static inline uint64_t mq_entry_offset(const struct mq_entry *entry)
{
    return mq_page_offset(entry->page, (uint64_t)(entry - entry->page->entries));
}

static inline int64_t mq_rank_of(int priority, uint64_t offset)
{
    return (int64_t)((uint64_t)(MQ_PRIORITIES - 1 - priority) << MQ_RANK_PRIORITY_SHIFT | offset);
}

#endif
