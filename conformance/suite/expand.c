#include <ctype.h>
#include <regex.h>

#include "broker/base/hex.h"
#include "broker/base/suggest.h"
#include "conformance/suite/value.h"

enum { TEXT_BYTES_MAX = 256 << 20, DEPTH_MAX = 100, PARTS_MAX = 1000000 };

static const char *const operators[] = {"$any",    "$all",      "$not",     "$contains", "$regex",
                                        "$size",   "$at_least", "$at_most", "$merge",    "$hex",
                                        "$repeat", "$join",     NULL};

static void suggest_name(struct mq_slice name, const struct mq_scope *scope, struct mq_error *error)
{
    struct mq_suggest suggest = {.typed = name};
    json_t *const maps[] = {scope->local, scope->saved};
    for (size_t i = 0; i < MQ_COUNT(maps); i++) {
        for (void *at = json_object_iter(maps[i]); at; at = json_object_iter_next(maps[i], at)) {
            mq_suggest_offer(&suggest, json_object_iter_key(at));
        }
    }
    mq_suggest_fail(&suggest, "name", error);
}

/* NAME, NAME.KEY.INDEX, or either with +NUMBER after it. */
static json_t *look_up(struct mq_slice expression, const struct mq_scope *scope,
                       struct mq_error *error)
{
    struct mq_slice path = mq_slice_split(&expression, '+');
    struct mq_slice name = mq_slice_split(&path, '.');
    json_t *value = json_object_getn(scope->local, name.data, name.size);
    value = value ? value : json_object_getn(scope->saved, name.data, name.size);
    bool is_now = mq_slice_equal(name, MQ_SLICE("now"));
    if (!value && !is_now) {
        suggest_name(name, scope, error);
        return NULL;
    }
    while (path.data) {
        uint64_t index = 0;
        struct mq_slice key = mq_slice_split(&path, '.');
        value = json_is_array(value) && mq_slice_to_number(key, &index)
                    ? json_array_get(value, index)
                    : json_object_getn(value, key.data, key.size);
    }
    if (!expression.data && !is_now) {
        return value ? json_incref(value) : json_null();
    }
    int64_t base = scope->now_ms;
    int64_t more = 0;
    if ((!is_now && (!json_is_string(value) || !mq_value_integer(value, &base, error))) ||
        (expression.data && !mq_slice_to_integer(expression, &more)) ||
        __builtin_add_overflow(base, more, &base)) {
        return json_null(); /* what the broker sent is no number, so nothing will match this */
    }
    return mq_value_of_integer(base);
}

static bool add_text(struct mq_buffer *text, const json_t *value, struct mq_error *error)
{
    if (text->size + json_string_length(value) > TEXT_BYTES_MAX) {
        return MQ_FAIL(error, "this text is longer than %d MiB", TEXT_BYTES_MAX >> 20);
    }
    mq_buffer_add_slice(text, mq_value_bytes(value));
    return true;
}

/* Text that is one name and nothing else stands for whatever that holds. */
static json_t *expand_text(const char *text, const struct mq_scope *scope, struct mq_error *error)
{
    struct mq_buffer result = {0};
    const char *rest = text;
    for (const char *start, *end; (start = strstr(rest, "${")) && (end = strchr(start, '}'));
         rest = end + 1) {
        json_t *value =
            look_up((struct mq_slice){start + 2, (size_t)(end - start - 2)}, scope, error);
        if (!value || (start == text && !end[1])) {
            mq_buffer_fini(&result);
            return value;
        }
        mq_buffer_add(&result, rest, (size_t)(start - rest));
        bool fits = add_text(&result, value, error);
        json_decref(value);
        if (!fits) {
            mq_buffer_fini(&result);
            return NULL;
        }
    }
    mq_buffer_add_text(&result, rest);
    json_t *value = mq_value_of(mq_buffer_slice(&result));
    mq_buffer_fini(&result);
    return value;
}

static bool add_hex(struct mq_slice digits, struct mq_buffer *bytes, struct mq_error *error)
{
    for (size_t i = 0; i < digits.size; i++) {
        if (!isspace((uint8_t)digits.data[i]) &&
            !mq_hex_read(digits, i++, mq_buffer_extend(bytes, 1))) {
            return MQ_FAIL(error, "$hex needs pairs of hexadecimal digits");
        }
    }
    return true;
}

static bool add_repeats(const json_t *arguments, struct mq_buffer *bytes, struct mq_error *error)
{
    struct mq_slice text = mq_value_bytes(json_array_get(arguments, 0));
    int64_t count = -1;
    if (!mq_value_integer(json_array_get(arguments, 1), &count, error) || count < 0 || !text.size ||
        (uint64_t)count > TEXT_BYTES_MAX / text.size) {
        return MQ_FAIL(error, "$repeat needs [TEXT, COUNT], and makes up to 256 MiB");
    }
    size_t size = text.size * (size_t)count;
    char *copies = mq_buffer_extend(bytes, size);
    memcpy(copies, text.data, MQ_MIN(text.size, size));
    for (size_t done = text.size; done < size; done *= 2) {
        memcpy(copies + done, copies, MQ_MIN(done, size - done));
    }
    return true;
}

/* Takes over the map, and returns it or the text that it asks for. */
static json_t *generate(json_t *map, struct mq_error *error)
{
    const json_t *hex = json_object_get(map, "$hex");
    const json_t *repeat = json_object_get(map, "$repeat");
    const json_t *join = json_object_get(map, "$join");
    if (!hex && !repeat && !join) {
        return map;
    }
    struct mq_buffer bytes = {0};
    bool ok = (!hex || add_hex(mq_value_bytes(hex), &bytes, error)) &&
              (!repeat || add_repeats(repeat, &bytes, error));
    for (size_t i = 0; ok && i < json_array_size(join); i++) {
        ok = add_text(&bytes, json_array_get(join, i), error);
    }
    json_t *text = ok ? mq_value_of(mq_buffer_slice(&bytes)) : NULL;
    mq_buffer_fini(&bytes);
    json_decref(map);
    return text;
}

/* A pattern would never match, or a frame be empty, and the broker would be blamed for it. */
static bool check_operand(const char *key, const json_t *value, struct mq_error *error)
{
    if (strcmp(key, "$any") == 0 || strcmp(key, "$all") == 0 || strcmp(key, "$join") == 0) {
        return json_is_array(value) || MQ_FAIL(error, "%s takes a list", key);
    }
    if (strcmp(key, "$regex") == 0 && json_is_string(value)) {
        regex_t compiled;
        if (regcomp(&compiled, json_string_value(value), REG_EXTENDED | REG_NOSUB) != 0) {
            return MQ_FAIL(error, "$regex takes an extended regular expression of POSIX");
        }
        regfree(&compiled);
    }
    return true;
}

static json_t *expand(const struct mq_node *node, const struct mq_scope *scope,
                      struct mq_error *error);

static bool add_member(json_t *container, const struct mq_pair *pair, const struct mq_scope *scope,
                       struct mq_error *error)
{
    const char *key = pair->key ? pair->key->text : "";
    if (key[0] == '$' && mq_suggest_choose(operators, key, "operator", error) < 0) {
        mq_node_locate(pair->key, error);
        return false;
    }
    json_t *value = expand(pair->value, scope, error);
    if (value && !check_operand(key, value, error)) {
        mq_node_locate(pair->value, error);
        json_decref(value);
        return false;
    }
    if (value && !pair->key) {
        json_array_append_new(container, value);
    } else if (value && strcmp(key, "$merge") == 0) {
        json_object_update_new(container, value);
    } else if (value) {
        mq_value_put(container, key, value);
    }
    return value;
}

static json_t *expand(const struct mq_node *node, const struct mq_scope *scope,
                      struct mq_error *error)
{
    if (node->kind == MQ_NODE_TEXT && mq_node_is_empty(node)) {
        return json_null();
    }
    json_t *value = node->kind == MQ_NODE_TEXT   ? expand_text(node->text, scope, error)
                    : node->kind == MQ_NODE_LIST ? json_array()
                                                 : json_object();
    MQ_EACH(pair, node->children)
    {
        if (!add_member(value, pair, scope, error)) {
            json_decref(value);
            return NULL;
        }
    }
    value = node->kind == MQ_NODE_MAP ? generate(value, error) : value;
    if (!value) {
        mq_node_locate(node, error);
    }
    return value;
}

static bool is_bounded(json_t *value, int depth_left, size_t *parts_left)
{
    bool bounded = depth_left > 0 && (*parts_left)-- > 0;
    for (size_t i = 0; bounded && i < json_array_size(value); i++) {
        bounded = is_bounded(json_array_get(value, i), depth_left - 1, parts_left);
    }
    for (void *at = json_object_iter(value); bounded && at; at = json_object_iter_next(value, at)) {
        bounded = is_bounded(json_object_iter_value(at), depth_left - 1, parts_left);
    }
    return bounded;
}

json_t *mq_value_expand(const struct mq_node *node, const struct mq_scope *scope,
                        struct mq_error *error)
{
    json_t *value = expand(node, scope, error);
    /* A loop that sets a name to a list of itself would nest it, or double it, without end. */
    if (value && !is_bounded(value, DEPTH_MAX, &(size_t){PARTS_MAX})) {
        mq_error_set(error, "this value has more than %d levels or %d parts", DEPTH_MAX, PARTS_MAX);
        mq_node_locate(node, error);
        json_decref(value);
        return NULL;
    }
    return value;
}
