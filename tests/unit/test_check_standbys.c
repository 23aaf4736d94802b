/* A primary and its standbys, which must look like one broker that restarts. */
#include "tests/unit/story.h"
#include "tests/unit/test.h"

static uint32_t connect_to(uint32_t broker)
{
    go_to_standby(broker);
    return connect_client();
}

static bool fails_once_swept(const char *check_names)
{
    MQ_EACH_ROW(send, story()->sends)
    {
        sweep(QUEUE, story()->sends.items[send].message == send ? send : 0);
    }
    return fails(check_names);
}

TEST(brokers_may_take_turns_at_a_store)
{
    story_begin();
    SEND();
    restart_broker();
    SEND(.connection = connect_to(1));
    restart_broker();
    SEND(.connection = connect_to(0));
    CHECK(fails_once_swept(""));
}

TEST(a_deposed_primary_must_not_confirm_even_what_is_not_lost)
{
    story_begin();
    SEND();
    restart_broker();
    SEND(.connection = connect_to(1));
    SEND();
    CHECK(fails_once_swept("durability"));

    story_begin();
    uint32_t first = SEND();
    go_to_standby(1);
    consume(SUBSCRIBE(QUEUE), first);
    consume(1, SEND());
    CHECK(fails("durability"));
}

TEST(a_late_answer_or_a_recognised_resend_shows_no_second_primary)
{
    story_begin();
    SEND();
    uint32_t slow = SEND();
    SEND(.connection = connect_to(1));
    story()->sends.items[slow].answered_ns += MQ_SECOND;
    CHECK(fails_once_swept(""));

    story_begin();
    uint32_t first = SEND();
    SEND(.connection = connect_to(1));
    SEND(.message = first);
    CHECK(fails_once_swept(""));
}

TEST(brokers_with_stores_of_their_own_confirm_side_by_side)
{
    story_begin();
    join(0, 1, true);
    SEND();
    go_to(1);
    SEND(.connection = connect_to(2));
    SEND();
    CHECK(fails_once_swept(""));
}

TEST(a_standby_owes_what_its_primary_confirmed)
{
    for (int persistent = 0; persistent < 2; persistent++) {
        story_begin();
        send_as((struct mq_past_send){0}, MQ_OK, persistent);
        restart_broker();
        go_to_standby(1);
        SUBSCRIBE(QUEUE);
        CHECK(fails(persistent ? "durability" : ""));
    }

    story_begin();
    uint32_t first = SEND_WITH(MQ_UNKNOWN);
    restart_broker();
    uint32_t again = SEND(.connection = connect_to(1), .message = first);
    uint32_t worker = SUBSCRIBE(QUEUE);
    consume(worker, first);
    consume(worker, again);
    CHECK(fails("durability"));
}
