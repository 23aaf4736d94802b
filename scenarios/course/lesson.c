#include "scenarios/course/lesson.h"

#include <ctype.h>

#include "broker/base/suggest.h"
#include "scenarios/engine/expect.h"
#include "scenarios/engine/load.h"

struct lesson_keys {
    const struct mq_node *title, *scene, *question, *choices, *answer, *because;
    struct change_keys {
        const struct mq_node *invitation, *setting, *expect, *because;
    } change;
};

static const struct mq_field change_fields[] = {
    {MQ_FIELD("try", NODE, struct change_keys, invitation), .form = &mq_text_form,
     .required = true},
    {MQ_FIELD("set", NODE, struct change_keys, setting), .form = &mq_text_form, .required = true},
    {MQ_FIELD("expect", NODE, struct change_keys, expect), .form = &mq_expect_form,
     .required = true},
    {MQ_FIELD("because", NODE, struct change_keys, because), .form = &mq_text_form,
     .required = true},
    {0},
};

static const struct mq_field lesson_fields[] = {
    {MQ_FIELD("title", NODE, struct lesson_keys, title), .form = &mq_text_form, .required = true},
    {MQ_FIELD("scene", NODE, struct lesson_keys, scene), .form = &mq_text_form, .required = true},
    {MQ_FIELD("question", NODE, struct lesson_keys, question), .form = &mq_text_form,
     .required = true},
    {MQ_FIELD("choices", NODE, struct lesson_keys, choices),
     .form = MQ_FORM(.items = &mq_text_form), .required = true},
    {MQ_FIELD("answer", NODE, struct lesson_keys, answer), .form = &mq_text_form, .required = true},
    {MQ_FIELD("because", NODE, struct lesson_keys, because), .form = &mq_text_form,
     .required = true},
    {MQ_FIELD("change", MAP, struct lesson_keys, change), .fields = change_fields,
     .required = true},
    {0},
};

const struct mq_form mq_lesson_form = {.keys = lesson_fields};

struct reading {
    struct mq_scenario *scenario;
    struct mq_error *error;
};

/* A blank line becomes `gap`, and any other line break a space. */
static const char *keep_lines(struct mq_scenario *scenario, struct mq_slice rest, const char *gap)
{
    struct mq_buffer text = {0};
    for (const char *joint = ""; rest.data;) {
        char *line = mq_slice_copy(mq_slice_trim(mq_slice_split(&rest, '\n')));
        mq_text_make_printable(line);
        mq_buffer_printf(&text, "%s%s", *line && text.size ? joint : "", line);
        joint = *line ? " " : gap;
        free(line);
    }
    char *kept = mq_document_keep(&scenario->document, mq_slice_copy(mq_buffer_slice(&text)));
    mq_buffer_fini(&text);
    return kept;
}

static bool read_text(struct reading reading, const struct mq_node *node, const char *key,
                      const char *gap, const char **text)
{
    if (node->kind != MQ_NODE_TEXT) {
        return MQ_NODE_FAIL(
            node, reading.error,
            "%s must be text; put it in quotes if it has a colon or starts with a bracket", key);
    }
    *text = keep_lines(reading.scenario, mq_slice_of(node->text), gap);
    return **text || MQ_NODE_FAIL(node, reading.error, "%s is empty", key);
}

/* Moves `rest` past the next {name} and returns the name, which is absent if there is none. Other
 * braces are text, and go to `before` with the rest of what was passed. */
static struct mq_slice take_label(struct mq_slice *rest, struct mq_buffer *before)
{
    for (; rest->size; *rest = mq_slice_from(*rest, 1)) {
        size_t end = 1;
        while (rest->data[0] == '{' && end < rest->size &&
               (isalnum((unsigned char)rest->data[end]) || rest->data[end] == '_')) {
            end++;
        }
        if (end > 1 && end < rest->size && rest->data[end] == '}') {
            struct mq_slice name = {rest->data + 1, end - 1};
            *rest = mq_slice_from(*rest, end + 1);
            return name;
        }
        mq_buffer_add_byte(before, rest->data[0]);
    }
    return (struct mq_slice){0};
}

static const struct mq_expect_plan *find_claim(const struct mq_scenario *scenario,
                                               struct mq_suggest *label)
{
    MQ_EACH(plan, scenario->expectations)
    {
        if (plan->label && mq_slice_equal(label->typed, mq_slice_of(plan->label))) {
            return plan;
        }
        if (plan->label) {
            mq_suggest_offer(label, plan->label);
        }
    }
    return NULL;
}

static bool read_because(struct reading reading, const struct mq_node *node, const char **because)
{
    struct mq_buffer skipped = {0};
    bool ok =
        read_text(reading, node, "because", "\n", because) &&
        (reading.scenario->expectations.count ||
         MQ_NODE_FAIL(node, reading.error, "nothing checks this; give its claims under 'expect'"));
    for (struct mq_slice rest = mq_slice_of(*because); ok && rest.size;) {
        struct mq_suggest label = {.typed = take_label(&rest, &skipped)};
        if (label.typed.data && !find_claim(reading.scenario, &label)) {
            mq_suggest_fail(&label, "figure", reading.error);
            ok = MQ_NODE_FAIL(node, reading.error, "%s ('as' names an expectation's figure)",
                              reading.error->message);
        }
    }
    mq_buffer_fini(&skipped);
    return ok;
}

static bool read_choices(struct reading reading, const struct lesson_keys *keys,
                         struct mq_lesson *lesson)
{
    size_t count = keys->choices->children.count;
    if (keys->choices->kind != MQ_NODE_LIST || count < 2 || count > MQ_CHOICES_MAX) {
        return MQ_NODE_FAIL(keys->choices, reading.error,
                            "choices must be a list of 2 to %d answers", MQ_CHOICES_MAX);
    }
    MQ_EACH(pair, keys->choices->children)
    {
        if (!read_text(reading, pair->value, "a choice", " ",
                       &lesson->choices[lesson->choice_count++])) {
            return false;
        }
    }
    return mq_lesson_choose(lesson, mq_slice_of(keys->answer->text), &lesson->answer,
                            reading.error) ||
           MQ_NODE_FAIL(keys->answer, reading.error, "%s", reading.error->message);
}

static const char *outline(struct mq_scenario *scenario)
{
    static const char *const hidden[] = {"name", "about", "seed", "params", "expect", "lesson"};
    struct mq_node *shown = mq_document_copy(&scenario->document, scenario->root);
    for (size_t i = 0; i < MQ_COUNT(hidden); i++) {
        mq_node_remove(shown, hidden[i]);
    }
    struct mq_buffer yaml = {0};
    mq_node_write(shown, &yaml);
    char *kept =
        mq_document_keep(&scenario->document, mq_slice_copy(mq_slice_trim(mq_buffer_slice(&yaml))));
    mq_buffer_fini(&yaml);
    return kept;
}

bool mq_lesson_read(struct mq_lesson *lesson, struct mq_scenario *scenario, struct mq_error *error)
{
    struct reading reading = {scenario, error};
    struct lesson_keys keys = {0};
    const struct mq_node *section = mq_node_get(scenario->root, "lesson");
    if (!section) {
        return MQ_NODE_FAIL(scenario->root, error,
                            "this scenario has no 'lesson' section; `mqlab run` plays it");
    }
    if (!mq_fields_read(section, lesson_fields, &keys, error)) {
        return false;
    }
    *lesson = (struct mq_lesson){.scenario = scenario,
                                 .outline = outline(scenario),
                                 .setting_node = keys.change.setting,
                                 .is_changed = mq_expect_change_made(scenario->root)};
    return read_text(reading, keys.title, "title", " ", &lesson->title) &&
           read_text(reading, keys.scene, "scene", "\n", &lesson->scene) &&
           read_text(reading, keys.question, "question", " ", &lesson->question) &&
           read_choices(reading, &keys, lesson) &&
           read_text(reading, keys.change.invitation, "try", " ", &lesson->invitation) &&
           (strchr(keys.change.setting->text, '=') ||
            MQ_NODE_FAIL(keys.change.setting, error,
                         "set takes NAME=VALUE, for one of the params")) &&
           read_text(reading, keys.change.setting, "set", " ", &lesson->setting) &&
           read_because(reading, lesson->is_changed ? keys.change.because : keys.because,
                        &lesson->because);
}

bool mq_lesson_choose(const struct mq_lesson *lesson, struct mq_slice typed, size_t *choice,
                      struct mq_error *error)
{
    struct mq_slice word = mq_slice_trim(typed);
    mq_slice_take(&word, MQ_SLICE("("));
    word.size -=
        word.size > 1 && (word.data[word.size - 1] == ')' || word.data[word.size - 1] == '.');
    uint64_t number = 0;
    if (word.size == 1 && isalpha((unsigned char)word.data[0])) {
        number = (uint64_t)tolower(word.data[0]) - 'a' + 1;
    } else if (!mq_slice_to_number(word, &number)) {
        number = 0;
    }
    *choice = number - 1;
    return *choice < lesson->choice_count ||
           MQ_FAIL(error, "the answer is a letter from a to %c, not '%.*s'",
                   (int)('a' + lesson->choice_count - 1), MQ_SHOW(typed));
}

char *mq_lesson_conclude(const struct mq_lesson *lesson, const struct mq_result *result)
{
    struct mq_buffer text = {0};
    for (struct mq_slice rest = mq_slice_of(lesson->because); rest.size;) {
        struct mq_suggest label = {.typed = take_label(&rest, &text)};
        const struct mq_expect_plan *plan =
            label.typed.data ? find_claim(lesson->scenario, &label) : NULL;
        if (plan) {
            mq_buffer_add_text(
                &text,
                mq_expect_show(plan, mq_expect_measure(lesson->scenario, plan, result)).text);
        }
    }
    char *conclusion = mq_slice_copy(mq_buffer_slice(&text));
    mq_buffer_fini(&text);
    return conclusion;
}

struct mq_slice mq_lesson_take_span(struct mq_slice *rest, enum mq_span *kind)
{
    char mark = rest->data[0];
    const char *end =
        rest->size > 2 && (mark == '`' || (mark == '*' && isalpha((unsigned char)rest->data[1])))
            ? memchr(rest->data + 2, mark, rest->size - 2)
            : NULL;
    if (end) {
        struct mq_slice inner = {rest->data + 1, (size_t)(end - rest->data - 1)};
        *kind = mark == '`' ? MQ_SPAN_CODE : MQ_SPAN_TERM;
        *rest = mq_slice_from(*rest, inner.size + 2);
        return inner;
    }
    /* A mark opens nothing in the middle of a word, as in a*b*c. */
    struct mq_slice plain = {rest->data, 1};
    while (plain.size < rest->size && (!strchr("`*", rest->data[plain.size]) ||
                                       isalnum((unsigned char)rest->data[plain.size - 1]))) {
        plain.size++;
    }
    *kind = MQ_SPAN_PLAIN;
    *rest = mq_slice_from(*rest, plain.size);
    return plain;
}
