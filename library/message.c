#include "library/message.h"

#include "broker/base/property.h"
#include "broker/wire/stomp.h"

/* Before a reply address that only its protocol understands, such as another's temporary queue. */
#define FOREIGN_PREFIX "reply://"

enum { USUAL_PRIORITY = 4, PRIORITY_MAX = 9, BODY_BYTES_MAX = 1 << 30 };

#define DURATION_MS_MAX (INT64_C(100) * 365 * 24 * 3600 * 1000)

bool mq_library_need(const struct mq_client *client, bool is_asked, enum mq_ability ability,
                     struct mq_error *error)
{
    return !is_asked || !(client->calls->lacks >> ability & 1) ||
           MQ_FAIL(error, "a connection over %s has no %s",
                   mq_protocol_names[client->options.url->protocol], mq_ability_phrases[ability]);
}

bool mq_library_read_address(const struct mq_client *client, const char *text, bool subscribes,
                             struct mq_address *address, struct mq_error *error)
{
    struct mq_slice name = mq_slice_of(text ? text : "");
    if (!subscribes && mq_slice_take(&name, MQ_SLICE(FOREIGN_PREFIX)) && name.size) {
        *address = (struct mq_address){MQ_ADDRESS_NONE, name};
        return true;
    }
    *address = mq_address_parse(name, MQ_ADDRESS_QUEUE);
    const char *fault = mq_addresses_fault(mq_addresses_of(*address, false), subscribes);
    if (address->kind == MQ_ADDRESS_TEMPORARY_TOPIC ||
        (!fault && address->name.size == name.size && strstr(name.data, "://"))) {
        fault = "it may start with queue://, topic:// or temp-queue://";
    }
    if (fault) {
        return MQ_FAIL(error, "bad destination '%.*s': %s", MQ_SHOW(name), fault);
    }
    return mq_library_need(client, address->kind == MQ_ADDRESS_QUEUE, MQ_CAN_QUEUES, error) &&
           mq_library_need(client, address->kind == MQ_ADDRESS_TEMPORARY, MQ_CAN_REPLIES, error);
}

/* In STOMP and REST, properties share their place with what steers the broker. */
static bool is_reserved(enum mq_protocol protocol, struct mq_slice name)
{
    static const char *const parameters[] = {"body", "destination", "type", "id", "action"};
    bool found = false;
    for (size_t i = 0; protocol == MQ_PROTOCOL_STOMP && i < MQ_STOMP_KEYS; i++) {
        found |= mq_slice_equal(name, mq_stomp_key_names[i]);
    }
    for (size_t i = 0; protocol == MQ_PROTOCOL_REST && i < MQ_COUNT(parameters); i++) {
        found |= mq_slice_equal(name, mq_slice_of(parameters[i]));
    }
    return found;
}

static bool pack(const struct mq_client *client, const mqlab_property *property,
                 struct mq_buffer *packed, struct mq_error *error)
{
    enum mq_protocol protocol = client->options.url->protocol;
    struct mq_slice name = mq_slice_of(property->name);
    struct mq_value value = mq_value_long(property->integer);
    if (!name.size || !mq_slice_is_utf8(name)) {
        return MQ_FAIL(error, "a property needs a name, in UTF-8");
    }
    if (is_reserved(protocol, name)) {
        return MQ_FAIL(error, "no property can be named '%s' over %s, which uses that name itself",
                       property->name, mq_protocol_names[protocol]);
    }
    if (property->type == MQLAB_REAL) {
        value = (struct mq_value){.type = MQ_TYPE_DOUBLE, .real = property->real};
    } else if (property->type == MQLAB_BOOLEAN) {
        value = mq_value_boolean(property->integer);
    } else if (property->type != MQLAB_INTEGER) {
        value = mq_value_text(mq_slice_of(property->text));
        if (property->type != MQLAB_TEXT || !property->text || !mq_slice_is_utf8(value.text)) {
            return MQ_FAIL(error, "the property '%.*s' needs `text` in UTF-8, or another `type`",
                           MQ_SHOW(name));
        }
    }
    char room[MQ_VALUE_TEXT_BYTES];
    mq_properties_add(packed, name,
                      client->calls->is_typed ? value
                                              : mq_value_text(mq_value_to_text(value, room)));
    return true;
}

static bool check_fields(const mqlab_message *message, struct mq_error *error)
{
    if ((message->size && !message->body) || (message->property_count && !message->properties)) {
        return MQ_FAIL(error, "the message has a size but no body, or a count but no properties");
    }
    if (message->size > BODY_BYTES_MAX) {
        return MQ_FAIL(error, "a body may have at most 1 GiB");
    }
    if (message->is_text && !mq_slice_is_utf8((struct mq_slice){message->body, message->size})) {
        return MQ_FAIL(error, "a body that is text must be UTF-8");
    }
    if (message->priority < MQLAB_LOWEST || message->priority > PRIORITY_MAX) {
        return MQ_FAIL(error, "a priority is MQLAB_LOWEST, 1 to 9, or 0 for the usual one");
    }
    if (MQ_MIN(message->ttl_ms, message->delay_ms) < 0 ||
        MQ_MAX(message->ttl_ms, message->delay_ms) > DURATION_MS_MAX) {
        return MQ_FAIL(error, "`ttl_ms` and `delay_ms` are between 0 and a hundred years");
    }
    return (mq_slice_is_utf8(mq_slice_of(message->correlation_id)) &&
            mq_slice_is_utf8(mq_slice_of(message->group))) ||
           MQ_FAIL(error, "`correlation_id` and `group` must be UTF-8");
}

static bool check_abilities(const struct mq_client *client, const mqlab_message *message,
                            struct mq_error *error)
{
    /* REST has no temporary queues, yet carries both headers. */
    bool asks_reply = (message->reply_to || message->correlation_id) &&
                      client->options.url->protocol != MQ_PROTOCOL_REST;
    bool has_priority = message->priority && message->priority != USUAL_PRIORITY;
    return mq_library_need(client, asks_reply, MQ_CAN_REPLIES, error) &&
           mq_library_need(client, has_priority, MQ_CAN_PRIORITY, error) &&
           mq_library_need(client, message->ttl_ms, MQ_CAN_EXPIRY, error) &&
           mq_library_need(client, message->delay_ms, MQ_CAN_DELAY, error) &&
           mq_library_need(client, message->group, MQ_CAN_GROUPS, error);
}

bool mq_library_compose(const struct mq_client *client, const char *destination,
                        const mqlab_message *message, struct mq_buffer *room,
                        struct mq_client_message *composed, struct mq_error *error)
{
    if (!check_fields(message, error) || !check_abilities(client, message, error)) {
        return false;
    }
    room->size = 0;
    for (size_t i = 0; i < message->property_count; i++) {
        if (!pack(client, &message->properties[i], room, error)) {
            return false;
        }
    }
    int64_t now_ms = mq_env_wall_ns(client->options.env) / MQ_MS;
    *composed = (struct mq_client_message){
        .correlation_id = mq_slice_of(message->correlation_id),
        .group = mq_slice_of(message->group),
        .properties = mq_buffer_slice(room),
        .body = {message->size ? message->body : "", message->size},
        .is_text = message->is_text,
        .priority = message->priority ? MQ_MAX(message->priority, 0) : USUAL_PRIORITY,
        .persistent = !message->transient,
        .expires_ms = message->ttl_ms ? now_ms + message->ttl_ms : 0,
        .delay_ms = message->delay_ms,
    };
    return mq_library_read_address(client, destination, false, &composed->destination, error) &&
           (!message->reply_to ||
            mq_library_read_address(client, message->reply_to, false, &composed->reply_to, error));
}

/* Lays texts out behind an arrival. Without a `start` it only measures them. */
struct layout {
    char *start;
    size_t size_bytes;
};

/* The copy is followed by a NUL. Absent text stays absent. */
static struct mq_slice lay_after(struct layout *layout, const char *prefix, struct mq_slice text)
{
    char *at = layout->start && text.data ? layout->start + layout->size_bytes : NULL;
    size_t size = strlen(prefix) + text.size;
    if (at) {
        *(char *)mempcpy(stpcpy(at, prefix), text.data, text.size) = '\0';
    }
    layout->size_bytes += size + 1;
    return (struct mq_slice){at, at ? size : 0};
}

static struct mq_slice lay(struct layout *layout, struct mq_slice text)
{
    return lay_after(layout, "", text);
}

static const char *lay_reply_to(struct layout *layout, struct mq_slice shown,
                                const struct mq_conventions *conventions)
{
    if (!shown.size) {
        return NULL;
    }
    const char *prefix = mq_slice_take(&shown, mq_slice_of(conventions->queue))   ? "queue://"
                         : mq_slice_take(&shown, mq_slice_of(conventions->topic)) ? "topic://"
                                                                                  : FOREIGN_PREFIX;
    return lay_after(layout, prefix, shown).data;
}

/* Returns how many there are. `into` is NULL while measuring. */
static size_t lay_properties(struct layout *layout, struct mq_slice packed, mqlab_property *into)
{
    size_t count = 0;
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&packed, &name, &value);) {
        if (value.type == MQ_TYPE_NULL || value.type >= MQ_TYPE_BYTES) {
            continue;
        }
        char room[MQ_VALUE_TEXT_BYTES];
        mqlab_property property = {.name = lay(layout, name).data};
        property.text = lay(layout, mq_value_to_text(value, room)).data;
        if (value.type == MQ_TYPE_FLOAT || value.type == MQ_TYPE_DOUBLE) {
            property.type = MQLAB_REAL;
            property.real = value.real;
        } else if (value.type < MQ_TYPE_FLOAT) {
            property.type = value.type == MQ_TYPE_BOOLEAN ? MQLAB_BOOLEAN : MQLAB_INTEGER;
            property.integer = value.integer;
        }
        if (into) {
            into[count] = property;
        }
        count++;
    }
    return count;
}

static struct mq_arrival lay_out(struct layout *layout, const struct mq_client_message *message,
                                 const struct mq_conventions *conventions,
                                 mqlab_property *properties)
{
    struct mq_arrival arrival = {.kept = *message};
    struct mq_client_message *kept = &arrival.kept;
    kept->body = lay(layout, message->body.data ? message->body : MQ_SLICE(""));
    kept->reply_to.name = lay(layout, message->reply_to.name);
    kept->correlation_id = lay(layout, message->correlation_id);
    kept->properties = lay(layout, message->properties);
    kept->handle = lay(layout, message->handle);
    arrival.shown = (mqlab_message){.body = kept->body.data,
                                    .size = kept->body.size,
                                    .is_text = message->is_text && mq_slice_is_utf8(kept->body),
                                    .properties = properties,
                                    .correlation_id = kept->correlation_id.data,
                                    .transient = !message->persistent,
                                    .priority = message->hides.priority ? USUAL_PRIORITY
                                                : message->priority     ? message->priority
                                                                        : MQLAB_LOWEST,
                                    .redeliveries = message->redeliveries};
    arrival.shown.reply_to = lay_reply_to(layout, message->reply_to.name, conventions);
    arrival.shown.property_count = lay_properties(layout, message->properties, properties);
    return arrival;
}

struct mq_arrival *mq_arrival_new(const struct mq_client_message *message,
                                  const struct mq_conventions *conventions)
{
    struct layout texts = {0};
    size_t count = lay_out(&texts, message, conventions, NULL).shown.property_count;
    size_t size = sizeof(struct mq_arrival) + count * sizeof(mqlab_property) + texts.size_bytes;
    struct mq_arrival *arrival = mq_realloc(NULL, size);
    mqlab_property *properties = (mqlab_property *)(arrival + 1);
    texts = (struct layout){.start = (char *)(properties + count)};
    *arrival = lay_out(&texts, message, conventions, properties);
    arrival->size_bytes = size;
    return arrival;
}

void mq_arrivals_clear(struct mq_list *arrivals)
{
    for (struct mq_link *link; (link = mq_list_shift(arrivals));) {
        free(MQ_OWNER(link, struct mq_arrival, link));
    }
}

const mqlab_property *mqlab_message_property(const mqlab_message *message, const char *name)
{
    for (size_t i = 0; message && name && i < message->property_count; i++) {
        if (strcmp(message->properties[i].name, name) == 0) {
            return &message->properties[i];
        }
    }
    return NULL;
}

void mqlab_message_free(mqlab_message *message)
{
    free(message);
}
