#include "scenarios/plan/doom.h"

#include <math.h>

#include "scenarios/engine/places.h"

enum { MARGIN = 2, STEPS_MAX = 100000 };

static bool overlap(struct mq_clients a, struct mq_clients b)
{
    return a.first < b.first + b.count && b.first < a.first + a.count;
}

struct tracing {
    const struct mq_scenario *scenario;
    struct mq_clients subject;
    bool subject_requests;
    size_t steps;
};

static double copies_from(struct tracing *tracing, uint32_t place, size_t depth);

/* Of one message that one instance takes in that role. */
static double copies_through(struct tracing *tracing, const struct mq_client_plan *client,
                             const struct mq_receive_plan *role, size_t depth)
{
    double onward = role == &client->reply ? tracing->subject_requests
                    : role->forward_to     ? copies_from(tracing, role->forward_to, depth + 1)
                                           : 0;
    /* After a fault, what was sent on outside a transaction may be sent on again. */
    if (onward > 0 && role->ack < MQ_ACK_TRANSACTED && tracing->scenario->timeline.count) {
        return INFINITY;
    }
    return onward + overlap(client->rows, tracing->subject);
}

/* How often, at most, the subject receives one message that is sent to a place. */
static double copies_from(struct tracing *tracing, uint32_t place, size_t depth)
{
    const struct mq_scenario *scenario = tracing->scenario;
    tracing->steps += scenario->clients.count + scenario->places.count;
    if (depth > MQ_MIN(scenario->places.count, 100) || tracing->steps > STEPS_MAX) {
        return INFINITY;
    }
    bool is_queue = scenario->places.items[place].address.kind == MQ_ADDRESS_QUEUE;
    double copies = 0;
    MQ_EACH(client, scenario->clients)
    {
        const struct mq_receive_plan *roles[] = {&client->receive, &client->reply};
        for (size_t i = 0; i < MQ_COUNT(roles); i++) {
            double each =
                roles[i]->from == place ? copies_through(tracing, client, roles[i], depth) : 0;
            copies = is_queue ? fmax(copies, each) : copies + each * client->rows.count;
        }
    }
    MQ_EACH_ROW(other, scenario->places)
    {
        if (scenario->places.items[other].copied_from == place) {
            copies += copies_from(tracing, other, depth + 1);
        }
    }
    return copies;
}

/* The most receipts that a latency can be taken over. Infinite unless every way to the subject is
 * known: dead letters, wildcards, shared reply queues and failing over open others. */
static double receipts_max(const struct mq_scenario *scenario, const struct mq_expect_plan *plan)
{
    struct tracing tracing = {.scenario = scenario, .subject = plan->subject};
    bool is_known = scenario->brokers.count == 1 || !scenario->timeline.count;
    MQ_EACH(client, scenario->clients)
    {
        tracing.subject_requests |= client->request.to && overlap(client->rows, plan->subject);
        is_known &= !client->request.reply_to;
    }
    MQ_EACH_ROW(row, scenario->places)
    {
        const struct mq_place_plan *place = &scenario->places.items[row];
        is_known &= !strpbrk(place->address.name.data, "*>,") &&
                    (!place->takes_dead_letters || copies_from(&tracing, row, 0) == 0);
    }
    double total = 0;
    MQ_EACH(client, scenario->clients)
    {
        const struct mq_send_plan *roles[] = {&client->send, &client->request};
        for (size_t i = 0; i < MQ_COUNT(roles); i++) {
            bool counts = roles[i]->to && (!plan->from.count || overlap(client->rows, plan->from));
            double copies = counts ? copies_from(&tracing, roles[i]->to, 0) : 0;
            double mean = mq_send_plan_expected_count(roles[i]) * client->rows.count;
            /* Far beyond what chance, or a last burst, adds to the mean. */
            double most =
                1.1 * mean + 8 * sqrt(mean) + (double)(roles[i]->burst + 30) * client->rows.count;
            total += copies > 0 ? copies * most : 0;
        }
    }
    return is_known && total > 0 ? total : INFINITY;
}

void mq_doom_init(struct mq_doom *doom, const struct mq_scenario *scenario,
                  const struct mq_history *history)
{
    size_t count = scenario->expectations.count;
    *doom = (struct mq_doom){
        .scenario = scenario,
        .history = history,
        .excesses = mq_alloc(count * sizeof(double)),
        .allowances = mq_alloc(count * sizeof(double)),
        .held = mq_alloc(scenario->brokers.count * scenario->places.count * sizeof(int64_t)),
        .next_send = 1,
        .next_delivery = 1,
        .next_handed = 1,
    };
    for (size_t i = 0; i < count; i++) {
        const struct mq_expect_plan *plan = &scenario->expectations.items[i];
        doom->allowances[i] = plan->kind == MQ_EXPECT_BACKLOG   ? MARGIN * plan->most
                              : plan->kind != MQ_EXPECT_LATENCY ? INFINITY
                              : plan->quantile >= 1             ? 0
                              : plan->quantile < 0
                                  ? MARGIN * plan->most * receipts_max(scenario, plan)
                                  : (1 - plan->quantile) * receipts_max(scenario, plan);
    }
}

void mq_doom_fini(struct mq_doom *doom)
{
    free(doom->excesses);
    free(doom->allowances);
    free(doom->held);
}

static void count_receipt(struct mq_doom *doom, const struct mq_past_delivery *delivery)
{
    const struct mq_history *history = doom->history;
    uint32_t origin = history->sends.items[delivery->send].origin;
    int64_t scheduled_ns = history->sends.items[origin].scheduled_ns;
    double latency_ns = (double)(delivery->handed_ns - scheduled_ns);
    uint32_t sender = mq_history_sender_of(history, origin);
    uint32_t taker = mq_history_connection_of(history, delivery->subscription)->client;
    for (size_t i = 0; i < doom->scenario->expectations.count; i++) {
        const struct mq_expect_plan *plan = &doom->scenario->expectations.items[i];
        if (plan->kind == MQ_EXPECT_LATENCY && mq_clients_have(plan->subject, taker) &&
            (!plan->from.count || mq_clients_have(plan->from, sender)) &&
            mq_window_has(plan->during, scheduled_ns - history->zero_ns)) {
            doom->excesses[i] += plan->quantile < 0 ? latency_ns : latency_ns > MARGIN * plan->most;
        }
    }
}

static void count_receipts(struct mq_doom *doom)
{
    const struct mq_history *history = doom->history;
    for (; doom->next_handed < history->deliveries.count; doom->next_handed++) {
        const struct mq_past_delivery *delivery = &history->deliveries.items[doom->next_handed];
        if (delivery->handed_ns == MQ_NEVER) {
            if (mq_history_connection_of(history, delivery->subscription)->closed_ns == MQ_NEVER) {
                return;
            }
        } else if (delivery->send && !delivery->redelivered && !delivery->replayed &&
                   history->sends.items[delivery->send].message == delivery->send) {
            count_receipt(doom, delivery);
        }
    }
}

static void count_held(struct mq_doom *doom, uint32_t destination, int change)
{
    /* Temporary queues come after the scenario's own. */
    if (destination < doom->scenario->brokers.count * doom->scenario->places.count) {
        doom->held[destination] += change;
    }
}

/* A message is certainly held from its confirm until it is first delivered. */
static void count_backlogs(struct mq_doom *doom)
{
    const struct mq_history *history = doom->history;
    for (; doom->next_send < history->sends.count; doom->next_send++) {
        const struct mq_past_send *send = &history->sends.items[doom->next_send];
        if (send->outcome == MQ_UNKNOWN &&
            history->connections.items[send->connection].closed_ns == MQ_NEVER) {
            break;
        }
        count_held(doom, send->destination,
                   send->outcome == MQ_OK && send->message == doom->next_send &&
                       send->expires_ns == MQ_NEVER && !send->delay_ns);
    }
    for (; doom->next_delivery < history->deliveries.count; doom->next_delivery++) {
        uint32_t send = history->deliveries.items[doom->next_delivery].send;
        count_held(doom, history->sends.items[send].destination, -1);
    }
}

const struct mq_expect_plan *mq_doom_check(struct mq_doom *doom, int64_t now_ns)
{
    const struct mq_scenario *scenario = doom->scenario;
    count_receipts(doom);
    count_backlogs(doom);
    bool may_have_lost = doom->history->outages.count > 1;
    for (size_t i = 0; i < scenario->expectations.count; i++) {
        const struct mq_expect_plan *plan = &scenario->expectations.items[i];
        bool weighs = plan->kind == MQ_EXPECT_BACKLOG && !may_have_lost &&
                      scenario->places.items[plan->index].address.kind == MQ_ADDRESS_QUEUE &&
                      mq_window_has(plan->during, now_ns - doom->history->zero_ns);
        for (uint32_t broker = 0; weighs && broker < scenario->brokers.count; broker++) {
            doom->excesses[i] = fmax(
                doom->excesses[i], (double)doom->held[mq_place_row(scenario, broker, plan->index)]);
        }
        if (doom->excesses[i] > doom->allowances[i]) {
            return plan;
        }
    }
    return NULL;
}
