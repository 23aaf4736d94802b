#include "broker/admin/writer.h"

#include <inttypes.h>

#include "broker/protocol/http_server.h"
#include "broker/protocol/plain.h"

static void begin_value(struct mq_buffer *json, const char *key)
{
    if (json->size && !strchr("{[", json->data[json->size - 1])) {
        mq_buffer_add_byte(json, ',');
    }
    if (key) {
        mq_buffer_add_byte(json, '"');
        mq_buffer_add_text(json, key);
        mq_buffer_add_text(json, "\":");
    }
}

void mq_write_open(struct mq_buffer *json, const char *key, char bracket)
{
    begin_value(json, key);
    mq_buffer_add_byte(json, bracket);
}

void mq_write_close(struct mq_buffer *json, char bracket)
{
    mq_buffer_add_byte(json, bracket);
}

void mq_write_flag(struct mq_buffer *json, const char *key, bool flag)
{
    begin_value(json, key);
    mq_buffer_add_text(json, flag ? "true" : "false");
}

void mq_write_number(struct mq_buffer *json, const char *key, int64_t number)
{
    begin_value(json, key);
    mq_buffer_printf(json, "%" PRId64, number);
}

void mq_write_null(struct mq_buffer *json, const char *key)
{
    begin_value(json, key);
    mq_buffer_add_text(json, "null");
}

void mq_write_base64(struct mq_buffer *json, const char *key, struct mq_slice bytes)
{
    begin_value(json, key);
    mq_buffer_add_byte(json, '"');
    mq_http_put_base64(json, bytes);
    mq_buffer_add_byte(json, '"');
}

void mq_write_text(struct mq_buffer *json, const char *key, struct mq_slice text)
{
    if (!text.data) {
        mq_write_null(json, key);
        return;
    }
    begin_value(json, key);
    mq_plain_put_string(text, json);
    if (key && !mq_slice_is_utf8(text)) {
        char *exact_key = mq_format("%s_base64", key);
        mq_write_base64(json, exact_key, text);
        free(exact_key);
    }
}

void mq_write_address(struct mq_buffer *json, const char *key, struct mq_address address)
{
    struct mq_buffer text = {0};
    if (address.name.size) {
        mq_address_put(&text, address);
    }
    mq_write_any_text(json, key, mq_buffer_slice(&text));
    mq_buffer_fini(&text);
}
