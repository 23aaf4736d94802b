/* The keys of `replay`. */
#include "scenarios/replay/arrival_log.h"

struct keys {
    struct mq_log_wishes wishes;
    int separator, unit;
};

static const char *const separator_words[] = {"auto", "comma", "semicolon", "tab", "bar", NULL};
static const char separators[] = {0, ',', ';', '\t', '|'};
static const char *const unit_words[] = {"auto", "ns", "us", "ms", "s", "min", "h", "d", NULL};
static const double units_ns[] = {0, 1, 1e3, 1e6, 1e9, 60e9, 3600e9, 86400e9};
static const char *const decimal_words[] = {"auto", "point", "comma", NULL};
static const char *const date_words[] = {"auto", "day_first", "month_first", NULL};

static const struct mq_field fields[] = {
    {MQ_FIELD("file", TEXT, struct keys, wishes.path), .required = true},
    {MQ_FIELD("time", TEXT, struct keys, wishes.columns[MQ_LOG_TIME])},
    {MQ_FIELD("count", TEXT, struct keys, wishes.columns[MQ_LOG_COUNT])},
    {MQ_FIELD("rate", TEXT, struct keys, wishes.columns[MQ_LOG_RATE])},
    {MQ_FIELD("size", TEXT, struct keys, wishes.columns[MQ_LOG_SIZE])},
    {MQ_FIELD("group", TEXT, struct keys, wishes.columns[MQ_LOG_GROUP])},
    {MQ_FIELD("interval", DURATION, struct keys, wishes.interval_ns)},
    {MQ_FIELD("unit", CHOICE, struct keys, unit), .choices = unit_words},
    {MQ_FIELD("dates", CHOICE, struct keys, wishes.dates), .choices = date_words},
    {MQ_FIELD("decimal", CHOICE, struct keys, wishes.decimal), .choices = decimal_words},
    {MQ_FIELD("separator", CHOICE, struct keys, separator), .choices = separator_words},
    {0},
};

const struct mq_form mq_log_wishes_form = {.value = MQ_SINGLE(TEXT), .keys = fields};

bool mq_log_wishes_read(struct mq_log_wishes *wishes, const struct mq_node *node,
                        struct mq_error *error)
{
    struct keys keys = {.wishes = *wishes};
    if (node->kind != MQ_NODE_MAP) {
        keys.wishes.path = node->text;
    } else if (!mq_fields_read(node, fields, &keys, error)) {
        return false;
    }
    *wishes = keys.wishes;
    wishes->separator = separators[keys.separator];
    wishes->unit_ns = units_ns[keys.unit];
    wishes->has_interval = mq_node_get(node, "interval");
    return wishes->path[0] ||
           MQ_NODE_FAIL(node, error, "expected the path of a CSV file, or a map with 'file'");
}
