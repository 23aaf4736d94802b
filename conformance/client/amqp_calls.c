/* Calls become tasks, which are done in order, so that a commit never overtakes its sends. */
#include <inttypes.h>

#include "conformance/client/amqp_client.h"

struct target {
    struct mq_map_node in_map; /* by address */
    pn_link_t *link;
};

/* After each task, since the engine would order its frames by kind. */
static void flush(struct mq_amqp_client *amqp)
{
    struct mq_buffer *output = mq_client_begin_frame(&amqp->client);
    size_t before = output->size;
    mq_amqp_engine_pull(&amqp->engine, output);
    if (output->size > before) {
        mq_client_end_frame(&amqp->client);
    }
}

static pn_link_t *new_link(struct mq_amqp_client *amqp, bool sends, const char *name)
{
    char *made = mq_format("link-%" PRIu64, ++amqp->names_made);
    pn_link_t *link = (sends ? pn_sender : pn_receiver)(amqp->session, name ? name : made);
    free(made);
    return link;
}

/* Valid until the next call. Our own temporary queue is a link of that name, and has the address
 * that the broker gave it. */
static const char *spell(struct mq_amqp_client *amqp, struct mq_address address)
{
    const struct mq_conventions *conventions = amqp->client.options.conventions;
    amqp->address.size = 0;
    if (address.kind == MQ_ADDRESS_QUEUE || address.kind == MQ_ADDRESS_TOPIC) {
        mq_buffer_add_text(&amqp->address, address.kind == MQ_ADDRESS_QUEUE ? conventions->queue
                                                                            : conventions->topic);
    }
    mq_buffer_add_slice(&amqp->address, address.name);
    MQ_MAP_EACH(struct mq_amqp_source, source, &amqp->sources)
    {
        const char *given = pn_terminus_get_address(pn_link_remote_source(source->link));
        if (address.kind == MQ_ADDRESS_TEMPORARY && given &&
            mq_slice_equal(mq_slice_of(pn_link_name(source->link)), address.name)) {
            return given;
        }
    }
    return mq_buffer_text(&amqp->address);
}

static pn_link_t *link_to(struct mq_amqp_client *amqp, struct mq_address destination)
{
    const char *address = spell(amqp, destination);
    struct target *target = mq_map_obtain(&amqp->targets, mq_slice_of(address), sizeof *target);
    if (!target->link) {
        target->link = new_link(amqp, true, NULL);
        pn_terminus_set_address(pn_link_target(target->link), address);
        pn_link_open(target->link);
    }
    return target->link;
}

static struct mq_amqp_transaction *find_transaction(const struct mq_amqp_client *amqp,
                                                    uint32_t number)
{
    MQ_EACH(transaction, amqp->transactions)
    {
        if (transaction->number == number) {
            return transaction;
        }
    }
    return NULL;
}

static void enlist(struct mq_amqp_client *amqp, pn_delivery_t *delivery,
                   const struct mq_amqp_transaction *transaction, bool accepts)
{
    amqp->room.size = 0;
    size_t start = mq_amqp_start(&amqp->room, MQ_AMQP_LIST);
    mq_amqp_put_bytes(&amqp->room, MQ_AMQP_BINARY, mq_buffer_slice(&transaction->id));
    if (accepts) {
        mq_amqp_put_descriptor(&amqp->room, MQ_AMQP_ACCEPTED);
        mq_amqp_finish(&amqp->room, mq_amqp_start(&amqp->room, MQ_AMQP_LIST), 0);
    }
    mq_amqp_finish(&amqp->room, start, 1 + (size_t)accepts);
    mq_amqp_data_set(pn_disposition_data(pn_delivery_local(delivery)),
                     mq_buffer_slice(&amqp->room));
    pn_delivery_update(delivery, MQ_AMQP_TRANSACTIONAL_STATE);
}

static pn_delivery_t *transfer(struct mq_amqp_client *amqp, pn_link_t *link, struct mq_slice bytes,
                               uint64_t token)
{
    uint64_t tag = ++amqp->names_made;
    pn_delivery_t *delivery = pn_delivery(link, pn_dtag((const char *)&tag, sizeof tag));
    pn_delivery_set_context(delivery, mq_amqp_context_of(token));
    pn_link_send(link, bytes.data, bytes.size);
    pn_link_advance(link);
    return delivery;
}

/* A declare if `transaction` is NULL (4.5.2), and otherwise a discharge (4.5.3). */
static void command(struct mq_amqp_client *amqp, const struct mq_amqp_transaction *transaction,
                    bool fails, uint64_t token)
{
    struct mq_buffer *room = &amqp->room;
    if (!amqp->coordinator) {
        amqp->coordinator = new_link(amqp, true, NULL);
        pn_terminus_set_type(pn_link_target(amqp->coordinator), PN_COORDINATOR);
        pn_link_open(amqp->coordinator);
    }
    room->size = 0;
    mq_amqp_put_descriptor(room, MQ_AMQP_VALUE);
    mq_amqp_put_descriptor(room, transaction ? MQ_AMQP_DISCHARGE : MQ_AMQP_DECLARE);
    size_t start = mq_amqp_start(room, MQ_AMQP_LIST);
    if (transaction) {
        mq_amqp_put_bytes(room, MQ_AMQP_BINARY, mq_buffer_slice(&transaction->id));
        mq_amqp_put_number(room, MQ_AMQP_BOOLEAN, fails);
    }
    mq_amqp_finish(room, start, transaction ? 2 : 0);
    transfer(amqp, amqp->coordinator, mq_buffer_slice(room), token);
}

static pn_delivery_t **held_at(const struct mq_amqp_source *source, uint64_t number)
{
    uint64_t index = number - source->first_held;
    return index < source->held.count && source->held.items[index] ? &source->held.items[index]
                                                                   : NULL;
}

/* An outcome that is left unsettled is confirmed by the broker's settling it (2.6.12). */
static void dispose(struct mq_amqp_client *amqp, const struct mq_amqp_task *task,
                    const struct mq_amqp_transaction *transaction)
{
    struct mq_amqp_source *source = pn_link_get_context(task->link);
    for (uint64_t number = task->first; number <= task->last; number++) {
        pn_delivery_t **held = held_at(source, number);
        if (held && transaction) {
            enlist(amqp, *held, transaction, true);
        } else if (held) {
            pn_delivery_set_context(*held,
                                    mq_amqp_context_of(number == task->last ? task->token : 0));
            pn_delivery_update(*held, task->is_negative ? PN_REJECTED : PN_ACCEPTED);
            if (!task->token) {
                pn_delivery_settle(*held);
            }
            *held = NULL;
        }
    }
    flush(amqp);
    if (task->last >= source->credited) {
        pn_link_flow(task->link, (int)(task->last + 1 - source->credited));
        source->credited = task->last + 1;
    }
}

static void discharge(struct mq_amqp_client *amqp, const struct mq_amqp_task *task,
                      struct mq_amqp_transaction *transaction)
{
    command(amqp, transaction, task->is_negative, task->token);
    mq_buffer_fini(&transaction->id);
    memmove(amqp->transactions.items + 1, amqp->transactions.items,
            (size_t)(transaction - amqp->transactions.items) * sizeof *transaction);
    MQ_SHIFT(amqp->transactions, 1);
}

static bool holds_up_settlements(const struct mq_amqp_task *task)
{
    return task->kind == MQ_TASK_SETTLE || (task->kind == MQ_TASK_DISCHARGE && task->is_negative);
}

/* False if it has to wait. */
static bool perform(struct mq_amqp_client *amqp, struct mq_amqp_task *task)
{
    struct mq_amqp_transaction *transaction = find_transaction(amqp, task->transaction);
    pn_link_t *sender = task->kind == MQ_TASK_DISCHARGE ? amqp->coordinator : task->link;
    bool transfers = task->kind == MQ_TASK_SEND || task->kind == MQ_TASK_DISCHARGE;
    if ((transaction && !transaction->declared) || (transfers && pn_link_credit(sender) <= 0)) {
        return false;
    }
    if (task->kind == MQ_TASK_SEND) {
        pn_delivery_t *delivery =
            transfer(amqp, sender, mq_buffer_slice(&task->message), task->token);
        if (transaction) {
            enlist(amqp, delivery, transaction, false);
        } else if (!task->token) {
            pn_delivery_settle(delivery);
        }
        mq_buffer_fini(&task->message);
    } else if (task->kind == MQ_TASK_SETTLE) {
        dispose(amqp, task, transaction);
    } else if (task->kind == MQ_TASK_DISCHARGE && transaction) {
        discharge(amqp, task, transaction);
    } else if (task->kind == MQ_TASK_DETACH) {
        struct mq_amqp_source *source = pn_link_get_context(task->link);
        source->detach_token = task->token;
        (source->is_durable && !task->is_negative ? pn_link_detach : pn_link_close)(task->link);
    } else {
        amqp->close_token = task->token;
        pn_connection_close(amqp->engine.connection);
    }
    flush(amqp);
    return true;
}

void mq_amqp_client_pump(struct mq_amqp_client *amqp)
{
    while (amqp->tasks.count && perform(amqp, amqp->tasks.items)) {
        amqp->waiting_settlements -= holds_up_settlements(amqp->tasks.items);
        MQ_SHIFT(amqp->tasks, 1);
    }
    flush(amqp);
    mq_client_set_queued(&amqp->client, amqp->tasks.count);
}

static void add_task(struct mq_amqp_client *amqp, struct mq_amqp_task task)
{
    amqp->waiting_settlements += holds_up_settlements(&task);
    MQ_PUSH(amqp->tasks) = task;
    mq_amqp_client_pump(amqp);
}

void mq_amqp_client_send(struct mq_client *client, const struct mq_client_message *message,
                         uint32_t transaction, uint64_t token)
{
    struct mq_amqp_client *amqp = mq_amqp_client_of(client);
    struct mq_amqp_task task = {MQ_TASK_SEND, link_to(amqp, message->destination), transaction,
                                .token = token};
    amqp->room.size = 0;
    mq_buffer_add_slice(&amqp->room, message->properties);
    if (message->may_be_resent) {
        mq_properties_add(&amqp->room, MQ_SLICE("dedup-id"), mq_value_long(message->number));
    }
    struct mq_amqp_message encoded = {
        .header = {.durable = message->persistent, .priority = (uint8_t)message->priority},
        .delivery_delay_ms = message->delay_ms,
        .correlation_id = message->correlation_id,
        .reply_to = mq_address_parse(
            mq_slice_of(message->reply_to.name.size ? spell(amqp, message->reply_to) : NULL),
            MQ_ADDRESS_NONE),
        .group = message->group,
        .expires_ms = message->expires_ms,
        .group_sequence = message->closes_group ? -1 : 0,
        .properties = mq_buffer_slice(&amqp->room),
        .body_kind = message->is_text ? MQ_BODY_TEXT : MQ_BODY_BYTES,
        .body = message->body,
    };
    mq_amqp_message_write(&encoded, &task.message);
    add_task(amqp, task);
}

void mq_amqp_client_subscribe(struct mq_client *client,
                              const struct mq_client_subscription *subscription, uint64_t token)
{
    struct mq_amqp_client *amqp = mq_amqp_client_of(client);
    bool is_temporary = subscription->destination.kind == MQ_ADDRESS_TEMPORARY;
    const char *address = spell(amqp, subscription->destination);
    pn_link_t *link = new_link(amqp, false, is_temporary ? address : subscription->durable_name);
    pn_terminus_t *terminus = pn_link_source(link);
    struct mq_amqp_source *source =
        mq_map_insert(&amqp->sources, MQ_KEY(subscription->id), sizeof *source);
    source->link = link;
    source->subscription = subscription->id;
    source->attach_token = token;
    source->acknowledges = subscription->acks != MQ_ACKS_NONE;
    source->is_durable = subscription->durable_name;
    pn_link_set_context(link, source);
    pn_terminus_set_address(terminus, is_temporary ? NULL : address);
    pn_terminus_set_dynamic(terminus, is_temporary);
    if (source->is_durable) {
        pn_terminus_set_durability(terminus, PN_DELIVERIES);
        pn_terminus_set_expiry_policy(terminus, PN_EXPIRE_NEVER);
    }
    if (subscription->selector) {
        pn_data_fill(pn_terminus_filter(terminus), "{sDsS}", "jms-selector",
                     MQ_AMQP_SELECTOR_FILTER_NAME, subscription->selector);
    }
    pn_link_set_snd_settle_mode(link, source->acknowledges ? PN_SND_UNSETTLED : PN_SND_SETTLED);
    bool settles_second = source->acknowledges && client->options.conventions->confirms_acks;
    pn_link_set_rcv_settle_mode(link, settles_second ? PN_RCV_SECOND : PN_RCV_FIRST);
    pn_link_open(link);
    pn_link_flow(link, source->acknowledges ? (int)subscription->prefetch : MQ_AMQP_OPEN_CREDIT);
    flush(amqp);
}

static struct mq_amqp_source *source_of(struct mq_client *client, uint32_t subscription)
{
    return mq_map_find(&mq_amqp_client_of(client)->sources, MQ_KEY(subscription));
}

void mq_amqp_client_unsubscribe(struct mq_client *client, uint32_t id, const char *durable_name,
                                uint64_t token)
{
    add_task(mq_amqp_client_of(client),
             (struct mq_amqp_task){MQ_TASK_DETACH, source_of(client, id)->link, .token = token,
                                   .is_negative = durable_name});
}

void mq_amqp_client_forget(struct mq_client *client, uint32_t id)
{
    struct mq_amqp_source *source = source_of(client, id);
    pn_link_set_context(source->link, NULL);
    pn_link_free(source->link);
    MQ_RELEASE(source->held);
    mq_map_delete(&mq_amqp_client_of(client)->sources, &source->in_map);
}

static uint64_t number_in(struct mq_slice handle)
{
    uint64_t number = 0;
    memcpy(&number, handle.data, sizeof number);
    return number;
}

/* Not if the broker has settled it already. */
bool mq_amqp_client_confirms(struct mq_client *client,
                             const struct mq_client_settlement *settlement)
{
    return client->options.conventions->confirms_acks &&
           held_at(source_of(client, settlement->subscription), number_in(settlement->last));
}

void mq_amqp_client_settle(struct mq_client *client, const struct mq_client_settlement *settlement,
                           uint32_t transaction, uint64_t token)
{
    struct mq_amqp_client *amqp = mq_amqp_client_of(client);
    struct mq_amqp_task task = {MQ_TASK_SETTLE,
                                source_of(client, settlement->subscription)->link,
                                transaction,
                                token,
                                .first = number_in(settlement->first),
                                .last = number_in(settlement->last),
                                .is_negative = settlement->verdict == MQ_CLIENT_REJECTS};
    if (settlement->verdict == MQ_CLIENT_REPLAYS) {
        return;
    }
    /* It passes sends that wait for credit, which may come only once it has made room. */
    if (transaction || amqp->waiting_settlements) {
        add_task(amqp, task);
    } else {
        perform(amqp, &task);
    }
}

void mq_amqp_client_transact(struct mq_client *client, enum mq_client_step step,
                             uint32_t transaction, uint64_t token)
{
    struct mq_amqp_client *amqp = mq_amqp_client_of(client);
    if (step == MQ_BEGIN) {
        MQ_PUSH(amqp->transactions) = (struct mq_amqp_transaction){.number = transaction};
        command(amqp, NULL, false, 0);
        flush(amqp);
    } else {
        add_task(amqp, (struct mq_amqp_task){MQ_TASK_DISCHARGE, NULL, transaction, token,
                                             .is_negative = step == MQ_ROLL_BACK});
    }
}

/* A new session is answered by every broker. Its end is not awaited: RabbitMQ may leave that
 * unanswered. */
void mq_amqp_client_probe(struct mq_client *client, bool barrier, uint64_t token)
{
    struct mq_amqp_client *amqp = mq_amqp_client_of(client);
    if (barrier && !(client->options.conventions->lacks & MQ_ABILITY(TRANSACTIONS))) {
        mq_client_probe_by_transaction(client, true, token);
        return;
    }
    pn_session_t *session = pn_session(amqp->engine.connection);
    pn_session_set_context(session, mq_amqp_context_of(token));
    pn_session_open(session);
    flush(amqp);
}

void mq_amqp_client_disconnect(struct mq_client *client, uint64_t token)
{
    add_task(mq_amqp_client_of(client), (struct mq_amqp_task){MQ_TASK_CLOSE, .token = token});
}
