#include "cli/probes.h"

#include <uv.h>

#include "cli/installation.h"

enum { ROUNDS_MAX = 64, PLANNED_RUNS = 10 * MQ_PROBES };

const struct mq_probe mq_probes[MQ_PROBES] = {
    [MQ_PROBE_STREAM] = {"a stream", "size=100B", .simulated = 3000},
    [MQ_PROBE_PING] = {"one at a time", "window=1", .simulated = 200},
    [MQ_PROBE_NARROW] = {"ten at a time", "window=10 prefetch=10", .simulated = 1000},
    [MQ_PROBE_MEDIUM] = {"4 KiB", "size=4KiB window=50 prefetch=50", .simulated = 1000},
    [MQ_PROBE_LARGE] = {"64 KiB", "size=64KiB window=16 prefetch=16", .simulated = 200},
    [MQ_PROBE_UNACKED] = {"no acks", "ack=immediate window=200", .simulated = 4000},
    [MQ_PROBE_FAN_OUT] = {"8 subscribers", "to=topic/probe receivers=8 window=20 ack=immediate",
                          .simulated = 500},
    [MQ_PROBE_TRICKLE] = {"12 subscribers, singly",
                          "to=topic/probe receivers=12 window=1 size=2KiB", .simulated = 80},
    [MQ_PROBE_CROWD] = {"8 senders", "senders=8 receivers=2 window=2", .simulated = 150},
    [MQ_PROBE_STORED_PING] = {"stored, one at a time", "window=1 ack=auto", true, 300},
    [MQ_PROBE_STORED_STREAM] = {"stored, a stream", "size=100B", true, 3000},
    [MQ_PROBE_STORED_CROWD] = {"stored, 12 senders", "senders=12 receivers=2 window=1 size=1KiB",
                               true, 100},
    [MQ_PROBE_STORED_NARROW] = {"stored, five at a time", "window=5 prefetch=5", true, 600},
    [MQ_PROBE_STORED_LARGE] = {"stored, 32 KiB", "size=32KiB window=24 prefetch=24", true, 300},
    [MQ_PROBE_IDLE] = {"nearly idle", "window=10", false, 300, 0.2, MQ_PROBE_PING},
    [MQ_PROBE_LOADED] = {"loaded", "arrivals=poisson", false, 3000, 0.6, MQ_PROBE_STREAM},
    [MQ_PROBE_STORED_LOADED] = {"stored, loaded", "arrivals=poisson", true, 3000, 0.6,
                                MQ_PROBE_STORED_STREAM},
};

/* A protocol is probed with what it has. The simulation plays the same, so the costs come out
 * alike. */
static void compose(struct mq_buffer *settings, const struct mq_probe *probe,
                    enum mq_protocol protocol, int64_t for_ns)
{
    const char *stored = probe->stored ? "true" : "false";
    settings->size = 0;
    mq_buffer_printf(settings, "protocol=%s for=%lldns persistent=%s %s",
                     mq_protocol_names[protocol], (long long)for_ns, stored, probe->settings);
    if (protocol == MQ_PROTOCOL_MQTT) {
        /* Only QoS 1 is confirmed, and only a session makes a broker store. */
        mq_buffer_printf(settings, " to=topic/probe persistent=true durable=%s", stored);
    } else if (protocol == MQ_PROTOCOL_REST) {
        mq_buffer_add_text(settings, " ack=immediate");
    }
}

bool mq_probing_run(struct mq_probing *probing, const struct mq_sampler *sampler,
                    enum mq_protocol protocol, int64_t for_ns, struct mq_progress *progress,
                    struct mq_error *error)
{
    struct mq_sample(*samples)[ROUNDS_MAX] = mq_alloc(MQ_PROBES * sizeof *samples);
    char *path = mq_installation_path("share/scenarios/templates/probe.yaml");
    int64_t began_ns = (int64_t)uv_hrtime();
    int64_t spent_ns = 0;
    bool ok = true;
    *probing = (struct mq_probing){.orders[0].path = path};
    for (size_t round = 0;
         ok && round < ROUNDS_MAX && (round < 2 || spent_ns + spent_ns / (int64_t)round < for_ns);
         round++) {
        for (size_t i = 0; ok && i < MQ_PROBES; i++) {
            const struct mq_probe *probe = &mq_probes[i];
            struct mq_sample_order *order = &probing->orders[i];
            order->path = path;
            order->seed = round + 1;
            compose(&order->settings, probe, protocol, for_ns / PLANNED_RUNS);
            if (probe->load > 0) {
                mq_buffer_printf(&order->settings, " rate=%.3f/s",
                                 probe->load * probing->measured[probe->peak].sender_per_s);
            }
            if (mq_progress_due(progress)) {
                mq_progress_draw(progress, MQ_MIN((double)spent_ns / (double)for_ns, 1),
                                 "measuring: %s", probe->about);
            }
            ok = mq_sampler_take(sampler, order, 1, &samples[i][round], error) ||
                 MQ_FAIL(error, "in the probe '%s': %s", probe->about, error->message);
            /* The first round warms up a broker that outlasts it. */
            size_t first = round && sampler->target->where == MQ_ON_URL;
            mq_sample_median(&samples[i][first], round + 1 - first, &probing->measured[i]);
            spent_ns = (int64_t)uv_hrtime() - began_ns;
        }
        probing->rounds++;
    }
    free(samples);
    return ok;
}

void mq_probing_fini(struct mq_probing *probing)
{
    free((char *)probing->orders[0].path);
    for (size_t i = 0; i < MQ_PROBES; i++) {
        mq_buffer_fini(&probing->orders[i].settings);
    }
}
