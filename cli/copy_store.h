/* copy_store.h: mqlabd --copy-to. */
#ifndef MQ_CLI_COPY_STORE_H
#define MQ_CLI_COPY_STORE_H

#include "broker/base/settings.h"

/* Each place is a folder or a postgresql:// URL. It refuses a store that is in use, and a target
 * that holds anything. */
bool mq_copy_store(const char *from, const char *to, const struct mq_settings *settings,
                   struct mq_error *error);

#endif
