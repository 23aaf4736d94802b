/* Chooses the points. Each round looks at all that is known and asks for what is still missing, so
 * a point that changes its verdict with more seeds just moves the search on. */
#include <math.h>

#include "scenarios/plan/plan.h"

enum { COLUMNS = 9, ROWS = 6, EVERY_WHOLE_UP_TO = 10, FIRST_SEEDS = 2, POINTS_MAX = 100 };

#define RESOLUTION 0.005

typedef MQ_ARRAY(double) values;

static values spread(const struct mq_axis *axis, size_t count)
{
    double width = axis->high - axis->low;
    bool takes_all = axis->whole && width < EVERY_WHOLE_UP_TO;
    values all = {0};
    count = takes_all ? (size_t)width + 1 : count;
    for (size_t i = 0; i < count; i++) {
        double value = takes_all ? axis->low + (double)i
                                 : mq_axis_between(axis, axis->low, axis->high,
                                                   (double)i / (double)(count - 1));
        if (!all.count || value > MQ_LAST(all)) {
            MQ_PUSH(all) = value;
        }
    }
    return all;
}

static int compare_points(const void *a, const void *b)
{
    return MQ_COMPARE(((const struct mq_plan_point *)a)->value,
                      ((const struct mq_plan_point *)b)->value);
}

/* At the end, so that indexes last until the round is played. False if the row has it already. */
static bool add_point(const struct mq_plan *plan, struct mq_plan_row *row, double value)
{
    MQ_EACH(point, row->points)
    {
        if (fabs(point->value - value) <= value * 1e-12) {
            return false;
        }
    }
    if (row->points.count == POINTS_MAX) {
        return false;
    }
    MQ_PUSH(row->points) = (struct mq_plan_point){
        .value = value,
        .samples = mq_alloc(plan->seed_count * sizeof(struct mq_plan_sample)),
        .wanted_count = MQ_MIN(FIRST_SEEDS, plan->seed_count),
    };
    return true;
}

static bool want_all_seeds(const struct mq_plan *plan, struct mq_plan_point *point)
{
    point->wanted_count = plan->seed_count;
    return point->count < plan->seed_count;
}

/* Adds the point halfway between two, unless they are within `enough` or the resolution. */
static bool split(const struct mq_plan *plan, struct mq_plan_row *row, size_t a, size_t b,
                  double enough)
{
    const struct mq_axis *axis = plan->axes;
    double from = row->points.items[a].value;
    double to = row->points.items[b].value;
    double width = axis->high - axis->low;
    /* A boundary at zero has no size of its own to measure the resolution by. */
    double size = fmin(from * to > 0 ? from : width / 100, width);
    return fabs(to - from) > fmax(enough, size * RESOLUTION * (double)plan->axis_count) &&
           add_point(plan, row, mq_axis_between(axis, from, to, 0.5));
}

static void narrow(const struct mq_plan *plan, struct mq_plan_row *row,
                   const struct mq_plan_boundary *boundary)
{
    size_t first = MQ_MIN(boundary->surely_holds, boundary->surely_fails);
    size_t last = MQ_MAX(boundary->surely_holds, boundary->surely_fails);
    double width = row->points.items[last].value - row->points.items[first].value;
    /* The limit need not be much finer than its interval is wide. */
    bool busy = split(plan, row, boundary->limit, boundary->beyond, width / 12);
    if (last - first > 1) {
        busy |= split(plan, row, first, first + 1, width / 3);
        busy |= split(plan, row, last - 1, last, width / 3);
    }
    for (size_t i = first; !busy && i <= last; i++) {
        want_all_seeds(plan, &row->points.items[i]);
    }
}

static void choose(const struct mq_plan *plan, struct mq_plan_row *row)
{
    bool busy = false;
    MQ_EACH(point, row->points)
    {
        size_t held = mq_plan_point_held_count(point);
        busy |= held && held < point->count && want_all_seeds(plan, point);
    }
    if (!busy && !row->boundaries.count) {
        want_all_seeds(plan, &row->points.items[mq_plan_row_point(row) - row->points.items]);
    }
    for (size_t i = 0; !busy && i < row->boundaries.count; i++) {
        narrow(plan, row, &row->boundaries.items[i]);
    }
}

struct round {
    MQ_ARRAY(struct mq_plan_job) jobs;
    MQ_ARRAY(struct mq_plan_point *) points; /* by job */
};

/* With `ahead`, only as many as there are idle cores, and seeds that are not wanted yet. */
static void add_jobs(const struct mq_plan *plan, struct round *round, bool ahead)
{
    MQ_EACH(row, plan->rows)
    {
        MQ_EACH(point, row->points)
        {
            while (point->count < point->wanted_count &&
                   (ahead ? point->run_count < plan->seed_count && round->jobs.count < plan->cores
                          : point->run_count < point->wanted_count)) {
                MQ_PUSH(round->jobs) = (struct mq_plan_job){
                    .values = {point->value, row->value},
                    .seed = plan->first_seed + point->run_count++,
                };
                MQ_PUSH(round->points) = point;
            }
        }
    }
}

/* Lets the wanted seeds count, or if they were not run forgets the points that have none. Returns
 * whether anything is new. */
static bool take_in(struct mq_plan *plan, struct mq_plan_row *row, bool were_run)
{
    bool is_new = false;
    size_t kept = 0;
    MQ_EACH(point, row->points)
    {
        for (; were_run && point->count < point->wanted_count; point->count++) {
            plan->run_count++;
            plan->early_count += point->samples[point->count].ended_early;
            is_new = true;
        }
        if (point->count) {
            row->points.items[kept++] = *point;
        } else {
            free(point->samples);
        }
    }
    row->points.count = kept;
    MQ_SORT(row->points, compare_points);
    mq_plan_find_boundaries(plan, row);
    return is_new;
}

static bool play_round(struct mq_plan *plan)
{
    struct round round = {0};
    add_jobs(plan, &round, false);
    if (round.jobs.count) {
        add_jobs(plan, &round, true);
    }
    struct mq_plan_sample *samples = mq_alloc((round.jobs.count + 1) * sizeof *samples);
    bool ok =
        !round.jobs.count || plan->simulate(plan, round.jobs.items, round.jobs.count, samples);
    for (size_t i = 0; ok && i < round.jobs.count; i++) {
        round.points.items[i]->samples[round.jobs.items[i].seed - plan->first_seed] = samples[i];
    }
    bool is_new = false;
    MQ_EACH(row, plan->rows)
    {
        is_new |= take_in(plan, row, ok);
    }
    free(samples);
    MQ_RELEASE(round.jobs);
    MQ_RELEASE(round.points);
    return is_new;
}

static void converge(struct mq_plan *plan)
{
    while (play_round(plan)) {
        MQ_EACH(row, plan->rows)
        {
            choose(plan, row);
        }
    }
}

/* Bisection leaves the stretch before the limit bare, and that is where the knee is. */
static void add_approach(const struct mq_plan *plan, struct mq_plan_row *row)
{
    static const double shares[] = {0.6, 0.75, 0.88};
    const struct mq_plan_boundary *boundary = mq_plan_row_boundary(row);
    for (size_t i = 0; boundary && i < MQ_COUNT(shares); i++) {
        double factor = boundary->beyond > boundary->limit ? shares[i] : 1 / shares[i];
        double value = mq_axis_round(plan->axes, row->points.items[boundary->limit].value * factor);
        bool is_bare = true;
        MQ_EACH(point, row->points)
        {
            is_bare &= fabs(point->value - value) > value * 0.06;
        }
        if (is_bare) {
            add_point(plan, row, value);
        }
    }
}

void mq_plan_search(struct mq_plan *plan)
{
    values columns = spread(&plan->axes[0], COLUMNS);
    values rows = spread(&plan->axes[1], plan->axis_count == 2 ? ROWS : 1);
    MQ_EACH(value, rows)
    {
        MQ_PUSH(plan->rows) = (struct mq_plan_row){.value = *value};
        MQ_EACH(column, columns)
        {
            add_point(plan, &MQ_LAST(plan->rows), *column);
            MQ_LAST(MQ_LAST(plan->rows).points).is_on_grid = true;
        }
    }
    MQ_RELEASE(columns);
    MQ_RELEASE(rows);
    converge(plan);
    if (plan->axis_count == 1 && !plan->trouble.message[0]) {
        add_approach(plan, plan->rows.items);
        converge(plan);
    }
    MQ_EACH(row, plan->rows)
    {
        if (!plan->trouble.message[0]) {
            mq_plan_find_bottleneck(plan, row);
        }
    }
}

void mq_plan_fini(struct mq_plan *plan)
{
    MQ_EACH(row, plan->rows)
    {
        MQ_EACH(point, row->points)
        {
            free(point->samples);
        }
        MQ_RELEASE(row->points);
        MQ_RELEASE(row->boundaries);
    }
    MQ_RELEASE(plan->rows);
}
