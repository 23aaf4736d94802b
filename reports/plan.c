/* What a plan concludes, in sentences. */
#include "reports/plan.h"

#include <math.h>

static char *headline_of(const struct mq_plan_report *report)
{
    const struct mq_plan *plan = report->plan;
    const struct mq_axis *axis = plan->axes;
    struct mq_buffer text = {0};
    if (plan->trouble.message[0]) {
        mq_buffer_printf(&text, "No conclusion: %s.", plan->trouble.message);
        if (report->boundary) {
            const struct mq_plan_point *beyond =
                &report->row->points.items[report->boundary->beyond];
            mq_buffer_printf(&text, " So far it held at %s and failed at %s.",
                             mq_plan_place(plan, report->row, report->point->value).text,
                             mq_axis_spell(axis, beyond->value).text);
        }
    } else if (report->boundary) {
        if (plan->axis_count == 2) {
            mq_buffer_printf(&text, "With %s=%s, the best of those that have a limit, ",
                             axis[1].name, mq_axis_spell(&axis[1], report->row->value).text);
        }
        mq_buffer_printf(&text, "%s expectations hold for %s %s", text.size ? "the" : "The",
                         axis->name, mq_plan_row_extent(plan, report->row).text);
        if (plan->seed_count > 1) {
            mq_buffer_printf(&text, " (%.0f%% confidence: %s)",
                             floor(100 * mq_plan_confidence(plan) + 1e-9),
                             mq_plan_row_interval(plan, report->row).text);
        } else {
            mq_buffer_add_text(&text, " (one seed gives no confidence interval)");
        }
        /* A rate is that of one sender. */
        if (axis->quantity == MQ_RATE &&
            mq_plan_point_figure(report->point, MQ_PLAN_SENT_PER_S) > 1.2 * report->point->value) {
            mq_buffer_printf(&text, ", which is %s messages a second in all",
                             mq_plan_show_figure(report->point, MQ_PLAN_SENT_PER_S).text);
        }
        mq_buffer_add_byte(&text, '.');
    } else {
        mq_buffer_printf(
            &text, "This range has no boundary: the expectations %s for %s from %s to %s",
            mq_plan_point_holds(report->point) ? "hold everywhere" : "fail everywhere", axis->name,
            mq_axis_spell(axis, axis->low).text, mq_axis_spell(axis, axis->high).text);
        if (plan->axis_count == 2) {
            mq_buffer_printf(&text, ", with %s=%s", axis[1].name,
                             mq_axis_spell(&axis[1], report->row->value).text);
        }
        mq_buffer_add_byte(&text, '.');
    }
    char *headline = mq_slice_copy(mq_buffer_slice(&text));
    mq_buffer_fini(&text);
    return headline;
}

static char *bottleneck_of(const struct mq_plan_report *report)
{
    const struct mq_plan_row *row = report->row;
    if (!row->was_probed) {
        return mq_format("%s", "");
    }
    struct mq_plan_phrase place = mq_plan_place(report->plan, row, row->probed_value);
    if (!row->bottleneck) {
        return mq_format("No one part is the bottleneck: at %s, none helps by being twice as fast.",
                         place.text);
    }
    bool is_timed = isfinite(mq_plan_point_use(report->point, row->bottleneck));
    return mq_format(
        "The bottleneck is the %s%s%s%s: at %s, %s makes the failing figure %s better.",
        mq_suspect_label(report->point, row->bottleneck).text, is_timed ? ", " : "",
        is_timed ? mq_plan_show_use(report->point, row->bottleneck).text : "",
        !is_timed          ? ""
        : report->boundary ? " busy at the limit"
                           : " busy",
        place.text,
        row->bottleneck == MQ_SUSPECT_ROUND_TRIP ? "halving it"
        : row->bottleneck >= MQ_SUSPECT_WINDOW   ? "doubling it"
                                                 : "twice the speed",
        mq_plan_show_gain(row, row->bottleneck).text);
}

/* Notes the first, with the command that shows it. */
static bool note_breakage(struct mq_plan_report *report)
{
    const struct mq_plan *plan = report->plan;
    MQ_EACH(row, plan->rows)
    {
        MQ_EACH(point, row->points)
        {
            for (size_t seed = 0; seed < point->count; seed++) {
                if (!point->samples[seed].broke) {
                    continue;
                }
                char *second = mq_format(" --set %s=%s", plan->axes[1].name,
                                         mq_axis_spell(&plan->axes[1], row->value).text);
                MQ_PUSH(report->notes) = mq_format(
                    "At %s %s, which counts as failing. See it with: %s --set %s=%s%s --seed %llu",
                    mq_plan_place(plan, row, point->value).text, point->samples[seed].reason,
                    report->command, plan->axes->name, mq_axis_spell(plan->axes, point->value).text,
                    plan->axis_count == 2 ? second : "",
                    (unsigned long long)plan->first_seed + seed);
                free(second);
                return true;
            }
        }
    }
    return false;
}

static void note_stretches(struct mq_plan_report *report, const struct mq_plan_row *row)
{
    const struct mq_axis *axis = report->plan->axes;
    struct mq_buffer text = {0};
    double from = axis->low;
    MQ_EACH(boundary, row->boundaries)
    {
        double limit = row->points.items[boundary->limit].value;
        bool ends = boundary->beyond > boundary->limit;
        from = ends ? from : limit;
        if (ends || boundary == &MQ_LAST(row->boundaries)) {
            mq_buffer_printf(&text, "%s from %s to %s", text.size ? ", and" : "",
                             mq_axis_spell(axis, from).text,
                             mq_axis_spell(axis, ends ? limit : axis->high).text);
        }
    }
    char *with = mq_format(" with %s=%s", axis[1].name, mq_axis_spell(&axis[1], row->value).text);
    MQ_PUSH(report->notes) =
        mq_format("There is more than one boundary%s: the expectations hold for %s%s.",
                  report->plan->axis_count == 2 ? with : "", axis->name, mq_buffer_text(&text));
    free(with);
    mq_buffer_fini(&text);
}

/* Seeds that fail well on the safe side are worth knowing of, though the median holds. */
static void note_strays(struct mq_plan_report *report)
{
    const struct mq_plan_row *row = report->row;
    for (size_t i = 0; i < row->points.count; i++) {
        const struct mq_plan_point *point = &row->points.items[i];
        size_t failed = point->count - mq_plan_point_held_count(point);
        bool is_stray = failed && mq_plan_point_holds(point);
        MQ_EACH(boundary, row->boundaries)
        {
            is_stray &= i < MQ_MIN(boundary->surely_holds, boundary->surely_fails) ||
                        i > MQ_MAX(boundary->surely_holds, boundary->surely_fails);
        }
        if (is_stray && report->plan->seed_count < 20) {
            MQ_PUSH(report->notes) =
                mq_format("%zu of %zu seeds failed at %s, away from any boundary.", failed,
                          point->count, mq_plan_place(report->plan, row, point->value).text);
            return;
        }
    }
}

static void note_point(struct mq_plan_report *report)
{
    const struct mq_plan_point *failing =
        report->boundary ? &report->row->points.items[report->boundary->beyond] : report->point;
    const struct mq_plan_sample *sample = mq_plan_point_typical(failing);
    MQ_PUSH(report->notes) =
        mq_format("%s at %s: %s.",
                  report->boundary ? "It first fails"
                  : sample->held   ? "It is nearest to failing"
                                   : "It is nearest to holding",
                  mq_plan_place(report->plan, report->row, failing->value).text, sample->reason);
    if (mq_plan_point_typical(report->point)->was_behind && mq_plan_point_holds(report->point)) {
        MQ_PUSH(report->notes) = mq_format(
            "At %s it caught up only after the senders had stopped. Under lasting load the "
            "limit may be tighter and the catch-up slower, so send for longer.",
            mq_plan_place(report->plan, report->row, report->point->value).text);
    }
    note_strays(report);
}

void mq_plan_report_init(struct mq_plan_report *report)
{
    const struct mq_plan *plan = report->plan;
    report->row = mq_plan_best_row(plan);
    report->boundary = mq_plan_row_boundary(report->row);
    report->point = report->row->points.count ? mq_plan_row_point(report->row) : NULL;
    MQ_ASSERT(report->point || (plan->trouble.message[0] && !report->boundary));
    report->headline = headline_of(report);
    report->bottleneck = bottleneck_of(report);
    bool broke = note_breakage(report);
    report->verdict = broke                                ? MQ_FAIL
                      : plan->trouble.message[0]           ? MQ_INCONCLUSIVE
                      : mq_plan_point_holds(report->point) ? MQ_PASS
                                                           : MQ_FAIL;
    if (report->assumes_expectations) {
        MQ_PUSH(report->notes) =
            mq_format("The scenario bounds no figure, so the plan expects a p99 latency of at most "
                      "1 s at each receiver. Add an `expect` to ask your own question.");
    }
    MQ_EACH(row, plan->rows)
    {
        if (row->boundaries.count > 1) {
            note_stretches(report, row);
        }
    }
    if (report->point && !plan->trouble.message[0]) {
        note_point(report);
    }
}

void mq_plan_report_fini(struct mq_plan_report *report)
{
    MQ_EACH(note, report->notes)
    {
        free(*note);
    }
    MQ_RELEASE(report->notes);
    free(report->headline);
    free(report->bottleneck);
}
