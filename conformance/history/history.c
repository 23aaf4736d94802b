#include "conformance/history/history.h"

#include "broker/base/hash.h"

struct property_row {
    struct mq_map_node in_map;
    uint32_t row;
};

void mq_history_init(struct mq_history *history)
{
    *history = (struct mq_history){.drained_ns = MQ_NEVER, .claims.spread_ns = MQ_NEVER};
    MQ_PUSH(history->clients) = (struct mq_past_client){0};
    MQ_PUSH(history->destinations) = (struct mq_past_destination){0};
    MQ_PUSH(history->connections) = (struct mq_past_connection){0};
    MQ_PUSH(history->subscriptions) = (struct mq_past_subscription){0};
    MQ_PUSH(history->sends) = (struct mq_past_send){0};
    MQ_PUSH(history->deliveries) = (struct mq_past_delivery){0};
    MQ_PUSH(history->transactions) = (struct mq_past_transaction){0};
    MQ_PUSH(history->outages) = (struct mq_past_outage){0};
    MQ_PUSH(history->links) = (struct mq_past_link){0};
    MQ_PUSH(history->disruptions) = (struct mq_past_outage){0};
    MQ_PUSH(history->properties) = MQ_SLICE("");
}

void mq_history_fini(struct mq_history *history)
{
    MQ_EACH(client, history->clients)
    {
        free(client->name);
    }
    MQ_EACH(destination, history->destinations)
    {
        free(destination->name);
    }
    mq_names_fini(&history->send_names);
    MQ_RELEASE(history->clients);
    MQ_RELEASE(history->destinations);
    MQ_RELEASE(history->connections);
    MQ_RELEASE(history->subscriptions);
    MQ_RELEASE(history->sends);
    MQ_RELEASE(history->deliveries);
    MQ_RELEASE(history->transactions);
    MQ_RELEASE(history->outages);
    MQ_RELEASE(history->links);
    MQ_RELEASE(history->disruptions);
    MQ_RELEASE(history->properties);
    mq_map_clear(&history->property_rows);
}

uint32_t mq_history_intern(struct mq_history *history, struct mq_slice properties)
{
    if (properties.size == 0) {
        return 0;
    }
    struct property_row *found = mq_map_obtain(&history->property_rows, properties, sizeof *found);
    if (!found->row) {
        found->row = MQ_RECORD(history->properties, mq_map_key(&found->in_map));
    }
    return found->row;
}

/* Field by field, since padding is not ours to read. */
#define MIX(hash, ...)                                                                             \
    XXH3_64bits_withSeed((int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}), hash)

uint64_t mq_history_hash(const struct mq_history *history)
{
    uint64_t hash = 0;
    MQ_EACH(row, history->connections)
    {
        hash =
            MIX(hash, row->client, row->broker, row->opened_ns, row->closed_ns, row->answered_ns);
    }
    MQ_EACH(row, history->subscriptions)
    {
        hash = MIX(hash, row->connection, row->destination, row->started_ns, row->confirmed_ns,
                   row->leave_started_ns);
    }
    MQ_EACH(row, history->sends)
    {
        hash = MIX(hash, row->scheduled_ns, row->started_ns, row->answered_ns, row->message,
                   row->connection, row->destination, row->transaction, row->digest, row->outcome);
    }
    MQ_EACH(row, history->deliveries)
    {
        hash = MIX(hash, row->received_ns, row->handed_ns, row->settled_ns, row->answered_ns,
                   row->subscription, row->send, row->digest, row->settlement, row->outcome,
                   row->redelivered);
    }
    return hash;
}
