/* An input is an arrival log in CSV. A second part may hold the scenario's `replay` for it. */
#include "scenarios/replay/arrival_log.h"
#include "tests/fuzz/target.h"

static void run(struct mq_slice input)
{
    char kind = 0;
    char *path = fuzz_scratch_file("log.csv", fuzz_take_part(&input, &kind));
    struct mq_document document = {0};
    struct mq_log_wishes wishes = {0};
    struct mq_arrival_log log = {0};
    struct mq_error error;
    const struct mq_node *replay =
        mq_document_parse(&document, "replay", fuzz_take_part(&input, &kind), &error);
    if (!replay || !mq_log_wishes_read(&wishes, replay, &error)) {
        wishes = (struct mq_log_wishes){0};
    }
    wishes.path = path;
    if (mq_arrival_log_read(&log, &wishes, &error)) {
        MQ_ASSERT(log.rows.count);
        for (size_t row = 0; row < log.rows.count; row++) {
            const struct mq_logged *one = &log.rows.items[row];
            bool is_last = row + 1 == log.rows.count;
            MQ_ASSERT(one->count >= 0 && one->group <= log.group_count);
            MQ_ASSERT(is_last || one->at_ns <= one[1].at_ns);
            MQ_ASSERT((!is_last && one->at_ns == one[1].at_ns) ||
                      mq_arrival_log_span_ns(&log, row) >= 0);
        }
    }
    mq_arrival_log_fini(&log);
    mq_document_fini(&document);
    free(path);
}

static fuzz_use *add_seed;

static void add_with_wishes(struct mq_slice log)
{
    static const char *const wishes[] = {
        "{file: f, time: 1, count: 2, interval: 2s, decimal: comma}",
        "{file: f, rate: 2, size: 3, group: who, unit: d, dates: day_first, separator: semicolon}",
    };
    add_seed(log);
    struct mq_buffer input = {0};
    mq_buffer_add_slice(&input, log);
    fuzz_put_part(&input, 'w', mq_slice_of(wishes[log.size % MQ_COUNT(wishes)]));
    add_seed(mq_buffer_slice(&input));
    mq_buffer_fini(&input);
}

static void sow(fuzz_use *add)
{
    add_seed = add;
    fuzz_each_literal("tests/unit/test_arrival_log.c", add_with_wishes);
    add(MQ_SLICE("\xff\xfet\0;\0n\0\r\0\n\0001\0;\0002\0\r\0\n\0"));
}

const struct fuzz_target fuzz_arrivals = {"arrivals", run, sow};
