/* host.h: a broker on this machine, as mqlabd and the library both run it: with real addresses,
 * certificates, and a folder or a database. */
#ifndef MQ_LIBRARY_HOST_H
#define MQ_LIBRARY_HOST_H

#include "broker/native/folder.h"
#include "broker/postgres/postgres.h"
#include "broker/server/standby.h"
#include "broker/store/epoch.h"

/* Zeroed is ready. Its user reads `settings` out of `document`. */
struct mq_host {
    const char *config_path; /* what paths in the settings are relative to; may be NULL */
    struct mq_document document;
    struct mq_settings settings;
    MQ_ARRAY(struct mq_url) urls;
    bool never_stands_by; /* it stops with a failure instead */

    struct mq_tls *tls;
    struct mq_network_plan plan;
    MQ_ARRAY(struct mq_own_tls) link_tls;
    struct mq_folder folder;
    struct mq_disk_lease disk_lease;
    struct mq_postgres *postgres;
    struct mq_standby *standby;
};

bool mq_host_add_listener(struct mq_host *host, const char *text, struct mq_error *error);

/* Checks the listeners against the settings, loads certificates and finds the hosts of links. */
bool mq_host_prepare(struct mq_host *host, struct mq_error *error);

/* On the settings' `store`, or else in the folder, whose path is borrowed. After true, `stopped` is
 * called once: on a failure, or after mq_standby_stop. */
bool mq_host_start(struct mq_host *host, struct mq_native_env *env, const char *folder,
                   void (*stopped)(void *context, const char *failure), void *context,
                   struct mq_error *error);

/* Lets go of the store, when it has stopped and before its loop is closed. */
void mq_host_close(struct mq_host *host);
void mq_host_fini(struct mq_host *host);

#endif
