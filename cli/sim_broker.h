/* sim_broker.h: the life of our broker on a simulated machine. */
#ifndef MQ_CLI_SIM_BROKER_H
#define MQ_CLI_SIM_BROKER_H

#include "broker/server/standby.h"
#include "cli/sim_hardware.h"
#include "scenarios/engine/target.h"

struct mq_sim_broker {
    const struct mq_target *target;
    const struct mq_broker_plan *plan;
    uint32_t index;
    bool needs_lease; /* its store is shared, or a fault cuts it off from that */
    struct mq_machine *machine;
    struct mq_sim_hardware hardware;
    struct mq_standby *standby; /* one of these two while it runs */
    struct mq_server *server;
    uint64_t failed_syncs_at_start;
    bool told_to_stop;
};

/* It has a disk of its own, until that is shared. */
void mq_sim_broker_init(struct mq_sim_broker *broker, const struct mq_target *target,
                        const struct mq_scenario *scenario, uint32_t index,
                        struct mq_machine *machine, const struct mq_costs *costs);

/* As in target.h. */
void mq_sim_broker_start(struct mq_sim_broker *broker);
void mq_sim_broker_halt(struct mq_sim_broker *broker, const struct mq_fault_plan *how);

uint64_t mq_sim_broker_memory_bytes(const struct mq_sim_broker *broker);

/* Frees the program, if it runs, and leaves the hardware. */
void mq_sim_broker_end(struct mq_sim_broker *broker);

#endif
