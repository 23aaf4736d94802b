#include <math.h>

#include "broker/base/units.h"
#include "broker/base/url.h"
#include "tests/unit/test.h"

TEST(quantities_are_read_as_people_write_them)
{
    static const struct {
        enum mq_quantity quantity;
        const char *text;
        double value;
    } cases[] = {
        {MQ_DURATION, "250us", 250e3}, {MQ_DURATION, "250\u00b5s", 250e3},
        {MQ_DURATION, "1.5s", 1.5e9},  {MQ_DURATION, "2 MIN", 120e9},
        {MQ_DURATION, "0", 0},         {MQ_DURATION, "5\u00a0ms", 5e6},
        {MQ_SIZE, "1KiB", 1024},       {MQ_SIZE, "1 KB", 1000},
        {MQ_SIZE, "2mib", 2 << 20},    {MQ_RATE, "200/s", 200},
        {MQ_RATE, "120 / min", 2},     {MQ_RATE, "5k/s", 5000},
        {MQ_RATE, "7 msg/s", 7},       {MQ_BANDWIDTH, "1Gbit/s", 125e6},
        {MQ_BANDWIDTH, "8Mbps", 1e6},  {MQ_BANDWIDTH, "8 Mb/s", 1e6},
        {MQ_BANDWIDTH, "8MB/s", 8e6},  {MQ_BANDWIDTH, "125MBps", 125e6},
        {MQ_SHARE, "1%", 0.01},        {MQ_NUMBER, "1_000", 1000},
        {MQ_NUMBER, "1e6", 1e6},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        struct mq_error error;
        double value = -1;
        bool parsed = mq_units_parse(cases[i].quantity, mq_slice_of(cases[i].text), &value, &error);
        CHECK_CASE(parsed && fabs(value - cases[i].value) <= 1e-9 * cases[i].value, cases[i].text);
    }
}

TEST(a_bad_quantity_is_explained)
{
    static const struct {
        enum mq_quantity quantity;
        const char *text, *explanation;
    } cases[] = {
        {MQ_DURATION, "5", "needs a unit"},        {MQ_DURATION, "5mss", "did you mean 'ms'"},
        {MQ_DURATION, "-1s", "expected a time"},   {MQ_DURATION, "1,5s", "ambiguous"},
        {MQ_DURATION, "1e30s", "too large"},       {MQ_SIZE, "1KiBB", "did you mean 'KiB'"},
        {MQ_RATE, "200", "needs a unit"},          {MQ_SHARE, "101%", "too large"},
        {MQ_NUMBER, "1.5", "whole number"},        {MQ_NUMBER, "nan", "whole number"},
        {MQ_NUMBER, "1,000", "without the comma"}, {MQ_SIZE, "64m", "did you mean 'MiB' or 'MB'"},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        struct mq_error error;
        double value = 0;
        bool parsed = mq_units_parse(cases[i].quantity, mq_slice_of(cases[i].text), &value, &error);
        CHECK_CASE(!parsed && strstr(error.message, cases[i].explanation), cases[i].text);
        CHECK_CASE(value == 0, cases[i].text);
    }
}

TEST(figures_are_shown_to_three_digits)
{
    CU_ASSERT_STRING_EQUAL(mq_show_duration(8254321).text, "8.25 ms");
    CU_ASSERT_STRING_EQUAL(mq_show_duration(3600 * MQ_SECOND).text, "3600 s");
    CU_ASSERT_STRING_EQUAL(mq_show_duration(999990000).text, "1 s");
    CU_ASSERT_STRING_EQUAL(mq_show_duration(999500000).text, "1 s");
    CU_ASSERT_STRING_EQUAL(mq_show_duration(999499999).text, "999 ms");
    CU_ASSERT_STRING_EQUAL(mq_show_duration(-999999).text, "-1 ms");
    CU_ASSERT_STRING_EQUAL(mq_show_size((1 << 20) - 1).text, "1 MiB");
    CU_ASSERT_STRING_EQUAL(mq_show_size(1536).text, "1.5 KiB");
    CU_ASSERT_STRING_EQUAL(mq_show_count(1234567).text, "1,234,567");
}

TEST(a_url_gives_its_login_and_is_shown_without_it)
{
    struct mq_url url;
    struct mq_error error;
    CHECK(mq_url_parse("stomp://me:p%40ss:w@rd@[::1]:7/", &url, &error));
    CU_ASSERT_STRING_EQUAL(url.password, "p@ss:w@rd");
    char *shown = mq_url_show(&url);
    CU_ASSERT_STRING_EQUAL(shown, "stomp://[::1]:7");
    free(shown);
    CHECK(!mq_url_parse("stomp://me:secret@host:99999", &url, &error) &&
          !strstr(error.message, "secret"));
}
