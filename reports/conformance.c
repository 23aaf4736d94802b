#include "reports/conformance.h"

#include "reports/json_text.h"
#include "reports/junit.h"
#include "reports/reports.h"

/* More failures than this get a line each in the terminal, and the rest in the report. */
enum { EXPLAINED_MAX = 10, TERMINAL_EXCHANGE_LINES = 12 };

struct mq_conformance_counts mq_conformance_count(const struct mq_conformance *conformance,
                                                  struct mq_slice group)
{
    struct mq_conformance_counts counts = {0};
    MQ_EACH(outcome, conformance->outcomes)
    {
        if (group.size && !mq_slice_equal(mq_case_group(outcome->item), group)) {
            continue;
        }
        counts.passed += outcome->verdict == MQ_CASE_PASS;
        counts.failed += outcome->verdict == MQ_CASE_FAIL;
        counts.known += outcome->known;
        counts.unsupported += outcome->verdict == MQ_CASE_UNSUPPORTED;
        counts.unplayed += !outcome->verdict || outcome->verdict >= MQ_CASE_BROKEN;
    }
    return counts;
}

struct mq_slice mq_case_group(const struct mq_case *item)
{
    struct mq_slice rest = mq_slice_of(item->id);
    size_t first_size = mq_slice_split(&rest, '/').size;
    return (struct mq_slice){item->id,
                             first_size + (rest.data ? 1 + mq_slice_split(&rest, '/').size : 0)};
}

const char *mq_case_verdict_name(enum mq_case_verdict verdict)
{
    return verdict == MQ_CASE_PASS          ? "pass"
           : verdict == MQ_CASE_FAIL        ? "fail"
           : verdict == MQ_CASE_UNSUPPORTED ? "unsupported"
                                            : "inconclusive";
}

const char *mq_case_verdict_tone(enum mq_case_verdict verdict)
{
    return verdict == MQ_CASE_UNSUPPORTED ? "skipped" : mq_case_verdict_name(verdict);
}

enum mq_verdict mq_conformance_verdict(const struct mq_conformance *conformance)
{
    struct mq_conformance_counts counts = mq_conformance_count(conformance, MQ_SLICE(""));
    return conformance->trouble           ? MQ_INCONCLUSIVE
           : counts.failed > counts.known ? MQ_FAIL
           : counts.unplayed              ? MQ_INCONCLUSIVE
                                          : MQ_PASS;
}

void mq_conformance_explain(const struct mq_conformance *conformance,
                            const struct mq_case_outcome *outcome, const char *indent,
                            size_t exchange_lines_max, struct mq_buffer *output)
{
    size_t start = output->size;
    mq_buffer_printf(output, "%sRule      %s", indent, outcome->item->rule);
    mq_text_make_printable(mq_buffer_text(output) + start);
    if (outcome->expected) {
        mq_buffer_printf(output, "\n%sExpected  %s", indent, outcome->expected);
    }
    mq_buffer_printf(output, "\n%sActual    %s\n", indent,
                     outcome->actual ? outcome->actual : "it was not played");
    size_t left = 0;
    for (const char *at = outcome->transcript; at && *at; at++) {
        left += *at == '\n';
    }
    if (left > exchange_lines_max) {
        mq_buffer_printf(output, "%s  (%zu earlier frames)\n", indent, left - exchange_lines_max);
    }
    for (struct mq_slice rest = mq_slice_of(outcome->transcript); rest.size; left--) {
        struct mq_slice line = mq_slice_split(&rest, '\n');
        if (left <= exchange_lines_max) {
            mq_buffer_printf(output, "%s%.*s\n", indent, (int)line.size, line.data);
        }
    }
    mq_buffer_printf(output, "%sAgain     mqlab conform %s %s%s\n", indent,
                     outcome->target ? outcome->target : "sim", outcome->item->id,
                     conformance->options);
}

char *mq_conformance_headline(const struct mq_conformance *conformance)
{
    struct mq_conformance_counts counts = mq_conformance_count(conformance, MQ_SLICE(""));
    struct mq_buffer text = {0};
    mq_buffer_printf(&text, "%zu passed, %zu failed", counts.passed, counts.failed);
    if (counts.known) {
        mq_buffer_printf(&text, " (%zu of them in the baseline)", counts.known);
    }
    mq_buffer_printf(&text, ", %zu unsupported", counts.unsupported);
    mq_buffer_printf(&text, counts.unplayed ? ", %zu without a verdict." : ".", counts.unplayed);
    char *headline = mq_slice_copy(mq_buffer_slice(&text));
    mq_buffer_fini(&text);
    return headline;
}

static void put_groups(const struct mq_conformance *conformance, struct mq_buffer *output)
{
    struct mq_map seen = {0};
    mq_buffer_printf(output, "\n  %-24s%8s%8s%13s\n", "", "passed", "failed", "unsupported");
    MQ_EACH(outcome, conformance->outcomes)
    {
        struct mq_slice group = mq_case_group(outcome->item);
        if (!mq_map_find(&seen, group)) {
            mq_map_insert(&seen, group, sizeof(struct mq_map_node));
            struct mq_conformance_counts counts = mq_conformance_count(conformance, group);
            mq_buffer_printf(output, "  %-24.*s%8zu%8zu%13zu\n", MQ_SHOW(group), counts.passed,
                             counts.failed, counts.unsupported);
        }
    }
    mq_map_clear(&seen);
}

void mq_conformance_terminal(const struct mq_conformance *conformance, struct mq_buffer *output)
{
    struct mq_conformance_counts counts = mq_conformance_count(conformance, MQ_SLICE(""));
    mq_buffer_printf(output, "Conformance of %s\n", conformance->target);
    MQ_EACH(outcome, conformance->outcomes)
    {
        bool is_new = outcome->verdict == MQ_CASE_FAIL && !outcome->known;
        if (is_new && counts.failed - counts.known > EXPLAINED_MAX) {
            size_t start = output->size;
            mq_buffer_printf(output, "FAIL  %s (%s) %s", outcome->item->id,
                             mq_case_level_names[outcome->item->level], outcome->item->rule);
            mq_text_make_printable(mq_buffer_text(output) + start);
            mq_buffer_add_byte(output, '\n');
        } else if (is_new) {
            mq_buffer_printf(output, "\nFAIL  %s (%s)\n", outcome->item->id,
                             mq_case_level_names[outcome->item->level]);
            mq_conformance_explain(
                conformance, outcome, "  ",
                conformance->outcomes.count == 1 ? SIZE_MAX : TERMINAL_EXCHANGE_LINES, output);
        } else if (outcome->verdict == MQ_CASE_UNSUPPORTED &&
                   conformance->outcomes.count <= EXPLAINED_MAX) {
            mq_buffer_printf(output, "unsupported  %s: %s\n", outcome->item->id, outcome->actual);
        }
    }
    put_groups(conformance, output);
    for (size_t i = 0; i < conformance->stale.count; i++) {
        mq_buffer_printf(output, "%s passes now; take it out of the baseline.\n",
                         conformance->stale.items[i]);
    }
    char *headline = mq_conformance_headline(conformance);
    mq_buffer_printf(output, "\n%s  %s\n", mq_terminal_verdict(mq_conformance_verdict(conformance)),
                     headline);
    free(headline);
}

void mq_conformance_json(const struct mq_conformance *conformance, struct mq_buffer *output)
{
    struct mq_conformance_counts counts = mq_conformance_count(conformance, MQ_SLICE(""));
    json_t *cases = json_array();
    MQ_EACH(outcome, conformance->outcomes)
    {
        const struct mq_case *item = outcome->item;
        bool failed = outcome->verdict == MQ_CASE_FAIL;
        json_array_append_new(
            cases, json_pack("{ss ss ss ss so* ss* ss* ss*}", "id", item->id, "level",
                             mq_case_level_names[item->level], "verdict",
                             mq_case_verdict_name(outcome->verdict), "rule", item->rule, "known",
                             outcome->known ? json_true() : NULL, "expected",
                             failed ? outcome->expected : NULL, "actual", outcome->actual,
                             "exchange", failed ? outcome->transcript : NULL));
    }
    json_t *root = json_pack(
        "{ss sI sI sI sI sI ss* so}", "target", conformance->target, "passed",
        (json_int_t)counts.passed, "failed", (json_int_t)counts.failed, "known",
        (json_int_t)counts.known, "skipped", (json_int_t)counts.unsupported, "inconclusive",
        (json_int_t)counts.unplayed, "trouble", conformance->trouble, "cases", cases);
    mq_json_put(root, output);
}

void mq_conformance_junit(const struct mq_conformance *conformance, struct mq_buffer *output)
{
    struct mq_junit suite = {.name = conformance->target};
    int64_t duration_ns = 0;
    MQ_EACH(outcome, conformance->outcomes)
    {
        enum mq_verdict verdict = outcome->verdict == MQ_CASE_PASS ? MQ_PASS
                                  : outcome->verdict == MQ_CASE_UNSUPPORTED || outcome->known
                                      ? MQ_SKIPPED
                                  : outcome->verdict == MQ_CASE_FAIL ? MQ_FAIL
                                                                     : MQ_INCONCLUSIVE;
        struct mq_buffer detail = {0};
        if (outcome->verdict == MQ_CASE_FAIL) {
            mq_conformance_explain(conformance, outcome, "", SIZE_MAX, &detail);
        }
        mq_junit_add(&suite, outcome->item->id, verdict,
                     outcome->actual ? outcome->actual : "not played", mq_buffer_text(&detail));
        mq_buffer_fini(&detail);
        duration_ns += outcome->duration_ns;
    }
    mq_junit_finish(&suite, duration_ns, output);
}
