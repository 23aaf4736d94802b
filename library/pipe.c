#include "library/pipe.h"

struct end {
    struct mq_stream stream;
    struct pipe *pipe;
    struct mq_buffer input; /* arrived and not yet used */
    bool input_waits;       /* to be offered again, after a hold */
};

struct pipe {
    struct end dialer, acceptor;
    struct mq_timer step;
    bool is_open;
};

static struct end *end_of(struct mq_stream *stream)
{
    return MQ_OWNER(stream, struct end, stream);
}

/* While the reader holds its stream, the bytes stay in the writer's backlog. */
static void carry(struct end *from, struct end *to)
{
    struct mq_buffer *output = &from->stream.output;
    if (!to->stream.handler || to->stream.held || (!output->size && !to->input_waits)) {
        return;
    }
    to->input_waits = false;
    if (to->input.size) {
        mq_buffer_add_slice(&to->input, mq_buffer_slice(output));
        mq_buffer_consume(output, output->size);
    } else {
        mq_buffer_swap(&to->input, output);
    }
    mq_buffer_consume(
        &to->input, to->stream.handler->received(to->stream.context, mq_buffer_slice(&to->input)));
    mq_stream_report_drained(&from->stream);
}

/* What a peer sent before it closed still counts, even if it has to wait for room. */
static bool has_more_to_read(const struct end *end, const struct end *peer)
{
    return end->stream.handler && (peer->stream.handler || peer->stream.output.size ||
                                   end->stream.held || end->input_waits);
}

static void end_fini(struct end *end)
{
    mq_stream_report_closed(&end->stream, "the broker has closed the connection, or has stopped");
    mq_buffer_fini(&end->stream.output);
    mq_buffer_fini(&end->input);
}

static void step(void *context)
{
    struct pipe *pipe = context;
    struct end *dialer = &pipe->dialer;
    struct end *acceptor = &pipe->acceptor;
    if (!pipe->is_open && dialer->stream.handler && acceptor->stream.handler) {
        pipe->is_open = true;
        dialer->stream.handler->opened(dialer->stream.context);
    }
    carry(dialer, acceptor);
    carry(acceptor, dialer);
    if (!has_more_to_read(dialer, acceptor) && !has_more_to_read(acceptor, dialer)) {
        end_fini(dialer);
        end_fini(acceptor);
        mq_timer_stop(&pipe->step);
        free(pipe);
    }
}

static void step_soon(struct mq_stream *stream)
{
    mq_timer_defer_late(&end_of(stream)->pipe->step);
}

static void hold_changed(struct mq_stream *stream)
{
    end_of(stream)->input_waits = true;
    step_soon(stream);
}

static void close_stream(struct mq_stream *stream, bool reset)
{
    if (reset) {
        mq_buffer_fini(&stream->output);
    }
    step_soon(stream);
}

struct mq_stream *mq_pipe_connect(struct mq_env *env, struct mq_listener *listener)
{
    static const struct mq_stream_calls calls = {step_soon, hold_changed, close_stream};
    struct pipe *pipe = mq_alloc(sizeof *pipe);
    pipe->dialer = pipe->acceptor =
        (struct end){.stream = {.env = env, .calls = &calls}, .pipe = pipe};
    mq_timer_init(&pipe->step, &env->process, step, pipe);
    mq_timer_defer_late(&pipe->step);
    if (listener) {
        listener->accepted(listener, &pipe->acceptor.stream);
    }
    return &pipe->dialer.stream;
}
