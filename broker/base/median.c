#include "broker/base/median.h"

#include "broker/base/memory.h"

static int compare(const void *one, const void *other)
{
    return MQ_COMPARE(*(const double *)one, *(const double *)other);
}

double mq_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
