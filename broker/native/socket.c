#include "broker/native/socket.h"

/* Closing with unread input would reset the connection and could cost the peer our last frame, so
 * a closed stream reads on until the peer has closed too, or until nothing has left for this long.
 */
#define LINGER_NS (5 * MQ_SECOND)

/* Like a TCP window: a slow stream reads no more while this much is on its way in. */
enum { DELAYED_BYTES_MAX = 4 << 20 };

enum phase { UNSTARTED, CONNECTING, OPEN, SHUT };

struct connection {
    struct mq_stream stream;
    struct mq_native *native;
    struct mq_link link;
    uv_tcp_t tcp;
    union {
        uv_connect_t connect;
        uv_shutdown_t shutdown;
    } request;
    uv_write_t write;
    struct sockaddr_storage peer; /* of an outgoing stream */
    uint16_t port;
    struct mq_buffer input;            /* read and not yet used */
    struct mq_buffer writing;          /* lent to libuv */
    struct mq_delay inbound, outbound; /* empty unless a fault slows it */
    struct mq_timer flush, review, linger, pace;
    size_t lingering_bytes; /* unsent when the linger last began */
    enum phase phase;
    int failure; /* a libuv status that the owner has yet to hear of */
    bool reading, announced, resetting, input_waits, has_read_enough;
};

static struct connection *connection_of(struct mq_stream *stream)
{
    return MQ_OWNER(stream, struct connection, stream);
}

/* The worse of its program's faults and its port's. */
static struct mq_link_faults faults_of(const struct connection *connection)
{
    const struct mq_native_env *env = MQ_OWNER(connection->stream.env, struct mq_native_env, env);
    struct mq_link_faults faults = env->faults;
    MQ_EACH(faulty, connection->native->faulty_ports)
    {
        if (faulty->port == connection->port && !env->is_spared) {
            struct mq_slowness *own = &faults.slowness;
            const struct mq_slowness *far = &faulty->faults.slowness;
            faults.deaf += faulty->faults.deaf;
            faults.mute += faulty->faults.mute;
            own->latency_ns = MQ_MAX(own->latency_ns, far->latency_ns);
            own->bandwidth = own->bandwidth > 0 && far->bandwidth > 0
                                 ? MQ_MIN(own->bandwidth, far->bandwidth)
                                 : MQ_MAX(own->bandwidth, far->bandwidth);
        }
    }
    return faults;
}

/* After the fault, bytes still queue behind those that it has delayed. */
static bool must_delay(const struct connection *connection, const struct mq_delay *delay)
{
    struct mq_slowness slowness = faults_of(connection).slowness;
    return slowness.latency_ns || slowness.bandwidth > 0 || delay->bytes.size;
}

static void advance(struct connection *connection, struct mq_delay *delay, struct mq_slice more,
                    struct mq_buffer *arrived)
{
    int64_t now_ns = mq_env_now_ns(connection->stream.env);
    mq_delay_add(delay, more, now_ns);
    int64_t next_ns = mq_delay_advance(delay, faults_of(connection).slowness, now_ns, arrived);
    if (next_ns != MQ_NEVER) {
        mq_timer_start_by(&connection->pace, next_ns);
    }
}

static void on_destroyed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    mq_buffer_fini(&connection->stream.output);
    mq_buffer_fini(&connection->input);
    mq_buffer_fini(&connection->writing);
    mq_delay_fini(&connection->inbound);
    mq_delay_fini(&connection->outbound);
    free(connection);
}

static void destroy(void *context)
{
    struct connection *connection = context;
    mq_timer_stop(&connection->flush);
    mq_timer_stop(&connection->review);
    mq_timer_stop(&connection->linger);
    mq_timer_stop(&connection->pace);
    mq_list_remove(&connection->link);
    if (!connection->resetting || connection->phase != OPEN ||
        uv_tcp_close_reset(&connection->tcp, on_destroyed) != 0) {
        uv_close((uv_handle_t *)&connection->tcp, on_destroyed);
    }
}

static size_t unsent_bytes(const struct connection *connection)
{
    return connection->stream.output.size +
           uv_stream_get_write_queue_size((const uv_stream_t *)&connection->tcp);
}

static void linger(struct connection *connection)
{
    connection->lingering_bytes = unsent_bytes(connection);
    mq_timer_start(&connection->linger, mq_env_now_ns(connection->stream.env) + LINGER_NS);
}

static void end_linger(void *context)
{
    struct connection *connection = context;
    if (unsent_bytes(connection) < connection->lingering_bytes) {
        linger(connection);
    } else {
        destroy(connection);
    }
}

/* Every callback from libuv starts here. NULL if the connection has been destroyed since. */
static struct connection *enter(void *data, int status)
{
    struct connection *connection = data;
    if (uv_is_closing((uv_handle_t *)&connection->tcp)) {
        return NULL;
    }
    mq_native_tick(connection->native);
    if (status < 0 && !connection->failure) {
        connection->failure = status;
        mq_timer_defer(&connection->review);
    }
    return connection;
}

static void offer_input(struct connection *connection, struct mq_slice fresh)
{
    struct mq_stream *stream = &connection->stream;
    struct mq_buffer *input = &connection->input;
    if (input->size == 0) {
        size_t used = stream->handler->received(stream->context, fresh);
        mq_buffer_add_slice(input, mq_slice_from(fresh, used));
        return;
    }
    mq_buffer_add_slice(input, fresh);
    mq_buffer_consume(input, stream->handler->received(stream->context, mq_buffer_slice(input)));
    if (input->size == 0) {
        mq_buffer_fini(input);
    }
}

static void lend_inbox(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    struct connection *connection = handle->data;
    (void)suggested;
    /* Declining ends libuv's run of reads, so that one busy peer does not keep the turn from
     * ending. */
    bool declines = connection->stream.held || connection->has_read_enough;
    connection->has_read_enough = false;
    *buffer = uv_buf_init(connection->native->inbox, declines ? 0 : MQ_SOCKET_INBOX_BYTES);
}

static void on_read(uv_stream_t *handle, ssize_t size, const uv_buf_t *buffer)
{
    struct connection *connection =
        enter(handle->data, size == UV_ENOBUFS || size > 0 ? 0 : (int)size);
    if (connection && size > 0 && connection->stream.handler) {
        struct mq_slice fresh = {buffer->base, (size_t)size};
        connection->native->read_bytes += fresh.size;
        if (must_delay(connection, &connection->inbound)) {
            mq_delay_add(&connection->inbound, fresh, mq_env_now_ns(connection->stream.env));
            mq_timer_defer(&connection->review);
        } else {
            offer_input(connection, fresh);
        }
        connection->has_read_enough = size == MQ_SOCKET_INBOX_BYTES;
    }
}

static void on_written(uv_write_t *request, int status)
{
    struct connection *connection = enter(request->handle->data, status);
    if (connection) {
        mq_buffer_consume(&connection->writing, connection->writing.size);
        connection->stream.queued_bytes = connection->outbound.bytes.size;
        mq_timer_defer_late(&connection->flush);
    }
}

static void on_shut(uv_shutdown_t *request, int status)
{
    enter(request->handle->data, status);
}

static void write_output(struct connection *connection, struct mq_buffer *output)
{
    uv_stream_t *handle = (uv_stream_t *)&connection->tcp;
    uv_buf_t bytes = {output->data, output->size};
    int written = uv_try_write(handle, &bytes, 1);
    mq_buffer_consume(output, (size_t)MQ_MAX(written, 0));
    if (output->size) {
        mq_buffer_swap(output, &connection->writing);
        connection->stream.queued_bytes = connection->writing.size;
        bytes = (uv_buf_t){connection->writing.data, connection->writing.size};
        enter(connection, uv_write(&connection->write, handle, &bytes, 1, on_written));
    }
}

static void write_slowly(struct connection *connection)
{
    struct mq_stream *stream = &connection->stream;
    struct mq_buffer arrived = {0};
    advance(connection, &connection->outbound, mq_buffer_slice(&stream->output), &arrived);
    mq_buffer_consume(&stream->output, stream->output.size);
    if (arrived.size) {
        write_output(connection, &arrived);
    }
    mq_buffer_fini(&arrived);
    stream->queued_bytes = connection->writing.size + connection->outbound.bytes.size;
    if (!stream->handler && connection->outbound.bytes.size) {
        mq_timer_start(&connection->linger, mq_env_now_ns(stream->env) + LINGER_NS +
                                                faults_of(connection).slowness.latency_ns);
    }
}

static void flush(void *context)
{
    struct connection *connection = context;
    struct mq_stream *stream = &connection->stream;
    if (connection->phase != OPEN || connection->resetting || connection->writing.size ||
        faults_of(connection).mute) {
        return;
    }
    if (must_delay(connection, &connection->outbound)) {
        write_slowly(connection);
    } else if (stream->output.size) {
        write_output(connection, &stream->output);
    }
    if (!stream->handler && stream->queued_bytes == 0) {
        connection->phase = SHUT;
        enter(connection,
              uv_shutdown(&connection->request.shutdown, (uv_stream_t *)&connection->tcp, on_shut));
    } else if (stream->awaits_drain && connection->writing.size == 0 &&
               stream->queued_bytes < MQ_STREAM_BACKLOG_BYTES) {
        /* In the next turn, so that other streams are read in between. */
        mq_timer_start_by(&connection->review, mq_env_now_ns(stream->env));
    }
}

static void on_connected(uv_connect_t *request, int status)
{
    struct connection *connection = enter(request->handle->data, status);
    if (connection && status == 0) {
        connection->phase = OPEN;
        uv_tcp_nodelay(&connection->tcp, 1);
        mq_timer_defer(&connection->review);
    }
}

static void set_reading(struct connection *connection)
{
    const struct mq_stream *stream = &connection->stream;
    bool wanted = connection->phase >= OPEN && connection->announced && !connection->failure &&
                  !stream->held && !stream->env->process.pauses && !faults_of(connection).deaf &&
                  (!stream->handler || connection->inbound.bytes.size < DELAYED_BYTES_MAX);
    if (wanted && !connection->reading) {
        uv_read_start((uv_stream_t *)&connection->tcp, lend_inbox, on_read);
    } else if (!wanted && connection->reading) {
        uv_read_stop((uv_stream_t *)&connection->tcp);
    }
    connection->reading = wanted;
}

static void inform_owner(struct connection *connection)
{
    struct mq_stream *stream = &connection->stream;
    if (connection->phase == OPEN && !connection->announced) {
        connection->announced = true;
        stream->handler->opened(stream->context);
    }
    if (connection->inbound.bytes.size && !stream->held) {
        size_t size = connection->input.size;
        advance(connection, &connection->inbound, MQ_SLICE(""), &connection->input);
        connection->input_waits |= connection->input.size > size;
    }
    if (stream->handler && connection->input_waits && !stream->held) {
        connection->input_waits = false;
        offer_input(connection, (struct mq_slice){connection->native->inbox, 0});
    }
    mq_stream_report_drained(stream);
}

/* Does whatever the connection's state now calls for. */
static void review(void *context)
{
    struct connection *connection = context;
    struct mq_stream *stream = &connection->stream;
    struct mq_link_faults faults = faults_of(connection);
    if (!stream->handler) {
        mq_buffer_fini(&connection->input); /* it may be most of a huge frame */
    }
    /* A handshake needs both directions. */
    if (connection->announced ? faults.deaf && faults.mute : faults.deaf || faults.mute) {
        set_reading(connection);
        return;
    }
    if (stream->handler && connection->phase == UNSTARTED) {
        connection->phase = CONNECTING;
        enter(connection, uv_tcp_connect(&connection->request.connect, &connection->tcp,
                                         (struct sockaddr *)&connection->peer, on_connected));
    }
    if (stream->handler && !faults.deaf) {
        inform_owner(connection);
    } else {
        mq_stream_report_drained(stream);
    }
    /* What a peer sent before it closed still counts, even if it has to wait for room. */
    bool owner_waits = stream->held || faults.deaf || connection->inbound.bytes.size;
    if (connection->failure && !(owner_waits && stream->handler)) {
        if (connection->failure == UV_EOF) {
            flush(connection);
        }
        mq_stream_report_closed(stream, connection->failure == UV_EOF
                                            ? "the peer closed the connection"
                                            : uv_strerror(connection->failure));
        destroy(connection);
    } else if (!stream->handler && !faults.mute &&
               (connection->resetting || connection->phase < OPEN)) {
        destroy(connection);
    } else {
        set_reading(connection);
        mq_timer_defer_late(&connection->flush);
    }
}

static void send_output(struct mq_stream *stream)
{
    mq_timer_defer_late(&connection_of(stream)->flush);
}

static void hold_changed(struct mq_stream *stream)
{
    struct connection *connection = connection_of(stream);
    connection->input_waits = true;
    mq_timer_defer(&connection->review);
}

static void close_stream(struct mq_stream *stream, bool reset)
{
    struct connection *connection = connection_of(stream);
    connection->resetting = reset;
    stream->held = false;
    mq_timer_defer(&connection->review);
    if (!reset) {
        linger(connection);
    }
}

static struct connection *new_connection(struct mq_env *env)
{
    static const struct mq_stream_calls calls = {send_output, hold_changed, close_stream};
    struct connection *connection = mq_alloc(sizeof *connection);
    connection->stream = (struct mq_stream){.env = env, .calls = &calls};
    connection->native = MQ_OWNER(env, struct mq_native_env, env)->native;
    connection->tcp.data = connection;
    uv_tcp_init(&connection->native->uv, &connection->tcp);
    mq_list_append(&connection->native->streams, &connection->link);
    mq_timer_init(&connection->flush, &env->process, flush, connection);
    mq_timer_init(&connection->review, &env->process, review, connection);
    mq_timer_init(&connection->pace, &env->process, review, connection);
    mq_timer_init(&connection->linger, &env->process, end_linger, connection);
    mq_timer_defer(&connection->review);
    return connection;
}

static struct mq_tls *tls_for(const struct mq_native *native, const struct mq_endpoint *endpoint)
{
    for (size_t i = 0; i < native->own_tls_count; i++) {
        if (native->own_tls[i].endpoint == endpoint) {
            return native->own_tls[i].tls;
        }
    }
    return native->tls;
}

struct mq_stream *mq_socket_connect(struct mq_env *env, const struct mq_endpoint *endpoint)
{
    struct connection *connection = new_connection(env);
    connection->port = endpoint->port;
    enter(connection, mq_socket_address(endpoint, &connection->peer));
    return endpoint->tls ? mq_tls_wrap(tls_for(connection->native, endpoint), &connection->stream,
                                       endpoint->name[0] ? endpoint->name : endpoint->host)
                         : &connection->stream;
}

void mq_sockets_review(struct mq_native *native, const struct mq_native_env *env)
{
    MQ_LIST_EACH(struct connection, connection, &native->streams, link)
    {
        if (!env || connection->stream.env == &env->env) {
            set_reading(connection);
            mq_timer_defer(&connection->review);
        }
    }
}

void mq_sockets_destroy(struct mq_native *native)
{
    MQ_LIST_EACH(struct connection, connection, &native->streams, link)
    {
        destroy(connection);
    }
}

struct mq_stream *mq_socket_accept(struct mq_env *env, uv_stream_t *listening, const uv_tcp_t **tcp)
{
    struct connection *connection = new_connection(env);
    connection->phase = OPEN;
    connection->announced = true;
    enter(connection, uv_accept(listening, (uv_stream_t *)&connection->tcp));
    uv_tcp_nodelay(&connection->tcp, 1);
    /* Without heart-beats, only this ever frees what a vanished client holds. */
    uv_tcp_keepalive(&connection->tcp, 1, 60);
    *tcp = &connection->tcp;
    return &connection->stream;
}

void mq_socket_drop(struct mq_stream *accepted)
{
    destroy(connection_of(accepted));
}
