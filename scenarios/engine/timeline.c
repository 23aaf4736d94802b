#include "scenarios/engine/timeline.h"

#include "scenarios/engine/actor.h"

struct fault {
    struct mq_timeline *timeline;
    const struct mq_fault_plan *plan;
    bool possible, in_force;
    bool on_target;    /* it was aimed, and its moment came */
    int64_t struck_ns; /* on the scenario's clock */
    const char *remark;
    struct mq_timer strike, heal;
};

struct mq_timeline {
    struct mq_run *run;
    size_t count, in_force_count;
    bool has_aim;
    struct fault faults[];
};

static bool touches(const struct mq_fault_plan *plan, struct mq_victim victim)
{
    return victim.client ? mq_clients_have(plan->clients, victim.client)
                         : !plan->clients.count && plan->broker == victim.broker;
}

static void update_slowness(struct mq_timeline *timeline, struct mq_victim victim)
{
    int64_t latency_ns = 0;
    double bandwidth = 0;
    for (const struct fault *fault = timeline->faults; fault < timeline->faults + timeline->count;
         fault++) {
        const struct mq_fault_plan *plan = fault->plan;
        if (fault->in_force && plan->kind == MQ_FAULT_SLOW && touches(plan, victim)) {
            latency_ns = MQ_MAX(latency_ns, plan->latency_ns);
            bandwidth = bandwidth > 0 && (plan->bandwidth == 0 || bandwidth < plan->bandwidth)
                            ? bandwidth
                            : plan->bandwidth;
        }
    }
    timeline->run->target->slow(timeline->run->target, victim, latency_ns, bandwidth);
}

/* What is the same for a broker and a client. A power cut is silence, and then a crash. */
static void apply_to_machine(struct mq_timeline *timeline, const struct mq_fault_plan *plan,
                             struct mq_victim victim, bool on)
{
    enum mq_fault_kind kind = plan->kind;
    struct mq_target *target = timeline->run->target;
    if (kind == MQ_FAULT_ISOLATE ||
        (kind == MQ_FAULT_POWER_CUT && (victim.client || target->cuts_power))) {
        target->isolate(target, victim, plan->direction, on);
    } else if (kind == MQ_FAULT_PAUSE) {
        target->pause(target, victim, on);
    } else if (kind == MQ_FAULT_SLOW) {
        update_slowness(timeline, victim);
    } else if (kind == MQ_FAULT_SKEW) {
        target->shift_clock(target, victim, (on ? 1 : -1) * (plan->ahead_ns - plan->behind_ns));
    }
}

static bool takes_away(const struct mq_fault_plan *plan)
{
    return plan->until_ns == MQ_NEVER && (plan->kind <= MQ_FAULT_DISCONNECT ||
                                          plan->kind == MQ_FAULT_SYNC_ERROR || plan->of_store);
}

static void apply_to_client(struct mq_timeline *timeline, const struct mq_fault_plan *plan,
                            uint32_t row, bool on)
{
    struct mq_actor *actor = &timeline->run->actors[row];
    apply_to_machine(timeline, plan, (struct mq_victim){.client = row}, on);
    bool abrupt = plan->kind == MQ_FAULT_CRASH || plan->kind == MQ_FAULT_POWER_CUT ||
                  plan->kind == MQ_FAULT_DISCONNECT;
    if (abrupt && on) {
        mq_actor_cut(actor);
    }
    if (abrupt || plan->kind == MQ_FAULT_STOP) {
        mq_actor_set_absent(actor, on);
    }
    actor->lost |= takes_away(plan);
    actor->silenced |=
        takes_away(plan) && (plan->kind == MQ_FAULT_PAUSE || plan->kind == MQ_FAULT_ISOLATE);
}

static void apply_to_broker(struct mq_timeline *timeline, const struct mq_fault_plan *plan, bool on)
{
    struct mq_run *run = timeline->run;
    struct mq_broker_state *broker = &run->brokers[plan->broker];
    apply_to_machine(timeline, plan, (struct mq_victim){.broker = plan->broker}, on);
    broker->lost |= takes_away(plan);
    if (plan->kind <= MQ_FAULT_POWER_CUT && on) {
        broker->halts++;
        mq_run_set_outage(run, plan->broker, true);
        run->target->halt_broker(run->target, plan->broker, plan);
    } else if (plan->kind <= MQ_FAULT_POWER_CUT) {
        broker->halts--;
        mq_run_revive(run, plan->broker);
    } else if (plan->kind == MQ_FAULT_SYNC_ERROR) {
        /* If the broker stops over it, nobody restarts it until the disk is mended. */
        broker->halts = on ? broker->halts + 1 : broker->halts - 1;
        run->target->fail_syncs(run->target, plan->broker, on);
        mq_run_revive(run, plan->broker);
    } else if (plan->kind == MQ_FAULT_PARTITION) {
        run->target->partition(run->target, plan, on);
    } else if (plan->kind == MQ_FAULT_DISK_FULL) {
        run->target->fill_disk(run->target, plan->broker, on);
    } else if (plan->kind == MQ_FAULT_DISCONNECT) {
        broker->blocks = on ? broker->blocks + 1 : broker->blocks - 1;
        for (uint32_t row = 1; on && row <= run->scenario->client_count; row++) {
            if (run->actors[row].recorder.broker == plan->broker) {
                mq_actor_cut(&run->actors[row]);
            }
        }
    }
}

static void apply(struct fault *fault, bool on)
{
    const struct mq_fault_plan *plan = fault->plan;
    struct mq_timeline *timeline = fault->timeline;
    fault->in_force = on;
    timeline->in_force_count = on ? timeline->in_force_count + 1 : timeline->in_force_count - 1;
    for (uint32_t i = 0; i < plan->clients.count; i++) {
        apply_to_client(timeline, plan, plan->clients.first + i, on);
    }
    if (!plan->clients.count) {
        apply_to_broker(timeline, plan, on);
    }
}

static int64_t latest_strike_ns(const struct mq_fault_plan *plan)
{
    return plan->at_ns + (plan->when ? MQ_AIM_NS : 0);
}

static int64_t healing_ns(const struct mq_fault_plan *plan, int64_t struck_ns)
{
    return plan->until_ns == MQ_NEVER ? MQ_NEVER : struck_ns + plan->until_ns - plan->at_ns;
}

static void strike(void *context)
{
    struct fault *fault = context;
    apply(fault, true);
    mq_timer_start(
        &fault->heal,
        healing_ns(fault->plan, mq_run_history(fault->timeline->run)->zero_ns + fault->struck_ns));
}

void mq_timeline_notice(struct mq_timeline *timeline, uint32_t broker, enum mq_moment moment)
{
    int64_t now_ns = mq_run_now_ns(timeline->run) - mq_run_history(timeline->run)->zero_ns;
    for (struct fault *fault = timeline->faults;
         timeline->has_aim && fault < timeline->faults + timeline->count; fault++) {
        const struct mq_fault_plan *plan = fault->plan;
        if (plan->when == moment && now_ns >= plan->at_ns && mq_timer_pending(&fault->strike) &&
            (plan->clients.count || plan->broker == broker)) {
            fault->on_target = true;
            fault->struck_ns = now_ns;
            mq_timer_defer(&fault->strike);
        }
    }
}

static void heal(void *context)
{
    apply(context, false);
}

struct mq_timeline *mq_timeline_new(struct mq_run *run)
{
    size_t count = run->scenario->timeline.count;
    struct mq_timeline *timeline = mq_alloc(sizeof *timeline + count * sizeof(struct fault));
    timeline->run = run;
    timeline->count = count;
    for (size_t i = 0; i < count; i++) {
        struct fault *fault = &timeline->faults[i];
        fault->timeline = timeline;
        fault->plan = &run->scenario->timeline.items[i];
        fault->struck_ns = latest_strike_ns(fault->plan);
        timeline->has_aim |= fault->plan->when != MQ_ANY_MOMENT;
        fault->possible = run->target->can(run->target, fault->plan, &fault->remark);
        mq_timer_init(&fault->strike, &run->env->process, strike, fault);
        mq_timer_init(&fault->heal, &run->env->process, heal, fault);
    }
    return timeline;
}

void mq_timeline_free(struct mq_timeline *timeline)
{
    for (size_t i = 0; i < timeline->count; i++) {
        mq_timer_stop(&timeline->faults[i].strike);
        mq_timer_stop(&timeline->faults[i].heal);
    }
    free(timeline);
}

void mq_timeline_begin(struct mq_timeline *timeline)
{
    for (struct fault *fault = timeline->faults; fault < timeline->faults + timeline->count;
         fault++) {
        if (fault->possible) {
            mq_timer_start(&fault->strike,
                           mq_run_history(timeline->run)->zero_ns + fault->struck_ns);
        }
    }
}

int64_t mq_timeline_end_ns(const struct mq_timeline *timeline)
{
    int64_t end_ns = 0;
    for (const struct fault *fault = timeline->faults; fault < timeline->faults + timeline->count;
         fault++) {
        if (fault->possible) {
            int64_t struck_ns = latest_strike_ns(fault->plan);
            end_ns = MQ_MAX(end_ns, fault->plan->until_ns == MQ_NEVER
                                        ? struck_ns
                                        : healing_ns(fault->plan, struck_ns));
        }
    }
    return end_ns;
}

bool mq_timeline_leaves_ghosts(const struct mq_timeline *timeline)
{
    for (const struct fault *fault = timeline->faults; fault < timeline->faults + timeline->count;
         fault++) {
        enum mq_fault_kind kind = fault->plan->kind;
        bool silent =
            kind == MQ_FAULT_POWER_CUT || kind == MQ_FAULT_PAUSE || kind == MQ_FAULT_ISOLATE;
        if (fault->possible && (kind == MQ_FAULT_SLOW || (silent && takes_away(fault->plan)))) {
            return true;
        }
    }
    return false;
}

bool mq_timeline_in_force(const struct mq_timeline *timeline)
{
    return timeline->in_force_count > 0;
}

void mq_timeline_cancel(struct mq_timeline *timeline)
{
    for (struct fault *fault = timeline->faults; fault < timeline->faults + timeline->count;
         fault++) {
        mq_timer_stop(&fault->strike);
        mq_timer_stop(&fault->heal);
        if (fault->in_force) {
            apply(fault, false);
        }
    }
}

void mq_timeline_report(const struct mq_timeline *timeline, struct mq_result *result)
{
    for (const struct fault *fault = timeline->faults; fault < timeline->faults + timeline->count;
         fault++) {
        const struct mq_fault_plan *plan = fault->plan;
        MQ_PUSH(result->faults) =
            (struct mq_fault_result){mq_fault_names[plan->kind],
                                     plan->victim,
                                     fault->struck_ns,
                                     healing_ns(plan, fault->struck_ns),
                                     !fault->possible,
                                     fault->remark,
                                     fault->on_target ? mq_moment_names[plan->when] : NULL};
    }
}
