/* cells.h: numbers and timestamps as spreadsheets and log tools write them. */
#ifndef MQ_REPLAY_CELLS_H
#define MQ_REPLAY_CELLS_H

#include "broker/base/memory.h"

/* A cell is read in the way that it shows itself, or else in the way that the caller gives. */
enum mq_decimal_mark { MQ_MARK_UNKNOWN, MQ_MARK_POINT, MQ_MARK_COMMA };
enum mq_date_order { MQ_ORDER_UNKNOWN, MQ_DAY_FIRST, MQ_MONTH_FIRST };

struct mq_cell_number {
    long double value; /* wide enough for nanoseconds since 1970 */
    enum mq_decimal_mark shown;
    char doubtful_mark; /* as in 1,234, which is read right only if the caller knows the mark */
    bool is_rounded;    /* it has an exponent, and too few digits for a timestamp */
};

bool mq_cell_read_number(const char *text, enum mq_decimal_mark mark,
                         struct mq_cell_number *number);

struct mq_cell_time {
    int64_t at_ns;   /* since 1970, in UTC if it has a zone; since midnight without a date */
    int64_t grain_s; /* the smallest whole unit written: a day, a minute or a second */
    int64_t day;     /* the date as written, in days since 1970 */
    bool has_date, has_clock, has_zone;
    enum mq_date_order shown;
    bool is_doubtful; /* as 01/02/2024 is */
};

bool mq_cell_read_time(const char *text, enum mq_date_order order, struct mq_cell_time *time);

#endif
