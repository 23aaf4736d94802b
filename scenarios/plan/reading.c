#include "scenarios/plan/reading.h"

#include <math.h>
#include <stdio.h>

#include "broker/base/units.h"
#include "scenarios/engine/expect.h"

/* Of an expectation that fails without a figure to say by how much. */
#define STRAIN_UNMEASURED 10.0
/* Of a situation that did not occur, which says less than any missed bound. */
#define STRAIN_UNWITNESSED 1.000001

static void expect_to_keep_up(struct mq_scenario *scenario, const struct mq_client_plan *client,
                              const char *name, struct mq_clients rows)
{
    uint32_t from = client->receive.from ? client->receive.from : client->reply.from;
    if (client->request.to || (from && !scenario->places.items[from].takes_dead_letters)) {
        MQ_PUSH(scenario->expectations) = (struct mq_expect_plan){
            .kind = MQ_EXPECT_LATENCY,
            .key = "p99",
            .least = -INFINITY,
            .most = MQ_SECOND,
            .quantile = 0.99,
            .subject_name = name,
            .subject = rows,
            .during = {scenario->warmup_ns, MQ_NEVER},
        };
    }
}

bool mq_plan_assume_expectations(struct mq_scenario *scenario)
{
    size_t count = scenario->expectations.count;
    MQ_EACH(plan, scenario->expectations)
    {
        if (plan->kind < MQ_EXPECT_WITNESSED) {
            return false;
        }
    }
    MQ_EACH(team, scenario->teams)
    {
        expect_to_keep_up(scenario, &scenario->clients.items[team->first_plan], team->name,
                          team->rows);
    }
    for (size_t i = 0; !scenario->teams.count && i < scenario->clients.count; i++) {
        const struct mq_client_plan *client = &scenario->clients.items[i];
        expect_to_keep_up(scenario, client, client->name, client->rows);
    }
    return scenario->expectations.count > count;
}

static double strain_of(const struct mq_scenario *scenario, const struct mq_result *result,
                        size_t index)
{
    const struct mq_expect_plan *plan = &scenario->expectations.items[index];
    bool met = result->expectations.items[index].verdict == MQ_PASS;
    double value = mq_expect_measure(scenario, plan, result);
    if (isnan(value) || (met && plan->least == plan->most)) {
        return met                                 ? 1e-9
               : plan->kind >= MQ_EXPECT_WITNESSED ? STRAIN_UNWITNESSED
                                                   : STRAIN_UNMEASURED;
    }
    /* The small terms keep a bound or a figure of 0 from making it infinite. */
    bool is_floor = isinf(plan->most) || value < plan->least;
    return is_floor ? (plan->least + 1e-3) / (value + 1e-3) : (value + 1e-3) / (plan->most + 1e-3);
}

static void read_verdict(const struct mq_scenario *scenario, const struct mq_result *result,
                         const struct mq_plan_job *job, struct mq_plan_sample *sample)
{
    double *worst = &sample->figures[MQ_PLAN_STRAIN];
    *worst = -1;
    for (uint32_t i = 0; i < scenario->expectations.count; i++) {
        double strain = job->is_experiment && i != job->focus ? -1 : strain_of(scenario, result, i);
        sample->tightest = strain > *worst ? i : sample->tightest;
        *worst = fmax(*worst, strain);
    }
    const struct mq_expectation_result *tightest = &result->expectations.items[sample->tightest];
    struct mq_error reason;
    mq_error_set(&reason, "expected %s, observed %s", tightest->expected, tightest->observed);
    if (result->trouble) {
        mq_error_set(&reason, "no conclusion: %s", result->trouble);
    }
    for (int check = MQ_CHECKS; check-- > 0;) {
        if (result->judgement.findings[check].verdict == MQ_FAIL && !result->meant_to_fail[check]) {
            mq_error_set(&reason, "the broker broke its guarantee of %s", mq_check_names[check]);
            sample->broke = true;
        }
    }
    if (result->broker_death) {
        mq_error_set(&reason, "%s", result->broker_death);
        sample->broke = true;
    }
    sample->held = result->verdict == MQ_PASS;
    sample->is_unwitnessed = *worst == STRAIN_UNWITNESSED && !sample->broke;
    if (!sample->held && *worst <= 1 && !job->is_experiment) {
        *worst = STRAIN_UNMEASURED;
    }
    snprintf(sample->reason, sizeof sample->reason, "%.250s", reason.message);
}

/* The latency that the scenario cares most about: the first subject's highest quantile. */
static struct mq_expect_plan timed_by(const struct mq_scenario *scenario)
{
    struct mq_expect_plan timed = {.subject = {1, scenario->client_count}, .during = MQ_ALWAYS};
    MQ_EACH(plan, scenario->expectations)
    {
        if (plan->kind == MQ_EXPECT_LATENCY &&
            (!timed.key ||
             (plan->subject.first == timed.subject.first && plan->quantile > timed.quantile))) {
            timed = *plan;
        }
    }
    return timed;
}

static void name_timed(const struct mq_expect_plan *timed, struct mq_plan_sample *sample)
{
    snprintf(sample->timed_client, sizeof sample->timed_client, "%s",
             timed->key ? timed->subject_name : "every receiver");
    snprintf(sample->bound_key, sizeof sample->bound_key, "%s", timed->key ? timed->key : "");
    sample->bound_ns = timed->most;
}

static void read_latency(const struct mq_scenario *scenario, const struct mq_result *result,
                         struct mq_plan_sample *sample)
{
    struct mq_expect_plan timed = timed_by(scenario);
    mq_times latencies =
        mq_figures_latencies(&result->figures, timed.from, timed.subject, timed.during);
    name_timed(&timed, sample);
    if (latencies.count) {
        sample->figures[MQ_PLAN_MEAN_NS] = (double)mq_times_mean(&latencies);
        sample->figures[MQ_PLAN_P50_NS] = (double)mq_times_quantile(&latencies, 0.5);
        sample->figures[MQ_PLAN_P99_NS] = (double)mq_times_quantile(&latencies, 0.99);
    }
    MQ_RELEASE(latencies);
}

/* From the start of the first outage to the end of the last; a receiver that starts late is one.
 * What begins after the work is over does not count. */
static struct mq_window outages_of(const struct mq_scenario *scenario, int64_t duration_ns)
{
    struct mq_window all = {MQ_NEVER, 0};
    MQ_EACH(fault, scenario->timeline)
    {
        if (fault->until_ns != MQ_NEVER && fault->at_ns < duration_ns) {
            all = (struct mq_window){MQ_MIN(all.from_ns, fault->at_ns),
                                     MQ_MAX(all.until_ns, fault->until_ns)};
        }
    }
    MQ_EACH(client, scenario->clients)
    {
        if (client->start_ns > 0 && (client->receive.from || client->reply.from)) {
            all = (struct mq_window){0, MQ_MAX(all.until_ns, client->start_ns)};
        }
    }
    return all;
}

/* It has caught up when no more messages are due and not yet handed over than at the worst moment
 * before. Counting from when they were due takes in those that wait at their senders. */
static void read_catch_up(const struct mq_scenario *scenario, const struct mq_result *result,
                          struct mq_plan_sample *sample)
{
    struct mq_backlog_curve owed = {0};
    for (uint32_t client = 1; client <= scenario->client_count; client++) {
        MQ_EACH(receipt, result->figures.receipts[client])
        {
            MQ_PUSH(owed.entries) = receipt->scheduled_ns;
            MQ_PUSH(owed.exits) = receipt->handed_ns;
        }
    }
    if (!owed.entries.count) {
        return;
    }
    mq_times_sort(&owed.entries);
    mq_times_sort(&owed.exits);
    struct mq_window outages = outages_of(scenario, result->duration_ns);
    sample->had_outage = outages.from_ns != MQ_NEVER;
    int64_t from_ns = sample->had_outage ? outages.until_ns : MQ_LAST(owed.entries);
    int64_t at_ns = 0;
    uint64_t usual = sample->had_outage
                         ? mq_backlog_peak(&owed, (struct mq_window){0, outages.from_ns}, &at_ns)
                         : 0;
    at_ns = from_ns;
    for (size_t entered = 0, exited = 0; exited < owed.exits.count; exited++) {
        mq_spill_step();
        if (owed.exits.items[exited] <= from_ns) {
            continue;
        }
        while (entered < owed.entries.count && owed.entries.items[entered] <= at_ns) {
            entered++;
            mq_spill_step();
        }
        if (entered <= exited + usual) {
            break;
        }
        at_ns = owed.exits.items[exited];
    }
    sample->figures[MQ_PLAN_CATCH_UP_NS] = (double)(at_ns - from_ns);
    int64_t overtime_ns = MQ_LAST(owed.exits) - MQ_LAST(owed.entries);
    sample->was_behind = sample->had_outage ? at_ns > MQ_LAST(owed.entries)
                                            : overtime_ns > MQ_LAST(owed.entries) / 20;
    MQ_RELEASE(owed.entries);
    MQ_RELEASE(owed.exits);
}

void mq_plan_read_result(const struct mq_scenario *scenario, const struct mq_result *result,
                         const struct mq_plan_job *job, struct mq_plan_sample *sample)
{
    double *figures = sample->figures;
    for (size_t i = 0; i < MQ_PLAN_FIGURES; i++) {
        figures[i] = NAN;
    }
    read_verdict(scenario, result, job, sample);
    if (job->is_experiment) {
        return;
    }
    read_latency(scenario, result, sample);
    read_catch_up(scenario, result, sample);
    figures[MQ_PLAN_SENT_PER_S] = figures[MQ_PLAN_BACKLOG] = 0;
    MQ_EACH(client, scenario->clients)
    {
        if (client->send.to || client->request.to) {
            figures[MQ_PLAN_SENT_PER_S] +=
                mq_figures_rate(&result->figures, client->rows, true, MQ_ALWAYS);
        }
    }
    MQ_EACH_ROW(row, result->history->destinations)
    {
        int64_t at_ns = 0;
        figures[MQ_PLAN_BACKLOG] =
            fmax(figures[MQ_PLAN_BACKLOG],
                 (double)mq_backlog_peak(&result->backlogs[row], MQ_ALWAYS, &at_ns));
    }
}

void mq_plan_read_doom(const struct mq_scenario *scenario, const struct mq_expect_plan *lost,
                       int64_t at_ns, struct mq_plan_sample *sample)
{
    struct mq_expect_plan timed = timed_by(scenario);
    char *expected = mq_expect_describe(lost);
    for (size_t i = 0; i < MQ_PLAN_FIGURES; i++) {
        sample->figures[i] = INFINITY;
    }
    name_timed(&timed, sample);
    sample->ended_early = true;
    sample->tightest = (uint32_t)(lost - scenario->expectations.items);
    snprintf(sample->reason, sizeof sample->reason,
             "expected %.170s, certain to be over twice that after %s", expected,
             mq_show_duration(at_ns).text);
    free(expected);
}
