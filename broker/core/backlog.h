/* backlog.h: the messages of one queue, in order of priority and then of arrival.
 *
 * An entry keeps its place from arrival to acknowledgement, so a returned message needs no
 * re-insertion. Entries live in pages, which are the unit of allocation. Readers hold cursors, and
 * each looks at an entry once. Whatever must come back to an entry later holds a ticket for it. */
#ifndef MQ_CORE_BACKLOG_H
#define MQ_CORE_BACKLOG_H

#include "broker/base/heap.h"
#include "broker/base/list.h"
#include "broker/core/message.h"

enum mq_entry_state {
    MQ_ENTRY_GONE,
    MQ_ENTRY_READY,
    MQ_ENTRY_PARKED,  /* set aside for the consumer that owns its group */
    MQ_ENTRY_HELD,    /* delivered and not acknowledged */
    MQ_ENTRY_DELAYED, /* not due yet */
    MQ_ENTRY_KEPT,    /* for subscribers that are yet to come */
};

struct mq_entry {
    struct mq_message *message;
    struct mq_ticket *tickets;
    struct mq_page *page;
    uint32_t holder; /* which holder of the message's record this is, if `stored` */
    uint16_t deliveries;
    uint8_t state;
    bool stored : 1;
    bool maybe_seen : 1; /* a broker that died may have delivered it */
    bool filed : 1;      /* by an index, since its tickets were last dropped */
};

struct mq_ticket {
    struct mq_heap_node in_heap;
    struct mq_entry *entry;
    struct mq_ticket *next; /* of the same entry */
};

struct mq_cursor {
    struct mq_link link;
    struct mq_place {
        struct mq_page *page; /* NULL: before the first */
        uint32_t slot;        /* the next to look at */
    } places[MQ_PRIORITIES];
};

/* Zeroed is empty. */
struct mq_backlog {
    struct mq_list lanes[MQ_PRIORITIES]; /* of pages */
    uint32_t lanes_in_use;               /* a bit for each */
    uint64_t pages_made; /* in steps of two, which leaves a number for a bundle's anchor */
    struct mq_list cursors;
    uint64_t count, filed_count;
    int64_t size_bytes, cold_bytes; /* in memory, and in bundles that are not */

    /* For paging. */
    int64_t fresh_bytes; /* added since the pager last looked */
    struct mq_link in_grown;
    bool was_unsettled; /* it has had its second look since it last grew */
    uint64_t surveys;   /* of where the cursors are, so far */
};

/* Takes a reference to the message. The entry is ready. */
struct mq_entry *mq_backlog_add(struct mq_backlog *backlog, struct mq_message *message,
                                struct mq_budget *budget);
void mq_backlog_remove(struct mq_entry *entry, struct mq_budget *budget);

/* Any entry of a backlog that has no cold bundle, or NULL. Removing each in turn empties the
 * backlog in linear time. */
struct mq_entry *mq_backlog_any(const struct mq_backlog *backlog);
void mq_backlog_fini(struct mq_backlog *backlog, struct mq_budget *budget);

struct mq_backlog *mq_entry_backlog(const struct mq_entry *entry);

/* Entries are delivered in rising order of this. It stays the same when the entry is paged. */
int64_t mq_entry_rank(const struct mq_entry *entry);

void mq_entry_add_ticket(struct mq_entry *entry, struct mq_heap *heap, int64_t key);

/* Drops the entry's tickets, but for one in the heap `kept`. */
void mq_entry_drop_tickets(struct mq_entry *entry, const struct mq_heap *kept);

/* The entry of the heap's first ticket, or NULL. `take` also drops that ticket. */
struct mq_entry *mq_tickets_peek(const struct mq_heap *heap);
struct mq_entry *mq_tickets_take(struct mq_heap *heap);

/* Drops all that the heap has, and frees its memory. */
void mq_tickets_fini(struct mq_heap *heap);

/* The cursor must be zeroed. mq_list_remove on its link ends it. */
void mq_cursor_start(struct mq_cursor *cursor, struct mq_backlog *backlog);
bool mq_cursor_has_passed(const struct mq_cursor *cursor, const struct mq_entry *entry);

/* What a cursor looks for. */
struct mq_search {
    const struct mq_selector *selector;
    const uint32_t *hash;      /* if given, a cold bundle whose sieve lacks it is passed unread */
    bool any_state;            /* and not only ready entries */
    uint64_t durable_position; /* a lane ends at a message beyond this */
    bool waiting;              /* set if one did */
    bool skips_cold;           /* otherwise a cold bundle ends the search, */
    struct mq_bundle *cold;    /* and is left here */
};

/* Moves up to the first entry that is looked for, and returns it, or NULL. */
struct mq_entry *mq_cursor_peek(struct mq_cursor *cursor, const struct mq_backlog *backlog,
                                struct mq_search *search);

/* Moves past the entry that was just peeked at. */
static inline void mq_cursor_pass(struct mq_cursor *cursor, const struct mq_entry *entry)
{
    cursor->places[entry->message->head.priority].slot++;
}

/* Visits every entry in memory, durable or not. `visit` may remove the one that it is given. */
void mq_backlog_each(struct mq_backlog *backlog,
                     void (*visit)(void *context, struct mq_entry *entry), void *context);

#endif
