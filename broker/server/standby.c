#include "broker/server/standby.h"

#include "broker/store/epoch.h"

struct mq_standby {
    struct mq_standby_options options;
    struct mq_disk_lease disk_lease;
    struct mq_lease *lease;
    struct mq_server *server;
    struct mq_timer finish;
    bool has_waited, is_stepping_down, is_stopping;
};

static void end(struct mq_standby *standby, const char *failure)
{
    standby->lease->release(standby->lease);
    standby->options.server.stopped(standby->options.server.context, failure);
}

static void finish(void *context)
{
    end(context, NULL);
}

static void announce(struct mq_standby *standby, bool is_primary)
{
    if (standby->options.changed) {
        standby->options.changed(standby->options.server.context, is_primary);
    }
}

static void step_down(struct mq_standby *standby, const char *reason)
{
    if (standby->server) {
        mq_server_abandon(standby->server);
    }
    standby->is_stepping_down = standby->has_waited = true;
    mq_env_log(standby->options.server.env, "stepping down: %s", reason);
    announce(standby, false);
}

static void on_server_stopped(void *context, const char *failure)
{
    struct mq_standby *standby = context;
    if (failure && !standby->is_stepping_down && standby->lease->is_lost(standby->lease)) {
        step_down(standby, failure);
    }
    if (standby->server) {
        mq_server_free(standby->server);
        standby->server = NULL;
    }
    if (!standby->is_stepping_down || standby->is_stopping) {
        end(standby, standby->is_stepping_down ? NULL : failure);
        return;
    }
    standby->is_stepping_down = false;
    standby->lease->release(standby->lease);
    standby->lease->seek(standby->lease);
}

static void on_waiting(void *context, const char *reason)
{
    struct mq_standby *standby = context;
    standby->has_waited = true;
    mq_env_log(standby->options.server.env, "standing by: %s", reason);
}

static void on_won(void *context)
{
    struct mq_standby *standby = context;
    struct mq_server_options options = standby->options.server;
    options.stopped = on_server_stopped;
    options.context = standby;
    options.awaits_ports = standby->has_waited;
    if (standby->has_waited) {
        mq_env_log(options.env, "taking over");
    }
    announce(standby, true);
    struct mq_error error;
    standby->server = mq_server_start(&options, &error);
    if (!standby->server) {
        on_server_stopped(standby, error.message);
    }
}

static void on_lost(void *context, const char *reason)
{
    struct mq_standby *standby = context;
    if (standby->server && !standby->is_stepping_down) {
        step_down(standby, reason);
    }
}

static void on_failed(void *context, const char *failure)
{
    end(context, failure);
}

struct mq_standby *mq_standby_start(const struct mq_standby_options *options)
{
    struct mq_standby *standby = mq_alloc(sizeof *standby);
    const struct mq_server_options *server = &options->server;
    standby->options = *options;
    standby->lease = options->lease;
    if (!standby->lease) {
        mq_disk_lease_init(&standby->disk_lease, server->env, server->disk,
                           server->settings->lease_ns);
        standby->lease = &standby->disk_lease.lease;
    }
    mq_timer_init(&standby->finish, &server->env->process, finish, standby);
    standby->lease->observer =
        (struct mq_lease_observer){standby, on_waiting, on_won, on_lost, on_failed};
    standby->lease->seek(standby->lease);
    return standby;
}

struct mq_server *mq_standby_server(const struct mq_standby *standby)
{
    return standby->server;
}

void mq_standby_stop(struct mq_standby *standby)
{
    if (standby->server) {
        mq_server_stop(standby->server);
    } else if (!standby->is_stopping) {
        standby->lease->release(standby->lease);
        mq_timer_defer(&standby->finish);
    }
    standby->is_stopping = true;
}

void mq_standby_free(struct mq_standby *standby)
{
    if (standby->server) {
        mq_server_free(standby->server);
    }
    standby->lease->release(standby->lease);
    mq_timer_stop(&standby->finish);
    free(standby);
}
