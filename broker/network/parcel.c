#include "broker/network/parcel.h"

#include "broker/network/proxy.h"
#include "broker/network/survey.h"

bool mq_parcel_read(struct mq_slice bytes, struct mq_parcel *parcel)
{
    if (!mq_frame_take(&bytes, &parcel->head, sizeof parcel->head) ||
        parcel->head.site_count > bytes.size / sizeof(uint64_t)) {
        return false;
    }
    parcel->sites = (struct mq_slice){bytes.data, parcel->head.site_count * sizeof(uint64_t)};
    parcel->image = mq_slice_from(bytes, parcel->sites.size);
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
    struct mq_neighbour *via = MQ_LAST(network->targets)->via;
    struct mq_buffer *label = &network->label;
    size_t left = 0;
    label->size = 0;
    mq_buffer_extend(label, sizeof head);
    MQ_EACH(site, network->targets)
    {
        if ((*site)->via == via) {
            mq_buffer_add_slice(label, mq_map_key(&(*site)->in_map));
        } else {
            network->targets.items[left++] = *site;
        }
    }
    head.site_count = (uint32_t)(network->targets.count - left);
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
    MQ_PUSH(site->network->targets) = site;
    post(site->network, entry->message, head, &(struct mq_routing){0});
}

static void add_target(struct mq_network *network, struct mq_site *site)
{
    if (site->found_in != network->searches) {
        site->found_in = network->searches;
        MQ_PUSH(network->targets) = site;
    }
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

static void consider(void *context, void *owner)
{
    const struct search *search = context;
    const struct mq_proxy *proxy = owner;
    if (proxy->kind == MQ_DEMAND_VIRTUAL) {
        add_copy(search, mq_slice_of(proxy->name));
    } else {
        add_target(search->network, proxy->site);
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
            MQ_PUSH(network->targets) = owner;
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
           !mq_addresses_of(address, head->literal).is_list && !head->deliver_at_ns &&
           head->expires_ms >= 0 && head->expires_ms <= INT64_MAX / MQ_MS &&
           head->body_kind < MQ_BODY_ADVISORY &&
           head->address_kinds[MQ_PART_REPLY_TO] < MQ_ADDRESS_KINDS &&
           head->address_kinds[MQ_PART_ORIGINAL_DESTINATION] < MQ_ADDRESS_KINDS;
}

/* Fills the network's `targets` with the other sites. */
static bool find_routes(struct mq_network *network, const struct mq_parcel *parcel, bool *is_ours,
                        struct mq_error *error)
{
    struct mq_slice rest = parcel->sites;
    network->searches++;
    for (uint64_t hash = 0; mq_frame_take(&rest, &hash, sizeof hash);) {
        struct mq_site *site = hash == network->site ? NULL : mq_site_find(network, hash);
        if (hash == network->site) {
            *is_ours = true;
        } else if (site && site->via) {
            add_target(network, site);
        } else {
            network->targets.count = 0;
            return MQ_FAIL(error, "no link leads on to the broker that one is for");
        }
    }
    return true;
}

static void deliver(struct mq_network *network, struct mq_message *message,
                    const struct mq_parcel_head *head)
{
    struct mq_core *core = network->core;
    struct mq_address address = mq_message_address(message, MQ_PART_DESTINATION);
    if (address.kind != MQ_ADDRESS_QUEUE) {
        mq_route(core, message, &(struct mq_routing){.from_abroad = true});
        return;
    }
    struct mq_entry *entry = mq_route_to(mq_queue_obtain(core, address.name), message);
    entry->deliveries = head->deliveries;
    entry->maybe_seen = head->maybe_seen;
    if (entry->stored && entry->deliveries) {
        core->store->note_deliveries(core->store, message->record, entry->holder,
                                     entry->deliveries);
    }
    mq_survey_note_arrival(network, head->demand, address.name, message->position);
}

enum mq_parcel_fate mq_parcel_take(struct mq_network *network, const struct mq_parcel *parcel,
                                   struct mq_error *error)
{
    struct mq_core *core = network->core;
    if (!parcel->head.site_count) {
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
    } else if (mq_admit(core, &draft, error) > MQ_WAIT_FOR_DISK || /* receipts wait for the disk */
               !find_routes(network, parcel, &is_ours, error)) {
        fate = MQ_PARCEL_LATER;
    } else {
        /* Even if nothing here stores it: were it seen before its serial is safe, it could come
         * twice. */
        message->position = message->head.persistent ? core->store->position : 0;
        core->env->tally.messages++;
        post(network, message, parcel->head, &(struct mq_routing){0});
        if (is_ours) {
            deliver(network, message, &parcel->head);
        }
    }
    mq_message_unref(message, &core->budget);
    return fate;
}
