/* The `clients` and `defaults` sections. */
#include <math.h>

#include "broker/base/units.h"
#include "scenarios/engine/load.h"
#include "scenarios/engine/needs.h"

enum { DEFAULT_MESSAGES = 1000 };

struct roles {
    const struct mq_node *send, *receive, *forward, *request, *reply;
};

struct client_keys {
    struct mq_client_plan plan;
    int64_t count;
    const struct mq_node *broker;
    struct roles roles;
};

static const struct mq_field openwire_fields[] = {
    {MQ_FIELD("version", NUMBER, struct mq_openwire_wishes, version), .least = 1,
     .most = MQ_OPENWIRE_VERSION_MAX},
    {MQ_FIELD("tight", FLAG, struct mq_openwire_wishes, tight)},
    {MQ_FIELD("cache", FLAG, struct mq_openwire_wishes, cache)},
    {MQ_FIELD("size_prefix", FLAG, struct mq_openwire_wishes, size_prefix)},
    {MQ_FIELD("compress", FLAG, struct mq_openwire_wishes, compress)},
    {0},
};

static const char *const mqtt_versions[] = {"any", "3.1.1", "5", NULL};
static const struct mq_field mqtt_fields[] = {
    {MQ_FIELD("version", CHOICE, struct mq_mqtt_wishes, version), .choices = mqtt_versions},
    {MQ_FIELD("qos", NUMBER, struct mq_mqtt_wishes, qos), .least = 1, .most = 2},
    {0},
};

static const char *const protocol_words[] = {MQ_PROTOCOL_WORDS, "mixed", NULL};
static const struct mq_form protocol_form = {
    .name = "protocols", .value = MQ_SINGLE(CHOICE, .choices = protocol_words), .or_list = true};

static const struct mq_field client_fields[] = {
    {MQ_FIELD("count", NUMBER, struct client_keys, count), .least = 1, .most = MQ_CLIENTS_MAX},
    {MQ_FIELD("protocol", NODE, struct client_keys, plan.protocol_node), .form = &protocol_form},
    {MQ_FIELD("mqtt", MAP, struct client_keys, plan.mqtt), .fields = mqtt_fields},
    {MQ_FIELD("openwire", MAP, struct client_keys, plan.openwire), .fields = openwire_fields},
    {MQ_FIELD("broker", NODE, struct client_keys, broker), .form = &mq_texts_form},
    {MQ_FIELD("host", NODE, struct client_keys, plan.host), .form = &mq_texts_form},
    {MQ_FIELD("start", DURATION, struct client_keys, plan.start_ns)},
    {MQ_FIELD("stop", DURATION, struct client_keys, plan.stop_ns)},
    {MQ_FIELD("heartbeat", DURATION, struct client_keys, plan.heartbeat_ns), .least = 100e6,
     .most = 86400e9},
    {MQ_FIELD("send", NODE, struct client_keys, roles.send), .form = &mq_send_form},
    {MQ_FIELD("receive", NODE, struct client_keys, roles.receive), .form = &mq_receive_form},
    {MQ_FIELD("forward", NODE, struct client_keys, roles.forward), .form = &mq_forward_form},
    {MQ_FIELD("request", NODE, struct client_keys, roles.request), .form = &mq_request_form},
    {MQ_FIELD("reply", NODE, struct client_keys, roles.reply), .form = &mq_reply_form},
    {0},
};

const struct mq_form mq_client_form = {.name = "client", .keys = client_fields};

const struct mq_node *mq_scenario_stated(const struct mq_scenario *scenario,
                                         const struct mq_client_plan *client, const char *role,
                                         const char *key)
{
    const struct mq_node *clients = mq_node_get(scenario->root, "clients");
    const struct mq_node *written = clients->children.items[client - scenario->clients.items].value;
    const struct mq_node *own = mq_node_get(mq_node_get(written, role), key);
    return own ? own : mq_node_get(mq_node_get(mq_node_get(scenario->root, "defaults"), role), key);
}

static bool has_broker(const struct mq_client_plan *plan, uint32_t broker)
{
    MQ_EACH(known, plan->brokers)
    {
        if (*known == broker) {
            return true;
        }
    }
    return false;
}

static void add_with_standbys(const struct mq_scenario *scenario, uint32_t primary,
                              struct mq_client_plan *plan)
{
    struct mq_crew crew = mq_scenario_crew(scenario, primary);
    for (size_t i = 0; i < crew.count; i++) {
        MQ_PUSH(plan->brokers) = crew.items[i];
    }
}

static bool load_brokers(struct mq_loader *loader, const struct mq_node *node,
                         struct mq_client_plan *plan)
{
    const struct mq_broker_plan *brokers = loader->scenario->brokers.items;
    for (size_t i = 0; i < mq_node_count(node); i++) {
        uint32_t broker = 0;
        if (!mq_load_broker_name(loader, mq_node_at(node, i), NULL, &broker)) {
            return false;
        }
        if (brokers[broker].primary == broker) {
            add_with_standbys(loader->scenario, broker, plan);
        } else if (!has_broker(plan, broker)) {
            return MQ_NODE_FAIL(mq_node_at(node, i), loader->error,
                                "'%s' serves nobody until it takes over; name '%s' first, whose "
                                "clients fail over to its standbys",
                                brokers[broker].name, brokers[brokers[broker].primary].name);
        }
    }
    if (!plan->brokers.count) {
        add_with_standbys(loader->scenario, brokers[0].primary, plan);
    }
    return true;
}

/* `mixed` stands for every protocol that can do what the client does. */
static bool load_protocols(struct mq_loader *loader, struct mq_client_plan *plan)
{
    const struct mq_node *node = plan->protocol_node;
    for (size_t i = 0; i < MQ_MAX(mq_node_count(node), 1); i++) {
        int choice = mq_node_count(node) ? mq_node_choose(mq_node_at(node, i), protocol_words,
                                                          "protocol", loader->error)
                                         : MQ_PROTOCOL_STOMP;
        if (choice < 0) {
            return false;
        }
        bool is_old = choice == MQ_PROTOCOL_MQTT && plan->mqtt.version == MQ_WISH_MQTT_3_1_1;
        if (choice < MQ_PROTOCOL_COUNT &&
            !mq_needs_check(plan, mq_needs_lacking(plan, choice),
                            is_old ? "mqtt 3.1.1" : protocol_words[choice], loader->error)) {
            return MQ_FAIL(loader->error, "%s; `protocol: mixed` picks those that can",
                           loader->error->message);
        }
        for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
            if (choice == protocol ||
                (choice == MQ_PROTOCOL_COUNT && mq_needs_suit(plan, protocol))) {
                MQ_PUSH(plan->protocols) = protocol;
            }
        }
    }
    return true;
}

/* Gives the sender an end, and refuses one that would never reach it. */
static bool bound_sender(struct mq_loader *loader, const struct mq_client_plan *client,
                         struct mq_send_plan *plan, const struct mq_node *node)
{
    if (!node) {
        return true;
    }
    if (client->stop_ns != MQ_NEVER) {
        plan->for_ns = MQ_MIN(plan->for_ns, client->stop_ns - client->start_ns);
    }
    bool is_endless = plan->messages == MQ_NEVER && plan->for_ns == MQ_NEVER;
    if (plan->shape) {
        plan->sharers = plan->shape->is_shared ? client->rows.count : 1;
        if (is_endless) {
            plan->for_ns = llround(fmin(ceil(mq_shape_duration_ns(plan->shape)), 1e18));
        }
        plan->rate =
            fmax(mq_send_plan_expected_count(plan) * 1e9 / fmax(mq_send_plan_expected_ns(plan), 1),
                 1e-8);
    } else if (is_endless) {
        plan->messages = DEFAULT_MESSAGES;
    }
    return mq_send_plan_expected_ns(plan) <= 1e17 ||
           MQ_NODE_FAIL(node, loader->error,
                        "at this rate the sending would take more than three years");
}

static bool load_roles(struct mq_loader *loader, const struct roles *own,
                       const struct roles *defaults, struct mq_client_plan *plan)
{
    if (own->forward && !own->receive) {
        return MQ_NODE_FAIL(own->forward, loader->error,
                            "'forward' passes on what the client receives, so it needs 'receive'");
    }
    if (!own->send && !own->receive && !own->request && !own->reply) {
        return MQ_NODE_FAIL(plan->node, loader->error,
                            "'%s' has nothing to do; give it send, receive, request or reply",
                            plan->name);
    }
    return (!own->send || mq_load_send(loader, own->send, defaults->send, false, &plan->send)) &&
           (!own->request ||
            mq_load_send(loader, own->request, defaults->request, true, &plan->request)) &&
           (!own->receive ||
            mq_load_receive(loader, own->receive, defaults->receive, false, &plan->receive)) &&
           (!own->reply ||
            mq_load_receive(loader, own->reply, defaults->reply, true, &plan->reply)) &&
           (!own->forward ||
            mq_load_forward(loader, own->forward, defaults->forward, &plan->receive));
}

static bool load_client(struct mq_loader *loader, const struct mq_pair *pair,
                        const struct client_keys *defaults)
{
    struct mq_scenario *scenario = loader->scenario;
    struct client_keys keys = *defaults;
    keys.roles = (struct roles){0};
    if (!mq_load_name(loader, pair->key) ||
        !mq_node_expect(pair->value, MQ_NODE_MAP, "a client", loader->error) ||
        !mq_fields_read(pair->value, client_fields, &keys, loader->error)) {
        return false;
    }
    MQ_EACH(broker, scenario->brokers)
    {
        if (strcmp(broker->name, pair->key->text) == 0) {
            return MQ_NODE_FAIL(pair->key, loader->error, "'%s' is already the name of a broker",
                                broker->name);
        }
    }
    keys.plan.name = pair->key->text;
    keys.plan.node = pair->key;
    keys.plan.rows = (struct mq_clients){scenario->client_count + 1, (uint32_t)keys.count};
    scenario->client_count += (uint32_t)keys.count;
    struct mq_named *named =
        mq_map_insert(&loader->client_indexes, mq_slice_of(keys.plan.name), sizeof *named);
    named->index = MQ_RECORD(scenario->clients, keys.plan);
    struct mq_client_plan *plan = &MQ_LAST(scenario->clients);
    if (scenario->client_count > MQ_CLIENTS_MAX) {
        return MQ_NODE_FAIL(pair->key, loader->error, "a scenario may have at most %d clients",
                            MQ_CLIENTS_MAX);
    }
    if (plan->stop_ns <= plan->start_ns) {
        return MQ_NODE_FAIL(pair->key, loader->error, "'%s' must stop after it starts", plan->name);
    }
    return load_brokers(loader, keys.broker, plan) &&
           load_roles(loader, &keys.roles, &defaults->roles, plan) &&
           bound_sender(loader, plan, &plan->send, keys.roles.send) &&
           bound_sender(loader, plan, &plan->request, keys.roles.request);
}

/* Peels off forwarders whose source nobody forwards to. Any that are left feed a circle or lie
 * downstream of one, and such a run would never end. */
static bool check_for_circles(struct mq_loader *loader)
{
    const struct mq_scenario *scenario = loader->scenario;
    uint32_t *feeders = mq_alloc(scenario->places.count * sizeof *feeders);
    bool *peeled = mq_alloc(scenario->clients.count * sizeof *peeled);
    MQ_EACH(client, scenario->clients)
    {
        feeders[client->receive.forward_to]++;
    }
    const struct mq_client_plan *stuck = NULL;
    for (bool progress = true; progress;) {
        progress = false;
        stuck = NULL;
        for (size_t i = 0; i < scenario->clients.count; i++) {
            const struct mq_receive_plan *receive = &scenario->clients.items[i].receive;
            uint32_t topic = scenario->places.items[receive->from].copied_from;
            if (receive->forward_to && !peeled[i] && feeders[topic ? topic : receive->from]) {
                stuck = stuck ? stuck : &scenario->clients.items[i];
            } else if (receive->forward_to && !peeled[i]) {
                feeders[receive->forward_to]--;
                progress = peeled[i] = true;
            }
        }
    }
    free(feeders);
    free(peeled);
    return !stuck ||
           MQ_NODE_FAIL(
               stuck->node, loader->error,
               "messages that reach '%s' are forwarded in a circle, so the run would never end",
               stuck->name);
}

bool mq_load_clients(struct mq_loader *loader, const struct mq_node *clients,
                     const struct mq_node *defaults)
{
    /* A heart-beat has to outlast a round trip, or no connection would survive its greeting. */
    int64_t heartbeat_ns = MQ_MAX(2 * MQ_SECOND, 4 * loader->scenario->latency_ns);
    struct client_keys keys = {.plan = {.stop_ns = MQ_NEVER,
                                        .heartbeat_ns = heartbeat_ns,
                                        .mqtt.qos = 1,
                                        .openwire = MQ_OPENWIRE_USUAL_WISHES},
                               .count = 1};
    if (!mq_node_expect(clients, MQ_NODE_MAP, "clients", loader->error) ||
        !mq_fields_read(defaults, client_fields, &keys, loader->error)) {
        return false;
    }
    if (!clients->children.count) {
        return MQ_NODE_FAIL(clients, loader->error, "a scenario needs at least one client");
    }
    size_t forwarders = 0;
    MQ_EACH(pair, clients->children)
    {
        if (!load_client(loader, pair, &keys)) {
            return false;
        }
        forwarders += MQ_LAST(loader->scenario->clients).receive.forward_to != 0;
        if (forwarders > MQ_FORWARDERS_MAX) {
            return MQ_NODE_FAIL(pair->key, loader->error,
                                "at most %d clients may forward, each with any `count`",
                                MQ_FORWARDERS_MAX);
        }
    }
    mq_needs_find(loader->scenario);
    MQ_EACH(plan, loader->scenario->clients)
    {
        if (!load_protocols(loader, plan)) {
            return false;
        }
    }
    return check_for_circles(loader);
}
