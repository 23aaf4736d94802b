#include "conformance/client/openwire_message.h"

/* A handle is this, then the producer's connection, then the id's text. */
struct handle_head {
    int64_t session, value, producer_sequence, broker_sequence;
    uint32_t connection_bytes;
    uint16_t has_producer, has_text;
};

static const uint8_t types[] = {[MQ_ADDRESS_QUEUE] = MQ_OPENWIRE_QUEUE,
                                [MQ_ADDRESS_TOPIC] = MQ_OPENWIRE_TOPIC,
                                [MQ_ADDRESS_TEMPORARY] = MQ_OPENWIRE_TEMPORARY_QUEUE,
                                [MQ_ADDRESS_TEMPORARY_TOPIC] = MQ_OPENWIRE_TEMPORARY_TOPIC};

void mq_openwire_scratch_fini(struct mq_openwire_scratch *rooms)
{
    struct mq_buffer *buffers[] = {&rooms->to.name,    &rooms->reply_to.name, &rooms->packed,
                                   &rooms->properties, &rooms->body,          &rooms->deflated,
                                   &rooms->handle};
    for (size_t i = 0; i < MQ_COUNT(buffers); i++) {
        mq_buffer_fini(buffers[i]);
    }
}

const struct mq_openwire_destination *mq_openwire_place(struct mq_openwire_place *room,
                                                        struct mq_address address,
                                                        struct mq_slice connection)
{
    bool is_our_temporary = mq_address_is_temporary(address);
    address = address.kind ? address : mq_address_parse(address.name, MQ_ADDRESS_TEMPORARY);
    room->destination = (struct mq_openwire_destination){types[address.kind], address.name};
    if (is_our_temporary) {
        room->name.size = 0;
        mq_buffer_add_slice(&room->name, connection);
        mq_buffer_add_byte(&room->name, ':');
        mq_buffer_add_slice(&room->name, address.name);
        room->destination.name = mq_buffer_slice(&room->name);
    }
    return address.name.size ? &room->destination : NULL;
}

struct mq_openwire_message *mq_openwire_compose(struct mq_openwire_scratch *rooms,
                                                const struct mq_client_message *message,
                                                const struct mq_openwire_id *producer,
                                                enum mq_openwire_text_form form, bool compress)
{
    struct mq_slice properties = message->properties;
    if (message->delay_ms) {
        rooms->packed.size = 0;
        mq_buffer_add_slice(&rooms->packed, properties);
        mq_properties_add(&rooms->packed, MQ_SLICE("AMQ_SCHEDULED_DELAY"),
                          mq_value_long(message->delay_ms));
        properties = mq_buffer_slice(&rooms->packed);
    }
    rooms->id = (struct mq_openwire_message_id){
        .type = MQ_OPENWIRE_MESSAGE_ID, .producer = producer, .producer_sequence = message->number};
    rooms->message = (struct mq_openwire_message){
        .producer = producer,
        .id = &rooms->id,
        .destination = mq_openwire_place(&rooms->to, message->destination, producer->connection),
        .reply_to = mq_openwire_place(&rooms->reply_to, message->reply_to, producer->connection),
        .group = message->group,
        .group_sequence = message->closes_group ? -1 : 0,
        .correlation_id = message->correlation_id,
        .properties = mq_openwire_properties_write(properties, form, &rooms->properties),
        .expiration_ms = message->expires_ms,
        .priority = (int8_t)message->priority,
        .persistent = message->persistent,
    };
    mq_openwire_body_write(&rooms->message, message->is_text ? MQ_BODY_TEXT : MQ_BODY_BYTES,
                           message->body, form, &rooms->body);
    if (compress) {
        mq_openwire_body_deflate(&rooms->message, &rooms->deflated);
    }
    return &rooms->message;
}

static struct mq_slice write_handle(const struct mq_openwire_message_id *id, struct mq_buffer *room)
{
    struct mq_openwire_id producer = id->producer ? *id->producer : (struct mq_openwire_id){0};
    struct handle_head head = {producer.session,
                               producer.value,
                               id->producer_sequence,
                               id->broker_sequence,
                               (uint32_t)producer.connection.size,
                               id->producer != NULL,
                               id->text.data != NULL};
    room->size = 0;
    mq_buffer_add(room, &head, sizeof head);
    mq_buffer_add_slice(room, producer.connection);
    if (id->text.data) {
        mq_buffer_add_slice(room, id->text);
    }
    return mq_buffer_slice(room);
}

const struct mq_openwire_message_id *mq_openwire_handle_read(struct mq_slice handle,
                                                             struct mq_openwire_handle *room)
{
    struct handle_head head;
    memcpy(&head, handle.data, sizeof head);
    struct mq_slice connection = {handle.data + sizeof head, head.connection_bytes};
    struct mq_slice text = mq_slice_from(handle, sizeof head + connection.size);
    room->producer =
        (struct mq_openwire_id){MQ_OPENWIRE_PRODUCER_ID, connection, head.session, head.value};
    room->id = (struct mq_openwire_message_id){
        MQ_OPENWIRE_MESSAGE_ID, head.has_text ? text : (struct mq_slice){0},
        head.has_producer ? &room->producer : NULL, head.producer_sequence, head.broker_sequence};
    return &room->id;
}

/* With the prefix of its kind, which mq_openwire_place reads back. */
static struct mq_slice show(const struct mq_openwire_destination *destination,
                            struct mq_buffer *room)
{
    room->size = 0;
    for (int kind = MQ_ADDRESS_QUEUE; destination && kind < MQ_ADDRESS_KINDS; kind++) {
        if (types[kind] == destination->type) {
            mq_buffer_add_text(room, mq_address_prefix(kind));
            mq_buffer_add_slice(room, destination->name);
        }
    }
    return mq_buffer_slice(room);
}

bool mq_openwire_take(struct mq_openwire_scratch *rooms,
                      const struct mq_openwire_message_dispatch *dispatch,
                      struct mq_client_message *message, struct mq_error *error)
{
    const struct mq_openwire_message *wire = dispatch->message;
    enum mq_body_kind kind;
    struct mq_slice body;
    rooms->packed.size = 0;
    if (!wire || !wire->id) {
        return MQ_FAIL(error, "it is empty, or has no id");
    }
    if (!mq_openwire_properties_read(wire->properties, INT32_MAX, &rooms->packed, error) ||
        !mq_openwire_body_read(wire, INT32_MAX, &rooms->body, &kind, &body, error)) {
        return false;
    }
    *message = (struct mq_client_message){
        .reply_to = {MQ_ADDRESS_NONE, show(wire->reply_to, &rooms->reply_to.name)},
        .correlation_id = wire->correlation_id,
        .properties = mq_buffer_slice(&rooms->packed),
        .body = body,
        .is_text = kind == MQ_BODY_TEXT,
        .priority = (uint8_t)wire->priority,
        .persistent = wire->persistent,
        .redeliveries = (uint32_t)MQ_MAX(dispatch->redeliveries, 0),
        .handle = write_handle(wire->id, &rooms->handle),
    };
    return true;
}
