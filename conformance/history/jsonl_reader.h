/* jsonl_reader.h: what the parts of the reader of JSON Lines share. jsonl_read.c orders the lines,
 * jsonl_cells.c reads each value, and jsonl_rows.c supplies what a line leaves out. */
#ifndef MQ_HISTORY_JSONL_READER_H
#define MQ_HISTORY_JSONL_READER_H

#include <jansson.h>

#include "broker/base/error.h"
#include "conformance/history/columns.h"

struct mq_jsonl_line {
    size_t start, size; /* in the reader's text, where its id follows if it has one */
    size_t number;
    double at;
    enum mq_table table;
    uint32_t row;
    bool has_id;
};

struct mq_jsonl_reader {
    struct mq_history *history;
    mq_text_table text;
    MQ_TABLE(struct mq_jsonl_line) lines;
    struct mq_names ids[MQ_TABLES];
    struct mq_map sending_connections; /* by client, for sends that name none */
    int64_t first_ns, last_ns;
    struct mq_error *error;
};

/* Ids are text or whole numbers. The caller frees it; NULL for anything else. */
char *mq_jsonl_id_of(const json_t *value);

/* Clients and destinations appear on first mention. A send that nobody logged is row 0. */
bool mq_jsonl_read_row(struct mq_jsonl_reader *reader, enum mq_table table, const char *key,
                       const json_t *value, int64_t *row);
bool mq_jsonl_read_cell(struct mq_jsonl_reader *reader, const struct mq_jsonl_line *line,
                        const char *key, json_t *value);

/* Adds a row with the defaults of a line that says as little as it can. */
uint32_t mq_jsonl_add_row(struct mq_history *history, enum mq_table table, const char *id);

/* After its cells: derives the rest, and refuses a row that contradicts itself or earlier ones. */
bool mq_jsonl_complete_row(struct mq_jsonl_reader *reader, const struct mq_jsonl_line *line,
                           const json_t *json);

#endif
