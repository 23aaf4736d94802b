/* check.h: judges a history against the eight guarantees. A checker reports only what no legal
 * broker could have done, whatever the network did in between. */
#ifndef MQ_CHECK_CHECK_H
#define MQ_CHECK_CHECK_H

#include "conformance/history/index.h"

enum mq_check {
    MQ_CHECK_DELIVERY,
    MQ_CHECK_DURABILITY,
    MQ_CHECK_DUPLICATES,
    MQ_CHECK_INTEGRITY,
    MQ_CHECK_ORDERING,
    MQ_CHECK_EXCLUSIVE,
    MQ_CHECK_GROUPS,
    MQ_CHECK_ATOMICITY,
    MQ_CHECKS,
};

enum mq_verdict { MQ_PASS, MQ_FAIL, MQ_INCONCLUSIVE, MQ_NOT_EXERCISED, MQ_SKIPPED };

extern const char *const mq_check_names[MQ_CHECKS + 1]; /* ended by NULL */
extern const char *const mq_check_promises[MQ_CHECKS];
extern const char *const mq_verdict_names[];

/* One line of the proof of a violation. */
struct mq_step {
    enum mq_step_kind { MQ_STEP_OF_CLIENT, MQ_STEP_OF_SWEEP, MQ_STEP_OUTAGE, MQ_STEP_ABSENCE } kind;
    int64_t time_ns;    /* on the scenario's clock */
    size_t order;       /* among steps of the same time */
    const char *client; /* borrowed from the history; "broker" for an outage */
    char *text;
};

struct mq_finding {
    enum mq_verdict verdict;
    uint64_t examined, violations;
    /* Of the first violation. */
    char *happened;
    MQ_ARRAY(struct mq_step) witness;
    mq_rows messages; /* of the first few */
};

/* Losses and repeats that nobody was promised to be spared. */
enum mq_allowance {
    MQ_EXPIRED,
    MQ_LOST_NOT_PERSISTENT,
    MQ_LOST_ACKED_EARLY,
    MQ_LOST_UNCONFIRMED,
    MQ_REPEATED_UNACKED,
    MQ_REPEATED_RESENT,
    MQ_ALLOWANCES,
};

struct mq_judgement {
    const struct mq_index *index;
    struct mq_finding findings[MQ_CHECKS];
    uint64_t allowed[MQ_ALLOWANCES];
};

/* The judgement borrows the index. */
void mq_judge(struct mq_judgement *judgement, const struct mq_index *index);
void mq_judgement_fini(struct mq_judgement *judgement);

struct mq_label {
    char text[160];
};

/* "shop.2#417": the sender, and the message's number among its own. */
struct mq_label mq_message_label(const struct mq_history *history, uint32_t send);

#endif
