#include "cli/copy_store.h"

#include <stdio.h>

#include "broker/base/units.h"
#include "cli/options.h"
#include "cli/store_access.h"

enum { BATCH_BYTES = 4 << 20, ROW_BYTES = 64 };

/* A record that no broker accepts is in the target until the copy is whole. */
enum { UNFINISHED_KIND = UINT8_MAX };

/* Both stores are made to survive a kill. */
static void on_interrupted(void *context)
{
    (void)context;
    fputs("mqlabd: interrupted; delete the target before you copy again\n", stderr);
    _Exit(MQ_EXIT_INCONCLUSIVE);
}

static struct mq_record *mark_unfinished(const struct mq_store_access *source,
                                         struct mq_store *target)
{
    struct mq_record mark = {.id = 1,
                             .kind = UNFINISHED_KIND,
                             .holder_count = 1,
                             .live_count = 1,
                             .holders = &(struct mq_holder){0}};
    MQ_EACH(restored, source->restored)
    {
        mark.id = MQ_MAX(mark.id, restored->record->id + 1);
    }
    return target->adopt(target, &mark, 0, MQ_SLICE("an unfinished copy"), NULL);
}

static bool copy_records(struct mq_store_access *source, struct mq_store_access *target,
                         uint64_t *total_bytes)
{
    struct mq_store *from = source->store;
    struct mq_store *to = target->store;
    struct mq_record *mark = mark_unfinished(source, to);
    struct mq_buffer bulk = {0};
    size_t batch_bytes = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < source->restored.count; i++) {
        const struct mq_record *record = source->restored.items[i].record;
        struct mq_slice payload = mq_store_access_payload(source, i);
        bulk.size = 0;
        ok = !record->is_stowed || from->fetch(from, record, &bulk);
        if (ok) {
            *total_bytes += payload.size + bulk.size;
            batch_bytes += payload.size + bulk.size + ROW_BYTES;
            to->adopt(to, record, from->order_of(record), payload, &bulk);
        }
        if (ok && batch_bytes >= BATCH_BYTES) {
            batch_bytes = 0;
            ok = mq_store_access_sync(target);
        }
    }
    mq_buffer_fini(&bulk);
    if (ok) {
        to->release(to, mark, 0);
    }
    return ok;
}

bool mq_copy_store(const char *from, const char *to, const struct mq_settings *settings,
                   struct mq_error *error)
{
    struct mq_native native;
    struct mq_native_env env;
    if (!mq_native_init(&native, on_interrupted, NULL, error)) {
        return false;
    }
    mq_native_env_init(&env, &native);
    struct mq_settings durable = *settings;
    durable.sync = MQ_SYNC_ALWAYS;
    struct mq_store_access source = {0};
    struct mq_store_access target = {0};
    uint64_t total_bytes = 0;
    bool ok = mq_store_access_open(&source, &env, from, &durable, true) &&
              mq_store_access_open(&target, &env, to, &durable, false) &&
              (!target.restored.count || MQ_FAIL(&target.error, "the target is not empty")) &&
              copy_records(&source, &target, &total_bytes);
    ok &= mq_store_access_close(&target);
    ok &= mq_store_access_close(&source);
    *error = source.error.message[0] ? source.error : target.error;
    if (ok) {
        printf("Copied %s records, %s.\n", mq_show_count(source.restored.count).text,
               mq_show_size(total_bytes).text);
    }
    mq_store_access_fini(&target);
    mq_store_access_fini(&source);
    mq_native_fini(&native);
    return ok;
}
