#include "broker/postgres/session.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "broker/base/loop.h"
#include "broker/wire/big_endian.h"

#define DIVISION_BY_ZERO "22012"

/* The planner must not trust statistics, since a queue's tables fill and empty within seconds. */
static const char preparation[] =
    "SET search_path = \"%s\"; SET default_transaction_isolation = 'read committed';"
    "SET statement_timeout = 0; SET lock_timeout = 0; SET jit = off;"
    "SET enable_seqscan = off; SET enable_bitmapscan = off;"
    "SET plan_cache_mode = force_generic_plan;"
    "SELECT set_config('synchronous_commit',"
    "  replace(current_setting('synchronous_commit'), 'off', 'on'), false)";

/* By the class of its SQLSTATE: not supported, bad data, dependent objects, bad schema name, bad
 * statement or no right, past a limit, and corruption. */
static bool is_lasting(const char *state)
{
    static const char *const classes[] = {"0A", "22", "2B", "3F", "42", "54", "XX001", "XX002"};
    bool lasting = false;
    for (size_t i = 0; state && i < MQ_COUNT(classes); i++) {
        lasting |= strncmp(state, classes[i], strlen(classes[i])) == 0;
    }
    return lasting;
}

bool mq_pg_note_failure(struct mq_pg_session *session, const PGresult *result)
{
    const struct mq_libpq *pq = &session->database->pq;
    const char *said = pq->resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *state = pq->resultErrorField(result, PG_DIAG_SQLSTATE);
    bool is_fenced = state && strcmp(state, DIVISION_BY_ZERO) == 0; /* see batch.c */
    said = is_fenced ? "somebody else has changed mq_store"
           : said    ? said
                     : pq->errorMessage(session->connection);
    session->is_hopeless = !is_fenced && is_lasting(state);
    mq_error_set(&session->error, "%s: %.*s", session->database->shown, (int)strcspn(said, "\n"),
                 said);
    mq_text_make_printable(session->error.message);
    return false;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

bool mq_pg_session_open(struct mq_pg_session *session)
{
    if (session->connection) {
        return true;
    }
    const struct mq_libpq *pq = &session->database->pq;
    /* The URL comes last, so that it overrides the rest. */
    const char *const keys[] = {
        "connect_timeout",           "keepalives_idle", "target_session_attrs",
        "fallback_application_name", "dbname",          NULL};
    const char *const values[] = {"2", "30", "read-write", "mqlabd", session->database->url.data,
                                  NULL};
    /* libpq does not say what kind of failure it met. A server that is up, has never let us in and
     * then turns us away is taken to mean it. */
    PGPing ping = session->has_connected ? PQPING_NO_RESPONSE : pq->pingParams(keys, values, true);
    session->connection = pq->connectdbParams(keys, values, true);
    if (pq->status(session->connection) != CONNECTION_OK) {
        mq_pg_note_failure(session, NULL);
        session->is_hopeless = ping == PQPING_NO_ATTEMPT ||
                               (ping == PQPING_OK && pq->pingParams(keys, values, true) == ping);
        mq_pg_session_close(session);
        return false;
    }
    session->has_connected = true;
    pq->setNoticeProcessor(session->connection, ignore_notice, NULL);
    pq->setnonblocking(session->connection, true);
    return mq_pg_execute(session, preparation, session->database->schema);
}

void mq_pg_session_close(struct mq_pg_session *session)
{
    if (session->connection) {
        session->database->pq.clear(session->rows);
        session->database->pq.finish(session->connection);
    }
    session->rows = NULL;
    session->connection = NULL;
}

static bool await_result(struct mq_pg_session *session)
{
    const struct mq_libpq *pq = &session->database->pq;
    while (pq->isBusy(session->connection)) {
        int unsent = pq->flush(session->connection);
        struct pollfd socket = {pq->socket(session->connection), POLLIN | (unsent ? POLLOUT : 0),
                                0};
        if (unsent >= 0 && socket.fd >= 0 &&
            TEMP_FAILURE_RETRY(poll(&socket, 1, (int)(session->patience_ns / MQ_MS))) == 0) {
            session->is_hopeless = false;
            return MQ_FAIL(&session->error, "%s does not answer", session->database->shown);
        }
        if (unsent < 0 || !pq->consumeInput(session->connection)) {
            return mq_pg_note_failure(session, NULL);
        }
    }
    return true;
}

static bool collect(struct mq_pg_session *session)
{
    const struct mq_libpq *pq = &session->database->pq;
    while (await_result(session)) {
        PGresult *result = pq->getResult(session->connection);
        if (!result) {
            return true;
        }
        pq->clear(session->rows);
        session->rows = result;
        if (pq->resultStatus(result) == PGRES_FATAL_ERROR) {
            return mq_pg_note_failure(session, result);
        }
    }
    return false;
}

static bool run(struct mq_pg_session *session, bool is_query, const char *format, va_list arguments)
{
    const struct mq_libpq *pq = &session->database->pq;
    char *text = mq_format_list(format, arguments);
    bool sent = is_query ? pq->sendQueryParams(session->connection, text, 0, NULL, NULL, NULL, NULL,
                                               /* binary rows */ 1)
                         : pq->sendQuery(session->connection, text);
    free(text);
    bool ok = sent ? collect(session) : mq_pg_note_failure(session, NULL);
    if (!ok) {
        mq_pg_session_close(session);
    }
    return ok;
}

bool mq_pg_execute(struct mq_pg_session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool ok = run(session, false, format, arguments);
    va_end(arguments);
    return ok;
}

bool mq_pg_query(struct mq_pg_session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool ok = run(session, true, format, arguments);
    va_end(arguments);
    return ok;
}

int mq_pg_row_count(const struct mq_pg_session *session)
{
    return session->database->pq.ntuples(session->rows);
}

struct mq_slice mq_pg_bytes(const struct mq_pg_session *session, int row, int column)
{
    const struct mq_libpq *pq = &session->database->pq;
    return (struct mq_slice){pq->getvalue(session->rows, row, column),
                             (size_t)pq->getlength(session->rows, row, column)};
}

uint64_t mq_pg_number(const struct mq_pg_session *session, int row, int column)
{
    struct mq_slice bytes = mq_pg_bytes(session, row, column);
    return bytes.size ? mq_big_endian_get(bytes.data, MQ_MIN(bytes.size, sizeof(uint64_t))) : 0;
}
