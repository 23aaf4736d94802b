#include "scenarios/engine/sender.h"

#include <math.h>

#include "broker/base/fields.h"
#include "broker/base/property.h"
#include "scenarios/engine/actor.h"
#include "scenarios/engine/places.h"

/* So that one sender that has much to catch up on does not keep the others waiting. */
enum { SENDS_PER_TURN = 1024 };

static struct mq_history *history_of(const struct mq_sender *sender)
{
    return mq_run_history(sender->role.actor->run);
}

static int64_t now_ns(const struct mq_sender *sender)
{
    return mq_run_now_ns(sender->role.actor->run);
}

static bool has_more(const struct mq_sender *sender)
{
    int64_t next_ns = isinf(sender->plan->rate) ? now_ns(sender) : sender->next_ns;
    return !sender->gave_up && sender->made_count < sender->plan->messages &&
           next_ns < sender->end_ns;
}

/* How many steady gaps lie before the next message. */
static int64_t gaps_before_next(const struct mq_sender *sender)
{
    const struct mq_send_plan *plan = sender->plan;
    return sender->made_count -
           (plan->arrivals == MQ_ARRIVALS_BURSTS ? sender->made_count % plan->burst : 0);
}

static void schedule_by_shape(struct mq_sender *sender)
{
    const struct mq_send_plan *plan = sender->plan;
    const struct mq_actor *actor = sender->role.actor;
    if (plan->arrivals == MQ_ARRIVALS_POISSON) {
        sender->next_number += mq_random_exponential(&sender->arrivals, plan->sharers);
    } else {
        uint32_t turn = (actor->recorder.client_row - actor->plan->rows.first) % plan->sharers;
        sender->next_number = (double)gaps_before_next(sender) * plan->sharers + turn;
    }
    double due_ns = mq_shape_time_of(plan->shape, sender->next_number);
    sender->next_ns = due_ns < 1e18 ? sender->began_ns + llround(due_ns) : MQ_NEVER;
}

static void schedule_next(struct mq_sender *sender)
{
    const struct mq_send_plan *plan = sender->plan;
    if (plan->shape) {
        schedule_by_shape(sender);
        return;
    }
    if (plan->arrivals == MQ_ARRIVALS_POISSON) {
        sender->next_ns += llround(mq_random_exponential(&sender->arrivals, 1e9 / plan->rate));
        return;
    }
    int64_t number = gaps_before_next(sender);
    sender->next_ns = sender->began_ns + llround(fmin((double)number * 1e9 / plan->rate, 1e18));
}

/* A value has a type only if that spells it the same, so it reads alike in every protocol. */
static struct mq_value value_of(const struct mq_node *node)
{
    struct mq_slice text = mq_slice_of(node->text);
    int64_t integer = strtoll(node->text, NULL, 10);
    double real = strtod(node->text, NULL);
    const struct mq_value guesses[] = {
        mq_value_boolean(text.size == 4),
        {integer == (int32_t)integer ? MQ_TYPE_INT : MQ_TYPE_LONG, .integer = integer},
        {MQ_TYPE_DOUBLE, .real = isfinite(real) ? real : 0},
    };
    for (size_t i = 0; i < MQ_COUNT(guesses) && !node->quoted; i++) {
        char room[MQ_VALUE_TEXT_BYTES];
        if (mq_slice_equal(mq_value_to_text(guesses[i], room), text)) {
            return guesses[i];
        }
    }
    return mq_value_text(text);
}

static uint32_t draw_properties(struct mq_sender *sender)
{
    if (sender->fixed_properties || (!sender->plan->properties.count && !sender->requester)) {
        return sender->fixed_properties;
    }
    struct mq_buffer *packed = &sender->role.actor->run->recording.properties;
    bool varies = false;
    packed->size = 0;
    MQ_EACH(property, sender->plan->properties)
    {
        size_t count = mq_node_count(property->values);
        const struct mq_node *value =
            mq_node_at(property->values, count > 1 ? mq_random_below(&sender->contents, count) : 0);
        mq_properties_add(packed, mq_slice_of(property->name), value_of(value));
        varies |= count > 1;
    }
    if (sender->requester) {
        mq_properties_add(packed, MQ_SLICE(MQ_REQUESTER_PROPERTY),
                          mq_value_text(mq_slice_of(sender->requester)));
    }
    uint32_t row = mq_history_intern(history_of(sender), mq_buffer_slice(packed));
    sender->fixed_properties = varies ? 0 : row;
    return row;
}

static void commit(struct mq_sender *sender)
{
    MQ_LAST(sender->unconfirmed).ends_transaction = true;
    mq_recorder_commit(&sender->role.actor->recorder, sender->transaction, &sender->role);
    sender->transaction = 0;
    sender->transaction_count = 0;
}

/* Makes an attempt to send; `send` has all that attempts at one message share. */
static uint32_t attempt(struct mq_sender *sender, struct mq_past_send send, uint32_t size_bytes)
{
    const struct mq_send_plan *plan = sender->plan;
    struct mq_actor *actor = sender->role.actor;
    uint32_t destination = mq_place_row(actor->run->scenario, actor->recorder.broker, plan->to);
    if (history_of(sender)->connections.items[send.connection].store != actor->recorder.store) {
        send.message = 0; /* another store knows nothing of the earlier attempts */
    }
    send.destination = destination;
    if (plan->transaction && !sender->transaction) {
        sender->transaction = mq_recorder_begin(&actor->recorder, false);
    }
    send.transaction = sender->transaction;
    send.reply_to = sender->reply_to;
    bool confirmed = plan->confirm || plan->transaction;
    uint32_t row = mq_recorder_send(&actor->recorder, send, size_bytes, confirmed,
                                    confirmed && plan->in_doubt == MQ_DOUBT_RESEND, &sender->role);
    if (history_of(sender)->sends.items[row].outcome != MQ_UNASKED) {
        MQ_PUSH(sender->unconfirmed) =
            (struct mq_unconfirmed){.send = row, .size_bytes = size_bytes};
    } else {
        mq_run_work_done(actor->run);
    }
    sender->transaction_count++;
    if (plan->delay_ns && !send.message) {
        actor->run->due_ns = MQ_MAX(actor->run->due_ns, now_ns(sender) + plan->delay_ns);
    }
    return row;
}

/* The size and the group of the next message. */
static struct mq_mark draw_mark(struct mq_sender *sender)
{
    const struct mq_send_plan *plan = sender->plan;
    struct mq_mark mark = {0};
    if (plan->shape && plan->shape->marks) {
        mark = mq_shape_mark_of(plan->shape, sender->next_number, &sender->sizes);
    }
    if (!mark.size_bytes) {
        mark.size_bytes = (uint32_t)mq_distribution_draw(&plan->size, &sender->sizes);
    }
    if (!plan->shape || !plan->shape->group_count) {
        mark.group = mq_groups_draw(&plan->groups, &sender->contents);
    }
    return mark;
}

static void send_new(struct mq_sender *sender)
{
    const struct mq_send_plan *plan = sender->plan;
    struct mq_past_send send = {
        .scheduled_ns = isinf(plan->rate) ? now_ns(sender) : sender->next_ns,
        .expires_ns = plan->expires_ns ? now_ns(sender) + plan->expires_ns : MQ_NEVER,
        .delay_ns = plan->delay_ns,
        .sequence = ++sender->role.actor->sequence,
        .persistent = plan->persistent,
    };
    send.priority =
        plan->priorities.items[mq_random_below(&sender->contents, plan->priorities.count)];
    struct mq_mark mark = draw_mark(sender);
    send.group = mark.group;
    send.closes_group = send.group && plan->close_groups > 0 &&
                        mq_random_unit(&sender->contents) < plan->close_groups;
    send.properties = draw_properties(sender);
    uint32_t row = attempt(sender, send, mark.size_bytes);
    if (sender->awaits_replies) {
        MQ_PUSH(sender->requests) = (struct mq_request){row, now_ns(sender) + plan->timeout_ns};
        sender->unanswered_count++;
    }
    sender->made_count++;
    schedule_next(sender);
    mq_run_progress(sender->role.actor->run, now_ns(sender));
}

/* All at once, and transactions with the same bounds as before, so that a broker which recognises
 * resends sees either all of one again or none of it. */
static void resend(struct mq_sender *sender)
{
    sender->must_resend = false;
    for (size_t count = sender->unconfirmed.count; count > 0; count--) {
        struct mq_unconfirmed old = sender->unconfirmed.items[0];
        MQ_SHIFT(sender->unconfirmed, 1);
        if (history_of(sender)->sends.items[old.send].outcome != MQ_OK) {
            attempt(sender, history_of(sender)->sends.items[old.send], old.size_bytes);
        }
        if (old.ends_transaction && sender->transaction) {
            commit(sender);
        }
    }
}

static void expire_requests(struct mq_sender *sender)
{
    while (sender->requests.count && sender->requests.items[0].deadline_ns <= now_ns(sender)) {
        if (sender->requests.items[0].deadline_ns) {
            history_of(sender)->clients.items[sender->role.actor->recorder.client_row].timeouts++;
            sender->unanswered_count--;
        }
        MQ_SHIFT(sender->requests, 1);
    }
    if (sender->requests.count) {
        mq_timer_start_by(&sender->wake, sender->requests.items[0].deadline_ns);
        mq_run_progress(sender->role.actor->run, sender->requests.items[0].deadline_ns);
    }
}

/* An open transaction may finish whatever the window, which could otherwise never empty. */
static bool has_room(struct mq_sender *sender)
{
    int64_t used = MQ_MAX((int64_t)sender->unconfirmed.count, sender->unanswered_count);
    return (used < sender->plan->window || sender->transaction) &&
           !sender->role.actor->recorder.client->congested &&
           mq_stream_writable(sender->role.actor->recorder.client->stream);
}

static void send_due(struct mq_sender *sender)
{
    if (sender->must_resend) {
        resend(sender);
    }
    for (int count = 0; has_more(sender) && has_room(sender); count++) {
        if (sender->next_ns > now_ns(sender) || count == SENDS_PER_TURN) {
            mq_timer_start_by(&sender->wake, sender->next_ns);
            mq_run_progress(sender->role.actor->run, sender->next_ns);
            return;
        }
        send_new(sender);
        if (sender->transaction && sender->transaction_count >= sender->plan->transaction) {
            commit(sender);
        }
    }
    if (!has_more(sender)) {
        mq_sender_wind_down(sender);
    }
}

static void on_wake(void *context)
{
    struct mq_sender *sender = context;
    expire_requests(sender);
    if (sender->began_ns != MQ_NEVER && mq_actor_may_work(sender->role.actor)) {
        send_due(sender);
        expire_requests(sender);
    }
}

static void on_answered(struct mq_role *role, const struct mq_call *call)
{
    struct mq_sender *sender = MQ_OWNER(role, struct mq_sender, role);
    (void)call;
    while (sender->unconfirmed.count &&
           history_of(sender)->sends.items[sender->unconfirmed.items[0].send].outcome == MQ_OK) {
        MQ_SHIFT(sender->unconfirmed, 1);
    }
    struct mq_run *run = role->actor->run;
    mq_run_work_done(run);
    /* The delay counts from when the broker got the message, which may have been just now. */
    run->due_ns = sender->plan->delay_ns
                      ? MQ_MAX(run->due_ns, now_ns(sender) + sender->plan->delay_ns)
                      : run->due_ns;
    if (sender->next_ns <= now_ns(sender) || !mq_timer_pending(&sender->wake) ||
        sender->awaits_replies) {
        mq_sender_wake(sender);
    }
}

void mq_sender_init(struct mq_sender *sender, struct mq_actor *actor,
                    const struct mq_send_plan *plan, bool awaits_replies)
{
    *sender = (struct mq_sender){
        .role = {actor, on_answered},
        .plan = plan,
        .awaits_replies = awaits_replies,
        .arrivals = mq_actor_random(actor, awaits_replies ? "request times" : "send times"),
        .contents = mq_actor_random(actor, awaits_replies ? "request contents" : "send contents"),
        .sizes = mq_actor_random(actor, awaits_replies ? "request sizes" : "send sizes"),
        .began_ns = MQ_NEVER,
        .end_ns = MQ_NEVER,
    };
    mq_timer_init(&sender->wake, &actor->recorder.env->process, on_wake, sender);
}

void mq_sender_fini(struct mq_sender *sender)
{
    mq_timer_stop(&sender->wake);
    MQ_RELEASE(sender->unconfirmed);
    MQ_RELEASE(sender->requests);
}

void mq_sender_begin(struct mq_sender *sender, int64_t at_ns)
{
    sender->began_ns = sender->next_ns = at_ns;
    sender->end_ns = sender->plan->for_ns == MQ_NEVER ? MQ_NEVER : at_ns + sender->plan->for_ns;
    schedule_next(sender);
    mq_sender_wake(sender);
}

void mq_sender_wake(struct mq_sender *sender)
{
    mq_timer_defer(&sender->wake);
}

void mq_sender_connection_lost(struct mq_sender *sender)
{
    sender->transaction = 0;
    sender->transaction_count = 0;
    sender->must_resend = true;
    if (sender->plan->in_doubt == MQ_DOUBT_GIVE_UP) {
        sender->unconfirmed.count = 0;
    }
}

static int compare_requests(const void *message, const void *request)
{
    return MQ_COMPARE(*(const uint32_t *)message, ((const struct mq_request *)request)->message);
}

void mq_sender_take_reply(struct mq_sender *sender, uint32_t request)
{
    struct mq_request *found =
        sender->requests.count ? bsearch(&request, sender->requests.items, sender->requests.count,
                                         sizeof *found, compare_requests)
                               : NULL;
    if (found && found->deadline_ns) {
        found->deadline_ns = 0;
        sender->unanswered_count--;
        mq_sender_wake(sender);
    }
}

void mq_sender_wind_down(struct mq_sender *sender)
{
    if (sender->transaction) {
        commit(sender);
    }
}

void mq_sender_give_up(struct mq_sender *sender)
{
    if (sender->transaction) {
        mq_recorder_roll_back(&sender->role.actor->recorder, sender->transaction);
        sender->transaction = 0;
    }
    sender->gave_up = true;
    sender->unconfirmed.count = 0;
}

bool mq_sender_done(const struct mq_sender *sender)
{
    return !has_more(sender) && !sender->unconfirmed.count && !sender->unanswered_count;
}
