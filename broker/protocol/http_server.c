#include "broker/protocol/http_server.h"

#include "broker/protocol/http_guard.h"
#include "broker/protocol/http_response.h"

/* Behind a request that waits, the stream is read on so that a hang-up is noticed. */
enum { UNREAD_BYTES_MAX = 8 << 20 };

static int64_t now_ns(const struct mq_http_peer *peer)
{
    return mq_env_now_ns(mq_http_core_of(peer)->env);
}

static void allow(struct mq_http_peer *peer, int64_t time_ns)
{
    peer->deadline_ns = now_ns(peer) + time_ns;
    mq_timer_start_by(&peer->watch, peer->deadline_ns);
}

static void abandon_task(struct mq_http_peer *peer)
{
    if (peer->phase == MQ_HTTP_WAITING) {
        peer->phase = MQ_HTTP_SERVING;
        peer->abandon(peer->task);
    }
}

void mq_http_answer(struct mq_http_peer *peer, int status, const char *type, struct mq_slice body)
{
    struct mq_connection *connection = &peer->connection;
    /* After a request that was not read to its end, nobody knows where the next one starts. */
    bool is_last = !peer->parser.has_message || !peer->parser.message.keeps_alive;
    struct mq_buffer *reply = mq_connection_reply(connection);
    mq_http_put_response(peer, reply, &(struct mq_http_response){status, type, body, is_last});
    mq_connection_replied(connection, reply);
    mq_http_parser_drop_body(&peer->parser);
    if (peer->phase == MQ_HTTP_WAITING && peer->has_unread_input) {
        mq_stream_hold(connection->stream, true); /* resuming offers it again */
        mq_stream_hold(connection->stream, false);
    }
    peer->phase = MQ_HTTP_READING;
    allow(peer, mq_http_core_of(peer)->settings->http.request_ns);
    if (is_last) {
        mq_connection_close(connection, false);
    }
}

static int status_for(const struct mq_http_peer *peer, enum mq_cause cause)
{
    const struct mq_users *users = &mq_http_core_of(peer)->settings->users;
    switch (cause) {
    case MQ_CAUSE_FORBIDDEN:
        /* Many clients give their login only when asked for it. */
        return peer->connection.session.user == &users->anonymous && users->named.head
                   ? HTTP_STATUS_UNAUTHORIZED
                   : HTTP_STATUS_FORBIDDEN;
    case MQ_CAUSE_NO_DESTINATION:
        return HTTP_STATUS_NOT_FOUND;
    case MQ_CAUSE_IN_USE:
        return HTTP_STATUS_CONFLICT;
    case MQ_CAUSE_NO_ROOM:
        return HTTP_STATUS_SERVICE_UNAVAILABLE;
    default:
        return HTTP_STATUS_BAD_REQUEST;
    }
}

void mq_http_challenge(struct mq_http_peer *peer)
{
    mq_buffer_add_text(&mq_http_rooms_of(peer)->headers,
                       "WWW-Authenticate: Basic realm=\"mqlab\", charset=\"UTF-8\"\r\n");
}

void mq_http_refuse(struct mq_http_peer *peer, int status, const struct mq_error *error)
{
    status = status ? status : status_for(peer, error->cause);
    if (peer->parser.has_head && peer->route && peer->route->refuse) {
        peer->route->refuse(peer, status, error->message);
        return;
    }
    if (status == HTTP_STATUS_UNAUTHORIZED) {
        mq_http_challenge(peer);
    }
    char *line = mq_format("%s\n", error->message);
    mq_http_answer(peer, status, "text/plain; charset=utf-8", mq_slice_of(line));
    free(line);
}

void mq_http_wait(struct mq_http_peer *peer, void (*abandon)(void *task), void *task)
{
    peer->phase = MQ_HTTP_WAITING;
    peer->abandon = abandon;
    peer->task = task;
}

bool mq_http_stall(struct mq_http_peer *peer, enum mq_admission admission)
{
    bool stalls = mq_connection_stall(&peer->connection, admission);
    peer->phase = stalls ? MQ_HTTP_STALLED : MQ_HTTP_SERVING;
    return stalls;
}

static const struct mq_http_route *find_route(const struct mq_http_route *route,
                                              struct mq_slice path)
{
    for (; route->path; route++) {
        struct mq_slice rest = path;
        if (mq_slice_take(&rest, mq_slice_of(route->path)) && (!rest.size || rest.data[0] == '/')) {
            return route;
        }
    }
    return NULL;
}

bool mq_http_list_has(const char *list, struct mq_slice name)
{
    for (struct mq_slice rest = mq_slice_of(list); rest.size;) {
        if (mq_slice_equal(mq_slice_trim(mq_slice_split(&rest, ',')), name)) {
            return true;
        }
    }
    return false;
}

/* A browser asks this, without a login, before a listed page's request. */
static bool is_preflight(const struct mq_http_peer *peer)
{
    const struct mq_http_message *request = &peer->parser.message;
    return request->method == HTTP_OPTIONS &&
           mq_http_guard_listed_origin(mq_http_core_of(peer)->settings, request).data;
}

static void answer_preflight(struct mq_http_peer *peer)
{
    struct mq_buffer *headers = &mq_http_rooms_of(peer)->headers;
    mq_http_put(headers, "Access-Control-Allow-Methods", mq_slice_of(peer->route->methods));
    mq_http_put(headers, "Access-Control-Allow-Headers",
                mq_http_find(&peer->parser.message, "Access-Control-Request-Headers"));
    mq_http_put_number(headers, "Access-Control-Max-Age", 600);
    mq_http_answer(peer, HTTP_STATUS_NO_CONTENT, NULL, MQ_SLICE(""));
}

static int judge_head(struct mq_http_peer *peer, struct mq_error *error)
{
    const struct mq_http_message *request = &peer->parser.message;
    struct mq_slice expectation = mq_http_find(request, "Expect");
    peer->route = find_route(peer->routes, request->path);
    if (!request->is_old && !mq_http_find(request, "Host").data) {
        mq_error_set(error, "the header Host is missing");
        return HTTP_STATUS_BAD_REQUEST;
    }
    if (expectation.data && !mq_slice_equal_ignoring_case(expectation, "100-continue")) {
        mq_error_set(error, "only 100-continue can be expected");
        return HTTP_STATUS_EXPECTATION_FAILED;
    }
    if (!peer->route) {
        mq_error_set(error, "there is nothing at this path; try %s", peer->routes->path);
        return HTTP_STATUS_NOT_FOUND;
    }
    if (is_preflight(peer)) {
        return 0;
    }
    if (!mq_http_list_has(peer->route->methods, mq_slice_of(llhttp_method_name(request->method)))) {
        mq_http_put(&mq_http_rooms_of(peer)->headers, "Allow", mq_slice_of(peer->route->methods));
        mq_error_set(error, "this path takes %s", peer->route->methods);
        return HTTP_STATUS_METHOD_NOT_ALLOWED;
    }
    return peer->route->admit ? peer->route->admit(peer, error) : 0;
}

static void on_head(struct mq_http_peer *peer)
{
    struct mq_http_parser *parser = &peer->parser;
    const struct mq_http_message *request = &parser->message;
    const struct mq_settings *settings = mq_http_core_of(peer)->settings;
    struct mq_error error;
    int status = judge_head(peer, &error);
    if (status) {
        /* A stranger's body is not read. Without one the request is over, and another may follow.
         */
        struct mq_slice nothing = MQ_SLICE("");
        parser->body_bytes_max = 0;
        if (mq_http_parse(parser, &nothing, &(struct mq_error){0}) == MQ_HTTP_MESSAGE) {
            peer->phase = MQ_HTTP_SERVING;
        }
        mq_http_refuse(peer, status, &error);
        return;
    }
    size_t size_bytes = request->method == HTTP_POST ? (size_t)settings->message_bytes_max : 0;
    /* A form may spend three bytes on one, and has the message's headers too. */
    parser->body_bytes_max = mq_http_has_type(request, MQ_HTTP_FORM)
                                 ? 3 * size_bytes + MQ_HTTP_HEAD_BYTES_MAX
                                 : size_bytes;
    allow(peer, settings->http.request_ns);
    if (!request->is_old && mq_http_find(request, "Expect").data &&
        parser->engine.content_length <= parser->body_bytes_max) {
        struct mq_buffer *reply = mq_connection_reply(&peer->connection);
        mq_http_put_status(reply, HTTP_STATUS_CONTINUE);
        mq_buffer_add_text(reply, "\r\n");
        mq_connection_replied(&peer->connection, reply);
    }
}

static void serve(struct mq_http_peer *peer)
{
    const struct mq_http_message *request = &peer->parser.message;
    bool has_form = request->body.size && mq_http_has_type(request, MQ_HTTP_FORM);
    peer->phase = MQ_HTTP_SERVING;
    if (is_preflight(peer)) {
        answer_preflight(peer);
    } else if (mq_http_form_read(&mq_http_rooms_of(peer)->form, request->query,
                                 has_form ? request->body : MQ_SLICE(""))) {
        peer->route->serve(peer);
    } else {
        struct mq_error error;
        mq_error_set(&error, "a request may have %d parameters", MQ_HTTP_HEADERS_MAX);
        mq_http_refuse(peer, HTTP_STATUS_BAD_REQUEST, &error);
    }
}

size_t mq_http_receive(struct mq_connection *connection, struct mq_slice bytes)
{
    struct mq_http_peer *peer = mq_http_peer_of(connection);
    struct mq_slice rest = bytes;
    if (peer->phase == MQ_HTTP_STALLED && rest.size) {
        rest = mq_slice_from(rest, 1);
        serve(peer);
    }
    while (peer->phase == MQ_HTTP_READING && !connection->closing) {
        if (rest.size && !peer->parser.is_midway && mq_connection_await_reader(connection)) {
            break;
        }
        struct mq_error error;
        enum mq_http_result result = mq_http_parse(&peer->parser, &rest, &error);
        if (result == MQ_HTTP_INCOMPLETE) {
            break;
        }
        if (result == MQ_HTTP_HEAD) {
            on_head(peer);
        } else if (result == MQ_HTTP_MESSAGE) {
            serve(peer);
        } else {
            mq_http_refuse(peer, peer->parser.refusal, &error);
        }
    }
    if (peer->phase == MQ_HTTP_WAITING && rest.size > UNREAD_BYTES_MAX) {
        mq_connection_refuse(connection, "too much was sent behind a request that waits");
    }
    peer->has_unread_input = rest.size;
    /* The parser keeps a stalled request. Its last byte is left unread, so as to be called again.
     */
    size_t unused = rest.size + (peer->phase == MQ_HTTP_STALLED);
    return connection->closing ? bytes.size : bytes.size - MQ_MIN(unused, bytes.size);
}

size_t mq_http_kept_bytes(struct mq_connection *connection)
{
    const struct mq_http_parser *parser = &mq_http_peer_of(connection)->parser;
    return parser->body.size + (parser->is_midway ? parser->head.size : 0);
}

static void watch(void *context)
{
    struct mq_http_peer *peer = context;
    if (peer->phase != MQ_HTTP_READING || peer->connection.closing) {
        return;
    }
    if (now_ns(peer) < peer->deadline_ns) {
        mq_timer_start(&peer->watch, peer->deadline_ns);
    } else if (peer->parser.is_midway) {
        struct mq_error error;
        mq_error_set(&error, "the request did not arrive in time");
        mq_http_refuse(peer, HTTP_STATUS_REQUEST_TIMEOUT, &error);
    } else {
        mq_connection_close(&peer->connection, false);
    }
}

void mq_http_start(struct mq_connection *connection, const struct mq_http_route *routes)
{
    struct mq_http_peer *peer = mq_http_peer_of(connection);
    peer->routes = routes;
    mq_http_parser_init(&peer->parser, HTTP_REQUEST, 0);
    mq_timer_init(&peer->watch, &connection->stream->env->process, watch, peer);
    mq_connection_greeted(connection, 0, 0); /* each request logs in, and has its own time */
    allow(peer, connection->owner->core->settings->login_ns);
}

void mq_http_put_error(struct mq_connection *connection, struct mq_buffer *output,
                       const char *reason)
{
    struct mq_http_peer *peer = mq_http_peer_of(connection);
    abandon_task(peer);
    mq_http_put_response(peer, output,
                         &(struct mq_http_response){HTTP_STATUS_SERVICE_UNAVAILABLE,
                                                    "text/plain; charset=utf-8",
                                                    mq_slice_of(reason), true});
}

void mq_http_fini(struct mq_connection *connection)
{
    struct mq_http_peer *peer = mq_http_peer_of(connection);
    abandon_task(peer);
    mq_timer_stop(&peer->watch);
    mq_http_parser_fini(&peer->parser);
}

void mq_http_rooms_fini(struct mq_http_rooms *rooms)
{
    mq_http_form_fini(&rooms->form);
    mq_buffer_fini(&rooms->headers);
    mq_buffer_fini(&rooms->login);
}
