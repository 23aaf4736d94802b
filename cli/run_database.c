#include "cli/run_database.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/native/socket.h"
#include "cli/child_broker.h"
#include "scenarios/engine/scenario.h"

#define SCHEMA_FORMAT "mqlab_run_%016" PRIx64 "_%u"

enum { USUAL_PORT = 5432 };

_Static_assert(MQ_BROKERS_MAX <= 64, "used_stores has a bit for each");

static bool has_parameter(const char *url, const char *name)
{
    struct mq_slice query = mq_slice_of(url);
    mq_slice_split(&query, '?');
    while (query.data) {
        struct mq_slice parameter = mq_slice_split(&query, '&');
        if (mq_slice_equal(mq_slice_split(&parameter, '='), mq_slice_of(name))) {
            return true;
        }
    }
    return false;
}

bool mq_run_database_check(const char *url, struct mq_error *error)
{
    struct mq_slice text = mq_slice_of(url);
    if (!mq_slice_starts(text, MQ_SLICE("postgresql://")) &&
        !mq_slice_starts(text, MQ_SLICE("postgres://"))) {
        return MQ_FAIL(error, "--store takes a URL such as postgresql://user@host/database");
    }
    return !has_parameter(url, "schema") ||
           MQ_FAIL(error, "--store: a run makes schemas of its own, so name none");
}

/* Leaves it without a host for a Unix socket, a list of servers, or one that the query names. */
static struct mq_endpoint find_server(const char *url)
{
    const char *start = strstr(url, "://") + 3;
    char *text = mq_format("tcp://%.*s", (int)strcspn(start, "/?"), start);
    const char *colon = strrchr(text, ':');
    bool has_port = strspn(colon + 1, "0123456789") == strlen(colon + 1);
    struct mq_url parsed;
    struct mq_error ignored;
    bool is_plain = !has_parameter(url, "host") && !has_parameter(url, "hostaddr") &&
                    !has_parameter(url, "port") && mq_url_parse(text, &parsed, &ignored) &&
                    !strpbrk(parsed.endpoint.host, "/,") &&
                    mq_socket_resolve(&parsed.endpoint, &ignored);
    free(text);
    if (!is_plain) {
        return (struct mq_endpoint){0};
    }
    parsed.endpoint.port = has_port ? parsed.endpoint.port : USUAL_PORT;
    return parsed.endpoint;
}

static char *direct_url(const struct mq_run_database *database, uint32_t store)
{
    return mq_format("%s%cschema=" SCHEMA_FORMAT, database->url,
                     strchr(database->url, '?') ? '&' : '?', database->run_id, store);
}

static bool drop(const struct mq_run_database *database, uint32_t store, struct mq_error *error)
{
    char *url = direct_url(database, store);
    bool dropped = mq_child_broker_drop_store(database->folder, url, error);
    free(url);
    return dropped;
}

bool mq_run_database_open(struct mq_run_database *database, const char *url, const char *folder,
                          uint64_t run_id, struct mq_error *error)
{
    *database = (struct mq_run_database){
        .url = url, .folder = folder, .run_id = run_id, .endpoint = find_server(url)};
    /* A broker would wait for a database that is not there. This has nothing to drop yet, and fails
     * at once. */
    return drop(database, 0, error) || MQ_FAIL(error, "--store: %s", error->message);
}

char *mq_run_database_url(struct mq_run_database *database, uint32_t store,
                          const struct mq_endpoint *relay)
{
    char *direct = direct_url(database, store);
    database->used_stores |= UINT64_C(1) << store;
    if (!relay) {
        return direct;
    }
    /* The host's name stays, for its certificate. */
    char *url = mq_format("%s&hostaddr=%s&port=%u", direct, relay->host, relay->port);
    free(direct);
    return url;
}

void mq_run_database_close(struct mq_run_database *database)
{
    for (uint32_t store = 0; store < MQ_BROKERS_MAX; store++) {
        struct mq_error error;
        if ((database->used_stores >> store & 1) && !drop(database, store, &error)) {
            fprintf(stderr, "mqlab: the schema " SCHEMA_FORMAT " is left in the database: %s\n",
                    database->run_id, store, error.message);
        }
    }
}
