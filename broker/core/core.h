/* core.h: the state of one broker. It knows no protocol: adapters drive it through session.h. */
#ifndef MQ_CORE_CORE_H
#define MQ_CORE_CORE_H

#include "broker/base/settings.h"
#include "broker/core/message.h"
#include "broker/core/pager.h"
#include "broker/core/resend.h"
#include "broker/core/tree.h"

/* The values are stored in the journal. */
enum mq_record_kind {
    MQ_RECORD_MESSAGE = 1,
    MQ_RECORD_SUBSCRIPTION = 2,
    MQ_RECORD_RESEND_IDS = 3,
    MQ_RECORD_DESTINATION = 4,
    MQ_RECORD_BRANCH = 5,
    MQ_RECORD_BRANCH_SEND = 6,
    MQ_RECORD_MAILBOX = 7,
    MQ_RECORD_MAILBOX_STATE = 8,
    MQ_RECORD_FILTER = 9,
    MQ_RECORD_FLIGHT = 10,
    MQ_RECORD_SHARE = 11,
    MQ_RECORD_BUNDLE = 12,
    MQ_RECORD_OUTBOX = 13,
    MQ_RECORD_PAPER = 14,
};

/* A message is held by its queue, by its topic for later subscribers, or else by the durable
 * subscription, mailbox, share, outbox or branch whose record has that id. */
#define MQ_HOLDER_QUEUE UINT64_C(0)
#define MQ_HOLDER_RETAINED UINT64_MAX

/* Of a queue, a topic or the broker, so far. What has left a queue is `enqueued` less its backlog.
 */
struct mq_totals {
    uint64_t enqueued, expired, dead_lettered;
};

struct mq_core {
    struct mq_env *env;
    const struct mq_settings *settings;
    struct mq_store *store;
    struct mq_budget budget;
    int64_t restored_bytes; /* a store is restored whole, even if that passes the limit */
    uint64_t origin;        /* random, so that ids differ from those of every other start */
    uint64_t sequence;      /* of the last message */
    uint64_t sessions_made, queues_made;
    struct mq_totals totals;   /* without `enqueued`; see the environment's tally */
    uint64_t changed_position; /* of the latest change to the store */

    struct mq_map destinations[MQ_ADDRESS_KINDS]; /* see destination.h */
    struct mq_list idle_destinations;
    size_t idle_count;
    struct mq_map queues, temporaries; /* by name */
    struct mq_map durables;            /* by client id and name */
    struct mq_list subscribers; /* the queues of subscriptions, mailboxes, shares and outboxes */
    struct mq_tree subscriptions, temporary_subscriptions; /* of mq_queue, by topic */
    struct mq_tree wildcard_consumers;                     /* of queues */
    struct mq_tree queue_names; /* kept only once a pattern has been looked for */
    bool lists_queues;
    struct mq_tree keepers, boards; /* see kept.h and advisory.h */
    struct mq_map client_ids, logins;
    struct mq_map mailboxes, shares;
    struct mq_map branches;                                  /* by XID */
    struct mq_map restored, restored_acks, restored_flights; /* until the core has started */
    struct mq_queue *delayed;                                /* messages that are not due yet */
    struct mq_queue *kept;
    struct mq_resend resend;
    struct mq_pager pager;
    struct mq_abroad *abroad; /* see abroad.h, for these too */
    struct mq_map outboxes, papers, claims;

    struct mq_list busy_queues, hungry_consumers; /* to be served at the end of the turn */
    struct mq_timer serve;
    struct mq_list waiting_queues, waiting_sessions; /* for the store to advance */
    struct mq_heap alarms;                           /* tickets, by expiry or due date */
    struct mq_timer alarm;
    MQ_ARRAY(struct mq_queue *) targets; /* a stack, for routing */
    uint64_t searches;                   /* of its trees, so far */
    MQ_ARRAY(uint64_t) holder_ids;
};

/* The settings must outlive the core. Restore every record, then start. */
struct mq_core *mq_core_new(struct mq_env *env, const struct mq_settings *settings);
bool mq_core_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload,
                     struct mq_error *error);
void mq_core_start(struct mq_core *core, struct mq_store *store);

/* While restoring: notes what a record that others name as their holder has become, and finds it
 * again. NULL if there is no such record of that kind. */
void mq_core_note_restored(struct mq_core *core, const struct mq_record *record, void *restored);
void *mq_core_restored(const struct mq_core *core, uint64_t record_id, enum mq_record_kind kind);

/* To be called when the store says `advanced`. */
void mq_core_advance(struct mq_core *core);

/* Hands the store what would have gone there at the end of this turn. */
void mq_core_finish_turn(struct mq_core *core);

/* Every session must be gone. Leaves the store untouched. */
void mq_core_free(struct mq_core *core);

/* The store, for a change that is about to be made. */
static inline struct mq_store *mq_core_change(struct mq_core *core)
{
    core->changed_position = core->store->position;
    return core->store;
}

/* For records that have one holder. */
struct mq_record *mq_core_put(struct mq_core *core, enum mq_record_kind kind,
                              struct mq_slice payload, uint64_t holder_id);

/* Does nothing to NULL. */
void mq_core_release(struct mq_core *core, struct mq_record *record);

/* Makes a message, with a new id unless the draft has one. */
struct mq_message *mq_core_make_message(struct mq_core *core, struct mq_draft *draft);

#endif
