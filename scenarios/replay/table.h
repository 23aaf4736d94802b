/* table.h: the rows of a CSV file, in whichever encoding and with whichever separator. */
#ifndef MQ_REPLAY_TABLE_H
#define MQ_REPLAY_TABLE_H

#include "broker/base/buffer.h"

struct mq_table {
    const char *path;
    struct mq_buffer text; /* without a byte-order mark */
    char separator;        /* 0 until it is known; a first line of sep=; gives it */
};

struct mq_table_row {
    size_t line;
    size_t count;       /* up to the last cell that is not empty */
    const char **cells; /* trimmed */
};

/* Needs mq_table_fini even after a failure. */
bool mq_table_load(struct mq_table *table, const char *path, struct mq_error *error);
void mq_table_fini(struct mq_table *table);

/* Shows `visit` each row that is not empty or a # comment, until it returns false. The row is valid
 * during that call. Fails if the text ends inside quotes. */
bool mq_table_each(const struct mq_table *table,
                   bool (*visit)(void *context, const struct mq_table_row *row), void *context,
                   struct mq_error *error);

/* "" for a cell that the row lacks. */
static inline const char *mq_table_cell(const struct mq_table_row *row, int column)
{
    return column >= 0 && (size_t)column < row->count ? row->cells[column] : "";
}

/* Puts "file:line: " in front of the message, and makes the cells that it quotes printable. */
void mq_table_locate(const struct mq_table *table, size_t line, struct mq_error *error);

#define MQ_TABLE_FAIL(table, line, error, ...)                                                     \
    (mq_error_set(error, __VA_ARGS__), mq_table_locate(table, line, error), false)

#endif
