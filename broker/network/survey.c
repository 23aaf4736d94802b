#include "broker/network/survey.h"

#include "broker/core/dispatch.h"
#include "broker/network/advert.h"
#include "broker/network/home.h"
#include "broker/network/link.h"

#define REST_NS MQ_MS
#define MOVING_POLL_NS (100 * MQ_MS)
#define REST_PER_ITEM_NS (10 * MQ_US)

/* For a consumer that has no prefetch of its own. */
enum { USUAL_CREDIT = 1000 };

struct own_demand {
    struct mq_map_node in_map;
    struct mq_demand demand; /* it borrows from `text` */
    char text[];
};

/* The others have spent credit on that demand since its last grant. */
struct hunger {
    struct mq_map_node in_map;
    uint64_t position;
    char queue[];
};

static bool takes_messages(const struct mq_consumer *consumer)
{
    return !consumer->is_proxy && !consumer->browses && !consumer->leaving;
}

static uint32_t add_credit(uint32_t credit, const struct mq_consumer *consumer)
{
    uint64_t room = consumer->credit != MQ_UNLIMITED ? MQ_MAX(consumer->credit, 1)
                    : consumer->acknowledges         ? consumer->prefetch
                                                     : USUAL_CREDIT;
    return (uint32_t)MQ_MIN(credit + MQ_MIN(room, MQ_LINK_WINDOW), MQ_LINK_WINDOW);
}

static struct mq_demand *add(struct mq_network *network, struct mq_demand demand)
{
    uint64_t id = mq_demand_id(&demand);
    size_t name_size = demand.name.size;
    struct own_demand *own = mq_map_obtain(&network->demands, MQ_KEY(id),
                                           sizeof *own + name_size + demand.selector.size);
    if (!own->demand.name.data) {
        own->demand = demand;
        own->demand.name.data = memcpy(own->text, demand.name.data, name_size);
        own->demand.selector.data = own->text + name_size;
        if (demand.selector.size) {
            memcpy(own->text + name_size, demand.selector.data, demand.selector.size);
        }
    }
    return &own->demand;
}

static void add_consumer(void *network, struct mq_slice name, void *owner)
{
    const struct mq_consumer *consumer = owner;
    if (takes_messages(consumer)) {
        struct mq_demand *demand =
            add(network, (struct mq_demand){{MQ_DEMAND_QUEUE, consumer->convert_text, 0},
                                            name,
                                            mq_buffer_slice(&consumer->selector)});
        demand->terms.credit = add_credit(demand->terms.credit, consumer);
    }
}

static void add_claim(struct mq_network *network, struct mq_slice pattern, struct mq_claim *claim)
{
    if (claim->position <= network->core->store->durable_position) {
        claim->shown_date = claim->date;
    } else {
        mq_timer_start_by(&network->survey, mq_env_now_ns(network->core->env) + REST_NS);
    }
    struct mq_dated_claim dated = {claim->id, claim->shown_date};
    if (dated.date) {
        add(network, (struct mq_demand){{.kind = MQ_DEMAND_CLAIM}, pattern, MQ_KEY(dated)});
    }
}

static void add_subscription(void *network, struct mq_slice pattern, void *owner)
{
    const struct mq_queue *queue = owner;
    if (queue->role == MQ_QUEUE_NAMED) {
        add(network, (struct mq_demand){.terms.kind = MQ_DEMAND_VIRTUAL,
                                        .name = mq_map_key(&queue->in_map)});
    } else if (mq_name_is_reserved(pattern)) {
        return;
    } else if (queue->claim) {
        add_claim(network, pattern, queue->claim);
    } else {
        add(network,
            (struct mq_demand){.terms.kind = queue->record ? MQ_DEMAND_MAILBOX : MQ_DEMAND_TOPIC,
                               .name = pattern});
    }
}

static struct mq_demand demand_of_temporary(struct mq_address address)
{
    return (struct mq_demand){.terms.kind = address.kind == MQ_ADDRESS_TEMPORARY
                                                ? MQ_DEMAND_TEMPORARY_QUEUE
                                                : MQ_DEMAND_TEMPORARY_TOPIC,
                              .name = address.name};
}

static void find_demands(struct mq_network *network)
{
    struct mq_core *core = network->core;
    mq_map_clear(&network->demands);
    MQ_MAP_EACH(struct mq_queue, queue, &core->queues)
    {
        MQ_LIST_EACH(struct mq_tap, tap, &queue->taps, in_queue)
        {
            if (!tap->by_wildcard) {
                add_consumer(network, mq_map_key(&queue->in_map), tap->consumer);
            }
        }
    }
    mq_tree_each(&core->wildcard_consumers, add_consumer, network);
    mq_tree_each(&core->subscriptions, add_subscription, network);
    for (int kind = MQ_ADDRESS_TEMPORARY; kind < MQ_ADDRESS_KINDS; kind++) {
        MQ_MAP_EACH(struct mq_destination, temporary, &core->destinations[kind])
        {
            if (temporary->owner) {
                add(network,
                    demand_of_temporary((struct mq_address){kind, mq_map_key(&temporary->in_map)}));
            }
        }
    }
}

/* All but the head. Returns how many edges there are. */
static uint64_t put_body(const struct mq_network *network, struct mq_buffer *body)
{
    uint64_t edge_count = 0;
    MQ_MAP_EACH(struct mq_neighbour, neighbour, &network->neighbours)
    {
        struct mq_edge edge = {neighbour->site, neighbour->sender != NULL};
        if (mq_neighbour_takes_parcels(neighbour)) {
            mq_buffer_add(body, &edge, sizeof edge);
            edge_count++;
        }
    }
    MQ_MAP_EACH(struct own_demand, own, &network->demands)
    {
        mq_demand_put(body, &own->demand);
    }
    return edge_count;
}

void mq_survey_now(struct mq_network *network)
{
    struct mq_core *core = network->core;
    find_demands(network);
    size_t items = mq_map_count(&network->demands) + mq_map_count(&core->queues) +
                   (size_t)network->connections->count / 8;
    network->rests_until_ns =
        mq_env_now_ns(core->env) + REST_NS + (int64_t)items * REST_PER_ITEM_NS;

    struct mq_buffer body = {0};
    uint64_t edge_count = put_body(network, &body);
    struct mq_slice old = mq_buffer_slice(&network->advert);
    struct mq_advert_head head;
    if (!mq_frame_take(&old, &head, sizeof head) || head.link_changes != network->link_changes ||
        !mq_slice_equal(old, mq_buffer_slice(&body))) {
        network->serial.number += network->serial.number % 2;
        head = (struct mq_advert_head){network->site, mq_network_next_serial(network),
                                       network->link_changes, edge_count};
        network->advert.size = 0;
        mq_buffer_add(&network->advert, &head, sizeof head);
        mq_buffer_add_slice(&network->advert, mq_buffer_slice(&body));
        body.size = 0;
        mq_advert_pack(&body, mq_buffer_slice(&network->advert));
        mq_links_flood(network, MQ_FRAME_ADVERTS, mq_buffer_slice(&body), NULL);
    }
    mq_buffer_fini(&body);
}

void mq_survey_soon(struct mq_network *network)
{
    mq_timer_start_by(&network->survey, network->rests_until_ns);
}

void mq_survey_reveal(struct mq_network *network, struct mq_address temporary)
{
    const struct mq_destination *destination = mq_destination_find(network->core, temporary);
    if (destination && destination->owner && mq_timer_pending(&network->survey)) {
        struct mq_demand demand = demand_of_temporary(temporary);
        uint64_t id = mq_demand_id(&demand);
        if (!mq_map_find(&network->demands, MQ_KEY(id))) {
            mq_survey_now(network);
        }
    }
}

void mq_survey_note_arrival(struct mq_network *network, uint64_t demand, struct mq_slice queue,
                            uint64_t position)
{
    if (!mq_map_find(&network->hungers, MQ_KEY(demand))) {
        struct hunger *hunger =
            mq_map_insert(&network->hungers, MQ_KEY(demand), sizeof *hunger + queue.size + 1);
        hunger->position = position;
        memcpy(hunger->queue, queue.data, queue.size);
    }
}

/* Dispatch has just run, so a consumer that it did not find full has room and nothing to take. */
static uint32_t credit_for(const struct mq_queue *queue, const struct mq_demand *demand)
{
    uint32_t credit = 0;
    MQ_LIST_EACH(struct mq_tap, tap, &queue->taps, in_queue)
    {
        const struct mq_consumer *consumer = tap->consumer;
        if (takes_messages(consumer) && !consumer->starved.first &&
            (!queue->exclusives.first || tap == queue->owner) &&
            mq_slice_equal(mq_buffer_slice(&consumer->selector), demand->selector)) {
            credit = add_credit(credit, consumer);
        }
    }
    return credit;
}

static void feed(void *context)
{
    struct mq_network *network = context;
    struct mq_core *core = network->core;
    MQ_MAP_EACH(struct hunger, hunger, &network->hungers)
    {
        if (hunger->position > core->store->durable_position) {
            continue;
        }
        const struct own_demand *own = mq_map_find(&network->demands, mq_map_key(&hunger->in_map));
        const struct mq_queue *queue = mq_map_find(&core->queues, mq_slice_of(hunger->queue));
        uint32_t credit = !own    ? 0
                          : queue ? credit_for(queue, &own->demand)
                                  : own->demand.terms.credit;
        if (credit) {
            struct mq_grant grant = {network->site, mq_network_next_serial(network),
                                     mq_demand_id(&own->demand), credit};
            mq_links_flood(network, MQ_FRAME_GRANT, MQ_KEY(grant), NULL);
        }
        if (credit || !own) {
            mq_map_delete(&network->hungers, &hunger->in_map);
        }
    }
}

static void survey(void *context)
{
    struct mq_network *network = context;
    bool is_moving = mq_homes_review(network);
    mq_survey_now(network);
    if (is_moving) {
        mq_timer_start_by(&network->survey, network->rests_until_ns + MOVING_POLL_NS);
    }
}

void mq_survey_init(struct mq_network *network)
{
    mq_timer_init(&network->survey, &network->core->env->process, survey, network);
    mq_timer_init(&network->feed, &network->core->env->process, feed, network);
}

void mq_survey_fini(struct mq_network *network)
{
    mq_timer_stop(&network->survey);
    mq_timer_stop(&network->feed);
    mq_map_clear(&network->demands);
    mq_map_clear(&network->hungers);
    mq_buffer_fini(&network->advert);
}
