/* index.h: a finished history, arranged for the questions that checkers and reports ask.
 *
 * A *stream* is something that owes each of its messages to one receiver: a queue, or one
 * subscription to a topic, where all that share a durable name are one. A *copy* is a message in a
 * stream. Building the index takes time and space in proportion to the history. */
#ifndef MQ_HISTORY_INDEX_H
#define MQ_HISTORY_INDEX_H

#include "conformance/history/atlas.h"

typedef MQ_ARRAY(uint32_t) mq_rows;
typedef MQ_TABLE(uint32_t) mq_row_table;

/* What all the attempts to send a message came to. Indexed by send; set for first attempts. */
struct mq_message_facts {
    int64_t confirmed_ns;   /* MQ_NEVER if no attempt was confirmed */
    uint32_t ordinal;       /* among the messages to its destination */
    uint32_t live_attempts; /* that did not certainly fail */
    uint32_t first_live_attempt;
    uint32_t under_way; /* by attempt: earlier sends that may have been stored after this one */
    uint32_t first_delivery; /* anywhere */
    uint32_t dead_letter;    /* its first delivery from a dead-letter queue */
    bool rejected;           /* by some receiver */
    bool at_several_sites;   /* its attempts were made */
};

struct mq_stream_facts {
    uint32_t destination;
    mq_rows subscriptions; /* in the order they started, sweeps included */
    uint32_t first_ordinal;
    mq_row_table copies;                  /* the first delivery of each, from `first_ordinal` on */
    size_t exclusive_count, shared_count; /* of its subscriptions, without sweeps */
    mq_site_set sites, exclusive_sites;   /* of the same */
    bool has_mixed_selectors;
    bool has_ranks;             /* its exclusive subscriptions differ in priority */
    uint8_t exclusive_priority; /* of the last of those */
};

/* Indexed by delivery. */
struct mq_delivery_facts {
    uint32_t first, next; /* deliveries of the same copy */
};

struct mq_index {
    const struct mq_history *history;
    struct mq_message_facts *messages;
    struct mq_delivery_facts *deliveries;
    mq_row_table *sent_to;          /* by destination: messages, in order */
    uint32_t *stream_of;            /* by subscription */
    uint32_t *queue_stream;         /* by destination; 0 for a topic */
    struct mq_selector **selectors; /* by subscription */
    MQ_ARRAY(struct mq_stream_facts) streams;
    struct mq_atlas atlas;
    uint8_t *site_of; /* by connection */
};

enum mq_maybe { MQ_NO, MQ_PERHAPS, MQ_YES };

void mq_index_init(struct mq_index *index, const struct mq_history *history);
void mq_index_fini(struct mq_index *index);

/* The first delivery of a message in the stream of its own destination, or 0. */
uint32_t mq_index_copy(const struct mq_index *index, const struct mq_stream_facts *stream,
                       uint32_t message);

#define MQ_EACH_OF_COPY(delivery, index, first)                                                    \
    for (uint32_t delivery = (first); delivery; (delivery) = (index)->deliveries[delivery].next)

/* The index in `sent_to[destination]` of the first message that was started after a time. */
size_t mq_index_first_sent_after(const struct mq_index *index, uint32_t destination,
                                 int64_t time_ns);

/* MQ_PERHAPS if the selector asks about something that only the broker knows. */
enum mq_maybe mq_index_selects(const struct mq_index *index, uint32_t subscription, uint32_t send);

/* The broker certainly still had the subscription at this time, unless it is before its start. */
int64_t mq_index_alive_until(const struct mq_index *index, uint32_t subscription);

/* What is started at a site after this time is owed to the subscription. */
int64_t mq_index_known_since_ns(const struct mq_index *index, uint32_t subscription, unsigned site);

/* When a message expires, apart from the error of the broker's clock; MQ_NEVER if it does not. The
 * two differ for a delayed one, whose time to live starts again when it comes due. */
int64_t mq_index_earliest_expiry_ns(const struct mq_index *index, uint32_t send);
int64_t mq_index_latest_expiry_ns(const struct mq_index *index, uint32_t send);

/* The first outage of a broker of the destination that overlaps the span, or NULL. */
const struct mq_past_outage *mq_index_outage(const struct mq_index *index, uint32_t destination,
                                             int64_t from_ns, int64_t until_ns);

/* Whether a delivery comes from somewhere other than where its message was sent. */
bool mq_index_is_stray(const struct mq_index *index, uint32_t delivery);

/* Each subscriber of a topic may dead-letter a copy of its own, and the index takes those for one.
 */
bool mq_index_may_have_twins(const struct mq_index *index, uint32_t delivery);

/* Whether, by that time, the broker may rightly have taken the message twice because its sender
 * tried again. */
bool mq_index_may_repeat(const struct mq_index *index, uint32_t message, int64_t by_ns);

static inline const struct mq_past_send *mq_index_send(const struct mq_index *index, uint32_t row)
{
    return &index->history->sends.items[row];
}

static inline const struct mq_past_delivery *mq_index_delivery(const struct mq_index *index,
                                                               uint32_t row)
{
    return &index->history->deliveries.items[row];
}

static inline const struct mq_past_subscription *mq_index_subscription(const struct mq_index *index,
                                                                       uint32_t row)
{
    return &index->history->subscriptions.items[row];
}

static inline const struct mq_past_destination *mq_index_destination(const struct mq_index *index,
                                                                     uint32_t row)
{
    return &index->history->destinations.items[row];
}

static inline unsigned mq_index_sent_at(const struct mq_index *index, uint32_t send)
{
    return index->site_of[mq_index_send(index, send)->connection];
}

static inline unsigned mq_index_subscribed_at(const struct mq_index *index, uint32_t subscription)
{
    return index->site_of[mq_index_subscription(index, subscription)->connection];
}

/* Where the messages of a destination are sent: to itself, or to its virtual topic. */
static inline uint32_t mq_index_source(const struct mq_index *index, uint32_t destination)
{
    uint32_t topic = mq_index_destination(index, destination)->copied_from;
    return topic ? topic : destination;
}

static inline const struct mq_stream_facts *mq_index_stream(const struct mq_index *index,
                                                            uint32_t subscription)
{
    return &index->streams.items[index->stream_of[subscription]];
}

#endif
