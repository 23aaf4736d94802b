#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenarios/engine/scenario.h"
#include "tests/unit/test.h"

/* What a replay of the file sends, as "seconds[/size][#group]" for each message, or the error. */
static char *replay(struct mq_slice csv, const char *keys)
{
    int file = memfd_create("log", 0);
    MQ_ASSERT(write(file, csv.data, csv.size) == (ssize_t)csv.size);
    char *yaml = mq_format(
        "clients: {shop: {send: {to: queue/q, rate: {replay: {file: /proc/self/fd/%d, %s}}}}}",
        file, keys);
    struct mq_scenario scenario;
    struct mq_error error;
    struct mq_buffer sent = {0};
    bool loaded = mq_scenario_parse(&scenario, "test", mq_slice_of(yaml), &error);
    const struct mq_send_plan *plan = loaded ? &scenario.clients.items->send : NULL;
    for (int i = 0; plan && i < MQ_MIN(mq_send_plan_expected_count(plan), 8); i++) {
        struct mq_mark mark = plan->shape->marks
                                  ? mq_shape_mark_of(plan->shape, i, &(struct mq_random){0})
                                  : (struct mq_mark){0};
        mq_buffer_printf(&sent, "%s%g", i ? " " : "",
                         round(mq_shape_time_of(plan->shape, i)) / 1e9);
        if (mark.size_bytes) {
            mq_buffer_printf(&sent, "/%u", mark.size_bytes);
        }
        if (mark.group) {
            mq_buffer_printf(&sent, "#%u", mark.group);
        }
    }
    char *text = mq_format("%s", loaded ? mq_buffer_text(&sent) : error.message);
    mq_buffer_fini(&sent);
    mq_scenario_fini(&scenario);
    free(yaml);
    close(file);
    return text;
}

static void check_replay(struct mq_slice csv, const char *keys, const char *expected, bool whole)
{
    char *got = replay(csv, keys ? keys : "");
    char *about = mq_format("%s gave %s", csv.data, got);
    CHECK_CASE(whole ? strcmp(got, expected) == 0 : strstr(got, expected) != NULL, about);
    free(about);
    free(got);
}

TEST(the_same_arrivals_are_read_from_every_way_to_save_them)
{
    static const char *const logs[] = {
        "0\n1.5\n4",
        "e2s\n0\n1.5\n4",
        "offset\r\n0\r\n1,5\r\n4\r\n",
        "\xef\xbb\xbftime\r4\r\r0\r1.5\r",
        "sep=;\n\"Time (s)\";note\n10;\"a;\nb\"\n11,500;\n14,0;5\" disk\n;;\n",
        "\"sep=|\"\nnote|t\na|0\nb|1.500\nc|4\n",
        "# exported today\nid\ttime_ms\tnote\n7\t0\ta\n8\t1500\ta\n9\t4000\ta\n",
        "Time report\n\nExported,2024-05-05\ntime,note\nms,\n0,a\n1500,b\n4000,c\nTotal,3\n",
        "time,note\n0,a\n\"1,5\",b\ntime,note\n4,c\n",
        "1709283600\n1709283601.5\n1709283604\n",
        "timeStamp,elapsed,label\n1709283600000,9,a\n1709283601500,8,a\n1709283604000,7,a\n",
        "1709283600000000001\n1709283601500000001\n1709283604000000001\n",
        "2024-03-01T09:00:00Z\n2024-03-01T10:00:01.500+01:00\n2024-03-01 03:30:04-0530\n",
        "2024-02-29 23:59:59 UTC\n2024-03-01 00:00:00.5 UTC\n2024-03-01 01:00:03 +0100\n",
        "20240301T090000Z\n20240301T090001.5Z\n20240301T090004Z\n",
        "Zeit;Art\n31.01.24 23:59:59;a\n01.02.24 00:00:00,5;a\n01.02.24 00:00:03;a\n",
        "1/31/2024 11:59:59 PM\n2/1/2024 12:00:00.5 AM\n2/1/2024 12:00:03 AM\n",
        "01/02/2024 00:00:03\n01/02/2024 00:00:00.5\n31/01/2024 23:59:59\n",
        "01/02/2024 09:00\n01/02/2024 09:00:01.5\n01/02/2024 09:00:04\n",
        "Date,Time\n1 Mar 2024,9:00:00\n1 Mar 2024,9:00:01.5\n1 Mar 2024,9:00:04\n",
        "[01/Mar/2024:09:00:00 +0000]\n01-Mar-2024 09:00:01.5Z\n\"Fri, 01 Mar 2024 09:00:04 GMT\"",
        ("@timestamp,x\n\"Mar 1, 2024 @ 09:00:00.000\",a\n\"Mar 1, 2024 @ 09:00:01.500\",a\n"
         "\"Mar 1, 2024 @ 09:00:04.000\",a\n"),
        "09:00:00\n09:00:01.5\n09:00:04\n",
    };
    for (size_t i = 0; i < MQ_COUNT(logs); i++) {
        check_replay(mq_slice_of(logs[i]), NULL, "0 1.5 4", true);
    }
    static const uint16_t wide[] = u"\ufefftime\tcaf\u00e9\r\n0\ta\r\n1,5\tb\r\n4\tc\r\n";
    check_replay((struct mq_slice){(const char *)wide, sizeof wide - 2}, NULL, "0 1.5 4", true);
    check_replay((struct mq_slice){(const char *)wide, sizeof wide - 3}, NULL, "cut short", false);
    check_replay(MQ_SLICE("PK\3\4\0\0"), NULL, "Save it as CSV", false);
}

TEST(rows_give_counts_sizes_and_groups)
{
    static const char *const cases[][3] = {
        {"time,size,group\n0,100,b\n1,,a\n2,\"2,000\",b\n3,0,\n", "0/100#1 1#2 2/2000#1 3/16"},
        {"t;Size (KB)\n0;1,5\n1;2\n", "0/1500 1/2000"},
        {"t;bytes\n0;1.234\n1;20\n2;3\u00a0000\n", "0/1234 1/20 2/3000"},
        {"when,len,who\n0,50,x\n1,60,y\n", "0/50#1 1/60#2", "size: LEN, group: 3"},
        {"minute,count\n09:00,2\n09:01,0\n09:02,1\n09:04,2\n", "0 30 120 240 270"},
        {"time,count\n0,1\n10,1\n0,1\n", "0 5 10"},
        {"time,rate\n0,0.5\n4,0.25\n", "0 2 4"},
        {"0,2\n10,1\n", "0 1 10", "count: 2, interval: 2s"},
        {"0,2\n10,1\n", "0 10", "count: none"},
        {"3/1/2024 9:00\n3/1/2024 9:00\n3/1/2024 9:05\n", "0 30 300"},
        {"5\n5\n5\n5\n7\n", "0 0.25 0.5 0.75 2"},
        {"5\n5\n7\n", "0 0 2", "interval: 0s"},
        {"0\n1\n13\n", "0 5 10", "interval: 10s"},
        {"45352.375\n45352.3750462963\n", "0 4", "unit: d"},
        {"1/2/2024\n1/3/2024\n", "0 86400", "dates: month_first"},
        {"1/2/2024\n2/2/2024\n", "0 86400", "dates: day_first"},
        {"t;x\n1,250;a\n2,500;b\n", "0 1.25", "decimal: comma"},
        {"0,5\n1,75\n", "0 1.25", "separator: semicolon"},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        check_replay(mq_slice_of(cases[i][0]), cases[i][2], cases[i][1], true);
    }
}

TEST(a_doubtful_or_damaged_log_is_refused_with_line_cause_and_cure)
{
    static const char *const cases[][3] = {
        {"t\n1/2/2024 9:00\n1/3/2024 9:00\n", ":2: in '1/2/2024 9:00' the day or the month"},
        {"13/2/2024\n2/13/2024\n", ":2: '2/13/2024' cannot have the day first"},
        {"t;x\n1,250;a\n2,500;b\n", "add decimal: point or decimal: comma"},
        {"t;x\n1,5;a\n2.5;b\n2,500;c\n", ":3: expected a time in column 1, not '2.5'"},
        {"45352.375\n45352.5\n", "unit: s or unit: d"},
        {"time,orders\n0,5\n60,7\n", "add count: 2"},
        {"time,shop,orders\n0,a,5\n60,a,7\n120,a,1\n", "add count: 3"},
        {"made,paid\n2024-03-01,2024-03-02\n", "as 'time'"},
        {"2024-03-01 09:00Z\n2024-03-01 09:01\n", ":2: '2024-03-01 09:01' is not written like"},
        {"23:59:59\n00:00:01\n", "add the dates"},
        {"1.70928E+12\n1.70928E+12\n", "has rounded"},
        {"0\n1709283600\n", "1,000 days"},
        {"t\n2024-04-30\n\n2024-04-31\n", ":4: expected a time"},
        {"t\n2024-04-30 09:00 CEST\n", ":2: found no time"},
        {"t,size\n0,5\n1,#N/A\n", ":3: expected a size in column 2, not '#N/A'"},
        {"t,count\n0,5\n1,-1\n", ":3: expected a count"},
        {"t,count\n0,5\n", "'interval'"},
        {"t,note\n0,a\n1,\"b\n2,c\n", ":3: a quote opens"},
        {"t,bytes\n0,1\n", "'bytes'", "size: bytse"},
        {"time\n", "no rows"},
        {"", "no rows"},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        check_replay(mq_slice_of(cases[i][0]), cases[i][2], cases[i][1], false);
    }
}
