/* place.h: the queue that a request means by `queue`, `subscriber` or `scheduled`. */
#ifndef MQ_ADMIN_PLACE_H
#define MQ_ADMIN_PLACE_H

#include "broker/admin/request.h"

/* In both, the user must have each right whose bit is set. For scheduled messages that is left to
 * be checked on each. `*queue` is NULL for a named one that is empty and has no consumers. */
bool mq_place_find(struct mq_request *request, unsigned rights, struct mq_queue **queue);

/* By the parameter `queue` or `topic`. NULL is a failure. */
struct mq_destination *mq_place_find_destination(struct mq_request *request,
                                                 enum mq_address_kind kind, unsigned rights);

#endif
