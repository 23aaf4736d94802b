/* A plan's plots: latency and utilisation along the first axis, and a grid's heat map. */
#include <math.h>

#include "reports/gnuplot.h"
#include "reports/plan.h"

enum { RED = 4, GREY = 7 };

static void put_label(struct mq_buffer *script, const char *what, const char *text,
                      const char *rest)
{
    mq_buffer_printf(script, "set %s ", what);
    mq_plot_put_text(script, text);
    mq_buffer_printf(script, " %s\n", rest);
}

/* A tic's label is a format, so a percent sign is doubled. gnuplot drops the first that is added to
 * an empty list, so each list starts with one that is out of sight. */
static void put_tic(struct mq_buffer *script, char axis, const char *label, double at)
{
    mq_buffer_printf(script, "set %ctics add ('%s%s' %.12g)\n", axis, label,
                     strchr(label, '%') ? "%" : "", at);
}

static void put_range(const struct mq_plan_report *report, struct mq_buffer *script)
{
    const struct mq_axis *axis = report->plan->axes;
    mq_buffer_printf(script, "%sset xrange [%.12g:%.12g]\nset xtics ('' -1)\nunset mxtics\n",
                     axis->geometric ? "set logscale x\n" : "", mq_axis_plain(axis, axis->low),
                     mq_axis_plain(axis, axis->high));
    put_label(script, "xlabel", axis->name, "offset 0,0.6 textcolor '#475467'");
    MQ_EACH(point, report->row->points)
    {
        if (point->is_on_grid) {
            put_tic(script, 'x', mq_axis_spell(axis, point->value).text,
                    mq_axis_plain(axis, point->value));
        }
    }
    if (report->boundary && !report->plan->trouble.message[0]) {
        double ends[2];
        double limit = mq_axis_plain(axis, report->point->value);
        mq_plan_interval(report->plan, report->row, report->boundary, ends);
        mq_buffer_printf(
            script,
            "set object rectangle from %.12g, graph 0 to %.12g, graph 1 behind "
            "fillcolor '#d3f0e4' fillstyle solid noborder\n"
            "set arrow from %.12g, graph 0 to %.12g, graph 1 nohead linecolor '#067647'\n"
            "set label 'limit %s' at %.12g, graph 1 center offset 0,0.7 textcolor "
            "'#067647'\n",
            mq_axis_plain(axis, ends[0]), mq_axis_plain(axis, ends[1]), limit, limit,
            mq_axis_spell(axis, report->point->value).text, limit);
    }
}

static void put_datum(const struct mq_plan_report *report, struct mq_plot *plot,
                      const struct mq_plan_point *point, double value)
{
    mq_buffer_printf(&plot->data, "%.12g %.6g\n", mq_axis_plain(report->plan->axes, point->value),
                     value);
}

/* 1, 2 and 5 of each decade if there are few, and else the decades. */
static void put_latency_axis(struct mq_buffer *script, double least_ns, double most_ns)
{
    mq_buffer_printf(script,
                     "set logscale y\nset yrange [%g:%g]\nset ytics ('' -1)\nunset mytics\n",
                     least_ns / 1e6, most_ns / 1e6);
    for (int64_t decade = 1; (double)decade <= fmin(most_ns, 1e17); decade *= 10) {
        static const int64_t digits[] = {1, 2, 5};
        for (size_t i = 0; i < (most_ns / least_ns < 1000 ? MQ_COUNT(digits) : 1); i++) {
            put_tic(script, 'y', mq_show_duration(decade * digits[i]).text,
                    (double)(decade * digits[i]) / 1e6);
        }
    }
}

static void plot_latency(const struct mq_plan_report *report, struct mq_plot *plot)
{
    const struct mq_plan_sample *sample = mq_plan_point_typical(report->point);
    const struct mq_plan_point *knee = mq_plan_row_knee(report->row);
    double least_ns = INFINITY;
    double most_ns = fmax(sample->bound_ns, 1e3);
    size_t early_count = 0;
    MQ_EACH(point, report->row->points)
    {
        double p99_ns = mq_plan_point_figure(point, MQ_PLAN_P99_NS);
        least_ns = fmin(least_ns, mq_plan_point_figure(point, MQ_PLAN_P50_NS));
        most_ns = isinf(p99_ns) ? most_ns : fmax(most_ns, p99_ns);
        early_count += isinf(p99_ns) != 0;
    }
    if (isinf(least_ns)) {
        return;
    }
    put_range(report, &plot->script);
    least_ns = sample->bound_ns > 0 ? fmin(least_ns, sample->bound_ns) : least_ns;
    put_latency_axis(&plot->script, fmax(least_ns, 1e3) / 1.5, most_ns * 2.2);
    if (sample->bound_ns > 0) {
        mq_buffer_printf(
            &plot->script,
            "set arrow from graph 0, first %g to graph 1, first %g nohead dashtype (4,4) "
            "linecolor '#b42318'\nset label '%s at most %s' at graph 0.01, first %g "
            "offset 0,0.6 textcolor '#b42318'\n",
            sample->bound_ns / 1e6, sample->bound_ns / 1e6, sample->bound_key,
            mq_show_duration((int64_t)sample->bound_ns).text, sample->bound_ns / 1e6);
    }
    if (knee) {
        bool rises = !report->boundary || report->boundary->beyond > report->boundary->limit;
        mq_buffer_printf(&plot->script,
                         "set label 'knee %s' at %.12g, %g %s point pointtype 6 pointsize 1.6 "
                         "offset %d,0.7 front textcolor '#101828'\n",
                         mq_axis_spell(report->plan->axes, knee->value).text,
                         mq_axis_plain(report->plan->axes, knee->value),
                         mq_plan_point_figure(knee, MQ_PLAN_P99_NS) / 1e6, rises ? "right" : "left",
                         rises ? -1 : 1);
    }
    for (enum mq_plan_figure figure = MQ_PLAN_P99_NS; figure >= MQ_PLAN_MEAN_NS; figure--) {
        char *title = mq_format("%s to %s", mq_plan_columns[figure].title, sample->timed_client);
        mq_plot_add_series(plot, "with linespoints pointtype 7 pointsize 0.45 linewidth 1.8",
                           MQ_PLAN_P99_NS - figure, title);
        free(title);
        MQ_EACH(point, report->row->points)
        {
            if (isfinite(mq_plan_point_figure(point, figure))) {
                put_datum(report, plot, point,
                          fmax(mq_plan_point_figure(point, figure), 1e3) / 1e6);
            }
        }
    }
    if (early_count) {
        mq_plot_add_series(plot, "with points pointtype 9 pointsize 0.8", RED, "ended early");
        MQ_EACH(point, report->row->points)
        {
            if (isinf(mq_plan_point_figure(point, MQ_PLAN_P99_NS))) {
                put_datum(report, plot, point, most_ns * 1.8 / 1e6);
            }
        }
    }
}

static void plot_uses(const struct mq_plan_report *report, struct mq_plot *plot)
{
    put_range(report, &plot->script);
    mq_buffer_add_text(&plot->script, "set yrange [0:104]\nset ytics 25\nset format y '%g%%'\n");
    for (enum mq_suspect suspect = 0; suspect < MQ_SUSPECTS; suspect++) {
        if (!isfinite(mq_plan_point_use(report->point, suspect))) {
            continue;
        }
        mq_plot_add_series(plot,
                           suspect == report->row->bottleneck ? "with lines linewidth 3"
                           : plot->series_count > GREY        ? "with lines dashtype (3,3)"
                                                              : "with lines linewidth 1.3",
                           plot->series_count, mq_suspect_label(report->point, suspect).text);
        MQ_EACH(point, report->row->points)
        {
            put_datum(report, plot, point, 100 * mq_plan_point_use(point, suspect));
        }
    }
}

/* Where a point lies among the columns, which are drawn equally wide. */
static double column_of(const struct mq_axis *axis, const struct mq_plan_row *row, double value)
{
    double column = -1;
    double before = 0;
    MQ_EACH(point, row->points)
    {
        if (point->is_on_grid && point->value > value) {
            return column + (axis->geometric ? log(value / before) / log(point->value / before)
                                             : (value - before) / (point->value - before));
        }
        column += point->is_on_grid;
        before = point->is_on_grid ? point->value : before;
    }
    return column;
}

static void plot_grid(const struct mq_plan *plan, struct mq_plot *plot)
{
    struct mq_buffer *script = &plot->script;
    struct mq_buffer cells = {0};
    struct mq_buffer limits = {0};
    mq_buffer_printf(
        script,
        "unset grid\nset rmargin 16\nset xtics ('' -1)\nset ytics ('' -1)\n"
        "set xrange [-0.5:%g]\nset yrange [-0.5:%g]\nset cbrange [-2:2]\n"
        "set palette defined (-2 '#7cc4f0', -0.001 '#eaf5fc', 0 '#fde3c8', 2 '#ee7d5b')\n"
        "set cbtics ('a quarter' -2, 'half' -1, 'at the bound' 0, 'twice' 1, '4 times' 2)\n",
        column_of(plan->axes, plan->rows.items, plan->axes->high) + 0.5,
        (double)plan->rows.count - 0.5);
    put_label(script, "xlabel", plan->axes[0].name, "offset 0,0.6 textcolor '#475467'");
    put_label(script, "ylabel", plan->axes[1].name, "offset 0,0.6 textcolor '#475467'");
    MQ_EACH(row, plan->rows)
    {
        double y = (double)(row - plan->rows.items);
        put_tic(script, 'y', mq_axis_spell(&plan->axes[1], row->value).text, y);
        MQ_EACH(point, row->points)
        {
            if (!point->is_on_grid) {
                continue;
            }
            double x = column_of(plan->axes, row, point->value);
            double heat = fmin(fabs(log2(mq_plan_point_figure(point, MQ_PLAN_STRAIN))), 2);
            if (y == 0) {
                put_tic(script, 'x', mq_axis_spell(plan->axes, point->value).text, x);
            }
            mq_buffer_printf(&cells, "%g %g %g\n", x, y,
                             mq_plan_point_holds(point) ? fmin(-heat, -0.01) : fmax(heat, 0.01));
            mq_buffer_printf(script, "set label '%s' at %g, %g center front font ',11'\n",
                             isinf(mq_plan_point_figure(point, MQ_PLAN_P99_NS))
                                 ? "overload"
                                 : mq_plan_show_figure(point, MQ_PLAN_P99_NS).text,
                             x, y + 0.2);
        }
        if (row->boundaries.count) {
            mq_buffer_printf(&limits, "%g %g\n",
                             column_of(plan->axes, row, mq_plan_row_point(row)->value), y - 0.15);
        }
    }
    mq_buffer_printf(script,
                     "plot '%s.dat' index 0 using 1:2:(0.49):(0.48):3 with boxxyerror fillstyle "
                     "solid noborder linecolor palette notitle",
                     plot->name);
    mq_buffer_add_slice(&plot->data, mq_buffer_slice(&cells));
    plot->series_count = 1;
    if (limits.size) {
        mq_plot_add_series(plot, "with points pointtype 7 pointsize 0.9", GREY, "limit");
        mq_buffer_add_slice(&plot->data, mq_buffer_slice(&limits));
    }
    mq_buffer_fini(&cells);
    mq_buffer_fini(&limits);
}

bool mq_plan_draw(const struct mq_plan_report *report, const char *folder, struct mq_error *error)
{
    struct mq_plot plots[3];
    mq_plot_begin(&plots[0], "load", 420);
    mq_plot_begin(&plots[1], "utilisation", 380);
    mq_plot_begin(&plots[2], "grid", 480);
    if (report->point) {
        plot_latency(report, &plots[0]);
        plot_uses(report, &plots[1]);
    }
    if (report->point && report->plan->axis_count == 2) {
        plot_grid(report->plan, &plots[2]);
    }
    return mq_plots_finish(plots, MQ_COUNT(plots), folder, error);
}
