#include "broker/network/hello.h"

#include "broker/network/site.h"

static void add_number(struct mq_buffer *hello, const char *name, uint64_t number)
{
    mq_properties_add(hello, mq_slice_of(name), mq_value_long((int64_t)number));
}

static uint64_t number_in(struct mq_slice hello, const char *name)
{
    return (uint64_t)mq_properties_integer(hello, name);
}

void mq_hello_say(struct mq_broker_link *link)
{
    const struct mq_network *network = link->network;
    struct mq_buffer hello = {0};
    add_number(&hello, "version", MQ_LINK_VERSION);
    mq_properties_add_text(&hello, "name", mq_slice_of(network->name));
    add_number(&hello, "store", network->store);
    add_number(&hello, "start", network->serial.start);
    if (link->dialer) {
        const struct mq_url *url = mq_dialer_url(link->dialer);
        add_number(&hello, "duplex", link->dialer->plan->duplex);
        mq_properties_add_text(&hello, "user", mq_slice_of(url->user));
        mq_properties_add_text(&hello, "password", mq_slice_of(url->password));
    }
    mq_link_send(link, MQ_FRAME_HELLO, mq_buffer_slice(&hello));
    mq_buffer_fini(&hello);
}

/* A link speaks for every client of every broker behind it, so no lesser right would bind it. */
static bool log_in(struct mq_broker_link *link, struct mq_slice hello, struct mq_error *error)
{
    const struct mq_user *user =
        mq_connection_log_in(&link->connection, mq_properties_text(hello, "user"),
                             mq_properties_text(hello, "password"), error);
    for (int right = 0; user && right < MQ_RIGHTS; right++) {
        struct mq_address all = {MQ_ADDRESS_QUEUE, MQ_SLICE("queue://>,topic://>")};
        if (!mq_rights_check(user, right, mq_addresses_of(all, false), error)) {
            return MQ_FAIL(error, "a link needs every right on '>', and %s", error->message);
        }
    }
    return user;
}

static bool has_link(const struct mq_neighbour *neighbour)
{
    return neighbour->links[MQ_DIALLED] || neighbour->links[MQ_ACCEPTED];
}

static bool check(const struct mq_broker_link *link, struct mq_slice name, struct mq_slice hello,
                  struct mq_error *error)
{
    const struct mq_network *network = link->network;
    const struct mq_neighbour *known = mq_map_find(&network->neighbours, name);
    bool has_same_store = known && known->state.store == number_in(hello, "store");
    if (!name.size || name.size > MQ_BROKER_NAME_BYTES_MAX) {
        return MQ_FAIL(error, "a broker's name has 1 to %d bytes", MQ_BROKER_NAME_BYTES_MAX);
    }
    if (mq_slice_equal(name, mq_slice_of(network->name)) ||
        (known && !has_same_store && has_link(known))) {
        return MQ_FAIL(error,
                       "two brokers are named '%.*s', or one links to itself; each needs a `name` "
                       "and a store of its own",
                       MQ_SHOW(name));
    }
    if (has_same_store && number_in(hello, "start") < known->state.start) {
        return MQ_FAIL(error, "another broker has taken over the store of '%.*s'", MQ_SHOW(name));
    }
    return !known || !link->dialer || !known->links[MQ_DIALLED] ||
           MQ_FAIL(error, "another entry of `links` already leads to '%.*s'", MQ_SHOW(name));
}

/* Whatever links it had lead to what it was before, or are dead without our knowing. */
static void replace_links(struct mq_neighbour *neighbour, enum mq_side side, bool has_restarted)
{
    for (int old = 0; old < MQ_SIDES; old++) {
        if (neighbour->links[old] && (has_restarted || old == (int)side)) {
            mq_error_set(&neighbour->links[old]->ending, "it has connected again");
            mq_connection_free(&neighbour->links[old]->connection);
        }
    }
}

static void meet(struct mq_broker_link *link, struct mq_neighbour *neighbour, struct mq_slice hello)
{
    struct mq_neighbour_state *state = &neighbour->state;
    enum mq_side side = link->dialer ? MQ_DIALLED : MQ_ACCEPTED;
    bool has_restarted = state->start != number_in(hello, "start");
    replace_links(neighbour, side, has_restarted);
    if (has_restarted) {
        neighbour->doubted = neighbour->sent;
    }
    if (state->store != number_in(hello, "store")) {
        state->taken = (struct mq_serial){0};
    }
    state->store = number_in(hello, "store");
    state->start = number_in(hello, "start");
    state->may_send[side] = link->dialer || number_in(hello, "duplex");
    mq_neighbour_store(link->network, neighbour);
    neighbour->links[side] = link;
    link->neighbour = neighbour;
    mq_list_append(&link->network->links, &link->in_network);
}

/* Ahead of any parcel, so that the other end knows a way to every site that one may name. */
static void send_adverts(struct mq_broker_link *link)
{
    struct mq_buffer all = {0};
    mq_advert_pack(&all, mq_buffer_slice(&link->network->advert));
    MQ_MAP_EACH(struct mq_site, site, &link->network->sites)
    {
        mq_advert_pack(&all, mq_buffer_slice(&site->bytes));
    }
    mq_link_send(link, MQ_FRAME_ADVERTS, mq_buffer_slice(&all));
    mq_buffer_fini(&all);
}

bool mq_hello_take(struct mq_broker_link *link, struct mq_slice hello, struct mq_error *error)
{
    struct mq_network *network = link->network;
    struct mq_slice name = mq_properties_text(hello, "name");
    if (number_in(hello, "version") != MQ_LINK_VERSION) {
        return MQ_FAIL(error, "the two brokers speak different versions of the link protocol");
    }
    if (!link->dialer && !log_in(link, hello, error)) {
        return false;
    }
    mq_network_join(network);
    if (!mq_network_has_started(network)) {
        return mq_connection_stall(&link->connection, MQ_WAIT_FOR_DISK);
    }
    if (!check(link, name, hello, error)) {
        return false;
    }
    meet(link, mq_neighbour_obtain(network, name), hello);
    mq_connection_greeted(&link->connection, MQ_LINK_HEARTBEAT_NS, MQ_LINK_SILENCE_NS);
    if (link->dialer) {
        mq_dialer_succeeded(link->dialer, link->neighbour);
    } else {
        mq_hello_say(link);
    }
    send_adverts(link);
    mq_links_review(network, link->neighbour);
    mq_env_log(network->core->env, "linked with '%.*s'", MQ_SHOW(name));
    return true;
}
