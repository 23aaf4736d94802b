/* admin.h: what the HTTP listener serves to administrators; docs/api.md describes it. */
#ifndef MQ_ADMIN_ADMIN_H
#define MQ_ADMIN_ADMIN_H

#include "broker/network/network.h"
#include "broker/protocol/http_server.h"

/* The connections' `http_context`. */
struct mq_admin {
    struct mq_network *network;
    int64_t started_ms;
};

/* For the table of routes. The first two need a request that mq_http_admit_user has passed. */
void mq_admin_serve_api(struct mq_http_peer *peer);
void mq_admin_serve_metrics(struct mq_http_peer *peer);
void mq_admin_serve_health(struct mq_http_peer *peer);
void mq_admin_serve_page(struct mq_http_peer *peer);
void mq_admin_refuse(struct mq_http_peer *peer, int status, const char *reason);

#endif
