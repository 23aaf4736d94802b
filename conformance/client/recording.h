/* recording.h: what all the connections of a run share, and the way from its rows to the wire. */
#ifndef MQ_CLIENT_RECORDING_H
#define MQ_CLIENT_RECORDING_H

#include "conformance/client/client.h"
#include "conformance/client/stamp.h"
#include "conformance/history/history.h"

/* A send or an ack that shares the outcome of a call. */
struct mq_part_of_call {
    uint32_t send, delivery; /* one of the two */
};

/* An XA branch that was sent for preparing, and whose end has not been confirmed. This is the
 * transaction manager's log, so it outlives the connection. */
struct mq_branch {
    struct mq_map_node in_map;
    uint32_t transaction, identity, store;
    MQ_ARRAY(struct mq_part_of_call) parts;
};

struct mq_kept_session {
    struct mq_map_node in_map; /* by identity and store */
    struct mq_mqtt_session session;
};

struct mq_recording {
    struct mq_history history;
    struct mq_stamper stamper;
    struct mq_tap *tap; /* may be NULL */
    MQ_ARRAY(struct mq_wire_destination {
        char *name;     /* what the broker knows it by, or for a temporary queue its owner */
        char *selector; /* that picks this run's messages out of a shared queue, or NULL */
        char *tag;      /* the value of MQ_TAG_PROPERTY on what is sent here, or NULL */
        uint32_t owner; /* the connection that made a temporary queue */
        char *remote[MQ_PROTOCOL_COUNT]; /* how others address that, once one has seen it */
    }) wire;                             /* by row of destinations */
    struct mq_map branches;              /* by transaction, oldest first */
    struct mq_map sessions;
    struct mq_conventions conventions[MQ_PROTOCOL_COUNT];
    uint32_t identity_count;
    size_t sent_bytes, largest_bytes; /* of the bodies so far */
    struct mq_buffer scratch, properties;
    int64_t activity_ns; /* when a message last arrived anywhere, or a connection ended */
};

void mq_recording_init(struct mq_recording *recording, uint64_t run);
void mq_recording_fini(struct mq_recording *recording);

/* The send that a part is, or that it delivered. */
uint32_t mq_recording_send_of(const struct mq_recording *recording, struct mq_part_of_call part);

/* Before the first connection. */
void mq_recording_set_tap(struct mq_recording *recording, struct mq_tap *tap);

/* Takes over both arguments' strings. */
uint32_t mq_recording_add_destination(struct mq_recording *recording,
                                      struct mq_past_destination past,
                                      struct mq_wire_destination wire);

/* As that connection must spell it. */
struct mq_address mq_recording_address(const struct mq_recording *recording, uint32_t destination,
                                       uint32_t connection, enum mq_protocol protocol);

/* The row of the same properties as a protocol without types carries them. */
uint32_t mq_recording_as_text(struct mq_recording *recording, uint32_t properties);

/* The message for what will be the next row of sends. It is valid until the next call. */
struct mq_client_message mq_recording_compose(struct mq_recording *recording,
                                              const struct mq_past_send *send, size_t size_bytes,
                                              const struct mq_client_options *sender);

/* Of a message that has arrived. What its protocol cannot show is taken to be as it was sent. */
uint32_t mq_recording_digest(struct mq_recording *recording, uint32_t send,
                             struct mq_client_message message);

void mq_recording_conclude(struct mq_recording *recording, struct mq_part_of_call part,
                           enum mq_outcome outcome, int64_t now_ns);

/* Gives the outcome to the transaction and its parts, and frees the branch. */
void mq_recording_end_branch(struct mq_recording *recording, struct mq_branch *branch,
                             enum mq_outcome outcome, int64_t now_ns);

#endif
