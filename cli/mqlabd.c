/* The broker as a program. */
#include <libgen.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "broker/native/folder.h"
#include "broker/native/socket.h"
#include "broker/postgres/postgres.h"
#include "broker/server/standby.h"
#include "cli/copy_store.h"
#include "cli/examine_store.h"
#include "cli/hash_password.h"

struct daemon {
    const char *config_path, *data_path, *salvage_path;
    char *store_url, *copy_place;
    enum task { SERVE, EXAMINE, COPY, DROP } task;
    MQ_ARRAY(struct mq_url) urls;
    struct mq_document document;
    struct mq_settings settings;
    struct mq_tls *tls;
    struct mq_network_plan plan;
    MQ_ARRAY(struct mq_own_tls) link_tls;
    struct mq_native native;
    struct mq_standby *standby;
    struct mq_error error;
    enum mq_exit status;
};

static bool add_listener(struct daemon *daemon, const char *text)
{
    struct mq_url url;
    if (!mq_url_parse(text, &url, &daemon->error) ||
        !mq_socket_resolve(&url.endpoint, &daemon->error)) {
        return MQ_FAIL(&daemon->error, "--listen: %s", daemon->error.message);
    }
    if (url.user[0] || url.query[0]) {
        return MQ_FAIL(
            &daemon->error,
            "--listen: logins and certificates go in the --config file, under `users` and `tls`");
    }
    MQ_PUSH(daemon->urls) = url;
    return true;
}

static bool check_listeners(struct daemon *daemon)
{
    static const char *const usual[] = {"tcp://127.0.0.1",  "stomp://127.0.0.1",
                                        "mqtt://127.0.0.1", "amqp://127.0.0.1",
                                        "ws://127.0.0.1",   "http://127.0.0.1"};
    const struct mq_settings *settings = &daemon->settings;
    for (size_t i = 0, count = daemon->urls.count ? 0 : MQ_COUNT(usual); i < count; i++) {
        if (!add_listener(daemon, usual[i])) {
            return false;
        }
    }
    MQ_EACH(url, daemon->urls)
    {
        if (!mq_socket_is_loopback(&url->endpoint) && !settings->users.named.head &&
            !settings->users.admits_anonymous) {
            return MQ_FAIL(&daemon->error,
                           "--listen: %s is not a loopback address. To serve other machines, list "
                           "`users` in the --config file, or set `anonymous: true`",
                           url->endpoint.host);
        }
        if (url->endpoint.tls && !settings->tls.certificate) {
            return MQ_FAIL(
                &daemon->error,
                "--listen: TLS needs `tls: {certificate: FILE, key: FILE}` in the --config file");
        }
    }
    return true;
}

/* Paths in the settings are relative to their file. */
static const char *beside_config(struct daemon *daemon, const char *path)
{
    if (!path || path[0] == '/') {
        return path;
    }
    char *config = mq_document_keep(&daemon->document, mq_format("%s", daemon->config_path));
    return mq_document_keep(&daemon->document, mq_format("%s/%s", dirname(config), path));
}

static struct mq_tls_files beside_config_all(struct daemon *daemon,
                                             const struct mq_tls_files *written)
{
    return (struct mq_tls_files){beside_config(daemon, written->certificate),
                                 beside_config(daemon, written->key),
                                 beside_config(daemon, written->authority)};
}

static bool load_certificate(struct daemon *daemon)
{
    struct mq_tls_files files = beside_config_all(daemon, &daemon->settings.tls);
    daemon->tls = files.certificate ? mq_tls_new(&files, true, &daemon->error) : NULL;
    return daemon->tls || !files.certificate;
}

static bool prepare_link(struct daemon *daemon, struct mq_url *url)
{
    char room[sizeof url->query];
    struct mq_tls_files files;
    if (!mq_socket_resolve(&url->endpoint, &daemon->error) ||
        !mq_url_tls_files(url, room, &files, &daemon->error)) {
        return false;
    }
    if (!url->endpoint.tls) {
        return true;
    }
    files = beside_config_all(daemon, &files);
    MQ_PUSH(daemon->link_tls) =
        (struct mq_own_tls){&url->endpoint, mq_tls_new(&files, false, &daemon->error)};
    return MQ_LAST(daemon->link_tls).tls;
}

static bool prepare_links(struct daemon *daemon)
{
    if (!mq_network_plan_read(&daemon->plan, daemon->settings.links, &daemon->error)) {
        return false;
    }
    MQ_EACH(dial, daemon->plan.dials)
    {
        MQ_EACH(url, dial->urls)
        {
            if (!prepare_link(daemon, url)) {
                mq_node_locate(dial->to, &daemon->error);
                return false;
            }
        }
    }
    return true;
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
        daemon->config_path = optarg;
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
    const char **store = &daemon->settings.store;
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
    if (daemon->config_path) {
        root = mq_document_load(&daemon->document, daemon->config_path, &daemon->error);
    }
    return (root || !daemon->config_path) &&
           mq_settings_read(&daemon->settings, root, &daemon->error) && choose_store(daemon) &&
           (daemon->task != SERVE ||
            (check_listeners(daemon) && load_certificate(daemon) && prepare_links(daemon)));
}

static void on_interrupted(void *context)
{
    struct daemon *daemon = context;
    mq_standby_stop(daemon->standby);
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

/* The options need only their store. */
static void stand_by(struct daemon *daemon, struct mq_env *env, struct mq_standby_options options)
{
    options.server.env = env;
    options.server.settings = &daemon->settings;
    options.server.plan = &daemon->plan;
    options.server.urls = daemon->urls.items;
    options.server.url_count = daemon->urls.count;
    options.server.stopped = on_stopped;
    options.server.context = daemon;
    daemon->standby = mq_standby_start(&options);
    mq_native_run(&daemon->native);
    mq_standby_free(daemon->standby);
}

static void serve_from_folder(struct daemon *daemon, struct mq_native_env *env)
{
    struct mq_folder folder;
    if (mq_folder_share(&folder, &daemon->native, daemon->data_path, &daemon->error)) {
        stand_by(daemon, &env->env, (struct mq_standby_options){.server.disk = &folder.disk});
    }
    mq_native_fini(&daemon->native);
    mq_folder_close(&folder);
}

static void serve_from_postgres(struct daemon *daemon, struct mq_native_env *env)
{
    struct mq_postgres *postgres = mq_postgres_new(env, daemon->settings.store, &daemon->settings,
                                                   MQ_PG_TO_SERVE, &daemon->error);
    if (postgres) {
        stand_by(daemon, &env->env,
                 (struct mq_standby_options){
                     .server = {.open_store = mq_postgres_open, .store_context = postgres},
                     .lease = mq_postgres_lease(postgres)});
        mq_postgres_free(postgres);
    } else {
        daemon->status = MQ_EXIT_BAD_INPUT;
    }
    mq_native_fini(&daemon->native);
}

static void serve(struct daemon *daemon)
{
    daemon->status = MQ_EXIT_INCONCLUSIVE;
    if (!mq_native_init(&daemon->native, on_interrupted, daemon, &daemon->error)) {
        return;
    }
    daemon->native.tls = daemon->tls;
    daemon->native.own_tls = daemon->link_tls.items;
    daemon->native.own_tls_count = daemon->link_tls.count;
    struct mq_native_env env;
    mq_native_env_init(&env, &daemon->native);
    (daemon->settings.store ? serve_from_postgres : serve_from_folder)(daemon, &env);
}

static void do_task(struct daemon *daemon)
{
    const struct mq_settings *settings = &daemon->settings;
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
    MQ_EACH(own, daemon.link_tls)
    {
        mq_tls_free(own->tls);
    }
    MQ_RELEASE(daemon.link_tls);
    mq_network_plan_fini(&daemon.plan);
    mq_settings_fini(&daemon.settings);
    mq_document_fini(&daemon.document);
    MQ_RELEASE(daemon.urls);
    return daemon.status == MQ_EXIT_HELD ? 0 : mq_exit_with(daemon.status, &daemon.error);
}
