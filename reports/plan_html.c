/* The page of a plan. */
#include <math.h>

#include "reports/plan.h"
#include "reports/plots.h"

static const struct mq_plot_caption captions[] = {
    {"grid", "The grid",
     "Blue cells hold and orange ones fail. The shade is how the tightest figure compares with its "
     "bound, and the number is the p99 latency."},
    {"load", "Latency against load",
     "The median of the seeds. The green band is the limit's confidence interval, and the knee is "
     "where the p99 turns from flat to steep. Of a grid, this is the row in the headline."},
    {"utilisation", "Utilisation",
     "The share of the time that each part was busy. A disk or a CPU that works in batches can be "
     "nearly always busy and still have room."},
};

static void put_cell(struct mq_buffer *page, const char *text)
{
    mq_page_put(page, "<td class=\"number\">", text, "</td>");
}

static void put_tiles(const struct mq_plan_report *report, struct mq_buffer *page)
{
    const struct mq_plan_point *point = report->point;
    const char *const labels[] = {"peak backlog", "peak memory", "peak disk",
                                  mq_plan_point_typical(point)->had_outage
                                      ? "catch-up after the outage"
                                      : "catch-up after the last send"};
    char *label = mq_format("%s, %s", report->plan->axes->name,
                            report->boundary             ? "the limit"
                            : mq_plan_point_holds(point) ? "the worst point"
                                                         : "the best point");
    mq_buffer_add_text(page, "<div class=\"tiles\">\n");
    mq_page_put_tile(page, mq_axis_spell(report->plan->axes, point->value).text, label);
    mq_page_put_tile(page, mq_plan_show_figure(point, MQ_PLAN_SENT_PER_S).text, "sent a second");
    for (enum mq_plan_figure figure = MQ_PLAN_BACKLOG; figure < MQ_PLAN_FIGURES; figure++) {
        mq_page_put_tile(page, mq_plan_show_figure(point, figure).text,
                         labels[figure - MQ_PLAN_BACKLOG]);
    }
    mq_buffer_add_text(page, "</div>\n");
    free(label);
}

static void put_suspects(const struct mq_plan_report *report, struct mq_buffer *page)
{
    mq_buffer_add_text(page, "<section><h2>What holds it back</h2>\n");
    mq_page_put(page,
                "<div class=\"scroll\"><table class=\"use\">\n<tr><th>Part</th><th colspan=\"2\">"
                "Utilisation at ",
                mq_plan_place(report->plan, report->row, report->point->value).text,
                "</th><th class=\"number\">Gain if twice as fast</th></tr>\n");
    for (enum mq_suspect suspect = 0; suspect < MQ_SUSPECTS; suspect++) {
        if (report->point->samples->uses[suspect].is_present) {
            double share = mq_plan_point_use(report->point, suspect);
            mq_page_put(
                page, suspect == report->row->bottleneck ? "<tr class=\"chosen\"><td>" : "<tr><td>",
                mq_suspect_label(report->point, suspect).text, "</td><td>");
            if (isfinite(share)) {
                mq_page_put_bar(page, share);
            }
            mq_buffer_add_text(page, "</td>");
            put_cell(page, mq_plan_show_use(report->point, suspect).text);
            put_cell(page, mq_plan_show_gain(report->row, suspect).text);
            mq_buffer_add_text(page, "</tr>\n");
        }
    }
    mq_buffer_add_text(page, "</table></div></section>\n");
}

static void put_rows(const struct mq_plan *plan, struct mq_buffer *page)
{
    mq_page_put(page, "<section><h2>Limits</h2>\n<div class=\"scroll\"><table>\n<tr><th>",
                plan->axes[1].name, "</th>");
    mq_page_put(page, "<th>Holds for ", plan->axes[0].name,
                "</th><th>Interval</th><th>Bottleneck</th></tr>\n");
    MQ_EACH(row, plan->rows)
    {
        mq_page_put(page, "<tr><td>", mq_axis_spell(&plan->axes[1], row->value).text, "</td>");
        mq_page_put(page, "<td>", mq_plan_row_extent(plan, row).text, "</td>");
        mq_page_put(page, "<td>", mq_plan_row_interval(plan, row).text, "</td>");
        mq_page_put(page, "<td>",
                    row->was_probed ? mq_suspect_label(mq_plan_row_point(row), row->bottleneck).text
                                    : "-",
                    "</td></tr>\n");
    }
    mq_buffer_add_text(page, "</table></div></section>\n");
}

static void put_points(const struct mq_plan_report *report, const struct mq_plan_row *row,
                       struct mq_buffer *page)
{
    const struct mq_axis *axes = report->plan->axes;
    mq_page_put(page, "<div class=\"scroll\"><table>\n<tr><th>", axes->name,
                "</th><th>seeds that held</th>");
    for (enum mq_plan_figure figure = MQ_PLAN_SENT_PER_S; figure < MQ_PLAN_FIGURES; figure++) {
        mq_page_put(page, "<th class=\"number\">", mq_plan_columns[figure].title, "</th>");
    }
    MQ_EACH(point, row->points)
    {
        const struct mq_plan_sample *typical = mq_plan_point_typical(point);
        bool is_limit = row->boundaries.count && point == mq_plan_row_point(row);
        mq_page_put(page, is_limit ? "</tr>\n<tr class=\"chosen\"><td>" : "</tr>\n<tr><td>",
                    mq_axis_spell(axes, point->value).text, "</td>");
        mq_buffer_printf(page, "<td><span class=\"badge %s\">%zu of %zu</span></td>",
                         mq_plan_point_holds(point) ? "pass" : "fail",
                         mq_plan_point_held_count(point), point->count);
        if (typical->ended_early) {
            mq_page_put(page, "<td class=\"muted\" colspan=\"8\">Ended early: ", typical->reason,
                        "</td>");
        }
        for (enum mq_plan_figure figure = MQ_PLAN_SENT_PER_S;
             !typical->ended_early && figure < MQ_PLAN_FIGURES; figure++) {
            put_cell(page, mq_plan_show_figure(point, figure).text);
        }
    }
    mq_buffer_add_text(page, "</tr>\n</table></div>\n");
}

static void put_details(const struct mq_plan_report *report, struct mq_buffer *page)
{
    const struct mq_plan *plan = report->plan;
    if (plan->axis_count == 2) {
        put_rows(plan, page);
    }
    put_suspects(report, page);
    mq_buffer_add_text(page, "<section><h2>Points</h2>\n");
    MQ_EACH(row, plan->rows)
    {
        if (plan->axis_count == 2) {
            mq_page_put(page, "<details><summary>", plan->axes[1].name, "=");
            mq_page_put(page, "", mq_axis_spell(&plan->axes[1], row->value).text, "</summary>\n");
        }
        put_points(report, row, page);
        mq_buffer_add_text(page, plan->axis_count == 2 ? "</details>\n" : "");
    }
    mq_buffer_add_text(page, "</section>\n");
}

static void put_page(const struct mq_plan_report *report, struct mq_slice style, const char *folder,
                     const char *plots_trouble, struct mq_buffer *page)
{
    mq_page_begin(page, report->scenario, style);
    mq_page_put_header(page, "capacity plan", report->scenario, report->about);
    mq_page_put_verdict(page, mq_verdict_names[report->verdict], report->headline);
    if (report->point) {
        put_tiles(report, page);
    }
    mq_buffer_add_text(page, "<section><ul>\n");
    if (*report->bottleneck) {
        mq_page_put(page, "<li>", report->bottleneck, "</li>\n");
    }
    MQ_EACH(note, report->notes)
    {
        mq_page_put(page, "<li>", *note, "</li>\n");
    }
    mq_page_put(page, "<li>", report->costs,
                " The interval covers chance, and not the error of these costs.</li>\n"
                "</ul></section>\n");
    mq_plots_put(page, folder, captions, MQ_COUNT(captions), plots_trouble);
    if (report->point) {
        put_details(report, page);
    }
    mq_buffer_printf(page,
                     "<footer>%zu simulations, of which %zu ended early. The figures are in "
                     "points.csv.<br>mqlab " MQ_VERSION "</footer>\n",
                     report->plan->run_count, report->plan->early_count);
    mq_page_end(page);
}

bool mq_plan_write(const struct mq_plan_report *report, const char *folder,
                   const char *assets_folder, struct mq_error *error)
{
    struct mq_buffer contents = {0};
    struct mq_buffer style = {0};
    error->message[0] = '\0';
    mq_plan_json(report, &contents);
    if (!mq_report_save(&contents, folder, "result.json", error)) {
        return false;
    }
    mq_plan_csv(report, &contents);
    bool ok = mq_report_save(&contents, folder, "points.csv", error) &&
              mq_page_load_style(assets_folder, &style, error);
    if (ok) {
        const char *trouble = mq_plan_draw(report, folder, error) ? NULL : error->message;
        put_page(report, mq_buffer_slice(&style), folder, trouble, &contents);
        ok = mq_report_save(&contents, folder, "report.html", error);
    }
    mq_buffer_fini(&style);
    return ok;
}
