/* link.h: one connection between two brokers. Adverts and grants cross it both ways; parcels go
 * from the one that dialled, and back only if it is duplex. */
#ifndef MQ_NETWORK_LINK_H
#define MQ_NETWORK_LINK_H

#include "broker/base/link_times.h"
#include "broker/network/dialer.h"
#include "broker/network/neighbour.h"

#define MQ_LINK_ANSWER_NS (3 * MQ_SECOND) /* to connect, and again to be greeted */
#define MQ_LINK_HEARTBEAT_NS MQ_SECOND

struct mq_broker_link {
    struct mq_connection connection; /* its one consumer, if it has any, is on the outbox */
    struct mq_network *network;
    struct mq_dialer *dialer;       /* NULL if the other end dialled */
    struct mq_neighbour *neighbour; /* NULL until it is greeted */
    struct mq_link in_network;
    struct mq_error ending;
    size_t piled_bytes; /* sent since its stream last had room */

    struct mq_serial last_parcel;
    bool owes_receipt, owes_storing;
    bool turns_away, has_complained; /* the first until MQ_FRAME_REWOUND */
    struct mq_timer rewind;
    int64_t rewind_ns; /* doubles while nothing is taken */
};

/* It frees itself when it ends, and then tells the dialer, if there is one. */
void mq_link_start(struct mq_network *network, struct mq_stream *stream, struct mq_dialer *dialer);

/* The frame does not wait for the disk. */
void mq_link_send(struct mq_broker_link *link, enum mq_frame_type type, struct mq_slice payload);

/* To every neighbour but `source`, which may be NULL. */
void mq_links_flood(struct mq_network *network, enum mq_frame_type type, struct mq_slice payload,
                    const struct mq_neighbour *source);

/* A link to the neighbour has come or gone. */
void mq_links_review(struct mq_network *network, struct mq_neighbour *neighbour);

#endif
