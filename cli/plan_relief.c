/* The experiments that find a bottleneck. A figure may come from the scenario or from the costs, so
 * both are changed. */
#include "cli/plan_trial.h"

static bool takes_time(const struct mq_distribution *work)
{
    return mq_distribution_mean(work) > 0;
}

static void halve_work(struct mq_document *document, struct mq_distribution *work)
{
    struct mq_choice *choices =
        mq_document_keep(document, mq_alloc((work->choice_count + 1) * sizeof *choices));
    for (size_t i = 0; i < work->choice_count; i++) {
        choices[i] = work->choices[i];
        choices[i].value /= 2;
    }
    work->choices = choices;
    work->first /= 2;
    work->second /= 2;
    work->least /= 2;
    work->most /= 2;
}

size_t mq_plan_consumers(const struct mq_scenario *scenario,
                         struct mq_client_plan *consumers[MQ_CONSUMER_SUSPECTS])
{
    size_t count = 0;
    MQ_EACH(client, scenario->clients)
    {
        if (count < MQ_CONSUMER_SUSPECTS &&
            (takes_time(&client->receive.work) || takes_time(&client->reply.work))) {
            consumers[count++] = client;
        }
    }
    return count;
}

static void speed_up(struct mq_processor_costs *costs)
{
    double halves[MQ_PROCESSOR_TIMES];
    for (size_t i = 0; i < MQ_PROCESSOR_TIMES; i++) {
        halves[i] = 0.5;
    }
    mq_processor_costs_scale(costs, halves);
    mq_spread_scale(&costs->stall, 0.5);
}

static void relieve_nodes(struct mq_scenario *scenario, enum mq_suspect suspect)
{
    MQ_EACH(broker, scenario->brokers)
    {
        broker->settings.disk.fsync_ns /= suspect == MQ_SUSPECT_DISK_SYNC ? 2 : 1;
        broker->settings.disk.bandwidth *= suspect == MQ_SUSPECT_DISK_BANDWIDTH ? 2 : 1;
        broker->settings.bandwidth *= suspect == MQ_SUSPECT_LINK ? 2 : 1;
    }
    MQ_EACH(fault, scenario->timeline)
    {
        fault->bandwidth *= suspect == MQ_SUSPECT_LINK ? 2 : 1;
        fault->latency_ns /= suspect == MQ_SUSPECT_ROUND_TRIP ? 2 : 1;
    }
    MQ_EACH(client, scenario->clients)
    {
        if (suspect == MQ_SUSPECT_WINDOW) {
            client->send.window *= 2;
            client->request.window *= 2;
        } else if (suspect == MQ_SUSPECT_PREFETCH) {
            client->receive.prefetch *= 2;
            client->reply.prefetch *= 2;
        }
    }
}

void mq_plan_relieve(struct mq_scenario *scenario, struct mq_costs *costs, enum mq_suspect suspect)
{
    struct mq_client_plan *consumers[MQ_CONSUMER_SUSPECTS];
    size_t consumer = (size_t)suspect - MQ_SUSPECT_CONSUMERS;
    if (consumer < mq_plan_consumers(scenario, consumers)) {
        halve_work(&scenario->document, &consumers[consumer]->receive.work);
        halve_work(&scenario->document, &consumers[consumer]->reply.work);
    }
    relieve_nodes(scenario, suspect);
    switch (suspect) {
    case MQ_SUSPECT_BROKER_CPU:
        speed_up(&costs->broker);
        break;
    case MQ_SUSPECT_CLIENT_CPU:
        speed_up(&costs->clients);
        break;
    case MQ_SUSPECT_DISK_SYNC:
        mq_spread_scale(&costs->sync, 0.5);
        break;
    case MQ_SUSPECT_DISK_BANDWIDTH:
        costs->disk_bandwidth *= 2;
        costs->new_file_ns /= 2;
        break;
    case MQ_SUSPECT_LINK:
        costs->link_bandwidth *= 2;
        scenario->bandwidth *= 2;
        break;
    case MQ_SUSPECT_ROUND_TRIP:
        costs->round_trip_ns /= 2;
        scenario->latency_ns /= 2;
        break;
    default:
        break;
    }
}
