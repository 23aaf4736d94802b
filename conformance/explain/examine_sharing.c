/* Messages that waited for one receiver while another, which could have taken them, sat idle. */
#include <math.h>

#include "conformance/explain/examination.h"

/* Any prefetch wastes some time. It counts once one message has lost this much, and also a
 * twentieth of the run or the work of many messages. */
#define WASTE_MIN_NS (100 * MQ_MS)
enum { RUN_SHARE = 20, WORKS_MIN = 30 };

struct waste {
    struct mq_cases cases; /* the example is the one that lost most */
    uint32_t delivery;
    int64_t lost_ns;
};

struct sharing {
    const struct mq_facts *facts;
    const struct mq_audience *audience;
    mq_periods idle; /* of any of its receivers */
    int64_t many_works_ns;
    struct waste hoarded, grouped;
    uint64_t count; /* of messages begun */
};

static void survey(struct sharing *sharing)
{
    const struct mq_facts *facts = sharing->facts;
    double work_ns = 0;
    MQ_EACH(subscription, sharing->audience->subscriptions)
    {
        mq_facts_add_idle(facts, *subscription, &sharing->idle);
        MQ_EACH_DELIVERY_TO(row, facts, *subscription)
        {
            if (mq_facts_is_handled(facts, row)) {
                work_ns += (double)(mq_facts_done_ns(facts, row) -
                                    mq_index_delivery(facts->index, row)->handed_ns);
                sharing->count++;
            }
        }
    }
    mq_periods_close(&sharing->idle);
    sharing->many_works_ns =
        (int64_t)fmin(WORKS_MIN * work_ns / (double)MQ_MAX(sharing->count, 1), 1e18);
}

/* Quick work must lose `floor_ns` at least, unless the run is short. */
static bool is_serious(const struct sharing *sharing, const struct waste *waste, int64_t floor_ns)
{
    return waste->lost_ns >= WASTE_MIN_NS &&
           (waste->lost_ns >= sharing->facts->result->duration_ns / RUN_SHARE ||
            waste->lost_ns >= MQ_MAX(sharing->many_works_ns, floor_ns));
}

static void weigh(struct sharing *sharing, uint32_t subscription)
{
    const struct mq_facts *facts = sharing->facts;
    mq_periods own_idle = {0};
    mq_facts_add_idle(facts, subscription, &own_idle);
    mq_periods_close(&own_idle);
    MQ_EACH_DELIVERY_TO(row, facts, subscription)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(facts->index, row);
        const struct mq_past_send *send = mq_index_send(facts->index, delivery->send);
        if (!delivery->send || delivery->handed_ns == MQ_NEVER) {
            continue;
        }
        int64_t since_ns = MQ_MAX(mq_facts_ready_ns(facts, send->message),
                                  mq_index_subscription(facts->index, subscription)->started_ns);
        /* One of a group waits for its owner in the broker too, but only while that is busy. */
        int64_t from_ns = send->group ? since_ns : delivery->received_ns;
        int64_t lost_ns = mq_periods_within(&sharing->idle, from_ns, delivery->handed_ns) -
                          mq_periods_within(&own_idle, from_ns, delivery->handed_ns);
        /* Receivers never finish a long backlog at quite the same time. */
        if (lost_ns < (delivery->handed_ns - since_ns) / 3) {
            continue;
        }
        struct waste *waste = send->group ? &sharing->grouped : &sharing->hoarded;
        waste->cases.count += lost_ns >= WASTE_MIN_NS;
        if (lost_ns > waste->lost_ns) {
            *waste = (struct waste){{waste->cases.count, send->message}, row, lost_ns};
        }
    }
    MQ_RELEASE(own_idle);
}

static void report_hoarding(struct mq_examination *examination, const struct waste *waste)
{
    const struct mq_facts *facts = examination->facts;
    const struct mq_past_delivery *worst = mq_index_delivery(facts->index, waste->delivery);
    uint64_t held = 0;
    MQ_EACH_DELIVERY_TO(row, facts, worst->subscription)
    {
        held += mq_index_delivery(facts->index, row)->received_ns <= worst->received_ns &&
                mq_facts_done_ns(facts, row) > worst->received_ns;
    }
    mq_examination_add(
        examination, MQ_AILS_HOARDING, MQ_PROBLEM, waste->cases,
        mq_say("%s was hoarding messages from %s while another receiver sat idle.",
               mq_receiver_name(facts->index, worst->subscription),
               mq_source_name(facts, worst->subscription)),
        mq_say("At %s it held %s in its prefetch. %s waited there for %s, and for %s of that "
               "another receiver had nothing to do. In all, %s waited like that.",
               MQ_AT(facts, worst->received_ns), MQ_MESSAGES(held), MQ_LABEL(facts, worst->send),
               MQ_FOR(worst->handed_ns - worst->received_ns), MQ_FOR(waste->lost_ns),
               MQ_MESSAGES(waste->cases.count)));
}

/* Groups that merely share an owner make it wait too, so one must be about a receiver's share of
 * all the work, or more. */
static bool report_hot_group(struct mq_examination *examination, const struct sharing *sharing)
{
    const struct mq_facts *facts = examination->facts;
    const struct waste *waste = &sharing->grouped;
    uint32_t owner = mq_index_delivery(facts->index, waste->delivery)->subscription;
    struct share {
        struct mq_map_node in_map;
        uint32_t group, last;
        uint64_t count;
    } hottest = {0};
    struct mq_map shares = {0};
    int64_t until_ns = mq_index_delivery(facts->index, waste->delivery)->handed_ns;
    MQ_EACH_DELIVERY_TO(row, facts, owner)
    {
        const struct mq_past_delivery *delivery = mq_index_delivery(facts->index, row);
        const struct mq_past_send *send = mq_index_send(facts->index, delivery->send);
        if (send->group && mq_facts_is_handled(facts, row)) {
            struct share *share = mq_map_obtain(&shares, MQ_KEY(send->group), sizeof *share);
            share->group = send->group;
            share->last = !share->count++ || delivery->handed_ns <= until_ns ? row : share->last;
            hottest = share->count >= hottest.count ? *share : hottest;
        }
    }
    mq_map_clear(&shares);
    if (hottest.count < 2 ||
        hottest.count * sharing->audience->subscriptions.count < sharing->count * 3 / 4) {
        return false;
    }
    const struct mq_past_delivery *example = mq_index_delivery(facts->index, hottest.last);
    uint32_t message = mq_index_send(facts->index, example->send)->message;
    mq_examination_add(
        examination, MQ_AILS_HOT_GROUP, MQ_PROBLEM, (struct mq_cases){waste->cases.count, message},
        mq_say("Group %u on %s is hot: its owner %s fell behind while another receiver sat idle.",
               hottest.group, mq_source_name(facts, owner), mq_receiver_name(facts->index, owner)),
        mq_say("The group had %s of the %s. %s waited for %s, and a group goes to one receiver at "
               "a time.",
               mq_show_count(hottest.count).text, MQ_MESSAGES(sharing->count),
               MQ_LABEL(facts, message),
               MQ_FOR(example->handed_ns - mq_facts_ready_ns(facts, message))));
    return true;
}

bool mq_examine_sharing(struct mq_examination *examination, const struct mq_stream_facts *stream)
{
    const struct mq_facts *facts = examination->facts;
    const struct mq_index *index = facts->index;
    bool is_uneven = false;
    if (stream->exclusive_count || stream->shared_count < 2 ||
        !index->queue_stream[stream->destination]) {
        return false;
    }
    MQ_EACH(audience, facts->places[mq_index_source(index, stream->destination)].audiences)
    {
        if (mq_index_stream(index, (*audience)->subscriptions.items[0]) != stream) {
            continue;
        }
        struct sharing sharing = {.facts = facts, .audience = *audience};
        survey(&sharing);
        MQ_EACH(subscription, (*audience)->subscriptions)
        {
            weigh(&sharing, *subscription);
        }
        if (is_serious(&sharing, &sharing.hoarded, MQ_SECOND)) {
            report_hoarding(examination, &sharing.hoarded);
            is_uneven = true;
        }
        if (is_serious(&sharing, &sharing.grouped, 250 * MQ_MS)) {
            is_uneven |= report_hot_group(examination, &sharing);
        }
        MQ_RELEASE(sharing.idle);
    }
    return is_uneven;
}
