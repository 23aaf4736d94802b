/* Each protocol's codec and adapter, through a whole broker. An input is a script. */
#include "broker/wire/big_endian.h"
#include "tests/fuzz/script.h"

static void add_script(struct script_take *take, fuzz_use *add)
{
    add(mq_buffer_slice(&take->script));
}

#define PROTOCOL_TARGET(name, protocol)                                                            \
    static void run_##name(struct mq_slice input)                                                  \
    {                                                                                              \
        script_try(protocol, input);                                                               \
    }                                                                                              \
    static void sow_##name(fuzz_use *add)                                                          \
    {                                                                                              \
        script_record_cases(protocol, add, add_script);                                            \
    }                                                                                              \
    const struct fuzz_target fuzz_##name = {#name, run_##name, sow_##name}

PROTOCOL_TARGET(stomp, MQ_PROTOCOL_STOMP);
PROTOCOL_TARGET(mqtt, MQ_PROTOCOL_MQTT);
PROTOCOL_TARGET(openwire, MQ_PROTOCOL_OPENWIRE);
PROTOCOL_TARGET(amqp, MQ_PROTOCOL_AMQP);

static void run_http(struct mq_slice input)
{
    script_try(MQ_PROTOCOL_REST, input);
}

/* Tunnels each part of the script in a frame, whose mask of zeros leaves it readable. */
static void add_websocket_script(struct script_take *take, fuzz_use *add)
{
    struct mq_slice rest = mq_buffer_slice(&take->traffic);
    struct mq_buffer script = {0};
    mq_buffer_printf(&script,
                     FUZZ_MARK "5GET /ws HTTP/1.1\r\nHost: rig\r\nUpgrade: websocket\r\n"
                               "Connection: Upgrade\r\nOrigin: http://localhost\r\n"
                               "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
                               "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: %s\r\n\r\n",
                     mq_slice_starts(rest, MQ_SLICE(FUZZ_MARK ">\x10")) ? "mqtt" : "v12.stomp");
    while (rest.size) {
        char direction = 0;
        struct mq_slice bytes = fuzz_take_part(&rest, &direction);
        if (direction == '>') {
            bool is_short = bytes.size < 126;
            fuzz_put_part(&script, 'a', MQ_SLICE("\x82"));
            mq_big_endian_add(&script, (is_short ? 0x80 : 0xfe0000) | bytes.size, is_short ? 1 : 3);
            mq_big_endian_add(&script, 0, 4);
            mq_buffer_add_slice(&script, bytes);
        }
    }
    fuzz_put_part(&script, 'a', MQ_SLICE("\x89\x81\0\0\0\0p\x88\x82\0\0\0\0\x03\xe8"));
    add(mq_buffer_slice(&script));
    mq_buffer_fini(&script);
}

static void put_request(struct mq_buffer *script, const char *line, const char *json)
{
    mq_buffer_printf(script, FUZZ_MARK "a%s" SCRIPT_HTTP_HEAD, line);
    if (json) {
        mq_buffer_printf(script,
                         "Content-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n"
                         "%zx\r\n%s\r\n0\r\n",
                         strlen(json), json);
    }
    mq_buffer_add_text(script, "\r\n");
}

static void sow_api(fuzz_use *add)
{
    static const char *const lines[] = {
        "GET /metrics",
        "GET /health/live",
        "HEAD /admin/",
        "GET /admin/api/overview",
        "GET /admin/api/queues?search=u&sort=-messages&offset=0&limit=5",
        "GET /admin/api/topics?name=t",
        "GET /admin/api/subscribers?topic=t&advisory=true",
        "GET /admin/api/consumers?queue=v",
        "GET /admin/api/connections?id=1",
        "GET /admin/api/links",
        "GET /admin/api/messages?queue=u&limit=1&offset=0&selector=n%3E1",
        "GET /admin/api/messages?scheduled=true",
        "GET /admin/api/messages?queue=u&cursor=4-0",
        "GET /admin/api/message?queue=u&ref=4-0",
        "GET /admin/api/message/body?queue=u&ref=4-0",
        "POST /admin/api/queues/create?queue=w",
        "POST /admin/api/queues/delete?queue=u",
        "POST /admin/api/queues/purge?queue=u&selector=n=2",
        "POST /admin/api/queues/move?queue=u&to=v",
        "POST /admin/api/queues/retry?queue=u",
        "POST /admin/api/topics/create?topic=t",
        "POST /admin/api/topics/delete?topic=t",
        "POST /admin/api/messages/delete?queue=u&ref=4-0",
        "POST /admin/api/messages/move?queue=u&ref=4-0&to=v",
        "POST /admin/api/messages/retry?queue=u&ref=4-0",
        "POST /admin/api/subscribers/delete?subscriber=1",
        "POST /admin/api/connections/close?connection=1",
    };
    for (size_t i = 0; i < MQ_COUNT(lines); i++) {
        struct mq_buffer script = {0};
        fuzz_put_part(&script, 'b', MQ_SLICE(""));
        fuzz_put_part(
            &script, '0',
            MQ_SLICE("CONNECT\nclient-id:c\n\n\0SUBSCRIBE\ndestination:/queue/v\n\n\0"
                     "SUBSCRIBE\ndestination:/topic/t\nactivemq.subscriptionName:s\n\n\0"));
        fuzz_put_part(&script, '4', MQ_SLICE(""));
        put_request(&script, "POST /admin/api/messages/send",
                    "{\"queue\":\"u\",\"body\":\"hi\",\"priority\":4,\"reply_to\":\"topic://t\","
                    "\"properties\":{\"n\":2,\"x\":1.5,\"b\":true}}");
        put_request(&script, "POST /admin/api/messages/send",
                    "{\"topic\":\"t\",\"body\":\"aGk=\",\"encoding\":\"base64\",\"delay_ms\":9,"
                    "\"time_to_live_ms\":900,\"cron\":\"*/5 1-3 * * *\"}");
        put_request(&script, lines[i], NULL);
        add(mq_buffer_slice(&script));
        mq_buffer_fini(&script);
    }
}

static void sow_http(fuzz_use *add)
{
    script_record_cases(MQ_PROTOCOL_REST, add, add_script);
    script_record_cases(MQ_PROTOCOL_STOMP, add, add_websocket_script);
    script_record_cases(MQ_PROTOCOL_MQTT, add, add_websocket_script);
    sow_api(add);
}

const struct fuzz_target fuzz_http = {"http", run_http, sow_http};
