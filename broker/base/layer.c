#include "broker/base/layer.h"

static struct mq_layer *layer_of(struct mq_stream *stream)
{
    return MQ_OWNER(stream, struct mq_layer, stream);
}

static void destroy(struct mq_layer *layer)
{
    mq_timer_stop(&layer->flush);
    mq_timer_stop(&layer->review);
    layer->calls->fini(layer);
    mq_buffer_fini(&layer->stream.output);
    mq_buffer_fini(&layer->input);
    free(layer->ending);
    free(layer);
}

static void flush(void *context)
{
    struct mq_layer *layer = context;
    struct mq_stream *stream = &layer->stream;
    if (!layer->lower) {
        return;
    }
    if (layer->established && stream->output.size) {
        layer->calls->encode(layer, mq_buffer_slice(&stream->output));
        mq_buffer_consume(&stream->output, stream->output.size);
    }
    if (layer->lower->output.size) {
        mq_stream_send(layer->lower);
    }
    stream->queued_bytes = mq_stream_backlog_bytes(layer->lower);
    if (mq_stream_writable(layer->lower) && stream->awaits_drain && layer->established) {
        mq_timer_start_by(&layer->review, mq_env_now_ns(stream->env));
    }
}

static void let_go(struct mq_layer *layer, bool reset)
{
    if (layer->lower && reset) {
        mq_stream_reset(layer->lower);
    } else if (layer->lower) {
        flush(layer);
        layer->calls->farewell(layer);
        flush(layer);
        mq_stream_close(layer->lower);
    }
    layer->lower = NULL;
}

/* Tells the owner whatever is due. The layer may be gone afterwards. */
static void review(void *context)
{
    struct mq_layer *layer = context;
    struct mq_stream *stream = &layer->stream;
    layer->busy = true;
    if (layer->established && layer->announces) {
        layer->announces = false;
        stream->handler->opened(stream->context);
    }
    if (stream->handler && !stream->held && layer->input.size) {
        mq_buffer_consume(&layer->input, stream->handler->received(stream->context,
                                                                   mq_buffer_slice(&layer->input)));
    }
    if (layer->lower && (!stream->held || !layer->ending)) {
        stream->queued_bytes = mq_stream_backlog_bytes(layer->lower);
        mq_stream_writable(layer->lower);
        mq_stream_report_drained(stream);
    }
    if (layer->ending && (!stream->held || !layer->lower)) {
        let_go(layer, false);
        mq_stream_report_closed(stream, layer->ending);
    }
    layer->busy = false;
    if (!stream->handler) {
        destroy(layer);
    }
}

static void on_opened(void *context)
{
    struct mq_layer *layer = context;
    layer->calls->start(layer);
    mq_timer_defer_late(&layer->flush);
}

static size_t on_received(void *context, struct mq_slice bytes)
{
    struct mq_layer *layer = context;
    size_t used = layer->ending ? bytes.size : layer->calls->decode(layer, bytes);
    mq_timer_defer_late(&layer->flush);
    review(layer);
    return used;
}

static void on_closed(void *context, const char *reason)
{
    struct mq_layer *layer = context;
    layer->lower = NULL;
    mq_layer_end(layer, reason);
    review(layer);
}

static void send_output(struct mq_stream *stream)
{
    struct mq_layer *layer = layer_of(stream);
    if (layer->calls->keeps_frames && layer->established) {
        flush(layer);
    }
    mq_timer_defer_late(&layer->flush);
}

static void hold_changed(struct mq_stream *stream)
{
    struct mq_layer *layer = layer_of(stream);
    if (layer->lower) {
        mq_stream_hold(layer->lower, stream->held);
    }
    mq_timer_defer(&layer->review);
}

static void close_stream(struct mq_stream *stream, bool reset)
{
    struct mq_layer *layer = layer_of(stream);
    let_go(layer, reset);
    if (!layer->busy) {
        destroy(layer);
    }
}

struct mq_layer *mq_layer_new(const struct mq_layer_calls *calls, struct mq_stream *lower,
                              bool connecting)
{
    static const struct mq_stream_calls stream_calls = {send_output, hold_changed, close_stream};
    static const struct mq_stream_handler handler = {on_opened, on_received, review, on_closed};
    struct mq_layer *layer = mq_alloc(calls->size_bytes);
    layer->stream = (struct mq_stream){
        .env = lower->env, .calls = &stream_calls, .certified_name = lower->certified_name};
    memcpy(layer->stream.remote, lower->remote, sizeof lower->remote);
    layer->calls = calls;
    layer->lower = lower;
    layer->announces = connecting;
    lower->handler = &handler;
    lower->context = layer;
    mq_timer_init(&layer->flush, &lower->env->process, flush, layer);
    mq_timer_init(&layer->review, &lower->env->process, review, layer);
    return layer;
}

void mq_layer_end(struct mq_layer *layer, const char *reason)
{
    if (!layer->ending) {
        layer->ending = mq_format("%s", reason);
        mq_timer_defer(&layer->review);
    }
}
