/* session.h: a connection whose calls block, but never for longer than its patience. */
#ifndef MQ_POSTGRES_SESSION_H
#define MQ_POSTGRES_SESSION_H

#include "broker/postgres/database.h"

struct mq_pg_session {
    const struct mq_pg_database *database;
    int64_t patience_ns;  /* with a server that is silent */
    PGconn *connection;   /* NULL while closed */
    PGresult *rows;       /* of the last query */
    char head_address[6]; /* the `ctid` of the row of mq_store, for batches */
    struct mq_error error;
    bool is_hopeless; /* the last failure is one that trying again will not cure */
    bool has_connected;
};

/* Its commits are durable whatever the server's `synchronous_commit`, and its tables are those of
 * the store's schema. Does nothing if it is open. */
bool mq_pg_session_open(struct mq_pg_session *session);
void mq_pg_session_close(struct mq_pg_session *session);

/* Statements that share a transaction and return nothing. A failure closes the session. */
bool mq_pg_execute(struct mq_pg_session *session, const char *format, ...) MQ_PRINTF(2);

/* One statement, whose rows can then be read. A failure closes the session. */
bool mq_pg_query(struct mq_pg_session *session, const char *format, ...) MQ_PRINTF(2);
int mq_pg_row_count(const struct mq_pg_session *session);
struct mq_slice mq_pg_bytes(const struct mq_pg_session *session, int row, int column);

/* Of an integer or a boolean. NULL is 0. */
uint64_t mq_pg_number(const struct mq_pg_session *session, int row, int column);

/* Sets `error` and `is_hopeless` from a result or, given NULL, from the connection. Yields false.
 */
bool mq_pg_note_failure(struct mq_pg_session *session, const PGresult *result);

/* For `return MQ_PG_REFUSE(session, ...)`: a hopeless failure of our own finding. */
#define MQ_PG_REFUSE(session, ...)                                                                 \
    ((session)->is_hopeless = true, MQ_FAIL(&(session)->error, __VA_ARGS__))

#endif
