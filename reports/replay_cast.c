#include "reports/replay_cast.h"

#include "broker/base/property.h"
#include "broker/base/units.h"
#include "conformance/explain/story.h"
#include "reports/json_text.h"
#include "scenarios/engine/scenario.h"

enum { TEXT_BYTES_MAX = 600, FAULTS_MAX = 200, CONCLUSIONS_MAX = 8 };
enum { PROPERTIES_MAX = 6, PROPERTY_BYTES_MAX = 40 };

json_t *mq_replay_text(const char *text)
{
    char *copy = mq_format("%.*s", TEXT_BYTES_MAX, text ? text : "");
    json_t *string = mq_json_text(copy);
    free(copy);
    return string;
}

/* Takes over the text. */
static void add_words(json_t *list, char *text)
{
    json_array_append_new(list, mq_replay_text(text));
    free(text);
}

static json_t *describe_subscription(const struct mq_past_subscription *past)
{
    json_t *traits = json_array();
    if (past->durable) {
        add_words(traits, mq_format("durable"));
    }
    if (past->exclusive) {
        add_words(traits, mq_format("exclusive"));
    }
    if (past->priority) {
        add_words(traits, mq_format("priority %u", past->priority));
    }
    if (past->prefetch && !past->immediate) {
        add_words(traits, mq_format("prefetch %u", past->prefetch));
    }
    if (past->selector) {
        add_words(traits, mq_format("%s", past->selector));
    }
    return traits;
}

static json_t *describe_parties(const struct mq_replay_stage *stage)
{
    const struct mq_history *history = stage->index->history;
    uint32_t subscription_of[MQ_PARTIES] = {0};
    MQ_EACH_ROW(row, history->subscriptions)
    {
        uint32_t *first =
            &subscription_of[stage->party_of[mq_history_connection_of(history, row)->client]];
        *first = *first || history->subscriptions.items[row].sweeps ? *first : row;
    }
    json_t *parties = json_array();
    MQ_EACH(party, stage->parties)
    {
        char *name = party->name ? mq_format("%s", party->name)
                                 : mq_slice_copy(mq_team_name(
                                       history, (struct mq_clients){party->first, party->count}));
        const struct mq_past_subscription *past =
            &history->subscriptions
                 .items[party->name ? 0 : subscription_of[party - stage->parties.items]];
        json_array_append_new(parties,
                              json_pack("{sosisosb}", "name", mq_replay_text(name), "count",
                                        party->count, "traits", describe_subscription(past),
                                        "immediate", past->immediate));
        free(name);
    }
    return parties;
}

static json_t *describe_spots(const struct mq_replay_stage *stage)
{
    json_t *spots = json_array();
    MQ_EACH(spot, stage->spots)
    {
        const struct mq_past_destination *past = mq_index_destination(stage->index, spot->first);
        json_array_append_new(spots, json_pack("{sosi}", "name",
                                               mq_replay_text(spot->name ? spot->name : past->name),
                                               "count", spot->count));
    }
    return spots;
}

static json_t *time_or_null(int64_t time_ns)
{
    return time_ns == MQ_NEVER ? json_null() : json_integer(time_ns);
}

static void add_fault(json_t *faults, const struct mq_fault_result *fault, json_t *parties,
                      json_t *brokers)
{
    json_array_append_new(
        faults, json_pack("{sosososIsososo}", "kind", mq_replay_text(fault->kind), "victim",
                          mq_replay_text(fault->victim), "remark", mq_replay_text(fault->remark),
                          "at", (json_int_t)fault->at_ns, "until", time_or_null(fault->until_ns),
                          "parties", parties, "brokers", brokers));
}

static void add_injected(json_t *faults, const struct mq_replay_stage *stage,
                         const struct mq_fault_result *fault, const struct mq_fault_plan *plan)
{
    json_t *parties = json_array();
    json_t *brokers = json_array();
    bool is_hit[MQ_PARTIES] = {0};
    for (uint32_t at = 0; at < plan->clients.count; at++) {
        unsigned party = stage->party_of[plan->clients.first + at];
        if (!is_hit[party]) {
            json_array_append_new(parties, json_integer(party));
        }
        is_hit[party] = true;
    }
    if (!plan->clients.count) {
        json_array_append_new(brokers, json_integer(plan->broker));
    }
    if (plan->kind == MQ_FAULT_PARTITION && !plan->of_store) {
        json_array_append_new(brokers, json_integer(plan->other));
    }
    add_fault(faults, fault, parties, brokers);
}

/* The faults that were injected; if there were none, the outages that the clients noticed. */
static json_t *describe_faults(struct mq_replay_stage *stage, const struct mq_result *result,
                               const struct mq_scenario *scenario)
{
    json_t *faults = json_array();
    for (size_t at = 0; scenario && at < result->faults.count; at++) {
        if (!result->faults.items[at].skipped && json_array_size(faults) < FAULTS_MAX) {
            add_injected(faults, stage, &result->faults.items[at], &scenario->timeline.items[at]);
        }
    }
    const struct mq_history *history = result->history;
    size_t count = json_array_size(faults) ? 0 : MQ_MIN(history->outages.count, FAULTS_MAX);
    for (size_t row = 1; row < count; row++) {
        const struct mq_past_outage *outage = &history->outages.items[row];
        struct mq_fault_result fault = {
            .kind = "outage",
            .victim = "the broker",
            .at_ns = outage->started_ns - history->zero_ns,
            .until_ns = outage->ended_ns - (outage->ended_ns == MQ_NEVER ? 0 : history->zero_ns),
        };
        add_fault(faults, &fault, json_array(),
                  json_pack("[i]", mq_replay_broker(stage, outage->broker)));
    }
    return faults;
}

void mq_replay_describe_stage(json_t *data, struct mq_replay_stage *stage,
                              const struct mq_result *result, const struct mq_scenario *scenario)
{
    const struct mq_history *history = result->history;
    json_object_set_new(data, "parties", describe_parties(stage));
    json_object_set_new(data, "spots", describe_spots(stage));
    json_object_set_new(data, "faults", describe_faults(stage, result, scenario));
    json_t *links = json_array();
    for (size_t row = 1; row < MQ_MIN(history->links.count, (size_t)4 * MQ_SPOTS); row++) {
        const struct mq_past_link *link = &history->links.items[row];
        unsigned from = mq_replay_broker(stage, link->from);
        json_array_append_new(links,
                              json_pack("{sisisb}", "from", from, "to",
                                        mq_replay_broker(stage, link->to), "duplex", link->duplex));
    }
    json_object_set_new(data, "links", links);
    MQ_EACH_ROW(row, history->connections)
    {
        mq_replay_broker(stage, history->connections.items[row].broker);
    }
    json_t *brokers = json_array();
    for (size_t at = 0; at < stage->brokers.count; at++) {
        const struct mq_broker_plan *plan =
            scenario && at < scenario->brokers.count ? &scenario->brokers.items[at] : NULL;
        char *name = plan                        ? mq_format("%s", plan->name)
                     : stage->brokers.count == 1 ? mq_format("broker")
                                                 : mq_format("broker %zu", at + 1);
        json_array_append_new(brokers, json_pack("{sosi}", "name", mq_replay_text(name), "primary",
                                                 plan ? plan->primary : (uint32_t)at));
        free(name);
    }
    json_object_set_new(data, "brokers", brokers);
}

static json_t *describe_send(const struct mq_history *history, uint32_t message)
{
    const struct mq_past_send *send = &history->sends.items[message];
    json_t *traits = json_array();
    add_words(traits, mq_format("%spersistent", send->persistent ? "" : "not "));
    if (send->priority != 4) {
        add_words(traits, mq_format("priority %u", send->priority));
    }
    if (send->group) {
        add_words(traits, mq_format("group %u", send->group));
    }
    if (send->delay_ns) {
        add_words(traits, mq_format("delay %s", mq_show_duration(send->delay_ns).text));
    }
    if (send->expires_ns != MQ_NEVER) {
        add_words(traits,
                  mq_format("expires after %s",
                            mq_show_duration(MQ_MAX(send->expires_ns - send->started_ns, 0)).text));
    }
    if (send->origin && send->origin != message) {
        add_words(traits, mq_format("caused by %s", mq_message_label(history, send->origin).text));
    }
    struct mq_slice rest = history->properties.items[send->properties];
    struct mq_slice name;
    struct mq_value value;
    for (int count = 0; count < PROPERTIES_MAX && mq_properties_next(&rest, &name, &value);
         count++) {
        char room[MQ_VALUE_TEXT_BYTES];
        struct mq_slice text = mq_value_to_text(value, room);
        add_words(traits,
                  mq_format("%.*s = %.*s", (int)MQ_MIN(name.size, PROPERTY_BYTES_MAX), name.data,
                            (int)MQ_MIN(text.size, PROPERTY_BYTES_MAX), text.data));
    }
    return traits;
}

json_t *mq_replay_describe_message(const struct mq_replay_stage *stage,
                                   const struct mq_result *result, uint32_t message,
                                   bool with_story)
{
    const struct mq_history *history = result->history;
    json_t *conclusions = json_array();
    if (with_story) {
        struct mq_story story;
        mq_story_of_message(&story, result, message);
        for (size_t at = 0; at < MQ_MIN(story.conclusions.count, CONCLUSIONS_MAX); at++) {
            json_array_append_new(conclusions, mq_replay_text(story.conclusions.items[at]));
        }
        mq_story_fini(&story);
    }
    return json_pack(
        "{sosIsisoso}", "name", mq_replay_text(mq_message_label(history, message).text), "row",
        (json_int_t)message, "party", stage->party_of[mq_history_sender_of(history, message)],
        "traits", describe_send(history, message), "story", conclusions);
}
