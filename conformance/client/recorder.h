/* recorder.h: a connection whose every call and observation goes into the history. Callers speak
 * in rows of that history, and the recorder makes the messages. */
#ifndef MQ_CLIENT_RECORDER_H
#define MQ_CLIENT_RECORDER_H

#include "conformance/client/recording.h"

enum mq_call_kind {
    MQ_CALL_SEND,
    MQ_CALL_SETTLE,
    MQ_CALL_COMMIT,
    MQ_CALL_PREPARE,
    MQ_CALL_COMMIT_BRANCH,
    MQ_CALL_RECOVER,
    MQ_CALL_DELETE,
    MQ_CALL_SUBSCRIBE,
    MQ_CALL_LEAVE,
    MQ_CALL_PROBE,
    MQ_CALL_DISCONNECT
};

struct mq_call {
    enum mq_call_kind kind;
    uint32_t row; /* of the send, transaction, subscription or destination */
    int64_t started_ns;
    void *owner; /* the caller's, handed back */
    /* The sends and deliveries that share this call's outcome, in `parts`. */
    uint32_t part_count;
    bool done;
};

/* `answered` and `closed` may close the recorder. */
struct mq_recorder_handler {
    void (*connected)(void *context, struct mq_slice server_name);
    void (*delivered)(void *context, uint32_t delivery, const struct mq_client_message *message);
    void (*answered)(void *context, const struct mq_call *call);
    void (*drained)(void *context); /* may be NULL */
    /* The recorder is closed by then. `refused` is the call that the broker turned down, or NULL.
     */
    void (*closed)(void *context, const char *reason, const struct mq_call *refused,
                   enum mq_parting parting);
};

struct mq_recorder {
    struct mq_recording *recording;
    struct mq_env *env;
    const struct mq_recorder_handler *handler;
    void *context;
    uint32_t client_row, broker, store;
    uint32_t identity;        /* given at the first connection, unless it takes over another's */
    struct mq_client *client; /* NULL while closed */
    uint32_t connection;      /* 0 until connected */

    MQ_ARRAY(struct mq_pending_call {
        struct mq_call call;
        size_t first_part; /* counting those that have left `parts` */
    }) calls;
    uint64_t first_token; /* of calls.items[0] */
    MQ_ARRAY(struct mq_part_of_call) parts;
    size_t parts_gone;
    MQ_ARRAY(struct mq_open_transaction {
        uint32_t row;
        struct mq_part_of_call part;
    }) uncommitted;
    int64_t linger_ns; /* of its latest connection */
    bool wants_probes; /* it owns something, so proof that it is alive has value */

    bool unproven; /* something has arrived since its last request */
};

/* Set the first five fields, and zero the rest, before the first use. `options` needs no handler
 * and no identity. Once connected, it finishes the branches that its identity left in doubt.
 * Branches and sessions belong to the store, whichever broker serves it. */
void mq_recorder_connect(struct mq_recorder *recorder, uint32_t broker, uint32_t store,
                         struct mq_client_options options);

/* Resets the connection, if there is one. Calls without an answer stay unknown. */
void mq_recorder_close(struct mq_recorder *recorder);

/* The rest need a connection. The recorder fills in what it knows of each row: times, connection,
 * outcome, digest, and for a first attempt `message`. A send or a settlement whose confirmation the
 * protocol cannot ask for goes as MQ_UNASKED. */
uint32_t mq_recorder_send(struct mq_recorder *recorder, struct mq_past_send send, size_t size_bytes,
                          bool confirmed, bool recognisable, void *owner);
uint32_t mq_recorder_subscribe(struct mq_recorder *recorder,
                               struct mq_past_subscription subscription, enum mq_client_acks acks,
                               const char *durable_name, void *owner);
void mq_recorder_leave(struct mq_recorder *recorder, uint32_t subscription,
                       const char *deleted_name, void *owner);

struct mq_settle {
    const uint32_t *deliveries; /* all that the call covers */
    size_t count;
    struct mq_slice first_handle, last_handle;
    enum mq_client_verdict verdict;
    uint32_t transaction;
    bool confirmed;
};

void mq_recorder_settle(struct mq_recorder *recorder, const struct mq_settle *settle, void *owner);

/* Rejects a delivery without giving it up, and returns the row of its next one. */
uint32_t mq_recorder_replay(struct mq_recorder *recorder, uint32_t delivery,
                            struct mq_slice handle);

uint32_t mq_recorder_begin(struct mq_recorder *recorder, bool as_branch);

/* For a branch. The commit follows by itself. */
void mq_recorder_prepare(struct mq_recorder *recorder, uint32_t transaction);
void mq_recorder_commit(struct mq_recorder *recorder, uint32_t transaction, void *owner);
void mq_recorder_roll_back(struct mq_recorder *recorder, uint32_t transaction);

/* Whether a call that was started by that time has yet to be answered. */
bool mq_recorder_awaits(const struct mq_recorder *recorder, int64_t started_by_ns);

/* Whether a call other than a probe has yet to be answered. */
bool mq_recorder_awaits_outcome(const struct mq_recorder *recorder);
void mq_recorder_probe(struct mq_recorder *recorder, bool barrier, void *owner);

/* Asks for the next message, where the protocol does not push them. */
void mq_recorder_pull(struct mq_recorder *recorder, uint32_t subscription);
void mq_recorder_delete(struct mq_recorder *recorder, uint32_t destination);
void mq_recorder_disconnect(struct mq_recorder *recorder, void *owner);

#endif
