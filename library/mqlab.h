/* mqlab.h: a message broker inside your program, and a client for it or for any other.
 *
 * Build with `pkg-config --cflags --libs mqlab`, as C99, C++11 or later.
 *
 * Calls block until they are done. One that fails returns NULL or a status other than MQLAB_OK,
 * and mqlab_error says why. Arguments are only borrowed for the call. In every struct of options,
 * zero is the default, and a NULL pointer to it stands for all defaults.
 *
 * Threads: any thread may make any call, also while others are under way on the same connection.
 * The exceptions are the calls that free something: no other call may use that thing, or what it
 * owns, meanwhile or afterwards. No call is safe in a signal handler, nor in the child of a fork.
 *
 * Each broker, and each connection over a network, has a thread of its own, which keeps heart-beats
 * going while you are busy. The library leaves your signal handlers, limits and locale alone, and
 * prints nothing. Only if memory runs out, or it finds a bug in itself, does it say so on stderr
 * and end the process. */
#ifndef MQLAB_H
#define MQLAB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mqlab_broker mqlab_broker;
typedef struct mqlab_connection mqlab_connection;
typedef struct mqlab_subscription mqlab_subscription;

typedef enum mqlab_status {
    MQLAB_OK,
    MQLAB_TIMEOUT, /* no message came in time */
    MQLAB_INVALID, /* the call makes no sense, or the protocol cannot make it; nothing was done */
    /* The broker said no, and nothing was done. Over vm://, tcp:// and ssl:// the connection goes
     * on; with the other protocols it has ended. */
    MQLAB_REFUSED,
    /* The connection or the broker has ended. A call that was under way may have taken effect. */
    MQLAB_CLOSED
} mqlab_status;

/* Why this thread's latest failed call failed. Valid until another one does. */
const char *mqlab_error(void);

const char *mqlab_version(void);

/* Brokers */

typedef struct mqlab_broker_options {
    const char *name;   /* for vm://NAME: letters, digits and . - _; by default one is made up */
    const char *config; /* the text of a configuration file of mqlabd */
    /* The folder for messages, which is made if need be. By default they go to a temporary one,
     * which is not synced unless `config` says so, and is removed at the stop. */
    const char *data;
    /* URLs to serve, ended by NULL, such as "stomp://127.0.0.1:0"; port 0 is any free one. By
     * default the broker opens no socket. */
    const char *const *listen;
    /* Gets the broker's log, on the broker's thread. It must not call the library. */
    void (*log)(void *context, const char *line);
    void *log_context;
} mqlab_broker_options;

/* Returns once the broker has recovered its messages and serves. Fails if another broker uses its
 * store, or its name in this process. */
mqlab_broker *mqlab_broker_start(const mqlab_broker_options *options);

/* The URL for "vm", or for a scheme in `listen` with the port that was chosen. It lasts as long as
 * the broker. NULL if the broker does not serve that scheme. */
const char *mqlab_broker_url(const mqlab_broker *broker, const char *scheme);

/* The port in that URL, or 0. */
int mqlab_broker_port(const mqlab_broker *broker, const char *scheme);

/* Closes the store and frees the broker, which may be NULL. Its connections end, and still need
 * mqlab_disconnect. MQLAB_CLOSED if the broker had failed, now or earlier. */
mqlab_status mqlab_broker_stop(mqlab_broker *broker);

/* Connections */

typedef struct mqlab_connect_options {
    const char *client_id; /* durable subscriptions need one */
    int timeout_ms;        /* a call that is not answered in this time ends the connection; 30000 */
    int heartbeat_ms;      /* at least 100; 10000. vm:// has no heart-beats */
} mqlab_connect_options;

/* `url` is vm://NAME for a broker in this process, or else tcp://HOST:PORT, stomp://, amqp://,
 * mqtt://, ws://, http:// or one of their forms with TLS. USER:PASSWORD@ may precede the host or
 * name. A connection that ends is not made again. */
mqlab_connection *mqlab_connect(const char *url, const mqlab_connect_options *options);

/* Frees the connection, which may be NULL, with its subscriptions. An open transaction is rolled
 * back, and what was not acknowledged goes back to the broker. */
void mqlab_disconnect(mqlab_connection *connection);

/* Messages
 *
 * A destination is "queue://NAME" or just "NAME", "topic://NAME", or "temp-queue://NAME". The last
 * is private to its connection, and exists once that subscribes to it; others reach it through the
 * `reply_to` of a message. */

typedef enum mqlab_type { MQLAB_TEXT, MQLAB_INTEGER, MQLAB_REAL, MQLAB_BOOLEAN } mqlab_type;

/* OpenWire (vm, tcp, ssl) and AMQP keep the type; the other protocols make it text. On arrival
 * `text` is set whatever the type, and properties of types that are not listed are left out. */
typedef struct mqlab_property {
    const char *name;
    const char *text; /* UTF-8 */
    mqlab_type type;
    int64_t integer; /* also a boolean, as 0 or 1 */
    double real;
} mqlab_property;

enum { MQLAB_LOWEST = -1 }; /* the priority that JMS calls 0 */

typedef struct mqlab_message {
    const void *body; /* on arrival a NUL follows it, which `size` does not count */
    size_t size;
    const mqlab_property *properties;
    size_t property_count;
    const char *reply_to; /* a destination, or NULL; on arrival, one to send the reply to */
    const char *correlation_id;
    bool is_text;   /* the body is UTF-8, which JMS sees as a TextMessage and not a BytesMessage */
    bool transient; /* not persistent: the broker need not keep it over a restart */
    int priority;   /* MQLAB_LOWEST, or 1 to 9, where 9 is the most urgent; 4 */
    /* Only for sending. */
    int64_t ttl_ms, delay_ms;
    const char *group;
    /* Only on arrival. Some protocols say 1 for any number. */
    unsigned redeliveries;
} mqlab_message;

/* Returns once the broker has the message: on its disk, unless it is transient or in a transaction.
 */
mqlab_status mqlab_send(mqlab_connection *connection, const char *destination,
                        const mqlab_message *message);

/* NULL if the message has none of that name. */
const mqlab_property *mqlab_message_property(const mqlab_message *message, const char *name);

/* For what mqlab_receive gave, or NULL. It may outlive its connection. This settles nothing. */
void mqlab_message_free(mqlab_message *message);

/* Subscriptions */

typedef struct mqlab_subscribe_options {
    const char *selector; /* as in JMS, such as "region = 'EU' AND total > 100" */
    const char *durable;  /* a name under which a topic's messages are kept while you are away */
    int prefetch;         /* how many may be unacknowledged, received or not; 100 */
} mqlab_subscribe_options;

/* Returns once the broker has the subscription. */
mqlab_subscription *mqlab_subscribe(mqlab_connection *connection, const char *destination,
                                    const mqlab_subscribe_options *options);

enum { MQLAB_FOREVER = -1 };

/* Waits for the next message, which you must settle and free. With a timeout of 0 it takes only
 * what has already arrived. `*message` is NULL unless the status is MQLAB_OK. */
mqlab_status mqlab_receive(mqlab_subscription *subscription, int timeout_ms,
                           mqlab_message **message);

/* Each settles one message, once. An ack consumes it. A reject makes it a dead letter, and is never
 * part of a transaction. */
mqlab_status mqlab_ack(mqlab_subscription *subscription, mqlab_message *message);
mqlab_status mqlab_reject(mqlab_subscription *subscription, mqlab_message *message);

/* Both free the subscription, whatever they return, and what was not acknowledged goes back to the
 * broker. The first leaves a durable subscription collecting messages; the second deletes it. */
mqlab_status mqlab_unsubscribe(mqlab_subscription *subscription);
mqlab_status mqlab_unsubscribe_for_good(mqlab_subscription *subscription);

/* Transactions
 *
 * From a begin on, the connection's sends and acks, from all threads, take effect together at the
 * commit. After a rollback, or a commit that is refused, the sends are gone, and the messages that
 * were acknowledged are received again. */

mqlab_status mqlab_begin(mqlab_connection *connection);
mqlab_status mqlab_commit(mqlab_connection *connection);
mqlab_status mqlab_rollback(mqlab_connection *connection);

#ifdef __cplusplus
}
#endif

#endif
