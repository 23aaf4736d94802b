/* axis.h: a parameter and the range over which a plan varies it. */
#ifndef MQ_PLAN_AXIS_H
#define MQ_PLAN_AXIS_H

#include "broker/base/document.h"
#include "broker/base/units.h"

/* Values are in the units of mq_units_parse. */
struct mq_axis {
    char name[64];
    enum mq_quantity quantity; /* MQ_NUMBER has fractions too, unless `whole` */
    double low, high;
    bool whole;
    bool geometric; /* the range is so wide that it is divided by ratios */
};

/* Reads NAME=LOW..HIGH, where NAME is a key of `params`. An end without a unit takes that of the
 * other end, or else that of the parameter. */
bool mq_axis_read(struct mq_axis *axis, const char *text, const struct mq_node *params,
                  struct mq_error *error);

/* The nearest value within the range that is short to write. */
double mq_axis_round(const struct mq_axis *axis, double value);

/* The round value that lies that share of the way from one value to the other. */
double mq_axis_between(const struct mq_axis *axis, double from, double to, double share);

/* As --set takes it: 250/s, 1.5ms, 16. */
struct mq_shown mq_axis_spell(const struct mq_axis *axis, double value);

/* For programs: the value in seconds, bytes and so on, and the name of that unit. */
double mq_axis_plain(const struct mq_axis *axis, double value);
const char *mq_axis_plain_unit(const struct mq_axis *axis);

#endif
