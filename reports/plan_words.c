/* The phrases that the forms of a plan share. */
#include <math.h>
#include <stdio.h>

#include "reports/plan.h"

const struct mq_plan_column mq_plan_columns[MQ_PLAN_FIGURES] = {
    {"strain", "strain", 1},
    {"sent_per_s", "sent/s", 1},
    {"mean_us", "mean", 1e3},
    {"p50_us", "median", 1e3},
    {"p99_us", "p99", 1e3},
    {"peak_backlog", "backlog", 1},
    {"peak_memory_bytes", "memory", 1},
    {"peak_disk_bytes", "disk", 1},
    {"catch_up_s", "catch-up", 1e9},
};

static const struct {
    const char *key, *label;
} suspects[MQ_SUSPECTS] = {
    [MQ_SUSPECT_NONE] = {"none", "none"},
    [MQ_SUSPECT_CONSUMERS] = {"consumers", "consumers"},
    [MQ_SUSPECT_BROKER_CPU] = {"broker_cpu", "broker CPU"},
    [MQ_SUSPECT_DISK_SYNC] = {"disk_sync", "disk sync"},
    [MQ_SUSPECT_DISK_BANDWIDTH] = {"disk_bandwidth", "disk bandwidth"},
    [MQ_SUSPECT_LINK] = {"link", "link"},
    [MQ_SUSPECT_CLIENT_CPU] = {"client_cpu", "clients' CPU"},
    [MQ_SUSPECT_WINDOW] = {"window", "senders' window"},
    [MQ_SUSPECT_PREFETCH] = {"prefetch", "prefetch"},
    [MQ_SUSPECT_ROUND_TRIP] = {"round_trip", "round trip"},
};

static enum mq_suspect kind_of(enum mq_suspect suspect)
{
    return suspects[suspect].key ? suspect : MQ_SUSPECT_CONSUMERS;
}

const char *mq_suspect_key(enum mq_suspect suspect)
{
    return suspects[kind_of(suspect)].key;
}

struct mq_plan_phrase mq_suspect_label(const struct mq_plan_point *point, enum mq_suspect suspect)
{
    const char *name = mq_plan_point_typical(point)->uses[suspect].name;
    struct mq_plan_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, *name ? "%s (%s)" : "%s",
             suspects[kind_of(suspect)].label, name);
    return phrase;
}

static struct mq_shown show_number(const char *format, double value)
{
    struct mq_shown shown = {"-"};
    if (isfinite(value)) {
        snprintf(shown.text, sizeof shown.text, format, value);
    }
    return shown;
}

struct mq_shown mq_plan_show_figure(const struct mq_plan_point *point, enum mq_plan_figure figure)
{
    double value = mq_plan_point_figure(point, figure);
    if (!isfinite(value) || (figure <= MQ_PLAN_SENT_PER_S && value < 100)) {
        return show_number("%.3g", value);
    }
    if (figure == MQ_PLAN_MEMORY_BYTES || figure == MQ_PLAN_DISK_BYTES) {
        return mq_show_size((uint64_t)value);
    }
    return mq_plan_columns[figure].divisor == 1 ? mq_show_count((uint64_t)llround(value))
           : value >= 600e9                     ? show_number("%.0f min", value / 60e9)
                                                : mq_show_duration((int64_t)value);
}

struct mq_shown mq_plan_show_use(const struct mq_plan_point *point, enum mq_suspect suspect)
{
    double percent = 100 * mq_plan_point_use(point, suspect);
    return show_number(percent < 10 ? "%.1f%%" : "%.0f%%", percent);
}

struct mq_shown mq_plan_show_gain(const struct mq_plan_row *row, enum mq_suspect suspect)
{
    double gain = row->gains[suspect];
    return show_number(gain < 10 ? "%.2fx" : "%.0fx", gain > 0 ? gain : NAN);
}

void mq_plan_interval(const struct mq_plan *plan, const struct mq_plan_row *row,
                      const struct mq_plan_boundary *boundary, double ends[2])
{
    double holds = row->points.items[boundary->surely_holds].value;
    double fails = row->points.items[boundary->surely_fails].value;
    /* Among whole numbers the limit is short of one that fails, by one at least. */
    if (plan->axes->whole && plan->axes->quantity == MQ_NUMBER) {
        fails += fails > holds ? -1 : 1;
    }
    ends[0] = fmin(holds, fails);
    ends[1] = fmax(holds, fails);
}

struct mq_plan_phrase mq_plan_row_extent(const struct mq_plan *plan, const struct mq_plan_row *row)
{
    const struct mq_plan_boundary *boundary = mq_plan_row_boundary(row);
    const struct mq_plan_point *point = mq_plan_row_point(row);
    struct mq_plan_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text,
             !boundary ? (mq_plan_point_holds(point) ? "everywhere" : "nowhere")
             : boundary->beyond > boundary->limit ? "up to %s"
                                                  : "from %s up",
             mq_axis_spell(plan->axes, point->value).text);
    return phrase;
}

struct mq_plan_phrase mq_plan_row_interval(const struct mq_plan *plan,
                                           const struct mq_plan_row *row)
{
    const struct mq_plan_boundary *boundary = mq_plan_row_boundary(row);
    struct mq_plan_phrase phrase = {"-"};
    double ends[2];
    if (boundary && plan->seed_count > 1 && !plan->trouble.message[0]) {
        mq_plan_interval(plan, row, boundary, ends);
        snprintf(phrase.text, sizeof phrase.text,
                 boundary->is_open    ? "%s to %s, or beyond"
                 : ends[0] == ends[1] ? "exactly %s"
                                      : "%s to %s",
                 mq_axis_spell(plan->axes, ends[0]).text, mq_axis_spell(plan->axes, ends[1]).text);
    }
    return phrase;
}

struct mq_plan_phrase mq_plan_place(const struct mq_plan *plan, const struct mq_plan_row *row,
                                    double value)
{
    struct mq_plan_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, plan->axis_count == 2 ? "%s=%s %s=%s" : "%s=%s",
             plan->axes[0].name, mq_axis_spell(&plan->axes[0], value).text, plan->axes[1].name,
             mq_axis_spell(&plan->axes[1], row->value).text);
    return phrase;
}
