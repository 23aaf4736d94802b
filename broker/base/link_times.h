/* link_times.h: the times of a link between brokers, which the harness has to allow for. */
#ifndef MQ_BASE_LINK_TIMES_H
#define MQ_BASE_LINK_TIMES_H

#include "broker/base/loop.h"

#define MQ_LINK_SILENCE_NS (5 * MQ_SECOND) /* after which a link is given up */
#define MQ_LINK_REDIAL_NS (500 * MQ_MS)    /* the longest pause between two attempts */

#endif
