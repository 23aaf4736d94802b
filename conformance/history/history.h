/* history.h: what the clients did and saw, which is all that a checker may know.
 *
 * Each table is in the order of time, and a row is named by its index. Row 0 of every table is a
 * blank that stands for "none". A call's start is stamped before its bytes leave, and its outcome
 * after they arrive, so the broker acted somewhere in between. */
#ifndef MQ_HISTORY_HISTORY_H
#define MQ_HISTORY_HISTORY_H

#include "broker/base/address.h"
#include "broker/base/array.h"
#include "broker/base/loop.h"
#include "broker/base/map.h"
#include "conformance/history/names.h"

enum mq_outcome {
    MQ_UNKNOWN, /* no answer yet, or ever */
    MQ_OK,
    MQ_FAILED,  /* refused or rolled back: it certainly had no effect */
    MQ_UNASKED, /* no answer was asked for */
};

struct mq_past_client {
    char *name;        /* shop.2 */
    uint32_t team;     /* the client that is first of its kind: shop.1 */
    uint32_t timeouts; /* of its requests */
};

struct mq_past_destination {
    char *name; /* queue/orders */
    enum mq_address_kind kind;
    uint32_t broker;      /* any of those that share it */
    uint32_t dead_letter; /* a destination; 0 if we cannot look there */
    uint32_t copied_from; /* the virtual topic that fills this queue, or 0 */
};

struct mq_past_connection {
    uint32_t client, broker;
    uint32_t store; /* the broker whose store that one uses: itself, or the one it stands by for */
    int64_t opened_ns;
    int64_t closed_ns;   /* as the client saw it; MQ_NEVER if it lasted */
    int64_t answered_ns; /* start of the latest request that was answered: it lived until then */
};

struct mq_past_subscription {
    uint32_t connection, destination;
    uint32_t durable; /* the first subscription with the same durable name, or 0 */
    uint32_t prefetch;
    const char *selector; /* NULL if none; must outlive the history */
    uint8_t priority;
    bool typed; /* its selector never reads text as a number or a boolean */
    bool exclusive;
    bool immediate;   /* the broker forgets a message as it sends it */
    bool sweeps;      /* the harness looking for what was left */
    bool idle_at_end; /* it was connected, and had nothing to do, when the drain finished */
    int64_t started_ns;
    /* MQ_NEVER unless they happened. */
    int64_t confirmed_ns, leave_started_ns, leave_confirmed_ns;
};

/* One attempt to send. A message is named by its first attempt. */
struct mq_past_send {
    int64_t scheduled_ns, started_ns;
    int64_t answered_ns; /* of this or its transaction, if the outcome is MQ_OK or MQ_FAILED */
    int64_t expires_ns;  /* MQ_NEVER if it does not */
    int64_t delay_ns;
    uint32_t message;
    uint32_t origin;   /* the message that this one forwards or answers at any remove, or itself */
    uint32_t sequence; /* among its client's messages, from 1 */
    uint32_t connection, destination, transaction;
    uint32_t reply_to;    /* a destination */
    uint32_t correlation; /* the request whose id it carries */
    uint32_t group;       /* from 1 */
    uint32_t properties;
    uint32_t digest; /* of the body and all else that must arrive unchanged */
    uint8_t priority, outcome;
    bool persistent, closes_group;
    bool unrecognisable; /* nothing on the wire links it to other attempts at its message */
};

enum mq_settlement { MQ_KEPT, MQ_ACKED, MQ_REJECTED };

struct mq_past_delivery {
    int64_t received_ns; /* by the client's library */
    int64_t floor_ns;    /* the broker wrote it after this */
    int64_t handed_ns;   /* to the application; MQ_NEVER if it never was */
    int64_t settled_ns;  /* start of the ack or reject, or of the first that was rolled back */
    int64_t answered_ns; /* of the last such call, or its transaction */
    uint32_t subscription;
    uint32_t send; /* 0 if it is nothing that was sent in this run */
    uint32_t digest;
    uint32_t transaction;
    uint8_t settlement, outcome;
    bool redelivered;
    bool replayed; /* by the client's library, which had kept it after a reject */
};

struct mq_past_transaction {
    uint32_t connection;
    enum mq_outcome outcome;
    int64_t commit_ns; /* MQ_NEVER if no commit was tried */
    bool recovered;    /* an XA branch that a later connection found prepared */
};

/* A span in which a broker was, or may have been, stopped or replaced by a standby. */
struct mq_past_outage {
    uint32_t broker; /* whose store it is */
    int64_t started_ns, ended_ns;
};

/* Messages follow demand from one broker to another, which share their destinations. */
struct mq_past_link {
    uint32_t from, to;
    bool duplex;
};

/* What the target claims beyond the standard. */
struct mq_claims {
    int64_t resend_window_ns; /* within this and the next, a resend is stored once; 0: no claim */
    int64_t resend_window_count;
    int64_t clock_error_ns; /* how far its idea of an expiry or a delay may be off */
    int64_t spread_ns;      /* for demand to cross a network that nothing disrupts */
    bool keeps_rejected;    /* a rejected message is redelivered or dead-lettered, never dropped */
    /* An exclusive consumer of higher priority takes over only once the owner holds nothing. */
    bool takes_over_in_turn;
};

struct mq_history {
    MQ_ARRAY(struct mq_past_client) clients;
    MQ_ARRAY(struct mq_past_destination) destinations;
    MQ_ARRAY(struct mq_past_connection) connections;
    MQ_ARRAY(struct mq_past_subscription) subscriptions;
    MQ_TABLE(struct mq_past_send) sends;
    MQ_TABLE(struct mq_past_delivery) deliveries;
    MQ_TABLE(struct mq_past_transaction) transactions;
    MQ_ARRAY(struct mq_past_outage) outages;
    MQ_ARRAY(struct mq_past_link) links;
    MQ_ARRAY(struct mq_past_outage) disruptions; /* a broker's links may not work; in any order */
    MQ_ARRAY(struct mq_slice)
    properties; /* distinct sets, packed; and the texts of a loaded history */
    struct mq_map property_rows;
    struct mq_names send_names; /* if the history came from a file */

    struct mq_claims claims;
    int64_t zero_ns;     /* the scenario's 0s */
    int64_t work_end_ns; /* of the last piece of work */
    int64_t drained_ns;  /* the clients had gone quiet; MQ_NEVER if they never did */
    int64_t ended_ns;
    bool swept; /* every queue was then emptied, so what was not seen is not there */
};

void mq_history_init(struct mq_history *history);
void mq_history_fini(struct mq_history *history);

/* Adds a row and yields its index. */
#define MQ_RECORD(table, row) (MQ_PUSH(table) = (row), (uint32_t)((table).count - 1))

/* Visits every row but the blank. */
#define MQ_EACH_ROW(row, table)                                                                    \
    for (uint32_t row = 1; (row) < (table).count; (row)++, MQ_STEP(table))

/* The row of a set of packed properties, which is added if it is new. */
uint32_t mq_history_intern(struct mq_history *history, struct mq_slice properties);

/* Differs whenever anything that a client did or saw differs, by as little as a nanosecond. */
uint64_t mq_history_hash(const struct mq_history *history);

static inline const struct mq_past_connection *
mq_history_connection_of(const struct mq_history *history, uint32_t subscription)
{
    return &history->connections.items[history->subscriptions.items[subscription].connection];
}

static inline uint32_t mq_history_sender_of(const struct mq_history *history, uint32_t send)
{
    return history->connections.items[history->sends.items[send].connection].client;
}

#endif
