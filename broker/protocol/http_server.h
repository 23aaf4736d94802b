/* http_server.h: serves HTTP/1.1 on a connection, one request at a time, from a table of routes. */
#ifndef MQ_HTTP_SERVER_H
#define MQ_HTTP_SERVER_H

#include "broker/protocol/connection.h"
#include "broker/wire/http_text.h"

struct mq_http_peer;

struct mq_http_route {
    const char *path;    /* it also has all below that path. NULL ends a table */
    const char *methods; /* as in the header Allow */
    /* Sees the request before its body is read. Returns 0, or the status that refuses it. NULL
     * admits all. */
    int (*admit)(struct mq_http_peer *peer, struct mq_error *error);
    /* Must end in mq_http_answer, mq_http_refuse, mq_http_wait or mq_http_stall. */
    void (*serve)(struct mq_http_peer *peer);
    /* Answers for mq_http_refuse. NULL: with a line of text. */
    void (*refuse)(struct mq_http_peer *peer, int status, const char *reason);
};

/* The start of the adapter's scratch. All of it is good only until the loop goes on. */
struct mq_http_rooms {
    struct mq_http_form form; /* the parameters of the request that is being served */
    struct mq_buffer headers; /* a route writes its own here, just before it answers */
    struct mq_buffer login;
    int64_t date_s;
    char date[48];
};

enum mq_http_phase { MQ_HTTP_READING, MQ_HTTP_SERVING, MQ_HTTP_STALLED, MQ_HTTP_WAITING };

struct mq_http_peer {
    struct mq_connection connection;
    const struct mq_http_route *routes, *route;
    struct mq_http_parser parser; /* its message is the request */
    enum mq_http_phase phase;
    bool has_unread_input;
    int64_t deadline_ns; /* for the request to begin, or to end */
    struct mq_timer watch;
    void (*abandon)(void *task);
    void *task;
};

static inline struct mq_http_peer *mq_http_peer_of(struct mq_connection *connection)
{
    return MQ_OWNER(connection, struct mq_http_peer, connection);
}

static inline struct mq_http_rooms *mq_http_rooms_of(const struct mq_http_peer *peer)
{
    return peer->connection.scratch;
}

static inline struct mq_core *mq_http_core_of(const struct mq_http_peer *peer)
{
    return peer->connection.owner->core;
}

/* Leaves once the session's position is durable. `type` is NULL for a status without a body. */
void mq_http_answer(struct mq_http_peer *peer, int status, const char *type, struct mq_slice body);

/* Answers with the error's message. A status of 0 is chosen by its cause. */
void mq_http_refuse(struct mq_http_peer *peer, int status, const struct mq_error *error);

/* Has the next answer ask for a login. */
void mq_http_challenge(struct mq_http_peer *peer);

/* The answer will come later. If the connection ends first, `abandon` is called instead; its
 * session may be closed by then. */
void mq_http_wait(struct mq_http_peer *peer, void (*abandon)(void *task), void *task);

/* Like mq_connection_stall: if true, the request will be served again. */
bool mq_http_stall(struct mq_http_peer *peer, enum mq_admission admission);

/* Whether a list with commas has that name, in the same case. */
bool mq_http_list_has(const char *list, struct mq_slice name);

/* For the adapter's table. */
void mq_http_start(struct mq_connection *connection, const struct mq_http_route *routes);
size_t mq_http_receive(struct mq_connection *connection, struct mq_slice bytes);
size_t mq_http_kept_bytes(struct mq_connection *connection);
void mq_http_put_error(struct mq_connection *connection, struct mq_buffer *output,
                       const char *reason);
void mq_http_fini(struct mq_connection *connection);
void mq_http_rooms_fini(struct mq_http_rooms *rooms);

#endif
