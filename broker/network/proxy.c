#include "broker/network/proxy.h"

#include "broker/network/home.h"
#include "broker/network/parcel.h"

static bool is_writable(void *context)
{
    const struct mq_site *site = context;
    return site->is_up && mq_neighbour_has_room(site->via);
}

static void on_delivery(void *site, const struct mq_delivery *delivery)
{
    const struct mq_proxy *proxy = delivery->consumer_context;
    mq_parcel_forward(site, proxy ? proxy->id : 0, delivery->entry); /* see home.h for the others */
}

void mq_proxies_init(struct mq_site *site)
{
    /* It waits for no position, asks nothing and has no subscription, so the rest are not called.
     */
    static const struct mq_session_handler handler = {.writable = is_writable,
                                                      .deliver = on_delivery};
    mq_session_init(&site->session, site->network->core, &handler, site);
    site->session.user = &site->network->proxy_user;
}

static struct mq_address temporary_of(const struct mq_proxy *proxy)
{
    enum mq_address_kind kind = proxy->kind == MQ_DEMAND_TEMPORARY_QUEUE ? MQ_ADDRESS_TEMPORARY
                                : proxy->kind == MQ_DEMAND_TEMPORARY_TOPIC
                                    ? MQ_ADDRESS_TEMPORARY_TOPIC
                                    : MQ_ADDRESS_NONE;
    return (struct mq_address){kind, mq_slice_of(proxy->name)};
}

static void consume(struct mq_proxy *proxy, const struct mq_demand *demand)
{
    struct mq_subscribe request = {
        .address = {MQ_ADDRESS_QUEUE, demand->name},
        .literal = true,
        .selector = demand->selector,
        .convert_text = demand->terms.convert_text,
        .prefetch = 1,
        .on_credit = true,
        .priority = INT8_MIN,
        .is_proxy = true,
        .context = proxy,
    };
    struct mq_error error;
    proxy->consumer = mq_consumer_new(&proxy->site->session, &request, &error);
    if (proxy->consumer) {
        mq_consumer_grant(proxy->consumer, demand->terms.credit);
    } else {
        mq_env_log(proxy->site->network->core->env, "cannot serve another broker's consumer: %s",
                   error.message);
    }
}

static void bind(struct mq_proxy *proxy)
{
    struct mq_network *network = proxy->site->network;
    struct mq_address temporary = temporary_of(proxy);
    struct mq_slice name = mq_slice_of(proxy->name);
    if (temporary.kind) {
        mq_destination_mirror(network->core, temporary, true);
    }
    mq_tree_bind(temporary.kind ? mq_proxy_temporaries(network, temporary.kind) : &network->topics,
                 proxy->kind == MQ_DEMAND_VIRTUAL ? mq_destination_virtual_topic(name) : name,
                 &proxy->binding, proxy, &network->core->budget);
}

static void drop(struct mq_proxy *proxy)
{
    struct mq_network *network = proxy->site->network;
    struct mq_address temporary = temporary_of(proxy);
    if (proxy->consumer) {
        mq_consumer_close(proxy->consumer, false);
    }
    if (proxy->claim.id) {
        mq_homes_changed(network);
    }
    mq_tree_unbind(&proxy->binding, &network->core->budget);
    if (temporary.kind &&
        !mq_tree_find(mq_proxy_temporaries(network, temporary.kind), temporary.name)) {
        mq_destination_mirror(network->core, temporary, false);
    }
    mq_map_delete(&proxy->site->proxies, &proxy->in_map);
}

static void want(struct mq_site *site, const struct mq_demand *demand, bool renews)
{
    uint64_t id = mq_demand_id(demand);
    struct mq_proxy *proxy =
        mq_map_obtain(&site->proxies, MQ_KEY(id), sizeof *proxy + demand->name.size + 1);
    proxy->is_wanted = true;
    if (!proxy->site) {
        proxy->id = id;
        proxy->site = site;
        proxy->kind = demand->terms.kind;
        memcpy(proxy->name, demand->name.data, demand->name.size);
        struct mq_slice rest = demand->selector;
        if (proxy->kind == MQ_DEMAND_CLAIM &&
            mq_frame_take(&rest, &proxy->claim, sizeof proxy->claim)) {
            mq_homes_changed(site->network);
        }
    }
    if (proxy->kind == MQ_DEMAND_QUEUE && !proxy->consumer) {
        consume(proxy, demand);
    } else if (proxy->consumer && renews) {
        mq_consumer_grant(proxy->consumer, demand->terms.credit);
    } else if (!proxy->consumer && !proxy->binding.link.list) {
        bind(proxy);
    }
}

/* Nothing piles up for a consumer or a plain subscriber that is out of reach. */
static bool counts(const struct mq_site *site, const struct mq_demand *demand)
{
    return demand->terms.kind <= MQ_DEMAND_TOPIC ? site->is_up : site->via != NULL;
}

void mq_proxies_update(struct mq_site *site, bool renews)
{
    struct mq_slice rest = site->advert.demands;
    for (struct mq_demand demand; mq_demand_next(&rest, &demand);) {
        if (counts(site, &demand)) {
            want(site, &demand, renews);
        }
    }
    MQ_MAP_EACH(struct mq_proxy, proxy, &site->proxies)
    {
        if (proxy->is_wanted) {
            proxy->is_wanted = false;
        } else {
            drop(proxy);
        }
    }
}

void mq_proxies_grant(struct mq_site *site, const struct mq_grant *grant)
{
    const struct mq_proxy *proxy = mq_map_find(&site->proxies, MQ_KEY(grant->demand));
    if (proxy && proxy->consumer) {
        mq_consumer_grant(proxy->consumer, grant->credit);
    }
}

void mq_proxies_fini(struct mq_site *site)
{
    MQ_MAP_EACH(struct mq_proxy, proxy, &site->proxies)
    {
        drop(proxy);
    }
    mq_session_fini(&site->session, false);
}
