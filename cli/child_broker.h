/* child_broker.h: a real mqlabd with a loopback port for each protocol, which a restart keeps. */
#ifndef MQ_CLI_CHILD_BROKER_H
#define MQ_CLI_CHILD_BROKER_H

#include "broker/base/document.h"
#include "broker/base/url.h"
#include "broker/native/native.h"

struct mq_child_broker {
    struct mq_native *native;
    struct mq_url urls[MQ_PROTOCOL_COUNT];
    char *folder; /* holds its settings and its log */
    char *data;   /* the folder of its journal, which may be another child's too */
    off_t log_read_bytes;
    bool serves;
    struct mq_timer watch; /* of its log */
    MQ_ARRAY(int) port_holders;
    uv_process_t *process; /* NULL while it is not running */
    int awaited_signal;    /* the one we last sent to end it, or 0 */
    unsigned pauses;
    bool may_step_down; /* so its log is watched for as long as it runs */
    void (*serving)(struct mq_child_broker *child, bool serves);
    /* `failure` is NULL if it ended as it was told to. */
    void (*exited)(struct mq_child_broker *child, const char *failure);
};

/* Takes over `data`, and `folder`, which it makes. Its timers run in `process`. Needs
 * mq_child_broker_fini in any case. */
bool mq_child_broker_init(struct mq_child_broker *child, struct mq_native *native,
                          struct mq_process *process, char *folder, char *data,
                          struct mq_error *error);

/* Before the first start. */
bool mq_child_broker_configure(const struct mq_child_broker *child, const struct mq_buffer *yaml,
                               struct mq_error *error);
void mq_child_broker_start(struct mq_child_broker *child);

/* SIGTERM or SIGKILL. Does nothing if it is not running. */
void mq_child_broker_end(struct mq_child_broker *child, int signal_number);

/* Pauses nest, and outlast a restart. */
void mq_child_broker_pause(struct mq_child_broker *child, bool paused);
void mq_child_broker_read_log(const struct mq_child_broker *child, struct mq_buffer *log);

/* It must not be running. Leaves the folder. */
void mq_child_broker_fini(struct mq_child_broker *child);

/* Has an mqlabd drop the store at that URL, and waits for it. Leaves its files in the folder. */
bool mq_child_broker_drop_store(const char *folder, const char *url, struct mq_error *error);

#endif
