#include "broker/postgres/schema.h"

#include <inttypes.h>

#include "broker/base/loop.h"

/* Compression would cost more than all the rest of a write, and a row that fits a page stays in
 * it. */
static const char tables[] =
    "CREATE TABLE mq_store (version integer NOT NULL, epoch bigint NOT NULL, token bigint NOT NULL,"
    "  commits bigint NOT NULL, lease_ms bigint NOT NULL, next_id bigint NOT NULL,"
    "  crashed_below_id bigint NOT NULL, sealed boolean NOT NULL, owns_schema boolean NOT NULL);"
    "CREATE TABLE mq_records (id bigint PRIMARY KEY, place bigint NOT NULL,"
    "  holder_count integer NOT NULL, kind smallint NOT NULL, holders bytea NOT NULL,"
    "  payload bytea NOT NULL) WITH (toast_tuple_target = 8160, autovacuum_vacuum_cost_delay = 0);"
    "ALTER TABLE mq_records ALTER payload SET STORAGE EXTERNAL;"
    "CREATE TABLE mq_notes (record bigint, holder integer, deliveries bigint NOT NULL,"
    "  released boolean NOT NULL, PRIMARY KEY (record, holder))"
    "  WITH (autovacuum_vacuum_cost_delay = 0);"
    "CREATE TABLE mq_bulks (id bigint PRIMARY KEY, checksum bigint NOT NULL, bytes bytea NOT NULL)"
    "  WITH (autovacuum_vacuum_cost_delay = 0);"
    "ALTER TABLE mq_bulks ALTER bytes SET STORAGE EXTERNAL;";

bool mq_pg_schema_read(struct mq_pg_session *session, struct mq_pg_head *head)
{
    const struct mq_pg_database *database = session->database;
    *head = (struct mq_pg_head){0};
    /* Not to_regclass, which would hide a schema that we have no right to use. */
    if (!mq_pg_query(session,
                     "SELECT FROM pg_tables WHERE schemaname = '%s' AND tablename = 'mq_store'",
                     database->schema)) {
        return false;
    }
    if (mq_pg_row_count(session) == 0) {
        return true;
    }
    if (!mq_pg_query(session, "SELECT * FROM \"%s\".mq_store", database->schema)) {
        return false;
    }
    if (mq_pg_row_count(session) != 1) {
        return MQ_PG_REFUSE(session, "%s is damaged: mq_store must have one row", database->shown);
    }
    if (mq_pg_number(session, 0, 0) != MQ_PG_SCHEMA_VERSION) {
        return MQ_PG_REFUSE(session,
                            "%s has schema version %" PRIu64
                            " and this mqlabd reads version %d; use a newer mqlabd",
                            database->shown, mq_pg_number(session, 0, 0), MQ_PG_SCHEMA_VERSION);
    }
    *head = (struct mq_pg_head){.exists = true,
                                .epoch = mq_pg_number(session, 0, 1),
                                .token = mq_pg_number(session, 0, 2),
                                .commits = mq_pg_number(session, 0, 3),
                                .lease_ns = (int64_t)mq_pg_number(session, 0, 4) * MQ_MS,
                                .next_id = mq_pg_number(session, 0, 5),
                                .crashed_below_id = mq_pg_number(session, 0, 6),
                                .sealed = mq_pg_number(session, 0, 7),
                                .owns_schema = mq_pg_number(session, 0, 8)};
    return true;
}

bool mq_pg_schema_create(struct mq_pg_session *session)
{
    const char *name = session->database->schema;
    /* IF NOT EXISTS would need the right to make schemas even where there is one. */
    if (!mq_pg_query(session, "SELECT FROM pg_namespace WHERE nspname = '%s'", name)) {
        return false;
    }
    bool is_new = mq_pg_row_count(session) == 0;
    return mq_pg_execute(session, "BEGIN") &&
           (!is_new || mq_pg_execute(session, "CREATE SCHEMA \"%s\"", name)) &&
           mq_pg_execute(session,
                         "%s INSERT INTO mq_store VALUES (%d, 0, 0, 0, 0, 1, 0, true, %s); COMMIT",
                         tables, MQ_PG_SCHEMA_VERSION, is_new ? "true" : "false");
}

bool mq_pg_schema_drop(struct mq_pg_session *session, const struct mq_pg_head *head)
{
    return !head->exists ||
           mq_pg_execute(session,
                         "DROP TABLE mq_store, mq_records, mq_notes, mq_bulks;"
                         "DO $$ BEGIN IF %s THEN DROP SCHEMA \"%s\"; END IF;"
                         "EXCEPTION WHEN dependent_objects_still_exist THEN END $$",
                         head->owns_schema ? "true" : "false", session->database->schema);
}
