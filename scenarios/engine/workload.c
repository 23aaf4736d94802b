/* Writes a workload's scenario. Each value stands where the key that caused it does, so that the
 * loader's errors point into the user's file. */
#include "scenarios/engine/workload.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* How far the benchmark lets publishing and receiving fall behind at a rate it calls sustainable.
 */
enum { MESSAGES_IN_FLIGHT = 1000 };

/* Producers that are behind stop this long after the end, and those on time have sent it all. */
#define GRACE_NS (100 * MQ_MS)

struct translation {
    struct mq_document *document;
    const struct mq_workload *workload;
};

/* Appends without looking for the key first, which would be quadratic in the clients. */
static struct mq_node *add(const struct translation *translation, struct mq_node *parent,
                           const char *key, enum mq_node_kind kind, const char *cause)
{
    const struct mq_node *origin = mq_workload_key(translation->workload, cause);
    struct mq_node *nodes[2];
    for (size_t i = 0; i < MQ_COUNT(nodes); i++) {
        nodes[i] = mq_document_text(translation->document, origin->source,
                                    mq_slice_of(i || !key ? "" : key));
        nodes[i]->line = origin->line;
        nodes[i]->column = origin->column;
    }
    nodes[1]->kind = kind;
    MQ_PUSH(parent->children) = (struct mq_pair){key ? nodes[0] : NULL, nodes[1]};
    return nodes[1];
}

MQ_PRINTF(5)
static void put(const struct translation *translation, struct mq_node *map, const char *key,
                const char *cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mq_format_list(format, arguments);
    va_end(arguments);
    add(translation, map, key, MQ_NODE_TEXT, cause)->text =
        mq_document_keep(translation->document, text);
}

static void put_time(const struct translation *translation, struct mq_node *map, const char *key,
                     const char *cause, int64_t time_ns)
{
    put(translation, map, key, cause, "%" PRId64 "ns", time_ns);
}

static const char *length_key(const struct mq_workload *workload)
{
    return workload->duration_ns ? "duration" : "testDurationMinutes";
}

/* Consumers that share a subscription need a queue. A topic's only subscription can be that queue,
 * which every broker with queues offers; several are the queues of a virtual topic. */
static const char *sending_prefix(const struct mq_workload *workload)
{
    return workload->consumers <= 1 || !workload->subscriptions ? "topic/"
           : workload->subscriptions == 1                       ? "queue/"
                                                                : "topic/" MQ_VIRTUAL_PREFIX;
}

static struct mq_node *add_client(const struct translation *translation,
                                  const struct mq_team_plan *team, int64_t index, const char *cause)
{
    char name[40];
    snprintf(name, sizeof name, team->plan_count > 1 ? "%s-%" PRId64 : "%s", team->name, index + 1);
    return add(translation, mq_node_get(translation->workload->root, "clients"), name, MQ_NODE_MAP,
               cause);
}

/* The benchmark's producers take turns under one rate limiter. Each is therefore a client of its
 * own, which starts one message later than the last. */
static void add_producer(const struct translation *translation, const struct mq_team_plan *team,
                         int64_t index)
{
    const struct mq_workload *workload = translation->workload;
    int64_t length_ns = mq_workload_length_ns(workload);
    int64_t start_ns = llround(fmin((double)index * 1e9 / workload->rate, (double)length_ns));
    struct mq_node *client = add_client(translation, team, index, "producersPerTopic");
    put_time(translation, client, "start", "producerRate", start_ns);
    put_time(translation, client, "stop", length_key(workload), length_ns + GRACE_NS);
    struct mq_node *send = add(translation, client, "send", MQ_NODE_MAP, length_key(workload));
    put(translation, send, "to", "consumerPerSubscription", "%stopic-%" PRId64,
        sending_prefix(workload), index % workload->topics + 1);
    put_time(translation, send, "for", length_key(workload), length_ns - start_ns);
}

static void add_subscription(const struct translation *translation, const struct mq_team_plan *team,
                             int64_t index)
{
    const struct mq_workload *workload = translation->workload;
    const char *cause = "consumerPerSubscription";
    int64_t topic = index / workload->subscriptions + 1;
    struct mq_node *client = add_client(translation, team, index, cause);
    put(translation, client, "count", cause, "%" PRId64, workload->consumers);
    struct mq_node *receive = add(translation, client, "receive", MQ_NODE_MAP, cause);
    if (workload->consumers > 1 && workload->subscriptions > 1) {
        put(translation, receive, "from", cause,
            "queue/Consumer.sub-%" PRId64 "." MQ_VIRTUAL_PREFIX "topic-%" PRId64,
            index % workload->subscriptions + 1, topic);
    } else {
        put(translation, receive, "from", cause, "%stopic-%" PRId64, sending_prefix(workload),
            topic);
    }
    if (workload->backlog_ns) {
        cause = "consumerBacklogSizeGB";
        const char *name = MQ_LAST(mq_node_get(workload->root, "clients")->children).key->text;
        struct mq_node *fault =
            add(translation,
                mq_document_obtain(translation->document, workload->root, "timeline", MQ_NODE_LIST),
                NULL, MQ_NODE_MAP, cause);
        put_time(translation, fault, "at", cause, workload->warmup_ns);
        put(translation, fault, "stop", cause, "%s", name);
        put_time(translation, fault, "for", cause, workload->backlog_ns);
    }
}

static void add_defaults(const struct translation *translation, uint32_t producer_count)
{
    const struct mq_workload *workload = translation->workload;
    struct mq_node *defaults = add(translation, workload->root, "defaults", MQ_NODE_MAP, "topics");
    if (workload->protocol[0]) {
        put(translation, defaults, "protocol", "protocol", "%s", workload->protocol);
    }
    struct mq_node *send = add(translation, defaults, "send", MQ_NODE_MAP, "producerRate");
    if (isfinite(workload->rate)) {
        put(translation, send, "rate", "producerRate", "%.17g/s", workload->rate / producer_count);
    }
    put(translation, send, "size", "messageSize", "%" PRId64 "B", workload->size_bytes);
    put(translation, send, "window", "producerRate", "%u",
        MQ_MAX(MESSAGES_IN_FLIGHT / producer_count, 100));
    if (workload->keying != MQ_NO_KEY) {
        put(translation, send, "groups", "keyDistributor", "%d", MQ_WORKLOAD_KEYS);
    }
    const char *cause = "subscriptionsPerTopic";
    struct mq_node *receive = add(translation, defaults, "receive", MQ_NODE_MAP, cause);
    put(translation, receive, "durable", cause, "true");
    put(translation, receive, "ack", cause, "auto");
    put(translation, receive, "prefetch", cause, "%d", MESSAGES_IN_FLIGHT);
}

static void add_clients(const struct translation *translation, struct mq_scenario *scenario)
{
    const struct mq_workload *workload = translation->workload;
    uint32_t producer_count = (uint32_t)(workload->topics * workload->producers);
    uint32_t subscription_count = (uint32_t)(workload->topics * workload->subscriptions);
    add_defaults(translation, producer_count);
    add(translation, workload->root, "clients", MQ_NODE_MAP, "topics");
    MQ_PUSH(scenario->teams) =
        (struct mq_team_plan){"producers", 0, producer_count, {1, producer_count}};
    for (uint32_t i = 0; i < producer_count; i++) {
        add_producer(translation, &MQ_LAST(scenario->teams), i);
    }
    if (subscription_count) {
        MQ_PUSH(scenario->teams) = (struct mq_team_plan){
            "consumers",
            producer_count,
            subscription_count,
            {producer_count + 1, subscription_count * (uint32_t)workload->consumers}};
    }
    for (uint32_t i = 0; i < subscription_count; i++) {
        add_subscription(translation, &MQ_LAST(scenario->teams), i);
    }
}

static void add_expectations(const struct translation *translation)
{
    const struct mq_workload *workload = translation->workload;
    const struct mq_node *given = mq_workload_key(workload, "expect");
    struct mq_node *expect = add(translation, workload->root, "expect", MQ_NODE_LIST, "expect");
    for (size_t i = 0; i < mq_node_count(given); i++) {
        MQ_PUSH(expect->children) = (struct mq_pair){NULL, (struct mq_node *)mq_node_at(given, i)};
    }
    if (workload->p99_ns) {
        struct mq_node *latency =
            add(translation, add(translation, expect, NULL, MQ_NODE_MAP, "p99"), "latency",
                MQ_NODE_MAP, "p99");
        put(translation, latency, "to", "p99", "consumers");
        put_time(translation, latency, "p99", "p99", workload->p99_ns);
        put(translation, latency, "during", "p99", "%" PRId64 "ns..%" PRId64 "ns",
            workload->warmup_ns, mq_workload_length_ns(workload));
    }
}

static void pass_on_section(const struct mq_workload *workload, const char *key)
{
    MQ_EACH(pair, mq_node_get(workload->root, "params")->children)
    {
        if (strcmp(pair->key->text, key) == 0 && !mq_node_is_empty(pair->value)) {
            MQ_PUSH(workload->root->children) = *pair;
        }
    }
}

struct mq_node *mq_workload_translate(struct mq_loader *loader, const struct mq_node *file,
                                      const char *path, const char *const *settings,
                                      size_t setting_count)
{
    struct mq_scenario *scenario = loader->scenario;
    struct mq_workload workload = {
        .path = path, .file = file, .name = "", .payload_file = "", .protocol = ""};
    if (!mq_workload_read(loader, &workload, settings, setting_count)) {
        return NULL;
    }
    struct translation translation = {&scenario->document, &workload};
    /* Its `name` is a sentence that many files share, so the file's names the results. */
    put(&translation, workload.root, "about", "name", "%s", workload.name);
    pass_on_section(&workload, "network");
    pass_on_section(&workload, "brokers");
    add_clients(&translation, scenario);
    add_expectations(&translation);
    scenario->warmup_ns = workload.warmup_ns;
    scenario->workload_ns = mq_workload_length_ns(&workload);
    mq_workload_explain(scenario, &workload);
    mq_workload_load_payload(scenario, &workload);
    return workload.root;
}
