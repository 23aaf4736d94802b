/* json_text.h: JSON as every report spells it. */
#ifndef MQ_JSON_TEXT_H
#define MQ_JSON_TEXT_H

#include <jansson.h>

#include "broker/base/buffer.h"

/* Appends the value and a newline, and releases the value. */
void mq_json_put(json_t *value, struct mq_buffer *output);

#endif
