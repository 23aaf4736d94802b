/* The broker's own paper is a `struct self`, and then its name. */
#include "broker/network/network.h"

#include <inttypes.h>

#include "broker/base/hash.h"
#include "broker/network/dialer.h"
#include "broker/network/home.h"
#include "broker/network/link.h"
#include "broker/network/parcel.h"
#include "broker/network/site.h"
#include "broker/network/survey.h"

struct self {
    uint64_t store, start;
};

uint64_t mq_site_of_name(struct mq_slice name)
{
    return XXH3_64bits(name.data, name.size);
}

struct mq_paper_key mq_paper_key_of(char kind, uint64_t id)
{
    struct mq_paper_key key = {{kind}};
    memcpy(key.bytes + 1, &id, sizeof id);
    return key;
}

static struct mq_network *network_of(struct mq_abroad *abroad)
{
    return MQ_OWNER(abroad, struct mq_network, abroad);
}

static void on_demand_changed(struct mq_abroad *abroad)
{
    mq_survey_soon(network_of(abroad));
}

static void on_served(struct mq_abroad *abroad)
{
    mq_network_advance(network_of(abroad));
}

static void on_claimed(struct mq_abroad *abroad, struct mq_claim *claim)
{
    mq_home_claim(network_of(abroad), claim);
}

static void on_message(struct mq_abroad *abroad, const struct mq_message *message,
                       struct mq_routing *routing)
{
    mq_parcel_spread(network_of(abroad), message, routing);
}

/* The others keep messages and marks under the name, so it stays with the store. */
static void take_name(struct mq_network *network, struct mq_slice stored)
{
    const char *given = network->core->settings->name;
    network->name = stored.size ? mq_slice_copy(stored)
                    : given     ? mq_format("%.*s", MQ_BROKER_NAME_BYTES_MAX, given)
                                : mq_format("broker-%012" PRIx64, network->store >> 16);
    network->site = mq_site_of_name(mq_slice_of(network->name));
    if (given && strcmp(given, network->name) != 0) {
        mq_env_log(network->core->env,
                   "this store joined its network as '%s', and keeps that name in place of '%s'",
                   network->name, given);
    }
}

void mq_network_join(struct mq_network *network)
{
    struct mq_core *core = network->core;
    if (core->abroad) {
        return;
    }
    struct mq_paper_key key = mq_paper_key_of(MQ_PAPER_SELF, 0);
    struct mq_slice stored = mq_paper_read(core, MQ_KEY(key));
    struct self self = {0};
    if (!mq_frame_take(&stored, &self, sizeof self)) {
        mq_env_secret(core->env, &self.store, sizeof self.store);
    }
    /* The date keeps it rising even if the store has lost its last start. */
    self.start = MQ_MAX(self.start + 1, (uint64_t)mq_env_wall_ns(core->env));
    network->store = self.store;
    network->serial.start = self.start;
    take_name(network, stored);

    struct mq_buffer paper = {0};
    mq_buffer_add(&paper, &self, sizeof self);
    mq_buffer_add_text(&paper, network->name);
    mq_paper_write(core, MQ_KEY(key), mq_buffer_slice(&paper));
    mq_buffer_fini(&paper);
    network->start_position = core->changed_position;
    core->store->hasten(core->store, network->start_position);

    core->abroad = &network->abroad;
    mq_neighbours_restore(network);
    mq_sites_restore(network);
    mq_homes_restore(network);
    mq_survey_now(network);
    mq_survey_soon(network);
}

static void on_link(void *network, struct mq_stream *stream)
{
    mq_link_start(network, stream, NULL);
}

struct mq_network *mq_network_new(struct mq_connections *connections,
                                  const struct mq_network_plan *plan)
{
    struct mq_network *network = mq_alloc(sizeof *network);
    network->abroad = (struct mq_abroad){on_demand_changed, on_served, on_claimed, on_message};
    network->core = connections->core;
    network->connections = connections;
    network->proxy_user.unlimited = true;
    connections->accept_link = on_link;
    connections->link_context = network;
    mq_survey_init(network);
    if (network->core->papers.head || plan->dials.count) {
        mq_network_join(network);
    }
    MQ_EACH(dial, plan->dials)
    {
        mq_dialer_start(network, dial);
    }
    return network;
}

void mq_network_advance(struct mq_network *network)
{
    if (network->hungers.head) {
        mq_timer_defer_late(&network->feed);
    }
}

void mq_network_free(struct mq_network *network)
{
    network->core->abroad = NULL;
    mq_dialers_free(network);
    mq_sites_free(network);
    mq_survey_fini(network);
    mq_map_clear(&network->neighbours);
    mq_map_clear(&network->homes);
    MQ_RELEASE(network->targets);
    MQ_RELEASE(network->named);
    mq_buffer_fini(&network->label);
    free(network->name);
    free(network);
}
