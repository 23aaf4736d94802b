/* neighbour.h: a broker that this one has had a link with, and what must outlast that link.
 *
 * Parcels cross in the order of their serials. The sender keeps each until it has a receipt, and
 * the receiver stores the last serial with what it made of the parcel. So each counts once. */
#ifndef MQ_NETWORK_NEIGHBOUR_H
#define MQ_NETWORK_NEIGHBOUR_H

#include "broker/network/network.h"

/* Who dialled. Two brokers may dial each other. */
enum mq_side { MQ_DIALLED, MQ_ACCEPTED, MQ_SIDES };

struct mq_neighbour {
    struct mq_map_node in_map;
    uint64_t site;
    struct mq_queue *outbox;
    struct mq_broker_link *links[MQ_SIDES];
    struct mq_broker_link *sender; /* the one that empties the outbox, if any can */

    /* Stored as it stands. */
    struct mq_neighbour_state {
        uint64_t store, start;       /* as it last said */
        struct mq_serial taken;      /* of the last parcel from it */
        uint32_t may_send[MQ_SIDES]; /* as the last link on each side allowed */
    } state;
    uint64_t position; /* of the last change to that */

    uint64_t taken_count;  /* of parcels, since this broker's start */
    struct mq_serial sent; /* the highest so far */
    /* It has restarted since it was sent these, and forgotten which of the transient ones it had.
     */
    struct mq_serial doubted;
};

struct mq_neighbour *mq_neighbour_obtain(struct mq_network *network, struct mq_slice name);
void mq_neighbour_store(struct mq_network *network, struct mq_neighbour *neighbour);
void mq_neighbours_restore(struct mq_network *network);

static inline bool mq_neighbour_takes_parcels(const struct mq_neighbour *neighbour)
{
    return neighbour->state.may_send[MQ_DIALLED] || neighbour->state.may_send[MQ_ACCEPTED];
}

/* Whether more may be taken from queues for it. They are better off where others can have them. */
bool mq_neighbour_has_room(const struct mq_neighbour *neighbour);

/* How many parcels may be on a link without a receipt. */
enum { MQ_LINK_WINDOW = 8192 };

#endif
