#include "sim/processor.h"

#include <math.h>

static int64_t now_ns(const struct mq_processor *processor)
{
    return processor->resume.process->loop->now_ns;
}

static void charge(struct mq_processor *processor, int64_t cost_ns)
{
    cost_ns = (int64_t)((double)cost_ns * processor->pace);
    processor->free_ns = MQ_MAX(processor->free_ns, now_ns(processor)) + cost_ns;
    processor->busy_ns += cost_ns;
}

static void plan_stall(struct mq_processor *processor, int64_t after_ns)
{
    double mean_ns = (double)processor->costs.stall_every_ns;
    processor->next_stall_ns =
        mean_ns > 0 ? after_ns + 1 + llround(mq_random_exponential(&processor->random, mean_ns))
                    : MQ_NEVER;
}

static int64_t wake(struct mq_processor *processor)
{
    const struct mq_processor_costs *costs = &processor->costs;
    int64_t slept_ns = MQ_MIN(now_ns(processor) - processor->free_ns, MQ_COLD_NS);
    int64_t colder_ns = MQ_MAX(costs->cold_wake_ns - costs->wake_ns, 0) * slept_ns / MQ_COLD_NS;
    int64_t wake_ns = (int64_t)((double)(costs->wake_ns + colder_ns) * processor->pace);
    processor->busy_ns += wake_ns;
    return now_ns(processor) + wake_ns;
}

/* When a turn that is wanted now can begin. */
static int64_t find_start_ns(struct mq_processor *processor)
{
    const struct mq_processor_costs *costs = &processor->costs;
    processor->free_ns += processor->held_ns;
    processor->held_ns = 0;
    if (costs->jitter > 0) {
        processor->pace = 1 + costs->jitter * (2 * mq_random_unit(&processor->random) - 1);
    }
    int64_t start_ns =
        processor->free_ns >= now_ns(processor) ? processor->free_ns : wake(processor);
    /* Stalls have no memory, so those that ended while it was idle need not be drawn. */
    int64_t reach_ns = MQ_MAX(processor->turn_ns, start_ns - costs->stall.at_ns[MQ_SPREAD_MAX]);
    if (processor->next_stall_ns < reach_ns && processor->free_ns < reach_ns) {
        plan_stall(processor, reach_ns);
    }
    for (int64_t busy_until_ns = processor->free_ns; processor->next_stall_ns < start_ns;) {
        int64_t length_ns = mq_spread_draw(&costs->stall, &processor->random);
        busy_until_ns = MQ_MAX(busy_until_ns, processor->next_stall_ns) + length_ns;
        start_ns = MQ_MAX(start_ns, busy_until_ns);
        plan_stall(processor, processor->next_stall_ns + length_ns);
    }
    return start_ns;
}

static void resume(void *context)
{
    struct mq_processor *processor = context;
    processor->turn_ns = now_ns(processor);
    while (processor->waiting.first) {
        mq_list_append(&processor->resume.process->loop->deferred, processor->waiting.first);
    }
}

static bool may_run(struct mq_processor *processor)
{
    if (processor->turn_ns != now_ns(processor) && !mq_timer_pending(&processor->resume)) {
        int64_t start_ns = find_start_ns(processor);
        if (start_ns == now_ns(processor)) {
            processor->turn_ns = start_ns;
        } else {
            mq_timer_start(&processor->resume, start_ns);
        }
    }
    return processor->turn_ns == now_ns(processor);
}

static void run_timer(struct mq_runner *runner, struct mq_timer *timer)
{
    struct mq_processor *processor = MQ_OWNER(runner, struct mq_processor, runner);
    if (!may_run(processor)) {
        mq_list_append(&processor->waiting, &timer->link);
        return;
    }
    const struct mq_processor_costs *costs = &processor->costs;
    struct mq_tally *tally = &MQ_OWNER(timer->process, struct mq_env, process)->tally;
    struct mq_tally before = *tally;
    timer->run(timer->context);
    uint64_t stored = tally->stored - before.stored;
    charge(processor, (int64_t)(tally->messages - before.messages) * costs->message_ns +
                          (int64_t)(tally->deliveries - before.deliveries) * costs->delivery_ns +
                          (int64_t)stored * costs->stored_ns);
    if (stored && processor->stored) {
        processor->stored(processor, timer, stored);
    }
}

void mq_processor_init(struct mq_processor *processor, const struct mq_processor_costs *costs,
                       struct mq_process *world, struct mq_random random)
{
    *processor = (struct mq_processor){
        .runner = {run_timer}, .costs = *costs, .random = random, .turn_ns = -1, .pace = 1};
    mq_timer_init(&processor->resume, world, resume, processor);
    plan_stall(processor, 0);
}

void mq_processor_fini(struct mq_processor *processor)
{
    mq_timer_stop(&processor->resume);
}

void mq_processor_adopt(struct mq_processor *processor, struct mq_env *env, bool serves_disk)
{
    const struct mq_processor_costs *costs = &processor->costs;
    if (serves_disk || costs->message_ns || costs->delivery_ns || costs->stored_ns ||
        costs->frame_ns || costs->kib_ns || costs->read_ns || costs->write_ns || costs->wake_ns ||
        costs->cold_wake_ns || costs->stall_every_ns) {
        env->process.runner = &processor->runner;
    }
}

static int64_t charge_bytes(struct mq_processor *processor, int64_t call_ns, size_t frame_count,
                            size_t size_bytes)
{
    const struct mq_processor_costs *costs = &processor->costs;
    charge(processor, call_ns + (int64_t)frame_count * costs->frame_ns +
                          llround((double)size_bytes * (double)costs->kib_ns / 1024));
    return processor->free_ns;
}

void mq_processor_read(struct mq_env *env, size_t frame_count, size_t size_bytes)
{
    if (env->process.runner) {
        struct mq_processor *processor = MQ_OWNER(env->process.runner, struct mq_processor, runner);
        charge_bytes(processor, processor->costs.read_ns, frame_count, size_bytes);
    }
}

int64_t mq_processor_write(struct mq_env *env, bool is_first, size_t frame_count, size_t size_bytes)
{
    struct mq_processor *processor = MQ_OWNER(env->process.runner, struct mq_processor, runner);
    return charge_bytes(processor, is_first ? processor->costs.write_ns : 0, frame_count,
                        size_bytes);
}
