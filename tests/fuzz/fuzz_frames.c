/* The codecs as clients use them, and the suite's way of showing frames. An input is a digit for
 * the protocol, and then a connection's traffic in parts: > from the client, < to it. */
#include "conformance/suite/wire.h"
#include "tests/fuzz/script.h"

/* False once the stream is beyond repair. */
static bool decode(const struct mq_wire *wire, void *state, struct mq_buffer *unread, bool is_ours)
{
    char *copy = memcpy(mq_alloc(unread->size), mq_buffer_text(unread), unread->size);
    struct mq_slice rest = {copy, unread->size};
    struct mq_buffer shown = {0};
    struct mq_error error;
    json_t *frame = NULL;
    enum mq_wire_result result = MQ_WIRE_FRAME;
    while ((result = wire->decode(state, &rest, is_ours, &frame, &error)) == MQ_WIRE_FRAME) {
        mq_value_show(frame, MQ_SLICE("admin"), &shown);
        json_decref(frame);
        frame = NULL;
    }
    if (result == MQ_WIRE_INCOMPLETE) {
        mq_buffer_consume(unread, unread->size - rest.size);
    }
    mq_buffer_fini(&shown);
    free(copy);
    return result == MQ_WIRE_INCOMPLETE;
}

static void run(struct mq_slice input)
{
    char kind = 0;
    struct mq_slice first = fuzz_take_part(&input, &kind);
    const struct mq_wire *wire =
        mq_wires[first.size ? (uint8_t)(first.data[0] - '0') % MQ_PROTOCOL_COUNT : 0];
    void *state = mq_alloc(wire->state_bytes);
    struct mq_buffer unread[2] = {0};
    for (bool is_sound = true; is_sound && input.size;) {
        struct mq_slice bytes = fuzz_take_part(&input, &kind);
        bool is_ours = kind == '>';
        mq_buffer_add_slice(&unread[is_ours], bytes);
        is_sound = decode(wire, state, &unread[is_ours], is_ours);
    }
    wire->fini(state);
    free(state);
    mq_buffer_fini(&unread[0]);
    mq_buffer_fini(&unread[1]);
}

static void add_traffic(struct script_take *take, fuzz_use *add)
{
    struct mq_buffer input = {0};
    mq_buffer_add_number(&input, take->protocol);
    mq_buffer_add_slice(&input, mq_buffer_slice(&take->traffic));
    add(mq_buffer_slice(&input));
    mq_buffer_fini(&input);
}

static void sow(fuzz_use *add)
{
    for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
        script_record_cases(protocol, add, add_traffic);
    }
}

const struct fuzz_target fuzz_frames = {"frames", run, sow};
