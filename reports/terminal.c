#include <unistr.h>

#include "broker/base/units.h"
#include "reports/reports.h"

enum { TEAMS_MAX = 30 };

struct screen {
    struct mq_buffer *output;
    bool coloured;
};

static void put_verdict(struct screen screen, enum mq_verdict verdict, const char *word)
{
    static const char *const colours[] = {"32", "1;31", "33", "2", "2"};
    mq_buffer_printf(screen.output, screen.coloured ? "\033[%sm%s\033[0m" : "%.0s%s",
                     colours[verdict], word);
}

const char *mq_terminal_verdict(enum mq_verdict verdict)
{
    return verdict == MQ_PASS ? "PASS" : verdict == MQ_FAIL ? "FAIL" : "INCONCLUSIVE";
}

/* printf pads by bytes, and both names and the micro sign can be longer than they look. */
void mq_terminal_put_cell(struct mq_buffer *output, int width, const char *text)
{
    int extra = (int)(strlen(text) - u8_mbsnlen((const uint8_t *)text, strlen(text)));
    mq_buffer_printf(output, "%*s", width < 0 ? width - extra : width + extra, text);
}

static void put_teams(const struct mq_summary *summary, struct mq_buffer *output)
{
    int width = 6;
    size_t count = MQ_MIN(summary->teams.count, TEAMS_MAX);
    for (size_t i = 0; i < count; i++) {
        width = MQ_MAX(width, (int)strlen(summary->teams.items[i].name));
    }
    mq_buffer_printf(output, "\n  %-*s%11s%11s%13s%10s%10s%10s\n", width, "client", "sent",
                     "received", "redelivered", "p50", "p99", "max");
    for (const struct mq_team_summary *team = summary->teams.items;
         team < summary->teams.items + count; team++) {
        mq_buffer_add_text(output, "  ");
        mq_terminal_put_cell(output, -width, team->name);
        mq_terminal_put_cell(output, 11,
                             team->counts.sent ? mq_show_count(team->counts.sent).text : "-");
        mq_terminal_put_cell(output, 11,
                             team->counts.received || !team->counts.sent
                                 ? mq_show_count(team->counts.received).text
                                 : "-");
        if (team->latencies.count) {
            mq_terminal_put_cell(output, 13, mq_show_count(team->counts.redelivered).text);
            mq_terminal_put_cell(output, 10, mq_show_duration(team->latency.p50_ns).text);
            mq_terminal_put_cell(output, 10, mq_show_duration(team->latency.p99_ns).text);
            mq_terminal_put_cell(output, 10, mq_show_duration(team->latency.max_ns).text);
        }
        mq_buffer_add_byte(output, '\n');
    }
    if (summary->teams.count > count) {
        mq_buffer_printf(output, "  and %zu more in the report\n", summary->teams.count - count);
    }
}

static const char *const labels[] = {"pass        ", "FAIL        ", "inconclusive", "not tested  ",
                                     "skipped     "};

static void put_checks(const struct mq_result *result, struct screen screen,
                       enum mq_verdict verdict)
{
    size_t count = 0;
    for (int check = 0; check < MQ_CHECKS; check++) {
        if (result->judgement.findings[check].verdict != verdict) {
            continue;
        }
        bool meant = verdict == MQ_FAIL && result->meant_to_fail[check];
        if (count++ == 0 || verdict == MQ_FAIL) {
            mq_buffer_add_text(screen.output, "  ");
            put_verdict(screen, meant ? MQ_INCONCLUSIVE : verdict,
                        meant ? "fail (meant)" : labels[verdict]);
        }
        mq_buffer_printf(screen.output, "%s %s", count == 1 || verdict == MQ_FAIL ? " " : ",",
                         mq_check_names[check]);
        if (verdict == MQ_FAIL) {
            mq_buffer_add_byte(screen.output, '\n');
            mq_describe_violation(result, check, "      ", screen.output);
        }
    }
    mq_buffer_add_text(screen.output, count && verdict != MQ_FAIL ? "\n" : "");
}

static void put_remarks(const struct mq_result *result, struct mq_buffer *output)
{
    size_t before = output->size;
    for (int allowance = 0; allowance < MQ_ALLOWANCES; allowance++) {
        if (result->judgement.allowed[allowance]) {
            mq_buffer_printf(output, "\n  allowed: %s %s",
                             mq_show_count(result->judgement.allowed[allowance]).text,
                             mq_allowance_phrases[allowance]);
        }
    }
    MQ_EACH(fault, result->faults)
    {
        if (fault->remark) {
            char *text = mq_describe_fault(fault);
            mq_buffer_printf(output, "\n  %s: %s: %s", fault->skipped ? "skipped" : "note", text,
                             fault->remark);
            free(text);
        }
    }
    MQ_EACH(note, result->notes)
    {
        mq_buffer_printf(output, "\n  note: %s", *note);
    }
    mq_buffer_add_text(output, output->size > before ? "\n" : "");
}

void mq_report_terminal(const struct mq_summary *summary, bool coloured, struct mq_buffer *output)
{
    const struct mq_result *result = summary->result;
    struct screen screen = {output, coloured};
    mq_buffer_add_text(output, result->scenario);
    if (strcmp(result->target, "history") != 0) {
        mq_buffer_printf(output, " on %s, seed %llu", result->target,
                         (unsigned long long)result->seed);
    }
    mq_buffer_printf(output, ": %s\n", mq_show_duration(result->duration_ns).text);
    put_teams(summary, output);
    mq_buffer_add_byte(output, '\n');
    put_checks(result, screen, MQ_PASS);
    put_checks(result, screen, MQ_NOT_EXERCISED);
    put_checks(result, screen, MQ_INCONCLUSIVE);
    put_checks(result, screen, MQ_FAIL);
    MQ_EACH(expectation, result->expectations)
    {
        mq_buffer_add_text(output, "  ");
        put_verdict(screen, expectation->verdict, labels[expectation->verdict]);
        mq_buffer_printf(output, "  %s: %s\n", expectation->expected, expectation->observed);
    }
    put_remarks(result, output);
    mq_buffer_add_byte(output, '\n');
    put_verdict(screen, result->verdict, mq_terminal_verdict(result->verdict));
    mq_buffer_printf(output, "  %s\n", summary->headline);
}
