#include "reports/summary.h"

#include "conformance/explain/words.h"

const char *const mq_allowance_keys[] = {"expired",          "lost_not_persistent",
                                         "lost_acked_early", "lost_unconfirmed",
                                         "repeated_unacked", "repeated_resent"};

const char *const mq_allowance_phrases[] = {
    "dropped on expiry",
    "lost because they were not persistent",
    "lost because they were acknowledged before they arrived",
    "never confirmed, and never seen",
    "delivered again because they were rejected or their ack was not confirmed",
    "delivered again because their sender resent them",
};

static struct mq_team_summary summarize_team(const struct mq_result *result,
                                             struct mq_clients clients)
{
    const struct mq_figures *figures = &result->figures;
    struct mq_team_summary team = {
        .name = mq_slice_copy(mq_team_name(result->history, clients)),
        .clients = clients,
        .counts = mq_figures_sum(figures, clients),
        .received_per_s = mq_figures_rate(figures, clients, false, result->measured),
        .sent_per_s = mq_figures_rate(figures, clients, true, result->measured),
        .latencies =
            mq_figures_latencies(figures, (struct mq_clients){0}, clients, result->measured),
    };
    const mq_times *sorted = &team.latencies;
    if (sorted->count) {
        team.latency = (struct mq_latency_summary){mq_times_mean(sorted),
                                                   mq_times_quantile(sorted, 0.5),
                                                   mq_times_quantile(sorted, 0.9),
                                                   mq_times_quantile(sorted, 0.99),
                                                   mq_times_quantile(sorted, 0.999),
                                                   MQ_LAST(*sorted)};
    }
    return team;
}

static const char *were(size_t count)
{
    return count == 1 ? "was" : "were";
}

static char *make_headline(const struct mq_result *result)
{
    struct mq_buffer broken = {0};
    size_t held = 0;
    bool shown = false;
    for (int check = 0; check < MQ_CHECKS; check++) {
        enum mq_verdict verdict = result->judgement.findings[check].verdict;
        held += verdict == MQ_PASS;
        shown |= verdict == MQ_FAIL && result->meant_to_fail[check];
        if (verdict == MQ_FAIL && !result->meant_to_fail[check]) {
            mq_buffer_printf(&broken, "%s%s", broken.size ? ", " : "", mq_check_names[check]);
        }
    }
    size_t missed = 0;
    size_t met = 0;
    MQ_EACH(expectation, result->expectations)
    {
        missed += expectation->verdict == MQ_FAIL;
        met += expectation->verdict == MQ_PASS;
    }
    char *headline = NULL;
    if (result->broker_death) {
        headline = mq_format("The run ended because %s", result->broker_death);
    } else if (broken.size) {
        headline = mq_format("The broker broke its guarantee of %s.", mq_buffer_text(&broken));
    } else if (missed) {
        headline = mq_format("%zu of %zu expectations %s not met.", missed,
                             result->expectations.count, were(missed));
    } else if (result->trouble) {
        headline = mq_format("No conclusion: %s", result->trouble);
    } else if (shown) {
        headline = mq_format("The guarantee broke, as this scenario sets out to show.");
    } else {
        char *expectations =
            mq_format(", and %s %s met", mq_phrase_count(met, "expectation").text, were(met));
        headline = mq_format("%s %s tested and held%s.", mq_phrase_count(held, "guarantee").text,
                             were(held), met ? expectations : "");
        free(expectations);
    }
    mq_buffer_fini(&broken);
    return headline;
}

void mq_summary_init(struct mq_summary *summary, const struct mq_result *result)
{
    *summary = (struct mq_summary){.result = result, .headline = make_headline(result)};
    MQ_EACH_TEAM(team, result->history)
    {
        MQ_PUSH(summary->teams) = summarize_team(result, team);
    }
    summary->totals = mq_figures_sum(
        &result->figures, (struct mq_clients){1, (uint32_t)result->history->clients.count - 1});
}

void mq_summary_fini(struct mq_summary *summary)
{
    MQ_EACH(team, summary->teams)
    {
        free(team->name);
        MQ_RELEASE(team->latencies);
    }
    MQ_RELEASE(summary->teams);
    free(summary->headline);
}

char *mq_describe_fault(const struct mq_fault_result *fault)
{
    return mq_format(
        "%s of %s at %s for %s", fault->kind, fault->victim, mq_show_duration(fault->at_ns).text,
        fault->until_ns == MQ_NEVER ? "good"
                                    : mq_show_duration(fault->until_ns - fault->at_ns).text);
}

void mq_describe_violation(const struct mq_result *result, enum mq_check check, const char *indent,
                           struct mq_buffer *text)
{
    const struct mq_finding *finding = &result->judgement.findings[check];
    mq_buffer_printf(text, "%sPromised: %s\n%sHappened: %s\n", indent, mq_check_promises[check],
                     indent, finding->happened);
    MQ_EACH(step, finding->witness)
    {
        mq_buffer_printf(text, "%s%12.6f s  %s %s\n", indent, (double)step->time_ns / 1e9,
                         step->client, step->text);
    }
    if (finding->violations > 1) {
        mq_buffer_printf(text, "%s%s cases in all", indent,
                         mq_show_count(finding->violations).text);
        size_t count = MQ_MIN(finding->messages.count, 5);
        for (size_t i = 0; i < count; i++) {
            mq_buffer_printf(text, "%s%s", i ? ", " : ": ",
                             mq_message_label(result->history, finding->messages.items[i]).text);
        }
        mq_buffer_add_text(text, count && finding->violations > count ? ", ...\n" : "\n");
    }
}
