/* The `brokers` section: their settings, and the standbys and links that join them. */
#include <ctype.h>

#include "scenarios/engine/load.h"

/* What a standby may have of its own. All else it takes from its primary. */
static const char *const standby_keys[] = {"standby_of", "host", "bandwidth"};

/* Settings that only mqlabd's own file may have. */
static const char *const private_keys[] = {"users", "anonymous", "tls", "store", NULL};

struct link_keys {
    const struct mq_node *to;
    bool duplex;
};

static const struct mq_field link_fields[] = {
    {MQ_FIELD("to", NODE, struct link_keys, to), .form = &mq_text_form, .required = true},
    {MQ_FIELD("duplex", FLAG, struct link_keys, duplex)},
    {0},
};

/* These are taken out, or rewritten, before the settings are read. */
static const struct mq_field joining_fields[] = {
    {.key = "standby_of", .type = MQ_FIELD_TEXT},
    {.key = "links",
     .type = MQ_FIELD_NODE,
     .form = MQ_FORM(.name = "links", .keys = link_fields, .or_list = true)},
    {0},
};

const struct mq_form mq_broker_form = {
    .keys = joining_fields, .base = &mq_settings_form, .except = private_keys};

struct mq_crew mq_scenario_crew(const struct mq_scenario *scenario, uint32_t broker)
{
    uint32_t primary = scenario->brokers.items[broker].primary;
    struct mq_crew crew = {{primary}, 1};
    for (uint32_t i = 0; i < scenario->brokers.count; i++) {
        if (i != primary && scenario->brokers.items[i].primary == primary) {
            crew.items[crew.count++] = i;
        }
    }
    return crew;
}

bool mq_scenario_shares_store(const struct mq_scenario *scenario, uint32_t broker)
{
    return mq_scenario_crew(scenario, broker).count > 1;
}

static bool opens_link(const struct mq_broker_plan *from, const struct mq_broker_plan *to)
{
    MQ_EACH(link, from->links)
    {
        if (link->to == to->primary) {
            return true;
        }
    }
    return false;
}

bool mq_scenario_links(const struct mq_scenario *scenario, uint32_t one, uint32_t other)
{
    const struct mq_broker_plan *brokers = scenario->brokers.items;
    return opens_link(&brokers[one], &brokers[other]) || opens_link(&brokers[other], &brokers[one]);
}

bool mq_load_broker_name(struct mq_loader *loader, const struct mq_node *node, const char *also,
                         uint32_t *broker)
{
    const struct mq_scenario *scenario = loader->scenario;
    const char *names[MQ_BROKERS_MAX + 2] = {0};
    for (size_t i = 0; i < scenario->brokers.count; i++) {
        names[i] = scenario->brokers.items[i].name;
    }
    names[scenario->brokers.count] = also;
    if (!mq_node_expect(node, MQ_NODE_TEXT, "a broker's name", loader->error)) {
        return false;
    }
    int index = mq_node_choose(node, names, "broker", loader->error);
    if (index < 0) {
        return false;
    }
    *broker = (uint32_t)index;
    return !also || *broker == scenario->brokers.count || strcmp(names[index], also) != 0 ||
           MQ_NODE_FAIL(node, loader->error, "'%s' has its own meaning here; rename that broker",
                        also);
}

static bool refuse_private_keys(struct mq_loader *loader, const struct mq_node *node)
{
    for (const char *const *key = private_keys; *key; key++) {
        const struct mq_node *given = mq_node_get(node, *key);
        if (given && strcmp(*key, "store") == 0) {
            return MQ_NODE_FAIL(given, loader->error,
                                "a scenario does not choose the store; give it to the run, as in "
                                "--on native --store postgresql://...");
        }
        if (given) {
            return MQ_NODE_FAIL(given, loader->error,
                                "`%s` belongs in mqlabd's configuration file. Start that broker "
                                "yourself, and give its URL and login to --on",
                                *key);
        }
    }
    return true;
}

static bool is_standby_key(const char *key)
{
    for (size_t i = 0; i < MQ_COUNT(standby_keys); i++) {
        if (strcmp(key, standby_keys[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool load_standby(struct mq_loader *loader, struct mq_broker_plan *plan)
{
    const struct mq_node *node = mq_node_get(plan->node, "standby_of");
    if (!node) {
        return true;
    }
    if (!mq_load_broker_name(loader, node, NULL, &plan->primary)) {
        return false;
    }
    const struct mq_broker_plan *primary = &loader->scenario->brokers.items[plan->primary];
    if (mq_node_get(primary->node, "standby_of")) {
        return MQ_NODE_FAIL(node, loader->error,
                            "'%s' is a standby itself; name a broker that starts as a primary",
                            primary->name);
    }
    MQ_EACH(pair, plan->node->children)
    {
        if (!is_standby_key(pair->key->text)) {
            return MQ_NODE_FAIL(pair->key, loader->error,
                                "a standby takes its settings from '%s', and may have only its own "
                                "host and bandwidth, not '%s'",
                                primary->name, pair->key->text);
        }
    }
    return true;
}

static bool load_link(struct mq_loader *loader, struct mq_broker_plan *plan,
                      const struct mq_node *node)
{
    struct link_keys keys = {0};
    if (node->kind != MQ_NODE_MAP) {
        return MQ_NODE_FAIL(node, loader->error,
                            "a link says where it leads, as in {to: west, duplex: true}");
    }
    struct mq_link_plan link = {.node = node};
    if (!mq_fields_read(node, link_fields, &keys, loader->error) ||
        !mq_load_broker_name(loader, keys.to, NULL, &link.to)) {
        return false;
    }
    link.duplex = keys.duplex;
    const struct mq_node *to = keys.to;
    const struct mq_broker_plan *brokers = loader->scenario->brokers.items;
    const struct mq_broker_plan *far = &brokers[link.to];
    if (far->primary == plan->primary) {
        return MQ_NODE_FAIL(to, loader->error, "'%s' cannot link to itself or its own standby",
                            brokers[plan->primary].name);
    }
    if (far->primary != link.to) {
        return MQ_NODE_FAIL(to, loader->error,
                            "'%s' is a standby; link to '%s', whose standbys are tried too",
                            far->name, brokers[far->primary].name);
    }
    if (opens_link(plan, far)) {
        return MQ_NODE_FAIL(to, loader->error, "'%s' already has a link to '%s'",
                            brokers[plan->primary].name, far->name);
    }
    MQ_PUSH(plan->links) = link;
    return true;
}

/* Shares the pairs of a map with it, and stands in the same place of the file. */
static struct mq_node *map_like(struct mq_document *document, const struct mq_node *node)
{
    struct mq_node *map = mq_document_text(document, node->source, MQ_SLICE(""));
    map->kind = MQ_NODE_MAP;
    map->line = node->line;
    map->column = node->column;
    MQ_EACH(pair, node->children)
    {
        MQ_PUSH(map->children) = *pair;
    }
    return map;
}

/* A simulated machine has its broker's name. */
static void add_url(struct mq_document *document, struct mq_node *urls, const char *host)
{
    struct mq_buffer url = {0};
    mq_buffer_add_text(&url, "tcp://");
    for (; *host; host++) {
        mq_buffer_printf(&url, isalnum((unsigned char)*host) ? "%c" : "%%%02X",
                         (unsigned char)*host);
    }
    struct mq_pair item = {NULL, mq_document_text(document, urls->source, mq_buffer_slice(&url))};
    MQ_PUSH(urls->children) = item;
    mq_buffer_fini(&url);
}

static void add_link(struct mq_scenario *scenario, struct mq_node *settings,
                     const struct mq_link_plan *link)
{
    struct mq_document *document = &scenario->document;
    struct mq_node *node = map_like(document, link->node);
    mq_node_remove(node, "to");
    struct mq_node *urls = mq_document_obtain(document, node, "to", MQ_NODE_LIST);
    struct mq_crew crew = mq_scenario_crew(scenario, link->to);
    for (size_t i = 0; i < crew.count; i++) {
        add_url(document, urls, scenario->brokers.items[crew.items[i]].name);
    }
    struct mq_node *links = mq_document_obtain(document, settings, "links", MQ_NODE_LIST);
    MQ_PUSH(links->children) = (struct mq_pair){NULL, node};
}

static bool is_linked(const struct mq_scenario *scenario, const struct mq_broker_plan *plan)
{
    MQ_EACH(other, scenario->brokers)
    {
        if (other->realm == plan->realm && other->primary != plan->primary) {
            return true;
        }
    }
    return false;
}

/* Turns what was written into settings that a broker reads. `of_primary` is as it was written. */
static void resolve_node(struct mq_loader *loader, struct mq_broker_plan *plan,
                         const struct mq_node *of_primary)
{
    struct mq_node *node = map_like(&loader->scenario->document, plan->node);
    MQ_EACH(pair, of_primary->children)
    {
        if (!mq_node_get(node, pair->key->text)) {
            MQ_PUSH(node->children) = *pair;
        }
    }
    for (const struct mq_field *field = joining_fields; field->key; field++) {
        mq_node_remove(node, field->key);
    }
    MQ_EACH(link, plan->links)
    {
        add_link(loader->scenario, node, link);
    }
    if (!mq_node_get(node, "name") && is_linked(loader->scenario, plan)) {
        mq_document_set(&loader->scenario->document, node, "name", "%s",
                        loader->scenario->brokers.items[plan->primary].name);
    }
    plan->node = node;
}

static bool load_settings(struct mq_loader *loader, struct mq_broker_plan *plan)
{
    if (!refuse_private_keys(loader, plan->node) ||
        !mq_settings_read(&plan->settings, plan->node, loader->error)) {
        return false;
    }
    MQ_MAP_EACH(struct mq_queue_settings, queue, &plan->settings.queues.all)
    {
        mq_load_dead_letters(loader, queue->dead_letter);
    }
    return true;
}

/* Among those before it. Brokers of one name would take each other's link for a loop. */
static bool check_name_is_unique(struct mq_loader *loader, const struct mq_broker_plan *plan)
{
    const char *name = plan->settings.name;
    for (const struct mq_broker_plan *other = loader->scenario->brokers.items; other < plan;
         other++) {
        if (other->realm == plan->realm && other->primary != plan->primary &&
            strcmp(other->settings.name, name) == 0) {
            return MQ_NODE_FAIL(plan->node, loader->error,
                                "'%s' and '%s' are in one network, so both cannot be named '%s'",
                                other->name, plan->name, name);
        }
    }
    return true;
}

static void join_realms(struct mq_scenario *scenario, uint32_t one, uint32_t other)
{
    one = scenario->brokers.items[one].realm;
    other = scenario->brokers.items[other].realm;
    MQ_EACH(broker, scenario->brokers)
    {
        broker->realm = broker->realm == MQ_MAX(one, other) ? MQ_MIN(one, other) : broker->realm;
    }
}

static bool join_brokers(struct mq_loader *loader, const struct mq_node *written)
{
    struct mq_scenario *scenario = loader->scenario;
    MQ_EACH(plan, scenario->brokers)
    {
        if (!load_standby(loader, plan)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < scenario->brokers.count; i++) {
        struct mq_broker_plan *plan = &scenario->brokers.items[i];
        const struct mq_node *links =
            mq_node_get(scenario->brokers.items[plan->primary].node, "links");
        join_realms(scenario, i, plan->primary);
        for (size_t j = 0; j < mq_node_count(links); j++) {
            if (!load_link(loader, plan, mq_node_at(links, j))) {
                return false;
            }
            join_realms(scenario, i, MQ_LAST(plan->links).to);
        }
    }
    MQ_EACH(plan, scenario->brokers)
    {
        resolve_node(loader, plan, written->children.items[plan->primary].value);
        if (!load_settings(loader, plan) || !check_name_is_unique(loader, plan)) {
            return false;
        }
    }
    return true;
}

bool mq_load_brokers(struct mq_loader *loader, const struct mq_node *brokers)
{
    struct mq_scenario *scenario = loader->scenario;
    if (brokers && !mq_node_expect(brokers, MQ_NODE_MAP, "brokers", loader->error)) {
        return false;
    }
    if (!brokers || !brokers->children.count) {
        MQ_PUSH(scenario->brokers) = (struct mq_broker_plan){.name = "main"};
        return load_settings(loader, scenario->brokers.items);
    }
    if (brokers->children.count > MQ_BROKERS_MAX) {
        return MQ_NODE_FAIL(brokers, loader->error, "a scenario may have at most %d brokers",
                            MQ_BROKERS_MAX);
    }
    MQ_EACH(pair, brokers->children)
    {
        uint32_t index = (uint32_t)scenario->brokers.count;
        if (!mq_load_name(loader, pair->key) ||
            !mq_node_expect(pair->value, MQ_NODE_MAP, "a broker", loader->error)) {
            return false;
        }
        MQ_PUSH(scenario->brokers) = (struct mq_broker_plan){
            .name = pair->key->text, .node = pair->value, .primary = index, .realm = index};
    }
    return join_brokers(loader, brokers);
}
