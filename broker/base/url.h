/* url.h: where a broker listens: scheme://[user:password@]host[:port][?query]. */
#ifndef MQ_BASE_URL_H
#define MQ_BASE_URL_H

#include "broker/base/env.h"

enum mq_protocol {
    MQ_PROTOCOL_STOMP,
    MQ_PROTOCOL_OPENWIRE,
    MQ_PROTOCOL_MQTT,
    MQ_PROTOCOL_AMQP,
    MQ_PROTOCOL_REST,
    MQ_PROTOCOL_COUNT
};

/* Indexed by mq_protocol, and ended by NULL. */
#define MQ_PROTOCOL_WORDS "stomp", "openwire", "mqtt", "amqp", "rest"
extern const char *const mq_protocol_names[];

struct mq_url {
    enum mq_protocol protocol;
    bool websocket; /* a listener then serves STOMP and MQTT alike */
    struct mq_endpoint endpoint;
    char user[256], password[256]; /* percent-decoded; empty if not given */
    char query[1024];              /* as it was typed */
};

/* Paths of PEM files; NULL if not given. */
struct mq_tls_files {
    const char *certificate, *key, *authority;
};

/* The message never repeats the password. */
bool mq_url_parse(const char *text, struct mq_url *url, struct mq_error *error);

/* Reads a query such as ca=FILE&cert=FILE&key=FILE. The paths borrow from `room`. */
bool mq_url_tls_files(const struct mq_url *url, char room[1024], struct mq_tls_files *files,
                      struct mq_error *error);

uint16_t mq_url_default_port(enum mq_protocol protocol);

/* The URL without its login and query, for the caller to free. */
char *mq_url_show(const struct mq_url *url);

#endif
