/* columns.h: the JSON Lines form of a history, as tables that drive both writing and reading.
 * docs/history.md describes it for people. */
#ifndef MQ_HISTORY_COLUMNS_H
#define MQ_HISTORY_COLUMNS_H

#include "conformance/history/history.h"

enum { MQ_HISTORY_VERSION = 1 };

/* A line may refer only to its own table and to those before it. */
enum mq_table {
    MQ_TABLE_RUN,
    MQ_TABLE_CLIENT,
    MQ_TABLE_DESTINATION,
    MQ_TABLE_CONNECTION,
    MQ_TABLE_SUBSCRIPTION,
    MQ_TABLE_TRANSACTION,
    MQ_TABLE_SEND,
    MQ_TABLE_DELIVERY,
    MQ_TABLE_OUTAGE,
    MQ_TABLE_LINK,
    MQ_TABLE_DISRUPTION,
    MQ_TABLES,
};

enum mq_column_type {
    MQ_COLUMN_TIME,  /* int64_t nanoseconds, as seconds; MQ_NEVER is null */
    MQ_COLUMN_COUNT, /* an unsigned number of `size` bytes */
    MQ_COLUMN_LABEL, /* uint32_t that only has to differ; text is given a number */
    MQ_COLUMN_FLAG,
    MQ_COLUMN_WORD, /* an index into `words`, of `size` bytes */
    MQ_COLUMN_TEXT,
    MQ_COLUMN_ROW, /* of the table `table` */
    MQ_COLUMN_PROPERTIES,
};

struct mq_column {
    const char *key; /* NULL ends a table */
    enum mq_column_type type;
    enum mq_table table;
    size_t offset, size;
    const char *const *words;
};

struct mq_table_form {
    const char *type;
    const struct mq_column *columns;
};

extern const struct mq_table_form mq_table_forms[MQ_TABLES];

/* The run is row 1 of its table. NULL past the last row. */
void *mq_history_row(const struct mq_history *history, enum mq_table table, size_t row);

#endif
