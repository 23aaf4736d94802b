#include <math.h>

#include "broker/base/fields.h"
#include "scenarios/engine/needs.h"
#include "scenarios/explore/dice.h"
#include "scenarios/explore/explore.h"
#include "scenarios/explore/sketch.h"

enum { INSTANCES_MAX = 8, FAULTS_MAX = 10, SENDING_S_MAX = 300 };

struct variation {
    const struct mq_scenario *scenario;
    struct mq_document document;
    struct mq_node *root, *timeline;
    struct mq_random random;
    double scale;    /* of message counts, and so of the times at which things happen */
    int64_t span_us; /* about how long messages keep moving */
    bool sends_onward;
};

static uint32_t instances_of(const struct mq_client_plan *client)
{
    return MQ_MIN(client->rows.count, INSTANCES_MAX);
}

/* `otherwise` stands in for a sender that goes as fast as it can for some time. */
static double messages_of(const struct mq_send_plan *send, double otherwise)
{
    double count = ceil(mq_send_plan_expected_count(send));
    return isinf(send->rate) && send->for_ns != MQ_NEVER ? fmin(count, otherwise) : count;
}

static void set_time(struct variation *variation, struct mq_node *map, const char *key,
                     int64_t time_us)
{
    bool round = time_us % 1000 == 0;
    mq_document_set(&variation->document, map, key, "%lld%s",
                    (long long)(round ? time_us / 1000 : time_us), round ? "ms" : "us");
}

static int64_t scaled_us(const struct variation *variation, int64_t time_ns)
{
    return llround((double)time_ns * variation->scale / 1e3);
}

static void scale_sender(struct variation *variation, const struct mq_client_plan *client,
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
        scaled_us(variation, client->start_ns) + llround(count * 1e6 / fmin(rate, 2000));
    variation->span_us = MQ_MAX(variation->span_us, end_us);
}

static enum mq_protocol any_protocol(struct mq_random *random, const struct mq_client_plan *client)
{
    enum mq_protocol protocol = (enum mq_protocol)mq_random_below(random, MQ_PROTOCOL_COUNT);
    return mq_needs_suit(client, protocol) ? protocol : any_protocol(random, client);
}

static void vary_mqtt(struct variation *variation, const struct mq_client_plan *client,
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
static void vary_wire(struct variation *variation, const struct mq_client_plan *client,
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

static void vary_client(struct variation *variation, const struct mq_client_plan *client,
                        int64_t target)
{
    struct mq_document *document = &variation->document;
    struct mq_node *node = mq_node_get(mq_node_get(variation->root, "clients"), client->name);
    if (client->rows.count > INSTANCES_MAX) {
        mq_document_set(document, node, "count", "%d", INSTANCES_MAX);
    }
    if (client->start_ns) {
        set_time(variation, node, "start", scaled_us(variation, client->start_ns));
    }
    if (client->stop_ns != MQ_NEVER) {
        set_time(variation, node, "stop", scaled_us(variation, client->stop_ns) + 1000);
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

static void vary_broker(struct variation *variation, const struct mq_broker_plan *broker)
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

static struct mq_node *add_fault(struct variation *variation, int64_t at_us, const char *kind,
                                 const char *victim, int64_t for_us)
{
    struct mq_node *fault = mq_document_text(&variation->document, "", MQ_SLICE(""));
    fault->kind = MQ_NODE_MAP;
    MQ_PUSH(variation->timeline->children) = (struct mq_pair){NULL, fault};
    set_time(variation, fault, "at", at_us);
    mq_document_set(&variation->document, fault, kind, "%s", victim);
    set_time(variation, fault, "for", for_us);
    return fault;
}

/* The scripted faults stay, unless their victim was scaled away, and those for good now heal. */
static void keep_scripted_faults(struct variation *variation)
{
    const struct mq_scenario *scenario = variation->scenario;
    const struct mq_node *script = mq_node_get(variation->root, "timeline");
    mq_node_remove(variation->root, "timeline");
    variation->timeline =
        mq_document_obtain(&variation->document, variation->root, "timeline", MQ_NODE_LIST);
    for (size_t i = 0; i < scenario->timeline.count; i++) {
        const struct mq_fault_plan *plan = &scenario->timeline.items[i];
        const char *dot = strchr(plan->victim, '.');
        if (dot && strtol(dot + 1, NULL, 10) > INSTANCES_MAX) {
            continue;
        }
        struct mq_node *fault = mq_document_copy(&variation->document, mq_node_at(script, i));
        MQ_PUSH(variation->timeline->children) = (struct mq_pair){NULL, fault};
        set_time(variation, fault, "at", scaled_us(variation, plan->at_ns));
        set_time(variation, fault, "for",
                 plan->until_ns == MQ_NEVER ? 1000000
                                            : scaled_us(variation, plan->until_ns - plan->at_ns));
    }
}

/* The caller frees it. */
static char *pick_victim(struct variation *variation, bool broker)
{
    const struct mq_scenario *scenario = variation->scenario;
    const struct mq_node *section = mq_node_get(variation->root, broker ? "brokers" : "clients");
    size_t index = mq_random_below(&variation->random, section->children.count);
    const char *name = section->children.items[index].key->text;
    uint32_t count = broker ? 1 : instances_of(&scenario->clients.items[index]);
    return count > 1 && mq_chance(&variation->random, 80)
               ? mq_format("%s.%d", name, mq_between(&variation->random, 1, (int)count))
               : mq_format("%s", name);
}

static void add_particulars(struct variation *variation, struct mq_node *fault,
                            enum mq_fault_kind kind, bool of_broker)
{
    struct mq_document *document = &variation->document;
    struct mq_random *random = &variation->random;
    if (kind == MQ_FAULT_POWER_CUT && of_broker && mq_chance(random, 60)) {
        mq_document_set(document, fault, "torn", "true");
    } else if (kind == MQ_FAULT_ISOLATE && mq_chance(random, 50)) {
        mq_document_set(document, fault, "direction", "%s", MQ_PICK(random, "in", "out"));
    } else if (kind == MQ_FAULT_SLOW && mq_chance(random, 50)) {
        mq_document_set(document, fault, "latency", "%s",
                        MQ_PICK(random, "20ms", "200ms", "700ms"));
    } else if (kind == MQ_FAULT_SLOW) {
        mq_document_set(document, fault, "bandwidth", "%s", MQ_PICK(random, "50kbit/s", "1Mbit/s"));
    } else if (kind == MQ_FAULT_SKEW) {
        const char *way = MQ_PICK(random, "ahead", "behind");
        mq_document_set(document, fault, way, "%s", MQ_PICK(random, "10ms", "300ms", "3s"));
    }
    if (kind <= MQ_FAULT_DISCONNECT && mq_chance(random, 40)) {
        mq_document_set(document, fault, "when", "%s",
                        mq_moment_names[mq_between(random, MQ_BEFORE_SYNC, MQ_DURING_COMPACTION)]);
    }
}

static int64_t any_moment_us(struct variation *variation)
{
    return (int64_t)mq_random_below(&variation->random, (uint64_t)variation->span_us * 5 / 4 + 1);
}

static int64_t any_length_us(struct variation *variation)
{
    static const int lengths_ms[] = {0, 2, 20, 100, 300, 1000, 4000};
    return 1000 * (int64_t)lengths_ms[mq_random_below(&variation->random, MQ_COUNT(lengths_ms))];
}

/* Between a broker and a neighbour, or its shared store; nothing if it has neither. */
static void add_partition(struct variation *variation)
{
    const struct mq_scenario *scenario = variation->scenario;
    struct mq_random *random = &variation->random;
    uint32_t own = (uint32_t)mq_random_below(random, scenario->brokers.count);
    const char *others[MQ_BROKERS_MAX + 1] = {"store"};
    size_t first = !mq_scenario_shares_store(scenario, own);
    size_t count = 1;
    for (uint32_t i = 0; i < scenario->brokers.count; i++) {
        if (mq_scenario_links(scenario, own, i)) {
            others[count++] = scenario->brokers.items[i].name;
        }
    }
    if (first == count) {
        return;
    }
    size_t other = first + mq_random_below(random, count - first);
    int64_t at_us = any_moment_us(variation);
    /* Some outlast a link's patience. */
    int64_t for_us = mq_chance(random, 15) ? 7000000 : any_length_us(variation);
    struct mq_node *fault = add_fault(variation, at_us, "partition", "", for_us);
    struct mq_node *sides = mq_node_get(fault, "partition");
    const char *names[] = {scenario->brokers.items[own].name, others[other]};
    sides->kind = MQ_NODE_LIST;
    for (size_t i = 0; i < MQ_COUNT(names); i++) {
        MQ_PUSH(sides->children) = (struct mq_pair){
            NULL, mq_document_text(&variation->document, "", mq_slice_of(names[i]))};
    }
    if (other && mq_chance(random, 40)) {
        mq_document_set(&variation->document, fault, "direction", "%s",
                        MQ_PICK(random, "in", "out"));
    }
    if (mq_chance(random, 40)) {
        mq_document_set(&variation->document, fault, "when", "%s",
                        mq_moment_names[mq_between(random, MQ_BEFORE_SYNC, MQ_DURING_COMPACTION)]);
    }
}

/* A primary hangs for longer than its lease, and wakes while its successor is still at work. What
 * it then spoils shows only when the store is read again, so the successor may crash soon after. */
static void add_usurpation(struct variation *variation, const struct mq_broker_plan *standby)
{
    struct mq_random *random = &variation->random;
    const struct mq_broker_plan *primary = &variation->scenario->brokers.items[standby->primary];
    int64_t at_us = any_moment_us(variation) / 2;
    int64_t for_us = primary->settings.lease_ns / MQ_US + mq_between(random, 20000, 600000);
    add_fault(variation, at_us, "pause", primary->name, for_us);
    if (mq_chance(random, 60)) {
        add_fault(variation, at_us + for_us + mq_between(random, 1000, 300000), "crash",
                  standby->name, any_length_us(variation));
    }
}

static void add_random_fault(struct variation *variation, enum mq_fault_kind kind)
{
    struct mq_random *random = &variation->random;
    bool of_broker = kind == MQ_FAULT_DISK_FULL || kind == MQ_FAULT_SYNC_ERROR ||
                     mq_chance(random, kind <= MQ_FAULT_POWER_CUT ? 60 : 30);
    char *victim = pick_victim(variation, of_broker);
    int64_t at_us = any_moment_us(variation);
    int64_t for_us = any_length_us(variation);
    add_particulars(variation, add_fault(variation, at_us, mq_fault_names[kind], victim, for_us),
                    kind, of_broker);
    /* A second blow while the broker gets up, or while clients resend, finds what that left unsafe.
     */
    bool restarts = of_broker && (kind <= MQ_FAULT_POWER_CUT || kind == MQ_FAULT_SYNC_ERROR);
    if ((restarts || kind == MQ_FAULT_CRASH || kind == MQ_FAULT_DISCONNECT) &&
        mq_chance(random, 40)) {
        bool at_once = restarts && mq_chance(random, 40);
        if (!of_broker) {
            free(victim);
            victim = pick_victim(variation, true);
        }
        kind = mq_chance(random, 75) ? MQ_FAULT_POWER_CUT : MQ_FAULT_CRASH;
        at_us += for_us + (at_once ? 0 : mq_between(random, 0, restarts ? 400000 : 50000));
        struct mq_node *fault = add_fault(variation, at_us, mq_fault_names[kind], victim, 20000);
        add_particulars(variation, fault, kind, true);
        if (at_once) {
            mq_document_set(&variation->document, fault, "when", "%s",
                            mq_moment_names[MQ_DURING_RECOVERY]);
            set_time(variation, fault, "at", MQ_MAX(at_us - 1, 0));
        }
    }
    free(victim);
}

/* Each seed uses only a few kinds, so that some seeds lean hard on one. */
static void add_random_faults(struct variation *variation)
{
    struct mq_random *random = &variation->random;
    enum mq_fault_kind kinds[4];
    for (size_t i = 0; i < MQ_COUNT(kinds); i++) {
        kinds[i] = (enum mq_fault_kind)(mq_chance(random, 25)
                                            ? mq_between(random, MQ_FAULT_CRASH, MQ_FAULT_POWER_CUT)
                                            : mq_between(random, 0, MQ_FAULT_SKEW));
    }
    int kind_count = mq_between(random, 1, MQ_COUNT(kinds));
    for (int count = mq_between(random, 1, FAULTS_MAX); count > 0; count--) {
        add_random_fault(variation, kinds[mq_between(random, 0, kind_count - 1)]);
    }
    bool partitions = variation->scenario->brokers.count > 1 && mq_chance(random, 60);
    for (int count = partitions ? mq_between(random, 1, 4) : 0; count > 0; count--) {
        add_partition(variation);
    }
    for (uint32_t i = 0; i < variation->scenario->brokers.count; i++) {
        const struct mq_broker_plan *broker = &variation->scenario->brokers.items[i];
        if (broker->primary != i && mq_chance(random, 40)) {
            add_usurpation(variation, broker);
        }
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

static void stand_alone(struct variation *variation, uint64_t seed)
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
    struct variation variation = {
        .scenario = scenario, .random = mq_random_stream(seed, "faults"), .span_us = 10000};
    struct mq_document *document = &variation.document;
    variation.root = mq_document_copy(document, scenario->root);
    stand_alone(&variation, seed);
    double total = 1;
    MQ_EACH(client, scenario->clients)
    {
        total += instances_of(client) * (messages_of(&client->send, (double)messages) +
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
    keep_scripted_faults(&variation);
    add_random_faults(&variation);
    escape_dollars(document, variation.root);
    mq_node_write(variation.root, yaml);
    mq_document_fini(document);
}
