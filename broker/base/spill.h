/* spill.h: memory for what grows with the length of a run.
 *
 * Blocks take ordinary memory until the process has used up its allowance, and mapped scratch files
 * from then on. The pages of those are let go as the work moves on, which changes neither an
 * address nor a byte. If the disk is full, the process says so and stops, as it does without
 * memory.
 *
 * The allowance is the process's, so this module has state. A forked child may read and free the
 * blocks that it inherits, but not change them. */
#ifndef MQ_BASE_SPILL_H
#define MQ_BASE_SPILL_H

#include "broker/base/error.h"

/* Takes the allowance from $MQLAB_MEMORY, if that is set. */
bool mq_spill_configure(struct mq_error *error);

/* Raises the default allowance, for work that a busy disk would disturb. */
void mq_spill_prefer_memory(void);

/* Zeroed. */
void *mq_spill_alloc(size_t size_bytes) __attribute__((returns_nonnull));

/* Grows a block, which may be NULL, to at least `*size_bytes`, and sets that to what it got. */
void *mq_spill_grow(void *memory, size_t *size_bytes) __attribute__((returns_nonnull));
void mq_spill_free(void *memory);

/* Lets go of the scratch files' pages if too many are resident. */
void mq_spill_trim(void);

extern int mq_spill_steps_left;

/* To be called for each step of a walk through blocks. MQ_PUSH and MQ_EACH do so for a table. */
static inline void mq_spill_step(void)
{
    if (__builtin_expect(--mq_spill_steps_left < 0, 0)) {
        mq_spill_trim();
    }
}

#endif
