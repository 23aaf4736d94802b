/* The connection and its channels. */
#include "broker/protocol/amqp_adapter.h"

#include "broker/protocol/amqp_peer.h"

/* The engine searches its links and handles one by one, and each costs it some kilobytes. */
enum { LINKS_MAX = 10000 };

static struct mq_amqp_peer *peer_of(struct mq_connection *connection)
{
    return MQ_OWNER(connection, struct mq_amqp_peer, connection);
}

const char *mq_amqp_condition(const struct mq_amqp_fault *fault)
{
    static const char *const conditions[MQ_CAUSES] = {
        [MQ_CAUSE_NO_DESTINATION] = "amqp:not-found",
        [MQ_CAUSE_BAD_LOGIN] = "amqp:unauthorized-access",
        [MQ_CAUSE_FORBIDDEN] = "amqp:unauthorized-access",
        [MQ_CAUSE_IN_USE] = "amqp:resource-locked",
        [MQ_CAUSE_NO_ROOM] = "amqp:resource-limit-exceeded",
        [MQ_CAUSE_NO_TRANSACTION] = "amqp:transaction:unknown-id",
        [MQ_CAUSE_ROLLED_BACK] = "amqp:transaction:rollback",
        [MQ_CAUSE_OUT_OF_ORDER] = "amqp:illegal-state",
        [MQ_CAUSE_NOT_UNDERSTOOD] = "amqp:not-implemented",
    };
    const char *condition = fault->condition ? fault->condition : conditions[fault->error.cause];
    return condition ? condition : "amqp:invalid-field";
}

static void set_condition(pn_condition_t *condition, const char *name, const char *description)
{
    pn_condition_set_name(condition, name);
    pn_condition_set_description(condition, description);
}

void mq_amqp_explain(pn_condition_t *condition, const struct mq_amqp_fault *fault)
{
    set_condition(condition, mq_amqp_condition(fault), fault->error.message);
}

void mq_amqp_set_symbols(struct mq_amqp_peer *peer, pn_data_t *data, const char *words)
{
    peer->scratch->encoded.size = 0;
    mq_amqp_put_symbols(&peer->scratch->encoded, words);
    mq_amqp_data_set(data, mq_buffer_slice(&peer->scratch->encoded));
}

struct mq_buffer *mq_amqp_output(struct mq_amqp_peer *peer)
{
    struct mq_connection *connection = &peer->connection;
    return peer->confirms || connection->held.count ? mq_connection_reply(connection)
                                                    : &connection->stream->output;
}

void mq_amqp_flush(struct mq_amqp_peer *peer)
{
    struct mq_buffer *output = mq_amqp_output(peer);
    size_t before = output->size;
    mq_amqp_engine_pull(&peer->engine, output);
    if (output->size > before) {
        mq_amqp_note_output(peer, mq_slice_from(mq_buffer_slice(output), before));
        mq_connection_replied(&peer->connection, output);
    }
    peer->confirms = false;
    peer->unflushed_bytes = 0;
    mq_amqp_review_sending(peer);
}

static void end_turn(void *context)
{
    struct mq_amqp_peer *peer = context;
    if (!peer->connection.closing) {
        mq_amqp_review_limited(peer);
        mq_amqp_flush(peer);
        /* They say only that something has been sent. */
        pn_collector_drain(peer->engine.events);
    }
}

static bool show_engine(struct mq_amqp_peer *peer, const struct mq_amqp_frame *frame,
                        struct mq_amqp_fault *fault)
{
    struct mq_buffer *abridged = &peer->scratch->encoded;
    abridged->size = 0;
    mq_amqp_frame_abridge(frame, abridged);
    if (mq_amqp_engine_push(&peer->engine, mq_buffer_slice(abridged))) {
        return true;
    }
    /* It has written its own close. */
    const char *why = pn_condition_get_description(pn_transport_condition(peer->engine.transport));
    return MQ_AMQP_FAULT(fault, "not-allowed", "%s", why ? why : "the frame is out of place");
}

static void end_channel(struct mq_amqp_peer *peer, struct mq_amqp_channel *channel)
{
    mq_amqp_drop_links(channel);
    pn_session_close(channel->endpoint);
    channel->ended = true;
    peer->confirms = true;
    mq_amqp_flush(peer);
}

static void end_for_errant_link(struct mq_amqp_peer *peer, struct mq_amqp_channel *channel)
{
    set_condition(pn_session_condition(channel->endpoint), "amqp:session:errant-link",
                  "a frame came for a link that was detached with an error");
    end_channel(peer, channel);
}

/* What the engine has made of a frame, where only an event tells. */
static void handle_events(struct mq_amqp_peer *peer, struct mq_amqp_channel *channel,
                          const struct mq_amqp_frame *frame)
{
    bool is_errant = false;
    for (pn_event_t *event; (event = pn_collector_next(peer->engine.events));) {
        pn_event_type_t type = pn_event_type(event);
        if (type == PN_SESSION_REMOTE_OPEN) {
            channel->endpoint = pn_event_session(event);
            channel->incoming_id = (uint32_t)frame->fields[MQ_BEGIN_OUTGOING_ID].number;
            mq_amqp_answer_begin(peer, channel);
        } else if (type == PN_LINK_REMOTE_OPEN) {
            mq_amqp_on_attach(peer, channel, pn_event_link(event), frame);
        } else if (type == PN_DELIVERY && frame->performative == MQ_AMQP_DISPOSITION) {
            struct mq_amqp_link *link = pn_link_get_context(pn_event_link(event));
            if (link && link->consumer) {
                mq_amqp_on_disposition(link, pn_event_delivery(event),
                                       &frame->fields[MQ_DISPOSITION_STATE]);
            } else if (link) {
                is_errant |= mq_amqp_is_errant(link);
            }
        }
    }
    if (is_errant) {
        end_for_errant_link(peer, channel);
    }
}

static bool on_attach(struct mq_amqp_peer *peer, struct mq_amqp_channel *channel,
                      const struct mq_amqp_frame *frame, struct mq_amqp_fault *fault)
{
    const struct mq_amqp_value *unsettled = &frame->fields[MQ_ATTACH_UNSETTLED];
    struct mq_amqp_link *earlier = mq_amqp_namesake(peer, frame);
    if (earlier && earlier->channel == channel && mq_amqp_is_errant(earlier) &&
        (earlier->handle || !unsettled->type)) {
        end_for_errant_link(peer, channel);
        return true;
    }
    /* Our attach has no unsettled map, which tells the peer that the rest is settled (2.6.13). */
    if (earlier && !earlier->handle) {
        if (earlier->consumer && !earlier->peer->connection.closing) {
            mq_amqp_resolve_unsettled(earlier, unsettled);
        }
        mq_amqp_discard_link(earlier);
    }
    return peer->link_count < LINKS_MAX
               ? show_engine(peer, frame, fault)
               : MQ_AMQP_FAULT(fault, "resource-limit-exceeded", "a connection may have %d links",
                               LINKS_MAX);
}

static bool names_transaction(const struct mq_amqp_frame *flow)
{
    struct mq_amqp_items items = mq_amqp_items_of(&flow->fields[MQ_FLOW_PROPERTIES]);
    for (struct mq_amqp_value key, value;
         mq_amqp_next(&items, &key) && mq_amqp_next(&items, &value);) {
        if (mq_amqp_has_symbol(&key, "txn-id") && value.type != MQ_AMQP_NULL) {
            return true;
        }
    }
    return false;
}

static bool on_link_frame(struct mq_amqp_peer *peer, struct mq_amqp_channel *channel,
                          const struct mq_amqp_frame *frame, uint32_t handle,
                          struct mq_amqp_fault *fault)
{
    if (handle > MQ_AMQP_HANDLE_MAX) {
        return MQ_AMQP_FAULT(fault, "connection:framing-error", "the handle %u is above %d", handle,
                             MQ_AMQP_HANDLE_MAX);
    }
    const struct mq_amqp_handle *known = mq_map_find(&channel->handles, MQ_KEY(handle));
    struct mq_amqp_link *link = known ? known->link : NULL;
    if (link && frame->performative != MQ_AMQP_DETACH && mq_amqp_is_errant(link)) {
        end_for_errant_link(peer, channel);
        return true;
    }
    if (frame->performative == MQ_AMQP_ATTACH) {
        return link ? MQ_AMQP_FAULT(fault, "session:handle-in-use", "the handle %u is in use",
                                    handle)
                    : on_attach(peer, channel, frame, fault);
    }
    if (!link) {
        (void)MQ_AMQP_FAULT(fault, "session:unattached-handle", "no link has the handle %u",
                            handle);
        mq_amqp_explain(pn_session_condition(channel->endpoint), fault);
        end_channel(peer, channel);
        return true;
    }
    if (frame->performative == MQ_AMQP_TRANSFER) {
        channel->incoming_id++;
        return mq_amqp_check_transfer(link, frame, fault) && show_engine(peer, frame, fault) &&
               mq_amqp_on_transfer(link, frame, fault);
    }
    if (!show_engine(peer, frame, fault)) {
        return false;
    }
    if (frame->performative == MQ_AMQP_DETACH) {
        mq_amqp_on_detach(link, frame);
        return true;
    }
    if (link->consumer && names_transaction(frame)) {
        (void)MQ_AMQP_FAULT(fault, "not-implemented",
                            "messages cannot be acquired in a transaction");
        mq_amqp_refuse_link(link, fault); /* 4.4.3 */
    } else if (link->consumer) {
        link->credit_given = (uint32_t)frame->fields[MQ_FLOW_CREDIT].number;
        mq_amqp_on_credit(link);
    } else {
        mq_amqp_give_credit(link);
    }
    if (frame->fields[MQ_FLOW_ECHO].number) {
        mq_amqp_echo(peer, channel, link, frame);
    }
    return true;
}

/* NULL for a frame that is about no one link. */
static const struct mq_amqp_value *handle_in(const struct mq_amqp_frame *frame)
{
    switch (frame->performative) {
    case MQ_AMQP_ATTACH:
        return &frame->fields[MQ_ATTACH_HANDLE];
    case MQ_AMQP_FLOW:
        return frame->fields[MQ_FLOW_HANDLE].type ? &frame->fields[MQ_FLOW_HANDLE] : NULL;
    case MQ_AMQP_TRANSFER:
        return &frame->fields[MQ_TRANSFER_HANDLE];
    case MQ_AMQP_DETACH:
        return &frame->fields[MQ_DETACH_HANDLE];
    default:
        return NULL;
    }
}

static bool on_channel_frame(struct mq_amqp_peer *peer, const struct mq_amqp_frame *frame,
                             struct mq_amqp_fault *fault)
{
    struct mq_amqp_channel *channel = mq_map_find(&peer->channels, MQ_KEY(frame->channel));
    bool begins = frame->performative == MQ_AMQP_BEGIN;
    if (begins && (channel || frame->fields[MQ_BEGIN_REMOTE_CHANNEL].type)) {
        return MQ_AMQP_FAULT(
            fault, "illegal-state",
            "the begin on channel %d repeats one, or answers one that was not sent",
            frame->channel);
    }
    if (begins) {
        channel = mq_map_insert(&peer->channels, MQ_KEY(frame->channel), sizeof *channel);
    } else if (!channel) {
        return MQ_AMQP_FAULT(fault, "illegal-state", "no session has begun on channel %d",
                             frame->channel);
    } else if (channel->ended && frame->performative != MQ_AMQP_END) {
        return true; /* 2.5.4 */
    }
    const struct mq_amqp_value *handle = handle_in(frame);
    if (!(handle ? on_link_frame(peer, channel, frame, (uint32_t)handle->number, fault)
                 : show_engine(peer, frame, fault))) {
        return false;
    }
    handle_events(peer, channel, frame);
    if (frame->performative == MQ_AMQP_FLOW && !handle && frame->fields[MQ_FLOW_ECHO].number) {
        mq_amqp_echo(peer, channel, NULL, frame);
    }
    if (frame->performative == MQ_AMQP_END) {
        end_channel(peer, channel);
        pn_session_free(channel->endpoint);
        mq_map_delete(&peer->channels, &channel->in_map);
    }
    return true;
}

static bool on_frame(struct mq_amqp_peer *peer, const struct mq_amqp_frame *frame,
                     struct mq_amqp_fault *fault)
{
    if (peer->stage < MQ_AMQP_AWAITS_OPEN) {
        return mq_amqp_on_sasl(peer, frame, fault);
    }
    if (frame->is_sasl) {
        return MQ_AMQP_FAULT(fault, "connection:framing-error", "a SASL frame came after SASL");
    }
    if (frame->performative == MQ_AMQP_PLAIN) {
        return true;
    }
    if ((frame->performative == MQ_AMQP_OPEN) != (peer->stage == MQ_AMQP_AWAITS_OPEN)) {
        return MQ_AMQP_FAULT(fault, "illegal-state", "open must be the first frame, and only that");
    }
    if (frame->performative == MQ_AMQP_OPEN) {
        return show_engine(peer, frame, fault) && mq_amqp_on_open(peer, frame, fault);
    }
    if (frame->performative != MQ_AMQP_CLOSE) {
        return on_channel_frame(peer, frame, fault);
    }
    pn_connection_close(peer->engine.connection);
    peer->confirms = true;
    mq_amqp_flush(peer);
    mq_connection_close(&peer->connection, false);
    return true;
}

/* Takes a protocol header or a frame off `rest`, unless it is incomplete or must come again. */
static bool step(struct mq_amqp_peer *peer, struct mq_slice *rest, struct mq_amqp_fault *fault)
{
    static const char *const conditions[] = {[MQ_AMQP_BAD_FRAMING] =
                                                 "amqp:connection:framing-error",
                                             [MQ_AMQP_BAD_ENCODING] = "amqp:decode-error",
                                             [MQ_AMQP_BAD_FIELD] = "amqp:invalid-field"};
    if (peer->stage == MQ_AMQP_AWAITS_HEADER || peer->stage == MQ_AMQP_AWAITS_SECOND_HEADER) {
        struct mq_slice header = {rest->data, MQ_AMQP_PROTOCOL_HEADER.size};
        return rest->size < header.size ||
               (mq_slice_take(rest, header) && mq_amqp_on_header(peer, header, fault));
    }
    struct mq_slice after = *rest;
    struct mq_amqp_frame frame;
    enum mq_amqp_cut cut = mq_amqp_frame_take(&after, &frame, &fault->error);
    if (cut != MQ_AMQP_WHOLE) {
        fault->condition = conditions[cut];
        return cut == MQ_AMQP_INCOMPLETE;
    }
    if (peer->stalled) {
        mq_amqp_take_message(peer->stalled, frame.payload);
    } else if (!on_frame(peer, &frame, fault)) {
        return false;
    }
    *rest = peer->stalled ? *rest : after;
    return true;
}

static size_t receive(struct mq_connection *connection, struct mq_slice bytes)
{
    struct mq_amqp_peer *peer = peer_of(connection);
    struct mq_slice rest = bytes;
    mq_amqp_review_limited(peer);
    for (size_t before = SIZE_MAX; rest.size < before && !connection->closing;) {
        struct mq_amqp_fault fault;
        fault.condition = NULL;
        before = rest.size;
        if (!step(peer, &rest, &fault)) {
            peer->condition = mq_amqp_condition(&fault);
            mq_connection_refuse(connection, fault.error.message);
        }
    }
    if (connection->closing) {
        return bytes.size;
    }
    if (peer->stage >= MQ_AMQP_AWAITS_OPEN) {
        mq_amqp_review_suspended(peer);
        mq_amqp_flush(peer);
    }
    return bytes.size - rest.size;
}

static size_t kept_bytes(struct mq_connection *connection)
{
    return peer_of(connection)->partial_bytes;
}

static void put_heartbeat(struct mq_connection *connection, struct mq_buffer *output)
{
    (void)connection;
    mq_buffer_add_slice(output, MQ_AMQP_HEARTBEAT);
}

static void put_error(struct mq_connection *connection, struct mq_buffer *output,
                      const char *reason)
{
    struct mq_amqp_peer *peer = peer_of(connection);
    if (peer->stage == MQ_AMQP_AWAITS_HEADER) {
        mq_amqp_start_engine(peer);
    }
    if (peer->engine.connection &&
        pn_connection_state(peer->engine.connection) & PN_REMOTE_UNINIT) {
        /* The engine keeps its close back until it has seen an open. */
        show_engine(peer, &(struct mq_amqp_frame){.performative = MQ_AMQP_OPEN},
                    &(struct mq_amqp_fault){0});
    }
    if (peer->engine.connection) {
        const char *otherwise = strcmp(reason, MQ_DISPLACED) == 0 ? "amqp:connection:forced"
                                                                  : "amqp:resource-limit-exceeded";
        set_condition(pn_connection_condition(peer->engine.connection),
                      peer->condition ? peer->condition : otherwise, reason);
        pn_connection_close(peer->engine.connection);
        mq_amqp_engine_pull(&peer->engine, output);
    }
}

static void start(struct mq_connection *connection)
{
    struct mq_amqp_peer *peer = peer_of(connection);
    struct mq_process *process = &mq_amqp_core(peer)->env->process;
    peer->scratch = connection->scratch;
    mq_timer_init(&peer->end_of_turn, process, end_turn, peer);
    mq_timer_init(&peer->credit_poll, process, mq_amqp_poll_credit, peer);
}

static void fini(struct mq_connection *connection)
{
    struct mq_amqp_peer *peer = peer_of(connection);
    MQ_MAP_EACH(struct mq_amqp_channel, channel, &peer->channels)
    {
        mq_amqp_drop_links(channel);
    }
    mq_map_clear(&peer->channels);
    mq_amqp_leave_container(peer);
    MQ_RELEASE(peer->outgoing_ids);
    mq_amqp_engine_fini(&peer->engine);
    mq_timer_stop(&peer->end_of_turn);
    mq_timer_stop(&peer->credit_poll);
}

static void scratch_fini(void *memory)
{
    struct mq_amqp_scratch *scratch = memory;
    mq_amqp_mapping_fini(&scratch->mapping);
    mq_buffer_fini(&scratch->encoded);
}

const struct mq_adapter mq_amqp_adapter = {
    .peer_bytes = sizeof(struct mq_amqp_peer),
    .scratch_bytes = sizeof(struct mq_amqp_scratch),
    .refuses_late = true,
    .start = start,
    .receive = receive,
    .kept_bytes = kept_bytes,
    .deliver = mq_amqp_deliver,
    .idle = mq_amqp_finish_drain,
    .put_heartbeat = put_heartbeat,
    .put_error = put_error,
    .fini = fini,
    .scratch_fini = scratch_fini,
};
