/* bundle.h: a stretch of a backlog's lane that has a file of its own, and so can leave memory.
 *
 * Its place in the lane is kept by an anchor, which follows its pages while it has any. In the
 * store it is one record, with a holder for each message. pager.h decides what happens to it when.
 */
#ifndef MQ_BUNDLE_H
#define MQ_BUNDLE_H

#include "broker/base/store.h"
#include "broker/core/backlog.h"
#include "broker/core/sieve.h"

enum mq_bundle_state { MQ_BUNDLE_WRITING, MQ_BUNDLE_COLD, MQ_BUNDLE_WARM };

/* Stored as it stands, in front of the queue's name. */
struct mq_bundle_summary {
    uint64_t holder_id; /* of its queue, as for a message */
    uint64_t origin;    /* of the broker's start that made it */
    uint64_t priority;
    uint64_t transient_count;
    int64_t size_bytes;
    int64_t expires_ms; /* of the first that does; 0 if none does */
};

struct mq_bundle {
    struct mq_page *anchor;
    enum mq_bundle_state state;
    bool is_restored;
    struct mq_bundle_summary summary;
    uint32_t live_count;
    uint64_t fingerprint;  /* of its entries as they were written */
    struct mq_sieve sieve; /* by its queue's `sieve_name` */
    struct mq_stowing *stowing;
    struct mq_record *record;
    struct mq_link link;       /* for the pager */
    struct mq_heap_node alarm; /* the same */
};

/* What may go into a new bundle. */
struct mq_bundle_terms {
    int64_t least_bytes, most_bytes;
    bool takes_any; /* and not only what is persistent and in no other queue */
    uint64_t durable_position;
    const struct mq_heap *alarms; /* the one heap in which an entry may have a ticket */
};

/* Gathers the oldest stretch behind the lane's last bundle that no consumer is about to need, and
 * appends its image. `*order` is the id of its first record. NULL if there is no such stretch. */
struct mq_bundle *mq_bundle_gather(struct mq_backlog *backlog, int priority,
                                   const struct mq_bundle_terms *terms, struct mq_budget *budget,
                                   struct mq_buffer *image, uint64_t *order);

/* A cold one at the end of its lane. */
struct mq_bundle *mq_bundle_restore(struct mq_backlog *backlog,
                                    const struct mq_bundle_summary *summary,
                                    struct mq_record *record, struct mq_budget *budget);

/* Whether nothing points into it; and, while it is being written, whether it is unchanged. */
bool mq_bundle_may_freeze(struct mq_bundle *bundle, const struct mq_heap *alarms);

/* Gives it its sieve, while its entries are in memory. `room` is scratch. */
void mq_bundle_make_sieve(struct mq_bundle *bundle, struct mq_slice name, struct mq_buffer *room,
                          struct mq_budget *budget);

/* Drops its entries from memory. Those of a new bundle release their own records in `store`. */
void mq_bundle_freeze(struct mq_bundle *bundle, struct mq_store *store, struct mq_budget *budget);

typedef MQ_ARRAY(struct mq_entry *) mq_entries;

/* Whether it has a whole message for each of the record's holders. */
bool mq_bundle_image_is_sound(const struct mq_record *record, struct mq_slice image);

/* Brings back those that are not released, and appends them to `entries`. */
void mq_bundle_thaw(struct mq_bundle *bundle, struct mq_slice image, struct mq_budget *budget,
                    mq_entries *entries);

/* Its entries, if it has any in memory, stay in the lane. The store is left untouched. */
void mq_bundle_free(struct mq_bundle *bundle, struct mq_budget *budget);

/* Frees all the cold ones, and discards their records in `store` unless that is NULL. */
void mq_bundles_drop_cold(struct mq_backlog *backlog, struct mq_store *store,
                          struct mq_budget *budget);

struct mq_backlog *mq_bundle_backlog(const struct mq_bundle *bundle);

#endif
