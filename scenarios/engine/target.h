/* target.h: where a scenario runs: the brokers, the clients' environments, and the faults that can
 * be done to them. */
#ifndef MQ_ENGINE_TARGET_H
#define MQ_ENGINE_TARGET_H

#include "scenarios/engine/profile.h"
#include "scenarios/engine/scenario.h"

/* Why a run ends that the user has stopped. */
#define MQ_INTERRUPTED "the run was interrupted"

/* Whoever plays on a target: a scenario's run, or a conformance suite. */
struct mq_director {
    void *context;
    /* `failure` is NULL if the process ended as it was told to. Of a foreign broker, it says which
     * command to stop or start it has failed. */
    void (*exited)(void *context, uint32_t broker, const char *failure);
    /* From targets that can see what a broker is doing. May be NULL. */
    void (*reached)(void *context, uint32_t broker, enum mq_moment moment);
    void (*interrupted)(void *context, bool may_tidy);
    /* One of our brokers has got its store and listens, or has stepped down without exiting. One
     * that hangs may learn only much later that another has taken over. May be NULL. */
    void (*serving)(void *context, uint32_t broker, bool serves);
};

/* As the other end sees it. */
static inline enum mq_direction mq_direction_reverse(enum mq_direction direction)
{
    return direction == MQ_BOTH_WAYS ? direction
           : direction == MQ_INBOUND ? MQ_OUTBOUND
                                     : MQ_INBOUND;
}

/* A broker, or one client. */
struct mq_victim {
    uint32_t client; /* a row of the history's clients; 0 for a broker */
    uint32_t broker;
};

struct mq_target {
    const char *name;
    bool is_foreign; /* somebody else's broker: we neither start it nor know its settings */
    bool cuts_power; /* a broker's power cut is a real one, and not just a kill */
    bool in_outage;  /* a foreign broker is being stopped or started, which takes what it takes */
    uint64_t run_id; /* stamped on every message */
    int64_t clock_error_ns;
    /* Of the worst route between linked brokers, where the scenario cannot tell; otherwise 0. */
    int64_t link_latency_ns;
    double link_s_per_byte;
    int64_t quiet_ns;    /* without arrivals, after which a broker has nothing more to give */
    int64_t patience_ns; /* without progress, after which we give up */
    /* By broker and protocol. A foreign broker has its one URL in every place. */
    struct mq_url (*urls)[MQ_PROTOCOL_COUNT];
    const struct mq_broker_profiles *profiles; /* one of which may describe a foreign broker */
    struct mq_tap *tap;                        /* watches the clients' traffic; may be NULL */
    struct mq_director director;               /* set by whoever plays */

    /* Row 0 is the harness's own, which no fault touches. */
    struct mq_env *(*env)(struct mq_target *target, uint32_t client);

    /* False if it cannot do that fault. `*remark` may say why, or how it does it instead. */
    bool (*can)(const struct mq_target *target, const struct mq_fault_plan *fault,
                const char **remark);

    /* A foreign broker is running to begin with. Whenever a broker's process is gone, for any
     * reason, the target calls `exited`, possibly before returning. A power cut also applies to a
     * broker that is not running. */
    void (*start_broker)(struct mq_target *target, uint32_t broker);
    void (*halt_broker)(struct mq_target *target, uint32_t broker, const struct mq_fault_plan *how);

    /* Both nest. */
    void (*isolate)(struct mq_target *target, struct mq_victim victim, enum mq_direction direction,
                    bool on);
    void (*pause)(struct mq_target *target, struct mq_victim victim, bool on);

    /* These are NULL where `can` says no. `slow` is given the worst of the faults in force. */
    void (*slow)(struct mq_target *target, struct mq_victim victim, int64_t latency_ns,
                 double bandwidth);
    void (*partition)(struct mq_target *target, const struct mq_fault_plan *sides, bool on);
    void (*fill_disk)(struct mq_target *target, uint32_t broker, bool on);
    /* A broker that stops over a failed sync has done right, and exits without a failure. */
    void (*fail_syncs)(struct mq_target *target, uint32_t broker, bool on);
    void (*shift_clock)(struct mq_target *target, struct mq_victim victim, int64_t by_ns);

    /* The run is over. */
    void (*finish)(struct mq_target *target);
};

#endif
