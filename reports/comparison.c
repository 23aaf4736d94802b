#include "reports/comparison.h"

#include "broker/base/units.h"
#include "reports/json_text.h"
#include "reports/reports.h"

static struct mq_comparison_row *row_of(struct mq_comparison *comparison, const char *title,
                                        struct mq_slice label, const char *note)
{
    struct mq_comparison_section *section =
        mq_map_obtain(&comparison->sections, mq_slice_of(title), sizeof *section);
    struct mq_comparison_row *row = mq_map_obtain(&section->rows, label, sizeof *row);
    row->note = row->note ? row->note : mq_format("%s", note);
    return row;
}

static struct mq_cell *fill(const struct mq_comparison *comparison, struct mq_comparison_row *row,
                            const char *text, const char *tone, const char *detail)
{
    struct mq_cell *cell = &row->cells[comparison->entered_count];
    free(cell->text);
    free(cell->detail);
    *cell =
        (struct mq_cell){mq_format("%s", text), detail ? mq_format("%s", detail) : NULL, tone, 0};
    return cell;
}

/* Takes over the headline and the JSON. */
static void enter(struct mq_comparison *comparison, enum mq_verdict verdict, char *headline,
                  struct mq_buffer *json)
{
    struct mq_entrant *entrant = &comparison->entrants[comparison->entered_count++];
    entrant->verdict = verdict;
    entrant->headline = headline;
    mq_text_make_printable(headline);
    entrant->result = json_loads(mq_buffer_text(json), 0, NULL);
    mq_buffer_fini(json);
}

void mq_comparison_enter_trouble(struct mq_comparison *comparison, const char *trouble)
{
    enter(comparison, MQ_INCONCLUSIVE, mq_format("No conclusion: %s", trouble),
          &(struct mq_buffer){0});
}

static const char *verdict_word(enum mq_verdict verdict)
{
    return verdict == MQ_NOT_EXERCISED ? "not tested" : mq_verdict_names[verdict];
}

static void add_verdicts(struct mq_comparison *comparison, const struct mq_result *result)
{
    for (int check = 0; check < MQ_CHECKS; check++) {
        const struct mq_finding *finding = &result->judgement.findings[check];
        bool meant = finding->violations && result->meant_to_fail[check];
        fill(comparison,
             row_of(comparison, "Guarantees", mq_slice_of(mq_check_names[check]),
                    mq_check_promises[check]),
             meant ? "fail (meant)" : verdict_word(finding->verdict),
             mq_verdict_names[meant ? MQ_INCONCLUSIVE : finding->verdict], finding->happened);
    }
    MQ_EACH(expectation, result->expectations)
    {
        fill(comparison, row_of(comparison, "Expectations", mq_slice_of(expectation->expected), ""),
             verdict_word(expectation->verdict), mq_verdict_names[expectation->verdict],
             expectation->observed);
    }
}

static void add_figure(struct mq_comparison *comparison, const char *team, const char *figure,
                       struct mq_shown shown)
{
    char *label = mq_format("%s: %s", team, figure);
    fill(comparison, row_of(comparison, "Figures", mq_slice_of(label), ""), shown.text, NULL, NULL);
    free(label);
}

static void add_team(struct mq_comparison *comparison, const struct mq_team_summary *team)
{
    if (team->counts.sent) {
        add_figure(comparison, team->name, "confirmed", mq_show_count(team->counts.confirmed));
    }
    if (team->latencies.count) {
        add_figure(comparison, team->name, "received", mq_show_count(team->counts.received));
        add_figure(comparison, team->name, "redelivered", mq_show_count(team->counts.redelivered));
        add_figure(comparison, team->name, "per second",
                   mq_show_count((uint64_t)(team->received_per_s + 0.5)));
        add_figure(comparison, team->name, "median latency",
                   mq_show_duration(team->latency.p50_ns));
        add_figure(comparison, team->name, "p99 latency", mq_show_duration(team->latency.p99_ns));
        add_figure(comparison, team->name, "worst latency", mq_show_duration(team->latency.max_ns));
    }
}

static void add_faults(struct mq_comparison *comparison, const struct mq_result *result)
{
    for (size_t i = 0; i < MQ_MIN(result->faults.count, comparison->faults.count); i++) {
        const struct mq_fault_result *fault = &result->faults.items[i];
        char *label = mq_describe_fault(&comparison->faults.items[i]);
        fill(comparison, row_of(comparison, "Faults", mq_slice_of(label), ""),
             fault->skipped ? "skipped" : "done", fault->skipped ? "inconclusive" : "skipped",
             fault->remark);
        comparison->faults.items[i].skipped &= fault->skipped;
        free(label);
    }
}

void mq_comparison_enter_run(struct mq_comparison *comparison, const struct mq_summary *summary)
{
    const struct mq_result *result = summary->result;
    struct mq_clients all = {1, (uint32_t)result->history->clients.count - 2};
    mq_times sorted =
        mq_figures_latencies(&result->figures, (struct mq_clients){0}, all, result->measured);
    mq_latency_trace_init(&comparison->traces[comparison->entered_count],
                          comparison->entrants[comparison->entered_count].name, result, all,
                          &sorted);
    MQ_RELEASE(sorted);
    if (!result->trouble || summary->totals.sent) {
        add_verdicts(comparison, result);
        add_figure(comparison, "the run", "duration", mq_show_duration(result->duration_ns));
        MQ_EACH(team, summary->teams)
        {
            add_team(comparison, team);
        }
        add_faults(comparison, result);
    }
    struct mq_buffer json = {0};
    mq_report_json(summary, &json);
    enter(comparison, result->verdict, mq_format("%s", summary->headline), &json);
}

static void add_group(struct mq_comparison *comparison, const struct mq_conformance *conformance,
                      struct mq_slice group)
{
    struct mq_comparison_row *row = row_of(comparison, "Cases passed", group, "");
    if (row->cells[comparison->entered_count].text) {
        return;
    }
    struct mq_conformance_counts counts = mq_conformance_count(conformance, group);
    size_t judged = counts.passed + counts.failed;
    char *text = judged ? mq_format("%zu of %zu", counts.passed, judged) : mq_format("none");
    char *detail = mq_format("%zu unsupported", counts.unsupported);
    fill(comparison, row, text, NULL, counts.unsupported ? detail : NULL)->share =
        (double)counts.passed / (double)MQ_MAX(judged, 1);
    free(text);
    free(detail);
}

void mq_comparison_enter_suite(struct mq_comparison *comparison,
                               const struct mq_conformance *conformance)
{
    MQ_EACH(outcome, conformance->outcomes)
    {
        if (outcome->verdict == MQ_CASE_NOT_RUN) {
            continue;
        }
        add_group(comparison, conformance, mq_case_group(outcome->item));
        char *title = mq_format("Failures in %.*s", MQ_SHOW(mq_case_group(outcome->item)));
        char *note =
            mq_format("%s: %s", mq_case_level_names[outcome->item->level], outcome->item->rule);
        struct mq_comparison_row *row =
            row_of(comparison, title, mq_slice_of(outcome->item->id), note);
        row->is_case = true;
        fill(comparison, row, mq_case_verdict_name(outcome->verdict),
             mq_case_verdict_tone(outcome->verdict), NULL);
        free(note);
        free(title);
    }
    struct mq_buffer json = {0};
    mq_conformance_json(conformance, &json);
    enter(comparison, mq_conformance_verdict(conformance),
          conformance->trouble ? mq_format("No conclusion: %s", conformance->trouble)
                               : mq_conformance_headline(conformance),
          &json);
}

static size_t count_with(const struct mq_comparison *comparison, enum mq_verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        count += comparison->entrants[i].verdict == verdict;
    }
    return count;
}

enum mq_verdict mq_comparison_verdict(const struct mq_comparison *comparison)
{
    return count_with(comparison, MQ_FAIL)           ? MQ_FAIL
           : count_with(comparison, MQ_INCONCLUSIVE) ? MQ_INCONCLUSIVE
                                                     : MQ_PASS;
}

char *mq_comparison_headline(const struct mq_comparison *comparison)
{
    size_t open = count_with(comparison, MQ_INCONCLUSIVE);
    return mq_format(open ? "%zu of %zu targets passed, and %zu gave no conclusion."
                          : "%zu of %zu targets passed.%.0zu",
                     count_with(comparison, MQ_PASS), comparison->count, open);
}

bool mq_comparison_shows(const struct mq_comparison *comparison,
                         const struct mq_comparison_row *row)
{
    bool shows = !row->is_case;
    for (size_t i = 0; i < comparison->count; i++) {
        shows |= row->cells[i].tone && strcmp(row->cells[i].tone, "fail") == 0;
    }
    return shows;
}

void mq_comparison_json(const struct mq_comparison *comparison, struct mq_buffer *output)
{
    json_t *targets = json_array();
    for (const struct mq_entrant *entrant = comparison->entrants;
         entrant < comparison->entrants + comparison->count; entrant++) {
        json_array_append_new(targets, json_pack("{ss ss ss ss ss sO?}", "name", entrant->name,
                                                 "target", entrant->target, "verdict",
                                                 mq_verdict_names[entrant->verdict], "summary",
                                                 entrant->headline, "folder", entrant->folder,
                                                 "result", entrant->result));
    }
    json_t *root =
        json_pack("{ss ss so}", "subject", comparison->subject, "verdict",
                  mq_verdict_names[mq_comparison_verdict(comparison)], "targets", targets);
    mq_json_put(root, output);
}

void mq_comparison_fini(struct mq_comparison *comparison)
{
    MQ_MAP_EACH(struct mq_comparison_section, section, &comparison->sections)
    {
        MQ_MAP_EACH(struct mq_comparison_row, row, &section->rows)
        {
            for (size_t i = 0; i < comparison->count; i++) {
                free(row->cells[i].text);
                free(row->cells[i].detail);
            }
            free(row->note);
        }
        mq_map_clear(&section->rows);
    }
    mq_map_clear(&comparison->sections);
    for (struct mq_entrant *entrant = comparison->entrants;
         entrant < comparison->entrants + comparison->count; entrant++) {
        free(entrant->name);
        free(entrant->target);
        free(entrant->folder);
        free(entrant->headline);
        json_decref(entrant->result);
    }
    MQ_RELEASE(comparison->faults);
}
