/* The `timeline` section. */
#include "scenarios/engine/load.h"

const char *const mq_fault_names[] = {"stop",       "crash",      "power_cut", "pause",
                                      "isolate",    "disconnect", "slow",      "disk_full",
                                      "sync_error", "skew",       "partition", NULL};
const char *const mq_moment_names[] = {
    "any", "before_sync", "before_confirm", "commit", "compaction", "recovery", NULL};
static const char *const directions[] = {"both", "in", "out", NULL};

/* Keys that only some kinds of fault take. Those that are `needed` need one of theirs. */
static const struct {
    const char *keys[2];
    bool needed;
} particulars[MQ_FAULT_KINDS] = {
    [MQ_FAULT_POWER_CUT] = {{"torn"}, false},
    [MQ_FAULT_ISOLATE] = {{"direction"}, false},
    [MQ_FAULT_SLOW] = {{"latency", "bandwidth"}, true},
    [MQ_FAULT_SKEW] = {{"ahead", "behind"}, true},
};

struct fault_keys {
    struct mq_fault_plan plan;
    int64_t for_ns;
    const struct mq_node *victims[MQ_FAULT_KINDS];
};

static const struct mq_field common_fields[] = {
    {MQ_FIELD("at", DURATION, struct fault_keys, plan.at_ns), .required = true},
    {MQ_FIELD("for", DURATION, struct fault_keys, for_ns)},
    {MQ_FIELD("latency", DURATION, struct fault_keys, plan.latency_ns), .most = 3600e9},
    {MQ_FIELD("bandwidth", BANDWIDTH, struct fault_keys, plan.bandwidth)},
    {MQ_FIELD("when", CHOICE, struct fault_keys, plan.when), .choices = mq_moment_names},
    {MQ_FIELD("direction", CHOICE, struct fault_keys, plan.direction), .choices = directions},
    {MQ_FIELD("ahead", DURATION, struct fault_keys, plan.ahead_ns), .most = 86400e9},
    {MQ_FIELD("behind", DURATION, struct fault_keys, plan.behind_ns), .most = 86400e9},
    {MQ_FIELD("torn", FLAG, struct fault_keys, plan.torn)},
    {0},
};

const struct mq_form mq_timeline_form = {.name = "timeline",
                                         .keys = common_fields,
                                         .names = mq_fault_names,
                                         .named = &mq_texts_form,
                                         .or_list = true};

static bool read_keys(struct mq_loader *loader, const struct mq_node *node, struct fault_keys *keys)
{
    struct mq_field fields[MQ_COUNT(common_fields) + MQ_FAULT_KINDS] = {{0}};
    memcpy(fields, common_fields, sizeof common_fields);
    for (size_t kind = 0; kind < MQ_FAULT_KINDS; kind++) {
        fields[MQ_COUNT(common_fields) - 1 + kind] = (struct mq_field){
            .key = mq_fault_names[kind],
            .type = MQ_FIELD_NODE,
            .offset = offsetof(struct fault_keys, victims) + kind * sizeof(struct mq_node *),
        };
    }
    return mq_node_expect(node, MQ_NODE_MAP, "a fault", loader->error) &&
           mq_fields_read(node, fields, keys, loader->error);
}

static bool check_particulars(struct mq_loader *loader, const struct mq_node *node,
                              enum mq_fault_kind own)
{
    for (int kind = 0; kind < MQ_FAULT_KINDS; kind++) {
        const char *const *keys = particulars[kind].keys;
        const char *given = NULL;
        for (size_t i = 0; i < MQ_COUNT(particulars[kind].keys) && keys[i]; i++) {
            given = mq_node_get(node, keys[i]) ? keys[i] : given;
        }
        bool is_shared = kind == MQ_FAULT_ISOLATE;
        if (given && kind != (int)own && !(is_shared && own == MQ_FAULT_PARTITION)) {
            return MQ_NODE_FAIL(node, loader->error, "only '%s' %s '%s'", mq_fault_names[kind],
                                is_shared ? "and 'partition' take" : "takes", given);
        }
        if (!given && kind == (int)own && particulars[kind].needed) {
            return MQ_NODE_FAIL(node, loader->error, "'%s' needs %s or %s", mq_fault_names[kind],
                                keys[0], keys[1]);
        }
    }
    return true;
}

static bool load_victim(struct mq_loader *loader, const struct mq_node *victim,
                        struct mq_fault_plan *plan)
{
    const struct mq_client_plan *client = NULL;
    if (!mq_load_reference(loader, victim, &client, &plan->clients, &plan->broker)) {
        return false;
    }
    plan->victim = victim->text;
    bool needs_disk =
        plan->kind == MQ_FAULT_DISK_FULL || plan->kind == MQ_FAULT_SYNC_ERROR || plan->torn;
    return !client || !needs_disk ||
           MQ_NODE_FAIL(victim, loader->error, "only a broker has a disk, and '%s' is a client",
                        victim->text);
}

/* A partition that would cut nothing is refused, since its run would pass and prove nothing. */
static bool load_sides(struct mq_loader *loader, const struct mq_node *sides,
                       struct mq_fault_plan *plan)
{
    struct mq_scenario *scenario = loader->scenario;
    uint32_t store = (uint32_t)scenario->brokers.count;
    uint32_t ends[2] = {0};
    if (mq_node_count(sides) != 2) {
        return MQ_NODE_FAIL(sides, loader->error,
                            "a partition has two sides, as in [east, west] or [main, store]; "
                            "`isolate` cuts one broker or client off from everything");
    }
    for (size_t i = 0; i < 2; i++) {
        if (!mq_load_broker_name(loader, mq_node_at(sides, i), "store", &ends[i])) {
            return false;
        }
    }
    if (ends[0] == ends[1]) {
        return MQ_NODE_FAIL(sides, loader->error, "a partition needs two different sides");
    }
    plan->of_store = ends[0] == store || ends[1] == store;
    plan->broker = ends[ends[0] == store];
    plan->other = plan->of_store ? plan->broker : ends[1];
    const char *name = scenario->brokers.items[plan->broker].name;
    const char *other = plan->of_store ? "store" : scenario->brokers.items[plan->other].name;
    plan->victim = mq_document_keep(&scenario->document, mq_format("%s from %s", name, other));
    if (plan->of_store) {
        return !plan->direction ||
               MQ_NODE_FAIL(sides, loader->error, "a partition from the store has no 'direction'");
    }
    return mq_scenario_links(scenario, plan->broker, plan->other) ||
           MQ_NODE_FAIL(sides, loader->error,
                        "no link joins '%s' and '%s', so this would cut nothing. A primary and "
                        "its standby meet only in the store: try [%s, store]",
                        name, other, name);
}

static bool load_fault(struct mq_loader *loader, const struct mq_node *node)
{
    struct fault_keys keys = {.for_ns = MQ_NEVER};
    struct mq_fault_plan *plan = &keys.plan;
    const struct mq_node *victim = NULL;
    if (!read_keys(loader, node, &keys)) {
        return false;
    }
    for (int kind = 0; kind < MQ_FAULT_KINDS; kind++) {
        if (keys.victims[kind] && victim) {
            return MQ_NODE_FAIL(keys.victims[kind], loader->error,
                                "'%s' and '%s' each need an entry of their own",
                                mq_fault_names[plan->kind], mq_fault_names[kind]);
        }
        if (keys.victims[kind]) {
            victim = keys.victims[kind];
            plan->kind = (enum mq_fault_kind)kind;
        }
    }
    if (!victim) {
        return MQ_NODE_FAIL(node, loader->error,
                            "say what happens, as in {at: 5s, crash: main, for: 1s}");
    }
    if (!(plan->kind == MQ_FAULT_PARTITION ? load_sides : load_victim)(loader, victim, plan) ||
        !check_particulars(loader, node, plan->kind)) {
        return false;
    }
    plan->until_ns = keys.for_ns == MQ_NEVER ? MQ_NEVER : plan->at_ns + keys.for_ns;
    MQ_PUSH(loader->scenario->timeline) = *plan;
    return true;
}

bool mq_load_timeline(struct mq_loader *loader, const struct mq_node *timeline)
{
    if (mq_node_count(timeline) > MQ_FAULTS_MAX) {
        return MQ_NODE_FAIL(timeline, loader->error, "a timeline may have at most %d faults",
                            MQ_FAULTS_MAX);
    }
    for (size_t i = 0; i < mq_node_count(timeline); i++) {
        if (!load_fault(loader, mq_node_at(timeline, i))) {
            return false;
        }
    }
    return true;
}
