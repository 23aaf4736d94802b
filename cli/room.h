/* room.h: refuses a run that this machine has no room for, before anything has started. */
#ifndef MQ_CLI_ROOM_H
#define MQ_CLI_ROOM_H

#include "cli/target_choice.h"
#include "scenarios/engine/scenario.h"

/* The error names the option, or else the key, that makes the run shorter. Native brokers keep
 * their data in `folder`, which need not exist yet. A simulation without a cost profile computes in
 * no time, so it reaches higher rates. */
bool mq_room_check(const struct mq_scenario *scenario, enum mq_where where, bool has_profile,
                   const char *folder, struct mq_error *error);

#endif
