/* sender.h: a client's `send` or `request` role.
 *
 * It keeps to its schedule as an application with an outbox would: what falls due while it has no
 * connection, or no room in its window, is sent late and not skipped. */
#ifndef MQ_ENGINE_SENDER_H
#define MQ_ENGINE_SENDER_H

#include "scenarios/engine/role.h"

struct mq_sender {
    struct mq_role role;
    const struct mq_send_plan *plan;
    bool awaits_replies;
    uint32_t reply_to;     /* the destination on this connection */
    const char *requester; /* a property by which it finds its replies in a shared queue, or NULL */
    struct mq_random arrivals, contents, sizes;
    struct mq_timer wake;

    int64_t began_ns, next_ns, end_ns; /* of its schedule; MQ_NEVER until it begins */
    int64_t made_count;
    double next_number;        /* of its next message, among those of its shape */
    uint32_t fixed_properties; /* its row of properties, if they never vary */
    MQ_ARRAY(struct mq_unconfirmed {
        uint32_t send; /* the latest attempt */
        uint32_t size_bytes;
        bool ends_transaction;
    }) unconfirmed;
    bool gave_up, must_resend;
    uint32_t transaction;
    int64_t transaction_count;

    MQ_ARRAY(struct mq_request {
        uint32_t message;
        int64_t deadline_ns; /* 0 once answered */
    }) requests;
    int64_t unanswered_count;
};

void mq_sender_init(struct mq_sender *sender, struct mq_actor *actor,
                    const struct mq_send_plan *plan, bool awaits_replies);
void mq_sender_fini(struct mq_sender *sender);

/* Starts the schedule. */
void mq_sender_begin(struct mq_sender *sender, int64_t at_ns);

/* It may be able to send more. */
void mq_sender_wake(struct mq_sender *sender);
void mq_sender_connection_lost(struct mq_sender *sender);
void mq_sender_take_reply(struct mq_sender *sender, uint32_t request);

/* Commits what it has begun, since the client is about to leave. */
void mq_sender_wind_down(struct mq_sender *sender);

/* Drops all that is not confirmed yet, and sends no more. */
void mq_sender_give_up(struct mq_sender *sender);
bool mq_sender_done(const struct mq_sender *sender);

#endif
