#include "broker/core/session.h"

#include <inttypes.h>

#include "broker/core/abroad.h"
#include "broker/core/admission.h"
#include "broker/core/branch.h"
#include "broker/core/mailbox.h"
#include "broker/core/topic.h"

struct mq_client_id {
    struct mq_map_node in_map;
    struct mq_session *session;
};

void mq_session_init(struct mq_session *session, struct mq_core *core,
                     const struct mq_session_handler *handler, void *context)
{
    *session = (struct mq_session){
        .core = core, .handler = handler, .context = context, .number = ++core->sessions_made};
}

bool mq_session_open(struct mq_session *session, const struct mq_greeting *greeting,
                     struct mq_error *error)
{
    struct mq_core *core = session->core;
    if (MQ_MAX(greeting->name.size, greeting->client_id.size) > UINT16_MAX) {
        return MQ_REFUSE(error, CLIENT_ID, "a client id may have %d bytes", UINT16_MAX);
    }
    struct mq_session *older = mq_session_find(core, greeting->client_id);
    if (older && older->user == greeting->user &&
        (greeting->takeover == MQ_TAKEOVER_ALWAYS ||
         (greeting->takeover == MQ_TAKEOVER_SAME_NAME &&
          mq_slice_equal(mq_session_name(older), greeting->name)))) {
        older->handler->displaced(older->context);
    } else if (older) {
        return MQ_REFUSE(error, CLIENT_ID, "the client id '%.*s' is in use by another connection",
                         MQ_SHOW(greeting->client_id));
    }
    if (greeting->client_id.size) {
        session->client_id =
            mq_map_insert(&core->client_ids, greeting->client_id, sizeof *session->client_id);
        session->client_id->session = session;
    }
    session->user = greeting->user;
    session->name = greeting->name.size
                        ? mq_slice_copy(greeting->name)
                        : mq_format("ID:%" PRIu64 "-%" PRIu64, core->origin, session->number);
    mq_advisory_post(core, &session->notice,
                     &(struct mq_facts){.subject = MQ_ABOUT_CONNECTION,
                                        .id = mq_session_name(session),
                                        .client_id = greeting->client_id,
                                        .user = mq_user_name(greeting->user)});
    return true;
}

void mq_session_fini(struct mq_session *session, bool lost)
{
    MQ_MAP_EACH(struct mq_transaction, transaction, &session->transactions)
    {
        if (transaction->branch) {
            mq_branch_lose_part(transaction);
        } else {
            mq_transaction_roll_back(transaction);
        }
    }
    MQ_LIST_EACH(struct mq_consumer, consumer, &session->consumers, in_session)
    {
        mq_consumer_close(consumer, lost);
    }
    if (session->mailbox) {
        mq_mailbox_leave(session->mailbox);
    }
    MQ_LIST_EACH(struct mq_destination, temporary, &session->temporaries, link)
    {
        mq_destination_drop_temporary(session->core, temporary);
    }
    if (session->client_id) {
        mq_map_delete(&session->core->client_ids, &session->client_id->in_map);
        session->client_id = NULL;
    }
    mq_advisory_withdraw(session->core, &session->notice);
    free(session->name);
    session->name = NULL;
    mq_list_remove(&session->in_waiting);
}

struct mq_session *mq_session_find(const struct mq_core *core, struct mq_slice client_id)
{
    const struct mq_client_id *found =
        client_id.size ? mq_map_find(&core->client_ids, client_id) : NULL;
    return found ? found->session : NULL;
}

struct mq_slice mq_session_client_id(const struct mq_session *session)
{
    return session->client_id ? mq_map_key(&session->client_id->in_map) : (struct mq_slice){0};
}

bool mq_session_may_acknowledge(struct mq_session *session)
{
    const struct mq_mailbox *mailbox = session->mailbox;
    return session->acknowledger_count ||
           (mailbox && (mailbox->reliable_count || mailbox->outgoing.all.count));
}

bool mq_session_may_grow(const struct mq_session *session, struct mq_error *error)
{
    return mq_admission_may_overdraw(session->core) ||
           MQ_REFUSE(error, NO_ROOM, "the broker's memory is used up");
}

bool mq_session_delete_durable(struct mq_session *session, struct mq_slice name,
                               struct mq_error *error)
{
    struct mq_queue *subscription =
        mq_durable_find(session->core, mq_session_client_id(session), name);
    if (!subscription) {
        return MQ_REFUSE(error, BAD_DESTINATION,
                         "the durable subscription '%.*s' does not exist for this client id",
                         MQ_SHOW(name));
    }
    if (mq_claim_recall(subscription)) {
        return MQ_REFUSE(error, IN_USE, "the durable subscription '%.*s' is in use", MQ_SHOW(name));
    }
    if (!mq_durable_check_rights(subscription, session, error)) {
        return false;
    }
    mq_queue_destroy(subscription);
    session->position = session->core->changed_position;
    return true;
}

void mq_session_wait(struct mq_session *session, uint64_t position)
{
    struct mq_core *core = session->core;
    core->store->hasten(core->store, position);
    if (!session->in_waiting.list) {
        mq_list_append(&core->waiting_sessions, &session->in_waiting);
    }
}

void mq_session_advance(struct mq_session *session)
{
    session->handler->advanced(session->context);
    if (session->starting) {
        session->starting = false;
        mq_session_resume(session);
    }
}

void mq_session_resume(struct mq_session *session)
{
    if (session->mailbox) {
        mq_flights_repeat(session->mailbox);
    }
    for (struct mq_link *link; (link = mq_list_shift(&session->stalled));) {
        mq_consumer_wake(MQ_OWNER(link, struct mq_consumer, in_stalled));
    }
}

void mq_session_evict(struct mq_session *session, const char *reason)
{
    if (!session->evicted) {
        session->evicted = true;
        session->handler->evicted(session->context, reason);
    }
}
