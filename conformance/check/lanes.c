#include "conformance/check/lanes.h"

#include <string.h>

#include "broker/base/hash.h"

static uint32_t *bucket_of(const struct mq_lanes *lanes, const struct mq_lane_key *key)
{
    return &lanes->buckets[XXH3_64bits(key, sizeof *key) & (lanes->bucket_count - 1)];
}

static void add_buckets(struct mq_lanes *lanes)
{
    mq_spill_free(lanes->buckets);
    lanes->bucket_count = MQ_MAX(4 * lanes->bucket_count, 64);
    lanes->buckets = mq_spill_alloc(lanes->bucket_count * sizeof *lanes->buckets);
    MQ_EACH(lane, lanes->all)
    {
        uint32_t *bucket = bucket_of(lanes, &lane->key);
        lane->next = *bucket;
        *bucket = (uint32_t)(lane - lanes->all.items) + 1;
    }
}

struct mq_lane *mq_lanes_obtain(struct mq_lanes *lanes, struct mq_lane_key key)
{
    if (lanes->all.count == lanes->bucket_count) {
        add_buckets(lanes);
    }
    uint32_t *bucket = bucket_of(lanes, &key);
    for (uint32_t at = *bucket; at; at = lanes->all.items[at - 1].next) {
        if (memcmp(&lanes->all.items[at - 1].key, &key, sizeof key) == 0) {
            return &lanes->all.items[at - 1];
        }
    }
    MQ_PUSH(lanes->all) = (struct mq_lane){.key = key, .next = *bucket};
    *bucket = (uint32_t)lanes->all.count;
    return &MQ_LAST(lanes->all);
}

void mq_lanes_fini(struct mq_lanes *lanes)
{
    MQ_RELEASE(lanes->all);
    mq_spill_free(lanes->buckets);
}
