/* loop.h: the clock and the timers that every environment shares.
 *
 * A turn of the loop handles what has happened, then runs deferred tasks, then late ones. Work
 * that gains from batching (dispatch, then writes to sockets and disk) is put off in this way. */
#ifndef MQ_BASE_LOOP_H
#define MQ_BASE_LOOP_H

#include "broker/base/heap.h"
#include "broker/base/list.h"

#define MQ_US INT64_C(1000)
#define MQ_MS (1000 * MQ_US)
#define MQ_SECOND (1000 * MQ_MS)
#define MQ_NEVER INT64_MAX

struct mq_loop {
    int64_t now_ns; /* never goes back */
    /* Most timers are due within microseconds, and need not sift through thousands that are not. */
    struct mq_heap near, far;
    uint64_t starts; /* of timers, so far */
    struct mq_list deferred, late;
    /* May be NULL. Once it is set, a turn ends even if its tasks keep deferring each other. */
    const volatile int *interrupted;
};

struct mq_timer;

/* Runs a program's timers in the loop's place. It may put one off by its link. */
struct mq_runner {
    void (*run)(struct mq_runner *runner, struct mq_timer *timer);
};

/* The share of a loop that belongs to one program. */
struct mq_process {
    struct mq_loop *loop;
    unsigned pauses; /* while above 0, its timers wait in `held` */
    struct mq_list held;
    struct mq_runner *runner; /* may be NULL */
};

struct mq_timer {
    struct mq_heap_node node;
    struct mq_link link;
    struct mq_process *process;
    void (*run)(void *context);
    void *context;
};

void mq_timer_init(struct mq_timer *timer, struct mq_process *process, void (*run)(void *context),
                   void *context);

/* Replaces any earlier time. A time in the past means the next turn; MQ_NEVER stops the timer. */
void mq_timer_start(struct mq_timer *timer, int64_t at_ns);

/* Like mq_timer_start, but keeps an earlier time. */
void mq_timer_start_by(struct mq_timer *timer, int64_t at_ns);

/* Also safe on a zeroed timer. */
void mq_timer_stop(struct mq_timer *timer);

static inline bool mq_timer_pending(const struct mq_timer *timer)
{
    return timer->node.heap || timer->link.list;
}

/* Runs the timer once at the end of this turn, however often it is asked. */
static inline void mq_timer_defer(struct mq_timer *timer)
{
    if (!timer->link.list) {
        mq_list_append(&timer->process->loop->deferred, &timer->link);
    }
}

/* The same, but only once no deferred task is left. */
static inline void mq_timer_defer_late(struct mq_timer *timer)
{
    if (!timer->link.list) {
        mq_list_append(&timer->process->loop->late, &timer->link);
    }
}

static inline bool mq_loop_is_interrupted(const struct mq_loop *loop)
{
    return loop->interrupted && *loop->interrupted;
}

/* Pauses nest. */
void mq_process_pause(struct mq_process *process, bool paused);

/* When the next turn has something to do, or MQ_NEVER. */
int64_t mq_loop_next_ns(const struct mq_loop *loop);

/* One turn: timers that were due when it began, then deferred and late tasks. */
void mq_loop_turn(struct mq_loop *loop, int64_t now_ns);
void mq_loop_fini(struct mq_loop *loop);

#endif
