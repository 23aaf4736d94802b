#include "conformance/suite/wire_amqp_values.h"

#include <inttypes.h>
#include <proton/codec.h>

#include "broker/base/property.h"
#include "broker/wire/amqp_value.h"

/* Each field is NAME, or NAME=TYPE if it has one type. */
static const struct composite {
    const char *name;
    uint8_t code;
    const char *fields;
} composites[] = {
    {"open", 0x10,
     "container-id=string hostname=string max-frame-size=uint channel-max=ushort "
     "idle-time-out=uint outgoing-locales=symbols incoming-locales=symbols "
     "offered-capabilities=symbols desired-capabilities=symbols properties=fields"},
    {"begin", 0x11,
     "remote-channel=ushort next-outgoing-id=uint incoming-window=uint outgoing-window=uint "
     "handle-max=uint offered-capabilities=symbols desired-capabilities=symbols properties=fields"},
    {"attach", 0x12,
     "name=string handle=uint role=boolean snd-settle-mode=ubyte rcv-settle-mode=ubyte "
     "source=source target=target unsettled=tagged incomplete-unsettled=boolean "
     "initial-delivery-count=uint max-message-size=ulong offered-capabilities=symbols "
     "desired-capabilities=symbols properties=fields"},
    {"flow", 0x13,
     "next-incoming-id=uint incoming-window=uint next-outgoing-id=uint outgoing-window=uint "
     "handle=uint delivery-count=uint link-credit=uint available=uint drain=boolean echo=boolean "
     "properties=fields"},
    {"transfer", 0x14,
     "handle=uint delivery-id=uint delivery-tag=binary message-format=uint settled=boolean "
     "more=boolean rcv-settle-mode=ubyte state resume=boolean aborted=boolean batchable=boolean"},
    {"disposition", 0x15,
     "role=boolean first=uint last=uint settled=boolean state batchable=boolean"},
    {"detach", 0x16, "handle=uint closed=boolean error=error"},
    {"end", 0x17, "error=error"},
    {"close", 0x18, "error=error"},
    {"error", 0x1d, "condition=symbol description=string info=fields"},
    {"received", 0x23, "section-number=uint section-offset=ulong"},
    {"accepted", 0x24, NULL},
    {"rejected", 0x25, "error=error"},
    {"released", 0x26, NULL},
    {"modified", 0x27,
     "delivery-failed=boolean undeliverable-here=boolean message-annotations=fields"},
    {"source", 0x28,
     "address durable=uint expiry-policy=symbol timeout=uint dynamic=boolean "
     "dynamic-node-properties=fields distribution-mode=symbol filter=fields default-outcome "
     "outcomes=symbols capabilities=symbols"},
    {"target", 0x29,
     "address durable=uint expiry-policy=symbol timeout=uint dynamic=boolean "
     "dynamic-node-properties=fields capabilities=symbols"},
    {"coordinator", 0x30, "capabilities=symbols"},
    {"declare", 0x31, "global-id"},
    {"discharge", 0x32, "txn-id=binary fail=boolean"},
    {"declared", 0x33, "txn-id=binary"},
    {"transactional-state", 0x34, "txn-id=binary outcome"},
    {"sasl-mechanisms", 0x40, "sasl-server-mechanisms=symbols"},
    {"sasl-init", 0x41, "mechanism=symbol initial-response=binary hostname=string"},
    {"sasl-challenge", 0x42, "challenge=binary"},
    {"sasl-response", 0x43, "response=binary"},
    {"sasl-outcome", 0x44, "code=ubyte additional-data=binary"},
    {"header", 0x70,
     "durable=boolean priority=ubyte ttl=uint first-acquirer=boolean delivery-count=uint"},
    {"properties", 0x73,
     "message-id user-id=binary to subject=string reply-to correlation-id content-type=symbol "
     "content-encoding=symbol absolute-expiry-time=timestamp creation-time=timestamp "
     "group-id=string group-sequence=uint reply-to-group-id=string"},
};

/* In the order of their codes. */
enum { FIRST_SECTION = 0x70 };
static const struct section {
    const char *name, *type, *symbol;
    bool is_bare, repeats;
} sections[] = {
    {"header", "header", "amqp:header:list", false, false},
    {"delivery-annotations", "fields", "amqp:delivery-annotations:map", false, false},
    {"message-annotations", "fields", "amqp:message-annotations:map", false, false},
    {"properties", "properties", "amqp:properties:list", true, false},
    {"application-properties", "map", "amqp:application-properties:map", true, false},
    {"data", "binary", "amqp:data:binary", true, true},
    {"amqp-sequence", "", "amqp:amqp-sequence:list", true, true},
    {"amqp-value", "", "amqp:amqp-value:*", true, false},
    {"footer", "fields", "amqp:footer:map", false, false},
};

static const char *const type_names[] = {
    [PN_BOOL] = "boolean",  [PN_UBYTE] = "ubyte",   [PN_BYTE] = "byte",
    [PN_USHORT] = "ushort", [PN_SHORT] = "short",   [PN_UINT] = "uint",
    [PN_INT] = "int",       [PN_CHAR] = "char",     [PN_ULONG] = "ulong",
    [PN_LONG] = "long",     [PN_FLOAT] = "float",   [PN_TIMESTAMP] = "timestamp",
    [PN_DOUBLE] = "double", [PN_UUID] = "uuid",     [PN_BINARY] = "binary",
    [PN_STRING] = "string", [PN_SYMBOL] = "symbol", [PN_DESCRIBED] = "described",
    [PN_ARRAY] = "symbols", [PN_MAP] = "map",       [PN_LIST] = "list",
};

#define ANY_TYPE ((struct mq_slice){0})
#define FIELDS MQ_SLICE("fields") /* a map whose keys are symbols */

static bool is(struct mq_slice text, const char *word)
{
    return word && mq_slice_equal(text, mq_slice_of(word));
}

static bool has_word(const char *words, const char *word)
{
    for (struct mq_slice rest = mq_slice_of(words); rest.data;) {
        struct mq_slice field = mq_slice_split(&rest, ' ');
        if (is(mq_slice_split(&field, '='), word)) {
            return true;
        }
    }
    return false;
}

static const struct composite *composite_named(struct mq_slice name)
{
    for (size_t i = 0; i < MQ_COUNT(composites); i++) {
        if (is(name, composites[i].name)) {
            return &composites[i];
        }
    }
    return NULL;
}

static bool put(pn_data_t *data, const json_t *value, struct mq_slice type, struct mq_error *error);

static bool put_composite(pn_data_t *data, const json_t *map, const struct composite *composite,
                          const char *others, struct mq_error *error)
{
    for (void *at = json_object_iter((json_t *)map); at;
         at = json_object_iter_next((json_t *)map, at)) {
        const char *key = json_object_iter_key(at);
        if (!has_word(composite->fields, key) && !has_word("type symbolic", key) &&
            !has_word(others, key)) {
            return MQ_FAIL(error, "%s has no field '%s'", composite->name, key);
        }
    }
    pn_data_put_described(data);
    pn_data_enter(data);
    if (mq_value_get(map, "symbolic")) {
        char *symbol = mq_format("amqp:%s:list", composite->name);
        pn_data_put_symbol(data, pn_bytes(strlen(symbol), symbol));
        free(symbol);
    } else {
        pn_data_put_ulong(data, composite->code);
    }
    pn_data_put_list(data);
    pn_data_enter(data);
    bool ok = true;
    for (struct mq_slice rest = mq_slice_of(composite->fields); ok && rest.data;) {
        struct mq_slice type = mq_slice_split(&rest, ' ');
        struct mq_slice name = mq_slice_split(&type, '=');
        ok = put(data, json_object_getn(map, name.data, name.size), type, error);
    }
    pn_data_exit(data);
    pn_data_exit(data);
    return ok;
}

static bool put_scalar(pn_data_t *data, const json_t *value, pn_type_t type, struct mq_error *error)
{
    struct mq_slice text = mq_value_bytes(value);
    pn_atom_t atom = {.type = type, .u.as_bytes = {text.size, text.data}};
    int64_t number = 0;
    if (type <= PN_TIMESTAMP && !mq_value_integer(value, &number, error)) {
        return false;
    }
    if (type == PN_BOOL) {
        atom.u.as_bool = number;
    } else if (type <= PN_BYTE) {
        atom.u.as_ubyte = (uint8_t)number;
    } else if (type <= PN_SHORT) {
        atom.u.as_ushort = (uint16_t)number;
    } else if (type <= PN_CHAR) {
        atom.u.as_uint = (uint32_t)number;
    } else if (type <= PN_TIMESTAMP) {
        atom.u.as_long = number;
    } else if (type == PN_FLOAT) {
        atom.u.as_float = strtof(text.data, NULL);
    } else if (type == PN_DOUBLE) {
        atom.u.as_double = strtod(text.data, NULL);
    } else if (type == PN_UUID && text.size == sizeof atom.u.as_uuid) {
        memcpy(&atom.u.as_uuid, text.data, text.size);
    } else if (type < PN_BINARY || type > PN_SYMBOL) {
        return MQ_FAIL(error, "'%.*s' is no %s", MQ_SHOW(text), type_names[type]);
    }
    pn_data_put_atom(data, atom);
    return true;
}

static bool put_compound(pn_data_t *data, const json_t *value, struct mq_slice type,
                         struct mq_error *error)
{
    bool of_symbols = is(type, "symbols");
    bool is_tagged = is(type, "tagged"); /* a map, given as delivery tags and states in turn */
    if (json_is_object(value) || is_tagged) {
        pn_data_put_map(data);
    } else if (of_symbols) {
        pn_data_put_array(data, false, PN_SYMBOL);
    } else {
        (is(type, "described") ? pn_data_put_described : pn_data_put_list)(data);
    }
    pn_data_enter(data);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(value); i++) {
        struct mq_slice item_type = of_symbols                ? MQ_SLICE("symbol")
                                    : is_tagged && i % 2 == 0 ? MQ_SLICE("binary")
                                                              : ANY_TYPE;
        const json_t *item = json_array_get(value, i);
        /* Proton would encode anything in that array as if it were a symbol. */
        ok = (!of_symbols || json_is_string(item) || MQ_FAIL(error, "a symbol must be text")) &&
             put(data, item, item_type, error);
    }
    for (void *at = json_object_iter((json_t *)value); ok && at;
         at = json_object_iter_next((json_t *)value, at)) {
        const char *key = json_object_iter_key(at);
        (is(type, "map") ? pn_data_put_string : pn_data_put_symbol)(data,
                                                                    pn_bytes(strlen(key), key));
        ok = put(data, json_object_iter_value(at), ANY_TYPE, error);
    }
    pn_data_exit(data);
    return ok;
}

static bool put(pn_data_t *data, const json_t *value, struct mq_slice type, struct mq_error *error)
{
    if (!value || json_is_null(value)) {
        pn_data_put_null(data);
        return true;
    }
    if (json_is_array(value) ||
        (json_is_object(value) && (is(type, "map") || mq_slice_equal(type, FIELDS)))) {
        return put_compound(data, value, type, error);
    }
    if (json_is_string(value)) {
        for (size_t code = PN_BOOL; code < MQ_COUNT(type_names); code++) {
            if (type.size ? is(type, type_names[code]) : code == PN_STRING) {
                return put_scalar(data, value, (pn_type_t)code, error);
            }
        }
        return MQ_FAIL(error, "text cannot have the type '%.*s'", MQ_SHOW(type));
    }
    const json_t *named = mq_value_get(value, "type");
    const struct composite *composite = composite_named(named ? mq_value_bytes(named) : type);
    if (composite) {
        return put_composite(data, value, composite, NULL, error);
    }
    void *only = json_object_iter((json_t *)value);
    return !named && json_object_size(value) == 1
               ? put(data, json_object_iter_value(only), mq_slice_of(json_object_iter_key(only)),
                     error)
               : MQ_FAIL(error, "a map needs a known `type`, or to be like {int: 7}");
}

/* Frees the data. */
static bool finish(pn_data_t *data, bool ok, struct mq_buffer *output)
{
    if (ok) {
        size_t size = (size_t)pn_data_encoded_size(data);
        /* While it writes, it needs room for the trailing nulls that it then leaves out. */
        size_t room = size + 256;
        ssize_t written = pn_data_encode(data, mq_buffer_extend(output, room), room);
        output->size -= room - (size_t)MQ_MAX(written, 0);
    }
    pn_data_free(data);
    return ok;
}

bool mq_performative_write(const json_t *map, const char *others, struct mq_buffer *output,
                           struct mq_error *error)
{
    struct mq_slice name = mq_value_bytes(mq_value_get(map, "type"));
    const struct composite *composite = composite_named(name);
    if (!composite) {
        return MQ_FAIL(error, "no AMQP frame has the `type` '%.*s'", MQ_SHOW(name));
    }
    pn_data_t *data = pn_data(0);
    return finish(data, put_composite(data, map, composite, others, error), output);
}

static bool write_section(size_t index, const json_t *value, struct mq_buffer *output,
                          struct mq_error *error)
{
    pn_data_t *data = pn_data(0);
    struct mq_slice type = mq_slice_of(sections[index].type);
    if (!composite_named(type)) {
        pn_data_put_described(data);
        pn_data_enter(data);
        pn_data_put_ulong(data, FIRST_SECTION + index);
    }
    return finish(data, put(data, value, type, error), output);
}

bool mq_sections_write(const json_t *message, struct mq_buffer *output, struct mq_error *error)
{
    size_t known = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < MQ_COUNT(sections); i++) {
        const json_t *value = json_object_get(message, sections[i].name);
        known += value != NULL;
        for (size_t j = 0; ok && sections[i].repeats && j < json_array_size(value); j++) {
            ok = write_section(i, json_array_get(value, j), output, error);
        }
        if (!sections[i].repeats && value && !json_is_null(value)) {
            ok = write_section(i, value, output, error);
        }
    }
    return ok && (known == json_object_size(message) ||
                  MQ_FAIL(error, "the message has a section of an unknown name"));
}

static json_t *real_of(enum mq_type type, double real)
{
    char room[MQ_VALUE_TEXT_BYTES];
    return mq_value_of(mq_value_to_text((struct mq_value){type, .real = real}, room));
}

static json_t *scalar_of(pn_atom_t atom)
{
    switch (atom.type) {
    case PN_BOOL:
        return json_string(atom.u.as_bool ? "true" : "false");
    case PN_UBYTE:
    case PN_BYTE:
        return mq_value_of_integer(atom.type == PN_BYTE ? atom.u.as_byte : atom.u.as_ubyte);
    case PN_USHORT:
    case PN_SHORT:
        return mq_value_of_integer(atom.type == PN_SHORT ? atom.u.as_short : atom.u.as_ushort);
    case PN_UINT:
    case PN_CHAR:
        return mq_value_of_integer(atom.u.as_uint);
    case PN_INT:
        return mq_value_of_integer(atom.u.as_int);
    case PN_ULONG:
        return json_sprintf("%" PRIu64, atom.u.as_ulong);
    case PN_LONG:
    case PN_TIMESTAMP:
        return mq_value_of_integer(atom.u.as_long);
    case PN_FLOAT:
        return real_of(MQ_TYPE_FLOAT, atom.u.as_float);
    case PN_DOUBLE:
        return real_of(MQ_TYPE_DOUBLE, atom.u.as_double);
    case PN_UUID:
        return mq_value_of((struct mq_slice){atom.u.as_uuid.bytes, sizeof atom.u.as_uuid});
    default:
        return mq_value_of((struct mq_slice){atom.u.as_bytes.size ? atom.u.as_bytes.start : "",
                                             atom.u.as_bytes.size});
    }
}

static json_t *get(pn_data_t *data, struct mq_slice type);

static json_t *items_of(pn_data_t *data, struct mq_slice type)
{
    bool is_map = pn_data_type(data) == PN_MAP;
    json_t *items = is_map ? json_object() : json_array();
    pn_data_enter(data);
    while (pn_data_next(data)) {
        json_t *item =
            get(data, is_map && pn_data_type(data) == PN_SYMBOL ? MQ_SLICE("symbol") : type);
        if (!is_map) {
            json_array_append_new(items, item);
            continue;
        }
        if (pn_data_next(data)) {
            mq_value_put(items, json_is_string(item) ? json_string_value(item) : "?",
                         get(data, ANY_TYPE));
        }
        json_decref(item);
    }
    pn_data_exit(data);
    return items;
}

/* Whether the current value is this descriptor, in either of its forms. */
static bool describes(pn_data_t *data, uint64_t code, const char *symbol)
{
    pn_bytes_t text = pn_data_get_symbol(data);
    return pn_data_get_ulong(data) == code || is((struct mq_slice){text.start, text.size}, symbol);
}

/* NULL unless the current value, which is described, is a composite that we know. */
static json_t *composite_of(pn_data_t *data)
{
    const struct composite *composite = NULL;
    pn_data_enter(data);
    pn_data_next(data);
    for (size_t i = 0; !composite && i < MQ_COUNT(composites); i++) {
        char *symbol = mq_format("amqp:%s:list", composites[i].name);
        composite = describes(data, composites[i].code, symbol) ? &composites[i] : NULL;
        free(symbol);
    }
    json_t *map = NULL;
    if (composite && pn_data_next(data) && pn_data_type(data) == PN_LIST) {
        map = json_pack("{ss}", "type", composite->name);
        pn_data_enter(data);
        for (struct mq_slice rest = mq_slice_of(composite->fields);
             rest.data && pn_data_next(data);) {
            struct mq_slice type = mq_slice_split(&rest, ' ');
            struct mq_slice name = mq_slice_split(&type, '=');
            if (!pn_data_is_null(data)) {
                json_object_setn_new(map, name.data, name.size, get(data, type));
            }
        }
        pn_data_exit(data);
    }
    pn_data_exit(data);
    return map;
}

/* The current value, which names its type unless that is the one expected. */
static json_t *get(pn_data_t *data, struct mq_slice type)
{
    pn_type_t code = pn_data_type(data);
    json_t *value = code == PN_DESCRIBED ? composite_of(data) : NULL;
    if (value || code <= PN_NULL) {
        return value ? value : json_null();
    }
    const char *name = type_names[code];
    if (!name) {
        return json_pack("{ss}", "decimal", "?");
    }
    if (code == PN_SYMBOL && is(type, "symbols")) { /* one may stand for an array of one (1.4) */
        return json_pack("[o]", scalar_of(pn_data_get_atom(data)));
    }
    value = code < PN_DESCRIBED ? scalar_of(pn_data_get_atom(data))
                                : items_of(data, code == PN_ARRAY ? MQ_SLICE("symbol") : ANY_TYPE);
    bool is_expected = type.size
                           ? is(type, name) || (code == PN_MAP && mq_slice_equal(type, FIELDS))
                           : code == PN_STRING || code == PN_LIST;
    return is_expected ? value : json_pack("{so}", name, value);
}

/* Leaves the data at a described value. False if `rest` starts with none. Proton gets only what
 * is sound, since it recurses as deep as the broker likes. */
static bool take(struct mq_slice *rest, pn_data_t *data)
{
    struct mq_amqp_value value;
    if (!mq_amqp_take(rest, &value) || !mq_amqp_is_sound(&value, UINT16_MAX)) {
        return false;
    }
    pn_data_clear(data);
    ssize_t size = pn_data_decode(data, value.encoded.data, value.encoded.size);
    pn_data_rewind(data);
    return size > 0 && pn_data_next(data) && pn_data_is_described(data);
}

json_t *mq_performative_read(struct mq_slice *rest, struct mq_error *error)
{
    pn_data_t *data = pn_data(0);
    json_t *map = take(rest, data) ? composite_of(data) : NULL;
    pn_data_free(data);
    if (!map) {
        mq_error_set(error, "a frame holds no performative");
    }
    return map;
}

/* NULL if it is no section. */
static const struct section *add_section(pn_data_t *data, json_t *message)
{
    json_t *value = composite_of(data);
    const struct section *section = NULL;
    pn_data_enter(data);
    pn_data_next(data);
    for (size_t i = 0; i < MQ_COUNT(sections); i++) {
        section = describes(data, FIRST_SECTION + i, sections[i].symbol) ? &sections[i] : section;
    }
    if (!section || !pn_data_next(data)) {
        json_decref(value);
        return NULL;
    }
    value = value ? value : get(data, mq_slice_of(section->type));
    json_t *earlier = json_object_get(message, section->name);
    if (section->repeats && earlier) {
        json_array_append_new(earlier, value);
    } else {
        mq_value_put(message, section->name, section->repeats ? json_pack("[o]", value) : value);
    }
    return section;
}

json_t *mq_sections_read(struct mq_slice bytes)
{
    json_t *message = json_object();
    pn_data_t *data = pn_data(0);
    struct mq_buffer bare = {0};
    const struct section *section = sections;
    while (section && bytes.size) {
        const char *start = bytes.data;
        section = take(&bytes, data) ? add_section(data, message) : NULL;
        if (section && section->is_bare) {
            mq_buffer_add(&bare, start, (size_t)(bytes.data - start));
        }
    }
    mq_value_put(
        message, section ? "bare" : "malformed",
        mq_value_of(section ? mq_buffer_slice(&bare) : MQ_SLICE("a section is unreadable")));
    mq_buffer_fini(&bare);
    pn_data_free(data);
    return message;
}
