#include "scenarios/engine/needs.h"

struct finder {
    const struct mq_scenario *scenario;
    struct mq_client_plan *plan;
    const char *role;
    mq_abilities *carried; /* by place: what the messages there have that a forward must keep */
};

static const struct mq_node *stated(const struct finder *finder, const char *key)
{
    return mq_scenario_stated(finder->scenario, finder->plan, finder->role, key);
}

static void need(struct finder *finder, bool does, enum mq_ability ability, const char *key)
{
    if (does && !finder->plan->needs[ability]) {
        const struct mq_node *node = stated(finder, key);
        finder->plan->needs[ability] = node ? node : finder->plan->node;
    }
}

static void need_place(struct finder *finder, uint32_t place, const char *key)
{
    const struct mq_place_plan *plan = &finder->scenario->places.items[place];
    need(finder, plan->address.kind == MQ_ADDRESS_QUEUE, MQ_CAN_QUEUES, key);
    need(finder, plan->copied_from, MQ_CAN_VIRTUAL_TOPICS, key);
    need(finder, plan->takes_dead_letters && !plan->is_sent_to, MQ_CAN_DEAD_LETTERS, key);
}

static mq_abilities marks_of(const struct mq_send_plan *send, bool is_request)
{
    mq_abilities marks = (send->groups.count ? MQ_ABILITY(GROUPS) : 0) |
                         (send->properties.count ? MQ_ABILITY(PROPERTIES) : 0) |
                         (is_request && send->to ? MQ_ABILITY(REPLIES) : 0);
    MQ_EACH(priority, send->priorities)
    {
        marks |= *priority != 4 ? MQ_ABILITY(PRIORITY) : 0;
    }
    return marks;
}

static void find_for_sender(struct finder *finder, const struct mq_send_plan *send, bool is_request)
{
    mq_abilities marks = marks_of(send, is_request);
    finder->role = is_request ? "request" : "send";
    need_place(finder, send->to, "to");
    need(finder, marks & MQ_ABILITY(REPLIES), MQ_CAN_REPLIES, "to");
    need(finder, marks & MQ_ABILITY(GROUPS), MQ_CAN_GROUPS, "groups");
    need(finder, marks & MQ_ABILITY(PROPERTIES), MQ_CAN_PROPERTIES, "properties");
    need(finder, marks & MQ_ABILITY(PRIORITY), MQ_CAN_PRIORITY, "priority");
    need(finder, send->reply_to, MQ_CAN_SELECTORS, "reply_to");
    need(finder, send->expires_ns, MQ_CAN_EXPIRY, "expires");
    need(finder, send->delay_ns, MQ_CAN_DELAY, "delay");
    need(finder, send->transaction, MQ_CAN_TRANSACTIONS, "transaction");
}

static void find_for_receiver(struct finder *finder, const struct mq_receive_plan *receive,
                              bool is_reply)
{
    mq_abilities carried = finder->carried[receive->from];
    bool of_queue = finder->scenario->places.items[receive->from].address.kind == MQ_ADDRESS_QUEUE;
    finder->role = is_reply ? "reply" : "receive";
    if (!receive->from) {
        return;
    }
    need_place(finder, receive->from, "from");
    need(finder, is_reply, MQ_CAN_REPLIES, "from");
    need(finder, of_queue && carried & MQ_ABILITY(GROUPS), MQ_CAN_GROUP_OWNERS, "from");
    need(finder, receive->ack != MQ_ACK_IMMEDIATE && stated(finder, "ack"), MQ_CAN_ACKS, "ack");
    need(finder, receive->ack >= MQ_ACK_TRANSACTED, MQ_CAN_TRANSACTIONS, "ack");
    need(finder, receive->ack == MQ_ACK_XA, MQ_CAN_XA, "ack");
    need(finder, receive->reject > 0 && receive->ack != MQ_ACK_IMMEDIATE, MQ_CAN_REJECTS, "reject");
    need(finder, receive->selector, MQ_CAN_SELECTORS, "selector");
    need(finder, receive->durable, MQ_CAN_DURABLE, "durable");
    need(finder, receive->exclusive, MQ_CAN_EXCLUSIVE, "exclusive");
    need(finder, receive->priority, MQ_CAN_CONSUMER_PRIORITY, "priority");
    finder->role = "forward";
    need_place(finder, receive->forward_to, "to");
    for (int ability = 0; receive->forward_to && ability < MQ_ABILITIES; ability++) {
        need(finder, carried >> ability & 1, ability, "to");
    }
}

static bool carry(mq_abilities *carried, uint32_t place, mq_abilities marks)
{
    bool changes = place && marks & ~carried[place];
    carried[place] |= place ? marks : 0;
    return changes;
}

/* Any message may end among the dead letters, or be answered. */
static void follow_messages(const struct mq_scenario *scenario, mq_abilities *carried)
{
    mq_abilities all = 0;
    for (bool changed = true; changed;) {
        changed = false;
        MQ_EACH(client, scenario->clients)
        {
            mq_abilities asked = marks_of(&client->request, true);
            all |= marks_of(&client->send, false) | asked;
            changed |= carry(carried, client->send.to, marks_of(&client->send, false));
            changed |= carry(carried, client->request.to, asked);
            changed |= carry(carried, client->request.reply_to, asked);
            changed |= carry(carried, client->receive.forward_to, carried[client->receive.from]);
        }
        MQ_EACH_ROW(row, scenario->places)
        {
            const struct mq_place_plan *place = &scenario->places.items[row];
            changed |=
                carry(carried, row, place->takes_dead_letters ? all : carried[place->copied_from]);
        }
    }
}

void mq_needs_find(struct mq_scenario *scenario)
{
    mq_abilities *carried = mq_alloc(scenario->places.count * sizeof *carried);
    follow_messages(scenario, carried);
    MQ_EACH(plan, scenario->clients)
    {
        struct finder finder = {scenario, plan, "mqtt", carried};
        need(&finder, plan->mqtt.qos == 2, MQ_CAN_QOS_2, "qos");
        need(&finder, plan->mqtt.version == MQ_WISH_MQTT_5, MQ_CAN_MQTT_5, "version");
        find_for_sender(&finder, &plan->send, false);
        find_for_sender(&finder, &plan->request, true);
        find_for_receiver(&finder, &plan->receive, false);
        find_for_receiver(&finder, &plan->reply, true);
    }
    free(carried);
}

mq_abilities mq_needs_lacking(const struct mq_client_plan *plan, enum mq_protocol protocol)
{
    bool is_old = protocol == MQ_PROTOCOL_MQTT && plan->mqtt.version == MQ_WISH_MQTT_3_1_1;
    return mq_client_calls_of(protocol)->lacks | (is_old ? MQ_ABILITY(PROPERTIES) : 0);
}

bool mq_needs_check(const struct mq_client_plan *plan, mq_abilities lacks, const char *who,
                    struct mq_error *error)
{
    for (int ability = 0; ability < MQ_ABILITIES; ability++) {
        if (lacks >> ability & 1 && plan->needs[ability]) {
            return MQ_NODE_FAIL(plan->needs[ability], error, "%s has no %s, which '%s' needs", who,
                                mq_ability_phrases[ability], plan->name);
        }
    }
    return true;
}

bool mq_needs_suit(const struct mq_client_plan *plan, enum mq_protocol protocol)
{
    mq_abilities lacks = mq_needs_lacking(plan, protocol);
    bool acknowledges = plan->receive.from && plan->receive.ack != MQ_ACK_IMMEDIATE;
    return mq_needs_check(plan, lacks, "", &(struct mq_error){0}) &&
           !(acknowledges && lacks & MQ_ABILITY(ACKS));
}
