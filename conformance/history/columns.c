#include "conformance/history/columns.h"

#define COLUMN(name, kind, owner, member)                                                          \
    .key = (name), .type = MQ_COLUMN_##kind, .offset = offsetof(struct owner, member),             \
    .size = sizeof(((struct owner *)0)->member)

static const char *const outcomes[] = {"unknown", "ok", "failed", "unasked", NULL};
static const char *const settlements[] = {"none", "ack", "reject", NULL};
static const char *const kinds[] = {"none", "queue", "topic", "temporary", NULL};

static const struct mq_column run[] = {
    {COLUMN("swept", FLAG, mq_history, swept)},
    {COLUMN("began", TIME, mq_history, zero_ns)},
    {COLUMN("work_ended", TIME, mq_history, work_end_ns)},
    {COLUMN("drained", TIME, mq_history, drained_ns)},
    {COLUMN("ended", TIME, mq_history, ended_ns)},
    {COLUMN("clock_error", TIME, mq_history, claims.clock_error_ns)},
    {COLUMN("resend_window", TIME, mq_history, claims.resend_window_ns)},
    {COLUMN("resend_ids", COUNT, mq_history, claims.resend_window_count)},
    {COLUMN("demand_spreads", TIME, mq_history, claims.spread_ns)},
    {COLUMN("keeps_rejected", FLAG, mq_history, claims.keeps_rejected)},
    {COLUMN("takes_over_in_turn", FLAG, mq_history, claims.takes_over_in_turn)},
    {0},
};

static const struct mq_column client[] = {
    {COLUMN("name", TEXT, mq_past_client, name)},
    {COLUMN("team", ROW, mq_past_client, team), .table = MQ_TABLE_CLIENT},
    {COLUMN("timeouts", COUNT, mq_past_client, timeouts)},
    {0},
};

static const struct mq_column destination[] = {
    {COLUMN("name", TEXT, mq_past_destination, name)},
    {COLUMN("kind", WORD, mq_past_destination, kind), .words = kinds},
    {COLUMN("broker", LABEL, mq_past_destination, broker)},
    {COLUMN("dead_letter", ROW, mq_past_destination, dead_letter), .table = MQ_TABLE_DESTINATION},
    {COLUMN("copied_from", ROW, mq_past_destination, copied_from), .table = MQ_TABLE_DESTINATION},
    {0},
};

static const struct mq_column connection[] = {
    {COLUMN("client", ROW, mq_past_connection, client), .table = MQ_TABLE_CLIENT},
    {COLUMN("broker", LABEL, mq_past_connection, broker)},
    {COLUMN("store", LABEL, mq_past_connection, store)},
    {COLUMN("at", TIME, mq_past_connection, opened_ns)},
    {COLUMN("closed", TIME, mq_past_connection, closed_ns)},
    {COLUMN("alive", TIME, mq_past_connection, answered_ns)},
    {0},
};

static const struct mq_column subscription[] = {
    {COLUMN("at", TIME, mq_past_subscription, started_ns)},
    {COLUMN("connection", ROW, mq_past_subscription, connection), .table = MQ_TABLE_CONNECTION},
    {COLUMN("from", ROW, mq_past_subscription, destination), .table = MQ_TABLE_DESTINATION},
    {COLUMN("confirmed", TIME, mq_past_subscription, confirmed_ns)},
    {COLUMN("left", TIME, mq_past_subscription, leave_started_ns)},
    {COLUMN("left_confirmed", TIME, mq_past_subscription, leave_confirmed_ns)},
    {COLUMN("durable", ROW, mq_past_subscription, durable), .table = MQ_TABLE_SUBSCRIPTION},
    {COLUMN("prefetch", COUNT, mq_past_subscription, prefetch)},
    {COLUMN("selector", TEXT, mq_past_subscription, selector)},
    {COLUMN("typed", FLAG, mq_past_subscription, typed)},
    {COLUMN("priority", COUNT, mq_past_subscription, priority)},
    {COLUMN("exclusive", FLAG, mq_past_subscription, exclusive)},
    {COLUMN("immediate", FLAG, mq_past_subscription, immediate)},
    {COLUMN("sweep", FLAG, mq_past_subscription, sweeps)},
    {COLUMN("idle_at_end", FLAG, mq_past_subscription, idle_at_end)},
    {0},
};

static const struct mq_column transaction[] = {
    {COLUMN("connection", ROW, mq_past_transaction, connection), .table = MQ_TABLE_CONNECTION},
    {COLUMN("commit", TIME, mq_past_transaction, commit_ns)},
    {COLUMN("outcome", WORD, mq_past_transaction, outcome), .words = outcomes},
    {COLUMN("recovered", FLAG, mq_past_transaction, recovered)},
    {0},
};

static const struct mq_column send[] = {
    {COLUMN("at", TIME, mq_past_send, started_ns)},
    {COLUMN("connection", ROW, mq_past_send, connection), .table = MQ_TABLE_CONNECTION},
    {COLUMN("to", ROW, mq_past_send, destination), .table = MQ_TABLE_DESTINATION},
    {COLUMN("outcome", WORD, mq_past_send, outcome), .words = outcomes},
    {COLUMN("answered", TIME, mq_past_send, answered_ns)},
    {COLUMN("scheduled", TIME, mq_past_send, scheduled_ns)},
    {COLUMN("expires", TIME, mq_past_send, expires_ns)},
    {COLUMN("delay", TIME, mq_past_send, delay_ns)},
    {COLUMN("message", ROW, mq_past_send, message), .table = MQ_TABLE_SEND},
    {COLUMN("origin", ROW, mq_past_send, origin), .table = MQ_TABLE_SEND},
    {COLUMN("sequence", COUNT, mq_past_send, sequence)},
    {COLUMN("transaction", ROW, mq_past_send, transaction), .table = MQ_TABLE_TRANSACTION},
    {COLUMN("reply_to", ROW, mq_past_send, reply_to), .table = MQ_TABLE_DESTINATION},
    {COLUMN("correlation", ROW, mq_past_send, correlation), .table = MQ_TABLE_SEND},
    {COLUMN("group", LABEL, mq_past_send, group)},
    {COLUMN("closes_group", FLAG, mq_past_send, closes_group)},
    {COLUMN("unrecognisable", FLAG, mq_past_send, unrecognisable)},
    {COLUMN("properties", PROPERTIES, mq_past_send, properties)},
    {COLUMN("digest", LABEL, mq_past_send, digest)},
    {COLUMN("priority", COUNT, mq_past_send, priority)},
    {COLUMN("persistent", FLAG, mq_past_send, persistent)},
    {0},
};

static const struct mq_column delivery[] = {
    {COLUMN("at", TIME, mq_past_delivery, received_ns)},
    {COLUMN("subscription", ROW, mq_past_delivery, subscription), .table = MQ_TABLE_SUBSCRIPTION},
    {COLUMN("send", ROW, mq_past_delivery, send), .table = MQ_TABLE_SEND},
    {COLUMN("redelivered", FLAG, mq_past_delivery, redelivered)},
    {COLUMN("replayed", FLAG, mq_past_delivery, replayed)},
    {COLUMN("digest", LABEL, mq_past_delivery, digest)},
    {COLUMN("written_after", TIME, mq_past_delivery, floor_ns)},
    {COLUMN("handed", TIME, mq_past_delivery, handed_ns)},
    {COLUMN("settlement", WORD, mq_past_delivery, settlement), .words = settlements},
    {COLUMN("settled", TIME, mq_past_delivery, settled_ns)},
    {COLUMN("outcome", WORD, mq_past_delivery, outcome), .words = outcomes},
    {COLUMN("answered", TIME, mq_past_delivery, answered_ns)},
    {COLUMN("transaction", ROW, mq_past_delivery, transaction), .table = MQ_TABLE_TRANSACTION},
    {0},
};

static const struct mq_column outage[] = {
    {COLUMN("at", TIME, mq_past_outage, started_ns)},
    {COLUMN("ended", TIME, mq_past_outage, ended_ns)},
    {COLUMN("broker", LABEL, mq_past_outage, broker)},
    {0},
};

static const struct mq_column link[] = {
    {COLUMN("from", LABEL, mq_past_link, from)},
    {COLUMN("to", LABEL, mq_past_link, to)},
    {COLUMN("duplex", FLAG, mq_past_link, duplex)},
    {0},
};

const struct mq_table_form mq_table_forms[] = {
    {"run", run},
    {"client", client},
    {"destination", destination},
    {"connection", connection},
    {"subscribe", subscription},
    {"transaction", transaction},
    {"send", send},
    {"receive", delivery},
    {"outage", outage},
    {"link", link},
    {"disruption", outage},
};

#define ROW_OF(array) (row < (array).count ? (void *)&(array).items[row] : NULL)

void *mq_history_row(const struct mq_history *history, enum mq_table table, size_t row)
{
    void *const rows[MQ_TABLES] = {
        row == 1 ? (void *)history : NULL,
        ROW_OF(history->clients),
        ROW_OF(history->destinations),
        ROW_OF(history->connections),
        ROW_OF(history->subscriptions),
        ROW_OF(history->transactions),
        ROW_OF(history->sends),
        ROW_OF(history->deliveries),
        ROW_OF(history->outages),
        ROW_OF(history->links),
        ROW_OF(history->disruptions),
    };
    return rows[table];
}
