#include <time.h>

#include "broker/native/native.h"
#include "tests/unit/test.h"

TEST(a_date_that_has_fallen_behind_the_systems_catches_up)
{
    struct mq_native native;
    struct mq_native_env env;
    struct mq_error error;
    CHECK(mq_native_init(&native, NULL, NULL, &error));
    mq_native_env_init(&env, &native);
    native.dated = &env.env;
    env.env.wall_offset_ns -= 3600 * MQ_SECOND; /* as after an hour's suspend */
    mq_native_tick(&native);
    CHECK(llabs(mq_env_wall_ns(&env.env) / MQ_SECOND - time(NULL)) < 60);
    mq_native_fini(&native);
}
