#include "broker/base/url.h"

#include <ctype.h>
#include <stdio.h>

#include "broker/base/hex.h"
#include "broker/base/suggest.h"

const char *const mq_protocol_names[] = {MQ_PROTOCOL_WORDS, NULL};

/* ActiveMQ's spellings and ports come first, each protocol's plain one at its own index. */
static const struct scheme {
    const char *name;
    enum mq_protocol protocol;
    uint16_t port;
    bool tls, websocket;
} schemes[] = {
    {"stomp", MQ_PROTOCOL_STOMP, 61613, false, false},
    {"tcp", MQ_PROTOCOL_OPENWIRE, 61616, false, false},
    {"mqtt", MQ_PROTOCOL_MQTT, 1883, false, false},
    {"amqp", MQ_PROTOCOL_AMQP, 5672, false, false},
    {"http", MQ_PROTOCOL_REST, 8161, false, false},
    {"ws", MQ_PROTOCOL_STOMP, 61614, false, true},
    {"mqtt+ws", MQ_PROTOCOL_MQTT, 61614, false, true},
    {"stomp+ssl", MQ_PROTOCOL_STOMP, 61612, true, false},
    {"ssl", MQ_PROTOCOL_OPENWIRE, 61617, true, false},
    {"mqtt+ssl", MQ_PROTOCOL_MQTT, 8883, true, false},
    {"amqp+ssl", MQ_PROTOCOL_AMQP, 5671, true, false},
    {"https", MQ_PROTOCOL_REST, 8162, true, false},
    {"wss", MQ_PROTOCOL_STOMP, 61615, true, true},
    {"mqtt+wss", MQ_PROTOCOL_MQTT, 61615, true, true},
    {"openwire", MQ_PROTOCOL_OPENWIRE, 61616, false, false},
    {"mqtts", MQ_PROTOCOL_MQTT, 8883, true, false},
    {"amqps", MQ_PROTOCOL_AMQP, 5671, true, false},
};

static bool decode(struct mq_slice text, char *into, size_t size)
{
    size_t used = 0;
    for (size_t i = 0; i < text.size && used < size; i++) {
        char byte = text.data[i];
        i += byte == '%' && mq_hex_read(text, i + 1, &byte) ? 2 : 0;
        if (iscntrl((unsigned char)byte)) {
            return false;
        }
        into[used++] = byte;
    }
    return used < size;
}

static bool parse_endpoint(struct mq_slice rest, struct mq_endpoint *endpoint)
{
    if (rest.size && rest.data[rest.size - 1] == '/') {
        rest.size--;
    }
    bool bracketed = mq_slice_take(&rest, MQ_SLICE("["));
    struct mq_slice host = mq_slice_split(&rest, bracketed ? ']' : ':');
    bool has_port = bracketed ? mq_slice_take(&rest, MQ_SLICE(":")) : rest.data != NULL;
    uint64_t port = endpoint->port;
    if (has_port ? !mq_slice_to_number(rest, &port) || port > UINT16_MAX : rest.size > 0) {
        return false;
    }
    endpoint->port = (uint16_t)port;
    return host.size && !memchr(host.data, '/', host.size) &&
           decode(host, endpoint->host, sizeof endpoint->host);
}

static const struct scheme *find_scheme(struct mq_slice text, struct mq_error *error)
{
    const char *names[MQ_COUNT(schemes) + 1] = {0};
    for (size_t i = 0; i < MQ_COUNT(schemes); i++) {
        names[i] = schemes[i].name;
    }
    char *typed = mq_slice_copy(text);
    int found = mq_suggest_choose(names, typed, "protocol", error);
    free(typed);
    return found < 0 ? NULL : &schemes[found];
}

bool mq_url_parse(const char *text, struct mq_url *url, struct mq_error *error)
{
    *url = (struct mq_url){0};
    const char *separator = strstr(text, "://");
    if (!separator) {
        return MQ_FAIL(error, "expected a URL such as stomp://127.0.0.1:61613");
    }
    const struct scheme *scheme =
        find_scheme((struct mq_slice){text, (size_t)(separator - text)}, error);
    if (!scheme) {
        return false;
    }
    url->protocol = scheme->protocol;
    url->websocket = scheme->websocket;
    url->endpoint = (struct mq_endpoint){.port = scheme->port, .tls = scheme->tls};

    const char *rest = separator + 3;
    const char *at = strrchr(rest, '@');
    if (at) {
        struct mq_slice login = {rest, (size_t)(at - rest)};
        if (!decode(mq_slice_split(&login, ':'), url->user, sizeof url->user) ||
            !decode(login, url->password, sizeof url->password)) {
            return MQ_FAIL(error, "the login in the URL is too long or holds a control character");
        }
        rest = at + 1;
    }
    struct mq_slice query = mq_slice_of(rest);
    struct mq_slice place = mq_slice_split(&query, '?');
    if (query.size >= sizeof url->query) {
        return MQ_FAIL(error, "the URL is too long");
    }
    snprintf(url->query, sizeof url->query, "%s", query.data ? query.data : "");
    return parse_endpoint(place, &url->endpoint) ||
           MQ_FAIL(error, "expected host:port after the scheme, as in stomp://127.0.0.1:61613");
}

char *mq_url_show(const struct mq_url *url)
{
    bool bracketed = strchr(url->endpoint.host, ':');
    const struct scheme *scheme = schemes;
    while (scheme->protocol != url->protocol || scheme->tls != url->endpoint.tls ||
           scheme->websocket != url->websocket) {
        scheme++;
    }
    return mq_format("%s://%s%s%s:%u", scheme->name, bracketed ? "[" : "", url->endpoint.host,
                     bracketed ? "]" : "", url->endpoint.port);
}

uint16_t mq_url_default_port(enum mq_protocol protocol)
{
    return schemes[protocol].port;
}

bool mq_url_tls_files(const struct mq_url *url, char room[1024], struct mq_tls_files *files,
                      struct mq_error *error)
{
    *files = (struct mq_tls_files){0};
    memset(room, 0, sizeof url->query);
    for (struct mq_slice rest = mq_slice_of(url->query); rest.size;) {
        struct mq_slice value = mq_slice_split(&rest, '&');
        struct mq_slice key = mq_slice_split(&value, '=');
        const char **path = mq_slice_equal(key, MQ_SLICE("ca"))     ? &files->authority
                            : mq_slice_equal(key, MQ_SLICE("cert")) ? &files->certificate
                            : mq_slice_equal(key, MQ_SLICE("key"))  ? &files->key
                                                                    : NULL;
        if (!path || !url->endpoint.tls || !value.size || !decode(value, room, value.size + 1)) {
            return MQ_FAIL(
                error,
                "only a URL with TLS takes options, and those are ca=FILE, cert=FILE and key=FILE");
        }
        *path = room;
        room += value.size + 1;
    }
    return true;
}
