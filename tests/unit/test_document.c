#include "broker/base/document.h"
#include "broker/base/suggest.h"
#include "tests/unit/test.h"

/* Takes over the text. */
static bool is_refused(struct mq_buffer *yaml, const char *reason)
{
    struct mq_document document = {0};
    struct mq_error error;
    bool refused = !mq_document_parse(&document, "f", mq_buffer_slice(yaml), &error) &&
                   strstr(error.message, reason);
    mq_document_fini(&document);
    mq_buffer_fini(yaml);
    return refused;
}

TEST(an_alias_counts_as_deep_as_its_anchor)
{
    for (int levels = 32; levels <= 33; levels++) {
        struct mq_buffer yaml = {0};
        mq_buffer_add_text(&yaml, "- &a1 x\n");
        for (int level = 2; level <= levels; level++) {
            mq_buffer_printf(&yaml, "- &a%d [*a%d, y]\n", level, level - 1);
        }
        CHECK(is_refused(&yaml, "f:33:9: nested more than 32 levels") == (levels == 33));
    }
}

TEST(an_alias_of_a_long_text_weighs_by_its_length)
{
    static const char *const uses[] = {"- *a\n", "- {*a : b}\n"};
    for (size_t i = 0; i < MQ_COUNT(uses); i++) {
        struct mq_buffer yaml = {0};
        mq_buffer_printf(&yaml, "- &a %0*d\n", 1 << 20, 0);
        for (int use = 0; use < 130; use++) {
            mq_buffer_add_text(&yaml, uses[i]);
        }
        CHECK_CASE(is_refused(&yaml, "expands to more than"), uses[i]);
    }
}

TEST(a_word_that_is_offered_twice_is_listed_once)
{
    struct mq_error error;
    CHECK(mq_suggest_choose((const char *[]){"a", "ab", "a", NULL}, "nosuch", "x", &error) < 0);
    CU_ASSERT_STRING_EQUAL(strstr(error.message, "Choose"), "Choose from: a, ab");
}
