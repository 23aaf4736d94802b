/* The first pass sorts the lines by table and time, and gives each id its row. The second parses
 * each line again and fills the row in, so that only one line is ever held as JSON. */
#include <errno.h>
#include <stdio.h>

#include "broker/base/buffer.h"
#include "broker/base/suggest.h"
#include "conformance/history/atlas.h"
#include "conformance/history/jsonl.h"
#include "conformance/history/jsonl_reader.h"
#include "conformance/history/limit.h"

enum { LINE_BYTES_MAX = 64 << 20 };

static json_t *parse_line(const struct mq_jsonl_reader *reader, const struct mq_jsonl_line *line)
{
    json_error_t problem;
    json_t *json =
        json_loadb(reader->text.items + line->start, line->size, JSON_REJECT_DUPLICATES, &problem);
    if (!json) {
        mq_error_set(reader->error, "column %d: %s; each line must be one JSON object, in UTF-8",
                     problem.column, problem.text);
    }
    return json;
}

static bool fill_row(struct mq_jsonl_reader *reader, struct mq_jsonl_line *line)
{
    json_t *json = parse_line(reader, line);
    bool ok = true;
    for (void *at = json_object_iter(json); ok && at; at = json_object_iter_next(json, at)) {
        ok = mq_jsonl_read_cell(reader, line, json_object_iter_key(at), json_object_iter_value(at));
    }
    ok = ok && mq_jsonl_complete_row(reader, line, json);
    json_decref(json);
    return ok;
}

static bool survey_line(struct mq_jsonl_reader *reader, struct mq_jsonl_line *line)
{
    const char *types[MQ_TABLES + 1] = {0};
    for (int table = 0; table < MQ_TABLES; table++) {
        types[table] = mq_table_forms[table].type;
    }
    json_t *json = parse_line(reader, line);
    const char *type = json_string_value(json_object_get(json, "type"));
    int table = json ? mq_suggest_choose(types, type ? type : "", "type", reader->error) : -1;
    line->table = (enum mq_table)MQ_MAX(table, 0);
    line->at = json_number_value(json_object_get(json, "at"));
    char *id = mq_jsonl_id_of(json_object_get(json, "id"));
    line->has_id = id;
    if (id) {
        mq_text_table_add(&reader->text, id, strlen(id));
    }
    free(id);
    json_decref(json);
    return table >= 0;
}

static bool assign_row(struct mq_jsonl_reader *reader, struct mq_jsonl_line *line)
{
    const char *id = line->has_id ? reader->text.items + line->start + line->size + 1 : NULL;
    struct mq_names *ids = &reader->ids[line->table];
    line->row = mq_jsonl_add_row(reader->history, line->table, id);
    if (line->row > MQ_MESSAGES_MAX) {
        return MQ_FAIL(reader->error, "there are more than %d lines of this type", MQ_MESSAGES_MAX);
    }
    if (id && mq_names_find(ids, id)) {
        return MQ_FAIL(reader->error, "another %s line has the id '%s'",
                       mq_table_forms[line->table].type, id);
    }
    /* All lines of the run share a row, to which nothing refers. */
    if (id && line->table != MQ_TABLE_RUN) {
        mq_names_add(ids, id, line->row);
    }
    return true;
}

static int compare_lines(const void *left, const void *right)
{
    const struct mq_jsonl_line *a = left;
    const struct mq_jsonl_line *b = right;
    return a->table != b->table ? MQ_COMPARE(a->table, b->table)
           : a->at != b->at     ? MQ_COMPARE(a->at, b->at)
                                : MQ_COMPARE(a->number, b->number);
}

static bool each_line(struct mq_jsonl_reader *reader, const char *path,
                      bool (*step)(struct mq_jsonl_reader *, struct mq_jsonl_line *))
{
    MQ_EACH(line, reader->lines)
    {
        if (!step(reader, line)) {
            return MQ_FAIL(reader->error, "%s:%zu: %s", path, line->number, reader->error->message);
        }
    }
    return true;
}

/* A broker that was left out would put a client on the wrong side of a link. */
static bool check_network(struct mq_jsonl_reader *reader, const char *path)
{
    const struct mq_history *history = reader->history;
    struct mq_atlas atlas;
    if (!mq_atlas_init(&atlas, history)) {
        return MQ_FAIL(reader->error, "%s: the links join more than %d brokers", path,
                       MQ_SITES_MAX);
    }
    uint32_t astray = mq_atlas_find_astray(&atlas);
    return !astray ||
           MQ_FAIL(reader->error,
                   "%s: '%s' is used at a broker that no link joins to its own; where there are "
                   "links, give each connection and each destination its 'broker'",
                   path, history->destinations.items[astray].name);
}

static bool complete_history(struct mq_jsonl_reader *reader, const char *path)
{
    struct mq_history *history = reader->history;
    MQ_EACH_ROW(row, history->destinations)
    {
        if (history->destinations.items[row].kind == MQ_ADDRESS_NONE) {
            return MQ_FAIL(reader->error,
                           "%s: is '%s' a queue or a topic? Call it queue/NAME or topic/NAME", path,
                           history->destinations.items[row].name);
        }
    }
    if (history->sends.count + history->deliveries.count == 2) {
        return MQ_FAIL(reader->error, "%s has no send and no receive", path);
    }
    if (!check_network(reader, path)) {
        return false;
    }
    history->zero_ns = history->zero_ns ? history->zero_ns : reader->first_ns;
    history->ended_ns =
        MQ_MAX(history->ended_ns == MQ_NEVER ? 0 : history->ended_ns, reader->last_ns);
    history->work_end_ns = history->work_end_ns && history->work_end_ns != MQ_NEVER
                               ? history->work_end_ns
                               : reader->last_ns;
    history->drained_ns =
        history->swept ? MQ_MIN(history->drained_ns, history->ended_ns) : history->drained_ns;
    return true;
}

static bool take_line(struct mq_jsonl_reader *reader, struct mq_slice text, size_t number)
{
    mq_slice_take(&text, MQ_SLICE("\ufeff"));
    if (text.size > LINE_BYTES_MAX) {
        return MQ_FAIL(reader->error, "the line is longer than %d MiB", LINE_BYTES_MAX >> 20);
    }
    if (!mq_slice_trim(text).size) {
        return true;
    }
    size_t start = mq_text_table_add(&reader->text, text.data, text.size);
    MQ_PUSH(reader->lines) =
        (struct mq_jsonl_line){.start = start, .size = text.size, .number = number};
    return survey_line(reader, &MQ_LAST(reader->lines));
}

/* The text is copied, since a pipe cannot be read twice. */
static bool take_lines(struct mq_jsonl_reader *reader, FILE *file, const char *path)
{
    struct mq_buffer line = {0};
    size_t number = 0;
    bool ok = true;
    for (int byte = 0; ok && byte != EOF; number++) {
        line.size = 0;
        while ((byte = getc_unlocked(file)) != EOF && byte != '\n' &&
               line.size <= LINE_BYTES_MAX + 3) {
            mq_buffer_add_byte(&line, (char)byte);
        }
        ok = ferror(file) ? MQ_FAIL(reader->error, "cannot read %s: %s", path, strerror(errno))
                          : take_line(reader, mq_buffer_slice(&line), number + 1) ||
                                MQ_FAIL(reader->error, "%s:%zu: %s", path, number + 1,
                                        reader->error->message);
    }
    mq_buffer_fini(&line);
    return ok;
}

bool mq_history_load(struct mq_history *history, const char *path, struct mq_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return MQ_FAIL(error, "cannot read %s: %s", path, strerror(errno));
    }
    struct mq_jsonl_reader reader = {.history = history, .first_ns = MQ_NEVER, .error = error};
    bool ok = take_lines(&reader, file, path);
    fclose(file);
    MQ_SORT(reader.lines, compare_lines);
    ok = ok && each_line(&reader, path, assign_row) && each_line(&reader, path, fill_row) &&
         complete_history(&reader, path);
    history->send_names = reader.ids[MQ_TABLE_SEND];
    for (int table = 0; table < MQ_TABLES; table++) {
        if (table != MQ_TABLE_SEND) {
            mq_names_fini(&reader.ids[table]);
        }
    }
    mq_map_clear(&reader.sending_connections);
    MQ_RELEASE(reader.lines);
    MQ_RELEASE(reader.text);
    return ok;
}
