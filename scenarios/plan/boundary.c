/* Reads the boundaries off a row's points, with their intervals. */
#include <math.h>

#include "scenarios/plan/plan.h"

/* The chance that no more than `count` of the seeds disagree, at a point where each is a toss-up.
 */
static double chance_of(size_t seed_count, size_t count)
{
    double term = pow(0.5, (double)seed_count);
    double sum = term;
    for (size_t i = 1; i <= count; i++) {
        term *= (double)(seed_count - i + 1) / (double)i;
        sum += term;
    }
    return sum;
}

static size_t dissent_allowed(size_t seed_count)
{
    size_t count = 0;
    while (chance_of(seed_count, count + 1) <= 0.025) {
        count++;
    }
    return count;
}

double mq_plan_confidence(const struct mq_plan *plan)
{
    return fmin(0.95, 1 - 2 * chance_of(plan->seed_count, 0));
}

/* A point of few seeds passes for sure until an interval is to end at it, and it gets them all. */
static bool is_sure(const struct mq_plan *plan, const struct mq_plan_point *point)
{
    size_t held = mq_plan_point_held_count(point);
    return MQ_MIN(held, point->count - held) <=
           (point->count == plan->seed_count ? dissent_allowed(point->count) : 0);
}

/* Walks away from the boundary to a sure point with that verdict, and past one that has doubt
 * right behind it. The walk ends at `last`. */
static size_t walk_to_sure(const struct mq_plan *plan, const struct mq_plan_row *row, size_t at,
                           size_t last, bool holds)
{
    const struct mq_plan_point *points = row->points.items;
    while (at != last) {
        size_t next = last > at ? at + 1 : at - 1;
        if (mq_plan_point_holds(&points[at]) == holds && is_sure(plan, &points[at]) &&
            is_sure(plan, &points[next])) {
            break;
        }
        at = next;
    }
    return at;
}

/* Neighbouring points with one verdict. */
struct stretch {
    size_t first, last;
    bool holds;
    bool is_solid; /* more than a flicker at a boundary */
};

static void add_boundary(const struct mq_plan *plan, struct mq_plan_row *row, struct stretch lower,
                         struct stretch upper)
{
    struct mq_plan_boundary boundary = {.limit = lower.holds ? lower.last : upper.first};
    boundary.beyond = lower.holds ? boundary.limit + 1 : boundary.limit - 1;
    boundary.surely_holds =
        walk_to_sure(plan, row, boundary.limit, lower.holds ? lower.first : upper.last, true);
    boundary.surely_fails =
        walk_to_sure(plan, row, boundary.beyond, lower.holds ? upper.last : lower.first, false);
    boundary.is_open = !is_sure(plan, &row->points.items[boundary.surely_holds]) ||
                       !is_sure(plan, &row->points.items[boundary.surely_fails]);
    MQ_PUSH(row->boundaries) = boundary;
}

void mq_plan_find_boundaries(const struct mq_plan *plan, struct mq_plan_row *row)
{
    MQ_ARRAY(struct stretch) stretches = {0};
    for (size_t i = 0; i < row->points.count; i++) {
        bool holds = mq_plan_point_holds(&row->points.items[i]);
        if (!stretches.count || MQ_LAST(stretches).holds != holds) {
            MQ_PUSH(stretches) = (struct stretch){.first = i, .holds = holds};
        }
        MQ_LAST(stretches).last = i;
        MQ_LAST(stretches).is_solid |=
            i == 0 || i + 1 == row->points.count || is_sure(plan, &row->points.items[i]);
    }
    row->boundaries.count = 0;
    for (size_t lower = 0, upper = 1; upper < stretches.count; upper++) {
        const struct stretch *all = stretches.items;
        if (!all[upper].is_solid) {
            continue;
        }
        /* Doubt between two stretches that agree is a stretch of its own. */
        if (all[upper].holds == all[lower].holds) {
            struct stretch doubt = {all[lower].last + 1, all[upper].first - 1, !all[lower].holds,
                                    false};
            add_boundary(plan, row, all[lower], doubt);
            add_boundary(plan, row, doubt, all[upper]);
        } else {
            add_boundary(plan, row, all[lower], all[upper]);
        }
        lower = upper;
    }
    MQ_RELEASE(stretches);
}

/* Whether a rare situation occurs at a low load is chance, and not the limit that was asked for. */
static int rank_of(const struct mq_plan_row *row, const struct mq_plan_boundary *boundary)
{
    bool is_of_a_bound =
        !mq_plan_point_typical(&row->points.items[boundary->beyond])->is_unwitnessed;
    return 2 * is_of_a_bound + (boundary->beyond > boundary->limit);
}

const struct mq_plan_boundary *mq_plan_row_boundary(const struct mq_plan_row *row)
{
    const struct mq_plan_boundary *best = NULL;
    MQ_EACH(boundary, row->boundaries)
    {
        best = !best || rank_of(row, boundary) > rank_of(row, best) ? boundary : best;
    }
    return best;
}
