#include "broker/base/hash.h"
#include "broker/base/map.h"
#include "tests/unit/test.h"

TEST(keys_that_were_chosen_to_collide_are_spread_and_keep_their_order)
{
    enum { KEYS = 300, BUCKETS = 1024 };
    struct mq_map map = {0};
    for (uint64_t key = 0; mq_map_count(&map) < KEYS; key++) {
        if (XXH3_64bits(&key, sizeof key) % BUCKETS == 0) {
            mq_map_insert(&map, MQ_KEY(key), sizeof(struct mq_map_node));
        }
    }
    size_t colliding = 0;
    uint64_t next = 0;
    MQ_MAP_EACH(struct mq_map_node, node, &map)
    {
        uint64_t key = 0;
        memcpy(&key, mq_map_key(node).data, sizeof key);
        CHECK(key >= next && mq_map_find(&map, MQ_KEY(key)) == node);
        next = key + 1;
        colliding += node->hh.hashv % BUCKETS == 0;
    }
    CHECK(colliding < KEYS / 10);
    mq_map_clear(&map);
}
