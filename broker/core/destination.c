/* A declared destination is stored as its kind, in one byte, and its name. */
#include "broker/core/destination.h"

#include "broker/core/abroad.h"
#include "broker/core/kept.h"
#include "broker/core/session.h"

/* The unused destinations that are remembered: so many, and within this share of the memory. */
enum { IDLE_MAX = 10000, IDLE_SHARE = 64, IDLE_BYTES = 512 };

struct mq_destination *mq_destination_find(const struct mq_core *core, struct mq_address address)
{
    return mq_map_find(&core->destinations[address.kind], address.name);
}

/* It comes with one user. */
static struct mq_destination *make(struct mq_core *core, struct mq_address address,
                                   struct mq_slice owner_name)
{
    struct mq_destination *destination =
        mq_map_insert(&core->destinations[address.kind], address.name, sizeof *destination);
    destination->kind = address.kind;
    destination->users = 1;
    core->budget.used_bytes += (int64_t)sizeof *destination;
    mq_advisory_post(
        core, &destination->notice,
        &(struct mq_facts){.subject = MQ_ABOUT_DESTINATION, .id = owner_name, .address = address});
    return destination;
}

static void leave_list(struct mq_core *core, struct mq_destination *destination)
{
    core->idle_count -= destination->link.list == &core->idle_destinations;
    mq_list_remove(&destination->link);
}

static void forget(struct mq_core *core, struct mq_destination *destination)
{
    if (destination->owner) {
        mq_abroad_note_demand(core);
    }
    leave_list(core, destination);
    mq_advisory_withdraw(core, &destination->notice);
    core->budget.used_bytes -= (int64_t)sizeof *destination;
    mq_map_delete(&core->destinations[destination->kind], &destination->in_map);
}

struct mq_destination *mq_destination_use(struct mq_core *core, struct mq_address address)
{
    struct mq_destination *destination = mq_destination_find(core, address);
    if (destination) {
        if (destination->users++ == 0) {
            leave_list(core, destination);
        }
        return destination;
    }
    bool nameless = address.kind == MQ_ADDRESS_TOPIC &&
                    (mq_name_is_pattern(address.name) || mq_name_is_reserved(address.name));
    return nameless || mq_address_is_temporary(address) ? NULL
                                                        : make(core, address, (struct mq_slice){0});
}

void mq_destination_release(struct mq_core *core, struct mq_destination *destination)
{
    if (!destination || --destination->users) {
        return;
    }
    mq_list_append(&core->idle_destinations, &destination->link);
    int64_t most = MQ_MIN(IDLE_MAX, core->budget.limit_bytes / IDLE_SHARE / IDLE_BYTES);
    if ((int64_t)++core->idle_count > most) {
        forget(core, MQ_OWNER(core->idle_destinations.first, struct mq_destination, link));
    }
}

struct mq_slice mq_destination_virtual_topic(struct mq_slice queue_name)
{
    struct mq_slice topic = queue_name;
    if (!mq_slice_take(&topic, MQ_SLICE("Consumer.")) ||
        mq_name_is_pattern(mq_slice_split(&topic, '.'))) {
        return (struct mq_slice){0};
    }
    struct mq_slice rest = topic;
    return mq_slice_take(&rest, MQ_SLICE("VirtualTopic.")) ? topic : (struct mq_slice){0};
}

static struct mq_destination *declare(struct mq_core *core, struct mq_address address)
{
    struct mq_destination *destination = mq_destination_find(core, address);
    if (!destination || !destination->declared) {
        destination = mq_destination_use(core, address);
    }
    if (destination) {
        destination->declared = true;
    }
    if (address.kind == MQ_ADDRESS_QUEUE) {
        mq_queue_subscribe_virtually(mq_queue_obtain(core, address.name));
    }
    return destination;
}

static bool make_temporary(struct mq_session *session, struct mq_address address,
                           struct mq_error *error)
{
    struct mq_core *core = session->core;
    struct mq_destination *destination = mq_destination_find(core, address);
    if (destination && destination->owner) {
        return destination->owner == session ||
               MQ_REFUSE(error, IN_USE, "'%.*s' belongs to another connection",
                         MQ_SHOW(address.name));
    }
    /* One without an owner is a mirror, and its client has failed over to this broker. */
    destination = destination ? destination : make(core, address, mq_session_name(session));
    mq_abroad_note_demand(core);
    destination->owner = session;
    mq_list_append(&session->temporaries, &destination->link);
    if (address.kind == MQ_ADDRESS_TEMPORARY) {
        mq_queue_new(core, MQ_QUEUE_TEMPORARY, address.name);
    }
    return true;
}

void mq_destination_mirror(struct mq_core *core, struct mq_address address, bool exists)
{
    struct mq_destination *destination = mq_destination_find(core, address);
    if (exists && !destination) {
        make(core, address, (struct mq_slice){0});
    } else if (!exists && destination && !destination->owner) {
        forget(core, destination);
    }
}

static bool check_name(struct mq_address address, struct mq_error *error)
{
    bool is_virtual =
        address.kind == MQ_ADDRESS_QUEUE && mq_destination_virtual_topic(address.name).data;
    const char *fault = mq_addresses_fault(mq_addresses_of(address, true), is_virtual);
    return !fault || MQ_REFUSE(error, BAD_DESTINATION, "bad destination '%.*s': %s",
                               MQ_SHOW(address.name), fault);
}

static bool check_rights(const struct mq_session *session, struct mq_address address,
                         struct mq_error *error)
{
    return mq_rights_check(session->user,
                           mq_address_is_temporary(address) ? MQ_RIGHT_READ : MQ_RIGHT_ADMIN,
                           mq_addresses_of(address, true), error);
}

bool mq_destination_create(struct mq_session *session, struct mq_address address,
                           struct mq_error *error)
{
    if (!check_name(address, error) || !check_rights(session, address, error) ||
        !mq_session_may_grow(session, error)) {
        return false;
    }
    if (mq_address_is_temporary(address)) {
        return make_temporary(session, address, error);
    }
    mq_destination_declare(session, address);
    return true;
}

void mq_destination_declare(struct mq_session *session, struct mq_address address)
{
    struct mq_core *core = session->core;
    struct mq_destination *destination = declare(core, address);
    if (destination && !destination->record) {
        struct mq_buffer payload = {0};
        mq_buffer_add_byte(&payload, (char)address.kind);
        mq_buffer_add_slice(&payload, address.name);
        destination->record =
            mq_core_put(core, MQ_RECORD_DESTINATION, mq_buffer_slice(&payload), 0);
        mq_buffer_fini(&payload);
    }
    session->position = core->changed_position;
}

void mq_destination_drop_temporary(struct mq_core *core, struct mq_destination *destination)
{
    if (destination->kind == MQ_ADDRESS_TEMPORARY) {
        mq_queue_free(destination->queue);
    }
    MQ_ASSERT(destination->users == 1);
    forget(core, destination);
}

bool mq_destination_check_unused(const struct mq_destination *destination,
                                 const struct mq_session *session, struct mq_error *error)
{
    const struct mq_queue *queue = destination->queue;
    size_t own_users = (destination->declared || destination->owner) + (queue != NULL);
    if ((destination->owner && destination->owner != session) || destination->users > own_users ||
        (queue && mq_queue_is_in_use(queue))) {
        return MQ_REFUSE(error, IN_USE, "'%.*s' is still in use",
                         MQ_SHOW(mq_map_key(&destination->in_map)));
    }
    return true;
}

bool mq_destination_remove(struct mq_session *session, struct mq_address address,
                           struct mq_error *error)
{
    struct mq_core *core = session->core;
    struct mq_destination *destination = mq_destination_find(core, address);
    if (!check_rights(session, address, error)) {
        return false;
    }
    if (address.kind == MQ_ADDRESS_TOPIC) {
        mq_kept_discard(core, address.name);
    }
    if (!destination) {
        return true;
    }
    if (!mq_destination_check_unused(destination, session, error)) {
        return false;
    }
    destination->users++; /* so that the queue's release does not forget it */
    if (destination->queue) {
        mq_queue_destroy(destination->queue);
    }
    mq_core_release(core, destination->record);
    forget(core, destination);
    session->position =
        address.kind <= MQ_ADDRESS_TOPIC ? core->changed_position : session->position;
    return true;
}

void mq_destinations_configure(struct mq_core *core)
{
    MQ_MAP_EACH(struct mq_map_node, listed, &core->settings->queues.all)
    {
        struct mq_slice name = mq_map_key(listed);
        if (mq_destination_virtual_topic(name).data && !mq_name_is_pattern(name)) {
            declare(core, (struct mq_address){MQ_ADDRESS_QUEUE, name});
        }
    }
}

bool mq_destination_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload)
{
    if (payload.size < 2 ||
        (payload.data[0] != MQ_ADDRESS_QUEUE && payload.data[0] != MQ_ADDRESS_TOPIC)) {
        return false;
    }
    struct mq_destination *destination =
        declare(core, (struct mq_address){(enum mq_address_kind)payload.data[0],
                                          mq_slice_from(payload, 1)});
    if (!destination || destination->record) {
        return false;
    }
    destination->record = record;
    return true;
}

void mq_destinations_free(struct mq_core *core)
{
    for (int kind = 0; kind < MQ_ADDRESS_KINDS; kind++) {
        MQ_MAP_EACH(struct mq_destination, destination, &core->destinations[kind])
        {
            forget(core, destination);
        }
    }
}
