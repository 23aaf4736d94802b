/* plan_trial.h: one simulation of a plan, in a process that ends after it. */
#ifndef MQ_CLI_PLAN_TRIAL_H
#define MQ_CLI_PLAN_TRIAL_H

#include "scenarios/engine/scenario.h"
#include "scenarios/plan/sample.h"
#include "sim/costs.h"

/* An experiment changes the scenario and the costs. An interrupt ends it with trouble. */
void mq_plan_trial(struct mq_scenario *scenario, struct mq_costs *costs,
                   const struct mq_plan_job *job, struct mq_plan_sample *sample);

/* Makes one suspect twice as fast. */
void mq_plan_relieve(struct mq_scenario *scenario, struct mq_costs *costs, enum mq_suspect suspect);

/* The clients that are suspects as consumers, from MQ_SUSPECT_CONSUMERS on. Returns how many. */
size_t mq_plan_consumers(const struct mq_scenario *scenario,
                         struct mq_client_plan *consumers[MQ_CONSUMER_SUSPECTS]);

#endif
