/* native.h: the environment of the operating system, on libuv. */
#ifndef MQ_NATIVE_NATIVE_H
#define MQ_NATIVE_NATIVE_H

#include <uv.h>

#include "broker/native/delay.h"
#include "broker/native/tls.h"

/* What faults do to streams that were opened with mq_env_connect. The counts let them nest. */
struct mq_link_faults {
    unsigned deaf; /* it reads nothing, and does not learn that its peer has closed */
    unsigned mute; /* it sends nothing, and its peer does not learn that it was closed */
    struct mq_slowness slowness;
};

/* For connecting to that very endpoint, and no copy of it. */
struct mq_own_tls {
    const struct mq_endpoint *endpoint;
    struct mq_tls *tls;
};

struct mq_native {
    uv_loop_t uv;
    struct mq_loop loop;
    int64_t started_ns;   /* the monotonic clock when the loop's was 0 */
    struct mq_env *dated; /* if set, its date follows the system's through a step or a suspend */
    int64_t next_dating_ns;
    struct mq_list streams;
    struct mq_tls *tls;               /* for endpoints that ask for it; freed with the rest */
    const struct mq_own_tls *own_tls; /* borrowed; they come before that */
    size_t own_tls_count;
    uint64_t read_bytes; /* from all streams, so far */
    char *inbox;         /* every stream reads into this */
    uv_check_t turn;
    uv_prepare_t before_sleep;
    uv_idle_t no_sleep;
    int64_t awake_until_ns; /* until then the loop polls, and does not sleep */
    /* libuv's own timers count in milliseconds, which is too coarse to pace a load. */
    uv_poll_t alarm;
    int alarm_file;
    int64_t alarm_ns;
    uv_signal_t signals[2];
    void (*interrupted)(void *context); /* by SIGINT or SIGTERM */
    void *context;
    MQ_ARRAY(struct mq_faulty_port {
        uint16_t port;
        struct mq_link_faults faults;
    }) faulty_ports;
};

/* One program's view. Several can share a loop, and be paused or cut off apart. */
struct mq_native_env {
    struct mq_env env;
    struct mq_native *native;
    struct mq_link_faults faults; /* call mq_sockets_review after a change */
    bool is_spared;               /* the faults of ports do not reach it */
};

/* With `interrupted` it is the program's own loop: it takes SIGINT and SIGTERM, ignores SIGPIPE and
 * SIGXFSZ, and raises the limit on open files. With NULL it leaves the process as it is. */
bool mq_native_init(struct mq_native *native, void (*interrupted)(void *context), void *context,
                    struct mq_error *error);
void mq_native_env_init(struct mq_native_env *env, struct mq_native *native);

/* Until mq_native_stop. */
void mq_native_run(struct mq_native *native);
void mq_native_stop(struct mq_native *native);

/* Brings the loop's clock up to date. Callbacks from libuv start with this. */
void mq_native_tick(struct mq_native *native);

/* Closes whatever is still open. */
void mq_native_fini(struct mq_native *native);

/* Closes a handle of libuv that is on the heap, and frees it when libuv has let go. */
void mq_native_free_handle(void *handle);

/* Of every stream to that port, until the next call. Call mq_sockets_review after a change. */
struct mq_link_faults *mq_native_port_faults(struct mq_native *native, uint16_t port);

/* Pauses nest. */
void mq_native_pause(struct mq_native_env *env, bool paused);

#endif
