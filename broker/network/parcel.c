#include "broker/network/parcel.h"

#include "broker/network/home.h"
#include "broker/network/proxy.h"
#include "broker/network/survey.h"

bool mq_parcel_read(struct mq_slice bytes, struct mq_parcel *parcel)
{
    if (!mq_frame_take(&bytes, &parcel->head, sizeof parcel->head) ||
        parcel->head.addressee_count > bytes.size / sizeof(struct mq_addressee)) {
        return false;
    }
    parcel->addressees =
        (struct mq_slice){bytes.data, parcel->head.addressee_count * sizeof(struct mq_addressee)};
    parcel->image = mq_slice_from(bytes, parcel->addressees.size);
    return true;
}

struct mq_serial mq_parcel_serial(const struct mq_message *wrapped)
{
    return (struct mq_serial){wrapped->head.origin, wrapped->head.sequence};
}

void mq_parcel_put(struct mq_buffer *output, const struct mq_message *wrapped, bool blank)
{
    if (blank) {
        struct mq_parcel_head head = {.serial = mq_parcel_serial(wrapped)};
        mq_frame_put(output, MQ_FRAME_PARCEL, MQ_KEY(head));
    } else {
        mq_frame_put(output, MQ_FRAME_PARCEL,
                     (struct mq_slice){wrapped->bytes, wrapped->ends[MQ_PARTS - 1]});
    }
}

/* Moves the targets that lie behind the last one's neighbour into the label. */
static struct mq_neighbour *write_label(struct mq_network *network, struct mq_parcel_head head)
{
    struct mq_neighbour *via = MQ_LAST(network->targets).site->via;
    struct mq_buffer *label = &network->label;
    size_t left = 0;
    label->size = 0;
    mq_buffer_extend(label, sizeof head);
    MQ_EACH(target, network->targets)
    {
        struct mq_addressee addressee = {target->site->advert.head.site, target->claim};
        if (target->site->via == via) {
            mq_buffer_add(label, &addressee, sizeof addressee);
        } else {
            network->targets.items[left++] = *target;
        }
    }
    head.addressee_count = (uint32_t)(network->targets.count - left);
    head.serial = mq_network_next_serial(network);
    network->targets.count = left;
    memcpy(label->data, &head, sizeof head);
    return via;
}

/* Puts the message in the outboxes that lead to the network's `targets`, and clears those. */
static void post(struct mq_network *network, const struct mq_message *message,
                 struct mq_parcel_head head, struct mq_routing *routing)
{
    struct mq_core *core = network->core;
    struct mq_address reply_to = mq_message_address(message, MQ_PART_REPLY_TO);
    if (network->targets.count && reply_to.name.size && mq_address_is_temporary(reply_to) &&
        reply_to.kind < (int)MQ_ADDRESS_KINDS) {
        mq_survey_reveal(network, reply_to);
    }
    while (network->targets.count) {
        struct mq_neighbour *via = write_label(network, head);
        struct mq_draft draft = {
            .head = {.origin = network->serial.start,
                     .sequence = network->serial.number,
                     .persistent = message->head.persistent},
            .parts = {[MQ_PART_EXTRAS] = mq_buffer_slice(&network->label),
                      [MQ_PART_BODY] = mq_message_image(message)},
        };
        struct mq_message *wrapped = mq_message_new(&draft, &core->budget);
        wrapped->position = message->position;
        routing->changed_store |= mq_route_to(via->outbox, wrapped)->stored;
        if (routing->gathers_copies) {
            MQ_PUSH(routing->copies) = wrapped;
        } else {
            mq_message_unref(wrapped, &core->budget);
        }
    }
}

void mq_parcel_forward(struct mq_site *site, uint64_t demand, const struct mq_entry *entry)
{
    struct mq_parcel_head head = {
        .demand = demand, .deliveries = entry->deliveries, .maybe_seen = entry->maybe_seen};
    const struct mq_claim *claim = mq_entry_queue(entry)->claim;
    MQ_PUSH(site->network->targets) = (struct mq_target){site, claim ? claim->id : 0};
    post(site->network, entry->message, head, &(struct mq_routing){0});
}

struct search {
    struct mq_network *network;
    size_t first_copy; /* among the core's targets */
};

/* The copy is made here and only here, and then travels as any queue's messages do. */
static void add_copy(const struct search *search, struct mq_slice name)
{
    struct mq_core *core = search->network->core;
    struct mq_queue *queue = mq_queue_obtain(core, name);
    bool has_copy = queue->sources;
    for (size_t i = search->first_copy; i < core->targets.count; i++) {
        has_copy |= core->targets.items[i] == queue;
    }
    if (!has_copy) {
        MQ_PUSH(core->targets) = queue;
    }
}

/* However many brokers claim it, and however many of its patterns match, it gets one copy. */
static void add_claim(struct mq_network *network, uint64_t id)
{
    struct mq_home *home = mq_home_is_here(network, id) ? NULL : mq_home_find(network, id);
    if (home && home->found_in != network->searches) {
        home->found_in = network->searches;
        MQ_PUSH(network->targets) = (struct mq_target){home->site, id};
    }
}

static void consider(void *context, void *owner)
{
    const struct search *search = context;
    const struct mq_proxy *proxy = owner;
    if (proxy->kind == MQ_DEMAND_VIRTUAL) {
        add_copy(search, mq_slice_of(proxy->name));
    } else if (proxy->kind == MQ_DEMAND_CLAIM) {
        add_claim(search->network, proxy->claim.id);
    } else if (proxy->site->found_in != search->network->searches) {
        proxy->site->found_in = search->network->searches;
        MQ_PUSH(search->network->targets) = (struct mq_target){proxy->site, 0};
    }
}

/* Of two that claim it, the later is where its client has failed over to. */
static void choose_owner(void *chosen, void *proxy)
{
    *(struct mq_site **)chosen = ((struct mq_proxy *)proxy)->site;
}

void mq_parcel_spread(struct mq_network *network, const struct mq_message *message,
                      struct mq_routing *routing)
{
    struct mq_core *core = network->core;
    struct mq_address address = mq_message_address(message, MQ_PART_DESTINATION);
    if (mq_address_is_temporary(address)) {
        const struct mq_destination *temporary = mq_destination_find(core, address);
        struct mq_site *owner = NULL;
        if (!temporary || !temporary->owner) {
            mq_tree_match_name(mq_proxy_temporaries(network, address.kind), address.name,
                               choose_owner, &owner);
        }
        if (owner) {
            MQ_PUSH(network->targets) = (struct mq_target){owner, 0};
        }
    } else if (mq_name_is_reserved(address.name)) {
        return; /* it may be an advisory that a search further out has caused */
    } else {
        network->searches++;
        mq_tree_match_name(&network->topics, address.name, consider,
                           &(struct search){network, core->targets.count});
    }
    post(network, message, (struct mq_parcel_head){0}, routing);
}

static bool is_sound(const struct mq_message *message)
{
    const struct mq_message_head *head = &message->head;
    struct mq_address address = mq_message_address(message, MQ_PART_DESTINATION);
    return address.kind && address.name.size && address.name.size <= MQ_NAME_BYTES_MAX &&
           !mq_addresses_of(address, head->literal).is_list && !head->deliver_at_ns;
}

/* A subscription that has moved on is followed, and one that has ended gets nothing. */
static void find_claim(struct mq_network *network, uint64_t id)
{
    struct mq_claim *claim = mq_home_is_here(network, id);
    if (claim) {
        MQ_PUSH(network->named) = claim;
    } else {
        add_claim(network, id);
    }
}

/* Fills the network's `targets` and `named`. `*is_ours`: it names this site without a claim. */
static bool find_routes(struct mq_network *network, const struct mq_parcel *parcel, bool *is_ours,
                        struct mq_error *error)
{
    struct mq_slice rest = parcel->addressees;
    network->searches++;
    network->named.count = 0;
    for (struct mq_addressee to; mq_frame_take(&rest, &to, sizeof to);) {
        struct mq_site *site = to.site == network->site ? NULL : mq_site_find(network, to.site);
        if (to.site == network->site && to.claim) {
            find_claim(network, to.claim);
        } else if (to.site == network->site) {
            *is_ours = true;
        } else if (site && site->via) {
            MQ_PUSH(network->targets) = (struct mq_target){site, to.claim};
        } else {
            return MQ_FAIL(error, "no link leads on to the broker that one is for");
        }
    }
    return true;
}

static int64_t onward_bytes(const struct mq_network *network)
{
    int64_t most = 0;
    MQ_EACH(target, network->targets)
    {
        most = MQ_MAX(most, target->site->via->outbox->backlog.size_bytes);
    }
    return most;
}

static void enqueue(struct mq_queue *queue, struct mq_message *message,
                    const struct mq_parcel_head *head)
{
    struct mq_store *store = queue->core->store;
    message->head.maybe_seen = head->maybe_seen != 0; /* for after a restart */
    struct mq_entry *entry = mq_route_to(queue, message);
    entry->deliveries = head->deliveries;
    entry->maybe_seen = head->maybe_seen;
    if (entry->stored && entry->deliveries) {
        store->note_deliveries(store, message->record, entry->holder, entry->deliveries);
    }
}

static void mark_named(struct mq_network *network, bool is_named)
{
    MQ_EACH(claim, network->named)
    {
        (*claim)->is_named = is_named;
    }
}

static void deliver(struct mq_network *network, struct mq_message *message,
                    const struct mq_parcel_head *head, bool is_ours)
{
    struct mq_core *core = network->core;
    struct mq_address address = mq_message_address(message, MQ_PART_DESTINATION);
    if (network->named.count && (head->deliveries || head->maybe_seen)) {
        enqueue(network->named.items[0]->subscription, message, head); /* out of its backlog */
    } else if (address.kind == MQ_ADDRESS_QUEUE) {
        enqueue(mq_queue_obtain(core, address.name), message, head);
        mq_survey_note_arrival(network, head->demand, address.name, message->position);
    } else {
        mark_named(network, true);
        mq_route(core, message,
                 &(struct mq_routing){.from_abroad = true, .only_to_named = !is_ours});
        mark_named(network, false);
    }
}

enum mq_parcel_fate mq_parcel_take(struct mq_network *network, const struct mq_parcel *parcel,
                                   struct mq_error *error)
{
    struct mq_core *core = network->core;
    if (!parcel->head.addressee_count) {
        return MQ_PARCEL_TAKEN;
    }
    struct mq_message *message = mq_message_from_image(parcel->image, &core->budget);
    if (!message) {
        return MQ_PARCEL_DAMAGED;
    }
    struct mq_draft draft = mq_message_draft(message);
    enum mq_parcel_fate fate = message->head.persistent ? MQ_PARCEL_STORED : MQ_PARCEL_TAKEN;
    bool is_ours = false;
    if (!is_sound(message)) {
        fate = MQ_PARCEL_DAMAGED;
    } else if (!find_routes(network, parcel, &is_ours, error) ||
               !mq_admit_confirmed(core, &draft, onward_bytes(network), error)) {
        network->targets.count = 0;
        fate = MQ_PARCEL_LATER;
    } else {
        /* Even if nothing here stores it: were it seen before its serial is safe, it could come
         * twice. */
        message->position = message->head.persistent ? core->store->position : 0;
        core->env->tally.messages++;
        post(network, message, parcel->head, &(struct mq_routing){0});
        if (is_ours || network->named.count) {
            deliver(network, message, &parcel->head, is_ours);
        }
    }
    mq_message_unref(message, &core->budget);
    return fate;
}
