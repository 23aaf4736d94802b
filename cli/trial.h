/* trial.h: one simulation of an exploration, in a process that ends after it. */
#ifndef MQ_CLI_TRIAL_H
#define MQ_CLI_TRIAL_H

#include "broker/base/buffer.h"
#include "conformance/measure/situations.h"
#include "scenarios/engine/scenario.h"

enum {
    MQ_RARITIES = 15,
    MQ_REACHABLE = MQ_FAULT_KINDS + MQ_MOMENTS - 1 + MQ_RARITIES + MQ_SITUATIONS
};

struct mq_trial_outcome {
    /* A bit for each mq_check that failed, and for each of the mq_trial_failure. */
    uint32_t failures;
    struct mq_error happened[MQ_CHECKS + 3]; /* by the same numbers */
    struct mq_error bad_input;               /* empty unless the scenario could not be run at all */
    uint64_t messages;
    bool reached[MQ_REACHABLE];
    bool was_interrupted; /* so it says nothing about the broker */
};

enum mq_trial_failure {
    MQ_TRIAL_BROKER = MQ_CHECKS, /* the broker stopped, or refused to start */
    MQ_TRIAL_DRAIN,              /* the run did not come to an end after everything had healed */
    MQ_TRIAL_CRASH,              /* an assertion, a signal, or an endless loop */
    MQ_TRIAL_FAILURES,
};

const char *mq_trial_failure_name(int failure);

/* "fault: crash", "moment: before_sync", "situation: redelivery", as a group and a name. */
const char *mq_reachable_name(size_t index, const char **group);

/* For the `work` and the `crashed` of mq_forks. */
void mq_trial_run(struct mq_slice yaml, struct mq_trial_outcome *outcome);
void mq_trial_crashed(void *outcome, const char *cause, const char *complaint);

#endif
