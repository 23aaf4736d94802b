#include "broker/postgres/tenure.h"

#include <inttypes.h>
#include <uv.h>

#include "broker/base/loop.h"

/* A server that restarts frees the lock too. A primary that is alive gets this long to return. */
#define POLITENESS_NS (400 * MQ_MS)

static bool try_lock(struct mq_pg_tenure *tenure, bool *locked)
{
    struct mq_pg_session *session = &tenure->session;
    if (!mq_pg_query(session, "SELECT pg_try_advisory_lock(%" PRId64 ")",
                     session->database->lock_key)) {
        return false;
    }
    *locked = mq_pg_number(session, 0, 0);
    if (*locked) {
        tenure->backend = session->database->pq.backendPID(session->connection);
    }
    return true;
}

/* Ends the session that has the lock, and with it any transaction that it hangs in. `backend` is
 * the one that it must be, or 0 for any. */
static bool oust(struct mq_pg_session *session, int backend)
{
    return mq_pg_query(
        session,
        "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND granted"
        " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        " AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = %" PRId64
        " AND %d IN (0, pid)",
        session->database->lock_key, backend);
}

enum mq_pg_outcome mq_pg_tenure_lock(struct mq_pg_tenure *tenure)
{
    bool locked = false;
    if (!mq_pg_session_open(&tenure->session) || !try_lock(tenure, &locked) ||
        !mq_pg_schema_read(&tenure->session, &tenure->head)) {
        return MQ_PG_FAILED;
    }
    mq_error_set(&tenure->session.error, "another mqlabd is using %s",
                 tenure->session.database->shown);
    return locked ? MQ_PG_OURS : MQ_PG_THEIRS;
}

enum mq_pg_outcome mq_pg_tenure_contend(struct mq_pg_tenure *tenure)
{
    struct mq_pg_session *session = &tenure->session;
    if (!session->connection) {
        bool is_return = session->has_connected;
        if (!mq_pg_session_open(session)) {
            return MQ_PG_FAILED;
        }
        tenure->unchanged_since_ns = (int64_t)uv_hrtime();
        tenure->polite_until_ns = tenure->unchanged_since_ns + (is_return ? POLITENESS_NS : 0);
    }
    int64_t asked_ns = (int64_t)uv_hrtime();
    if (asked_ns < tenure->polite_until_ns) {
        mq_error_set(&session->error, "a primary may be about to return to %s",
                     session->database->shown);
        return MQ_PG_THEIRS;
    }
    struct mq_pg_head before = tenure->head;
    enum mq_pg_outcome outcome = mq_pg_tenure_lock(tenure);
    const struct mq_pg_head *head = &tenure->head;
    if (outcome != MQ_PG_THEIRS) {
        return outcome;
    }
    /* Only our own clock is used, and the lease is the one that the holder lives by. */
    if (head->epoch != before.epoch || head->commits != before.commits) {
        tenure->unchanged_since_ns = (int64_t)uv_hrtime();
    } else if (asked_ns - tenure->unchanged_since_ns >=
               (head->lease_ns ? head->lease_ns : tenure->lease_ns)) {
        tenure->unchanged_since_ns = asked_ns;
        return oust(session, 0) ? MQ_PG_THEIRS : MQ_PG_FAILED;
    }
    return MQ_PG_THEIRS;
}

/* The token tells apart two holders that got one epoch, from a server that lost its last commits.
 */
bool mq_pg_tenure_begin(struct mq_pg_tenure *tenure)
{
    struct mq_pg_session *session = &tenure->session;
    uint64_t token = 0;
    MQ_ASSERT(uv_random(NULL, NULL, &token, sizeof token, 0, NULL) == 0);
    return (tenure->head.exists || mq_pg_schema_create(session)) &&
           mq_pg_execute(session,
                         "UPDATE mq_store SET epoch = epoch + 1, token = %" PRIu64
                         ", lease_ms = %" PRId64,
                         token >> 1, (tenure->lease_ns + MQ_MS - 1) / MQ_MS) &&
           mq_pg_schema_read(session, &tenure->head);
}

/* A miss makes `commits` NULL, which the table refuses. */
static bool set_commits(struct mq_pg_tenure *tenure, uint64_t commits)
{
    return mq_pg_execute(&tenure->session,
                         "UPDATE mq_store SET commits = CASE WHEN epoch = %" PRIu64
                         " AND token = %" PRIu64 " THEN %" PRIu64 " END",
                         tenure->head.epoch, tenure->head.token, commits);
}

bool mq_pg_tenure_renew(struct mq_pg_tenure *tenure)
{
    return set_commits(tenure, ++tenure->head.commits);
}

enum mq_pg_outcome mq_pg_tenure_resume(struct mq_pg_tenure *tenure, bool *committed)
{
    struct mq_pg_session *session = &tenure->session;
    const char *shown = session->database->shown;
    struct mq_pg_head found;
    bool locked = false;
    /* Once we have the lock the old session is gone, so the head says how its commit ended. */
    if (!mq_pg_session_open(session) || !try_lock(tenure, &locked) ||
        !mq_pg_schema_read(session, &found)) {
        return MQ_PG_FAILED;
    }
    if (found.epoch > tenure->head.epoch) {
        mq_error_set(&session->error, "another broker has taken over %s", shown);
        return MQ_PG_THEIRS;
    }
    if (found.token != tenure->head.token || found.commits < tenure->head.commits) {
        mq_error_set(&session->error, "%s has lost changes that it had committed", shown);
        return MQ_PG_THEIRS;
    }
    if (!locked) {
        session->is_hopeless = false;
        mq_error_set(&session->error, "%s is still locked", shown);
        oust(session, tenure->backend);
        return MQ_PG_FAILED;
    }
    *committed = found.commits > tenure->head.commits;
    /* That commit may be visible and not yet on a synchronous replica. This one waits for both. */
    return set_commits(tenure, found.commits) ? MQ_PG_OURS : MQ_PG_FAILED;
}
