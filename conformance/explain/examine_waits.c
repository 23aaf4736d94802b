/* For each queue and subscription, what its slowest message was waiting for. */
#include "conformance/explain/examination.h"

#define LONG_WAIT_NS (250 * MQ_MS)
enum { BACKLOG_MIN = 5, SMALL_PREFETCH = 10 };

struct flow {
    const struct mq_facts *facts;
    const struct mq_stream_facts *stream;
    mq_periods present;
    int64_t first_ns, last_ns; /* when messages became ready */
    int64_t last_begun_ns;
    struct mq_cases slow; /* the example waited longest, from and until: */
    int64_t from_ns, until_ns;
    uint32_t taker;
};

/* Whether it is the first delivery of its copy that an application began. */
static bool is_start(const struct mq_facts *facts, uint32_t row)
{
    const struct mq_index *index = facts->index;
    const struct mq_past_delivery *delivery = mq_index_delivery(index, row);
    if (!delivery->send || delivery->handed_ns == MQ_NEVER || mq_index_is_stray(index, row) ||
        mq_index_subscription(index, delivery->subscription)->sweeps) {
        return false;
    }
    uint32_t first = index->deliveries[row].first;
    while (first && mq_index_delivery(index, first)->handed_ns == MQ_NEVER) {
        first = index->deliveries[first].next;
    }
    return first == row;
}

static void each_start(struct flow *flow, void *context,
                       void (*visit)(struct flow *, void *, const struct mq_past_delivery *,
                                     int64_t ready_ns))
{
    const struct mq_facts *facts = flow->facts;
    MQ_EACH(subscription, flow->stream->subscriptions)
    {
        MQ_EACH_DELIVERY_TO(row, facts, *subscription)
        {
            const struct mq_past_delivery *delivery = mq_index_delivery(facts->index, row);
            if (is_start(facts, row)) {
                uint32_t message = mq_index_send(facts->index, delivery->send)->message;
                visit(flow, context, delivery, mq_facts_ready_ns(facts, message));
            }
        }
    }
}

static void survey(struct flow *flow, void *context, const struct mq_past_delivery *delivery,
                   int64_t ready_ns)
{
    (void)context;
    flow->first_ns = MQ_MIN(flow->first_ns, ready_ns);
    flow->last_ns = MQ_MAX(flow->last_ns, ready_ns);
    flow->last_begun_ns = MQ_MAX(flow->last_begun_ns, delivery->handed_ns);
    flow->slow.count += delivery->handed_ns - ready_ns >= LONG_WAIT_NS;
    if (delivery->handed_ns - ready_ns > flow->until_ns - flow->from_ns) {
        flow->slow.example = mq_index_send(flow->facts->index, delivery->send)->message;
        flow->from_ns = ready_ns;
        flow->until_ns = delivery->handed_ns;
        flow->taker = delivery->subscription;
    }
}

struct traffic {
    int64_t from_ns, until_ns;
    uint64_t waiting; /* at the start */
    uint64_t came, begun;
};

static void count_traffic(struct flow *flow, void *context, const struct mq_past_delivery *delivery,
                          int64_t ready_ns)
{
    struct traffic *traffic = context;
    (void)flow;
    traffic->waiting += ready_ns <= traffic->from_ns && delivery->handed_ns > traffic->from_ns;
    traffic->came += ready_ns > traffic->from_ns && ready_ns <= traffic->until_ns;
    traffic->begun +=
        delivery->handed_ns > traffic->from_ns && delivery->handed_ns <= traffic->until_ns;
}

static struct traffic traffic_in(struct flow *flow, int64_t from_ns, int64_t until_ns)
{
    struct traffic traffic = {.from_ns = from_ns, .until_ns = until_ns};
    each_start(flow, &traffic, count_traffic);
    return traffic;
}

/* Whether the backlog was still growing when the senders stopped, with receivers there all along.
 * A batch that is sent in an instant is not a rate. */
static bool falls_behind(struct flow *flow, struct traffic *late)
{
    int64_t span_ns = flow->last_ns - flow->first_ns;
    *late = traffic_in(flow, flow->first_ns + span_ns / 2, flow->last_ns);
    int64_t served_ns = mq_periods_within(&flow->present, late->from_ns, late->until_ns);
    return span_ns >= 2 * LONG_WAIT_NS && served_ns >= span_ns / 2 / 10 * 9 &&
           !mq_periods_within(&flow->facts->outages, late->from_ns, late->until_ns) &&
           flow->last_begun_ns - flow->last_ns >= MQ_MAX(LONG_WAIT_NS, span_ns / 20) &&
           late->came >= late->begun + MQ_MAX(BACKLOG_MIN, late->waiting / 3);
}

static char *describe_backlog(const struct flow *flow, const struct traffic *late)
{
    const struct mq_facts *facts = flow->facts;
    if (!late) {
        return mq_say("%s waited longest, for %s from %s. In all, %s waited %s or more.",
                      MQ_LABEL(facts, flow->slow.example), MQ_FOR(flow->until_ns - flow->from_ns),
                      MQ_AT(facts, flow->from_ns), MQ_MESSAGES(flow->slow.count),
                      MQ_FOR(LONG_WAIT_NS));
    }
    double span_s = (double)(late->until_ns - late->from_ns) / 1e9;
    return mq_say("From %s to %s, %.1f messages a second came and %.1f were begun, so the backlog "
                  "grew from %s to %s. %s waited for %s.",
                  MQ_AT(facts, late->from_ns), MQ_AT(facts, late->until_ns),
                  (double)late->came / span_s, (double)late->begun / span_s,
                  mq_show_count(late->waiting).text,
                  mq_show_count(late->waiting + late->came - late->begun).text,
                  MQ_LABEL(facts, flow->slow.example), MQ_FOR(flow->until_ns - flow->from_ns));
}

static void report_stall(struct mq_examination *examination, const struct flow *flow)
{
    const struct mq_facts *facts = flow->facts;
    const char *name = mq_receiver_name(facts->index, flow->taker);
    const struct mq_fault_result *cause = NULL;
    MQ_EACH(fault, facts->result->faults)
    {
        bool overlaps = !fault->skipped &&
                        fault->at_ns < flow->until_ns - facts->history->zero_ns &&
                        fault->until_ns > flow->from_ns - facts->history->zero_ns;
        cause = overlaps && (!cause || mq_fault_strikes(fault, name)) ? fault : cause;
    }
    bool has_stopped = cause && mq_fault_strikes(cause, name) &&
                       !facts->index->queue_stream[flow->stream->destination];
    char *guess =
        cause ? mq_format(" That was probably because %s.", mq_phrase_fault(cause).text) : NULL;
    mq_examination_add(examination, has_stopped ? MQ_AILS_STOPPED_SUBSCRIBER : MQ_AILS_STALL,
                       MQ_REMARK, flow->slow,
                       mq_say("%s got little or nothing from %s for a time.", name,
                              mq_source_name(facts, flow->taker)),
                       mq_say("%s waited for %s from %s, though %s mostly held no message then.%s",
                              MQ_LABEL(facts, flow->slow.example),
                              MQ_FOR(flow->until_ns - flow->from_ns), MQ_AT(facts, flow->from_ns),
                              name, guess ? guess : ""));
    free(guess);
}

static void report_backlog(struct mq_examination *examination, struct flow *flow)
{
    const struct mq_facts *facts = flow->facts;
    const struct mq_past_subscription *taker = mq_index_subscription(facts->index, flow->taker);
    const char *name = mq_receiver_name(facts->index, flow->taker);
    const char *place = mq_source_name(facts, flow->taker);
    mq_periods idle = {0};
    mq_facts_add_idle(facts, flow->taker, &idle);
    mq_periods_close(&idle);
    int64_t from_ns = MQ_MAX(flow->from_ns, taker->started_ns);
    bool was_idle =
        mq_periods_within(&idle, from_ns, flow->until_ns) > (flow->until_ns - from_ns) / 2;
    MQ_RELEASE(idle);
    size_t taken = 0;
    MQ_EACH_DELIVERY_TO(row, facts, flow->taker)
    {
        /* What comes in a rush as a stall ends is no sign of a flow. */
        int64_t received_ns = mq_index_delivery(facts->index, row)->received_ns;
        taken += received_ns > from_ns + (flow->until_ns - from_ns) / 4 &&
                 received_ns < flow->until_ns - (flow->until_ns - from_ns) / 4;
    }
    struct traffic late;
    bool is_behind = falls_behind(flow, &late);
    bool is_starved =
        was_idle && taken >= BACKLOG_MIN && taker->prefetch && taker->prefetch <= SMALL_PREFETCH;
    if (was_idle && !is_starved && !(is_behind && taken >= BACKLOG_MIN)) {
        report_stall(examination, flow);
        return;
    }
    bool is_alone = taker->exclusive || !facts->index->queue_stream[flow->stream->destination];
    char *headline =
        is_starved ? mq_say("%s was mostly idle while %s had a backlog, probably because its "
                            "prefetch of %u makes it wait for each round trip.",
                            name, place, taker->prefetch)
        : was_idle ? mq_say("%s was overloaded though %s was mostly idle, so the broker or the "
                            "network is probably the limit.",
                            place, name)
                   : mq_say(is_behind ? "%s was overloaded: %s%s could not keep up."
                                      : "%s had a backlog for a time, which %s%s worked off.",
                            place, taker->exclusive ? "the exclusive consumer " : "",
                            is_alone ? name : "its receivers");
    mq_examination_add(examination, is_starved ? MQ_AILS_SMALL_PREFETCH : MQ_AILS_OVERLOAD,
                       is_behind ? MQ_PROBLEM : MQ_REMARK, flow->slow, headline,
                       describe_backlog(flow, is_behind ? &late : NULL));
}

static void report_wait(struct mq_examination *examination, struct flow *flow)
{
    const struct mq_facts *facts = flow->facts;
    mq_facts_add_presence(facts, flow->stream, flow->slow.example, &flow->present);
    mq_periods_close(&flow->present);
    int64_t wait_ns = flow->until_ns - flow->from_ns;
    int64_t absent_ns = wait_ns - mq_periods_within(&flow->present, flow->from_ns, flow->until_ns);
    if (mq_periods_within(&facts->outages, flow->from_ns, flow->until_ns) > wait_ns / 3) {
        return;
    }
    if (absent_ns <= wait_ns / 2) {
        report_backlog(examination, flow);
    } else if (facts->index->queue_stream[flow->stream->destination]) {
        mq_examination_add(examination, MQ_AILS_RECEIVERS_AWAY, MQ_REMARK, flow->slow,
                           mq_say("%s kept its messages while it had no receiver for them.",
                                  mq_source_name(facts, flow->taker)),
                           mq_say("%s waited for %s from %s, with no receiver for %s of that.",
                                  MQ_LABEL(facts, flow->slow.example), MQ_FOR(wait_ns),
                                  MQ_AT(facts, flow->from_ns), MQ_FOR(absent_ns)));
    }
}

void mq_examine_waits(struct mq_examination *examination)
{
    int64_t longest_ns = 0;
    MQ_EACH(stream, examination->facts->index->streams)
    {
        struct flow flow = {.facts = examination->facts, .stream = stream, .first_ns = MQ_NEVER};
        each_start(&flow, NULL, survey);
        if (flow.until_ns - flow.from_ns > longest_ns) {
            longest_ns = flow.until_ns - flow.from_ns;
            examination->slowest = flow.slow.example;
        }
        if (!mq_examine_sharing(examination, stream) && flow.slow.count) {
            report_wait(examination, &flow);
        }
        MQ_RELEASE(flow.present);
    }
}
