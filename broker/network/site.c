#include "broker/network/site.h"

#include "broker/network/proxy.h"

typedef MQ_ARRAY(struct mq_site *) frontier;

static void reach(struct mq_network *network, frontier *found, struct mq_edge edge,
                  struct mq_neighbour *via, bool only_up)
{
    struct mq_site *site = mq_site_find(network, edge.site);
    if (!site || site->found_in == network->searches || (only_up && !edge.is_up)) {
        return;
    }
    site->found_in = network->searches;
    MQ_PUSH(*found) = site;
    site->via = via;
    site->is_up |= only_up;
}

/* Breadth first. */
static void search(struct mq_network *network, bool only_up)
{
    frontier found = {0};
    network->searches++;
    MQ_MAP_EACH(struct mq_neighbour, neighbour, &network->neighbours)
    {
        if (mq_neighbour_takes_parcels(neighbour)) {
            reach(network, &found, (struct mq_edge){neighbour->site, neighbour->sender != NULL},
                  neighbour, only_up);
        }
    }
    for (size_t i = 0; i < found.count; i++) {
        const struct mq_site *site = found.items[i];
        struct mq_slice rest = site->advert.edges;
        for (struct mq_edge edge; mq_frame_take(&rest, &edge, sizeof edge);) {
            reach(network, &found, edge, site->via, only_up);
        }
    }
    MQ_RELEASE(found);
}

void mq_sites_reroute(struct mq_network *network)
{
    MQ_MAP_EACH(struct mq_site, site, &network->sites)
    {
        site->via = NULL;
        site->is_up = false;
    }
    search(network, false);
    search(network, true);
    MQ_MAP_EACH(struct mq_site, site, &network->sites)
    {
        /* Grants, and parcels that would have led to the next, may have been lost. */
        mq_proxies_update(site, true);
        mq_session_resume(&site->session);
    }
}

void mq_sites_resume(struct mq_network *network, const struct mq_neighbour *neighbour)
{
    MQ_MAP_EACH(struct mq_site, site, &network->sites)
    {
        if (site->via == neighbour) {
            mq_session_resume(&site->session);
        }
    }
}

static struct mq_site *note(struct mq_network *network, uint64_t hash, struct mq_slice bytes)
{
    struct mq_site *site = mq_map_obtain(&network->sites, MQ_KEY(hash), sizeof *site);
    if (!site->network) {
        site->network = network;
        mq_proxies_init(site);
    }
    site->bytes.size = 0;
    mq_buffer_add_slice(&site->bytes, bytes);
    mq_advert_read(mq_buffer_slice(&site->bytes), &site->advert);
    return site;
}

static void store(const struct mq_site *site)
{
    struct mq_core *core = site->network->core;
    struct mq_paper_key key = mq_paper_key_of(MQ_PAPER_SITE, site->advert.head.site);
    struct mq_buffer lasting = {0};
    mq_advert_put_lasting(&lasting, &site->advert);
    struct mq_slice old = mq_paper_read(core, MQ_KEY(key));
    struct mq_advert_head head;
    if (!mq_frame_take(&old, &head, sizeof head) ||
        !mq_slice_equal(old, mq_slice_from(mq_buffer_slice(&lasting), sizeof head))) {
        mq_paper_write(core, MQ_KEY(key), mq_buffer_slice(&lasting));
        core->store->hasten(core->store, core->changed_position);
    }
    mq_buffer_fini(&lasting);
}

static bool hear(struct mq_network *network, struct mq_slice bytes)
{
    struct mq_advert advert;
    if (!mq_advert_read(bytes, &advert) || advert.head.site == network->site) {
        return false;
    }
    struct mq_site *site = mq_site_find(network, advert.head.site);
    if (site && !mq_serial_after(advert.head.serial, site->advert.head.serial)) {
        return false;
    }
    bool has_same_links = site && site->advert.head.serial.start == advert.head.serial.start &&
                          site->advert.head.link_changes == advert.head.link_changes;
    site = note(network, advert.head.site, bytes);
    store(site);
    if (has_same_links) {
        mq_proxies_update(site, false);
    } else {
        mq_sites_reroute(network);
    }
    return true;
}

bool mq_sites_hear_adverts(struct mq_network *network, struct mq_slice adverts)
{
    bool is_news = false;
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&adverts, &name, &value);) {
        is_news |= value.type == MQ_TYPE_BYTES && hear(network, value.text);
    }
    return is_news;
}

bool mq_sites_hear_grant(struct mq_network *network, const struct mq_grant *grant)
{
    struct mq_site *site = mq_site_find(network, grant->site);
    if (!site || !mq_serial_after(grant->serial, site->granted)) {
        return false;
    }
    site->granted = grant->serial;
    mq_proxies_grant(site, grant);
    return true;
}

void mq_sites_restore(struct mq_network *network)
{
    MQ_MAP_EACH(struct mq_paper, paper, &network->core->papers)
    {
        struct mq_advert advert;
        if (mq_map_key(&paper->in_map).data[0] == MQ_PAPER_SITE &&
            mq_advert_read(mq_buffer_slice(&paper->bytes), &advert)) {
            note(network, advert.head.site, mq_buffer_slice(&paper->bytes));
        }
    }
    mq_sites_reroute(network);
}

void mq_sites_free(struct mq_network *network)
{
    MQ_MAP_EACH(struct mq_site, site, &network->sites)
    {
        mq_proxies_fini(site);
        mq_buffer_fini(&site->bytes);
    }
    mq_map_clear(&network->sites);
}
