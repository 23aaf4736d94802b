/* workload.h: a workload file of the OpenMessaging Benchmark, and the scenario that it stands for.
 * docs/openmessaging.md gives the meaning of each key. */
#ifndef MQ_ENGINE_WORKLOAD_H
#define MQ_ENGINE_WORKLOAD_H

#include "conformance/result.h"
#include "scenarios/engine/load.h"

enum mq_keying { MQ_NO_KEY, MQ_KEY_ROUND_ROBIN, MQ_RANDOM_NANO };

/* The benchmark's key distributors draw from this many. */
enum { MQ_WORKLOAD_KEYS = 10000 };

struct mq_workload {
    const char *path;
    const struct mq_node *file; /* as written */
    struct mq_node *root;       /* of the scenario; its `params` are the keys, after --set */

    const char *name, *payload_file, *protocol;
    int64_t topics, partitions, subscriptions, producers, consumers, size_bytes, pool_size;
    enum mq_keying keying;
    bool randomized;
    double random_share, drain_share;
    double asked_rate, rate; /* of all producers together; `rate` is infinite for the maximum */

    /* The phases, in order, and the backlog that the second builds. */
    int64_t warmup_ns, backlog_ns, test_ns;
    double backlog_bytes;
    int64_t written_ns;          /* how long they take before `duration` scales them */
    int64_t duration_ns, p99_ns; /* 0 if not given */
};

/* Whether the document has no `clients`, and some key that only a workload has. */
bool mq_is_workload(const struct mq_node *file);

/* The scenario's document, with its parameters filled in, or NULL. What the scenario language
 * cannot say goes straight into the loader's scenario. */
struct mq_node *mq_workload_translate(struct mq_loader *loader, const struct mq_node *file,
                                      const char *path, const char *const *settings,
                                      size_t setting_count);

/* A workload's producers stop on time, so a run can pass without having kept up. This notes it. */
void mq_workload_note_shortfall(const struct mq_scenario *scenario, struct mq_result *result);

/* The rest is for the translation's own parts. */
bool mq_workload_read(struct mq_loader *loader, struct mq_workload *workload,
                      const char *const *settings, size_t setting_count);

/* Where the key got its value, for an error to point at. */
const struct mq_node *mq_workload_key(const struct mq_workload *workload, const char *key);

/* Tells in the scenario's notes what does not apply, or applies in another way. */
void mq_workload_explain(struct mq_scenario *scenario, const struct mq_workload *workload);
void mq_workload_load_payload(struct mq_scenario *scenario, const struct mq_workload *workload);
void mq_workload_note(struct mq_scenario *scenario, char *note); /* takes it over */

static inline int64_t mq_workload_length_ns(const struct mq_workload *workload)
{
    return workload->warmup_ns + workload->backlog_ns + workload->test_ns;
}

#endif
