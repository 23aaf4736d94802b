/* replay_cast.h: who and what appears in a replay, as the JSON that assets/replay_model.js reads.
 */
#ifndef MQ_REPORTS_REPLAY_CAST_H
#define MQ_REPORTS_REPLAY_CAST_H

#include <jansson.h>

#include "conformance/result.h"
#include "reports/replay_stage.h"

struct mq_scenario;

/* Users' text, made printable and cut to a length that a page can bear. */
json_t *mq_replay_text(const char *text);

/* Sets `parties`, `spots`, `brokers`, `links` and `faults`. `scenario` may be NULL. */
void mq_replay_describe_stage(json_t *data, struct mq_replay_stage *stage,
                              const struct mq_result *result, const struct mq_scenario *scenario);

/* With `with_story`, which takes time in proportion to the run, also what became of it. */
json_t *mq_replay_describe_message(const struct mq_replay_stage *stage,
                                   const struct mq_result *result, uint32_t message,
                                   bool with_story);

#endif
