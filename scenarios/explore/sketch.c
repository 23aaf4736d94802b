#include "scenarios/explore/sketch.h"

#include <math.h>

/* Many rounds of a shape that repeats would average out within a step. */
enum { STEPS = 32, ROUNDS_MAX = 2, SIZES = 16 };

static struct mq_node *replace(struct mq_document *document, struct mq_node *map, const char *key,
                               enum mq_node_kind kind)
{
    mq_node_remove(map, key);
    return mq_document_obtain(document, map, key, kind);
}

static void sketch_rate(struct mq_document *document, struct mq_node *node,
                        const struct mq_send_plan *plan, double count, double span_ns)
{
    const struct mq_shape *shape = plan->shape;
    double window_ns = fmin(mq_send_plan_expected_ns(plan),
                            shape->repeats ? ROUNDS_MAX * mq_shape_duration_ns(shape) : INFINITY);
    double total = mq_shape_count_by(shape, window_ns);
    double step_us = fmax(round(span_ns / STEPS / 1e3), 1);
    struct mq_node *rate = replace(document, node, "rate", MQ_NODE_MAP);
    struct mq_node *steps = mq_document_obtain(document, rate, "steps", MQ_NODE_MAP);
    for (int i = 0; i < STEPS; i++) {
        double due = mq_shape_count_by(shape, window_ns * (i + 1) / STEPS) -
                     mq_shape_count_by(shape, window_ns * i / STEPS);
        double share = total > 0 ? fmax(due, 0) / total : 1.0 / STEPS;
        char *time = mq_format("%.0fus", i * step_us);
        mq_document_set(document, steps, time, "%.4g/s", share * fmax(count, 1) * 1e6 / step_us);
        free(time);
    }
    /* Poisson arrivals may need longer for their count. */
    mq_document_set(document, rate, "repeat", "true");
}

static void sketch_sizes(struct mq_document *document, struct mq_node *node,
                         const struct mq_send_plan *plan)
{
    struct mq_node *sizes = replace(document, node, "size", MQ_NODE_LIST);
    struct mq_random random = {0};
    double count = mq_send_plan_expected_count(plan) * plan->sharers;
    for (int i = 0; i < SIZES; i++) {
        int64_t size_bytes = mq_shape_mark_of(plan->shape, count * i / SIZES, &random).size_bytes;
        size_bytes = size_bytes ? size_bytes : mq_distribution_draw(&plan->size, &random);
        char *text = mq_format("%lldB", (long long)size_bytes);
        struct mq_pair pair = {NULL, mq_document_text(document, "", mq_slice_of(text))};
        MQ_PUSH(sizes->children) = pair;
        free(text);
    }
}

void mq_sketch_shape(struct mq_document *document, struct mq_node *node,
                     const struct mq_send_plan *plan, double count, double span_ns)
{
    const struct mq_shape *shape = plan->shape;
    sketch_rate(document, node, plan, count, span_ns);
    if (shape->has_sizes) {
        sketch_sizes(document, node, plan);
    }
    if (shape->group_count) {
        struct mq_node *groups = replace(document, node, "groups", MQ_NODE_MAP);
        mq_document_set(document, groups, "count", "%u", shape->group_count);
        if (shape->group_count > 1) {
            mq_document_set(document, groups, "share", "%.3g%%", 100 * shape->top_group_share);
        }
    }
}
