/* An input is a selector, which is tried on properties of every type. */
#include <math.h>

#include "broker/selector/selector.h"
#include "tests/fuzz/target.h"

/* Which value a name has depends on the name and on the round. */
static struct mq_value look_up(void *round, struct mq_slice name)
{
    const struct mq_value values[] = {
        {MQ_TYPE_NULL},
        {MQ_TYPE_INT, .integer = 7},
        {MQ_TYPE_FLOAT, .real = 0.1F},
        {MQ_TYPE_DOUBLE, .real = NAN},
        {MQ_TYPE_DOUBLE, .real = -1e308},
        mq_value_long(INT64_MIN),
        mq_value_long(INT64_MAX),
        mq_value_long(-1),
        mq_value_long(0),
        mq_value_boolean(true),
        mq_value_text(MQ_SLICE("")),
        mq_value_text(MQ_SLICE("7")),
        mq_value_text(MQ_SLICE("-1.5e3")),
        mq_value_text(MQ_SLICE("it's_caf\u00e9\n%\xe2\x82")),
        mq_value_text(name),
    };
    return values[((uint8_t)name.data[0] + *(size_t *)round) % MQ_COUNT(values)];
}

static struct mq_value give_text(void *text, struct mq_slice name)
{
    (void)name;
    return mq_value_text(*(struct mq_slice *)text);
}

static void run(struct mq_slice input)
{
    for (int converts = 0; converts < 2; converts++) {
        struct mq_error error;
        struct mq_selector *selector = mq_selector_new(input, converts, &error);
        if (!selector) {
            return;
        }
        for (size_t round = 0; round < 15; round++) {
            mq_selector_matches(selector, look_up, &round);
        }
        /* The core's index relies on this. */
        struct mq_slice name;
        struct mq_slice text;
        MQ_ASSERT(!mq_selector_is_equality(selector, &name, &text) ||
                  mq_selector_matches(selector, give_text, &text));
        mq_selector_free(selector);
    }
}

static fuzz_use *add_seed;

/* The unit tests write the expected truth in front. */
static void add_bare(struct mq_slice literal)
{
    bool has_truth = literal.size > 2 && strchr("TFU", literal.data[0]) && literal.data[1] == ' ';
    add_seed(mq_slice_from(literal, has_truth ? 2 : 0));
}

static void sow(fuzz_use *add)
{
    add_seed = add;
    fuzz_each_literal("tests/unit/test_selector.c", add_bare);
}

const struct fuzz_target fuzz_selector = {"selector", run, sow};
