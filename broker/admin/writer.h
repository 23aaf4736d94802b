/* writer.h: appends JSON to a buffer, with the commas. A key is NULL within a list. */
#ifndef MQ_ADMIN_WRITER_H
#define MQ_ADMIN_WRITER_H

#include "broker/base/address.h"
#include "broker/base/buffer.h"

/* `bracket` is one of "{[", or for the second of "}]". */
void mq_write_open(struct mq_buffer *json, const char *key, char bracket);
void mq_write_close(struct mq_buffer *json, char bracket);

void mq_write_flag(struct mq_buffer *json, const char *key, bool flag);
void mq_write_number(struct mq_buffer *json, const char *key, int64_t number);
void mq_write_null(struct mq_buffer *json, const char *key);

/* Absent text is null. What is not UTF-8 also comes exactly, under KEY_base64. */
void mq_write_text(struct mq_buffer *json, const char *key, struct mq_slice text);
void mq_write_base64(struct mq_buffer *json, const char *key, struct mq_slice bytes);

/* Empty text is null too. */
static inline void mq_write_any_text(struct mq_buffer *json, const char *key, struct mq_slice text)
{
    mq_write_text(json, key, text.size ? text : (struct mq_slice){0});
}

static inline void mq_write_word(struct mq_buffer *json, const char *key, const char *word)
{
    mq_write_text(json, key, mq_slice_of(word));
}

/* With its prefix; null if it has no name. */
void mq_write_address(struct mq_buffer *json, const char *key, struct mq_address address);

#endif
