/* checkers.h: the passes that make a judgement, and what they share for writing a witness. */
#ifndef MQ_CHECK_CHECKERS_H
#define MQ_CHECK_CHECKERS_H

#include "conformance/check/check.h"

void mq_check_losses(struct mq_judgement *judgement);    /* delivery and durability */
void mq_check_arrivals(struct mq_judgement *judgement);  /* delivery and integrity */
void mq_check_repeats(struct mq_judgement *judgement);   /* duplicates and durability */
void mq_check_order(struct mq_judgement *judgement);     /* ordering and groups */
void mq_check_ownership(struct mq_judgement *judgement); /* exclusive and groups */
void mq_check_primaries(struct mq_judgement *judgement); /* durability */
void mq_check_atomicity(struct mq_judgement *judgement);

struct mq_proof {
    const struct mq_index *index;
    struct mq_finding *finding; /* NULL if this violation is only counted */
};

/* Counts a violation that concerns a send, which may be 0. The first of a check is described, and
 * the calls below then add its steps, in any order. */
struct mq_proof mq_violation(struct mq_judgement *judgement, enum mq_check check, uint32_t send,
                             const char *happened, ...) MQ_PRINTF(4);

void mq_prove_send(struct mq_proof proof, uint32_t send);         /* and its outcome */
void mq_prove_delivery(struct mq_proof proof, uint32_t delivery); /* and its settlement */
void mq_prove_subscription(struct mq_proof proof, uint32_t subscription);
void mq_prove_alive(struct mq_proof proof, uint32_t subscription);
void mq_prove_outage(struct mq_proof proof, const struct mq_past_outage *outage); /* may be NULL */
void mq_prove_absent(struct mq_proof proof, uint32_t destination);

/* Short names for use in `happened`. */
const char *mq_receiver_name(const struct mq_index *index, uint32_t subscription);

/* The latest time at which the broker can still have had the subscription. */
int64_t mq_subscription_gone_ns(const struct mq_index *index, uint32_t subscription);

/* A message that was started up to this time may have been lost on its way to a subscriber that
 * acknowledges before it receives. -1 if there was none. */
int64_t mq_stream_leaks_until_ns(const struct mq_index *index,
                                 const struct mq_stream_facts *stream);

/* Whether `later` cannot be an older delivery than `earlier` that was merely slow to arrive. */
bool mq_delivery_follows(const struct mq_index *index, uint32_t earlier, uint32_t later);

#endif
