#include "conformance/history/jsonl_reader.h"

#define UNSET INT64_MIN

struct named_row {
    struct mq_map_node in_map;
    uint32_t row;
};

uint32_t mq_jsonl_add_row(struct mq_history *history, enum mq_table table, const char *id)
{
    switch (table) {
    case MQ_TABLE_CLIENT: {
        struct mq_past_client client = {.name = mq_format("%s", id ? id : "?"),
                                        .team = (uint32_t)history->clients.count};
        return MQ_RECORD(history->clients, client);
    }
    case MQ_TABLE_DESTINATION: {
        struct mq_slice name = mq_slice_of(id ? id : "?");
        struct mq_past_destination destination = {.name = mq_slice_copy(name)};
        mq_slice_take(&name, MQ_SLICE("/"));
        destination.kind = mq_slice_take(&name, MQ_SLICE("topic"))   ? MQ_ADDRESS_TOPIC
                           : mq_slice_take(&name, MQ_SLICE("queue")) ? MQ_ADDRESS_QUEUE
                                                                     : MQ_ADDRESS_NONE;
        return MQ_RECORD(history->destinations, destination);
    }
    case MQ_TABLE_CONNECTION:
        return MQ_RECORD(history->connections,
                         ((struct mq_past_connection){.closed_ns = MQ_NEVER}));
    case MQ_TABLE_SUBSCRIPTION:
        return MQ_RECORD(history->subscriptions,
                         ((struct mq_past_subscription){.prefetch = UINT32_MAX,
                                                        .started_ns = MQ_NEVER,
                                                        .confirmed_ns = MQ_NEVER,
                                                        .leave_started_ns = MQ_NEVER,
                                                        .leave_confirmed_ns = MQ_NEVER}));
    case MQ_TABLE_TRANSACTION:
        return MQ_RECORD(history->transactions,
                         ((struct mq_past_transaction){.commit_ns = MQ_NEVER}));
    case MQ_TABLE_SEND:
        return MQ_RECORD(history->sends, ((struct mq_past_send){.scheduled_ns = UNSET,
                                                                .started_ns = MQ_NEVER,
                                                                .answered_ns = UNSET,
                                                                .expires_ns = MQ_NEVER,
                                                                .priority = 4,
                                                                .outcome = MQ_OK,
                                                                .persistent = true}));
    case MQ_TABLE_DELIVERY:
        return MQ_RECORD(history->deliveries, ((struct mq_past_delivery){.received_ns = MQ_NEVER,
                                                                         .handed_ns = UNSET,
                                                                         .settled_ns = UNSET,
                                                                         .answered_ns = UNSET,
                                                                         .settlement = MQ_ACKED,
                                                                         .outcome = MQ_UNASKED}));
    case MQ_TABLE_OUTAGE:
        return MQ_RECORD(history->outages,
                         ((struct mq_past_outage){.started_ns = MQ_NEVER, .ended_ns = MQ_NEVER}));
    case MQ_TABLE_LINK:
        return MQ_RECORD(history->links, (struct mq_past_link){0});
    case MQ_TABLE_DISRUPTION:
        return MQ_RECORD(history->disruptions,
                         ((struct mq_past_outage){.started_ns = MQ_NEVER, .ended_ns = MQ_NEVER}));
    default:
        return 1;
    }
}

/* A line may name its client in place of a connection. Each subscription then has one of its own,
 * and a client's sends and transactions share one. */
static bool imply_connection(struct mq_jsonl_reader *reader, const json_t *json, bool own,
                             uint32_t *connection)
{
    int64_t client = 0;
    if (*connection) {
        return true;
    }
    if (!json_object_get(json, "client")) {
        return MQ_FAIL(reader->error, "'client' or 'connection' is missing");
    }
    if (!mq_jsonl_read_row(reader, MQ_TABLE_CLIENT, "client", json_object_get(json, "client"),
                           &client)) {
        return false;
    }
    struct named_row *shared =
        own ? &(struct named_row){0}
            : mq_map_obtain(&reader->sending_connections, MQ_KEY(client), sizeof *shared);
    if (!shared->row) {
        shared->row = mq_jsonl_add_row(reader->history, MQ_TABLE_CONNECTION, NULL);
        MQ_LAST(reader->history->connections).client = (uint32_t)client;
    }
    *connection = shared->row;
    return true;
}

static void note_alive(struct mq_jsonl_reader *reader, uint32_t connection, int64_t started_ns)
{
    int64_t *answered_ns = &reader->history->connections.items[connection].answered_ns;
    *answered_ns = MQ_MAX(*answered_ns, started_ns);
}

static int64_t or_else(int64_t time_ns, int64_t otherwise_ns)
{
    return time_ns == UNSET ? otherwise_ns : time_ns;
}

static bool complete_send(struct mq_jsonl_reader *reader, const json_t *json, uint32_t row)
{
    struct mq_history *history = reader->history;
    struct mq_past_send *send = &history->sends.items[row];
    send->message = send->message ? send->message : row;
    const struct mq_past_send *first = &history->sends.items[send->message];
    if (send->started_ns == MQ_NEVER || !send->destination || send->delay_ns == MQ_NEVER) {
        return MQ_FAIL(reader->error, "a send needs 'at' and 'to'");
    }
    if (send->message > row || first->message != send->message ||
        first->destination != send->destination) {
        return MQ_FAIL(reader->error,
                       "'message' must name an earlier first attempt to the same destination");
    }
    send->origin = send->origin ? send->origin : send->message;
    send->scheduled_ns = MQ_MIN(or_else(send->scheduled_ns, send->started_ns), send->started_ns);
    send->answered_ns = or_else(send->answered_ns, send->started_ns);
    return imply_connection(reader, json, false, &send->connection);
}

static bool complete_delivery(struct mq_jsonl_reader *reader, const json_t *json,
                              struct mq_past_delivery *delivery)
{
    const struct mq_history *history = reader->history;
    if (delivery->received_ns == MQ_NEVER || !delivery->subscription ||
        !json_object_get(json, "send")) {
        return MQ_FAIL(reader->error, "a receive needs 'at', 'subscription' and 'send'");
    }
    const struct mq_past_subscription *subscription =
        &history->subscriptions.items[delivery->subscription];
    delivery->floor_ns =
        json_object_get(json, "written_after") ? delivery->floor_ns : subscription->started_ns;
    delivery->handed_ns = or_else(delivery->handed_ns, delivery->received_ns);
    delivery->settled_ns = or_else(delivery->settled_ns, delivery->received_ns);
    delivery->answered_ns = or_else(delivery->answered_ns, delivery->settled_ns);
    if (!json_object_get(json, "digest")) {
        delivery->digest = history->sends.items[delivery->send].digest;
    }
    if (delivery->outcome == MQ_OK && delivery->settled_ns != MQ_NEVER) {
        note_alive(reader, subscription->connection, delivery->settled_ns);
    }
    return true;
}

static bool complete_subscription(struct mq_jsonl_reader *reader, const json_t *json, uint32_t row)
{
    struct mq_past_subscription *subscription = &reader->history->subscriptions.items[row];
    if (subscription->started_ns == MQ_NEVER || !subscription->destination) {
        return MQ_FAIL(reader->error, "a subscribe needs 'at' and 'from'");
    }
    const struct mq_past_subscription *first =
        &reader->history->subscriptions.items[subscription->durable];
    if (subscription->durable &&
        (subscription->durable > row || first->durable != subscription->durable ||
         first->destination != subscription->destination ||
         reader->history->destinations.items[first->destination].kind != MQ_ADDRESS_TOPIC)) {
        return MQ_FAIL(
            reader->error,
            "'durable' must be the id of the first subscribe to this topic under that name");
    }
    return imply_connection(reader, json, true, &subscription->connection);
}

static bool complete_connection(struct mq_jsonl_reader *reader, const json_t *json,
                                struct mq_past_connection *connection)
{
    connection->store = json_object_get(json, "store") ? connection->store : connection->broker;
    return connection->client || MQ_FAIL(reader->error, "a connection needs 'client'");
}

bool mq_jsonl_complete_row(struct mq_jsonl_reader *reader, const struct mq_jsonl_line *line,
                           const json_t *json)
{
    struct mq_history *history = reader->history;
    const json_t *version = json_object_get(json, "version");
    switch (line->table) {
    case MQ_TABLE_RUN:
        return ((!version || json_integer_value(version) == MQ_HISTORY_VERSION) &&
                history->claims.clock_error_ns != MQ_NEVER && history->zero_ns != MQ_NEVER) ||
               MQ_FAIL(reader->error,
                       "this mqlab reads histories of version %d, whose 'began' and 'clock_error' "
                       "are numbers",
                       MQ_HISTORY_VERSION);
    case MQ_TABLE_CONNECTION:
        return complete_connection(reader, json, &history->connections.items[line->row]);
    case MQ_TABLE_SUBSCRIPTION:
        return complete_subscription(reader, json, line->row);
    case MQ_TABLE_TRANSACTION:
        return imply_connection(reader, json, false,
                                &history->transactions.items[line->row].connection);
    case MQ_TABLE_SEND:
        return complete_send(reader, json, line->row);
    case MQ_TABLE_DELIVERY:
        return complete_delivery(reader, json, &history->deliveries.items[line->row]);
    case MQ_TABLE_OUTAGE:
        return history->outages.items[line->row].started_ns != MQ_NEVER ||
               MQ_FAIL(reader->error, "an outage needs 'at'");
    case MQ_TABLE_LINK:
        return (json_object_get(json, "from") && json_object_get(json, "to")) ||
               MQ_FAIL(reader->error, "a link needs 'from' and 'to'");
    case MQ_TABLE_DISRUPTION:
        return history->disruptions.items[line->row].started_ns != MQ_NEVER ||
               MQ_FAIL(reader->error, "a disruption needs 'at'");
    default:
        return true;
    }
}
