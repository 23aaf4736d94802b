/* dialect.h: what client.c does for every protocol: the stream, the greeting's deadline, and
 * heart-beats both ways. */
#ifndef MQ_CLIENT_DIALECT_H
#define MQ_CLIENT_DIALECT_H

#include "broker/base/map.h"
#include "conformance/client/client.h"

extern const struct mq_client_calls mq_stomp_client_calls, mq_openwire_client_calls,
    mq_mqtt_client_calls, mq_amqp_client_calls, mq_rest_client_calls;

/* Its client id, or else a name that no other client has. The caller frees it. */
char *mq_client_name(const struct mq_client *client);

/* Starts the wait for the greeting again, where that takes several round trips. */
void mq_client_await_greeting(struct mq_client *client);

/* Does nothing for a token of 0, or once the client is freed. */
void mq_client_answer(struct mq_client *client, uint64_t token);

/* How many calls wait for the broker's credit. */
void mq_client_set_queued(struct mq_client *client, size_t count);

/* For a call that cannot be made, since no callback may run inside it. `reason` is kept. */
void mq_client_fail_soon(struct mq_client *client, const char *reason);

/* A frame is appended to the stream's output, which the first returns, between these two. */
struct mq_buffer *mq_client_begin_frame(struct mq_client *client);
void mq_client_end_frame(struct mq_client *client);

/* A heart-beat, which does not put off the next one. */
void mq_client_send_beat(struct mq_client *client, struct mq_slice beat);

/* The broker has accepted us. We promise not to be silent for over twice `beat_ns`, and give up on
 * a broker that is for `silence_max_ns`, unless that is 0. */
void mq_client_connected(struct mq_client *client, struct mq_slice server_name, int64_t beat_ns,
                         int64_t silence_max_ns);

/* The broker has said no, or something that makes no sense. */
void mq_client_fail(struct mq_client *client, uint64_t refused_token, const char *format, ...)
    MQ_PRINTF(3);

/* A probe for protocols that have no ping that is answered: an empty transaction does as well. */
void mq_client_probe_by_transaction(struct mq_client *client, bool barrier, uint64_t token);

#endif
