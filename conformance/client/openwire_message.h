/* openwire_message.h: a client's messages, addresses and handles, to and from OpenWire's. */
#ifndef MQ_CLIENT_OPENWIRE_MESSAGE_H
#define MQ_CLIENT_OPENWIRE_MESSAGE_H

#include "broker/wire/openwire_content.h"
#include "conformance/client/client.h"

struct mq_openwire_place {
    struct mq_openwire_destination destination;
    struct mq_buffer name;
};

/* What one message borrows from, until the next. Zeroed is ready. */
struct mq_openwire_scratch {
    struct mq_openwire_message message;
    struct mq_openwire_message_id id;
    struct mq_openwire_place to, reply_to;
    struct mq_buffer packed, properties, body, deflated, handle;
};

void mq_openwire_scratch_fini(struct mq_openwire_scratch *rooms);

/* NULL for an address without a name. A temporary queue of ours is named after `connection`. */
const struct mq_openwire_destination *mq_openwire_place(struct mq_openwire_place *room,
                                                        struct mq_address address,
                                                        struct mq_slice connection);

/* A BytesMessage or TextMessage that lacks only its timestamp and its transaction. */
struct mq_openwire_message *mq_openwire_compose(struct mq_openwire_scratch *rooms,
                                                const struct mq_client_message *message,
                                                const struct mq_openwire_id *producer,
                                                enum mq_openwire_text_form form, bool compress);

/* Fills in all of an arrival but its subscription. */
bool mq_openwire_take(struct mq_openwire_scratch *rooms,
                      const struct mq_openwire_message_dispatch *dispatch,
                      struct mq_client_message *message, struct mq_error *error);

struct mq_openwire_handle {
    struct mq_openwire_message_id id;
    struct mq_openwire_id producer;
};

/* The id behind a handle that mq_openwire_take made. It borrows from both arguments. */
const struct mq_openwire_message_id *mq_openwire_handle_read(struct mq_slice handle,
                                                             struct mq_openwire_handle *room);

#endif
