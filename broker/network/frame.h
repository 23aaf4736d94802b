/* frame.h: what two linked brokers say to each other.
 *
 *     type (1 byte) | size of the payload (4) | payload
 *
 * Numbers and messages have the form that they have in the journal. */
#ifndef MQ_NETWORK_FRAME_H
#define MQ_NETWORK_FRAME_H

#include "broker/protocol/connection.h"

enum { MQ_LINK_VERSION = 1 };

enum mq_frame_type {
    MQ_FRAME_OPENWIRE = 0, /* the listener's own greeting, which is passed over */
    MQ_FRAME_REFUSAL,      /* the reason, as text */
    MQ_FRAME_HEARTBEAT,
    MQ_FRAME_ADVERTS, /* see advert.h */
    MQ_FRAME_GRANT,   /* struct mq_grant */
    MQ_FRAME_PARCEL,  /* see parcel.h */
    MQ_FRAME_RECEIPT, /* a serial: that parcel and all before it are safe */
    MQ_FRAME_REWIND,  /* parcels were turned away: send again all that have no receipt */
    MQ_FRAME_REWOUND, /* what follows is that */
    MQ_FRAME_HELLO = MQ_LINK_FIRST_BYTE, /* properties; the dialler's, and then the answer */
};

/* Rises with all that a broker numbers, across its restarts too. */
struct mq_serial {
    uint64_t start, number;
};

static inline bool mq_serial_after(struct mq_serial a, struct mq_serial b)
{
    return a.start != b.start ? a.start > b.start : a.number > b.number;
}

/* Each other broker may send so many messages for that demand, in place of what it had left. */
struct mq_grant {
    uint64_t site;
    struct mq_serial serial;
    uint64_t demand, credit;
};

struct mq_frame {
    enum mq_frame_type type;
    struct mq_slice payload;
    size_t size; /* of all of it, as soon as its head has come */
};

/* False if it has not all come. */
bool mq_frame_read(struct mq_slice bytes, struct mq_frame *frame);

/* The payload must follow. */
void mq_frame_put_head(struct mq_buffer *output, enum mq_frame_type type, size_t payload_bytes);
void mq_frame_put(struct mq_buffer *output, enum mq_frame_type type, struct mq_slice payload);

/* Takes a structure off the front of `bytes`. False if they are too few. */
bool mq_frame_take(struct mq_slice *bytes, void *into, size_t size);

#endif
