#include "broker/postgres/batch.h"

#include "broker/base/hash.h"
#include "broker/wire/big_endian.h"

/* The server takes no value of 1 GB, so a statement that has this much gets a successor. */
enum { ROWS_BYTES = 16 << 20 };
enum { BYTEA_OID = 17, BIGINT_OID = 20, ARRAY_COUNT_OFFSET = 12 };

enum { FENCE_NUMBERS = 6 };

static const int binary[FENCE_NUMBERS + 1] = {1, 1, 1, 1, 1, 1, 1};

/* A miss divides by zero, which ends the transaction. The row stays locked until the commit, so no
 * new epoch can begin in between.
 *
 * The row is found by its address, because any long transaction in the database, such as a backup,
 * keeps all its old versions, and a search would get slower with each commit. The address is given
 * as a range since only that kind of scan also clears the page of the versions that nobody needs.
 */
static const char fence[] =
    "PREPARE fence (bigint, bigint, bigint, bigint, bigint, bigint, tid) AS WITH moved AS"
    " (UPDATE mq_store SET commits = $3 + 1, next_id = $4, crashed_below_id = $5, sealed = $6 > 0"
    "  WHERE ctid >= $7 AND ctid <= $7 AND epoch = $1 AND token = $2 AND commits = $3"
    "  RETURNING ctid) SELECT max(ctid), 1 / count(*) FROM moved";

static const struct statement {
    const char *name, *text;
    int column_count;
} statements[MQ_PG_CHANGES] = {
    [MQ_PG_ADD_BULK] = {"add_bulk",
                        "(bigint[], bigint[], bytea[]) AS"
                        " INSERT INTO mq_bulks SELECT unnest($1), unnest($2), unnest($3)",
                        3},
    [MQ_PG_ADD_RECORD] = {"add_record",
                          "(bigint[], bigint[], bigint[], bigint[], bytea[], bytea[]) AS"
                          " INSERT INTO mq_records SELECT unnest($1), unnest($2), unnest($3),"
                          " unnest($4), unnest($5), unnest($6)",
                          6},
    [MQ_PG_ADD_NOTE] = {"add_note",
                        "(bigint[], bigint[], bigint[], bigint[]) AS INSERT INTO mq_notes"
                        " SELECT DISTINCT unnest($1), unnest($2), unnest($3), unnest($4) > 0"
                        " ON CONFLICT (record, holder) DO UPDATE"
                        " SET deliveries = excluded.deliveries, released = excluded.released",
                        4},
    [MQ_PG_DROP_RECORD] = {"drop_record",
                           "(bigint[]) AS DELETE FROM mq_records WHERE id = ANY ($1)", 1},
    [MQ_PG_DROP_NOTES] = {"drop_notes",
                          "(bigint[]) AS DELETE FROM mq_notes WHERE record = ANY ($1)", 1},
    [MQ_PG_DROP_BULK] = {"drop_bulk", "(bigint[]) AS DELETE FROM mq_bulks WHERE id = ANY ($1)", 1},
};

/* An array is its dimensions, whether it has NULLs, its type, its length and its first index; and
 * then each element behind its size. */
static void begin_array(struct mq_buffer *column, uint32_t type)
{
    const uint32_t words[] = {1, 0, type, 0, 1};
    for (size_t i = 0; i < MQ_COUNT(words); i++) {
        mq_big_endian_add(column, words[i], 4);
    }
}

static void add_row(struct mq_pg_batch *batch, enum mq_pg_change change, const uint64_t *numbers,
                    int number_count, const struct mq_slice *bytes, int bytes_count)
{
    if (!batch->rows[change].count || MQ_LAST(batch->rows[change]).size_bytes >= ROWS_BYTES) {
        MQ_PUSH(batch->rows[change]) = (struct mq_pg_rows){0};
    }
    struct mq_pg_rows *rows = &MQ_LAST(batch->rows[change]);
    for (int i = 0; i < number_count + bytes_count; i++) {
        struct mq_buffer *column = &rows->columns[i];
        bool is_number = i < number_count;
        uint64_t number = is_number ? htobe64(numbers[i]) : 0;
        struct mq_slice value = is_number ? (struct mq_slice){(const char *)&number, sizeof number}
                                          : bytes[i - number_count];
        if (rows->count == 0) {
            begin_array(column, is_number ? BIGINT_OID : BYTEA_OID);
        }
        mq_big_endian_add(column, value.size, 4);
        mq_buffer_add_slice(column, value);
        rows->size_bytes += 4 + value.size;
        batch->size_bytes += 4 + value.size;
    }
    rows->count++;
}

void mq_pg_batch_add_bulk(struct mq_pg_batch *batch, uint64_t id, struct mq_slice bytes)
{
    add_row(batch, MQ_PG_ADD_BULK, (uint64_t[]){id, XXH3_64bits(bytes.data, bytes.size)}, 2, &bytes,
            1);
}

void mq_pg_batch_add_record(struct mq_pg_batch *batch, const struct mq_pg_record *record,
                            struct mq_slice payload)
{
    const struct mq_record *plain = &record->record;
    struct mq_slice holders = {(const char *)plain->holders,
                               plain->holders ? plain->holder_count * sizeof *plain->holders : 0};
    add_row(batch, MQ_PG_ADD_RECORD,
            (uint64_t[]){plain->id, record->order, plain->holder_count, plain->kind}, 4,
            (struct mq_slice[]){holders, payload}, 2);
}

void mq_pg_batch_add_note(struct mq_pg_batch *batch, const struct mq_record *record,
                          uint32_t holder)
{
    const struct mq_holder *state = &record->holders[holder];
    add_row(batch, MQ_PG_ADD_NOTE,
            (uint64_t[]){record->id, holder, state->deliveries, state->released}, 4, NULL, 0);
}

void mq_pg_batch_drop(struct mq_pg_batch *batch, enum mq_pg_change change, uint64_t id)
{
    add_row(batch, change, &id, 1, NULL, 0);
}

void mq_pg_batch_note_head(struct mq_pg_session *session, const PGresult *result)
{
    const struct mq_libpq *pq = &session->database->pq;
    if (pq->ntuples(result) == 1 && pq->getlength(result, 0, 0) == sizeof session->head_address) {
        memcpy(session->head_address, pq->getvalue(result, 0, 0), sizeof session->head_address);
    }
}

bool mq_pg_batch_prepare(struct mq_pg_session *session)
{
    if (!mq_pg_query(session, "SELECT ctid FROM mq_store")) {
        return false;
    }
    mq_pg_batch_note_head(session, session->rows);
    struct mq_buffer text = {0};
    for (const struct statement *each = statements; each < statements + MQ_PG_CHANGES; each++) {
        mq_buffer_printf(&text, "; PREPARE %s %s", each->name, each->text);
    }
    bool ok = mq_pg_execute(session, "%s%s", fence, mq_buffer_text(&text));
    mq_buffer_fini(&text);
    MQ_ASSERT(!ok || session->database->pq.enterPipelineMode(session->connection));
    return ok;
}

static bool send_fence(struct mq_pg_session *session, const struct mq_pg_head *head)
{
    uint64_t numbers[FENCE_NUMBERS] = {
        head->epoch, head->token, head->commits, head->next_id, head->crashed_below_id,
        head->sealed};
    const char *values[] = {[FENCE_NUMBERS] = session->head_address};
    int sizes[] = {[FENCE_NUMBERS] = sizeof session->head_address};
    for (int i = 0; i < FENCE_NUMBERS; i++) {
        numbers[i] = htobe64(numbers[i]);
        values[i] = (const char *)&numbers[i];
        sizes[i] = sizeof numbers[i];
    }
    return session->database->pq.sendQueryPrepared(session->connection, "fence", MQ_COUNT(values),
                                                   values, sizes, binary, 1);
}

static bool send_rows(struct mq_pg_session *session, const struct statement *statement,
                      struct mq_pg_rows *rows)
{
    const char *values[MQ_PG_COLUMNS_MAX];
    int sizes[MQ_PG_COLUMNS_MAX];
    for (int i = 0; i < statement->column_count; i++) {
        mq_big_endian_set(rows->columns[i].data + ARRAY_COUNT_OFFSET, rows->count, 4);
        values[i] = rows->columns[i].data;
        sizes[i] = (int)rows->columns[i].size;
    }
    return session->database->pq.sendQueryPrepared(
        session->connection, statement->name, statement->column_count, values, sizes, binary, 1);
}

bool mq_pg_batch_send(struct mq_pg_batch *batch, struct mq_pg_session *session,
                      const struct mq_pg_head *head)
{
    bool ok = send_fence(session, head);
    for (int change = 0; change < MQ_PG_CHANGES; change++) {
        MQ_EACH(rows, batch->rows[change])
        {
            ok = ok && (!rows->count || send_rows(session, &statements[change], rows));
        }
    }
    return (ok && session->database->pq.pipelineSync(session->connection)) ||
           mq_pg_note_failure(session, NULL);
}

static void drop_last_rows(struct mq_pg_batch *batch, int change)
{
    for (int i = 0; i < MQ_PG_COLUMNS_MAX; i++) {
        mq_buffer_fini(&MQ_LAST(batch->rows[change]).columns[i]);
    }
    batch->rows[change].count--;
}

/* The first rows of each kind keep their memory. */
void mq_pg_batch_clear(struct mq_pg_batch *batch)
{
    for (int change = 0; change < MQ_PG_CHANGES; change++) {
        while (batch->rows[change].count > 1) {
            drop_last_rows(batch, change);
        }
        MQ_EACH(rows, batch->rows[change])
        {
            for (int i = 0; rows->count && i < statements[change].column_count; i++) {
                mq_buffer_consume(&rows->columns[i], rows->columns[i].size);
            }
            rows->count = rows->size_bytes = 0;
        }
    }
    batch->size_bytes = 0;
}

void mq_pg_batch_fini(struct mq_pg_batch *batch)
{
    for (int change = 0; change < MQ_PG_CHANGES; change++) {
        while (batch->rows[change].count) {
            drop_last_rows(batch, change);
        }
        MQ_RELEASE(batch->rows[change]);
    }
}
