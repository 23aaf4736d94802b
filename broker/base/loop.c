#include "broker/base/loop.h"

#define NEAR_NS MQ_MS

static const struct mq_heap_slot *next_timer(const struct mq_loop *loop)
{
    const struct mq_heap_slot *near = mq_heap_top(&loop->near);
    const struct mq_heap_slot *far = mq_heap_top(&loop->far);
    /* Of two with one time, the far one was started first. */
    return near && (!far || near->key < far->key) ? near : far;
}

void mq_timer_init(struct mq_timer *timer, struct mq_process *process, void (*run)(void *context),
                   void *context)
{
    *timer = (struct mq_timer){.process = process, .run = run, .context = context};
}

void mq_timer_start(struct mq_timer *timer, int64_t at_ns)
{
    struct mq_loop *loop = timer->process->loop;
    mq_timer_stop(timer);
    if (at_ns != MQ_NEVER) {
        struct mq_heap *heap = at_ns < loop->now_ns + NEAR_NS ? &loop->near : &loop->far;
        heap->arrivals = loop->starts++;
        mq_heap_push(heap, &timer->node, MQ_MAX(at_ns, loop->now_ns));
    }
}

void mq_timer_start_by(struct mq_timer *timer, int64_t at_ns)
{
    const struct mq_heap *heap = timer->node.heap;
    if (!timer->link.list && (!heap || at_ns < heap->slots.items[timer->node.index].key)) {
        mq_timer_start(timer, at_ns);
    }
}

void mq_timer_stop(struct mq_timer *timer)
{
    mq_heap_remove(&timer->node);
    mq_list_remove(&timer->link);
}

void mq_process_pause(struct mq_process *process, bool paused)
{
    MQ_ASSERT(paused || process->pauses > 0);
    process->pauses = paused ? process->pauses + 1 : process->pauses - 1;
    while (process->pauses == 0 && process->held.first) {
        mq_list_append(&process->loop->deferred, process->held.first);
    }
}

int64_t mq_loop_next_ns(const struct mq_loop *loop)
{
    if (loop->deferred.first || loop->late.first) {
        return loop->now_ns;
    }
    const struct mq_heap_slot *top = next_timer(loop);
    return top ? top->key : MQ_NEVER;
}

static void fire(struct mq_timer *timer)
{
    mq_timer_stop(timer);
    if (timer->process->pauses) {
        mq_list_append(&timer->process->held, &timer->link);
    } else if (timer->process->runner) {
        timer->process->runner->run(timer->process->runner, timer);
    } else {
        timer->run(timer->context);
    }
}

void mq_loop_turn(struct mq_loop *loop, int64_t now_ns)
{
    loop->now_ns = MQ_MAX(loop->now_ns, now_ns);
    uint64_t arrivals = loop->starts;
    for (;;) {
        const struct mq_heap_slot *top = next_timer(loop);
        if (!top || top->key > loop->now_ns || top->arrival >= arrivals) {
            break;
        }
        fire(MQ_OWNER(top->node, struct mq_timer, node));
    }
    while ((loop->deferred.first || loop->late.first) && !mq_loop_is_interrupted(loop)) {
        struct mq_link *link = loop->deferred.first ? loop->deferred.first : loop->late.first;
        fire(MQ_OWNER(link, struct mq_timer, link));
    }
}

void mq_loop_fini(struct mq_loop *loop)
{
    mq_heap_fini(&loop->near);
    mq_heap_fini(&loop->far);
}
