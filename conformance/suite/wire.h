/* wire.h: a protocol as cases see it: frames as trees of values, to and from bytes. A wire sends
 * what it is given, right or wrong, and answers nothing by itself. */
#ifndef MQ_WIRE_H
#define MQ_WIRE_H

#include "broker/base/url.h"
#include "conformance/suite/value.h"

enum mq_wire_result { MQ_WIRE_FRAME, MQ_WIRE_INCOMPLETE, MQ_WIRE_MALFORMED };

struct mq_wire {
    size_t state_bytes; /* for each connection, zeroed */
    /* False for a frame that the case got wrong. */
    bool (*encode)(void *state, const json_t *frame, struct mq_buffer *output,
                   struct mq_error *error);
    /* Takes the first frame off `input`. `is_ours`: a client wrote it, in place of `encode`. */
    enum mq_wire_result (*decode)(void *state, struct mq_slice *input, bool is_ours, json_t **frame,
                                  struct mq_error *error);
    void (*fini)(void *state);
};

extern const struct mq_wire mq_stomp_wire;
extern const struct mq_wire mq_openwire_wire;
extern const struct mq_wire mq_mqtt_wire;
extern const struct mq_wire mq_amqp_wire;
extern const struct mq_wire mq_rest_wire;
extern const struct mq_wire *const mq_wires[MQ_PROTOCOL_COUNT];

#endif
