/* rights.h: what a user may do. Every protocol comes through here. */
#ifndef MQ_RIGHTS_H
#define MQ_RIGHTS_H

#include "broker/core/core.h"

/* Whether the user has the right on each of the addresses, which may be patterns. `error` may be
 * NULL. */
bool mq_rights_check(const struct mq_user *user, enum mq_right right, struct mq_addresses addresses,
                     struct mq_error *error);

#endif
