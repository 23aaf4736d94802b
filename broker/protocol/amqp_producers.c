/* The links on which a peer sends. */
#include <inttypes.h>

#include "broker/protocol/amqp_peer.h"

enum { CREDIT_MAX = 1000, TAG_BYTES_MAX = 32, GUESSED_BYTES = 64 << 10, OVERHEAD_BYTES = 256 };

#define CREDIT_POLL_MIN_NS (2 * MQ_MS)
#define CREDIT_POLL_MAX_NS (250 * MQ_MS)

static size_t message_bytes_max(const struct mq_amqp_link *link)
{
    return (size_t)mq_amqp_core(link->peer)->settings->message_bytes_max;
}

/* As many messages like the link's recent ones as the node has room for twice over. */
static int affordable_credit(const struct mq_amqp_link *link)
{
    struct mq_draft probe = {0};
    struct mq_error ignored;
    mq_draft_set_address(&probe, MQ_PART_DESTINATION, mq_amqp_node(link));
    int credit = CREDIT_MAX;
    for (; credit && !link->is_coordinator; credit /= 2) {
        probe.parts[MQ_PART_BODY].size = (size_t)(2 * credit - 1) * link->typical_bytes;
        if (mq_admit(mq_amqp_core(link->peer), &probe, &ignored) == MQ_ADMITTED) {
            break;
        }
    }
    return credit;
}

void mq_amqp_give_credit(struct mq_amqp_link *link)
{
    struct mq_amqp_peer *peer = link->peer;
    int left = pn_link_credit(link->endpoint);
    if (!link->attached || left > CREDIT_MAX / 2 || left < -CREDIT_MAX) {
        return;
    }
    int credit = affordable_credit(link);
    mq_list_remove(&link->in_starved);
    if (credit && left <= credit / 2) {
        pn_link_flow(link->endpoint, credit - left);
    } else if (left <= 0) {
        peer->credit_poll_ns = peer->starved.first ? peer->credit_poll_ns : CREDIT_POLL_MIN_NS;
        mq_list_append(&peer->starved, &link->in_starved);
        mq_timer_start_by(&peer->credit_poll,
                          mq_env_now_ns(mq_amqp_core(peer)->env) + peer->credit_poll_ns);
    }
}

/* Less often the longer nothing frees up. */
void mq_amqp_poll_credit(void *context)
{
    struct mq_amqp_peer *peer = context;
    if (peer->connection.closing) {
        return;
    }
    MQ_LIST_EACH(struct mq_amqp_link, link, &peer->starved, in_starved)
    {
        if (affordable_credit(link)) {
            mq_amqp_give_credit(link);
            mq_timer_defer(&peer->end_of_turn);
        }
    }
    peer->credit_poll_ns = MQ_MIN(peer->credit_poll_ns * 9 / 8, CREDIT_POLL_MAX_NS);
    if (peer->starved.first) {
        mq_timer_start(&peer->credit_poll,
                       mq_env_now_ns(mq_amqp_core(peer)->env) + peer->credit_poll_ns);
    }
}

static bool announce(struct mq_amqp_link *link, struct mq_amqp_fault *fault)
{
    struct mq_session *session = &link->peer->connection.session;
    char *id = mq_format("%s:0:%" PRIu64, session->name, link->number);
    bool allowed = mq_send_announce(session, mq_slice_of(id), mq_amqp_node(link), &link->notice,
                                    &fault->error);
    free(id);
    return allowed;
}

bool mq_amqp_attach_producer(struct mq_amqp_link *link, const struct mq_amqp_value *target,
                             struct mq_amqp_fault *fault)
{
    struct mq_amqp_value fields[MQ_TERMINUS_FIELDS];
    mq_amqp_fields(target, fields, MQ_TERMINUS_FIELDS);
    link->is_coordinator = target->descriptor == MQ_AMQP_COORDINATOR;
    link->is_relay = !link->is_coordinator && !mq_amqp_text(&fields[MQ_TERMINUS_ADDRESS]).size &&
                     !mq_amqp_integer(&fields[MQ_TERMINUS_DYNAMIC]);
    if (link->is_coordinator) {
        pn_terminus_set_type(pn_link_target(link->endpoint), PN_COORDINATOR);
        mq_amqp_set_symbols(
            link->peer, pn_terminus_capabilities(pn_link_target(link->endpoint)),
            "amqp:local-transactions amqp:multi-txns-per-ssn amqp:multi-ssns-per-txn");
    } else if (!link->is_relay &&
               (!mq_amqp_find_node(link, fields, &fields[MQ_TARGET_CAPABILITIES], fault) ||
                !announce(link, fault))) {
        return false;
    }
    pn_link_set_max_message_size(link->endpoint, message_bytes_max(link));
    link->typical_bytes = MQ_MIN(GUESSED_BYTES, mq_amqp_core(link->peer)->budget.limit_bytes / 16);
    mq_amqp_give_credit(link);
    return true;
}

static void drop_partial(struct mq_amqp_link *link)
{
    link->peer->partial_bytes -= link->partial.size;
    mq_buffer_fini(&link->partial);
}

bool mq_amqp_check_transfer(const struct mq_amqp_link *link, const struct mq_amqp_frame *frame,
                            struct mq_amqp_fault *fault)
{
    if (pn_link_is_sender(link->endpoint)) {
        return MQ_AMQP_FAULT(fault, "not-allowed", "a transfer came from a link's receiver");
    }
    const struct mq_amqp_value *tag = &frame->fields[MQ_TRANSFER_TAG];
    return ((link->mid_message || frame->fields[MQ_TRANSFER_ID].type) &&
            tag->bytes.size <= TAG_BYTES_MAX) ||
           MQ_AMQP_FAULT(fault, "invalid-field",
                         "a message's first transfer needs an id, and a tag of up to %d bytes",
                         TAG_BYTES_MAX);
}

/* NULL if the message is in none, or in one that is not open. */
static struct mq_transaction *transaction_of(struct mq_amqp_link *link, struct mq_error *error)
{
    return link->is_transactional
               ? mq_transaction_find(&link->peer->connection.session,
                                     mq_buffer_slice(&link->transaction_id), error)
               : NULL;
}

/* A client that does not wait for the answers must not commit the rest without this one. */
static void doom(struct mq_amqp_link *link)
{
    struct mq_transaction *transaction = transaction_of(link, &(struct mq_error){0});
    if (transaction) {
        transaction->doomed = true;
    }
}

void mq_amqp_stop_producer(struct mq_amqp_link *link)
{
    if (link->partial.size || link->peer->stalled == link) {
        doom(link);
    }
    mq_advisory_withdraw(mq_amqp_core(link->peer), &link->notice);
    mq_list_remove(&link->in_starved);
    drop_partial(link);
}

/* True if the message has stalled, too. */
static bool publish(struct mq_amqp_link *link, struct mq_slice bytes, bool is_settled,
                    struct mq_amqp_fault *fault)
{
    struct mq_amqp_peer *peer = link->peer;
    struct mq_transaction *transaction = transaction_of(link, &fault->error);
    struct mq_draft draft;
    struct mq_slice resend_id;
    if (link->is_transactional && !transaction) {
        return false;
    }
    if (!mq_amqp_read_send(&peer->scratch->mapping, mq_amqp_core(peer), bytes, &draft, &resend_id,
                           &fault->error)) {
        fault->condition = fault->error.cause == MQ_CAUSE_OTHER ? "amqp:decode-error" : NULL;
        fault->ends_link = fault->error.cause == MQ_CAUSE_NOT_UNDERSTOOD; /* 3.2.10 */
        return false;
    }
    struct mq_address to =
        link->is_relay ? mq_draft_address(&draft, MQ_PART_DESTINATION) : mq_amqp_node(link);
    mq_draft_set_address(&draft, MQ_PART_DESTINATION, to);
    /* A settled reply that comes too late is dropped by the core, and costs no relay its link. */
    if (!to.kind || (mq_address_is_temporary(to) && !is_settled &&
                     !mq_destination_find(mq_amqp_core(peer), to))) {
        return MQ_AMQP_FAULT(fault, "not-found", "there is no node '%.*s' to send to",
                             MQ_SHOW(to.name));
    }
    enum mq_admission admission =
        mq_send(&peer->connection.session, &draft, resend_id, transaction, &fault->error);
    peer->connection.session.throttled = false; /* credit is withheld instead */
    if (admission != MQ_ADMITTED) {
        peer->stalled = mq_connection_stall(&peer->connection, admission) ? link : NULL;
        return peer->stalled;
    }
    if (link->is_relay) {
        mq_amqp_set_node(link, to);
    }
    link->typical_bytes = MQ_MAX(bytes.size + OVERHEAD_BYTES, link->typical_bytes / 8 * 7);
    return true;
}

/* `fault` is NULL if the message was taken. */
static void answer(struct mq_amqp_link *link, pn_delivery_t *delivery,
                   const struct mq_amqp_fault *fault)
{
    if (fault) {
        doom(link);
    }
    if (fault && (fault->ends_link || link->takes_no_rejects || pn_delivery_settled(delivery))) {
        mq_amqp_refuse_link(link, fault);
    }
    if (pn_delivery_settled(delivery)) {
        return;
    }
    link->peer->confirms = true;
    if (transaction_of(link, &(struct mq_error){0})) {
        mq_amqp_set_provisional(link, delivery, fault);
    } else if (fault) {
        mq_amqp_explain(pn_disposition_condition(pn_delivery_local(delivery)), fault);
        pn_delivery_update(delivery, PN_REJECTED);
    } else if (!pn_delivery_local_state(delivery)) {
        pn_delivery_update(delivery, PN_ACCEPTED);
    }
}

static void finish_message(struct mq_amqp_link *link, pn_delivery_t *delivery)
{
    drop_partial(link);
    link->is_transactional = link->has_foreign_format = link->is_resumed = false;
    pn_delivery_settle(delivery);
    mq_amqp_give_credit(link);
}

/* A bare settlement could pass for success. */
static void drop_message(struct mq_amqp_link *link, pn_delivery_t *delivery)
{
    pn_delivery_update(delivery, PN_REJECTED);
    finish_message(link, delivery);
    if (!link->attached) {
        pn_link_close(link->endpoint);
    }
}

void mq_amqp_take_message(struct mq_amqp_link *link, struct mq_slice payload)
{
    pn_delivery_t *delivery = pn_link_current(link->endpoint);
    struct mq_slice bytes = link->partial.size ? mq_buffer_slice(&link->partial) : payload;
    struct mq_amqp_fault fault;
    fault.condition = NULL;
    fault.ends_link = false;
    link->peer->stalled = NULL;
    if (!link->attached) { /* it was stolen while the message waited for room */
        drop_message(link, delivery);
        return;
    }
    bool taken = false;
    if (link->has_foreign_format) {
        (void)MQ_AMQP_FAULT(&fault, "not-implemented", "the only message-format is 0");
    } else if (link->is_coordinator) {
        taken = mq_amqp_coordinate(link, bytes, delivery, &fault);
    } else {
        taken = publish(link, bytes, pn_delivery_settled(delivery), &fault);
    }
    if (!link->peer->stalled) {
        answer(link, delivery, taken ? NULL : &fault);
        finish_message(link, delivery);
    }
}

/* Adds the frame to the message so far. */
static bool gather(struct mq_amqp_link *link, const struct mq_amqp_frame *frame,
                   struct mq_amqp_fault *fault)
{
    const struct mq_amqp_value *state = &frame->fields[MQ_TRANSFER_STATE];
    link->has_foreign_format |= frame->fields[MQ_TRANSFER_FORMAT].number != 0;
    if (state->descriptor == MQ_AMQP_TRANSACTIONAL_STATE && !link->is_coordinator) {
        struct mq_amqp_value id;
        mq_amqp_fields(state, &id, 1);
        link->is_transactional = true;
        link->transaction_id.size = 0;
        mq_buffer_add_slice(&link->transaction_id, id.bytes);
    }
    size_t most = message_bytes_max(link);
    if (pn_link_credit(link->endpoint) <= 0) {
        return MQ_AMQP_FAULT(fault, "link:transfer-limit-exceeded", "the link has no credit");
    }
    if (link->partial.size + frame->payload.size > most) {
        return MQ_AMQP_FAULT(fault, "link:message-size-exceeded",
                             "a message may have %zu bytes; see `max_message_size`", most);
    }
    if (link->mid_message || link->partial.size) {
        mq_buffer_add_slice(&link->partial, frame->payload);
        link->peer->partial_bytes += frame->payload.size;
    }
    return link->peer->partial_bytes <= 4 * most ||
           MQ_AMQP_FAULT(fault, "resource-limit-exceeded",
                         "a connection's unfinished messages may have %zu bytes", 4 * most);
}

bool mq_amqp_on_transfer(struct mq_amqp_link *link, const struct mq_amqp_frame *frame,
                         struct mq_amqp_fault *fault)
{
    pn_delivery_t *delivery = pn_link_current(link->endpoint);
    if (!delivery) {
        return MQ_AMQP_FAULT(fault, "invalid-field", "a transfer repeats a delivery-id");
    }
    link->mid_message = pn_delivery_partial(delivery);
    /* We remember no delivery from an earlier attachment, so one that resumes is ignored (2.7.5).
     */
    link->is_resumed |= frame->fields[MQ_TRANSFER_RESUME].number != 0;
    bool is_void = link->is_resumed || pn_delivery_aborted(delivery);
    if (link->attached && !is_void && !gather(link, frame, fault)) {
        doom(link);
        mq_amqp_explain(pn_disposition_condition(pn_delivery_local(delivery)), fault);
        mq_amqp_refuse_link(link, fault);
    }
    if (link->mid_message) {
        return true;
    }
    if (link->attached && !is_void) {
        mq_amqp_take_message(link, frame->payload);
    } else {
        drop_message(link, delivery);
    }
    return true;
}
