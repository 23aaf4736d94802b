#include "scenarios/explore/topology.h"

#include "scenarios/explore/dice.h"

const char *const mq_topology_names[] = {"single", "failover", "chain", "hub", "mesh", NULL};

static const char *const names[] = {NULL, "main", "second", "third", "fourth"};

void mq_layout_init(struct mq_layout *layout, uint64_t seed, enum mq_topology topology)
{
    struct mq_random *random = &layout->random;
    *random = mq_random_stream(seed, "topology");
    if (topology == MQ_ANY_TOPOLOGY) {
        struct mq_random choice = mq_random_stream(seed, "which topology");
        topology = mq_chance(&choice, 70)
                       ? MQ_SINGLE
                       : (enum mq_topology)mq_between(&choice, MQ_FAILOVER, MQ_MESH);
    }
    layout->topology = topology;
    layout->count = layout->topology <= MQ_FAILOVER
                        ? 1
                        : mq_between(random, layout->topology == MQ_CHAIN ? 2 : 3, 4);
    layout->home = mq_chance(random, 50) ? mq_between(random, 1, layout->count) : 0;
}

void mq_layout_place(struct mq_layout *layout, bool receives, struct mq_buffer *yaml)
{
    if (layout->count == 1) {
        return;
    }
    bool stays_home = receives && layout->home;
    int first = stays_home ? layout->home : mq_between(&layout->random, 1, layout->count);
    if (!stays_home && mq_chance(&layout->random, 25)) {
        int second =
            1 + (first + mq_between(&layout->random, 0, layout->count - 2)) % layout->count;
        mq_buffer_printf(yaml, ", broker: [%s, %s]", names[first], names[second]);
    } else {
        mq_buffer_printf(yaml, ", broker: %s", names[first]);
    }
}

static bool are_neighbours(const struct mq_layout *layout, int low, int high)
{
    return layout->topology == MQ_MESH || low == (layout->topology == MQ_HUB ? 1 : high - 1);
}

/* Two neighbours are joined by one duplex link from either end, by a link each way, or now and then
 * one way only. The choice is drawn from the pair, so that both ends agree. */
static void write_links(const struct mq_layout *layout, uint64_t salt, int own,
                        struct mq_buffer *yaml)
{
    mq_buffer_add_text(yaml, ", links: [");
    for (int other = 1; other <= layout->count; other++) {
        int low = MQ_MIN(own, other);
        int high = MQ_MAX(own, other);
        struct mq_random pair = mq_random_stream(salt + (uint64_t)low, names[high]);
        bool dials = mq_chance(&pair, 50) == (own == low);
        bool duplex = mq_chance(&pair, 60);
        bool each_way = !duplex && mq_chance(&pair, 80);
        if (low != high && are_neighbours(layout, low, high) && (dials || each_way)) {
            mq_buffer_printf(yaml, "{to: %s%s}, ", names[other], duplex ? ", duplex: true" : "");
        }
    }
    mq_buffer_add_byte(yaml, ']');
}

void mq_layout_write(struct mq_layout *layout, const char *settings, struct mq_buffer *yaml)
{
    struct mq_random *random = &layout->random;
    uint64_t salt = mq_random_next(random);
    mq_buffer_add_text(yaml, "brokers:\n");
    for (int own = 1; own <= layout->count; own++) {
        int standbys = layout->topology == MQ_FAILOVER ? 1 + mq_chance(random, 25)
                                                       : layout->count > 1 && mq_chance(random, 10);
        mq_buffer_printf(yaml, "  %s: {%s", names[own], settings);
        if (standbys) {
            mq_buffer_printf(yaml, ", lease: %s", MQ_PICK(random, "250ms", "800ms", "800ms", "2s"));
        }
        if (layout->count > 1) {
            write_links(layout, salt, own, yaml);
        }
        mq_buffer_add_text(yaml, "}\n");
        for (int i = 1; i <= standbys; i++) {
            mq_buffer_printf(yaml, "  %s_spare%d: {standby_of: %s}\n", names[own], i, names[own]);
        }
    }
}
