/* advisory.h: what the broker says of itself, on ActiveMQ's advisory topics.
 *
 * A notice stands for something that exists. It is announced when it is posted and when it is
 * withdrawn, and in between to each new listener. An advisory's body is its facts, as a map. */
#ifndef MQ_CORE_ADVISORY_H
#define MQ_CORE_ADVISORY_H

#include "broker/core/core.h"

#define MQ_BROKER_NAME "localhost" /* ActiveMQ's default */

struct mq_queue;

enum mq_subject {
    MQ_ABOUT_CONNECTION,
    MQ_ABOUT_DESTINATION,
    MQ_ABOUT_CONSUMER,
    MQ_ABOUT_PRODUCER,
    MQ_ABOUT_EXPIRY,
    MQ_ABOUT_DEAD_LETTER,
    MQ_SUBJECTS,
};

/* All but the subject may be absent. */
struct mq_facts {
    enum mq_subject subject;
    bool removed;
    struct mq_slice id; /* of the connection, consumer, producer or message */
    struct mq_slice client_id, user;
    struct mq_address address;
    struct mq_slice selector, durable_name;
    struct mq_slice properties; /* of the message */
    int64_t prefetch;
};

/* Zeroed is withdrawn. */
struct mq_notice {
    struct mq_link link;
    struct mq_buffer facts;
};

/* Nothing is said about advisory topics themselves. */
void mq_advisory_post(struct mq_core *core, struct mq_notice *notice, const struct mq_facts *facts);
void mq_advisory_withdraw(struct mq_core *core, struct mq_notice *notice);

/* Tells of what has happened to a message. */
void mq_advisory_report(struct mq_core *core, enum mq_subject subject,
                        const struct mq_message *message);

/* Gives a new subscription the notices that stand on the topics, which may be patterns. */
void mq_advisory_replay(struct mq_queue *subscription, struct mq_addresses topics);

/* The facts in an advisory's body, which they borrow. */
struct mq_facts mq_advisory_facts(struct mq_slice body);

#endif
