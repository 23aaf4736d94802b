/* Random selectors, whose truth is worked out as they are written, by the rules of JMS 1.1 (3.8.1)
 * and with no more brackets than precedence needs. */
#include <fnmatch.h>
#include <math.h>

#include "broker/selector/selector.h"
#include "tests/unit/chance.h"
#include "tests/unit/test.h"

/* In this order AND is the lesser, OR the greater, and NOT the mirror image. */
enum truth { NO, UNKNOWN, YES };

struct number {
    bool is_known, is_whole;
    double value; /* small enough to be exact if it is whole */
};

struct model {
    struct chance *chance;
    struct mq_buffer text, properties;
};

static size_t below(struct model *model, size_t bound)
{
    return chance_below(model->chance, bound);
}

static void say(struct model *model, const char *text)
{
    mq_buffer_add_text(&model->text, text);
}

static enum truth truth_of(bool is_known, bool holds)
{
    return !is_known ? UNKNOWN : holds ? YES : NO;
}

/* Writes the name of a new property, and says whether the message has it. */
static bool say_name(struct model *model, struct mq_value value)
{
    char *name = mq_format("p%zu", model->text.size);
    bool is_set = below(model, 4);
    if (is_set) {
        mq_properties_add(&model->properties, mq_slice_of(name), value);
    }
    say(model, name);
    free(name);
    return is_set;
}

static struct number say_factor(struct model *model)
{
    bool is_whole = below(model, 3);
    double size = is_whole ? (double)below(model, 4) : 0.5 * (double)below(model, 7);
    struct number number = {true, is_whole, size};
    if (below(model, 2)) {
        mq_buffer_printf(&model->text, is_whole ? "%.0f" : "%.1f", size);
    } else {
        number.value = below(model, 3) ? size : 0 - size;
        number.is_known =
            say_name(model, is_whole ? (struct mq_value){MQ_TYPE_BYTE + below(model, 4),
                                                         .integer = (int64_t)number.value}
                                     : (struct mq_value){MQ_TYPE_DOUBLE, .real = number.value});
    }
    return number;
}

static struct number calculate(struct number a, char sign, struct number b)
{
    struct number result = {a.is_known && b.is_known, a.is_whole && b.is_whole, 0};
    result.value = sign == '+'   ? a.value + b.value
                   : sign == '-' ? a.value - b.value
                   : sign == '*' ? a.value * b.value
                   : sign == '/' ? a.value / b.value
                                 : fmod(a.value, b.value);
    if (result.is_whole) {
        result.is_known &= isfinite(result.value);
        result.value = result.is_known ? (double)(int64_t)result.value : 0;
    }
    return result;
}

/* A sum of products; a factor may be a sum in brackets. */
static struct number say_number(struct model *model, bool is_sum, int depth)
{
    const char *signs = is_sum ? "+-" : "*/%";
    struct number result = {0};
    for (char sign = 0;;) {
        bool nests = !is_sum && depth && below(model, 8) == 0;
        say(model, nests ? "(" : "");
        struct number next =
            is_sum || nests ? say_number(model, nests, depth - nests) : say_factor(model);
        say(model, nests ? ")" : "");
        result = sign ? calculate(result, sign, next) : next;
        if (below(model, 4)) {
            return result;
        }
        sign = signs[below(model, strlen(signs))];
        mq_buffer_printf(&model->text, " %c ", sign);
    }
}

static enum truth say_comparison(struct model *model)
{
    static const char *const signs[] = {" = ", " <> ", " < ", " <= ", " > ", " >= "};
    struct number a = say_number(model, true, 1);
    size_t sign = below(model, MQ_COUNT(signs));
    say(model, signs[sign]);
    struct number b = say_number(model, true, 1);
    const bool holds[] = {(a.value == b.value), (a.value != b.value), (a.value < b.value),
                          (a.value <= b.value), (a.value > b.value),  (a.value >= b.value)};
    return truth_of(a.is_known && b.is_known, holds[sign]);
}

static enum truth say_between(struct model *model, bool negated)
{
    struct number x = say_number(model, true, 1);
    say(model, negated ? " NOT BETWEEN " : " between ");
    struct number low = say_number(model, true, 0);
    say(model, " AND ");
    struct number high = say_number(model, true, 0);
    enum truth left =
        truth_of(x.is_known && low.is_known, negated ? x.value < low.value : x.value >= low.value);
    enum truth right = truth_of(x.is_known && high.is_known,
                                negated ? x.value > high.value : x.value <= high.value);
    return negated ? MQ_MAX(left, right) : MQ_MIN(left, right);
}

/* Spells up to five of the letters, each in two ways. The first is for the selector. */
static void spell(struct model *model, const char *const letters[][2], size_t count,
                  struct mq_buffer spellings[2])
{
    for (size_t left = below(model, 6); left > 0; left--) {
        const char *const *letter = letters[below(model, count)];
        mq_buffer_add_text(&spellings[0], letter[0]);
        mq_buffer_add_text(&spellings[1], letter[1]);
    }
}

/* The C library's patterns judge LIKE. They see one byte for each character. */
static enum truth say_like(struct model *model, bool negated)
{
    static const char *const texts[][2] = {
        {"a", "a"}, {"a", "a"}, {"\u00e9", "e"}, {"%", "%"}, {"'", "'"}};
    static const char *const patterns[][2] = {{"a", "a"}, {"\u00e9", "e"}, {"!%", "%"}, {"''", "'"},
                                              {"_", "?"}, {"%", "*"},      {"%", "*"}};
    struct mq_buffer text[2] = {0};
    struct mq_buffer pattern[2] = {0};
    spell(model, texts, MQ_COUNT(texts), text);
    spell(model, patterns, MQ_COUNT(patterns), pattern);
    bool is_set = say_name(model, mq_value_text(mq_buffer_slice(text)));
    mq_buffer_printf(&model->text, " %sLIKE '%s' ESCAPE '!'", negated ? "NOT " : "",
                     mq_buffer_text(pattern));
    bool matches = fnmatch(mq_buffer_text(&pattern[1]), mq_buffer_text(&text[1]), 0) == 0;
    for (int i = 0; i < 2; i++) {
        mq_buffer_fini(&text[i]);
        mq_buffer_fini(&pattern[i]);
    }
    return truth_of(is_set, matches != negated);
}

static enum truth say_chain(struct model *model, bool is_or, int depth);

static enum truth say_condition(struct model *model, int depth)
{
    bool negated = below(model, 2);
    bool coin = below(model, 2);
    struct mq_value word = mq_value_text(mq_slice_of(coin ? "a" : "A"));
    enum truth truth = UNKNOWN;
    switch (below(model, depth ? 10 : 8)) {
    case 0:
        return say_comparison(model);
    case 1:
        return say_between(model, negated);
    case 2:
        return say_like(model, negated);
    case 3:
        return truth_of(say_name(model, mq_value_boolean(coin)), coin);
    case 4:
        truth = truth_of(true, say_name(model, word) == negated);
        say(model, negated ? " IS NOT NULL" : " is null");
        return truth;
    case 5:
        truth = truth_of(say_name(model, word), coin != negated);
        say(model, negated ? " NOT IN ('a', 'b')" : " in ('b','a')");
        return truth;
    case 6:
        truth = truth_of(say_name(model, word), false); /* unlike types are neither equal nor not */
        say(model, negated ? " <> 1" : " = TRUE");
        return truth;
    case 7:
        say(model, "NOT ");
        return YES - say_condition(model, depth);
    default:
        say(model, "(");
        truth = say_chain(model, true, depth - 1);
        say(model, ")");
        return truth;
    }
}

/* An OR of ANDs of conditions. */
static enum truth say_chain(struct model *model, bool is_or, int depth)
{
    for (enum truth truth = is_or ? NO : YES;; say(model, is_or ? " OR " : " and ")) {
        enum truth next = is_or ? say_chain(model, false, depth) : say_condition(model, depth);
        truth = is_or ? MQ_MAX(truth, next) : MQ_MIN(truth, next);
        if (below(model, 3)) {
            return truth;
        }
    }
}

static struct mq_value look_up(void *properties, struct mq_slice name)
{
    return mq_properties_find(mq_buffer_slice(properties), name);
}

static bool selects(struct model *model, const char *before, const char *after)
{
    struct mq_error error;
    char *text = mq_format("%s%s%s", before, mq_buffer_text(&model->text), after);
    struct mq_selector *selector = mq_selector_new(mq_slice_of(text), false, &error);
    CHECK_CASE(selector, text);
    bool matches = selector && mq_selector_matches(selector, look_up, &model->properties);
    mq_selector_free(selector);
    free(text);
    return matches;
}

TEST(random_selectors_agree_with_a_model_of_three_valued_logic)
{
    size_t counts[YES + 1] = {0};
    EACH_CHANCE(chance, 5000)
    {
        struct model model = {.chance = &chance};
        enum truth truth = say_chain(&model, true, 2);
        counts[truth]++;
        bool agrees = selects(&model, "", "") == (truth == YES) &&
                      selects(&model, "NOT (", ")") == (truth == NO);
        CHECK_CASE(agrees, mq_buffer_text(&model.text));
        mq_buffer_fini(&model.text);
        mq_buffer_fini(&model.properties);
    }
    CHECK(counts[NO] > 500 && counts[UNKNOWN] > 500 && counts[YES] > 500);
}
