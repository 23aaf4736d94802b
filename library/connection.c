#include "library/connection.h"

#include "broker/native/socket.h"
#include "library/broker.h"
#include "library/inbox.h"

enum { USUAL_TIMEOUT_MS = 30000, USUAL_HEARTBEAT_MS = 10000, HEARTBEAT_MS_MIN = 100 };

uint32_t mq_connection_next_number(mqlab_connection *connection)
{
    /* OpenWire's command ids have 31 bits, and 0 means none. */
    connection->last_number = connection->last_number % INT32_MAX + 1;
    return connection->last_number;
}

void mq_request_finish(struct mq_request *request, mqlab_status status)
{
    mq_worker_finish(&request->call, status);
    if (request->conclude) {
        request->conclude(request, status);
    }
}

static struct mq_request *first_request(const mqlab_connection *connection)
{
    return MQ_LINKED(connection->requests.first, struct mq_request, call.link);
}

void mq_connection_end(mqlab_connection *connection, const char *reason)
{
    if (!connection->client) {
        return;
    }
    mq_error_set(&connection->end, "%s", reason);
    mq_client_free(connection->client);
    connection->client = NULL;
    mq_inboxes_end(connection);
    for (struct mq_request *request; (request = first_request(connection));) {
        request->call.error = connection->end;
        mq_request_finish(request, MQLAB_CLOSED);
    }
}

static void give_up(void *context)
{
    mq_connection_end(context, "the broker did not answer in time");
}

uint64_t mq_request_await(struct mq_request *request)
{
    mqlab_connection *connection = request->connection;
    struct mq_env *env = &connection->worker->env.env;
    mq_list_append(&connection->requests, &request->call.link);
    mq_timer_init(&request->call.timer, &env->process, give_up, connection);
    mq_timer_start(&request->call.timer, mq_env_now_ns(env) + connection->timeout_ns);
    request->token = mq_connection_next_number(connection);
    return request->token;
}

static void start_request(struct mq_worker_call *call)
{
    struct mq_request *request = MQ_OWNER(call, struct mq_request, call);
    if (!request->connection->client) {
        mq_error_set(&call->error, "the connection has ended: %s",
                     request->connection->end.message);
        mq_request_finish(request, MQLAB_CLOSED);
    } else if (!request->start(request)) {
        mq_request_finish(request, MQLAB_INVALID);
    }
}

mqlab_status mq_request_perform(mqlab_connection *connection, struct mq_request *request)
{
    if (!connection) {
        return mq_status_report(MQLAB_INVALID, "the connection or the subscription is NULL");
    }
    request->connection = connection;
    request->call.start = start_request;
    return mq_worker_perform(connection->worker, &request->call);
}

/* There are no more requests than the program has threads. */
static struct mq_request *find_request(const mqlab_connection *connection, uint64_t token)
{
    MQ_LIST_EACH(struct mq_request, request, &connection->requests, call.link)
    {
        if (request->token == token) {
            return request;
        }
    }
    return NULL;
}

static void on_connected(void *context, struct mq_slice server_name)
{
    (void)server_name;
    if (first_request(context)) {
        mq_request_finish(first_request(context), MQLAB_OK);
    }
}

static void on_answered(void *context, const struct mq_client_answer *answer)
{
    struct mq_request *request = find_request(context, answer->token);
    if (request) {
        mq_request_finish(request, MQLAB_OK);
    }
}

static void on_refused(void *context, const char *reason, uint64_t token)
{
    struct mq_request *request = find_request(context, token);
    if (request) {
        mq_error_set(&request->call.error, "%s", reason);
        mq_request_finish(request, MQLAB_REFUSED);
    }
}

static void on_closed(void *context, const char *reason, uint64_t refused_token,
                      enum mq_parting parting)
{
    (void)parting;
    on_refused(context, reason, refused_token);
    mq_connection_end(context, reason);
}

/* Each caller waits for its answer, so nothing piles up. */
static void ignore(void *context)
{
    (void)context;
}

struct connecting {
    struct mq_request request;
    const mqlab_connect_options *options;
    bool is_in_process;
};

static bool reach_host(mqlab_connection *connection, struct mq_error *error)
{
    struct mq_url *url = &connection->url;
    struct mq_native *native = &connection->worker->native;
    char room[sizeof url->query];
    struct mq_tls_files files;
    if (!mq_url_tls_files(url, room, &files, error) || !mq_socket_resolve(&url->endpoint, error)) {
        return false;
    }
    native->tls = url->endpoint.tls ? mq_tls_new(&files, false, error) : NULL;
    return native->tls || !url->endpoint.tls;
}

static void start_connecting(struct mq_worker_call *call)
{
    static const struct mq_client_handler handler = {on_connected, mq_inbox_take, on_answered,
                                                     ignore,       ignore,        on_closed};
    struct connecting *connecting = MQ_OWNER(call, struct connecting, request.call);
    mqlab_connection *connection = connecting->request.connection;
    if (!connecting->is_in_process && !reach_host(connection, &call->error)) {
        mq_worker_finish(call, MQLAB_INVALID);
        return;
    }
    int heartbeat_ms = connecting->options->heartbeat_ms;
    heartbeat_ms = heartbeat_ms ? heartbeat_ms : USUAL_HEARTBEAT_MS;
    struct mq_client_options options = {
        .env = &connection->worker->env.env,
        .url = &connection->url,
        .client_id = connection->client_id,
        /* In one process nobody vanishes, and a stop in a debugger should end nothing. */
        .heartbeat_ns = connecting->is_in_process ? 0 : heartbeat_ms * MQ_MS,
        .patience_ns = connection->timeout_ns,
        .openwire = MQ_OPENWIRE_USUAL_WISHES,
        .conventions = &connection->conventions,
        .mqtt = {MQ_WISH_MQTT_5, 1},
        .prefetch = MQ_USUAL_PREFETCH,
        .keeps_session = connection->client_id && connection->url.protocol == MQ_PROTOCOL_MQTT,
        .session = &connection->session,
        .handler = &handler,
        .refused = on_refused,
        .context = connection,
    };
    mq_env_secret(options.env, &options.identity.run, sizeof options.identity.run);
    mq_request_await(&connecting->request);
    connection->client = mq_client_new(&options);
}

/* vm:// is OpenWire, so its login and name are read as those of tcp:// are. */
static bool read_url(const char *text, struct mq_url *url, bool *is_in_process,
                     struct mq_error *error)
{
    text = text ? text : "";
    *is_in_process = strncasecmp(text, "vm://", strlen("vm://")) == 0;
    if (!*is_in_process) {
        return mq_url_parse(text, url, error);
    }
    char *as_tcp = mq_format("tcp%s", strchr(text, ':'));
    bool is_read = mq_url_parse(as_tcp, url, error) && !url->query[0];
    free(as_tcp);
    return is_read || MQ_FAIL(error, "expected vm://NAME or vm://USER:PASSWORD@NAME");
}

static bool check_options(const mqlab_connect_options *options, struct mq_error *error)
{
    if (options->timeout_ms < 0 ||
        (options->heartbeat_ms && options->heartbeat_ms < HEARTBEAT_MS_MIN)) {
        return MQ_FAIL(error, "`timeout_ms` must be above 0 and `heartbeat_ms` at least %d, if set",
                       HEARTBEAT_MS_MIN);
    }
    const char *id = options->client_id;
    return !id || (id[0] && !strpbrk(id, "\r\n") && strlen(id) <= MQ_NAME_BYTES_MAX) ||
           MQ_FAIL(error, "`client_id` must be one line of 1 to %d bytes", MQ_NAME_BYTES_MAX);
}

mqlab_connection *mqlab_connect(const char *url, const mqlab_connect_options *options)
{
    options = options ? options : &(mqlab_connect_options){0};
    struct connecting connecting = {.request.call.start = start_connecting, .options = options};
    struct mq_url parsed;
    struct mq_error error;
    if (!check_options(options, &error) ||
        !read_url(url, &parsed, &connecting.is_in_process, &error)) {
        mq_status_report(MQLAB_INVALID, error.message);
        return NULL;
    }
    struct mq_worker *worker =
        connecting.is_in_process ? mq_broker_find_worker(parsed.endpoint.host) : mq_worker_new();
    if (!worker) {
        return NULL;
    }
    mqlab_connection *connection = mq_alloc(sizeof *connection);
    *connection = (mqlab_connection){
        .worker = worker,
        .url = parsed,
        .client_id = options->client_id ? mq_format("%s", options->client_id) : NULL,
        .timeout_ns = (options->timeout_ms ? options->timeout_ms : USUAL_TIMEOUT_MS) * MQ_MS,
        .conventions = mq_usual_conventions(parsed.protocol),
    };
    connection->url.endpoint = connecting.is_in_process ? MQ_IN_PROCESS : parsed.endpoint;
    connecting.request.connection = connection;
    if (mq_worker_perform(worker, &connecting.request.call) == MQLAB_OK) {
        return connection;
    }
    mqlab_disconnect(connection);
    char *shown = connecting.is_in_process ? mq_format("vm://%s", parsed.endpoint.host)
                                           : mq_url_show(&parsed);
    mq_error_set(&error, "cannot connect to %s: %s", shown, connecting.request.call.error.message);
    free(shown);
    mq_status_report(MQLAB_CLOSED, error.message);
    return NULL;
}

static bool say_farewell(struct mq_request *request)
{
    struct mq_client *client = request->connection->client;
    client->calls->disconnect(client, mq_request_await(request));
    return true;
}

/* A disconnect cannot fail, so it leaves mqlab_error as it is. */
static void conclude_farewell(struct mq_request *request, mqlab_status status)
{
    (void)status;
    request->call.status = MQLAB_OK;
    mq_connection_end(request->connection, "it was disconnected");
}

void mqlab_disconnect(mqlab_connection *connection)
{
    if (!connection) {
        return;
    }
    mq_request_perform(connection,
                       &(struct mq_request){.start = say_farewell, .conclude = conclude_farewell});
    mq_worker_unref(connection->worker);
    mq_subscriptions_free(connection);
    mq_mqtt_session_fini(&connection->session);
    mq_buffer_fini(&connection->room);
    free(connection->client_id);
    free(connection);
}
