/* settings.h: a broker's settings: mqlabd's configuration file, and a scenario's `brokers` entry.
 */
#ifndef MQ_BASE_SETTINGS_H
#define MQ_BASE_SETTINGS_H

#include "broker/base/fields.h"
#include "broker/base/url.h"
#include "broker/base/users.h"

enum mq_sync { MQ_SYNC_ALWAYS, MQ_SYNC_NEVER };

/* Both are kept under a name or a pattern. */
struct mq_topic_settings {
    struct mq_map_node in_map;
    int64_t keep_count, keep_ns; /* for retroactive subscribers; 0: no such bound. Both 0: none */
};

struct mq_queue_settings {
    struct mq_map_node in_map;
    int64_t max_deliveries; /* 0: no limit on lost deliveries, and no second try after a reject */
    const char *dead_letter;
};

struct mq_disk_settings {
    int64_t fsync_ns;
    double bandwidth; /* bytes a second */
};

struct mq_http_settings {
    int64_t request_ns;               /* to finish a request, or to begin the next */
    int64_t session_ns, sessions_max; /* REST subscriptions: how long one may idle, and how many */
};

struct mq_policies {
    struct mq_map all;
    MQ_ARRAY(const struct mq_map_node *) patterns;
    const struct mq_node *node;
};

struct mq_settings {
    const char *name;            /* in a network; NULL if not given */
    const struct mq_node *links; /* NULL if not given */
    const char *store;           /* a URL; NULL for the journal */
    int64_t lease_ns;            /* how long a hung primary keeps its place */
    enum mq_sync sync;
    struct mq_policies queues, topics;
    int64_t memory_bytes;
    int64_t page_after_bytes, page_file_bytes;
    int64_t message_bytes_max;
    int64_t connections_max;
    int64_t login_ns; /* how long a new connection may take to log in */
    struct mq_users users;
    struct mq_tls_files tls;       /* as written: relative to the settings' file */
    const struct mq_node *origins; /* of web pages that may use the broker; NULL if not given */
    struct mq_http_settings http;
    int64_t segment_bytes;
    int64_t resend_window_ns, resend_window_count;

    /* The machine that a simulation gives the broker. A real one has its own. */
    const struct mq_node *host; /* NULL if not given */
    double bandwidth;           /* of its link; 0 if not given */
    struct mq_disk_settings disk;
};

extern const struct mq_form mq_settings_form;

/* Fills in the defaults, then whatever `node` gives; it may be NULL. The settings borrow from the
 * node's document, and need mq_settings_fini even after a failure. */
bool mq_settings_read(struct mq_settings *settings, const struct mq_node *node,
                      struct mq_error *error);
void mq_settings_fini(struct mq_settings *settings);

/* What is listed under the name, or else under the longest pattern that matches it. A topic may
 * have no settings; a queue gets the defaults. */
const struct mq_topic_settings *mq_settings_topic(const struct mq_settings *settings,
                                                  struct mq_slice name);
const struct mq_queue_settings *mq_settings_queue(const struct mq_settings *settings,
                                                  struct mq_slice name);

#endif
