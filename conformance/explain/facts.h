/* facts.h: what stories and diagnoses both ask of a history: what became of each message, and when
 * each receiver was there and had nothing to do. Times are on the history's clock. */
#ifndef MQ_EXPLAIN_FACTS_H
#define MQ_EXPLAIN_FACTS_H

#include "conformance/explain/periods.h"
#include "conformance/result.h"

enum mq_fate {
    MQ_FATE_HANDLED, /* by at least one application */
    MQ_FATE_REFUSED,
    MQ_FATE_ROLLED_BACK,
    MQ_FATE_UNCONFIRMED,
    MQ_FATE_DEAD_LETTERED,
    MQ_FATE_REJECTED, /* and never seen again */
    MQ_FATE_EXPIRED,
    MQ_FATE_NOBODY_SUBSCRIBED,
    MQ_FATE_NO_SELECTOR_MATCHED,
    MQ_FATE_LEFT_WAITING,
    MQ_FATE_MISSED, /* its subscribers, or its temporary queue, went with their connection */
    MQ_FATE_ACKED_EARLY,
    MQ_FATE_LOST_NOT_PERSISTENT,
    MQ_FATE_LOST_IN_OUTAGE,
    MQ_FATE_LOST,
    MQ_FATE_UNKNOWN,
    MQ_FATES,
};

extern const char *const mq_fate_names[MQ_FATES];

/* The subscriptions to one stream, or to one topic, that select alike. */
struct mq_audience {
    struct mq_map_node in_map;
    mq_rows subscriptions;
    bool lasts;      /* messages are kept for it while it is away */
    mq_periods owed; /* when what is published is for it */
};

struct mq_facts {
    const struct mq_result *result;
    const struct mq_index *index;
    const struct mq_history *history;
    int64_t end_ns; /* when the clients were done */

    uint8_t *seen;            /* by message: what its deliveries show */
    uint32_t *first_delivery; /* by subscription */
    uint32_t *next_delivery;  /* by delivery: to the same subscription */
    struct mq_map audiences;
    struct mq_place_facts {
        MQ_ARRAY(struct mq_audience *) audiences; /* of what is sent there */
        int64_t leaks_until_ns;                   /* see mq_stream_leaks_until_ns */
    } * places;                                   /* by destination */
    mq_periods outages;
};

void mq_facts_init(struct mq_facts *facts, const struct mq_result *result);
void mq_facts_fini(struct mq_facts *facts);

enum mq_fate mq_facts_fate(const struct mq_facts *facts, uint32_t message);

/* Whether an application took the delivery and did not give it back. */
bool mq_facts_is_handled(const struct mq_facts *facts, uint32_t delivery);

/* From when the broker could have delivered it. */
int64_t mq_facts_ready_ns(const struct mq_facts *facts, uint32_t message);

/* When the subscription ended, as its client saw it. */
int64_t mq_facts_left_ns(const struct mq_facts *facts, uint32_t subscription);

/* When its receiver was done with a delivery, or lost it. */
int64_t mq_facts_done_ns(const struct mq_facts *facts, uint32_t delivery);

/* Adds the times at which it was subscribed and held no message. */
void mq_facts_add_idle(const struct mq_facts *facts, uint32_t subscription, mq_periods *idle);

/* Adds the times at which the stream had a subscriber, not a sweep, that would take the message. */
void mq_facts_add_presence(const struct mq_facts *facts, const struct mq_stream_facts *stream,
                           uint32_t message, mq_periods *present);

/* Whether it answers a request, as opposed to passing one on. */
bool mq_facts_is_reply(const struct mq_facts *facts, uint32_t message);

#define MQ_EACH_DELIVERY_TO(delivery, facts, subscription)                                         \
    for (uint32_t delivery = (facts)->first_delivery[subscription]; delivery;                      \
         (delivery) = (facts)->next_delivery[delivery], mq_spill_step())

#endif
