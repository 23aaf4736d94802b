/* Host names and addresses. */
#include "broker/native/socket.h"

int mq_socket_address(const struct mq_endpoint *endpoint, struct sockaddr_storage *address)
{
    return strchr(endpoint->host, ':')
               ? uv_ip6_addr(endpoint->host, endpoint->port, (struct sockaddr_in6 *)address)
               : uv_ip4_addr(endpoint->host, endpoint->port, (struct sockaddr_in *)address);
}

bool mq_socket_resolve(struct mq_endpoint *endpoint, struct mq_error *error)
{
    struct addrinfo *found = NULL;
    int status =
        getaddrinfo(endpoint->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0 || !found) {
        return MQ_FAIL(error, "cannot find the host '%s': %s", endpoint->host,
                       gai_strerror(status));
    }
    const struct addrinfo *chosen = found;
    while (chosen && chosen->ai_family != AF_INET) {
        chosen = chosen->ai_next;
    }
    memcpy(endpoint->name, endpoint->host, sizeof endpoint->name);
    uv_ip_name((chosen ? chosen : found)->ai_addr, endpoint->host, sizeof endpoint->host);
    freeaddrinfo(found);
    return true;
}

bool mq_socket_is_loopback(const struct mq_endpoint *resolved)
{
    return strncmp(resolved->host, "127.", 4) == 0 || strcmp(resolved->host, "::1") == 0;
}
