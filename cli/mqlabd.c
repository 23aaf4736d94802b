/* The broker as a program. */
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/copy_store.h"
#include "cli/examine_store.h"
#include "cli/hash_password.h"
#include "library/host.h"

struct daemon {
    const char *data_path, *salvage_path;
    char *store_url, *copy_place;
    enum task { SERVE, EXAMINE, COPY, DROP } task;
    struct mq_host host;
    struct mq_native native;
    struct mq_error error;
    enum mq_exit status;
};

static bool add_listener(struct daemon *daemon, const char *text)
{
    return mq_host_add_listener(&daemon->host, text, &daemon->error) ||
           MQ_FAIL(&daemon->error, "--listen: %s", daemon->error.message);
}

static bool prepare_to_serve(struct daemon *daemon)
{
    static const char *const usual[] = {"tcp://127.0.0.1",  "stomp://127.0.0.1",
                                        "mqtt://127.0.0.1", "amqp://127.0.0.1",
                                        "ws://127.0.0.1",   "http://127.0.0.1"};
    for (size_t i = 0, count = daemon->host.urls.count ? 0 : MQ_COUNT(usual); i < count; i++) {
        if (!add_listener(daemon, usual[i])) {
            return false;
        }
    }
    return mq_host_prepare(&daemon->host, &daemon->error);
}

static bool follow_parent(struct daemon *daemon, const char *text)
{
    uint64_t parent = 0;
    /* Asked for first and checked afterwards, in case the parent dies in between. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return (mq_slice_to_number(mq_slice_of(text), &parent) && parent == (uint64_t)getppid()) ||
           MQ_FAIL(&daemon->error, "--parent: '%s' is not the process that started the broker",
                   text);
}

/* A URL may hold a password, so the process list is left with its scheme alone. */
static void take_place(char **place, char *argument)
{
    free(*place);
    *place = mq_format("%s", argument);
    char *rest = strstr(argument, "://");
    if (rest) {
        memset(rest + 3, 0, strlen(rest + 3));
    }
}

static bool set_task(struct daemon *daemon, enum task task)
{
    bool is_first = daemon->task == SERVE || daemon->task == task;
    daemon->task = task;
    return is_first || MQ_FAIL(&daemon->error, "give just one of --inspect, --salvage, --copy-to "
                                               "and --drop-store");
}

static bool take_option(struct daemon *daemon, int option)
{
    switch (option) {
    case 'c':
        daemon->host.config_path = optarg;
        return true;
    case 'd':
        daemon->data_path = optarg;
        return true;
    case 'S':
        take_place(&daemon->store_url, optarg);
        return true;
    case 'C':
        take_place(&daemon->copy_place, optarg);
        return set_task(daemon, COPY);
    case 'D':
        return set_task(daemon, DROP);
    case 's':
        daemon->salvage_path = optarg;
        return set_task(daemon, EXAMINE);
    case 'i':
        return set_task(daemon, EXAMINE);
    case 'p':
        return follow_parent(daemon, optarg);
    case 'l':
        return add_listener(daemon, optarg);
    default:
        return false;
    }
}

/* A folder that is named for examining or copying is meant, whatever the file's `store` says. */
static bool choose_store(struct daemon *daemon)
{
    const char **store = &daemon->host.settings.store;
    bool means_folder = daemon->data_path && (daemon->task == EXAMINE || daemon->task == COPY);
    *store = daemon->store_url ? daemon->store_url : means_folder ? NULL : *store;
    daemon->data_path = daemon->data_path ? daemon->data_path : "mqlab-data";
    if (*store && daemon->task == EXAMINE) {
        return MQ_FAIL(&daemon->error,
                       "--inspect and --salvage read a journal; --copy-to DIR makes one");
    }
    return *store ? mq_postgres_check_scheme(*store, &daemon->error)
                  : daemon->task != DROP ||
                        MQ_FAIL(&daemon->error, "--drop-store needs --store URL, or `store`");
}

/* False if there is nothing to run, with the status set. */
static bool configure(struct daemon *daemon, int count, char **arguments)
{
    daemon->status = MQ_EXIT_BAD_INPUT;
    for (int option;
         (option = mq_options_next(count, arguments, &mq_manual_mqlabd, &daemon->error)) != -1;) {
        if (option == '#') {
            daemon->status = mq_hash_password(&daemon->error) ? MQ_EXIT_HELD : MQ_EXIT_BAD_INPUT;
            return false;
        }
        if (!take_option(daemon, option)) {
            return false;
        }
    }
    if (optind < count) {
        return MQ_FAIL(&daemon->error, "unexpected '%s'; see mqlabd --help", arguments[optind]);
    }
    const struct mq_node *root = NULL;
    if (daemon->host.config_path) {
        root = mq_document_load(&daemon->host.document, daemon->host.config_path, &daemon->error);
    }
    return (root || !daemon->host.config_path) &&
           mq_settings_read(&daemon->host.settings, root, &daemon->error) && choose_store(daemon) &&
           (daemon->task != SERVE || prepare_to_serve(daemon));
}

static void on_interrupted(void *context)
{
    struct daemon *daemon = context;
    mq_standby_stop(daemon->host.standby);
}

static void on_stopped(void *context, const char *failure)
{
    struct daemon *daemon = context;
    if (failure) {
        mq_error_set(&daemon->error, "%s", failure);
    } else {
        daemon->status = MQ_EXIT_HELD;
    }
    mq_native_stop(&daemon->native);
}

static void serve(struct daemon *daemon)
{
    daemon->status = MQ_EXIT_INCONCLUSIVE;
    if (!mq_native_init(&daemon->native, on_interrupted, daemon, &daemon->error)) {
        return;
    }
    struct mq_native_env env;
    mq_native_env_init(&env, &daemon->native);
    if (mq_host_start(&daemon->host, &env, daemon->data_path, on_stopped, daemon, &daemon->error)) {
        mq_native_run(&daemon->native);
    } else if (daemon->host.settings.store) {
        daemon->status = MQ_EXIT_BAD_INPUT;
    }
    mq_host_close(&daemon->host);
    mq_native_fini(&daemon->native);
}

static void do_task(struct daemon *daemon)
{
    const struct mq_settings *settings = &daemon->host.settings;
    if (daemon->task == SERVE) {
        serve(daemon);
    } else if (daemon->task == EXAMINE) {
        daemon->status =
            mq_examine_store(daemon->data_path, daemon->salvage_path, settings, &daemon->error);
    } else {
        bool done = daemon->task == DROP
                        ? mq_postgres_drop(settings->store, &daemon->error)
                        : mq_copy_store(settings->store ? settings->store : daemon->data_path,
                                        daemon->copy_place, settings, &daemon->error);
        daemon->status = done ? MQ_EXIT_HELD : MQ_EXIT_INCONCLUSIVE;
    }
}

int main(int count, char **arguments)
{
    struct daemon daemon = {0};
    if (configure(&daemon, count, arguments)) {
        do_task(&daemon);
    }
    free(daemon.store_url);
    free(daemon.copy_place);
    mq_host_fini(&daemon.host);
    return daemon.status == MQ_EXIT_HELD ? 0 : mq_exit_with(daemon.status, &daemon.error);
}
