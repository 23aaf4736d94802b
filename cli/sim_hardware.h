/* sim_hardware.h: a simulated broker's processor and disk, at a profile's costs. */
#ifndef MQ_SIM_HARDWARE_H
#define MQ_SIM_HARDWARE_H

#include "scenarios/engine/scenario.h"
#include "sim/disk.h"
#include "sim/machine.h"
#include "sim/processor.h"

struct mq_sim_hardware {
    struct mq_processor processor;
    struct mq_sim_disk disk;
    struct mq_spread sync;
    double batch, connection_batch;
    int64_t hold_ns;
    struct mq_random random;
    struct mq_map unsynced; /* changes since the last sync, by the connection that made them */
    uint64_t unsynced_count, unsynced_most;
};

/* What the scenario says of the broker's disk wins over the costs. */
void mq_sim_hardware_init(struct mq_sim_hardware *hardware, struct mq_machine *machine,
                          const struct mq_broker_plan *plan, const struct mq_costs *costs);
void mq_sim_hardware_fini(struct mq_sim_hardware *hardware);

#endif
