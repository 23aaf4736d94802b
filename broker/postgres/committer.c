/* One transaction is under way at a time, and the next batch fills meanwhile: that is the group
 * commit. The loop writes to the socket and reads from it, and never waits for the server. Each
 * commit renews the lease, so an idle store commits empty batches. */
#include "broker/postgres/committer.h"

#define LEISURE_NS (100 * MQ_MS) /* how long a change that nobody awaits may wait */

#define QUICK_NS (400 * MQ_US)

enum {
    SMALL_BYTES = 4096,
    EAGER_BYTES = 1 << 20,
    CONGESTED_BYTES = 4 << 20,
    RENEWALS_PER_LEASE = 5
};

static struct mq_pg_session *session_of(struct mq_pg_store *self)
{
    return &self->postgres->tenure.session;
}

static void stop_polling(struct mq_pg_store *self)
{
    if (self->poll) {
        mq_native_free_handle(self->poll);
    }
    self->poll = NULL;
}

void mq_pg_committer_halt(struct mq_pg_store *self, bool is_loss, const struct mq_error *reason)
{
    if (!self->halted) {
        self->halted = true;
        self->halt_is_loss = is_loss;
        self->trouble = *reason;
        stop_polling(self);
        mq_timer_stop(&self->retry);
        mq_timer_stop(&self->advance);
        mq_timer_defer(&self->advance); /* before this turn's writes to clients */
    }
}

static void expire(void *context)
{
    struct mq_pg_store *self = context;
    struct mq_error reason;
    mq_error_set(&reason, "the lease ran out with no commit%s%s",
                 self->trouble.message[0] ? ": " : "", self->trouble.message);
    mq_pg_committer_halt(self, true, &reason);
}

/* The lease counts from when a commit was sent, and a standby counts from when it saw it. */
static void extend_lease(struct mq_pg_store *self)
{
    self->expires_ns = self->sent_ns + self->postgres->settings->lease_ns;
    mq_timer_start(&self->expiry, self->expires_ns);
}

static void finish_stowings(struct mq_pg_store *self, struct mq_list *stowings, bool reports)
{
    for (struct mq_link *link; (link = mq_list_shift(stowings));) {
        struct mq_stowing *stowing = MQ_OWNER(link, struct mq_stowing, link);
        if (reports && !self->closing && stowing->done) {
            stowing->done(stowing, true);
        }
        if (reports && !stowing->kept) {
            mq_pg_batch_drop(&self->filling, MQ_PG_DROP_BULK, stowing->id);
            mq_pg_committer_note_change(self);
        }
        free(stowing);
    }
}

static void committed(struct mq_pg_store *self)
{
    if (mq_env_now_ns(self->env) >= self->expires_ns) {
        expire(self); /* a successor may be confirming by now */
        return;
    }
    if (self->trouble.message[0]) {
        mq_env_log(self->env, "the database is back");
        self->trouble.message[0] = '\0';
    }
    extend_lease(self);
    self->commit_ns = mq_env_now_ns(self->env) - self->sent_ns;
    self->postgres->tenure.head.commits++;
    self->is_sending = false;
    mq_pg_batch_clear(&self->sending);
    self->store.durable_position = self->store.position - 1;
    self->store.congested = self->filling.size_bytes >= CONGESTED_BYTES;
    mq_timer_defer_late(&self->advance);
    if (!self->announced) {
        self->announced = true;
        self->observer.ready(self->observer.context);
    }
    self->observer.advanced(self->observer.context);
    finish_stowings(self, &self->sent_stowings, true);
}

/* Whatever went wrong, the cure is a new session, which finds out what became of the batch. */
static void on_failure(struct mq_pg_store *self)
{
    const struct mq_pg_session *session = session_of(self);
    stop_polling(self);
    if (session->is_hopeless) {
        mq_pg_committer_halt(self, false, &session->error);
        return;
    }
    bool is_news = !self->trouble.message[0];
    if (is_news) {
        mq_env_log(self->env, "reconnecting to %s", session->error.message);
    }
    self->trouble = session->error;
    mq_timer_start(&self->retry, mq_env_now_ns(self->env) + (is_news ? 0 : MQ_PG_RETRY_NS));
}

static void on_socket(uv_poll_t *handle, int status, int events);

static bool flush(struct mq_pg_store *self)
{
    struct mq_pg_session *session = session_of(self);
    const struct mq_libpq *pq = &session->database->pq;
    int unsent = pq->flush(session->connection);
    if (unsent < 0 || pq->status(session->connection) != CONNECTION_OK) {
        return mq_pg_note_failure(session, NULL);
    }
    if (!self->poll) {
        self->poll = mq_alloc(sizeof *self->poll);
        MQ_ASSERT(uv_poll_init(&self->postgres->env->native->uv, self->poll,
                               pq->socket(session->connection)) == 0);
        self->poll->data = self;
        self->poll_events = 0;
    }
    int events = UV_READABLE | (unsent ? UV_WRITABLE : 0);
    if (events != self->poll_events) {
        self->poll_events = events;
        uv_poll_start(self->poll, events, on_socket);
    }
    return true;
}

/* The commit is the pipeline's last step, and if it fails the error comes before the mark. */
static bool read_results(struct mq_pg_store *self, bool *is_committed)
{
    struct mq_pg_session *session = session_of(self);
    const struct mq_libpq *pq = &session->database->pq;
    bool ok = true;
    while (ok && self->is_sending && !*is_committed && !pq->isBusy(session->connection)) {
        PGresult *result = pq->getResult(session->connection);
        ExecStatusType status = pq->resultStatus(result);
        *is_committed = status == PGRES_PIPELINE_SYNC;
        ok = result ? *is_committed || status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK
                    : pq->status(session->connection) == CONNECTION_OK;
        if (!ok) {
            mq_pg_note_failure(session, result);
        } else if (status == PGRES_TUPLES_OK) {
            mq_pg_batch_note_head(session, result);
        }
        pq->clear(result);
    }
    return ok;
}

static void on_socket(uv_poll_t *handle, int status, int events)
{
    struct mq_pg_store *self = handle->data;
    struct mq_pg_session *session = session_of(self);
    bool is_committed = false;
    (void)events;
    bool ok = (session->database->pq.consumeInput(session->connection) && status == 0) ||
              mq_pg_note_failure(session, NULL);
    ok = ok && flush(self) && read_results(self, &is_committed);
    mq_native_tick(self->postgres->env->native);
    if (!ok) {
        on_failure(self);
    } else if (is_committed) {
        committed(self);
    }
}

static void send_batch(struct mq_pg_store *self)
{
    self->sent_head.commits = self->postgres->tenure.head.commits;
    if (!mq_pg_batch_send(&self->sending, session_of(self), &self->sent_head) || !flush(self)) {
        on_failure(self);
    }
}

static void resumed(void *context)
{
    struct mq_pg_store *self = context;
    const struct mq_postgres *postgres = self->postgres;
    if (self->halted || self->stopped) {
        return;
    }
    if (postgres->outcome == MQ_PG_THEIRS) {
        mq_pg_committer_halt(self, true, &session_of(self)->error);
    } else if (postgres->outcome == MQ_PG_FAILED || !flush(self)) {
        on_failure(self);
    } else if (!self->is_sending) {
        mq_pg_committer_hasten(self);
    } else if (postgres->committed) {
        committed(self);
    } else {
        send_batch(self);
    }
}

static void reconnect(void *context)
{
    struct mq_pg_store *self = context;
    mq_pg_keeper_resume(self->postgres, resumed, self);
}

static void cut_batch(struct mq_pg_store *self)
{
    MQ_EACH(note, self->notes)
    {
        if (note->record->live_count) {
            mq_pg_record_of(note->record)->has_notes = true;
            mq_pg_batch_add_note(&self->filling, note->record, note->holder);
        }
    }
    self->notes.count = 0;
    mq_pg_records_free(&self->dead);
    while (self->stowings.first) {
        mq_list_append(&self->sent_stowings, self->stowings.first);
    }
    struct mq_pg_batch empty = self->sending;
    self->sending = self->filling;
    self->filling = empty;
    self->sent_head = self->head;
    self->sent_head.sealed = self->closing;
    self->sent_ns = mq_env_now_ns(self->env);
    self->store.position++;
    self->is_sending = true;
    self->hastened = false;
    mq_timer_start(&self->leisure,
                   self->sent_ns + self->postgres->settings->lease_ns / RENEWALS_PER_LEASE);
}

static void stop(struct mq_pg_store *self, const char *failure)
{
    self->stopped = true;
    stop_polling(self);
    mq_timer_stop(&self->retry);
    self->observer.stopped(self->observer.context, failure);
}

static void report_halt(struct mq_pg_store *self)
{
    const struct mq_lease_observer *observer = &self->postgres->lease.observer;
    if (!self->halt_is_loss) {
        stop(self, self->trouble.message);
    } else if (!self->halt_reported) {
        self->halt_reported = self->postgres->is_lost = true;
        mq_timer_defer(&self->advance);
        observer->lost(observer->context, self->trouble.message);
    } else if (self->closing) {
        stop(self, NULL);
    }
}

/* Being woken costs a third as much as a small commit on a quick server, so the loop stays up for
 * the answer. */
static void await_briskly(struct mq_pg_store *self)
{
    if (self->commit_ns < QUICK_NS && self->sending.size_bytes < SMALL_BYTES) {
        self->postgres->env->native->awake_until_ns = self->sent_ns + QUICK_NS;
    }
}

static void advance(void *context)
{
    struct mq_pg_store *self = context;
    if (self->stopped || (self->is_sending && !self->halted)) {
        return;
    }
    bool is_due = self->hastened || self->closing || self->filling.size_bytes >= EAGER_BYTES;
    if (self->halted) {
        report_halt(self);
    } else if (self->sent_head.sealed) {
        stop(self, NULL);
    } else if (is_due && self->poll) {
        cut_batch(self);
        send_batch(self);
        await_briskly(self);
    }
}

void mq_pg_committer_hasten(struct mq_pg_store *self)
{
    self->hastened = true;
    mq_timer_defer_late(&self->advance);
}

static void end_leisure(void *context)
{
    mq_pg_committer_hasten(context);
}

void mq_pg_committer_note_change(struct mq_pg_store *self)
{
    if (self->filling.size_bytes >= EAGER_BYTES) {
        self->store.congested = self->filling.size_bytes >= CONGESTED_BYTES;
        mq_timer_defer_late(&self->advance);
    } else if (!self->hastened) {
        mq_timer_start_by(&self->leisure, mq_env_now_ns(self->env) + LEISURE_NS);
    }
}

void mq_pg_committer_start(struct mq_pg_store *self)
{
    struct mq_process *process = &self->env->process;
    mq_timer_init(&self->advance, process, advance, self);
    mq_timer_init(&self->leisure, process, end_leisure, self);
    mq_timer_init(&self->retry, process, reconnect, self);
    mq_timer_init(&self->expiry, process, expire, self);
    mq_native_tick(self->postgres->env->native); /* restoring may have taken long */
    self->sent_ns = mq_env_now_ns(self->env);
    extend_lease(self);
    mq_pg_committer_hasten(self);
    if (!flush(self)) {
        on_failure(self);
    }
}

void mq_pg_committer_fini(struct mq_pg_store *self)
{
    stop_polling(self);
    self->postgres->then = NULL;
    mq_timer_stop(&self->advance);
    mq_timer_stop(&self->leisure);
    mq_timer_stop(&self->retry);
    mq_timer_stop(&self->expiry);
    finish_stowings(self, &self->stowings, false);
    finish_stowings(self, &self->sent_stowings, false);
    mq_pg_batch_fini(&self->filling);
    mq_pg_batch_fini(&self->sending);
    mq_pg_records_free(&self->dead);
    MQ_RELEASE(self->notes);
}
