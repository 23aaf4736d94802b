#include "broker/base/settings.h"

#include "broker/base/address.h"
#include "broker/base/loop.h"

static const char *const sync_words[] = {"always", "never", NULL};

static const struct mq_field disk_fields[] = {
    {MQ_FIELD("fsync", DURATION, struct mq_disk_settings, fsync_ns), .most = 3600e9},
    {MQ_FIELD("bandwidth", BANDWIDTH, struct mq_disk_settings, bandwidth)},
    {0},
};

static const struct mq_field queue_fields[] = {
    {MQ_FIELD("max_deliveries", NUMBER, struct mq_queue_settings, max_deliveries), .least = 1,
     .most = 10000},
    {MQ_FIELD("dead_letter", TEXT, struct mq_queue_settings, dead_letter)},
    {0},
};

static const struct mq_field topic_fields[] = {
    {MQ_FIELD("keep_last", NUMBER, struct mq_topic_settings, keep_count), .least = 1},
    {MQ_FIELD("keep_for", DURATION, struct mq_topic_settings, keep_ns), .least = 1e6, .most = 1e18},
    {0},
};

static const struct mq_field tls_fields[] = {
    {MQ_FIELD("certificate", TEXT, struct mq_tls_files, certificate), .required = true},
    {MQ_FIELD("key", TEXT, struct mq_tls_files, key)},
    {MQ_FIELD("client_authority", TEXT, struct mq_tls_files, authority)},
    {0},
};

static const struct mq_field http_fields[] = {
    {MQ_FIELD("request_time", DURATION, struct mq_http_settings, request_ns), .least = 1e6,
     .most = 1e15},
    {MQ_FIELD("session_time", DURATION, struct mq_http_settings, session_ns), .least = 1e6,
     .most = 1e17},
    {MQ_FIELD("max_sessions", NUMBER, struct mq_http_settings, sessions_max), .least = 1},
    {0},
};

static const struct mq_field broker_fields[] = {
    {MQ_FIELD("name", TEXT, struct mq_settings, name)},
    {MQ_FIELD("links", NODE, struct mq_settings, links)},
    {MQ_FIELD("store", TEXT, struct mq_settings, store)},
    {MQ_FIELD("lease", DURATION, struct mq_settings, lease_ns), .least = 1e8, .most = 3600e9},
    {MQ_FIELD("sync", CHOICE, struct mq_settings, sync), .choices = sync_words},
    {MQ_FIELD("queues", NODE, struct mq_settings, queues.node),
     .form = MQ_FORM(.named = MQ_FORM(.keys = queue_fields))},
    {MQ_FIELD("topics", NODE, struct mq_settings, topics.node),
     .form = MQ_FORM(.named = MQ_FORM(.keys = topic_fields))},
    {MQ_FIELD("memory", SIZE, struct mq_settings, memory_bytes), .least = 0x1p16},
    {MQ_FIELD("page_after", SIZE, struct mq_settings, page_after_bytes)},
    {MQ_FIELD("page_file_size", SIZE, struct mq_settings, page_file_bytes), .least = 1024,
     .most = 0x1p28},
    {MQ_FIELD("max_message_size", SIZE, struct mq_settings, message_bytes_max), .least = 1,
     .most = 0x1p30},
    {MQ_FIELD("max_connections", NUMBER, struct mq_settings, connections_max), .least = 1},
    {MQ_FIELD("login_time", DURATION, struct mq_settings, login_ns), .least = 1e6, .most = 3600e9},
    {MQ_FIELD("users", NODE, struct mq_settings, users.node)},
    {MQ_FIELD("anonymous", NODE, struct mq_settings, users.anonymous_node)},
    {MQ_FIELD("tls", MAP, struct mq_settings, tls), .fields = tls_fields},
    {MQ_FIELD("origins", NODE, struct mq_settings, origins), .form = &mq_texts_form},
    {MQ_FIELD("http", MAP, struct mq_settings, http), .fields = http_fields},
    {MQ_FIELD("segment_size", SIZE, struct mq_settings, segment_bytes), .least = 4096,
     .most = 0x1p30},
    {MQ_FIELD("resend_window", DURATION, struct mq_settings, resend_window_ns), .least = 1e6},
    {MQ_FIELD("resend_ids", NUMBER, struct mq_settings, resend_window_count), .least = 1,
     .most = 1e8},
    {MQ_FIELD("host", NODE, struct mq_settings, host), .form = &mq_texts_form},
    {MQ_FIELD("bandwidth", BANDWIDTH, struct mq_settings, bandwidth)},
    {MQ_FIELD("disk", MAP, struct mq_settings, disk), .fields = disk_fields},
    {0},
};

const struct mq_form mq_settings_form = {.keys = broker_fields};

static const struct mq_queue_settings default_queue = {.dead_letter = MQ_DEFAULT_DEAD_LETTER};

/* Scenarios write queue/NAME and topic/NAME elsewhere, so that spelling works here too. */
static bool read_name(const struct mq_node *node, const char *prefix, bool may_be_pattern,
                      struct mq_slice *name, struct mq_error *error)
{
    *name = mq_slice_of(node->text);
    mq_slice_take(name, mq_slice_of(prefix));
    struct mq_addresses names =
        mq_addresses_of((struct mq_address){MQ_ADDRESS_QUEUE, *name}, false);
    const char *fault = names.is_list || !may_be_pattern ? mq_address_name_fault(*name)
                                                         : mq_addresses_fault(names, true);
    return !fault ||
           MQ_NODE_FAIL(node, error, "'%s' cannot name a %.5s: %s", node->text, prefix, fault);
}

/* NULL on an error. */
static void *add_policy(struct mq_policies *policies, const struct mq_node *key, const char *prefix,
                        size_t size_bytes, struct mq_error *error)
{
    struct mq_slice name;
    if (!read_name(key, prefix, true, &name, error) ||
        (mq_map_find(&policies->all, name) &&
         !MQ_NODE_FAIL(key, error, "'%s' is given twice", name.data))) {
        return NULL;
    }
    struct mq_map_node *policy = mq_map_insert(&policies->all, name, size_bytes);
    if (mq_name_is_pattern(name)) {
        MQ_PUSH(policies->patterns) = policy;
    }
    return policy;
}

static bool read_topic(struct mq_policies *topics, const struct mq_pair *pair,
                       struct mq_error *error)
{
    struct mq_topic_settings *topic = add_policy(topics, pair->key, "topic/", sizeof *topic, error);
    return topic && mq_fields_read(pair->value, topic_fields, topic, error);
}

static bool read_queue(struct mq_policies *queues, const struct mq_pair *pair,
                       struct mq_error *error)
{
    struct mq_queue_settings *queue = add_policy(queues, pair->key, "queue/", sizeof *queue, error);
    if (!queue) {
        return false;
    }
    queue->dead_letter = default_queue.dead_letter;
    if (!mq_fields_read(pair->value, queue_fields, queue, error)) {
        return false;
    }
    const struct mq_node *node = mq_node_get(pair->value, "dead_letter");
    struct mq_slice dead_letter;
    if (!node) {
        return true;
    }
    if (!read_name(node, "queue/", false, &dead_letter, error)) {
        return false;
    }
    queue->dead_letter = dead_letter.data;
    return !mq_slice_equal(dead_letter, mq_map_key(&queue->in_map)) ||
           MQ_NODE_FAIL(node, error, "a queue cannot be its own dead-letter queue");
}

static bool read_policies(struct mq_policies *policies, const char *what,
                          bool (*read)(struct mq_policies *, const struct mq_pair *,
                                       struct mq_error *),
                          struct mq_error *error)
{
    if (!policies->node) {
        return true;
    }
    if (!mq_node_expect(policies->node, MQ_NODE_MAP, what, error)) {
        return false;
    }
    MQ_EACH(pair, policies->node->children)
    {
        if (!read(policies, pair, error)) {
            return false;
        }
    }
    return true;
}

/* Anything but the exact text that browsers send would never match. */
static bool check_origins(const struct mq_node *origins, struct mq_error *error)
{
    for (size_t i = 0; i < mq_node_count(origins); i++) {
        const struct mq_node *origin = mq_node_at(origins, i);
        const char *host = strstr(origin->text, "://");
        if (!host || host == origin->text || !host[3] || strpbrk(host + 3, "/*?#@ ")) {
            return MQ_NODE_FAIL(origin, error,
                                "an origin is a scheme, a host and perhaps a port, with no path or "
                                "wildcard, as in https://app.example:8443");
        }
    }
    return true;
}

bool mq_settings_read(struct mq_settings *settings, const struct mq_node *node,
                      struct mq_error *error)
{
    *settings = (struct mq_settings){
        .lease_ns = 5 * MQ_SECOND,
        .memory_bytes = INT64_C(2) << 30,
        .page_after_bytes = INT64_C(32) << 20,
        .page_file_bytes = INT64_C(2) << 20,
        .message_bytes_max = INT64_C(100) << 20,
        .connections_max = 100000,
        .login_ns = 30 * MQ_SECOND,
        .http = {.request_ns = 300 * MQ_SECOND,
                 .session_ns = 1800 * MQ_SECOND,
                 .sessions_max = 10000},
        .segment_bytes = INT64_C(16) << 20,
        .resend_window_ns = 600 * MQ_SECOND,
        .resend_window_count = 1000000,
        .disk = {.fsync_ns = 200 * MQ_US, .bandwidth = 1e9},
    };
    return mq_fields_read(node, broker_fields, settings, error) &&
           mq_users_read(&settings->users, error) && check_origins(settings->origins, error) &&
           read_policies(&settings->queues, "queues", read_queue, error) &&
           read_policies(&settings->topics, "topics", read_topic, error);
}

void mq_settings_fini(struct mq_settings *settings)
{
    mq_users_fini(&settings->users);
    mq_map_clear(&settings->queues.all);
    mq_map_clear(&settings->topics.all);
    MQ_RELEASE(settings->queues.patterns);
    MQ_RELEASE(settings->topics.patterns);
}

static const void *find_policy(const struct mq_policies *policies, struct mq_slice name)
{
    const struct mq_map_node *best = mq_map_find(&policies->all, name);
    if (best || !name.size) {
        return best;
    }
    MQ_EACH(policy, policies->patterns)
    {
        struct mq_slice pattern = mq_map_key(*policy);
        if ((!best || pattern.size > mq_map_key(best).size) && mq_name_matches(pattern, name)) {
            best = *policy;
        }
    }
    return best;
}

const struct mq_topic_settings *mq_settings_topic(const struct mq_settings *settings,
                                                  struct mq_slice name)
{
    const struct mq_topic_settings *topic = find_policy(&settings->topics, name);
    return topic && (topic->keep_count || topic->keep_ns) ? topic : NULL;
}

const struct mq_queue_settings *mq_settings_queue(const struct mq_settings *settings,
                                                  struct mq_slice name)
{
    const struct mq_queue_settings *queue = find_policy(&settings->queues, name);
    return queue ? queue : &default_queue;
}
