/* login.h: who a client is. Every protocol comes through here. */
#ifndef MQ_CORE_LOGIN_H
#define MQ_CORE_LOGIN_H

#include "broker/core/core.h"

/* Any of these may be absent. */
struct mq_credentials {
    struct mq_slice user, password;
    const char *certified_name; /* see mq_stream */
    struct mq_slice host;       /* the client's address, without its port */
};

/* NULL if refused. With no users in the settings, anyone gets the anonymous user's rights. */
const struct mq_user *mq_log_in(struct mq_core *core, const struct mq_credentials *credentials,
                                struct mq_error *error);

#endif
