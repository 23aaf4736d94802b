/* Puts our broker and the scenario's clients on simulated machines. */
#include <stdio.h>

#include "broker/base/fields.h"
#include "cli/interrupt.h"
#include "cli/sim_broker.h"
#include "cli/stage.h"
#include "sim/tcp.h"

struct sim_stage {
    struct mq_stage stage;
    const struct mq_scenario *scenario;
    struct mq_costs costs;
    struct mq_world world;
    struct mq_processor clients_processor;
    struct mq_sim_broker *brokers;
    struct mq_machine **clients; /* by row; 0 is the harness */
    struct mq_timer tick;
    bool finished;
};

static struct sim_stage *sim_of(struct mq_target *target)
{
    return MQ_OWNER(target, struct sim_stage, stage.target);
}

static struct mq_machine *machine_of(struct mq_target *target, struct mq_victim victim)
{
    return victim.client ? sim_of(target)->clients[victim.client]
                         : sim_of(target)->brokers[victim.broker].machine;
}

static struct mq_env *env_of(struct mq_target *target, uint32_t client)
{
    return &sim_of(target)->clients[client]->env;
}

static bool can_do_anything(const struct mq_target *target, const struct mq_fault_plan *fault,
                            const char **remark)
{
    (void)target;
    (void)fault;
    (void)remark;
    return true;
}

static void start_broker(struct mq_target *target, uint32_t index)
{
    mq_sim_broker_start(&sim_of(target)->brokers[index]);
}

static void halt_broker(struct mq_target *target, uint32_t index, const struct mq_fault_plan *how)
{
    mq_sim_broker_halt(&sim_of(target)->brokers[index], how);
}

static void isolate(struct mq_target *target, struct mq_victim victim, enum mq_direction direction,
                    bool on)
{
    mq_machine_isolate(machine_of(target, victim), direction != MQ_OUTBOUND,
                       direction != MQ_INBOUND, on);
    /* A disk that several machines share is reached over the network. */
    if (!victim.client && mq_scenario_shares_store(sim_of(target)->scenario, victim.broker)) {
        mq_sim_disk_cut_off(&sim_of(target)->brokers[victim.broker].hardware.disk, on);
    }
}

static void partition(struct mq_target *target, const struct mq_fault_plan *sides, bool on)
{
    if (sides->of_store) {
        mq_sim_disk_cut_off(&sim_of(target)->brokers[sides->broker].hardware.disk, on);
        return;
    }
    struct mq_machine *own = sim_of(target)->brokers[sides->broker].machine;
    struct mq_machine *other = sim_of(target)->brokers[sides->other].machine;
    if (sides->direction != MQ_INBOUND) {
        mq_machine_partition(own, other, on);
    }
    if (sides->direction != MQ_OUTBOUND) {
        mq_machine_partition(other, own, on);
    }
}

static void shift_clock(struct mq_target *target, struct mq_victim victim, int64_t by_ns)
{
    machine_of(target, victim)->env.wall_offset_ns += by_ns;
}

static void fail_syncs(struct mq_target *target, uint32_t broker, bool on)
{
    struct mq_sim_disk *disk = &sim_of(target)->brokers[broker].hardware.disk;
    disk->sync_faults = on ? disk->sync_faults + 1 : disk->sync_faults - 1;
}

static void pause_machine(struct mq_target *target, struct mq_victim victim, bool on)
{
    mq_process_pause(&machine_of(target, victim)->env.process, on);
}

static void slow(struct mq_target *target, struct mq_victim victim, int64_t latency_ns,
                 double bandwidth)
{
    struct mq_machine *machine = machine_of(target, victim);
    machine->slow_latency_ns = latency_ns;
    machine->slow_bandwidth = bandwidth;
}

static void fill_disk(struct mq_target *target, uint32_t broker, bool on)
{
    mq_sim_disk_fill(&sim_of(target)->brokers[broker].hardware.disk, on);
}

static void finish(struct mq_target *target)
{
    sim_of(target)->finished = sim_of(target)->world.network.stopped = true;
}

/* `mqlab run` wakes this often to show its progress. With the same stops in every command, SimGrid
 * takes the same steps for a seed in all of them. */
static void tick(void *context)
{
    struct sim_stage *sim = context;
    mq_timer_start(&sim->tick, sim->world.network.loop.now_ns + 100 * MQ_MS);
}

static void play(struct mq_stage *stage)
{
    struct sim_stage *sim = sim_of(&stage->target);
    mq_interrupt_catch();
    sim->world.network.loop.interrupted = &mq_interrupted;
    mq_timer_init(&sim->tick, &sim->world.network.process, tick, sim);
    mq_timer_defer(&sim->tick);
    mq_network_run(&sim->world.network);
    if (mq_interrupted && !sim->finished) {
        stage->target.director.interrupted(stage->target.director.context, false);
    }
}

static void collect_log(struct mq_stage *stage, struct mq_buffer *log)
{
    mq_buffer_add_slice(log, mq_buffer_slice(&sim_of(&stage->target)->world.log));
}

static void free_stage(struct mq_stage *stage)
{
    struct sim_stage *sim = sim_of(&stage->target);
    for (size_t i = 0; i < sim->scenario->brokers.count && sim->brokers[i].machine; i++) {
        mq_sim_broker_end(&sim->brokers[i]);
    }
    for (size_t i = 0; i < sim->scenario->brokers.count && sim->brokers[i].machine; i++) {
        mq_sim_hardware_fini(&sim->brokers[i].hardware);
    }
    mq_processor_fini(&sim->clients_processor);
    mq_timer_stop(&sim->tick);
    mq_world_fini(&sim->world);
    free(sim->brokers);
    free(sim->clients);
    free(stage->target.urls);
    free(sim);
}

/* On a platform, `names` gives the host; instances take the names of a list in turn. */
static struct mq_machine *add_machine(struct sim_stage *sim, const char *name,
                                      const struct mq_node *names, size_t instance,
                                      double bandwidth, struct mq_error *error)
{
    struct mq_network *network = &sim->world.network;
    if (network->is_star) {
        struct mq_machine *machine =
            mq_world_add_machine(&sim->world, name, mq_network_add_host(network, bandwidth));
        machine->bandwidth = bandwidth;
        return machine;
    }
    const struct mq_node *node = mq_node_at(names, instance % mq_node_count(names));
    struct mq_host *host = mq_network_find_host(network, node->text, error);
    if (!host) {
        mq_node_locate(node, error);
        return NULL;
    }
    return mq_world_add_machine(&sim->world, name, host);
}

static bool network_says(const struct mq_scenario *scenario, const char *key)
{
    return mq_node_get(mq_node_get(scenario->root, "network"), key);
}

static bool add_machines(struct sim_stage *sim, struct mq_error *error)
{
    const struct mq_scenario *scenario = sim->scenario;
    double bandwidth =
        network_says(scenario, "bandwidth") ? scenario->bandwidth : sim->costs.link_bandwidth;
    double wide = MQ_MAX(sim->costs.link_bandwidth, bandwidth);
    for (uint32_t i = 0; i < scenario->brokers.count; i++) {
        const struct mq_broker_plan *plan = &scenario->brokers.items[i];
        struct mq_machine *machine =
            add_machine(sim, plan->name, plan->settings.host, 0,
                        plan->settings.bandwidth > 0 ? plan->settings.bandwidth : wide, error);
        if (!machine) {
            return false;
        }
        mq_sim_broker_init(&sim->brokers[i], &sim->stage.target, scenario, i, machine, &sim->costs);
        for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
            struct mq_url *url = &sim->stage.target.urls[i][protocol];
            *url = (struct mq_url){.protocol = protocol,
                                   .websocket = scenario->websocket &&
                                                mq_client_calls_of(protocol)->subprotocol,
                                   .endpoint.port = mq_url_default_port(protocol)};
            snprintf(url->endpoint.host, sizeof url->endpoint.host, "%s", plan->name);
        }
    }
    for (uint32_t i = 0; i < scenario->brokers.count; i++) {
        uint32_t primary = scenario->brokers.items[i].primary;
        if (primary != i) {
            mq_sim_disk_share(&sim->brokers[i].hardware.disk, &sim->brokers[primary].hardware.disk);
        }
    }
    MQ_EACH(plan, scenario->clients)
    {
        for (uint32_t i = 0; i < plan->rows.count; i++) {
            char *name = mq_format("%s.%u", plan->name, i + 1);
            sim->clients[plan->rows.first + i] =
                add_machine(sim, name, plan->host, i, bandwidth, error);
            free(name);
            if (!sim->clients[plan->rows.first + i]) {
                return false;
            }
            mq_processor_adopt(&sim->clients_processor, &sim->clients[plan->rows.first + i]->env,
                               false);
        }
    }
    sim->clients[0] = add_machine(sim, ".harness", scenario->clients.items[0].host, 0, wide, error);
    return true;
}

static void gauge_links(mq_gauges *gauges, const char *owner, struct mq_machine *const *machines,
                        size_t count)
{
    double in_s = 0;
    double out_s = 0;
    for (size_t i = 0; i < count; i++) {
        double bandwidth = MQ_MAX(machines[i]->bandwidth, 1);
        in_s = MQ_MAX(in_s, (double)machines[i]->received_bytes / bandwidth);
        out_s = MQ_MAX(out_s, (double)machines[i]->sent_bytes / bandwidth);
    }
    MQ_PUSH(*gauges) = (struct mq_gauge){MQ_GAUGE_LINK_IN, owner, in_s * 1e9};
    MQ_PUSH(*gauges) = (struct mq_gauge){MQ_GAUGE_LINK_OUT, owner, out_s * 1e9};
}

void mq_sim_stage_gauge(struct mq_stage *stage, mq_gauges *gauges)
{
    const struct sim_stage *sim = sim_of(&stage->target);
    gauges->count = 0;
    for (size_t i = 0; i < sim->scenario->brokers.count; i++) {
        const struct mq_sim_broker *broker = &sim->brokers[i];
        const struct mq_sim_hardware *hardware = &broker->hardware;
        const char *name = sim->scenario->brokers.items[i].name;
        uint64_t memory_bytes = mq_sim_broker_memory_bytes(broker);
        MQ_PUSH(*gauges) =
            (struct mq_gauge){MQ_GAUGE_BROKER_CPU, name, (double)hardware->processor.busy_ns};
        MQ_PUSH(*gauges) = (struct mq_gauge){MQ_GAUGE_DISK, name, (double)hardware->disk.busy_ns};
        MQ_PUSH(*gauges) = (struct mq_gauge){MQ_GAUGE_MEMORY_BYTES, name, (double)memory_bytes};
        MQ_PUSH(*gauges) =
            (struct mq_gauge){MQ_GAUGE_DISK_BYTES, name, (double)hardware->disk.volume->used_bytes};
        gauge_links(gauges, name, &broker->machine, 1);
    }
    MQ_PUSH(*gauges) =
        (struct mq_gauge){MQ_GAUGE_CLIENTS_CPU, "clients", (double)sim->clients_processor.busy_ns};
    MQ_EACH(plan, sim->scenario->clients)
    {
        gauge_links(gauges, plan->name, sim->clients + plan->rows.first, plan->rows.count);
    }
}

static void note_worst_link(struct sim_stage *sim)
{
    struct mq_target *target = &sim->stage.target;
    size_t count = sim->scenario->brokers.count;
    for (uint32_t pair = 0;
         (sim->scenario->platform_path || sim->costs.name[0]) && pair < count * count; pair++) {
        if (mq_scenario_links(sim->scenario, pair / count, pair % count)) {
            struct mq_route route =
                mq_network_route(&sim->world.network, sim->brokers[pair / count].machine->host,
                                 sim->brokers[pair % count].machine->host);
            target->link_latency_ns =
                MQ_MAX(target->link_latency_ns, route.latency_ns + sim->world.star_latency_ns);
            target->link_s_per_byte = MQ_MAX(target->link_s_per_byte, 1 / route.bandwidth);
        }
    }
}

struct mq_stage *mq_sim_stage_new(const struct mq_scenario *scenario, const struct mq_costs *costs,
                                  uint64_t seed, struct mq_error *error)
{
    if (!mq_sim_stage_vet(scenario, error)) {
        return NULL;
    }
    struct sim_stage *sim = mq_alloc(sizeof *sim);
    sim->stage = (struct mq_stage){
        .target =
            {
                .name = "sim",
                .cuts_power = true,
                .run_id = seed,
                .clock_error_ns = MQ_MS,
                .quiet_ns = 50 * MQ_MS,
                .patience_ns = 600 * MQ_SECOND,
                .urls = mq_alloc(scenario->brokers.count * sizeof *sim->stage.target.urls),
                .env = env_of,
                .can = can_do_anything,
                .start_broker = start_broker,
                .halt_broker = halt_broker,
                .isolate = isolate,
                .pause = pause_machine,
                .slow = slow,
                .partition = partition,
                .fill_disk = fill_disk,
                .fail_syncs = fail_syncs,
                .shift_clock = shift_clock,
                .finish = finish,
            },
        .play = play,
        .collect_log = collect_log,
        .free = free_stage,
    };
    sim->scenario = scenario;
    sim->brokers = mq_alloc(scenario->brokers.count * sizeof *sim->brokers);
    sim->clients = mq_alloc((scenario->client_count + 1) * sizeof(struct mq_machine *));
    sim->world.seed = seed;
    sim->world.splits = scenario->splits;
    mq_costs_init(&sim->costs);
    sim->costs = costs ? *costs : sim->costs;
    sim->world.star_latency_ns = scenario->platform_path             ? 0
                                 : network_says(scenario, "latency") ? scenario->latency_ns
                                                                     : sim->costs.round_trip_ns / 2;
    bool ok = mq_network_init(&sim->world.network, scenario->platform_path, error);
    mq_processor_init(&sim->clients_processor, &sim->costs.clients, &sim->world.network.process,
                      mq_random_stream(seed, ".clients"));
    if (!ok) {
        mq_node_locate(scenario->platform_node, error);
    }
    if (!ok || !add_machines(sim, error)) {
        free_stage(&sim->stage);
        return NULL;
    }
    note_worst_link(sim);
    return &sim->stage;
}
