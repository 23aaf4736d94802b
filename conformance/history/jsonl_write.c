#include <errno.h>
#include <jansson.h>
#include <stdio.h>

#include "broker/base/property.h"
#include "conformance/history/columns.h"
#include "conformance/history/jsonl.h"

static json_t *value_json(struct mq_value value)
{
    return value.type >= MQ_TYPE_STRING    ? json_stringn(value.text.data, value.text.size)
           : value.type >= MQ_TYPE_FLOAT   ? json_real(value.real)
           : value.type == MQ_TYPE_BOOLEAN ? json_boolean(value.integer)
           : value.type == MQ_TYPE_NULL    ? json_null()
                                           : json_integer(value.integer);
}

static json_t *properties_json(struct mq_slice packed)
{
    json_t *object = json_object();
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&packed, &name, &value);) {
        json_object_setn_new(object, name.data, name.size, value_json(value));
    }
    return object;
}

/* Null stands for "never" and "none", where leaving the key out would mean its default. */
static json_t *cell_json(const struct mq_history *history, const struct mq_column *column,
                         const char *row)
{
    int64_t number = 0;
    const char *text = NULL;
    memcpy(column->type == MQ_COLUMN_TEXT ? (void *)&text : &number, row + column->offset,
           column->size);
    switch (column->type) {
    case MQ_COLUMN_TIME:
        return number == MQ_NEVER ? json_null() : json_real((double)number / 1e9);
    case MQ_COLUMN_FLAG:
        return json_boolean(number);
    case MQ_COLUMN_WORD:
        return json_string(column->words[number]);
    case MQ_COLUMN_TEXT:
        return text ? json_string(text) : NULL;
    case MQ_COLUMN_PROPERTIES:
        return number ? properties_json(history->properties.items[number]) : NULL;
    case MQ_COLUMN_ROW:
        return number ? json_integer(number) : json_null();
    default:
        return json_integer(number);
    }
}

static bool write_table(const struct mq_history *history, enum mq_table table, FILE *file)
{
    bool written = true;
    const char *row = NULL;
    for (size_t number = 1; written && (row = mq_history_row(history, table, number)); number++) {
        json_t *line = json_pack("{ss,sI}", "type", mq_table_forms[table].type,
                                 table == MQ_TABLE_RUN ? "version" : "id",
                                 (json_int_t)(table == MQ_TABLE_RUN ? MQ_HISTORY_VERSION : number));
        for (const struct mq_column *column = mq_table_forms[table].columns; column->key;
             column++) {
            json_object_set_new_nocheck(line, column->key, cell_json(history, column, row));
        }
        written = json_dumpf(line, file, JSON_COMPACT | JSON_REAL_PRECISION(15)) == 0 &&
                  fputc('\n', file) != EOF;
        json_decref(line);
        mq_spill_step();
    }
    return written;
}

bool mq_history_save(const struct mq_history *history, const char *path, struct mq_error *error)
{
    FILE *file = fopen(path, "we");
    bool saved = file;
    for (int table = 0; saved && table < MQ_TABLES; table++) {
        saved = write_table(history, table, file);
    }
    if (file && fclose(file) != 0) {
        saved = false;
    }
    return saved || MQ_FAIL(error, "cannot write %s: %s", path, strerror(errno));
}
