/* probes.h: the short runs by which a broker is measured. Each leans on another of its costs. */
#ifndef MQ_PROBES_H
#define MQ_PROBES_H

#include "cli/sample.h"
#include "conformance/measure/figures.h"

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
    MQ_PROBE_CROWD_LOADED,
    MQ_PROBE_STORED_LOADED,
    MQ_PROBES,
};

struct mq_probe {
    const char *about, *settings;
    bool stored, shows_stalls;
    int simulated; /* messages from each sender, which are enough to show its speed in simulation */
    /* Unless 0, it sends at this share of the peak of another probe, and its latency counts. */
    double load;
    enum mq_probe_name peak;
    int size_kib; /* of its messages; 0 for small ones */
};

extern const struct mq_probe mq_probes[MQ_PROBES];

struct mq_probing {
    const struct mq_sampler *sampler;
    enum mq_protocol protocol;
    int64_t probe_ns; /* for which each sends */
    size_t steps;     /* taken so far; each MQ_PROBES of them are a round */
    struct mq_sample_order orders[MQ_PROBES];
    MQ_ARRAY(struct mq_sample) taken[MQ_PROBES];
    struct mq_sample measured[MQ_PROBES]; /* the medians of those */
    /* The long gaps of the probes that show stalls, and the time that those took. */
    mq_times stalls_ns;
    double watched_ns;
};

enum { MQ_PROBE_STEPS_MIN = 2 * MQ_PROBES };

/* `for_ns` is how long a whole calibration may take. */
void mq_probing_init(struct mq_probing *probing, const struct mq_sampler *sampler,
                     enum mq_protocol protocol, int64_t for_ns);

/* Runs the next probe. */
bool mq_probing_step(struct mq_probing *probing, struct mq_error *error);
void mq_probing_fini(struct mq_probing *probing);

#endif
