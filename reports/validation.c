#include "reports/validation.h"

#include <math.h>

#include "broker/base/median.h"
#include "broker/base/units.h"
#include "reports/json_text.h"
#include "reports/reports.h"

static const char *const keys[] = {"per_s", "p50_us", "p99_us"};

static double error_of(const struct mq_estimate *estimate)
{
    return estimate->predicted / MQ_MAX(estimate->measured, 1e-9) - 1;
}

static double spread_of(const struct mq_estimate *estimate)
{
    return (estimate->most - estimate->least) / 2 / MQ_MAX(estimate->measured, 1e-9);
}

static double median_size(const struct mq_validation *validation, int figure,
                          double (*of)(const struct mq_estimate *estimate))
{
    double *sizes = mq_alloc(validation->workloads.count * sizeof *sizes);
    for (size_t i = 0; i < validation->workloads.count; i++) {
        sizes[i] = fabs(of(&validation->workloads.items[i].figures[figure]));
    }
    double median = mq_median(sizes, validation->workloads.count);
    free(sizes);
    return median;
}

static void put_value(struct mq_buffer *output, int figure, double value)
{
    mq_terminal_put_cell(output, 12,
                         figure == MQ_VALIDATED_THROUGHPUT
                             ? mq_show_count((uint64_t)llround(value)).text
                             : mq_show_duration(llround(value)).text);
}

static void put_figure(const struct mq_validation *validation, int figure, struct mq_buffer *output)
{
    static const char *const titles[] = {"messages a second", "p50", "p99"};
    int width = 20;
    MQ_EACH(workload, validation->workloads)
    {
        width = MQ_MAX(width, (int)strlen(workload->name));
    }
    mq_buffer_printf(output, "\n  %-*s%10s%12s%12s%8s%8s\n", width, titles[figure], "load",
                     "predicted", "measured", "error", "spread");
    MQ_EACH(workload, validation->workloads)
    {
        const struct mq_estimate *estimate = &workload->figures[figure];
        mq_buffer_add_text(output, "  ");
        mq_terminal_put_cell(output, -width, workload->name);
        if (workload->load > 0 && figure != MQ_VALIDATED_THROUGHPUT) {
            mq_buffer_printf(output, "%9.0f%%", 100 * workload->load);
        } else {
            mq_buffer_printf(output, "%10s", workload->load > 0 ? "peak" : "its own");
        }
        put_value(output, figure, estimate->predicted);
        put_value(output, figure, estimate->measured);
        mq_buffer_printf(output, " %+6.0f%% %6.0f%%\n", 100 * error_of(estimate),
                         100 * spread_of(estimate));
    }
    mq_buffer_printf(output, "  %-*s%41.1f%%%7.1f%%\n", width, "median",
                     100 * median_size(validation, figure, error_of),
                     100 * median_size(validation, figure, spread_of));
}

void mq_validation_terminal(const struct mq_validation *validation, struct mq_buffer *output)
{
    mq_buffer_printf(output, "The simulation against %s. %s\n", validation->target,
                     validation->costs);
    for (int figure = 0; figure < MQ_VALIDATED_FIGURES; figure++) {
        put_figure(validation, figure, output);
    }
    mq_buffer_printf(output,
                     "\nMeasured is the median of %lld runs, and spread is half their range.\n",
                     (long long)validation->rounds);
    MQ_EACH(why, validation->skipped)
    {
        mq_buffer_printf(output, "Skipped: %s\n", *why);
    }
}

static json_t *workload_json(const struct mq_validated_workload *workload)
{
    json_t *object = json_pack("{ss,so}", "name", workload->name, "load",
                               workload->load > 0 ? json_real(workload->load) : json_null());
    for (int figure = 0; figure < MQ_VALIDATED_FIGURES; figure++) {
        const struct mq_estimate *estimate = &workload->figures[figure];
        double unit = figure == MQ_VALIDATED_THROUGHPUT ? 1 : 1e3;
        json_object_set_new(object, keys[figure],
                            json_pack("{sf,sf,sf,sf}", "predicted", estimate->predicted / unit,
                                      "measured", estimate->measured / unit, "error",
                                      error_of(estimate), "spread", spread_of(estimate)));
    }
    return object;
}

void mq_validation_json(const struct mq_validation *validation, struct mq_buffer *output)
{
    json_t *workloads = json_array();
    json_t *skipped = json_array();
    json_t *medians = json_object();
    MQ_EACH(workload, validation->workloads)
    {
        json_array_append_new(workloads, workload_json(workload));
    }
    MQ_EACH(why, validation->skipped)
    {
        json_array_append_new(skipped, json_string(*why));
    }
    for (int figure = 0; figure < MQ_VALIDATED_FIGURES; figure++) {
        json_object_set_new(medians, keys[figure],
                            json_pack("{sf,sf}", "error", median_size(validation, figure, error_of),
                                      "spread", median_size(validation, figure, spread_of)));
    }
    mq_json_put(json_pack("{ss,ss,sI,so,so,so}", "target", validation->target, "costs",
                          validation->costs, "rounds", (json_int_t)validation->rounds, "median",
                          medians, "workloads", workloads, "skipped", skipped),
                output);
}

void mq_validation_fini(struct mq_validation *validation)
{
    MQ_EACH(workload, validation->workloads)
    {
        free(workload->name);
    }
    MQ_EACH(why, validation->skipped)
    {
        free(*why);
    }
    MQ_RELEASE(validation->workloads);
    MQ_RELEASE(validation->skipped);
    free(validation->target);
    free(validation->costs);
}
