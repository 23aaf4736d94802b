/* connection.h: a client of conformance/client, behind calls that block. All but
 * mq_request_perform runs on the connection's worker. */
#ifndef MQ_LIBRARY_CONNECTION_H
#define MQ_LIBRARY_CONNECTION_H

#include "broker/base/map.h"
#include "library/message.h"
#include "library/worker.h"

enum { MQ_USUAL_PREFETCH = 100 };

struct mqlab_connection {
    struct mq_worker *worker;
    struct mq_client *client; /* NULL once it has ended */
    struct mq_error end;      /* why */
    struct mq_url url;
    char *client_id;
    int64_t timeout_ns;
    struct mq_conventions conventions;
    struct mq_mqtt_session session;
    struct mq_list requests; /* that await the broker's answer */
    uint32_t last_number, transaction;
    struct mq_buffer room;

    /* Those of subscription.c and inbox.c. */
    struct mq_map subscriptions; /* by id */
    bool has_subscribed;
    struct mq_list early; /* arrivals of an MQTT session, before its subscription */
    size_t early_bytes;
    struct mq_list enlisted; /* copies of the arrivals that the transaction acknowledges */
};

/* A public call on a connection. It leads a struct with the arguments. */
struct mq_request {
    struct mq_worker_call call;
    mqlab_connection *connection;
    /* Is not called if the connection has ended. False, with the call's error set, is
     * MQLAB_INVALID; otherwise the request must be waiting for something, or finished. */
    bool (*start)(struct mq_request *request);
    /* May be NULL. Runs once in any case, when the status is known. */
    void (*conclude)(struct mq_request *request, mqlab_status status);
    uint64_t token;
};

/* On the caller's thread. A NULL connection is MQLAB_INVALID. */
mqlab_status mq_request_perform(mqlab_connection *connection, struct mq_request *request);

/* Returns the token for a call to the client, whose answer finishes the request. */
uint64_t mq_request_await(struct mq_request *request);
void mq_request_finish(struct mq_request *request, mqlab_status status);

/* For a token, a message, a subscription or a transaction. */
uint32_t mq_connection_next_number(mqlab_connection *connection);

/* Drops the client, and fails all that waits. */
void mq_connection_end(mqlab_connection *connection, const char *reason);

#endif
