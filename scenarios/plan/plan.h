/* plan.h: where in a range a scenario's expectations stop holding, and why.
 *
 * A point holds if the median of its seeds does, so the limit is that of a typical run. Its
 * interval comes from the sign test, which assumes nothing of how runs are distributed: it reaches
 * from a point where too many seeds held for that to be chance, to one where too many failed. */
#ifndef MQ_PLAN_PLAN_H
#define MQ_PLAN_PLAN_H

#include "scenarios/plan/axis.h"
#include "scenarios/plan/sample.h"

struct mq_plan_point {
    double value;
    bool is_on_grid;
    struct mq_plan_sample *samples; /* by seed */
    size_t count, wanted_count;     /* of seeds that count, and that are to */
    size_t run_count;               /* idle cores run seeds before they are wanted */
};

/* Indexes of points. */
struct mq_plan_boundary {
    size_t limit, beyond;              /* neighbours: the first holds and the second fails */
    size_t surely_holds, surely_fails; /* the ends of the interval */
    bool is_open;                      /* the range ends before the interval does */
};

/* The search along the first axis, at one value of the second. */
struct mq_plan_row {
    double value;
    MQ_ARRAY(struct mq_plan_point) points; /* ascending */
    MQ_ARRAY(struct mq_plan_boundary) boundaries;
    bool was_probed;
    double probed_value;
    double gains[MQ_SUSPECTS]; /* by what factor the strain fell with each relieved; 0: not tried */
    enum mq_suspect bottleneck;
};

struct mq_plan {
    struct mq_axis axes[2];
    size_t axis_count;
    uint64_t first_seed;
    uint64_t cores;
    size_t seed_count;
    /* Fills in a sample for each job. False ends the plan, with `trouble` set. */
    bool (*simulate)(struct mq_plan *plan, const struct mq_plan_job *jobs, size_t count,
                     struct mq_plan_sample *samples);

    MQ_ARRAY(struct mq_plan_row) rows; /* one, unless there are two axes */
    size_t run_count, early_count;
    struct mq_error trouble; /* why it is unfinished, or empty */
};

/* Fills in the rows. What was found is kept if it ends with trouble. */
void mq_plan_search(struct mq_plan *plan);
void mq_plan_fini(struct mq_plan *plan);

/* Its parts. */
void mq_plan_find_boundaries(const struct mq_plan *plan, struct mq_plan_row *row);
void mq_plan_find_bottleneck(struct mq_plan *plan, struct mq_plan_row *row);

/* The chance, at least, that an interval holds the limit. */
double mq_plan_confidence(const struct mq_plan *plan);

/* The boundary that answers the question: the upper end of the first stretch that holds, or else
 * its lower end; but a missed bound comes before a missed situation. NULL if there is none. */
const struct mq_plan_boundary *mq_plan_row_boundary(const struct mq_plan_row *row);

/* The point whose figures are given: the limit; or else the worst if all hold, and the best if all
 * fail. The row must have points. */
const struct mq_plan_point *mq_plan_row_point(const struct mq_plan_row *row);

/* The row whose limit leaves the most room; or else the first that holds, or the first. */
const struct mq_plan_row *mq_plan_best_row(const struct mq_plan *plan);

/* Where latency turns from flat to steep, or NULL if it does not. */
const struct mq_plan_point *mq_plan_row_knee(const struct mq_plan_row *row);

size_t mq_plan_point_held_count(const struct mq_plan_point *point);
bool mq_plan_point_holds(const struct mq_plan_point *point);

/* The median of the seeds, or for a peak the highest. Not finite if it is unknown. */
double mq_plan_point_figure(const struct mq_plan_point *point, enum mq_plan_figure figure);
double mq_plan_point_use(const struct mq_plan_point *point, enum mq_suspect suspect);

/* The seed of median strain among those that agree with the point's verdict. */
const struct mq_plan_sample *mq_plan_point_typical(const struct mq_plan_point *point);

#endif
