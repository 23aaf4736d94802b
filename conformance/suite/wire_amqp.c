/* Frames (2.3), and the counting that a case would otherwise have to do.
 * conformance/cases/amqp/macros.yaml gives the shape.
 *
 *     size (4) | offset of the body, in words (1) | type (1) | channel (2) | extension | body */
#include "broker/wire/big_endian.h"
#include "conformance/suite/wire.h"
#include "conformance/suite/wire_amqp_values.h"

enum { HEAD_BYTES = 8, FRAME_BYTES_MAX = 64 << 20 };

/* Each is a map of maps. A session has what `auto` stands for, and the names of our links by
 * handle. A channel of the broker's has our `session`, and by handle the broker's links. */
struct state {
    json_t *sessions, *channels, *links;
};

static json_t *obtain(json_t **map, const json_t *key)
{
    const char *text = json_is_string(key) ? json_string_value(key) : "0";
    *map = *map ? *map : json_object();
    if (!json_object_get(*map, text)) {
        mq_value_put(*map, text, json_object());
    }
    return json_object_get(*map, text);
}

static bool has(const json_t *map, const char *key, const char *text)
{
    return mq_slice_equal(mq_value_bytes(mq_value_get(map, key)), mq_slice_of(text));
}

/* Sets a serial number to another, plus some. */
static void count(json_t *map, const char *key, const json_t *from, uint32_t more)
{
    int64_t number = 0;
    if (mq_value_integer(from, &number, &(struct mq_error){0})) {
        mq_value_put(map, key, mq_value_of_integer((uint32_t)number + more));
    }
}

static void fill_in(json_t *frame, const char *key, const json_t *known)
{
    if (has(frame, key, "auto")) {
        count(frame, key, known, 0);
    }
}

static void note_sent(struct state *state, json_t *frame)
{
    json_t *session = obtain(&state->sessions, mq_value_get(frame, "channel"));
    json_t *handle = obtain(&session, mq_value_get(frame, "handle"));
    if (has(frame, "type", "begin")) {
        count(session, "next-outgoing-id", mq_value_get(frame, "next-outgoing-id"), 0);
        count(session, "delivery-id", mq_value_get(frame, "next-outgoing-id"), 0);
    } else if (has(frame, "type", "attach")) {
        json_object_set(handle, "name", mq_value_get(frame, "name"));
    } else if (has(frame, "type", "flow")) {
        fill_in(frame, "next-incoming-id", mq_value_get(session, "next-incoming-id"));
        fill_in(frame, "next-outgoing-id", mq_value_get(session, "next-outgoing-id"));
        fill_in(frame, "delivery-count",
                mq_value_get(obtain(&state->links, mq_value_get(handle, "name")), "count"));
    } else if (has(frame, "type", "transfer")) {
        fill_in(frame, "delivery-id", mq_value_get(session, "delivery-id"));
        fill_in(frame, "delivery-tag", mq_value_get(frame, "delivery-id"));
        count(session, "next-outgoing-id", mq_value_get(session, "next-outgoing-id"), 1);
        if (mq_value_get(frame, "delivery-id")) {
            count(session, "delivery-id", mq_value_get(frame, "delivery-id"), 1);
        }
    }
}

static bool encode(void *memory, const json_t *given, struct mq_buffer *output,
                   struct mq_error *error)
{
    json_t *frame = json_copy((json_t *)given);
    note_sent(memory, frame);
    struct mq_slice extension = mq_value_bytes(mq_value_get(frame, "extension"));
    bool is_sasl = mq_slice_starts(mq_value_bytes(mq_value_get(frame, "type")), MQ_SLICE("sasl-"));
    size_t start = output->size;
    int64_t channel = 0;
    bool ok = mq_value_integer(mq_value_get(frame, "channel"), &channel, error);
    mq_buffer_extend(output, 4);
    mq_big_endian_add(output, (HEAD_BYTES + extension.size) / 4, 1);
    mq_big_endian_add(output, is_sasl, 1);
    mq_big_endian_add(output, (uint64_t)channel, 2);
    mq_buffer_add_slice(output, extension);
    ok = ok &&
         (has(frame, "type", "empty") ||
          mq_performative_write(frame, "channel extension message payload", output, error)) &&
         mq_sections_write(mq_value_get(frame, "message"), output, error);
    mq_buffer_add_slice(output, mq_value_bytes(mq_value_get(frame, "payload")));
    mq_big_endian_set(output->data + start, output->size - start, 4);
    json_decref(frame);
    return ok;
}

/* The last transfer of a delivery gets the message, and what the earlier ones said of it. */
static void gather(json_t *link, json_t *frame, struct mq_slice payload)
{
    static const char *const kept[] = {"delivery-id", "delivery-tag", "message-format", "settled"};
    json_t *earlier = json_object_get(link, "earlier");
    struct mq_buffer whole = {0};
    mq_buffer_add_slice(&whole, mq_value_bytes(mq_value_get(earlier, "payload")));
    mq_buffer_add_slice(&whole, payload);
    for (size_t i = 0; earlier && i < MQ_COUNT(kept); i++) {
        if (!mq_value_get(frame, kept[i]) && mq_value_get(earlier, kept[i])) {
            json_object_set(frame, kept[i], mq_value_get(earlier, kept[i]));
        }
    }
    json_object_del(link, "earlier");
    bool is_aborted = has(frame, "aborted", "true");
    if (has(frame, "more", "true") && !is_aborted) {
        earlier = json_copy(frame);
        mq_value_put(earlier, "payload", mq_value_of(mq_buffer_slice(&whole)));
        mq_value_put(link, "earlier", earlier);
    } else {
        count(link, "count", mq_value_get(link, "count"), 1);
        mq_value_put(frame, "message",
                     is_aborted ? json_null() : mq_sections_read(mq_buffer_slice(&whole)));
    }
    mq_buffer_fini(&whole);
}

static void note_received(struct state *state, json_t *frame, struct mq_slice payload)
{
    json_t *channel = obtain(&state->channels, mq_value_get(frame, "channel"));
    json_t *handle = obtain(&channel, mq_value_get(frame, "handle"));
    if (has(frame, "type", "begin")) {
        json_object_set(channel, "session", mq_value_get(frame, "remote-channel"));
    } else if (has(frame, "type", "attach")) {
        json_object_set(handle, "name", mq_value_get(frame, "name"));
    }
    json_t *session = obtain(&state->sessions, mq_value_get(channel, "session"));
    json_t *link = obtain(&state->links, mq_value_get(handle, "name"));
    json_object_set(frame, "session", mq_value_get(channel, "session"));
    if (mq_value_get(frame, "handle")) {
        json_object_set(frame, "link", mq_value_get(handle, "name"));
    }
    if (has(frame, "type", "begin")) {
        count(session, "next-incoming-id", mq_value_get(frame, "next-outgoing-id"), 0);
    } else if (has(frame, "type", "attach")) {
        count(link, "count", mq_value_get(frame, "initial-delivery-count"), 0);
    } else if (mq_value_get(frame, "delivery-count")) {
        count(link, "count", mq_value_get(frame, "delivery-count"), 0);
    } else if (has(frame, "type", "transfer")) {
        count(session, "next-incoming-id", mq_value_get(session, "next-incoming-id"), 1);
        gather(link, frame, payload);
    }
}

static enum mq_wire_result decode(void *memory, struct mq_slice *input, bool is_ours,
                                  json_t **frame, struct mq_error *error)
{
    const uint8_t *head = (const uint8_t *)input->data;
    if (input->size < HEAD_BYTES) {
        return MQ_WIRE_INCOMPLETE;
    }
    if (mq_slice_starts(*input, MQ_SLICE("AMQP"))) {
        *frame = json_pack("{sssoso}", "type", "protocol", "id", mq_value_of_integer(head[4]),
                           "version", json_sprintf("%d.%d.%d", head[5], head[6], head[7]));
        *input = mq_slice_from(*input, HEAD_BYTES);
        return MQ_WIRE_FRAME;
    }
    size_t size = mq_big_endian_get(input->data, 4);
    size_t offset = (size_t)4 * head[4];
    if (size > FRAME_BYTES_MAX || offset < HEAD_BYTES || offset > size || head[5] > 1) {
        mq_error_set(error,
                     "no AMQP 1.0 frame has the size %zu, a body at byte %zu and the type %d", size,
                     offset, head[5]);
        return MQ_WIRE_MALFORMED;
    }
    if (input->size < size) {
        return MQ_WIRE_INCOMPLETE;
    }
    struct mq_slice body = {input->data + offset, size - offset};
    *frame = body.size ? mq_performative_read(&body, error) : json_pack("{ss}", "type", "empty");
    if (!*frame) {
        return MQ_WIRE_MALFORMED;
    }
    mq_value_put(*frame, "channel", mq_value_of_integer(head[6] << 8 | head[7]));
    mq_value_put(*frame, "size", mq_value_of_integer((int64_t)size));
    /* Each end numbers its own channels and links, so a second state follows the first. */
    note_received((struct state *)memory + is_ours, *frame, body);
    *input = mq_slice_from(*input, size);
    return MQ_WIRE_FRAME;
}

static void fini(void *memory)
{
    for (struct state *state = memory; state < (struct state *)memory + 2; state++) {
        json_decref(state->sessions);
        json_decref(state->channels);
        json_decref(state->links);
    }
}

const struct mq_wire mq_amqp_wire = {2 * sizeof(struct state), encode, decode, fini};
