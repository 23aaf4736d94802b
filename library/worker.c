#include "library/worker.h"

#include <errno.h>
#include <locale.h>
#include <unistd.h>

#include "broker/native/socket.h"
#include "library/pipe.h"

static struct mq_worker *worker_of(struct mq_env *env)
{
    return MQ_OWNER(env, struct mq_worker, env.env);
}

static bool is_in_process(const struct mq_endpoint *endpoint)
{
    return strcmp(endpoint->host, MQ_IN_PROCESS.host) == 0;
}

static bool open_listener(struct mq_env *env, struct mq_listener *listener, struct mq_error *error)
{
    struct mq_worker *worker = worker_of(env);
    if (is_in_process(&listener->endpoint)) {
        worker->in_process = listener;
    } else if (!mq_socket_listen(env, listener, error)) {
        return false;
    }
    worker->listening(worker->context, listener);
    return true;
}

static void close_listener(struct mq_env *env, struct mq_listener *listener)
{
    if (is_in_process(&listener->endpoint)) {
        worker_of(env)->in_process = NULL;
    } else {
        mq_socket_unlisten(env, listener);
    }
}

static struct mq_stream *open_stream(struct mq_env *env, const struct mq_endpoint *endpoint)
{
    return is_in_process(endpoint) ? mq_pipe_connect(env, worker_of(env)->in_process)
                                   : mq_socket_connect(env, endpoint);
}

static void log_line(struct mq_env *env, const char *line)
{
    const struct mq_worker *worker = worker_of(env);
    if (worker->log && !strstr(line, MQ_IN_PROCESS.host)) {
        worker->log(worker->context, line);
    }
}

static void start_calls(uv_async_t *wake)
{
    struct mq_worker *worker = MQ_OWNER(wake, struct mq_worker, wake);
    struct mq_list calls = {0};
    pthread_mutex_lock(&worker->lock);
    while (worker->calls.first) {
        mq_list_append(&calls, worker->calls.first);
    }
    pthread_mutex_unlock(&worker->lock);
    mq_native_tick(&worker->native);
    for (struct mq_link *link; (link = mq_list_shift(&calls));) {
        struct mq_worker_call *call = MQ_OWNER(link, struct mq_worker_call, link);
        call->start(call);
    }
}

static void *work(void *context)
{
    struct mq_worker *worker = context;
    /* Selectors and settings have a decimal point, whatever the program's locale has. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    uselocale(plain);
    mq_native_run(&worker->native);
    mq_native_fini(&worker->native);
    uselocale(LC_GLOBAL_LOCALE);
    freelocale(plain);
    return NULL;
}

/* With signals blocked, the program's go to its own threads, and SIGPIPE and SIGXFSZ come as failed
 * writes. Threads that this one starts inherit that. Faults must still reach a crash handler. */
static int start_thread(struct mq_worker *worker)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < MQ_COUNT(faults); i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int failure = pthread_create(&worker->thread, NULL, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static bool start(struct mq_worker *worker, struct mq_error *error)
{
    if (!mq_native_init(&worker->native, NULL, NULL, error)) {
        return false;
    }
    mq_native_env_init(&worker->env, &worker->native);
    worker->env_calls = (struct mq_env_calls){open_listener, close_listener, open_stream, log_line,
                                              worker->env.env.calls->secret};
    worker->env.env.calls = &worker->env_calls;
    int failure = -uv_async_init(&worker->native.uv, &worker->wake, start_calls);
    failure = failure ? failure : start_thread(worker);
    if (failure) {
        mq_native_fini(&worker->native);
    }
    return !failure || MQ_FAIL(error, "cannot start a thread: %s", strerror(failure));
}

struct mq_worker *mq_worker_new(void)
{
    struct mq_worker *worker = mq_alloc(sizeof *worker);
    struct mq_error error;
    atomic_init(&worker->references, 1);
    pthread_mutex_init(&worker->lock, NULL);
    if (!start(worker, &error)) {
        mq_status_report(MQLAB_CLOSED, error.message);
        free(worker);
        return NULL;
    }
    return worker;
}

void mq_worker_ref(struct mq_worker *worker)
{
    worker->references++;
}

static void stop(struct mq_worker_call *call)
{
    mq_native_stop(&call->worker->native);
    mq_worker_finish(call, MQLAB_OK);
}

void mq_worker_unref(struct mq_worker *worker)
{
    if (--worker->references == 0) {
        mq_worker_perform(worker, &(struct mq_worker_call){.start = stop});
        pthread_join(worker->thread, NULL);
        pthread_mutex_destroy(&worker->lock);
        free(worker);
    }
}

mqlab_status mq_worker_perform(struct mq_worker *worker, struct mq_worker_call *call)
{
    /* A thread that was cancelled would take the call's memory with it. */
    int cancels = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancels);
    call->worker = worker;
    sem_init(&call->done, 0, 0);
    pthread_mutex_lock(&worker->lock);
    mq_list_append(&worker->calls, &call->link);
    uv_async_send(&worker->wake); /* under the lock, or a stop could close it first */
    pthread_mutex_unlock(&worker->lock);
    TEMP_FAILURE_RETRY(sem_wait(&call->done));
    sem_destroy(&call->done);
    pthread_setcancelstate(cancels, NULL);
    return call->status ? mq_status_report(call->status, call->error.message) : MQLAB_OK;
}

static void wake_caller(void *context)
{
    struct mq_worker_call *call = context;
    sem_post(&call->done);
}

void mq_worker_finish(struct mq_worker_call *call, mqlab_status status)
{
    call->status = status;
    mq_list_remove(&call->link);
    mq_timer_stop(&call->timer);
    mq_timer_init(&call->timer, &call->worker->env.env.process, wake_caller, call);
    mq_timer_defer_late(&call->timer);
}
