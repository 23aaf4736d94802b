/* The `expect` section. */
#include <math.h>

#include "broker/base/suggest.h"
#include "scenarios/engine/expect.h"
#include "scenarios/engine/load.h"
#include "scenarios/engine/tally.h"

enum { BOUNDS_MAX = 7 };

struct expect_keys {
    const struct mq_node *subject, *from, *during, *latencies[BOUNDS_MAX];
    int64_t bounds[BOUNDS_MAX];
    double rates[2];
};

#define BOUND(name, kind, index)                                                                   \
    {                                                                                              \
        MQ_FIELD(name, kind, struct expect_keys, bounds[index])                                    \
    }

static const struct mq_form latency_form = {.value = MQ_SINGLE(DURATION)};

/* In each table the bounds come last, after whatever lies before `latencies`. */
static const struct mq_field latency_fields[] = {
    {MQ_FIELD("to", NODE, struct expect_keys, subject), .form = &mq_text_form, .required = true},
    {MQ_FIELD("from", NODE, struct expect_keys, from), .form = &mq_text_form},
    {MQ_FIELD("during", NODE, struct expect_keys, during), .form = &mq_range_form},
    {MQ_FIELD("mean", NODE, struct expect_keys, latencies[0]), .form = &latency_form},
    {MQ_FIELD("p50", NODE, struct expect_keys, latencies[1]), .form = &latency_form},
    {MQ_FIELD("p90", NODE, struct expect_keys, latencies[2]), .form = &latency_form},
    {MQ_FIELD("p95", NODE, struct expect_keys, latencies[3]), .form = &latency_form},
    {MQ_FIELD("p99", NODE, struct expect_keys, latencies[4]), .form = &latency_form},
    {MQ_FIELD("p999", NODE, struct expect_keys, latencies[5]), .form = &latency_form},
    {MQ_FIELD("max", NODE, struct expect_keys, latencies[6]), .form = &latency_form},
    {0},
};
static const double quantiles[BOUNDS_MAX] = {-1, 0.5, 0.9, 0.95, 0.99, 0.999, 1};

static const struct mq_field backlog_fields[] = {
    {MQ_FIELD("of", NODE, struct expect_keys, subject), .form = &mq_text_form, .required = true},
    {MQ_FIELD("during", NODE, struct expect_keys, during), .form = &mq_range_form},
    BOUND("at_most", NUMBER, 0),
    BOUND("at_least", NUMBER, 1),
    {0},
};

static const struct mq_field throughput_fields[] = {
    {MQ_FIELD("by", NODE, struct expect_keys, subject), .form = &mq_text_form, .required = true},
    {MQ_FIELD("during", NODE, struct expect_keys, during), .form = &mq_range_form},
    {MQ_FIELD("at_least", RATE, struct expect_keys, rates[0])},
    {MQ_FIELD("at_most", RATE, struct expect_keys, rates[1])},
    {0},
};

static const struct mq_field received_fields[] = {
    {MQ_FIELD("by", NODE, struct expect_keys, subject), .form = &mq_text_form, .required = true},
    BOUND("exactly", NUMBER, 0),
    BOUND("at_least", NUMBER, 1),
    BOUND("at_most", NUMBER, 2),
    {0},
};

static const struct mq_field recovery_fields[] = {
    {MQ_FIELD("by", NODE, struct expect_keys, subject), .form = &mq_text_form},
    {MQ_FIELD("during", NODE, struct expect_keys, during), .form = &mq_range_form},
    BOUND("at_most", DURATION, 0),
    BOUND("at_least", DURATION, 1),
    {0},
};

/* A tally of the whole run takes this from its second row on. */
static const struct mq_field tally_fields[] = {
    {MQ_FIELD("by", NODE, struct expect_keys, subject), .form = &mq_text_form},
    BOUND("exactly", NUMBER, 0),
    BOUND("at_least", NUMBER, 1),
    BOUND("at_most", NUMBER, 2),
    {0},
};

#define FIGURE(name, table)                                                                        \
    {                                                                                              \
        .key = (name), .type = MQ_FIELD_MAP, .fields = (table)                                     \
    }
#define WORDS(name, words)                                                                         \
    {                                                                                              \
        .key = (name), .type = MQ_FIELD_NODE,                                                      \
        .form = MQ_FORM(.value = MQ_SINGLE(CHOICE, .choices = (words)), .or_list = true)           \
    }

/* In the order of the kinds. The tallies, which have keys of their own, leave their row to `as`. */
static const struct mq_field kind_fields[] = {
    FIGURE("latency", latency_fields),
    FIGURE("backlog", backlog_fields),
    FIGURE("throughput", throughput_fields),
    FIGURE("received", received_fields),
    FIGURE("recovery", recovery_fields),
    [MQ_EXPECT_TALLY] = {.key = "as", .type = MQ_FIELD_TEXT},
    WORDS("witnessed", mq_situation_names),
    WORDS("violates", mq_check_names),
    {0},
};

const struct mq_form mq_expect_form = {.name = "expect",
                                       .keys = kind_fields,
                                       .names = mq_tally_keys,
                                       .named = MQ_FORM(.name = "tally", .keys = tally_fields),
                                       .or_list = true};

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
    bool counts_sends = plan->kind == MQ_EXPECT_TALLY && plan->index < MQ_TALLY_REPEATED;
    if (plan->sending && plan->kind != MQ_EXPECT_THROUGHPUT && plan->kind != MQ_EXPECT_RECOVERY &&
        !counts_sends) {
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

/* A time that it must not pass, or a range that it must lie in. */
static bool load_latency(struct mq_loader *loader, const struct mq_node *node, const char *key,
                         struct mq_expect_plan *plan)
{
    int64_t least_ns = 0;
    int64_t most_ns = 0;
    bool is_range = strstr(node->text, "..");
    bool ok = is_range
                  ? mq_range_read(node, &least_ns, &most_ns, loader->error)
                  : mq_field_read(node, &(struct mq_field){.key = key, .type = MQ_FIELD_DURATION},
                                  &most_ns, loader->error);
    plan->least = is_range ? (double)least_ns : -INFINITY;
    plan->most = (double)most_ns;
    return ok;
}

static bool load_figure(struct mq_loader *loader, struct mq_expect_plan plan,
                        const struct mq_pair *pair)
{
    enum mq_expect_kind kind = plan.kind;
    const struct mq_field *first = kind == MQ_EXPECT_TALLY
                                       ? tally_fields + (plan.index >= MQ_TALLY_LOST)
                                       : kind_fields[kind].fields;
    struct expect_keys keys = {0};
    if (!mq_node_expect(pair->value, MQ_NODE_MAP, pair->key->text, loader->error) ||
        !mq_fields_read(pair->value, first, &keys, loader->error) ||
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
    while (first->offset < offsetof(struct expect_keys, latencies)) {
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
        const struct mq_node *given = mq_node_get(pair->value, field->key);
        if (given && kind == MQ_EXPECT_LATENCY && !load_latency(loader, given, field->key, &plan)) {
            return false;
        }
        if (given) {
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
    const char *what = kind == MQ_EXPECT_WITNESSED ? "situation" : "check";
    for (size_t i = 0; i < mq_node_count(node); i++) {
        int index = mq_node_choose(mq_node_at(node, i), kind_fields[kind].form->value->choices,
                                   what, loader->error);
        if (index < 0) {
            return false;
        }
        MQ_PUSH(loader->scenario->expectations) =
            (struct mq_expect_plan){.kind = kind, .index = (uint32_t)index};
    }
    return mq_node_count(node) || MQ_NODE_FAIL(node, loader->error, "name at least one %s", what);
}

static bool load_kind(struct mq_loader *loader, const struct mq_pair *pair, const char *label)
{
    struct mq_suggest suggest = {.typed = mq_slice_of(pair->key->text)};
    for (uint32_t kind = 0; kind_fields[kind].key; kind++) {
        bool is_tally = kind == MQ_EXPECT_TALLY;
        for (uint32_t i = 0; i < (is_tally ? MQ_TALLIES : 1); i++) {
            const char *key = is_tally ? mq_tally_keys[i] : kind_fields[kind].key;
            struct mq_expect_plan plan = {
                .kind = kind, .label = label, .index = i, .during = MQ_ALWAYS};
            if (strcmp(pair->key->text, key) == 0) {
                return kind < MQ_EXPECT_WITNESSED ? load_figure(loader, plan, pair)
                                                  : load_words(loader, kind, pair->value);
            }
            mq_suggest_offer(&suggest, key);
        }
    }
    mq_suggest_fail(&suggest, "expectation", loader->error);
    mq_node_locate(pair->key, loader->error);
    return false;
}

static bool load_entry(struct mq_loader *loader, const struct mq_node *node)
{
    const struct mq_node *label = mq_node_get(node, "as");
    if (!mq_node_expect(node, MQ_NODE_MAP, "an expectation", loader->error) ||
        (label && !mq_node_expect(label, MQ_NODE_TEXT, "as", loader->error))) {
        return false;
    }
    if (label && (node->children.count != 2 || mq_node_get(node, "witnessed") ||
                  mq_node_get(node, "violates"))) {
        return MQ_NODE_FAIL(
            label, loader->error,
            "'as' names the figure of one expectation beside it, such as 'received'");
    }
    MQ_EACH(pair, node->children)
    {
        if (strcmp(pair->key->text, "as") != 0 &&
            !load_kind(loader, pair, label ? label->text : NULL)) {
            return false;
        }
    }
    return true;
}

const struct mq_node *mq_expect_change_made(const struct mq_node *root)
{
    const struct mq_node *change = mq_node_get(mq_node_get(root, "lesson"), "change");
    const struct mq_node *setting = mq_node_get(change, "set");
    const struct mq_node *params = mq_node_get(root, "params");
    if (!setting || !params) {
        return NULL;
    }
    struct mq_slice value = mq_slice_of(setting->text);
    struct mq_slice name = mq_slice_split(&value, '=');
    MQ_EACH(pair, params->children)
    {
        if (pair->key && value.data && mq_slice_equal(name, mq_slice_of(pair->key->text)) &&
            pair->value->kind == MQ_NODE_TEXT &&
            mq_slice_equal(value, mq_slice_of(pair->value->text))) {
            return change;
        }
    }
    return NULL;
}

bool mq_load_expectations(struct mq_loader *loader, const struct mq_node *expect)
{
    const struct mq_node *change = expect ? mq_expect_change_made(loader->scenario->root) : NULL;
    expect = change ? mq_node_get(change, "expect") : expect;
    for (size_t i = 0; i < mq_node_count(expect); i++) {
        if (!load_entry(loader, mq_node_at(expect, i))) {
            return false;
        }
        if (loader->scenario->expectations.count > MQ_EXPECTATIONS_MAX) {
            return MQ_NODE_FAIL(expect, loader->error,
                                "a scenario may have at most %d expectations", MQ_EXPECTATIONS_MAX);
        }
    }
    return true;
}
