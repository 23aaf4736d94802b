/* session.h: one client's use of the core. A protocol adapter calls this, consumer.h, holding.h,
 * send.h, destination.h, transaction.h, branch.h and mailbox.h. */
#ifndef MQ_SESSION_H
#define MQ_SESSION_H

#include "broker/core/consumer.h"
#include "broker/core/rights.h"

/* No callback may free the session or one of its consumers. */
struct mq_session_handler {
    bool (*writable)(void *context); /* after false, call mq_session_resume when it is */
    void (*deliver)(void *context, const struct mq_delivery *delivery);
    void (*idle)(void *context, void *consumer_context); /* see mq_consumer_ask */
    void (*advanced)(void *context);                     /* see mq_session_wait */
    void (*evicted)(void *context, const char *reason);
    /* Its client has connected again. This one alone must end the session before it returns. */
    void (*displaced)(void *context);
};

struct mq_session {
    struct mq_core *core;
    const struct mq_session_handler *handler;
    void *context;
    uint64_t number;
    char *name; /* NULL unless it is open */
    const struct mq_user *user;
    struct mq_client_id *client_id;
    struct mq_mailbox *mailbox; /* see mailbox.h */
    struct mq_notice notice;
    /* All it has asked for so far is safe once the store reaches this, and not to be confirmed
     * before. */
    uint64_t position;
    uint64_t last_tag, consumers_made;
    struct mq_list consumers, temporaries;
    struct mq_list stalled; /* consumers that wait for mq_session_resume */
    size_t acknowledger_count;
    struct mq_map transactions;
    struct mq_link in_waiting;
    bool starting; /* a consumer waits for its start position */
    bool evicted;
    /* It sent past the memory limit, so its confirms should wait for room. The adapter clears it.
     */
    bool throttled;
};

/* Which session with the same client id a new one displaces, if their user is the same too. */
enum mq_takeover { MQ_TAKEOVER_NEVER, MQ_TAKEOVER_SAME_NAME, MQ_TAKEOVER_ALWAYS };

struct mq_greeting {
    const struct mq_user *user; /* from mq_log_in */
    struct mq_slice name;       /* of the connection, if the client names that */
    struct mq_slice client_id;  /* may be absent */
    enum mq_takeover takeover;
};

void mq_session_init(struct mq_session *session, struct mq_core *core,
                     const struct mq_session_handler *handler, void *context);

/* Comes before any other use. False if another session has that client id. */
bool mq_session_open(struct mq_session *session, const struct mq_greeting *greeting,
                     struct mq_error *error);

/* Rolls back, returns what was held, and removes temporary destinations. `lost`: see
 * mq_consumer_close. The session may then be opened again. */
void mq_session_fini(struct mq_session *session, bool lost);

/* The session that has that client id, or NULL. */
struct mq_session *mq_session_find(const struct mq_core *core, struct mq_slice client_id);
struct mq_slice mq_session_client_id(const struct mq_session *session);

static inline struct mq_slice mq_session_name(const struct mq_session *session)
{
    return mq_slice_of(session->name);
}

/* Acks are what makes room, so a stream that may bring them must never be left unread. */
bool mq_session_may_acknowledge(struct mq_session *session);

bool mq_session_delete_durable(struct mq_session *session, struct mq_slice name,
                               struct mq_error *error);

/* Hastens `position`, and has `advanced` called once, when the store next advances. */
void mq_session_wait(struct mq_session *session, uint64_t position);
void mq_session_resume(struct mq_session *session);

/* For the core. */
void mq_session_advance(struct mq_session *session);
void mq_session_evict(struct mq_session *session, const char *reason);
bool mq_session_may_grow(const struct mq_session *session, struct mq_error *error);

#endif
