/* queue.h: a backlog with its consumers. Named and temporary queues are one each, and so is every
 * subscription to a topic. */
#ifndef MQ_CORE_QUEUE_H
#define MQ_CORE_QUEUE_H

#include "broker/core/backlog.h"
#include "broker/core/destination.h"

enum mq_queue_role {
    MQ_QUEUE_NAMED,
    MQ_QUEUE_TEMPORARY,
    MQ_QUEUE_SUBSCRIPTION,
    MQ_QUEUE_DURABLE, /* a subscription too */
    MQ_QUEUE_MAILBOX, /* of a mailbox, a share or an outbox; stored if it has a record */
    MQ_QUEUE_DELAYED, /* the core has one of each of these two */
    MQ_QUEUE_KEPT,
};

struct mq_queue {
    struct mq_map_node in_map;
    enum mq_queue_role role;
    struct mq_core *core;
    const struct mq_queue_settings *settings;
    struct mq_destination *destination; /* if it is named or temporary */
    struct mq_binding *listing;         /* in the core's `queue_names` */
    uint64_t number;                    /* no other of the core's queues has had it */
    struct mq_backlog backlog;
    struct mq_totals totals;
    struct mq_link in_busy, in_waiting, in_subscribers;
    bool awaits_bundle; /* so its consumers have not seen all that it has */

    /* See dispatch.h. */
    struct mq_list taps, browsers;
    struct mq_list exclusives; /* by priority, then by age */
    struct mq_tap *owner;      /* the one of them that was last served */
    struct mq_list owed;       /* taps with parked entries, and perhaps room for them */
    struct mq_map views;       /* by priority and selector */
    struct mq_list searchers;  /* those of them that have no bin */
    struct mq_list tiers;
    struct mq_index *index;
    bool defies_index; /* a message had something other than text under the index's name */
    struct mq_buffer sieve_name; /* the first that a selector has compared with a text; or empty */
    struct mq_map groups;

    /* Of a subscription (see topic.h), or of a queue that gets a virtual topic. */
    struct mq_source {
        struct mq_binding binding;
        struct mq_destination *topic;
    } * sources;
    size_t source_count;
    uint64_t found_in; /* the core's last search that found it */
    struct mq_selector *filter;
    bool no_local;
    bool urgent;                   /* it is served before others */
    struct mq_session *subscriber; /* unless it is durable */
    struct mq_record *record;      /* if it is */
    int64_t terms_bytes;           /* what the terms and the filter count for in the budget */
    struct mq_buffer terms;        /* packed; the record's payload */
    struct mq_claim *claim;        /* see abroad.h */
    struct mq_mailbox *mailbox;
    struct mq_share *share;
};

/* `key` is the name of a named or temporary queue, and stands for a durable subscription. */
struct mq_queue *mq_queue_new(struct mq_core *core, enum mq_queue_role role, struct mq_slice key);

/* A named or temporary queue, or NULL. */
struct mq_queue *mq_queue_find(const struct mq_core *core, struct mq_address address);

/* A named queue appears on first use, and goes when it has no messages and no consumers. */
struct mq_queue *mq_queue_obtain(struct mq_core *core, struct mq_slice name);
void mq_queue_free_if_unused(struct mq_queue *queue);

/* Visits the named queues that the pattern matches. A visit must neither make nor free one. */
void mq_queues_match(struct mq_core *core, struct mq_slice pattern, mq_tree_visit *visit,
                     void *context);

/* If its name asks for that, has it get a copy of a virtual topic's messages from now on. */
void mq_queue_subscribe_virtually(struct mq_queue *queue);

/* Whether a consumer names it, or holds one of its messages. */
bool mq_queue_is_in_use(const struct mq_queue *queue);

/* It must have no consumers. Stored messages stay in the store. */
void mq_queue_free(struct mq_queue *queue);

/* Consumes the messages that are paged out, without reading them. */
void mq_queue_discard_cold(struct mq_queue *queue);

/* Consumes its messages and its record, and frees it. It must not be in use. */
void mq_queue_destroy(struct mq_queue *queue);

/* Has the queue served at the end of the turn. */
void mq_queue_touch(struct mq_queue *queue);

/* Has the queue served when the store next advances. */
void mq_queue_wait(struct mq_queue *queue);

struct mq_entry *mq_queue_add(struct mq_queue *queue, struct mq_message *message);

/* Has the core's alarm ring for the entry, which must have none set, at that date. */
void mq_entry_set_alarm(struct mq_entry *entry, int64_t wall_ns);

/* Removes the entry from its queue and from the store. */
void mq_entry_consume(struct mq_entry *entry);
bool mq_entry_expired(const struct mq_entry *entry, const struct mq_core *core);

static inline struct mq_queue *mq_entry_queue(const struct mq_entry *entry)
{
    return MQ_OWNER(mq_entry_backlog(entry), struct mq_queue, backlog);
}

static inline bool mq_queue_is_subscription(const struct mq_queue *queue)
{
    return queue->role == MQ_QUEUE_SUBSCRIPTION || queue->role == MQ_QUEUE_DURABLE;
}

#endif
