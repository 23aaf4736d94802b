#include "broker/protocol/openwire_adapter.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/protocol/openwire_peer.h"

/* What a frame may hold beside a body of the largest size. */
enum { FRAME_EXTRA_BYTES = 2 << 20, INACTIVITY_MIN_MS = 30 };

/* The client builds an exception of the class that it is told. */
static const char *const exception_classes[MQ_CAUSES] = {
    [MQ_CAUSE_BAD_DESTINATION] = "javax.jms.InvalidDestinationException",
    [MQ_CAUSE_NO_DESTINATION] = "org.apache.activemq.DestinationDoesNotExistException",
    [MQ_CAUSE_BAD_SELECTOR] = "javax.jms.InvalidSelectorException",
    [MQ_CAUSE_BAD_LOGIN] = "java.lang.SecurityException",
    [MQ_CAUSE_FORBIDDEN] = "java.lang.SecurityException",
    [MQ_CAUSE_CLIENT_ID] = "javax.jms.InvalidClientIDException",
    [MQ_CAUSE_NO_ROOM] = "javax.jms.ResourceAllocationException",
    [MQ_CAUSE_ROLLED_BACK] = "javax.jms.TransactionRolledBackException",
};

static struct mq_openwire_peer *peer_of(struct mq_connection *connection)
{
    return MQ_OWNER(connection, struct mq_openwire_peer, connection);
}

void mq_openwire_reply(struct mq_openwire_peer *peer, const struct mq_openwire_command *command)
{
    struct mq_buffer *reply = mq_connection_reply(&peer->connection);
    mq_openwire_encode(&peer->replies, command, reply);
    mq_connection_replied(&peer->connection, reply);
}

static size_t frame_bytes_max(const struct mq_openwire_peer *peer)
{
    return (size_t)peer->connection.owner->core->settings->message_bytes_max + FRAME_EXTRA_BYTES;
}

static struct mq_openwire_format our_offer(const struct mq_openwire_peer *peer)
{
    struct mq_openwire_format offer = mq_openwire_format_default();
    offer.frame_bytes_max = (int64_t)frame_bytes_max(peer);
    return offer;
}

static void start(struct mq_connection *connection)
{
    struct mq_openwire_peer *peer = peer_of(connection);
    peer->decoder.frame_bytes_max = MQ_GREETING_BYTES_MAX;
    struct mq_openwire_format offer = our_offer(peer);
    struct mq_buffer *reply = mq_connection_reply(connection);
    mq_openwire_format_offer(&offer, reply);
    mq_connection_replied(connection, reply);
}

static bool negotiate(struct mq_openwire_peer *peer, const struct mq_openwire_command *theirs,
                      struct mq_error *error)
{
    struct mq_connection *connection = &peer->connection;
    struct mq_openwire_format offer = our_offer(peer);
    struct mq_openwire_format agreed;
    if (!mq_openwire_format_agree(&offer, theirs, &agreed, error)) {
        return false;
    }
    peer->negotiated = true;
    peer->decoder.format = peer->dispatches.format = peer->replies.format = agreed;
    peer->replies.format.cache_slots = 0;
    if (!mq_connection_has_place(connection, error)) {
        return false;
    }
    int64_t silence_ns =
        agreed.inactivity_ms > 0 ? MQ_MAX(agreed.inactivity_ms, INACTIVITY_MIN_MS) * MQ_MS : 0;
    connection->watched_from_ns =
        connection->received_ns + MQ_MAX(agreed.initial_delay_ms, 0) * MQ_MS;
    mq_connection_greeted(connection, silence_ns / 3, silence_ns);
    mq_connection_enter_lobby(connection); /* a JMS connection logs in when it is first used */

    char id[MQ_ID_TEXT_BYTES];
    snprintf(id, sizeof id, "ID:%" PRIu64, connection->owner->core->origin);
    struct mq_openwire_broker_info info = {
        .command.type = MQ_OPENWIRE_BROKER_INFO,
        .broker =
            &(struct mq_openwire_id){.type = MQ_OPENWIRE_BROKER_ID, .connection = mq_slice_of(id)},
        .name = MQ_SLICE(MQ_BROKER_NAME),
    };
    mq_openwire_reply(peer, &info.command);
    return true;
}

static bool on_connect(struct mq_openwire_peer *peer,
                       const struct mq_openwire_connection_info *info, struct mq_error *error)
{
    struct mq_session *session = &peer->connection.session;
    if (!info->connection || !info->connection->connection.size ||
        memchr(info->connection->connection.data, '\0', info->connection->connection.size)) {
        return MQ_FAIL(error, "a connection needs an id");
    }
    struct mq_greeting greeting = {.name = info->connection->connection,
                                   .client_id = info->client_id,
                                   .takeover = MQ_TAKEOVER_SAME_NAME};
    if (session->name) {
        return mq_slice_equal(mq_session_name(session), greeting.name) ||
               MQ_FAIL(error, "this socket already carries another connection");
    }
    greeting.user = mq_connection_log_in(&peer->connection, info->user, info->password, error);
    if (!greeting.user) {
        mq_session_evict(session, "the login was refused"); /* after the answer */
        return false;
    }
    peer->replays = info->fault_tolerant;
    peer->decoder.frame_bytes_max = frame_bytes_max(peer);
    return mq_session_open(session, &greeting, error);
}

static bool on_destination(struct mq_session *session,
                           const struct mq_openwire_destination_info *info, struct mq_error *error)
{
    struct mq_address address = mq_openwire_read_address(info->destination);
    if (!address.kind || info->operation > MQ_OPENWIRE_REMOVE_DESTINATION) {
        return MQ_REFUSE(error, BAD_DESTINATION,
                         "a destination can be added or removed, and must be named");
    }
    return info->operation == MQ_OPENWIRE_ADD_DESTINATION
               ? mq_destination_create(session, address, error)
               : mq_destination_remove(session, address, error);
}

static bool on_remove(struct mq_openwire_peer *peer, const struct mq_openwire_remove_info *removal,
                      struct mq_error *error)
{
    uint8_t type = mq_openwire_type_of(removal->object);
    if (type < MQ_OPENWIRE_CONNECTION_ID || type > MQ_OPENWIRE_PRODUCER_ID) {
        return MQ_FAIL(error, "only a connection, session, consumer or producer can be removed");
    }
    if (type != MQ_OPENWIRE_PRODUCER_ID) {
        mq_openwire_unsubscribe(peer, removal);
    }
    if (type != MQ_OPENWIRE_CONSUMER_ID) {
        mq_openwire_remove_producers(peer, removal->object);
    }
    if (type == MQ_OPENWIRE_CONNECTION_ID) {
        mq_connection_end_session(&peer->connection, false);
    }
    return true;
}

static bool perform_in_session(struct mq_openwire_peer *peer,
                               const struct mq_openwire_command *command,
                               struct mq_openwire_response *response, struct mq_error *error)
{
    struct mq_session *session = &peer->connection.session;
    const void *fields = command;
    if (mq_openwire_is_message(command->type)) {
        return mq_openwire_send(peer, fields, error);
    }
    switch (command->type) {
    case MQ_OPENWIRE_MESSAGE_ACK:
        return mq_openwire_acknowledge(peer, fields, error);
    case MQ_OPENWIRE_TRANSACTION_INFO:
        return mq_openwire_transact(peer, fields, response, error);
    case MQ_OPENWIRE_CONSUMER_INFO:
        return mq_openwire_subscribe(peer, fields, error);
    case MQ_OPENWIRE_PRODUCER_INFO:
        return mq_openwire_add_producer(peer, fields, error);
    case MQ_OPENWIRE_DESTINATION_INFO:
        return on_destination(session, fields, error);
    case MQ_OPENWIRE_REMOVE_SUBSCRIPTION_INFO:
        return mq_session_delete_durable(
            session,
            ((const struct mq_openwire_remove_subscription_info *)fields)->subscription_name,
            error);
    case MQ_OPENWIRE_MESSAGE_PULL:
        mq_openwire_pull(peer, fields);
        return true;
    case MQ_OPENWIRE_CONSUMER_CONTROL:
        mq_openwire_control(peer, fields);
        return true;
    case MQ_OPENWIRE_SESSION_INFO: /* a session is only a part of its consumers' ids */
        return true;
    default:
        return MQ_FAIL(error, "the broker does not take the command %s",
                       mq_openwire_type_name(command->type));
    }
}

static bool perform(struct mq_openwire_peer *peer, const struct mq_openwire_command *command,
                    struct mq_openwire_response *response, struct mq_error *error)
{
    const void *fields = command;
    switch (command->type) {
    case MQ_OPENWIRE_CONNECTION_INFO:
        return on_connect(peer, fields, error);
    case MQ_OPENWIRE_REMOVE_INFO:
        return on_remove(peer, fields, error);
    case MQ_OPENWIRE_KEEP_ALIVE_INFO:
        *response = (struct mq_openwire_response){.command.type = MQ_OPENWIRE_KEEP_ALIVE_INFO};
        return true;
    case MQ_OPENWIRE_SHUTDOWN_INFO:
    case MQ_OPENWIRE_FLUSH_COMMAND:
    case MQ_OPENWIRE_CONNECTION_CONTROL:
    case MQ_OPENWIRE_RESPONSE: /* a failover client replays one for each request that it tracks */
        return true;
    case MQ_OPENWIRE_BROKER_INFO:
        return MQ_FAIL(error, "ActiveMQ's network connectors are not supported");
    default:
        return peer->connection.session.name ? perform_in_session(peer, command, response, error)
                                             : MQ_FAIL(error, "%s came before CONNECTION_INFO",
                                                       mq_openwire_type_name(command->type));
    }
}

static struct mq_openwire_exception exception_of(const struct mq_error *error)
{
    const char *class_name = exception_classes[error->cause];
    return (struct mq_openwire_exception){
        mq_slice_of(class_name ? class_name : "javax.jms.JMSException"),
        mq_slice_of(error->message)};
}

static void report_failure(struct mq_openwire_peer *peer, const struct mq_openwire_command *command,
                           struct mq_openwire_response *response, const struct mq_error *error)
{
    struct mq_openwire_exception exception = exception_of(error);
    if (response->exception.class_name.size) {
        exception.class_name = response->exception.class_name;
    }
    if (command->response_required) {
        response->command.type = MQ_OPENWIRE_EXCEPTION_RESPONSE;
        response->exception = exception;
        mq_openwire_reply(peer, &response->command);
        return;
    }
    /* The application may have no listener for this. */
    mq_env_log(peer->connection.owner->core->env, "connection %" PRIu64 ": refused %s: %s",
               peer->connection.session.number, mq_openwire_type_name(command->type),
               error->message);
    struct mq_openwire_connection_error report = {.command.type = MQ_OPENWIRE_CONNECTION_ERROR,
                                                  .exception = exception};
    mq_openwire_reply(peer, &report.command);
}

static void handle(struct mq_openwire_peer *peer, const struct mq_openwire_command *command)
{
    struct mq_error error;
    struct mq_openwire_response response = {.command.type = MQ_OPENWIRE_RESPONSE,
                                            .correlation = command->id};
    if (!perform(peer, command, &response, &error)) {
        report_failure(peer, command, &response, &error);
        return;
    }
    if (command->response_required && !peer->connection.stream->held) {
        mq_openwire_reply(peer, &response.command);
    }
    if (command->type == MQ_OPENWIRE_CONNECTION_INFO && peer->replies.format.version >= 6) {
        struct mq_openwire_connection_control control = {.command.type =
                                                             MQ_OPENWIRE_CONNECTION_CONTROL,
                                                         .connected_brokers = MQ_SLICE(""),
                                                         .reconnect_to = MQ_SLICE("")};
        mq_openwire_reply(peer, &control.command);
    } else if (command->type == MQ_OPENWIRE_SHUTDOWN_INFO) {
        mq_connection_close(&peer->connection, false);
    }
}

static size_t receive(struct mq_connection *connection, struct mq_slice bytes)
{
    struct mq_openwire_peer *peer = peer_of(connection);
    struct mq_slice rest = bytes;
    struct mq_error error;
    while (!connection->closing && !connection->session.evicted) {
        const struct mq_openwire_command *command = NULL;
        enum mq_openwire_result result = mq_openwire_decode(&peer->decoder, rest, &command, &error);
        if (result == MQ_OPENWIRE_FRAME && peer->negotiated) {
            handle(peer, command);
        } else if (result != MQ_OPENWIRE_INCOMPLETE &&
                   (result == MQ_OPENWIRE_MALFORMED || !negotiate(peer, command, &error))) {
            mq_connection_refuse(connection, error.message);
            break;
        }
        if (result == MQ_OPENWIRE_INCOMPLETE || connection->stream->held) {
            return bytes.size - rest.size;
        }
        rest = mq_slice_from(rest, mq_openwire_decoder_advance(&peer->decoder));
    }
    return bytes.size;
}

static void put_heartbeat(struct mq_connection *connection, struct mq_buffer *output)
{
    mq_openwire_encode(&peer_of(connection)->replies,
                       &(struct mq_openwire_command){.type = MQ_OPENWIRE_KEEP_ALIVE_INFO}, output);
}

static void put_error(struct mq_connection *connection, struct mq_buffer *output,
                      const char *reason)
{
    struct mq_openwire_peer *peer = peer_of(connection);
    struct mq_openwire_connection_error report = {
        .command.type = MQ_OPENWIRE_CONNECTION_ERROR,
        .exception = {MQ_SLICE("java.io.IOException"), mq_slice_of(reason)}};
    if (peer->negotiated) {
        mq_openwire_encode(&peer->replies, &report.command, output);
    }
}

static void fini(struct mq_connection *connection)
{
    struct mq_openwire_peer *peer = peer_of(connection);
    mq_openwire_forget_consumers(peer);
    mq_openwire_remove_producers(peer, NULL);
    mq_openwire_decoder_fini(&peer->decoder);
    mq_openwire_encoder_fini(&peer->dispatches);
    mq_openwire_encoder_fini(&peer->replies);
}

static void scratch_fini(void *memory)
{
    struct mq_openwire_scratch *scratch = memory;
    mq_openwire_rooms_fini(&scratch->rooms);
    mq_buffer_fini(&scratch->name);
    MQ_RELEASE(scratch->xids);
    MQ_RELEASE(scratch->xid_pointers);
}

const struct mq_adapter mq_openwire_adapter = {
    .peer_bytes = sizeof(struct mq_openwire_peer),
    .scratch_bytes = sizeof(struct mq_openwire_scratch),
    .refuses_late = true,
    .start = start,
    .receive = receive,
    .deliver = mq_openwire_deliver,
    .idle = mq_openwire_idle,
    .put_heartbeat = put_heartbeat,
    .put_error = put_error,
    .fini = fini,
    .scratch_fini = scratch_fini,
};
