/* From the first byte to the open. SASL is done here and not by the engine, whose SASL layer would
 * also act on AMQP frames from a client that has not logged in. */
#include <inttypes.h>

#include "broker/protocol/amqp_peer.h"

#define SOLE_CONNECTION "sole-connection-for-container"

enum { SASL_OK, SASL_AUTH };
enum { INIT_MECHANISM, INIT_RESPONSE };
/* The engine announces half of the silence that it is told to allow (2.4.5). */
enum { SILENCE_MAX_MS = 60000, IDLE_TIMEOUT_MIN_MS = 20, CHANNEL_MAX = 4095 };

static const struct mq_user *log_in_unnamed(struct mq_amqp_peer *peer, struct mq_error *error)
{
    return mq_connection_log_in(&peer->connection, (struct mq_slice){0}, (struct mq_slice){0},
                                error);
}

/* A client picks by its own taste, so it is offered nothing that is bound to fail. */
static const char *mechanisms(struct mq_amqp_peer *peer)
{
    struct mq_error ignored;
    const struct mq_user *user = log_in_unnamed(peer, &ignored);
    if (!user) {
        return "PLAIN";
    }
    return mq_user_name(user).size ? "EXTERNAL PLAIN ANONYMOUS" : "PLAIN ANONYMOUS";
}

void mq_amqp_start_engine(struct mq_amqp_peer *peer)
{
    struct mq_amqp_engine *engine = &peer->engine;
    mq_amqp_engine_init(engine);
    pn_transport_set_max_frame(engine->transport, MQ_AMQP_FRAME_BYTES_MAX);
    pn_transport_set_channel_max(engine->transport, CHANNEL_MAX);
    pn_transport_set_idle_timeout(engine->transport, SILENCE_MAX_MS);
    char *container = mq_format("mqlab-%" PRIu64, mq_amqp_core(peer)->origin);
    pn_connection_set_container(engine->connection, container);
    free(container);
    mq_amqp_engine_bind(engine);
    mq_amqp_engine_push(engine, MQ_AMQP_PROTOCOL_HEADER);
    peer->stage = MQ_AMQP_AWAITS_OPEN;
}

bool mq_amqp_on_header(struct mq_amqp_peer *peer, struct mq_slice header,
                       struct mq_amqp_fault *fault)
{
    if (mq_slice_equal(header, MQ_AMQP_PROTOCOL_HEADER)) {
        mq_amqp_start_engine(peer);
        return true;
    }
    bool wants_sasl =
        peer->stage == MQ_AMQP_AWAITS_HEADER && mq_slice_starts(header, MQ_SLICE("AMQP\3"));
    struct mq_buffer *output = &peer->connection.stream->output;
    mq_buffer_add_slice(output, wants_sasl ? MQ_AMQP_SASL_HEADER : MQ_AMQP_PROTOCOL_HEADER);
    mq_stream_send(peer->connection.stream);
    if (!wants_sasl || !mq_slice_equal(header, MQ_AMQP_SASL_HEADER)) {
        peer->stage = MQ_AMQP_TURNED_AWAY; /* with a header that we do speak (2.2) */
        return MQ_AMQP_FAULT(fault, "not-implemented", "the client does not speak AMQP 1.0");
    }
    size_t start = mq_amqp_frame_start(output, MQ_AMQP_SASL_MECHANISMS, 0);
    mq_amqp_put_symbols(output, mechanisms(peer));
    mq_amqp_frame_finish(output, start, 1);
    mq_stream_send(peer->connection.stream);
    peer->stage = MQ_AMQP_AWAITS_SASL_INIT;
    return true;
}

/* RFC 4616: whom to act as, NUL, the user, NUL, the password. */
static const struct mq_user *log_in_plainly(struct mq_amqp_peer *peer, struct mq_slice response,
                                            struct mq_error *error)
{
    struct mq_slice role = response.size ? mq_slice_split(&response, '\0') : response;
    struct mq_slice user = response.size ? mq_slice_split(&response, '\0') : response;
    if (!user.size || !response.data || (role.size && !mq_slice_equal(role, user))) {
        mq_error_set(error, "SASL PLAIN needs a user and a password, and no other identity");
        return NULL;
    }
    return mq_connection_log_in(&peer->connection, user, response, error);
}

static const struct mq_user *log_in(struct mq_amqp_peer *peer, struct mq_slice mechanism,
                                    struct mq_slice response, struct mq_error *error)
{
    if (mq_slice_equal(mechanism, MQ_SLICE("PLAIN"))) {
        return log_in_plainly(peer, response, error);
    }
    if (mq_slice_equal(mechanism, MQ_SLICE("ANONYMOUS"))) {
        return log_in_unnamed(peer, error);
    }
    if (mq_slice_equal(mechanism, MQ_SLICE("EXTERNAL")) &&
        peer->connection.stream->certified_name) {
        return mq_connection_log_in(&peer->connection, response, (struct mq_slice){0}, error);
    }
    mq_error_set(error, "the SASL mechanisms here are %s", mechanisms(peer));
    return NULL;
}

bool mq_amqp_on_sasl(struct mq_amqp_peer *peer, const struct mq_amqp_frame *frame,
                     struct mq_amqp_fault *fault)
{
    bool is_first = peer->stage == MQ_AMQP_AWAITS_SASL_INIT;
    if (frame->performative != (is_first ? MQ_AMQP_SASL_INIT : MQ_AMQP_SASL_RESPONSE)) {
        return MQ_AMQP_FAULT(fault, "illegal-state", "the client did not finish SASL");
    }
    struct mq_slice mechanism = is_first ? frame->fields[INIT_MECHANISM].bytes : MQ_SLICE("PLAIN");
    struct mq_slice response = frame->fields[is_first ? INIT_RESPONSE : 0].bytes;
    bool must_ask = !response.data && mq_slice_equal(mechanism, MQ_SLICE("PLAIN"));
    struct mq_buffer *output = &peer->connection.stream->output;
    size_t start =
        mq_amqp_frame_start(output, must_ask ? MQ_AMQP_SASL_CHALLENGE : MQ_AMQP_SASL_OUTCOME, 0);
    if (must_ask) {
        mq_amqp_put_bytes(output, MQ_AMQP_BINARY, MQ_SLICE(""));
    } else {
        peer->user = log_in(peer, mechanism, response, &fault->error);
        mq_amqp_put_number(output, MQ_AMQP_UBYTE, peer->user ? SASL_OK : SASL_AUTH);
    }
    mq_amqp_frame_finish(output, start, 1);
    mq_stream_send(peer->connection.stream);
    peer->stage = must_ask ? MQ_AMQP_AWAITS_SASL_RESPONSE : MQ_AMQP_AWAITS_SECOND_HEADER;
    return must_ask || peer->user;
}

/* A container may have many connections. The first has its id as the client id. */
static bool open_session(struct mq_amqp_peer *peer, const struct mq_amqp_frame *frame,
                         struct mq_amqp_fault *fault)
{
    if (!mq_connection_has_place(&peer->connection, &fault->error)) {
        return false;
    }
    int64_t idle_ms = mq_amqp_integer(&frame->fields[MQ_OPEN_IDLE_TIMEOUT]);
    if (idle_ms && idle_ms < IDLE_TIMEOUT_MIN_MS) {
        return MQ_AMQP_FAULT(fault, "invalid-field", "idle-time-out must be 0, or %d ms or more",
                             IDLE_TIMEOUT_MIN_MS);
    }
    struct mq_greeting greeting = {.user = peer->user ? peer->user
                                                      : log_in_unnamed(peer, &fault->error),
                                   .client_id = frame->fields[MQ_OPEN_CONTAINER].bytes};
    if (!mq_amqp_has_symbol(&frame->fields[MQ_OPEN_DESIRED], SOLE_CONNECTION) &&
        mq_session_find(mq_amqp_core(peer), greeting.client_id)) {
        greeting.client_id = (struct mq_slice){0};
    }
    if (!greeting.user || !mq_session_open(&peer->connection.session, &greeting, &fault->error)) {
        return false;
    }
    mq_amqp_join_container(peer, frame->fields[MQ_OPEN_CONTAINER].bytes);
    mq_connection_greeted(&peer->connection, idle_ms * MQ_MS / 2, SILENCE_MAX_MS * MQ_MS);
    return true;
}

bool mq_amqp_on_open(struct mq_amqp_peer *peer, const struct mq_amqp_frame *frame,
                     struct mq_amqp_fault *fault)
{
    pn_connection_t *connection = peer->engine.connection;
    if (!open_session(peer, frame, fault)) {
        /* These tell a JMS client to wait for the close, and that its client id is at fault. */
        pn_data_fill(pn_connection_properties(connection), "{so}",
                     "amqp:connection-establishment-failed", true);
        if (fault->error.cause == MQ_CAUSE_CLIENT_ID) {
            pn_data_fill(pn_condition_info(pn_connection_condition(connection)), "{ss}",
                         "invalid-field", "container-id");
        }
        return false;
    }
    mq_amqp_set_symbols(peer, pn_connection_offered_capabilities(connection),
                        "ANONYMOUS-RELAY DELAYED_DELIVERY " SOLE_CONNECTION);
    pn_data_fill(pn_connection_properties(connection), "{sSsS}", "product", "mqlab", "version",
                 MQ_VERSION);
    pn_connection_open(connection);
    peer->stage = MQ_AMQP_IS_OPEN;
    mq_amqp_flush(peer); /* before any heart-beat, and before anything that waits for the disk */
    return true;
}
