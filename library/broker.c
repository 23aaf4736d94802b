#include "library/broker.h"

#include <errno.h>

#include "broker/base/scratch.h"
#include "library/host.h"

enum { NAME_BYTES_MAX = 200 };

struct served {
    const char *scheme, *url;
    uint16_t port;
};

struct mqlab_broker {
    struct mq_link in_running;
    struct mq_worker *worker;
    struct mq_host host;
    const char *name, *folder;
    bool is_temporary;
    /* One for each of the host's URLs, of which the last is vm://. */
    MQ_ARRAY(struct served) served;
    size_t listening_count;
    void (*log)(void *context, const char *line);
    void *log_context;

    struct mq_worker_call *waiting; /* for it to serve, or to stop */
    bool is_running;
    struct mq_error failure; /* empty if there is none */
};

struct broker_call {
    struct mq_worker_call call;
    mqlab_broker *broker;
    const mqlab_broker_options *options;
};

/* Names in vm:// URLs belong to the whole process. */
static struct {
    pthread_mutex_t lock;
    struct mq_list brokers;
    atomic_uint names_made;
} running = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Under the lock. */
static mqlab_broker *find(const char *name)
{
    MQ_LIST_EACH(mqlab_broker, broker, &running.brokers, in_running)
    {
        if (strcmp(broker->name, name) == 0) {
            return broker;
        }
    }
    return NULL;
}

struct mq_worker *mq_broker_find_worker(const char *name)
{
    pthread_mutex_lock(&running.lock);
    const mqlab_broker *broker = find(name);
    struct mq_worker *worker = broker ? broker->worker : NULL;
    if (worker) {
        mq_worker_ref(worker);
    }
    pthread_mutex_unlock(&running.lock);
    if (!worker) {
        struct mq_error error;
        mq_error_set(&error, "no broker named '%s' runs in this process", name);
        mq_status_report(MQLAB_CLOSED, error.message);
    }
    return worker;
}

static char *keep(mqlab_broker *broker, char *text)
{
    return mq_document_keep(&broker->host.document, text);
}

static bool claim_name(mqlab_broker *broker, const char *name, struct mq_error *error)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
    if (name && (!name[0] || name[strspn(name, allowed)] || strlen(name) > NAME_BYTES_MAX)) {
        return MQ_FAIL(error, "a broker's name has 1 to %d letters, digits, '.', '-' and '_'",
                       NAME_BYTES_MAX);
    }
    /* No name that is given has a tilde. */
    broker->name =
        keep(broker, name ? mq_format("%s", name) : mq_format("broker~%u", ++running.names_made));
    pthread_mutex_lock(&running.lock);
    bool is_free = !find(broker->name);
    if (is_free) {
        mq_list_append(&running.brokers, &broker->in_running);
    }
    pthread_mutex_unlock(&running.lock);
    return is_free || MQ_FAIL(error, "a broker named '%s' already runs in this process", name);
}

static bool add_listeners(mqlab_broker *broker, const char *const *urls, struct mq_error *error)
{
    for (; urls && *urls; urls++) {
        if (!mq_host_add_listener(&broker->host, *urls, error)) {
            return MQ_FAIL(error, "listen: %s", error->message);
        }
        struct mq_slice scheme = {*urls, strcspn(*urls, ":")};
        MQ_PUSH(broker->served) = (struct served){.scheme = keep(broker, mq_slice_copy(scheme))};
    }
    return true;
}

static bool make_temporary_folder(mqlab_broker *broker, struct mq_error *error)
{
    char *path = keep(broker, mq_format("%s/mqlab-XXXXXX", mq_scratch_folder()));
    broker->folder = path;
    broker->is_temporary = mkdtemp(path);
    return broker->is_temporary ||
           MQ_FAIL(error, "cannot make a folder in %s: %s; TMPDIR names another place",
                   mq_scratch_folder(), strerror(errno));
}

static bool configure(mqlab_broker *broker, const mqlab_broker_options *options,
                      struct mq_error *error)
{
    struct mq_host *host = &broker->host;
    const struct mq_node *root = mq_document_parse(
        &host->document, "config", mq_slice_of(options->config ? options->config : ""), error);
    if (!root || !mq_settings_read(&host->settings, root, error) ||
        !add_listeners(broker, options->listen, error) || !mq_host_prepare(host, error)) {
        return false;
    }
    MQ_PUSH(host->urls) =
        (struct mq_url){.protocol = MQ_PROTOCOL_OPENWIRE, .endpoint = MQ_IN_PROCESS};
    MQ_PUSH(broker->served) =
        (struct served){.scheme = "vm", .url = keep(broker, mq_format("vm://%s", broker->name))};
    host->never_stands_by = true;
    if (host->settings.store) {
        return mq_postgres_check_scheme(host->settings.store, error);
    }
    if (options->data) {
        broker->folder = keep(broker, mq_format("%s", options->data));
        return options->data[0] || MQ_FAIL(error, "`data` is empty; NULL gives a temporary folder");
    }
    if (!mq_node_get(root, "sync")) {
        host->settings.sync = MQ_SYNC_NEVER;
    }
    return make_temporary_folder(broker, error);
}

static void end_wait(mqlab_broker *broker)
{
    if (broker->waiting) {
        broker->waiting->error = broker->failure;
        mq_worker_finish(broker->waiting, broker->failure.message[0] ? MQLAB_CLOSED : MQLAB_OK);
        broker->waiting = NULL;
    }
}

/* The server listens in the order of its URLs, and again if it has lost its lease and won it back.
 */
static void on_listening(void *context, const struct mq_listener *listener)
{
    mqlab_broker *broker = context;
    if (broker->listening_count == broker->served.count) {
        return;
    }
    struct mq_url *url = &broker->host.urls.items[broker->listening_count];
    struct served *served = &broker->served.items[broker->listening_count++];
    if (broker->listening_count == broker->served.count) {
        end_wait(broker);
        return;
    }
    served->port = url->endpoint.port = listener->endpoint.port;
    char *shown = mq_url_show(url);
    served->url = keep(broker, mq_format("%s%s", served->scheme, strchr(shown, ':')));
    free(shown);
}

static void on_log(void *context, const char *line)
{
    const mqlab_broker *broker = context;
    if (broker->log) {
        broker->log(broker->log_context, line);
    }
}

static void on_stopped(void *context, const char *failure)
{
    mqlab_broker *broker = context;
    broker->is_running = false;
    if (failure) {
        mq_error_set(&broker->failure, "%s", failure);
        mq_env_log(&broker->worker->env.env, "stopped: %s", failure);
    }
    end_wait(broker);
}

static void start(struct mq_worker_call *call)
{
    const struct broker_call *starting = MQ_OWNER(call, struct broker_call, call);
    mqlab_broker *broker = starting->broker;
    struct mq_worker *worker = broker->worker;
    worker->listening = on_listening;
    worker->log = on_log;
    worker->context = broker;
    broker->is_running = claim_name(broker, starting->options->name, &call->error) &&
                         configure(broker, starting->options, &call->error) &&
                         mq_host_start(&broker->host, &worker->env, broker->folder, on_stopped,
                                       broker, &call->error);
    if (broker->is_running) {
        broker->waiting = call;
    } else {
        mq_worker_finish(call, MQLAB_INVALID);
    }
}

mqlab_broker *mqlab_broker_start(const mqlab_broker_options *options)
{
    options = options ? options : &(mqlab_broker_options){0};
    struct mq_worker *worker = mq_worker_new();
    if (!worker) {
        return NULL;
    }
    mqlab_broker *broker = mq_alloc(sizeof *broker);
    *broker =
        (mqlab_broker){.worker = worker, .log = options->log, .log_context = options->log_context};
    struct broker_call starting = {{.start = start}, broker, options};
    if (mq_worker_perform(worker, &starting.call) != MQLAB_OK) {
        mqlab_broker_stop(broker);
        return NULL;
    }
    return broker;
}

static const struct served *find_served(const mqlab_broker *broker, const char *scheme)
{
    for (size_t i = 0; broker && scheme && i < broker->served.count; i++) {
        if (strcmp(broker->served.items[i].scheme, scheme) == 0) {
            return &broker->served.items[i];
        }
    }
    mq_status_report(MQLAB_INVALID, "the broker does not listen with that scheme");
    return NULL;
}

const char *mqlab_broker_url(const mqlab_broker *broker, const char *scheme)
{
    const struct served *served = find_served(broker, scheme);
    return served ? served->url : NULL;
}

int mqlab_broker_port(const mqlab_broker *broker, const char *scheme)
{
    const struct served *served = find_served(broker, scheme);
    return served ? served->port : 0;
}

static void stop(struct mq_worker_call *call)
{
    mqlab_broker *broker = MQ_OWNER(call, struct broker_call, call)->broker;
    broker->waiting = call;
    if (broker->is_running) {
        mq_standby_stop(broker->host.standby);
    } else {
        end_wait(broker);
    }
}

/* The worker lives on while connections to the broker are left. */
static void leave_worker(struct mq_worker_call *call)
{
    mqlab_broker *broker = MQ_OWNER(call, struct broker_call, call)->broker;
    call->worker->log = NULL;
    call->worker->native.own_tls_count = 0;
    mq_host_close(&broker->host);
    if (broker->is_temporary) {
        mq_folder_remove(broker->folder);
    }
    mq_worker_finish(call, MQLAB_OK);
}

mqlab_status mqlab_broker_stop(mqlab_broker *broker)
{
    if (!broker) {
        return MQLAB_OK;
    }
    pthread_mutex_lock(&running.lock);
    mq_list_remove(&broker->in_running);
    pthread_mutex_unlock(&running.lock);
    struct broker_call stopping = {{.start = stop}, .broker = broker};
    struct broker_call leaving = {{.start = leave_worker}, .broker = broker};
    mqlab_status status = mq_worker_perform(broker->worker, &stopping.call);
    mq_worker_perform(broker->worker, &leaving.call);
    mq_worker_unref(broker->worker);
    MQ_RELEASE(broker->served);
    mq_host_fini(&broker->host);
    free(broker);
    return status;
}
