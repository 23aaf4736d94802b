/* topology.h: the brokers of a generated scenario, and where its clients go. */
#ifndef MQ_TOPOLOGY_H
#define MQ_TOPOLOGY_H

#include "broker/base/buffer.h"
#include "broker/base/random.h"

enum mq_topology { MQ_SINGLE, MQ_FAILOVER, MQ_CHAIN, MQ_HUB, MQ_MESH, MQ_ANY_TOPOLOGY };

extern const char *const mq_topology_names[MQ_ANY_TOPOLOGY + 1]; /* ended by NULL */

struct mq_layout {
    struct mq_random random; /* apart, so that the brokers change nothing else about a seed */
    enum mq_topology topology;
    int count; /* of stores */
    int home;  /* where all receivers go, which more guarantees cover; 0 if they are scattered */
};

void mq_layout_init(struct mq_layout *layout, uint64_t seed, enum mq_topology topology);

/* Appends ", broker: ..." to a client's map, where there is a choice. */
void mq_layout_place(struct mq_layout *layout, bool receives, struct mq_buffer *yaml);

/* Appends the `brokers` section. Each store gets the same settings, given as "key: value, ...". */
void mq_layout_write(struct mq_layout *layout, const char *settings, struct mq_buffer *yaml);

#endif
