/* ordering, exclusive and groups. */
#include "tests/unit/story.h"
#include "tests/unit/test.h"

static void swap_two(struct mq_past_send first, struct mq_past_send second, enum mq_outcome outcome)
{
    uint32_t worker = SUBSCRIBE(QUEUE);
    uint32_t early = send_as(first, outcome, true);
    consume(worker, send_as(second, MQ_OK, true));
    consume(worker, early);
}

TEST(overtaking_breaks_order_only_within_a_lane)
{
    const struct {
        struct mq_past_send first, second;
        enum mq_outcome outcome;
        const char *broken;
    } cases[] = {
        {{0}, {0}, MQ_OK, "ordering"},
        {{.group = 1}, {.group = 1}, MQ_OK, "groups"},
        {{.group = 1}, {.group = 2}, MQ_OK, ""},
        {{0}, {.priority = 9}, MQ_OK, ""},
        {{0}, {.connection = 2}, MQ_OK, ""},
        {{.delay_ns = MQ_MS}, {0}, MQ_OK, ""},
        {{0}, {0}, MQ_UNKNOWN, ""},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        story_begin();
        swap_two(cases[i].first, cases[i].second, cases[i].outcome);
        CHECK(fails(cases[i].broken));
    }
}

TEST(a_competitor_excuses_a_late_message_only_if_it_left_holding_it)
{
    enum { STAYS, LEFT_BEFORE, LEAVES };
    for (int fate = STAYS; fate <= LEAVES; fate++) {
        story_begin();
        uint32_t competitor = SUBSCRIBE(QUEUE);
        uint32_t worker = SUBSCRIBE(QUEUE);
        if (fate == LEFT_BEFORE) {
            leave(competitor);
        }
        uint32_t early = SEND();
        consume(worker, SEND());
        if (fate == LEAVES) {
            vanish(competitor);
        }
        consume(worker, early);
        CHECK(fails(fate == LEAVES ? "" : "ordering"));
    }
}

TEST(a_competitor_that_stayed_to_the_end_excuses_what_comes_as_it_leaves)
{
    story_begin();
    SUBSCRIBE(QUEUE);
    uint32_t worker = SUBSCRIBE(QUEUE);
    uint32_t early = SEND();
    consume(worker, SEND());
    sweep(0, 0);
    settle(receive_again(worker, early), MQ_ACKED, MQ_OK);
    CHECK(fails(""));
}

TEST(one_competitor_cannot_excuse_more_than_it_could_hold)
{
    story_begin();
    vanish(SUBSCRIBE(QUEUE));
    uint32_t worker = SUBSCRIBE(QUEUE);
    uint32_t early[] = {SEND(), SEND(), SEND()};
    consume(worker, SEND());
    for (size_t i = 0; i < MQ_COUNT(early); i++) {
        consume(worker, early[i]);
    }
    CHECK(fails("ordering"));
}

TEST(a_redelivery_may_come_late_but_a_successor_starts_from_the_oldest)
{
    story_begin();
    uint32_t worker = SUBSCRIBE(QUEUE);
    uint32_t early = SEND();
    settle(receive(worker, early), MQ_REJECTED, MQ_OK);
    consume(worker, SEND());
    settle(receive_again(worker, early), MQ_ACKED, MQ_OK);
    CHECK(fails(""));

    story_begin();
    uint32_t owner = SUBSCRIBE(QUEUE, .exclusive = true);
    uint32_t standby = SUBSCRIBE(QUEUE, .exclusive = true);
    early = SEND();
    receive(owner, early);
    vanish(owner);
    consume(standby, SEND());
    settle(receive_again(standby, early), MQ_ACKED, MQ_OK);
    CHECK(fails("ordering"));
}

TEST(an_owner_is_alone_until_it_leaves)
{
    for (int variant = 0; variant < 4; variant++) {
        bool by_group = variant & 1;
        bool left = variant & 2;
        story_begin();
        uint32_t owner = SUBSCRIBE(QUEUE, .exclusive = !by_group);
        uint32_t other = SUBSCRIBE(QUEUE, .exclusive = !by_group);
        consume(owner, SEND(.group = by_group));
        if (left) {
            leave(owner);
        }
        consume(other, SEND(.group = by_group));
        CHECK(fails(left ? "" : by_group ? "groups" : "exclusive"));
    }
}

TEST(an_exclusive_consumer_shuts_out_ordinary_ones_from_when_it_is_served)
{
    for (int sent_after = 0; sent_after <= 1; sent_after++) {
        story_begin();
        uint32_t ordinary = SUBSCRIBE(QUEUE);
        uint32_t send = sent_after ? 0 : SEND();
        uint32_t owner = SUBSCRIBE(QUEUE, .exclusive = true);
        consume(owner, SEND());
        consume(ordinary, sent_after ? SEND() : send);
        CHECK(fails(sent_after ? "exclusive" : ""));
    }
}

TEST(a_higher_priority_takes_over_only_from_an_owner_that_holds_nothing)
{
    for (int variant = 0; variant < 8; variant++) {
        bool outranks = variant & 1;
        bool holds = variant & 2;
        bool is_promised = variant & 4;
        story_begin();
        story()->claims.takes_over_in_turn = is_promised;
        uint32_t owner = SUBSCRIBE(QUEUE, .exclusive = true, .priority = 1);
        consume(owner, SEND());
        uint32_t held = holds ? receive(owner, SEND()) : 0;
        uint32_t rival = SUBSCRIBE(QUEUE, .exclusive = true, .priority = outranks ? 2 : 0);
        consume(rival, SEND());
        if (held) {
            settle(held, MQ_ACKED, MQ_OK);
        }
        CHECK(fails(outranks && !(holds && is_promised) ? "" : "exclusive"));
    }
}

TEST(an_outranked_owner_is_served_again_only_after_its_successor_has_left)
{
    for (int left = 0; left <= 1; left++) {
        story_begin();
        uint32_t low = SUBSCRIBE(QUEUE, .exclusive = true);
        consume(low, SEND());
        uint32_t high = SUBSCRIBE(QUEUE, .exclusive = true, .priority = 1);
        consume(high, SEND());
        if (left) {
            leave(high);
        }
        consume(low, SEND());
        CHECK(fails(left ? "" : "exclusive"));
    }
}

TEST(closing_a_group_frees_that_group_once)
{
    enum { CLOSED, ANOTHER_CLOSED, CLOSED_LATER, MOVES_TWICE };
    for (int variant = CLOSED; variant <= MOVES_TWICE; variant++) {
        story_begin();
        uint32_t first = SUBSCRIBE(QUEUE);
        uint32_t second = SUBSCRIBE(QUEUE);
        consume(first, SEND(.group = 1));
        if (variant != CLOSED_LATER) {
            consume(first, SEND(.group = variant == ANOTHER_CLOSED ? 2 : 1, .closes_group = true));
        }
        consume(second, SEND(.group = 1));
        if (variant >= CLOSED_LATER) {
            consume(first, SEND(.group = 1, .closes_group = variant == CLOSED_LATER));
        }
        CHECK(fails(variant == CLOSED ? "" : "groups"));
    }
}

TEST(a_groups_order_holds_from_one_owner_to_the_next)
{
    story_begin();
    uint32_t first = SUBSCRIBE(QUEUE);
    uint32_t early = SEND(.group = 1);
    consume(first, SEND(.group = 1));
    leave(first);
    consume(SUBSCRIBE(QUEUE), early);
    CHECK(fails("groups"));
}
