#include "broker/postgres/database.h"

#include <ctype.h>
#include <stdio.h>

#include "broker/base/hash.h"
#include "broker/postgres/postgres.h"

bool mq_postgres_check_scheme(const char *url, struct mq_error *error)
{
    return mq_slice_starts(mq_slice_of(url), MQ_SLICE("postgresql://")) ||
           mq_slice_starts(mq_slice_of(url), MQ_SLICE("postgres://")) ||
           MQ_FAIL(error, "a store's URL is postgresql://USER@HOST:PORT/DATABASE?schema=NAME");
}

static bool set_schema(struct mq_pg_database *database, struct mq_slice name,
                       struct mq_error *error)
{
    bool valid = name.size > 0 && name.size < sizeof database->schema;
    for (size_t i = 0; i < name.size; i++) {
        valid &= isalnum((unsigned char)name.data[i]) || name.data[i] == '_' || name.data[i] == '-';
    }
    snprintf(database->schema, sizeof database->schema, "%.*s", MQ_SHOW(name));
    return valid || MQ_FAIL(error, "a store's `schema` is 1 to 63 letters, digits, '_' and '-'");
}

static bool take_out_schema(struct mq_pg_database *database, const char *url,
                            struct mq_error *error)
{
    /* libpq lets a password hold a question mark. */
    const char *login = strstr(url, "//") + 2;
    const char *login_end = login + strcspn(login, "@/");
    struct mq_slice rest = mq_slice_of(*login_end == '@' ? login_end : login);
    mq_buffer_add(&database->url, url, (size_t)(rest.data - url));
    mq_buffer_add_slice(&database->url, mq_slice_split(&rest, '?'));
    struct mq_slice schema = MQ_SLICE("mqlab");
    for (char separator = '?'; rest.data;) {
        struct mq_slice parameter = mq_slice_split(&rest, '&');
        if (mq_slice_take(&parameter, MQ_SLICE("schema="))) {
            schema = parameter;
        } else if (parameter.size) {
            mq_buffer_add_byte(&database->url, separator);
            mq_buffer_add_slice(&database->url, parameter);
            separator = '&';
        }
    }
    mq_buffer_text(&database->url);
    return set_schema(database, schema, error);
}

static const char *option(const PQconninfoOption *options, const char *keyword)
{
    while (strcmp(options->keyword, keyword) != 0) {
        options++;
    }
    return options->val ? options->val : "";
}

/* libpq's own complaints quote the URL, so they are not passed on. An '@' beyond the login means
 * that a piece of the password has been taken for something that messages show. */
static bool describe(struct mq_pg_database *database, struct mq_error *error)
{
    PQconninfoOption *options = database->pq.conninfoParse(database->url.data, NULL);
    if (options) {
        const char *port = option(options, "port");
        snprintf(database->shown, sizeof database->shown, "postgresql://%s%s%s/%s?schema=%s",
                 option(options, "host"), *port ? ":" : "", port, option(options, "dbname"),
                 database->schema);
        mq_text_make_printable(database->shown);
        database->pq.conninfoFree(options);
    }
    return (options && !strchr(database->shown, '@')) ||
           MQ_FAIL(error,
                   "libpq cannot use the store's URL: check the names of its parameters, and "
                   "write '@', '/' and '%%' in a password as %%40, %%2F and %%25");
}

bool mq_pg_database_init(struct mq_pg_database *database, const char *url, struct mq_error *error)
{
    *database = (struct mq_pg_database){0};
    if (!mq_postgres_check_scheme(url, error) || !take_out_schema(database, url, error) ||
        !mq_libpq_load(&database->pq, error)) {
        return false;
    }
    database->lock_key = (int64_t)(XXH3_64bits(database->schema, strlen(database->schema)) >> 1);
    return describe(database, error);
}

void mq_pg_database_fini(struct mq_pg_database *database)
{
    mq_buffer_fini(&database->url);
}
