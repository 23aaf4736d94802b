#include "cli/forks.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include "broker/base/memory.h"
#include "cli/interrupt.h"

/* Not 0, with which a library might exit in the middle of the work. */
enum { EXIT_FINISHED = 100 };

struct slot {
    pid_t process; /* 0 while idle */
    size_t index;
    char *outcome;  /* shared with it */
    int complaints; /* a file that takes its standard error, or -1 */
};

struct pool {
    const struct mq_forks *forks;
    struct slot *slots;
    size_t jobs, started_count, busy_count;
    sigset_t awaited, usual_mask;
    bool ok, goes_on;
    struct mq_error *error;
};

static _Noreturn void be_child(const struct pool *pool, const struct slot *slot)
{
    /* In a group of its own it hears each Ctrl-C once, from us, yet may still draw its progress. */
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    mq_interrupt_catch();
    sigprocmask(SIG_SETMASK, &pool->usual_mask, NULL);
    if (slot->complaints >= 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(slot->complaints, STDERR_FILENO);
    }
    pool->forks->work(pool->forks->context, slot->index, slot->outcome);
    _exit(EXIT_FINISHED);
}

static void start_next(struct pool *pool, struct slot *slot)
{
    const struct mq_forks *forks = pool->forks;
    if (!pool->ok || !pool->goes_on || mq_interrupted || pool->started_count == forks->count) {
        return;
    }
    memset(slot->outcome, 0, forks->outcome_bytes);
    slot->index = pool->started_count++;
    slot->complaints = forks->crashed ? memfd_create("complaints", MFD_CLOEXEC) : -1;
    fflush(NULL);
    pid_t process = forks->crashed && slot->complaints < 0 ? -1 : fork();
    if (process == 0) {
        be_child(pool, slot);
    }
    slot->process = MQ_MAX(process, 0);
    pool->busy_count += process > 0;
    pool->ok = process > 0 || MQ_FAIL(pool->error, "cannot start a process: %s", strerror(errno));
}

static void note_death(struct pool *pool, const struct slot *slot, int status)
{
    const char *cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an error";
    if (!pool->forks->crashed) {
        pool->ok = pool->ok && MQ_FAIL(pool->error, "a run ended with %s", cause);
        return;
    }
    char words[400];
    ssize_t size = pread(slot->complaints, words, sizeof words - 1, 0);
    words[MQ_MAX(size, 0)] = '\0';
    char *line = words + strspn(words, " \n");
    line[strcspn(line, "\n")] = '\0';
    pool->forks->crashed(slot->outcome, cause, line);
}

static void collect(struct pool *pool, struct slot *slot, int status)
{
    const struct mq_forks *forks = pool->forks;
    slot->process = 0;
    pool->busy_count--;
    if (!WIFEXITED(status) || WEXITSTATUS(status) != EXIT_FINISHED) {
        note_death(pool, slot, status);
    }
    if (slot->complaints >= 0) {
        close(slot->complaints);
    }
    if (forks->outcomes) {
        memcpy((char *)forks->outcomes + slot->index * forks->outcome_bytes, slot->outcome,
               forks->outcome_bytes);
    }
    if (pool->ok && forks->ended) {
        pool->goes_on &= forks->ended(forks->context, slot->index, slot->outcome);
    }
}

/* The signals are blocked and fetched in turn, so that none slips in just before a wait. */
static void await_news(struct pool *pool)
{
    int number = sigwaitinfo(&pool->awaited, NULL);
    bool interrupts = number == SIGINT || number == SIGTERM;
    mq_interrupted |= interrupts;
    for (struct slot *slot = pool->slots; slot < pool->slots + pool->jobs; slot++) {
        int status = 0;
        if (slot->process && interrupts) {
            kill(slot->process, number);
        } else if (slot->process && waitpid(slot->process, &status, WNOHANG) > 0) {
            collect(pool, slot, status);
            start_next(pool, slot);
        }
    }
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
    struct pool pool = {.forks = forks,
                        .slots = mq_alloc(jobs * sizeof *pool.slots),
                        .jobs = jobs,
                        .ok = true,
                        .goes_on = true,
                        .error = error};
    signal(SIGCHLD, SIG_DFL); /* if whoever started us ignores it, none would come */
    sigemptyset(&pool.awaited);
    sigaddset(&pool.awaited, SIGINT);
    sigaddset(&pool.awaited, SIGTERM);
    sigaddset(&pool.awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &pool.awaited, &pool.usual_mask);
    for (size_t i = 0; i < jobs; i++) {
        pool.slots[i].outcome = shared + i * forks->outcome_bytes;
        start_next(&pool, &pool.slots[i]);
    }
    while (pool.busy_count) {
        await_news(&pool);
    }
    sigprocmask(SIG_SETMASK, &pool.usual_mask, NULL);
    free(pool.slots);
    munmap(shared, size_bytes);
    return pool.ok;
}
