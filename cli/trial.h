/* trial.h: one simulation in a process of its own, since SimGrid runs only once in a process and a
 * crash must be survived. */
#ifndef MQ_CLI_TRIAL_H
#define MQ_CLI_TRIAL_H

#include <sys/types.h>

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
    bool finished;
};

enum mq_trial_failure {
    MQ_TRIAL_BROKER = MQ_CHECKS, /* the broker stopped, or refused to start */
    MQ_TRIAL_DRAIN,              /* the run did not come to an end after everything had healed */
    MQ_TRIAL_CRASH,              /* an assertion, a signal, or an endless loop */
    MQ_TRIAL_FAILURES,
};

/* Reusable, one run after another. */
struct mq_trial {
    pid_t process; /* 0 while idle */
    uint64_t seed;
    int complaints;                   /* a file that takes its standard error */
    struct mq_trial_outcome *outcome; /* shared with it */
};

const char *mq_trial_failure_name(int failure);

/* "fault: crash", "moment: before_sync", "situation: redelivery", as a group and a name. */
const char *mq_reachable_name(size_t index, const char **group);

bool mq_trial_init(struct mq_trial *trial, struct mq_error *error);
void mq_trial_fini(struct mq_trial *trial);

/* `compose` runs in the new process, and appends the scenario. */
bool mq_trial_start(struct mq_trial *trial,
                    void (*compose)(void *context, uint64_t seed, struct mq_buffer *yaml),
                    void *context, struct mq_error *error);

/* To be called with the status that waitpid gave. Completes the outcome. */
void mq_trial_end(struct mq_trial *trial, int status);

#endif
