/* words.h: the phrases that explanations are made of. Those returned by value can be arguments of
 * printf, as `.text`. */
#ifndef MQ_EXPLAIN_WORDS_H
#define MQ_EXPLAIN_WORDS_H

#include "broker/base/buffer.h"
#include "broker/base/units.h"
#include "conformance/check/checkers.h"
#include "conformance/explain/facts.h"

/* Like mq_format, but what a terminal would act on comes out as \xNN. */
char *mq_say(const char *format, ...) MQ_PRINTF(1) __attribute__((returns_nonnull));

struct mq_phrase {
    char text[640];
};

/* "1 message", "1,200 messages". */
struct mq_phrase mq_phrase_count(uint64_t count, const char *noun);

/* A time of the history, on the scenario's clock: "2.500 s". */
struct mq_phrase mq_phrase_time(const struct mq_facts *facts, int64_t time_ns);

/* "the properties kind = 'video', size = 3", or "no properties". */
struct mq_phrase mq_phrase_properties(const struct mq_facts *facts, uint32_t message);

/* "a selects \"kind = 'image'\"; b selects ...", for those that turn the message down. */
struct mq_phrase mq_phrase_selectors(const struct mq_facts *facts, uint32_t message);

/* "the broker's outage at 2.000 s": the first outage that it was exposed to. Empty if none. */
struct mq_phrase mq_phrase_outage(const struct mq_facts *facts, uint32_t message);

/* "once", "twice", "3 times". */
struct mq_phrase mq_phrase_times(uint64_t count);

/* "main lost power". */
struct mq_phrase mq_phrase_fault(const struct mq_fault_result *fault);

#define MQ_MESSAGES(count) (mq_phrase_count(count, "message").text)
#define MQ_AT(facts, time_ns) (mq_phrase_time(facts, time_ns).text)
#define MQ_FOR(duration_ns) (mq_show_duration(duration_ns).text)
#define MQ_LABEL(facts, send) (mq_message_label((facts)->history, send).text)

static inline const char *mq_sender_name(const struct mq_facts *facts, uint32_t send)
{
    return facts->history->clients.items[mq_history_sender_of(facts->history, send)].name;
}

static inline const char *mq_sent_to_name(const struct mq_facts *facts, uint32_t send)
{
    return mq_index_destination(facts->index, mq_index_send(facts->index, send)->destination)->name;
}

static inline const char *mq_source_name(const struct mq_facts *facts, uint32_t subscription)
{
    const struct mq_index *index = facts->index;
    return mq_index_destination(index, mq_index_subscription(index, subscription)->destination)
        ->name;
}

#endif
