#include "scenarios/replay/heading.h"

#include <ctype.h>

#include "broker/base/units.h"

/* Headings, in lower case and without their units or anything but letters and digits. */
static const char *const usual_names[MQ_LOG_COLUMNS] = {
    [MQ_LOG_TIME] = ("time timestamp datetime date ts t offset at when epoch unixtime arrival "
                     "arrivaltime eventtime"),
    [MQ_LOG_COUNT] = "count messages msgs requests events arrivals hits",
    [MQ_LOG_RATE] = "rate persecond rps tps qps",
    [MQ_LOG_SIZE] = "size messagesize bodysize payloadsize",
    [MQ_LOG_GROUP] = "group groupid jmsxgroupid",
};

static bool read_unit(enum mq_quantity quantity, struct mq_slice word, double *factor)
{
    struct mq_error ignored;
    /* The space keeps a word such as e2s from being an exponent. */
    char *one = mq_format("1 %.*s", MQ_SHOW(word));
    bool is_unit = mq_units_parse(quantity, mq_slice_of(one), factor, &ignored);
    free(one);
    return is_unit;
}

/* Words end at punctuation and at a capital, as in time_ms, "Time (ms)" and timeMs. */
static void add_words(struct mq_heading *heading, const char *text)
{
    size_t size = strlen(heading->name);
    heading->is_per_time |= strchr(text, '/') != NULL;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = isalnum(*at) ? 1 : 0;
        while (length && isalnum(at[length]) &&
               !(length > 2 && isupper(at[length]) && islower(at[length - 1]))) {
            length++;
        }
        struct mq_slice word = {(const char *)at, length};
        bool is_filler = !length || mq_slice_equal_ignoring_case(word, "utc") ||
                         mq_slice_equal_ignoring_case(word, "in") ||
                         read_unit(MQ_DURATION, word, &heading->time_unit_ns) ||
                         read_unit(MQ_SIZE, word, &heading->size_unit_bytes);
        for (size_t i = 0; !is_filler && i < length && size + 1 < sizeof heading->name; i++) {
            heading->name[size++] = (char)tolower(at[i]);
        }
        at += MQ_MAX(length, 1);
    }
}

struct mq_heading mq_heading_of(const struct mq_table_row *header, const struct mq_table_row *units,
                                int column)
{
    struct mq_heading heading = {0};
    add_words(&heading, header ? mq_table_cell(header, column) : "");
    struct mq_heading with_units = heading;
    add_words(&with_units, units ? mq_table_cell(units, column) : "");
    memcpy(with_units.name, heading.name, sizeof heading.name);
    return with_units;
}

bool mq_heading_suggests(const struct mq_heading *heading, enum mq_log_column role)
{
    bool found = false;
    for (struct mq_slice rest = mq_slice_of(usual_names[role]); rest.data && !found;) {
        found = mq_slice_equal(mq_slice_split(&rest, ' '), mq_slice_of(heading->name));
    }
    if (role == MQ_LOG_TIME) {
        return found || (!heading->name[0] && heading->time_unit_ns > 0 && !heading->is_per_time);
    }
    return found &&
           (role != MQ_LOG_RATE || heading->time_unit_ns == 0 || heading->time_unit_ns == 1e9) &&
           (role != MQ_LOG_COUNT || (!heading->is_per_time && heading->time_unit_ns == 0));
}
