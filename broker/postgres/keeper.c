#include "broker/postgres/keeper.h"

#include "broker/postgres/batch.h"

#define LOOK_NS (100 * MQ_MS)
#define LEAST_PATIENCE_NS (2 * MQ_SECOND)
#define DROP_PATIENCE_NS (60 * MQ_SECOND)
#define MESSAGE_BYTES_MAX (INT64_C(512) << 20)

static struct mq_postgres *postgres_of(struct mq_lease *lease)
{
    return MQ_OWNER(lease, struct mq_postgres, lease);
}

static void let_go(struct mq_postgres *postgres)
{
    mq_pg_session_close(&postgres->tenure.session);
    mq_pg_contents_fini(&postgres->contents);
}

static void work(uv_work_t *request)
{
    struct mq_postgres *postgres = request->data;
    postgres->job(postgres);
}

static void after_work(uv_work_t *request, int status)
{
    struct mq_postgres *postgres = request->data;
    (void)status;
    postgres->is_working = false;
    if (postgres->then) {
        mq_native_tick(postgres->env->native);
        postgres->then(postgres->context);
    } else if (postgres->is_freed) {
        mq_postgres_free(postgres);
    } else {
        let_go(postgres);
    }
}

static void start_job(struct mq_postgres *postgres, void (*job)(struct mq_postgres *postgres),
                      void (*then)(void *context), void *context)
{
    MQ_ASSERT(!postgres->is_working);
    postgres->is_working = true;
    postgres->job = job;
    postgres->then = then;
    postgres->context = context;
    postgres->work.data = postgres;
    uv_queue_work(&postgres->env->native->uv, &postgres->work, work, after_work);
}

static bool prepare_for_batches(struct mq_postgres *postgres)
{
    struct mq_pg_session *session = &postgres->tenure.session;
    return (postgres->settings->sync == MQ_SYNC_ALWAYS ||
            mq_pg_execute(session, "SET synchronous_commit = off")) &&
           mq_pg_batch_prepare(session);
}

static void resume(struct mq_postgres *postgres)
{
    mq_pg_session_close(&postgres->tenure.session);
    postgres->outcome = mq_pg_tenure_resume(&postgres->tenure, &postgres->committed);
    if (postgres->outcome == MQ_PG_OURS && !prepare_for_batches(postgres)) {
        postgres->outcome = MQ_PG_FAILED;
    }
}

void mq_pg_keeper_resume(struct mq_postgres *postgres, void (*then)(void *context), void *context)
{
    start_job(postgres, resume, then, context);
}

static bool take_over(struct mq_postgres *postgres)
{
    struct mq_pg_tenure *tenure = &postgres->tenure;
    struct mq_pg_session *session = &tenure->session;
    if (postgres->purpose == MQ_PG_TO_READ && !tenure->head.exists) {
        return MQ_PG_REFUSE(session, "there is no store at %s", postgres->database.shown);
    }
    if (!mq_pg_query(session, "SELECT current_setting('fsync')::boolean")) {
        return false;
    }
    postgres->server_syncs = mq_pg_number(session, 0, 0);
    return mq_pg_tenure_begin(tenure) && mq_pg_contents_load(&postgres->contents, tenure) &&
           prepare_for_batches(postgres);
}

static void contend(struct mq_postgres *postgres)
{
    postgres->outcome = mq_pg_tenure_contend(&postgres->tenure);
    if (postgres->outcome == MQ_PG_OURS && !take_over(postgres)) {
        postgres->outcome = MQ_PG_FAILED;
    }
    if (postgres->outcome == MQ_PG_FAILED) {
        let_go(postgres);
    }
}

static void contended(void *context)
{
    struct mq_postgres *postgres = context;
    const struct mq_lease_observer *observer = &postgres->lease.observer;
    struct mq_pg_session *session = &postgres->tenure.session;
    if (postgres->outcome == MQ_PG_OURS) {
        if (!postgres->server_syncs) {
            mq_env_log(&postgres->env->env,
                       "the database runs with fsync off, so a power cut there loses messages");
        }
        observer->won(observer->context);
        return;
    }
    struct mq_error reason = session->error;
    if (postgres->purpose != MQ_PG_TO_SERVE ||
        (postgres->outcome == MQ_PG_FAILED && session->is_hopeless)) {
        observer->failed(observer->context, reason.message);
        return;
    }
    mq_timer_start(&postgres->look, mq_env_now_ns(&postgres->env->env) + LOOK_NS);
    if (strcmp(reason.message, postgres->told.message) != 0) {
        postgres->told = reason;
        observer->waiting(observer->context, reason.message);
    }
}

static void look(void *context)
{
    struct mq_postgres *postgres = context;
    if (postgres->is_working) { /* on a job of the lease's last term */
        mq_timer_start(&postgres->look, mq_env_now_ns(&postgres->env->env) + MQ_PG_RETRY_NS);
    } else {
        start_job(postgres, contend, contended, postgres);
    }
}

static void seek(struct mq_lease *lease)
{
    struct mq_postgres *postgres = postgres_of(lease);
    postgres->is_lost = false;
    postgres->told.message[0] = '\0';
    mq_timer_start(&postgres->look, 0);
}

static bool is_lost(struct mq_lease *lease)
{
    return postgres_of(lease)->is_lost;
}

static void release(struct mq_lease *lease)
{
    struct mq_postgres *postgres = postgres_of(lease);
    mq_timer_stop(&postgres->look);
    postgres->then = NULL;
    if (!postgres->is_working) {
        let_go(postgres);
    }
}

struct mq_postgres *mq_postgres_new(struct mq_native_env *env, const char *url,
                                    const struct mq_settings *settings, enum mq_pg_purpose purpose,
                                    struct mq_error *error)
{
    if (MQ_MAX(settings->message_bytes_max, settings->page_file_bytes) > MESSAGE_BYTES_MAX) {
        mq_error_set(error, "with a store in PostgreSQL, `max_message_size` and `page_file_size` "
                            "can be at most 512MiB");
        return NULL;
    }
    struct mq_postgres *postgres = mq_alloc(sizeof *postgres);
    postgres->lease = (struct mq_lease){.seek = seek, .is_lost = is_lost, .release = release};
    postgres->env = env;
    postgres->settings = settings;
    postgres->purpose = purpose;
    postgres->tenure.lease_ns = settings->lease_ns;
    postgres->tenure.session.database = &postgres->database;
    postgres->tenure.session.patience_ns = MQ_MAX(settings->lease_ns, LEAST_PATIENCE_NS);
    mq_timer_init(&postgres->look, &env->env.process, look, postgres);
    if (!mq_pg_database_init(&postgres->database, url, error)) {
        mq_postgres_free(postgres);
        return NULL;
    }
    return postgres;
}

struct mq_lease *mq_postgres_lease(struct mq_postgres *postgres)
{
    return &postgres->lease;
}

/* A job that is under way ends at the latest in mq_native_fini. */
void mq_postgres_free(struct mq_postgres *postgres)
{
    if (postgres->is_working) {
        postgres->is_freed = true;
    } else {
        let_go(postgres);
        mq_pg_database_fini(&postgres->database);
        free(postgres);
    }
}

bool mq_postgres_drop(const char *url, struct mq_error *error)
{
    struct mq_pg_database database;
    struct mq_pg_tenure tenure = {.session = {&database, DROP_PATIENCE_NS}};
    bool ok = mq_pg_database_init(&database, url, error);
    if (ok) {
        ok = mq_pg_tenure_lock(&tenure) == MQ_PG_OURS &&
             mq_pg_schema_drop(&tenure.session, &tenure.head);
        *error = tenure.session.error;
    }
    mq_pg_session_close(&tenure.session);
    mq_pg_database_fini(&database);
    return ok;
}
