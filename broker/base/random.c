#include "broker/base/random.h"

#include <math.h>
#include <string.h>

#include "broker/base/hash.h"

struct mq_random mq_random_stream(uint64_t seed, const char *name)
{
    return (struct mq_random){XXH64(name, strlen(name), seed)};
}

uint64_t mq_random_next(struct mq_random *random)
{
    uint64_t mixed = random->state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

uint64_t mq_random_below(struct mq_random *random, uint64_t bound)
{
    return (uint64_t)(((__uint128_t)mq_random_next(random) * bound) >> 64);
}

double mq_random_unit(struct mq_random *random)
{
    return (double)(mq_random_next(random) >> 11) * 0x1p-53;
}

double mq_random_exponential(struct mq_random *random, double mean)
{
    return -mean * log1p(-mq_random_unit(random));
}

double mq_random_normal(struct mq_random *random)
{
    double radius = sqrt(mq_random_exponential(random, 2));
    return radius * cos(2 * M_PI * mq_random_unit(random));
}

/* The integral of x^-exponent from 1, where `rise` is 1 - exponent. */
static double power_area(double x, double rise)
{
    return rise == 0 ? log(x) : expm1(rise * log(x)) / rise;
}

/* Draws a point under the smooth curve, and keeps it if it lies under the bar of the nearest whole
 * number. The curve is convex, so each bar fits; the first is given just its own area. */
uint64_t mq_random_zipf(struct mq_random *random, uint64_t count, double exponent)
{
    double rise = 1 - exponent;
    double low = power_area(1.5, rise) - 1;
    double high = power_area((double)count + 0.5, rise);
    for (;;) {
        double area = low + (high - low) * mq_random_unit(random);
        double x = exp(rise == 0 ? area : log1p(rise * area) / rise);
        double rank = fmin(fmax(round(x), 1), (double)count);
        if (area >= power_area(rank + 0.5, rise) - pow(rank, -exponent)) {
            return (uint64_t)rank;
        }
    }
}
