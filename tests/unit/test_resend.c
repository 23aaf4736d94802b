#include "broker/core/resend.h"
#include "tests/unit/bench_store.h"
#include "tests/unit/test.h"

static struct mq_resend_id id_of(uint32_t number)
{
    return mq_resend_id_of((struct mq_address){MQ_ADDRESS_QUEUE, MQ_SLICE("q")}, MQ_KEY(number));
}

TEST(ids_are_remembered_for_exactly_their_window)
{
    static struct bench_store bench;
    struct mq_resend resend;
    bench_init(&bench);
    mq_resend_init(&resend, &bench.env, 60 * MQ_SECOND, 1000);
    for (uint32_t number = 0; number < 20000; number++) {
        CHECK(!mq_resend_knows(&resend, id_of(number)));
        mq_resend_remember(&resend, id_of(number), false);
        bench_run(&bench, MQ_MS);
        CHECK(number < 1000 || (mq_resend_knows(&resend, id_of(number - 999)) &&
                                !mq_resend_knows(&resend, id_of(number - 1000))));
    }
    bench_run(&bench, 59 * MQ_SECOND);
    CHECK(mq_resend_knows(&resend, id_of(19999)));
    bench_run(&bench, 3 * MQ_SECOND);
    CHECK(!mq_resend_knows(&resend, id_of(19999)));
    mq_resend_fini(&resend);
    bench_fini(&bench);
}

TEST(ids_that_were_chosen_to_collide_are_spread)
{
    enum { IDS = 300, SLOTS = 512 };
    static struct bench_store bench;
    struct mq_resend resend;
    bench_init(&bench);
    mq_resend_init(&resend, &bench.env, 60 * MQ_SECOND, IDS);
    for (uint32_t number = 0; resend.ids.count < IDS; number++) {
        if (id_of(number).low % SLOTS == 0) {
            mq_resend_remember(&resend, id_of(number), false);
        }
    }
    size_t colliding = 0;
    for (size_t i = 0; i < resend.slot_count; i++) {
        colliding += resend.slots[i].hash && resend.slots[i].hash % SLOTS == 0;
    }
    CHECK(resend.slot_count == SLOTS && colliding < IDS / 10);
    mq_resend_fini(&resend);
    bench_fini(&bench);
}
