#include "scenarios/replay/layout.h"

#include <strings.h>

#include "broker/base/suggest.h"
#include "scenarios/replay/heading.h"

enum { SAMPLE_ROWS = 60 };

static const char *const keys[MQ_LOG_COLUMNS] = {"time", "count", "rate", "size", "group"};

struct finder {
    struct mq_layout *layout;
    struct mq_table *table;
    const struct mq_log_wishes *wishes;
    struct mq_error *error;
    struct mq_document kept;
    struct mq_table_row rows[SAMPLE_ROWS];
    size_t row_count;
    const struct mq_table_row *header, *units, *data; /* the first two may be NULL */
};

/* Whether the cell is a number or a timestamp. */
static bool is_value(const char *cell)
{
    struct mq_cell_number number;
    struct mq_cell_time time;
    return mq_cell_read_number(cell, MQ_MARK_UNKNOWN, &number) ||
           mq_cell_read_time(cell, MQ_ORDER_UNKNOWN, &time);
}

static bool has_value(const struct mq_table_row *row)
{
    bool found = false;
    for (size_t i = 0; i < row->count && !found; i++) {
        found = is_value(row->cells[i]);
    }
    return found;
}

static bool keep_row(void *context, const struct mq_table_row *row)
{
    struct finder *finder = context;
    const char **cells = mq_document_keep(&finder->kept, mq_alloc(row->count * sizeof *cells));
    for (size_t i = 0; i < row->count; i++) {
        cells[i] = mq_document_keep(&finder->kept, mq_slice_copy(mq_slice_of(row->cells[i])));
    }
    finder->rows[finder->row_count++] = (struct mq_table_row){row->line, row->count, cells};
    return finder->row_count < SAMPLE_ROWS;
}

static bool sample(struct finder *finder, char separator)
{
    finder->table->separator = separator;
    finder->row_count = 0;
    return mq_table_each(finder->table, keep_row, finder, finder->error);
}

/* The one that sets a value apart in most rows. The comma comes last, as it is a decimal mark too.
 */
static char likeliest_separator(struct finder *finder)
{
    char best = ',';
    size_t best_score = 0;
    for (const char *separator = "\t;|,"; *separator; separator++) {
        size_t score = 0;
        sample(finder, *separator);
        for (size_t i = 0; i < finder->row_count; i++) {
            score += finder->rows[i].count > 1 && has_value(&finder->rows[i]);
        }
        if (score > best_score) {
            best = *separator;
            best_score = score;
        }
    }
    return best;
}

/* Whether the row names a column of times that starts `distance` rows below it. */
static bool heads_times(const struct finder *finder, size_t index, size_t distance)
{
    const struct mq_table_row *row = &finder->rows[index];
    const char *wish = finder->wishes->columns[MQ_LOG_TIME];
    if (index + distance >= finder->row_count || has_value(row) ||
        (distance > 1 && has_value(row + 1))) {
        return false;
    }
    for (int column = 0; column < (int)row->count; column++) {
        struct mq_heading heading = mq_heading_of(row, NULL, column);
        bool is_named = (mq_heading_suggests(&heading, MQ_LOG_TIME) && heading.name[0]) ||
                        (wish && strcasecmp(wish, row->cells[column]) == 0);
        if (is_named && is_value(mq_table_cell(row + distance, column))) {
            return true;
        }
    }
    return false;
}

/* Titles and notes may stand above the header, and a row of units below it. */
static bool find_header(struct finder *finder)
{
    finder->header = finder->units = finder->data = NULL;
    for (size_t i = 0; i < finder->row_count; i++) {
        bool has_units = heads_times(finder, i, 2) && !heads_times(finder, i + 1, 1);
        /* A header that is far down is a repeat, in a log whose start was cut off. */
        bool follows_data = i > 0 && is_value(finder->rows[i - 1].cells[0]);
        if (!follows_data && (has_units || heads_times(finder, i, 1))) {
            finder->header = &finder->rows[i];
            finder->units = has_units ? finder->header + 1 : NULL;
            finder->data = finder->header + 1 + has_units;
            return true;
        }
    }
    for (size_t i = 0; i < finder->row_count; i++) {
        if (has_value(&finder->rows[i])) {
            finder->data = &finder->rows[i];
            finder->header = i ? finder->data - 1 : NULL;
            return true;
        }
    }
    if (finder->row_count < 2) {
        return MQ_FAIL(finder->error, "%s has no rows of data", finder->table->path);
    }
    return MQ_TABLE_FAIL(finder->table, finder->rows[1].line, finder->error,
                         "found no time such as 2024-03-01 09:00:00 or 12.5 in the row that starts "
                         "with '%.80s'",
                         finder->rows[1].cells[0]);
}

static int width_of(const struct finder *finder)
{
    return (int)MQ_MAX(finder->data->count, finder->header ? finder->header->count : 0);
}

static bool find_wished(struct finder *finder, enum mq_log_column role)
{
    const char *wish = finder->wishes->columns[role];
    struct mq_suggest suggest = {.typed = mq_slice_of(wish)};
    uint64_t number = 0;
    for (size_t i = 0; finder->header && i < finder->header->count; i++) {
        if (strcasecmp(wish, finder->header->cells[i]) == 0) {
            finder->layout->columns[role] = (int)i;
            return true;
        }
        mq_suggest_offer(&suggest, finder->header->cells[i]);
    }
    if (mq_slice_to_number(suggest.typed, &number) && number >= 1 &&
        number <= (uint64_t)width_of(finder)) {
        finder->layout->columns[role] = (int)number - 1;
        return true;
    }
    if (!finder->header || number) {
        return MQ_TABLE_FAIL(finder->table, finder->data->line, finder->error,
                             "there is no column '%s'; give '%s' a number from 1 to %d", wish,
                             keys[role], width_of(finder));
    }
    mq_suggest_fail(&suggest, "column", finder->error);
    mq_table_locate(finder->table, finder->header->line, finder->error);
    return false;
}

static bool is_taken(const struct mq_layout *layout, int column)
{
    bool taken = column == layout->clock_column;
    for (int role = 0; role < MQ_LOG_COLUMNS; role++) {
        taken |= layout->columns[role] == column;
    }
    return taken;
}

static struct mq_cell_time first_time(const struct finder *finder, int column)
{
    struct mq_cell_time time;
    return mq_cell_read_time(mq_table_cell(finder->data, column), MQ_ORDER_UNKNOWN, &time)
               ? time
               : (struct mq_cell_time){0};
}

/* The evidence that a column holds the times: its name counts, and what it holds counts more. */
static int time_evidence(const struct finder *finder, int column)
{
    struct mq_heading heading = mq_heading_of(finder->header, finder->units, column);
    struct mq_cell_time time = first_time(finder, column);
    struct mq_cell_number number;
    int named = !mq_heading_suggests(&heading, MQ_LOG_TIME) ? 0 : heading.name[0] ? 2 : 1;
    if (time.has_date || time.has_clock) {
        return 6 + 6 * time.has_date + 3 * time.has_clock + named;
    }
    if (!mq_cell_read_number(mq_table_cell(finder->data, column), MQ_MARK_UNKNOWN, &number)) {
        return named;
    }
    bool is_epoch = false;
    for (double seconds = (double)number.value; seconds >= 1e9 && seconds < 1e19; seconds /= 1000) {
        is_epoch |= seconds < 4e9;
    }
    bool stands_first = column == 0 && (!finder->header || width_of(finder) == 1);
    return is_epoch ? 3 + named : named + stands_first;
}

static bool find_time(struct finder *finder)
{
    int *chosen = &finder->layout->columns[MQ_LOG_TIME];
    int best = 0;
    bool is_tied = false;
    for (int column = 0; column < width_of(finder); column++) {
        int evidence = is_taken(finder->layout, column) ? 0 : time_evidence(finder, column);
        is_tied = evidence == best || (is_tied && evidence < best);
        *chosen = evidence > best ? column : *chosen;
        best = MQ_MAX(best, evidence);
    }
    return !is_tied || MQ_TABLE_FAIL(finder->table, finder->data->line, finder->error,
                                     "%s; give its name or number as 'time'",
                                     best ? "more than one column could be the time of arrival"
                                          : "no column is clearly the time of arrival");
}

static void find_clock(struct finder *finder)
{
    int column = finder->layout->columns[MQ_LOG_TIME];
    struct mq_cell_time own = first_time(finder, column);
    for (int other = 0; other < width_of(finder) && own.has_date != own.has_clock; other++) {
        struct mq_cell_time time = first_time(finder, other);
        if (time.has_date == own.has_clock && time.has_clock == own.has_date) {
            finder->layout->columns[MQ_LOG_TIME] = own.has_date ? column : other;
            finder->layout->clock_column = own.has_date ? other : column;
            return;
        }
    }
}

static void find_usual(struct finder *finder, enum mq_log_column role)
{
    int *columns = finder->layout->columns;
    bool has_amounts = columns[MQ_LOG_COUNT] >= 0 || columns[MQ_LOG_RATE] >= 0;
    if (role <= MQ_LOG_RATE && (has_amounts || finder->wishes->columns[MQ_LOG_COUNT])) {
        return;
    }
    for (int column = 0; column < width_of(finder) && columns[role] < 0; column++) {
        struct mq_heading heading = mq_heading_of(finder->header, finder->units, column);
        /* Beside a count, a column that is just called "bytes" is likely to be their sum. */
        bool is_bytes = role == MQ_LOG_SIZE && !has_amounts && !heading.name[0] &&
                        heading.size_unit_bytes > 0 && !heading.is_per_time;
        if (!is_taken(finder->layout, column) &&
            (is_bytes || mq_heading_suggests(&heading, role))) {
            columns[role] = column;
        }
    }
}

static void find_spare(struct finder *finder)
{
    struct mq_layout *layout = finder->layout;
    if (layout->columns[MQ_LOG_COUNT] >= 0 || layout->columns[MQ_LOG_RATE] >= 0 ||
        finder->wishes->columns[MQ_LOG_COUNT]) {
        return;
    }
    for (int column = width_of(finder) - 1; column >= 0; column--) {
        struct mq_cell_number number;
        struct mq_heading heading = mq_heading_of(finder->header, finder->units, column);
        if (!is_taken(layout, column) && !mq_heading_suggests(&heading, MQ_LOG_SIZE) &&
            !mq_heading_suggests(&heading, MQ_LOG_GROUP) &&
            mq_cell_read_number(mq_table_cell(finder->data, column), MQ_MARK_UNKNOWN, &number)) {
            layout->spare_column = column;
        }
    }
    layout->is_bare = !finder->header || width_of(finder) == 2 + (layout->clock_column >= 0);
}

static bool find_columns(struct finder *finder)
{
    struct mq_layout *layout = finder->layout;
    const char *const *wishes = finder->wishes->columns;
    for (int role = 0; role < MQ_LOG_COLUMNS; role++) {
        bool is_none = wishes[role] && role != MQ_LOG_TIME && !strcmp(wishes[role], MQ_NO_COLUMN);
        if (wishes[role] && !is_none && !find_wished(finder, role)) {
            return false;
        }
    }
    if (!wishes[MQ_LOG_TIME] && !find_time(finder)) {
        return false;
    }
    find_clock(finder);
    for (int role = MQ_LOG_COUNT; role < MQ_LOG_COLUMNS; role++) {
        if (!wishes[role]) {
            find_usual(finder, role);
        }
    }
    find_spare(finder);
    int time = layout->columns[MQ_LOG_TIME];
    layout->first_line = finder->data->line;
    layout->time_heading =
        finder->header ? mq_slice_copy(mq_slice_of(mq_table_cell(finder->header, time))) : NULL;
    layout->time_unit_ns = mq_heading_of(finder->header, finder->units, time).time_unit_ns;
    double size_unit =
        mq_heading_of(finder->header, finder->units, layout->columns[MQ_LOG_SIZE]).size_unit_bytes;
    layout->size_unit_bytes = size_unit > 0 ? size_unit : 1;
    return layout->columns[MQ_LOG_COUNT] < 0 || layout->columns[MQ_LOG_RATE] < 0 ||
           MQ_FAIL(finder->error, "give 'count' or 'rate', not both");
}

bool mq_layout_find(struct mq_layout *layout, struct mq_table *table,
                    const struct mq_log_wishes *wishes, struct mq_error *error)
{
    *layout =
        (struct mq_layout){.columns = {-1, -1, -1, -1, -1}, .clock_column = -1, .spare_column = -1};
    struct finder finder = {.layout = layout, .table = table, .wishes = wishes, .error = error};
    char given = (char)(wishes->separator ? wishes->separator : table->separator);
    bool ok = sample(&finder, (char)(given ? given : likeliest_separator(&finder))) &&
              find_header(&finder);
    /* Under a lone heading of times, a comma can only be a decimal mark. */
    if (ok && !given && table->separator == ',' && finder.header && finder.header->count == 1) {
        struct mq_heading heading = mq_heading_of(finder.header, NULL, 0);
        ok = !mq_heading_suggests(&heading, MQ_LOG_TIME) ||
             (sample(&finder, ';') && find_header(&finder));
    }
    ok = ok && find_columns(&finder);
    mq_document_fini(&finder.kept);
    return ok;
}

void mq_layout_fini(struct mq_layout *layout)
{
    free(layout->time_heading);
}
