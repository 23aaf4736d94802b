/* clients.h: lists connections and their consumers, and closes connections. */
#ifndef MQ_ADMIN_CLIENTS_H
#define MQ_ADMIN_CLIENTS_H

#include "broker/admin/listing.h"

extern const struct mq_list_kind mq_connection_list, mq_consumer_list;
mq_admin_call mq_admin_close_connection;

/* The number of items that the first list has for an operator. */
int64_t mq_clients_count(const struct mq_connections *connections);

#endif
