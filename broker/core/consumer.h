/* consumer.h: one subscriber, to one queue or many, and how much more it may be given. */
#ifndef MQ_CORE_CONSUMER_H
#define MQ_CORE_CONSUMER_H

#include "broker/core/queue.h"

#define MQ_UNLIMITED UINT64_MAX

struct mq_subscribe {
    struct mq_address address; /* a name, a pattern, or a list of them */
    bool literal;              /* see mq_addresses_of */
    struct mq_slice id;        /* for advisories; may be absent */
    struct mq_slice selector;  /* empty: none */
    bool convert_text;         /* see mq_selector_new */
    struct mq_slice durable_name;
    uint32_t prefetch; /* at least 1 */
    bool on_credit;    /* it gets nothing until mq_consumer_grant */
    bool acknowledges; /* if not, delivering a message consumes it, and prefetch does not apply */
    bool browses;      /* it is shown a queue's messages, and takes none */
    bool exclusive;
    int8_t priority; /* it gets only what those with a higher one have no room for */
    bool no_local;   /* not what its own connection publishes on a topic */
    /* It stands for consumers on another broker: it is not announced, declares nothing, and opens
     * no group. */
    bool is_proxy;
    bool retroactive; /* a new subscription gets what its topics keep */
    void *context;
};

struct mq_delivery {
    void *consumer_context;
    const struct mq_message *message;
    uint64_t tag;   /* rises within a session, and names the delivery in an ack */
    uint32_t count; /* 1 the first time */
    bool redelivered;
    bool opens_group;         /* the consumer has just become the group's owner */
    struct mq_entry *entry;   /* see mq_flight_begin_outgoing */
    struct mq_flight *flight; /* if this repeats one. It may have no message any more */
};

struct mq_consumer {
    struct mq_session *session;
    struct mq_link in_session, in_hungry, in_stalled;
    void *context;
    struct mq_notice notice;

    /* Its terms on every queue. */
    struct mq_buffer selector;
    bool convert_text, acknowledges, browses, exclusive, is_proxy;
    int8_t priority;

    /* See dispatch.h. */
    struct mq_list taps;
    struct mq_list starved; /* taps that were passed over for lack of room, in turn */
    struct mq_binding *wildcards;
    size_t wildcard_count;

    uint32_t prefetch;
    uint64_t credit;         /* deliveries that it may still get, or MQ_UNLIMITED */
    uint64_t start_position; /* it gets nothing until the store has reached this */
    bool asks;               /* see mq_consumer_ask */
    uint64_t ask_position;
    bool leaving; /* unsubscribed, and kept only for its open transactions */

    /* See holding.h. */
    MQ_ARRAY(struct mq_held) held; /* by tag */
    size_t live_count, enlisted_count;
    size_t filling_count; /* those that count against the prefetch */
    uint64_t open_tag;    /* all that it holds before this is in a transaction */
    struct mq_map tags;   /* by message id, for those up to `named_tag`; made only if needed */
    uint64_t named_tag;
    /* Set before a close if the client says that it has seen nothing after this tag. Later
     * deliveries then go back as if they had not been made. */
    uint64_t seen_tag;
};

/* NULL if refused. */
struct mq_consumer *mq_consumer_new(struct mq_session *session, const struct mq_subscribe *request,
                                    struct mq_error *error);

/* Whether the addresses, which may be patterns, are valid, and the session may read them. */
bool mq_consumer_check(const struct mq_session *session, struct mq_addresses addresses,
                       struct mq_error *error);

/* For a mailbox: a consumer that takes all, without acks, and is not announced. */
struct mq_consumer *mq_consumer_on(struct mq_session *session, struct mq_queue *queue,
                                   void *context);

/* Returns what it holds to the queue. If it has acknowledged something in a transaction, it keeps
 * its place until that ends. A `lost` consumer may have died of its oldest message, which is
 * therefore dead-lettered if that was its last allowed delivery. */
void mq_consumer_close(struct mq_consumer *consumer, bool lost);

/* Replaces its credit. */
void mq_consumer_grant(struct mq_consumer *consumer, uint64_t credit);
void mq_consumer_set_prefetch(struct mq_consumer *consumer, uint32_t prefetch);

/* Has the session's `idle` called once, as soon as the consumer has room and there is nothing for
 * it. Clearing `asks` takes the question back. */
void mq_consumer_ask(struct mq_consumer *consumer);

/* The consumer may have room again. */
void mq_consumer_wake(struct mq_consumer *consumer);

/* For the core: the next step for a hungry consumer, once no queue is left to serve. */
void mq_consumer_feed(struct mq_consumer *consumer);
bool mq_consumer_has_room(struct mq_consumer *consumer);

#endif
