#include "broker/protocol/rest_message.h"

#include <strings.h>

#include "broker/protocol/http_server.h"
#include "broker/protocol/plain.h"

/* ActiveMQ's default for REST alone. */
enum { REST_PRIORITY = 5 };

/* The parameters that are not properties. */
enum key {
    BODY,
    DESTINATION,
    KIND,
    DEDUP_ID,
    MODE,
    PRIORITY,
    TIME_TO_LIVE,
    EXPIRATION,
    TIMESTAMP,
    TYPE,
    CORRELATION_ID,
    REPLY_TO,
    GROUP,
    GROUP_SEQUENCE,
    KEYS
};

static const char *const key_names[KEYS] = {
    "body",          "destination",   "type",         "dedup-id", "JMSDeliveryMode",  "JMSPriority",
    "JMSTimeToLive", "JMSExpiration", "JMSTimestamp", "JMSType",  "JMSCorrelationID", "JMSReplyTo",
    "JMSXGroupID",   "JMSXGroupSeq"};

/* An absent parameter leaves `*number` as it is. */
static bool read_number(const struct mq_slice known[KEYS], enum key key, int64_t least,
                        int64_t most, int64_t *number, struct mq_error *error)
{
    return !known[key].data ||
           (mq_slice_to_integer(known[key], number) && *number >= least && *number <= most) ||
           MQ_FAIL(error, "%s must be a whole number from %lld to %lld, not '%.*s'", key_names[key],
                   (long long)least, (long long)most, MQ_SHOW(known[key]));
}

static bool read_mode(struct mq_slice mode, struct mq_message_head *head, struct mq_error *error)
{
    static const char *const words[] = {"persistent",    "2", "non_persistent", "non-persistent",
                                        "nonpersistent", "1"};
    for (size_t i = 0; i < MQ_COUNT(words); i++) {
        if (!mode.data || mq_slice_equal_ignoring_case(mode, words[i])) {
            head->persistent = i < 2;
            return true;
        }
    }
    return MQ_FAIL(error, "JMSDeliveryMode must be PERSISTENT or NON_PERSISTENT, not '%.*s'",
                   MQ_SHOW(mode));
}

static bool read_head(const struct mq_slice known[KEYS], int64_t now_ms,
                      struct mq_message_head *head, struct mq_error *error)
{
    int64_t priority = REST_PRIORITY;
    int64_t life_ms = 0;
    int64_t sequence = 0;
    if (!read_mode(known[MODE], head, error) ||
        !read_number(known, PRIORITY, 0, MQ_PRIORITIES - 1, &priority, error) ||
        !read_number(known, TIME_TO_LIVE, 0, INT64_MAX, &life_ms, error) ||
        !read_number(known, EXPIRATION, 0, MQ_TIME_MS_MAX, &head->expires_ms, error) ||
        !read_number(known, TIMESTAMP, 0, MQ_TIME_MS_MAX, &head->timestamp_ms, error) ||
        !read_number(known, GROUP_SEQUENCE, INT32_MIN, INT32_MAX, &sequence, error)) {
        return false;
    }
    head->priority = (uint8_t)priority;
    head->group_sequence = (int32_t)sequence;
    if (life_ms) {
        head->expires_ms = now_ms + MQ_MIN(life_ms, MQ_TIME_MS_MAX - now_ms);
    }
    return true;
}

static bool read_body(const struct mq_http_message *request, struct mq_slice parameter,
                      struct mq_draft *draft, struct mq_error *error)
{
    if (!parameter.data && request->body.size && mq_http_has_type(request, MQ_HTTP_FORM)) {
        return MQ_FAIL(error, "the form has no parameter 'body'. To send the request's body as it "
                              "is, give it a Content-Type such as text/plain");
    }
    struct mq_slice body = parameter.data ? parameter : request->body;
    bool is_text = !mq_http_has_type(request, "application/octet-stream") && mq_slice_is_utf8(body);
    draft->parts[MQ_PART_BODY] = body;
    draft->head.body_kind = is_text ? MQ_BODY_TEXT : MQ_BODY_BYTES;
    return true;
}

bool mq_rest_read_message(const struct mq_http_message *request, const struct mq_http_form *form,
                          int64_t now_ms, struct mq_buffer *properties, struct mq_draft *draft,
                          struct mq_error *error)
{
    struct mq_slice known[KEYS] = {0};
    mq_buffer_consume(properties, properties->size);
    MQ_EACH(field, form->fields)
    {
        enum key key = BODY;
        while (key < KEYS && !mq_slice_equal(field->name, mq_slice_of(key_names[key]))) {
            key++;
        }
        if (key == KEYS) {
            mq_properties_add(properties, field->name, mq_value_text(field->value));
        } else if (!known[key].data) {
            known[key] = field->value;
        }
    }
    *draft = (struct mq_draft){.parts = {[MQ_PART_CORRELATION_ID] = known[CORRELATION_ID],
                                         [MQ_PART_TYPE] = known[TYPE],
                                         [MQ_PART_GROUP] = known[GROUP],
                                         [MQ_PART_PROPERTIES] = mq_buffer_slice(properties)}};
    if (known[REPLY_TO].size) {
        mq_draft_set_address(draft, MQ_PART_REPLY_TO,
                             mq_address_parse(known[REPLY_TO], MQ_ADDRESS_QUEUE));
    }
    return read_head(known, now_ms, &draft->head, error) &&
           read_body(request, known[BODY], draft, error);
}

/* Headers that a browser, a proxy or a REST client would act on. An entry that ends in a dash
 * stands for all names that start so. */
/* clang-format off */
static const char *const reserved[] = {
    "id", "destination", "originalDestination", "JMSDeliveryMode", "JMSPriority",
    "JMSExpiration", "JMSTimestamp", "JMSType", "JMSCorrelationID", "JMSReplyTo",
    "JMSRedelivered", "JMSXDeliveryCount", "JMSXGroupID", "JMSXGroupSeq", "accept-",
    "access-control-", "age", "allow", "alt-svc", "attribution-", "authentication-", "cache-",
    "cdn-", "clear-site-data", "connection", "content-", "critical-ch", "cross-origin-", "date",
    "document-", "edge-", "etag", "expect-ct", "expires", "feature-policy", "keep-alive",
    "last-modified", "link", "location", "nel", "origin-", "permissions-policy", "pragma",
    "proxy-", "public-key-", "referrer-policy", "refresh", "report-to", "reporting-",
    "retry-after", "sec-", "server", "server-timing", "service-worker-", "set-", "sourcemap",
    "speculation-rules", "status", "strict-transport-security", "surrogate-", "te",
    "timing-allow-origin", "trailer", "transfer-encoding", "upgrade", "use-as-dictionary",
    "vary", "via", "warning", "www-authenticate", "x-accel-", "x-content-", "x-frame-",
    "x-lighttpd-", "x-reproxy-", "x-sendfile", "x-sendfile2", "x-xss-"};
/* clang-format on */

static bool is_reserved(struct mq_slice name)
{
    for (size_t i = 0; i < MQ_COUNT(reserved); i++) {
        if ((reserved[i][0] | 0x20) != (name.data[0] | 0x20)) {
            continue;
        }
        size_t size = strlen(reserved[i]);
        if ((reserved[i][size - 1] == '-' ? name.size >= size : name.size == size) &&
            strncasecmp(name.data, reserved[i], size) == 0) {
            return true;
        }
    }
    return false;
}

static void put_value(struct mq_buffer *output, const char *prefix, struct mq_slice value)
{
    mq_buffer_add_text(output, ": ");
    mq_buffer_add_text(output, prefix);
    mq_http_escape(output, value, MQ_HTTP_IN_VALUE);
    mq_buffer_add_text(output, "\r\n");
}

static void put_part(struct mq_buffer *output, const char *name, const struct mq_message *message,
                     enum mq_part part)
{
    struct mq_slice text = mq_message_part(message, part);
    if (text.size) {
        bool is_address = part <= MQ_PART_ORIGINAL_DESTINATION;
        mq_buffer_add_text(output, name);
        put_value(output, is_address ? mq_address_prefix(message->head.address_kinds[part]) : "",
                  text);
    }
}

static void put_properties(struct mq_buffer *output, struct mq_slice packed, struct mq_buffer *room)
{
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&packed, &name, &value);) {
        if (!name.size || value.type == MQ_TYPE_NULL) {
            continue;
        }
        if (is_reserved(name)) {
            mq_buffer_printf(output, "%%%02X", name.data[0]);
            name = mq_slice_from(name, 1);
        }
        mq_http_escape(output, name, MQ_HTTP_IN_NAME);
        put_value(output, "", mq_plain_value(value, room));
    }
}

void mq_rest_put_headers(struct mq_buffer *output, const struct mq_delivery *delivery,
                         struct mq_buffer *room)
{
    const struct mq_message *message = delivery->message;
    const struct mq_message_head *head = &message->head;
    char id[MQ_ID_TEXT_BYTES];
    /* Whatever the body holds and its type says, a browser runs none of it. */
    mq_buffer_add_text(output, "Content-Security-Policy: sandbox; default-src 'none'\r\nid");
    put_value(output, "", mq_message_id(message, id));
    put_part(output, "destination", message, MQ_PART_DESTINATION);
    mq_http_put(output, key_names[MODE],
                head->persistent ? MQ_SLICE("PERSISTENT") : MQ_SLICE("NON_PERSISTENT"));
    mq_http_put_number(output, key_names[PRIORITY], head->priority);
    mq_http_put_number(output, key_names[TIMESTAMP], (uint64_t)head->timestamp_ms);
    if (head->expires_ms) {
        mq_http_put_number(output, key_names[EXPIRATION], (uint64_t)head->expires_ms);
    }
    if (delivery->redelivered) {
        mq_http_put(output, "JMSRedelivered", MQ_SLICE("true"));
        mq_http_put_number(output, "JMSXDeliveryCount", MQ_MAX(delivery->count, 2));
    }
    put_part(output, key_names[REPLY_TO], message, MQ_PART_REPLY_TO);
    put_part(output, "originalDestination", message, MQ_PART_ORIGINAL_DESTINATION);
    put_part(output, key_names[CORRELATION_ID], message, MQ_PART_CORRELATION_ID);
    put_part(output, key_names[TYPE], message, MQ_PART_TYPE);
    put_part(output, key_names[GROUP], message, MQ_PART_GROUP);
    if (head->group_sequence) {
        mq_http_put(output, key_names[GROUP_SEQUENCE],
                    mq_plain_value(mq_value_long(head->group_sequence), room));
    }
    put_properties(output, mq_message_part(message, MQ_PART_PROPERTIES), room);
}

const char *mq_rest_type_of(const struct mq_message *message, const char *text_type)
{
    if (mq_plain_is_json(message)) {
        return "application/json";
    }
    if (message->head.body_kind == MQ_BODY_BYTES || message->head.body_kind == MQ_BODY_OBJECT) {
        return "application/octet-stream";
    }
    struct mq_slice text = mq_message_part(message, MQ_PART_BODY);
    bool is_markup = mq_slice_take(&text, MQ_SLICE("<")); /* ActiveMQ's guess */
    return text_type ? text_type : is_markup ? "application/xml" : "text/plain; charset=utf-8";
}
