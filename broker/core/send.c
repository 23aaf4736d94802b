#include "broker/core/send.h"

#include "broker/core/route.h"
#include "broker/core/schedule.h"
#include "broker/core/session.h"
#include "broker/core/transaction.h"

bool mq_send_check(const struct mq_user *user, struct mq_addresses addresses,
                   struct mq_error *error)
{
    const char *fault = mq_addresses_fault(addresses, false);
    return fault ? MQ_REFUSE(error, BAD_DESTINATION, "bad destination '%.*s': %s",
                             MQ_SHOW(addresses.rest.name), fault)
                 : mq_rights_check(user, MQ_RIGHT_WRITE, addresses, error);
}

static bool is_true(struct mq_value value)
{
    return value.type == MQ_TYPE_STRING ? mq_slice_equal_ignoring_case(value.text, "true")
                                        : value.type == MQ_TYPE_BOOLEAN && value.integer;
}

static bool read_requests(const struct mq_core *core, struct mq_draft *draft,
                          struct mq_error *error)
{
    bool scheduled = false;
    struct mq_slice rest = draft->parts[MQ_PART_PROPERTIES];
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&rest, &name, &value);) {
        scheduled |= mq_slice_starts(name, MQ_SLICE(MQ_SCHEDULE_PREFIX));
        draft->head.retain |= mq_slice_equal(name, MQ_SLICE("ActiveMQ.Retain")) && is_true(value);
    }
    return !scheduled || mq_schedule_read(core, draft, error);
}

static void publish(struct mq_session *session, const struct mq_send *send,
                    struct mq_routing *routing)
{
    struct mq_core *core = session->core;
    bool persistent = send->message->head.persistent;
    if (send->has_resend_id && mq_resend_knows(&core->resend, send->resend_id)) {
        /* The first copy may still be on its way to the disk. */
        session->position = core->changed_position;
        return;
    }
    if (send->has_resend_id) {
        mq_resend_remember(&core->resend, send->resend_id, persistent);
    }
    if (send->has_resend_id && persistent) {
        session->position = mq_core_change(core)->position;
    }
    struct mq_address address = mq_message_address(send->message, MQ_PART_DESTINATION);
    if (address.kind == MQ_ADDRESS_TOPIC &&
        mq_slice_equal(address.name, MQ_SLICE(MQ_SCHEDULER_TOPIC))) {
        mq_schedule_manage(core, send->message);
        routing->changed_store = true;
    } else {
        mq_route(core, send->message, routing);
    }
    if (routing->changed_store) {
        session->position = core->changed_position;
    }
}

void mq_send_together(struct mq_session *session, const struct mq_send *sends, size_t count)
{
    struct mq_core *core = session->core;
    struct mq_routing routing = {.publisher = session, .gathers_copies = true};
    for (size_t i = 0; i < count; i++) {
        publish(session, &sends[i], &routing);
    }
    /* Even a send that is not persistent must stay unseen while a crash could undo the rest. */
    for (size_t i = 0; i < count; i++) {
        sends[i].message->position = session->position;
    }
    for (size_t i = 0; i < routing.copies.count; i++) {
        routing.copies.items[i]->position = session->position;
        mq_message_unref(routing.copies.items[i], &core->budget);
    }
    MQ_RELEASE(routing.copies);
    if (count) {
        core->store->hasten(core->store, session->position);
    }
}

enum mq_admission mq_send(struct mq_session *session, struct mq_draft *draft,
                          struct mq_slice resend_id, struct mq_transaction *transaction,
                          struct mq_error *error)
{
    struct mq_core *core = session->core;
    struct mq_address address = mq_draft_address(draft, MQ_PART_DESTINATION);
    if (!mq_send_check(session->user, mq_addresses_of(address, draft->head.literal), error) ||
        !read_requests(core, draft, error)) {
        return MQ_REFUSED;
    }
    enum mq_admission admission = mq_admit(core, draft, error);
    if (admission == MQ_WAIT_FOR_MEMORY && mq_session_may_acknowledge(session)) {
        session->throttled = true;
        admission = mq_admission_has_leeway(core, draft) ? MQ_ADMITTED : MQ_REFUSED;
    }
    if (admission != MQ_ADMITTED) {
        return admission;
    }
    core->env->tally.messages++;
    struct mq_send send = {.message = mq_core_make_message(core, draft),
                           .has_resend_id = resend_id.size > 0};
    if (send.has_resend_id) {
        send.resend_id = mq_resend_id_of(address, resend_id);
    }
    if (transaction) {
        MQ_PUSH(transaction->sends) = send;
    } else {
        publish(session, &send, &(struct mq_routing){.publisher = session});
        mq_message_unref(send.message, &core->budget);
    }
    return MQ_ADMITTED;
}

bool mq_send_announce(struct mq_session *session, struct mq_slice producer_id,
                      struct mq_address address, struct mq_notice *notice, struct mq_error *error)
{
    struct mq_core *core = session->core;
    struct mq_addresses addresses = mq_addresses_of(address, false);
    if (!mq_send_check(session->user, addresses, error) || !mq_session_may_grow(session, error)) {
        return false;
    }
    for (struct mq_address one; mq_addresses_next(&addresses, &one);) {
        mq_destination_release(core, mq_destination_use(core, one));
    }
    mq_advisory_post(
        core, notice,
        &(struct mq_facts){.subject = MQ_ABOUT_PRODUCER, .id = producer_id, .address = address});
    return true;
}
