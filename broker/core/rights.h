/* rights.h: logging in, and what a user may do. Every protocol comes through here. */
#ifndef MQ_RIGHTS_H
#define MQ_RIGHTS_H

#include "broker/core/core.h"

/* Any of these may be absent. */
struct mq_credentials {
    struct mq_slice user, password;
    const char *certified_name; /* see mq_stream */
};

/* NULL if refused. With no users in the settings, anyone gets the anonymous user's rights. */
const struct mq_user *mq_rights_log_in(struct mq_core *core,
                                       const struct mq_credentials *credentials,
                                       struct mq_error *error);

/* Whether the user has the right on each of the addresses, which may be patterns. `error` may be
 * NULL. */
bool mq_rights_check(const struct mq_user *user, enum mq_right right, struct mq_addresses addresses,
                     struct mq_error *error);

#endif
