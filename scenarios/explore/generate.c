/* One or two flows of messages, each with a random choice of features. */
#include "scenarios/explore/dice.h"
#include "scenarios/explore/explore.h"

struct author {
    struct mq_random *random;
    struct mq_random shapes; /* apart, so that a shape changes nothing else about a seed */
    struct mq_layout layout;
    struct mq_buffer *yaml;
    struct mq_buffer queues; /* the broker's settings for them */
    int flow;
    int64_t messages; /* of this flow */
    bool has_property;
};

/* With that chance, appends ", key: value". */
static bool maybe(struct author *author, unsigned percent, const char *key, const char *value)
{
    bool chosen = mq_chance(author->random, percent);
    if (chosen) {
        mq_buffer_printf(author->yaml, ", %s: %s", key, value);
    }
    return chosen;
}

/* Now and then, something less even in place of a plain value. */
static const char *or_shaped(struct author *author, const char *plain, const char *shaped)
{
    return mq_chance(&author->shapes, 20) ? shaped : plain;
}

static const char *any_rate_shape(struct author *author)
{
    return MQ_PICK(&author->shapes, "{ramp: 0/s..600/s, over: 1s}",
                   "{curve: {0s: 500/s, 400ms: 0/s, 1s: 200/s}, repeat: true}",
                   "{steps: {0s: 800/s, 100ms: 0/s, 900ms: 100/s}}",
                   "{daily: {03:00: 5%, 12:00: 100%, 20:00: 40%}, peak: 400/s, over: 2s}",
                   "{spikes: {base: 30/s, to: 3000/s, every: 700ms, for: 30ms}, shared: true}");
}

static const char *any_sizes(struct author *author)
{
    return MQ_PICK(&author->shapes, "{uniform: 0B..3KiB}", "{choice: {16B: 9, 5KiB: 1}}",
                   "{pareto: {mean: 400B, shape: 1.2}, at_most: 5KiB}");
}

/* Leaves the client's map open. */
static void begin_client(struct author *author, const char *name, int count, bool receives)
{
    mq_buffer_printf(author->yaml, "  %s%d: {count: %d", name, author->flow, count);
    mq_layout_place(&author->layout, receives, author->yaml);
}

static void write_sender(struct author *author, const char *role, const char *kind)
{
    struct mq_random *random = author->random;
    int count = mq_between(random, 1, 3);
    begin_client(author, "sender", count, false);
    mq_buffer_printf(author->yaml, ", %s: {to: %s/in%d, messages: %lld", role, kind, author->flow,
                     (long long)MQ_MAX(author->messages / count, 1));
    maybe(author, 90, "rate",
          or_shaped(author, MQ_PICK(random, "50/s", "100/s", "300/s", "1000/s"),
                    any_rate_shape(author)));
    maybe(author, 60, "arrivals", MQ_PICK(random, "poisson", "bursts"));
    maybe(author, 40, "size",
          or_shaped(author, MQ_PICK(random, "16B", "700B", "5KiB"), any_sizes(author)));
    maybe(author, 15, "persistent", "false");
    maybe(author, 40, "window", MQ_PICK(random, "1", "5", "20"));
    maybe(author, 20, "priority", "[0, 4, 4, 9]");
    maybe(author, 12, "expires", MQ_PICK(random, "20ms", "300ms", "2s"));
    maybe(author, 10, "delay", MQ_PICK(random, "5ms", "400ms"));
    if (maybe(author, 35, "groups",
              or_shaped(
                  author, MQ_PICK(random, "1", "3", "40"),
                  MQ_PICK(&author->shapes, "{count: 40, zipf: 1.2}", "{count: 9, share: 80%}")))) {
        maybe(author, 35, "close_groups", MQ_PICK(random, "2%", "30%"));
    }
    maybe(author, 30, "transaction", MQ_PICK(random, "2", "5", "17"));
    maybe(author, 15, "in_doubt", "give_up");
    maybe(author, 4, "confirm", "false");
    author->has_property = mq_chance(random, 30);
    maybe(author, author->has_property ? 100 : 0, "properties", "{n: [1, 2, 3], kind: [a, b]}");
    if (strcmp(role, "request") == 0) {
        maybe(author, 100, "timeout", "500ms");
        maybe(author, 40, "reply_to", "queue/replies");
    }
    mq_buffer_add_byte(author->yaml, '}');
    if (strcmp(kind, "queue") == 0 && strcmp(role, "send") == 0 && mq_chance(random, 8)) {
        mq_buffer_printf(author->yaml, ", receive: {from: queue/in%d, work: 2ms}", author->flow);
    }
    mq_buffer_add_text(author->yaml, "}\n");
}

/* Leaves the client's map open. */
static void write_receiver(struct author *author, const char *name, const char *role,
                           const char *source, const char *trait)
{
    struct mq_random *random = author->random;
    begin_client(author, name, mq_between(random, 1, 3), true);
    maybe(author, 20, "start", MQ_PICK(random, "100ms", "1s", "3s"));
    mq_buffer_printf(author->yaml, ", %s: {from: %s%d%s", role, source, author->flow, trait);
    maybe(author, 70, "ack",
          MQ_PICK(random, "auto", "immediate", "dups_ok", "client", "client", "transacted",
                  "transacted", "transacted", "xa", "xa"));
    maybe(author, 25, "priority", MQ_PICK(random, "1", "5"));
    maybe(author, 70, "work",
          or_shaped(author, MQ_PICK(random, "1ms", "{exponential: 3ms}", "{exponential: 15ms}"),
                    MQ_PICK(&author->shapes, "{choice: {0s: 95%, 60ms: 5%}}",
                            "{pareto: {mean: 4ms, shape: 1.3}, at_most: 300ms}")));
    maybe(author, 25, "reject", MQ_PICK(random, "3%", "30%"));
    maybe(
        author, author->has_property ? 60 : 0, "selector",
        MQ_PICK(random, "kind = 'a'", "kind = 'b'", "n = 1", "n > 1", "n <> 2 OR JMSPriority > 4"));
    mq_buffer_add_byte(author->yaml, '}');
}

static void write_consumers(struct author *author, const char *name, const char *source,
                            const char *after)
{
    bool exclusive = mq_chance(author->random, 30);
    write_receiver(author, name, "receive", source, exclusive ? ", exclusive: true" : "");
    mq_buffer_printf(author->yaml, "%s}\n", after);
    if (mq_chance(author->random, 35)) {
        char *rival = mq_format("other_%s", name);
        write_receiver(author, rival, "receive", source,
                       exclusive && mq_chance(author->random, 70) ? ", exclusive: true" : "");
        mq_buffer_printf(author->yaml, "%s}\n", after);
        free(rival);
    }
}

static void write_queue_flow(struct author *author, bool pipeline)
{
    char *forward = mq_format(", forward: {to: queue/out%d%s}", author->flow,
                              or_shaped(author, "", ", size: [16B, 2KiB]"));
    write_sender(author, "send", "queue");
    write_consumers(author, "worker", "queue/in", pipeline ? forward : "");
    if (pipeline && mq_chance(author->random, 80)) {
        write_consumers(author, "sink", "queue/out", "");
    }
    if (mq_chance(author->random, 50)) {
        mq_buffer_printf(&author->queues, "in%1$d: {max_deliveries: %2$d, dead_letter: dead%1$d}, ",
                         author->flow, mq_between(author->random, 1, 4));
        if (mq_chance(author->random, 50)) {
            write_consumers(author, "auditor", "queue/dead", "");
        }
    }
    free(forward);
}

/* Left to chance, few clients would ask for so little that MQTT or REST could serve them. */
static void write_plain_receiver(struct author *author, const char *name, const char *protocol,
                                 const char *source, const char *trait)
{
    struct mq_random *random = author->random;
    begin_client(author, name, mq_between(random, 1, 2), true);
    maybe(author, 75, "protocol", protocol);
    mq_buffer_printf(author->yaml, ", receive: {from: %s%d%s", source, author->flow, trait);
    maybe(author, strcmp(protocol, "mqtt") == 0 ? 50 : 0, "ack",
          MQ_PICK(random, "auto", "immediate", "dups_ok", "client"));
    maybe(author, 60, "work", MQ_PICK(random, "1ms", "{exponential: 5ms}"));
    mq_buffer_add_byte(author->yaml, '}');
}

static void write_telemetry_flow(struct author *author)
{
    struct mq_random *random = author->random;
    int count = mq_between(random, 1, 4);
    author->has_property = mq_chance(random, 25);
    begin_client(author, "device", count, false);
    maybe(author, 70, "protocol", "mqtt");
    mq_buffer_printf(author->yaml, ", send: {to: topic/VirtualTopic.in%d, messages: %lld",
                     author->flow, (long long)MQ_MAX(author->messages / count, 1));
    maybe(author, 90, "rate", MQ_PICK(random, "50/s", "100/s", "300/s"));
    maybe(author, 10, "persistent", "false");
    maybe(author, 30, "window", MQ_PICK(random, "1", "5"));
    maybe(author, 15, "in_doubt", "give_up");
    maybe(author, author->has_property ? 100 : 0, "properties", "{n: [1, 2, 3], kind: [a, b]}");
    mq_buffer_add_text(author->yaml, "}}\n");
    write_plain_receiver(author, "display", "mqtt", "topic/VirtualTopic.in",
                         mq_chance(random, 75) ? ", durable: true" : "");
    bool forwards = mq_chance(random, 30);
    if (forwards) {
        mq_buffer_printf(author->yaml, ", forward: {to: topic/out%d}}\n", author->flow);
        write_plain_receiver(author, "wall", "mqtt", "topic/out", ", durable: true");
    }
    mq_buffer_add_text(author->yaml, "}\n");
    if (mq_chance(random, 50)) {
        write_consumers(author, "analyst", "queue/Consumer.a.VirtualTopic.in", "");
    }
    if (mq_chance(random, 50)) {
        write_plain_receiver(author, "script", "rest",
                             MQ_PICK(random, "queue/Consumer.b.VirtualTopic.in",
                                     "queue/Consumer.b.VirtualTopic.in", "topic/VirtualTopic.in"),
                             ", ack: immediate");
        mq_buffer_add_text(author->yaml, "}\n");
    }
}

static void write_flow(struct author *author)
{
    int shape = mq_between(author->random, 0, 12);
    if (shape > 9) {
        write_telemetry_flow(author);
    } else if (shape < 7) {
        write_queue_flow(author, shape >= 4);
    } else if (shape < 9) {
        write_sender(author, "send", "topic");
        write_receiver(author, "partner", "receive", "topic/in", ", durable: true");
        mq_buffer_add_text(author->yaml, "}\n");
        write_receiver(author, "listener", "receive", "topic/in", "");
        mq_buffer_add_text(author->yaml, "}\n");
    } else {
        write_sender(author, "request", "queue");
        write_receiver(author, "server", "reply", "queue/in", "");
        mq_buffer_add_text(author->yaml, "}\n");
    }
}

void mq_generate_scenario(uint64_t seed, int64_t messages, enum mq_topology topology,
                          struct mq_buffer *yaml)
{
    struct mq_random random = mq_random_stream(seed, "scenario");
    int flows = mq_chance(&random, 25) ? 2 : 1;
    struct author author = {.random = &random,
                            .shapes = mq_random_stream(seed, "shapes"),
                            .yaml = yaml,
                            .messages = messages / flows};
    mq_layout_init(&author.layout, seed, topology);
    mq_buffer_printf(yaml, "name: generated\nnetwork: {latency: %s",
                     MQ_PICK(&random, "10us", "500us", "5ms", "30ms"));
    maybe(&author, 30, "bandwidth", MQ_PICK(&random, "10Mbit/s", "1Gbit/s"));
    mq_buffer_add_text(yaml, "}\ndefaults: {protocol: mixed}\nclients:\n");
    for (author.flow = 1; author.flow <= flows; author.flow++) {
        write_flow(&author);
    }
    char *settings =
        mq_format("disk: {fsync: %s}, queues: {%s}", MQ_PICK(&random, "100us", "1ms", "8ms"),
                  mq_buffer_text(&author.queues));
    mq_layout_write(&author.layout, settings, yaml);
    free(settings);
    mq_buffer_fini(&author.queues);
}
