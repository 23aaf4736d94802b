/* sample.h: one simulation of a plan, and what it found. Both cross from one process to another, so
 * they hold no pointers. */
#ifndef MQ_PLAN_SAMPLE_H
#define MQ_PLAN_SAMPLE_H

#include "broker/base/error.h"

enum { MQ_CONSUMER_SUSPECTS = 16 };

/* What might hold a system back. */
enum mq_suspect {
    MQ_SUSPECT_NONE,
    MQ_SUSPECT_CONSUMERS, /* one for each of the first clients that work on what they receive */
    MQ_SUSPECT_BROKER_CPU = MQ_SUSPECT_CONSUMERS + MQ_CONSUMER_SUSPECTS,
    MQ_SUSPECT_DISK_SYNC,
    MQ_SUSPECT_DISK_BANDWIDTH,
    MQ_SUSPECT_LINK,
    MQ_SUSPECT_CLIENT_CPU,
    MQ_SUSPECT_WINDOW,
    MQ_SUSPECT_PREFETCH,
    MQ_SUSPECT_ROUND_TRIP,
    MQ_SUSPECTS,
};

enum mq_plan_figure {
    MQ_PLAN_STRAIN, /* a figure over its bound, for the expectation nearest to failing or beyond */
    MQ_PLAN_SENT_PER_S,
    MQ_PLAN_MEAN_NS,
    MQ_PLAN_P50_NS,
    MQ_PLAN_P99_NS,
    MQ_PLAN_BACKLOG, /* the peaks start here */
    MQ_PLAN_MEMORY_BYTES,
    MQ_PLAN_DISK_BYTES,
    MQ_PLAN_CATCH_UP_NS,
    MQ_PLAN_FIGURES,
};

struct mq_plan_job {
    double values[2]; /* by axis */
    uint64_t seed;
    /* An experiment runs to its end with `relieved` twice as fast, and its strain is that of the
     * expectation `focus`. */
    bool is_experiment;
    enum mq_suspect relieved;
    uint32_t focus;
};

struct mq_plan_sample {
    bool held;
    bool ended_early;      /* it could no longer hold; its figures are infinite */
    bool broke;            /* a guarantee, or the broker */
    bool had_outage;       /* the catch-up is from an outage, and not from the last send */
    bool was_behind;       /* when the senders stopped */
    bool is_unwitnessed;   /* it met every bound, but a situation did not occur */
    uint32_t tightest;     /* the expectation that gave the strain */
    char reason[256];      /* that expectation and its figure, or what else went wrong */
    char timed_client[64]; /* whose latency is given */
    char bound_key[8];     /* its highest expected latency: p99, mean, ...; or empty */
    double bound_ns;
    double figures[MQ_PLAN_FIGURES]; /* NaN where there is none */
    struct mq_plan_use {
        bool is_present;
        char name[64]; /* the client, or the busiest broker or link; may be empty */
        double share;  /* of the time that it was busy; NaN if that means nothing */
    } uses[MQ_SUSPECTS];
    struct mq_error trouble; /* why it could not be run at all, or empty */
};

#endif
