#include "scenarios/replay/arrival_log.h"

#include <math.h>
#include <strings.h>

#include "broker/base/map.h"
#include "conformance/client/stamp.h"
#include "scenarios/replay/layout.h"
#include "scenarios/replay/survey.h"

#define SECOND_NS 1000000000LL
#define DAY_NS (86400 * SECOND_NS)

enum { ROWS_MAX = 50000000 };

/* The ways to write a time that cannot be compared with each other. */
enum form { NO_FORM, PLAIN_NUMBER, CLOCK_ALONE, LOCAL_DATE, ZONED_DATE };

struct group {
    struct mq_map_node in_map;
    uint32_t number;
};

struct reader {
    struct mq_arrival_log *log;
    const struct mq_log_wishes *wishes;
    struct mq_error *error;
    struct mq_table table;
    struct mq_layout layout;
    bool failed;
    enum mq_decimal_mark marks[MQ_LOG_COLUMNS];
    enum mq_date_order order;
    enum form form;
    double unit_ns;   /* of plain numbers */
    int64_t grain_ns; /* the finest step that any time shows */
    struct mq_map groups;
    struct mq_buffer joined;
};

static bool read_number(struct reader *reader, const struct mq_table_row *row,
                        enum mq_log_column role, struct mq_cell_number *number)
{
    static const char *const meanings[] = {"a time", "a count", "a rate", "a size"};
    int column = reader->layout.columns[role];
    const char *cell = mq_table_cell(row, column);
    enum mq_decimal_mark *mark = &reader->marks[role];
    *mark = *mark ? *mark : reader->wishes->decimal;
    if (!mq_cell_read_number(cell, *mark, number) || (role != MQ_LOG_TIME && number->value < 0) ||
        (*mark && number->shown && number->shown != *mark)) {
        return MQ_FAIL(reader->error, "expected %s in column %d, not '%.80s'%s", meanings[role],
                       column + 1, cell,
                       *mark && number->shown ? ", which has another decimal mark"
                       : role == MQ_LOG_TIME
                           ? "; write it as 2024-03-01 09:00:00.250+01:00, or as seconds"
                           : "");
    }
    *mark = *mark ? *mark : number->shown;
    if (!number->doubtful_mark || *mark) {
        return true;
    }
    *mark = mq_survey_decimal_mark(&reader->table, &reader->layout, role, number->doubtful_mark);
    return *mark ? mq_cell_read_number(cell, *mark, number)
                 : MQ_FAIL(reader->error,
                           "the '%c' in '%s' may mark decimals or thousands; add decimal: point or "
                           "decimal: comma",
                           number->doubtful_mark, cell);
}

/* Since 1970, the four units give numbers of very different sizes. A small one is an offset. */
static double unit_by_magnitude(long double value)
{
    return value >= 1e17 ? 1 : value >= 1e14 ? 1e3 : value >= 1e11 ? 1e6 : 1e9;
}

static bool read_plain_time(struct reader *reader, const struct mq_table_row *row, const char *cell,
                            int64_t *at_ns)
{
    struct mq_cell_number number;
    if (!read_number(reader, row, MQ_LOG_TIME, &number)) {
        return false;
    }
    double unit_ns = reader->unit_ns > 0 ? reader->unit_ns : unit_by_magnitude(number.value);
    long double time_ns = number.value * unit_ns;
    if (fabsl(time_ns) > 4e18) {
        return MQ_FAIL(reader->error, "'%s' is too large for a time; check 'unit'", cell);
    }
    if (number.is_rounded && time_ns > 1e17) {
        return MQ_FAIL(reader->error,
                       "a spreadsheet has rounded '%s'; format the column as a number, and save "
                       "it again",
                       cell);
    }
    /* A spreadsheet's fraction of a day is good to about a millisecond. */
    *at_ns = unit_ns > SECOND_NS ? llroundl(time_ns / 1e6) * 1000000 : llroundl(time_ns);
    reader->grain_ns = MQ_MIN(reader->grain_ns, SECOND_NS);
    return true;
}

static bool settle_order(struct reader *reader, const char *cell, struct mq_cell_time *time)
{
    if (time->is_doubtful && !reader->order) {
        reader->order = mq_survey_date_order(&reader->table, &reader->layout);
        return reader->order ? mq_cell_read_time(cell, reader->order, time)
                             : MQ_FAIL(reader->error,
                                       "in '%s' the day or the month may come first; add dates: "
                                       "day_first or dates: month_first",
                                       cell);
    }
    reader->order = reader->order ? reader->order : time->shown;
    return !time->shown || time->shown == reader->order ||
           MQ_FAIL(reader->error, "'%s' cannot have the %s first, as 'dates' or other rows say",
                   cell, reader->order == MQ_DAY_FIRST ? "day" : "month");
}

static bool read_time(struct reader *reader, const struct mq_table_row *row, int64_t *at_ns)
{
    const char *cell = mq_table_cell(row, reader->layout.columns[MQ_LOG_TIME]);
    if (reader->layout.clock_column >= 0) {
        reader->joined.size = 0;
        mq_buffer_printf(&reader->joined, "%s %s", cell,
                         mq_table_cell(row, reader->layout.clock_column));
        cell = mq_buffer_text(&reader->joined);
    }
    struct mq_cell_time time;
    enum form form = PLAIN_NUMBER;
    if (reader->form != PLAIN_NUMBER && mq_cell_read_time(cell, reader->order, &time)) {
        if (!settle_order(reader, cell, &time)) {
            return false;
        }
        form = !time.has_date ? CLOCK_ALONE : time.has_zone ? ZONED_DATE : LOCAL_DATE;
        reader->grain_ns = MQ_MIN(reader->grain_ns, time.grain_s * SECOND_NS);
        *at_ns = time.at_ns;
    } else if (!read_plain_time(reader, row, cell, at_ns)) {
        return false;
    }
    if (reader->form && form != reader->form) {
        return MQ_FAIL(reader->error,
                       "'%s' is not written like the times above it: all or none must have a date, "
                       "and all or none a zone",
                       cell);
    }
    reader->form = form;
    while (*at_ns % reader->grain_ns) {
        reader->grain_ns = reader->grain_ns > SECOND_NS ? SECOND_NS : reader->grain_ns / 10;
    }
    return form != CLOCK_ALONE || !reader->log->rows.count ||
           llabs(*at_ns - MQ_LAST(reader->log->rows).at_ns) <= DAY_NS / 2 ||
           MQ_FAIL(reader->error, "'%s' may lie on another day than the row above; add the dates",
                   cell);
}

static bool is_blank(const char *cell)
{
    return !cell[0] || strcmp(cell, "-") == 0 || strcasecmp(cell, "null") == 0;
}

/* Leaves `*amount` alone if the cell is blank. */
static bool read_amount(struct reader *reader, const struct mq_table_row *row,
                        enum mq_log_column role, double *amount)
{
    struct mq_cell_number number;
    if (is_blank(mq_table_cell(row, reader->layout.columns[role]))) {
        return true;
    }
    if (!read_number(reader, row, role, &number)) {
        return false;
    }
    *amount = (double)number.value * (role == MQ_LOG_SIZE ? reader->layout.size_unit_bytes : 1);
    return role == MQ_LOG_SIZE
               ? *amount <= MQ_BODY_BYTES_MAX ||
                     MQ_FAIL(reader->error, "a message may have at most 1 GiB")
               : *amount <= 1e15 || MQ_FAIL(reader->error, "this is too many messages");
}

static uint32_t number_group(struct reader *reader, const char *name)
{
    if (is_blank(name)) {
        return 0;
    }
    struct group *group = mq_map_obtain(&reader->groups, mq_slice_of(name), sizeof *group);
    group->number = group->number ? group->number : ++reader->log->group_count;
    return group->number;
}

/* A row of totals, or the header again where files were joined. */
static bool is_furniture(const struct reader *reader, const struct mq_table_row *row)
{
    const char *time = mq_table_cell(row, reader->layout.columns[MQ_LOG_TIME]);
    const char *label = time[0] ? time : row->cells[0];
    return strncasecmp(label, "total", 5) == 0 || strcasecmp(label, "grand total") == 0 ||
           strcasecmp(label, "sum") == 0 ||
           (time[0] && reader->layout.time_heading && !strcmp(time, reader->layout.time_heading));
}

static bool has_amounts(const struct reader *reader)
{
    return reader->layout.columns[MQ_LOG_COUNT] >= 0 || reader->layout.columns[MQ_LOG_RATE] >= 0;
}

static bool read_row(void *context, const struct mq_table_row *row)
{
    struct reader *reader = context;
    if (row->line < reader->layout.first_line || is_furniture(reader, row)) {
        return true;
    }
    struct mq_logged logged = {.count = !has_amounts(reader), .line = (uint32_t)row->line};
    double size_bytes = -1;
    reader->failed =
        !read_time(reader, row, &logged.at_ns) ||
        !read_amount(reader, row, MQ_LOG_COUNT, &logged.count) ||
        !read_amount(reader, row, MQ_LOG_RATE, &logged.count) ||
        !read_amount(reader, row, MQ_LOG_SIZE, &size_bytes) ||
        (reader->log->rows.count == ROWS_MAX &&
         !MQ_FAIL(reader->error, "a log may have at most %d rows; sum them by interval", ROWS_MAX));
    if (reader->failed) {
        mq_table_locate(&reader->table, row->line, reader->error);
        return false;
    }
    logged.size_bytes = size_bytes < 0 ? 0 : (uint32_t)lround(fmax(size_bytes, MQ_STAMP_BYTES));
    logged.group = number_group(reader, mq_table_cell(row, reader->layout.columns[MQ_LOG_GROUP]));
    reader->log->has_sizes |= logged.size_bytes > 0;
    MQ_PUSH(reader->log->rows) = logged;
    return true;
}

static int compare_rows(const void *a, const void *b)
{
    const struct mq_logged *left = a;
    const struct mq_logged *right = b;
    return left->at_ns != right->at_ns ? MQ_COMPARE(left->at_ns, right->at_ns)
                                       : MQ_COMPARE(left->line, right->line);
}

static int compare_gaps(const void *a, const void *b)
{
    return MQ_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The lower quartile of the gaps, which neither missing rows nor a stray one will move. 0 if all
 * rows have one time. */
static int64_t usual_gap_ns(const struct mq_arrival_log *log)
{
    MQ_ARRAY(int64_t) gaps = {0};
    for (size_t i = 1; i < log->rows.count; i++) {
        if (log->rows.items[i].at_ns > log->rows.items[i - 1].at_ns) {
            MQ_PUSH(gaps) = log->rows.items[i].at_ns - log->rows.items[i - 1].at_ns;
        }
    }
    MQ_SORT(gaps, compare_gaps);
    int64_t gap_ns = gaps.count ? gaps.items[gaps.count / 4] : 0;
    MQ_RELEASE(gaps);
    return gap_ns;
}

static bool is_evenly_spaced(const struct mq_arrival_log *log)
{
    const struct mq_logged *rows = log->rows.items;
    bool even = log->rows.count > 2;
    for (size_t i = 2; even && i < log->rows.count; i++) {
        even = rows[i].at_ns - rows[i - 1].at_ns == rows[1].at_ns - rows[0].at_ns;
    }
    return even;
}

/* Refuses what only the log as a whole shows to be doubtful. */
static bool check_whole(struct reader *reader)
{
    const struct mq_arrival_log *log = reader->log;
    const struct mq_logged *first = log->rows.items;
    const struct mq_logged *last = &MQ_LAST(log->rows);
    int spare = reader->layout.spare_column + 1;
    if (spare && (reader->layout.is_bare || is_evenly_spaced(log))) {
        return MQ_TABLE_FAIL(&reader->table, reader->layout.first_line, reader->error,
                             "column %1$d may say how many messages a row stands for; add count: "
                             "%1$d, rate: %1$d (a second) or size: %1$d, or else count: none",
                             spare);
    }
    /* As spreadsheets count days, these are the years 1970 to 2099. */
    if (reader->form == PLAIN_NUMBER && reader->unit_ns == 0 && first->at_ns >= 25569 * SECOND_NS &&
        last->at_ns < 73051 * SECOND_NS) {
        return MQ_TABLE_FAIL(&reader->table, first->line, reader->error,
                             "these times may be seconds, or days as spreadsheets count them; add "
                             "unit: s or unit: d");
    }
    return last->at_ns - first->at_ns <= 1000 * DAY_NS ||
           MQ_TABLE_FAIL(&reader->table, first->line, reader->error,
                         "this time lies more than 1,000 days before that of line %u; check both, "
                         "and 'unit'",
                         last->line);
}

int64_t mq_arrival_log_span_ns(const struct mq_arrival_log *log, size_t row)
{
    const struct mq_logged *rows = log->rows.items;
    int64_t gap_ns = row + 1 < log->rows.count ? rows[row + 1].at_ns - rows[row].at_ns : INT64_MAX;
    /* Samples come a little early or late, and that leaves no silence. A missing row does. */
    return gap_ns < log->interval_ns + log->interval_ns / 2 ? gap_ns : log->interval_ns;
}

static bool settle_intervals(struct reader *reader)
{
    struct mq_arrival_log *log = reader->log;
    struct mq_logged *rows = log->rows.items;
    const struct mq_log_wishes *wishes = reader->wishes;
    log->interval_ns = wishes->has_interval  ? wishes->interval_ns
                       : has_amounts(reader) ? usual_gap_ns(log)
                                             : reader->grain_ns;
    log->is_exact = !has_amounts(reader) && !wishes->interval_ns;
    int64_t span_ns = 0;
    for (size_t i = log->rows.count; i-- > 0;) {
        if (i + 1 == log->rows.count || rows[i + 1].at_ns != rows[i].at_ns) {
            span_ns = mq_arrival_log_span_ns(log, i);
        }
        if (reader->layout.columns[MQ_LOG_RATE] >= 0) {
            rows[i].count *= (double)span_ns / 1e9;
        } else if (!has_amounts(reader) && wishes->interval_ns) {
            rows[i].at_ns -= (rows[i].at_ns - rows[0].at_ns) % wishes->interval_ns;
        }
    }
    return log->interval_ns || wishes->has_interval ||
           MQ_TABLE_FAIL(&reader->table, rows->line, reader->error,
                         "all rows have this time, so say with 'interval' how long they stand for");
}

bool mq_arrival_log_read(struct mq_arrival_log *log, const struct mq_log_wishes *wishes,
                         struct mq_error *error)
{
    struct reader reader = {
        .log = log, .wishes = wishes, .error = error, .order = wishes->dates, .grain_ns = DAY_NS};
    bool ok = mq_table_load(&reader.table, wishes->path, error) &&
              mq_layout_find(&reader.layout, &reader.table, wishes, error);
    reader.unit_ns = wishes->unit_ns > 0 ? wishes->unit_ns : reader.layout.time_unit_ns;
    ok = ok && mq_table_each(&reader.table, read_row, &reader, error) && !reader.failed &&
         (log->rows.count || MQ_FAIL(error, "%s has no rows of data", wishes->path));
    mq_table_fini(&reader.table);
    mq_map_clear(&reader.groups);
    mq_buffer_fini(&reader.joined);
    if (ok) {
        MQ_SORT(log->rows, compare_rows);
        ok = check_whole(&reader) && settle_intervals(&reader);
    }
    mq_layout_fini(&reader.layout);
    return ok;
}

void mq_arrival_log_fini(struct mq_arrival_log *log)
{
    MQ_RELEASE(log->rows);
}
