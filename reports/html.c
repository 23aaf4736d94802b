/* report.html: one page that needs no other file and no network. */
#include <inttypes.h>

#include "broker/base/units.h"
#include "reports/plots.h"
#include "reports/replay.h"
#include "reports/reports.h"
#include "reports/topology.h"

static void put_badge(struct mq_buffer *page, enum mq_verdict verdict, bool meant)
{
    static const char *const words[] = {"Pass", "Fail", "Inconclusive", "Not tested", "Skipped"};
    mq_buffer_printf(page, "<span class=\"badge %s\">%s</span>",
                     mq_verdict_names[meant ? MQ_INCONCLUSIVE : verdict],
                     meant ? "Broken, as meant" : words[verdict]);
}

static void put_header(const struct mq_summary *summary, struct mq_buffer *page)
{
    const struct mq_result *result = summary->result;
    mq_page_put_header(page, strcmp(result->target, "sim") == 0 ? "simulation" : result->target,
                       result->scenario, result->about);
    mq_page_put_verdict(page, mq_verdict_names[result->verdict], summary->headline);
    mq_buffer_add_text(page, "<div class=\"tiles\">\n");
    mq_page_put_tile(page, mq_show_count(summary->totals.confirmed).text, "sends confirmed");
    mq_page_put_tile(page, mq_show_count(summary->totals.received).text, "messages received");
    mq_page_put_tile(page, mq_show_duration(result->duration_ns).text, "duration");
    const struct mq_team_summary *slowest = NULL;
    MQ_EACH(team, summary->teams)
    {
        slowest =
            team->latencies.count && (!slowest || team->latency.p99_ns > slowest->latency.p99_ns)
                ? team
                : slowest;
    }
    if (slowest) {
        char *label = mq_format("worst p99 latency (%s)", slowest->name);
        mq_page_put_tile(page, mq_show_duration(slowest->latency.p99_ns).text, label);
        free(label);
    }
    uint64_t fault_count = 0;
    MQ_EACH(fault, result->faults)
    {
        fault_count += !fault->skipped;
    }
    mq_page_put_tile(page, mq_show_count(fault_count).text,
                     fault_count == 1 ? "fault injected" : "faults injected");
    mq_buffer_add_text(page, "</div>\n");
}

static void put_violation(const struct mq_result *result, enum mq_check check,
                          struct mq_buffer *page)
{
    const struct mq_finding *finding = &result->judgement.findings[check];
    mq_buffer_printf(page, "<section class=\"violation\"><h2>What broke: %s</h2>\n",
                     mq_check_names[check]);
    mq_page_put(page, "<p><b>Promised.</b> ", mq_check_promises[check], "</p>\n");
    mq_page_put(page, "<p><b>Happened.</b> ", finding->happened,
                "</p>\n<div class=\"scroll\"><table>\n");
    MQ_EACH(step, finding->witness)
    {
        mq_buffer_printf(page, "<tr><td class=\"number\">%.6f s</td>", (double)step->time_ns / 1e9);
        mq_page_put(page, "<td class=\"wide\"><b>", step->client, "</b> ");
        mq_page_put(page, "", step->text, "</td></tr>\n");
    }
    mq_buffer_add_text(page, "</table></div>\n");
    if (finding->violations > 1) {
        mq_buffer_printf(page, "<p class=\"muted\">%s cases in all",
                         mq_show_count(finding->violations).text);
        MQ_EACH(send, finding->messages)
        {
            mq_page_put(page, send == finding->messages.items ? ", starting with " : ", ",
                        mq_message_label(result->history, *send).text, "");
        }
        mq_buffer_add_text(page, ".</p>\n");
    }
    mq_buffer_printf(page, "<p><a href=\"#replay-%s\">Watch it in the replay</a></p></section>\n",
                     mq_check_names[check]);
}

static void put_verdicts(const struct mq_result *result, struct mq_buffer *page)
{
    mq_buffer_add_text(page, "<section><h2>Guarantees</h2>\n<div class=\"checks\">\n");
    for (int check = 0; check < MQ_CHECKS; check++) {
        const struct mq_finding *finding = &result->judgement.findings[check];
        mq_buffer_printf(page, "<div><h3>%s</h3>", mq_check_names[check]);
        put_badge(page, finding->verdict, finding->violations && result->meant_to_fail[check]);
        mq_page_put(page, "<p>", mq_check_promises[check], "");
        if (finding->violations) {
            mq_buffer_printf(page, " <a href=\"#replay-%s\">Watch it break</a>",
                             mq_check_names[check]);
        }
        mq_buffer_add_text(page, "</p></div>\n");
    }
    mq_buffer_add_text(page, "</div></section>\n");
    if (!result->expectations.count) {
        return;
    }
    mq_buffer_add_text(
        page, "<section><h2>Expectations</h2>\n<div "
              "class=\"scroll\"><table>\n<tr><th>Expected</th><th>Observed</th><th></th></tr>\n");
    MQ_EACH(expectation, result->expectations)
    {
        mq_page_put(page, "<tr><td>", expectation->expected, "</td>");
        mq_page_put(page, "<td>", expectation->observed, "</td><td class=\"number\">");
        put_badge(page, expectation->verdict, false);
        mq_buffer_add_text(page, "</td></tr>\n");
    }
    mq_buffer_add_text(page, "</table></div></section>\n");
}

static void put_number(struct mq_buffer *page, bool applies, struct mq_shown shown)
{
    mq_buffer_printf(page, "<td class=\"number\">%s</td>", applies ? shown.text : "&ndash;");
}

static void put_teams(const struct mq_summary *summary, struct mq_buffer *page)
{
    static const char *const columns[] = {"Count",    "Sent",        "Confirmed",
                                          "Received", "Redelivered", "Per second",
                                          "Median",   "p99",         "Max"};
    mq_buffer_add_text(
        page, "<section><h2>Clients</h2>\n<div class=\"scroll\"><table>\n<tr><th>Client</th>");
    for (size_t i = 0; i < MQ_COUNT(columns); i++) {
        mq_buffer_printf(page, "<th class=\"number\">%s</th>", columns[i]);
    }
    MQ_EACH(team, summary->teams)
    {
        const struct mq_client_figures *counts = &team->counts;
        double rate = counts->received ? team->received_per_s : team->sent_per_s;
        mq_page_put(page, "</tr>\n<tr><td>", team->name, "</td>");
        put_number(page, true, mq_show_count(team->clients.count));
        put_number(page, counts->sent, mq_show_count(counts->sent));
        put_number(page, counts->sent, mq_show_count(counts->confirmed));
        put_number(page, counts->received || !counts->sent, mq_show_count(counts->received));
        put_number(page, counts->received, mq_show_count(counts->redelivered));
        if (rate < 100) {
            mq_buffer_printf(page, "<td class=\"number\">%.3g</td>", rate);
        } else {
            put_number(page, true, mq_show_count((uint64_t)(rate + 0.5)));
        }
        put_number(page, team->latencies.count, mq_show_duration(team->latency.p50_ns));
        put_number(page, team->latencies.count, mq_show_duration(team->latency.p99_ns));
        put_number(page, team->latencies.count, mq_show_duration(team->latency.max_ns));
    }
    mq_buffer_add_text(page, "</tr>\n</table></div></section>\n");
}

/* Wraps the items in a titled list, if there are any, and empties them. */
static void put_list(struct mq_buffer *page, const char *title, struct mq_buffer *items)
{
    if (items->size) {
        mq_buffer_printf(page, "<div><h2>%s</h2><ul>\n%s</ul></div>\n", title,
                         mq_buffer_text(items));
    }
    mq_buffer_fini(items);
}

static void put_events(const struct mq_result *result, struct mq_buffer *page)
{
    struct mq_buffer items = {0};
    mq_buffer_add_text(page, "<section class=\"lists\">\n");
    MQ_EACH(fault, result->faults)
    {
        char *text = mq_describe_fault(fault);
        mq_page_put(&items, fault->skipped ? "<li><b>Skipped:</b> " : "<li>", text, "");
        mq_page_put(&items, " <span class=\"muted\">", fault->remark ? fault->remark : "",
                    "</span></li>\n");
        free(text);
    }
    put_list(page, "Faults", &items);
    for (int i = 0; i < MQ_SITUATIONS; i++) {
        if (result->situations[i]) {
            mq_buffer_printf(&items, "<li>%s &times; %s</li>\n",
                             mq_show_count(result->situations[i]).text, mq_situation_names[i]);
        }
    }
    put_list(page, "Witnessed", &items);
    for (int i = 0; i < MQ_ALLOWANCES; i++) {
        if (result->judgement.allowed[i]) {
            mq_buffer_printf(&items, "<li>%s %s</li>\n",
                             mq_show_count(result->judgement.allowed[i]).text,
                             mq_allowance_phrases[i]);
        }
    }
    put_list(page, "Allowed losses and repeats", &items);
    MQ_EACH(note, result->notes)
    {
        mq_page_put(&items, "<li>", *note, "</li>\n");
    }
    put_list(page, "Notes", &items);
    mq_buffer_add_text(page, "</section>\n");
}

void mq_report_html(const struct mq_summary *summary, const struct mq_page_parts *parts,
                    struct mq_buffer *output)
{
    const struct mq_result *result = summary->result;
    mq_page_begin_scripted(output, result->scenario, parts->style, parts->script);
    put_header(summary, output);
    for (int check = 0; check < MQ_CHECKS; check++) {
        if (result->judgement.findings[check].violations) {
            put_violation(result, check, output);
        }
    }
    mq_replay_put(result, summary->scenario, summary->scenario != NULL, output);
    put_verdicts(result, output);
    if (summary->scenario) {
        mq_topology_put(summary->scenario, output);
    }
    mq_plots_put(output, parts->plots_folder, mq_plot_captions, MQ_PLOTS, parts->plots_trouble);
    put_teams(summary, output);
    put_events(result, output);
    mq_page_put(output, "<footer>Run it again with <code>", parts->command, "</code>");
    mq_buffer_printf(output, "<br>mqlab " MQ_VERSION " &middot; trace %016" PRIx64 "</footer>\n",
                     result->trace_hash);
    mq_page_end(output);
}
