#include "broker/protocol/mqtt_adapter.h"

#include "broker/protocol/mqtt_peer.h"

static void perform(struct mq_mqtt_peer *peer, struct mq_mqtt_packet *packet)
{
    if ((packet->type == MQ_MQTT_CONNECT) == peer->connected) {
        mq_mqtt_refuse(peer, MQ_MQTT_PROTOCOL_ERROR,
                       peer->connected ? "the client is already connected"
                                       : "the first packet must be CONNECT");
        return;
    }
    switch (packet->type) {
    case MQ_MQTT_CONNECT:
        mq_mqtt_on_connect(peer, packet);
        break;
    case MQ_MQTT_PUBLISH:
        mq_mqtt_on_publish(peer, packet);
        break;
    case MQ_MQTT_PUBACK:
    case MQ_MQTT_PUBREC:
    case MQ_MQTT_PUBCOMP:
        mq_mqtt_on_receipt(peer, packet);
        break;
    case MQ_MQTT_PUBREL:
        mq_mqtt_on_release(peer, packet);
        break;
    case MQ_MQTT_SUBSCRIBE:
        mq_mqtt_on_subscribe(peer, packet);
        break;
    case MQ_MQTT_UNSUBSCRIBE:
        mq_mqtt_on_unsubscribe(peer, packet);
        break;
    case MQ_MQTT_PINGREQ:
        mq_mqtt_reply(peer, (struct mq_mqtt_packet){.type = MQ_MQTT_PINGRESP}, NULL);
        break;
    case MQ_MQTT_DISCONNECT:
        mq_mqtt_on_disconnect(peer, packet);
        break;
    default:
        mq_mqtt_refuse(peer, MQ_MQTT_PROTOCOL_ERROR,
                       packet->type == MQ_MQTT_AUTH ? "no authentication method was agreed"
                                                    : "only a broker sends that packet");
    }
}

static void refuse_unread(struct mq_mqtt_peer *peer, struct mq_mqtt_fault fault)
{
    struct mq_error error;
    mq_error_set(&error, "%s; the limit is %zu bytes", fault.reason, peer->in_bytes_max);
    mq_mqtt_refuse(peer, fault.code,
                   fault.code == MQ_MQTT_TOO_LARGE ? error.message : fault.reason);
}

static size_t receive(struct mq_connection *connection, struct mq_slice bytes)
{
    struct mq_mqtt_peer *peer = mq_mqtt_peer_of(connection);
    for (size_t used = 0; !connection->closing;) {
        struct mq_mqtt_packet packet;
        struct mq_mqtt_fault fault;
        size_t size =
            mq_mqtt_read(mq_slice_from(bytes, used), peer->version ? peer->version : MQ_MQTT_3_1_1,
                         peer->in_bytes_max, &packet, &fault);
        if (fault.code) {
            refuse_unread(peer, fault);
            break;
        }
        if (size) {
            perform(peer, &packet);
        }
        if (!size || connection->stream->held) {
            return used;
        }
        used += size;
    }
    return bytes.size;
}

static void start(struct mq_connection *connection)
{
    struct mq_mqtt_peer *peer = mq_mqtt_peer_of(connection);
    peer->in_bytes_max = MQ_GREETING_BYTES_MAX;
    peer->out_bytes_max = MQ_MQTT_VARIABLE_MAX;
}

static void fini(struct mq_connection *connection)
{
    struct mq_mqtt_peer *peer = mq_mqtt_peer_of(connection);
    MQ_EACH(topic, peer->aliases)
    {
        free(*topic);
    }
    MQ_RELEASE(peer->aliases);
}

static void scratch_fini(void *memory)
{
    struct mq_mqtt_scratch *scratch = memory;
    mq_mqtt_rooms_fini(&scratch->rooms);
    mq_buffer_fini(&scratch->properties);
    mq_buffer_fini(&scratch->codes);
}

const struct mq_adapter mq_mqtt_adapter = {
    .peer_bytes = sizeof(struct mq_mqtt_peer),
    .scratch_bytes = sizeof(struct mq_mqtt_scratch),
    .refuses_late = true,
    .start = start,
    .receive = receive,
    .deliver = mq_mqtt_deliver,
    .put_error = mq_mqtt_put_error,
    .fini = fini,
    .scratch_fini = scratch_fini,
};
