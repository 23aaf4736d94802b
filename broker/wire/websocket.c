#include "broker/wire/websocket.h"

#include <wslay/wslay.h>

#include "broker/base/layer.h"
#include "broker/wire/websocket_handshake.h"

enum { UNREAD_PONG_BYTES_MAX = 1 << 20 };

/* A client's, until the response has come. */
struct handshake {
    struct mq_buffer request, proof;
    struct mq_http_parser parser;
    const char *subprotocol;
};

struct websocket {
    struct mq_layer layer;
    struct handshake *handshake;
    /* wslay's events check what arrives and answer its control frames. Data leaves through its
     * frame interface, which spares each message a copy and a place in a queue. */
    wslay_event_context_ptr events;
    wslay_frame_context_ptr frames;
    struct mq_random masks;
    struct mq_slice unread;
    size_t unread_pong_bytes;
    bool is_client;
    bool in_data; /* the frame that is arriving is the owner's */
};

static struct websocket *websocket_of(struct mq_layer *layer)
{
    return MQ_OWNER(layer, struct websocket, layer);
}

static ssize_t put_bytes(const uint8_t *data, size_t size, int flags, void *context)
{
    struct websocket *websocket = context;
    (void)flags;
    mq_buffer_add(&websocket->layer.lower->output, data, size);
    return (ssize_t)size;
}

static int make_mask(uint8_t *mask, size_t size, void *context)
{
    struct websocket *websocket = context;
    for (size_t i = 0; i < size; i++) {
        mask[i] = (uint8_t)mq_random_next(&websocket->masks);
    }
    return 0;
}

static ssize_t put_event_bytes(wslay_event_context_ptr events, const uint8_t *data, size_t size,
                               int flags, void *context)
{
    (void)events;
    return put_bytes(data, size, flags, context);
}

static int make_event_mask(wslay_event_context_ptr events, uint8_t *mask, size_t size,
                           void *context)
{
    (void)events;
    return make_mask(mask, size, context);
}

static ssize_t take_bytes(wslay_event_context_ptr events, uint8_t *into, size_t size, int flags,
                          void *context)
{
    struct websocket *websocket = context;
    (void)flags;
    size = MQ_MIN(size, websocket->unread.size);
    if (size == 0) {
        wslay_event_set_error(events, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(into, websocket->unread.data, size);
    websocket->unread = mq_slice_from(websocket->unread, size);
    return (ssize_t)size;
}

static void on_frame(wslay_event_context_ptr events,
                     const struct wslay_event_on_frame_recv_start_arg *frame, void *context)
{
    struct websocket *websocket = context;
    struct mq_layer *layer = &websocket->layer;
    if (frame->opcode == WSLAY_TEXT_FRAME && !layer->calls->keeps_frames) { /* MQTT-6.0.0-1 */
        wslay_event_queue_close(events, WSLAY_CODE_UNSUPPORTED_DATA, NULL, 0);
        mq_layer_end(layer, "MQTT came in a text message");
    }
    if (frame->opcode == WSLAY_PING) {
        bool is_read = mq_stream_backlog_bytes(layer->lower) < MQ_STREAM_BACKLOG_BYTES;
        websocket->unread_pong_bytes =
            is_read ? 0 : websocket->unread_pong_bytes + frame->payload_length + 2;
    }
    if (websocket->unread_pong_bytes > UNREAD_PONG_BYTES_MAX) {
        wslay_event_queue_close(events, WSLAY_CODE_POLICY_VIOLATION, NULL, 0);
        mq_layer_end(layer, "the peer does not read the answers to its pings");
    }
    websocket->in_data = !wslay_is_ctrl_frame(frame->opcode) && !layer->ending;
}

static void on_chunk(wslay_event_context_ptr events,
                     const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *context)
{
    struct websocket *websocket = context;
    (void)events;
    if (websocket->in_data) {
        mq_buffer_add(&websocket->layer.input, chunk->data, chunk->data_length);
    }
}

static void start(struct mq_layer *layer)
{
    mq_buffer_add_slice(&layer->lower->output,
                        mq_buffer_slice(&websocket_of(layer)->handshake->request));
}

static void drop_handshake(struct websocket *websocket)
{
    struct handshake *handshake = websocket->handshake;
    if (handshake) {
        mq_buffer_fini(&handshake->request);
        mq_buffer_fini(&handshake->proof);
        mq_http_parser_fini(&handshake->parser);
        free(handshake);
        websocket->handshake = NULL;
    }
}

static void read_response(struct websocket *websocket)
{
    struct handshake *handshake = websocket->handshake;
    struct mq_error error;
    enum mq_http_result result = mq_http_parse(&handshake->parser, &websocket->unread, &error);
    if (result == MQ_HTTP_HEAD &&
        mq_websocket_check_response(&handshake->parser.message, mq_buffer_slice(&handshake->proof),
                                    handshake->subprotocol, &error)) {
        websocket->layer.established = true;
        drop_handshake(websocket);
    } else if (result != MQ_HTTP_INCOMPLETE) {
        mq_layer_end(&websocket->layer, error.message);
    }
}

static size_t decode(struct mq_layer *layer, struct mq_slice bytes)
{
    struct websocket *websocket = websocket_of(layer);
    websocket->unread = bytes;
    if (!layer->established) {
        read_response(websocket);
    }
    if (!layer->established) {
        return bytes.size;
    }
    if (wslay_event_recv(websocket->events) != 0 || !wslay_event_want_read(websocket->events)) {
        mq_layer_end(layer, wslay_event_get_close_received(websocket->events)
                                ? "the peer closed the connection"
                                : "the peer broke WebSocket's rules");
    }
    /* A close waits for the farewell, since nothing may follow it. */
    if (!layer->ending) {
        wslay_event_send(websocket->events);
    }
    return bytes.size;
}

static void encode(struct mq_layer *layer, struct mq_slice bytes)
{
    struct websocket *websocket = websocket_of(layer);
    const uint8_t *data = (const uint8_t *)bytes.data;
    bool is_text = layer->calls->keeps_frames && mq_slice_is_utf8(bytes);
    struct wslay_frame_iocb frame = {.fin = 1,
                                     .opcode = is_text ? WSLAY_TEXT_FRAME : WSLAY_BINARY_FRAME,
                                     .payload_length = bytes.size,
                                     .mask = websocket->is_client,
                                     .data = data,
                                     .data_length = bytes.size};
    MQ_ASSERT(wslay_frame_send(websocket->frames, &frame) == (ssize_t)bytes.size);
}

static void farewell(struct mq_layer *layer)
{
    if (layer->established) {
        /* This does nothing if a close with another code is waiting. */
        wslay_event_queue_close(websocket_of(layer)->events, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0);
        wslay_event_send(websocket_of(layer)->events);
    }
}

static void fini(struct mq_layer *layer)
{
    struct websocket *websocket = websocket_of(layer);
    drop_handshake(websocket);
    wslay_event_context_free(websocket->events);
    wslay_frame_context_free(websocket->frames);
}

static struct websocket *wrap(struct mq_stream *lower, const char *subprotocol, bool is_client)
{
    static const struct mq_layer_calls calls[] = {
        {sizeof(struct websocket), false, start, decode, encode, farewell, fini},
        {sizeof(struct websocket), true, start, decode, encode, farewell, fini}};
    static const struct wslay_frame_callbacks frame_calls = {put_bytes, NULL, make_mask};
    static const struct wslay_event_callbacks event_calls = {
        take_bytes, put_event_bytes, make_event_mask, on_frame, on_chunk, NULL, NULL};
    bool keeps_frames = !mq_slice_starts(mq_slice_of(subprotocol), MQ_SLICE("mqtt"));
    struct websocket *websocket =
        websocket_of(mq_layer_new(&calls[keeps_frames], lower, is_client));
    websocket->is_client = is_client;
    MQ_ASSERT(wslay_frame_context_init(&websocket->frames, &frame_calls, websocket) == 0);
    MQ_ASSERT((is_client ? wslay_event_context_client_init : wslay_event_context_server_init)(
                  &websocket->events, &event_calls, websocket) == 0);
    wslay_event_config_set_no_buffering(websocket->events, 1);
    return websocket;
}

struct mq_stream *mq_websocket_connect(struct mq_env *env, const struct mq_endpoint *endpoint,
                                       const char *path, const char *subprotocol,
                                       const struct mq_stream_handler *handler, void *context)
{
    struct websocket *websocket =
        wrap(mq_env_connect(env, endpoint, NULL, NULL), subprotocol, true);
    struct handshake *handshake = websocket->handshake = mq_alloc(sizeof *handshake);
    websocket->masks = mq_random_stream(mq_random_next(&env->random), "masks");
    handshake->subprotocol = subprotocol;
    mq_http_parser_init(&handshake->parser, HTTP_RESPONSE, 0);
    mq_websocket_put_request(&handshake->request, endpoint, path, subprotocol, &websocket->masks,
                             &handshake->proof);
    websocket->layer.stream.handler = handler;
    websocket->layer.stream.context = context;
    return &websocket->layer.stream;
}

struct mq_stream *mq_websocket_serve(struct mq_stream *lower, const char *subprotocol)
{
    struct websocket *websocket = wrap(lower, subprotocol, false);
    websocket->layer.established = true;
    return &websocket->layer.stream;
}
