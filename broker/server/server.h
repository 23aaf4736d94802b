/* server.h: a whole broker: core, store and listeners, in any environment. */
#ifndef MQ_SERVER_SERVER_H
#define MQ_SERVER_SERVER_H

#include "broker/base/disk.h"
#include "broker/base/settings.h"
#include "broker/base/store.h"
#include "broker/base/url.h"
#include "broker/network/plan.h"

struct mq_server;

struct mq_server_options {
    struct mq_env *env;
    struct mq_disk *disk;
    const struct mq_settings *settings; /* must outlive the server */
    const struct mq_url *urls;
    size_t url_count;
    /* The server has stopped, cleanly if `failure` is NULL. It must be freed in here. */
    void (*stopped)(void *context, const char *failure);
    void *context;
    /* Opens another store than the journal on `disk`, as mq_journal_open does. May be NULL. */
    struct mq_store *(*open_store)(void *store_context, const struct mq_store_observer *observer,
                                   struct mq_error *error);
    void *store_context;
    bool awaits_ports; /* if they are in use, as by a hung predecessor on this machine */
    /* Must outlive the server. NULL: it is read from the settings, with its hosts as they stand. */
    const struct mq_network_plan *plan;
};

/* Recovers the store, and listens as soon as that is open. NULL if the store is refused. */
struct mq_server *mq_server_start(const struct mq_server_options *options, struct mq_error *error);

/* What it counts against its `memory`. */
uint64_t mq_server_memory_bytes(const struct mq_server *server);

/* Closes every connection and seals the store. */
void mq_server_stop(struct mq_server *server);

/* For a server that has lost its lease: drops every connection with whatever it has not yet sent,
 * and closes the store. */
void mq_server_abandon(struct mq_server *server);

/* At any time when no disk job is running; without a stop, this is a crash. */
void mq_server_free(struct mq_server *server);

#endif
