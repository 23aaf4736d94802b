/* Least squares on logarithms, from a first guess that also holds whatever the probes cannot tell
 * apart. Going through the simulation lets the costs make up for what the model leaves out. */
#include "cli/cost_fit.h"

#include <cminpack-1/cminpack.h>
#include <math.h>
#include <uv.h>

/* Clients store nothing, so the last of their times is no unknown. */
enum {
    BROKER,
    CLIENTS = MQ_PROCESSOR_TIMES,
    ROUND_TRIP = CLIENTS + MQ_PROCESSOR_TIMES - 1,
    SYNC,
    HOLD,
    BATCH,
    CONNECTION_BATCH,
    DISK,
    LINK,
    UNKNOWNS
};
enum { TAIL_SEEDS = 6, FIGURES = 4, RESIDUALS = FIGURES * MQ_PROBES + UNKNOWNS };

/* MINPACK steps in proportion to a value, so each logarithm is shifted by this. */
#define SHIFT 10.0

#define GUESS_WEIGHT 0.03

#define SMOOTHING 50

struct fit {
    const struct mq_probing *probing;
    struct mq_costs guess;
    struct mq_sample_order orders[MQ_PROBES];
    int64_t began_ns, for_ns;
    double least_error;
    struct mq_costs *best;
    struct mq_sample *best_samples;
    struct mq_progress *progress;
    struct mq_error *error;
    bool failed;
};

static double size_bytes(enum mq_probe_name probe)
{
    return 1024.0 * mq_probes[probe].size_kib;
}

static void guess_processor(struct mq_processor_costs *costs, double small_ns, double large_ns,
                            double ping_ns)
{
    *costs = (struct mq_processor_costs){
        .message_ns = llround(small_ns * 0.25),
        .delivery_ns = llround(small_ns * 0.25),
        .frame_ns = llround(small_ns * 0.06),
        .kib_ns = llround(MQ_MAX(large_ns - small_ns, large_ns / 2) /
                          (2 * mq_probes[MQ_PROBE_LARGE].size_kib)),
        .read_ns = llround(MQ_MIN(ping_ns / 50, 10e3)),
        .write_ns = llround(MQ_MIN(ping_ns / 16, 20e3)),
        .wake_ns = llround(MQ_MIN(ping_ns / 4, 60e3)),
        .cold_wake_ns = llround(MQ_MIN(ping_ns / 2, 120e3)),
    };
}

static void guess_costs(const struct mq_sample *measured, struct mq_costs *costs)
{
    const struct mq_sample *stream = &measured[MQ_PROBE_STREAM];
    const struct mq_sample *large = &measured[MQ_PROBE_LARGE];
    double ping_ns = 1e9 / measured[MQ_PROBE_PING].sender_per_s;
    double stored_ping_ns = 1e9 / measured[MQ_PROBE_STORED_PING].sender_per_s;
    /* A window of a hundred hides all but a hundredth of the round trip. */
    double stream_ns =
        MQ_MAX(1e9 / stream->sender_per_s - ping_ns / 100, stream->clients_cpu_ns / 2);
    bool sees_broker = stream->broker_cpu_ns > 0;
    guess_processor(&costs->clients, stream->clients_cpu_ns, large->clients_cpu_ns,
                    measured[MQ_PROBE_PING].clients_cpu_ns * 2);
    guess_processor(&costs->broker, sees_broker ? stream->broker_cpu_ns : stream_ns,
                    sees_broker ? large->broker_cpu_ns : 0.7e9 / large->sender_per_s, ping_ns);
    costs->broker.stored_ns = costs->broker.message_ns;
    costs->round_trip_ns = llround(MQ_MAX(ping_ns / 10, ping_ns - 250e3));

    const struct mq_spread *gap = &measured[MQ_PROBE_STORED_PING].confirm_gap;
    for (size_t i = 0; i < MQ_SPREAD_POINTS; i++) {
        costs->sync.at_ns[i] =
            MQ_MAX(gap->at_ns[i] - measured[MQ_PROBE_PING].confirm_gap.at_ns[MQ_SPREAD_P50],
                   gap->at_ns[i] / 10);
    }
    costs->hold_ns = llround((double)costs->sync.at_ns[MQ_SPREAD_P50] * (sees_broker ? 0.9 : 0.1));
    /* A broker that batches freely gains most of its window over one message at a time. */
    double gain = measured[MQ_PROBE_STORED_STREAM].sender_per_s * stored_ping_ns / 1e9;
    costs->connection_batch = gain < 10 ? gain : INFINITY;
    /* Each of the crowd's messages is two changes, and it has twelve in flight. */
    gain = measured[MQ_PROBE_STORED_CROWD].per_s * stored_ping_ns / 1e9;
    costs->batch =
        isinf(costs->connection_batch) ? INFINITY : 2 * MQ_MAX(gain, costs->connection_batch);
    costs->disk_bandwidth =
        2 * measured[MQ_PROBE_STORED_LARGE].sender_per_s * size_bytes(MQ_PROBE_STORED_LARGE);
    costs->link_bandwidth = 3 * large->sender_per_s * size_bytes(MQ_PROBE_LARGE);
}

/* What makes the tails is read off the gaps between confirms. It is too rare to be fitted. */
static void read_unevenness(struct mq_probing *probing, struct mq_costs *costs)
{
    const struct mq_sample *measured = probing->measured;
    const struct mq_spread *ping = &measured[MQ_PROBE_PING].confirm_gap;
    /* A round trip adds up four turns, which halves their unevenness. */
    double jitter =
        2 *
        ((double)ping->at_ns[MQ_SPREAD_P90] / (double)MQ_MAX(ping->at_ns[MQ_SPREAD_P50], 1) - 1);
    costs->broker.jitter = costs->clients.jitter = round(100 * MQ_MIN(jitter, 0.9)) / 100;

    mq_times_sort(&probing->stalls_ns);
    costs->broker.stall = mq_sample_spread(&probing->stalls_ns);
    costs->broker.stall_every_ns =
        llround(MQ_MAX(probing->watched_ns / (double)probing->stalls_ns.count, 1e5));

    /* This probe fills a few files, and so has as many long gaps. */
    const struct mq_sample *filling = &measured[MQ_PROBE_STORED_NARROW];
    size_t files = (size_t)MQ_MIN(
        filling->sent * size_bytes(MQ_PROBE_STORED_NARROW) / MQ_NEW_FILE_BYTES, MQ_LONG_GAPS);
    costs->new_file_ns = filling->long_gaps_ns[MQ_LONG_GAPS - 1 - files / 2];
}

/* The probes are simulated too briefly to meet a fair share of rare delays, so those are spread
 * out. */
static struct mq_costs smoothed(struct mq_costs costs)
{
    mq_spread_scale(&costs.broker.stall, 1.0 / SMOOTHING);
    costs.broker.stall_every_ns /= SMOOTHING;
    costs.disk_bandwidth =
        1 / (1 / costs.disk_bandwidth + (double)costs.new_file_ns / 1e9 / MQ_NEW_FILE_BYTES);
    costs.new_file_ns = 0;
    return costs;
}

static struct mq_costs costs_at(const struct fit *fit, const double *unknowns)
{
    double factors[UNKNOWNS];
    for (size_t i = 0; i < UNKNOWNS; i++) {
        factors[i] = exp(MQ_MIN(MQ_MAX(unknowns[i] - SHIFT, -5), 5));
    }
    struct mq_costs costs = fit->guess;
    mq_processor_costs_scale(&costs.broker, factors + BROKER);
    double of_clients[MQ_PROCESSOR_TIMES] = {0};
    memcpy(of_clients, factors + CLIENTS, (ROUND_TRIP - CLIENTS) * sizeof *factors);
    mq_processor_costs_scale(&costs.clients, of_clients);
    costs.round_trip_ns = llround((double)costs.round_trip_ns * factors[ROUND_TRIP]);
    mq_spread_scale(&costs.sync, factors[SYNC]);
    costs.hold_ns = llround((double)costs.hold_ns * factors[HOLD]);
    costs.batch = MQ_MAX(costs.batch * factors[BATCH], 0.01);
    costs.connection_batch = MQ_MAX(costs.connection_batch * factors[CONNECTION_BATCH], 0.01);
    costs.disk_bandwidth *= factors[DISK];
    costs.link_bandwidth *= factors[LINK];
    return costs;
}

/* Far misses count for less, or one probe that the model cannot explain would spoil the rest. */
static double miss(double predicted, double measured, double weight)
{
    return predicted > 0 && measured > 0 ? weight * 0.15 * asinh(log(predicted / measured) / 0.15)
                                         : 0;
}

static void compare(const struct mq_probe *probe, const struct mq_sample *predicted,
                    const struct mq_sample *measured, double *residuals)
{
    bool is_paced = probe->load > 0;
    residuals[0] = miss(predicted->per_s, measured->per_s, is_paced ? 0 : 1);
    residuals[1] = miss((double)predicted->latency.at_ns[MQ_SPREAD_P50],
                        (double)measured->latency.at_ns[MQ_SPREAD_P50], is_paced ? 0.8 : 0.2);
    residuals[2] = miss(predicted->clients_cpu_ns, measured->clients_cpu_ns, is_paced ? 0 : 0.25);
    /* The kernel's part of a sync is the broker's CPU time, but the model's disk. */
    residuals[3] = miss(predicted->broker_cpu_ns, measured->broker_cpu_ns,
                        probe->stored || is_paced ? 0 : 0.25);
}

static int evaluate(void *context, int residual_count, int unknown_count, const double *unknowns,
                    double *residuals, int purpose)
{
    struct fit *fit = context;
    struct mq_costs costs = costs_at(fit, unknowns);
    struct mq_costs smooth = smoothed(costs);
    struct mq_sample samples[MQ_PROBES];
    (void)purpose;
    fit->failed = !mq_sampler_take(&(struct mq_sampler){.costs = &smooth}, fit->orders, MQ_PROBES,
                                   samples, fit->error);
    if (fit->failed) {
        return -1;
    }
    for (size_t i = 0; i < MQ_PROBES; i++) {
        compare(&mq_probes[i], &samples[i], &fit->probing->measured[i], residuals + FIGURES * i);
    }
    for (int i = 0; i < unknown_count; i++) {
        residuals[FIGURES * MQ_PROBES + i] = GUESS_WEIGHT * (unknowns[i] - SHIFT);
    }
    double error = enorm(residual_count, residuals);
    if (error < fit->least_error) {
        fit->least_error = error;
        *fit->best = costs;
        memcpy(fit->best_samples, samples, sizeof samples);
    }
    double share = (double)((int64_t)uv_hrtime() - fit->began_ns) / (double)fit->for_ns;
    if (mq_progress_due(fit->progress)) {
        mq_progress_draw(fit->progress, MQ_MIN(share, 1), "fitting the costs");
    }
    return share < 1 ? 0 : -1;
}

static void minimise(struct fit *fit)
{
    double unknowns[UNKNOWNS];
    double scales[UNKNOWNS];
    double residuals[RESIDUALS];
    double jacobian[RESIDUALS * UNKNOWNS];
    double room[4][UNKNOWNS];
    double long_room[RESIDUALS];
    int pivots[UNKNOWNS];
    int evaluations = 0;
    for (size_t i = 0; i < UNKNOWNS; i++) {
        unknowns[i] = SHIFT;
        scales[i] = 1;
    }
    /* The simulation's own noise can stop it early; steps of another length then get further. */
    static const double steps[] = {0.3, 0.15, 0.5, 0.1};
    int status = 1;
    for (size_t i = 0; status > 0 && i < MQ_COUNT(steps); i++) {
        status = lmdif(evaluate, fit, RESIDUALS, UNKNOWNS, unknowns, residuals, 1e-3, 1e-4, 0,
                       INT_MAX, pow(steps[i] / SHIFT, 2), scales, 2, 0.05, 0, &evaluations,
                       jacobian, RESIDUALS, pivots, room[0], room[1], room[2], room[3], long_room);
    }
}

/* Stalls come in bunches, which do more to the tail than single ones of their length. So the
 * longest are stretched until the loaded probes, played in full, have the p99 that was measured. */
static bool fit_tail(const struct mq_probing *probing, struct mq_costs *costs,
                     struct mq_error *error)
{
    static const enum mq_probe_name loaded[] = {MQ_PROBE_LOADED, MQ_PROBE_CROWD_LOADED};
    double stretch = 1;
    for (size_t i = 0; i < MQ_COUNT(loaded); i++) {
        struct mq_sample_order orders[TAIL_SEEDS];
        struct mq_sample samples[TAIL_SEEDS];
        struct mq_sample median;
        for (size_t seed = 0; seed < TAIL_SEEDS; seed++) {
            orders[seed] = probing->orders[loaded[i]];
            orders[seed].seed = seed + 1;
        }
        if (!mq_sampler_take(&(struct mq_sampler){.costs = costs}, orders, TAIL_SEEDS, samples,
                             error)) {
            return false;
        }
        mq_sample_median(samples, TAIL_SEEDS, &median);
        stretch *= (double)probing->measured[loaded[i]].latency.at_ns[MQ_SPREAD_P99] /
                   (double)MQ_MAX(median.latency.at_ns[MQ_SPREAD_P99], 1);
    }
    stretch = MQ_MIN(MQ_MAX(sqrt(stretch), 0.5), 2.5);
    int64_t *at_ns = costs->broker.stall.at_ns;
    for (size_t i = MQ_SPREAD_P99; i < MQ_SPREAD_POINTS; i++) {
        at_ns[i] = MQ_MAX(llround((double)at_ns[i] * stretch), at_ns[i - 1]);
    }
    return true;
}

bool mq_fit_costs(struct mq_probing *probing, int64_t for_ns, struct mq_costs *costs,
                  struct mq_sample predicted[MQ_PROBES], struct mq_progress *progress,
                  struct mq_error *error)
{
    struct fit fit = {.probing = probing,
                      .guess = *costs,
                      .began_ns = (int64_t)uv_hrtime(),
                      .for_ns = for_ns,
                      .least_error = INFINITY,
                      .best = costs,
                      .best_samples = predicted,
                      .progress = progress,
                      .error = error};
    guess_costs(probing->measured, &fit.guess);
    read_unevenness(probing, &fit.guess);
    for (size_t i = 0; i < MQ_PROBES; i++) {
        fit.orders[i] = (struct mq_sample_order){.path = probing->orders[i].path, .seed = 1};
        mq_buffer_printf(&fit.orders[i].settings, "%.*s for=1h messages=%d",
                         MQ_SHOW(mq_buffer_slice(&probing->orders[i].settings)),
                         mq_probes[i].simulated);
    }
    minimise(&fit);
    for (size_t i = 0; i < MQ_PROBES; i++) {
        mq_buffer_fini(&fit.orders[i].settings);
    }
    return !fit.failed && fit_tail(probing, costs, error);
}
