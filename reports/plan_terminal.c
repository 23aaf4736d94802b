#include <math.h>

#include "reports/plan.h"
#include "reports/reports.h"

enum { CELL = 10 };

static void put_titles(enum mq_plan_figure first, struct mq_buffer *output)
{
    for (enum mq_plan_figure figure = first; figure < MQ_PLAN_FIGURES; figure++) {
        if (figure != MQ_PLAN_MEAN_NS) {
            mq_terminal_put_cell(output, CELL, mq_plan_columns[figure].title);
        }
    }
}

static void put_figures(const struct mq_plan_point *point, enum mq_plan_figure first,
                        struct mq_buffer *output)
{
    for (enum mq_plan_figure figure = first; figure < MQ_PLAN_FIGURES; figure++) {
        if (figure != MQ_PLAN_MEAN_NS) {
            mq_terminal_put_cell(output, CELL, mq_plan_show_figure(point, figure).text);
        }
    }
}

static void put_points(const struct mq_plan_report *report, struct mq_buffer *output)
{
    const struct mq_plan_point *knee = mq_plan_row_knee(report->row);
    mq_buffer_printf(output, "\n%12s%7s", report->plan->axes->name, "held");
    put_titles(MQ_PLAN_SENT_PER_S, output);
    MQ_EACH(point, report->row->points)
    {
        mq_buffer_printf(output, "\n%12s%5zu/%zu",
                         mq_axis_spell(report->plan->axes, point->value).text,
                         mq_plan_point_held_count(point), point->count);
        if (mq_plan_point_typical(point)->ended_early) {
            mq_buffer_add_text(output, "    overloaded, so ended early");
        } else {
            put_figures(point, MQ_PLAN_SENT_PER_S, output);
        }
        mq_buffer_add_text(output, report->boundary && point == report->point ? "  limit"
                                   : point == knee                            ? "  knee"
                                                                              : "");
    }
    mq_buffer_add_byte(output, '\n');
}

static void put_rows(const struct mq_plan *plan, struct mq_buffer *output)
{
    mq_buffer_printf(output, "\n%12s  %-18s%-28s", plan->axes[1].name, plan->axes->name,
                     "interval");
    put_titles(MQ_PLAN_BACKLOG, output);
    mq_buffer_add_text(output, "  bottleneck\n");
    MQ_EACH(row, plan->rows)
    {
        const struct mq_plan_point *point = mq_plan_row_point(row);
        mq_buffer_printf(output, "%12s  %-18s%-28s", mq_axis_spell(&plan->axes[1], row->value).text,
                         mq_plan_row_extent(plan, row).text, mq_plan_row_interval(plan, row).text);
        put_figures(point, MQ_PLAN_BACKLOG, output);
        mq_buffer_printf(output, "  %s\n",
                         row->was_probed ? mq_suspect_label(point, row->bottleneck).text : "-");
    }
}

static void put_suspects(const struct mq_plan_report *report, struct mq_buffer *output)
{
    mq_buffer_printf(output, "\n%-36s%*s%16s\n",
                     mq_plan_place(report->plan, report->row, report->point->value).text, CELL + 2,
                     "utilisation", "gain if doubled");
    for (enum mq_suspect suspect = 0; suspect < MQ_SUSPECTS; suspect++) {
        if (report->point->samples->uses[suspect].is_present) {
            mq_buffer_printf(output, "  %-34s%*s%16s%s\n",
                             mq_suspect_label(report->point, suspect).text, CELL + 2,
                             mq_plan_show_use(report->point, suspect).text,
                             mq_plan_show_gain(report->row, suspect).text,
                             suspect == report->row->bottleneck ? "  bottleneck" : "");
        }
    }
}

void mq_plan_terminal(const struct mq_plan_report *report, struct mq_buffer *output)
{
    const struct mq_plan *plan = report->plan;
    mq_buffer_printf(output, "%s: %zu simulations, of which %zu ended early\n%s\n",
                     report->scenario, plan->run_count, plan->early_count, report->costs);
    if (report->point) {
        if (plan->axis_count == 2) {
            put_rows(plan, output);
        } else {
            put_points(report, output);
        }
        put_suspects(report, output);
    }
    mq_buffer_printf(output, "\n%s\n%s%s", report->headline, report->bottleneck,
                     *report->bottleneck ? "\n" : "");
    if (report->point && isfinite(mq_plan_point_figure(report->point, MQ_PLAN_BACKLOG))) {
        const struct mq_plan_point *point = report->point;
        mq_buffer_printf(
            output,
            "At %s the peaks are a backlog of %s, %s of memory and %s of disk; catching up "
            "after the %s takes %s.\n",
            mq_plan_place(plan, report->row, point->value).text,
            mq_plan_show_figure(point, MQ_PLAN_BACKLOG).text,
            mq_plan_show_figure(point, MQ_PLAN_MEMORY_BYTES).text,
            mq_plan_show_figure(point, MQ_PLAN_DISK_BYTES).text,
            mq_plan_point_typical(point)->had_outage ? "outage" : "last send",
            mq_plan_show_figure(point, MQ_PLAN_CATCH_UP_NS).text);
    }
    MQ_EACH(note, report->notes)
    {
        mq_buffer_printf(output, "%s\n", *note);
    }
}
