/* wire_amqp_values.h: AMQP's values as cases write them, to and from Proton's codec, so that
 * the broker's does not judge itself. conformance/cases/amqp/macros.yaml gives the shape. */
#ifndef MQ_WIRE_AMQP_VALUES_H
#define MQ_WIRE_AMQP_VALUES_H

#include "conformance/suite/value.h"

/* Appends the composite that the map's `type` names. It is an error to leave a member unused, but
 * for those named in `others`, which spaces divide. */
bool mq_performative_write(const json_t *map, const char *others, struct mq_buffer *output,
                           struct mq_error *error);

/* Takes one off `rest`. NULL if that starts with no composite that we know. */
json_t *mq_performative_read(struct mq_slice *rest, struct mq_error *error);

/* A message is a map from the names of its sections. */
bool mq_sections_write(const json_t *message, struct mq_buffer *output, struct mq_error *error);

/* Adds `bare`, the bytes of the bare message; or else `malformed`, with the reason. */
json_t *mq_sections_read(struct mq_slice bytes);

#endif
