#include "broker/network/advert.h"

#include "broker/base/hash.h"

bool mq_advert_read(struct mq_slice bytes, struct mq_advert *advert)
{
    if (!mq_frame_take(&bytes, &advert->head, sizeof advert->head) ||
        advert->head.edge_count > bytes.size / sizeof(struct mq_edge)) {
        return false;
    }
    advert->edges = (struct mq_slice){bytes.data, advert->head.edge_count * sizeof(struct mq_edge)};
    advert->demands = mq_slice_from(bytes, advert->edges.size);
    return true;
}

bool mq_demand_next(struct mq_slice *demands, struct mq_demand *demand)
{
    struct mq_value value;
    if (!mq_properties_next(demands, &demand->name, &value) || value.type != MQ_TYPE_BYTES) {
        return false;
    }
    demand->selector = value.text;
    return mq_frame_take(&demand->selector, &demand->terms, sizeof demand->terms) &&
           demand->terms.kind < MQ_DEMAND_KINDS && demand->name.size &&
           demand->name.size <= MQ_NAME_BYTES_MAX;
}

void mq_demand_put(struct mq_buffer *output, const struct mq_demand *demand)
{
    struct mq_buffer value = {0};
    mq_buffer_add(&value, &demand->terms, sizeof demand->terms);
    mq_buffer_add_slice(&value, demand->selector);
    mq_properties_add(output, demand->name,
                      (struct mq_value){.type = MQ_TYPE_BYTES, .text = mq_buffer_slice(&value)});
    mq_buffer_fini(&value);
}

uint64_t mq_demand_id(const struct mq_demand *demand)
{
    uint64_t seed = demand->terms.kind * 2U + demand->terms.convert_text;
    seed = XXH3_64bits_withSeed(demand->name.data, demand->name.size, seed);
    return XXH3_64bits_withSeed(demand->selector.data, demand->selector.size, seed);
}

void mq_advert_put_lasting(struct mq_buffer *output, const struct mq_advert *advert)
{
    struct mq_advert_head head = advert->head;
    head.serial.number &= ~UINT64_C(1);
    head.link_changes = 0;
    mq_buffer_add(output, &head, sizeof head);
    struct mq_slice rest = advert->edges;
    for (struct mq_edge edge; mq_frame_take(&rest, &edge, sizeof edge);) {
        edge.is_up = false;
        mq_buffer_add(output, &edge, sizeof edge);
    }
    rest = advert->demands;
    for (struct mq_demand demand; mq_demand_next(&rest, &demand);) {
        if (demand.terms.kind >= MQ_DEMAND_MAILBOX) {
            mq_demand_put(output, &demand);
        }
    }
}
