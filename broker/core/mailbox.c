/* A mailbox's record never changes, since its id is the holder id of its messages and of its parts.
 * One of those is its state, followed by the image of its will. */
#include "broker/core/mailbox.h"

#include "broker/core/filter.h"
#include "broker/core/route.h"

static void review(void *context);

static struct mq_mailbox *make(struct mq_core *core, struct mq_slice client_id,
                               struct mq_slice user)
{
    struct mq_mailbox *mailbox = mq_map_insert(&core->mailboxes, client_id, sizeof *mailbox);
    mailbox->queue = mq_queue_new(core, MQ_QUEUE_MAILBOX, MQ_SLICE(""));
    mailbox->queue->mailbox = mailbox;
    mailbox->user = mq_slice_copy(user.size ? user : MQ_SLICE(""));
    mq_timer_init(&mailbox->timer, &core->env->process, review, mailbox);
    core->budget.used_bytes += (int64_t)(sizeof *mailbox + client_id.size);
    return mailbox;
}

void mq_mailbox_cancel_will(struct mq_mailbox *mailbox)
{
    if (mailbox->will) {
        mq_message_unref(mailbox->will, &mailbox->queue->core->budget);
        mailbox->will = NULL;
    }
}

/* Leaves its queue. */
static void forget(struct mq_mailbox *mailbox)
{
    struct mq_core *core = mailbox->queue->core;
    mq_mailbox_cancel_will(mailbox);
    mq_timer_stop(&mailbox->timer);
    MQ_RELEASE(mailbox->incoming.all);
    MQ_RELEASE(mailbox->outgoing.all);
    free(mailbox->user);
    core->budget.used_bytes -= (int64_t)(sizeof *mailbox + mq_map_key(&mailbox->in_map).size);
    mq_map_delete(&core->mailboxes, &mailbox->in_map);
}

static void store_identity(struct mq_mailbox *mailbox, bool durable)
{
    struct mq_buffer payload = {0};
    mq_properties_add_text(&payload, "client", mq_map_key(&mailbox->in_map));
    mq_properties_add_text(&payload, "user", mq_slice_of(mailbox->user));
    mq_properties_add(&payload, MQ_SLICE("durable"), mq_value_boolean(durable));
    mailbox->record =
        mq_core_put(mailbox->queue->core, MQ_RECORD_MAILBOX, mq_buffer_slice(&payload), 0);
    mailbox->queue->record = durable ? mailbox->record : NULL;
    mq_buffer_fini(&payload);
}

static void store_state(struct mq_mailbox *mailbox)
{
    struct mq_core *core = mailbox->queue->core;
    if (!mailbox->record) {
        return;
    }
    struct mq_buffer payload = {0};
    mq_buffer_add_slice(&payload, MQ_KEY(mailbox->state));
    if (mailbox->will) {
        mq_buffer_add_slice(&payload, mq_message_image(mailbox->will));
    }
    mq_core_release(core, mailbox->state_record);
    mailbox->state_record =
        mq_core_put(core, MQ_RECORD_MAILBOX_STATE, mq_buffer_slice(&payload), mailbox->record->id);
    mq_buffer_fini(&payload);
}

static void publish_will(struct mq_mailbox *mailbox)
{
    struct mq_core *core = mailbox->queue->core;
    if (!mailbox->will) {
        return;
    }
    struct mq_draft draft = mq_message_draft(mailbox->will);
    if (draft.head.expires_ms) {
        draft.head.expires_ms =
            MQ_MIN(draft.head.expires_ms + mq_env_wall_ns(core->env) / MQ_MS, MQ_TIME_MS_MAX);
    }
    struct mq_message *message = mq_core_make_message(core, &draft);
    mq_mailbox_cancel_will(mailbox);
    mq_route(core, message, &(struct mq_routing){0});
    mq_message_unref(message, &core->budget);
}

void mq_mailbox_end(struct mq_mailbox *mailbox)
{
    struct mq_queue *queue = mailbox->queue;
    mq_flights_abandon(mailbox, true);
    MQ_MAP_EACH(struct mq_filter, filter, &mailbox->filters)
    {
        mq_filter_remove(mailbox, filter);
    }
    publish_will(mailbox);
    mq_core_release(queue->core, mailbox->state_record);
    queue->record = mailbox->record;
    forget(mailbox);
    mq_queue_destroy(queue);
}

/* Does what is due while the client is away. After a crash, its absence counts from the start. */
static void review(void *context)
{
    struct mq_mailbox *mailbox = context;
    struct mq_mailbox_state *state = &mailbox->state;
    struct mq_env *env = mailbox->queue->core->env;
    bool changed = !state->left_wall_ns;
    if (changed) {
        state->left_wall_ns = mq_env_wall_ns(env);
        mq_flights_abandon(mailbox, false);
    }
    int64_t away_ns = MQ_MAX(mq_env_wall_ns(env) - state->left_wall_ns, 0);
    if (away_ns >= state->lifetime_ns) {
        mq_mailbox_end(mailbox);
        return;
    }
    if (mailbox->will && away_ns >= state->will_delay_ns) {
        publish_will(mailbox);
        changed = true;
    }
    if (changed) {
        store_state(mailbox);
    }
    int64_t next_ns = MQ_MIN(state->lifetime_ns, mailbox->will ? state->will_delay_ns : MQ_NEVER);
    mq_timer_start(&mailbox->timer,
                   next_ns == MQ_NEVER ? MQ_NEVER : mq_env_now_ns(env) + (next_ns - away_ns));
}

static bool check(struct mq_session *session, const struct mq_mailbox *old, struct mq_error *error)
{
    if (old && !mq_slice_equal(mq_slice_of(old->user), mq_user_name(session->user))) {
        return MQ_REFUSE(error, CLIENT_ID, "the client id '%.*s' belongs to another user",
                         MQ_SHOW(mq_session_client_id(session)));
    }

    /* One that exists is let in, since it may be what empties a full broker. */
    return old || mq_session_may_grow(session, error);
}

bool mq_mailbox_open(struct mq_session *session, const struct mq_mailbox_terms *terms,
                     bool *resumed, struct mq_error *error)
{
    struct mq_core *core = session->core;
    struct mq_slice client_id = mq_session_client_id(session);
    struct mq_mailbox *mailbox = mq_map_find(&core->mailboxes, client_id);
    if (!check(session, mailbox, error)) {
        return false;
    }
    if (mailbox) {
        review(mailbox); /* its timer may be due in this very turn */
        mailbox = mq_map_find(&core->mailboxes, client_id);
    }
    *resumed = mailbox && !terms->fresh;
    if (mailbox && terms->fresh) {
        mq_mailbox_end(mailbox);
    }
    if (!*resumed) {
        mailbox = make(core, client_id, mq_user_name(session->user));
    }
    if (!*resumed && (terms->lifetime_ns || terms->will)) {
        store_identity(mailbox, terms->lifetime_ns);
    }
    mq_timer_stop(&mailbox->timer);
    mq_mailbox_cancel_will(mailbox);
    mailbox->will = terms->will ? mq_message_new(terms->will, &core->budget) : NULL;
    mailbox->state = (struct mq_mailbox_state){terms->lifetime_ns, terms->will_delay_ns, 0};
    mailbox->window = terms->window;
    mailbox->session = session;
    mailbox->queue->subscriber = mailbox->queue->record ? NULL : session;
    session->mailbox = mailbox;
    store_state(mailbox);
    mq_filters_resume(mailbox);
    /* Even that there is no mailbox may be news that a crash could undo. */
    session->position = core->changed_position;
    return true;
}

void mq_mailbox_leave(struct mq_mailbox *mailbox)
{
    struct mq_core *core = mailbox->queue->core;
    bool stored = mailbox->record;
    MQ_MAP_EACH(struct mq_filter, filter, &mailbox->filters)
    {
        filter->consumer = NULL;
    }
    mailbox->session->mailbox = NULL;
    mailbox->session = mailbox->queue->subscriber = NULL;
    mailbox->consumer = NULL;
    mailbox->sent_count = 0;
    review(mailbox);
    if (stored) { /* or a crash would bring back a will that was cancelled */
        core->store->hasten(core->store, core->changed_position);
    }
}

struct mq_record *mq_mailbox_put(struct mq_mailbox *mailbox, enum mq_record_kind kind,
                                 struct mq_slice payload)
{
    struct mq_core *core = mailbox->queue->core;
    if (!mailbox->queue->record) {
        return NULL;
    }
    mailbox->session->position = core->store->position;
    return mq_core_put(core, kind, payload, mailbox->record->id);
}

void mq_mailbox_release(struct mq_mailbox *mailbox, struct mq_record *record)
{
    mq_core_release(mailbox->queue->core, record);
    if (record && mailbox->session) {
        mailbox->session->position = mailbox->queue->core->changed_position;
    }
}

static bool restore_identity(struct mq_core *core, struct mq_record *record,
                             struct mq_slice payload)
{
    struct mq_slice client_id = mq_properties_text(payload, "client");
    if (!client_id.size || mq_map_find(&core->mailboxes, client_id)) {
        return false;
    }
    struct mq_mailbox *mailbox = make(core, client_id, mq_properties_text(payload, "user"));
    mailbox->record = record;
    mailbox->queue->record = mq_properties_integer(payload, "durable") ? record : NULL;
    /* For a salvaged store that has lost the state. */
    mailbox->state.lifetime_ns = mailbox->queue->record ? MQ_NEVER : 0;
    mq_core_note_restored(core, record, mailbox->queue);
    return true;
}

static bool is_sound(const struct mq_mailbox_state *state)
{
    return (state->lifetime_ns == MQ_NEVER || mq_is_time_ms(state->lifetime_ns / MQ_MS)) &&
           mq_is_time_ms(state->will_delay_ns / MQ_MS) &&
           mq_is_time_ms(state->left_wall_ns / MQ_MS);
}

static bool restore_state(struct mq_mailbox *mailbox, struct mq_record *record,
                          struct mq_slice payload)
{
    if (mailbox->state_record || payload.size < sizeof mailbox->state) {
        return false;
    }
    struct mq_slice image = mq_slice_from(payload, sizeof mailbox->state);
    memcpy(&mailbox->state, payload.data, sizeof mailbox->state);
    mailbox->state_record = record;
    mailbox->will = mq_message_from_image(image, &mailbox->queue->core->budget);
    return is_sound(&mailbox->state) && (mailbox->will || !image.size);
}

bool mq_mailbox_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload)
{
    if (record->kind == MQ_RECORD_MAILBOX) {
        return restore_identity(core, record, payload);
    }
    struct mq_queue *queue = mq_core_restored(core, record->holders[0].id, MQ_RECORD_MAILBOX);
    if (!queue) {
        return false;
    }
    return record->kind == MQ_RECORD_FILTER   ? mq_filter_restore(queue->mailbox, record, payload)
           : record->kind == MQ_RECORD_FLIGHT ? mq_flight_restore(queue->mailbox, record, payload)
                                              : restore_state(queue->mailbox, record, payload);
}

void mq_mailboxes_start(struct mq_core *core)
{
    mq_pager_thaw_claimed(core, &core->restored_flights);
    MQ_MAP_EACH(struct mq_mailbox, mailbox, &core->mailboxes)
    {
        mq_flights_claim(mailbox->queue);
        mailbox->has_strays = mailbox->queue->backlog.count;
        mq_timer_defer(&mailbox->timer);
    }
    MQ_MAP_EACH(struct mq_share, share, &core->shares)
    {
        mq_flights_claim(share->queue);
        mq_share_end_if_unused(share);
    }
    mq_map_clear(&core->restored_flights);
}

void mq_mailboxes_free(struct mq_core *core)
{
    MQ_MAP_EACH(struct mq_mailbox, mailbox, &core->mailboxes)
    {
        struct mq_queue *queue = mailbox->queue;
        mq_filters_free(mailbox);
        forget(mailbox);
        mq_queue_free(queue);
    }
    mq_shares_free(core);
    mq_map_clear(&core->restored_flights);
}
