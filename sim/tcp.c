/* Each end owns the bytes that it sends, until the peer has used them:
 *
 *     | arrived | flying: they have an arrival time | moving: in the transfer | queued |
 *
 * One transfer runs at a time. When it ends, each frame in it is given the time at which its own
 * last byte left, plus the latency. */
#include "sim/tcp.h"

#include <math.h>

#include "sim/processor.h"

enum {
    TRANSFER_BYTES_MAX = 64 << 10,
    UNREAD_BYTES_MAX = 256 << 10, /* the receive window of a program that is not reading */
};

/* A transfer is kept this short, so that a large frame on a slow link does not look like silence.
 */
#define TRANSFER_S_MAX 0.05

enum signal { DATA, OPEN, ACCEPT, FINISH, RESET };

struct piece {
    size_t size;
    int64_t written_ns; /* when its program got to writing it */
    int64_t arrival_ns;
    enum signal signal;
    bool ends_mid_frame;
};

struct end {
    struct mq_stream stream;
    struct mq_machine *machine;
    struct mq_link in_machine;
    struct end *peer;
    bool is_server, was_accepted;
    uint16_t port;

    struct mq_buffer bytes;
    MQ_ARRAY(struct piece) pieces; /* not yet arrived */
    size_t arrived_bytes, flying_count, moving_count;
    size_t unwritten_count; /* the last pieces, which one call writes at the end of the turn */
    double rate;            /* that the last transfer achieved */
    struct mq_transfer transfer;
    struct mq_timer pump, arrival;

    /* What the program has yet to be told. */
    struct mq_timer news;
    size_t unseen_bytes, unseen_count;
    bool opening, input_waits;
    const char *ending;
    bool gone; /* the program has no more to do with it */
};

struct connection {
    struct end ends[2]; /* the client's, the server's */
};

static struct end *end_of(struct mq_stream *stream)
{
    return MQ_OWNER(stream, struct end, stream);
}

static int64_t now_ns(const struct end *end)
{
    return mq_env_now_ns(end->stream.env);
}

static int64_t latency_ns(const struct end *end)
{
    int64_t slow_ns = MQ_MAX(end->machine->slow_latency_ns, end->peer->machine->slow_latency_ns);
    return MQ_MAX(end->transfer.route.latency_ns, slow_ns);
}

static void free_connection(struct end *end)
{
    struct connection *connection = (struct connection *)(end->is_server ? end->peer : end);
    for (end = connection->ends; end < connection->ends + 2; end++) {
        mq_list_remove(&end->in_machine);
        mq_transfer_fini(&end->transfer);
        mq_timer_stop(&end->pump);
        mq_timer_stop(&end->arrival);
        mq_timer_stop(&end->news);
        mq_buffer_fini(&end->stream.output);
        mq_buffer_fini(&end->bytes);
        MQ_RELEASE(end->pieces);
    }
    free(connection);
}

static void queue_piece(struct end *end, enum signal signal, size_t size)
{
    MQ_PUSH(end->pieces) = (struct piece){.size = size, .signal = signal};
    end->stream.queued_bytes += size;
    end->unwritten_count++;
    mq_timer_defer_late(&end->pump);
}

/* The peer gets the first part of a long write while the rest is still being copied. */
static void pay_for_writing(struct end *end)
{
    size_t count =
        MQ_MIN(end->unwritten_count, end->pieces.count - end->flying_count - end->moving_count);
    size_t first = end->pieces.count - count;
    end->unwritten_count = 0;
    if (!end->stream.env->process.runner) {
        return;
    }
    for (size_t from = first, until = first; from < end->pieces.count;) {
        size_t size = 0;
        while (until < end->pieces.count && size < TRANSFER_BYTES_MAX) {
            size += end->pieces.items[until++].size;
        }
        int64_t written_ns =
            size ? mq_processor_write(end->stream.env, from == first, until - from, size) : 0;
        while (from < until) {
            end->pieces.items[from++].written_ns = written_ns;
        }
    }
}

/* A transfer does not wait for its program's processor, which would take an event. What it was
 * early by is added here. */
static void launch(struct end *end, int64_t started_ns, int64_t moved_ns)
{
    struct piece *piece = &end->pieces.items[end->flying_count];
    piece->arrival_ns = MQ_MAX(MQ_MAX(started_ns, piece->written_ns) + moved_ns + latency_ns(end),
                               end->flying_count ? piece[-1].arrival_ns : 0);
    if (end->flying_count++ == 0) {
        mq_timer_start(&end->arrival, piece->arrival_ns);
    }
}

static bool may_send(const struct end *end)
{
    return end->flying_count < end->pieces.count && !end->machine->mute &&
           mq_machine_hears(end->peer->machine, end->machine) &&
           (end->peer->unseen_bytes < UNREAD_BYTES_MAX ||
            end->pieces.items[end->flying_count].signal != DATA);
}

static void split_piece(struct end *end, size_t index, size_t first_size)
{
    MQ_RESERVE(end->pieces, 1);
    struct piece *piece = &end->pieces.items[index];
    memmove(piece + 1, piece, (end->pieces.count++ - index) * sizeof *piece);
    piece[0].size = first_size;
    piece[1].size -= first_size;
}

/* Frames share a transfer only if it ends before the first of them is due to arrive. Otherwise that
 * one would be late, since its time is known only at the end. */
static size_t fill(struct mq_transfer *transfer)
{
    struct end *end = MQ_OWNER(transfer, struct end, transfer);
    pay_for_writing(end);
    if (!may_send(end) || end->pieces.items[end->flying_count].signal != DATA) {
        mq_timer_defer_late(&end->pump);
        return 0;
    }
    double own = end->machine->slow_bandwidth;
    double far = end->peer->machine->slow_bandwidth;
    transfer->rate_max = own > 0 && far > 0 ? MQ_MIN(own, far) : MQ_MAX(own, far);
    double rate = transfer->rate_max > 0 ? MQ_MIN(end->rate, transfer->rate_max) : end->rate;
    size_t most = (size_t)MQ_MIN(TRANSFER_BYTES_MAX, 1 + rate * TRANSFER_S_MAX);
    if (end->pieces.items[end->flying_count].size > most) {
        split_piece(end, end->flying_count, most);
    }
    const struct piece *first = &end->pieces.items[end->flying_count];
    const struct piece *piece = first + 1;
    size_t size = first->size;
    most = (size_t)MQ_MIN((double)most,
                          (double)size + MQ_MIN(rate, 1e15) * (double)latency_ns(end) / 1e9);
    for (; piece <= &MQ_LAST(end->pieces) && piece->signal == DATA && size + piece->size <= most;
         piece++) {
        size += piece->size;
    }
    end->moving_count = (size_t)(piece - first);
    end->stream.queued_bytes -= size;
    if (end->stream.awaits_drain) {
        mq_timer_defer(&end->news);
    }
    return size;
}

static void transfer_done(struct mq_transfer *transfer)
{
    struct end *end = MQ_OWNER(transfer, struct end, transfer);
    size_t total = 0;
    for (size_t i = 0; i < end->moving_count; i++) {
        total += end->pieces.items[end->flying_count + i].size;
    }
    end->machine->sent_bytes += total;
    end->peer->machine->received_bytes += total;
    double duration_ns = (double)(now_ns(end) - transfer->started_ns);
    end->rate = MQ_MIN((double)total * 1e9 / MQ_MAX(duration_ns, 1), transfer->route.bandwidth);
    for (size_t sent = 0; end->moving_count; end->moving_count--) {
        sent += end->pieces.items[end->flying_count].size;
        launch(end, transfer->started_ns, llround(duration_ns * (double)sent / (double)total));
    }
    mq_timer_defer_late(&end->pump);
}

static void pump(void *context)
{
    struct end *end = context;
    if (end->gone && end->peer->gone) {
        if (!end->moving_count && !end->peer->moving_count) {
            free_connection(end);
        }
        return;
    }
    pay_for_writing(end);
    while (!end->moving_count && may_send(end)) {
        if (end->pieces.items[end->flying_count].signal == DATA) {
            mq_transfer_request(&end->transfer);
            return;
        }
        launch(end, now_ns(end), 0);
    }
}

static void let_go(struct end *end)
{
    end->gone = true;
    end->unseen_bytes = 0;
    mq_timer_stop(&end->news);
    mq_timer_defer_late(&end->pump);
    mq_timer_defer_late(&end->peer->pump);
}

static void reset(struct end *end)
{
    size_t kept = end->flying_count + end->moving_count;
    /* A server that never got the opening has nothing to forget. */
    end->peer->gone |= kept < end->pieces.count && end->pieces.items[kept].signal == OPEN;
    /* A reset can overtake data, so the peer may be left with part of a frame. */
    for (size_t i = 0; !end->gone && !end->moving_count && i < kept; i++) {
        if (end->pieces.items[i].ends_mid_frame) {
            mq_env_log(end->stream.env, "a connection was reset in mid-frame");
            end->flying_count = kept = i + 1;
        }
    }
    end->pieces.count = kept;
    queue_piece(end, RESET, 0);
    let_go(end);
}

static struct mq_listener *listener_for(const struct end *end)
{
    MQ_EACH(listener, end->machine->listeners)
    {
        if ((*listener)->endpoint.port == end->port) {
            return *listener;
        }
    }
    return NULL;
}

static void take_piece(struct end *end, struct piece piece)
{
    if (piece.signal == DATA) {
        end->unseen_bytes += piece.size;
        end->unseen_count++;
    } else if (piece.signal >= FINISH) {
        end->ending = piece.signal == FINISH                      ? "the peer closed the connection"
                      : end->is_server || end->peer->was_accepted ? "connection reset by peer"
                                                                  : "connection refused";
    } else if (piece.signal == OPEN && !listener_for(end)) {
        reset(end);
        return;
    } else {
        end->opening = true;
        if (piece.signal == OPEN) {
            end->was_accepted = true;
            queue_piece(end, ACCEPT, 0);
        }
    }
    mq_timer_defer(&end->news);
}

static void arrive(void *context)
{
    struct end *end = context;
    if (!mq_machine_hears(end->peer->machine, end->machine)) {
        return;
    }
    while (end->flying_count && end->pieces.items[0].arrival_ns <= now_ns(end)) {
        struct piece piece = end->pieces.items[0];
        MQ_SHIFT(end->pieces, 1);
        end->flying_count--;
        end->arrived_bytes += piece.size;
        if (!end->peer->gone) {
            take_piece(end->peer, piece);
        }
    }
    if (end->flying_count) {
        mq_timer_start(&end->arrival, end->pieces.items[0].arrival_ns);
    }
}

static void tell_of_opening(struct end *end)
{
    struct mq_listener *listener = end->is_server ? listener_for(end) : NULL;
    end->opening = false;
    if (listener) {
        listener->accepted(listener, &end->stream);
    } else if (end->is_server) {
        reset(end);
    } else {
        end->stream.handler->opened(end->stream.context);
    }
}

static void tell_of_bytes(struct end *end)
{
    struct end *sender = end->peer;
    if (end->unseen_bytes >= UNREAD_BYTES_MAX) {
        mq_timer_defer_late(&sender->pump);
    }
    if (end->unseen_bytes) {
        mq_processor_read(end->stream.env, end->unseen_count, end->unseen_bytes);
    }
    end->unseen_bytes = end->unseen_count = 0;
    end->input_waits = false;
    size_t used = end->stream.handler->received(
        end->stream.context, (struct mq_slice){sender->bytes.data, sender->arrived_bytes});
    mq_buffer_consume(&sender->bytes, used);
    sender->arrived_bytes -= used;
}

static void tell_news(void *context)
{
    struct end *end = context;
    struct mq_stream *stream = &end->stream;
    if (end->opening) {
        tell_of_opening(end);
    }
    if (stream->handler && !stream->held && (end->unseen_bytes || end->input_waits) &&
        end->peer->arrived_bytes) {
        tell_of_bytes(end);
    }
    mq_stream_report_drained(stream);
    if (end->ending && !end->gone && !stream->held) {
        mq_stream_report_closed(stream, end->ending);
        reset(end);
    }
}

static void send_output(struct mq_stream *stream)
{
    struct end *end = end_of(stream);
    size_t size = stream->output.size;
    if (size) {
        mq_buffer_add(&end->bytes, stream->output.data, size);
        mq_buffer_consume(&stream->output, size);
        while (end->machine->world->splits && size > 1 &&
               mq_random_below(&end->machine->splitting, 3) == 0) {
            size_t first_size = 1 + mq_random_below(&end->machine->splitting, size - 1);
            queue_piece(end, DATA, first_size);
            MQ_LAST(end->pieces).ends_mid_frame = true;
            size -= first_size;
        }
        queue_piece(end, DATA, size);
    }
}

static void hold_changed(struct mq_stream *stream)
{
    struct end *end = end_of(stream);
    end->input_waits = true;
    mq_timer_defer(&end->news);
}

static void close_stream(struct mq_stream *stream, bool resets)
{
    struct end *end = end_of(stream);
    if (resets || end->machine->dying) {
        reset(end);
    } else {
        queue_piece(end, FINISH, 0);
        let_go(end);
    }
}

static void init_end(struct end *end, struct mq_machine *machine, struct end *peer,
                     const struct mq_machine *far)
{
    static const struct mq_stream_calls calls = {send_output, hold_changed, close_stream};
    struct mq_network *network = &machine->world->network;
    struct mq_route route = mq_network_route(network, machine->host, far->host);
    route.latency_ns += machine->world->star_latency_ns;
    machine->bandwidth = MQ_MAX(machine->bandwidth, route.bandwidth);
    *end = (struct end){.stream = {.env = &machine->env, .calls = &calls},
                        .machine = machine,
                        .peer = peer,
                        .rate = route.bandwidth};
    mq_list_append(&machine->ends, &end->in_machine);
    mq_transfer_init(&end->transfer, network, route);
    end->transfer.fill = fill;
    end->transfer.done = transfer_done;
    mq_timer_init(&end->pump, &network->process, pump, end);
    mq_timer_init(&end->arrival, &network->process, arrive, end);
    mq_timer_init(&end->news, &machine->env.process, tell_news, end);
}

struct mq_stream *mq_tcp_connect(struct mq_env *env, const struct mq_endpoint *endpoint)
{
    struct mq_machine *client = mq_machine_of(env);
    struct mq_machine *server = mq_map_find(&client->world->machines, mq_slice_of(endpoint->host));
    MQ_ASSERT(server && server != client);
    struct connection *connection = mq_alloc(sizeof *connection);
    struct end *ends = connection->ends;
    init_end(&ends[0], client, &ends[1], server);
    init_end(&ends[1], server, &ends[0], client);
    ends[1].is_server = true;
    ends[1].port = endpoint->port;
    queue_piece(&ends[0], OPEN, 0);
    return &ends[0].stream;
}

void mq_tcp_review(struct mq_machine *machine)
{
    MQ_LIST_EACH(struct end, end, &machine->ends, in_machine)
    {
        mq_timer_defer_late(&end->pump);
        mq_timer_defer_late(&end->peer->pump);
        if (end->peer->flying_count) {
            mq_timer_start(&end->peer->arrival, end->peer->pieces.items[0].arrival_ns);
        }
    }
}

void mq_tcp_reset_all(struct mq_machine *machine)
{
    MQ_LIST_EACH(struct end, end, &machine->ends, in_machine)
    {
        if (!end->gone) {
            mq_stream_report_closed(&end->stream, "the connection was reset");
        }
        reset(end);
    }
}

void mq_tcp_free_all(struct mq_machine *machine)
{
    MQ_LIST_EACH(struct end, end, &machine->ends, in_machine)
    {
        free_connection(end);
    }
}
