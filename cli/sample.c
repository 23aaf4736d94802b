#include "cli/sample.h"

#include <math.h>
#include <sys/resource.h>

#include "broker/base/median.h"
#include "cli/broker_profiles.h"
#include "cli/forks.h"
#include "cli/interrupt.h"
#include "cli/stage.h"

/* Figures need no long wait for stragglers: a run that misses one fails its checks. */
#define QUIET_NS (100 * MQ_MS)

struct batch {
    const struct mq_sampler *sampler;
    const struct mq_sample_order *orders;
};

static double cpu_ns(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

struct mq_spread mq_sample_spread(const mq_times *sorted)
{
    struct mq_spread spread = {0};
    for (size_t i = 0; sorted->count && i < MQ_SPREAD_POINTS; i++) {
        spread.at_ns[i] = mq_times_quantile(sorted, mq_spread_shares[i]);
    }
    return spread;
}

static void read_gaps(const mq_times *times, struct mq_sample *sample)
{
    mq_times gaps = {0};
    for (size_t i = 1; i < times->count; i++) {
        MQ_PUSH(gaps) = times->items[i] - times->items[i - 1];
        mq_spill_step();
    }
    mq_times_sort(&gaps);
    for (size_t i = MQ_LONG_GAPS; i > 0 && gaps.count > MQ_LONG_GAPS; i--) {
        sample->long_gaps_ns[MQ_LONG_GAPS - i] =
            gaps.items[gaps.count - i] - gaps.items[gaps.count - MQ_LONG_GAPS - 1];
    }
    sample->confirm_gap = mq_sample_spread(&gaps);
    MQ_RELEASE(gaps);
}

static void read_figures(const struct mq_scenario *scenario, const struct mq_figures *figures,
                         struct mq_window window, struct mq_sample *sample)
{
    struct mq_clients all = {1, scenario->client_count};
    double senders = 0;
    MQ_EACH(client, scenario->clients)
    {
        if (client->send.to || client->request.to) {
            senders += client->rows.count;
            sample->sent += (double)mq_figures_sum(figures, client->rows).sent;
        }
    }
    double received = (double)mq_figures_sum(figures, all).received;
    sample->per_s = mq_figures_rate(figures, all, false, window);
    sample->sender_per_s = sample->per_s / MQ_MAX(received, 1) * sample->sent / MQ_MAX(senders, 1);
    mq_times latencies = mq_figures_latencies(figures, (struct mq_clients){0}, all, MQ_ALWAYS);
    sample->latency = mq_sample_spread(&latencies);
    MQ_RELEASE(latencies);
    read_gaps(&figures->confirms[1], sample);
}

static void find_trouble(const struct mq_result *result, struct mq_sample *sample)
{
    const char *trouble = result->broker_death ? result->broker_death : result->trouble;
    for (int check = 0; !trouble && check < MQ_CHECKS; check++) {
        trouble = result->meant_to_fail[check] ? NULL : result->judgement.findings[check].happened;
    }
    if (trouble || !(sample->per_s > 0)) {
        mq_error_set(&sample->trouble, "%s", trouble ? trouble : MQ_NOTHING_RECEIVED);
    }
}

static void read_simulated_cpu(struct mq_stage *stage, struct mq_sample *sample)
{
    mq_gauges gauges = {0};
    sample->clients_cpu_ns = 0;
    mq_sim_stage_gauge(stage, &gauges);
    MQ_EACH(gauge, gauges)
    {
        sample->broker_cpu_ns += gauge->kind == MQ_GAUGE_BROKER_CPU ? gauge->value : 0;
        sample->clients_cpu_ns += gauge->kind == MQ_GAUGE_CLIENTS_CPU ? gauge->value : 0;
    }
    MQ_RELEASE(gauges);
}

static void play(const struct mq_sampler *sampler, const struct mq_scenario *scenario,
                 struct mq_stage *stage, const struct mq_sample_order *order,
                 struct mq_sample *sample)
{
    stage->target.quiet_ns = MQ_MIN(stage->target.quiet_ns, QUIET_NS);
    struct mq_run *run = mq_run_start(scenario, &stage->target, order->seed);
    double before_ns = cpu_ns(RUSAGE_SELF);
    stage->play(stage);
    sample->clients_cpu_ns = cpu_ns(RUSAGE_SELF) - before_ns;
    if (sampler->target) {
        sample->broker_cpu_ns = cpu_ns(RUSAGE_CHILDREN);
    } else {
        read_simulated_cpu(stage, sample);
    }
    struct mq_result result;
    mq_run_judge(run, &result);
    bool settles = order->settle_ns && order->settle_ns < result.duration_ns / 2;
    read_figures(scenario, &result.figures,
                 settles ? (struct mq_window){order->settle_ns, result.duration_ns} : MQ_ALWAYS,
                 sample);
    find_trouble(&result, sample);
    sample->clients_cpu_ns /= MQ_MAX(sample->sent, 1);
    sample->broker_cpu_ns /= MQ_MAX(sample->sent, 1);
    /* The process ends here, so only what would outlast it is freed: a real broker's data. */
    if (sampler->target) {
        mq_result_fini(&result);
        mq_run_free(run);
        stage->free(stage);
    }
}

bool mq_sample_load(const struct mq_sample_order *order, struct mq_scenario *scenario,
                    struct mq_error *error)
{
    MQ_ARRAY(char *) settings = {0};
    for (struct mq_slice rest = mq_buffer_slice(&order->settings); rest.size;) {
        MQ_PUSH(settings) = mq_slice_copy(mq_slice_split(&rest, ' '));
    }
    bool ok = mq_scenario_load(scenario, order->path, (const char *const *)settings.items,
                               settings.count, error);
    MQ_EACH(setting, settings)
    {
        mq_document_keep(&scenario->document, *setting);
    }
    MQ_RELEASE(settings);
    return ok;
}

static void take_one(void *context, size_t index, void *outcome)
{
    const struct batch *batch = context;
    const struct mq_sampler *sampler = batch->sampler;
    const struct mq_sample_order *order = &batch->orders[index];
    struct mq_sample *sample = outcome;
    struct mq_scenario scenario = {0};
    struct mq_broker_profiles profiles = {0};
    struct mq_stage *stage = NULL;
    if (!mq_sample_load(order, &scenario, &sample->trouble)) {
        return;
    }
    if (!sampler->target) {
        stage = mq_sim_stage_new(&scenario, sampler->costs, order->seed, &sample->trouble);
    } else if (sampler->target->where == MQ_ON_NATIVE) {
        stage = mq_native_stage_new(&scenario, sampler->folder, NULL, &sample->trouble);
    } else if (mq_load_broker_profiles(&profiles, sampler->broker, &sample->trouble)) {
        stage = mq_url_stage_new(&scenario, sampler->target, sampler->folder, &sample->trouble);
    }
    if (stage) {
        sample->trouble.message[0] = '\0';
        stage->target.profiles = &profiles;
        play(sampler, &scenario, stage, order, sample);
    }
}

static bool goes_on(void *context, size_t index, const void *outcome)
{
    (void)context;
    (void)index;
    return !((const struct mq_sample *)outcome)->trouble.message[0];
}

bool mq_sampler_take(const struct mq_sampler *sampler, const struct mq_sample_order *orders,
                     size_t count, struct mq_sample *samples, struct mq_error *error)
{
    mq_interrupt_catch();
    memset(samples, 0, count * sizeof *samples);
    struct batch batch = {sampler, orders};
    struct mq_forks forks = {.count = count,
                             .jobs = sampler->target ? 1 : 0,
                             .work = take_one,
                             .ended = goes_on,
                             .context = &batch,
                             .outcomes = samples,
                             .outcome_bytes = sizeof *samples};
    bool ok = mq_forks_run(&forks, error);
    for (size_t i = 0; ok && i < count; i++) {
        ok = !samples[i].trouble.message[0] || MQ_FAIL(error, "%s", samples[i].trouble.message);
    }
    return (!mq_interrupted || MQ_FAIL(error, MQ_INTERRUPTED)) && ok;
}

#define MEDIAN(field)                                                                              \
    for (size_t each = 0; each < count; each++) {                                                  \
        values[each] = (double)samples[each].field;                                                \
    }                                                                                              \
    median->field = (__typeof__(median->field))mq_median(values, count)

void mq_sample_median(const struct mq_sample *samples, size_t count, struct mq_sample *median)
{
    double *values = mq_alloc(count * sizeof *values);
    *median = (struct mq_sample){0};
    MEDIAN(per_s);
    MEDIAN(sender_per_s);
    MEDIAN(sent);
    MEDIAN(clients_cpu_ns);
    MEDIAN(broker_cpu_ns);
    for (size_t i = 0; i < MQ_SPREAD_POINTS; i++) {
        MEDIAN(latency.at_ns[i]);
        MEDIAN(confirm_gap.at_ns[i]);
    }
    for (size_t i = 0; i < MQ_LONG_GAPS; i++) {
        MEDIAN(long_gaps_ns[i]);
    }
    free(values);
}
