/* mailbox.h: all that the broker keeps for a client id from one connection to the next: one queue
 * that its filters fill (filter.h), unfinished exchanges (flight.h), and a will. It belongs to the
 * user who made it. */
#ifndef MQ_CORE_MAILBOX_H
#define MQ_CORE_MAILBOX_H

#include "broker/core/flight.h"
#include "broker/core/session.h"

struct mq_mailbox {
    struct mq_map_node in_map; /* by client id */
    struct mq_queue *queue;    /* it has the record too if the mailbox is durable */
    char *user;
    struct mq_session *session; /* NULL while the client is away */
    struct mq_consumer *consumer;
    struct mq_record *record, *state_record; /* if it is durable, or has a will */

    /* Stored as it stands. */
    struct mq_mailbox_state {
        int64_t lifetime_ns; /* after the client has left; MQ_NEVER: for good */
        int64_t will_delay_ns;
        int64_t left_wall_ns; /* 0 until it has */
    } state;
    struct mq_message *will;
    struct mq_timer timer;

    struct mq_map filters;
    struct mq_tree patterns; /* the filters that have wildcards, and are not shared */
    size_t reliable_count;   /* of filters */
    bool has_strays;         /* the queue may hold what no filter matches any more */

    struct mq_flights incoming, outgoing;
    size_t sent_count, window; /* of outgoing flights, on this connection */
};

struct mq_mailbox_terms {
    bool fresh;          /* whatever was kept is discarded */
    int64_t lifetime_ns; /* above 0, a new mailbox is durable */
    /* NULL, or approved by mq_send_check. It is published when the delay has passed after the
     * session's end, unless the client is back, or else when the mailbox ends. Its `expires_ms`
     * counts from then. */
    const struct mq_draft *will;
    int64_t will_delay_ns;
    size_t window; /* how many outgoing flights the client takes at once */
};

/* Gives the session, which has a client id, its mailbox until mq_session_fini. Call
 * mq_session_resume once the client has been told, to repeat the unfinished deliveries. */
bool mq_mailbox_open(struct mq_session *session, const struct mq_mailbox_terms *terms,
                     bool *resumed, struct mq_error *error);
void mq_mailbox_cancel_will(struct mq_mailbox *mailbox);

/* Discards all that is kept for a client that is away, and publishes its will. */
void mq_mailbox_end(struct mq_mailbox *mailbox);

/* The rest is for the core. The session's consumers must have gone. */
void mq_mailbox_leave(struct mq_mailbox *mailbox);

/* Stores a part of a durable mailbox, for its session to wait for. NULL for any other. */
struct mq_record *mq_mailbox_put(struct mq_mailbox *mailbox, enum mq_record_kind kind,
                                 struct mq_slice payload);
void mq_mailbox_release(struct mq_mailbox *mailbox, struct mq_record *record);

/* Restores a mailbox, or a part of one. */
bool mq_mailbox_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload);
void mq_mailboxes_start(struct mq_core *core);

/* Leaves the store untouched. */
void mq_mailboxes_free(struct mq_core *core);

#endif
