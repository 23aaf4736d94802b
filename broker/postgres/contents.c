#include "broker/postgres/contents.h"

#include <inttypes.h>

#include "broker/wire/big_endian.h"

enum { PAGE_ROWS = 4096, NOTE_BYTES = 4 + 8 + 1 };
enum { ID, PLACE, HOLDER_COUNT, KIND, HOLDERS, PAYLOAD, NOTES, HAS_BULK };

static const char page[] =
    "SELECT id, place, holder_count, kind, holders, payload,"
    "  (SELECT string_agg(int4send(holder) || int8send(deliveries) || boolsend(released), '')"
    "   FROM mq_notes WHERE record = r.id),"
    "  (SELECT true FROM mq_bulks b WHERE r.place > 0 AND b.id = r.id)"
    " FROM mq_records r WHERE id > %" PRIu64 " ORDER BY id LIMIT %d";

static bool apply_notes(struct mq_record *record, struct mq_slice notes)
{
    for (; notes.size >= NOTE_BYTES; notes = mq_slice_from(notes, NOTE_BYTES)) {
        uint64_t index = mq_big_endian_get(notes.data, 4);
        if (index >= record->holder_count) {
            return false;
        }
        struct mq_holder *holder = &mq_pg_record_holders(record)[index];
        holder->deliveries = (uint32_t)mq_big_endian_get(notes.data + 4, 8);
        holder->released = notes.data[NOTE_BYTES - 1] != 0;
    }
    for (uint32_t i = 0; record->holders && i < record->holder_count; i++) {
        record->live_count -= record->holders[i].released != 0;
    }
    return record->live_count > 0;
}

static bool take_row(struct mq_pg_contents *contents, const struct mq_pg_tenure *tenure, int row)
{
    const struct mq_pg_session *session = &tenure->session;
    uint64_t id = mq_pg_number(session, row, ID);
    uint64_t order = mq_pg_number(session, row, PLACE);
    uint64_t count = mq_pg_number(session, row, HOLDER_COUNT);
    struct mq_slice holders = mq_pg_bytes(session, row, HOLDERS);
    struct mq_slice payload = mq_pg_bytes(session, row, PAYLOAD);
    struct mq_slice notes = mq_pg_bytes(session, row, NOTES);
    bool has_holders = holders.size == count * sizeof(struct mq_holder) || (order && !holders.size);
    if (!has_holders || count > INT32_MAX || id >= tenure->head.next_id ||
        (order && !mq_pg_number(session, row, HAS_BULK))) {
        return false;
    }
    struct mq_pg_record *made = mq_pg_record_new(
        &contents->records, id, (uint8_t)mq_pg_number(session, row, KIND), (uint32_t)count, order);
    made->has_notes = notes.size;
    made->record.crashed = id < tenure->head.crashed_below_id;
    if (holders.size) {
        memcpy(mq_pg_record_holders(&made->record), holders.data, holders.size);
    }
    MQ_PUSH(contents->found) = (struct mq_pg_found){made, contents->payloads.size, payload.size};
    mq_buffer_add_slice(&contents->payloads, payload);
    return apply_notes(&made->record, notes);
}

static int compare_places(const void *left, const void *right)
{
    const struct mq_pg_record *a = ((const struct mq_pg_found *)left)->record;
    const struct mq_pg_record *b = ((const struct mq_pg_found *)right)->record;
    uint64_t place_a = a->order ? a->order : a->record.id;
    uint64_t place_b = b->order ? b->order : b->record.id;
    return place_a != place_b ? MQ_COMPARE(place_a, place_b)
                              : MQ_COMPARE(a->record.id, b->record.id);
}

bool mq_pg_contents_load(struct mq_pg_contents *contents, struct mq_pg_tenure *tenure)
{
    struct mq_pg_session *session = &tenure->session;
    if (!tenure->head.sealed) {
        tenure->head.crashed_below_id = tenure->head.next_id;
    }
    uint64_t last_id = 0;
    for (int count = PAGE_ROWS; count == PAGE_ROWS;) {
        if ((last_id && !mq_pg_tenure_renew(tenure)) ||
            !mq_pg_query(session, page, last_id, PAGE_ROWS)) {
            return false;
        }
        count = mq_pg_row_count(session);
        for (int row = 0; row < count; row++) {
            last_id = mq_pg_number(session, row, ID);
            if (!take_row(contents, tenure, row)) {
                return MQ_PG_REFUSE(session, "%s is damaged: record %" PRIu64 " is not whole",
                                    session->database->shown, last_id);
            }
        }
    }
    MQ_SORT(contents->found, compare_places);
    return mq_pg_execute(session, "BEGIN") && mq_pg_tenure_renew(tenure) &&
           mq_pg_execute(session, "DELETE FROM mq_bulks b WHERE (SELECT id FROM mq_records r"
                                  " WHERE r.id = b.id) IS NULL; COMMIT");
}

void mq_pg_contents_fini(struct mq_pg_contents *contents)
{
    mq_pg_records_free(&contents->records);
    mq_buffer_fini(&contents->payloads);
    MQ_RELEASE(contents->found);
}
