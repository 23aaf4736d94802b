/* What holds across the links of a network, and what does not. */
#include "tests/unit/story.h"
#include "tests/unit/test.h"

enum { EAST, MIDDLE, WEST }; /* the first sender is in the east */

static void begin_chain(void)
{
    story_begin();
    join(EAST, MIDDLE, true);
    join(WEST, MIDDLE, true);
    go_to(WEST);
}

static uint32_t subscribe_durably(void)
{
    return SUBSCRIBE(TOPIC, .durable = (uint32_t)story()->subscriptions.count);
}

TEST(links_neither_lose_nor_double_a_message)
{
    begin_chain();
    SEND();
    disrupt_ms(10);
    CHECK(fails("delivery"));

    begin_chain();
    uint32_t message = SEND();
    disrupt_ms(10);
    consume(SUBSCRIBE(QUEUE), message);
    go_to(EAST);
    receive_again(SUBSCRIBE(QUEUE), message);
    CHECK(fails("duplicates"));
}

TEST(a_restart_on_the_way_excuses_only_what_is_not_persistent)
{
    static const struct {
        uint32_t restarted;
        bool persistent;
        const char *failing;
    } cases[] = {{MIDDLE, false, ""}, {MIDDLE, true, "durability"}, {WEST + 1, false, "delivery"}};
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        begin_chain();
        send_as((struct mq_past_send){0}, MQ_OK, cases[i].persistent);
        go_to(cases[i].restarted);
        restart_broker();
        CHECK(fails(cases[i].failing));
    }
}

TEST(a_restart_is_felt_for_as_long_as_disruptions_hide_it)
{
    for (int hidden = 0; hidden < 2; hidden++) {
        begin_chain();
        SUBSCRIBE(QUEUE);
        go_to(MIDDLE);
        disrupt_ms(10);
        restart_broker();
        wait_ms(hidden ? 0 : 20);
        disrupt_ms(100);
        wait_ms(50);
        send_as((struct mq_past_send){0}, MQ_OK, false);
        CHECK(fails(hidden ? "" : "delivery"));
    }
}

TEST(a_message_is_stranded_only_if_links_lead_to_an_idle_consumer)
{
    for (int duplex = 0; duplex < 2; duplex++) {
        story_begin();
        join(EAST, MIDDLE, false);
        join(WEST, MIDDLE, duplex);
        go_to(WEST);
        SUBSCRIBE(QUEUE);
        go_to(EAST);
        sweep(QUEUE, SEND());
        CHECK(fails(duplex ? "delivery" : ""));
    }

    begin_chain();
    SUBSCRIBE(QUEUE);
    go_to(EAST);
    disrupt_ms(1000);
    sweep(QUEUE, SEND());
    CHECK(fails(""));
}

TEST(a_message_does_not_come_back_up_a_one_way_link)
{
    story_begin();
    join(EAST, WEST, false);
    go_to(WEST);
    uint32_t gone = SUBSCRIBE(QUEUE);
    uint32_t message = SEND();
    leave(gone);
    go_to(EAST);
    SUBSCRIBE(QUEUE);
    go_to(WEST);
    sweep(QUEUE, message);
    CHECK(fails(""));
}

TEST(only_an_owner_keeps_what_it_does_not_select_from_another_broker)
{
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        begin_chain();
        SUBSCRIBE(QUEUE);
        go_to(EAST);
        SUBSCRIBE(QUEUE, .exclusive = exclusive, .selector = "kind = 'other'");
        sweep(QUEUE, SEND());
        CHECK(fails(exclusive ? "" : "delivery"));
    }
}

TEST(a_durable_subscribers_backlog_follows_it_once)
{
    for (int times = 0; times < 3; times++) {
        begin_chain();
        go_to(EAST);
        uint32_t first = subscribe_durably();
        leave(first);
        uint32_t message = SEND(.destination = TOPIC);
        go_to(WEST);
        uint32_t moved = SUBSCRIBE(TOPIC, .durable = first);
        for (int i = 0; i < times; i++) {
            consume(moved, message);
        }
        sweep(0, 0);
        if (!times) {
            go_to(EAST);
            receive(SUBSCRIBE(TOPIC, .durable = first, .sweeps = true, .immediate = true), message);
        }
        CHECK(fails((const char *[]){"delivery", "", "duplicates"}[times]));
    }
}

TEST(a_far_subscriber_is_owed_what_is_sent_once_its_demand_has_spread)
{
    for (int durable = 0; durable < 2; durable++) {
        for (int waits = 0; waits < 2; waits++) {
            begin_chain();
            (void)(durable ? subscribe_durably() : SUBSCRIBE(TOPIC));
            wait_ms(waits ? 110 : 90);
            SEND(.destination = TOPIC);
            CHECK(fails(waits ? "delivery" : ""));
        }
    }

    begin_chain();
    subscribe_durably();
    disrupt_ms(100);
    wait_ms(190);
    SEND(.destination = TOPIC);
    CHECK(fails(""));

    story_begin();
    join(WEST, EAST, false);
    go_to(WEST);
    subscribe_durably();
    wait_ms(110);
    SEND(.destination = TOPIC);
    CHECK(fails(""));
}

TEST(a_disruption_excuses_a_gap_only_to_a_plain_subscriber_far_away)
{
    static const struct {
        uint32_t site;
        bool durable;
        const char *failing;
    } cases[] = {{WEST, false, ""}, {WEST, true, "delivery"}, {EAST, false, "delivery"}};
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        begin_chain();
        go_to(cases[i].site);
        (void)(cases[i].durable ? subscribe_durably() : SUBSCRIBE(TOPIC));
        wait_ms(110);
        SEND(.destination = TOPIC);
        disrupt_ms(10);
        CHECK(fails(cases[i].failing));
    }

    begin_chain();
    uint32_t reader = SUBSCRIBE(TOPIC);
    wait_ms(110);
    SEND(.destination = TOPIC);
    consume(reader, SEND(.destination = TOPIC));
    disrupt_ms(10);
    CHECK(fails("delivery"));
}

static bool overtaking_fails(const char *check_names, uint32_t worker)
{
    uint32_t first = SEND();
    consume(worker, SEND());
    consume(worker, first);
    return fails(check_names);
}

TEST(order_holds_along_one_path)
{
    begin_chain();
    disrupt_ms(1);
    CHECK(overtaking_fails("ordering", SUBSCRIBE(QUEUE)));

    for (int disrupted = 0; disrupted < 2; disrupted++) {
        begin_chain();
        join(WEST, EAST, false);
        if (disrupted) {
            disrupt_ms(1);
        }
        CHECK(overtaking_fails(disrupted ? "" : "ordering", SUBSCRIBE(QUEUE)));
    }

    begin_chain();
    SUBSCRIBE(QUEUE);
    go_to(MIDDLE);
    CHECK(overtaking_fails("", SUBSCRIBE(QUEUE)));

    for (uint32_t site = EAST; site <= MIDDLE; site++) {
        begin_chain();
        go_to(site);
        SUBSCRIBE(QUEUE, .selector = "kind = 'other'");
        CHECK(overtaking_fails(site == EAST ? "ordering" : "", SUBSCRIBE(QUEUE)));
    }
}

TEST(owners_exclude_only_the_consumers_of_their_own_broker)
{
    for (uint32_t grouped = 0; grouped < 2; grouped++) {
        for (uint32_t site = MIDDLE; site <= WEST; site++) {
            begin_chain();
            uint32_t owner = SUBSCRIBE(QUEUE, .exclusive = !grouped);
            go_to(site);
            uint32_t other = SUBSCRIBE(QUEUE, .exclusive = !grouped);
            consume(owner, SEND(.group = grouped));
            consume(other, SEND(.group = grouped));
            CHECK(fails(site == MIDDLE ? "" : grouped ? "groups" : "exclusive"));
        }
    }
}

TEST(only_the_same_store_recognises_a_resend)
{
    for (uint32_t site = EAST; site <= MIDDLE; site++) {
        begin_chain();
        uint32_t worker = SUBSCRIBE(QUEUE);
        uint32_t first = SEND_WITH(MQ_UNKNOWN);
        go_to(site);
        uint32_t again = SEND(.connection = connect_client(), .message = first);
        consume(worker, first);
        consume(worker, again);
        CHECK(fails(site == EAST ? "duplicates" : ""));
    }
}
