/* calibrate.h: the part of `mqlab calibrate` that `mqlab validate` does too. */
#ifndef MQ_CALIBRATE_H
#define MQ_CALIBRATE_H

#include "cli/measuring.h"

#define MQ_CALIBRATION_NS (50 * MQ_SECOND)

/* Measures the request's broker in about that time, and appends the profile's text. */
bool mq_calibrate(struct mq_measuring *request, int64_t for_ns, struct mq_costs *costs,
                  struct mq_buffer *text);

#endif
