#include "cli/probes.h"

#include "cli/installation.h"

/* A probe sends for this part of a calibration's time, which leaves room for about four rounds. */
enum { PARTS = 12 * MQ_PROBES };

const struct mq_probe mq_probes[MQ_PROBES] = {
    [MQ_PROBE_STREAM] = {"a stream", "", .shows_stalls = true, 3000},
    [MQ_PROBE_PING] = {"one at a time", "window=1", .shows_stalls = true, 200},
    [MQ_PROBE_NARROW] = {"ten at a time", "window=10 prefetch=10", .shows_stalls = true, 1000},
    [MQ_PROBE_MEDIUM] = {"4 KiB", "window=25", .simulated = 1000, .size_kib = 4},
    [MQ_PROBE_LARGE] = {"64 KiB", "window=4", .simulated = 200, .size_kib = 64},
    [MQ_PROBE_UNACKED] = {"no acks", "ack=immediate window=200", .shows_stalls = true, 4000},
    [MQ_PROBE_FAN_OUT] = {"8 subscribers", "to=topic/probe receivers=8 window=20 ack=immediate",
                          .simulated = 500},
    [MQ_PROBE_TRICKLE] = {"12 subscribers, singly", "to=topic/probe receivers=12 window=1",
                          .simulated = 80, .size_kib = 2},
    [MQ_PROBE_CROWD] = {"8 senders", "senders=8 receivers=2 window=2", .shows_stalls = true, 150},
    [MQ_PROBE_STORED_PING] = {"stored, one at a time", "window=1 ack=auto", true, .simulated = 300},
    [MQ_PROBE_STORED_STREAM] = {"stored, a stream", "", true, .simulated = 3000},
    [MQ_PROBE_STORED_CROWD] = {"stored, 12 senders", "senders=12 receivers=2 window=1", true,
                               .simulated = 100, .size_kib = 1},
    [MQ_PROBE_STORED_NARROW] = {"stored, five at a time", "window=5 prefetch=5", true,
                                .simulated = 600, .size_kib = 6},
    [MQ_PROBE_STORED_LARGE] = {"stored, 32 KiB", "window=24 prefetch=24", true, .simulated = 300,
                               .size_kib = 32},
    [MQ_PROBE_IDLE] = {"nearly idle", "window=10", .simulated = 300, 0.2, MQ_PROBE_PING},
    [MQ_PROBE_LOADED] = {"loaded", "arrivals=poisson", .shows_stalls = true, 3000, 0.66,
                         MQ_PROBE_STREAM},
    [MQ_PROBE_CROWD_LOADED] = {"8 senders, loaded",
                               "senders=8 receivers=2 window=2 arrivals=poisson",
                               .shows_stalls = true, 150, 0.66, MQ_PROBE_CROWD},
    [MQ_PROBE_STORED_LOADED] = {"stored, loaded", "arrivals=poisson", true, .simulated = 3000, 0.6,
                                MQ_PROBE_STORED_STREAM},
};

static void note_stalls(struct mq_probing *probing, const struct mq_sample *sample)
{
    for (size_t i = 0; i < MQ_LONG_GAPS; i++) {
        MQ_PUSH(probing->stalls_ns) = sample->long_gaps_ns[i];
    }
    probing->watched_ns += 1e9 * sample->sent / sample->per_s;
}

/* A protocol is probed with what it has. The simulation plays the same, so the costs come out
 * alike. */
static void compose(struct mq_buffer *settings, const struct mq_probe *probe,
                    enum mq_protocol protocol, int64_t for_ns)
{
    const char *stored = probe->stored ? "true" : "false";
    settings->size = 0;
    mq_buffer_printf(settings, "protocol=%s for=%lldns persistent=%s%s%s",
                     mq_protocol_names[protocol], (long long)for_ns, stored,
                     *probe->settings ? " " : "", probe->settings);
    if (probe->size_kib) {
        mq_buffer_printf(settings, " size=%dKiB", probe->size_kib);
    }
    if (protocol == MQ_PROTOCOL_MQTT) {
        /* Only QoS 1 is confirmed, and only a session makes a broker store. */
        mq_buffer_printf(settings, " to=topic/probe persistent=true durable=%s", stored);
    } else if (protocol == MQ_PROTOCOL_REST) {
        mq_buffer_add_text(settings, " ack=immediate");
    }
}

void mq_probing_init(struct mq_probing *probing, const struct mq_sampler *sampler,
                     enum mq_protocol protocol, int64_t for_ns)
{
    char *path = mq_installation_path("share/scenarios/templates/probe.yaml");
    *probing =
        (struct mq_probing){.sampler = sampler, .protocol = protocol, .probe_ns = for_ns / PARTS};
    for (size_t i = 0; i < MQ_PROBES; i++) {
        probing->orders[i].path = path;
    }
}

/* On a busy machine one stall can swallow a short probe, which is then taken again for longer. */
static bool take(struct mq_probing *probing, size_t index, struct mq_sample *sample,
                 struct mq_error *error)
{
    const struct mq_probe *probe = &mq_probes[index];
    struct mq_sample_order *order = &probing->orders[index];
    for (int64_t for_ns = probing->probe_ns;; for_ns *= 4) {
        compose(&order->settings, probe, probing->protocol, for_ns);
        if (probe->load > 0) {
            mq_buffer_printf(&order->settings, " rate=%.3f/s",
                             probe->load * probing->measured[probe->peak].sender_per_s);
        }
        bool ok = mq_sampler_take(probing->sampler, order, 1, sample, error);
        if (ok || for_ns > 2 * MQ_SECOND || strcmp(error->message, MQ_NOTHING_RECEIVED) != 0) {
            return ok;
        }
    }
}

bool mq_probing_step(struct mq_probing *probing, struct mq_error *error)
{
    size_t round = probing->steps / MQ_PROBES;
    size_t i = probing->steps++ % MQ_PROBES;
    const struct mq_probe *probe = &mq_probes[i];
    struct mq_sample_order *order = &probing->orders[i];
    struct mq_sample sample;
    bool is_foreign = probing->sampler->target->where == MQ_ON_URL;
    order->seed = round + 1;
    /* Other brokers make a new queue's files and threads as its first messages come. */
    order->settle_ns = is_foreign ? probing->probe_ns / 3 : 0;
    if (!take(probing, i, &sample, error)) {
        return MQ_FAIL(error, "in the probe '%s': %s", probe->about, error->message);
    }
    /* The first round only warms up a broker that outlasts it. */
    if (round == 0 && is_foreign) {
        probing->measured[i] = sample;
        return true;
    }
    if (probe->shows_stalls) {
        note_stalls(probing, &sample);
    }
    MQ_PUSH(probing->taken[i]) = sample;
    mq_sample_median(probing->taken[i].items, probing->taken[i].count, &probing->measured[i]);
    return true;
}

void mq_probing_fini(struct mq_probing *probing)
{
    free((char *)probing->orders[0].path);
    MQ_RELEASE(probing->stalls_ns);
    for (size_t i = 0; i < MQ_PROBES; i++) {
        mq_buffer_fini(&probing->orders[i].settings);
        MQ_RELEASE(probing->taken[i]);
    }
}
