/* hello.h: how a link begins: the dialler logs in, and each says who it is. */
#ifndef MQ_NETWORK_HELLO_H
#define MQ_NETWORK_HELLO_H

#include "broker/network/link.h"

void mq_hello_say(struct mq_broker_link *link);

/* Gives the link its neighbour, and answers if the other end dialled. False if it is refused.
 * If it has held the stream instead, the hello must come again. */
bool mq_hello_take(struct mq_broker_link *link, struct mq_slice hello, struct mq_error *error);

#endif
