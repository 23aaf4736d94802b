#include "conformance/client/recording.h"

#include "broker/base/property.h"

void mq_recording_init(struct mq_recording *recording, uint64_t run)
{
    *recording = (struct mq_recording){.stamper.run = run};
    mq_history_init(&recording->history);
    for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
        recording->conventions[protocol] = mq_usual_conventions(protocol);
    }
    MQ_PUSH(recording->wire) = (struct mq_wire_destination){0};
}

void mq_recording_set_tap(struct mq_recording *recording, struct mq_tap *tap)
{
    recording->tap = tap;
    tap->history = &recording->history;
    tap->run = recording->stamper.run;
}

void mq_recording_fini(struct mq_recording *recording)
{
    MQ_EACH(wire, recording->wire)
    {
        free(wire->name);
        free(wire->selector);
        free(wire->tag);
        for (size_t i = 0; i < MQ_COUNT(wire->remote); i++) {
            free(wire->remote[i]);
        }
    }
    MQ_MAP_EACH(struct mq_branch, branch, &recording->branches)
    {
        MQ_RELEASE(branch->parts);
    }
    MQ_MAP_EACH(struct mq_kept_session, kept, &recording->sessions)
    {
        mq_mqtt_session_fini(&kept->session);
    }
    mq_map_clear(&recording->sessions);
    mq_map_clear(&recording->branches);
    MQ_RELEASE(recording->wire);
    mq_history_fini(&recording->history);
    mq_stamper_fini(&recording->stamper);
    mq_buffer_fini(&recording->scratch);
    mq_buffer_fini(&recording->properties);
}

uint32_t mq_recording_add_destination(struct mq_recording *recording,
                                      struct mq_past_destination past,
                                      struct mq_wire_destination wire)
{
    MQ_PUSH(recording->wire) = wire;
    return MQ_RECORD(recording->history.destinations, past);
}

struct mq_address mq_recording_address(const struct mq_recording *recording, uint32_t destination,
                                       uint32_t connection, enum mq_protocol protocol)
{
    const struct mq_wire_destination *wire = &recording->wire.items[destination];
    if (wire->remote[protocol] && wire->owner != connection) {
        return (struct mq_address){MQ_ADDRESS_NONE, mq_slice_of(wire->remote[protocol])};
    }
    return (struct mq_address){recording->history.destinations.items[destination].kind,
                               mq_slice_of(wire->name)};
}

uint32_t mq_recording_as_text(struct mq_recording *recording, uint32_t properties)
{
    struct mq_slice rest = recording->history.properties.items[properties];
    struct mq_slice name;
    recording->properties.size = 0;
    for (struct mq_value value; mq_properties_next(&rest, &name, &value);) {
        char room[MQ_VALUE_TEXT_BYTES];
        mq_properties_add(&recording->properties, name,
                          mq_value_text(mq_value_to_text(value, room)));
    }
    return mq_history_intern(&recording->history, mq_buffer_slice(&recording->properties));
}

/* Absent for 0. The buffer must have room already, so that earlier slices stay where they are. */
static struct mq_slice spell(struct mq_buffer *scratch, uint64_t number)
{
    size_t start = scratch->size;
    mq_buffer_add_number(scratch, number);
    return (struct mq_slice){number ? scratch->data + start : NULL,
                             number ? scratch->size - start : 0};
}

struct mq_client_message mq_recording_compose(struct mq_recording *recording,
                                              const struct mq_past_send *send, size_t size_bytes,
                                              const struct mq_client_options *sender)
{
    enum mq_protocol protocol = sender->url->protocol;
    recording->sent_bytes += size_bytes;
    recording->largest_bytes = MQ_MAX(recording->largest_bytes, size_bytes);
    struct mq_slice properties = recording->history.properties.items[send->properties];
    const char *tag = recording->wire.items[send->destination].tag;
    if (tag) {
        recording->properties.size = 0;
        mq_buffer_add_slice(&recording->properties, properties);
        mq_properties_add(&recording->properties, MQ_SLICE(MQ_TAG_PROPERTY),
                          mq_value_text(mq_slice_of(tag)));
        properties = mq_buffer_slice(&recording->properties);
    }
    recording->scratch.size = 0;
    mq_buffer_extend(&recording->scratch, 64);
    recording->scratch.size = 0;
    struct mq_client_message message = {
        .destination =
            mq_recording_address(recording, send->destination, send->connection, protocol),
        .reply_to = mq_recording_address(recording, send->reply_to, send->connection, protocol),
        .properties = properties,
        .body = mq_stamp_body(&recording->stamper, (uint32_t)recording->history.sends.count,
                              size_bytes),
        .expires_ms = send->expires_ns == MQ_NEVER
                          ? 0
                          : (send->expires_ns + sender->env->wall_offset_ns + MQ_MS - 1) / MQ_MS,
        .delay_ms = (send->delay_ns + MQ_MS - 1) / MQ_MS,
        .priority = send->priority,
        .persistent = send->persistent,
        .number = send->message,
        .closes_group = send->closes_group,
    };
    message.correlation_id = spell(&recording->scratch, send->correlation);
    message.group = spell(&recording->scratch, send->group);
    return message;
}

uint32_t mq_recording_digest(struct mq_recording *recording, uint32_t send,
                             struct mq_client_message message)
{
    const struct mq_past_send *sent = &recording->history.sends.items[send];
    message.priority = message.hides.priority ? sent->priority : message.priority;
    message.persistent = message.hides.persistence ? sent->persistent : message.persistent;
    if (message.hides.properties) {
        recording->scratch.size = 0;
        message.properties = recording->history.properties.items[sent->properties];
        mq_buffer_add_number(&recording->scratch, sent->correlation);
        message.correlation_id =
            sent->correlation ? mq_buffer_slice(&recording->scratch) : MQ_SLICE("");
    }
    return mq_stamp_digest(&recording->stamper, &message, false);
}

uint32_t mq_recording_send_of(const struct mq_recording *recording, struct mq_part_of_call part)
{
    return part.send ? part.send : recording->history.deliveries.items[part.delivery].send;
}

void mq_recording_conclude(struct mq_recording *recording, struct mq_part_of_call part,
                           enum mq_outcome outcome, int64_t now_ns)
{
    struct mq_history *history = &recording->history;
    /* A failure may be of the client's own making, as a rollback is. */
    if (recording->tap && outcome == MQ_OK) {
        mq_tap_note_reading(recording->tap, mq_recording_send_of(recording, part));
    }
    if (part.send) {
        history->sends.items[part.send].outcome = (uint8_t)outcome;
        history->sends.items[part.send].answered_ns = now_ns;
    } else {
        history->deliveries.items[part.delivery].outcome = (uint8_t)outcome;
        history->deliveries.items[part.delivery].answered_ns = now_ns;
    }
}

void mq_recording_end_branch(struct mq_recording *recording, struct mq_branch *branch,
                             enum mq_outcome outcome, int64_t now_ns)
{
    recording->history.transactions.items[branch->transaction].outcome = outcome;
    MQ_EACH(part, branch->parts)
    {
        mq_recording_conclude(recording, *part, outcome, now_ns);
    }
    MQ_RELEASE(branch->parts);
    mq_map_delete(&recording->branches, &branch->in_map);
}
