/* flight.h: an exchange with a mailbox's client that has begun under a number and is not finished.
 * An incoming one stands for a send that must not be taken again. An outgoing one holds a delivery,
 * which is repeated under the same number on the next connection. Those of a durable mailbox are
 * stored, and its session's position covers each change. */
#ifndef MQ_CORE_FLIGHT_H
#define MQ_CORE_FLIGHT_H

#include "broker/core/consumer.h"

struct mq_mailbox;

struct mq_flight {
    struct mq_entry *entry; /* NULL if incoming, and once the client has the message */
    struct mq_record *record;
    uint16_t number;
    bool exactly_once; /* if not, a share's message goes to another member when the client leaves */
    bool flagged;      /* means something only to the adapter */
};

struct mq_flights {
    MQ_ARRAY(struct mq_flight) all; /* oldest first */
    uint32_t last_number, free_end; /* no flight has a number between these */
};

/* NULL if there is none. A flight is valid until another begins or ends. */
struct mq_flight *mq_flight_find(const struct mq_flights *flights, uint16_t number);

/* How many of that queue's messages the mailbox's outgoing flights hold. */
size_t mq_flights_count_on(const struct mq_mailbox *mailbox, const struct mq_queue *queue);

void mq_flight_begin_incoming(struct mq_mailbox *mailbox, uint16_t number);

/* Within the `deliver` callback: keeps the delivery from being consumed, and numbers it. */
const struct mq_flight *mq_flight_begin_outgoing(struct mq_mailbox *mailbox,
                                                 const struct mq_delivery *delivery,
                                                 bool exactly_once, bool flagged);

/* Consumes its message. The number stays in use. */
void mq_flight_hand_over(struct mq_mailbox *mailbox, struct mq_flight *flight);

/* Consumes its message too. mq_session_resume then fills the room. */
void mq_flight_end(struct mq_mailbox *mailbox, struct mq_flights *flights,
                   struct mq_flight *flight);

/* The rest is for the core. Repeats as many outgoing flights as the client has room for. */
void mq_flights_repeat(struct mq_mailbox *mailbox);

/* The client has left: gives shares back what others may have. `for_good` ends all the rest. */
void mq_flights_abandon(struct mq_mailbox *mailbox, bool for_good);
bool mq_flight_restore(struct mq_mailbox *mailbox, struct mq_record *record,
                       struct mq_slice payload);

/* After the last restore: gives the flights their entries in this queue. */
void mq_flights_claim(struct mq_queue *queue);

#endif
