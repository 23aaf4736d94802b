/* packed.h: a history in a few dozen bytes a message, for this version of mqlab alone to read back.
 *
 * Each call both writes and reads, as the packer says, so the two cannot drift apart. */
#ifndef MQ_HISTORY_PACKED_H
#define MQ_HISTORY_PACKED_H

#include <stdio.h>

#include "conformance/history/history.h"

struct mq_packer {
    FILE *file;
    bool reads;
    bool is_broken; /* what was read makes no sense; all further reads give nothing */
    uint64_t check; /* of everything so far */
};

/* Each takes what to write, and returns that or what it has read. */
uint64_t mq_pack_number(struct mq_packer *packer, uint64_t number);

/* What is read ends with a NUL, and is the caller's to free. It may be absent. */
struct mq_slice mq_pack_text(struct mq_packer *packer, struct mq_slice text);

void mq_pack_bytes(struct mq_packer *packer, void *bytes, size_t size);

/* Breaks a reader that finds another number. */
void mq_pack_constant(struct mq_packer *packer, uint64_t number);

/* Reads into one that has just been initialised. */
void mq_pack_history(struct mq_packer *packer, struct mq_history *history);

#endif
