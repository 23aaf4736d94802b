/* reading.h: what a plan keeps of a run that has been judged. */
#ifndef MQ_PLAN_READING_H
#define MQ_PLAN_READING_H

#include "conformance/result.h"
#include "scenarios/engine/scenario.h"
#include "scenarios/plan/sample.h"

/* Gives a scenario that bounds no figure the expectation that every receiver keeps up, and says
 * whether it did. */
bool mq_plan_assume_expectations(struct mq_scenario *scenario);

/* Fills in all but the uses and the peaks of memory and disk. */
void mq_plan_read_result(const struct mq_scenario *scenario, const struct mq_result *result,
                         const struct mq_plan_job *job, struct mq_plan_sample *sample);

/* For a run that was ended at `at_ns`, on the scenario's clock, because `lost` could not hold. */
void mq_plan_read_doom(const struct mq_scenario *scenario, const struct mq_expect_plan *lost,
                       int64_t at_ns, struct mq_plan_sample *sample);

#endif
