/* sketch.h: a small copy of a load shape, which needs no file and is quick to load. */
#ifndef MQ_EXPLORE_SKETCH_H
#define MQ_EXPLORE_SKETCH_H

#include "scenarios/engine/scenario.h"

/* Gives the sender's `node` a few steps that rise and fall as the plan's shape does and that send
 * `count` messages in `span_ns`, with sizes and groups like those of its log. */
void mq_sketch_shape(struct mq_document *document, struct mq_node *node,
                     const struct mq_send_plan *plan, double count, double span_ns);

#endif
