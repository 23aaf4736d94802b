#include "broker/protocol/rest_adapter.h"

#include "broker/protocol/rest_api.h"

static void start(struct mq_connection *connection)
{
    mq_http_start(connection, connection->owner->http_routes);
}

static void deliver(struct mq_connection *connection, const struct mq_delivery *delivery)
{
    (void)connection;
    mq_rest_reader_deliver(delivery);
}

static void idle(struct mq_connection *connection, void *reader)
{
    (void)connection;
    mq_rest_reader_idle(reader);
}

static void stop(void *scratch)
{
    mq_rest_subscriptions_fini(&((struct mq_rest_shared *)scratch)->subscriptions);
}

static void scratch_fini(void *scratch)
{
    struct mq_rest_shared *shared = scratch;
    mq_http_rooms_fini(&shared->http);
    mq_buffer_fini(&shared->name);
    mq_buffer_fini(&shared->properties);
}

const struct mq_adapter mq_rest_adapter = {
    .peer_bytes = sizeof(struct mq_http_peer),
    .scratch_bytes = sizeof(struct mq_rest_shared),
    .start = start,
    .receive = mq_http_receive,
    .kept_bytes = mq_http_kept_bytes,
    .deliver = deliver,
    .idle = idle,
    .put_error = mq_http_put_error,
    .fini = mq_http_fini,
    .stop = stop,
    .scratch_fini = scratch_fini,
};
