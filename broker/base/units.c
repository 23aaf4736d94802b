#include "broker/base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "broker/base/suggest.h"

struct unit {
    const char *spellings; /* separated by spaces; the first is the one suggested */
    double factor;
};

static const struct unit durations[] = {
    {"s sec secs second seconds", 1e9},
    {"ms msec millisecond milliseconds", 1e6},
    {"us \u00b5s \u03bcs usec microsecond microseconds", 1e3},
    {"ns nsec nanosecond nanoseconds", 1},
    {"min m mins minute minutes", 60e9},
    {"h hr hrs hour hours", 3600e9},
    {"d day days", 86400e9},
    {0},
};
static const struct unit sizes[] = {
    {"B byte bytes", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
    {"KB", 1e3},         {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12},    {0},
};
static const struct unit bits[] = {
    {"bit bits", 1 / 8.0},   {"kbit kbits", 1e3 / 8},  {"Mbit Mbits", 1e6 / 8},
    {"Gbit Gbits", 1e9 / 8}, {"Tbit Tbits", 1e12 / 8}, {0},
};
static const struct unit events[] = {{"msg msgs message messages", 1}, {"k", 1e3}, {"M", 1e6}, {0}};
static const struct unit factors[] = {{"x", 1}, {"%", 0.01}, {0}};

static const char *const examples[] = {
    [MQ_DURATION] = "a time such as 250us, 1.5s or 2min",
    [MQ_SIZE] = "a size such as 100B or 1KiB",
    [MQ_RATE] = "a rate such as 200/s or 5/min",
    [MQ_BANDWIDTH] = "a bandwidth such as 1Gbit/s or 100MB/s",
    [MQ_SHARE] = "a share such as 1%",
    [MQ_NUMBER] = "a whole number",
    [MQ_FACTOR] = "a number such as 1.5, or 150%",
};

/* 0 if the word is not in the table. */
static double factor_of(const struct unit *units, struct mq_slice word)
{
    char typed[16];
    snprintf(typed, sizeof typed, "%.*s", MQ_SHOW(mq_slice_trim(word)));
    for (; units->spellings; units++) {
        for (struct mq_slice rest = mq_slice_of(units->spellings); rest.data;) {
            if (mq_slice_equal_ignoring_case(mq_slice_split(&rest, ' '), typed)) {
                return units->factor;
            }
        }
    }
    return 0;
}

/* Here case matters, since Mb/s is an eighth of MB/s. */
static double bandwidth_factor(struct mq_slice amount)
{
    if (amount.size > 0 && amount.size <= 2 && amount.data[amount.size - 1] == 'b') {
        return factor_of(sizes, amount) / 8;
    }
    double factor = factor_of(bits, amount);
    return factor != 0 ? factor : factor_of(sizes, amount);
}

static double per_time_factor(enum mq_quantity quantity, struct mq_slice unit)
{
    struct mq_slice period = unit;
    struct mq_slice amount = mq_slice_trim(mq_slice_split(&period, '/'));
    if (!period.data && quantity == MQ_BANDWIDTH && unit.size > 2 &&
        mq_slice_equal_ignoring_case(mq_slice_from(unit, unit.size - 2), "ps")) {
        amount.size -= 2;
        period = MQ_SLICE("s");
    }
    double period_ns = factor_of(durations, period);
    if (period_ns == 0) {
        return 0;
    }
    double each = quantity == MQ_BANDWIDTH ? bandwidth_factor(amount)
                  : amount.size            ? factor_of(events, amount)
                                           : 1;
    return each * 1e9 / period_ns;
}

static double unit_factor(enum mq_quantity quantity, struct mq_slice unit)
{
    switch (quantity) {
    case MQ_DURATION:
        return factor_of(durations, unit);
    case MQ_SIZE:
        return factor_of(sizes, unit);
    case MQ_SHARE:
        return mq_slice_equal(unit, MQ_SLICE("%")) ? 0.01 : 0;
    case MQ_NUMBER:
        return unit.size == 0;
    case MQ_FACTOR:
        return unit.size ? factor_of(factors, unit) : 1;
    default:
        return per_time_factor(quantity, unit);
    }
}

static void suggest_unit(enum mq_quantity quantity, struct mq_slice unit, struct mq_error *error)
{
    static const char *const usual[] = {
        [MQ_DURATION] = "s ms us ns min h d",
        [MQ_SIZE] = "B KiB MiB GiB KB MB GB",
        [MQ_RATE] = "/s /ms /min /h /d",
        [MQ_BANDWIDTH] = "Mbit/s Gbit/s kbit/s bit/s MB/s GB/s KB/s MiB/s B/s",
        [MQ_SHARE] = "%",
        [MQ_FACTOR] = "% x",
    };
    /* By spelling alone, B would be as near to M as MB is. */
    if (quantity == MQ_SIZE && unit.size == 1 && unit.data[0] && strchr("KMGTkmgt", unit.data[0])) {
        int prefix = toupper((uint8_t)unit.data[0]);
        mq_error_set(error, "unknown unit '%.*s'; did you mean '%ciB' or '%cB'?", MQ_SHOW(unit),
                     prefix, prefix);
        return;
    }
    struct mq_suggest suggest = {.typed = unit};
    for (struct mq_slice rest = mq_slice_of(usual[quantity]); rest.data;) {
        char *word = mq_slice_copy(mq_slice_split(&rest, ' '));
        mq_suggest_offer(&suggest, word);
        free(word);
    }
    mq_suggest_fail(&suggest, "unit", error);
}

/* Reads digits with an optional fraction and exponent. '_' may group digits. */
static bool take_number(struct mq_slice *text, double *number)
{
    char digits[64] = {0};
    size_t count = 0;
    size_t at = 0;
    for (; at < text->size && count + 1 < sizeof digits; at++) {
        char c = text->data[at];
        bool exponent =
            count > 0 &&
            (c == 'e' || c == 'E' || ((c == '-' || c == '+') && tolower(digits[count - 1]) == 'e'));
        if (isdigit((unsigned char)c) || c == '.' || exponent) {
            digits[count++] = c;
        } else if (c != '_' || count == 0) {
            break;
        }
    }
    char *end = NULL;
    *number = strtod(digits, &end);
    *text = mq_slice_from(*text, at);
    /* Word processors put a no-break space between a number and its unit. */
    if (!mq_slice_take(text, MQ_SLICE("\u00a0"))) {
        mq_slice_take(text, MQ_SLICE("\u202f"));
    }
    *text = mq_slice_trim(*text);
    return count > 0 && *end == '\0';
}

bool mq_units_parse(enum mq_quantity quantity, struct mq_slice text, double *value,
                    struct mq_error *error)
{
    struct mq_slice unit = mq_slice_trim(text);
    double number = 0;
    if (!take_number(&unit, &number) ||
        (quantity == MQ_NUMBER && (unit.size || number != floor(number)))) {
        bool comma = text.size && memchr(text.data, ',', text.size);
        return MQ_FAIL(error, "expected %s, not '%.*s'%s", examples[quantity], MQ_SHOW(text),
                       comma ? "; write it without the comma" : "");
    }
    if (unit.size && unit.data[0] == ',') {
        return MQ_FAIL(error, "the comma in '%.*s' is ambiguous: write 1000 or 1.5", MQ_SHOW(text));
    }
    double factor = unit_factor(quantity, unit);
    if (factor == 0 && unit.size) {
        suggest_unit(quantity, unit, error);
        return false;
    }
    if (factor == 0 && number != 0) {
        return MQ_FAIL(error, "'%.*s' needs a unit: expected %s", MQ_SHOW(text),
                       examples[quantity]);
    }
    if (!(number * factor <= (quantity == MQ_SHARE ? 1 : 1e17))) {
        return MQ_FAIL(error, "'%.*s' is too large", MQ_SHOW(text));
    }
    *value = number * factor;
    return true;
}

/* At least three digits, without trailing zeros. */
static struct mq_shown show_scaled(double value, const char *unit)
{
    struct mq_shown shown;
    snprintf(shown.text, sizeof shown.text, fabs(value) >= 100 ? "%.0f %s" : "%.3g %s", value,
             unit);
    return shown;
}

struct mq_shown mq_show_duration(int64_t duration_ns)
{
    double value = (double)duration_ns;
    /* What rounds to 1000 belongs to the next unit. */
    if (fabs(value) >= 999.5e6 || value == 0) {
        return show_scaled(value / 1e9, "s");
    }
    return fabs(value) >= 999.5e3 ? show_scaled(value / 1e6, "ms")
                                  : show_scaled(value / 1e3, "\u00b5s");
}

struct mq_shown mq_show_size(uint64_t size_bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double value = (double)size_bytes;
    size_t unit = 0;
    for (; value >= 1023.5 && unit + 1 < MQ_COUNT(names); unit++) {
        value /= 1024;
    }
    return show_scaled(value, names[unit]);
}

struct mq_shown mq_show_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct mq_shown shown = {{0}};
    for (int i = 0, at = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            shown.text[at++] = ',';
        }
        shown.text[at++] = digits[i];
    }
    return shown;
}
