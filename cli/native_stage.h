/* native_stage.h: what the stage of our own mqlabd children shares with that of a URL. */
#ifndef MQ_CLI_NATIVE_STAGE_H
#define MQ_CLI_NATIVE_STAGE_H

#include "cli/child_broker.h"
#include "cli/native_wiring.h"
#include "cli/operator.h"
#include "cli/stage.h"

struct mq_stage_child {
    struct mq_child_broker broker;
    struct mq_native_stage *stage;
};

struct mq_native_stage {
    struct mq_stage stage;
    const struct mq_scenario *scenario;
    struct mq_native native;
    struct mq_native_env *envs; /* by row; 0 is the harness */
    struct mq_stage_child *children;
    size_t child_count;
    struct mq_run_database database;
    struct mq_wiring wiring;
    struct mq_operator *outages; /* of a broker at a URL that we have commands for */
    char *scratch, *shown_url;
    bool finishing;
    struct mq_process process; /* that goes on when the clients are frozen */
    struct mq_timer force;
};

/* With its clients' environments, and no broker yet. */
struct mq_native_stage *mq_native_stage_make(const struct mq_scenario *scenario,
                                             struct mq_error *error);

/* Ends the loop if the run has finished, and no broker is left running or half stopped. */
void mq_native_stage_stop_if_all_gone(struct mq_target *target);

/* Whether a standby or a link joins the broker to another. */
bool mq_native_stage_is_joined(const struct mq_scenario *scenario, uint32_t broker);

#endif
