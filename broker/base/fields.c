#include "broker/base/fields.h"

#include <math.h>
#include <strings.h>

#include "broker/base/suggest.h"
#include "broker/base/units.h"

const struct mq_form mq_any_form = {
    .name = "anything", .value = MQ_SINGLE(TEXT), .items = &mq_any_form, .named = &mq_any_form};
const struct mq_form mq_text_form = {.value = MQ_SINGLE(TEXT)};
const struct mq_form mq_texts_form = {.name = "texts", .value = MQ_SINGLE(TEXT), .or_list = true};

bool mq_node_expect(const struct mq_node *node, enum mq_node_kind kind, const char *what,
                    struct mq_error *error)
{
    static const char *const shapes[] = {"a single value", "a list", "a map of keys and values"};
    if (node->kind == kind || mq_node_is_empty(node)) {
        return true;
    }
    bool cramped = kind == MQ_NODE_MAP && strchr(node->text, ':');
    return MQ_NODE_FAIL(node, error, "%s must be %s, not %s%s", what, shapes[kind],
                        shapes[node->kind], cramped ? "; put a space after the colon" : "");
}

int mq_node_choose(const struct mq_node *node, const char *const *words, const char *what,
                   struct mq_error *error)
{
    int index = mq_suggest_choose(words, node->text, what, error);
    if (index < 0) {
        mq_node_locate(node, error);
    }
    return index;
}

size_t mq_node_count(const struct mq_node *node)
{
    if (!node || mq_node_is_empty(node)) {
        return 0;
    }
    return node->kind == MQ_NODE_LIST ? node->children.count : 1;
}

const struct mq_node *mq_node_at(const struct mq_node *node, size_t index)
{
    return node->kind == MQ_NODE_LIST ? node->children.items[index].value : node;
}

static struct mq_shown show_bound(enum mq_field_type type, double bound)
{
    return type == MQ_FIELD_DURATION ? mq_show_duration((int64_t)bound)
           : type == MQ_FIELD_SIZE   ? mq_show_size((uint64_t)bound)
                                     : mq_show_count((uint64_t)bound);
}

static bool read_quantity(const char *text, const struct mq_field *field, void *into,
                          struct mq_error *error)
{
    static const enum mq_quantity quantities[] = {
        [MQ_FIELD_DURATION] = MQ_DURATION,   [MQ_FIELD_SIZE] = MQ_SIZE,
        [MQ_FIELD_NUMBER] = MQ_NUMBER,       [MQ_FIELD_RATE] = MQ_RATE,
        [MQ_FIELD_BANDWIDTH] = MQ_BANDWIDTH, [MQ_FIELD_SHARE] = MQ_SHARE,
        [MQ_FIELD_FACTOR] = MQ_FACTOR,
    };
    double value = INFINITY;
    bool unlimited = field->type == MQ_FIELD_RATE && strcasecmp(text, "max") == 0;
    if (!unlimited && !mq_units_parse(quantities[field->type], mq_slice_of(text), &value, error)) {
        return false;
    }
    if ((field->type == MQ_FIELD_RATE && value < 1e-8) ||
        (field->type == MQ_FIELD_BANDWIDTH && value < 1)) {
        return MQ_FAIL(error, "'%s' must be above zero", field->key);
    }
    if (value < field->least || (field->most != 0 && value > field->most)) {
        bool low = value < field->least;
        return MQ_FAIL(error, "'%s' must be at %s %s", field->key, low ? "least" : "most",
                       show_bound(field->type, low ? field->least : field->most).text);
    }
    if (field->type > MQ_FIELD_NUMBER) {
        *(double *)into = value;
    } else if (field->type != MQ_FIELD_NUMBER || !mq_slice_to_number(mq_slice_of(text), into)) {
        /* Plain digits are read exactly above, since a double would round a long seed. */
        *(int64_t *)into = llround(value);
    }
    return true;
}

static bool read_flag(const char *text, bool *into, struct mq_error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    struct mq_suggest suggest = {.typed = mq_slice_of(text)};
    for (size_t i = 0; i < MQ_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *into = i % 2;
            return true;
        }
    }
    mq_suggest_offer(&suggest, "true");
    mq_suggest_offer(&suggest, "false");
    mq_suggest_fail(&suggest, "value", error);
    return false;
}

static bool read_text(const struct mq_node *node, const struct mq_field *field, void *into,
                      struct mq_error *error)
{
    if (field->type == MQ_FIELD_TEXT) {
        *(const char **)into = mq_node_is_empty(node) ? "" : node->text;
        return true;
    }
    if (!node->text[0]) {
        return MQ_FAIL(error, "'%s' needs a value", field->key);
    }
    if (field->type == MQ_FIELD_FLAG) {
        return read_flag(node->text, into, error);
    }
    if (field->type == MQ_FIELD_CHOICE) {
        int choice = mq_suggest_choose(field->choices, node->text, field->key, error);
        memcpy(into, &choice, sizeof choice);
        return choice >= 0;
    }
    return read_quantity(node->text, field, into, error);
}

bool mq_field_read(const struct mq_node *node, const struct mq_field *field, void *target,
                   struct mq_error *error)
{
    void *into = (char *)target + field->offset;
    if (field->type == MQ_FIELD_NODE) {
        *(const struct mq_node **)into = node;
        return true;
    }
    if (field->type == MQ_FIELD_MAP) {
        return mq_node_expect(node, MQ_NODE_MAP, field->key, error) &&
               mq_fields_read(node, field->fields, into, error);
    }
    if (!mq_node_expect(node, MQ_NODE_TEXT, field->key, error)) {
        return false;
    }
    if (!read_text(node, field, into, error)) {
        mq_node_locate(node, error);
        return false;
    }
    return true;
}

static bool fail_unknown(const struct mq_node *key, const struct mq_field *fields,
                         struct mq_error *error)
{
    if (strchr(key->text, ':')) {
        return MQ_NODE_FAIL(key, error, "put a space after the colon in '%s'", key->text);
    }
    if (key->text[0] >= '0' && key->text[0] <= '9') {
        return MQ_NODE_FAIL(key, error, "unknown key '%s'; a comma inside a number ends the value",
                            key->text);
    }
    struct mq_suggest suggest = {.typed = mq_slice_of(key->text)};
    for (; fields->key; fields++) {
        mq_suggest_offer(&suggest, fields->key);
    }
    mq_suggest_fail(&suggest, "key", error);
    mq_node_locate(key, error);
    return false;
}

bool mq_fields_read(const struct mq_node *map, const struct mq_field *fields, void *target,
                    struct mq_error *error)
{
    if (!map) {
        return true;
    }
    if (!mq_node_expect(map, MQ_NODE_MAP, "this", error)) {
        return false;
    }
    MQ_EACH(pair, map->children)
    {
        const struct mq_field *field = fields;
        while (field->key && strcmp(field->key, pair->key->text) != 0) {
            field++;
        }
        if (!field->key) {
            return fail_unknown(pair->key, fields, error);
        }
        if (!mq_field_read(pair->value, field, target, error)) {
            return false;
        }
    }
    for (; fields->key; fields++) {
        if (fields->required && !mq_node_get(map, fields->key)) {
            return MQ_NODE_FAIL(map, error, "'%s' is missing", fields->key);
        }
    }
    return true;
}
