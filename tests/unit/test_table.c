#include "broker/base/array.h"
#include "tests/unit/test.h"

static int compare_numbers(const void *a, const void *b)
{
    return MQ_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(a_table_too_large_to_sort_in_one_piece_is_sorted)
{
    enum { COUNT = 300000 };
    /* Each order is a permutation, since its stride has no factor in common with the count. */
    static const struct {
        const char *about;
        uint64_t stride, repeats;
    } cases[] = {{"rising", 1, 1},
                 {"falling", COUNT - 1, 1},
                 {"scattered, with ties", 104729, 1000},
                 {"all equal", 1, COUNT}};
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        MQ_TABLE(uint64_t) table = {0};
        for (uint64_t n = 0; n < COUNT; n++) {
            MQ_PUSH(table) = n * cases[i].stride % COUNT / cases[i].repeats;
        }
        MQ_SORT(table, compare_numbers);
        size_t misplaced = 0;
        for (uint64_t n = 0; n < COUNT; n++) {
            misplaced += table.items[n] != n / cases[i].repeats;
        }
        CHECK_CASE(misplaced == 0, cases[i].about);
        MQ_RELEASE(table);
    }
}
