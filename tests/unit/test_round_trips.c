/* Whatever a codec writes, it reads back the same, however the bytes are cut. */
#include "broker/wire/amqp_frame.h"
#include "broker/wire/amqp_message.h"
#include "broker/wire/big_endian.h"
#include "broker/wire/http_text.h"
#include "broker/wire/mqtt.h"
#include "broker/wire/openwire_content.h"
#include "broker/wire/openwire_decoder.h"
#include "broker/wire/openwire_encoder.h"
#include "broker/wire/stomp.h"
#include "tests/unit/chance.h"
#include "tests/unit/test.h"

enum { SEEDS = 200, FRAMES = 3, PLENTY = 1 << 20 };

#define CHECK_SAME(a, b) CHECK_CASE(mq_slice_equal(a, b), chance.about)

TEST(stomp_frames_come_back)
{
    EACH_CHANCE(chance, SEEDS)
    {
        struct mq_stomp_parser parser = {MQ_STOMP_1_1 + seed % 2, .body_bytes_max = PLENTY};
        struct {
            struct mq_slice destination, name, value, body;
        } sent[FRAMES], *next = sent;
        struct mq_buffer bytes = {0};
        for (size_t i = 0; i < FRAMES; i++) {
            bool counted = chance_below(&chance, 2);
            sent[i].destination = chance_text(&chance);
            sent[i].name = chance_text(&chance);
            sent[i].name = sent[i].name.size ? sent[i].name : MQ_SLICE("k");
            sent[i].value = chance_text(&chance);
            sent[i].body = counted ? chance_bytes(&chance) : chance_text(&chance);
            mq_buffer_add_text(&bytes, chance_below(&chance, 2) ? "\n\nSEND\n" : "SEND\n");
            mq_stomp_put(&bytes, parser.version, "destination", sent[i].destination);
            mq_stomp_put_header(&bytes, parser.version, sent[i].name, sent[i].value);
            mq_stomp_put_body(&bytes, sent[i].body, counted);
        }
        struct mq_stomp_frame frame = {0};
        struct mq_error error;
        for (struct chance_stream stream = {.bytes = mq_buffer_slice(&bytes)};
             chance_feed(&chance, &stream);) {
            for (; mq_stomp_parse(&parser, &stream.unread, &frame, &error) == MQ_STOMP_FRAME;
                 next++) {
                CHECK_SAME(frame.known[MQ_STOMP_DESTINATION], next->destination);
                CHECK_SAME(frame.others.items[0].name, next->name);
                CHECK_SAME(frame.others.items[0].value, next->value);
                CHECK_SAME(frame.body, next->body);
            }
        }
        CHECK_CASE(next == sent + FRAMES, chance.about);
        mq_stomp_frame_fini(&frame);
        mq_buffer_fini(&bytes);
    }
}

static struct mq_mqtt_packet make_publish(struct chance *chance, enum mq_mqtt_version version)
{
    struct mq_mqtt_packet packet = {.type = MQ_MQTT_PUBLISH, .properties = MQ_SLICE("")};
    packet.qos = (uint8_t)chance_below(chance, 3);
    packet.retain = chance_below(chance, 2);
    packet.duplicate = packet.qos && chance_below(chance, 2);
    packet.id = packet.qos ? (uint16_t)(1 + chance_below(chance, UINT16_MAX)) : 0;
    packet.topic = chance_text(chance);
    packet.payload = chance_bytes(chance);
    if (version == MQ_MQTT_5) {
        struct mq_buffer list = {0};
        mq_mqtt_add_number(&list, MQ_MQTT_MESSAGE_EXPIRY, (uint32_t)chance_bits(chance));
        mq_mqtt_add_number(&list, MQ_MQTT_SUBSCRIPTION_ID,
                           1 + chance_bits(chance) % MQ_MQTT_VARIABLE_MAX);
        mq_mqtt_add_text(&list, MQ_MQTT_CORRELATION_DATA, chance_bytes(chance));
        mq_mqtt_add_pair(&list, packet.topic, chance_text(chance));
        packet.properties = chance_keep(chance, mq_buffer_slice(&list));
        mq_buffer_fini(&list);
    }
    return packet;
}

TEST(mqtt_packets_come_back)
{
    EACH_CHANCE(chance, SEEDS)
    {
        enum mq_mqtt_version version = MQ_MQTT_3_1 + seed % 3;
        struct mq_mqtt_packet sent[FRAMES];
        struct mq_buffer bytes = {0};
        for (size_t i = 0; i < FRAMES; i++) {
            sent[i] = make_publish(&chance, version);
            mq_mqtt_put(&bytes, version, &sent[i]);
        }
        const struct mq_mqtt_packet *next = sent;
        struct mq_mqtt_packet got;
        struct mq_mqtt_fault fault;
        for (struct chance_stream stream = {.bytes = mq_buffer_slice(&bytes)};
             chance_feed(&chance, &stream);) {
            for (size_t size; (size = mq_mqtt_read(stream.unread, version, PLENTY, &got, &fault));
                 next++) {
                CHECK_CASE(got.qos == next->qos && got.id == next->id &&
                               got.retain == next->retain && got.duplicate == next->duplicate,
                           chance.about);
                CHECK_SAME(got.topic, next->topic);
                CHECK_SAME(got.properties, next->properties);
                CHECK_SAME(got.payload, next->payload);
                stream.unread = mq_slice_from(stream.unread, size);
            }
        }
        CHECK_CASE(next == sent + FRAMES, chance.about);
        mq_buffer_fini(&bytes);
    }
}

/* What OpenWire and AMQP both carry. */
struct typed {
    enum mq_body_kind kind;
    struct mq_slice body, properties, group;
    int64_t time_ms;
};

static struct typed make_typed(struct chance *chance)
{
    struct typed typed = {.kind = chance_below(chance, MQ_BODY_STREAM + 1)};
    typed.body = typed.kind == MQ_BODY_TEXT    ? chance_text(chance)
                 : typed.kind == MQ_BODY_BYTES ? chance_bytes(chance)
                 : typed.kind == MQ_BODY_MAP   ? chance_packed(chance, MQ_TYPE_MAP, 3)
                                               : chance_packed(chance, MQ_TYPE_LIST, 0);
    typed.properties = chance_packed(chance, MQ_TYPE_MAP, 0);
    typed.group = chance_text(chance);
    typed.time_ms = (int64_t)(chance_bits(chance) >> 1);
    return typed;
}

static bool is_same(struct typed a, struct typed b)
{
    return a.kind == b.kind && mq_slice_equal(a.body, b.body) && a.time_ms == b.time_ms &&
           mq_slice_equal(a.properties, b.properties) && mq_slice_equal(a.group, b.group);
}

static void put_openwire(struct mq_openwire_encoder *encoder, struct typed typed, bool compresses,
                         struct mq_buffer *bytes)
{
    struct mq_buffer rooms[3] = {0};
    enum mq_openwire_text_form form = encoder->format.value_form;
    struct mq_openwire_message message = {
        .group = typed.group,
        .timestamp_ms = typed.time_ms,
        .properties = mq_openwire_properties_write(typed.properties, form, &rooms[0])};
    mq_openwire_body_write(&message, typed.kind, typed.body, form, &rooms[1]);
    if (compresses) {
        mq_openwire_body_deflate(&message, &rooms[2]);
    }
    CHECK(mq_openwire_encode(encoder, &message.command, bytes));
    for (size_t i = 0; i < MQ_COUNT(rooms); i++) {
        mq_buffer_fini(&rooms[i]);
    }
}

static bool openwire_holds(const struct mq_openwire_message *message, struct typed sent)
{
    struct mq_buffer properties = {0};
    struct mq_buffer room = {0};
    struct mq_error error;
    struct typed got = {.group = message->group, .time_ms = message->timestamp_ms};
    bool holds = mq_openwire_properties_read(message->properties, PLENTY, &properties, &error) &&
                 mq_openwire_body_read(message, PLENTY, &room, &got.kind, &got.body, &error);
    got.properties = mq_buffer_slice(&properties);
    holds = holds && is_same(got, sent);
    mq_buffer_fini(&properties);
    mq_buffer_fini(&room);
    return holds;
}

TEST(openwire_messages_come_back)
{
    EACH_CHANCE(chance, SEEDS)
    {
        struct mq_openwire_format format = {.version =
                                                1 + (int)(seed / 8 % MQ_OPENWIRE_VERSION_MAX),
                                            .tight = seed & 1,
                                            .no_size_prefix = seed & 2,
                                            .value_form = seed >> 2 & 1};
        struct mq_openwire_encoder encoder = {.format = format};
        struct mq_openwire_decoder decoder = {.format = format, .frame_bytes_max = PLENTY};
        struct typed sent[FRAMES];
        struct mq_buffer bytes = {0};
        for (size_t i = 0; i < FRAMES; i++) {
            sent[i] = make_typed(&chance);
            put_openwire(&encoder, sent[i], chance_below(&chance, 4) == 0, &bytes);
        }
        const struct typed *next = sent;
        const struct mq_openwire_command *got = NULL;
        struct mq_error error;
        for (struct chance_stream stream = {.bytes = mq_buffer_slice(&bytes)};
             chance_feed(&chance, &stream);) {
            while (mq_openwire_decode(&decoder, stream.unread, &got, &error) == MQ_OPENWIRE_FRAME) {
                CHECK_CASE(openwire_holds((const void *)got, *next++), chance.about);
                stream.unread = mq_slice_from(stream.unread, mq_openwire_decoder_advance(&decoder));
            }
        }
        CHECK_CASE(next == sent + FRAMES, chance.about);
        mq_openwire_encoder_fini(&encoder);
        mq_openwire_decoder_fini(&decoder);
        mq_buffer_fini(&bytes);
    }
}

static void put_transfer(struct typed typed, struct mq_buffer *bytes)
{
    size_t frame_start = bytes->size;
    size_t start = mq_amqp_frame_start(bytes, MQ_AMQP_TRANSFER, 0);
    mq_amqp_put_number(bytes, MQ_AMQP_UINT, 0);
    mq_amqp_frame_finish(bytes, start, 1);
    mq_amqp_message_write(&(struct mq_amqp_message){.group = typed.group,
                                                    .created_ms = typed.time_ms,
                                                    .properties = typed.properties,
                                                    .body_kind = typed.kind,
                                                    .body = typed.body},
                          bytes);
    mq_big_endian_set(bytes->data + frame_start, bytes->size - frame_start, 4);
}

TEST(amqp_transfers_come_back)
{
    EACH_CHANCE(chance, SEEDS)
    {
        struct typed sent[FRAMES];
        struct mq_buffer bytes = {0};
        for (size_t i = 0; i < FRAMES; i++) {
            sent[i] = make_typed(&chance);
            put_transfer(sent[i], &bytes);
        }
        const struct typed *next = sent;
        struct mq_amqp_frame frame;
        struct mq_amqp_message got;
        struct mq_amqp_rooms rooms = {0};
        struct mq_error error;
        for (struct chance_stream stream = {.bytes = mq_buffer_slice(&bytes)};
             chance_feed(&chance, &stream);) {
            for (; mq_amqp_frame_take(&stream.unread, &frame, &error) == MQ_AMQP_WHOLE; next++) {
                CHECK_CASE(mq_amqp_message_read(frame.payload, PLENTY, &rooms, &got, &error) &&
                               is_same((struct typed){got.body_kind, got.body, got.properties,
                                                      got.group, got.created_ms},
                                       *next),
                           chance.about);
            }
        }
        CHECK_CASE(next == sent + FRAMES, chance.about);
        mq_amqp_rooms_fini(&rooms);
        mq_buffer_fini(&bytes);
    }
}

struct request {
    struct mq_slice parameter, header, body;
};

static bool http_holds(const struct mq_http_message *message, struct request sent)
{
    struct mq_http_form form = {0};
    struct mq_buffer header = {0};
    mq_http_unescape(&header, mq_http_find(message, "K"));
    bool holds = mq_http_form_read(&form, message->query, MQ_SLICE("")) &&
                 mq_slice_equal(mq_http_form_find(&form, "p"), sent.parameter) &&
                 mq_slice_equal(mq_buffer_slice(&header), sent.header) &&
                 mq_slice_equal(message->body, sent.body);
    mq_http_form_fini(&form);
    mq_buffer_fini(&header);
    return holds;
}

TEST(http_requests_come_back)
{
    EACH_CHANCE(chance, SEEDS)
    {
        struct request sent[FRAMES];
        struct mq_buffer bytes = {0};
        for (size_t i = 0; i < FRAMES; i++) {
            sent[i].parameter = chance_bytes(&chance);
            sent[i].header = chance_text(&chance);
            sent[i].body = chance_bytes(&chance);
            mq_buffer_add_text(&bytes, "POST /?a=1");
            mq_http_put_parameter(&bytes, MQ_SLICE("p"), sent[i].parameter);
            mq_buffer_add_text(&bytes, " HTTP/1.1\r\nk: ");
            mq_http_escape(&bytes, sent[i].header, MQ_HTTP_IN_VALUE);
            mq_buffer_add_text(&bytes, "\r\n");
            mq_http_put_body(&bytes, sent[i].body);
        }
        const struct request *next = sent;
        struct mq_http_parser parser;
        struct mq_error error;
        mq_http_parser_init(&parser, HTTP_REQUEST, PLENTY);
        for (struct chance_stream stream = {.bytes = mq_buffer_slice(&bytes)};
             chance_feed(&chance, &stream);) {
            for (enum mq_http_result result = MQ_HTTP_HEAD;
                 result == MQ_HTTP_HEAD || result == MQ_HTTP_MESSAGE;) {
                result = mq_http_parse(&parser, &stream.unread, &error);
                CHECK_CASE(result != MQ_HTTP_MESSAGE || http_holds(&parser.message, *next++),
                           chance.about);
            }
        }
        CHECK_CASE(next == sent + FRAMES, chance.about);
        mq_http_parser_fini(&parser);
        mq_buffer_fini(&bytes);
    }
}
