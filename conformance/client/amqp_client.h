/* amqp_client.h: what the two halves of the AMQP 1.0 client share. amqp_calls.c turns calls into
 * work for Proton's engine, and amqp_client.c greets the broker and reads what it says. */
#ifndef MQ_CLIENT_AMQP_CLIENT_H
#define MQ_CLIENT_AMQP_CLIENT_H

#include "broker/base/map.h"
#include "broker/wire/amqp_engine.h"
#include "broker/wire/amqp_message.h"
#include "conformance/client/dialect.h"

/* How far ahead a broker may send when nothing is acknowledged. */
enum { MQ_AMQP_OPEN_CREDIT = 1000 };

/* The context of a link on which we receive. A delivery's handle is its number on the link. */
struct mq_amqp_source {
    struct mq_map_node in_map; /* by subscription */
    pn_link_t *link;
    uint32_t subscription;
    uint64_t attach_token, detach_token;
    bool acknowledges, is_durable;
    MQ_ARRAY(pn_delivery_t *) held; /* NULL once settled */
    uint64_t first_held, credited;  /* numbers of deliveries */
};

/* A call that must wait its turn: for credit, or for its transaction's id. */
struct mq_amqp_task {
    enum { MQ_TASK_SEND, MQ_TASK_SETTLE, MQ_TASK_DISCHARGE, MQ_TASK_DETACH, MQ_TASK_CLOSE } kind;
    pn_link_t *link;
    uint32_t transaction;
    uint64_t token;
    struct mq_buffer message;
    uint64_t first, last; /* deliveries */
    bool is_negative;     /* it rejects, rolls back, or deletes a durable subscription */
};

struct mq_amqp_client {
    struct mq_client client;
    enum { MQ_AWAITS_SASL_HEADER, MQ_AWAITS_SASL_OUTCOME, MQ_PAST_SASL } stage;
    struct mq_amqp_engine engine;
    pn_session_t *session;
    pn_link_t *coordinator;
    struct mq_map targets, sources;
    MQ_ARRAY(struct mq_amqp_task) tasks;
    size_t waiting_settlements; /* among the tasks, with the rollbacks that they may depend on */
    /* Begun and not discharged, oldest first. The broker answers declares in that order. */
    MQ_ARRAY(struct mq_amqp_transaction {
        uint32_t number;
        bool declared;
        struct mq_buffer id;
    }) transactions;
    uint64_t names_made, close_token;
    struct mq_amqp_rooms rooms;
    struct mq_buffer room, address;
};

static inline struct mq_amqp_client *mq_amqp_client_of(struct mq_client *client)
{
    return MQ_OWNER(client, struct mq_amqp_client, client);
}

/* Deliveries and sessions hold the token of the call that waits for them as their context. */
static inline void *mq_amqp_context_of(uint64_t token)
{
    return (void *)(uintptr_t)token; /* NOLINT(performance-no-int-to-ptr) */
}

/* Does the tasks whose turn has come, and sends what the engine has to say. */
void mq_amqp_client_pump(struct mq_amqp_client *amqp);

/* These are mq_client_calls. */
void mq_amqp_client_send(struct mq_client *client, const struct mq_client_message *message,
                         uint32_t transaction, uint64_t token);
void mq_amqp_client_subscribe(struct mq_client *client,
                              const struct mq_client_subscription *subscription, uint64_t token);
void mq_amqp_client_unsubscribe(struct mq_client *client, uint32_t id, const char *durable_name,
                                uint64_t token);
void mq_amqp_client_forget(struct mq_client *client, uint32_t id);
void mq_amqp_client_settle(struct mq_client *client, const struct mq_client_settlement *settlement,
                           uint32_t transaction, uint64_t token);
bool mq_amqp_client_confirms(struct mq_client *client,
                             const struct mq_client_settlement *settlement);
void mq_amqp_client_transact(struct mq_client *client, enum mq_client_step step,
                             uint32_t transaction, uint64_t token);
void mq_amqp_client_probe(struct mq_client *client, bool barrier, uint64_t token);
void mq_amqp_client_disconnect(struct mq_client *client, uint64_t token);

#endif
