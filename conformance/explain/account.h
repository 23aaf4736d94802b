/* account.h: the conclusions of one message's story. */
#ifndef MQ_EXPLAIN_ACCOUNT_H
#define MQ_EXPLAIN_ACCOUNT_H

#include "conformance/explain/story.h"
#include "conformance/explain/words.h"

struct mq_account {
    struct mq_story *story;
    const struct mq_facts *facts;
    uint32_t message;
    mq_rows deliveries; /* all of that message, in the order of time */
};

#define MQ_CONCLUDE(account, ...) (MQ_PUSH((account)->story->conclusions) = mq_say(__VA_ARGS__))

/* What became of it, who did not get it, where the time went, and what it led to. */
void mq_account_for_fate(const struct mq_account *account, enum mq_fate fate);

/* The part of that which is about time. */
void mq_account_for_time(const struct mq_account *account, enum mq_fate fate);

/* The sentence that says why a message met that fate, for the caller to free. */
char *mq_explain_fate(const struct mq_facts *facts, uint32_t message, enum mq_fate fate);

#endif
