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
    struct mq_serial serial;
    uint64_t link_changes; /* so that a link that broke and came back is noticed */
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
    MQ_DEMAND_DURABLE, /* this and the next are stored by every broker */
    MQ_DEMAND_VIRTUAL, /* a queue that gets a copy of a virtual topic */
    MQ_DEMAND_KINDS,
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

/* It borrows the bytes. False if they are no advert. */
bool mq_advert_read(struct mq_slice bytes, struct mq_advert *advert);

/* Takes the first demand off an advert's. False when no valid one is left. */
bool mq_demand_next(struct mq_slice *demands, struct mq_demand *demand);
void mq_demand_put(struct mq_buffer *output, const struct mq_demand *demand);

/* The same on every broker, whatever its credit. */
uint64_t mq_demand_id(const struct mq_demand *demand);

/* Writes the part that outlasts a restart, with a serial of zero. */
void mq_advert_put_lasting(struct mq_buffer *output, const struct mq_advert *advert);

#endif
