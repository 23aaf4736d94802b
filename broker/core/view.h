/* view.h: a queue as the consumers with one priority and one selector see it. */
#ifndef MQ_VIEW_H
#define MQ_VIEW_H

#include "broker/core/consumer.h"

/* The views of one priority, in turn. A queue lists its tiers from the highest down. */
struct mq_tier {
    struct mq_link link;
    int8_t priority;
    struct mq_list views;  /* by `turn`. One with a bin is left out while it cannot be served */
    struct mq_heap roused; /* those that are to come back, by `turn` */
    uint64_t turns;
    size_t view_count;
};

struct mq_view {
    struct mq_map_node in_map;
    struct mq_tier *tier; /* a browser's view is its own, and has none */
    struct mq_link in_tier;
    struct mq_heap_node in_roused;
    uint64_t turn;            /* when it was last served */
    struct mq_bin *bin;       /* see index.h; it then has no use for `cursor` and `returned` */
    struct mq_link in_source; /* among its bin's views, or its queue's searchers */
    struct mq_selector *selector;
    int64_t selector_bytes; /* as counted in the budget */
    bool has_hash;          /* of the one text that it wants under its queue's `sieve_name` */
    uint32_t hash;
    struct mq_cursor cursor;
    struct mq_heap returned; /* tickets, by rank */
    struct mq_list ready;    /* taps that may have room, in turn */
    size_t users;
};

struct mq_view *mq_view_use(struct mq_queue *queue, const struct mq_consumer *consumer);
void mq_view_release(struct mq_queue *queue, struct mq_view *view);

/* From now on it finds its entries with its own cursor. */
void mq_view_search(struct mq_queue *queue, struct mq_view *view);

/* If it is left out of its tier, has it come back when the queue is next served. */
void mq_view_rouse(struct mq_queue *queue, struct mq_view *view);

/* Puts the roused views back at their places. */
void mq_tier_gather(struct mq_tier *tier);

static inline bool mq_view_wants(const struct mq_view *view, const struct mq_entry *entry)
{
    return mq_message_matches(entry->message, view->selector, entry->deliveries);
}

/* Has each view that has already passed the entry come back to it. */
void mq_views_return(struct mq_queue *queue, struct mq_entry *entry);

#endif
