/* Listening sockets, and which connections they let in. */
#include <stdio.h>
#include <unistd.h>

#include "broker/native/socket.h"

/* The last descriptors are kept for the store's files, and those before them for saying no. */
enum { STORE_DESCRIPTORS = 32, REFUSING_DESCRIPTORS = 32 };

struct acceptor {
    uv_tcp_t tcp;
    struct mq_env *env;
    struct mq_listener *listener;
};

static void note_remote(struct mq_stream *stream, const uv_tcp_t *tcp)
{
    struct sockaddr_in6 address = {0}; /* the port has the same place in both families */
    char host[INET6_ADDRSTRLEN];
    if (uv_tcp_getpeername(tcp, (struct sockaddr *)&address, &(int){sizeof address}) == 0 &&
        uv_ip_name((struct sockaddr *)&address, host, sizeof host) == 0) {
        snprintf(stream->remote, sizeof stream->remote,
                 address.sin6_family == AF_INET6 ? "[%s]:%u" : "%s:%u", host,
                 ntohs(address.sin6_port));
    }
}

/* The system hands out the lowest free number. */
static int64_t descriptors_above(const uv_tcp_t *tcp)
{
    uv_os_fd_t descriptor = 0;
    uv_fileno((const uv_handle_t *)tcp, &descriptor);
    return sysconf(_SC_OPEN_MAX) - 1 - descriptor;
}

static void on_connection(uv_stream_t *handle, int status)
{
    struct acceptor *acceptor = handle->data;
    if (status < 0) {
        mq_env_log(acceptor->env, "cannot accept a connection: %s", uv_strerror(status));
        return;
    }
    const uv_tcp_t *tcp = NULL;
    struct mq_stream *stream = mq_socket_accept(acceptor->env, handle, &tcp);
    int64_t spare = descriptors_above(tcp);
    if (spare < STORE_DESCRIPTORS) {
        mq_env_log(acceptor->env, "dropping a connection: too many open files; raise `ulimit -n`");
        mq_socket_drop(stream);
        return;
    }
    note_remote(stream, tcp);
    if (acceptor->listener->endpoint.tls) {
        stream = mq_tls_wrap(MQ_OWNER(acceptor->env, struct mq_native_env, env)->native->tls,
                             stream, NULL);
    }
    stream->is_surplus = spare < STORE_DESCRIPTORS + REFUSING_DESCRIPTORS;
    acceptor->listener->accepted(acceptor->listener, stream);
}

static void free_acceptor(uv_handle_t *handle)
{
    free(handle->data);
}

bool mq_socket_listen(struct mq_env *env, struct mq_listener *listener, struct mq_error *error)
{
    struct acceptor *acceptor = mq_alloc(sizeof *acceptor);
    *acceptor = (struct acceptor){.tcp.data = acceptor, .env = env, .listener = listener};
    listener->handle = acceptor;
    uv_tcp_init(&MQ_OWNER(env, struct mq_native_env, env)->native->uv, &acceptor->tcp);
    struct sockaddr_storage address;
    int size = sizeof address;
    int status = mq_socket_address(&listener->endpoint, &address);
    status = status ? status : uv_tcp_bind(&acceptor->tcp, (struct sockaddr *)&address, 0);
    status = status ? status : uv_listen((uv_stream_t *)&acceptor->tcp, SOMAXCONN, on_connection);
    status =
        status ? status : uv_tcp_getsockname(&acceptor->tcp, (struct sockaddr *)&address, &size);
    if (status) {
        mq_socket_unlisten(env, listener);
        return MQ_FAIL(error, "cannot listen on %s port %u: %s", listener->endpoint.host,
                       listener->endpoint.port, uv_strerror(status));
    }
    listener->endpoint.port = ntohs(((struct sockaddr_in *)&address)->sin_port);
    return true;
}

void mq_socket_unlisten(struct mq_env *env, struct mq_listener *listener)
{
    (void)env;
    uv_close((uv_handle_t *)&((struct acceptor *)listener->handle)->tcp, free_acceptor);
}
