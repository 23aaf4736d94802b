#include "conformance/suite/line.h"

enum { TRANSCRIPT_BYTES_MAX = 64 << 10, FRAMES_MAX = 100000 };

const struct mq_wire *const mq_wires[MQ_PROTOCOL_COUNT] = {
    [MQ_PROTOCOL_STOMP] = &mq_stomp_wire, [MQ_PROTOCOL_OPENWIRE] = &mq_openwire_wire,
    [MQ_PROTOCOL_MQTT] = &mq_mqtt_wire,   [MQ_PROTOCOL_AMQP] = &mq_amqp_wire,
    [MQ_PROTOCOL_REST] = &mq_rest_wire,
};

static void record(const struct mq_line *line, const char *event, const json_t *value)
{
    struct mq_exchange *exchange = line->exchange;
    struct mq_buffer *transcript = &exchange->transcript;
    if (transcript->size > TRANSCRIPT_BYTES_MAX) {
        return;
    }
    mq_buffer_printf(transcript, "%7.3f s  %s %s ",
                     (double)(mq_env_now_ns(exchange->env) - exchange->start_ns) / 1e9,
                     mq_map_key(&line->in_map).data, event);
    if (value) {
        mq_value_show(value, mq_slice_of(exchange->url->password), transcript);
    }
    mq_buffer_add_text(
        transcript, transcript->size > TRANSCRIPT_BYTES_MAX ? "\n(the rest is left out)\n" : "\n");
}

static bool is_ignored(const struct mq_line *line, const json_t *frame)
{
    bool ignored = false;
    for (size_t i = 0; i < json_array_size(line->ignored); i++) {
        ignored |= mq_value_matches(json_array_get(line->ignored, i), frame);
    }
    return ignored && !mq_frame_is_closed(frame);
}

static void add_frame(struct mq_line *line, json_t *frame)
{
    if (!is_ignored(line, frame)) {
        record(line, "<-", frame);
        json_array_append(line->frames, frame);
        mq_timer_defer(line->exchange->news);
    }
    json_decref(frame);
}

static void add_event(struct mq_line *line, const char *key, const char *reason)
{
    json_t *event = json_object();
    mq_value_put(event, key, mq_value_of(mq_slice_of(reason)));
    add_frame(line, event);
}

static void read_frames(struct mq_line *line)
{
    struct mq_slice rest = mq_buffer_slice(&line->input);
    while (!line->garbled) {
        json_t *frame = NULL;
        struct mq_error error = {.message = "the broker sends frames without end"};
        enum mq_wire_result result =
            json_array_size(line->frames) > FRAMES_MAX
                ? MQ_WIRE_MALFORMED
                : line->wire->decode(line->state, &rest, false, &frame, &error);
        if (result == MQ_WIRE_INCOMPLETE) {
            break;
        }
        line->garbled = result == MQ_WIRE_MALFORMED;
        if (line->garbled) {
            add_event(line, "malformed", error.message);
        } else {
            add_frame(line, frame);
        }
    }
    mq_buffer_consume(&line->input, line->input.size - (line->garbled ? 0 : rest.size));
}

static void on_opened(void *context)
{
    struct mq_line *line = context;
    line->opened = true;
    mq_buffer_add_slice(&line->stream->output, mq_buffer_slice(&line->early_output));
    mq_stream_send(line->stream);
    mq_timer_defer(line->exchange->news);
}

static size_t on_received(void *context, struct mq_slice bytes)
{
    struct mq_line *line = context;
    mq_buffer_add_slice(&line->input, bytes);
    read_frames(line);
    return bytes.size;
}

static void on_drained(void *context)
{
    (void)context;
}

static void on_closed(void *context, const char *reason)
{
    struct mq_line *line = context;
    line->stream = NULL;
    if (!line->opened && !line->exchange->unreachable) {
        line->exchange->unreachable = mq_format("%s", reason);
    }
    add_event(line, "closed", reason);
}

struct mq_line *mq_line_obtain(struct mq_map *lines, struct mq_slice name,
                               struct mq_exchange *exchange)
{
    static const struct mq_stream_handler handler = {on_opened, on_received, on_drained, on_closed};
    struct mq_line *line = mq_map_obtain(lines, name, sizeof *line);
    if (!line->exchange) {
        line->exchange = exchange;
        line->wire = mq_wires[exchange->url->protocol];
        line->state = mq_alloc(line->wire->state_bytes);
        line->frames = json_array();
        line->ignored = json_array();
        line->stream = mq_env_connect(exchange->env, &exchange->url->endpoint, &handler, line);
    }
    return line;
}

bool mq_line_send(struct mq_line *line, const json_t *frames, bool raw, struct mq_error *error)
{
    struct mq_buffer *output =
        line->stream && line->opened ? &line->stream->output : &line->early_output;
    for (size_t i = 0; i < (json_is_array(frames) ? json_array_size(frames) : 1); i++) {
        const json_t *frame = json_is_array(frames) ? json_array_get(frames, i) : frames;
        record(line, "->", frame);
        if (raw ? !json_is_string(frame) : !json_is_object(frame)) {
            return MQ_FAIL(error, raw ? "`raw` takes text" : "a frame is a map");
        }
        if (raw) {
            mq_buffer_add_slice(output, mq_value_bytes(frame));
        } else if (!line->wire->encode(line->state, frame, output, error)) {
            return false;
        }
    }
    if (line->stream && line->opened) {
        mq_stream_send(line->stream);
    }
    return true;
}

void mq_line_ignore(struct mq_line *line, json_t *pattern)
{
    json_array_append(line->ignored, pattern);
    for (size_t i = json_array_size(line->frames); i-- > 0;) {
        if (is_ignored(line, json_array_get(line->frames, i))) {
            json_array_remove(line->frames, i);
        }
    }
}

void mq_line_free(struct mq_map *lines, struct mq_line *line, bool reset)
{
    if (line->stream) {
        record(line, reset ? "is dropped" : "is closed", NULL);
        (reset ? mq_stream_reset : mq_stream_close)(line->stream);
    }
    line->wire->fini(line->state);
    free(line->state);
    mq_buffer_fini(&line->input);
    mq_buffer_fini(&line->early_output);
    json_decref(line->frames);
    json_decref(line->ignored);
    mq_map_delete(lines, &line->in_map);
}
