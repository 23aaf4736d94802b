#include "conformance/explain/wire_trace.h"

#include "conformance/check/check.h"
#include "conformance/client/stamp.h"
#include "conformance/suite/wire.h"

struct direction {
    struct mq_buffer input;
    bool is_garbled, follows_frame;
};

/* An MQTT packet id in one direction, while its handshake is about a wanted message. */
struct handshake {
    struct mq_map_node in_map;
    uint32_t message;
};

struct line {
    struct mq_map_node in_map;
    const struct mq_wire *wire;
    void *state;
    struct direction written, read;
    struct mq_map handshakes;
};

struct entry {
    struct mq_tap_head head;
    const char *sends;
    struct mq_slice bytes;
};

static void add_frame(struct mq_wire_trace *trace, const struct mq_tap_head *head, uint32_t message,
                      const json_t *frame)
{
    struct mq_buffer text = {0};
    if (frame) {
        mq_value_show(frame, (struct mq_slice){0}, &text);
    }
    MQ_PUSH(trace->frames) = (struct mq_traced_frame){head->time_ns,
                                                      head->client,
                                                      message,
                                                      head->event,
                                                      mq_protocol_names[head->protocol],
                                                      mq_slice_copy(mq_buffer_slice(&text))};
    mq_buffer_fini(&text);
}

/* 0 unless the trace is to keep that send's frames. */
static uint32_t wanted_message(const struct mq_wire_trace *trace, uint32_t send)
{
    const struct mq_history *history = trace->tap.history;
    return send < history->sends.count && history->sends.items[send].sequence == trace->sequence
               ? history->sends.items[send].message
               : 0;
}

static bool is_login(const char *key)
{
    return strcmp(key, "passcode") == 0 || strcmp(key, "password") == 0 ||
           strcmp(key, "initial-response") == 0 || strcmp(key, "authorization") == 0;
}

/* Puts words in the place of logins, which the tap has blotted out already, and of bodies, which
 * are only filler. Returns the send whose body it carried, or 0. */
static uint32_t tidy(const struct mq_wire_trace *trace, json_t *value)
{
    const struct mq_history *history = trace->tap.history;
    struct mq_slice bytes = mq_value_bytes(value);
    uint32_t send = mq_stamp_read(&(struct mq_stamper){.run = trace->tap.run}, bytes);
    if (send && send < history->sends.count) {
        char *words = mq_format("%s, %zu bytes", mq_message_label(history, send).text, bytes.size);
        json_string_set_nocheck(value, words);
        free(words);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        send |= tidy(trace, json_array_get(value, i));
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        json_t *member = json_object_iter_value(at);
        const char *text = json_string_value(member);
        if (text && is_login(json_object_iter_key(at)) &&
            memchr(text, '*', json_string_length(member))) {
            json_string_set(member, "(hidden)");
        }
        send |= tidy(trace, member);
    }
    return send;
}

/* The middle of MQTT's handshakes is below what a client records, but shares the packet id. */
static uint32_t follow_handshake(struct line *line, const struct mq_tap_head *head,
                                 const json_t *frame, uint32_t message)
{
    const char *type = json_string_value(mq_value_get(frame, "type"));
    const char *id = json_string_value(mq_value_get(frame, "id"));
    if (head->protocol != MQ_PROTOCOL_MQTT || !id || strncmp(type, "PUB", 3) != 0) {
        return message;
    }
    bool begins = strcmp(type, "PUBLISH") == 0;
    bool is_from_publisher = begins || strcmp(type, "PUBREL") == 0;
    char *key = mq_format("%d %s", is_from_publisher == (head->event == MQ_TAP_WROTE), id);
    struct handshake *handshake = mq_map_find(&line->handshakes, mq_slice_of(key));
    if (begins && (handshake || message)) {
        handshake = mq_map_obtain(&line->handshakes, mq_slice_of(key), sizeof *handshake);
        handshake->message = message;
    }
    free(key);
    return handshake ? handshake->message : message;
}

static void keep_frame(struct mq_wire_trace *trace, struct line *line, const struct entry *entry,
                       json_t *frame)
{
    uint32_t carried = tidy(trace, frame);
    if (!trace->is_limited) {
        add_frame(trace, &entry->head, 0, frame);
        return;
    }
    uint32_t message = follow_handshake(line, &entry->head, frame, wanted_message(trace, carried));
    if (message) {
        add_frame(trace, &entry->head, message, frame);
    }
    for (size_t i = 0; !carried && i < entry->head.send_count; i++) {
        uint32_t send = 0;
        memcpy(&send, entry->sends + i * sizeof send, sizeof send);
        uint32_t noted = wanted_message(trace, send);
        if (noted && noted != message) {
            add_frame(trace, &entry->head, noted, frame);
            message = noted;
        }
    }
}

static void decode(struct mq_wire_trace *trace, struct line *line, const struct entry *entry)
{
    bool is_written = entry->head.event == MQ_TAP_WROTE;
    struct direction *direction = is_written ? &line->written : &line->read;
    mq_buffer_add_slice(&direction->input, entry->bytes);
    struct mq_slice rest = mq_buffer_slice(&direction->input);
    while (rest.size && !direction->is_garbled) {
        json_t *frame = NULL;
        struct mq_error error = {0};
        enum mq_wire_result result =
            line->wire->decode(line->state, &rest, is_written, &frame, &error);
        if (result == MQ_WIRE_INCOMPLETE) {
            break;
        }
        if (result == MQ_WIRE_MALFORMED) {
            direction->is_garbled = true;
            frame = json_object();
            mq_value_put(frame, "malformed", mq_value_of(mq_slice_of(error.message)));
        }
        /* STOMP frames often end with a line end too many, which is no heart-beat. */
        bool is_eol =
            mq_slice_equal(mq_value_bytes(mq_value_get(frame, "command")), MQ_SLICE("EOL"));
        if (!is_eol || !direction->follows_frame) {
            json_object_del(frame, "escaped");
            keep_frame(trace, line, entry, frame);
        }
        direction->follows_frame = !is_eol;
        json_decref(frame);
    }
    mq_buffer_consume(&direction->input,
                      direction->input.size - (direction->is_garbled ? 0 : rest.size));
}

static void free_line(struct mq_wire_trace *trace, struct line *line)
{
    line->wire->fini(line->state);
    free(line->state);
    mq_buffer_fini(&line->written.input);
    mq_buffer_fini(&line->read.input);
    mq_map_clear(&line->handshakes);
    mq_map_delete(&trace->lines, &line->in_map);
}

static void take_entry(struct mq_wire_trace *trace, const struct entry *entry)
{
    const struct mq_tap_head *head = &entry->head;
    struct line *line = mq_map_obtain(&trace->lines, MQ_KEY(head->line), sizeof *line);
    if (!line->wire) {
        line->wire = mq_wires[head->protocol];
        line->state = mq_alloc(line->wire->state_bytes);
    }
    if (entry->bytes.size) {
        decode(trace, line, entry);
    } else if (!trace->is_limited) {
        add_frame(trace, head, 0, NULL);
    }
    if (head->event == MQ_TAP_CLOSED) {
        free_line(trace, line);
    }
}

static bool take(struct mq_tap *tap, struct mq_slice entries)
{
    struct mq_wire_trace *trace = MQ_OWNER(tap, struct mq_wire_trace, tap);
    for (; entries.size && trace->frames.count < MQ_TRACE_FRAMES_MAX; mq_spill_step()) {
        struct entry entry = {.sends = entries.data + sizeof entry.head};
        memcpy(&entry.head, entries.data, sizeof entry.head);
        entries =
            mq_slice_from(entries, sizeof entry.head + entry.head.send_count * sizeof(uint32_t));
        entry.bytes = (struct mq_slice){entries.data, entry.head.size_bytes};
        entries = mq_slice_from(entries, entry.bytes.size);
        take_entry(trace, &entry);
    }
    return trace->frames.count < MQ_TRACE_FRAMES_MAX;
}

void mq_wire_trace_init(struct mq_wire_trace *trace, bool is_limited, uint64_t sequence)
{
    *trace =
        (struct mq_wire_trace){.tap.take = take, .is_limited = is_limited, .sequence = sequence};
}

void mq_wire_trace_fini(struct mq_wire_trace *trace)
{
    MQ_MAP_EACH(struct line, line, &trace->lines)
    {
        free_line(trace, line);
    }
    MQ_EACH(frame, trace->frames)
    {
        free(frame->text);
    }
    MQ_RELEASE(trace->frames);
    mq_tap_fini(&trace->tap);
}
