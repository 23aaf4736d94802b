#include "broker/core/consumer.h"

#include <inttypes.h>

#include "broker/core/abroad.h"
#include "broker/core/dispatch.h"
#include "broker/core/holding.h"
#include "broker/core/kept.h"
#include "broker/core/mailbox.h"
#include "broker/core/topic.h"
#include "broker/selector/selector.h"

static bool check_address(const struct mq_session *session, const struct mq_subscribe *request,
                          struct mq_address address, struct mq_error *error)
{
    if (request->durable_name.size && (address.kind != MQ_ADDRESS_TOPIC || !session->client_id)) {
        return MQ_REFUSE(error, BAD_DESTINATION,
                         "a durable subscription needs a topic, and a client id on the connection");
    }
    if (request->browses && mq_address_is_topic(address)) {
        return MQ_REFUSE(error, BAD_DESTINATION, "only a queue can be browsed");
    }
    if (!mq_address_is_temporary(address)) {
        return true;
    }
    const struct mq_destination *temporary = mq_destination_find(session->core, address);
    return (temporary && temporary->owner == session) ||
           MQ_REFUSE(error, BAD_DESTINATION,
                     "only the connection that made a temporary destination may consume from it");
}

bool mq_consumer_check(const struct mq_session *session, struct mq_addresses addresses,
                       struct mq_error *error)
{
    const char *fault = mq_addresses_fault(addresses, true);
    return fault ? MQ_REFUSE(error, BAD_DESTINATION, "bad destination '%.*s': %s",
                             MQ_SHOW(addresses.rest.name), fault)
                 : mq_rights_check(session->user, MQ_RIGHT_READ, addresses, error);
}

static void count_match(void *count, void *queue)
{
    (void)queue;
    ++*(int64_t *)count;
}

/* Each queue that a pattern matches compiles the selector for itself. */
static bool check_selector_fits(struct mq_core *core, const struct mq_subscribe *request,
                                struct mq_error *error)
{
    int64_t count = 0;
    struct mq_addresses addresses = mq_addresses_of(request->address, request->literal);
    for (struct mq_address address; mq_addresses_next(&addresses, &address);) {
        if (address.kind == MQ_ADDRESS_QUEUE && mq_name_is_pattern(address.name)) {
            mq_queues_match(core, address.name, count_match, &count);
        }
    }
    return count * mq_selector_cost_bytes(request->selector) <= core->budget.limit_bytes ||
           MQ_REFUSE(error, NO_ROOM,
                     "the broker's memory has no room for so long a selector on %" PRId64 " queues",
                     count);
}

/* All that can fail is tried first, so that a mistake cannot cost a subscription its backlog. */
static bool check(const struct mq_session *session, const struct mq_subscribe *request,
                  struct mq_error *error)
{
    struct mq_addresses addresses = mq_addresses_of(request->address, request->literal);
    if (!mq_consumer_check(session, addresses, error)) {
        return false;
    }
    for (struct mq_address address; mq_addresses_next(&addresses, &address);) {
        if (!check_address(session, request, address, error)) {
            return false;
        }
    }
    if (request->selector.size) {
        struct mq_selector *selector =
            mq_selector_new(request->selector, request->convert_text, error);
        if (!selector) {
            return mq_error_blame(error, MQ_CAUSE_BAD_SELECTOR);
        }
        mq_selector_free(selector);
        if (!check_selector_fits(session->core, request, error)) {
            return false;
        }
    }
    return mq_session_may_grow(session, error);
}

static void tap_match(void *consumer, void *queue)
{
    mq_dispatch_attach(consumer, queue, true);
}

static void tap_pattern(struct mq_consumer *consumer, struct mq_slice pattern)
{
    struct mq_core *core = consumer->session->core;
    mq_tree_bind(&core->wildcard_consumers, pattern,
                 &consumer->wildcards[consumer->wildcard_count++], consumer, &core->budget);
    mq_queues_match(core, pattern, tap_match, consumer);
}

static void tap_queues(struct mq_consumer *consumer, struct mq_addresses addresses)
{
    struct mq_core *core = consumer->session->core;
    for (struct mq_address address; mq_addresses_next(&addresses, &address);) {
        bool is_virtual = mq_destination_virtual_topic(address.name).data;
        if (address.kind == MQ_ADDRESS_TEMPORARY) {
            mq_dispatch_attach(consumer, mq_queue_find(core, address), false);
        } else if (address.kind != MQ_ADDRESS_QUEUE) {
            continue;
        } else if (!is_virtual && mq_name_is_pattern(address.name)) {
            tap_pattern(consumer, address.name);
        } else {
            if (is_virtual && !consumer->browses && !consumer->is_proxy) {
                mq_destination_declare(consumer->session, address);
            }
            mq_dispatch_attach(consumer, mq_queue_obtain(core, address.name), false);
        }
    }
}

static struct mq_queue *subscription_of(const struct mq_consumer *consumer)
{
    const struct mq_tap *first = MQ_LINKED(consumer->taps.first, struct mq_tap, in_consumer);
    return first && mq_queue_is_subscription(first->queue) ? first->queue : NULL;
}

/* The one tap on topics comes first. */
static bool tap_topics(struct mq_consumer *consumer, const struct mq_subscribe *request,
                       struct mq_error *error)
{
    struct mq_session *session = consumer->session;
    struct mq_topic_terms terms = {
        .topics = mq_addresses_of(request->address, request->literal),
        .selector = request->selector,
        .convert_text = request->convert_text,
        .no_local = request->no_local,
        .client_id = mq_session_client_id(session),
        .name = request->durable_name,
    };
    bool is_new = false;
    struct mq_queue *subscription = mq_topic_subscribe(session, &terms, &is_new, error);
    if (!subscription) {
        return false;
    }
    mq_dispatch_attach(consumer, subscription, false);
    if (subscription->claim && session->core->abroad) {
        session->core->abroad->claimed(session->core->abroad, subscription->claim);
    }
    if (is_new) {
        mq_advisory_replay(subscription, terms.topics);
    }
    if (is_new && request->retroactive) {
        mq_kept_replay(subscription, terms.topics, true);
    }
    if (subscription->record) {
        /* Even an old subscription may have been made so recently that it is not durable yet. */
        session->position = session->core->changed_position;
    }
    return true;
}

static void announce(struct mq_consumer *consumer, const struct mq_subscribe *request)
{
    struct mq_session *session = consumer->session;
    char *made_id = mq_format("%s:0:%" PRIu64, session->name, ++session->consumers_made);
    mq_advisory_post(session->core, &consumer->notice,
                     &(struct mq_facts){.subject = MQ_ABOUT_CONSUMER,
                                        .id = request->id.size ? request->id : mq_slice_of(made_id),
                                        .client_id = mq_session_client_id(session),
                                        .address = request->address,
                                        .selector = request->selector,
                                        .durable_name = request->durable_name,
                                        .prefetch = request->on_credit ? 0 : request->prefetch});
    free(made_id);
}

static void free_consumer(struct mq_consumer *consumer)
{
    mq_buffer_fini(&consumer->selector);
    mq_holding_fini(consumer);
    free(consumer->wildcards);
    free(consumer);
}

struct mq_consumer *mq_consumer_new(struct mq_session *session, const struct mq_subscribe *request,
                                    struct mq_error *error)
{
    if (!check(session, request, error)) {
        return NULL;
    }
    struct mq_consumer *consumer = mq_alloc(sizeof *consumer);
    *consumer = (struct mq_consumer){
        .session = session,
        .context = request->context,
        .convert_text = request->convert_text,
        .acknowledges = request->acknowledges && !request->browses,
        .browses = request->browses,
        .exclusive = request->exclusive,
        .is_proxy = request->is_proxy,
        .priority = request->priority,
        .prefetch = request->prefetch,
        .credit = request->on_credit ? 0 : MQ_UNLIMITED,
        .seen_tag = UINT64_MAX,
    };
    mq_buffer_add_slice(&consumer->selector, request->selector);
    struct mq_addresses addresses = mq_addresses_of(request->address, request->literal);
    size_t queue_count = 0;
    bool has_topic = false;
    struct mq_address address;
    for (struct mq_addresses rest = addresses; mq_addresses_next(&rest, &address);) {
        has_topic |= mq_address_is_topic(address);
        queue_count += !mq_address_is_topic(address);
    }
    if (has_topic && !tap_topics(consumer, request, error)) {
        free_consumer(consumer);
        return NULL;
    }
    if (queue_count) {
        consumer->wildcards = mq_alloc(queue_count * sizeof *consumer->wildcards);
        tap_queues(consumer, addresses);
    }
    mq_list_append(&session->consumers, &consumer->in_session);
    session->acknowledger_count += consumer->acknowledges;
    consumer->start_position = session->position;
    if (!consumer->is_proxy) {
        announce(consumer, request);
        mq_abroad_note_demand(session->core);
    }
    return consumer;
}

struct mq_consumer *mq_consumer_on(struct mq_session *session, struct mq_queue *queue,
                                   void *context)
{
    struct mq_consumer *consumer = mq_alloc(sizeof *consumer);
    *consumer = (struct mq_consumer){
        .session = session, .context = context, .prefetch = 1, .credit = MQ_UNLIMITED};
    mq_dispatch_attach(consumer, queue, false);
    mq_list_append(&session->consumers, &consumer->in_session);
    return consumer;
}

void mq_consumer_close(struct mq_consumer *consumer, bool lost)
{
    struct mq_core *core = consumer->session->core;
    consumer->leaving = true;
    mq_advisory_withdraw(core, &consumer->notice);
    mq_abroad_note_demand(core);
    for (size_t i = 0; i < consumer->wildcard_count; i++) {
        mq_tree_unbind(&consumer->wildcards[i], &core->budget);
    }
    if (consumer->enlisted_count) {
        return;
    }
    struct mq_queue *subscription = subscription_of(consumer);
    MQ_LIST_EACH(struct mq_tap, tap, &consumer->taps, in_consumer)
    {
        mq_dispatch_detach(tap);
    }
    mq_holding_return_all(consumer, lost);
    if (subscription && subscription->role == MQ_QUEUE_SUBSCRIPTION) {
        mq_queue_free(subscription);
    }
    mq_list_remove(&consumer->in_session);
    mq_list_remove(&consumer->in_hungry);
    mq_list_remove(&consumer->in_stalled);
    consumer->session->acknowledger_count -= consumer->acknowledges;
    free_consumer(consumer);
}

/* Its session holds it up, and will wake it. */
static bool stall(struct mq_consumer *consumer)
{
    if (!consumer->in_stalled.list) {
        mq_list_append(&consumer->session->stalled, &consumer->in_stalled);
    }
    return false;
}

static bool has_reached(struct mq_consumer *consumer, uint64_t position)
{
    struct mq_session *session = consumer->session;
    if (position <= session->core->store->durable_position) {
        return true;
    }
    session->starting = true;
    mq_session_wait(session, position);
    return stall(consumer);
}

bool mq_consumer_has_room(struct mq_consumer *consumer)
{
    struct mq_session *session = consumer->session;
    const struct mq_mailbox *mailbox = session->mailbox;
    if (mailbox && (mailbox->sent_count >= mailbox->window ||
                    mailbox->sent_count < mailbox->outgoing.all.count)) {
        return stall(consumer);
    }
    return consumer->filling_count < consumer->prefetch && consumer->credit && !consumer->leaving &&
           !session->evicted && has_reached(consumer, consumer->start_position) &&
           (session->handler->writable(session->context) || stall(consumer));
}

/* One tap at a time, and the next only if room is left. That shares the room fairly among many
 * queues, at a cost that does not grow with their number. */
void mq_consumer_wake(struct mq_consumer *consumer)
{
    struct mq_core *core = consumer->session->core;
    if (consumer->starved.first) {
        mq_dispatch_wake(MQ_OWNER(consumer->starved.first, struct mq_tap, in_turn));
    }
    if ((consumer->starved.first || consumer->asks) && !consumer->in_hungry.list) {
        mq_list_append(&core->hungry_consumers, &consumer->in_hungry);
        mq_timer_defer(&core->serve);
    }
}

static bool awaits_bundle(const struct mq_consumer *consumer)
{
    bool awaits = false;
    MQ_LIST_EACH(struct mq_tap, tap, &consumer->taps, in_consumer)
    {
        awaits |= tap->queue->awaits_bundle;
    }
    return awaits;
}

void mq_consumer_feed(struct mq_consumer *consumer)
{
    struct mq_session *session = consumer->session;
    if (!mq_consumer_has_room(consumer)) {
        return;
    }
    if (consumer->starved.first) {
        mq_consumer_wake(consumer);
    } else if (consumer->asks && !awaits_bundle(consumer) &&
               has_reached(consumer, consumer->ask_position)) {
        consumer->asks = false;
        session->handler->idle(session->context, consumer->context);
    }
}

void mq_consumer_grant(struct mq_consumer *consumer, uint64_t credit)
{
    consumer->credit = credit;
    mq_consumer_wake(consumer);
}

void mq_consumer_set_prefetch(struct mq_consumer *consumer, uint32_t prefetch)
{
    consumer->prefetch = prefetch;
    mq_consumer_wake(consumer);
}

void mq_consumer_ask(struct mq_consumer *consumer)
{
    consumer->asks = true;
    consumer->ask_position = consumer->session->position; /* so that it sees its own sends */
    mq_consumer_wake(consumer);
}
