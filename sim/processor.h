/* processor.h: a simulated thread, which makes its programs' work take time.
 *
 * A turn runs at one instant, and is paid for afterwards: what it writes leaves when the work is
 * done, and timers that fall due until then wait and make up the next turn. So a busy program
 * batches, as it does on a real event loop. */
#ifndef MQ_PROCESSOR_H
#define MQ_PROCESSOR_H

#include "broker/base/env.h"
#include "sim/costs.h"

struct mq_processor {
    struct mq_runner runner;
    struct mq_processor_costs costs;
    struct mq_random random;
    int64_t turn_ns, free_ns; /* when the last turn began, and when it is paid for */
    int64_t held_ns;          /* what it then waits for the disk, before it is free */
    int64_t next_stall_ns;
    double pace;     /* of this turn: what its costs are multiplied by */
    int64_t busy_ns; /* in all */
    struct mq_list waiting;
    struct mq_timer resume;
    /* Told of the changes to the store that each timer made. May be NULL. */
    void (*stored)(struct mq_processor *processor, const struct mq_timer *timer, uint64_t count);
};

/* `world` is a process that is never held up. */
void mq_processor_init(struct mq_processor *processor, const struct mq_processor_costs *costs,
                       struct mq_process *world, struct mq_random random);
void mq_processor_fini(struct mq_processor *processor);

/* From now on the program runs on it, unless that would cost nothing and the disk has no use for
 * it. */
void mq_processor_adopt(struct mq_processor *processor, struct mq_env *env, bool serves_disk);

/* Charges a read of a socket to the program's processor, if it has one. */
void mq_processor_read(struct mq_env *env, size_t frame_count, size_t size_bytes);

/* Needs a processor. A write is charged in parts, of which the first makes the call. Returns when
 * the part is out. */
int64_t mq_processor_write(struct mq_env *env, bool is_first, size_t frame_count,
                           size_t size_bytes);

#endif
