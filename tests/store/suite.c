/* The promises of store.h, for any store. Each test's store is at $STORE_PREFIX and a number. */
#include "cli/store_access.h"
#include "tests/unit/test.h"

static struct mq_native native;
static struct mq_native_env env;
static struct mq_settings settings;
static struct mq_store_access opened;
static struct mq_store *store;
static char *place;

/* The server takes a moment to see that the last holder has gone. */
static void open_store(void)
{
    for (int tries = 0; !mq_store_access_open(&opened, &env, place, &settings, false); tries++) {
        if (tries == 500 || !strstr(opened.error.message, "another mqlabd")) {
            mq_abort(__FILE__, __LINE__, opened.error.message);
        }
        mq_store_access_fini(&opened);
        uv_sleep(10);
    }
    store = opened.store;
}

static void on_interrupted(void *context)
{
    (void)context;
    abort();
}

static void begin(void)
{
    static int count;
    struct mq_error error;
    MQ_ASSERT(getenv("STORE_PREFIX") && mq_settings_read(&settings, NULL, &error) &&
              mq_native_init(&native, on_interrupted, NULL, &error));
    settings.segment_bytes = 256 << 10;
    settings.lease_ns = 60 * MQ_SECOND;
    mq_native_env_init(&env, &native);
    place = mq_format("%s%d", getenv("STORE_PREFIX"), ++count);
    open_store();
}

static void end(void)
{
    CHECK_CASE(mq_store_access_close(&opened), opened.error.message);
    mq_store_access_fini(&opened);
    mq_native_fini(&native);
    mq_settings_fini(&settings);
    free(place);
}

static void reopen(bool crashes)
{
    CHECK_CASE(crashes || mq_store_access_close(&opened), opened.error.message);
    mq_store_access_fini(&opened);
    open_store();
}

static void sync_store(void)
{
    CHECK_CASE(mq_store_access_sync(&opened), opened.error.message);
}

static struct mq_record *put(const char *text)
{
    return store->put(store, 7, mq_slice_of(text), (uint64_t[]){11, UINT64_MAX}, 2);
}

static struct mq_record *restored(size_t index)
{
    MQ_ASSERT(index < opened.restored.count);
    return opened.restored.items[index].record;
}

/* The payloads in the order of their restoring, each followed by a space. */
static bool holds(const char *expected)
{
    struct mq_buffer all = {0};
    for (size_t i = 0; i < opened.restored.count; i++) {
        mq_buffer_printf(&all, "%.*s ", MQ_SHOW(mq_store_access_payload(&opened, i)));
    }
    bool same = strcmp(mq_buffer_text(&all), expected) == 0;
    mq_buffer_fini(&all);
    return same;
}

static bool has_bulk(const struct mq_record *record, const char *expected)
{
    struct mq_buffer bulk = {0};
    mq_buffer_add_text(&bulk, "to be replaced");
    bool same = store->fetch(store, record, &bulk) && strcmp(mq_buffer_text(&bulk), expected) == 0;
    mq_buffer_fini(&bulk);
    return same;
}

static void on_stowed(struct mq_stowing *stowing, bool written)
{
    CHECK(written);
    if (stowing->subject) {
        store->put_stowed(store, stowing, 9, mq_slice_of(stowing->subject), 3);
    }
    *(bool *)stowing->context = true;
    mq_native_stop(&native);
}

/* Without a payload, the bulk is thrown away. */
static void stow(const char *bulk, uint64_t order, char *payload)
{
    struct mq_buffer bytes = {0};
    bool done = false;
    mq_buffer_add_text(&bytes, bulk);
    struct mq_stowing *stowing = store->stow(store, &bytes, order);
    stowing->done = on_stowed;
    stowing->context = &done;
    stowing->subject = payload;
    while (!done) {
        mq_native_run(&native);
    }
    mq_buffer_fini(&bytes);
}

TEST(records_come_back_in_order_with_their_kind_and_holders)
{
    begin();
    uint64_t first_id = put("one")->id;
    put("");
    uint64_t last_id = put("'three\\")->id;
    reopen(false);
    CHECK(holds("one  'three\\ ") && restored(0)->id == first_id && restored(2)->id == last_id);
    CHECK(restored(0)->kind == 7 && restored(0)->live_count == 2 && !restored(0)->is_stowed);
    CHECK(restored(0)->holders[0].id == 11 && restored(0)->holders[1].id == UINT64_MAX);
    CHECK(put("four")->id > last_id);
    end();
}

TEST(a_batch_of_large_records_keeps_every_byte)
{
    enum { SIZE = 9 << 20, COUNT = 3 };
    char *bytes = mq_alloc(SIZE + COUNT);
    for (size_t i = 0; i < SIZE + COUNT; i++) {
        bytes[i] = (char)(i % 251);
    }
    begin();
    for (size_t i = 0; i < COUNT; i++) {
        store->put(store, 1, (struct mq_slice){bytes + i, SIZE}, (uint64_t[]){0}, 1);
    }
    CHECK(store->congested);
    sync_store();
    CHECK(!store->congested);
    reopen(true);
    CU_ASSERT_EQUAL(opened.restored.count, COUNT);
    for (size_t i = 0; i < opened.restored.count; i++) {
        CHECK(mq_slice_equal(mq_store_access_payload(&opened, i),
                             (struct mq_slice){bytes + i, SIZE}));
    }
    free(bytes);
    end();
}

TEST(a_change_that_nobody_awaits_becomes_durable_all_the_same)
{
    begin();
    put("idle");
    for (uint64_t position = store->position; store->durable_position < position;) {
        mq_native_run(&native);
    }
    reopen(true);
    CHECK(holds("idle "));
    end();
}

TEST(only_a_crash_casts_doubt_on_records_and_the_doubt_lasts)
{
    begin();
    put("old");
    sync_store();
    reopen(true);
    put("new");
    reopen(false);
    CHECK(holds("old new ") && restored(0)->crashed && !restored(1)->crashed);
    reopen(true);
    CHECK(restored(1)->crashed);
    end();
}

TEST(a_stowed_record_comes_back_at_its_order_with_its_bulk_and_its_notes)
{
    begin();
    struct mq_record *replaced = put("replaced");
    put("middle");
    stow("unwanted", 0, NULL);
    stow("late bulk", 0, "late");
    stow("early bulk", replaced->id, "early");
    store->discard(store, replaced);
    sync_store();
    reopen(true);
    CHECK(holds("early middle late ") && restored(0)->is_stowed && restored(0)->live_count == 3);
    CHECK(has_bulk(restored(0), "early bulk") && has_bulk(restored(2), "late bulk"));
    store->release(store, restored(0), 1);
    store->note_deliveries(store, restored(0), 2, 5);
    store->discard(store, restored(2));
    reopen(false);
    CHECK(holds("early middle ") && restored(0)->live_count == 2);
    CHECK(restored(0)->holders[1].released && restored(0)->holders[2].deliveries == 5);
    store->release(store, restored(0), 0);
    store->release(store, restored(0), 2);
    reopen(false);
    CHECK(holds("middle "));
    end();
}

TEST(an_adopted_record_keeps_its_id_its_notes_and_its_mark)
{
    struct mq_holder holders[] = {{5, 0, true}, {6, 4, false}};
    struct mq_record plain = {
        .id = 40, .holder_count = 2, .live_count = 1, .crashed = true, .holders = holders};
    struct mq_record stowed = {.id = 90, .holder_count = 2, .live_count = 2, .is_stowed = true};
    struct mq_buffer bulk = {0};
    mq_buffer_add_text(&bulk, "bulk");
    begin();
    store->adopt(store, &stowed, 30, MQ_SLICE("stowed"), &bulk);
    store->adopt(store, &plain, 0, MQ_SLICE("plain"), NULL);
    reopen(false);
    CHECK(holds("stowed plain ") && has_bulk(restored(0), "bulk"));
    CHECK(restored(0)->id == 90 && store->order_of(restored(0)) == 30 && !restored(0)->crashed);
    CHECK(restored(1)->id == 40 && restored(1)->live_count == 1 && restored(1)->crashed);
    CHECK(memcmp(restored(1)->holders, holders, sizeof holders) == 0 && put("next")->id > 90);
    mq_buffer_fini(&bulk);
    end();
}

TEST(a_store_that_is_open_cannot_be_opened_again)
{
    struct mq_store_access second;
    begin();
    CHECK(!mq_store_access_open(&second, &env, place, &settings, true));
    CHECK_CASE(strstr(second.error.message, "another mqlabd"), second.error.message);
    mq_store_access_fini(&second);
    end();
}

enum { MODEL_RECORDS = 6000, MODEL_HOLDERS = 3 };

static struct modelled {
    struct mq_record *record; /* NULL once it is gone */
    struct mq_holder holders[MODEL_HOLDERS];
} model[MODEL_RECORDS];

static void change_at_random(struct modelled *item, uint64_t dice)
{
    uint32_t index = dice % MODEL_HOLDERS;
    struct mq_holder *holder = &item->holders[index];
    struct mq_record *record = item->record;
    if (!record || holder->released) {
        return;
    }
    if (dice % 17 == 0) {
        item->record = NULL;
        store->discard(store, record);
    } else if (dice % 2) {
        holder->released = true;
        item->record = record->live_count > 1 ? record : NULL;
        store->release(store, record, index);
    } else {
        store->note_deliveries(store, record, index, ++holder->deliveries);
    }
}

static void compare_with_model(void)
{
    size_t index = 0;
    for (uint32_t number = 0; number < MODEL_RECORDS; number++) {
        struct modelled *item = &model[number];
        if (item->record) {
            item->record = restored(index);
            CHECK(mq_slice_equal(mq_store_access_payload(&opened, index++), MQ_KEY(number)));
            CHECK(memcmp(item->record->holders, item->holders, sizeof item->holders) == 0);
        }
    }
    CU_ASSERT_EQUAL(opened.restored.count, index);
}

TEST(random_changes_and_crashes_leave_what_a_model_has)
{
    struct mq_random random = {1};
    begin();
    for (uint32_t number = 0; number < MODEL_RECORDS; number++) {
        model[number].record =
            store->put(store, 1, MQ_KEY(number), (uint64_t[MODEL_HOLDERS]){0}, MODEL_HOLDERS);
        for (int i = 0; i < 3; i++) {
            uint64_t age = mq_random_next(&random) % MQ_MIN(number + 1, i ? 20 : MODEL_RECORDS);
            change_at_random(&model[number - age], mq_random_next(&random));
        }
        if (number % 50 == 49) {
            sync_store();
        }
        if (number % 1500 == 1499) {
            reopen(number % 3000 == 2999);
            compare_with_model();
        }
    }
    end();
}
