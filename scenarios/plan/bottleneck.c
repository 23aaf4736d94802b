/* Finds the bottleneck by experiment. How busy a part is cannot tell: a disk that commits in
 * groups, or a CPU that works in batches, is busy nearly all the time long before it limits
 * anything. So each suspect in turn is made twice as fast at a failing point, on the same seeds. */
#include <math.h>

#include "scenarios/plan/plan.h"

enum { SEEDS = 2 };

/* A gain below this, on any seed, may be chance. */
#define GAIN_LEAST 1.03
#define CHANCE_MOST 1.3

/* A tenth past the limit, where the shortage stands out from the noise; but not in a stretch that
 * holds again. */
static double failing_value(const struct mq_axis *axis, const struct mq_plan_row *row,
                            const struct mq_plan_boundary *boundary)
{
    const struct mq_plan_point *points = row->points.items;
    double beyond = points[boundary->beyond].value;
    bool rises = boundary->beyond > boundary->limit;
    double further = mq_axis_round(axis, points[boundary->limit].value * (rises ? 1.1 : 1 / 1.1));
    if (boundary != &MQ_LAST(row->boundaries)) {
        return points[boundary->surely_fails].value;
    }
    return rises ? fmax(beyond, further) : fmin(beyond, further);
}

/* Twice the window does what a disk twice as fast does, if every send waits for that disk, and what
 * half the round trip does, if it waits for that. So of those that help about as much as the best,
 * a part that is nearly always busy comes first, and then a setting. */
static enum mq_suspect choose(const struct mq_plan_row *row, const struct mq_plan_sample *plain,
                              const bool *helps)
{
    enum mq_suspect best = MQ_SUSPECT_NONE;
    enum mq_suspect busy = MQ_SUSPECT_NONE;
    enum mq_suspect setting = MQ_SUSPECT_NONE;
    for (enum mq_suspect suspect = 0; suspect < MQ_SUSPECTS; suspect++) {
        double gain = helps[suspect] ? row->gains[suspect] : 0;
        bool is_setting = suspect == MQ_SUSPECT_WINDOW || suspect == MQ_SUSPECT_PREFETCH;
        best = gain > row->gains[best] ? suspect : best;
        busy = gain > row->gains[busy] && plain->uses[suspect].share >= 0.8 ? suspect : busy;
        setting = gain > row->gains[setting] && is_setting ? suspect : setting;
    }
    if (busy && row->gains[busy] >= pow(row->gains[best], 0.7)) {
        return busy;
    }
    return best == MQ_SUSPECT_ROUND_TRIP && row->gains[setting] >= sqrt(row->gains[best]) ? setting
                                                                                          : best;
}

/* The first `seeds` samples are of the scenario as it is. */
static void conclude(struct mq_plan_row *row, const struct mq_plan_job *jobs,
                     const struct mq_plan_sample *samples, size_t count, size_t seeds)
{
    double least[MQ_SUSPECTS] = {0};
    double chance = GAIN_LEAST;
    for (size_t first = seeds; first < count; first += seeds) {
        enum mq_suspect suspect = jobs[first].relieved;
        row->gains[suspect] = 1;
        least[suspect] = INFINITY;
        for (size_t seed = 0; seed < seeds; seed++) {
            double gain = samples[seed].figures[MQ_PLAN_STRAIN] /
                          samples[first + seed].figures[MQ_PLAN_STRAIN];
            row->gains[suspect] *= pow(gain, 1 / (double)seeds);
            least[suspect] = fmin(least[suspect], gain);
        }
        /* A change that makes things a little worse shows what chance can do. */
        chance = fmax(chance, fmin(1 / row->gains[suspect], CHANCE_MOST));
    }
    bool helps[MQ_SUSPECTS];
    for (size_t i = 0; i < MQ_SUSPECTS; i++) {
        helps[i] = least[i] >= GAIN_LEAST && row->gains[i] > chance;
    }
    row->bottleneck = choose(row, samples, helps);
    row->was_probed = true;
}

void mq_plan_find_bottleneck(struct mq_plan *plan, struct mq_plan_row *row)
{
    const struct mq_plan_boundary *boundary = mq_plan_row_boundary(row);
    const struct mq_plan_point *point =
        boundary ? &row->points.items[boundary->beyond] : mq_plan_row_point(row);
    const struct mq_plan_sample *failure = mq_plan_point_typical(point);
    if (failure->held || failure->broke || failure->is_unwitnessed) {
        return;
    }
    row->probed_value = boundary ? failing_value(plan->axes, row, boundary) : point->value;
    size_t seeds = MQ_MIN(SEEDS, plan->seed_count);
    struct mq_plan_job jobs[MQ_SUSPECTS * SEEDS];
    size_t count = 0;
    for (enum mq_suspect suspect = 0; suspect < MQ_SUSPECTS; suspect++) {
        const struct mq_plan_use *use = &failure->uses[suspect];
        bool is_tried = suspect == MQ_SUSPECT_NONE || (use->is_present && use->share != 0);
        for (size_t seed = 0; is_tried && seed < seeds; seed++) {
            jobs[count++] = (struct mq_plan_job){{row->probed_value, row->value},
                                                 plan->first_seed + seed,
                                                 true,
                                                 suspect,
                                                 failure->tightest};
        }
    }
    struct mq_plan_sample *samples = mq_alloc(count * sizeof *samples);
    if (plan->simulate(plan, jobs, count, samples)) {
        plan->run_count += count;
        conclude(row, jobs, samples, count, seeds);
    }
    free(samples);
}
