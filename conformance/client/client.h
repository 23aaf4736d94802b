/* client.h: one connection to a broker, the same for every protocol. A protocol is a file that
 * fills in mq_client_calls with the help of dialect.h, and a row in the table of client.c.
 *
 * A call with a `token` above 0 is answered, unless the connection ends first. */
#ifndef MQ_CLIENT_CLIENT_H
#define MQ_CLIENT_CLIENT_H

#include "broker/base/address.h"
#include "broker/base/url.h"
#include "broker/wire/openwire_format.h"
#include "conformance/client/conventions.h"
#include "conformance/client/mqtt_session.h"
#include "conformance/client/tap.h"

/* What the broker did to end a connection. */
enum mq_parting { MQ_WENT_AWAY, MQ_FELL_SILENT, MQ_SAID_WHY };

struct mq_client_message {
    /* An address of no kind, as each has on arrival, is spelled as this protocol showed it. */
    struct mq_address destination, reply_to;
    struct mq_slice correlation_id, group;
    struct mq_slice properties; /* packed; on arrival, with whatever the broker added */
    struct mq_slice body;
    int priority;
    bool is_text, persistent;
    /* When sending. */
    int64_t expires_ms, delay_ms; /* 0 for none */
    uint32_t number;              /* the same for all attempts at one message */
    bool may_be_resent, closes_group;
    /* On arrival. */
    uint32_t redeliveries; /* 1 stands for any number where the protocol does not count */
    uint32_t subscription;
    struct mq_slice handle; /* names the delivery in an ack */
    /* What this protocol cannot show. The correlation id counts among the properties. */
    struct {
        bool priority, persistence, properties;
    } hides;
};

enum mq_client_acks { MQ_ACKS_NONE, MQ_ACKS_EACH, MQ_ACKS_CUMULATIVE };

struct mq_client_subscription {
    uint32_t id;
    struct mq_address destination;
    enum mq_client_acks acks;
    uint32_t prefetch;
    const char *selector, *durable_name; /* NULL for none */
    bool exclusive;
    uint8_t priority;
};

enum mq_client_verdict {
    MQ_CLIENT_ACCEPTS,
    MQ_CLIENT_REJECTS,
    MQ_CLIENT_REPLAYS, /* it keeps the message, and hands it to the application again */
};

struct mq_client_settlement {
    uint32_t subscription;
    struct mq_slice first, last; /* handles */
    uint32_t count;
    enum mq_client_verdict verdict;
};

enum mq_client_step {
    MQ_BEGIN,
    MQ_COMMIT,
    MQ_ROLL_BACK,
    /* XA. A branch is prepared or rolled back before the next begins. */
    MQ_BEGIN_BRANCH,
    MQ_PREPARE,
    MQ_COMMIT_BRANCH,
    MQ_RECOVER, /* names no transaction */
};

struct mq_client_answer {
    uint64_t token;
    bool read_only; /* to MQ_PREPARE: the branch is finished, and needs no commit */
    /* To MQ_RECOVER: the prepared branches that were begun under this identity. */
    const uint32_t *branches;
    size_t branch_count;
};

/* Any callback may free the client. */
struct mq_client_handler {
    void (*connected)(void *context, struct mq_slice server_name); /* without its version */
    void (*message)(void *context, const struct mq_client_message *message);
    void (*answered)(void *context, const struct mq_client_answer *answer);
    void (*drained)(void *context);
    void (*tick)(void *context); /* a few times in each heart-beat */
    /* The client is of no further use, and must be freed. `refused_token` is a call that certainly
     * had no effect, or 0. */
    void (*closed)(void *context, const char *reason, uint64_t refused_token,
                   enum mq_parting parting);
};

/* What an OpenWire client offers. */
struct mq_openwire_wishes {
    int64_t version;
    bool tight, cache, size_prefix, compress;
};

/* Those of the JMS client. */
#define MQ_OPENWIRE_USUAL_WISHES                                                                   \
    ((struct mq_openwire_wishes){MQ_OPENWIRE_VERSION_MAX, true, true, true, false})

struct mq_mqtt_wishes {
    enum { MQ_WISH_ANY_MQTT, MQ_WISH_MQTT_3_1_1, MQ_WISH_MQTT_5 } version;
    int64_t qos; /* of what is persistent, or acknowledged */
};

struct mq_client_options {
    struct mq_env *env;
    const struct mq_url *url; /* decides the protocol */
    /* The same on each connection of one client, and different for any other. */
    struct {
        uint64_t run;
        uint32_t number;
    } identity;
    const char *client_id;      /* NULL for none */
    int64_t heartbeat_ns;       /* in OpenWire, 0 for none */
    int64_t patience_ns;        /* for the greeting */
    unsigned silence_doublings; /* of how long it bears the broker's silence */
    struct mq_openwire_wishes openwire;
    const struct mq_conventions *conventions; /* may change when the broker has named itself */
    /* For MQTT, which settles these as it connects. */
    struct mq_mqtt_wishes mqtt;
    uint32_t prefetch; /* 0 for no limit */
    bool keeps_session;
    struct mq_mqtt_session *session;
    struct mq_tap *tap;  /* may be NULL */
    uint32_t client_row; /* by which that knows it */
    const struct mq_client_handler *handler;
    /* May be NULL. Takes the place of `closed` for a refusal that the connection can survive. */
    void (*refused)(void *context, const char *reason, uint64_t token);
    void *context;
};

struct mq_client {
    const struct mq_client_calls *calls;
    struct mq_client_options options;
    struct mq_stream *stream;
    bool hides_resends; /* nothing on this connection tells a resend from a new message */

    bool congested;    /* too much waits for credit; `drained` follows */
    int64_t linger_ns; /* how long the broker bears silence, where that is not for us to say */
    int64_t started_ns;

    uint32_t tap_line;
    bool has_tapped_login;

    /* See dialect.h. */
    size_t frame_start;
    uint64_t farewell_token;    /* of a call that the broker answers by closing */
    const char *hang_up_reason; /* given if the broker closes before it greets; may be NULL */
    const char *failure;
    struct mq_timer tick;
    int64_t sent_ns, received_ns;
    int64_t beat_ns, silence_max_ns;
    bool connected;
    bool reading, freed; /* a client that is freed while it reads lasts until the frame is done */
};

/* A `transaction` of 0 means none. */
struct mq_client_calls {
    bool is_typed; /* properties keep their types, and a selector never reads text as a number */
    mq_abilities lacks;
    bool confirms_only_persistent;
    bool stalls;             /* a full broker may hold a sender up without ever saying so */
    bool has_sessions;       /* see `keeps_session` */
    bool pings;              /* the broker has no heart-beat of its own, and answers ours */
    const char *subprotocol; /* in a WebSocket */
    bool replays; /* a reject is final, so redelivering before that is the client's job */

    void (*send)(struct mq_client *client, const struct mq_client_message *message,
                 uint32_t transaction, uint64_t token);
    void (*subscribe)(struct mq_client *client, const struct mq_client_subscription *subscription,
                      uint64_t token);
    /* A `durable_name` also deletes that subscription. */
    void (*unsubscribe)(struct mq_client *client, uint32_t id, const char *durable_name,
                        uint64_t token);
    /* Frees what is kept of a subscription that was refused, or whose end was answered. It must not
     * be named again. NULL if nothing is kept. */
    void (*forget)(struct mq_client *client, uint32_t id);
    void (*settle)(struct mq_client *client, const struct mq_client_settlement *settlement,
                   uint32_t transaction, uint64_t token);
    /* Whether the broker can be asked to answer that settlement. NULL if it always can. */
    bool (*confirms)(struct mq_client *client, const struct mq_client_settlement *settlement);
    /* NULL unless messages come only when asked for, one at a time. Asking twice is harmless. */
    void (*pull)(struct mq_client *client, uint32_t subscription);
    void (*transact)(struct mq_client *client, enum mq_client_step step, uint32_t transaction,
                     uint64_t token);
    /* Changes nothing. A `barrier` also asks the broker to finish what it is writing first. */
    void (*probe)(struct mq_client *client, bool barrier, uint64_t token);
    /* NULL if the protocol cannot, like `settle` and `transact`. */
    void (*delete_destination)(struct mq_client *client, struct mq_address address, uint64_t token);
    void (*disconnect)(struct mq_client *client, uint64_t token);

    /* For client.c. The protocol's state is `size_bytes` zeroed bytes that start with the client.
     */
    size_t size_bytes;
    void (*greet)(struct mq_client *client);
    /* Handles the first frame and takes it off `input`; false if it is not whole yet. The client
     * outlives this call even if a callback frees it. */
    bool (*read)(struct mq_client *client, struct mq_slice *input);
    void (*beat)(struct mq_client *client);
    void (*fini)(struct mq_client *client);
};

const struct mq_client_calls *mq_client_calls_of(enum mq_protocol protocol);

/* Ends in `connected` or in `closed`. */
struct mq_client *mq_client_new(const struct mq_client_options *options);

/* Resets the stream if it is open. */
void mq_client_free(struct mq_client *client);

#endif
