/* forks.h: pieces of work, each in a process of its own, since SimGrid runs only once in a process
 * and a crash must be survived. */
#ifndef MQ_FORKS_H
#define MQ_FORKS_H

#include <sys/types.h>

#include "broker/base/error.h"

struct mq_forks {
    size_t count, jobs; /* pieces in all, and at once; 0 jobs for one on each core */
    /* Runs in the child. The outcome is zeroed, and nothing else that it changes is kept. */
    void (*work)(void *context, size_t index, void *outcome);
    /* Runs here as each piece ends, and returns whether to start more. May be NULL. */
    bool (*ended)(void *context, size_t index, const void *outcome);
    void *context;
    void *outcomes; /* room for `count`, or NULL */
    size_t outcome_bytes;
    /* Unless NULL, a child that dies is no error: this completes its outcome, from what ended it
     * and the first line of its standard error, which nobody else then sees. */
    void (*crashed)(void *outcome, const char *cause, const char *complaint);
};

/* False if a child could not be started or did not finish. None is left running. An interrupt is
 * passed on to the children, which are waited for, and no more are started. */
bool mq_forks_run(const struct mq_forks *forks, struct mq_error *error);

#endif
