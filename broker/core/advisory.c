#include "broker/core/advisory.h"

#include "broker/core/route.h"

/* The notices of one advisory topic. */
struct board {
    struct mq_binding binding;
    struct mq_list notices;
    int64_t count;
    uint64_t replayed_to; /* the number of the latest newcomer */
    struct mq_buffer topic;
};

static const struct {
    const char *word, *topic, *count_name;
} subjects[MQ_SUBJECTS] = {
    [MQ_ABOUT_CONNECTION] = {"connection", "Connection", NULL},
    [MQ_ABOUT_DESTINATION] = {"destination", "", NULL},
    [MQ_ABOUT_CONSUMER] = {"consumer", "Consumer", "consumerCount"},
    [MQ_ABOUT_PRODUCER] = {"producer", "Producer", "producerCount"},
    [MQ_ABOUT_EXPIRY] = {"expiry", "Expired", NULL},
    [MQ_ABOUT_DEAD_LETTER] = {"dead_letter", "MessageDLQd", NULL},
};

static struct mq_buffer topic_of(const struct mq_facts *facts)
{
    static const char *const kinds[MQ_ADDRESS_KINDS] = {"", "Queue", "Topic", "TempQueue",
                                                        "TempTopic"};
    struct mq_buffer topic = {0};
    mq_buffer_add_text(&topic, MQ_ADVISORY_PREFIX);
    mq_buffer_add_text(&topic, subjects[facts->subject].topic);
    if (facts->subject == MQ_ABOUT_DESTINATION) {
        mq_buffer_add_text(&topic, kinds[facts->address.kind]);
    } else if (facts->subject != MQ_ABOUT_CONNECTION) {
        mq_buffer_add_text(&topic, mq_address_is_topic(facts->address) ? ".Topic." : ".Queue.");
        struct mq_slice rest = facts->address.name;
        for (rest.size = MQ_MIN(rest.size, MQ_NAME_BYTES_MAX); rest.data;) {
            mq_buffer_add_slice(&topic, mq_slice_split(&rest, ','));
            mq_buffer_add_text(&topic, rest.data ? "&sbquo;" : ""); /* as ActiveMQ spells it */
        }
    }
    return topic;
}

static void pack(const struct mq_facts *facts, struct mq_buffer *packed)
{
    mq_properties_add_text(packed, "about", mq_slice_of(subjects[facts->subject].word));
    mq_properties_add_text(packed, "id", facts->id);
    mq_properties_add_text(packed, "client_id", facts->client_id);
    mq_properties_add_text(packed, "user", facts->user);
    if (facts->address.kind) {
        struct mq_buffer spelled = {0};
        mq_buffer_add_text(&spelled, mq_address_prefix(facts->address.kind));
        mq_buffer_add_slice(&spelled, facts->address.name);
        mq_properties_add_text(packed, "destination", mq_buffer_slice(&spelled));
        mq_buffer_fini(&spelled);
    }
    mq_properties_add_text(packed, "selector", facts->selector);
    mq_properties_add_text(packed, "subscription", facts->durable_name);
    if (facts->subject == MQ_ABOUT_CONSUMER) {
        mq_properties_add(packed, MQ_SLICE("prefetch"), mq_value_long(facts->prefetch));
    }
    if (facts->properties.size) {
        mq_properties_add(packed, MQ_SLICE("properties"),
                          (struct mq_value){.type = MQ_TYPE_MAP, .text = facts->properties});
    }
}

struct mq_facts mq_advisory_facts(struct mq_slice body)
{
    struct mq_facts facts = {
        .removed = mq_properties_integer(body, "removed"),
        .id = mq_properties_text(body, "id"),
        .client_id = mq_properties_text(body, "client_id"),
        .user = mq_properties_text(body, "user"),
        .address = mq_address_parse(mq_properties_text(body, "destination"), MQ_ADDRESS_NONE),
        .selector = mq_properties_text(body, "selector"),
        .durable_name = mq_properties_text(body, "subscription"),
        .properties = mq_properties_text(body, "properties"),
        .prefetch = mq_properties_integer(body, "prefetch"),
    };
    struct mq_slice word = mq_properties_text(body, "about");
    while (facts.subject < MQ_SUBJECTS - 1 &&
           !mq_slice_equal(word, mq_slice_of(subjects[facts.subject].word))) {
        facts.subject++;
    }
    return facts;
}

static void note_listener(void *listened, void *subscription)
{
    (void)subscription;
    *(bool *)listened = true;
}

static bool has_listener(const struct mq_core *core, struct mq_slice topic)
{
    bool listened = false;
    mq_tree_match_name(&core->subscriptions, topic, note_listener, &listened);
    /* While it is being restored or freed, the core has no store and says nothing. */
    return listened && core->store;
}

/* To every listener, or only to `newcomer`. */
static void announce(struct mq_core *core, struct mq_slice topic, struct mq_slice body,
                     int64_t count, struct mq_queue *newcomer)
{
    struct mq_facts facts = mq_advisory_facts(body);
    struct mq_buffer properties = {0};
    mq_properties_add_text(&properties, "originBrokerName", MQ_SLICE(MQ_BROKER_NAME));
    if (subjects[facts.subject].count_name) {
        mq_properties_add(&properties, mq_slice_of(subjects[facts.subject].count_name),
                          (struct mq_value){.type = MQ_TYPE_INT, .integer = count});
    }
    if (facts.subject >= MQ_ABOUT_EXPIRY) {
        mq_properties_add_text(&properties, "orignalMessageId", facts.id); /* ActiveMQ's spelling */
    }
    struct mq_draft draft = {
        .head = {.body_kind = MQ_BODY_ADVISORY, .literal = true},
        .parts = {[MQ_PART_TYPE] = MQ_SLICE("Advisory"),
                  [MQ_PART_PROPERTIES] = mq_buffer_slice(&properties),
                  [MQ_PART_BODY] = body},
    };
    mq_draft_set_address(&draft, MQ_PART_DESTINATION, (struct mq_address){MQ_ADDRESS_TOPIC, topic});
    struct mq_message *message = mq_core_make_message(core, &draft);
    if (!newcomer) {
        mq_route(core, message, &(struct mq_routing){0});
    } else if (mq_message_matches(message, newcomer->filter, 0)) {
        mq_route_to(newcomer, message);
    }
    mq_message_unref(message, &core->budget);
    mq_buffer_fini(&properties);
}

static bool is_about_advisories(struct mq_address address)
{
    return address.kind == MQ_ADDRESS_TOPIC &&
           mq_slice_take(&address.name, MQ_SLICE(MQ_ADVISORY_PREFIX));
}

void mq_advisory_post(struct mq_core *core, struct mq_notice *notice, const struct mq_facts *facts)
{
    if (is_about_advisories(facts->address)) {
        return;
    }
    struct mq_buffer name = topic_of(facts);
    struct board *board = mq_tree_find(&core->boards, mq_buffer_slice(&name));
    if (!board) {
        board = mq_alloc(sizeof *board);
        mq_buffer_swap(&board->topic, &name);
        mq_tree_bind(&core->boards, mq_buffer_slice(&board->topic), &board->binding, board,
                     &core->budget);
    }
    mq_buffer_fini(&name);
    pack(facts, &notice->facts);
    core->budget.used_bytes += (int64_t)notice->facts.size;
    mq_list_append(&board->notices, &notice->link);
    board->count++;
    struct mq_slice topic = mq_buffer_slice(&board->topic);
    if (has_listener(core, topic)) {
        announce(core, topic, mq_buffer_slice(&notice->facts), board->count, NULL);
    }
}

void mq_advisory_withdraw(struct mq_core *core, struct mq_notice *notice)
{
    if (!notice->link.list) {
        return;
    }
    struct board *board = MQ_OWNER(notice->link.list, struct board, notices);
    struct mq_slice topic = mq_buffer_slice(&board->topic);
    mq_list_remove(&notice->link);
    board->count--;
    core->budget.used_bytes -= (int64_t)notice->facts.size;
    if (has_listener(core, topic)) {
        mq_properties_add(&notice->facts, MQ_SLICE("removed"), mq_value_boolean(true));
        announce(core, topic, mq_buffer_slice(&notice->facts), board->count, NULL);
    }
    mq_buffer_fini(&notice->facts);
    if (!board->notices.first) {
        mq_tree_unbind(&board->binding, &core->budget);
        mq_buffer_fini(&board->topic);
        free(board);
    }
}

void mq_advisory_report(struct mq_core *core, enum mq_subject subject,
                        const struct mq_message *message)
{
    char room[MQ_ID_TEXT_BYTES];
    struct mq_facts facts = {.subject = subject,
                             .id = mq_message_id(message, room),
                             .address = mq_message_address(message, MQ_PART_DESTINATION),
                             .properties = mq_message_part(message, MQ_PART_PROPERTIES)};
    struct mq_buffer topic = topic_of(&facts);
    if (!is_about_advisories(facts.address) && has_listener(core, mq_buffer_slice(&topic))) {
        struct mq_buffer body = {0};
        pack(&facts, &body);
        announce(core, mq_buffer_slice(&topic), mq_buffer_slice(&body), 0, NULL);
        mq_buffer_fini(&body);
    }
    mq_buffer_fini(&topic);
}

static void replay_board(void *context, void *owner)
{
    struct mq_queue *newcomer = context;
    struct board *board = owner;
    if (board->replayed_to == newcomer->number) {
        return;
    }
    board->replayed_to = newcomer->number;
    MQ_LIST_EACH(struct mq_notice, notice, &board->notices, link)
    {
        announce(newcomer->core, mq_buffer_slice(&board->topic), mq_buffer_slice(&notice->facts),
                 board->count, newcomer);
    }
}

void mq_advisory_replay(struct mq_queue *subscription, struct mq_addresses topics)
{
    for (struct mq_address topic; mq_addresses_next(&topics, &topic);) {
        if (is_about_advisories(topic)) {
            mq_tree_match_pattern(&subscription->core->boards, topic.name, replay_board,
                                  subscription);
        }
    }
}
