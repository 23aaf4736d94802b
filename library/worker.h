/* worker.h: a thread with a loop. All that a broker or a connection is lives on one, and the
 * program's threads only hand it calls and wait. So nothing else needs a lock, and the program's
 * signals and locale never meet our code. */
#ifndef MQ_LIBRARY_WORKER_H
#define MQ_LIBRARY_WORKER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "broker/native/native.h"
#include "library/status.h"

/* Listening on this, and connecting to it, stays within the worker. No URL can name it. */
#define MQ_IN_PROCESS ((struct mq_endpoint){.host = "(this/process)"})

struct mq_worker {
    struct mq_native native;
    struct mq_native_env env;
    /* A broker's: told of each listener that has opened, and each line of the log. */
    void (*listening)(void *context, const struct mq_listener *listener);
    void (*log)(void *context, const char *line);
    void *context;

    struct mq_env_calls env_calls;
    struct mq_listener *in_process;
    atomic_uint references;
    pthread_t thread;
    uv_async_t wake;
    pthread_mutex_t lock; /* of `calls` */
    struct mq_list calls;
};

/* Lives on the caller's stack, usually in a struct with the arguments. */
struct mq_worker_call {
    /* Runs on the worker, and must lead to one mq_worker_finish. */
    void (*start)(struct mq_worker_call *call);
    struct mq_worker *worker;
    mqlab_status status;
    struct mq_error error;
    struct mq_link link;   /* free for its own use once it has started */
    struct mq_timer timer; /* so is this, until it finishes */
    sem_t done;
};

/* NULL after reporting why. */
struct mq_worker *mq_worker_new(void);
void mq_worker_ref(struct mq_worker *worker);

/* The last one ends the thread. */
void mq_worker_unref(struct mq_worker *worker);

/* Waits until the call has finished, and reports its failure. */
mqlab_status mq_worker_perform(struct mq_worker *worker, struct mq_worker_call *call);

/* With the call's `error` set, unless it is MQLAB_OK. The caller wakes at the end of the turn. */
void mq_worker_finish(struct mq_worker_call *call, mqlab_status status);

#endif
