#include "broker/base/units.h"
#include "reports/conformance.h"
#include "reports/page.h"

static void put_failure(const struct mq_conformance *conformance,
                        const struct mq_case_outcome *outcome, struct mq_buffer *page)
{
    struct mq_buffer text = {0};
    mq_conformance_explain(conformance, outcome, "", SIZE_MAX, &text);
    mq_page_put(page, "<details class=\"case\" id=\"", outcome->item->id, "\"><summary>");
    mq_page_put(page, "<span>", outcome->item->rule, "");
    mq_page_put(page, "<small>", outcome->item->id, "</small></span>");
    mq_buffer_printf(page, "<span class=\"badge %s\">%s%s</span></summary>",
                     outcome->known                          ? "skipped"
                     : outcome->item->level == MQ_LEVEL_MUST ? "fail"
                                                             : "inconclusive",
                     mq_case_level_names[outcome->item->level], outcome->known ? ", known" : "");
    mq_page_put(page, "<pre>", mq_buffer_text(&text), "</pre></details>\n");
    mq_buffer_fini(&text);
}

/* `group` is the key of a map, so a NUL ends it. */
static void put_group(const struct mq_conformance *conformance, struct mq_slice group,
                      struct mq_buffer *page)
{
    struct mq_conformance_counts counts = mq_conformance_count(conformance, group);
    size_t judged = counts.passed + counts.failed;
    mq_page_put(page, "<details class=\"group\"><summary><b>", group.data, "</b><span>");
    if (judged) {
        mq_buffer_printf(page, "%zu of %zu passed", counts.passed, judged);
        mq_page_put_bar(page, (double)counts.passed / (double)judged);
    }
    if (counts.unsupported) {
        mq_buffer_printf(page, "<small>%zu unsupported</small>", counts.unsupported);
    }
    mq_buffer_add_text(page, "</span></summary>\n<table>\n");
    MQ_EACH(outcome, conformance->outcomes)
    {
        if (mq_slice_equal(mq_case_group(outcome->item), group)) {
            bool lacks = outcome->verdict == MQ_CASE_UNSUPPORTED;
            mq_page_put(page, "<tr><td class=\"wide\">", outcome->item->rule, "");
            mq_page_put(page, "<small>", outcome->item->id, " &middot; ");
            mq_buffer_add_text(page, mq_case_level_names[outcome->item->level]);
            mq_page_put(page, lacks ? " &middot; needs " : "", lacks ? outcome->actual : "",
                        "</small></td>");
            mq_buffer_printf(
                page, "<td class=\"number\"><span class=\"badge %s\">%s</span></td></tr>\n",
                mq_case_verdict_tone(outcome->verdict), mq_case_verdict_name(outcome->verdict));
        }
    }
    mq_buffer_add_text(page, "</table></details>\n");
}

static void put_groups(const struct mq_conformance *conformance, struct mq_buffer *page)
{
    struct mq_map groups = {0};
    MQ_EACH(outcome, conformance->outcomes)
    {
        mq_map_obtain(&groups, mq_case_group(outcome->item), sizeof(struct mq_map_node));
    }
    mq_buffer_add_text(page, "<section><h2>By specification</h2>\n<p class=\"muted\">A case that "
                             "needs an option the broker lacks is not counted against it.</p>\n");
    MQ_MAP_EACH(struct mq_map_node, group, &groups)
    {
        put_group(conformance, mq_map_key(group), page);
    }
    mq_buffer_add_text(page, "</section>\n");
    mq_map_clear(&groups);
}

static void put_failures(const struct mq_conformance *conformance, struct mq_buffer *page)
{
    mq_buffer_add_text(page, "<section><h2>Failures</h2>\n<p class=\"muted\">The rules that were "
                             "broken, the gravest first. Open one to see the exchange.</p>\n");
    for (enum mq_case_level level = MQ_LEVEL_MUST; level <= MQ_LEVEL_EXTENSION; level++) {
        MQ_EACH(outcome, conformance->outcomes)
        {
            if (outcome->verdict == MQ_CASE_FAIL && outcome->item->level == level) {
                put_failure(conformance, outcome, page);
            }
        }
    }
    mq_buffer_add_text(page, "</section>\n");
}

void mq_conformance_html(const struct mq_conformance *conformance, struct mq_slice style,
                         struct mq_buffer *output)
{
    struct mq_conformance_counts counts = mq_conformance_count(conformance, MQ_SLICE(""));
    char *headline = mq_conformance_headline(conformance);
    char *about =
        mq_format("%s, tested against the protocols' specifications.", conformance->target);
    mq_page_begin(output, conformance->target, style);
    mq_page_put_header(output, "conformance",
                       conformance->name[0] ? conformance->name : "Conformance", about);
    mq_page_put_verdict(output, mq_verdict_names[mq_conformance_verdict(conformance)],
                        conformance->trouble ? conformance->trouble : headline);
    free(headline);
    free(about);
    mq_buffer_add_text(output, "<div class=\"tiles\">\n");
    mq_page_put_tile(output, mq_show_count(conformance->outcomes.count).text, "cases");
    mq_page_put_tile(output, mq_show_count(counts.passed).text, "passed");
    mq_page_put_tile(output, mq_show_count(counts.failed).text, "failed");
    mq_page_put_tile(output, mq_show_count(counts.unsupported).text, "unsupported");
    mq_buffer_add_text(output, "</div>\n");
    put_groups(conformance, output);
    if (counts.failed) {
        put_failures(conformance, output);
    }
    mq_buffer_add_text(output, "<footer>mqlab " MQ_VERSION "</footer>\n");
    mq_page_end(output);
}
