/* socket.h: the native environment's streams, on TCP. See mq_env_calls for their contracts. */
#ifndef MQ_NATIVE_SOCKET_H
#define MQ_NATIVE_SOCKET_H

#include "broker/native/native.h"

enum { MQ_SOCKET_INBOX_BYTES = 128 << 10 };

/* Replaces a host name by its address, preferring IPv4. Connecting and listening take addresses
 * only, so that the loop never waits for a name server. */
bool mq_socket_resolve(struct mq_endpoint *endpoint, struct mq_error *error);
bool mq_socket_is_loopback(const struct mq_endpoint *resolved);

/* Of a resolved endpoint. Returns a status of libuv. */
int mq_socket_address(const struct mq_endpoint *endpoint, struct sockaddr_storage *address);

bool mq_socket_listen(struct mq_env *env, struct mq_listener *listener, struct mq_error *error);
void mq_socket_unlisten(struct mq_env *env, struct mq_listener *listener);
struct mq_stream *mq_socket_connect(struct mq_env *env, const struct mq_endpoint *endpoint);

/* For listeners. The first gives the stream and its socket; the second closes that at once. */
struct mq_stream *mq_socket_accept(struct mq_env *env, uv_stream_t *listening,
                                   const uv_tcp_t **tcp);
void mq_socket_drop(struct mq_stream *accepted);

/* A fault has begun or ended for one program's streams, or for all if `env` is NULL. */
void mq_sockets_review(struct mq_native *native, const struct mq_native_env *env);
void mq_sockets_destroy(struct mq_native *native);

#endif
