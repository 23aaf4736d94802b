#include "scenarios/schema/schema.h"

#include "scenarios/course/lesson.h"
#include "scenarios/engine/load.h"

/* Any key or value may come from a $parameter, so text with a $ passes everywhere. */
#define PARAMETER "\\$"
#define NUMERAL "^\\s*[0-9.]|" PARAMETER

static json_t *describe_form(const struct mq_form *form, json_t *definitions);
static json_t *describe_field(const struct mq_field *field, json_t *definitions);

/* To YAML a word such as 5 is a number. */
static json_t *describe_choice(const char *const *words)
{
    json_t *values = json_array();
    for (; *words; words++) {
        json_array_append_new(values, json_string(*words));
        uint64_t number = 0;
        if (mq_slice_to_number(mq_slice_of(*words), &number)) {
            json_array_append_new(values, json_integer((json_int_t)number));
        }
    }
    return json_pack("{s:{s:s, s:s}, s:{s:o}}", "if", "type", "string", "pattern", PARAMETER,
                     "else", "enum", values);
}

static json_t *describe_number(const struct mq_field *field)
{
    json_t *schema = json_pack("{s:[s,s], s:s, s:I}", "type",
                               field->type == MQ_FIELD_NUMBER ? "integer" : "number", "string",
                               "pattern", NUMERAL, "minimum", (json_int_t)field->least);
    if (field->most != 0) {
        json_object_set_new(schema, "maximum", json_integer((json_int_t)field->most));
    }
    return schema;
}

/* Only 0 may go without its unit. */
static json_t *describe_quantity(const char *pattern)
{
    return json_pack("{s:[s,s], s:s, s:i, s:i, s:s}", "type", "string", "number", "pattern",
                     pattern, "minimum", 0, "maximum", 0, "description",
                     "a number with its unit, as in 250ms, 1KiB, 200/s, 1Gbit/s or 5%");
}

static json_t *refer(const char *name)
{
    return json_pack("{s:s+}", "$ref", "#/definitions/", name);
}

static json_t *define(const char *name, json_t *schema, json_t *definitions)
{
    json_object_set_new(definitions, name, schema);
    return refer(name);
}

static json_t *describe_field(const struct mq_field *field, json_t *definitions)
{
    switch (field->type) {
    case MQ_FIELD_NUMBER:
    case MQ_FIELD_FACTOR:
        return describe_number(field);
    case MQ_FIELD_RATE:
        return define("constant_rate", describe_quantity("^[Mm][Aa][Xx]$|" NUMERAL), definitions);
    case MQ_FIELD_FLAG:
        return define("flag",
                      json_pack("{s:[s,s], s:s}", "type", "boolean", "string", "pattern",
                                "^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[Yy][Ee][Ss]|[Nn][Oo]|"
                                "[Oo][Nn]|[Oo][Ff][Ff])$|" PARAMETER),
                      definitions);
    case MQ_FIELD_TEXT:
        return define("text",
                      json_pack("{s:[s,s,s,s]}", "type", "string", "number", "boolean", "null"),
                      definitions);
    case MQ_FIELD_CHOICE:
        return describe_choice(field->choices);
    case MQ_FIELD_MAP:
        return describe_form(&(struct mq_form){.keys = field->fields}, definitions);
    case MQ_FIELD_NODE:
        MQ_ASSERT(field->form); /* so that no key can join the language undescribed */
        return describe_form(field->form, definitions);
    default:
        return define("quantity", describe_quantity(NUMERAL), definitions);
    }
}

static bool is_among(const char *const *words, const char *word)
{
    while (words && *words && strcmp(*words, word) != 0) {
        words++;
    }
    return words && *words;
}

static void add_keys(json_t *schema, const struct mq_form *form, json_t *definitions)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const struct mq_form *part = form; part; part = part->base) {
        for (const struct mq_field *field = part->keys; field->key; field++) {
            if (json_object_get(properties, field->key) || is_among(form->except, field->key)) {
                continue;
            }
            json_object_set_new(properties, field->key, describe_field(field, definitions));
            if (field->required) {
                json_array_append_new(required, json_string(field->key));
            }
        }
    }
    for (const char *const *name = form->names; name && *name; name++) {
        json_object_set_new(properties, *name, describe_form(form->named, definitions));
    }
    /* Some editors leave `<<` in the map that it merges into. */
    json_object_update_new(schema,
                           json_pack("{s:o, s:o, s:{s:b}, s:b}", "properties", properties,
                                     "required", required, "patternProperties", "^<<$|" PARAMETER,
                                     true, "additionalProperties", false));
}

/* Each keyword binds only values of its own type, so one schema serves for all the ways, and a
 * validator can name the key at fault. With `anyOf` it could only say that no way fits. */
static json_t *describe_ways(const struct mq_form *form, json_t *definitions)
{
    bool is_map = form->keys || form->named;
    if (!is_map && !form->items) {
        return describe_field(form->value, definitions);
    }
    json_t *types = json_array();
    json_t *schema = json_object();
    if (is_map) {
        json_array_append_new(types, json_string("object"));
    }
    if (form->keys) {
        add_keys(schema, form, definitions);
    } else if (form->named) {
        json_object_set_new(schema, "additionalProperties",
                            describe_form(form->named, definitions));
    }
    if (form->items) {
        json_array_append_new(types, json_string("array"));
        json_object_set_new(schema, "items", describe_form(form->items, definitions));
    }
    if (form->value) {
        json_object_update_new(schema, json_pack("{s:{s:o}, s:o}", "if", "type", types, "else",
                                                 describe_field(form->value, definitions)));
    } else {
        json_array_append_new(types, json_string("null"));
        json_array_append_new(types, json_string("string"));
        json_object_update_new(schema,
                               json_pack("{s:o, s:s}", "type", types, "pattern", PARAMETER));
    }
    return schema;
}

static json_t *describe_form(const struct mq_form *form, json_t *definitions)
{
    if (form->name && json_object_get(definitions, form->name)) {
        return refer(form->name);
    }
    if (form->name) {
        json_object_set_new(definitions, form->name, json_true()); /* it may hold itself */
    }
    json_t *schema = describe_ways(form, definitions);
    if (form->or_list) {
        schema = json_pack("{s:{s:[s,s]}, s:{s:O}, s:o}", "if", "type", "array", "null", "then",
                           "items", schema, "else", schema);
    }
    return form->name ? define(form->name, schema, definitions) : schema;
}

json_t *mq_schema_new(bool of_lesson)
{
    json_t *definitions = json_object();
    json_t *schema =
        json_pack("{s:s, s:s, s:s}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
                  of_lesson ? "mqlab lesson" : "mqlab scenario", "type", "object");
    add_keys(schema, &mq_scenario_form, definitions);
    json_object_set_new(json_object_get(schema, "properties"), "lesson",
                        describe_form(&mq_lesson_form, definitions));
    if (of_lesson) {
        json_array_append_new(json_object_get(schema, "required"), json_string("lesson"));
    }
    json_object_set_new(schema, "definitions", definitions);
    return schema;
}
