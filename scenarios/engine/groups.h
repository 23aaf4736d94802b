/* groups.h: how a sender spreads its messages over groups: evenly, or with a skew. */
#ifndef MQ_ENGINE_GROUPS_H
#define MQ_ENGINE_GROUPS_H

#include "broker/base/fields.h"
#include "broker/base/random.h"

struct mq_groups {
    int64_t count; /* 0: messages have no group */
    double zipf;   /* the exponent; 0 is even */
    int64_t hot;   /* the first so many get `hot_share` of the messages; 0 if none is hot */
    double hot_share;
};

extern const struct mq_form mq_groups_form;

bool mq_groups_read(struct mq_groups *groups, const struct mq_node *node, struct mq_error *error);

/* From 1, or 0 if there are none. */
uint32_t mq_groups_draw(const struct mq_groups *groups, struct mq_random *random);

#endif
