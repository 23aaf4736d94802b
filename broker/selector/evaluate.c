/* SQL's three-valued logic, with MQ_TYPE_NULL as "unknown". */
#include <errno.h>
#include <math.h>

#include "broker/selector/tree.h"

struct scope {
    mq_selector_lookup *lookup;
    void *context;
    bool convert_text;
};

static const struct mq_value unknown = {.type = MQ_TYPE_NULL};

static bool is_number(struct mq_value value)
{
    return value.type >= MQ_TYPE_BYTE && value.type <= MQ_TYPE_DOUBLE;
}

static double real_of(struct mq_value value)
{
    return mq_value_is_whole(value) ? (double)value.integer : value.real;
}

/* Text that spells a number or a boolean becomes it, if the selector converts. */
static struct mq_value converted(const struct scope *scope, struct mq_value value)
{
    char digits[64] = {0};
    if (!scope->convert_text || value.type != MQ_TYPE_STRING || value.text.size == 0 ||
        value.text.size >= sizeof digits) {
        return value;
    }
    bool truth = mq_slice_equal_ignoring_case(value.text, "true");
    if (truth || mq_slice_equal_ignoring_case(value.text, "false")) {
        return mq_value_boolean(truth);
    }
    memcpy(digits, value.text.data, value.text.size);
    if (strspn(digits, "0123456789+-.eE") != value.text.size) {
        return value;
    }
    char *end = NULL;
    errno = 0;
    int64_t integer = strtoll(digits, &end, 10);
    if (*end == '\0' && errno == 0) {
        return mq_value_long(integer);
    }
    double real = strtod(digits, &end);
    return *end == '\0' ? (struct mq_value){MQ_TYPE_DOUBLE, .real = real} : value;
}

static struct mq_value calculate_reals(enum mq_operator op, double a, double b)
{
    double real = op == MQ_OP_ADD        ? a + b
                  : op == MQ_OP_SUBTRACT ? a - b
                  : op == MQ_OP_MULTIPLY ? a * b
                  : op == MQ_OP_DIVIDE   ? a / b
                                         : fmod(a, b);
    return (struct mq_value){MQ_TYPE_DOUBLE, .real = real};
}

/* Integers wrap as Java's longs do, hence the unsigned arithmetic. */
static struct mq_value calculate(enum mq_operator op, struct mq_value a, struct mq_value b)
{
    if (!is_number(a) || !is_number(b)) {
        return unknown;
    }
    if (!mq_value_is_whole(a) || !mq_value_is_whole(b)) {
        return calculate_reals(op, real_of(a), real_of(b));
    }
    uint64_t left = (uint64_t)a.integer;
    uint64_t right = (uint64_t)b.integer;
    if (op <= MQ_OP_MULTIPLY) {
        return mq_value_long((int64_t)(op == MQ_OP_ADD        ? left + right
                                       : op == MQ_OP_SUBTRACT ? left - right
                                                              : left * right));
    }
    if (b.integer == 0) {
        return unknown;
    }
    if (b.integer == -1) {
        return mq_value_long(op == MQ_OP_DIVIDE ? (int64_t)(0 - left) : 0);
    }
    return mq_value_long(op == MQ_OP_DIVIDE ? a.integer / b.integer : a.integer % b.integer);
}

static bool order_satisfies(enum mq_operator op, int order)
{
    return order < 0   ? op == MQ_OP_NOT_EQUAL || op == MQ_OP_LESS || op == MQ_OP_LESS_EQUAL
           : order > 0 ? op == MQ_OP_NOT_EQUAL || op == MQ_OP_GREATER || op == MQ_OP_GREATER_EQUAL
                       : op == MQ_OP_EQUAL || op == MQ_OP_LESS_EQUAL || op == MQ_OP_GREATER_EQUAL;
}

static struct mq_value compare(const struct scope *scope, enum mq_operator op, struct mq_value a,
                               struct mq_value b)
{
    if (a.type == MQ_TYPE_NULL || b.type == MQ_TYPE_NULL) {
        return unknown;
    }
    bool equality = op <= MQ_OP_NOT_EQUAL;
    if (equality && a.type == MQ_TYPE_STRING && b.type == MQ_TYPE_STRING) {
        return mq_value_boolean(order_satisfies(op, !mq_slice_equal(a.text, b.text)));
    }
    a = converted(scope, a);
    b = converted(scope, b);
    if ((mq_value_is_whole(a) && mq_value_is_whole(b)) ||
        (equality && a.type == MQ_TYPE_BOOLEAN && b.type == MQ_TYPE_BOOLEAN)) {
        return mq_value_boolean(order_satisfies(op, MQ_COMPARE(a.integer, b.integer)));
    }
    if (!is_number(a) || !is_number(b)) {
        return mq_value_boolean(false); /* JMS: comparing unlike types is false */
    }
    if (isnan(real_of(a)) || isnan(real_of(b))) {
        return mq_value_boolean(op == MQ_OP_NOT_EQUAL);
    }
    return mq_value_boolean(order_satisfies(op, MQ_COMPARE(real_of(a), real_of(b))));
}

/* `decisive` is true for OR and false for AND. */
static struct mq_value join(bool decisive, struct mq_value a, struct mq_value b)
{
    if ((a.type == MQ_TYPE_BOOLEAN && a.integer == decisive) ||
        (b.type == MQ_TYPE_BOOLEAN && b.integer == decisive)) {
        return mq_value_boolean(decisive);
    }
    return a.type == MQ_TYPE_BOOLEAN && b.type == MQ_TYPE_BOOLEAN ? a : unknown;
}

static size_t after_character(struct mq_slice text, size_t at)
{
    do {
        at++;
    } while (at < text.size && (text.data[at] & 0xc0) == 0x80);
    return at;
}

/* The first place from `at` on where the plain bytes that start the pattern can match, or the end.
 */
static size_t seek(struct mq_slice text, size_t at, struct mq_slice pattern)
{
    size_t run = 0;
    while (run < pattern.size && pattern.data[run] != MQ_LIKE_ANY &&
           pattern.data[run] != MQ_LIKE_ONE) {
        run++;
    }
    if (run == pattern.size && run <= text.size) {
        at = MQ_MAX(at, text.size - run); /* they must end the text */
    }
    const char *found = memmem(text.data + at, text.size - at, pattern.data, run);
    return found ? (size_t)(found - text.data) : text.size;
}

/* Only the latest % is ever retried, and only for a _ behind it. So the cost is linear without
 * those, and with them at most the product of the two lengths. */
static bool is_like(struct mq_slice text, struct mq_slice pattern)
{
    size_t at = 0;
    size_t next = 0;
    size_t retry_at = 0;
    size_t retry_next = 0;
    while (at < text.size) {
        bool more = next < pattern.size;
        if (more && pattern.data[next] == MQ_LIKE_ANY) {
            retry_next = ++next;
            at = retry_at = seek(text, at, mq_slice_from(pattern, next));
        } else if (more && pattern.data[next] == MQ_LIKE_ONE) {
            at = after_character(text, at);
            next++;
        } else if (more && pattern.data[next] == text.data[at]) {
            at++;
            next++;
        } else if (retry_next) {
            next = retry_next;
            at = retry_at =
                seek(text, after_character(text, retry_at), mq_slice_from(pattern, next));
        } else {
            return false;
        }
    }
    while (next < pattern.size && pattern.data[next] == MQ_LIKE_ANY) {
        next++;
    }
    return next == pattern.size;
}

static struct mq_value test_text(const struct mq_term *term, struct mq_value subject)
{
    if (subject.type != MQ_TYPE_STRING) {
        return subject.type == MQ_TYPE_NULL ? unknown : mq_value_boolean(false);
    }
    if (term->op == MQ_OP_LIKE) {
        return mq_value_boolean(is_like(subject.text, term->value.text));
    }
    const struct mq_term *choice = term->operands->next;
    while (choice && !mq_slice_equal(choice->value.text, subject.text)) {
        choice = choice->next;
    }
    return mq_value_boolean(choice != NULL);
}

static struct mq_value evaluate(const struct scope *scope, const struct mq_term *term);

static struct mq_value evaluate_chain(const struct scope *scope, const struct mq_term *term)
{
    bool decisive = term->op == MQ_OP_OR;
    struct mq_value result = mq_value_boolean(!decisive);
    for (const struct mq_term *operand = term->operands; operand; operand = operand->next) {
        result = join(decisive, result, converted(scope, evaluate(scope, operand)));
        if (result.type == MQ_TYPE_BOOLEAN && result.integer == decisive) {
            break;
        }
    }
    return result;
}

static struct mq_value evaluate(const struct scope *scope, const struct mq_term *term)
{
    enum mq_operator op = term->op;
    if (op == MQ_OP_LITERAL) {
        return term->value;
    }
    if (op == MQ_OP_NAME) {
        return scope->lookup(scope->context, term->value.text);
    }
    if (op == MQ_OP_AND || op == MQ_OP_OR) {
        return evaluate_chain(scope, term);
    }
    struct mq_value first = evaluate(scope, term->operands);
    const struct mq_term *second = term->operands->next;
    switch (op) {
    case MQ_OP_NEGATE:
        return calculate(MQ_OP_SUBTRACT, mq_value_long(0), converted(scope, first));
    case MQ_OP_NOT:
        first = converted(scope, first);
        return first.type == MQ_TYPE_BOOLEAN ? mq_value_boolean(!first.integer) : unknown;
    case MQ_OP_IS_NULL:
        return mq_value_boolean(first.type == MQ_TYPE_NULL);
    case MQ_OP_IN:
    case MQ_OP_LIKE:
        return test_text(term, first);
    case MQ_OP_BETWEEN:
        return join(false, compare(scope, MQ_OP_GREATER_EQUAL, first, evaluate(scope, second)),
                    compare(scope, MQ_OP_LESS_EQUAL, first, evaluate(scope, second->next)));
    case MQ_OP_NOT_BETWEEN:
        return join(true, compare(scope, MQ_OP_LESS, first, evaluate(scope, second)),
                    compare(scope, MQ_OP_GREATER, first, evaluate(scope, second->next)));
    default:
        return op < MQ_OP_EQUAL ? calculate(op, converted(scope, first),
                                            converted(scope, evaluate(scope, second)))
                                : compare(scope, op, first, evaluate(scope, second));
    }
}

bool mq_selector_is_equality(const struct mq_selector *selector, struct mq_slice *name,
                             struct mq_slice *text)
{
    if (selector->root->op != MQ_OP_EQUAL) {
        return false;
    }
    const struct mq_term *left = selector->root->operands;
    const struct mq_term *named = left->op == MQ_OP_NAME ? left : left->next;
    const struct mq_term *literal = named == left ? left->next : left;
    *name = named->value.text;
    *text = literal->value.text;
    return named->op == MQ_OP_NAME && literal->op == MQ_OP_LITERAL &&
           literal->value.type == MQ_TYPE_STRING;
}

bool mq_selector_matches(const struct mq_selector *selector, mq_selector_lookup *lookup,
                         void *context)
{
    struct scope scope = {lookup, context, selector->convert_text};
    struct mq_value result = converted(&scope, evaluate(&scope, selector->root));
    return result.type == MQ_TYPE_BOOLEAN && result.integer;
}
