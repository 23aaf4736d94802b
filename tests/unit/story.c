#include "tests/unit/story.h"

#include <stdio.h>

#include "broker/base/buffer.h"

static struct mq_history history;
static enum mq_verdict verdicts[MQ_CHECKS];
static int64_t now_ns;
static uint32_t broker_in_use, store_in_use;

static int64_t tick(void)
{
    return now_ns += MQ_MS;
}

void wait_ms(int64_t count)
{
    now_ns += count * MQ_MS;
}

struct mq_history *story(void)
{
    return &history;
}

void go_to(uint32_t broker)
{
    broker_in_use = store_in_use = broker;
}

void go_to_standby(uint32_t broker)
{
    broker_in_use = broker;
}

void join(uint32_t from, uint32_t to, bool duplex)
{
    MQ_PUSH(history.links) = (struct mq_past_link){from, to, duplex};
}

void disrupt_ms(int64_t count)
{
    int64_t started_ns = tick();
    MQ_PUSH(history.disruptions) =
        (struct mq_past_outage){store_in_use, started_ns, started_ns + count * MQ_MS};
}

uint32_t connect_client(void)
{
    uint32_t row = (uint32_t)history.clients.count;
    MQ_PUSH(history.clients) =
        (struct mq_past_client){.name = mq_format("client%u", row), .team = row};
    struct mq_past_connection connection = {.client = row,
                                            .broker = broker_in_use,
                                            .store = store_in_use,
                                            .opened_ns = tick(),
                                            .closed_ns = MQ_NEVER};
    return MQ_RECORD(history.connections, connection);
}

void story_begin(void)
{
    mq_history_init(&history);
    now_ns = 0;
    go_to(0);
    history.claims = (struct mq_claims){MQ_SECOND, 1000, 0, 100 * MQ_MS, true, true};
    for (uint32_t row = QUEUE; row <= DEAD_LETTERS; row++) {
        MQ_PUSH(history.destinations) = (struct mq_past_destination){
            mq_format("place%u", row), row == TOPIC ? MQ_ADDRESS_TOPIC : MQ_ADDRESS_QUEUE, 0,
            row == DEAD_LETTERS ? 0 : DEAD_LETTERS, 0};
    }
    connect_client();
}

static struct mq_past_connection *connection_of(uint32_t subscription)
{
    return &history.connections.items[history.subscriptions.items[subscription].connection];
}

uint32_t subscribe_as(struct mq_past_subscription terms)
{
    terms.connection = connect_client();
    terms.prefetch = 1;
    terms.started_ns = MQ_LAST(history.connections).answered_ns = tick();
    terms.confirmed_ns = tick();
    terms.leave_started_ns = terms.leave_confirmed_ns = MQ_NEVER;
    return MQ_RECORD(history.subscriptions, terms);
}

void vanish(uint32_t subscription)
{
    connection_of(subscription)->closed_ns = tick();
}

void prove_alive(uint32_t subscription)
{
    connection_of(subscription)->answered_ns = tick();
    tick();
}

void leave(uint32_t subscription)
{
    prove_alive(subscription);
    history.subscriptions.items[subscription].leave_started_ns =
        connection_of(subscription)->answered_ns;
    history.subscriptions.items[subscription].leave_confirmed_ns = now_ns;
    vanish(subscription);
}

uint32_t send_as(struct mq_past_send send, enum mq_outcome outcome, bool persistent)
{
    send.sequence = (uint32_t)history.sends.count;
    send.origin = send.message = send.message ? send.message : send.sequence;
    send.connection = send.connection ? send.connection : 1;
    send.destination = send.destination ? send.destination : QUEUE;
    send.scheduled_ns = send.started_ns = tick();
    send.expires_ns = send.expires_ns ? now_ns + send.expires_ns : MQ_NEVER;
    send.answered_ns = tick();
    send.outcome = (uint8_t)outcome;
    send.persistent = persistent;
    return MQ_RECORD(history.sends, send);
}

uint32_t transaction(enum mq_outcome outcome)
{
    struct mq_past_transaction row = {1, outcome, outcome == MQ_FAILED ? MQ_NEVER : tick(), false};
    return MQ_RECORD(history.transactions, row);
}

uint32_t receive(uint32_t subscription, uint32_t send)
{
    struct mq_past_delivery delivery = {.received_ns = tick(),
                                        .floor_ns = connection_of(subscription)->answered_ns,
                                        .settled_ns = MQ_NEVER,
                                        .subscription = subscription,
                                        .send = send};
    delivery.handed_ns = delivery.received_ns;
    return MQ_RECORD(history.deliveries, delivery);
}

uint32_t receive_again(uint32_t subscription, uint32_t send)
{
    uint32_t row = receive(subscription, send);
    history.deliveries.items[row].redelivered = true;
    return row;
}

void settle(uint32_t delivery, enum mq_settlement settlement, enum mq_outcome outcome)
{
    struct mq_past_delivery *row = &history.deliveries.items[delivery];
    row->settled_ns = tick();
    row->answered_ns = tick();
    row->settlement = (uint8_t)settlement;
    row->outcome = (uint8_t)outcome;
    if (outcome == MQ_OK) {
        connection_of(row->subscription)->answered_ns = row->settled_ns;
    }
}

void consume(uint32_t subscription, uint32_t send)
{
    settle(receive(subscription, send), MQ_ACKED, MQ_OK);
}

void restart_broker(void)
{
    MQ_EACH_ROW(row, history.subscriptions)
    {
        if (connection_of(row)->store == store_in_use) {
            connection_of(row)->closed_ns = MQ_MIN(connection_of(row)->closed_ns, now_ns);
        }
    }
    struct mq_past_outage outage = {.broker = store_in_use, .started_ns = tick()};
    outage.ended_ns = tick();
    MQ_PUSH(history.outages) = outage;
}

void sweep(uint32_t destination, uint32_t send)
{
    if (history.drained_ns == MQ_NEVER) {
        history.drained_ns = tick();
        history.swept = true;
        MQ_EACH_ROW(row, history.subscriptions)
        {
            history.subscriptions.items[row].idle_at_end =
                connection_of(row)->closed_ns == MQ_NEVER;
            if (history.subscriptions.items[row].idle_at_end) {
                leave(row);
            }
        }
    }
    if (send) {
        receive_again(SUBSCRIBE(destination, .sweeps = true, .immediate = true), send);
    }
}

bool fails(const char *check_names)
{
    sweep(0, 0);
    history.ended_ns = tick();
    struct mq_index index;
    struct mq_judgement judgement;
    struct mq_buffer failed = {0};
    mq_index_init(&index, &history);
    mq_judge(&judgement, &index);
    bool proven = true;
    for (int check = 0; check < MQ_CHECKS; check++) {
        verdicts[check] = judgement.findings[check].verdict;
        if (verdicts[check] == MQ_FAIL) {
            mq_buffer_printf(&failed, "%s%s", failed.size ? " " : "", mq_check_names[check]);
            proven &= judgement.findings[check].witness.count > 0;
        }
    }
    bool as_expected = strcmp(mq_buffer_text(&failed), check_names) == 0;
    if (!as_expected) {
        printf("\nexpected \"%s\" to fail, and \"%s\" did\n", check_names, failed.data);
    }
    mq_buffer_fini(&failed);
    mq_judgement_fini(&judgement);
    mq_index_fini(&index);
    mq_history_fini(&history);
    return as_expected && proven;
}

enum mq_verdict verdict_of(enum mq_check check)
{
    return verdicts[check];
}
