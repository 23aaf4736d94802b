/* pipe.h: a stream between two parties on one loop, with no socket. */
#ifndef MQ_LIBRARY_PIPE_H
#define MQ_LIBRARY_PIPE_H

#include "broker/base/env.h"

/* As an environment's `connect`. Without a listener it ends in `closed`. */
struct mq_stream *mq_pipe_connect(struct mq_env *env, struct mq_listener *listener);

#endif
