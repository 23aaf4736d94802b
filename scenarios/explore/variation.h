/* variation.h: a scenario's tree while one seed rewrites it. */
#ifndef MQ_EXPLORE_VARIATION_H
#define MQ_EXPLORE_VARIATION_H

#include <math.h>

#include "scenarios/engine/scenario.h"

enum { MQ_VARIED_INSTANCES_MAX = 8 };

struct mq_variation {
    const struct mq_scenario *scenario;
    struct mq_document document;
    struct mq_node *root, *timeline;
    struct mq_random random;
    double scale;    /* of message counts, and so of the times at which things happen */
    int64_t span_us; /* about how long messages keep moving */
    bool sends_onward;
};

/* Comes last, since it aims at the clients and the span that the rest has left. */
void mq_vary_timeline(struct mq_variation *variation);

static inline uint32_t mq_varied_instances(const struct mq_client_plan *client)
{
    return MQ_MIN(client->rows.count, MQ_VARIED_INSTANCES_MAX);
}

static inline int64_t mq_varied_us(const struct mq_variation *variation, int64_t time_ns)
{
    return llround((double)time_ns * variation->scale / 1e3);
}

static inline void mq_vary_time(struct mq_variation *variation, struct mq_node *map,
                                const char *key, int64_t time_us)
{
    bool in_ms = time_us % 1000 == 0;
    mq_document_set(&variation->document, map, key, "%lld%s",
                    (long long)(in_ms ? time_us / 1000 : time_us), in_ms ? "ms" : "us");
}

#endif
