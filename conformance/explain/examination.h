/* examination.h: the passes that make a diagnosis, and what they share. */
#ifndef MQ_EXPLAIN_EXAMINATION_H
#define MQ_EXPLAIN_EXAMINATION_H

#include "conformance/explain/diagnosis.h"
#include "conformance/explain/words.h"

/* Among symptoms of one severity, the worst kind comes first. */
enum mq_ailment {
    MQ_AILS_BROKER_DEATH,
    MQ_AILS_CHECK,
    MQ_AILS_EXPECTATION,
    MQ_AILS_INCONCLUSIVE,
    MQ_AILS_LOST_UNSYNCED,
    MQ_AILS_LOST_NOT_PERSISTENT,
    MQ_AILS_ACKED_EARLY,
    MQ_AILS_UNCONFIRMED,
    MQ_AILS_STOPPED_SUBSCRIBER,
    MQ_AILS_REFUSED,
    MQ_AILS_UNCLAIMED_REPLIES,
    MQ_AILS_REQUEST_TIMEOUTS,
    MQ_AILS_NO_SELECTOR,
    MQ_AILS_NO_SUBSCRIBER,
    MQ_AILS_LEFT_WAITING,
    MQ_AILS_POISON,
    MQ_AILS_HOARDING,
    MQ_AILS_HOT_GROUP,
    MQ_AILS_OVERLOAD,
    MQ_AILS_SMALL_PREFETCH,
    MQ_AILS_BACK_PRESSURE,
    MQ_AILS_EXPIRED,
    MQ_AILS_OUTAGE,
    MQ_AILS_RECEIVERS_AWAY,
    MQ_AILS_STALL,
    MQ_AILS_MISSED,
    MQ_AILS_REPEATS,
    MQ_AILS_ROLLED_BACK,
    MQ_AILS_UNSEEN,
    MQ_AILMENTS,
};

struct mq_examination {
    struct mq_diagnosis *diagnosis;
    const struct mq_facts *facts;
    /* Set by mq_examine_waits: the message that waited longest for an application, or 0. */
    uint32_t slowest;
};

/* Some messages, and the first of them. */
struct mq_cases {
    uint64_t count;
    uint32_t example;
};

static inline void mq_cases_add(struct mq_cases *cases, uint32_t message)
{
    cases->example = cases->count++ ? cases->example : message;
}

/* Takes over both texts, which come from mq_say. */
void mq_examination_add(struct mq_examination *examination, enum mq_ailment ailment,
                        enum mq_severity severity, struct mq_cases cases, char *headline,
                        char *evidence);

void mq_examine_fates(struct mq_examination *examination);
void mq_examine_requests(struct mq_examination *examination);
void mq_examine_subscribers(struct mq_examination *examination);
void mq_examine_waits(struct mq_examination *examination);
void mq_examine_senders(struct mq_examination *examination);

/* Reports messages that waited for one receiver while another sat idle. False if none did. */
bool mq_examine_sharing(struct mq_examination *examination, const struct mq_stream_facts *stream);

/* Whether the fault names that client, or its team. */
bool mq_fault_strikes(const struct mq_fault_result *fault, const char *client);

#endif
