#include "broker/native/native.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "broker/native/socket.h"

#define DATING_NS (10 * MQ_MS)

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * MQ_SECOND + time.tv_nsec;
}

static int64_t read_wall_offset(const struct mq_native *native)
{
    return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC) + native->started_ns;
}

/* A small difference may be only a delay between the two readings. */
static void follow_date(struct mq_native *native)
{
    int64_t offset_ns = read_wall_offset(native);
    native->next_dating_ns = native->loop.now_ns + DATING_NS;
    if (llabs(offset_ns - native->dated->wall_offset_ns) > MQ_SECOND) {
        native->dated->wall_offset_ns = offset_ns;
    }
}

void mq_native_tick(struct mq_native *native)
{
    native->loop.now_ns = read_clock(CLOCK_MONOTONIC) - native->started_ns;
    if (native->dated && native->loop.now_ns >= native->next_dating_ns) {
        follow_date(native);
    }
}

static void run_turn(uv_check_t *handle)
{
    struct mq_native *native = handle->data;
    mq_native_tick(native);
    mq_loop_turn(&native->loop, native->loop.now_ns);
}

static void stay_awake(uv_idle_t *handle)
{
    (void)handle;
}

static void on_alarm(uv_poll_t *handle, int status, int events)
{
    struct mq_native *native = handle->data;
    uint64_t expirations = 0;
    (void)status;
    (void)events;
    if (read(native->alarm_file, &expirations, sizeof expirations) > 0) {
        native->alarm_ns = MQ_NEVER;
    }
}

/* An alarm that is too early costs one empty turn, which is less than setting it every time. */
static void plan_sleep(uv_prepare_t *handle)
{
    struct mq_native *native = handle->data;
    int64_t next_ns = mq_loop_next_ns(&native->loop);
    bool has_work = next_ns <= native->loop.now_ns;
    if (has_work || native->loop.now_ns < native->awake_until_ns) {
        uv_idle_start(&native->no_sleep, stay_awake);
        if (!has_work) {
            sched_yield(); /* whoever is awaited may need this processor */
        }
        return;
    }
    uv_idle_stop(&native->no_sleep);
    if (next_ns < native->alarm_ns) {
        native->alarm_ns = next_ns;
        int64_t at_ns = native->started_ns + next_ns;
        struct itimerspec when = {.it_value = {at_ns / MQ_SECOND, at_ns % MQ_SECOND}};
        timerfd_settime(native->alarm_file, TFD_TIMER_ABSTIME, &when, NULL);
    }
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct mq_native *native = handle->data;
    (void)number;
    mq_native_tick(native);
    native->interrupted(native->context);
}

static void take_over_process(struct mq_native *native)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Both arrive as failed writes instead. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < MQ_COUNT(native->signals); i++) {
        native->signals[i].data = native;
        uv_signal_init(&native->uv, &native->signals[i]);
        uv_signal_start(&native->signals[i], on_signal, i ? SIGTERM : SIGINT);
    }
}

bool mq_native_init(struct mq_native *native, void (*interrupted)(void *context), void *context,
                    struct mq_error *error)
{
    *native = (struct mq_native){.started_ns = read_clock(CLOCK_MONOTONIC),
                                 .alarm_ns = MQ_NEVER,
                                 .interrupted = interrupted,
                                 .context = context};
    native->alarm_file = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    int status = native->alarm_file < 0 ? -errno : uv_loop_init(&native->uv);
    if (status < 0) {
        if (native->alarm_file >= 0) {
            close(native->alarm_file);
        }
        return MQ_FAIL(error, "cannot start the event loop: %s", uv_strerror(status));
    }
    native->inbox = mq_realloc(NULL, MQ_SOCKET_INBOX_BYTES);
    native->turn.data = native->before_sleep.data = native->alarm.data = native;
    uv_check_init(&native->uv, &native->turn);
    uv_check_start(&native->turn, run_turn);
    uv_prepare_init(&native->uv, &native->before_sleep);
    uv_prepare_start(&native->before_sleep, plan_sleep);
    uv_idle_init(&native->uv, &native->no_sleep);
    uv_poll_init(&native->uv, &native->alarm, native->alarm_file);
    uv_poll_start(&native->alarm, UV_READABLE, on_alarm);
    if (interrupted) {
        take_over_process(native);
    }
    return true;
}

static void log_line(struct mq_env *env, const char *line)
{
    time_t seconds = (time_t)(mq_env_wall_ns(env) / MQ_SECOND);
    char date[32];
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&seconds, &(struct tm){0}));
    fprintf(stderr, "%s %s\n", date, line);
}

static void draw_secret(void *bytes, size_t size)
{
    MQ_ASSERT(uv_random(NULL, NULL, bytes, size, 0, NULL) == 0);
}

void mq_native_env_init(struct mq_native_env *env, struct mq_native *native)
{
    static const struct mq_env_calls calls = {mq_socket_listen, mq_socket_unlisten,
                                              mq_socket_connect, log_line, draw_secret};
    *env = (struct mq_native_env){.env = {.process.loop = &native->loop, .calls = &calls},
                                  .native = native};
    env->env.wall_offset_ns = read_wall_offset(native);
    draw_secret(&env->env.random.state, sizeof env->env.random.state);
}

void mq_native_run(struct mq_native *native)
{
    uv_run(&native->uv, UV_RUN_DEFAULT);
}

void mq_native_stop(struct mq_native *native)
{
    uv_stop(&native->uv);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

void mq_native_fini(struct mq_native *native)
{
    mq_sockets_destroy(native);
    uv_walk(&native->uv, close_handle, NULL);
    while (uv_run(&native->uv, UV_RUN_DEFAULT)) {
    }
    uv_loop_close(&native->uv);
    close(native->alarm_file);
    mq_loop_fini(&native->loop);
    MQ_RELEASE(native->faulty_ports);
    mq_tls_free(native->tls);
    free(native->inbox);
}

static void free_closed(uv_handle_t *handle)
{
    free(handle);
}

void mq_native_free_handle(void *handle)
{
    uv_close(handle, free_closed);
}

struct mq_link_faults *mq_native_port_faults(struct mq_native *native, uint16_t port)
{
    MQ_EACH(known, native->faulty_ports)
    {
        if (known->port == port) {
            return &known->faults;
        }
    }
    MQ_PUSH(native->faulty_ports) = (struct mq_faulty_port){.port = port};
    return &MQ_LAST(native->faulty_ports).faults;
}

void mq_native_pause(struct mq_native_env *env, bool paused)
{
    mq_process_pause(&env->env.process, paused);
    mq_sockets_review(env->native, env);
}
