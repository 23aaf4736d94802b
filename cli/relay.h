/* relay.h: a loopback port whose connections are passed on to another address. It stands between
 * two real processes, so that faults can be done to what travels between them. */
#ifndef MQ_CLI_RELAY_H
#define MQ_CLI_RELAY_H

#include "broker/native/native.h"

struct mq_relay {
    struct mq_listener listener;
    struct mq_endpoint to;
    struct mq_native_env near; /* of the streams that it accepts */
    struct mq_native_env far;  /* of those that it opens; its faults are the caller's to set */
    struct mq_list circuits;
};

/* `to` has been resolved. The relay must not move, and needs mq_relay_fini only after a success. */
bool mq_relay_init(struct mq_relay *relay, struct mq_native *native, const struct mq_endpoint *to,
                   struct mq_error *error);

/* Before the native environment's own. */
void mq_relay_fini(struct mq_relay *relay);

#endif
