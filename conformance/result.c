#include "conformance/result.h"

void mq_result_init(struct mq_result *result, const struct mq_history *history)
{
    *result = (struct mq_result){
        .history = history,
        .measured = MQ_ALWAYS,
        .trace_hash = mq_history_hash(history),
        .duration_ns = MQ_MAX(history->work_end_ns - history->zero_ns, 0),
    };
    mq_index_init(&result->index, history);
    mq_judge(&result->judgement, &result->index);
    mq_figures_init(&result->figures, &result->index);
    result->backlogs = mq_backlog_curves(&result->index);
    mq_situations_count(&result->index, result->situations);
}

void mq_result_conclude(struct mq_result *result)
{
    bool failed = result->broker_death;
    bool unsure = result->trouble;
    for (int check = 0; check < MQ_CHECKS; check++) {
        enum mq_verdict verdict = result->judgement.findings[check].verdict;
        failed |= verdict == MQ_FAIL && !result->meant_to_fail[check];
        unsure |= verdict == MQ_INCONCLUSIVE;
    }
    MQ_EACH(expectation, result->expectations)
    {
        failed |= expectation->verdict == MQ_FAIL;
        unsure |= expectation->verdict == MQ_INCONCLUSIVE;
    }
    result->verdict = failed ? MQ_FAIL : unsure ? MQ_INCONCLUSIVE : MQ_PASS;
}

void mq_result_of_history(struct mq_result *result, const struct mq_history *history,
                          const char *name)
{
    mq_result_init(result, history);
    result->scenario = name;
    result->about = "";
    result->target = "history";
    result->trouble = history->swept
                          ? NULL
                          : "the history does not say that the queues were emptied, so a "
                            "missing message may merely be waiting";
    mq_result_conclude(result);
}

void mq_result_fini(struct mq_result *result)
{
    MQ_EACH(expectation, result->expectations)
    {
        free(expectation->expected);
        free(expectation->observed);
    }
    MQ_EACH(note, result->notes)
    {
        free(*note);
    }
    MQ_RELEASE(result->expectations);
    MQ_RELEASE(result->faults);
    MQ_RELEASE(result->notes);
    mq_backlog_curves_free(result->backlogs, &result->index);
    mq_figures_fini(&result->figures);
    mq_judgement_fini(&result->judgement);
    mq_index_fini(&result->index);
}
