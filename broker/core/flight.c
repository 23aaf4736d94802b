/* A flight's record is written once. That the client has the message shows in its being gone. */
#include "broker/core/flight.h"

#include "broker/core/filter.h"
#include "broker/core/holding.h"

struct place {
    uint64_t record_id; /* 0 if the message is not stored */
    uint64_t holder;
};

/* Stored as it stands. */
struct image {
    struct place place;
    uint16_t number;
    uint8_t incoming, exactly_once, flagged, unused[3];
};

struct claim {
    struct mq_map_node in_map; /* by place */
    struct mq_mailbox *mailbox;
    size_t index;
};

static struct place place_of(const struct mq_entry *entry)
{
    return entry && entry->stored ? (struct place){entry->message->record->id, entry->holder}
                                  : (struct place){0};
}

static bool is_known_free(const struct mq_flights *flights, uint32_t number)
{
    return number > flights->last_number && number < flights->free_end;
}

/* Numbers mostly rise, so the gap behind one serves for many. */
static void note_number(struct mq_flights *flights, uint32_t number)
{
    if (!is_known_free(flights, number)) {
        flights->free_end = UINT16_MAX + 1;
        MQ_EACH(flight, flights->all)
        {
            if (flight->number > number) {
                flights->free_end = MQ_MIN(flights->free_end, flight->number);
            }
        }
    }
    flights->last_number = number;
}

size_t mq_flights_count_on(const struct mq_mailbox *mailbox, const struct mq_queue *queue)
{
    size_t count = 0;
    MQ_EACH(flight, mailbox->outgoing.all)
    {
        count += flight->entry && mq_entry_queue(flight->entry) == queue;
    }
    return count;
}

/* Answers mostly come in order, so the search is short. */
struct mq_flight *mq_flight_find(const struct mq_flights *flights, uint16_t number)
{
    if (is_known_free(flights, number)) {
        return NULL;
    }
    MQ_EACH(flight, flights->all)
    {
        if (flight->number == number) {
            return flight;
        }
    }
    return NULL;
}

static const struct mq_flight *begin(struct mq_mailbox *mailbox, struct mq_flights *flights,
                                     struct mq_flight flight)
{
    struct image image = {.place = place_of(flight.entry),
                          .number = flight.number,
                          .incoming = flights == &mailbox->incoming,
                          .exactly_once = flight.exactly_once,
                          .flagged = flight.flagged};
    flight.record = mq_mailbox_put(mailbox, MQ_RECORD_FLIGHT, MQ_KEY(image));
    MQ_PUSH(flights->all) = flight;
    return &MQ_LAST(flights->all);
}

void mq_flight_begin_incoming(struct mq_mailbox *mailbox, uint16_t number)
{
    note_number(&mailbox->incoming, number);
    begin(mailbox, &mailbox->incoming, (struct mq_flight){.number = number});
}

static uint16_t next_number(struct mq_flights *flights)
{
    for (bool is_free = false; !is_free;) {
        uint16_t number = (uint16_t)(flights->last_number % UINT16_MAX + 1);
        is_free = !mq_flight_find(flights, number);
        note_number(flights, number);
    }
    return (uint16_t)flights->last_number;
}

static void hold(struct mq_entry *entry)
{
    struct mq_queue *queue = mq_entry_queue(entry);
    mq_entry_drop_tickets(entry, &queue->core->alarms);
    entry->state = MQ_ENTRY_HELD;
    entry->deliveries += entry->deliveries < UINT16_MAX;
    if (queue->share) {
        queue->share->flight_count++;
    }
}

const struct mq_flight *mq_flight_begin_outgoing(struct mq_mailbox *mailbox,
                                                 const struct mq_delivery *delivery,
                                                 bool exactly_once, bool flagged)
{
    hold(delivery->entry);
    mailbox->sent_count++;
    return begin(mailbox, &mailbox->outgoing,
                 (struct mq_flight){.entry = delivery->entry,
                                    .number = next_number(&mailbox->outgoing),
                                    .exactly_once = exactly_once,
                                    .flagged = flagged});
}

static void let_go(struct mq_mailbox *mailbox, struct mq_flight *flight, enum mq_outcome outcome)
{
    if (!flight->entry) {
        return;
    }
    struct mq_share *share = mq_entry_queue(flight->entry)->share;
    if (flight->entry->stored && mailbox->session) {
        mailbox->session->position = mailbox->queue->core->store->position;
    }
    mq_holding_decide(flight->entry, outcome, MQ_SLICE(""));
    flight->entry = NULL;
    if (share && (--share->flight_count == 0 || outcome != MQ_CONSUMED)) {
        mq_share_end_if_unused(share);
    }
}

void mq_flight_hand_over(struct mq_mailbox *mailbox, struct mq_flight *flight)
{
    let_go(mailbox, flight, MQ_CONSUMED);
}

void mq_flight_end(struct mq_mailbox *mailbox, struct mq_flights *flights, struct mq_flight *flight)
{
    size_t index = (size_t)(flight - flights->all.items);
    let_go(mailbox, flight, MQ_CONSUMED);
    mq_mailbox_release(mailbox, flight->record);
    memmove(flights->all.items + 1, flights->all.items, index * sizeof *flight);
    MQ_SHIFT(flights->all, 1);
    mailbox->sent_count -= flights == &mailbox->outgoing && index < mailbox->sent_count;
}

void mq_flights_repeat(struct mq_mailbox *mailbox)
{
    struct mq_session *session = mailbox->session;
    while (mailbox->sent_count < MQ_MIN(mailbox->outgoing.all.count, mailbox->window) &&
           session->handler->writable(session->context)) {
        struct mq_flight *flight = &mailbox->outgoing.all.items[mailbox->sent_count++];
        struct mq_delivery delivery = {.flight = flight, .redelivered = true};
        if (flight->entry) {
            const struct mq_share *share = mq_entry_queue(flight->entry)->share;
            delivery.message = flight->entry->message;
            delivery.consumer_context =
                share ? mq_map_find(&mailbox->filters, mq_map_key(&share->in_map)) : NULL;
        }
        session->handler->deliver(session->context, &delivery);
    }
}

void mq_flights_abandon(struct mq_mailbox *mailbox, bool for_good)
{
    struct mq_flights *outgoing = &mailbox->outgoing;
    for (size_t i = 0; i < outgoing->all.count;) {
        struct mq_flight *flight = &outgoing->all.items[i];
        bool returns =
            flight->entry && !flight->exactly_once && mq_entry_queue(flight->entry)->share;
        if (returns) {
            let_go(mailbox, flight, MQ_SEEN);
        }
        if (returns || for_good) {
            mq_flight_end(mailbox, outgoing, flight);
        } else {
            i++;
        }
    }
    while (for_good && mailbox->incoming.all.count) {
        mq_flight_end(mailbox, &mailbox->incoming, mailbox->incoming.all.items);
    }
}

bool mq_flight_restore(struct mq_mailbox *mailbox, struct mq_record *record,
                       struct mq_slice payload)
{
    struct image image;
    if (payload.size != sizeof image) {
        return false;
    }
    memcpy(&image, payload.data, sizeof image);
    struct mq_flights *flights = image.incoming ? &mailbox->incoming : &mailbox->outgoing;
    if (mq_flight_find(flights, image.number) || (image.incoming && image.place.record_id)) {
        return false;
    }
    if (image.place.record_id) {
        struct claim *claim = mq_map_obtain(&mailbox->queue->core->restored_flights,
                                            MQ_KEY(image.place), sizeof *claim);
        claim->mailbox = mailbox;
        claim->index = flights->all.count;
    }
    note_number(flights, image.number);
    MQ_PUSH(flights->all) =
        (struct mq_flight){NULL, record, image.number, image.exactly_once, image.flagged};
    return true;
}

static void claim_entry(void *claims, struct mq_entry *entry)
{
    struct place place = place_of(entry);
    const struct claim *claim = mq_map_find(claims, MQ_KEY(place));
    const struct mq_queue *queue = mq_entry_queue(entry);
    /* Another's mailbox could end under the flight. */
    if (claim && (queue->share || queue == claim->mailbox->queue)) {
        hold(entry);
        claim->mailbox->outgoing.all.items[claim->index].entry = entry;
    }
}

void mq_flights_claim(struct mq_queue *queue)
{
    if (queue->core->restored_flights.head) {
        mq_backlog_each(&queue->backlog, claim_entry, &queue->core->restored_flights);
    }
}
