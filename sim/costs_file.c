/* A cost profile as YAML. One set of tables serves reading and writing. */
#include <math.h>
#include <stdio.h>

#include "broker/base/fields.h"
#include "sim/costs.h"

#define TIME_MAX_NS 3600e9

struct processor_keys {
    struct mq_processor_costs costs;
    const struct mq_node *stall;
};

struct keys {
    const char *name, *protocol;
    struct processor_keys broker, clients;
    struct disk_keys {
        const struct mq_node *sync, *batch, *connection_batch;
        int64_t hold_ns, new_file_ns;
        double bandwidth;
    } disk;
    struct network_keys {
        int64_t round_trip_ns;
        double bandwidth;
    } network;
};

#define QUANTILE(key, index)                                                                       \
    MQ_FIELD(key, DURATION, struct mq_spread, at_ns[index]), .required = true, .most = TIME_MAX_NS

static const struct mq_field spread_fields[] = {
    {QUANTILE("min", 0)},
    {QUANTILE("p50", 1)},
    {QUANTILE("p90", 2)},
    {QUANTILE("p99", 3)},
    {QUANTILE("p999", 4)},
    {QUANTILE("max", 5)},
    {0},
};

#define COST(key)                                                                                  \
    MQ_FIELD(#key, DURATION, struct processor_keys, costs.key##_ns), .most = TIME_MAX_NS

static const struct mq_field processor_fields[] = {
    {COST(message)},
    {COST(delivery)},
    {COST(stored)},
    {COST(frame)},
    {COST(kib)},
    {COST(read)},
    {COST(write)},
    {COST(wake)},
    {COST(cold_wake)},
    {COST(stall_every)},
    {MQ_FIELD("jitter", SHARE, struct processor_keys, costs.jitter)},
    {MQ_FIELD("stall", NODE, struct processor_keys, stall)},
    {0},
};

static const char *const processor_remarks[] = {
    "for each message sent",
    "for each delivery",
    "more, for each message or ack that goes to the store",
    "for each frame read or written",
    "for each KiB read or written",
    "for each read of a socket",
    "for each write",
    "to start after a short sleep",
    "after a long one",
    "on average, it stops for this long:",
};

static const struct mq_field disk_fields[] = {
    {MQ_FIELD("sync", NODE, struct disk_keys, sync)},
    {MQ_FIELD("batch", NODE, struct disk_keys, batch)},
    {MQ_FIELD("connection_batch", NODE, struct disk_keys, connection_batch)},
    {MQ_FIELD("hold", DURATION, struct disk_keys, hold_ns), .most = TIME_MAX_NS},
    {MQ_FIELD("new_file", DURATION, struct disk_keys, new_file_ns), .most = TIME_MAX_NS},
    {MQ_FIELD("bandwidth", BANDWIDTH, struct disk_keys, bandwidth)},
    {0},
};

static const struct mq_field network_fields[] = {
    {MQ_FIELD("round_trip", DURATION, struct network_keys, round_trip_ns), .most = TIME_MAX_NS},
    {MQ_FIELD("bandwidth", BANDWIDTH, struct network_keys, bandwidth)},
    {0},
};

static const struct mq_field profile_fields[] = {
    {MQ_FIELD("name", TEXT, struct keys, name)},
    {MQ_FIELD("protocol", TEXT, struct keys, protocol)},
    {MQ_FIELD("broker", MAP, struct keys, broker), .fields = processor_fields},
    {MQ_FIELD("clients", MAP, struct keys, clients), .fields = processor_fields},
    {MQ_FIELD("disk", MAP, struct keys, disk), .fields = disk_fields},
    {MQ_FIELD("network", MAP, struct keys, network), .fields = network_fields},
    {0},
};

static bool read_spread(const struct mq_node *node, struct mq_spread *spread,
                        struct mq_error *error)
{
    if (!node) {
        return true;
    }
    if (node->kind == MQ_NODE_TEXT) {
        bool ok = mq_field_read(node, spread_fields, spread, error);
        *spread = mq_spread_of(spread->at_ns[0]);
        return ok;
    }
    bool ok = mq_fields_read(node, spread_fields, spread, error);
    for (size_t i = 1; ok && i < MQ_SPREAD_POINTS; i++) {
        ok = spread->at_ns[i] >= spread->at_ns[i - 1] ||
             MQ_NODE_FAIL(node, error, "'%s' cannot be less than '%s'", spread_fields[i].key,
                          spread_fields[i - 1].key);
    }
    return ok;
}

static bool read_processor(const struct mq_node *node, const struct processor_keys *keys,
                           struct mq_processor_costs *costs, struct mq_error *error)
{
    *costs = keys->costs;
    return read_spread(keys->stall, &costs->stall, error) &&
           (!costs->stall_every_ns || costs->stall_every_ns >= 1000 ||
            MQ_NODE_FAIL(mq_node_get(node, "stall_every"), error,
                         "'stall_every' is 0s for never, or at least 1us"));
}

static bool read_batch(const struct mq_node *node, double *batch, struct mq_error *error)
{
    if (!node || mq_slice_equal_ignoring_case(mq_slice_of(node->text), "any")) {
        return true;
    }
    char *end = NULL;
    *batch = strtod(node->text, &end);
    return (!*end && *batch >= 0.01 && *batch <= 1e9) ||
           MQ_NODE_FAIL(node, error, "a batch is 'any', or a number such as 1 or 2.5");
}

static bool read_costs(const struct mq_node *root, struct mq_costs *costs, struct mq_error *error)
{
    struct keys keys = {.name = root->source,
                        .protocol = "",
                        .broker.costs = costs->broker,
                        .clients.costs = costs->clients,
                        .disk.bandwidth = costs->disk_bandwidth,
                        .network = {costs->round_trip_ns, costs->link_bandwidth}};
    if (!mq_node_expect(root, MQ_NODE_MAP, "a cost profile", error) ||
        !(root->children.count || MQ_FAIL(error, "%s: the cost profile is empty", root->source)) ||
        !mq_fields_read(root, profile_fields, &keys, error)) {
        return false;
    }
    snprintf(costs->name, sizeof costs->name, "%s", *keys.name ? keys.name : root->source);
    snprintf(costs->protocol, sizeof costs->protocol, "%s", keys.protocol);
    mq_text_make_printable(costs->name);
    mq_text_make_printable(costs->protocol);
    costs->disk_bandwidth = keys.disk.bandwidth;
    costs->hold_ns = keys.disk.hold_ns;
    costs->new_file_ns = keys.disk.new_file_ns;
    costs->round_trip_ns = keys.network.round_trip_ns;
    costs->link_bandwidth = keys.network.bandwidth;
    return read_processor(mq_node_get(root, "broker"), &keys.broker, &costs->broker, error) &&
           read_processor(mq_node_get(root, "clients"), &keys.clients, &costs->clients, error) &&
           read_spread(keys.disk.sync, &costs->sync, error) &&
           read_batch(keys.disk.batch, &costs->batch, error) &&
           read_batch(keys.disk.connection_batch, &costs->connection_batch, error);
}

bool mq_costs_load(struct mq_costs *costs, const char *path, struct mq_error *error)
{
    struct mq_document document = {0};
    const struct mq_node *root = mq_document_load(&document, path, error);
    mq_costs_init(costs);
    bool ok = root && read_costs(root, costs, error);
    mq_document_fini(&document);
    return ok;
}

static void write_time(struct mq_buffer *yaml, int64_t time_ns)
{
    double value = (double)time_ns;
    const char *unit = value < 1e3 ? "ns" : value < 1e6 ? "us" : "ms";
    mq_buffer_printf(yaml, "%.*f%s", value < 1e3 ? 0 : 2,
                     value / (value < 1e3   ? 1
                              : value < 1e6 ? 1e3
                                            : 1e6),
                     unit);
}

static void write_spread(struct mq_buffer *yaml, const char *key, const struct mq_spread *spread)
{
    mq_buffer_printf(yaml, "  %s: ", key);
    for (size_t i = 0; i < MQ_SPREAD_POINTS; i++) {
        mq_buffer_printf(yaml, "%s%s: ", i ? ", " : "{", spread_fields[i].key);
        write_time(yaml, spread->at_ns[i]);
    }
    mq_buffer_add_text(yaml, "}\n");
}

static void write_processor(struct mq_buffer *yaml, const struct mq_processor_costs *costs)
{
    for (size_t i = 0; i < MQ_COUNT(processor_remarks); i++) {
        int64_t time_ns = *(const int64_t *)((const char *)costs + processor_fields[i].offset);
        size_t start = yaml->size;
        if (time_ns) {
            mq_buffer_printf(yaml, "  %s: ", processor_fields[i].key);
            write_time(yaml, time_ns);
            mq_buffer_printf(yaml, "%*s # %s\n", (int)(start + 24 - MQ_MIN(yaml->size, start + 24)),
                             "", processor_remarks[i]);
        }
    }
    if (costs->stall_every_ns) {
        write_spread(yaml, "stall", &costs->stall);
    }
    mq_buffer_printf(yaml, "  jitter: %.0f%%\n", 100 * costs->jitter);
}

void mq_costs_write(const struct mq_costs *costs, struct mq_buffer *yaml)
{
    struct mq_document document = {0};
    struct mq_node *head = mq_document_text(&document, "", MQ_SLICE(""));
    head->kind = MQ_NODE_MAP;
    mq_document_set(&document, head, "name", "%s", costs->name);
    mq_document_set(&document, head, "protocol", "%s", costs->protocol);
    mq_node_write(head, yaml);
    mq_document_fini(&document);
    mq_buffer_add_text(yaml, "\n# The broker's time, as if it were one thread.\nbroker:\n");
    write_processor(yaml, &costs->broker);
    mq_buffer_add_text(
        yaml, "\n# The time of mqlab's own clients, which share one thread. Delete this part to "
              "plan for\n# clients that have machines of their own.\nclients:\n");
    write_processor(yaml, &costs->clients);
    mq_buffer_add_text(yaml, "\ndisk:\n");
    write_spread(yaml, "sync", &costs->sync);
    mq_buffer_printf(yaml, isinf(costs->batch) ? "  batch: any" : "  batch: %.2f", costs->batch);
    mq_buffer_add_text(yaml, " # messages and acks that share a sync\n  connection_batch: ");
    mq_buffer_printf(yaml, isinf(costs->connection_batch) ? "any" : "%.2f",
                     costs->connection_batch);
    mq_buffer_add_text(yaml, " # of those, from one connection\n  hold: ");
    write_time(yaml, costs->hold_ns);
    mq_buffer_add_text(yaml, " # of a sync, for which the broker does nothing else\n  new_file: ");
    write_time(yaml, costs->new_file_ns);
    mq_buffer_printf(
        yaml,
        " # for each 16 MiB that it stores\n  bandwidth: %.4gMB/s\n\nnetwork:\n  round_trip: ",
        costs->disk_bandwidth / 1e6);
    write_time(yaml, costs->round_trip_ns);
    mq_buffer_printf(yaml, "\n  bandwidth: %.4gGbit/s\n", costs->link_bandwidth * 8 / 1e9);
}
