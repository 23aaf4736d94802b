/* why_answer.h: prints what `mqlab why` has to say of a result. */
#ifndef MQ_CLI_WHY_ANSWER_H
#define MQ_CLI_WHY_ANSWER_H

#include "conformance/explain/wire_trace.h"
#include "conformance/result.h"

struct mq_question {
    const char *subject; /* the folder or the file */
    const char *message; /* as it was typed; NULL for the whole run */
    bool as_json, wants_story;
    const struct mq_wire_trace *trace; /* NULL unless it was asked for */
    const char *trace_gap;             /* why it stops early, or NULL */
};

/* False if the run has no such message. */
bool mq_why_answer(const struct mq_question *question, const struct mq_result *result,
                   struct mq_error *error);

/* Appends "mqlab why SUBJECT [MESSAGE]", quoted for a shell and printable. */
void mq_why_put_command(struct mq_buffer *output, const char *subject, const char *message);

#endif
