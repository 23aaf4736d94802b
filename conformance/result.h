/* result.h: all that a report says about one run. */
#ifndef MQ_CONFORMANCE_RESULT_H
#define MQ_CONFORMANCE_RESULT_H

#include "conformance/check/check.h"
#include "conformance/measure/backlog.h"
#include "conformance/measure/situations.h"

struct mq_expectation_result {
    enum mq_verdict verdict;
    char *expected, *observed;
};

struct mq_fault_result {
    const char *kind, *victim; /* as the scenario names them */
    int64_t at_ns, until_ns;   /* MQ_NEVER: for good */
    bool skipped;
    const char *remark; /* how the target did it instead, or why it could not; may be NULL */
    const char *moment; /* that it was aimed at and hit, or NULL */
};

/* It owns its arrays and the texts that are not const, and borrows the history. */
struct mq_result {
    const char *scenario, *about, *target;
    uint64_t seed, trace_hash;
    enum mq_verdict verdict;
    int64_t duration_ns;
    struct mq_window measured; /* by the reported rates and latencies: all but a warm-up */

    const struct mq_history *history;
    struct mq_index index;
    struct mq_judgement judgement;
    struct mq_figures figures;
    struct mq_backlog_curve *backlogs;
    uint64_t situations[MQ_SITUATIONS];

    bool meant_to_fail[MQ_CHECKS];
    bool meant_to_see[MQ_SITUATIONS]; /* the scenario expects to witness it */
    MQ_ARRAY(struct mq_expectation_result) expectations;
    MQ_ARRAY(struct mq_fault_result) faults;
    MQ_ARRAY(char *) notes;
    const char *trouble;      /* why the run could not be concluded, or NULL */
    const char *broker_death; /* how a broker died unbidden, which fails the run; or NULL */
};

/* Judges and measures the history. The result must not move afterwards. */
void mq_result_init(struct mq_result *result, const struct mq_history *history);

/* The same, and the conclusion, for a history that comes without its run. It borrows the name. */
void mq_result_of_history(struct mq_result *result, const struct mq_history *history,
                          const char *name);

/* Sets `verdict`, once the expectations are in. */
void mq_result_conclude(struct mq_result *result);
void mq_result_fini(struct mq_result *result);

#endif
