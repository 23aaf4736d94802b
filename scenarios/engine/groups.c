#include "scenarios/engine/groups.h"

static const struct mq_field plain = {MQ_FIELD("groups", NUMBER, struct mq_groups, count),
                                      .most = 1e9};
static const struct mq_field fields[] = {
    {MQ_FIELD("count", NUMBER, struct mq_groups, count), .required = true, .most = 1e9},
    {MQ_FIELD("zipf", FACTOR, struct mq_groups, zipf), .most = 10},
    {MQ_FIELD("hot", NUMBER, struct mq_groups, hot), .least = 1},
    {MQ_FIELD("share", SHARE, struct mq_groups, hot_share)},
    {0},
};

const struct mq_form mq_groups_form = {.name = "groups", .value = &plain, .keys = fields};

bool mq_groups_read(struct mq_groups *groups, const struct mq_node *node, struct mq_error *error)
{
    bool has_share = mq_node_get(node, "share");
    *groups = (struct mq_groups){.hot = has_share};
    if (node->kind != MQ_NODE_MAP) {
        return mq_field_read(node, &plain, groups, error);
    }
    if (!mq_fields_read(node, fields, groups, error)) {
        return false;
    }
    const char *fault = !groups->hot                   ? NULL
                        : mq_node_get(node, "zipf")    ? "give 'zipf' or a hot 'share', not both"
                        : !has_share                   ? "say what 'share' the hot groups get"
                        : groups->hot >= groups->count ? "'count' must be above 'hot'"
                                                       : NULL;
    return !fault || MQ_NODE_FAIL(node, error, "%s", fault);
}

uint32_t mq_groups_draw(const struct mq_groups *groups, struct mq_random *random)
{
    uint64_t count = (uint64_t)groups->count;
    uint64_t hot = (uint64_t)groups->hot;
    if (!count) {
        return 0;
    }
    if (groups->zipf > 0) {
        return (uint32_t)mq_random_zipf(random, count, groups->zipf);
    }
    bool is_hot = hot && mq_random_unit(random) < groups->hot_share;
    return 1 + (uint32_t)(is_hot ? mq_random_below(random, hot)
                                 : hot + mq_random_below(random, count - hot));
}
