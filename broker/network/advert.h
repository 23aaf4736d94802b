/* advert.h: what a broker tells all the others of itself: its links and its demand.
 *
 *     head | an edge for each neighbour that it may send to | a property for each demand
 *
 * The property's name is the destination's, and its value is the terms and then the selector. */
#ifndef MQ_NETWORK_ADVERT_H
#define MQ_NETWORK_ADVERT_H

#include "broker/network/frame.h"

struct mq_advert_head {
    uint64_t site;
    struct mq_serial serial; /* with an odd number */
    uint64_t link_changes;   /* so that a link that broke and came back is noticed */
    uint64_t edge_count;
};

struct mq_edge {
    uint64_t site, is_up;
};

enum mq_demand_kind {
    MQ_DEMAND_QUEUE,
    MQ_DEMAND_TOPIC,
    MQ_DEMAND_TEMPORARY_QUEUE,
    MQ_DEMAND_TEMPORARY_TOPIC,
    MQ_DEMAND_MAILBOX, /* this and the next are stored by every broker */
    MQ_DEMAND_CLAIM,   /* a durable subscription; in place of a selector it has a dated claim */
    MQ_DEMAND_VIRTUAL, /* a queue that gets a copy of a virtual topic */
    MQ_DEMAND_KINDS,
};

struct mq_dated_claim {
    uint64_t id, date;
};

struct mq_demand {
    struct mq_demand_terms {
        uint16_t kind, convert_text;
        uint32_t credit; /* for a queue, until the first grant */
    } terms;
    struct mq_slice name, selector;
};

struct mq_advert {
    struct mq_advert_head head;
    struct mq_slice edges, demands;
};

/* A frame holds adverts as properties without names. They are heard together, since one may give
 * up a claim that another has taken over. */
static inline void mq_advert_pack(struct mq_buffer *adverts, struct mq_slice advert)
{
    mq_properties_add(adverts, MQ_SLICE(""),
                      (struct mq_value){.type = MQ_TYPE_BYTES, .text = advert});
}

/* It borrows the bytes. False if they are no advert. */
bool mq_advert_read(struct mq_slice bytes, struct mq_advert *advert);

/* Takes the first demand off an advert's. False when no valid one is left. */
bool mq_demand_next(struct mq_slice *demands, struct mq_demand *demand);
void mq_demand_put(struct mq_buffer *output, const struct mq_demand *demand);

/* The same on every broker, whatever its credit. */
uint64_t mq_demand_id(const struct mq_demand *demand);

/* Writes the part that outlasts a restart. Its number is the even one below, so that it
 * replaces every earlier one and gives way to the whole. */
void mq_advert_put_lasting(struct mq_buffer *output, const struct mq_advert *advert);

#endif
