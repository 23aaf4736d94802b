/* layout.h: finds, from a log's first rows, its separator, its header and what each column holds.
 */
#ifndef MQ_REPLAY_LAYOUT_H
#define MQ_REPLAY_LAYOUT_H

#include "scenarios/replay/arrival_log.h"
#include "scenarios/replay/table.h"

/* Columns count from 0, and -1 is none. */
struct mq_layout {
    size_t first_line; /* of the data */
    int columns[MQ_LOG_COLUMNS];
    int clock_column;    /* the time of day, where the time column has only the date */
    char *time_heading;  /* NULL without a header */
    double time_unit_ns; /* 0 unless the heading gives it */
    double size_unit_bytes;
    int spare_column; /* one of numbers that may be counts, though nothing says so */
    bool is_bare;     /* no header or further column suggests what else that one is */
};

/* Sets the table's separator too. Needs mq_layout_fini even after a failure. */
bool mq_layout_find(struct mq_layout *layout, struct mq_table *table,
                    const struct mq_log_wishes *wishes, struct mq_error *error);
void mq_layout_fini(struct mq_layout *layout);

#endif
