#include "broker/wire/http_text.h"

#include <ctype.h>
#include <openssl/evp.h>

#include "broker/base/hex.h"

static bool may_stand(struct mq_slice text, size_t at, enum mq_http_place place)
{
    unsigned char byte = (unsigned char)text.data[at];
    if (byte < ' ' || byte > '~' || byte == '%') {
        return false;
    }
    if (place == MQ_HTTP_IN_VALUE) {
        return byte != ' ' || (at > 0 && at + 1 < text.size); /* readers trim the ends */
    }
    return isalnum(byte) || strchr(place == MQ_HTTP_IN_URL ? "-._~:*," : "-._~!#$&'*+^`|", byte);
}

void mq_http_escape(struct mq_buffer *output, struct mq_slice text, enum mq_http_place place)
{
    static const char digits[] = "0123456789ABCDEF";
    char *into = mq_buffer_extend(output, text.size * 3);
    for (size_t i = 0; i < text.size; i++) {
        if (may_stand(text, i, place)) {
            *into++ = text.data[i];
        } else {
            *into++ = '%';
            *into++ = digits[(unsigned char)text.data[i] >> 4];
            *into++ = digits[text.data[i] & 15];
        }
    }
    output->size = (size_t)(into - output->data);
}

static struct mq_slice unescape(struct mq_buffer *output, struct mq_slice text, char plus)
{
    char *start = mq_buffer_extend(output, text.size);
    char *into = start;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '%' && mq_hex_read(text, i + 1, into)) {
            into++;
            i += 2;
        } else {
            *into++ = (char)(byte == '+' ? plus : byte);
        }
    }
    output->size = (size_t)(into - output->data);
    return (struct mq_slice){start, (size_t)(into - start)};
}

void mq_http_unescape(struct mq_buffer *output, struct mq_slice text)
{
    unescape(output, text, '+');
}

static bool add_fields(struct mq_http_form *form, struct mq_slice rest)
{
    while (rest.size) {
        struct mq_slice value = mq_slice_split(&rest, '&');
        struct mq_slice name = mq_slice_split(&value, '=');
        if (name.size && form->fields.count == MQ_HTTP_HEADERS_MAX) {
            return false;
        }
        if (name.size) {
            name = unescape(&form->text, name, ' ');
            MQ_PUSH(form->fields) = (struct mq_http_field){name, unescape(&form->text, value, ' ')};
        }
    }
    return true;
}

bool mq_http_form_read(struct mq_http_form *form, struct mq_slice query, struct mq_slice body)
{
    /* All the room is taken first, so that the fields do not move. */
    mq_buffer_consume(&form->text, form->text.size);
    mq_buffer_extend(&form->text, query.size + body.size);
    form->text.size = form->fields.count = 0;
    return add_fields(form, query) && add_fields(form, body);
}

struct mq_slice mq_http_form_find(const struct mq_http_form *form, const char *name)
{
    struct mq_slice wanted = mq_slice_of(name);
    MQ_EACH(field, form->fields)
    {
        if (mq_slice_equal(field->name, wanted)) {
            return field->value;
        }
    }
    return (struct mq_slice){0};
}

void mq_http_form_fini(struct mq_http_form *form)
{
    MQ_RELEASE(form->fields);
    mq_buffer_fini(&form->text);
}

void mq_http_put_parameter(struct mq_buffer *output, struct mq_slice name, struct mq_slice value)
{
    mq_buffer_add_byte(output, '&');
    mq_http_escape(output, name, MQ_HTTP_IN_URL);
    mq_buffer_add_byte(output, '=');
    mq_http_escape(output, value, MQ_HTTP_IN_URL);
}

void mq_http_put_base64(struct mq_buffer *output, struct mq_slice bytes)
{
    char *into = mq_buffer_extend(output, (bytes.size + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((unsigned char *)into, (const unsigned char *)bytes.data, (int)bytes.size);
    output->size--; /* its NUL */
}

bool mq_http_read_base64(struct mq_buffer *output, struct mq_slice text)
{
    if (text.size < 4 || text.size % 4) {
        return false;
    }
    size_t room = text.size / 4 * 3;
    char *into = mq_buffer_extend(output, room);
    if (EVP_DecodeBlock((unsigned char *)into, (const unsigned char *)text.data, (int)text.size) !=
        (int)room) {
        return false;
    }
    output->size -= (text.data[text.size - 1] == '=') + (text.data[text.size - 2] == '=');
    return true;
}

void mq_http_put_login(struct mq_buffer *output, const char *user, const char *password)
{
    char *login = mq_format("%s:%s", user, password);
    mq_buffer_add_text(output, "Authorization: Basic ");
    mq_http_put_base64(output, mq_slice_of(login));
    mq_buffer_add_text(output, "\r\n");
    free(login);
}

bool mq_http_read_login(struct mq_slice value, struct mq_buffer *room, struct mq_slice *user,
                        struct mq_slice *password)
{
    room->size = 0;
    if (!mq_slice_equal_ignoring_case(mq_slice_split(&value, ' '), "Basic") ||
        !mq_http_read_base64(room, mq_slice_trim(value))) {
        return false;
    }
    *password = mq_buffer_slice(room);
    *user = mq_slice_split(password, ':');
    return password->data;
}
