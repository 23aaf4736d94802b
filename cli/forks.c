#include "cli/forks.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include "broker/base/memory.h"

struct slot {
    pid_t process; /* 0 while idle */
    size_t index;
    char *outcome; /* shared with it */
};

static bool start(const struct mq_forks *forks, struct slot *slot, size_t index,
                  struct mq_error *error)
{
    memset(slot->outcome, 0, forks->outcome_bytes);
    fflush(NULL);
    pid_t process = fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        forks->work(forks->context, index, slot->outcome);
        _exit(0);
    }
    slot->process = MQ_MAX(process, 0);
    slot->index = index;
    return process > 0 || MQ_FAIL(error, "cannot start a process: %s", strerror(errno));
}

/* The slot that has become idle, or NULL if none was busy. */
static struct slot *reap(struct slot *slots, size_t count, int *status)
{
    for (pid_t process; (process = wait(status)) > 0 || errno == EINTR;) {
        for (struct slot *slot = slots; slot < slots + count; slot++) {
            if (slot->process == process) {
                slot->process = 0;
                return slot;
            }
        }
    }
    return NULL;
}

static bool run_in(const struct mq_forks *forks, struct slot *slots, size_t jobs,
                   struct mq_error *error)
{
    bool ok = true;
    bool goes_on = true;
    size_t next = 0;
    for (; ok && next < jobs; next++) {
        ok = start(forks, &slots[next], next, error);
    }
    int status = 0;
    for (struct slot *slot; (slot = reap(slots, jobs, &status));) {
        memcpy((char *)forks->outcomes + slot->index * forks->outcome_bytes, slot->outcome,
               forks->outcome_bytes);
        ok = ok && (status == 0 ||
                    MQ_FAIL(error, "a run ended with %s",
                            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an error"));
        goes_on &= ok && (!forks->ended || forks->ended(forks->context, slot->index));
        if (goes_on && next < forks->count) {
            ok = start(forks, slot, next++, error);
        }
    }
    return ok;
}

bool mq_forks_run(const struct mq_forks *forks, struct mq_error *error)
{
    size_t jobs = MQ_MIN(forks->jobs ? forks->jobs : uv_available_parallelism(), forks->count);
    size_t size_bytes = MQ_MAX(jobs * forks->outcome_bytes, 1);
    char *shared =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return MQ_FAIL(error, "cannot set up the jobs: %s", strerror(errno));
    }
    struct slot *slots = mq_alloc(jobs * sizeof *slots);
    for (size_t i = 0; i < jobs; i++) {
        slots[i].outcome = shared + i * forks->outcome_bytes;
    }
    bool ok = run_in(forks, slots, jobs, error);
    free(slots);
    munmap(shared, size_bytes);
    return ok;
}
