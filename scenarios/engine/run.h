/* run.h: plays a scenario on a target, and records its history.
 *
 * The clients that start at 0s connect and subscribe; then the scenario's clock starts. When the
 * senders and the timeline are done the run drains, and what is left in the queues is swept out. */
#ifndef MQ_ENGINE_RUN_H
#define MQ_ENGINE_RUN_H

#include "conformance/client/recorder.h"
#include "conformance/result.h"
#include "scenarios/engine/target.h"

enum mq_phase { MQ_CONNECTING, MQ_PLAYING, MQ_LEAVING, MQ_SWEEPING, MQ_FINISHED };

struct mq_broker_state {
    bool running;
    unsigned halts;  /* faults that keep it down */
    unsigned blocks; /* faults that keep clients from connecting */
    bool lost;       /* a fault has taken it away for good */
};

struct mq_store_state {
    uint32_t server; /* the broker that has it, or had it last */
    bool is_served, was_served, has_standbys;
    int64_t unserved_ns; /* when its last outage began */
    uint32_t outage;     /* the row that is still open, or 0 */
};

struct mq_run {
    const struct mq_scenario *scenario;
    struct mq_target *target;
    struct mq_env *env; /* the harness's */
    uint64_t seed;
    struct mq_recording recording;
    char prefix[40]; /* of every name, on a foreign broker */
    bool has_met_broker;
    enum mq_phase phase;
    bool has_played; /* the scenario's clock has started */

    struct mq_actor *actors; /* by row of clients */
    struct mq_broker_state *brokers;
    struct mq_store_state *stores; /* by primary */
    struct mq_timeline *timeline;
    struct mq_drain *drain;
    struct mq_sweep *sweep;
    struct mq_atlas atlas;
    struct mq_timer warm_up; /* of a network, before the clock starts */

    uint32_t unready_count; /* clients, and stores of a network, that the clock waits for */
    int64_t progress_ns;    /* something useful was last done, or is planned for then */
    int64_t due_ns;         /* when the last delayed message falls due */
    int64_t busy_ns, longest_work_ns; /* when the work in hand ends, and the most one piece took */
    struct mq_error last_complaint;   /* why a connection last failed */
    int64_t last_complaint_ns;
    bool was_refused;                      /* some call has been */
    const char *lost_broker;               /* of a store that has no broker left, or NULL */
    struct mq_error trouble, broker_death; /* empty if none */
    MQ_ARRAY(char *) notes;
};

/* Run the target's loop next, until it is told to finish. */
struct mq_run *mq_run_start(const struct mq_scenario *scenario, struct mq_target *target,
                            uint64_t seed);

/* The result borrows from the run and the scenario. */
void mq_run_judge(struct mq_run *run, struct mq_result *result);

/* Closes whatever is still open, so the target must still be there. */
void mq_run_free(struct mq_run *run);

/* Ends the run without a conclusion, after cleaning up on a foreign broker if `tidily`. */
void mq_run_abandon(struct mq_run *run, bool tidily, const char *format, ...) MQ_PRINTF(3);

/* How much of what the scenario plans has been done, from 0 to 1. */
double mq_run_share_done(const struct mq_run *run);

/* The rest is for the run's own parts. */
void mq_run_client_ready(struct mq_run *run);
void mq_run_finish(struct mq_run *run);
void mq_run_note(struct mq_run *run, char *note); /* takes it over, and drops a repeat */

/* Says why a connection has just failed. */
void mq_run_complain(struct mq_run *run, const char *format, ...) MQ_PRINTF(2);

/* Opens or closes an outage of the broker's store, unless another broker has that. */
void mq_run_set_outage(struct mq_run *run, uint32_t broker, bool down);

/* Starts the broker unless it is running, or some fault keeps it down. */
void mq_run_revive(struct mq_run *run, uint32_t broker);

static inline struct mq_history *mq_run_history(struct mq_run *run)
{
    return &run->recording.history;
}

static inline int64_t mq_run_now_ns(const struct mq_run *run)
{
    return mq_env_now_ns(run->env);
}

static inline void mq_run_progress(struct mq_run *run, int64_t until_ns)
{
    run->progress_ns = MQ_MAX(run->progress_ns, until_ns);
}

/* A message has been confirmed, or an application is done with one. */
static inline void mq_run_work_done(struct mq_run *run)
{
    run->recording.history.work_end_ns = mq_run_now_ns(run);
}

#endif
