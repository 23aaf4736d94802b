#include "scenarios/engine/distribution.h"

#include <math.h>

#include "broker/base/units.h"

#define VALUE_MAX 1e17

const struct mq_form mq_range_form = {
    .name = "range", .value = MQ_SINGLE(DURATION), .items = MQ_FORM(.value = MQ_SINGLE(DURATION))};

/* These tables say durations; the reader of a size puts its own type in their place. */
static const struct mq_field normal_fields[] = {
    {MQ_FIELD("mean", DURATION, struct mq_distribution, first), .required = true, .least = 1},
    {MQ_FIELD("deviation", DURATION, struct mq_distribution, second), .required = true},
    {0},
};

static const struct mq_field pareto_fields[] = {
    {MQ_FIELD("mean", DURATION, struct mq_distribution, first), .required = true, .least = 1},
    {MQ_FIELD("shape", FACTOR, struct mq_distribution, tail_index), .required = true},
    {0},
};

static const struct mq_field weight_field = {.key = "weight", .type = MQ_FIELD_FACTOR};
static const struct mq_form amount_form = {.value = MQ_SINGLE(DURATION)};

static const struct mq_field kind_fields[] = {
    [MQ_FIXED] = {.key = "fixed", .type = MQ_FIELD_DURATION},
    [MQ_EXPONENTIAL] = {.key = "exponential", .type = MQ_FIELD_DURATION},
    [MQ_UNIFORM] = {.key = "uniform", .type = MQ_FIELD_NODE, .form = &mq_range_form},
    [MQ_NORMAL] = {.key = "normal", .type = MQ_FIELD_MAP, .fields = normal_fields},
    [MQ_LOGNORMAL] = {.key = "lognormal", .type = MQ_FIELD_MAP, .fields = normal_fields},
    [MQ_PARETO] = {.key = "pareto", .type = MQ_FIELD_MAP, .fields = pareto_fields},
    [MQ_CHOICE] = {.key = "choice",
                   .type = MQ_FIELD_NODE,
                   .form =
                       MQ_FORM(.items = &amount_form, .named = MQ_FORM(.value = &weight_field))},
    {.key = "at_most", .type = MQ_FIELD_DURATION},
    {0},
};

const struct mq_form mq_distribution_form = {.name = "distribution",
                                             .value = MQ_SINGLE(DURATION),
                                             .items = &amount_form,
                                             .keys = kind_fields};

bool mq_range_split(const struct mq_node *node, struct mq_slice ends[2])
{
    const char *dots = strstr(node->text, "..");
    bool is_pair = node->kind == MQ_NODE_LIST && node->children.count == 2;
    if (is_pair) {
        ends[0] = mq_slice_of(mq_node_at(node, 0)->text);
        ends[1] = mq_slice_of(mq_node_at(node, 1)->text);
    } else if (dots) {
        ends[0] = (struct mq_slice){node->text, (size_t)(dots - node->text)};
        ends[1] = mq_slice_of(dots + 2);
    }
    return is_pair || dots;
}

static bool read_range(const struct mq_node *node, enum mq_quantity quantity, int64_t *from,
                       int64_t *to, struct mq_error *error)
{
    struct mq_slice ends[2];
    if (!mq_range_split(node, ends)) {
        return MQ_NODE_FAIL(node, error, "expected a range of %s",
                            quantity == MQ_SIZE ? "sizes, such as 100B..2KiB"
                                                : "times, such as 1s..5s");
    }
    double low = 0;
    double high = 0;
    if (!mq_units_parse(quantity, ends[0], &low, error) ||
        !mq_units_parse(quantity, ends[1], &high, error)) {
        mq_node_locate(node, error);
        return false;
    }
    *from = llround(low);
    *to = llround(high);
    return low <= high || MQ_NODE_FAIL(node, error, "the range ends before it starts");
}

bool mq_range_read(const struct mq_node *node, int64_t *low_ns, int64_t *high_ns,
                   struct mq_error *error)
{
    return read_range(node, MQ_DURATION, low_ns, high_ns, error);
}

/* A list of values that are equally likely, or a map from values to their weights. */
static bool read_choices(struct mq_distribution *distribution, const struct mq_node *node,
                         const struct mq_field *field, struct mq_document *document,
                         struct mq_error *error)
{
    struct mq_choice *choice =
        mq_document_keep(document, mq_alloc((node->children.count + 1) * sizeof *choice));
    double total = 0;
    distribution->choices = choice;
    distribution->choice_count = node->children.count;
    MQ_EACH(pair, node->children)
    {
        double weight = 1;
        if (!mq_field_read(pair->key ? pair->key : pair->value, field, &choice->value, error) ||
            (pair->key && !mq_field_read(pair->value, &weight_field, &weight, error))) {
            return false;
        }
        total += weight;
        choice++->weight_through = total;
    }
    return total > 0 || MQ_NODE_FAIL(node, error,
                                     "there is nothing to choose from; list some values, or give "
                                     "each a weight above zero");
}

static bool read_moments(struct mq_distribution *distribution, const struct mq_node *node,
                         const struct mq_field *field, struct mq_error *error)
{
    bool is_pareto = distribution->kind == MQ_PARETO;
    struct mq_field fields[MQ_COUNT(normal_fields)];
    memcpy(fields, kind_fields[distribution->kind].fields, sizeof fields);
    fields[0].type = field->type;
    fields[0].most = field->most;
    fields[1].type = is_pareto ? fields[1].type : field->type;
    if (node->kind != MQ_NODE_MAP) {
        bool is_size = field->type == MQ_FIELD_SIZE;
        return MQ_NODE_FAIL(node, error, "expected {mean: %s, %s}", is_size ? "2KiB" : "2ms",
                            is_pareto ? "shape: 1.5"
                            : is_size ? "deviation: 1KiB"
                                      : "deviation: 1ms");
    }
    return mq_fields_read(node, fields, distribution, error) &&
           (!is_pareto || distribution->tail_index > 1 ||
            MQ_NODE_FAIL(node, error, "'shape' must be above 1, or there is no mean"));
}

/* Takes the kind and `at_most` from the map, and leaves `*node` at what describes that kind. */
static bool read_kind(struct mq_distribution *distribution, const struct mq_node **node,
                      const struct mq_field *field, struct mq_error *error)
{
    const char *kinds[MQ_CHOICE + 2] = {0};
    for (size_t i = 0; i <= MQ_CHOICE; i++) {
        kinds[i] = kind_fields[i].key;
    }
    const struct mq_node *cap = mq_node_get(*node, "at_most");
    if ((*node)->children.count != (cap ? 2 : 1)) {
        bool is_size = field->type == MQ_FIELD_SIZE;
        return MQ_NODE_FAIL(*node, error,
                            "expected a %s, or one distribution such as {exponential: %s}",
                            is_size ? "size" : "time", is_size ? "2KiB" : "2ms");
    }
    const struct mq_pair *pair = (*node)->children.items;
    pair += strcmp(pair->key->text, "at_most") == 0;
    int kind = mq_node_choose(pair->key, kinds, "distribution", error);
    if (kind < 0) {
        return false;
    }
    distribution->kind = (enum mq_distribution_kind)kind;
    *node = pair->value;
    return !cap || mq_field_read(cap, field, &distribution->most, error);
}

static int64_t bounded(const struct mq_distribution *distribution, double value)
{
    return llround(fmax(fmin(value, (double)distribution->most), (double)distribution->least));
}

bool mq_distribution_read(struct mq_distribution *distribution, const struct mq_node *node,
                          const struct mq_field *field, int64_t least, struct mq_document *document,
                          struct mq_error *error)
{
    *distribution = (struct mq_distribution){
        .kind = node->kind == MQ_NODE_LIST ? MQ_CHOICE : MQ_FIXED,
        .least = least,
        .most = (int64_t)(field->most != 0 ? field->most : VALUE_MAX),
    };
    if (node->kind == MQ_NODE_MAP && !read_kind(distribution, &node, field, error)) {
        return false;
    }
    distribution->most = MQ_MAX(distribution->most, least);
    switch (distribution->kind) {
    case MQ_FIXED:
    case MQ_EXPONENTIAL:
        break;
    case MQ_UNIFORM:
        return read_range(node, field->type == MQ_FIELD_SIZE ? MQ_SIZE : MQ_DURATION,
                          &distribution->first, &distribution->second, error);
    case MQ_CHOICE:
        return read_choices(distribution, node, field, document, error);
    default:
        return read_moments(distribution, node, field, error);
    }
    bool ok = mq_field_read(node, field, &distribution->first, error);
    if (distribution->kind == MQ_FIXED) {
        distribution->first = bounded(distribution, (double)distribution->first);
    }
    return ok;
}

static double log_variance(double mean, double deviation)
{
    return log1p(deviation * deviation / (mean * mean));
}

static double pareto_least(const struct mq_distribution *distribution)
{
    return (double)distribution->first * (1 - 1 / distribution->tail_index);
}

static int64_t choose(const struct mq_distribution *distribution, double share)
{
    size_t low = 0;
    size_t high = distribution->choice_count - 1;
    double weight = share * distribution->choices[high].weight_through;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (distribution->choices[middle].weight_through > weight) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return distribution->choices[low].value;
}

int64_t mq_distribution_draw(const struct mq_distribution *distribution, struct mq_random *random)
{
    double first = (double)distribution->first;
    double second = (double)distribution->second;
    double value = 0;
    switch (distribution->kind) {
    case MQ_FIXED:
        return distribution->first;
    case MQ_EXPONENTIAL:
        value = mq_random_exponential(random, first);
        break;
    case MQ_UNIFORM:
        value = first + (second - first) * mq_random_unit(random);
        break;
    case MQ_NORMAL:
        value = first + second * mq_random_normal(random);
        break;
    case MQ_LOGNORMAL: {
        double variance = log_variance(first, second);
        value = first * exp(sqrt(variance) * mq_random_normal(random) - variance / 2);
        break;
    }
    case MQ_PARETO:
        value = pareto_least(distribution) *
                exp(mq_random_exponential(random, 1 / distribution->tail_index));
        break;
    case MQ_CHOICE:
        value = (double)choose(distribution, mq_random_unit(random));
        break;
    }
    return bounded(distribution, value);
}

static double normal_tail(double z)
{
    return erfc(z / M_SQRT2) / 2;
}

static double choices_excess(const struct mq_distribution *distribution, double bound)
{
    double sum = 0;
    double before = 0;
    for (size_t i = 0; i < distribution->choice_count; i++) {
        const struct mq_choice *choice = &distribution->choices[i];
        sum += fmax((double)choice->value - bound, 0) * (choice->weight_through - before);
        before = choice->weight_through;
    }
    return sum / before;
}

/* The mean of max(X - bound, 0), for an X that is not yet bounded. */
static double excess(const struct mq_distribution *distribution, double bound)
{
    double first = (double)distribution->first;
    double second = (double)distribution->second;
    enum mq_distribution_kind kind = distribution->kind;
    if (kind == MQ_CHOICE) {
        return choices_excess(distribution, bound);
    }
    if (kind == MQ_EXPONENTIAL && first > 0) {
        return first * exp(-bound / first);
    }
    if (kind == MQ_UNIFORM) {
        return bound <= first    ? (first + second) / 2 - bound
               : bound >= second ? 0
                                 : (second - bound) * (second - bound) / (second - first) / 2;
    }
    if (kind == MQ_NORMAL && second > 0) {
        double z = (bound - first) / second;
        return second * (exp(-z * z / 2) / sqrt(2 * M_PI) - z * normal_tail(z));
    }
    if (kind == MQ_LOGNORMAL && second > 0 && bound > 0) {
        double sigma = sqrt(log_variance(first, second));
        double z = log(bound / first) / sigma + sigma / 2;
        return first * normal_tail(z - sigma) - bound * normal_tail(z);
    }
    if (kind == MQ_PARETO && bound > pareto_least(distribution)) {
        return bound * pow(pareto_least(distribution) / bound, distribution->tail_index) /
               (distribution->tail_index - 1);
    }
    return fmax(first - bound, 0);
}

double mq_distribution_mean(const struct mq_distribution *distribution)
{
    double least = (double)distribution->least;
    return distribution->kind == MQ_FIXED ? (double)distribution->first
                                          : least + excess(distribution, least) -
                                                excess(distribution, (double)distribution->most);
}
