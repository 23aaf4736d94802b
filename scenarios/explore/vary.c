/* A scenario scaled down, with random protocols and small limits. */
#include <math.h>

#include "scenarios/engine/needs.h"
#include "scenarios/explore/dice.h"
#include "scenarios/explore/explore.h"
#include "scenarios/explore/sketch.h"
#include "scenarios/explore/variation.h"

enum { SENDING_S_MAX = 300 };

/* `otherwise` stands in for a sender that goes as fast as it can for some time. */
static double messages_of(const struct mq_send_plan *send, double otherwise)
{
    double count = ceil(mq_send_plan_expected_count(send));
    return isinf(send->rate) && send->for_ns != MQ_NEVER ? fmin(count, otherwise) : count;
}

static void scale_sender(struct mq_variation *variation, const struct mq_client_plan *client,
                         const struct mq_send_plan *send, struct mq_node *node, int64_t target)
{
    if (!node) {
        return;
    }
    double count = ceil(messages_of(send, (double)target) * variation->scale);
    node->kind = MQ_NODE_MAP;
    mq_document_set(&variation->document, node, "messages", "%.0f", count);
    mq_node_remove(node, "for");
    /* Days of heart-beats between a few messages would only cost time. */
    double rate = fmax(send->rate, count / SENDING_S_MAX);
    if (send->shape) {
        mq_sketch_shape(&variation->document, node, send, count, count * 1e9 / rate);
    } else if (rate > send->rate) {
        mq_document_set(&variation->document, node, "rate", "%g/s", rate);
    }
    int64_t end_us =
        mq_varied_us(variation, client->start_ns) + llround(count * 1e6 / fmin(rate, 2000));
    variation->span_us = MQ_MAX(variation->span_us, end_us);
}

static enum mq_protocol any_protocol(struct mq_random *random, const struct mq_client_plan *client)
{
    enum mq_protocol protocol = (enum mq_protocol)mq_random_below(random, MQ_PROTOCOL_COUNT);
    return mq_needs_suit(client, protocol) ? protocol : any_protocol(random, client);
}

static void vary_mqtt(struct mq_variation *variation, const struct mq_client_plan *client,
                      struct mq_node *node)
{
    struct mq_document *document = &variation->document;
    if (mq_node_get(node, "mqtt") ||
        mq_node_get(mq_node_get(variation->root, "defaults"), "mqtt")) {
        return;
    }
    struct mq_node *wishes = mq_document_obtain(document, node, "mqtt", MQ_NODE_MAP);
    mq_document_set(document, wishes, "qos", "%d", mq_between(&variation->random, 1, 2));
    if (!client->needs[MQ_CAN_PROPERTIES] && mq_chance(&variation->random, 50)) {
        mq_document_set(document, wishes, "version", "3.1.1");
    }
}

/* A client keeps to the protocols and the options that the scenario gives it, if it gives any. */
static void vary_wire(struct mq_variation *variation, const struct mq_client_plan *client,
                      struct mq_node *node)
{
    struct mq_document *document = &variation->document;
    struct mq_random *random = &variation->random;
    const struct mq_node *defaults = mq_node_get(variation->root, "defaults");
    bool is_free = !mq_node_get(node, "protocol") && !mq_node_get(defaults, "protocol");
    enum mq_protocol protocol =
        is_free ? any_protocol(random, client)
                : client->protocols.items[mq_random_below(random, client->protocols.count)];
    /* Otherwise its instances go on taking turns. */
    bool agrees = is_free || client->rows.count == 1 || mq_chance(random, 60);
    if (agrees) {
        mq_node_remove(node, "protocol");
        mq_document_set(document, node, "protocol", "%s", mq_protocol_names[protocol]);
    }
    if (agrees ? protocol == MQ_PROTOCOL_MQTT : mq_needs_suit(client, MQ_PROTOCOL_MQTT)) {
        vary_mqtt(variation, client, node);
    }
    if ((agrees && protocol != MQ_PROTOCOL_OPENWIRE) || mq_node_get(node, "openwire") ||
        mq_node_get(defaults, "openwire") || mq_chance(random, 40)) {
        return;
    }
    struct mq_node *wishes = mq_document_obtain(document, node, "openwire", MQ_NODE_MAP);
    static const char *const switches[] = {"tight", "cache", "size_prefix", "compress"};
    for (size_t i = 0; i < MQ_COUNT(switches); i++) {
        mq_document_set(document, wishes, switches[i], "%s", MQ_PICK(random, "true", "false"));
    }
    if (mq_chance(random, 50)) {
        mq_document_set(document, wishes, "version", "%d",
                        mq_between(random, 1, MQ_OPENWIRE_VERSION_MAX - 1));
    }
}

static void vary_client(struct mq_variation *variation, const struct mq_client_plan *client,
                        int64_t target)
{
    struct mq_document *document = &variation->document;
    struct mq_node *node = mq_node_get(mq_node_get(variation->root, "clients"), client->name);
    if (client->rows.count > MQ_VARIED_INSTANCES_MAX) {
        mq_document_set(document, node, "count", "%d", MQ_VARIED_INSTANCES_MAX);
    }
    if (client->start_ns) {
        mq_vary_time(variation, node, "start", mq_varied_us(variation, client->start_ns));
    }
    if (client->stop_ns != MQ_NEVER) {
        mq_vary_time(variation, node, "stop", mq_varied_us(variation, client->stop_ns) + 1000);
    }
    vary_wire(variation, client, node);
    scale_sender(variation, client, &client->send, mq_node_get(node, "send"), target);
    scale_sender(variation, client, &client->request, mq_node_get(node, "request"), target);
    variation->sends_onward |=
        client->receive.forward_to || client->reply.from || client->request.to;
    if (!variation->scenario->platform_path && variation->scenario->latency_ns <= 50 * MQ_MS &&
        mq_chance(&variation->random, 60)) {
        mq_document_set(document, node, "heartbeat", "%s",
                        MQ_PICK(&variation->random, "300ms", "600ms"));
    }
    const char *role = client->receive.from ? "receive" : "reply";
    if (mq_node_get(node, role) && mq_chance(&variation->random, 50)) {
        mq_document_set(document, mq_document_obtain(document, node, role, MQ_NODE_MAP), "prefetch",
                        "%s", MQ_PICK(&variation->random, "1", "2", "5", "20"));
    }
}

static void vary_broker(struct mq_variation *variation, const struct mq_broker_plan *broker)
{
    struct mq_document *document = &variation->document;
    struct mq_random *random = &variation->random;
    struct mq_node *node = mq_document_obtain(
        document, mq_document_obtain(document, variation->root, "brokers", MQ_NODE_MAP),
        broker->name, MQ_NODE_MAP);
    if (mq_chance(random, 50)) {
        mq_document_set(document, node, "page_after", "0B");
        mq_document_set(document, node, "page_file_size", "%s", MQ_PICK(random, "1KiB", "8KiB"));
    }
    mq_document_set(document, node, "segment_size", "%s",
                    MQ_PICK(random, "4KiB", "4KiB", "16KiB", "128KiB"));
    /* A client that must send before it can ack would rightly be stuck for good in a full broker.
     */
    if (!variation->sends_onward && mq_chance(random, 25)) {
        mq_document_set(document, node, "memory", "%s", MQ_PICK(random, "64KiB", "256KiB"));
    }
    /* On a slow disk, much can happen between a write and its sync. */
    if (mq_chance(random, 20)) {
        mq_document_set(document, mq_document_obtain(document, node, "disk", MQ_NODE_MAP), "fsync",
                        "%s", MQ_PICK(random, "40ms", "150ms"));
    }
    if (mq_chance(random, 15)) {
        mq_document_set(document, node, "resend_ids", "%s", MQ_PICK(random, "10", "100"));
    }
}

/* The tree has had its parameters filled in, and must not be expanded a second time. */
static void escape_dollars(struct mq_document *document, struct mq_node *node)
{
    if (strchr(node->text, '$')) {
        struct mq_buffer text = {0};
        for (const char *at = node->text; *at; at++) {
            mq_buffer_add(&text, *at == '$' ? "$$" : at, *at == '$' ? 2 : 1);
        }
        node->text = mq_document_keep(document, mq_slice_copy(mq_buffer_slice(&text)));
        mq_buffer_fini(&text);
    }
    MQ_EACH(pair, node->children)
    {
        if (pair->key) {
            escape_dollars(document, pair->key);
        }
        escape_dollars(document, pair->value);
    }
}

/* Each sender gets a count of its own, and its own sketch of a shape. */
static void strip_defaults(struct mq_node *role)
{
    const struct mq_node *rate = mq_node_get(role, "rate");
    mq_node_remove(role, "for");
    if (rate && rate->kind == MQ_NODE_MAP) {
        mq_node_remove(role, "rate");
    }
}

static void stand_alone(struct mq_variation *variation, uint64_t seed)
{
    struct mq_document *document = &variation->document;
    struct mq_node *defaults = mq_node_get(variation->root, "defaults");
    mq_node_remove(variation->root, "params");
    mq_node_remove(variation->root, "about");
    mq_node_remove(variation->root, "expect");
    if (!variation->scenario->patience_ns) {
        mq_document_set(document, variation->root, "patience", "1min");
    }
    strip_defaults(mq_node_get(defaults, "send"));
    strip_defaults(mq_node_get(defaults, "request"));
    mq_document_set(document, variation->root, "seed", "%llu", (unsigned long long)seed);
    char *platform = variation->scenario->platform_path
                         ? realpath(variation->scenario->platform_path, NULL)
                         : NULL;
    if (platform) {
        mq_document_set(document, mq_node_get(variation->root, "network"), "platform", "%s",
                        platform);
    }
    free(platform);
}

void mq_vary_scenario(const struct mq_scenario *scenario, uint64_t seed, int64_t messages,
                      struct mq_buffer *yaml)
{
    struct mq_variation variation = {
        .scenario = scenario, .random = mq_random_stream(seed, "faults"), .span_us = 10000};
    struct mq_document *document = &variation.document;
    variation.root = mq_document_copy(document, scenario->root);
    stand_alone(&variation, seed);
    double total = 1;
    MQ_EACH(client, scenario->clients)
    {
        total += mq_varied_instances(client) * (messages_of(&client->send, (double)messages) +
                                                messages_of(&client->request, (double)messages));
    }
    variation.scale = fmin((double)(messages + 1) / total, 1);
    MQ_EACH(client, scenario->clients)
    {
        vary_client(&variation, client, messages);
    }
    for (uint32_t i = 0; i < scenario->brokers.count; i++) {
        if (scenario->brokers.items[i].primary == i) {
            vary_broker(&variation, &scenario->brokers.items[i]);
        }
    }
    if (mq_chance(&variation.random, 40)) {
        mq_document_set(document,
                        mq_document_obtain(document, variation.root, "network", MQ_NODE_MAP),
                        "split", "true");
    }
    if (mq_chance(&variation.random, 10)) {
        mq_document_set(document,
                        mq_document_obtain(document, variation.root, "network", MQ_NODE_MAP),
                        "websocket", "true");
    }
    mq_vary_timeline(&variation);
    escape_dollars(document, variation.root);
    mq_node_write(variation.root, yaml);
    mq_document_fini(document);
}
