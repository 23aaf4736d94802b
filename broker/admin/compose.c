#include "broker/admin/compose.h"

#include <jansson.h>

#include "broker/core/schedule.h"
#include "broker/core/send.h"

/* JSON is read in one go, so a larger message must take another protocol. */
enum { REQUEST_BYTES_MAX = 4 << 20 };

struct composer {
    json_t *unread; /* the keys that are left */
    struct mq_error *error;
    struct mq_draft draft;
    struct mq_buffer properties, decoded;
};

static struct mq_slice text_of(const json_t *value)
{
    return (struct mq_slice){json_string_value(value), json_string_length(value)};
}

/* NULL if it is absent or null. The whole request keeps the value alive. */
static json_t *take(struct composer *composer, const char *key)
{
    json_t *value = json_object_get(composer->unread, key);
    json_object_del(composer->unread, key);
    return json_is_null(value) ? NULL : value;
}

static bool take_text(struct composer *composer, const char *key, struct mq_slice *text)
{
    json_t *value = take(composer, key);
    *text = text_of(value);
    return !value || text->data || MQ_FAIL(composer->error, "%s must be text", key);
}

/* Leaves `*number` as it is if the key is absent. */
static bool take_number(struct composer *composer, const char *key, int64_t least, int64_t most,
                        int64_t *number)
{
    json_t *value = take(composer, key);
    *number = value ? json_integer_value(value) : *number;
    return !value || (json_is_integer(value) && *number >= least && *number <= most) ||
           MQ_FAIL(composer->error, "%s must be a whole number from %lld to %lld", key,
                   (long long)least, (long long)most);
}

static bool take_addresses(struct composer *composer, struct mq_request *request)
{
    struct mq_slice queue;
    struct mq_slice topic;
    struct mq_slice reply_to;
    if (!take_text(composer, "queue", &queue) || !take_text(composer, "topic", &topic) ||
        !take_text(composer, "reply_to", &reply_to)) {
        return false;
    }
    if (!queue.data == !topic.data) {
        return MQ_FAIL(composer->error, "give one of \"queue\" and \"topic\"");
    }
    struct mq_address to = mq_request_parse_address(
        queue.data ? queue : topic, queue.data ? MQ_ADDRESS_QUEUE : MQ_ADDRESS_TOPIC);
    if (mq_address_is_temporary(to) && !mq_destination_find(request->core, to)) {
        return MQ_REFUSE(composer->error, NO_DESTINATION, "that temporary destination has gone");
    }
    mq_draft_set_address(&composer->draft, MQ_PART_DESTINATION, to);
    if (reply_to.size) {
        mq_draft_set_address(&composer->draft, MQ_PART_REPLY_TO,
                             mq_address_parse(reply_to, MQ_ADDRESS_QUEUE));
    }
    return mq_request_check_name(request, to.name);
}

static bool take_headers(struct composer *composer, int64_t now_ms)
{
    struct mq_draft *draft = &composer->draft;
    int64_t priority = MQ_PRIORITY_DEFAULT;
    int64_t life_ms = 0;
    int64_t sequence = 0;
    json_t *persistent = take(composer, "persistent");
    if (persistent && !json_is_boolean(persistent)) {
        return MQ_FAIL(composer->error, "persistent must be true or false");
    }
    if (!take_number(composer, "priority", 0, MQ_PRIORITIES - 1, &priority) ||
        !take_number(composer, "time_to_live_ms", 0, MQ_TIME_MS_MAX - now_ms, &life_ms) ||
        !take_number(composer, "group_sequence", INT32_MIN, INT32_MAX, &sequence)) {
        return false;
    }
    draft->head.persistent = !json_is_false(persistent);
    draft->head.priority = (uint8_t)priority;
    draft->head.expires_ms = life_ms ? now_ms + life_ms : 0;
    draft->head.group_sequence = (int32_t)sequence;
    return take_text(composer, "correlation_id", &draft->parts[MQ_PART_CORRELATION_ID]) &&
           take_text(composer, "type", &draft->parts[MQ_PART_TYPE]) &&
           take_text(composer, "group", &draft->parts[MQ_PART_GROUP]);
}

static bool take_body(struct composer *composer)
{
    struct mq_slice *body = &composer->draft.parts[MQ_PART_BODY];
    struct mq_slice encoding;
    if (!take_text(composer, "body", body) || !take_text(composer, "encoding", &encoding)) {
        return false;
    }
    if (!encoding.data || mq_slice_equal(encoding, MQ_SLICE("text"))) {
        return true;
    }
    if (!mq_slice_equal(encoding, MQ_SLICE("base64"))) {
        return MQ_FAIL(composer->error, "encoding must be text or base64");
    }
    if (body->size && !mq_http_read_base64(&composer->decoded, *body)) {
        return MQ_FAIL(composer->error, "the body is not base64, with padding and without spaces");
    }
    *body = mq_buffer_slice(&composer->decoded);
    composer->draft.head.body_kind = MQ_BODY_BYTES;
    return true;
}

static bool take_schedule(struct composer *composer)
{
    static const char *const names[][2] = {{"delay_ms", MQ_SCHEDULE_PREFIX "DELAY"},
                                           {"period_ms", MQ_SCHEDULE_PREFIX "PERIOD"},
                                           {"repeat", MQ_SCHEDULE_PREFIX "REPEAT"}};
    for (size_t i = 0; i < MQ_COUNT(names); i++) {
        int64_t number = 0;
        if (!take_number(composer, names[i][0], i == 2 ? -1 : 0, MQ_TIME_MS_MAX, &number)) {
            return false;
        }
        if (number) {
            mq_properties_add(&composer->properties, mq_slice_of(names[i][1]),
                              mq_value_long(number));
        }
    }
    struct mq_slice cron;
    bool taken = take_text(composer, "cron", &cron);
    if (cron.size) {
        mq_properties_add_text(&composer->properties, MQ_SCHEDULE_PREFIX "CRON", cron);
    }
    return taken;
}

/* JMS reads an int as a long too, but not the other way round. */
static struct mq_value value_of(const json_t *given)
{
    json_int_t integer = json_integer_value(given);
    if (json_is_integer(given)) {
        return (struct mq_value){integer == (int32_t)integer ? MQ_TYPE_INT : MQ_TYPE_LONG,
                                 .integer = integer};
    }
    if (json_is_real(given)) {
        return (struct mq_value){MQ_TYPE_DOUBLE, .real = json_real_value(given)};
    }
    return json_is_boolean(given) ? mq_value_boolean(json_is_true(given))
                                  : mq_value_text(text_of(given));
}

static bool take_properties(struct composer *composer)
{
    json_t *properties = take(composer, "properties");
    if (properties && !json_is_object(properties)) {
        return MQ_FAIL(composer->error, "properties must be an object");
    }
    const char *name = NULL;
    json_t *given = NULL;
    json_object_foreach(properties, name, given)
    {
        struct mq_value value = value_of(given);
        if (!value.type || !name[0]) {
            return MQ_FAIL(composer->error,
                           "the property '%.200s' needs a name, and text, a number or a boolean",
                           name);
        }
        mq_properties_add(&composer->properties, mq_slice_of(name), value);
    }
    composer->draft.parts[MQ_PART_PROPERTIES] = mq_buffer_slice(&composer->properties);
    return true;
}

static bool compose(struct composer *composer, struct mq_request *request)
{
    const struct mq_core *core = request->core;
    if (!take_addresses(composer, request) ||
        !take_headers(composer, mq_env_wall_ns(core->env) / MQ_MS) || !take_body(composer) ||
        !take_schedule(composer) || !take_properties(composer)) {
        return false;
    }
    return !json_object_size(composer->unread) ||
           MQ_FAIL(composer->error, "a message has no '%.200s'; its own keys go under properties",
                   json_object_iter_key(json_object_iter(composer->unread)));
}

static bool send_draft(struct mq_request *request, struct mq_draft *draft)
{
    enum mq_admission admission =
        mq_send(request->session, draft, (struct mq_slice){0}, NULL, &request->error);
    if (admission != MQ_ADMITTED) {
        request->is_passed_on = mq_http_stall(request->peer, admission);
        return request->is_passed_on;
    }
    char id[MQ_ID_TEXT_BYTES];
    mq_write_text(&request->json, "id",
                  mq_message_made_id(&(struct mq_message){.head = draft->head}, id));
    return true;
}

bool mq_admin_send(struct mq_request *request)
{
    const struct mq_http_message *asked = &request->peer->parser.message;
    if (!mq_http_has_type(asked, "application/json") || !asked->body.size) {
        return MQ_FAIL(&request->error, "send the message as a body of the type application/json");
    }
    if (asked->body.size > REQUEST_BYTES_MAX) {
        request->status = HTTP_STATUS_PAYLOAD_TOO_LARGE;
        return MQ_FAIL(&request->error, "this request may have 4 MiB; /api/message takes more");
    }
    json_error_t fault;
    json_t *whole = json_loadb(asked->body.data, asked->body.size,
                               JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &fault);
    if (!json_is_object(whole)) {
        json_decref(whole);
        return whole ? MQ_FAIL(&request->error, "the message must be a JSON object")
                     : MQ_FAIL(&request->error, "bad JSON at line %d, column %d: %s", fault.line,
                               fault.column, fault.text);
    }
    struct composer composer = {.unread = json_copy(whole), .error = &request->error};
    bool sent = compose(&composer, request) && send_draft(request, &composer.draft);
    mq_buffer_fini(&composer.properties);
    mq_buffer_fini(&composer.decoded);
    json_decref(composer.unread);
    json_decref(whole);
    return sent;
}
