/* survey.h: finds this broker's demand, and tells the others.
 *
 * A queue's messages come on credit, and more is granted only while a consumer here has room and
 * nothing to take. So a backlog stays where every consumer can reach it, and no message moves
 * unless it is towards a consumer that waits. */
#ifndef MQ_NETWORK_SURVEY_H
#define MQ_NETWORK_SURVEY_H

#include "broker/network/network.h"

void mq_survey_init(struct mq_network *network);
void mq_survey_fini(struct mq_network *network);

/* Both send a new advert if anything has changed. The first rests between surveys, the longer the
 * more there is to look at. */
void mq_survey_soon(struct mq_network *network);
void mq_survey_now(struct mq_network *network);

/* Makes sure that the others have heard of a temporary destination, if it is this broker's. */
void mq_survey_reveal(struct mq_network *network, struct mq_address temporary);

/* A message has come for that demand, and is seen once the store has reached `position`. */
void mq_survey_note_arrival(struct mq_network *network, uint64_t demand, struct mq_slice queue,
                            uint64_t position);

#endif
