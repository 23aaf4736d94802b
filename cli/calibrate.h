/* calibrate.h: the part of `mqlab calibrate` that `mqlab validate` does too. */
#ifndef MQ_CALIBRATE_H
#define MQ_CALIBRATE_H

#include "cli/probes.h"

#define MQ_CALIBRATION_NS (50 * MQ_SECOND)

enum { MQ_FITTING_PARTS = 4 }; /* one of so many parts of that time is for fitting */

/* Fits the costs to the probes in about that time, and appends the profile's text. */
bool mq_calibrate(struct mq_probing *probing, int64_t for_ns, struct mq_costs *costs,
                  struct mq_buffer *text, struct mq_error *error);

#endif
