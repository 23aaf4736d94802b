/* A message that one protocol, a link or the journal let in must be fit for every other's encoder.
 * Most seeds use the queue or the topic `u`. */
#include "broker/wire/amqp_frame.h"
#include "broker/wire/openwire_encoder.h"
#include "tests/fuzz/script.h"

static void put_amqp(struct mq_buffer *script, enum mq_amqp_descriptor performative,
                     struct mq_slice fields, size_t count)
{
    size_t start = mq_amqp_frame_start(script, performative, 0);
    mq_buffer_add_slice(script, fields);
    mq_amqp_frame_finish(script, start, count);
}

/* 0x40 is null, 0x41 true, 0x43 a uint of 0, 0x52 one of a byte, and 0xa1 a string. */
static void read_amqp(struct mq_buffer *script)
{
    mq_buffer_add_slice(script, MQ_AMQP_PROTOCOL_HEADER);
    put_amqp(script, MQ_AMQP_OPEN, MQ_SLICE("\xa1\1r"), 1);
    put_amqp(script, MQ_AMQP_BEGIN, MQ_SLICE("\x40\x43\x52\x7f\x52\x7f"), 4);
    put_amqp(script, MQ_AMQP_ATTACH,
             MQ_SLICE("\xa1\1r\x43\x41\x40\x40\0\x53\x28\xc0\4\1\xa1\1u\0\x53\x29\x45"), 7);
    put_amqp(script, MQ_AMQP_FLOW, MQ_SLICE("\x43\x52\x7f\x43\x52\x7f\x43\x43\x52\x7f"), 7);
}

static void read_openwire(struct mq_buffer *script)
{
    const struct mq_openwire_id ids[] = {{MQ_OPENWIRE_CONNECTION_ID, MQ_SLICE("r"), 0, 0},
                                         {MQ_OPENWIRE_SESSION_ID, MQ_SLICE("r"), 1, 0},
                                         {MQ_OPENWIRE_CONSUMER_ID, MQ_SLICE("r"), 1, 1}};
    const void *const commands[] = {
        &(struct mq_openwire_connection_info){.command.type = MQ_OPENWIRE_CONNECTION_INFO,
                                              .connection = &ids[0],
                                              .client_id = MQ_SLICE("r")},
        &(struct mq_openwire_session_info){{.type = MQ_OPENWIRE_SESSION_INFO}, &ids[1]},
        &(struct mq_openwire_consumer_info){
            .command.type = MQ_OPENWIRE_CONSUMER_INFO,
            .consumer = &ids[2],
            .destination = &(struct mq_openwire_destination){MQ_OPENWIRE_QUEUE, MQ_SLICE(">")},
            .prefetch = 100},
    };
    struct mq_openwire_encoder encoder = {.format.version = MQ_OPENWIRE_VERSION_MAX};
    mq_openwire_format_offer(&encoder.format, script);
    for (size_t i = 0; i < MQ_COUNT(commands); i++) {
        mq_openwire_encode(&encoder, commands[i], script);
    }
    mq_openwire_encoder_fini(&encoder);
}

static void read_mqtt(struct mq_buffer *script)
{
    mq_buffer_add_slice(script, MQ_SLICE("\x10\x0e\0\4MQTT\5\0\0\0\0\0\1u\x82\7\0\1\0\0\1#\2"));
}

static void read_stomp(struct mq_buffer *script)
{
    mq_buffer_add_slice(script, MQ_SLICE("CONNECT\naccept-version:1.2\n\n\0"
                                         "SUBSCRIBE\nid:1\ndestination:/queue/>\n\n\0"));
}

static void read_http(struct mq_buffer *script)
{
    static const char *const paths[] = {"admin/api/subscribers", "admin/api/messages?queue=u",
                                        "api/message/u?type=queue&readTimeout=1"};
    for (size_t i = 0; i < MQ_COUNT(paths); i++) {
        mq_buffer_printf(script, "GET /%s" SCRIPT_HTTP_HEAD "\r\n", paths[i]);
    }
}

void script_read_back(struct rig *rig, enum mq_protocol protocol)
{
    static void (*const readers[MQ_PROTOCOL_COUNT])(struct mq_buffer *) = {
        [MQ_PROTOCOL_STOMP] = read_stomp,
        [MQ_PROTOCOL_OPENWIRE] = read_openwire,
        [MQ_PROTOCOL_MQTT] = read_mqtt,
        [MQ_PROTOCOL_AMQP] = read_amqp,
        [MQ_PROTOCOL_REST] = read_http};
    struct mq_buffer script = {0};
    readers[protocol](&script);
    script_play(rig, protocol, mq_buffer_slice(&script));
    mq_buffer_fini(&script);
}
