#include "broker/store/journal.h"

#include <inttypes.h>

#include "broker/store/writer.h"

static struct mq_journal *journal_of(struct mq_store *store)
{
    return MQ_OWNER(store, struct mq_journal, store);
}

static void hasten(struct mq_store *store, uint64_t position)
{
    if (position == store->position) {
        mq_writer_hasten(journal_of(store));
    }
}

static struct mq_record *put(struct mq_store *store, uint8_t kind, struct mq_slice payload,
                             const uint64_t *holder_ids, uint32_t holder_count)
{
    struct mq_journal *journal = journal_of(store);
    struct mq_placed *placed =
        mq_catalog_new_record(journal->catalog.next_id++, kind, holder_count);
    for (uint32_t i = 0; i < holder_count; i++) {
        placed->holders[i].id = holder_ids[i];
    }
    mq_batch_put(&journal->filling, &journal->catalog, placed, payload);
    mq_writer_note_change(journal);
    return &placed->record;
}

static struct mq_stowing *stow(struct mq_store *store, struct mq_buffer *bytes, uint64_t order)
{
    struct mq_journal *journal = journal_of(store);
    mq_timer_defer_late(&journal->advance);
    return mq_annex_add(&journal->annex, journal->catalog.next_id++, bytes, order);
}

static struct mq_placed *keep(const struct mq_journal *journal, struct mq_stowing *stowing,
                              uint8_t kind, uint32_t holder_count)
{
    stowing->kept = true;
    return mq_catalog_new_stowed(stowing->id, kind,
                                 &(struct mq_stowed_head){stowing->order, holder_count,
                                                          journal->generation, stowing->size_bytes,
                                                          stowing->checksum});
}

static struct mq_record *put_stowed(struct mq_store *store, struct mq_stowing *stowing,
                                    uint8_t kind, struct mq_slice payload, uint32_t holder_count)
{
    struct mq_journal *journal = journal_of(store);
    struct mq_placed *placed = keep(journal, stowing, kind, holder_count);
    mq_batch_put(&journal->filling, &journal->catalog, placed, payload);
    mq_writer_note_change(journal);
    return &placed->record;
}

static bool fetch(struct mq_store *store, const struct mq_record *record, struct mq_buffer *bytes)
{
    struct mq_journal *journal = journal_of(store);
    bool fetched = !journal->unreadable.message[0] &&
                   mq_annex_read(&journal->catalog, record, bytes, &journal->unreadable);
    if (fetched && store->makes_sense && !store->makes_sense(record, mq_buffer_slice(bytes))) {
        fetched = MQ_FAIL(&journal->unreadable,
                          "%s is damaged: page file %" PRIu64 " makes no sense to this version",
                          journal->catalog.disk->folder, record->id);
    }
    if (!fetched) {
        mq_timer_defer_late(&journal->advance); /* which stops, once no job is under way */
    }
    return fetched;
}

uint64_t mq_journal_order_of(const struct mq_record *record)
{
    return record->is_stowed ? mq_placed_stowed(MQ_OWNER(record, struct mq_placed, record))->order
                             : 0;
}

static struct mq_record *adopt(struct mq_store *store, const struct mq_record *record,
                               uint64_t order, struct mq_slice payload, struct mq_buffer *bulk)
{
    struct mq_journal *journal = journal_of(store);
    struct mq_placed *placed =
        record->is_stowed ? keep(journal, mq_annex_add(&journal->annex, record->id, bulk, order),
                                 record->kind, record->holder_count)
                          : mq_catalog_new_record(record->id, record->kind, record->holder_count);
    if (record->holders) {
        memcpy(mq_catalog_holders(&placed->record), record->holders,
               record->holder_count * sizeof *record->holders);
    }
    placed->record.live_count = record->live_count;
    placed->record.crashed = record->crashed;
    journal->catalog.next_id = MQ_MAX(journal->catalog.next_id, record->id + 1);
    if (record->crashed) {
        journal->manifest.crashed_below_id =
            MQ_MAX(journal->manifest.crashed_below_id, record->id + 1);
    }
    mq_batch_put(&journal->filling, &journal->catalog, placed, payload);
    return &placed->record;
}

static void free_record(struct mq_journal *journal, struct mq_record *record)
{
    struct mq_placed *placed = MQ_OWNER(record, struct mq_placed, record);
    if (record->is_stowed) {
        MQ_PUSH(journal->annex.doomed) = (struct mq_doomed){
            record->id, mq_placed_stowed(placed)->generation, journal->store.position};
    }
    mq_catalog_free_record(&journal->catalog, placed);
}

static void release(struct mq_store *store, struct mq_record *record, uint32_t holder)
{
    struct mq_journal *journal = journal_of(store);
    MQ_ASSERT(!mq_catalog_holders(record)[holder].released);
    record->holders[holder].released = true;
    mq_batch_note(&journal->filling, MQ_RECORD_RELEASE, record, holder);
    if (--record->live_count == 0) {
        free_record(journal, record);
    }
    mq_writer_note_change(journal);
}

static void discard(struct mq_store *store, struct mq_record *record)
{
    struct mq_journal *journal = journal_of(store);
    mq_batch_note(&journal->filling, MQ_RECORD_DISCARD, record, 0);
    free_record(journal, record);
    mq_writer_note_change(journal);
}

static void note_deliveries(struct mq_store *store, struct mq_record *record, uint32_t holder,
                            uint32_t deliveries)
{
    struct mq_journal *journal = journal_of(store);
    mq_catalog_holders(record)[holder].deliveries = deliveries;
    mq_batch_note(&journal->filling, MQ_RECORD_DELIVERIES, record, holder);
    mq_writer_note_change(journal);
}

static void close_journal(struct mq_store *store)
{
    struct mq_journal *journal = journal_of(store);
    journal->closing = true;
    mq_timer_defer_late(&journal->advance);
}

static void free_journal(struct mq_store *store)
{
    struct mq_journal *journal = journal_of(store);
    mq_timer_stop(&journal->advance);
    mq_timer_stop(&journal->leisure);
    mq_timer_stop(&journal->retry);
    mq_annex_fini(&journal->annex);
    MQ_RELEASE(journal->litter);
    mq_catalog_fini(&journal->catalog);
    mq_buffer_fini(&journal->filling.bytes);
    mq_buffer_fini(&journal->writing);
    free(journal);
}

struct mq_store *mq_journal_open(struct mq_env *env, struct mq_disk *disk,
                                 const struct mq_settings *settings,
                                 const struct mq_store_observer *observer, struct mq_error *error)
{
    struct mq_journal *journal = mq_alloc(sizeof *journal);
    journal->store = (struct mq_store){.position = 1,
                                       .put = put,
                                       .release = release,
                                       .note_deliveries = note_deliveries,
                                       .stow = stow,
                                       .put_stowed = put_stowed,
                                       .fetch = fetch,
                                       .discard = discard,
                                       .adopt = adopt,
                                       .order_of = mq_journal_order_of,
                                       .hasten = hasten,
                                       .close = close_journal,
                                       .free = free_journal};
    journal->env = env;
    journal->disk = journal->catalog.disk = disk;
    journal->settings = settings;
    journal->observer = *observer;

    struct mq_recovery recovery;
    if (!mq_recover(&journal->catalog, observer, &recovery, error)) {
        free_journal(&journal->store);
        return NULL;
    }
    if (!mq_annex_find_orphans(&journal->annex, &journal->catalog, error) ||
        !mq_writer_start(journal, &recovery, error)) {
        free_journal(&journal->store);
        return NULL;
    }
    return &journal->store;
}
