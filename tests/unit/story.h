/* story.h: writes a history one event at a time, a millisecond apart, for the checkers' tests. */
#ifndef MQ_UNIT_STORY_H
#define MQ_UNIT_STORY_H

#include "conformance/check/check.h"

enum { QUEUE = 1, TOPIC, OTHER_QUEUE, DEAD_LETTERS };

/* Starts a new story, in which there is one sender. */
void story_begin(void);
struct mq_history *story(void);
void wait_ms(int64_t count);

/* Where new clients connect, and what restarts or is disrupted. The first sender is at broker 0. */
void go_to(uint32_t broker);
void go_to_standby(uint32_t broker); /* of that */
uint32_t connect_client(void);
void join(uint32_t from, uint32_t to, bool duplex); /* demand spreads in 100 ms */
void disrupt_ms(int64_t count);                     /* from now on */

/* A new client with one subscription. */
uint32_t subscribe_as(struct mq_past_subscription terms);
#define SUBSCRIBE(...) subscribe_as((struct mq_past_subscription){.destination = __VA_ARGS__})
void vanish(uint32_t subscription); /* its connection ends without a word */
void leave(uint32_t subscription);  /* cleanly */
void prove_alive(uint32_t subscription);

/* Persistent, confirmed and to QUEUE unless `send` says otherwise. */
uint32_t send_as(struct mq_past_send send, enum mq_outcome outcome, bool persistent);
#define SEND(...) send_as((struct mq_past_send){.priority = 4, __VA_ARGS__}, MQ_OK, true)
#define SEND_WITH(outcome, ...)                                                                    \
    send_as((struct mq_past_send){.priority = 4, __VA_ARGS__}, outcome, true)
uint32_t transaction(enum mq_outcome outcome);

uint32_t receive(uint32_t subscription, uint32_t send);
uint32_t receive_again(uint32_t subscription, uint32_t send); /* marked as redelivered */
void settle(uint32_t delivery, enum mq_settlement settlement, enum mq_outcome outcome);
void consume(uint32_t subscription, uint32_t send); /* receives it, and has the ack confirmed */
void restart_broker(void);

/* Drains, and then finds that send still waiting in the destination, unless it is 0. */
void sweep(uint32_t destination, uint32_t send);

/* Ends the story. True if exactly these checks fail; "" for none. */
bool fails(const char *check_names);
enum mq_verdict verdict_of(enum mq_check check); /* of the last story */

#endif
