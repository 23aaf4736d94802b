#include "broker/network/neighbour.h"

enum { OUTBOX_BYTES = 16 << 20, OUTBOX_SHARE = 64 };

struct mq_neighbour *mq_neighbour_obtain(struct mq_network *network, struct mq_slice name)
{
    struct mq_neighbour *neighbour = mq_map_obtain(&network->neighbours, name, sizeof *neighbour);
    if (!neighbour->outbox) {
        neighbour->site = mq_site_of_name(name);
        neighbour->outbox = mq_outbox_obtain(network->core, name);
        struct mq_paper_key key = mq_paper_key_of(MQ_PAPER_NEIGHBOUR, neighbour->site);
        struct mq_slice stored = mq_paper_read(network->core, MQ_KEY(key));
        mq_frame_take(&stored, &neighbour->state, sizeof neighbour->state);
    }
    return neighbour;
}

void mq_neighbour_store(struct mq_network *network, struct mq_neighbour *neighbour)
{
    struct mq_paper_key key = mq_paper_key_of(MQ_PAPER_NEIGHBOUR, neighbour->site);
    if (mq_paper_write(network->core, MQ_KEY(key), MQ_KEY(neighbour->state))) {
        neighbour->position = network->core->changed_position;
    }
}

void mq_neighbours_restore(struct mq_network *network)
{
    MQ_MAP_EACH(struct mq_outbox, outbox, &network->core->outboxes)
    {
        mq_neighbour_obtain(network, mq_map_key(&outbox->in_map));
    }
}

bool mq_neighbour_has_room(const struct mq_neighbour *neighbour)
{
    const struct mq_backlog *backlog = &neighbour->outbox->backlog;
    int64_t most_bytes =
        MQ_MIN(OUTBOX_BYTES, neighbour->outbox->core->budget.limit_bytes / OUTBOX_SHARE);
    return backlog->count < MQ_LINK_WINDOW &&
           backlog->size_bytes + backlog->cold_bytes <= most_bytes;
}
