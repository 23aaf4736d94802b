/* abroad.h: all that the core knows of other brokers: whom to tell, and what to keep for them.
 * broker/network does the rest. */
#ifndef MQ_CORE_ABROAD_H
#define MQ_CORE_ABROAD_H

#include "broker/core/route.h"

/* A durable subscription is one in the whole network, and its home is the broker with the latest
 * claim to it. This broker's are in the core's `claims`, by id. */
struct mq_claim {
    struct mq_map_node in_map;
    uint64_t id; /* a hash of its terms */
    struct mq_queue *subscription;
    uint64_t date;                 /* 0 once it has moved away, and only its backlog is left */
    bool is_named;                 /* by the message from abroad that is being routed */
    uint64_t position, shown_date; /* the others hear of a date only once it is durable */
};

/* The core has one only once it is in a network. */
struct mq_abroad {
    /* Consumers, subscriptions or temporary destinations may have come or gone. */
    void (*demand_changed)(struct mq_abroad *abroad);
    void (*served)(struct mq_abroad *abroad); /* dispatch has delivered all that it can */
    void (*claimed)(struct mq_abroad *abroad, struct mq_claim *claim); /* by a subscriber here */
    /* Passes on a new message for a topic or a temporary destination. It pushes on the core's
     * `targets` any further queues that get a copy of a virtual topic. */
    void (*spread)(struct mq_abroad *abroad, const struct mq_message *message,
                   struct mq_routing *routing);
};

static inline void mq_abroad_note_demand(struct mq_core *core)
{
    if (core->abroad) {
        core->abroad->demand_changed(core->abroad);
    }
}

/* A stored queue of what waits for one neighbour. It is in the core's `outboxes` under that name.
 */
struct mq_outbox {
    struct mq_map_node in_map;
    struct mq_queue *queue;
};

struct mq_queue *mq_outbox_obtain(struct mq_core *core, struct mq_slice name);

/* Papers are bytes that are stored under a key, in the core's `papers`. */
struct mq_paper {
    struct mq_map_node in_map;
    struct mq_record *record;
    struct mq_buffer bytes;
};

/* Absent if there is none. Valid until it is next written. */
struct mq_slice mq_paper_read(const struct mq_core *core, struct mq_slice key);

/* False if it already says that, and so the store is unchanged. */
bool mq_paper_write(struct mq_core *core, struct mq_slice key, struct mq_slice bytes);

void mq_paper_erase(struct mq_core *core, struct mq_paper *paper);

/* Stops handing its backlog to another broker. Returns whether a consumer is left on it. */
bool mq_claim_recall(struct mq_queue *subscription);

/* For the core. */
void mq_claim_begin(struct mq_queue *subscription);
void mq_claim_end(struct mq_queue *subscription);
bool mq_abroad_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload);
void mq_abroad_free(struct mq_core *core);

#endif
