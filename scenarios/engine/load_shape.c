/* A sender's `rate`, where that is a shape and not a number. */
#include <math.h>

#include "broker/base/units.h"
#include "scenarios/engine/load.h"

#define DAY_NS 86400e9

enum kind { RAMP, CURVE, STEPS, DAILY, SPIKES, REPLAY, KINDS };

struct shape_keys {
    const struct mq_node *kinds[KINDS], *from;
    double scale, peak, mean, speed;
    int64_t over_ns;
    bool repeats, is_shared;
};

struct spikes {
    const struct mq_node *base, *to;
    int64_t every_ns, for_ns, at_ns;
};

/* A rate, or a bare weight. */
static const struct mq_form level_form = {.value = MQ_SINGLE(FACTOR)};

static const struct mq_field spike_fields[] = {
    {MQ_FIELD("base", NODE, struct spikes, base), .form = &level_form},
    {MQ_FIELD("to", NODE, struct spikes, to), .form = &level_form, .required = true},
    {MQ_FIELD("every", DURATION, struct spikes, every_ns), .required = true, .least = 1e3},
    {MQ_FIELD("for", DURATION, struct spikes, for_ns), .required = true, .least = 1e3},
    {MQ_FIELD("at", DURATION, struct spikes, at_ns)},
    {0},
};

/* The kinds come first, in their order. */
static const struct mq_field shape_fields[] = {
    {MQ_FIELD("ramp", NODE, struct shape_keys, kinds[RAMP]),
     .form = MQ_FORM(.value = MQ_SINGLE(FACTOR), .items = &level_form)},
    {MQ_FIELD("curve", NODE, struct shape_keys, kinds[CURVE]),
     .form = MQ_FORM(.named = &level_form)},
    {MQ_FIELD("steps", NODE, struct shape_keys, kinds[STEPS]),
     .form = MQ_FORM(.named = &level_form)},
    {MQ_FIELD("daily", NODE, struct shape_keys, kinds[DAILY]),
     .form = MQ_FORM(.named = &level_form, .items = &level_form)},
    {MQ_FIELD("spikes", NODE, struct shape_keys, kinds[SPIKES]),
     .form = MQ_FORM(.keys = spike_fields)},
    {MQ_FIELD("replay", NODE, struct shape_keys, kinds[REPLAY]), .form = &mq_log_wishes_form},
    {MQ_FIELD("scale", FACTOR, struct shape_keys, scale), .most = 1e9},
    {MQ_FIELD("peak", RATE, struct shape_keys, peak), .most = 1e12},
    {MQ_FIELD("mean", RATE, struct shape_keys, mean), .most = 1e12},
    {MQ_FIELD("speed", FACTOR, struct shape_keys, speed), .most = 1e9},
    {MQ_FIELD("over", DURATION, struct shape_keys, over_ns), .least = 1e3},
    {MQ_FIELD("from", NODE, struct shape_keys, from), .form = &mq_text_form},
    {MQ_FIELD("repeat", FLAG, struct shape_keys, repeats)},
    {MQ_FIELD("shared", FLAG, struct shape_keys, is_shared)},
    {0},
};

const struct mq_form mq_rate_form = {
    .name = "rate", .value = MQ_SINGLE(RATE, .key = "rate"), .keys = shape_fields};

struct builder {
    struct mq_loader *loader;
    struct mq_shape *shape;
    bool has_rates;
    const struct mq_node *weight; /* a level without a unit, if there is one */
};

struct point {
    double at_ns, rate;
};

static void *keep(const struct builder *builder, void *memory)
{
    return mq_document_keep(&builder->loader->scenario->document, memory);
}

static void make_room(const struct builder *builder, size_t piece_count)
{
    builder->shape->pieces = keep(builder, mq_alloc(piece_count * sizeof(struct mq_piece)));
}

/* A rate, which may be 0, or a weight for `peak` or `mean` to turn into one. */
static bool read_level(struct builder *builder, const struct mq_node *node, struct mq_slice text,
                       double *level)
{
    struct mq_error *error = builder->loader->error;
    struct mq_error ignored;
    if (mq_units_parse(MQ_FACTOR, text, level, &ignored)) {
        builder->weight = *level > 0 ? node : builder->weight;
    } else if (mq_units_parse(MQ_RATE, text, level, error)) {
        builder->has_rates |= *level > 0;
    } else {
        mq_node_locate(node, error);
        return false;
    }
    return true;
}

/* A duration, or a time on the clock such as 9:30. */
static bool read_time(struct builder *builder, const struct mq_node *node, double *time_ns)
{
    struct mq_error *error = builder->loader->error;
    struct mq_slice rest = mq_slice_of(node->text);
    if (!strchr(node->text, ':')) {
        static const struct mq_field field = {.key = "a time", .type = MQ_FIELD_DURATION};
        int64_t whole_ns = 0;
        bool ok = mq_field_read(node, &field, &whole_ns, error);
        *time_ns = (double)whole_ns;
        return ok;
    }
    *time_ns = 0;
    for (int64_t unit_s = 3600; rest.data; unit_s /= 60) {
        uint64_t part = 0;
        if (!unit_s || !mq_slice_to_number(mq_slice_split(&rest, ':'), &part) ||
            part > (unit_s == 3600 ? 9999 : 59)) {
            return MQ_NODE_FAIL(node, error, "expected a time such as 17:30 or 90min, not '%s'",
                                node->text);
        }
        *time_ns += (double)part * (double)unit_s * 1e9;
    }
    return true;
}

static bool build_ramp(struct builder *builder, const struct mq_node *node, int64_t length_ns)
{
    struct mq_slice ends[2];
    double from = 0;
    double to = 0;
    if (!mq_range_split(node, ends)) {
        return MQ_NODE_FAIL(node, builder->loader->error,
                            "expected the first and the last rate, such as 0/s..500/s");
    }
    if (!read_level(builder, node, ends[0], &from) || !read_level(builder, node, ends[1], &to)) {
        return false;
    }
    make_room(builder, 1);
    mq_shape_add(builder->shape, 0, (double)length_ns, from, to);
    return true;
}

/* A day may also be a list, which is spread evenly over it. */
static bool read_points(struct builder *builder, const struct mq_node *node, enum kind kind,
                        struct point *points)
{
    struct mq_error *error = builder->loader->error;
    size_t count = node->children.count;
    if (count < 2 || (node->kind == MQ_NODE_LIST && kind != DAILY)) {
        return MQ_NODE_FAIL(node, error, "expected two or more times with their rates, such as %s",
                            kind == DAILY ? "{03:00: 5/s, 12:00: 80/s}" : "{0s: 10/s, 1min: 80/s}");
    }
    for (size_t i = 0; i < count; i++) {
        const struct mq_pair *pair = &node->children.items[i];
        points[i].at_ns = DAY_NS * (double)i / (double)count;
        if ((pair->key && !read_time(builder, pair->key, &points[i].at_ns)) ||
            !read_level(builder, pair->value, mq_slice_of(pair->value->text), &points[i].rate)) {
            return false;
        }
        const char *fault = i > 0 && points[i].at_ns <= points[i - 1].at_ns
                                ? "each time must be later than the one before it"
                            : kind == DAILY && points[i].at_ns > DAY_NS ? "a day ends at 24:00"
                            : kind != DAILY && points[0].at_ns > 0 ? "the first time must be 0s"
                                                                   : NULL;
        if (fault) {
            return MQ_NODE_FAIL(pair->key ? pair->key : node, error, "%s", fault);
        }
    }
    return true;
}

static bool build_from_points(struct builder *builder, const struct mq_node *node, enum kind kind)
{
    struct mq_shape *shape = builder->shape;
    size_t count = node->children.count;
    struct point *points = keep(builder, mq_alloc((count + 1) * sizeof *points));
    if (!read_points(builder, node, kind, points)) {
        return false;
    }
    make_room(builder, count + 1);
    struct point last = points[count - 1];
    if (kind == DAILY) {
        /* The line from the last point to the first runs through midnight. */
        double night_ns = fmax(DAY_NS - last.at_ns + points->at_ns, 1);
        double midnight = last.rate + (points->rate - last.rate) * (DAY_NS - last.at_ns) / night_ns;
        mq_shape_add(shape, 0, points->at_ns, midnight, points->rate);
        points[count++] = (struct point){DAY_NS, midnight};
    } else if (kind == STEPS) {
        points[count] = (struct point){2 * last.at_ns - points[count - 2].at_ns, last.rate};
        count++;
    }
    for (size_t i = 1; i < count; i++) {
        mq_shape_add(shape, points[i - 1].at_ns, points[i].at_ns, points[i - 1].rate,
                     points[kind == STEPS ? i - 1 : i].rate);
    }
    return true;
}

static bool build_spikes(struct builder *builder, const struct mq_node *node)
{
    struct spikes keys = {.at_ns = -1};
    struct mq_error *error = builder->loader->error;
    double base = 0;
    double top = 0;
    if (!mq_node_expect(node, MQ_NODE_MAP, "spikes", error) ||
        !mq_fields_read(node, spike_fields, &keys, error) ||
        (keys.base && !read_level(builder, keys.base, mq_slice_of(keys.base->text), &base)) ||
        !read_level(builder, keys.to, mq_slice_of(keys.to->text), &top)) {
        return false;
    }
    double start_ns = (double)(keys.at_ns < 0 ? (keys.every_ns - keys.for_ns) / 2 : keys.at_ns);
    double end_ns = start_ns + (double)keys.for_ns;
    if (keys.for_ns > keys.every_ns || end_ns > (double)keys.every_ns) {
        return MQ_NODE_FAIL(node, error, "a spike must end within the time that 'every' gives");
    }
    make_room(builder, 3);
    mq_shape_add(builder->shape, 0, start_ns, base, base);
    mq_shape_add(builder->shape, start_ns, end_ns, top, top);
    mq_shape_add(builder->shape, end_ns, (double)keys.every_ns, base, base);
    return true;
}

static bool read_log(struct builder *builder, const struct mq_node *node,
                     struct mq_log_wishes wishes)
{
    struct mq_error *error = builder->loader->error;
    struct mq_arrival_log log = {0};
    if (!mq_log_wishes_read(&wishes, node, error)) {
        return false;
    }
    wishes.path =
        mq_load_path_beside(builder->loader, builder->loader->scenario->root->source, wishes.path);
    bool ok = mq_arrival_log_read(&log, &wishes, error);
    if (ok) {
        mq_shape_from_log(builder->shape, &log);
        keep(builder, builder->shape->pieces);
        if (builder->shape->marks) {
            keep(builder, builder->shape->marks);
        }
    } else {
        mq_node_locate(node, error);
    }
    mq_arrival_log_fini(&log);
    return ok;
}

/* Through `defaults`, any number of senders may ask for one log. They share its pieces. */
static bool build_replay(struct builder *builder, const struct mq_node *node,
                         struct mq_log_wishes wishes)
{
    struct replay {
        struct mq_map_node in_map;
        struct mq_shape shape;
    };
    struct mq_buffer key = {0};
    mq_buffer_printf(&key, "%d%d", !wishes.columns[MQ_LOG_SIZE], !wishes.columns[MQ_LOG_GROUP]);
    mq_node_write(node, &key);
    struct replay *known =
        mq_map_obtain(&builder->loader->replays, mq_buffer_slice(&key), sizeof *known);
    mq_buffer_fini(&key);
    if (known->shape.pieces) {
        *builder->shape = known->shape;
        return true;
    }
    bool ok = read_log(builder, node, wishes);
    known->shape = *builder->shape;
    return ok;
}

static const char *fault_of(const struct builder *builder, const struct shape_keys *keys)
{
    const struct mq_shape *shape = builder->shape;
    if (mq_shape_total(shape) <= 0) {
        return "this sends nothing; some rate must be above zero";
    }
    if (keys->scale < 1e-9 || keys->speed < 1e-9) {
        return "'scale' and 'speed' must be above zero";
    }
    if (keys->peak > 0 && keys->mean > 0) {
        return "give 'peak' or 'mean', not both";
    }
    if (builder->weight && (builder->has_rates || keys->peak + keys->mean == 0)) {
        return "a rate needs a unit, as in 200/s; or give only weights, and 'peak' or 'mean'";
    }
    if (keys->peak > 0 && (shape->is_exact || isinf(mq_shape_peak(shape)))) {
        return "a log of single messages has no peak rate; use 'mean' or 'scale', or count them "
               "with replay: {interval: 1min}";
    }
    return shape->from_ns >= shape->length_ns ? "'from' lies beyond the end of the shape" : NULL;
}

static bool set_playing(struct builder *builder, const struct mq_node *node,
                        const struct shape_keys *keys)
{
    struct mq_shape *shape = builder->shape;
    if (keys->from && !read_time(builder, keys->from, &shape->from_ns)) {
        return false;
    }
    const char *fault = fault_of(builder, keys);
    if (fault) {
        return MQ_NODE_FAIL(node, builder->loader->error, "%s", fault);
    }
    double level = keys->peak > 0   ? keys->peak / mq_shape_peak(shape)
                   : keys->mean > 0 ? keys->mean * shape->length_ns / 1e9 / mq_shape_total(shape)
                                    : 1;
    double stretch = keys->over_ns ? (double)keys->over_ns / shape->length_ns : 1;
    shape->scale = keys->scale * level * stretch;
    shape->speed = keys->speed / stretch;
    shape->repeats = keys->repeats;
    shape->is_shared = keys->is_shared;
    return true;
}

bool mq_load_shape(struct mq_loader *loader, const struct mq_node *node,
                   struct mq_log_wishes wishes, struct mq_send_plan *plan)
{
    struct shape_keys keys = {
        .scale = 1,
        .speed = 1,
        .repeats = mq_node_get(node, "daily") || mq_node_get(node, "spikes"),
        .is_shared = mq_node_get(node, "replay"),
    };
    if (!mq_fields_read(node, shape_fields, &keys, loader->error)) {
        return false;
    }
    enum kind kind = RAMP;
    int given = 0;
    for (enum kind each = RAMP; each < KINDS; each++) {
        kind = keys.kinds[each] ? each : kind;
        given += keys.kinds[each] != NULL;
    }
    if (given != 1) {
        return MQ_NODE_FAIL(node, loader->error,
                            "expected a rate, or one of ramp, curve, steps, daily, spikes and "
                            "replay, such as {ramp: 0/s..500/s}");
    }
    int64_t ramp_ns = keys.over_ns ? keys.over_ns : MQ_MAX(plan->for_ns, 1);
    if (kind == RAMP && ramp_ns == MQ_NEVER) {
        return MQ_NODE_FAIL(node, loader->error,
                            "a ramp needs a length: add 'over' here, or 'for' beside 'rate'");
    }
    struct builder builder = {.loader = loader};
    const struct mq_node *body = keys.kinds[kind];
    plan->shape = builder.shape = keep(&builder, mq_alloc(sizeof *builder.shape));
    bool built = kind == RAMP     ? build_ramp(&builder, body, ramp_ns)
                 : kind == SPIKES ? build_spikes(&builder, body)
                 : kind == REPLAY ? build_replay(&builder, body, wishes)
                                  : build_from_points(&builder, body, kind);
    return built && set_playing(&builder, node, &keys);
}
