/* A frame is {command, headers, body}. What arrives is read here and not by the broker's parser,
 * which is lenient where a case must see exactly what was sent. */
#include "broker/wire/stomp.h"
#include "conformance/suite/wire.h"

struct state {
    enum mq_stomp_version version; /* as the broker's CONNECTED gave it */
};

static bool is_greeting(struct mq_slice command)
{
    return mq_slice_equal(command, MQ_SLICE("CONNECT")) ||
           mq_slice_equal(command, MQ_SLICE("CONNECTED"));
}

static bool encode(void *memory, const json_t *frame, struct mq_buffer *output,
                   struct mq_error *error)
{
    const struct state *state = memory;
    struct mq_slice command = mq_value_bytes(mq_value_get(frame, "command"));
    json_t *headers = mq_value_get(frame, "headers");
    mq_buffer_add_slice(output, command);
    mq_buffer_add_byte(output, '\n');
    for (void *at = json_object_iter(headers); at; at = json_object_iter_next(headers, at)) {
        const json_t *values = json_object_iter_value(at);
        /* A list repeats the header. */
        for (size_t i = 0; i < MQ_MAX(json_array_size(values), json_is_string(values)); i++) {
            mq_stomp_put_header(
                output, is_greeting(command) ? MQ_STOMP_1_0 : state->version,
                mq_slice_of(json_object_iter_key(at)),
                mq_value_bytes(json_is_array(values) ? json_array_get(values, i) : values));
        }
    }
    mq_buffer_add_byte(output, '\n');
    mq_buffer_add_slice(output, mq_value_bytes(mq_value_get(frame, "body")));
    mq_buffer_add_byte(output, '\0');
    return command.data || MQ_FAIL(error, "a STOMP frame needs a `command`");
}

static json_t *unescape(struct mq_slice text, bool escapes)
{
    struct mq_buffer plain = {0};
    for (size_t i = 0; i < text.size; i++) {
        const char *known = escapes && text.data[i] == '\\' && i + 1 < text.size && text.data[i + 1]
                                ? strchr("nrc\\", text.data[i + 1])
                                : NULL;
        i += known != NULL;
        mq_buffer_add(&plain,
                      !known          ? &text.data[i]
                      : *known == 'n' ? "\n"
                      : *known == 'r' ? "\r"
                      : *known == 'c' ? ":"
                                      : "\\",
                      1);
    }
    json_t *value = mq_value_of(mq_buffer_slice(&plain));
    mq_buffer_fini(&plain);
    return value;
}

/* Absent if the line is not whole yet. */
static struct mq_slice take_line(const struct state *state, struct mq_slice *rest)
{
    if (!rest->data) {
        return *rest;
    }
    struct mq_slice line = mq_slice_split(rest, '\n');
    line.size -= state->version == MQ_STOMP_1_2 && line.size && line.data[line.size - 1] == '\r';
    return rest->data ? line : *rest;
}

static void read_headers(const struct state *state, struct mq_slice *rest, bool escapes,
                         json_t *frame)
{
    json_t *headers = json_object();
    json_t *escaped = json_array();
    for (struct mq_slice line; (line = take_line(state, rest)).size;) {
        if (escapes && memchr(line.data, '\\', line.size)) {
            json_array_append_new(escaped, mq_value_of(line));
        }
        json_t *name = unescape(mq_slice_split(&line, ':'), escapes);
        if (!json_object_get(headers, json_string_value(name))) {
            mq_value_put(headers, json_string_value(name), unescape(line, escapes));
        }
        json_decref(name);
    }
    mq_value_put(frame, "headers", headers);
    if (json_array_size(escaped)) {
        json_object_set(frame, "escaped", escaped);
    }
    json_decref(escaped);
}

static enum mq_wire_result read_body(struct mq_slice *rest, json_t *frame, struct mq_error *error)
{
    struct mq_slice length =
        mq_value_bytes(mq_value_get(mq_value_get(frame, "headers"), "content-length"));
    uint64_t size = rest->data ? strnlen(rest->data, rest->size) : 0;
    if (rest->data && length.data && !mq_slice_to_number(length, &size)) {
        mq_error_set(error, "content-length is not a number");
        return MQ_WIRE_MALFORMED;
    }
    if (size >= rest->size) {
        return MQ_WIRE_INCOMPLETE;
    }
    if (rest->data[size]) {
        mq_error_set(error, "no NUL follows the body");
        return MQ_WIRE_MALFORMED;
    }
    mq_value_put(frame, "body", mq_value_of((struct mq_slice){rest->data, size}));
    *rest = mq_slice_from(*rest, size + 1);
    return MQ_WIRE_FRAME;
}

static enum mq_wire_result decode(void *memory, struct mq_slice *input, bool is_ours,
                                  json_t **frame, struct mq_error *error)
{
    struct state *state = memory;
    struct mq_slice rest = *input;
    struct mq_slice command = take_line(state, &rest);
    (void)is_ours;
    if (!command.data) {
        return MQ_WIRE_INCOMPLETE;
    }
    *frame = json_pack("{ss}", "command", "EOL");
    enum mq_wire_result result = MQ_WIRE_FRAME;
    if (command.size) {
        mq_value_put(*frame, "command", mq_value_of(command));
        read_headers(state, &rest, state->version != MQ_STOMP_1_0 && !is_greeting(command), *frame);
        result = read_body(&rest, *frame, error);
        struct mq_slice version =
            mq_value_bytes(mq_value_get(mq_value_get(*frame, "headers"), "version"));
        if (result == MQ_WIRE_FRAME && is_greeting(command)) {
            state->version = mq_slice_equal(version, MQ_SLICE("1.2"))   ? MQ_STOMP_1_2
                             : mq_slice_equal(version, MQ_SLICE("1.1")) ? MQ_STOMP_1_1
                                                                        : MQ_STOMP_1_0;
        }
    }
    if (result == MQ_WIRE_FRAME) {
        *input = rest;
    } else {
        json_decref(*frame);
    }
    return result;
}

static void fini(void *memory)
{
    (void)memory;
}

const struct mq_wire mq_stomp_wire = {sizeof(struct state), encode, decode, fini};
