/* destination.h: which queues and topics exist.
 *
 * One appears on first use, and is forgotten when it has long been unused. A declared one stays
 * until it is removed, across restarts too. A temporary one lasts as long as its owner. */
#ifndef MQ_CORE_DESTINATION_H
#define MQ_CORE_DESTINATION_H

#include "broker/core/advisory.h"

struct mq_session;

struct mq_destination {
    struct mq_map_node in_map;
    enum mq_address_kind kind;
    size_t users;
    struct mq_link link; /* among the idle, or its owner's temporaries */
    struct mq_session *owner;
    bool declared;
    struct mq_record *record; /* unless it is the settings that declare it */
    struct mq_notice notice;
    struct mq_queue *queue;  /* which comes and goes */
    struct mq_totals totals; /* the queue has them while there is one */
};

static inline struct mq_address mq_destination_address(const struct mq_destination *destination)
{
    return (struct mq_address){destination->kind, mq_map_key(&destination->in_map)};
}

/* NULL if it does not exist. */
struct mq_destination *mq_destination_find(const struct mq_core *core, struct mq_address address);

/* Makes it exist until the release. NULL, which may be released too, for a temporary destination
 * that does not exist, and for a topic that is a pattern or an advisory. */
struct mq_destination *mq_destination_use(struct mq_core *core, struct mq_address address);
void mq_destination_release(struct mq_core *core, struct mq_destination *destination);

/* For a queue named Consumer.NAME.VirtualTopic.X, the topics that it gets a copy of; X may be a
 * pattern. Absent for any other. */
struct mq_slice mq_destination_virtual_topic(struct mq_slice queue_name);

/* Declares a named destination, or makes a temporary one for the session. It may exist already. */
bool mq_destination_create(struct mq_session *session, struct mq_address address,
                           struct mq_error *error);

/* Discards its messages. Refused while it has consumers. */
bool mq_destination_remove(struct mq_session *session, struct mq_address address,
                           struct mq_error *error);

/* False, with the error, if that would be refused for being in use. */
bool mq_destination_check_unused(const struct mq_destination *destination,
                                 const struct mq_session *session, struct mq_error *error);

/* Says whether another broker has that temporary destination. If so it exists here too, with no
 * owner and no queue. */
void mq_destination_mirror(struct mq_core *core, struct mq_address address, bool exists);

/* For the core. */
void mq_destination_declare(struct mq_session *session, struct mq_address address);
void mq_destination_drop_temporary(struct mq_core *core, struct mq_destination *destination);
void mq_destinations_configure(struct mq_core *core);
bool mq_destination_restore(struct mq_core *core, struct mq_record *record,
                            struct mq_slice payload);
void mq_destinations_free(struct mq_core *core);

#endif
