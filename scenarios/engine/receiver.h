/* receiver.h: a client's `receive` or `reply` role, or the part of `request` that awaits answers.
 * It works on one message at a time, and does not wait for its acknowledgements to be confirmed. */
#ifndef MQ_ENGINE_RECEIVER_H
#define MQ_ENGINE_RECEIVER_H

#include "scenarios/engine/role.h"

enum mq_receiver_kind { MQ_RECEIVES, MQ_REPLIES, MQ_TAKES_REPLIES, MQ_RECEIVER_KINDS };

struct mq_receiver {
    struct mq_role role;
    enum mq_receiver_kind kind;
    struct mq_receive_plan plan;
    struct mq_random random, sizes;
    uint64_t reject_seed;
    uint32_t subscription; /* on this connection; 0 if none */
    uint32_t
        *durables; /* by store that it has used: the first subscription under its durable name */
    char *durable_name;
    int64_t deliveries_max; /* up to which it replays a rejected message itself */

    /* The first `worked_count` are done, and wait for what they sent on to be confirmed. */
    MQ_ARRAY(struct mq_arrival {
        uint32_t delivery;
        uint32_t deliveries;  /* of its message so far */
        uint32_t handle_size; /* in `handles` */
        uint32_t size_bytes;
        uint32_t onward_send;          /* that must be confirmed first, or 0 */
        enum mq_settlement settlement; /* MQ_KEPT: nothing is left to do */
    }) arrivals;
    size_t worked_count;
    struct mq_buffer handles;
    size_t worked_handle_bytes;
    bool working;
    struct mq_timer work;

    struct mq_map sent_on; /* if it is idempotent: by origin, what it last sent on for that */

    mq_rows unacked; /* that the next cumulative ack will cover */
    struct mq_buffer first_handle, last_handle;
    struct mq_timer lazy_ack;
};

void mq_receiver_init(struct mq_receiver *receiver, struct mq_actor *actor,
                      enum mq_receiver_kind kind, const struct mq_receive_plan *plan);
void mq_receiver_fini(struct mq_receiver *receiver);

/* The call is answered to the actor. */
void mq_receiver_subscribe(struct mq_receiver *receiver, uint32_t destination);
void mq_receiver_take(struct mq_receiver *receiver, uint32_t delivery,
                      const struct mq_client_message *message);

/* It may be allowed to work again. */
void mq_receiver_wake(struct mq_receiver *receiver);

/* Forgets what it had, and abandons the work in hand. */
void mq_receiver_connection_lost(struct mq_receiver *receiver);

/* Acknowledges all that is done. True once nothing is in hand, though more may wait unopened. */
bool mq_receiver_wind_down(struct mq_receiver *receiver);
bool mq_receiver_idle(const struct mq_receiver *receiver);

#endif
