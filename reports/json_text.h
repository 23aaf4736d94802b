/* json_text.h: JSON as every report spells it. */
#ifndef MQ_JSON_TEXT_H
#define MQ_JSON_TEXT_H

#include <jansson.h>

#include "broker/base/buffer.h"

/* Appends the value and a newline, and releases the value. */
void mq_json_put(json_t *value, struct mq_buffer *output);

/* A string of any bytes, such as a name that was cut within a character. */
json_t *mq_json_text(const char *text);

#endif
