/* store.h: what the core asks of a store.
 *
 * A store keeps opaque records, each until all of its holders have released it. Every change made
 * in one turn of the loop, deferred tasks included, gets the same position, and survives a crash
 * whole or not at all. Positions become durable in order. */
#ifndef MQ_BASE_STORE_H
#define MQ_BASE_STORE_H

#include "broker/base/buffer.h"
#include "broker/base/list.h"

struct mq_holder {
    uint64_t id; /* means something to the core alone */
    uint32_t deliveries;
    uint32_t released;
};

/* Owned by the store, and gone after its last release. */
struct mq_record {
    uint64_t id; /* above 0, and rising in the order of puts */
    uint32_t holder_count, live_count;
    uint8_t kind;
    bool is_stowed; /* its bulk lies apart from its payload, and is read by `fetch` */
    bool crashed;   /* it was already stored when a broker died, so notes on it may be missing */
    struct mq_holder *holders; /* NULL for a stowed record until there is a release or a note */
};

/* Bytes on their way to the disk. Owned by the store, and gone after `done`. */
struct mq_stowing {
    /* For the caller to set. Unless `done` calls `put_stowed`, the bytes are thrown away. It is not
     * called once the store is closing. */
    void (*done)(struct mq_stowing *stowing, bool written);
    void *context, *subject;

    struct mq_link link;
    struct mq_buffer bytes;
    uint64_t id, order, size_bytes, checksum;
    bool kept;
};

struct mq_store_observer {
    void *context;
    /* Each record found at the start, in the order of ids; a stowed one at its `order`. */
    bool (*restore)(void *context, struct mq_record *record, struct mq_slice payload,
                    struct mq_error *error);
    void (*ready)(void *context);    /* the store has opened */
    void (*advanced)(void *context); /* durable_position rose, or `congested` cleared */
    void (*stopped)(void *context, const char *failure); /* NULL after a clean close */
};

struct mq_store {
    uint64_t position;         /* of changes made now */
    uint64_t durable_position; /* changes up to this one are safe */
    bool full;                 /* new messages must be refused; releases still work */
    bool congested;            /* senders should wait for the disk */
    /* The owner may set this, and `fetch` then takes a bulk that it refuses for damaged. */
    bool (*makes_sense)(const struct mq_record *record, struct mq_slice bulk);

    struct mq_record *(*put)(struct mq_store *store, uint8_t kind, struct mq_slice payload,
                             const uint64_t *holder_ids, uint32_t holder_count);
    void (*release)(struct mq_store *store, struct mq_record *record, uint32_t holder);
    void (*note_deliveries)(struct mq_store *store, struct mq_record *record, uint32_t holder,
                            uint32_t deliveries);
    /* Takes over the bytes, and starts to write them. `order` is a record's id, or 0 for now. */
    struct mq_stowing *(*stow)(struct mq_store *store, struct mq_buffer *bytes, uint64_t order);
    struct mq_record *(*put_stowed)(struct mq_store *store, struct mq_stowing *stowing,
                                    uint8_t kind, struct mq_slice payload, uint32_t holder_count);
    /* Replaces `bytes` by a stowed record's bulk. After false the store stops, and says why. */
    bool (*fetch)(struct mq_store *store, const struct mq_record *record, struct mq_buffer *bytes);
    void (*discard)(struct mq_store *store, struct mq_record *record); /* releases every holder */

    /* Copies in a record of another store under its own id, with its holders and its `crashed`
     * mark, and takes over the bulk of a stowed one. */
    struct mq_record *(*adopt)(struct mq_store *store, const struct mq_record *record,
                               uint64_t order, struct mq_slice payload, struct mq_buffer *bulk);
    uint64_t (*order_of)(const struct mq_record *record); /* 0 unless it is stowed */

    /* Somebody waits for `position`. Without this, changes become durable at leisure. */
    void (*hasten)(struct mq_store *store, uint64_t position);
    void (*close)(struct mq_store *store); /* ends in `stopped` */
    void (*free)(struct mq_store *store);  /* writes nothing; no disk job may be running */
};

#endif
