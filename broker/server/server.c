#include "broker/server/server.h"

#include <errno.h>

#include "broker/admin/admin.h"
#include "broker/network/network.h"
#include "broker/protocol/amqp_adapter.h"
#include "broker/protocol/http_login.h"
#include "broker/protocol/mqtt_adapter.h"
#include "broker/protocol/openwire_adapter.h"
#include "broker/protocol/rest_adapter.h"
#include "broker/protocol/rest_api.h"
#include "broker/protocol/stomp_adapter.h"
#include "broker/protocol/websocket_adapter.h"
#include "broker/store/journal.h"

#define PORT_RETRY_NS (20 * MQ_MS)

static const struct mq_adapter *const adapters[MQ_PROTOCOL_COUNT] = {
    [MQ_PROTOCOL_STOMP] = &mq_stomp_adapter, [MQ_PROTOCOL_OPENWIRE] = &mq_openwire_adapter,
    [MQ_PROTOCOL_MQTT] = &mq_mqtt_adapter,   [MQ_PROTOCOL_AMQP] = &mq_amqp_adapter,
    [MQ_PROTOCOL_REST] = &mq_rest_adapter,
};

static const struct mq_http_route http_routes[] = {
    {"/api/message", "GET, POST, DELETE", mq_http_admit_user, mq_rest_serve_message, NULL},
    {"/admin/api", "GET, POST", mq_http_admit_user, mq_admin_serve_api, mq_admin_refuse},
    {"/admin", "GET, HEAD", NULL, mq_admin_serve_page, NULL},
    {"/metrics", "GET, HEAD", mq_http_admit_user, mq_admin_serve_metrics, NULL},
    {"/health", "GET, HEAD", NULL, mq_admin_serve_health, NULL},
    {"/", "GET, HEAD", NULL, mq_admin_serve_page, NULL},
    {0},
};

struct port {
    struct mq_listener listener;
    struct mq_server *server;
    struct mq_url url;
    bool listening, is_awaited;
};

struct mq_server {
    struct mq_server_options options;
    struct mq_core *core; /* NULL once stopping */
    struct mq_store *store;
    struct mq_connections connections;
    struct mq_network *network; /* from the core's start to its end */
    struct mq_network_plan own_plan;
    struct mq_admin admin;
    MQ_ARRAY(struct port) ports;
    struct mq_timer report, listen_again;
    struct mq_error failure; /* empty if there is none */
};

static void stop_serving(struct mq_server *server)
{
    struct mq_env *env = server->options.env;
    MQ_EACH(port, server->ports)
    {
        if (port->listening) {
            env->calls->unlisten(env, &port->listener);
            port->listening = false;
        }
    }
    MQ_LIST_EACH(struct mq_connection, connection, &server->connections.all, link)
    {
        mq_connection_free(connection);
    }
    for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT && server->core; protocol++) {
        if (adapters[protocol]->stop) {
            adapters[protocol]->stop(server->connections.scratches[protocol]);
        }
    }
    if (server->network) {
        mq_network_free(server->network);
        server->network = NULL;
    }
    if (server->core) {
        mq_core_free(server->core);
        server->core = NULL;
    }
}

uint64_t mq_server_memory_bytes(const struct mq_server *server)
{
    return server->core ? (uint64_t)server->core->budget.used_bytes : 0;
}

void mq_server_stop(struct mq_server *server)
{
    if (server->core) {
        mq_core_finish_turn(server->core);
        stop_serving(server);
        server->store->close(server->store);
    }
}

static void reset_connections(struct mq_server *server)
{
    MQ_LIST_EACH(struct mq_connection, connection, &server->connections.all, link)
    {
        if (connection->stream) {
            mq_stream_reset(connection->stream);
            connection->stream = NULL;
        }
        mq_connection_free(connection);
    }
}

void mq_server_abandon(struct mq_server *server)
{
    if (server->core) {
        reset_connections(server);
        stop_serving(server);
        server->store->close(server->store);
    }
}

static void accept_stream(struct mq_listener *listener, struct mq_stream *stream)
{
    const struct port *port = MQ_OWNER(listener, struct port, listener);
    if (port->url.websocket) {
        mq_websocket_accept(&port->server->connections, stream);
    } else {
        mq_connection_accept(&port->server->connections, port->url.protocol, stream);
    }
}

static void on_ready(void *context)
{
    struct mq_server *server = context;
    struct mq_env *env = server->options.env;
    MQ_EACH(port, server->ports)
    {
        if (port->listening || !server->core) {
            continue;
        }
        struct mq_error error;
        port->listening = env->calls->listen(env, &port->listener, &error);
        if (!port->listening && server->options.awaits_ports &&
            strcasestr(error.message, strerror(EADDRINUSE))) {
            if (!port->is_awaited) {
                mq_env_log(env, "%s; waiting for it", error.message);
            }
            port->is_awaited = true;
            mq_timer_start(&server->listen_again, mq_env_now_ns(env) + PORT_RETRY_NS);
            continue;
        }
        if (!port->listening) {
            server->failure = error;
            mq_server_stop(server);
            return;
        }
        port->url.endpoint = port->listener.endpoint;
        char *shown = mq_url_show(&port->url);
        mq_env_log(env, "listening on %s", shown);
        free(shown);
    }
}

static bool on_restore(void *context, struct mq_record *record, struct mq_slice payload,
                       struct mq_error *error)
{
    struct mq_server *server = context;
    return mq_core_restore(server->core, record, payload, error);
}

static void on_advanced(void *context)
{
    struct mq_server *server = context;
    if (server->core) {
        mq_core_advance(server->core);
        mq_network_advance(server->network);
    }
}

static void on_stopped(void *context, const char *failure)
{
    struct mq_server *server = context;
    if (failure) {
        mq_error_set(&server->failure, "%s", failure);
    }
    mq_timer_defer(&server->report);
}

static void report(void *context)
{
    struct mq_server *server = context;
    struct mq_error failure = server->failure;
    server->options.stopped(server->options.context, failure.message[0] ? failure.message : NULL);
}

struct mq_server *mq_server_start(const struct mq_server_options *options, struct mq_error *error)
{
    struct mq_server *server = mq_alloc(sizeof *server);
    server->options = *options;
    server->core = server->connections.core = mq_core_new(options->env, options->settings);
    mq_timer_init(&server->report, &options->env->process, report, server);
    mq_timer_init(&server->listen_again, &options->env->process, on_ready, server);
    for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
        server->connections.adapters[protocol] = adapters[protocol];
        server->connections.scratches[protocol] = mq_alloc(adapters[protocol]->scratch_bytes);
    }
    for (size_t i = 0; i < options->url_count; i++) {
        MQ_PUSH(server->ports) = (struct port){
            .listener = {.endpoint = options->urls[i].endpoint, .accepted = accept_stream},
            .server = server,
            .url = options->urls[i],
        };
    }
    if (!options->plan &&
        !mq_network_plan_read(&server->own_plan, options->settings->links, error)) {
        mq_server_free(server);
        return NULL;
    }
    struct mq_store_observer observer = {server, on_restore, on_ready, on_advanced, on_stopped};
    server->store =
        options->open_store
            ? options->open_store(options->store_context, &observer, error)
            : mq_journal_open(options->env, options->disk, options->settings, &observer, error);
    if (!server->store) {
        mq_server_free(server);
        return NULL;
    }
    mq_core_start(server->core, server->store);
    server->network =
        mq_network_new(&server->connections, options->plan ? options->plan : &server->own_plan);
    server->admin = (struct mq_admin){server->network, mq_env_wall_ns(options->env) / MQ_MS};
    server->connections.http_routes = http_routes;
    server->connections.http_context = &server->admin;
    return server;
}

void mq_server_free(struct mq_server *server)
{
    stop_serving(server);
    if (server->store) {
        server->store->free(server->store);
    }
    mq_timer_stop(&server->report);
    mq_timer_stop(&server->listen_again);
    for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
        adapters[protocol]->scratch_fini(server->connections.scratches[protocol]);
        free(server->connections.scratches[protocol]);
    }
    MQ_RELEASE(server->ports);
    mq_network_plan_fini(&server->own_plan);
    free(server);
}
