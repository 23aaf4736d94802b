/* pager.h: keeps the depths of long backlogs out of memory, in bundles.
 *
 * A new bundle is written to its file first. Only if its entries are still unchanged then does its
 * record replace theirs, in one change to the store. It is read again when a cursor reaches it or a
 * message in it expires, and dropped again, without a write, once no cursor is in it. */
#ifndef MQ_PAGER_H
#define MQ_PAGER_H

#include "broker/base/loop.h"
#include "broker/base/map.h"
#include "broker/core/bundle.h"

struct mq_core;
struct mq_queue;

struct mq_pager {
    struct mq_timer tick;
    struct mq_list grown;     /* backlogs */
    struct mq_list unsettled; /* the same, to be looked at again once the store reaches this: */
    uint64_t unsettled_position;
    struct mq_list wanted, warm; /* bundles */
    struct mq_heap alarms;       /* cold ones, by the date at which they must be weeded */
    int64_t step_bytes;          /* the least that makes a bundle now */
    int64_t rests_until_ns;      /* after a write has found no room */
    int64_t writing_count, writing_bytes;
    bool has_paged;
    struct mq_buffer image;
    mq_entries thawed;
};

void mq_pager_init(struct mq_core *core);
void mq_pager_fini(struct mq_core *core);

/* The queue has grown by `step_bytes` since it was last looked at. */
void mq_pager_note_growth(struct mq_queue *queue);

/* To be called when the store says `advanced`. */
void mq_pager_advance(struct mq_core *core);

/* Whether some of the queue is paged out, or should be. */
bool mq_pager_has_claim_on(const struct mq_queue *queue);

/* A cursor has reached a cold bundle. The queue's taps are woken when it is warm. */
void mq_pager_want(struct mq_bundle *bundle);

/* For a cold bundle: reads it at once, unless the store fails; or consumes its messages unread. */
void mq_pager_read(struct mq_bundle *bundle);
void mq_pager_discard(struct mq_bundle *bundle);

/* At the start: reads the bundles that hold messages which were in somebody's hands. Each key of
 * the map starts with a record's id. */
void mq_pager_thaw_claimed(struct mq_core *core, const struct mq_map *claims);
bool mq_pager_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload);

#endif
