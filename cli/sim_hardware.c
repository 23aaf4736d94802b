#include "cli/sim_hardware.h"

#include <math.h>

struct source {
    struct mq_map_node in_map;
    uint64_t count;
};

/* One timer reads each connection, so it stands for that. */
static void note_stored(struct mq_processor *processor, const struct mq_timer *timer,
                        uint64_t count)
{
    struct mq_sim_hardware *hardware = MQ_OWNER(processor, struct mq_sim_hardware, processor);
    uintptr_t key = (uintptr_t)timer;
    struct source *source = mq_map_obtain(&hardware->unsynced, MQ_KEY(key), sizeof *source);
    source->count += count;
    hardware->unsynced_count += count;
    hardware->unsynced_most = MQ_MAX(hardware->unsynced_most, source->count);
}

/* Our broker syncs all that has come at once. One that batches less needs several syncs for that.
 */
static int64_t time_sync(struct mq_sim_disk *disk)
{
    struct mq_sim_hardware *hardware = MQ_OWNER(disk, struct mq_sim_hardware, disk);
    double syncs = MQ_MAX((double)hardware->unsynced_count / hardware->batch,
                          (double)hardware->unsynced_most / hardware->connection_batch);
    syncs = MQ_MAX(syncs, 1);
    double time_ns = 0;
    for (int64_t done = 0; (double)done < syncs; done++) {
        time_ns += MQ_MIN(syncs - (double)done, 1) *
                   (double)mq_spread_draw(&hardware->sync, &hardware->random);
    }
    hardware->unsynced_count = hardware->unsynced_most = 0;
    mq_map_clear(&hardware->unsynced);
    hardware->processor.held_ns = MQ_MIN(llround(time_ns), hardware->hold_ns);
    return llround(time_ns);
}

void mq_sim_hardware_init(struct mq_sim_hardware *hardware, struct mq_machine *machine,
                          const struct mq_broker_plan *plan, const struct mq_costs *costs)
{
    struct mq_world *world = machine->world;
    const struct mq_node *given = mq_node_get(plan->node, "disk");
    const struct mq_disk_settings *own = &plan->settings.disk;
    *hardware = (struct mq_sim_hardware){
        .sync = mq_node_get(given, "fsync") ? mq_spread_of(own->fsync_ns) : costs->sync,
        .hold_ns = costs->hold_ns,
        .batch = costs->batch,
        .connection_batch = costs->connection_batch,
        .random = mq_random_stream(world->seed + 2, plan->name),
    };
    mq_processor_init(&hardware->processor, &costs->broker, &world->network.process,
                      mq_random_stream(world->seed + 3, plan->name));
    hardware->processor.stored =
        isinf(costs->batch) && isinf(costs->connection_batch) ? NULL : note_stored;
    mq_processor_adopt(&hardware->processor, &machine->env,
                       costs->hold_ns || hardware->processor.stored);
    mq_sim_disk_init(&hardware->disk, &machine->env.process, time_sync,
                     mq_node_get(given, "bandwidth") ? own->bandwidth : costs->disk_bandwidth);
    hardware->disk.reserve_ns_per_byte = given ? 0 : (double)costs->new_file_ns / MQ_NEW_FILE_BYTES;
    hardware->disk.not_before_ns = &hardware->processor.free_ns;
}

void mq_sim_hardware_fini(struct mq_sim_hardware *hardware)
{
    mq_sim_disk_fini(&hardware->disk);
    mq_processor_fini(&hardware->processor);
    mq_map_clear(&hardware->unsynced);
}
