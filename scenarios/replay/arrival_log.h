/* arrival_log.h: when messages arrived, read from a CSV file. docs/load.md describes the forms. */
#ifndef MQ_REPLAY_ARRIVAL_LOG_H
#define MQ_REPLAY_ARRIVAL_LOG_H

#include "broker/base/fields.h"
#include "scenarios/replay/cells.h"

enum { MQ_BODY_BYTES_MAX = 1 << 30 };

enum mq_log_column {
    MQ_LOG_TIME,
    MQ_LOG_COUNT,
    MQ_LOG_RATE,
    MQ_LOG_SIZE,
    MQ_LOG_GROUP,
    MQ_LOG_COLUMNS,
};

#define MQ_NO_COLUMN "none"

/* What the scenario says about its log. Whatever is zeroed is found out from the file. */
struct mq_log_wishes {
    const char *path;
    const char *columns[MQ_LOG_COLUMNS]; /* a name, a number from 1, or MQ_NO_COLUMN */
    char separator;
    enum mq_decimal_mark decimal;
    enum mq_date_order dates;
    double unit_ns; /* of times that are plain numbers */
    bool has_interval;
    int64_t interval_ns;
};

/* Reads the value of `replay`, a path or a map, over what `wishes` holds. */
bool mq_log_wishes_read(struct mq_log_wishes *wishes, const struct mq_node *node,
                        struct mq_error *error);

struct mq_arrival_log {
    MQ_ARRAY(struct mq_logged {
        int64_t at_ns;
        double count;
        uint32_t size_bytes; /* 0 where the log does not say */
        uint32_t group;      /* likewise */
        uint32_t line;
    }) rows;             /* by time; there is at least one */
    int64_t interval_ns; /* that a row stands for */
    bool is_exact;       /* each row is one message, at its own time */
    bool has_sizes;
    uint32_t group_count;
};

/* The log must be zeroed, and needs mq_arrival_log_fini even after a failure. */
bool mq_arrival_log_read(struct mq_arrival_log *log, const struct mq_log_wishes *wishes,
                         struct mq_error *error);
void mq_arrival_log_fini(struct mq_arrival_log *log);

/* How long the messages of a row are spread over. It must be the last of those at its time. */
int64_t mq_arrival_log_span_ns(const struct mq_arrival_log *log, size_t row);

extern const struct mq_form mq_log_wishes_form;

#endif
