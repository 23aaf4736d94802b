#include "scenarios/engine/linkage.h"

#include <math.h>

#include "broker/base/link_times.h"
#include "scenarios/engine/stores.h"

#define SPREAD_NS MQ_SECOND

enum {
    SYNCS_PER_STORE = 16,   /* that a batch may wait for, around a new segment and a compaction */
    TRIPS_PER_LINK = 8,     /* one way, to connect, greet, ask and be answered */
    HEAD_BYTES = 256,       /* that travel with a body */
    BUFFER_BYTES = 1 << 20, /* of messages that news of demand may have to wait behind */
};

static int64_t link_count(const struct mq_run *run)
{
    return (int64_t)run->recording.history.links.count - 1;
}

static bool slows_for_good(const struct mq_fault_plan *fault)
{
    return fault->kind == MQ_FAULT_SLOW && !fault->clients.count && fault->until_ns == MQ_NEVER;
}

void mq_linkage_declare(struct mq_run *run)
{
    struct mq_history *history = mq_run_history(run);
    if (run->target->is_foreign) {
        return;
    }
    MQ_EACH_STORE(store, run)
    {
        MQ_EACH(link, run->scenario->brokers.items[store].links)
        {
            MQ_PUSH(history->links) = (struct mq_past_link){store, link->to, link->duplex};
        }
    }
    MQ_ASSERT(mq_atlas_init(&run->atlas, history));
    int64_t latency_ns = MQ_MAX(run->scenario->latency_ns, run->target->link_latency_ns);
    MQ_EACH(fault, run->scenario->timeline)
    {
        latency_ns += slows_for_good(fault) ? fault->latency_ns : 0;
    }
    history->claims.spread_ns = SPREAD_NS + TRIPS_PER_LINK * link_count(run) * latency_ns;
}

int64_t mq_linkage_warm_up_ns(const struct mq_run *run)
{
    return MQ_LINK_REDIAL_NS + run->recording.history.claims.spread_ns;
}

static void disrupt(struct mq_run *run, uint32_t store, int64_t from_ns, int64_t until_ns)
{
    if (mq_run_has_links(run)) {
        MQ_PUSH(mq_run_history(run)->disruptions) = (struct mq_past_outage){
            store, from_ns, until_ns == MQ_NEVER ? MQ_NEVER : until_ns + MQ_LINK_REDIAL_NS};
    }
}

/* When links can be made again, on the scenario's clock. */
static int64_t mended_ns(const struct mq_run *run, const struct mq_fault_plan *fault)
{
    int64_t noticed_ns = mq_fault_latest_ns(fault) + 2 * fault->latency_ns +
                         (fault->kind > MQ_FAULT_CRASH ? MQ_LINK_SILENCE_NS : 0);
    if (fault->until_ns != MQ_NEVER || fault->kind == MQ_FAULT_SLOW) {
        return noticed_ns;
    }
    bool may_be_replaced = run->stores[mq_store_of(run, fault->broker)].has_standbys &&
                           fault->kind != MQ_FAULT_DISK_FULL &&
                           (fault->kind != MQ_FAULT_PARTITION || fault->of_store);
    return may_be_replaced
               ? noticed_ns + 2 * run->scenario->brokers.items[fault->broker].settings.lease_ns
               : MQ_NEVER;
}

void mq_linkage_foresee_faults(struct mq_run *run)
{
    int64_t zero_ns = mq_run_history(run)->zero_ns;
    MQ_EACH(fault, run->scenario->timeline)
    {
        const char *remark = NULL;
        if (!fault->clients.count && fault->kind != MQ_FAULT_DISCONNECT &&
            fault->kind != MQ_FAULT_SKEW && run->target->can(run->target, fault, &remark)) {
            int64_t until_ns = mended_ns(run, fault);
            disrupt(run, mq_store_of(run, fault->broker), zero_ns + fault->at_ns,
                    until_ns == MQ_NEVER ? MQ_NEVER : zero_ns + until_ns);
        }
    }
}

void mq_linkage_note_gap(struct mq_run *run, uint32_t store, int64_t since_ns)
{
    disrupt(run, store, since_ns, mq_run_now_ns(run));
}

int64_t mq_linkage_settled_ns(const struct mq_run *run)
{
    const struct mq_history *history = &run->recording.history;
    int64_t settled_ns = 0;
    MQ_EACH_ROW(row, history->disruptions)
    {
        int64_t ended_ns = history->disruptions.items[row].ended_ns;
        settled_ns =
            MQ_MAX(settled_ns, ended_ns == MQ_NEVER ? 0 : ended_ns + history->claims.spread_ns);
    }
    return settled_ns;
}

bool mq_linkage_leads(const struct mq_run *run, uint32_t from, uint32_t to)
{
    return mq_atlas_leads(&run->atlas, mq_atlas_site(&run->atlas, from),
                          mq_atlas_site(&run->atlas, to));
}

/* Whether all that a sweep's subscription found could have gone to an idle one. */
static bool had_taker(const struct mq_run *run, uint32_t sweep)
{
    const struct mq_history *history = &run->recording.history;
    const struct mq_past_subscription *swept = &history->subscriptions.items[sweep];
    bool any = false;
    MQ_EACH_ROW(row, history->subscriptions)
    {
        const struct mq_past_subscription *taker = &history->subscriptions.items[row];
        if (taker->idle_at_end && taker->destination == swept->destination &&
            taker->durable == swept->durable &&
            mq_linkage_leads(run, mq_history_connection_of(history, sweep)->store,
                             mq_history_connection_of(history, row)->store)) {
            if (taker->exclusive && taker->selector) {
                return false; /* it shuts the others out, and does not take everything */
            }
            any |= !taker->selector;
        }
    }
    return any;
}

static bool left_unwanted_messages(const struct mq_run *run)
{
    const struct mq_history *history = &run->recording.history;
    bool *has_found = mq_alloc(history->subscriptions.count * sizeof *has_found);
    bool any = false;
    MQ_EACH_ROW(row, history->deliveries)
    {
        uint32_t finder = history->deliveries.items[row].subscription;
        any |= history->subscriptions.items[finder].sweeps && !has_found[finder] &&
               !had_taker(run, finder);
        has_found[finder] = true;
    }
    free(has_found);
    return any;
}

/* One that was full of what nobody wanted has rightly held up its links. */
static void allow_for_full_brokers(struct mq_run *run)
{
    if (!mq_run_has_links(run) || !left_unwanted_messages(run)) {
        return;
    }
    MQ_EACH_STORE(store, run)
    {
        if (mq_node_get(run->scenario->brokers.items[store].node, "memory")) {
            disrupt(run, store, mq_run_history(run)->drained_ns, mq_run_now_ns(run));
        }
    }
}

bool mq_linkage_stay_disrupted(const struct mq_run *run)
{
    for (unsigned site = 0; site < run->atlas.site_count; site++) {
        if (mq_atlas_disruption(&run->atlas, site, MQ_NEVER - 1, MQ_NEVER)) {
            return true;
        }
    }
    return false;
}

/* For that many bytes to cross every link in turn, or for all that was sent if that is less. */
static int64_t crossing_ns(const struct mq_run *run, size_t bytes)
{
    const struct mq_recording *recording = &run->recording;
    double bandwidth =
        run->target->link_s_per_byte > 0 ? 1 / run->target->link_s_per_byte : INFINITY;
    MQ_EACH(broker, run->scenario->brokers)
    {
        bandwidth = broker->settings.bandwidth > 0 ? fmin(bandwidth, broker->settings.bandwidth)
                                                   : bandwidth;
    }
    MQ_EACH(fault, run->scenario->timeline)
    {
        bandwidth = slows_for_good(fault) && fault->bandwidth > 0
                        ? fmin(bandwidth, fault->bandwidth)
                        : bandwidth;
    }
    bytes = MQ_MIN(bytes, recording->sent_bytes + HEAD_BYTES * recording->history.sends.count);
    return llround(fmin(1e9 * (double)bytes * (double)link_count(run) / bandwidth, 1e15));
}

void mq_linkage_conclude(struct mq_run *run)
{
    mq_run_history(run)->claims.spread_ns +=
        crossing_ns(run, run->recording.largest_bytes + BUFFER_BYTES);
    allow_for_full_brokers(run);
}

/* No client's probe meets the disk of a broker on the way. */
static int64_t storing_ns(const struct mq_run *run)
{
    int64_t sum_ns = 0;
    MQ_EACH_STORE(store, run)
    {
        sum_ns += SYNCS_PER_STORE * run->scenario->brokers.items[store].settings.disk.fsync_ns;
    }
    return sum_ns;
}

int64_t mq_run_quiet_ns(const struct mq_run *run, int64_t probe_ns)
{
    /* A probe waits for a disk, as a message does at both ends of each link. All that was sent may
     * still be ahead of it, on the way to a subscriber that is away. */
    return run->target->quiet_ns + 2 * probe_ns * (1 + link_count(run)) +
           (mq_run_has_links(run) ? run->recording.history.claims.spread_ns +
                                        crossing_ns(run, SIZE_MAX) + storing_ns(run)
                                  : 0);
}
