/* scratch.h: files without a name, for what does not fit in memory. They vanish when closed. */
#ifndef MQ_BASE_SCRATCH_H
#define MQ_BASE_SCRATCH_H

#include "broker/base/error.h"

/* $TMPDIR, or else /var/tmp, since /tmp is often memory itself. */
const char *mq_scratch_folder(void);

/* An empty file to read and write, which the caller closes; or -1. */
int mq_scratch_open(struct mq_error *error);

/* How much more the folder's disk takes; 0 if the folder cannot be reached. */
uint64_t mq_scratch_free_bytes(void);

#endif
