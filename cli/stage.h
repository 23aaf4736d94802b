/* stage.h: a target with all that it takes to play a run on it. */
#ifndef MQ_CLI_STAGE_H
#define MQ_CLI_STAGE_H

#include "cli/target_choice.h"
#include "scenarios/engine/run.h"
#include "sim/costs.h"

struct mq_stage {
    struct mq_target target;
    /* Runs the loop until the run has finished. */
    void (*play)(struct mq_stage *stage);
    /* What the brokers have logged. */
    void (*collect_log)(struct mq_stage *stage, struct mq_buffer *log);
    /* Corrects what the result says of the faults. May be NULL. */
    void (*amend)(struct mq_stage *stage, struct mq_result *result);
    /* After the run has been freed. */
    void (*free)(struct mq_stage *stage);
};

/* Whether SimGrid can load the scenario's platform, if it has one, and route what it needs. */
bool mq_sim_stage_vet(const struct mq_scenario *scenario, struct mq_error *error);

/* NULL if the scenario's platform is unusable. Once in a process. What the scenario says of links
 * and disks wins over the costs, which are NULL for the defaults. */
struct mq_stage *mq_sim_stage_new(const struct mq_scenario *scenario, const struct mq_costs *costs,
                                  uint64_t seed, struct mq_error *error);

enum mq_gauge_kind {
    /* Nanoseconds for which it has been busy. */
    MQ_GAUGE_BROKER_CPU,
    MQ_GAUGE_CLIENTS_CPU,
    MQ_GAUGE_DISK,
    MQ_GAUGE_LINK_IN,
    MQ_GAUGE_LINK_OUT,
    /* Bytes in use now. */
    MQ_GAUGE_MEMORY_BYTES,
    MQ_GAUGE_DISK_BYTES,
};

struct mq_gauge {
    enum mq_gauge_kind kind;
    const char *owner; /* a broker, or a client for the busiest of its instances; or "clients" */
    double value;
};

typedef MQ_ARRAY(struct mq_gauge) mq_gauges;

/* Replaces what `gauges` holds by the present readings, which always come in the same order. */
void mq_sim_stage_gauge(struct mq_stage *stage, mq_gauges *gauges);

/* Starts mqlabd for each broker, with its data in a fresh folder under `scratch_parent`, or in
 * the PostgreSQL at `store` unless that is NULL. */
struct mq_stage *mq_native_stage_new(const struct mq_scenario *scenario, const char *scratch_parent,
                                     const char *store, struct mq_error *error);

/* Every broker of the scenario is the chosen one. A client takes the URL of its protocol, or else
 * the first. The folder is for what the outage commands print. */
struct mq_stage *mq_url_stage_new(const struct mq_scenario *scenario,
                                  const struct mq_target_choice *choice, const char *folder,
                                  struct mq_error *error);

#endif
