#include "conformance/client/tap.h"

#include "broker/wire/openwire_text.h"
#include "conformance/client/client.h"

/* A longer password is blotted out wherever it stands. A shorter one would be found in anything. */
enum { SHORT_PASSWORD_BYTES = 5 };

static bool is_on(const struct mq_tap *tap)
{
    return tap && !tap->is_full;
}

void mq_tap_note_writing(struct mq_tap *tap, uint32_t send)
{
    if (is_on(tap)) {
        mq_buffer_add(&tap->writing_about, &send, sizeof send);
    }
}

void mq_tap_note_reading(struct mq_tap *tap, uint32_t send)
{
    if (is_on(tap) && tap->is_reading) {
        mq_buffer_add(&tap->reading_about, &send, sizeof send);
    }
}

void mq_tap_forget(struct mq_tap *tap)
{
    if (tap) {
        tap->writing_about.size = 0;
    }
}

void mq_tap_begin_reading(struct mq_tap *tap)
{
    if (tap) {
        tap->is_reading = true;
    }
}

static bool ends_with(struct mq_slice text, struct mq_slice end)
{
    return text.size >= end.size && mq_slice_equal(mq_slice_from(text, text.size - end.size), end);
}

/* It follows its name in STOMP, its size in MQTT and OpenWire, and ends the frame in SASL. */
static void blot_password(char *bytes, size_t size, struct mq_slice password)
{
    const char size_field[] = {(char)(password.size >> 8), (char)password.size};
    char *end = bytes + size;
    for (char *at = bytes; (at = memmem(at, (size_t)(end - at), password.data, password.size));
         at++) {
        struct mq_slice before = {bytes, (size_t)(at - bytes)};
        if (password.size > SHORT_PASSWORD_BYTES || ends_with(before, MQ_SLICE("passcode:")) ||
            ends_with(before, MQ_KEY(size_field)) ||
            (ends_with(before, MQ_SLICE("\0")) && at + password.size == end)) {
            memset(at, '*', password.size);
        }
    }
}

static void blot_login(const struct mq_client *client, char *bytes, size_t size)
{
    const struct mq_url *url = client->options.url;
    if (url->protocol == MQ_PROTOCOL_REST) {
        struct mq_slice header = MQ_SLICE("Authorization: Basic ");
        char *at = memmem(bytes, size, header.data, header.size);
        for (at = at ? at + header.size : NULL; at && at < bytes + size && *at != '\r'; at++) {
            *at = '*';
        }
    }
    if (url->password[0] && !client->has_tapped_login) {
        struct mq_buffer java = {0};
        mq_openwire_text_convert(mq_slice_of(url->password), MQ_OPENWIRE_MODIFIED_UTF8, SIZE_MAX,
                                 &java);
        blot_password(bytes, size, mq_slice_of(url->password));
        blot_password(bytes, size, mq_buffer_slice(&java));
        mq_buffer_fini(&java);
    }
}

static void add_entry(struct mq_client *client, enum mq_tap_event event, struct mq_slice bytes,
                      struct mq_buffer *entries)
{
    struct mq_tap *tap = client->options.tap;
    client->tap_line = event == MQ_TAP_OPENED ? ++tap->line_count : client->tap_line;
    struct mq_slice sends = event == MQ_TAP_WROTE  ? mq_buffer_slice(&tap->writing_about)
                            : event == MQ_TAP_READ ? mq_buffer_slice(&tap->reading_about)
                                                   : MQ_SLICE("");
    struct mq_tap_head head = {
        .time_ns = mq_env_now_ns(client->options.env),
        .line = client->tap_line,
        .client = client->options.client_row,
        .event = (uint16_t)event,
        .protocol = (uint16_t)client->options.url->protocol,
        .send_count = (uint32_t)(sends.size / sizeof(uint32_t)),
        .size_bytes = bytes.size,
    };
    mq_buffer_add(entries, &head, sizeof head);
    mq_buffer_add_slice(entries, sends);
    mq_buffer_add_slice(entries, bytes);
    blot_login(client, entries->data + entries->size - bytes.size, bytes.size);
    client->has_tapped_login |= event == MQ_TAP_READ && client->connected;
}

void mq_tap_record(struct mq_client *client, enum mq_tap_event event, struct mq_slice bytes)
{
    struct mq_tap *tap = client->options.tap;
    if (!is_on(tap)) {
        return;
    }
    tap->is_reading &= event != MQ_TAP_READ;
    if (bytes.size || event == MQ_TAP_OPENED || event == MQ_TAP_CLOSED) {
        add_entry(client, event, bytes, tap->is_reading ? &tap->answers : &tap->entries);
    }
    if (!tap->is_reading) {
        mq_buffer_add_slice(&tap->entries, mq_buffer_slice(&tap->answers));
        tap->is_full = !tap->take(tap, mq_buffer_slice(&tap->entries));
        tap->entries.size = tap->answers.size = tap->reading_about.size = 0;
    }
}

void mq_tap_fini(struct mq_tap *tap)
{
    mq_buffer_fini(&tap->writing_about);
    mq_buffer_fini(&tap->reading_about);
    mq_buffer_fini(&tap->entries);
    mq_buffer_fini(&tap->answers);
}
