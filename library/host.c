#include "library/host.h"

#include <libgen.h>

#include "broker/native/socket.h"

bool mq_host_add_listener(struct mq_host *host, const char *text, struct mq_error *error)
{
    struct mq_url url;
    if (!mq_url_parse(text, &url, error) || !mq_socket_resolve(&url.endpoint, error)) {
        return false;
    }
    if (url.user[0] || url.query[0]) {
        return MQ_FAIL(error,
                       "logins and certificates go in the configuration, under `users` and `tls`");
    }
    MQ_PUSH(host->urls) = url;
    return true;
}

static bool check_listeners(const struct mq_host *host, struct mq_error *error)
{
    const struct mq_settings *settings = &host->settings;
    MQ_EACH(url, host->urls)
    {
        if (!mq_socket_is_loopback(&url->endpoint) && !settings->users.named.head &&
            !settings->users.admits_anonymous) {
            return MQ_FAIL(error,
                           "%s is not a loopback address. To serve other machines, list `users` in "
                           "the configuration, or set `anonymous: true`",
                           url->endpoint.host);
        }
        if (url->endpoint.tls && !settings->tls.certificate) {
            return MQ_FAIL(error, "listening with TLS needs `tls: {certificate: FILE, key: FILE}` "
                                  "in the configuration");
        }
    }
    return true;
}

static const char *beside_config(struct mq_host *host, const char *path)
{
    if (!path || path[0] == '/' || !host->config_path) {
        return path;
    }
    char *config = mq_document_keep(&host->document, mq_format("%s", host->config_path));
    return mq_document_keep(&host->document, mq_format("%s/%s", dirname(config), path));
}

static struct mq_tls *load_tls(struct mq_host *host, const struct mq_tls_files *written,
                               bool serves, struct mq_error *error)
{
    struct mq_tls_files files = {beside_config(host, written->certificate),
                                 beside_config(host, written->key),
                                 beside_config(host, written->authority)};
    return mq_tls_new(&files, serves, error);
}

static bool prepare_link(struct mq_host *host, struct mq_url *url, struct mq_error *error)
{
    char room[sizeof url->query];
    struct mq_tls_files files;
    if (!mq_socket_resolve(&url->endpoint, error) || !mq_url_tls_files(url, room, &files, error)) {
        return false;
    }
    if (!url->endpoint.tls) {
        return true;
    }
    MQ_PUSH(host->link_tls) =
        (struct mq_own_tls){&url->endpoint, load_tls(host, &files, false, error)};
    return MQ_LAST(host->link_tls).tls;
}

static bool prepare_links(struct mq_host *host, struct mq_error *error)
{
    if (!mq_network_plan_read(&host->plan, host->settings.links, error)) {
        return false;
    }
    MQ_EACH(dial, host->plan.dials)
    {
        MQ_EACH(url, dial->urls)
        {
            if (!prepare_link(host, url, error)) {
                mq_node_locate(dial->to, error);
                return false;
            }
        }
    }
    return true;
}

static bool load_certificate(struct mq_host *host, struct mq_error *error)
{
    const struct mq_tls_files *files = &host->settings.tls;
    host->tls = files->certificate ? load_tls(host, files, true, error) : NULL;
    return host->tls || !files->certificate;
}

bool mq_host_prepare(struct mq_host *host, struct mq_error *error)
{
    return check_listeners(host, error) && load_certificate(host, error) &&
           prepare_links(host, error);
}

static bool use_folder(struct mq_host *host, struct mq_native_env *env, const char *path,
                       struct mq_standby_options *options, struct mq_error *error)
{
    if (!mq_folder_share(&host->folder, env->native, path, error)) {
        return false;
    }
    mq_disk_lease_init(&host->disk_lease, &env->env, &host->folder.disk, host->settings.lease_ns);
    options->server.disk = &host->folder.disk;
    options->lease = &host->disk_lease.lease;
    return true;
}

static bool use_postgres(struct mq_host *host, struct mq_native_env *env,
                         struct mq_standby_options *options, struct mq_error *error)
{
    host->postgres =
        mq_postgres_new(env, host->settings.store, &host->settings, MQ_PG_TO_SERVE, error);
    if (!host->postgres) {
        return false;
    }
    options->server.open_store = mq_postgres_open;
    options->server.store_context = host->postgres;
    options->lease = mq_postgres_lease(host->postgres);
    return true;
}

bool mq_host_start(struct mq_host *host, struct mq_native_env *env, const char *folder,
                   void (*stopped)(void *context, const char *failure), void *context,
                   struct mq_error *error)
{
    struct mq_standby_options options = {.server = {.env = &env->env,
                                                    .settings = &host->settings,
                                                    .plan = &host->plan,
                                                    .urls = host->urls.items,
                                                    .url_count = host->urls.count,
                                                    .stopped = stopped,
                                                    .context = context}};
    env->native->dated = &env->env;
    env->native->tls = host->tls;
    host->tls = NULL;
    env->native->own_tls = host->link_tls.items;
    env->native->own_tls_count = host->link_tls.count;
    if (!(host->settings.store ? use_postgres(host, env, &options, error)
                               : use_folder(host, env, folder, &options, error))) {
        return false;
    }
    host->standby = mq_standby_start(&options);
    if (host->never_stands_by) {
        options.lease->observer.waiting = options.lease->observer.failed;
    }
    return true;
}

void mq_host_close(struct mq_host *host)
{
    if (host->standby) {
        mq_standby_free(host->standby);
    }
    if (host->postgres) {
        mq_postgres_free(host->postgres);
    }
    if (host->folder.native) {
        mq_folder_close(&host->folder);
    }
}

void mq_host_fini(struct mq_host *host)
{
    MQ_EACH(own, host->link_tls)
    {
        mq_tls_free(own->tls);
    }
    MQ_RELEASE(host->link_tls);
    mq_tls_free(host->tls);
    mq_network_plan_fini(&host->plan);
    mq_settings_fini(&host->settings);
    mq_document_fini(&host->document);
    MQ_RELEASE(host->urls);
}
