/* A plan as JSON and as CSV. */
#include <csv.h>
#include <math.h>

#include "reports/json_text.h"
#include "reports/plan.h"

static json_t *number(double value)
{
    return !isfinite(value)                          ? json_null()
           : value == floor(value) && value < 0x1p53 ? json_integer((json_int_t)value)
                                                     : json_real(value);
}

static double figure_of(const struct mq_plan_point *point, enum mq_plan_figure figure)
{
    return mq_plan_point_figure(point, figure) / mq_plan_columns[figure].divisor;
}

static json_t *plain(const struct mq_axis *axis, double value)
{
    return number(mq_axis_plain(axis, value));
}

static void add_figures(json_t *object, const struct mq_plan_point *point)
{
    for (enum mq_plan_figure figure = 0; figure < MQ_PLAN_FIGURES; figure++) {
        json_object_set_new(object, mq_plan_columns[figure].key, number(figure_of(point, figure)));
    }
}

static json_t *point_json(const struct mq_plan *plan, const struct mq_plan_row *row,
                          const struct mq_plan_point *point)
{
    const struct mq_plan_sample *typical = mq_plan_point_typical(point);
    json_t *params = json_object();
    for (size_t i = 0; i < plan->axis_count; i++) {
        json_object_set_new(params, plan->axes[i].name,
                            plain(&plan->axes[i], i ? row->value : point->value));
    }
    json_t *object =
        json_pack("{so,so,sb,si,si,sb,so}", "value", plain(plan->axes, point->value), "params",
                  params, "holds", mq_plan_point_holds(point), "seeds", (int)point->count,
                  "seeds_held", (int)mq_plan_point_held_count(point), "ended_early",
                  typical->ended_early, "reason", mq_json_text(typical->reason));
    add_figures(object, point);
    return object;
}

static json_t *suspects_json(const struct mq_plan_row *row, const struct mq_plan_point *point)
{
    json_t *list = json_array();
    for (enum mq_suspect suspect = 0; suspect < MQ_SUSPECTS; suspect++) {
        const struct mq_plan_use *use = &mq_plan_point_typical(point)->uses[suspect];
        if (use->is_present) {
            json_array_append_new(
                list, json_pack("{ss,so,so,so}", "part", mq_suspect_key(suspect), "name",
                                mq_json_text(use->name), "busy",
                                number(mq_plan_point_use(point, suspect)), "gain",
                                number(row->gains[suspect] > 0 ? row->gains[suspect] : NAN)));
        }
    }
    return list;
}

static json_t *boundary_json(const struct mq_plan *plan, const struct mq_plan_row *row,
                             const struct mq_plan_boundary *boundary)
{
    if (!boundary) {
        return json_pack("{sn,sn,sn}", "limit", "holds", "interval");
    }
    double ends[2];
    mq_plan_interval(plan, row, boundary, ends);
    return json_pack(
        "{so,ss,so}", "limit", plain(plan->axes, row->points.items[boundary->limit].value), "holds",
        boundary->beyond > boundary->limit ? "below" : "above", "interval",
        plan->seed_count == 1 ? json_null()
                              : json_pack("{so,so,sf,sb}", "low", plain(plan->axes, ends[0]),
                                          "high", plain(plan->axes, ends[1]), "confidence",
                                          mq_plan_confidence(plan), "open", boundary->is_open));
}

/* An unfinished plan has points, but no answer. */
static json_t *answer_json(const struct mq_plan *plan, const struct mq_plan_row *row)
{
    if (plan->trouble.message[0]) {
        return json_pack("{sn,sn}", "limit", "bottleneck");
    }
    const struct mq_plan_point *point = mq_plan_row_point(row);
    const struct mq_plan_point *knee = mq_plan_row_knee(row);
    json_t *answer = boundary_json(plan, row, mq_plan_row_boundary(row));
    json_t *boundaries = json_array();
    MQ_EACH(boundary, row->boundaries)
    {
        json_array_append_new(boundaries, boundary_json(plan, row, boundary));
    }
    if (!row->boundaries.count) {
        json_object_set_new(answer, "holds",
                            json_string(mq_plan_point_holds(point) ? "everywhere" : "nowhere"));
    }
    json_object_update_new(answer,
                           json_pack("{ss?,so,so,so,so}", "bottleneck",
                                     row->was_probed ? mq_suspect_key(row->bottleneck) : NULL,
                                     "utilisation", suspects_json(row, point), "knee",
                                     plain(plan->axes, knee ? knee->value : NAN), "at",
                                     point_json(plan, row, point), "boundaries", boundaries));
    return answer;
}

void mq_plan_json(const struct mq_plan_report *report, struct mq_buffer *output)
{
    const struct mq_plan *plan = report->plan;
    json_t *axes = json_array();
    json_t *rows = json_array();
    json_t *points = json_array();
    json_t *notes = json_array();
    for (const struct mq_axis *axis = plan->axes; axis < plan->axes + plan->axis_count; axis++) {
        json_array_append_new(axes,
                              json_pack("{so,so,so,ss}", "name", mq_json_text(axis->name), "low",
                                        plain(axis, axis->low), "high", plain(axis, axis->high),
                                        "unit", mq_axis_plain_unit(axis)));
    }
    MQ_EACH(row, plan->rows)
    {
        if (plan->axis_count == 2) {
            json_t *answer = json_pack("{so}", "value", plain(&plan->axes[1], row->value));
            json_object_update_new(answer, answer_json(plan, row));
            json_array_append_new(rows, answer);
        }
        MQ_EACH(point, row->points)
        {
            json_array_append_new(points, point_json(plan, row, point));
        }
    }
    MQ_EACH(note, report->notes)
    {
        json_array_append_new(notes, mq_json_text(*note));
    }
    json_t *root = json_pack("{so,ss,so,so}", "scenario", mq_json_text(report->scenario), "verdict",
                             mq_verdict_names[report->verdict], "summary",
                             mq_json_text(report->headline), "vary", axes);
    json_object_update_new(root, answer_json(plan, report->row));
    json_object_update_new(
        root, json_pack("{so,so,si,si,si,so,so}", "costs", mq_json_text(report->costs), "notes",
                        notes, "seeds", (int)plan->seed_count, "runs", (int)plan->run_count,
                        "ended_early", (int)plan->early_count, "rows", rows, "points", points));
    mq_json_put(root, output);
}

/* A spreadsheet takes a cell that starts with one of these for a formula, even in quotes. */
static void put_text_cell(struct mq_buffer *output, const char *words)
{
    char *cell = mq_format("%s%s", *words && strchr("=+-@ \t\r", *words) ? "'" : "", words);
    mq_text_make_printable(cell);
    size_t size = csv_write(NULL, 0, cell, strlen(cell));
    csv_write(mq_buffer_extend(output, size), size, cell, strlen(cell));
    free(cell);
}

static void put_number_cell(struct mq_buffer *output, double value)
{
    mq_buffer_printf(output, isfinite(value) ? "%.12g," : ",", value);
}

void mq_plan_csv(const struct mq_plan_report *report, struct mq_buffer *output)
{
    const struct mq_plan *plan = report->plan;
    const struct mq_plan_point *model = report->point;
    /* Without the mark, Excel does not read it as UTF-8. */
    mq_buffer_add_text(output, "\ufeff");
    for (size_t i = 0; i < plan->axis_count; i++) {
        put_text_cell(output, plan->axes[i].name);
        mq_buffer_add_byte(output, ',');
    }
    mq_buffer_add_text(output, "holds,seeds,seeds_held,ended_early,");
    for (enum mq_plan_figure figure = 0; figure < MQ_PLAN_FIGURES; figure++) {
        mq_buffer_printf(output, "%s,", mq_plan_columns[figure].key);
    }
    MQ_ARRAY(enum mq_suspect) timed = {0};
    for (enum mq_suspect suspect = 0; model && suspect < MQ_SUSPECTS; suspect++) {
        if (isfinite(mq_plan_point_use(model, suspect))) {
            bool is_client = suspect < MQ_SUSPECT_BROKER_CPU;
            char *title =
                mq_format("busy_%s%s", is_client ? "consumers_" : "",
                          is_client ? model->samples->uses[suspect].name : mq_suspect_key(suspect));
            put_text_cell(output, title);
            mq_buffer_add_byte(output, ',');
            free(title);
            MQ_PUSH(timed) = suspect;
        }
    }
    mq_buffer_add_text(output, "reason\r\n");
    MQ_EACH(row, plan->rows)
    {
        MQ_EACH(point, row->points)
        {
            for (size_t i = 0; i < plan->axis_count; i++) {
                put_number_cell(output,
                                mq_axis_plain(&plan->axes[i], i ? row->value : point->value));
            }
            mq_buffer_printf(output, "%d,%zu,%zu,%d,", mq_plan_point_holds(point), point->count,
                             mq_plan_point_held_count(point),
                             mq_plan_point_typical(point)->ended_early);
            for (enum mq_plan_figure figure = 0; figure < MQ_PLAN_FIGURES; figure++) {
                put_number_cell(output, figure_of(point, figure));
            }
            MQ_EACH(suspect, timed)
            {
                put_number_cell(output, round(mq_plan_point_use(point, *suspect) * 1e4) / 1e4);
            }
            put_text_cell(output, mq_plan_point_typical(point)->reason);
            mq_buffer_add_text(output, "\r\n");
        }
    }
    MQ_RELEASE(timed);
}
