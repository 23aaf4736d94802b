#include "scenarios/engine/extent.h"

#include <math.h>

/* What a broker stores with each body. */
enum { RECORD_BYTES = 100 };

/* Messages, and the bytes that a broker would store for them. */
struct flow {
    double count, stored_bytes;
};

struct place {
    struct flow sent, forwarded, next_forwarded;
    double readers, selecting_readers; /* instances */
    /* Of a queue's readers together. */
    double capacity;
    int64_t away_ns;
    const struct mq_fault_plan *outage;
};

struct survey {
    const struct mq_scenario *scenario;
    struct mq_extent extent;
    struct place *places;
    const struct mq_fault_plan **outages; /* by row: the longest that starts at that client */
    double broker_rate, timed_senders, span_s, largest_backlog_bytes;
};

#define EACH_OF_TWO(item, first, second)                                                           \
    for (__typeof__(first) item = (first); item; (item) = (item) == (first) ? (second) : NULL)

static double highest_rate(const struct survey *survey, const struct mq_client_plan *client,
                           const struct mq_send_plan *send)
{
    const struct mq_scenario *scenario = survey->scenario;
    const struct mq_settings *broker = &scenario->brokers.items[client->brokers.items[0]].settings;
    double size_bytes = mq_send_plan_expected_bytes(send) + RECORD_BYTES;
    double confirm_ns = 2 * (double)scenario->latency_ns;
    if (send->persistent && broker->sync == MQ_SYNC_ALWAYS) {
        /* A message waits for the batch that is under way, and then for its own. */
        confirm_ns += (double)(MQ_MIN(send->window, 2) * broker->disk.fsync_ns) +
                      (double)send->window * size_bytes * 1e9 / broker->disk.bandwidth;
    }
    double of_all = fmin(survey->broker_rate, broker->disk.bandwidth / size_bytes);
    return fmin(fmin(of_all / survey->timed_senders, scenario->bandwidth / size_bytes),
                send->confirm ? (double)send->window * 1e9 / confirm_ns : INFINITY);
}

/* Whether the clock ends it. Any other sender that falls behind sends the rest late. */
static bool is_timed(const struct mq_client_plan *client, const struct mq_send_plan *send)
{
    return send->to && send->for_ns != MQ_NEVER &&
           (isinf(mq_send_plan_expected_count(send)) || client->stop_ns != MQ_NEVER);
}

static void add_sender(struct survey *survey, const struct mq_client_plan *client,
                       const struct mq_send_plan *send)
{
    struct mq_extent *extent = &survey->extent;
    double count = mq_send_plan_expected_count(send);
    double seconds = (double)send->for_ns / 1e9;
    double rate = is_timed(client, send) ? highest_rate(survey, client, send) : INFINITY;
    if (rate * seconds < count) {
        count = rate * seconds;
        extent->assumed_rate += rate * client->rows.count;
    }
    if (!extent->client ||
        count * client->rows.count > extent->send_count * extent->client->rows.count) {
        extent->client = client;
        extent->send = send;
        extent->send_count = count;
    }
    survey->span_s =
        fmax(survey->span_s, ((double)client->start_ns + mq_send_plan_expected_ns(send)) / 1e9);
    count *= client->rows.count;
    extent->sends += count;
    struct flow *sent = &survey->places[send->to].sent;
    sent->count += count;
    sent->stored_bytes +=
        send->persistent ? count * (mq_send_plan_expected_bytes(send) + RECORD_BYTES) : 0;
}

static bool is_topic(const struct survey *survey, uint32_t place)
{
    return survey->scenario->places.items[place].address.kind == MQ_ADDRESS_TOPIC;
}

static struct flow flow_into(const struct survey *survey, uint32_t index)
{
    uint32_t topic = survey->scenario->places.items[index].copied_from;
    const struct place *place = &survey->places[topic ? topic : index];
    return (struct flow){place->sent.count + place->forwarded.count,
                         place->sent.stored_bytes + place->forwarded.stored_bytes};
}

/* To all of a client's instances. Subscribers with selectors are taken to share one copy. */
static struct flow flow_to(const struct survey *survey, const struct mq_client_plan *client,
                           const struct mq_receive_plan *receive)
{
    const struct place *place = &survey->places[receive->from];
    double share = client->rows.count / (!is_topic(survey, receive->from) ? place->readers
                                         : receive->selector              ? place->selecting_readers
                                                                          : 1);
    struct flow flow = flow_into(survey, receive->from);
    return (struct flow){flow.count * share, flow.stored_bytes * share};
}

/* Each pass gets one forwarder further, and the loader has refused circles. */
static void follow_forwards(struct survey *survey)
{
    const struct mq_scenario *scenario = survey->scenario;
    for (bool changed = true; changed;) {
        changed = false;
        MQ_EACH(client, scenario->clients)
        {
            if (client->receive.forward_to) {
                struct flow flow = flow_to(survey, client, &client->receive);
                struct flow *next = &survey->places[client->receive.forward_to].next_forwarded;
                next->count += flow.count;
                next->stored_bytes +=
                    client->receive.size_bytes < 0 || flow.stored_bytes == 0
                        ? flow.stored_bytes
                        : flow.count * (double)(client->receive.size_bytes + RECORD_BYTES);
            }
        }
        for (struct place *place = survey->places; place < survey->places + scenario->places.count;
             place++) {
            changed |= place->next_forwarded.count != place->forwarded.count;
            place->forwarded = place->next_forwarded;
            place->next_forwarded = (struct flow){0};
        }
    }
}

static int64_t length_ns(const struct mq_fault_plan *fault)
{
    return fault ? fault->until_ns - fault->at_ns : 0;
}

static void find_outages(struct survey *survey)
{
    MQ_EACH(fault, survey->scenario->timeline)
    {
        const struct mq_fault_plan **longest = &survey->outages[fault->clients.first];
        if (fault->clients.count && fault->kind <= MQ_FAULT_DISCONNECT &&
            length_ns(fault) > length_ns(*longest)) {
            *longest = fault;
        }
    }
}

/* What piles up while the readers are away, or else by their being too slow. */
static void add_backlog(struct survey *survey, struct flow flow, const struct place *readers)
{
    double while_away =
        readers->away_ns ? fmin((double)readers->away_ns / 1e9 / survey->span_s, 1) : 0;
    double by_slowness = isinf(readers->capacity) || flow.count == 0
                             ? 0
                             : 1 - readers->capacity * survey->span_s / flow.count;
    double bytes = flow.stored_bytes * fmax(while_away, by_slowness);
    survey->extent.backlog_bytes += bytes;
    if (bytes > survey->largest_backlog_bytes) {
        survey->largest_backlog_bytes = bytes;
        survey->extent.outage = while_away > by_slowness && while_away < 1 ? readers->outage : NULL;
    }
}

static void add_receiver(struct survey *survey, const struct mq_client_plan *client,
                         const struct mq_receive_plan *receive)
{
    struct flow flow = flow_to(survey, client, receive);
    bool replies = receive == &client->reply;
    survey->extent.deliveries += replies ? 2 * flow.count : flow.count;
    survey->extent.sends += replies || receive->forward_to ? flow.count : 0;

    const struct mq_fault_plan *outage = survey->outages[client->rows.first];
    outage = outage && outage->clients.count == client->rows.count ? outage : NULL;
    struct place own = {.capacity = client->rows.count * 1e9 / mq_distribution_mean(&receive->work),
                        .away_ns = length_ns(outage),
                        .outage = outage};
    if (is_topic(survey, receive->from)) {
        add_backlog(survey, receive->durable ? flow : (struct flow){0}, &own);
        return;
    }
    struct place *queue = &survey->places[receive->from];
    int64_t away_ns = MQ_MAX(own.away_ns, client->start_ns);
    if (queue->capacity == 0 || away_ns < queue->away_ns) {
        queue->away_ns = away_ns;
        queue->outage = away_ns == own.away_ns ? outage : NULL;
    }
    queue->capacity += own.capacity;
}

static void count_roles(struct survey *survey, const struct mq_client_plan *client)
{
    survey->timed_senders +=
        client->rows.count * (is_timed(client, &client->send) + is_timed(client, &client->request));
    EACH_OF_TWO(receive, &client->receive, &client->reply)
    {
        survey->places[receive->from].readers += client->rows.count;
        survey->places[receive->from].selecting_readers +=
            receive->selector ? client->rows.count : 0;
    }
}

struct mq_extent mq_scenario_extent(const struct mq_scenario *scenario, double broker_rate)
{
    struct survey survey = {
        .broker_rate = broker_rate,
        .scenario = scenario,
        .places = mq_alloc(scenario->places.count * sizeof(struct place)),
        .outages = mq_alloc((scenario->client_count + 1) * sizeof(struct mq_fault_plan *)),
    };
    MQ_EACH(client, scenario->clients)
    {
        count_roles(&survey, client);
    }
    MQ_EACH(client, scenario->clients)
    {
        EACH_OF_TWO(send, &client->send, &client->request)
        {
            if (send->to) {
                add_sender(&survey, client, send);
            }
        }
    }
    follow_forwards(&survey);
    find_outages(&survey);
    MQ_EACH(client, scenario->clients)
    {
        EACH_OF_TWO(receive, &client->receive, &client->reply)
        {
            if (receive->from) {
                add_receiver(&survey, client, receive);
            }
        }
    }
    MQ_EACH_ROW(row, scenario->places)
    {
        if (!is_topic(&survey, row)) {
            add_backlog(&survey, flow_into(&survey, row), &survey.places[row]);
            /* The sweep takes what nobody reads. */
            survey.extent.deliveries +=
                survey.places[row].readers ? 0 : flow_into(&survey, row).count;
        }
    }
    free(survey.places);
    free(survey.outages);
    return survey.extent;
}
