/* plain.h: typed values and bodies as a protocol without types carries them. */
#ifndef MQ_PLAIN_H
#define MQ_PLAIN_H

#include "broker/core/message.h"

/* Bytes become hexadecimal digits, and maps and lists JSON. The result may borrow from `room`,
 * which is overwritten. */
struct mq_slice mq_plain_value(struct mq_value value, struct mq_buffer *room);

/* Both append the text with U+FFFD for what is not UTF-8; the second as a string of JSON. */
void mq_plain_put_utf8(struct mq_slice text, struct mq_buffer *output);
void mq_plain_put_string(struct mq_slice text, struct mq_buffer *output);

/* Whether the body is a map, a stream or an advisory, which become JSON. */
static inline bool mq_plain_is_json(const struct mq_message *message)
{
    enum mq_body_kind kind = message->head.body_kind;
    return kind == MQ_BODY_MAP || kind == MQ_BODY_STREAM || kind == MQ_BODY_ADVISORY;
}

/* Any other body stays as it is. */
struct mq_slice mq_plain_body(const struct mq_message *message, struct mq_buffer *room);

#endif
