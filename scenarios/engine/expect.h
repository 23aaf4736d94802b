/* expect.h: holds a run's figures against the scenario's `expect`. */
#ifndef MQ_ENGINE_EXPECT_H
#define MQ_ENGINE_EXPECT_H

#include "broker/base/units.h"
#include "conformance/result.h"
#include "scenarios/engine/scenario.h"

/* The result must have its faults, and its trouble if there was any. `settings_apply` is false on a
 * broker that has not read the scenario's. */
void mq_expect_evaluate(const struct mq_scenario *scenario, bool settings_apply,
                        struct mq_result *result);

/* The figure that an expectation bounds. NaN if it bounds none, or no such message arrived. */
double mq_expect_measure(const struct mq_scenario *scenario, const struct mq_expect_plan *plan,
                         const struct mq_result *result);

/* "p99 latency to billing at most 50 ms", for the caller to free. */
char *mq_expect_describe(const struct mq_expect_plan *plan);

/* "50 ms" or "1,200": a value from mq_expect_measure that is a number. */
struct mq_shown mq_expect_show(const struct mq_expect_plan *plan, double value);

/* A lesson's `change`, if the params are set as it says; else NULL. Its `expect` then stands in for
 * the scenario's. */
const struct mq_node *mq_expect_change_made(const struct mq_node *root);

/* Whether a `recovery` expectation is about that fault. */
bool mq_expect_recovers_from(const struct mq_expect_plan *plan, const struct mq_fault_plan *fault);

#endif
