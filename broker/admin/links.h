/* links.h: lists the links to other brokers, up or down. */
#ifndef MQ_ADMIN_LINKS_H
#define MQ_ADMIN_LINKS_H

#include "broker/admin/listing.h"

extern const struct mq_list_kind mq_link_list;

/* The number of items that it has for an operator. */
int64_t mq_links_count(const struct mq_network *network);

#endif
