/* env.h: the environment, which is all that a broker or a client knows of the world: time, chance,
 * byte streams and a log. SimGrid provides one and the operating system the other. No callback
 * runs inside the call that asked for it. */
#ifndef MQ_BASE_ENV_H
#define MQ_BASE_ENV_H

#include "broker/base/buffer.h"
#include "broker/base/loop.h"
#include "broker/base/random.h"

/* A writer that can wait should do so while this much is unsent. */
enum { MQ_STREAM_BACKLOG_BYTES = 512 << 10 };

struct mq_endpoint {
    char host[256];
    uint16_t port;
    bool tls;       /* only the operating system's environment has it */
    char name[256]; /* what `host` was before it became an address, if it did */
};

struct mq_stream_handler {
    void (*opened)(void *context); /* only after mq_env_connect */
    /* Returns how many bytes it used. The rest come again, with whatever follows them. */
    size_t (*received)(void *context, struct mq_slice bytes);
    /* The stream is writable again after mq_stream_writable said it was not. */
    void (*drained)(void *context);
    /* The peer or the network ended the stream, which is gone when this returns. */
    void (*closed)(void *context, const char *reason);
};

struct mq_stream;

struct mq_stream_calls {
    void (*send)(struct mq_stream *stream);
    void (*hold_changed)(struct mq_stream *stream);
    void (*close)(struct mq_stream *stream, bool reset);
};

struct mq_stream {
    struct mq_env *env;
    const struct mq_stream_calls *calls;
    const char *certified_name; /* the common name in the peer's verified certificate, or NULL */
    const struct mq_stream_handler *handler; /* NULL once the owner has let go */
    void *context;
    struct mq_buffer output; /* append a frame here, then call mq_stream_send */
    size_t queued_bytes;     /* taken from `output` and not yet sent */
    bool awaits_drain;
    bool held;       /* see mq_stream_hold */
    bool is_surplus; /* accepted with nearly the last file descriptor, so only to be turned away */
    char remote[56]; /* the address and port of an accepted stream's peer; may be empty */
};

struct mq_listener {
    struct mq_endpoint endpoint; /* a port of 0 is replaced by the one chosen */
    /* Must set the stream's handler and context. */
    void (*accepted)(struct mq_listener *listener, struct mq_stream *stream);
    void *handle; /* the environment's */
};

struct mq_env_calls {
    bool (*listen)(struct mq_env *env, struct mq_listener *listener, struct mq_error *error);
    void (*unlisten)(struct mq_env *env, struct mq_listener *listener);
    struct mq_stream *(*connect)(struct mq_env *env, const struct mq_endpoint *endpoint);
    void (*log)(struct mq_env *env, const char *line);
    void (*secret)(void *bytes, size_t size); /* NULL in a simulation; see mq_env_secret */
};

/* What a broker or a client has done so far. A simulation charges time for it. */
struct mq_tally {
    uint64_t messages, deliveries;
    uint64_t stored; /* messages put in the store, and released from it */
};

struct mq_env {
    struct mq_process process;
    struct mq_tally tally;
    const struct mq_env_calls *calls;
    struct mq_random random;
    int64_t wall_offset_ns; /* the date, as time since 1970, less the loop's clock */
};

static inline int64_t mq_env_now_ns(const struct mq_env *env)
{
    return env->process.loop->now_ns;
}

static inline int64_t mq_env_wall_ns(const struct mq_env *env)
{
    return mq_env_now_ns(env) + env->wall_offset_ns;
}

void mq_env_log(struct mq_env *env, const char *format, ...) MQ_PRINTF(2);

/* Bytes that nobody can guess, except that a simulation's come from its seed. At most 256. */
void mq_env_secret(struct mq_env *env, void *bytes, size_t size);

/* Ends in `opened` or in `closed`. */
struct mq_stream *mq_env_connect(struct mq_env *env, const struct mq_endpoint *endpoint,
                                 const struct mq_stream_handler *handler, void *context);

/* Marks the end of a frame. The bytes leave at the end of the turn. */
static inline void mq_stream_send(struct mq_stream *stream)
{
    stream->calls->send(stream);
}

static inline size_t mq_stream_backlog_bytes(const struct mq_stream *stream)
{
    return stream->output.size + stream->queued_bytes;
}

/* After false, `drained` is called when it would be true. */
static inline bool mq_stream_writable(struct mq_stream *stream)
{
    bool writable = mq_stream_backlog_bytes(stream) < MQ_STREAM_BACKLOG_BYTES;
    stream->awaits_drain |= !writable;
    return writable;
}

/* Stops or resumes reading. On resuming, bytes that were left unused come again. */
void mq_stream_hold(struct mq_stream *stream, bool held);

/* Both let go of the stream, and no callback follows. A close sends what is queued; a reset drops
 * it. */
void mq_stream_close(struct mq_stream *stream);
void mq_stream_reset(struct mq_stream *stream);

/* For environments: calls `drained` if it is due, and `closed` if the owner has not let go. */
void mq_stream_report_drained(struct mq_stream *stream);
void mq_stream_report_closed(struct mq_stream *stream, const char *reason);

#endif
