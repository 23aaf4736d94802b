#include "scenarios/engine/stores.h"

#include "scenarios/engine/linkage.h"

void mq_stores_open(struct mq_run *run)
{
    for (uint32_t broker = 0; broker < run->scenario->brokers.count; broker++) {
        uint32_t store = mq_store_of(run, broker);
        run->brokers[broker].running = run->target->is_foreign;
        run->stores[store].server = store;
        run->stores[store].has_standbys |= store != broker && !run->target->is_foreign;
        run->unready_count += store == broker && mq_run_has_links(run);
    }
    MQ_EACH_STORE(store, run)
    {
        mq_run_revive(run, store);
    }
}

static void begin_outage(struct mq_run *run, uint32_t store, int64_t at_ns)
{
    if (!run->stores[store].outage) {
        run->stores[store].unserved_ns = at_ns;
        run->stores[store].outage = MQ_RECORD(mq_run_history(run)->outages,
                                              ((struct mq_past_outage){store, at_ns, MQ_NEVER}));
    }
}

void mq_run_set_outage(struct mq_run *run, uint32_t broker, bool down)
{
    uint32_t store = mq_store_of(run, broker);
    struct mq_store_state *state = &run->stores[store];
    if (state->server == broker && down) {
        state->is_served = false;
        begin_outage(run, store, mq_run_now_ns(run));
    } else if (state->server == broker && state->outage) {
        mq_run_history(run)->outages.items[state->outage].ended_ns = mq_run_now_ns(run);
        state->outage = 0;
    }
}

void mq_stores_set_serving(struct mq_run *run, uint32_t broker, bool serves)
{
    uint32_t store = mq_store_of(run, broker);
    struct mq_store_state *state = &run->stores[store];
    if (run->phase == MQ_FINISHED) {
        return;
    }
    if (serves && state->server != broker) {
        /* A primary that hangs says nothing. Clients may have reached its successor a moment
         * before we heard of that. */
        begin_outage(run, store, mq_run_now_ns(run) - run->target->clock_error_ns);
        state->server = broker;
    }
    mq_run_set_outage(run, broker, !serves);
    if (!serves) {
        return;
    }
    state->is_served = true;
    if (state->was_served) {
        mq_linkage_note_gap(run, store, state->unserved_ns);
        return;
    }
    state->was_served = true;
    struct mq_crew crew = mq_scenario_crew(run->scenario, store);
    for (size_t i = 1; i < crew.count; i++) {
        mq_run_revive(run, crew.items[i]);
    }
    if (mq_run_has_links(run)) {
        mq_run_client_ready(run);
    }
}

bool mq_store_is_lost(const struct mq_run *run, uint32_t store)
{
    for (uint32_t broker = 0; broker < run->scenario->brokers.count; broker++) {
        if (mq_store_of(run, broker) == store && !run->brokers[broker].lost) {
            return false;
        }
    }
    return true;
}

const char *mq_stores_find_unserved(const struct mq_run *run)
{
    MQ_EACH_STORE(store, run)
    {
        const struct mq_store_state *state = &run->stores[store];
        /* The clients of a broker that stands alone wait for it themselves. */
        if ((state->has_standbys || mq_run_has_links(run)) &&
            (!state->is_served || run->brokers[state->server].lost) &&
            !mq_store_is_lost(run, store)) {
            return run->scenario->brokers.items[store].name;
        }
    }
    return NULL;
}

int64_t mq_stores_settled_ns(const struct mq_run *run)
{
    int64_t settled_ns = 0;
    MQ_EACH(fault, run->scenario->timeline)
    {
        /* A primary that has ended is known to have, and so its successor is waited for. */
        if (!fault->clients.count && fault->kind > MQ_FAULT_CRASH &&
            run->stores[mq_store_of(run, fault->broker)].has_standbys) {
            int64_t lease_ns = run->scenario->brokers.items[fault->broker].settings.lease_ns;
            settled_ns = MQ_MAX(settled_ns, mq_fault_latest_ns(fault) + 2 * lease_ns);
        }
    }
    return MQ_MAX(run->recording.history.zero_ns + settled_ns, mq_linkage_settled_ns(run));
}
