/* store.h's calls, as changes to the batch that is filling. */
#include <inttypes.h>

#include "broker/base/hash.h"
#include "broker/postgres/committer.h"

static struct mq_pg_store *self_of(struct mq_store *store)
{
    return MQ_OWNER(store, struct mq_pg_store, store);
}

static void hasten(struct mq_store *store, uint64_t position)
{
    if (position == store->position) {
        mq_pg_committer_hasten(self_of(store));
    }
}

static struct mq_record *add(struct mq_pg_store *self, struct mq_pg_record *made,
                             struct mq_slice payload)
{
    mq_pg_batch_add_record(&self->filling, made, payload);
    mq_pg_committer_note_change(self);
    return &made->record;
}

static struct mq_record *put(struct mq_store *store, uint8_t kind, struct mq_slice payload,
                             const uint64_t *holder_ids, uint32_t holder_count)
{
    struct mq_pg_store *self = self_of(store);
    struct mq_pg_record *made =
        mq_pg_record_new(&self->records, self->head.next_id++, kind, holder_count, 0);
    for (uint32_t i = 0; i < holder_count; i++) {
        made->holders[i].id = holder_ids[i];
    }
    return add(self, made, payload);
}

static struct mq_stowing *stow(struct mq_store *store, struct mq_buffer *bytes, uint64_t order)
{
    struct mq_pg_store *self = self_of(store);
    struct mq_stowing *stowing = mq_alloc(sizeof *stowing);
    uint64_t id = self->head.next_id++;
    *stowing =
        (struct mq_stowing){.id = id, .order = order ? order : id, .size_bytes = bytes->size};
    mq_list_append(&self->stowings, &stowing->link);
    mq_pg_batch_add_bulk(&self->filling, id, mq_buffer_slice(bytes));
    mq_buffer_consume(bytes, bytes->size);
    mq_pg_committer_note_change(self);
    mq_pg_committer_hasten(self);
    return stowing;
}

static struct mq_record *put_stowed(struct mq_store *store, struct mq_stowing *stowing,
                                    uint8_t kind, struct mq_slice payload, uint32_t holder_count)
{
    struct mq_pg_store *self = self_of(store);
    stowing->kept = true;
    return add(self,
               mq_pg_record_new(&self->records, stowing->id, kind, holder_count, stowing->order),
               payload);
}

static struct mq_record *adopt(struct mq_store *store, const struct mq_record *record,
                               uint64_t order, struct mq_slice payload, struct mq_buffer *bulk)
{
    struct mq_pg_store *self = self_of(store);
    struct mq_pg_record *made =
        mq_pg_record_new(&self->records, record->id, record->kind, record->holder_count, order);
    made->record.live_count = record->live_count;
    if (record->holders) {
        memcpy(mq_pg_record_holders(&made->record), record->holders,
               record->holder_count * sizeof *record->holders);
    }
    if (record->is_stowed) {
        mq_pg_batch_add_bulk(&self->filling, record->id, mq_buffer_slice(bulk));
        mq_buffer_consume(bulk, bulk->size);
    }
    self->head.next_id = MQ_MAX(self->head.next_id, record->id + 1);
    if (record->crashed) {
        self->head.crashed_below_id = MQ_MAX(self->head.crashed_below_id, record->id + 1);
    }
    return add(self, made, payload);
}

static uint64_t order_of(const struct mq_record *record)
{
    return mq_pg_record_of(record)->order;
}

/* The core cannot go on without the bytes, so this waits for the server while the lease lasts. */
static bool read_bulk(struct mq_pg_store *self, uint64_t id)
{
    struct mq_pg_session *reader = &self->reader;
    for (;; uv_sleep(MQ_PG_RETRY_NS / MQ_MS)) {
        mq_native_tick(self->postgres->env->native);
        reader->patience_ns = self->expires_ns - mq_env_now_ns(self->env);
        if (reader->patience_ns <= 0) {
            return MQ_FAIL(&reader->error, "the lease ran out while reading from %s",
                           reader->database->shown);
        }
        if (mq_pg_session_open(reader) && mq_pg_query(reader,
                                                      "SELECT token, checksum, bytes FROM mq_store"
                                                      " LEFT JOIN mq_bulks ON id = %" PRIu64,
                                                      id)) {
            return true;
        }
        if (reader->is_hopeless) {
            return false;
        }
    }
}

static bool fetch(struct mq_store *store, const struct mq_record *record, struct mq_buffer *bytes)
{
    struct mq_pg_store *self = self_of(store);
    struct mq_pg_session *reader = &self->reader;
    const char *shown = reader->database->shown;
    bool ok = !self->halted && read_bulk(self, record->id);
    if (ok && (mq_pg_row_count(reader) != 1 || mq_pg_number(reader, 0, 0) != self->head.token)) {
        ok = MQ_FAIL(&reader->error, "another broker has taken over %s", shown);
    }
    struct mq_slice bulk = ok ? mq_pg_bytes(reader, 0, 2) : (struct mq_slice){0};
    if (ok && (XXH3_64bits(bulk.data, bulk.size) != mq_pg_number(reader, 0, 1) ||
               (store->makes_sense && !store->makes_sense(record, bulk)))) {
        ok = MQ_PG_REFUSE(reader, "%s is damaged: bulk %" PRIu64 " is missing or has changed",
                          shown, record->id);
    }
    if (!ok) {
        mq_pg_committer_halt(self, !reader->is_hopeless, &reader->error);
        return false;
    }
    bytes->size = 0;
    mq_buffer_add_slice(bytes, bulk);
    return true;
}

static void discard(struct mq_store *store, struct mq_record *record)
{
    struct mq_pg_store *self = self_of(store);
    mq_pg_batch_drop(&self->filling, MQ_PG_DROP_RECORD, record->id);
    if (mq_pg_record_of(record)->has_notes) {
        mq_pg_batch_drop(&self->filling, MQ_PG_DROP_NOTES, record->id);
    }
    if (record->is_stowed) {
        mq_pg_batch_drop(&self->filling, MQ_PG_DROP_BULK, record->id);
    }
    record->live_count = 0;
    mq_list_append(&self->dead, &mq_pg_record_of(record)->link);
    mq_pg_committer_note_change(self);
}

static void note(struct mq_pg_store *self, struct mq_record *record, uint32_t holder)
{
    MQ_PUSH(self->notes) = (struct mq_pg_note){record, holder};
    mq_pg_committer_note_change(self);
}

static void release(struct mq_store *store, struct mq_record *record, uint32_t holder)
{
    MQ_ASSERT(!mq_pg_record_holders(record)[holder].released);
    record->holders[holder].released = true;
    if (--record->live_count == 0) {
        discard(store, record);
    } else {
        note(self_of(store), record, holder);
    }
}

static void note_deliveries(struct mq_store *store, struct mq_record *record, uint32_t holder,
                            uint32_t deliveries)
{
    mq_pg_record_holders(record)[holder].deliveries = deliveries;
    note(self_of(store), record, holder);
}

static void close_store(struct mq_store *store)
{
    struct mq_pg_store *self = self_of(store);
    self->closing = true;
    mq_timer_defer_late(&self->advance);
}

static void free_store(struct mq_store *store)
{
    struct mq_pg_store *self = self_of(store);
    mq_pg_committer_fini(self);
    mq_pg_session_close(&self->reader);
    mq_pg_records_free(&self->records);
    free(self);
}

struct mq_store *mq_postgres_open(void *postgres, const struct mq_store_observer *observer,
                                  struct mq_error *error)
{
    struct mq_postgres *owner = postgres;
    struct mq_pg_contents *contents = &owner->contents;
    MQ_EACH(found, contents->found)
    {
        struct mq_slice payload = {mq_buffer_slice(&contents->payloads).data + found->offset,
                                   found->size_bytes};
        if (!observer->restore(observer->context, &found->record->record, payload, error)) {
            mq_error_set(error, "%s: %s", owner->database.shown, error->message);
            return NULL;
        }
    }
    struct mq_pg_store *self = mq_alloc(sizeof *self);
    self->store = (struct mq_store){.position = 1,
                                    .put = put,
                                    .release = release,
                                    .note_deliveries = note_deliveries,
                                    .stow = stow,
                                    .put_stowed = put_stowed,
                                    .fetch = fetch,
                                    .discard = discard,
                                    .adopt = adopt,
                                    .order_of = order_of,
                                    .hasten = hasten,
                                    .close = close_store,
                                    .free = free_store};
    self->postgres = owner;
    self->env = &owner->env->env;
    self->observer = *observer;
    self->head = owner->tenure.head;
    self->reader = (struct mq_pg_session){.database = &owner->database, .has_connected = true};
    while (contents->records.first) {
        mq_list_append(&self->records, contents->records.first);
    }
    mq_pg_contents_fini(contents);
    mq_pg_committer_start(self);
    return &self->store;
}
