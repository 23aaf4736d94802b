/* median.h: the middle of a few numbers. */
#ifndef MQ_MEDIAN_H
#define MQ_MEDIAN_H

#include <stddef.h>

/* Sorts them. There must be at least one. */
double mq_median(double *values, size_t count);

#endif
