/* probes.h: the short runs by which a broker is measured. Each leans on another of its costs. */
#ifndef MQ_PROBES_H
#define MQ_PROBES_H

#include "cli/progress.h"
#include "cli/sample.h"

enum mq_probe_name {
    MQ_PROBE_STREAM,
    MQ_PROBE_PING,
    MQ_PROBE_NARROW,
    MQ_PROBE_MEDIUM,
    MQ_PROBE_LARGE,
    MQ_PROBE_UNACKED,
    MQ_PROBE_FAN_OUT,
    MQ_PROBE_TRICKLE,
    MQ_PROBE_CROWD,
    MQ_PROBE_STORED_PING,
    MQ_PROBE_STORED_STREAM,
    MQ_PROBE_STORED_CROWD,
    MQ_PROBE_STORED_NARROW,
    MQ_PROBE_STORED_LARGE,
    MQ_PROBE_IDLE,
    MQ_PROBE_LOADED,
    MQ_PROBE_STORED_LOADED,
    MQ_PROBES,
};

struct mq_probe {
    const char *about, *settings;
    bool stored;
    int simulated; /* messages from each sender, which are enough to show its speed in simulation */
    /* Unless 0, it sends at this share of the peak of another probe, and its latency counts. */
    double load;
    enum mq_probe_name peak;
};

extern const struct mq_probe mq_probes[MQ_PROBES];

struct mq_probing {
    struct mq_sample_order orders[MQ_PROBES];
    struct mq_sample measured[MQ_PROBES]; /* the medians of several rounds */
    size_t rounds;
};

/* Takes rounds of all probes for about that long, and two at least. Needs mq_probing_fini in any
 * case. */
bool mq_probing_run(struct mq_probing *probing, const struct mq_sampler *sampler,
                    enum mq_protocol protocol, int64_t for_ns, struct mq_progress *progress,
                    struct mq_error *error);
void mq_probing_fini(struct mq_probing *probing);

#endif
