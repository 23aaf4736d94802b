#include "scenarios/engine/expect.h"

#include <math.h>
#include <stdio.h>

#include "scenarios/engine/places.h"
#include "scenarios/engine/tally.h"

static const char *relation(const struct mq_expect_plan *plan)
{
    return plan->least == plan->most ? "exactly" : isinf(plan->most) ? "at least" : "at most";
}

static double bound(const struct mq_expect_plan *plan)
{
    return isinf(plan->most) ? plan->least : plan->most;
}

static enum mq_verdict verdict_of(const struct mq_expect_plan *plan, double value)
{
    return value >= plan->least && value <= plan->most ? MQ_PASS : MQ_FAIL;
}

static double measure_latency(const struct mq_expect_plan *plan, const struct mq_result *result)
{
    mq_times latencies =
        mq_figures_latencies(&result->figures, plan->from, plan->subject, plan->during);
    double value_ns = !latencies.count     ? NAN
                      : plan->quantile < 0 ? (double)mq_times_mean(&latencies)
                                           : (double)mq_times_quantile(&latencies, plan->quantile);
    MQ_RELEASE(latencies);
    return value_ns;
}

static uint64_t measure_backlog(const struct mq_scenario *scenario,
                                const struct mq_expect_plan *plan, const struct mq_result *result,
                                int64_t *peak_ns)
{
    uint64_t peak = 0;
    for (uint32_t broker = 0; broker < scenario->brokers.count; broker++) {
        int64_t at_ns = 0;
        uint64_t here = mq_backlog_peak(
            &result->backlogs[mq_place_row(scenario, broker, plan->index)], plan->during, &at_ns);
        *peak_ns = here >= peak ? at_ns : *peak_ns;
        peak = MQ_MAX(peak, here);
    }
    return peak;
}

bool mq_expect_recovers_from(const struct mq_expect_plan *plan, const struct mq_fault_plan *fault)
{
    return !fault->clients.count && mq_window_has(plan->during, fault->at_ns);
}

/* When the subject first got anywhere with a message that was due from that time on, or MQ_NEVER.
 */
static int64_t first_served_ns(const struct mq_expect_plan *plan, const struct mq_result *result,
                               int64_t from_ns)
{
    const struct mq_history *history = result->history;
    int64_t first_ns = MQ_NEVER;
    for (uint32_t i = 0; !plan->sending && i < plan->subject.count; i++) {
        MQ_EACH(receipt, result->figures.receipts[plan->subject.first + i])
        {
            first_ns =
                receipt->scheduled_ns >= from_ns ? MQ_MIN(first_ns, receipt->handed_ns) : first_ns;
        }
    }
    if (!plan->sending) {
        return first_ns;
    }
    MQ_EACH(send, history->sends)
    {
        uint32_t client = history->connections.items[send->connection].client;
        if (send->outcome == MQ_OK && send->scheduled_ns - history->zero_ns >= from_ns &&
            mq_clients_have(plan->subject, client)) {
            first_ns = MQ_MIN(first_ns, send->answered_ns - history->zero_ns);
        }
    }
    return first_ns;
}

/* 0 if every fault was skipped. */
static double measure_recovery(const struct mq_scenario *scenario,
                               const struct mq_expect_plan *plan, const struct mq_result *result)
{
    int64_t longest_ns = 0;
    for (size_t i = 0; i < scenario->timeline.count; i++) {
        const struct mq_fault_result *fault = &result->faults.items[i];
        if (!fault->skipped && mq_expect_recovers_from(plan, &scenario->timeline.items[i])) {
            int64_t served_ns = first_served_ns(plan, result, fault->at_ns);
            if (served_ns == MQ_NEVER) {
                return NAN;
            }
            longest_ns = MQ_MAX(longest_ns, served_ns - fault->at_ns);
        }
    }
    return (double)longest_ns;
}

double mq_expect_measure(const struct mq_scenario *scenario, const struct mq_expect_plan *plan,
                         const struct mq_result *result)
{
    int64_t peak_ns = 0;
    switch (plan->kind) {
    case MQ_EXPECT_LATENCY:
        return measure_latency(plan, result);
    case MQ_EXPECT_BACKLOG:
        return (double)measure_backlog(scenario, plan, result, &peak_ns);
    case MQ_EXPECT_THROUGHPUT:
        return mq_figures_rate(&result->figures, plan->subject, plan->sending, plan->during);
    case MQ_EXPECT_RECEIVED:
        return (double)mq_figures_sum(&result->figures, plan->subject).received;
    case MQ_EXPECT_RECOVERY:
        return measure_recovery(scenario, plan, result);
    case MQ_EXPECT_TALLY:
        return mq_tally_count(plan->index, plan->subject, result);
    default:
        return NAN;
    }
}

struct mq_shown mq_expect_show(const struct mq_expect_plan *plan, double value)
{
    if (plan->kind == MQ_EXPECT_THROUGHPUT) {
        struct mq_shown shown;
        snprintf(shown.text, sizeof shown.text, "%.*f/s", value < 10 ? 3 : 1, value);
        return shown;
    }
    return plan->kind == MQ_EXPECT_LATENCY || plan->kind == MQ_EXPECT_RECOVERY
               ? mq_show_duration((int64_t)value)
               : mq_show_count((uint64_t)value);
}

static void append(char **text, char *more)
{
    char *joined = mq_format("%s%s", *text, more);
    free(*text);
    free(more);
    *text = joined;
}

static char *describe_bound(const struct mq_expect_plan *plan)
{
    switch (plan->kind) {
    case MQ_EXPECT_LATENCY:
        return mq_format("%s latency%s%s to %s %s%s%s %s", plan->key,
                         plan->from_name ? " from " : "", plan->from_name ? plan->from_name : "",
                         plan->subject_name, isinf(plan->least) ? "at most" : "between ",
                         isinf(plan->least) ? "" : mq_show_duration((int64_t)plan->least).text,
                         isinf(plan->least) ? "" : " and",
                         mq_show_duration((int64_t)plan->most).text);
    case MQ_EXPECT_BACKLOG:
        return mq_format("backlog of %s peaks at %s %s", plan->subject_name,
                         isinf(plan->most) ? "no less than" : "no more than",
                         mq_show_count((uint64_t)bound(plan)).text);
    case MQ_EXPECT_THROUGHPUT:
        return mq_format("%s %s %s %.10g/s", plan->subject_name,
                         plan->sending ? "sends" : "receives", relation(plan), bound(plan));
    case MQ_EXPECT_RECEIVED:
        return mq_format("%s receives %s %s", plan->subject_name, relation(plan),
                         mq_show_count((uint64_t)bound(plan)).text);
    case MQ_EXPECT_RECOVERY:
        return mq_format("%s %s again %s %s after a broker's fault",
                         plan->subject_name ? plan->subject_name : "some client",
                         plan->sending ? "sends" : "receives", relation(plan),
                         mq_show_duration((int64_t)bound(plan)).text);
    case MQ_EXPECT_TALLY:
        return mq_format(
            "%s %s %s %s%s%s", relation(plan), mq_show_count((uint64_t)bound(plan)).text,
            bound(plan) == 1 ? "message" : "messages", mq_tally_phrases[plan->index],
            plan->subject_name ? " by " : "", plan->subject_name ? plan->subject_name : "");
    case MQ_EXPECT_WITNESSED:
        return mq_format("%s is witnessed", mq_situation_names[plan->index]);
    default:
        return mq_format("%s is violated", mq_check_names[plan->index]);
    }
}

char *mq_expect_describe(const struct mq_expect_plan *plan)
{
    char *text = describe_bound(plan);
    if (plan->kind < MQ_EXPECT_WITNESSED && plan->during.until_ns != MQ_NEVER) {
        append(&text, mq_format(" from %s to %s", mq_show_duration(plan->during.from_ns).text,
                                mq_show_duration(plan->during.until_ns).text));
    }
    return text;
}

static struct mq_expectation_result judge_figure(const struct mq_scenario *scenario,
                                                 const struct mq_expect_plan *plan,
                                                 const struct mq_result *result)
{
    int64_t peak_ns = 0;
    double value = plan->kind == MQ_EXPECT_BACKLOG
                       ? (double)measure_backlog(scenario, plan, result, &peak_ns)
                       : mq_expect_measure(scenario, plan, result);
    struct mq_expectation_result outcome = {verdict_of(plan, value), mq_expect_describe(plan),
                                            NULL};
    if (isnan(value) && plan->kind == MQ_EXPECT_TALLY) {
        outcome.verdict = MQ_INCONCLUSIVE;
        outcome.observed = mq_format("the queues could not be swept");
    } else if (isnan(value)) {
        outcome.observed = mq_format("no such message arrived");
    } else if (plan->kind == MQ_EXPECT_RECOVERY && value == 0) {
        outcome.verdict = MQ_SKIPPED;
        outcome.observed = mq_format("the faults were skipped");
    } else {
        outcome.observed = mq_format("%s", mq_expect_show(plan, value).text);
    }
    if (plan->kind == MQ_EXPECT_BACKLOG) {
        append(&outcome.observed, mq_format(" at %s", mq_show_duration(peak_ns).text));
    }
    return outcome;
}

static struct mq_expectation_result judge_occurrence(const struct mq_expect_plan *plan,
                                                     struct mq_result *result)
{
    bool violation = plan->kind == MQ_EXPECT_VIOLATES;
    uint64_t count = violation ? result->judgement.findings[plan->index].violations
                               : result->situations[plan->index];
    if (violation) {
        result->meant_to_fail[plan->index] = true;
    }
    return (struct mq_expectation_result){
        count ? MQ_PASS : MQ_FAIL,
        mq_expect_describe(plan),
        count == 0   ? mq_format("never")
        : count == 1 ? mq_format("once")
                     : mq_format("%s times", mq_show_count(count).text),
    };
}

void mq_expect_evaluate(const struct mq_scenario *scenario, bool settings_apply,
                        struct mq_result *result)
{
    bool cut_short = result->history->drained_ns == MQ_NEVER;
    const char *omission = NULL;
    MQ_EACH(broker, scenario->brokers)
    {
        bool has_settings =
            broker->settings.queues.all.head || broker->settings.sync != MQ_SYNC_ALWAYS;
        omission = has_settings && !settings_apply
                       ? "the scenario's broker settings do not apply here"
                       : omission;
    }
    MQ_EACH(fault, result->faults)
    {
        omission = fault->skipped ? "faults were skipped" : omission;
    }
    MQ_EACH(plan, scenario->expectations)
    {
        bool occurrence = plan->kind >= MQ_EXPECT_WITNESSED;
        struct mq_expectation_result outcome =
            occurrence ? judge_occurrence(plan, result) : judge_figure(scenario, plan, result);
        /* What did not occur says nothing if its cause was left out, or the run was cut short. */
        if (outcome.verdict == MQ_FAIL && occurrence && omission) {
            outcome.verdict = MQ_SKIPPED;
            append(&outcome.observed, mq_format(", but %s", omission));
        } else if (outcome.verdict == MQ_FAIL ? cut_short || result->trouble
                                              : cut_short && !occurrence) {
            outcome.verdict = MQ_INCONCLUSIVE;
        }
        MQ_PUSH(result->expectations) = outcome;
    }
}
