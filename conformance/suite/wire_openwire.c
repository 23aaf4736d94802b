/* A frame is a command with the field names of openwire_layout.h, whose table is walked here in
 * both directions. conformance/cases/openwire/macros.yaml gives the shape. */
#include "conformance/suite/wire.h"
#include "broker/base/address.h"
#include "broker/wire/openwire_content.h"
#include "broker/wire/openwire_copy.h"
#include "broker/wire/openwire_decoder.h"
#include "broker/wire/openwire_encoder.h"
#include "broker/wire/openwire_layout.h"
#include "conformance/suite/wire_openwire_values.h"

enum { FRAME_BYTES_MAX = 256 << 20 };

struct state {
    struct mq_openwire_encoder encoder;
    struct mq_openwire_decoder decoder, overhearer;
    struct mq_openwire_command *ours, *theirs; /* the first offers */
    json_t *connection;                        /* from the first id that named one */
    int32_t commands;
};

/* What the parts of one outgoing command share. */
struct draft {
    struct state *state;
    struct mq_arena arena;
    struct mq_error *error;
};

static bool is_destination(uint8_t type)
{
    return type >= MQ_OPENWIRE_QUEUE && type <= MQ_OPENWIRE_TEMPORARY_TOPIC;
}

/* 0 if there is none. */
static uint8_t type_named(struct mq_slice name)
{
    uint8_t type = MQ_OPENWIRE_TYPE_COUNT;
    while (type &&
           !(name.size && mq_slice_equal(name, mq_slice_of(mq_openwire_layouts[type].name)))) {
        type--;
    }
    return type;
}

static void *take_zeroed(struct draft *draft, size_t size)
{
    return memset(mq_arena_take(&draft->arena, size), 0, size);
}

static struct mq_slice keep(struct draft *draft, struct mq_slice bytes)
{
    if (bytes.data) {
        bytes.data = memcpy(mq_arena_take(&draft->arena, bytes.size), bytes.data, bytes.size);
    }
    return bytes;
}

static bool draft_properties(struct draft *draft, const json_t *value, struct mq_slice *properties)
{
    struct mq_buffer packed = {0};
    struct mq_buffer room = {0};
    bool ok = mq_typed_pack(value, &packed, draft->error);
    *properties = keep(draft, mq_openwire_properties_write(mq_buffer_slice(&packed),
                                                           MQ_OPENWIRE_STANDARD_UTF8, &room));
    mq_buffer_fini(&packed);
    mq_buffer_fini(&room);
    return ok;
}

/* Comes after the other fields, since it depends on `compressed`. */
static bool draft_content(struct draft *draft, const json_t *value,
                          struct mq_openwire_message *message)
{
    uint8_t type = message->command.type;
    bool compressed = message->compressed;
    enum mq_body_kind kind = type == MQ_OPENWIRE_TEXT_MESSAGE     ? MQ_BODY_TEXT
                             : type == MQ_OPENWIRE_MAP_MESSAGE    ? MQ_BODY_MAP
                             : type == MQ_OPENWIRE_STREAM_MESSAGE ? MQ_BODY_STREAM
                                                                  : MQ_BODY_BYTES;
    struct mq_buffer packed = {0};
    struct mq_buffer rooms[2] = {0};
    bool ok = json_is_string(value) || mq_typed_pack(value, &packed, draft->error);
    if (json_is_string(value) && (kind == MQ_BODY_MAP || kind == MQ_BODY_STREAM)) {
        kind = MQ_BODY_BYTES;
    }
    mq_openwire_body_write(message, kind,
                           json_is_string(value) ? mq_value_bytes(value) : mq_buffer_slice(&packed),
                           MQ_OPENWIRE_STANDARD_UTF8, &rooms[0]);
    message->command.type = type;
    if (compressed) {
        mq_openwire_body_deflate(message, &rooms[1]);
    }
    message->content = keep(draft, message->content);
    mq_buffer_fini(&packed);
    mq_buffer_fini(&rooms[0]);
    mq_buffer_fini(&rooms[1]);
    return ok;
}

static void *draft_object(struct draft *draft, const json_t *value, uint8_t usual_type);

static bool draft_field(struct draft *draft, const struct mq_openwire_field *field,
                        const json_t *value, void *at)
{
    int64_t number = 0;
    if (field->kind <= MQ_OPENWIRE_FIELD_MAGIC && !mq_value_integer(value, &number, draft->error)) {
        return false;
    }
    switch (field->kind) {
    case MQ_OPENWIRE_FIELD_FLAG:
        *(bool *)at = number;
        return true;
    case MQ_OPENWIRE_FIELD_BYTE:
        *(uint8_t *)at = (uint8_t)number;
        return true;
    case MQ_OPENWIRE_FIELD_INT:
        *(int32_t *)at = (int32_t)number;
        return true;
    case MQ_OPENWIRE_FIELD_LONG:
    case MQ_OPENWIRE_FIELD_MAGIC:
        *(int64_t *)at = number;
        return true;
    case MQ_OPENWIRE_FIELD_STRING:
    case MQ_OPENWIRE_FIELD_BYTES:
        *(struct mq_slice *)at = mq_value_bytes(value);
        return !json_is_object(value) || draft_properties(draft, value, at);
    case MQ_OPENWIRE_FIELD_NESTED:
    case MQ_OPENWIRE_FIELD_CACHED:
        *(void **)at = draft_object(draft, value, field->first_type);
        return *(void **)at;
    case MQ_OPENWIRE_FIELD_EXCEPTION:
        *(struct mq_openwire_exception *)at =
            (struct mq_openwire_exception){mq_value_bytes(mq_value_get(value, "class")),
                                           mq_value_bytes(mq_value_get(value, "text"))};
        return true;
    default:
        return field->kind == MQ_OPENWIRE_FIELD_CONTENT ||
               MQ_FAIL(draft->error, "`%s` is for brokers to send", field->name);
    }
}

static bool draft_fields(struct draft *draft, const json_t *value, char *object)
{
    const struct mq_openwire_layout *layout = &mq_openwire_layouts[mq_openwire_type_of(object)];
    for (void *at = json_object_iter((json_t *)value); at;
         at = json_object_iter_next((json_t *)value, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *member = json_object_iter_value(at);
        if (json_is_null(member) || strcmp(name, "type") == 0) {
            continue;
        }
        const struct mq_openwire_field *field = layout->fields;
        while (field->kind && strcmp(field->name, name) != 0) {
            field++;
        }
        if (!field->kind) {
            return MQ_FAIL(draft->error, "%s has no field '%s'", layout->name, name);
        }
        if (!draft_field(draft, field, member, object + field->offset)) {
            return false;
        }
    }
    const json_t *content = mq_value_get(value, "content");
    return !content || draft_content(draft, content, (void *)object);
}

/* Fills in what a client would count or remember. */
static void complete(struct state *state, const json_t *value, void *object)
{
    uint8_t type = mq_openwire_type_of(object);
    if (type >= MQ_OPENWIRE_CONNECTION_ID && type <= MQ_OPENWIRE_PRODUCER_ID) {
        struct mq_openwire_id *id = object;
        if (!state->connection) {
            state->connection = json_incref(mq_value_get(value, "connection"));
        }
        id->connection = id->connection.data ? id->connection : mq_value_bytes(state->connection);
    } else if (type == MQ_OPENWIRE_MESSAGE_ID && json_object_size(value) == 1) {
        ((struct mq_openwire_message_id *)object)->producer_sequence = state->commands;
    } else if (mq_openwire_layouts[type].is_command && !mq_value_get(value, "command_id")) {
        ((struct mq_openwire_command *)object)->id = state->commands;
    }
}

/* NULL on an error. */
static void *draft_object(struct draft *draft, const json_t *value, uint8_t usual_type)
{
    if (json_is_string(value) && is_destination(usual_type)) {
        struct mq_address address = mq_address_parse(mq_value_bytes(value), MQ_ADDRESS_QUEUE);
        struct mq_openwire_destination *destination = take_zeroed(draft, sizeof *destination);
        destination->type = (uint8_t)(address.kind - MQ_ADDRESS_QUEUE + MQ_OPENWIRE_QUEUE);
        destination->name = address.name;
        return destination;
    }
    struct mq_slice name = mq_value_bytes(mq_value_get(value, "type"));
    uint8_t type = name.data ? type_named(name) : usual_type;
    if (!type || !json_is_object(value)) {
        mq_error_set(draft->error, "expected a map with an OpenWire `type`, not '%.*s'",
                     MQ_SHOW(name));
        return NULL;
    }
    uint8_t *object = take_zeroed(draft, mq_openwire_layouts[type].size_bytes);
    *object = type;
    if (!draft_fields(draft, value, (char *)object)) {
        return NULL;
    }
    complete(draft->state, value, object);
    return object;
}

/* Once both offers have passed, what they agree on holds in both directions. */
static void note_offer(struct state *state, const struct mq_openwire_command *command,
                       struct mq_openwire_command **offer)
{
    if (command->type != MQ_OPENWIRE_WIRE_FORMAT_INFO || *offer) {
        return;
    }
    *offer = mq_openwire_copy(command);
    struct mq_openwire_format possible = mq_openwire_format_default();
    possible.cache_slots = MQ_OPENWIRE_CACHE_SLOTS_MAX;
    struct mq_openwire_format ours;
    struct mq_error error;
    if (state->ours && state->theirs &&
        mq_openwire_format_agree(&possible, state->ours, &ours, &error) &&
        mq_openwire_format_agree(&ours, state->theirs, &state->encoder.format, &error)) {
        state->decoder.format = state->overhearer.format = state->encoder.format;
    }
}

static bool encode(void *memory, const json_t *frame, struct mq_buffer *output,
                   struct mq_error *error)
{
    struct state *state = memory;
    struct draft draft = {.state = state, .error = error};
    state->commands++;
    const struct mq_openwire_command *command = draft_object(&draft, frame, 0);
    bool ok = command && (mq_openwire_layouts[mq_openwire_type_of(command)].is_command ||
                          MQ_FAIL(error, "only a command can be a frame"));
    if (ok) {
        mq_openwire_encode(&state->encoder, command, output);
        note_offer(state, command, &state->ours);
    }
    mq_arena_fini(&draft.arena);
    return ok;
}

static json_t *unreadable(const struct mq_error *error)
{
    json_t *value = json_object();
    mq_value_put(value, "malformed", mq_value_of(mq_slice_of(error->message)));
    return value;
}

static json_t *properties_of(struct mq_slice marshalled)
{
    struct mq_buffer packed = {0};
    struct mq_error error;
    json_t *value = mq_openwire_properties_read(marshalled, FRAME_BYTES_MAX, &packed, &error)
                        ? mq_typed_unpack(mq_buffer_slice(&packed), MQ_TYPE_MAP)
                        : unreadable(&error);
    mq_buffer_fini(&packed);
    return value;
}

static json_t *content_of(const struct mq_openwire_message *message)
{
    struct mq_buffer room = {0};
    struct mq_error error;
    enum mq_body_kind kind = MQ_BODY_NONE;
    struct mq_slice body;
    json_t *value = NULL;
    if (!mq_openwire_body_read(message, FRAME_BYTES_MAX, &room, &kind, &body, &error)) {
        value = unreadable(&error);
    } else if (kind == MQ_BODY_MAP || kind == MQ_BODY_STREAM) {
        value = mq_typed_unpack(body, kind == MQ_BODY_MAP ? MQ_TYPE_MAP : MQ_TYPE_LIST);
    } else if (kind != MQ_BODY_NONE && kind != MQ_BODY_NULL_TEXT) {
        value = mq_value_of(body);
    }
    mq_buffer_fini(&room);
    return value;
}

static json_t *value_of(const void *object, bool names_type);

static json_t *array_of(const struct mq_openwire_array *array)
{
    json_t *items = array->items ? json_array() : NULL;
    for (size_t i = 0; items && i < array->count; i++) {
        json_array_append_new(items, value_of(array->items[i], true));
    }
    return items;
}

static json_t *exception_of(const struct mq_openwire_exception *exception)
{
    return exception->class_name.data
               ? json_pack("{soso}", "class", mq_value_of(exception->class_name), "text",
                           mq_value_of(exception->text))
               : NULL;
}

static json_t *unless_zero(int64_t number)
{
    return number ? mq_value_of_integer(number) : NULL;
}

/* NULL or null for what is null, false or 0. */
static json_t *field_of(const struct mq_openwire_field *field, const char *object)
{
    const void *at = object + field->offset;
    switch (field->kind) {
    case MQ_OPENWIRE_FIELD_FLAG:
        return *(const bool *)at ? json_string("true") : NULL;
    case MQ_OPENWIRE_FIELD_BYTE:
        return unless_zero(*(const int8_t *)at);
    case MQ_OPENWIRE_FIELD_INT:
        return unless_zero(*(const int32_t *)at);
    case MQ_OPENWIRE_FIELD_LONG:
        return unless_zero(*(const int64_t *)at);
    case MQ_OPENWIRE_FIELD_MAGIC:
        return json_sprintf("0x%llx", (unsigned long long)*(const int64_t *)at);
    case MQ_OPENWIRE_FIELD_STRING:
    case MQ_OPENWIRE_FIELD_BYTES:
        return strcmp(field->name, "properties") == 0 ? properties_of(*(const struct mq_slice *)at)
                                                      : mq_value_of(*(const struct mq_slice *)at);
    case MQ_OPENWIRE_FIELD_CONTENT:
        return content_of((const void *)object);
    case MQ_OPENWIRE_FIELD_ARRAY:
        return array_of(at);
    case MQ_OPENWIRE_FIELD_EXCEPTION:
        return exception_of(at);
    default:
        return value_of(*(const void *const *)at, field->first_type != field->last_type);
    }
}

static json_t *value_of(const void *object, bool names_type)
{
    uint8_t type = mq_openwire_type_of(object);
    if (!object) {
        return json_null();
    }
    if (is_destination(type)) {
        struct mq_buffer text = {0};
        mq_buffer_add_text(&text, mq_address_prefix(type - MQ_OPENWIRE_QUEUE + MQ_ADDRESS_QUEUE));
        mq_buffer_add_slice(&text, ((const struct mq_openwire_destination *)object)->name);
        json_t *value = mq_value_of(mq_buffer_slice(&text));
        mq_buffer_fini(&text);
        return value;
    }
    const struct mq_openwire_layout *layout = &mq_openwire_layouts[type];
    json_t *map = names_type ? json_pack("{ss}", "type", layout->name) : json_object();
    for (const struct mq_openwire_field *field = layout->fields; field->kind; field++) {
        json_t *value = field_of(field, object);
        if (value && !json_is_null(value)) {
            mq_value_put(map, field->name, value);
        }
    }
    return map;
}

static enum mq_wire_result decode(void *memory, struct mq_slice *input, bool is_ours,
                                  json_t **frame, struct mq_error *error)
{
    struct state *state = memory;
    struct mq_openwire_decoder *decoder = is_ours ? &state->overhearer : &state->decoder;
    const struct mq_openwire_command *command = NULL;
    decoder->frame_bytes_max = FRAME_BYTES_MAX;
    enum mq_openwire_result result = mq_openwire_decode(decoder, *input, &command, error);
    if (result != MQ_OPENWIRE_FRAME) {
        return result == MQ_OPENWIRE_INCOMPLETE ? MQ_WIRE_INCOMPLETE : MQ_WIRE_MALFORMED;
    }
    *frame = value_of(command, true);
    note_offer(state, command, is_ours ? &state->ours : &state->theirs);
    *input = mq_slice_from(*input, mq_openwire_decoder_advance(decoder));
    return MQ_WIRE_FRAME;
}

static void fini(void *memory)
{
    struct state *state = memory;
    mq_openwire_encoder_fini(&state->encoder);
    mq_openwire_decoder_fini(&state->decoder);
    mq_openwire_decoder_fini(&state->overhearer);
    free(state->ours);
    free(state->theirs);
    json_decref(state->connection);
}

const struct mq_wire mq_openwire_wire = {sizeof(struct state), encode, decode, fini};
