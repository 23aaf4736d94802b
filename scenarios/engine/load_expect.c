/* The `expect` section. */
#include <math.h>

#include "broker/base/suggest.h"
#include "scenarios/engine/expect.h"
#include "scenarios/engine/load.h"

enum { BOUNDS_MAX = 7 };

struct expect_keys {
    const struct mq_node *subject, *from, *during;
    int64_t bounds[BOUNDS_MAX];
    double rates[2];
};

#define BOUND(name, kind, index)                                                                   \
    {                                                                                              \
        MQ_FIELD(name, kind, struct expect_keys, bounds[index])                                    \
    }

/* In each table the bounds come last. */
static const struct mq_field latency_fields[] = {
    {MQ_FIELD("to", NODE, struct expect_keys, subject), .required = true},
    {MQ_FIELD("from", NODE, struct expect_keys, from)},
    {MQ_FIELD("during", NODE, struct expect_keys, during)},
    BOUND("mean", DURATION, 0),
    BOUND("p50", DURATION, 1),
    BOUND("p90", DURATION, 2),
    BOUND("p95", DURATION, 3),
    BOUND("p99", DURATION, 4),
    BOUND("p999", DURATION, 5),
    BOUND("max", DURATION, 6),
    {0},
};
static const double quantiles[BOUNDS_MAX] = {-1, 0.5, 0.9, 0.95, 0.99, 0.999, 1};

static const struct mq_field backlog_fields[] = {
    {MQ_FIELD("of", NODE, struct expect_keys, subject), .required = true},
    {MQ_FIELD("during", NODE, struct expect_keys, during)},
    BOUND("at_most", NUMBER, 0),
    BOUND("at_least", NUMBER, 1),
    {0},
};

static const struct mq_field throughput_fields[] = {
    {MQ_FIELD("by", NODE, struct expect_keys, subject), .required = true},
    {MQ_FIELD("during", NODE, struct expect_keys, during)},
    {MQ_FIELD("at_least", RATE, struct expect_keys, rates[0])},
    {MQ_FIELD("at_most", RATE, struct expect_keys, rates[1])},
    {0},
};

static const struct mq_field received_fields[] = {
    {MQ_FIELD("by", NODE, struct expect_keys, subject), .required = true},
    BOUND("exactly", NUMBER, 0),
    BOUND("at_least", NUMBER, 1),
    BOUND("at_most", NUMBER, 2),
    {0},
};

static const struct mq_field recovery_fields[] = {
    {MQ_FIELD("by", NODE, struct expect_keys, subject)},
    {MQ_FIELD("during", NODE, struct expect_keys, during)},
    BOUND("at_most", DURATION, 0),
    BOUND("at_least", DURATION, 1),
    {0},
};

static bool load_known_place(struct mq_loader *loader, const struct mq_node *node, uint32_t *place)
{
    struct mq_address address;
    if (!mq_load_address(loader, node, &address)) {
        return false;
    }
    *place = mq_scenario_find_place(loader->scenario, address);
    if (*place) {
        return true;
    }
    struct mq_suggest suggest = {.typed = mq_slice_of(node->text)};
    MQ_EACH_ROW(row, loader->scenario->places)
    {
        char *name = mq_place_name(&loader->scenario->places.items[row]);
        mq_suggest_offer(&suggest, name);
        free(name);
    }
    mq_suggest_fail(&suggest, "destination", loader->error);
    mq_node_locate(node, loader->error);
    return false;
}

static bool load_subjects(struct mq_loader *loader, const struct expect_keys *keys,
                          struct mq_expect_plan *plan)
{
    const struct mq_client_plan *client = NULL;
    if (!keys->subject) {
        plan->subject = (struct mq_clients){1, loader->scenario->client_count};
        plan->sending = true;
        return true;
    }
    plan->subject_name = keys->subject->text;
    if (plan->kind == MQ_EXPECT_BACKLOG) {
        return load_known_place(loader, keys->subject, &plan->index);
    }
    if (!mq_load_reference(loader, keys->subject, &client, &plan->subject, NULL)) {
        return false;
    }
    plan->sending = !client->receive.from && !client->reply.from && !client->request.to;
    if (plan->sending && plan->kind != MQ_EXPECT_THROUGHPUT && plan->kind != MQ_EXPECT_RECOVERY) {
        return MQ_NODE_FAIL(keys->subject, loader->error, "'%s' receives nothing", client->name);
    }
    if (!keys->from) {
        return true;
    }
    plan->from_name = keys->from->text;
    return mq_load_reference(loader, keys->from, &client, &plan->from, NULL) &&
           (client->send.to || client->request.to ||
            MQ_NODE_FAIL(keys->from, loader->error,
                         "latency runs from the client that first sent a message, and '%s' has no "
                         "send or request",
                         client->name));
}

static bool load_figure(struct mq_loader *loader, enum mq_expect_kind kind,
                        const struct mq_pair *pair)
{
    static const struct mq_field *const tables[] = {
        latency_fields, backlog_fields, throughput_fields, received_fields, recovery_fields};
    struct expect_keys keys = {0};
    struct mq_expect_plan plan = {.kind = kind, .during = MQ_ALWAYS};
    if (!mq_node_expect(pair->value, MQ_NODE_MAP, pair->key->text, loader->error) ||
        !mq_fields_read(pair->value, tables[kind], &keys, loader->error) ||
        !load_subjects(loader, &keys, &plan) ||
        (keys.during &&
         !mq_range_read(keys.during, &plan.during.from_ns, &plan.during.until_ns, loader->error))) {
        return false;
    }
    bool has_fault = false;
    MQ_EACH(fault, loader->scenario->timeline)
    {
        has_fault |= mq_expect_recovers_from(&plan, fault);
    }
    if (kind == MQ_EXPECT_RECOVERY && !has_fault) {
        return MQ_NODE_FAIL(pair->value, loader->error,
                            "there is no fault of a broker to recover from%s",
                            keys.during ? " in that time" : "");
    }
    const struct mq_field *first = tables[kind];
    while (first->type == MQ_FIELD_NODE) {
        first++;
    }
    size_t before = loader->scenario->expectations.count;
    for (const struct mq_field *field = first; field->key; field++) {
        double bound = field->type == MQ_FIELD_RATE ? keys.rates[field - first]
                                                    : (double)keys.bounds[field - first];
        bool floor = strcmp(field->key, "at_least") == 0;
        plan.key = field->key;
        plan.quantile = quantiles[field - first];
        plan.least = floor || strcmp(field->key, "exactly") == 0 ? bound : -INFINITY;
        plan.most = floor ? INFINITY : bound;
        if (mq_node_get(pair->value, field->key)) {
            MQ_PUSH(loader->scenario->expectations) = plan;
        }
    }
    return loader->scenario->expectations.count > before ||
           MQ_NODE_FAIL(pair->value, loader->error,
                        "this expects nothing; add a bound such as '%s'",
                        kind == MQ_EXPECT_LATENCY ? "p99" : first->key);
}

static bool load_words(struct mq_loader *loader, enum mq_expect_kind kind,
                       const struct mq_node *node)
{
    bool situations = kind == MQ_EXPECT_WITNESSED;
    const char *what = situations ? "situation" : "check";
    for (size_t i = 0; i < mq_node_count(node); i++) {
        const struct mq_node *word = mq_node_at(node, i);
        int index = mq_suggest_choose(situations ? mq_situation_names : mq_check_names, word->text,
                                      what, loader->error);
        if (index < 0) {
            mq_node_locate(word, loader->error);
            return false;
        }
        MQ_PUSH(loader->scenario->expectations) =
            (struct mq_expect_plan){.kind = kind, .index = (uint32_t)index};
    }
    return mq_node_count(node) || MQ_NODE_FAIL(node, loader->error, "name at least one %s", what);
}

static bool load_entry(struct mq_loader *loader, const struct mq_node *node)
{
    static const char *const kinds[] = {"latency",  "backlog",   "throughput", "received",
                                        "recovery", "witnessed", "violates",   NULL};
    if (!mq_node_expect(node, MQ_NODE_MAP, "an expectation", loader->error)) {
        return false;
    }
    MQ_EACH(pair, node->children)
    {
        int kind = mq_suggest_choose(kinds, pair->key->text, "expectation", loader->error);
        if (kind < 0) {
            mq_node_locate(pair->key, loader->error);
            return false;
        }
        if (!(kind < MQ_EXPECT_WITNESSED ? load_figure(loader, kind, pair)
                                         : load_words(loader, kind, pair->value))) {
            return false;
        }
    }
    return true;
}

bool mq_load_expectations(struct mq_loader *loader, const struct mq_node *expect)
{
    for (size_t i = 0; i < mq_node_count(expect); i++) {
        if (!load_entry(loader, mq_node_at(expect, i))) {
            return false;
        }
    }
    return true;
}
