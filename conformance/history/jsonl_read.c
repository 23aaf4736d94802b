/* The first pass sorts the lines by table and time, and gives each id its row. The second parses
 * each line again and fills the row in, so that only one line is ever held as JSON. */
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "broker/base/property.h"
#include "broker/base/suggest.h"
#include "broker/selector/selector.h"
#include "conformance/history/atlas.h"
#include "conformance/history/columns.h"
#include "conformance/history/jsonl.h"
#include "conformance/history/limit.h"

#define SECONDS_MAX 4e9
#define UNSET INT64_MIN

enum { LINE_BYTES_MAX = 64 << 20 };

struct line {
    size_t start, size; /* in the reader's text, where its id follows if it has one */
    size_t number;
    double at;
    enum mq_table table;
    uint32_t row;
    bool has_id;
};

struct named_row {
    struct mq_map_node in_map;
    uint32_t row;
};

struct reader {
    struct mq_history *history;
    mq_text_table text;
    MQ_TABLE(struct line) lines;
    struct mq_names ids[MQ_TABLES];
    struct mq_map sending_connections; /* by client, for sends that name none */
    int64_t first_ns, last_ns;
    struct mq_error *error;
};

/* Ids are text or whole numbers. The caller frees it; NULL for anything else. */
static char *id_of(const json_t *value)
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

/* Adds a row with the defaults of a line that says as little as it can. */
static uint32_t add_row(struct mq_history *history, enum mq_table table, const char *id)
{
    switch (table) {
    case MQ_TABLE_CLIENT: {
        struct mq_past_client client = {.name = mq_format("%s", id ? id : "?"),
                                        .team = (uint32_t)history->clients.count};
        return MQ_RECORD(history->clients, client);
    }
    case MQ_TABLE_DESTINATION: {
        struct mq_slice name = mq_slice_of(id ? id : "?");
        struct mq_past_destination destination = {.name = mq_slice_copy(name)};
        mq_slice_take(&name, MQ_SLICE("/"));
        destination.kind = mq_slice_take(&name, MQ_SLICE("topic"))   ? MQ_ADDRESS_TOPIC
                           : mq_slice_take(&name, MQ_SLICE("queue")) ? MQ_ADDRESS_QUEUE
                                                                     : MQ_ADDRESS_NONE;
        return MQ_RECORD(history->destinations, destination);
    }
    case MQ_TABLE_CONNECTION:
        return MQ_RECORD(history->connections,
                         ((struct mq_past_connection){.closed_ns = MQ_NEVER}));
    case MQ_TABLE_SUBSCRIPTION:
        return MQ_RECORD(history->subscriptions,
                         ((struct mq_past_subscription){.prefetch = UINT32_MAX,
                                                        .started_ns = MQ_NEVER,
                                                        .confirmed_ns = MQ_NEVER,
                                                        .leave_started_ns = MQ_NEVER,
                                                        .leave_confirmed_ns = MQ_NEVER}));
    case MQ_TABLE_TRANSACTION:
        return MQ_RECORD(history->transactions,
                         ((struct mq_past_transaction){.commit_ns = MQ_NEVER}));
    case MQ_TABLE_SEND:
        return MQ_RECORD(history->sends, ((struct mq_past_send){.scheduled_ns = UNSET,
                                                                .started_ns = MQ_NEVER,
                                                                .answered_ns = UNSET,
                                                                .expires_ns = MQ_NEVER,
                                                                .priority = 4,
                                                                .outcome = MQ_OK,
                                                                .persistent = true}));
    case MQ_TABLE_DELIVERY:
        return MQ_RECORD(history->deliveries, ((struct mq_past_delivery){.received_ns = MQ_NEVER,
                                                                         .handed_ns = UNSET,
                                                                         .settled_ns = UNSET,
                                                                         .answered_ns = UNSET,
                                                                         .settlement = MQ_ACKED,
                                                                         .outcome = MQ_UNASKED}));
    case MQ_TABLE_OUTAGE:
        return MQ_RECORD(history->outages,
                         ((struct mq_past_outage){.started_ns = MQ_NEVER, .ended_ns = MQ_NEVER}));
    case MQ_TABLE_LINK:
        return MQ_RECORD(history->links, (struct mq_past_link){0});
    case MQ_TABLE_DISRUPTION:
        return MQ_RECORD(history->disruptions,
                         ((struct mq_past_outage){.started_ns = MQ_NEVER, .ended_ns = MQ_NEVER}));
    default:
        return 1;
    }
}

/* Clients and destinations appear on first mention. A send that nobody logged is row 0. */
static bool read_row(struct reader *reader, enum mq_table table, const char *key,
                     const json_t *value, int64_t *row)
{
    char *id = id_of(value);
    if (!id) {
        return MQ_FAIL(reader->error, "'%s' must be an id: text or a whole number", key);
    }
    *row = mq_names_find(&reader->ids[table], id);
    if (!*row && table <= MQ_TABLE_DESTINATION) {
        *row = add_row(reader->history, table, id);
        mq_names_add(&reader->ids[table], id, (uint32_t)*row);
    }
    bool ok = *row || strcmp(key, "send") == 0 ||
              MQ_FAIL(reader->error, "no %s line has the id '%s'", mq_table_forms[table].type, id);
    free(id);
    return ok;
}

static bool read_properties(struct reader *reader, json_t *object, int64_t *row)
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

static bool read_time(struct reader *reader, const char *key, const json_t *value, int64_t *time_ns)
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
static bool read_number(struct reader *reader, const struct mq_column *column, json_t *value,
                        int64_t *number)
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
        return read_row(reader, column->table, column->key, value, number);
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

static bool read_text(struct reader *reader, const struct line *line, const char *key,
                      const json_t *value)
{
    struct mq_history *history = reader->history;
    if (!json_is_string(value)) {
        return json_is_null(value) || MQ_FAIL(reader->error, "'%s' must be text", key);
    }
    if (line->table != MQ_TABLE_SUBSCRIPTION) {
        char **name = line->table == MQ_TABLE_CLIENT ? &history->clients.items[line->row].name
                                                     : &history->destinations.items[line->row].name;
        free(*name);
        *name = id_of(value);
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

static bool read_cell(struct reader *reader, const struct line *line, const char *key,
                      json_t *value)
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

/* A line may name its client in place of a connection. Each subscription then has one of its own,
 * and a client's sends and transactions share one. */
static bool imply_connection(struct reader *reader, const json_t *json, bool own,
                             uint32_t *connection)
{
    int64_t client = 0;
    if (*connection) {
        return true;
    }
    if (!json_object_get(json, "client")) {
        return MQ_FAIL(reader->error, "'client' or 'connection' is missing");
    }
    if (!read_row(reader, MQ_TABLE_CLIENT, "client", json_object_get(json, "client"), &client)) {
        return false;
    }
    struct named_row *shared =
        own ? &(struct named_row){0}
            : mq_map_obtain(&reader->sending_connections, MQ_KEY(client), sizeof *shared);
    if (!shared->row) {
        shared->row = add_row(reader->history, MQ_TABLE_CONNECTION, NULL);
        MQ_LAST(reader->history->connections).client = (uint32_t)client;
    }
    *connection = shared->row;
    return true;
}

static void note_alive(struct reader *reader, uint32_t connection, int64_t started_ns)
{
    int64_t *answered_ns = &reader->history->connections.items[connection].answered_ns;
    *answered_ns = MQ_MAX(*answered_ns, started_ns);
}

static int64_t or_else(int64_t time_ns, int64_t otherwise_ns)
{
    return time_ns == UNSET ? otherwise_ns : time_ns;
}

static bool complete_send(struct reader *reader, const json_t *json, uint32_t row)
{
    struct mq_history *history = reader->history;
    struct mq_past_send *send = &history->sends.items[row];
    send->message = send->message ? send->message : row;
    const struct mq_past_send *first = &history->sends.items[send->message];
    if (send->started_ns == MQ_NEVER || !send->destination || send->delay_ns == MQ_NEVER) {
        return MQ_FAIL(reader->error, "a send needs 'at' and 'to'");
    }
    if (send->message > row || first->message != send->message ||
        first->destination != send->destination) {
        return MQ_FAIL(reader->error,
                       "'message' must name an earlier first attempt to the same destination");
    }
    send->origin = send->origin ? send->origin : send->message;
    send->scheduled_ns = MQ_MIN(or_else(send->scheduled_ns, send->started_ns), send->started_ns);
    send->answered_ns = or_else(send->answered_ns, send->started_ns);
    return imply_connection(reader, json, false, &send->connection);
}

static bool complete_delivery(struct reader *reader, const json_t *json,
                              struct mq_past_delivery *delivery)
{
    const struct mq_history *history = reader->history;
    if (delivery->received_ns == MQ_NEVER || !delivery->subscription ||
        !json_object_get(json, "send")) {
        return MQ_FAIL(reader->error, "a receive needs 'at', 'subscription' and 'send'");
    }
    const struct mq_past_subscription *subscription =
        &history->subscriptions.items[delivery->subscription];
    delivery->floor_ns =
        json_object_get(json, "written_after") ? delivery->floor_ns : subscription->started_ns;
    delivery->handed_ns = or_else(delivery->handed_ns, delivery->received_ns);
    delivery->settled_ns = or_else(delivery->settled_ns, delivery->received_ns);
    delivery->answered_ns = or_else(delivery->answered_ns, delivery->settled_ns);
    if (!json_object_get(json, "digest")) {
        delivery->digest = history->sends.items[delivery->send].digest;
    }
    if (delivery->outcome == MQ_OK && delivery->settled_ns != MQ_NEVER) {
        note_alive(reader, subscription->connection, delivery->settled_ns);
    }
    return true;
}

static bool complete_subscription(struct reader *reader, const json_t *json, uint32_t row)
{
    struct mq_past_subscription *subscription = &reader->history->subscriptions.items[row];
    if (subscription->started_ns == MQ_NEVER || !subscription->destination) {
        return MQ_FAIL(reader->error, "a subscribe needs 'at' and 'from'");
    }
    const struct mq_past_subscription *first =
        &reader->history->subscriptions.items[subscription->durable];
    if (subscription->durable &&
        (subscription->durable > row || first->durable != subscription->durable ||
         first->destination != subscription->destination ||
         reader->history->destinations.items[first->destination].kind != MQ_ADDRESS_TOPIC)) {
        return MQ_FAIL(
            reader->error,
            "'durable' must be the id of the first subscribe to this topic under that name");
    }
    return imply_connection(reader, json, true, &subscription->connection);
}

static bool complete_connection(struct reader *reader, const json_t *json,
                                struct mq_past_connection *connection)
{
    connection->store = json_object_get(json, "store") ? connection->store : connection->broker;
    return connection->client || MQ_FAIL(reader->error, "a connection needs 'client'");
}

static bool complete_row(struct reader *reader, const struct line *line, const json_t *json)
{
    struct mq_history *history = reader->history;
    const json_t *version = json_object_get(json, "version");
    switch (line->table) {
    case MQ_TABLE_RUN:
        return ((!version || json_integer_value(version) == MQ_HISTORY_VERSION) &&
                history->claims.clock_error_ns != MQ_NEVER && history->zero_ns != MQ_NEVER) ||
               MQ_FAIL(reader->error,
                       "this mqlab reads histories of version %d, whose 'began' and 'clock_error' "
                       "are numbers",
                       MQ_HISTORY_VERSION);
    case MQ_TABLE_CONNECTION:
        return complete_connection(reader, json, &history->connections.items[line->row]);
    case MQ_TABLE_SUBSCRIPTION:
        return complete_subscription(reader, json, line->row);
    case MQ_TABLE_TRANSACTION:
        return imply_connection(reader, json, false,
                                &history->transactions.items[line->row].connection);
    case MQ_TABLE_SEND:
        return complete_send(reader, json, line->row);
    case MQ_TABLE_DELIVERY:
        return complete_delivery(reader, json, &history->deliveries.items[line->row]);
    case MQ_TABLE_OUTAGE:
        return history->outages.items[line->row].started_ns != MQ_NEVER ||
               MQ_FAIL(reader->error, "an outage needs 'at'");
    case MQ_TABLE_LINK:
        return (json_object_get(json, "from") && json_object_get(json, "to")) ||
               MQ_FAIL(reader->error, "a link needs 'from' and 'to'");
    case MQ_TABLE_DISRUPTION:
        return history->disruptions.items[line->row].started_ns != MQ_NEVER ||
               MQ_FAIL(reader->error, "a disruption needs 'at'");
    default:
        return true;
    }
}

static json_t *parse_line(const struct reader *reader, const struct line *line)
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

static bool fill_row(struct reader *reader, struct line *line)
{
    json_t *json = parse_line(reader, line);
    bool ok = true;
    for (void *at = json_object_iter(json); ok && at; at = json_object_iter_next(json, at)) {
        ok = read_cell(reader, line, json_object_iter_key(at), json_object_iter_value(at));
    }
    ok = ok && complete_row(reader, line, json);
    json_decref(json);
    return ok;
}

static bool survey_line(struct reader *reader, struct line *line)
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
    char *id = id_of(json_object_get(json, "id"));
    line->has_id = id;
    if (id) {
        mq_text_table_add(&reader->text, id, strlen(id));
    }
    free(id);
    json_decref(json);
    return table >= 0;
}

static bool assign_row(struct reader *reader, struct line *line)
{
    const char *id = line->has_id ? reader->text.items + line->start + line->size + 1 : NULL;
    struct mq_names *ids = &reader->ids[line->table];
    line->row = add_row(reader->history, line->table, id);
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
    const struct line *a = left;
    const struct line *b = right;
    return a->table != b->table ? MQ_COMPARE(a->table, b->table)
           : a->at != b->at     ? MQ_COMPARE(a->at, b->at)
                                : MQ_COMPARE(a->number, b->number);
}

static bool each_line(struct reader *reader, const char *path,
                      bool (*step)(struct reader *, struct line *))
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
static bool check_network(struct reader *reader, const char *path)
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

static bool complete_history(struct reader *reader, const char *path)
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

static bool take_line(struct reader *reader, struct mq_slice text, size_t number)
{
    mq_slice_take(&text, MQ_SLICE("\ufeff"));
    if (text.size > LINE_BYTES_MAX) {
        return MQ_FAIL(reader->error, "the line is longer than %d MiB", LINE_BYTES_MAX >> 20);
    }
    if (!mq_slice_trim(text).size) {
        return true;
    }
    size_t start = mq_text_table_add(&reader->text, text.data, text.size);
    MQ_PUSH(reader->lines) = (struct line){.start = start, .size = text.size, .number = number};
    return survey_line(reader, &MQ_LAST(reader->lines));
}

/* The text is copied, since a pipe cannot be read twice. */
static bool take_lines(struct reader *reader, FILE *file, const char *path)
{
    struct mq_buffer line = {0};
    size_t number = 0;
    bool ok = true;
    for (int byte = 0; ok && byte != EOF; number++) {
        line.size = 0;
        while ((byte = getc_unlocked(file)) != EOF && byte != '\n' &&
               line.size <= LINE_BYTES_MAX + 3) {
            *(char *)mq_buffer_extend(&line, 1) = (char)byte;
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
    struct reader reader = {.history = history, .first_ns = MQ_NEVER, .error = error};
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
