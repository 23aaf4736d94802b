/* A workload's keys. They become the scenario's params, so that --set and --vary reach them all. */
#include <math.h>

#include "broker/base/suggest.h"
#include "broker/base/units.h"
#include "scenarios/engine/workload.h"

/* The benchmark's "max-rate" files ask for this many messages a second to mean no limit. */
#define UNLIMITED_RATE 1e7

/* About three years, which keeps every sum of times within 63 bits. */
#define LENGTH_NS_MAX 1e17

static const char *const keyings[] = {"NO_KEY", "KEY_ROUND_ROBIN", "RANDOM_NANO", NULL};

/* The benchmark's keys come first, with the defaults of its Workload class. A key without a member
 * is read on its own. */
enum { BENCHMARK_KEYS = 17 };
#define MEMBER(name, kind, member) MQ_FIELD(name, kind, struct mq_workload, member)
#define APART(name) .key = (name), .type = MQ_FIELD_NODE
static const struct key {
    struct mq_field field;
    const char *otherwise;
} keys[] = {
    {{MEMBER("name", TEXT, name)}, ""},
    {{MEMBER("topics", NUMBER, topics), .least = 1, .required = true}, ""},
    {{MEMBER("partitionsPerTopic", NUMBER, partitions)}, "1"},
    {{MEMBER("keyDistributor", CHOICE, keying), .choices = keyings}, "NO_KEY"},
    {{APART("messageSize"), .required = true}, ""},
    {{MEMBER("useRandomizedPayloads", FLAG, randomized)}, "false"},
    {{APART("randomBytesRatio")}, "0"},
    {{MEMBER("randomizedPayloadPoolSize", NUMBER, pool_size)}, "0"},
    {{MEMBER("payloadFile", TEXT, payload_file)}, ""},
    {{MEMBER("subscriptionsPerTopic", NUMBER, subscriptions)}, "0"},
    {{MEMBER("producersPerTopic", NUMBER, producers), .least = 1, .required = true}, ""},
    {{MEMBER("consumerPerSubscription", NUMBER, consumers)}, "0"},
    {{APART("producerRate")}, "0"},
    {{APART("consumerBacklogSizeGB")}, "0"},
    {{APART("backlogDrainRatio")}, "1"},
    {{APART("testDurationMinutes"), .required = true}, ""},
    {{APART("warmupDurationMinutes")}, "1"},

    {{MEMBER("duration", DURATION, duration_ns), .least = 1e6}, ""},
    {{MEMBER("p99", DURATION, p99_ns), .least = 1}, ""},
    {{MEMBER("protocol", TEXT, protocol)}, ""},
    {{APART("network")}, ""},
    {{APART("brokers")}, ""},
    {{APART("expect")}, ""},
};

bool mq_is_workload(const struct mq_node *file)
{
    bool has_key = false;
    for (size_t i = 1; i < BENCHMARK_KEYS; i++) {
        has_key = has_key || mq_node_get(file, keys[i].field.key);
    }
    return has_key && !mq_node_get(file, "clients");
}

const struct mq_node *mq_workload_key(const struct mq_workload *workload, const char *key)
{
    return mq_node_get(mq_node_get(workload->root, "params"), key);
}

/* The benchmark skips a key that it does not know, so such a file must still run. */
static void name_unknown_keys(struct mq_scenario *scenario, const struct mq_workload *workload)
{
    MQ_EACH(pair, workload->file->children)
    {
        if (mq_workload_key(workload, pair->key->text)) {
            continue;
        }
        struct mq_suggest suggest = {.typed = mq_slice_of(pair->key->text)};
        for (size_t i = 0; i < MQ_COUNT(keys); i++) {
            mq_suggest_offer(&suggest, keys[i].field.key);
        }
        mq_workload_note(scenario,
                         mq_format("'%s' on line %zu is no key of a workload, and has no effect. "
                                   "The nearest is '%s'",
                                   pair->key->text, pair->key->line, suggest.nearest));
    }
}

static void declare_params(struct mq_document *document, struct mq_workload *workload)
{
    workload->root = mq_document_text(document, workload->path, MQ_SLICE(""));
    workload->root->kind = MQ_NODE_MAP;
    struct mq_node *params = mq_document_obtain(document, workload->root, "params", MQ_NODE_MAP);
    for (const struct key *key = keys; key < keys + MQ_COUNT(keys); key++) {
        struct mq_node *given = mq_node_get(workload->file, key->field.key);
        mq_document_set(document, params, key->field.key, "%s", key->otherwise);
        if (given && !mq_node_is_empty(given)) {
            given->expanded = true; /* a $ means nothing to the benchmark */
            MQ_LAST(params->children).value = given;
        }
    }
}

static bool read_members(struct mq_workload *workload, struct mq_error *error)
{
    for (const struct key *key = keys; key < keys + MQ_COUNT(keys); key++) {
        const struct mq_node *node = mq_workload_key(workload, key->field.key);
        if (mq_node_is_empty(node) && key->field.required) {
            return MQ_NODE_FAIL(node, error, "a workload needs '%s'", key->field.key);
        }
        if (!mq_node_is_empty(node) && key->field.type != MQ_FIELD_NODE &&
            !mq_field_read(node, &key->field, workload, error)) {
            return false;
        }
    }
    return true;
}

/* The benchmark writes a bare number, in a unit worth `factor` of ours. Our own units do too. */
static bool read_amount(const struct mq_workload *workload, const char *key,
                        enum mq_quantity quantity, double factor, double *amount,
                        struct mq_error *error)
{
    const struct mq_node *node = mq_workload_key(workload, key);
    if (!mq_node_expect(node, MQ_NODE_TEXT, key, error)) {
        return false;
    }
    /* With a unit that is worth 1, the reader of quantities reads any bare number. */
    char *in_bytes = mq_format("%sB", node->text);
    bool is_bare = !node->text[strspn(node->text, "0123456789._eE+- ")];
    bool ok = is_bare && mq_units_parse(MQ_SIZE, mq_slice_of(in_bytes), amount, error);
    free(in_bytes);
    if (ok) {
        *amount *= factor;
    } else if (is_bare || !mq_units_parse(quantity, mq_slice_of(node->text), amount, error)) {
        return MQ_NODE_FAIL(node, error, "'%s' takes a number from 0 up, not '%s'%s", key,
                            node->text,
                            strchr(node->text, ',') ? "; write it as in 1000 or 1.5" : "");
    }
    double most = quantity == MQ_SHARE ? 1 : LENGTH_NS_MAX;
    return *amount <= most || MQ_NODE_FAIL(node, error, "'%s' %s", key,
                                           most == 1 ? "must be at most 1" : "is too large");
}

static bool check_clients(const struct mq_workload *workload, struct mq_error *error)
{
    if (workload->subscriptions && !workload->consumers) {
        return MQ_NODE_FAIL(mq_workload_key(workload, "consumerPerSubscription"), error,
                            "'consumerPerSubscription' must be at least 1");
    }
    double count =
        (double)workload->topics * ((double)workload->producers +
                                    (double)workload->subscriptions * (double)workload->consumers);
    return count <= MQ_CLIENTS_MAX ||
           MQ_NODE_FAIL(mq_workload_key(workload, "topics"), error,
                        "this makes %.0f producers and consumers, and a run may have at most %s; "
                        "lower their numbers, as with --set topics=%.0f",
                        count, mq_show_count(MQ_CLIENTS_MAX).text,
                        fmax(1, floor((double)workload->topics * MQ_CLIENTS_MAX / count)));
}

/* The backlog counts each subscription's copy, and grows at the full rate while nobody consumes. */
static bool time_backlog(const struct mq_workload *workload, double *backlog_ns,
                         struct mq_error *error)
{
    const struct mq_node *node = mq_workload_key(workload, "consumerBacklogSizeGB");
    if (isinf(workload->rate)) {
        return MQ_NODE_FAIL(node, error,
                            "a backlog cannot be built while looking for the maximum rate; give "
                            "one, as with --set producerRate=10000");
    }
    if (!workload->subscriptions || !workload->size_bytes) {
        return MQ_NODE_FAIL(node, error, "no backlog can grow while '%s' is 0",
                            workload->subscriptions ? "messageSize" : "subscriptionsPerTopic");
    }
    *backlog_ns = 1e9 * workload->backlog_bytes /
                  (workload->rate * (double)workload->subscriptions * (double)workload->size_bytes);
    return *backlog_ns <= LENGTH_NS_MAX ||
           MQ_NODE_FAIL(node, error, "at this rate the backlog would take more than three years");
}

static bool read_phases(struct mq_workload *workload, struct mq_error *error)
{
    double warmup_ns = 0;
    double backlog_ns = 0;
    double test_ns = 0;
    if (!read_amount(workload, "warmupDurationMinutes", MQ_DURATION, 60e9, &warmup_ns, error) ||
        !read_amount(workload, "testDurationMinutes", MQ_DURATION, 60e9, &test_ns, error) ||
        !read_amount(workload, "consumerBacklogSizeGB", MQ_SIZE, 0x1p30, &workload->backlog_bytes,
                     error) ||
        (workload->backlog_bytes > 0 && !time_backlog(workload, &backlog_ns, error))) {
        return false;
    }
    if (test_ns < 1) {
        return MQ_NODE_FAIL(mq_workload_key(workload, "testDurationMinutes"), error,
                            "with a 'testDurationMinutes' of 0 the benchmark never ends; give a "
                            "length, as with --set testDurationMinutes=1");
    }
    workload->written_ns = llround(warmup_ns + backlog_ns + test_ns);
    int64_t length_ns = workload->duration_ns ? workload->duration_ns : workload->written_ns;
    double scale = (double)length_ns / (double)workload->written_ns;
    workload->warmup_ns = llround(warmup_ns * scale);
    workload->backlog_ns = llround(backlog_ns * scale);
    workload->test_ns = length_ns - workload->warmup_ns - workload->backlog_ns;
    workload->backlog_bytes *= scale;
    return true;
}

bool mq_workload_read(struct mq_loader *loader, struct mq_workload *workload,
                      const char *const *settings, size_t setting_count)
{
    struct mq_error *error = loader->error;
    double size_bytes = 0;
    declare_params(&loader->scenario->document, workload);
    name_unknown_keys(loader->scenario, workload);
    if (!mq_load_params(loader, workload->root, settings, setting_count) ||
        !read_members(workload, error) || !check_clients(workload, error) ||
        !read_amount(workload, "messageSize", MQ_SIZE, 1, &size_bytes, error) ||
        !read_amount(workload, "randomBytesRatio", MQ_SHARE, 1, &workload->random_share, error) ||
        !read_amount(workload, "backlogDrainRatio", MQ_SHARE, 1, &workload->drain_share, error) ||
        !read_amount(workload, "producerRate", MQ_RATE, 1, &workload->asked_rate, error)) {
        return false;
    }
    if (size_bytes > 0x1p30) {
        return MQ_NODE_FAIL(mq_workload_key(workload, "messageSize"), error,
                            "'messageSize' must be at most 1 GiB");
    }
    workload->size_bytes = llround(size_bytes);
    bool is_unlimited = workload->asked_rate == 0 || workload->asked_rate >= UNLIMITED_RATE;
    workload->rate = is_unlimited ? INFINITY : workload->asked_rate;
    return read_phases(workload, error);
}
