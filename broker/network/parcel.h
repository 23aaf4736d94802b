/* parcel.h: a message on its way to other brokers.
 *
 *     head | its addressees | the message's image
 *
 * The broker that took the message chooses the addressees, and each on the way divides them among
 * its neighbours. Each is thus named in one parcel only, whatever cycles the links have.
 *
 * In an outbox a parcel is the extras and the body of a message that has no priority, group or
 * expiry of its own, so that parcels leave in the order of their serials. */
#ifndef MQ_NETWORK_PARCEL_H
#define MQ_NETWORK_PARCEL_H

#include "broker/network/site.h"

struct mq_addressee {
    uint64_t site, claim; /* as in mq_target */
};

struct mq_parcel {
    struct mq_parcel_head {
        struct mq_serial serial;
        uint64_t demand; /* whose credit it took, if it is for a queue */
        uint32_t addressee_count;
        uint16_t deliveries, maybe_seen;
    } head;
    struct mq_slice addressees, image;
};

/* False if the bytes are no parcel. */
bool mq_parcel_read(struct mq_slice bytes, struct mq_parcel *parcel);

/* Of an outbox's message. */
struct mq_serial mq_parcel_serial(const struct mq_message *wrapped);

/* As a frame. A `blank` one is for nobody, and only stands for its serial. */
void mq_parcel_put(struct mq_buffer *output, const struct mq_message *wrapped, bool blank);

/* For an entry that its queue consumes in this same turn. */
void mq_parcel_forward(struct mq_site *site, uint64_t demand, const struct mq_entry *entry);

/* See mq_abroad. */
void mq_parcel_spread(struct mq_network *network, const struct mq_message *message,
                      struct mq_routing *routing);

enum mq_parcel_fate {
    MQ_PARCEL_TAKEN,
    MQ_PARCEL_STORED, /* taken and persistent: the caller must store its serial in this turn */
    MQ_PARCEL_LATER,  /* there is no room or no route for it now */
    MQ_PARCEL_DAMAGED,
};

/* Delivers it here if it is for this broker, and passes it on towards the others. `error` is set
 * for MQ_PARCEL_LATER. With that and the last, nothing is done. */
enum mq_parcel_fate mq_parcel_take(struct mq_network *network, const struct mq_parcel *parcel,
                                   struct mq_error *error);

#endif
