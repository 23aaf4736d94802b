/* story.h: what happened, in plain words, told from a run's history alone. What the history only
 * suggests is worded as an inference. Every text is printable. */
#ifndef MQ_EXPLAIN_STORY_H
#define MQ_EXPLAIN_STORY_H

#include "broker/base/buffer.h"
#include "conformance/result.h"

struct mq_story_event {
    int64_t time_ns;  /* on the scenario's clock; below 0 for what came before it started */
    uint32_t message; /* that it concerns, as a row of sends; or 0 */
    size_t order;     /* among events of the same time */
    char *text;       /* "worker.1 received shop#3 from queue/orders" */
};

/* It owns its texts. */
struct mq_story {
    MQ_ARRAY(struct mq_story_event) events; /* in the order of time */
    size_t left_out;                        /* later events, for which there was no room */
    /* Of one message only. */
    const char *fate;             /* one word, as docs/why.md lists them */
    MQ_ARRAY(char *) conclusions; /* sentences: what became of it, and where the time went */
};

/* Each takes time in proportion to the run, so do not call it for every message of a large one.
 * `message` is any attempt to send it. */
void mq_story_of_message(struct mq_story *story, const struct mq_result *result, uint32_t message);

/* The first `events_max` of: subscriptions, faults, sends, arrivals, acks, rejects and losses.
 * Confirms are told only where they fail to come. */
void mq_story_of_run(struct mq_story *story, const struct mq_result *result, size_t events_max);

/* Appends a line for each event, and then the conclusions. */
void mq_story_put(const struct mq_story *story, const char *indent, struct mq_buffer *output);
void mq_story_fini(struct mq_story *story);

#endif
