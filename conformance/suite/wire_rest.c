/* Requests and responses of HTTP/1.1, in the shape that conformance/cases/rest/macros.yaml gives.
 */
#include <ctype.h>

#include "broker/wire/http_text.h"
#include "conformance/suite/wire.h"

enum { BODY_BYTES_MAX = 256 << 20 };

struct state {
    struct mq_http_parser responses, requests;
    bool has_parsers;
};

/* Calls `put` for each member that is text. */
static void put_each(struct mq_buffer *output, json_t *map,
                     void (*put)(struct mq_buffer *, const char *, struct mq_slice))
{
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at)) {
        struct mq_slice value = mq_value_bytes(json_object_iter_value(at));
        if (value.data) {
            put(output, json_object_iter_key(at), value);
        }
    }
}

static void put_parameter(struct mq_buffer *output, const char *name, struct mq_slice value)
{
    mq_http_put_parameter(output, mq_slice_of(name), value);
}

/* The result lies in `room`, and is absent if there are none. */
static struct mq_slice parameters_of(json_t *map, struct mq_buffer *room)
{
    room->size = 0;
    put_each(room, map, put_parameter);
    return room->size ? mq_slice_from(mq_buffer_slice(room), strlen("&")) : (struct mq_slice){0};
}

static bool encode(void *state, const json_t *frame, struct mq_buffer *output,
                   struct mq_error *error)
{
    const char *method = json_string_value(mq_value_get(frame, "method"));
    const char *path = json_string_value(mq_value_get(frame, "path"));
    (void)state;
    if (!method || !path) {
        return MQ_FAIL(error, "a request needs a `method` and a `path`");
    }
    struct mq_buffer room = {0};
    struct mq_slice query = parameters_of(mq_value_get(frame, "query"), &room);
    mq_buffer_printf(output, "%s %s%s", method, path, query.data ? "?" : "");
    mq_buffer_add_slice(output, query);
    mq_buffer_add_text(output, " HTTP/1.1\r\n");
    put_each(output, mq_value_get(frame, "headers"), mq_http_put);

    const json_t *login = mq_value_get(frame, "login");
    const char *user = json_string_value(mq_value_get(login, "user"));
    const char *password = json_string_value(mq_value_get(login, "password"));
    if (user) {
        mq_http_put_login(output, user, password ? password : "");
    }
    struct mq_slice form = parameters_of(mq_value_get(frame, "form"), &room);
    struct mq_slice body = form.data ? form : mq_value_bytes(mq_value_get(frame, "body"));
    if (form.data) {
        mq_http_put(output, "Content-Type", MQ_SLICE(MQ_HTTP_FORM));
    }
    if (body.data) {
        mq_http_put_body(output, body);
    } else {
        mq_buffer_add_text(output, "\r\n");
    }
    mq_buffer_fini(&room);
    return true;
}

static json_t *frame_of(const struct mq_http_message *message, bool is_request)
{
    json_t *headers = json_object();
    MQ_EACH(header, message->headers)
    {
        char *name = mq_slice_copy(header->name);
        for (char *at = name; *at; at++) {
            *at = (char)tolower((unsigned char)*at);
        }
        if (!json_object_get(headers, name)) {
            mq_value_put(headers, name, mq_value_of(header->value));
        }
        free(name);
    }
    json_t *frame = json_object();
    struct mq_slice session = mq_http_cookie(message, "Set-Cookie", "JSESSIONID");
    if (is_request) {
        mq_value_put(frame, "method", json_string(llhttp_method_name(message->method)));
        mq_value_put(frame, "path", mq_value_of(message->path));
        mq_value_put(frame, "query", mq_value_of(message->query));
    } else {
        mq_value_put(frame, "status", mq_value_of_integer(message->status));
    }
    mq_value_put(frame, "body", mq_value_of(message->body.data ? message->body : MQ_SLICE("")));
    mq_value_put(frame, "headers", headers);
    if (session.data) {
        mq_value_put(frame, "session", mq_value_of(session));
    }
    return frame;
}

static enum mq_wire_result decode(void *memory, struct mq_slice *input, bool is_ours,
                                  json_t **frame, struct mq_error *error)
{
    struct state *state = memory;
    if (!state->has_parsers) {
        mq_http_parser_init(&state->responses, HTTP_RESPONSE, BODY_BYTES_MAX);
        mq_http_parser_init(&state->requests, HTTP_REQUEST, BODY_BYTES_MAX);
        state->has_parsers = true;
    }
    struct mq_http_parser *parser = is_ours ? &state->requests : &state->responses;
    enum mq_http_result result = MQ_HTTP_HEAD;
    while (result == MQ_HTTP_HEAD) {
        result = mq_http_parse(parser, input, error);
    }
    if (result != MQ_HTTP_MESSAGE) {
        return result == MQ_HTTP_INCOMPLETE ? MQ_WIRE_INCOMPLETE : MQ_WIRE_MALFORMED;
    }
    *frame = frame_of(&parser->message, is_ours);
    return MQ_WIRE_FRAME;
}

static void fini(void *memory)
{
    struct state *state = memory;
    if (state->has_parsers) {
        mq_http_parser_fini(&state->responses);
        mq_http_parser_fini(&state->requests);
    }
}

const struct mq_wire mq_rest_wire = {sizeof(struct state), encode, decode, fini};
