/* Whether a scenario fits the SimGrid platform that it names. */
#include "broker/base/fields.h"
#include "cli/stage.h"
#include "sim/network.h"

static bool require_host(const struct mq_scenario *scenario, const struct mq_node *host,
                         const struct mq_node *owner, const char *name, struct mq_error *error)
{
    return mq_node_count(host) ||
           MQ_NODE_FAIL(owner ? owner : scenario->platform_node, error,
                        "on a platform every broker and client needs a 'host', and '%s' has none",
                        name);
}

static const char *host_of(const struct mq_scenario *scenario, size_t broker)
{
    return mq_node_at(scenario->brokers.items[broker].settings.host, 0)->text;
}

bool mq_sim_stage_vet(const struct mq_scenario *scenario, struct mq_error *error)
{
    if (!scenario->platform_path) {
        return true;
    }
    MQ_ARRAY(struct mq_host_pair) pairs = {0};
    bool ok = true;
    MQ_EACH(broker, scenario->brokers)
    {
        ok = ok && require_host(scenario, broker->settings.host, broker->node, broker->name, error);
    }
    for (uint32_t one = 0; ok && one < scenario->brokers.count; one++) {
        for (uint32_t other = 0; other < one; other++) {
            if (mq_scenario_links(scenario, one, other)) {
                MQ_PUSH(pairs) =
                    (struct mq_host_pair){host_of(scenario, one), host_of(scenario, other)};
            }
        }
    }
    MQ_EACH(client, scenario->clients)
    {
        ok = ok && require_host(scenario, client->host, client->node, client->name, error);
        /* The harness sweeps every broker from the first client's host. */
        size_t broker_count =
            client == scenario->clients.items ? scenario->brokers.count : client->brokers.count;
        for (size_t i = 0; ok && i < mq_node_count(client->host) * broker_count; i++) {
            size_t broker = client == scenario->clients.items
                                ? i % broker_count
                                : client->brokers.items[i % broker_count];
            MQ_PUSH(pairs) = (struct mq_host_pair){mq_node_at(client->host, i / broker_count)->text,
                                                   host_of(scenario, broker)};
        }
    }
    if (ok && !mq_network_vet(scenario->platform_path, pairs.items, pairs.count, error)) {
        mq_node_locate(scenario->platform_node, error);
        ok = false;
    }
    MQ_RELEASE(pairs);
    return ok;
}
