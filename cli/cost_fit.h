/* cost_fit.h: finds the costs with which the simulation repeats what the probes measured. */
#ifndef MQ_COST_FIT_H
#define MQ_COST_FIT_H

#include "cli/probes.h"
#include "cli/progress.h"

/* Stops improving after about that long. `predicted` gets what the probes then give in simulation.
 */
bool mq_fit_costs(struct mq_probing *probing, int64_t for_ns, struct mq_costs *costs,
                  struct mq_sample predicted[MQ_PROBES], struct mq_progress *progress,
                  struct mq_error *error);

#endif
