/* epochs.h: the locks and marks of a simulated disk. They take no time and no room. */
#ifndef MQ_SIM_EPOCHS_H
#define MQ_SIM_EPOCHS_H

#include "sim/disk.h"

extern const struct mq_disk_epochs mq_sim_epochs;

/* Whether another machine has any of these, even if this one could not tell. */
bool mq_sim_epochs_locked(const struct mq_sim_disk *disk, uint64_t first, uint64_t last);

#endif
