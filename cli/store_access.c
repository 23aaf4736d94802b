#include "cli/store_access.h"

#include <unistd.h>

#include "broker/store/format.h"
#include "broker/store/journal.h"

static void wake(void *context)
{
    struct mq_store_access *access = context;
    mq_native_stop(access->env->native);
}

static void on_failure(void *context, const char *failure)
{
    struct mq_store_access *access = context;
    if (failure && !access->error.message[0]) {
        mq_error_set(&access->error, "%s", failure);
    }
    wake(access);
}

static void on_won(void *context)
{
    struct mq_store_access *access = context;
    access->has_lease = true;
    wake(access);
}

static bool on_restore(void *context, struct mq_record *record, struct mq_slice payload,
                       struct mq_error *error)
{
    struct mq_store_access *access = context;
    (void)error;
    MQ_PUSH(access->restored) = (struct mq_restored){record, access->payloads.size, payload.size};
    mq_buffer_add_slice(&access->payloads, payload);
    return true;
}

static void on_ready(void *context)
{
    struct mq_store_access *access = context;
    access->is_ready = true;
    wake(access);
}

static void on_stopped(void *context, const char *failure)
{
    struct mq_store_access *access = context;
    access->has_stopped = true;
    on_failure(access, failure);
}

static bool await(struct mq_store_access *access, const bool *flag)
{
    while (!*flag && !access->error.message[0]) {
        mq_native_run(access->env->native);
    }
    return !access->error.message[0];
}

static bool win_lease(struct mq_store_access *access, const char *url,
                      const struct mq_settings *settings, bool must_exist)
{
    access->postgres = mq_postgres_new(access->env, url, settings,
                                       must_exist ? MQ_PG_TO_READ : MQ_PG_TO_FILL, &access->error);
    if (!access->postgres) {
        return false;
    }
    struct mq_lease *lease = mq_postgres_lease(access->postgres);
    lease->observer = (struct mq_lease_observer){
        .context = access, .won = on_won, .lost = on_failure, .failed = on_failure};
    lease->seek(lease);
    return await(access, &access->has_lease);
}

static void note_manifest(void *found, const char *name)
{
    *(bool *)found |= mq_slice_starts(mq_slice_of(name), MQ_SLICE(MQ_MANIFEST_NAME));
}

static bool lock_folder(struct mq_store_access *self, const char *path, bool must_exist)
{
    bool found = false;
    if (!must_exist || access(path, F_OK) == 0) {
        self->has_folder = mq_folder_open(&self->folder, self->env->native, path, &self->error);
        if (!self->has_folder ||
            !mq_disk_list(&self->folder.disk, note_manifest, &found, &self->error)) {
            return false;
        }
    }
    return found || !must_exist || MQ_FAIL(&self->error, "there is no store at %s", path);
}

bool mq_store_access_open(struct mq_store_access *access, struct mq_native_env *env,
                          const char *place, const struct mq_settings *settings, bool must_exist)
{
    *access = (struct mq_store_access){.env = env};
    struct mq_store_observer observer = {access, on_restore, on_ready, wake, on_stopped};
    struct mq_error *error = &access->error;
    if (strstr(place, "://")) {
        if (win_lease(access, place, settings, must_exist)) {
            access->store = mq_postgres_open(access->postgres, &observer, error);
        }
    } else if (lock_folder(access, place, must_exist)) {
        access->store =
            mq_journal_open(&env->env, &access->folder.disk, settings, &observer, error);
    }
    if (!access->store) {
        return false;
    }
    error->message[0] = '\0'; /* an open that succeeds may have used it on the way */
    return await(access, &access->is_ready);
}

struct mq_slice mq_store_access_payload(const struct mq_store_access *access, size_t index)
{
    const struct mq_restored *restored = &access->restored.items[index];
    return (struct mq_slice){mq_buffer_slice(&access->payloads).data + restored->offset,
                             restored->size_bytes};
}

bool mq_store_access_sync(struct mq_store_access *access)
{
    struct mq_store *store = access->store;
    uint64_t position = store->position;
    store->hasten(store, position);
    while (store->durable_position < position && !access->error.message[0]) {
        mq_native_run(access->env->native);
        if (store->full) {
            on_failure(access, "the disk is full");
        }
    }
    return !access->error.message[0];
}

bool mq_store_access_close(struct mq_store_access *access)
{
    if (access->store && !access->has_stopped) {
        access->store->close(access->store);
        while (!access->has_stopped) {
            mq_native_run(access->env->native);
        }
    }
    return !access->error.message[0];
}

void mq_store_access_fini(struct mq_store_access *access)
{
    while (access->has_folder && access->folder.job) {
        uv_run(&access->env->native->uv, UV_RUN_ONCE);
    }
    if (access->store) {
        access->store->free(access->store);
    }
    if (access->postgres) {
        struct mq_lease *lease = mq_postgres_lease(access->postgres);
        lease->release(lease);
        mq_postgres_free(access->postgres);
    }
    if (access->has_folder) {
        mq_folder_close(&access->folder);
    }
    MQ_RELEASE(access->restored);
    mq_buffer_fini(&access->payloads);
}
