/* What the seeds of a point say together, and which points stand out. */
#include <math.h>

#include "broker/base/median.h"
#include "scenarios/plan/plan.h"

size_t mq_plan_point_held_count(const struct mq_plan_point *point)
{
    size_t held = 0;
    for (size_t i = 0; i < point->count; i++) {
        held += point->samples[i].held;
    }
    return held;
}

bool mq_plan_point_holds(const struct mq_plan_point *point)
{
    size_t twice = 2 * mq_plan_point_held_count(point);
    /* Calling every tie one way would pull the limit that way. */
    return twice == point->count ? mq_plan_point_figure(point, MQ_PLAN_STRAIN) <= 1
                                 : twice > point->count;
}

double mq_plan_point_figure(const struct mq_plan_point *point, enum mq_plan_figure figure)
{
    MQ_ARRAY(double) known = {0};
    double highest = NAN;
    for (size_t i = 0; i < point->count; i++) {
        if (!isnan(point->samples[i].figures[figure])) {
            MQ_PUSH(known) = point->samples[i].figures[figure];
            highest = fmax(highest, MQ_LAST(known));
        }
    }
    double value =
        known.count && figure < MQ_PLAN_BACKLOG ? mq_median(known.items, known.count) : highest;
    MQ_RELEASE(known);
    return value;
}

double mq_plan_point_use(const struct mq_plan_point *point, enum mq_suspect suspect)
{
    double sum = 0;
    for (size_t i = 0; i < point->count; i++) {
        const struct mq_plan_use *use = &point->samples[i].uses[suspect];
        sum += use->is_present ? use->share : NAN;
    }
    return sum / (double)point->count;
}

const struct mq_plan_sample *mq_plan_point_typical(const struct mq_plan_point *point)
{
    bool holds = mq_plan_point_holds(point);
    double median = mq_plan_point_figure(point, MQ_PLAN_STRAIN);
    const struct mq_plan_sample *best = point->samples;
    for (const struct mq_plan_sample *next = best; next < point->samples + point->count; next++) {
        if (next->held == holds &&
            (best->held != holds || fabs(next->figures[MQ_PLAN_STRAIN] - median) <
                                        fabs(best->figures[MQ_PLAN_STRAIN] - median))) {
            best = next;
        }
    }
    return best;
}

const struct mq_plan_point *mq_plan_row_point(const struct mq_plan_row *row)
{
    const struct mq_plan_boundary *boundary = mq_plan_row_boundary(row);
    if (boundary) {
        return &row->points.items[boundary->limit];
    }
    const struct mq_plan_point *best = row->points.items;
    bool holds = mq_plan_point_holds(best);
    MQ_EACH(point, row->points)
    {
        double strain = mq_plan_point_figure(point, MQ_PLAN_STRAIN);
        double so_far = mq_plan_point_figure(best, MQ_PLAN_STRAIN);
        best = (holds ? strain >= so_far : strain < so_far) ? point : best;
    }
    return best;
}

/* How much of the range holds, from 0 to 1, and 1 more if the row has a limit to tell. */
static double merit_of(const struct mq_axis *axis, const struct mq_plan_row *row)
{
    const struct mq_plan_boundary *boundary = mq_plan_row_boundary(row);
    if (!boundary) {
        return row->points.count ? mq_plan_point_holds(row->points.items) : -1;
    }
    double share =
        (row->points.items[boundary->limit].value - axis->low) / (axis->high - axis->low);
    return 2 + (boundary->beyond > boundary->limit ? share : 1 - share);
}

const struct mq_plan_row *mq_plan_best_row(const struct mq_plan *plan)
{
    const struct mq_plan_row *best = plan->rows.items;
    MQ_EACH(row, plan->rows)
    {
        best = merit_of(plan->axes, row) > merit_of(plan->axes, best) ? row : best;
    }
    return best;
}

/* The point that lies furthest below the straight line between the curve's ends. Points far past
 * the bound are left out, since they say only how long the run was. */
const struct mq_plan_point *mq_plan_row_knee(const struct mq_plan_row *row)
{
    MQ_ARRAY(struct spot {
        const struct mq_plan_point *point;
        double latency_ns;
    }) curve = {0};
    MQ_EACH(point, row->points)
    {
        double latency_ns = mq_plan_point_figure(point, MQ_PLAN_P99_NS);
        if (isfinite(latency_ns) && mq_plan_point_figure(point, MQ_PLAN_STRAIN) <= 2) {
            MQ_PUSH(curve) = (struct spot){point, latency_ns};
        }
    }
    const struct mq_plan_point *knee = NULL;
    double deepest = 0.1; /* of the curve's height; less is a straight line */
    MQ_EACH(spot, curve)
    {
        struct spot first = curve.items[0];
        struct spot last = MQ_LAST(curve);
        double rise = last.latency_ns - first.latency_ns;
        if (fabs(rise) <= fmin(first.latency_ns, last.latency_ns) / 2) {
            break;
        }
        double along =
            (spot->point->value - first.point->value) / (last.point->value - first.point->value);
        double depth = (first.latency_ns + rise * along - spot->latency_ns) / fabs(rise);
        knee = depth > deepest ? spot->point : knee;
        deepest = fmax(deepest, depth);
    }
    MQ_RELEASE(curve);
    return knee;
}
