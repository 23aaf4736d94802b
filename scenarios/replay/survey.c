#include "scenarios/replay/survey.h"

struct survey {
    size_t first_line;
    int column;
    enum mq_decimal_mark mark;
    bool has_unmarked;
    enum mq_date_order order;
    int64_t day;
    int day_changes;
};

static const char *cell_of(const struct survey *survey, const struct mq_table_row *row)
{
    return row->line < survey->first_line ? "" : mq_table_cell(row, survey->column);
}

static bool seek_mark(void *context, const struct mq_table_row *row)
{
    struct survey *survey = context;
    struct mq_cell_number number;
    if (mq_cell_read_number(cell_of(survey, row), MQ_MARK_UNKNOWN, &number)) {
        survey->mark = number.shown;
        survey->has_unmarked |= !number.doubtful_mark;
    }
    return !survey->mark;
}

enum mq_decimal_mark mq_survey_decimal_mark(const struct mq_table *table,
                                            const struct mq_layout *layout, enum mq_log_column role,
                                            char doubtful_mark)
{
    struct survey survey = {.first_line = layout->first_line, .column = layout->columns[role]};
    struct mq_error ignored;
    mq_table_each(table, seek_mark, &survey, &ignored);
    if (survey.mark) {
        return survey.mark;
    }
    /* Where points group thousands, commas do not separate cells; and nobody groups offsets so. */
    if (doubtful_mark == '.' && (table->separator == ',' || role == MQ_LOG_TIME)) {
        return MQ_MARK_POINT;
    }
    /* Messages and bytes are whole, unless a format gives every cell its three decimals. */
    bool is_whole = role == MQ_LOG_COUNT || (role == MQ_LOG_SIZE && layout->size_unit_bytes == 1);
    if (is_whole && survey.has_unmarked) {
        return doubtful_mark == '.' ? MQ_MARK_COMMA : MQ_MARK_POINT;
    }
    return MQ_MARK_UNKNOWN;
}

static bool seek_order(void *context, const struct mq_table_row *row)
{
    struct survey *survey = context;
    struct mq_cell_time time;
    if (mq_cell_read_time(cell_of(survey, row), MQ_DAY_FIRST, &time)) {
        survey->order = time.shown;
        survey->day_changes += time.day != survey->day;
        survey->day = time.day;
    }
    return !survey->order;
}

enum mq_date_order mq_survey_date_order(const struct mq_table *table,
                                        const struct mq_layout *layout)
{
    struct survey survey = {
        .first_line = layout->first_line, .column = layout->columns[MQ_LOG_TIME], .day = INT64_MIN};
    struct mq_error ignored;
    mq_table_each(table, seek_order, &survey, &ignored);
    /* Within one day, either order gives the same offsets. */
    return !survey.order && survey.day_changes == 1 ? MQ_DAY_FIRST : survey.order;
}
