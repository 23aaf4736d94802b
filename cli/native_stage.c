/* Real clients on real sockets, against our own mqlabd children or a broker at a URL. */
#include "cli/native_stage.h"

#include <errno.h>
#include <stdio.h>

#include "broker/base/spill.h"
#include "broker/native/folder.h"
#include "broker/native/socket.h"
#include "cli/interrupt.h"

#define STOP_PATIENCE_NS (30 * MQ_SECOND)

static struct mq_native_stage *stage_of(struct mq_target *target)
{
    return MQ_OWNER(target, struct mq_native_stage, stage.target);
}

static struct mq_env *env_of(struct mq_target *target, uint32_t client)
{
    return &stage_of(target)->envs[client].env;
}

bool mq_native_stage_is_joined(const struct mq_scenario *scenario, uint32_t broker)
{
    const struct mq_broker_plan *own = &scenario->brokers.items[broker];
    MQ_EACH(other, scenario->brokers)
    {
        if (other != own && other->realm == own->realm) {
            return true;
        }
    }
    return false;
}

static bool can_part_from_store(const struct mq_native_stage *stage, const char **remark)
{
    if (stage->stage.target.is_foreign) {
        *remark = "the broker's store is not ours to cut off";
    } else if (!stage->wiring.database) {
        *remark = "a local folder cannot be cut off; see --store";
    } else if (!mq_wiring_reaches_store(&stage->wiring)) {
        *remark = "that takes a --store with one TCP host before its path";
    }
    return mq_wiring_reaches_store(&stage->wiring);
}

static bool can(const struct mq_target *target, const struct mq_fault_plan *fault,
                const char **remark)
{
    bool of_broker = !fault->clients.count;
    const struct mq_native_stage *stage = MQ_OWNER(target, struct mq_native_stage, stage.target);
    if ((fault->kind > MQ_FAULT_SLOW && fault->kind != MQ_FAULT_PARTITION) || fault->when) {
        *remark = "only the simulation can do that";
        return false;
    }
    if (fault->of_store) {
        return can_part_from_store(stage, remark);
    }
    if (of_broker && target->is_foreign &&
        mq_native_stage_is_joined(stage->scenario, fault->broker)) {
        *remark = "it is for one of several brokers, which are one here";
        return false;
    }
    if (of_broker && fault->kind == MQ_FAULT_ISOLATE && !mq_wiring_reaches_store(&stage->wiring) &&
        mq_scenario_shares_store(stage->scenario, fault->broker)) {
        *remark = "it still reaches its store, so no standby takes over";
    }
    if (of_broker && target->is_foreign && fault->kind <= MQ_FAULT_PAUSE) {
        *remark = stage->outages ? "it would strike all the scenario's brokers, which are one here"
                                 : "the broker is not ours to stop; see --kill and --start";
        return stage->outages && stage->scenario->brokers.count == 1 &&
               mq_operator_can(stage->outages, fault, remark);
    }
    if (of_broker && fault->kind == MQ_FAULT_POWER_CUT) {
        *remark = "done as a SIGKILL, which spares the page cache";
    }
    return true;
}

static void start_broker(struct mq_target *target, uint32_t broker)
{
    struct mq_native_stage *stage = stage_of(target);
    if (stage->outages) {
        mq_operator_start(stage->outages);
    } else {
        mq_child_broker_start(&stage->children[broker].broker);
    }
}

static void halt_broker(struct mq_target *target, uint32_t broker, const struct mq_fault_plan *how)
{
    struct mq_native_stage *stage = stage_of(target);
    if (stage->outages) {
        mq_operator_halt(stage->outages, how);
    } else {
        mq_child_broker_end(&stage->children[broker].broker,
                            how->kind == MQ_FAULT_STOP ? SIGTERM : SIGKILL);
    }
}

/* Network faults are done at the clients' end: a broker's to every stream that leads to it. */
static struct mq_link_faults *faults_of(struct mq_native_stage *stage, struct mq_victim victim,
                                        size_t protocol)
{
    return victim.client ? &stage->envs[victim.client].faults
                         : mq_native_port_faults(
                               &stage->native,
                               stage->stage.target.urls[victim.broker][protocol].endpoint.port);
}

static void isolate(struct mq_target *target, struct mq_victim victim, enum mq_direction direction,
                    bool on)
{
    struct mq_native_stage *stage = stage_of(target);
    for (size_t i = 0; i < MQ_PROTOCOL_COUNT; i++) {
        mq_link_faults_cut(faults_of(stage, victim, i),
                           victim.client ? direction : mq_direction_reverse(direction), on);
    }
    if (!victim.client) {
        mq_wiring_isolate(&stage->wiring, victim.broker, direction, on);
    }
    mq_sockets_review(&stage->native, victim.client ? &stage->envs[victim.client] : NULL);
}

static void slow(struct mq_target *target, struct mq_victim victim, int64_t latency_ns,
                 double bandwidth)
{
    for (size_t i = 0; i < MQ_PROTOCOL_COUNT; i++) {
        faults_of(stage_of(target), victim, i)->slowness =
            (struct mq_slowness){latency_ns, bandwidth};
    }
    if (!victim.client) {
        mq_wiring_slow(&stage_of(target)->wiring, victim.broker,
                       (struct mq_slowness){latency_ns, bandwidth});
    }
}

static void partition(struct mq_target *target, const struct mq_fault_plan *sides, bool on)
{
    mq_wiring_partition(&stage_of(target)->wiring, sides, on);
    mq_sockets_review(&stage_of(target)->native, NULL);
}

static void pause_victim(struct mq_target *target, struct mq_victim victim, bool on)
{
    struct mq_native_stage *stage = stage_of(target);
    if (victim.client) {
        mq_native_pause(&stage->envs[victim.client], on);
    } else if (stage->outages) {
        mq_operator_pause(stage->outages, on);
    } else {
        mq_child_broker_pause(&stage->children[victim.broker].broker, on);
    }
}

void mq_native_stage_stop_if_all_gone(struct mq_target *target)
{
    struct mq_native_stage *stage = stage_of(target);
    if (!stage->finishing || target->in_outage) {
        return;
    }
    for (size_t i = 0; i < stage->child_count; i++) {
        if (stage->children[i].broker.process) {
            return;
        }
    }
    mq_native_stop(&stage->native);
}

static void on_child_exited(struct mq_child_broker *broker, const char *failure)
{
    struct mq_stage_child *child = MQ_OWNER(broker, struct mq_stage_child, broker);
    struct mq_native_stage *stage = child->stage;
    const struct mq_director *director = &stage->stage.target.director;
    director->exited(director->context, (uint32_t)(child - stage->children), failure);
    mq_native_stage_stop_if_all_gone(&stage->stage.target);
}

static void on_child_serving(struct mq_child_broker *broker, bool serves)
{
    struct mq_stage_child *child = MQ_OWNER(broker, struct mq_stage_child, broker);
    const struct mq_director *director = &child->stage->stage.target.director;
    if (director->serving) {
        director->serving(director->context, (uint32_t)(child - child->stage->children), serves);
    }
}

static void kill_children(void *context)
{
    struct mq_native_stage *stage = context;
    for (size_t i = 0; i < stage->child_count; i++) {
        mq_child_broker_end(&stage->children[i].broker, SIGKILL);
    }
}

/* The history is closed, so the clients are frozen where they stand. */
static void finish(struct mq_target *target)
{
    struct mq_native_stage *stage = stage_of(target);
    stage->finishing = true;
    for (uint32_t row = 0; row <= stage->scenario->client_count; row++) {
        mq_process_pause(&stage->envs[row].env.process, true);
    }
    mq_wiring_mend(&stage->wiring);
    mq_sockets_review(&stage->native, NULL);
    for (size_t i = 0; i < stage->child_count; i++) {
        struct mq_child_broker *child = &stage->children[i].broker;
        mq_child_broker_end(child, child->pauses ? SIGKILL : SIGTERM);
    }
    mq_timer_start(&stage->force, stage->native.loop.now_ns + STOP_PATIENCE_NS);
    if (stage->outages) {
        mq_operator_restore(stage->outages);
    }
    mq_native_stage_stop_if_all_gone(target);
}

static void on_interrupted(void *context)
{
    struct mq_native_stage *stage = context;
    const struct mq_director *director = &stage->stage.target.director;
    mq_interrupted = 1;
    if (stage->outages) {
        mq_operator_restore(stage->outages);
    }
    if (!stage->finishing) {
        director->interrupted(director->context, true);
    } else if (stage->outages) {
        mq_operator_leave(stage->outages);
    } else {
        kill_children(stage);
    }
}

/* libuv has the signals from the stage's making until here, and gives them up when it is freed. */
static void play(struct mq_stage *base)
{
    struct mq_native_stage *stage = stage_of(&base->target);
    if (mq_interrupted) {
        on_interrupted(stage);
    }
    mq_native_run(&stage->native);
    mq_interrupt_catch();
}

static void collect_log(struct mq_stage *base, struct mq_buffer *log)
{
    struct mq_native_stage *stage = stage_of(&base->target);
    for (size_t i = 0; i < stage->child_count; i++) {
        mq_buffer_printf(log, "# %s\n", stage->scenario->brokers.items[i].name);
        mq_child_broker_read_log(&stage->children[i].broker, log);
    }
}

static void free_stage(struct mq_stage *base)
{
    struct mq_native_stage *stage = stage_of(&base->target);
    mq_timer_stop(&stage->force);
    if (stage->outages) {
        mq_operator_free(stage->outages);
    }
    mq_wiring_fini(&stage->wiring);
    mq_native_fini(&stage->native);
    mq_interrupt_catch();
    mq_run_database_close(&stage->database);
    for (size_t i = 0; i < stage->child_count; i++) {
        mq_child_broker_fini(&stage->children[i].broker);
    }
    if (stage->scratch) {
        mq_folder_remove(stage->scratch);
    }
    free(stage->scratch);
    free(stage->shown_url);
    free(stage->children);
    free(stage->envs);
    free(base->target.urls);
    free(stage);
}

struct mq_native_stage *mq_native_stage_make(const struct mq_scenario *scenario,
                                             struct mq_error *error)
{
    struct mq_native_stage *stage = mq_alloc(sizeof *stage);
    if (!mq_native_init(&stage->native, on_interrupted, stage, error)) {
        free(stage);
        return NULL;
    }
    /* The scratch files may be on the broker's disk, and writing them would slow its syncs. */
    mq_spill_prefer_memory();
    stage->scenario = scenario;
    stage->envs = mq_alloc((scenario->client_count + 1) * sizeof *stage->envs);
    for (uint32_t row = 0; row <= scenario->client_count; row++) {
        mq_native_env_init(&stage->envs[row], &stage->native);
    }
    stage->process.loop = &stage->native.loop;
    mq_timer_init(&stage->force, &stage->process, kill_children, stage);
    stage->stage = (struct mq_stage){
        .target =
            {
                .name = "native",
                .run_id = mq_random_next(&stage->envs[0].env.random),
                .clock_error_ns = 20 * MQ_MS,
                .quiet_ns = 50 * MQ_MS,
                .patience_ns = 10 * MQ_SECOND,
                .urls = mq_alloc(scenario->brokers.count * sizeof *stage->stage.target.urls),
                .env = env_of,
                .can = can,
                .start_broker = start_broker,
                .halt_broker = halt_broker,
                .isolate = isolate,
                .pause = pause_victim,
                .slow = slow,
                .partition = partition,
                .finish = finish,
            },
        .play = play,
        .collect_log = collect_log,
        .free = free_stage,
    };
    return stage;
}

static bool add_children(struct mq_native_stage *stage, struct mq_error *error)
{
    const struct mq_scenario *scenario = stage->scenario;
    bool ok = true;
    stage->children = mq_alloc(scenario->brokers.count * sizeof *stage->children);
    while (ok && stage->child_count < scenario->brokers.count) {
        uint32_t i = (uint32_t)stage->child_count++;
        struct mq_stage_child *child = &stage->children[i];
        ok = mq_child_broker_init(
            &child->broker, &stage->native, &stage->process, mq_format("%s/%u", stage->scratch, i),
            mq_format("%s/%u/data", stage->scratch, scenario->brokers.items[i].primary), error);
        child->broker.may_step_down =
            stage->wiring.database || mq_scenario_shares_store(scenario, i);
        child->broker.serving = on_child_serving;
        child->broker.exited = on_child_exited;
        child->stage = stage;
        memcpy(stage->stage.target.urls[i], child->broker.urls, sizeof child->broker.urls);
    }
    /* Links need the ports of all. */
    for (uint32_t i = 0; ok && i < scenario->brokers.count; i++) {
        struct mq_buffer yaml = {0};
        ok = mq_wiring_configure(&stage->wiring, i, &yaml, error) &&
             mq_child_broker_configure(&stage->children[i].broker, &yaml, error);
        mq_buffer_fini(&yaml);
    }
    return ok;
}

struct mq_stage *mq_native_stage_new(const struct mq_scenario *scenario, const char *scratch_parent,
                                     const char *store, struct mq_error *error)
{
    struct mq_native_stage *stage = mq_native_stage_make(scenario, error);
    if (!stage) {
        return NULL;
    }
    char *scratch = mq_format("%s/brokers-XXXXXX", scratch_parent);
    stage->scratch = mkdtemp(scratch);
    bool ok = stage->scratch ||
              MQ_FAIL(error, "cannot make a folder in %s: %s", scratch_parent, strerror(errno));
    if (!ok) {
        free(scratch);
    }
    stage->wiring = (struct mq_wiring){.scenario = scenario,
                                       .target = &stage->stage.target,
                                       .native = &stage->native,
                                       .database = store ? &stage->database : NULL};
    ok = ok && (!store || mq_run_database_open(&stage->database, store, stage->scratch,
                                               stage->stage.target.run_id, error));
    if (!ok || !add_children(stage, error)) {
        free_stage(&stage->stage);
        return NULL;
    }
    return &stage->stage;
}
