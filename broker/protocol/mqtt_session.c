/* The packets that begin, shape and end a session. */
#include <inttypes.h>

#include "broker/core/kept.h"
#include "broker/core/send.h"
#include "broker/protocol/mqtt_peer.h"
#include "broker/wire/mqtt_topic.h"

static int64_t lifetime_ns_of(int64_t expiry_s)
{
    return expiry_s == UINT32_MAX ? MQ_NEVER : expiry_s * MQ_SECOND;
}

static struct mq_mqtt_fault check_connect(const struct mq_mqtt_connect *connect)
{
    if (mq_mqtt_find_text(connect->properties, MQ_MQTT_AUTH_METHOD).data) {
        return (struct mq_mqtt_fault){MQ_MQTT_BAD_AUTH_METHOD,
                                      "log in with a password or a certificate"};
    }
    if (mq_mqtt_find_text(connect->properties, MQ_MQTT_AUTH_DATA).data) {
        return (struct mq_mqtt_fault){MQ_MQTT_PROTOCOL_ERROR, "authentication data has no method"};
    }
    bool may_be_nameless =
        connect->version == MQ_MQTT_5 || (connect->version == MQ_MQTT_3_1_1 && connect->clean);
    if (!connect->client_id.size && !may_be_nameless) {
        return (struct mq_mqtt_fault){MQ_MQTT_BAD_CLIENT_ID, "the client id is empty"};
    }
    return (struct mq_mqtt_fault){0};
}

static char *make_client_id(struct mq_core *core)
{
    for (;;) {
        char *made = mq_format("mqlab%016" PRIx64, mq_random_next(&core->env->random));
        if (!mq_map_find(&core->mailboxes, mq_slice_of(made)) &&
            !mq_session_find(core, mq_slice_of(made))) {
            return made;
        }
        free(made);
    }
}

static bool open_session(struct mq_mqtt_peer *peer, const struct mq_mqtt_connect *connect,
                         const struct mq_draft *will, bool *resumed, struct mq_error *error)
{
    struct mq_session *session = &peer->connection.session;
    if (!mq_connection_has_place(&peer->connection, error)) {
        return false;
    }
    struct mq_slice asked = connect->properties;
    int64_t old_expiry_s = connect->version == MQ_MQTT_5 || connect->clean ? 0 : UINT32_MAX;
    int64_t window = mq_mqtt_find_number(asked, MQ_MQTT_RECEIVE_MAX, UINT16_MAX);
    struct mq_mailbox_terms terms = {
        .fresh = connect->clean,
        .lifetime_ns =
            lifetime_ns_of(mq_mqtt_find_number(asked, MQ_MQTT_SESSION_EXPIRY, old_expiry_s)),
        .will = will,
        .will_delay_ns =
            mq_mqtt_find_number(connect->will.properties, MQ_MQTT_WILL_DELAY, 0) * MQ_SECOND,
        .window = (size_t)MQ_MIN(window, MQ_MQTT_FLIGHTS_MAX),
    };
    char *made = connect->client_id.size ? NULL : make_client_id(session->core);
    struct mq_greeting greeting = {
        .user = mq_connection_log_in(&peer->connection, connect->user, connect->password, error),
        .client_id = made ? mq_slice_of(made) : connect->client_id,
        .takeover = MQ_TAKEOVER_ALWAYS};
    /* A CONNECT that is going to be refused must not displace anyone. */
    bool opened =
        greeting.user &&
        (!will || mq_send_check(greeting.user,
                                mq_addresses_of(mq_draft_address(will, MQ_PART_DESTINATION), true),
                                error)) &&
        mq_session_open(session, &greeting, error) &&
        mq_mailbox_open(session, &terms, resumed, error);
    free(made);
    return opened;
}

static void welcome(struct mq_mqtt_peer *peer, const struct mq_mqtt_connect *connect, bool resumed)
{
    struct mq_session *session = &peer->connection.session;
    struct mq_buffer *properties =
        &((struct mq_mqtt_scratch *)peer->connection.scratch)->properties;
    peer->connected = true;
    peer->in_bytes_max =
        (size_t)MQ_MIN(session->core->settings->message_bytes_max, MQ_MQTT_VARIABLE_MAX);
    MQ_MAP_EACH(struct mq_filter, filter, &session->mailbox->filters)
    {
        peer->uses_no_local |= filter->terms.options & MQ_MQTT_NO_LOCAL;
    }
    properties->size = 0;
    mq_mqtt_add_number(properties, MQ_MQTT_RECEIVE_MAX, MQ_MQTT_FLIGHTS_MAX);
    mq_mqtt_add_number(properties, MQ_MQTT_ALIAS_MAX, MQ_MQTT_ALIASES_MAX);
    mq_mqtt_add_number(properties, MQ_MQTT_PACKET_SIZE_MAX, (uint32_t)peer->in_bytes_max);
    if (!connect->client_id.size) {
        mq_mqtt_add_text(properties, MQ_MQTT_ASSIGNED_CLIENT_ID, mq_session_client_id(session));
    }
    struct mq_mqtt_packet answer = {.type = MQ_MQTT_CONNACK,
                                    .session_present = resumed,
                                    .properties = mq_buffer_slice(properties)};
    if (mq_mqtt_size_bytes(peer->version, &answer) > peer->out_bytes_max) {
        peer->connected = false;
        mq_mailbox_cancel_will(session->mailbox);
        mq_mqtt_refuse(peer, MQ_MQTT_TOO_LARGE, "the maximum packet size has no room for CONNACK");
        return;
    }
    mq_mqtt_reply(peer, answer, NULL);
    mq_connection_keep_order(&peer->connection);
    mq_connection_greeted(&peer->connection, 0, connect->keep_alive_s * MQ_SECOND * 3 / 2);
    mq_session_resume(session);
}

void mq_mqtt_on_connect(struct mq_mqtt_peer *peer, const struct mq_mqtt_packet *packet)
{
    struct mq_mqtt_scratch *scratch = peer->connection.scratch;
    struct mq_mqtt_connect connect;
    struct mq_mqtt_fault fault = mq_mqtt_read_connect(packet->payload, &connect);
    struct mq_draft will;
    peer->version = connect.version;
    if (!fault.code) {
        int64_t size_max =
            mq_mqtt_find_number(connect.properties, MQ_MQTT_PACKET_SIZE_MAX, UINT32_MAX);
        peer->out_bytes_max = MQ_MIN((size_t)size_max, peer->out_bytes_max);
        peer->wants_problems = mq_mqtt_find_number(connect.properties, MQ_MQTT_WANTS_PROBLEMS, 1);
        fault = check_connect(&connect);
    }
    if (!fault.code && connect.will.topic.data) {
        fault = mq_mqtt_read_message(&scratch->rooms, &connect.will, MQ_SLICE(""), 0, &will);
    }
    bool resumed = false;
    struct mq_error error;
    if (fault.code) {
        mq_mqtt_refuse(peer, fault.code, fault.reason);
    } else if (open_session(peer, &connect, connect.will.topic.data ? &will : NULL, &resumed,
                            &error)) {
        welcome(peer, &connect, resumed);
    } else {
        bool is_stranger = error.cause == MQ_CAUSE_BAD_LOGIN && !connect.user.data;
        mq_mqtt_refuse(peer, is_stranger ? MQ_MQTT_NOT_AUTHORIZED : mq_mqtt_code_for(&error),
                       error.message);
    }
}

void mq_mqtt_on_disconnect(struct mq_mqtt_peer *peer, const struct mq_mqtt_packet *packet)
{
    struct mq_mailbox *mailbox = peer->connection.session.mailbox;
    int64_t expiry_s = mq_mqtt_find_number(packet->properties, MQ_MQTT_SESSION_EXPIRY, -1);
    if (expiry_s > 0 && !mailbox->state.lifetime_ns) {
        mq_mqtt_refuse(peer, MQ_MQTT_PROTOCOL_ERROR, "a session expiry of 0 cannot be raised");
        return;
    }
    if (expiry_s >= 0) {
        mailbox->state.lifetime_ns = lifetime_ns_of(expiry_s);
    }
    if (packet->code == MQ_MQTT_SUCCESS) {
        mq_mailbox_cancel_will(mailbox);
    }
    mq_connection_close(&peer->connection, false);
}

static struct mq_filter_name read_name(struct mq_mqtt_peer *peer, struct mq_slice filter)
{
    struct mq_mqtt_scratch *scratch = peer->connection.scratch;
    struct mq_slice group;
    mq_mqtt_split_filter(&filter, &group);
    return (struct mq_filter_name){group, mq_mqtt_swap_name(filter, &scratch->rooms.topic)};
}

/* A bad filter is a protocol error, and so no part of its packet may take effect. */
static bool check_filters(struct mq_mqtt_peer *peer, const struct mq_mqtt_packet *packet)
{
    uint8_t options = 0;
    uint8_t *wanted = packet->type == MQ_MQTT_SUBSCRIBE ? &options : NULL;
    struct mq_slice group;
    for (struct mq_slice rest = packet->payload, filter;
         mq_mqtt_filters_next(&rest, &filter, wanted);) {
        if (!mq_mqtt_split_filter(&filter, &group)) {
            mq_mqtt_refuse(peer, MQ_MQTT_MALFORMED, "a topic filter is not valid");
            return false;
        }
        if (group.data && options & MQ_MQTT_NO_LOCAL) {
            mq_mqtt_refuse(peer, MQ_MQTT_PROTOCOL_ERROR, "a shared subscription has No Local");
            return false;
        }
    }
    return true;
}

static bool subscribe(struct mq_mqtt_peer *peer, struct mq_slice filter,
                      struct mq_filter_terms terms, struct mq_error *error)
{
    struct mq_mailbox *mailbox = peer->connection.session.mailbox;
    struct mq_filter_name name = read_name(peer, filter);
    bool is_new = !mq_filter_find(mailbox, name);
    if (is_new && mq_map_count(&mailbox->filters) >= MQ_LINKS_MAX) {
        return MQ_REFUSE(error, NO_ROOM, "a session may have at most %d subscriptions",
                         MQ_LINKS_MAX);
    }
    if (!mq_filter_set(mailbox, name, terms, error)) {
        return false;
    }
    peer->uses_no_local |= terms.options & MQ_MQTT_NO_LOCAL;
    if (!name.group.data && !(terms.options & MQ_MQTT_RETAINED_NEVER) &&
        (is_new || !(terms.options & MQ_MQTT_RETAINED_IF_NEW))) {
        struct mq_address topic = {MQ_ADDRESS_TOPIC, name.pattern};
        mq_kept_replay(mailbox->queue, mq_addresses_of(topic, true), false);
    }
    return true;
}

void mq_mqtt_on_subscribe(struct mq_mqtt_peer *peer, const struct mq_mqtt_packet *packet)
{
    struct mq_buffer *codes = &((struct mq_mqtt_scratch *)peer->connection.scratch)->codes;
    if (!check_filters(peer, packet)) {
        return;
    }
    uint32_t label = (uint32_t)mq_mqtt_find_number(packet->properties, MQ_MQTT_SUBSCRIPTION_ID, 0);
    struct mq_error error;
    const char *reason = NULL;
    uint8_t options = 0;
    codes->size = 0;
    for (struct mq_slice rest = packet->payload, filter;
         mq_mqtt_filters_next(&rest, &filter, &options);) {
        uint8_t code = options & MQ_MQTT_QOS_BITS;
        if (!subscribe(peer, filter, (struct mq_filter_terms){label, options, code > 0}, &error)) {
            reason = error.message;
            code = peer->version != MQ_MQTT_5                ? MQ_MQTT_FAILED
                   : error.cause == MQ_CAUSE_BAD_DESTINATION ? MQ_MQTT_BAD_FILTER
                                                             : mq_mqtt_code_for(&error);
        }
        mq_buffer_add_byte(codes, (char)code);
    }
    if (reason && peer->version == MQ_MQTT_3_1) { /* its SUBACK cannot say no */
        mq_mqtt_refuse(peer, MQ_MQTT_FAILED, reason);
        return;
    }
    mq_mqtt_reply(peer,
                  (struct mq_mqtt_packet){
                      .type = MQ_MQTT_SUBACK, .id = packet->id, .payload = mq_buffer_slice(codes)},
                  reason);
    mq_connection_keep_order(&peer->connection);
}

void mq_mqtt_on_unsubscribe(struct mq_mqtt_peer *peer, const struct mq_mqtt_packet *packet)
{
    struct mq_mailbox *mailbox = peer->connection.session.mailbox;
    struct mq_buffer *codes = &((struct mq_mqtt_scratch *)peer->connection.scratch)->codes;
    if (!check_filters(peer, packet)) {
        return;
    }
    codes->size = 0;
    for (struct mq_slice rest = packet->payload, text; mq_mqtt_filters_next(&rest, &text, NULL);) {
        struct mq_filter *filter = mq_filter_find(mailbox, read_name(peer, text));
        mq_buffer_add_byte(codes, filter ? MQ_MQTT_SUCCESS : MQ_MQTT_NO_SUBSCRIPTION);
        if (filter) {
            mq_filter_remove(mailbox, filter);
        }
    }
    mq_mqtt_reply(peer,
                  (struct mq_mqtt_packet){.type = MQ_MQTT_UNSUBACK,
                                          .id = packet->id,
                                          .payload = mq_buffer_slice(codes)},
                  NULL);
}
