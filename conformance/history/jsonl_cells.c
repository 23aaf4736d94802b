#include <math.h>

#include "broker/base/property.h"
#include "broker/base/suggest.h"
#include "broker/selector/selector.h"
#include "conformance/history/jsonl_reader.h"

#define SECONDS_MAX 4e9

char *mq_jsonl_id_of(const json_t *value)
{
    char *id = json_is_integer(value)
                   ? mq_format("%" JSON_INTEGER_FORMAT, json_integer_value(value))
               : json_is_string(value) ? mq_format("%s", json_string_value(value))
                                       : NULL;
    if (id) {
        mq_text_make_printable(id);
    }
    return id;
}

bool mq_jsonl_read_row(struct mq_jsonl_reader *reader, enum mq_table table, const char *key,
                       const json_t *value, int64_t *row)
{
    char *id = mq_jsonl_id_of(value);
    if (!id) {
        return MQ_FAIL(reader->error, "'%s' must be an id: text or a whole number", key);
    }
    *row = mq_names_find(&reader->ids[table], id);
    if (!*row && table <= MQ_TABLE_DESTINATION) {
        *row = mq_jsonl_add_row(reader->history, table, id);
        mq_names_add(&reader->ids[table], id, (uint32_t)*row);
    }
    bool ok = *row || strcmp(key, "send") == 0 ||
              MQ_FAIL(reader->error, "no %s line has the id '%s'", mq_table_forms[table].type, id);
    free(id);
    return ok;
}

static bool read_properties(struct mq_jsonl_reader *reader, json_t *object, int64_t *row)
{
    struct mq_buffer packed = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *given = json_object_iter_value(at);
        struct mq_value value =
            json_is_integer(given) ? mq_value_long(json_integer_value(given))
            : json_is_real(given)
                ? (struct mq_value){MQ_TYPE_DOUBLE, .real = json_real_value(given)}
            : json_is_boolean(given) ? mq_value_boolean(json_is_true(given))
                                     : mq_value_text(mq_slice_of(json_string_value(given)));
        mq_properties_add(&packed, mq_slice_of(json_object_iter_key(at)), value);
    }
    *row = mq_history_intern(reader->history, mq_buffer_slice(&packed));
    mq_buffer_fini(&packed);
    return json_is_object(object) || MQ_FAIL(reader->error, "'properties' must be an object");
}

static bool read_time(struct mq_jsonl_reader *reader, const char *key, const json_t *value,
                      int64_t *time_ns)
{
    double seconds = json_number_value(value);
    if (!json_is_number(value) || seconds < 0 || seconds > SECONDS_MAX) {
        return MQ_FAIL(reader->error, "'%s' must be a number of seconds%s", key,
                       seconds > SECONDS_MAX ? ", not of milliseconds" : "");
    }
    *time_ns = (int64_t)seconds * MQ_SECOND + llround((seconds - floor(seconds)) * 1e9);
    if (strcmp(key, "at") == 0) {
        reader->first_ns = MQ_MIN(reader->first_ns, *time_ns);
        reader->last_ns = MQ_MAX(reader->last_ns, *time_ns);
    }
    return true;
}

/* Any cell but one of text. */
static bool read_number(struct mq_jsonl_reader *reader, const struct mq_column *column,
                        json_t *value, int64_t *number)
{
    const char *text = json_string_value(value);
    *number = json_is_true(value) + json_integer_value(value);
    if (json_is_null(value)) {
        *number = column->type == MQ_COLUMN_TIME ? MQ_NEVER : 0;
        return true;
    }
    switch (column->type) {
    case MQ_COLUMN_TIME:
        return read_time(reader, column->key, value, number);
    case MQ_COLUMN_FLAG:
        return json_is_boolean(value) ||
               MQ_FAIL(reader->error, "'%s' must be true or false", column->key);
    case MQ_COLUMN_WORD:
        *number = mq_suggest_choose(column->words, text ? text : "", column->key, reader->error);
        return *number >= 0;
    case MQ_COLUMN_ROW:
        return mq_jsonl_read_row(reader, column->table, column->key, value, number);
    case MQ_COLUMN_PROPERTIES:
        return read_properties(reader, value, number);
    default:
        if (text && column->type == MQ_COLUMN_LABEL) {
            /* Numbered apart from any number that a line gives. */
            *number = UINT32_MAX - mq_history_intern(reader->history, mq_slice_of(text));
            return true;
        }
        return (json_is_integer(value) && *number >= 0 &&
                (column->size == 8 || *number >> (8 * column->size) == 0)) ||
               MQ_FAIL(reader->error, "'%s' must be a whole number that is not too large",
                       column->key);
    }
}

static bool read_text(struct mq_jsonl_reader *reader, const struct mq_jsonl_line *line,
                      const char *key, const json_t *value)
{
    struct mq_history *history = reader->history;
    if (!json_is_string(value)) {
        return json_is_null(value) || MQ_FAIL(reader->error, "'%s' must be text", key);
    }
    if (line->table != MQ_TABLE_SUBSCRIPTION) {
        char **name = line->table == MQ_TABLE_CLIENT ? &history->clients.items[line->row].name
                                                     : &history->destinations.items[line->row].name;
        free(*name);
        *name = mq_jsonl_id_of(value);
        return true;
    }
    struct mq_slice text = mq_slice_trim(mq_slice_of(json_string_value(value)));
    struct mq_selector *selector = text.size ? mq_selector_new(text, true, reader->error) : NULL;
    if (selector) {
        uint32_t kept = mq_history_intern(history, text);
        history->subscriptions.items[line->row].selector = history->properties.items[kept].data;
    }
    bool valid = selector || !text.size;
    mq_selector_free(selector);
    return valid;
}

bool mq_jsonl_read_cell(struct mq_jsonl_reader *reader, const struct mq_jsonl_line *line,
                        const char *key, json_t *value)
{
    const struct mq_column *column = mq_table_forms[line->table].columns;
    while (column->key && strcmp(column->key, key) != 0) {
        column++;
    }
    bool names_client = strcmp(key, "client") == 0 && line->table >= MQ_TABLE_SUBSCRIPTION &&
                        line->table <= MQ_TABLE_DELIVERY;
    if (!column->key && (names_client || key[0] == '_' || strcmp(key, "type") == 0 ||
                         strcmp(key, line->table ? "id" : "version") == 0)) {
        return true;
    }
    if (!column->key) {
        struct mq_suggest suggest = {.typed = mq_slice_of(key)};
        for (column = mq_table_forms[line->table].columns; column->key; column++) {
            mq_suggest_offer(&suggest, column->key);
        }
        mq_suggest_fail(&suggest, "key", reader->error);
        return false;
    }
    if (column->type == MQ_COLUMN_TEXT) {
        return read_text(reader, line, key, value);
    }
    int64_t number = 0;
    if (!read_number(reader, column, value, &number)) {
        return false;
    }
    /* Only now, since reading may have added rows and moved this one. */
    memcpy((char *)mq_history_row(reader->history, line->table, line->row) + column->offset,
           &number, column->size);
    return true;
}
