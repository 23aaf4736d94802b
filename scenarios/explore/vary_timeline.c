/* The faults of a varied scenario. */
#include "broker/base/fields.h"
#include "scenarios/explore/dice.h"
#include "scenarios/explore/variation.h"

enum { FAULTS_MAX = 10 };

static struct mq_node *add_fault(struct mq_variation *variation, int64_t at_us, const char *kind,
                                 const char *victim, int64_t for_us)
{
    struct mq_node *fault = mq_document_text(&variation->document, "", MQ_SLICE(""));
    fault->kind = MQ_NODE_MAP;
    MQ_PUSH(variation->timeline->children) = (struct mq_pair){NULL, fault};
    mq_vary_time(variation, fault, "at", at_us);
    mq_document_set(&variation->document, fault, kind, "%s", victim);
    mq_vary_time(variation, fault, "for", for_us);
    return fault;
}

/* The scripted faults stay, unless their victim was scaled away, and those for good now heal. */
static void keep_scripted_faults(struct mq_variation *variation)
{
    const struct mq_scenario *scenario = variation->scenario;
    const struct mq_node *script = mq_node_get(variation->root, "timeline");
    mq_node_remove(variation->root, "timeline");
    variation->timeline =
        mq_document_obtain(&variation->document, variation->root, "timeline", MQ_NODE_LIST);
    for (size_t i = 0; i < scenario->timeline.count; i++) {
        const struct mq_fault_plan *plan = &scenario->timeline.items[i];
        const char *dot = strchr(plan->victim, '.');
        if (dot && strtol(dot + 1, NULL, 10) > MQ_VARIED_INSTANCES_MAX) {
            continue;
        }
        struct mq_node *fault = mq_document_copy(&variation->document, mq_node_at(script, i));
        MQ_PUSH(variation->timeline->children) = (struct mq_pair){NULL, fault};
        mq_vary_time(variation, fault, "at", mq_varied_us(variation, plan->at_ns));
        mq_vary_time(variation, fault, "for",
                     plan->until_ns == MQ_NEVER
                         ? 1000000
                         : mq_varied_us(variation, plan->until_ns - plan->at_ns));
    }
}

/* The caller frees it. */
static char *pick_victim(struct mq_variation *variation, bool broker)
{
    const struct mq_scenario *scenario = variation->scenario;
    const struct mq_node *section = mq_node_get(variation->root, broker ? "brokers" : "clients");
    size_t index = mq_random_below(&variation->random, section->children.count);
    const char *name = section->children.items[index].key->text;
    uint32_t count = broker ? 1 : mq_varied_instances(&scenario->clients.items[index]);
    return count > 1 && mq_chance(&variation->random, 80)
               ? mq_format("%s.%d", name, mq_between(&variation->random, 1, (int)count))
               : mq_format("%s", name);
}

static void add_particulars(struct mq_variation *variation, struct mq_node *fault,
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

static int64_t any_moment_us(struct mq_variation *variation)
{
    return (int64_t)mq_random_below(&variation->random, (uint64_t)variation->span_us * 5 / 4 + 1);
}

static int64_t any_length_us(struct mq_variation *variation)
{
    static const int lengths_ms[] = {0, 2, 20, 100, 300, 1000, 4000};
    return 1000 * (int64_t)lengths_ms[mq_random_below(&variation->random, MQ_COUNT(lengths_ms))];
}

/* Between a broker and a neighbour, or its shared store; nothing if it has neither. */
static void add_partition(struct mq_variation *variation)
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
static void add_usurpation(struct mq_variation *variation, const struct mq_broker_plan *standby)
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

static void add_random_fault(struct mq_variation *variation, enum mq_fault_kind kind)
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
            mq_vary_time(variation, fault, "at", MQ_MAX(at_us - 1, 0));
        }
    }
    free(victim);
}

/* Each seed uses only a few kinds, so that some seeds lean hard on one. */
static void add_random_faults(struct mq_variation *variation)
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

void mq_vary_timeline(struct mq_variation *variation)
{
    keep_scripted_faults(variation);
    add_random_faults(variation);
}
