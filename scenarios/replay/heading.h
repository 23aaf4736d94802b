/* heading.h: what the heading of a log's column says about it. */
#ifndef MQ_REPLAY_HEADING_H
#define MQ_REPLAY_HEADING_H

#include "scenarios/replay/arrival_log.h"
#include "scenarios/replay/table.h"

struct mq_heading {
    char name[64];                        /* its letters and digits in lower case, without units */
    double time_unit_ns, size_unit_bytes; /* 0 if it names none */
    bool is_per_time;                     /* as "messages/s" is */
};

/* Either row may be NULL. */
struct mq_heading mq_heading_of(const struct mq_table_row *header, const struct mq_table_row *units,
                                int column);

/* Whether it is a usual name for such a column. */
bool mq_heading_suggests(const struct mq_heading *heading, enum mq_log_column role);

#endif
