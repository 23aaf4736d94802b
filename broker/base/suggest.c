#include "broker/base/suggest.h"

#include <ctype.h>
#include <stdio.h>

enum { COMPARED_MAX = 64 };

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits between two words, where swapping two neighbours is one edit and case is free. */
static size_t distance_between(struct mq_slice a, struct mq_slice b)
{
    size_t rows = MQ_MIN(a.size, COMPARED_MAX);
    size_t columns = MQ_MIN(b.size, COMPARED_MAX);
    uint8_t cost[COMPARED_MAX + 1][COMPARED_MAX + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                best = MQ_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MQ_MIN(best, cost[i - 1][j - 1] + !same(a.data[i - 1], b.data[j - 1]));
            }
            if (i > 1 && j > 1 && same(a.data[i - 1], b.data[j - 2]) &&
                same(a.data[i - 2], b.data[j - 1])) {
                best = MQ_MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

static bool is_offered(const struct mq_suggest *suggest, const char *word)
{
    for (struct mq_slice rest = mq_slice_of(suggest->offered); rest.data;) {
        if (mq_slice_equal(mq_slice_trim(mq_slice_split(&rest, ',')), mq_slice_of(word))) {
            return true;
        }
    }
    return false;
}

void mq_suggest_offer(struct mq_suggest *suggest, const char *word)
{
    size_t distance = distance_between(suggest->typed, mq_slice_of(word));
    if (!suggest->nearest[0] || distance < suggest->distance) {
        snprintf(suggest->nearest, sizeof suggest->nearest, "%s", word);
        suggest->distance = distance;
    }
    size_t used = strlen(suggest->offered);
    if (used + strlen(word) + 3 <= sizeof suggest->offered && !is_offered(suggest, word)) {
        snprintf(suggest->offered + used, sizeof suggest->offered - used, "%s%s", used ? ", " : "",
                 word);
    }
}

void mq_suggest_fail(const struct mq_suggest *suggest, const char *what, struct mq_error *error)
{
    mq_error_set(error, "unknown %s '%.*s'", what, MQ_SHOW(suggest->typed));
    if (!suggest->nearest[0]) {
        mq_error_set(error, "%s; there are none", error->message);
        return;
    }
    mq_error_set(error, "%s; did you mean '%s'?", error->message, suggest->nearest);
    if (suggest->distance > 2 && strcmp(suggest->offered, suggest->nearest) != 0) {
        mq_error_set(error, "%s Choose from: %s", error->message, suggest->offered);
    }
}

int mq_suggest_choose(const char *const *words, const char *typed, const char *what,
                      struct mq_error *error)
{
    for (int i = 0; words[i]; i++) {
        if (strcmp(words[i], typed) == 0) {
            return i;
        }
    }
    struct mq_suggest suggest = {.typed = mq_slice_of(typed)};
    for (int i = 0; words[i]; i++) {
        mq_suggest_offer(&suggest, words[i]);
    }
    mq_suggest_fail(&suggest, what, error);
    return -1;
}
