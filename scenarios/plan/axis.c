#include "scenarios/plan/axis.h"

#include <math.h>
#include <stdio.h>

#include "broker/base/suggest.h"

/* A unit is used from `from` of it on, and for any whole number of it. */
static const struct spelling {
    const char *unit;
    double factor, from;
} spellings[][7] = {
    [MQ_DURATION] = {{"ns", 1, 0},
                     {"us", 1e3, 1},
                     {"ms", 1e6, 1},
                     {"s", 1e9, 1},
                     {"min", 60e9, 10},
                     {"h", 3600e9, 100}},
    [MQ_SIZE] = {{"B", 1, 0}, {"KiB", 0x1p10, 100}, {"MiB", 0x1p20, 100}, {"GiB", 0x1p30, 100}},
    [MQ_RATE] = {{"/h", 1 / 3600.0, 0}, {"/min", 1 / 60.0, 1}, {"/s", 1, 1}},
    [MQ_BANDWIDTH] = {{"bit/s", 1 / 8.0, 0},
                      {"kbit/s", 1e3 / 8, 1},
                      {"Mbit/s", 1e6 / 8, 1},
                      {"Gbit/s", 1e9 / 8, 1}},
    [MQ_SHARE] = {{"%", 0.01, 0}},
    [MQ_NUMBER] = {{"", 1, 0}},
};

static const struct spelling *spelling_of(const struct mq_axis *axis, double value, bool or_whole)
{
    const struct spelling *best = spellings[axis->quantity];
    for (const struct spelling *next = best; next->unit; next++) {
        double count = value / next->factor;
        if (count >= next->from || (or_whole && count == floor(count) && value > 0) ||
            (value == 0 && next->from <= 1)) {
            best = next;
        }
    }
    return best;
}

struct mq_shown mq_axis_spell(const struct mq_axis *axis, double value)
{
    const struct spelling *spelling = spelling_of(axis, value, true);
    struct mq_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.12g%s", value / spelling->factor, spelling->unit);
    return shown;
}

double mq_axis_round(const struct mq_axis *axis, double value)
{
    if (value <= axis->low || value >= axis->high) {
        return value <= axis->low ? axis->low : axis->high;
    }
    /* Three digits, and more if the range is too narrow for those to divide it. */
    double factor = spelling_of(axis, value, false)->factor;
    double step = pow(10, floor(log10(fmin(value, axis->high - axis->low) / factor)) - 2);
    value = round(value / factor / step) * step * factor;
    return fmin(fmax(axis->whole ? round(value) : value, axis->low), axis->high);
}

double mq_axis_between(const struct mq_axis *axis, double from, double to, double share)
{
    if (share <= 0 || share >= 1) {
        return share <= 0 ? from : to;
    }
    return mq_axis_round(axis, axis->geometric ? from * pow(to / from, share)
                                               : from + (to - from) * share);
}

double mq_axis_plain(const struct mq_axis *axis, double value)
{
    return axis->quantity == MQ_DURATION ? value / 1e9 : value;
}

const char *mq_axis_plain_unit(const struct mq_axis *axis)
{
    static const char *const units[] = {[MQ_DURATION] = "s",    [MQ_SIZE] = "B", [MQ_RATE] = "/s",
                                        [MQ_BANDWIDTH] = "B/s", [MQ_SHARE] = "", [MQ_NUMBER] = ""};
    return units[axis->quantity];
}

static const char *unit_of(const char *text)
{
    char *unit = NULL;
    (void)strtod(text, &unit);
    return unit + strspn(unit, "_0123456789 ");
}

/* MQ_NUMBER if no other fits. */
static enum mq_quantity quantity_of(const char *text)
{
    enum mq_quantity quantity = *unit_of(text) ? MQ_DURATION : MQ_NUMBER;
    struct mq_error error;
    double value = 0;
    while (quantity < MQ_NUMBER && !mq_units_parse(quantity, mq_slice_of(text), &value, &error)) {
        quantity++;
    }
    return quantity;
}

static bool read_end(const struct mq_axis *axis, const char *text, const char *unit, double *value,
                     struct mq_error *error)
{
    /* A plain number is read as so many bytes, since those may have a fraction. */
    bool is_plain = axis->quantity == MQ_NUMBER;
    bool is_bare = *text && !*unit_of(text);
    char *full = mq_format("%s%s", text, !is_bare ? "" : is_plain ? "B" : unit);
    bool ok = mq_units_parse(is_plain && is_bare ? MQ_SIZE : axis->quantity, mq_slice_of(full),
                             value, error);
    free(full);
    return ok;
}

static bool read_ends(struct mq_axis *axis, const char *low, const char *high, const char *present,
                      struct mq_error *error)
{
    const char *model = *unit_of(high) ? high : *unit_of(low) ? low : present;
    axis->quantity = quantity_of(present) != MQ_NUMBER ? quantity_of(present) : quantity_of(model);
    double first = 0;
    double second = 0;
    if (!read_end(axis, low, unit_of(model), &first, error) ||
        !read_end(axis, high, unit_of(model), &second, error)) {
        return false;
    }
    axis->low = fmin(first, second);
    axis->high = fmax(first, second);
    axis->whole = axis->quantity == MQ_SIZE || axis->quantity == MQ_DURATION ||
                  (axis->quantity == MQ_NUMBER && !strchr(low, '.') && !strchr(high, '.') &&
                   !strchr(present, '.'));
    axis->geometric = axis->low > 0 && axis->high >= 10 * axis->low;
    return first != second || MQ_FAIL(error, "the two ends are the same; use --set for one value");
}

bool mq_axis_read(struct mq_axis *axis, const char *text, const struct mq_node *params,
                  struct mq_error *error)
{
    struct mq_slice range = mq_slice_of(text);
    struct mq_slice name = mq_slice_trim(mq_slice_split(&range, '='));
    const char *dots = range.data ? strstr(range.data, "..") : NULL;
    if (!dots || dots[2] == '.' || name.size >= sizeof axis->name) {
        return MQ_FAIL(error, "--vary takes NAME=LOW..HIGH, such as rate=100/s..5000/s, not '%s'",
                       text);
    }
    *axis = (struct mq_axis){0};
    memcpy(axis->name, name.data, name.size);
    if (!params || !params->children.count) {
        return MQ_FAIL(error,
                       "--vary: the scenario has no params. Add `params: {%1$s: VALUE}`, and "
                       "write $%1$s where the value is used",
                       axis->name);
    }
    const struct mq_node *present = mq_node_get(params, axis->name);
    if (!present) {
        struct mq_suggest suggest = {.typed = name};
        MQ_EACH(pair, params->children)
        {
            mq_suggest_offer(&suggest, pair->key->text);
        }
        mq_suggest_fail(&suggest, "parameter", error);
        return MQ_FAIL(error, "--vary: %s", error->message);
    }
    char *low =
        mq_slice_copy(mq_slice_trim((struct mq_slice){range.data, (size_t)(dots - range.data)}));
    char *high = mq_slice_copy(mq_slice_trim(mq_slice_of(dots + 2)));
    bool ok = read_ends(axis, low, high, present->text, error) ||
              MQ_FAIL(error, "--vary %s: %s", axis->name, error->message);
    free(low);
    free(high);
    return ok;
}
