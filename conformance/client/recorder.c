#include "conformance/client/recorder.h"

static struct mq_history *history_of(const struct mq_recorder *recorder)
{
    return &recorder->recording->history;
}

static int64_t now_ns(const struct mq_recorder *recorder)
{
    return mq_env_now_ns(recorder->env);
}

static struct mq_tap *tap_of(const struct mq_recorder *recorder)
{
    return recorder->recording->tap;
}

/* Starts a call that covers the last `part_count` parts, and returns its token. */
static uint64_t start_call(struct mq_recorder *recorder, enum mq_call_kind kind, uint32_t row,
                           size_t part_count, void *owner)
{
    MQ_PUSH(recorder->calls) = (struct mq_pending_call){
        .call = {.kind = kind,
                 .row = row,
                 .started_ns = now_ns(recorder),
                 .owner = owner,
                 .part_count = (uint32_t)part_count},
        .first_part = recorder->parts_gone + recorder->parts.count - part_count,
    };
    recorder->unproven = false;
    return recorder->first_token + recorder->calls.count - 1;
}

/* Returns false for a token that names no open call. */
static bool conclude_call(struct mq_recorder *recorder, uint64_t token, enum mq_outcome outcome,
                          struct mq_call *call)
{
    struct mq_history *history = history_of(recorder);
    if (token - recorder->first_token >= recorder->calls.count ||
        recorder->calls.items[token - recorder->first_token].call.done) {
        return false;
    }
    struct mq_pending_call *pending = &recorder->calls.items[token - recorder->first_token];
    pending->call.done = true;
    *call = pending->call;
    for (size_t i = 0; i < call->part_count; i++) {
        mq_recording_conclude(recorder->recording,
                              recorder->parts.items[pending->first_part - recorder->parts_gone + i],
                              outcome, now_ns(recorder));
    }
    if (call->kind == MQ_CALL_COMMIT) {
        history->transactions.items[call->row].outcome = outcome;
    } else if (call->kind == MQ_CALL_SUBSCRIBE && outcome == MQ_OK) {
        history->subscriptions.items[call->row].confirmed_ns = now_ns(recorder);
    } else if (call->kind == MQ_CALL_LEAVE && outcome == MQ_OK) {
        history->subscriptions.items[call->row].leave_confirmed_ns = now_ns(recorder);
    }
    while (recorder->calls.count && recorder->calls.items[0].call.done) {
        size_t part_count = recorder->calls.items[0].call.part_count;
        if (part_count) {
            MQ_SHIFT(recorder->parts, part_count);
        }
        recorder->parts_gone += part_count;
        MQ_SHIFT(recorder->calls, 1);
        recorder->first_token++;
    }
    return true;
}

/* Takes a transaction's parts out of `uncommitted`, and fails them or queues them for a commit.
 * Transaction 0 stands for all. Returns how many there were, and tells the tap that what is written
 * next is about them. */
static size_t end_transaction(struct mq_recorder *recorder, uint32_t transaction, bool commits)
{
    size_t kept = 0;
    MQ_EACH(open, recorder->uncommitted)
    {
        if (open->row == transaction) {
            mq_tap_note_writing(tap_of(recorder),
                                mq_recording_send_of(recorder->recording, open->part));
        }
        if (transaction && open->row != transaction) {
            recorder->uncommitted.items[kept++] = *open;
        } else if (commits) {
            MQ_PUSH(recorder->parts) = open->part;
        } else {
            mq_recording_conclude(recorder->recording, open->part, MQ_FAILED, now_ns(recorder));
            history_of(recorder)->transactions.items[open->row].outcome = MQ_FAILED;
        }
    }
    size_t count = recorder->uncommitted.count - kept;
    recorder->uncommitted.count = kept;
    return count;
}

void mq_recorder_close(struct mq_recorder *recorder)
{
    if (recorder->client) {
        mq_client_free(recorder->client);
    }
    if (recorder->connection) {
        history_of(recorder)->connections.items[recorder->connection].closed_ns = now_ns(recorder);
        recorder->recording->activity_ns = now_ns(recorder);
    }
    end_transaction(recorder, 0, false);
    MQ_RELEASE(recorder->calls);
    MQ_RELEASE(recorder->parts);
    MQ_RELEASE(recorder->uncommitted);
    recorder->client = NULL;
    recorder->connection = 0;
    recorder->wants_probes = recorder->unproven = false;
}

static void ask(struct mq_recorder *recorder, enum mq_call_kind kind, enum mq_client_step step,
                uint32_t transaction)
{
    recorder->client->calls->transact(recorder->client, step, transaction,
                                      start_call(recorder, kind, transaction, 0, NULL));
}

static bool is_ours(const struct mq_recorder *recorder, const struct mq_branch *branch)
{
    return branch->identity == recorder->identity && branch->store == recorder->store;
}

/* The barrier makes sure that a branch which is not listed stays finished after a crash. */
static void recover_branches(struct mq_recorder *recorder)
{
    MQ_MAP_EACH(struct mq_branch, branch, &recorder->recording->branches)
    {
        if (is_ours(recorder, branch)) {
            recorder->client->calls->probe(recorder->client, true, 0);
            ask(recorder, MQ_CALL_RECOVER, MQ_RECOVER, 0);
            return;
        }
    }
}

static void decide_to_commit(struct mq_recorder *recorder, uint32_t transaction)
{
    int64_t *commit_ns = &history_of(recorder)->transactions.items[transaction].commit_ns;
    *commit_ns = MQ_MIN(*commit_ns, now_ns(recorder));
}

/* A branch that is listed is committed. One that is not has been committed if the broker had
 * promised that it could be, and otherwise was never prepared. */
static void on_recovered(struct mq_recorder *recorder, const struct mq_client_answer *answer)
{
    MQ_MAP_EACH(struct mq_branch, branch, &recorder->recording->branches)
    {
        struct mq_past_transaction *past =
            &history_of(recorder)->transactions.items[branch->transaction];
        if (!is_ours(recorder, branch) || past->connection == recorder->connection) {
            continue;
        }
        bool listed = false;
        for (size_t i = 0; i < answer->branch_count && !listed; i++) {
            listed = answer->branches[i] == branch->transaction;
        }
        if (listed) {
            past->recovered = true;
            decide_to_commit(recorder, branch->transaction);
            ask(recorder, MQ_CALL_COMMIT_BRANCH, MQ_COMMIT_BRANCH, branch->transaction);
        } else {
            mq_recording_end_branch(recorder->recording, branch,
                                    past->commit_ns == MQ_NEVER ? MQ_FAILED : MQ_OK,
                                    now_ns(recorder));
        }
    }
}

static void advance_branch(struct mq_recorder *recorder, const struct mq_call *call, bool read_only)
{
    decide_to_commit(recorder, call->row);
    if (call->kind == MQ_CALL_PREPARE && !read_only) {
        ask(recorder, MQ_CALL_COMMIT_BRANCH, MQ_COMMIT_BRANCH, call->row);
    } else {
        mq_recording_end_branch(recorder->recording,
                                mq_map_find(&recorder->recording->branches, MQ_KEY(call->row)),
                                MQ_OK, now_ns(recorder));
    }
}

static void on_connected(void *context, struct mq_slice server_name)
{
    struct mq_recorder *recorder = context;
    struct mq_past_connection connection = {recorder->client_row, recorder->broker, recorder->store,
                                            now_ns(recorder),     MQ_NEVER,         0};
    recorder->connection = MQ_RECORD(history_of(recorder)->connections, connection);
    recorder->linger_ns = recorder->client->linger_ns;
    recover_branches(recorder);
    recorder->handler->connected(recorder->context, server_name);
}

static void on_closed(void *context, const char *reason, uint64_t refused_token,
                      enum mq_parting parting)
{
    struct mq_recorder *recorder = context;
    struct mq_call call;
    bool refused = conclude_call(recorder, refused_token, MQ_FAILED, &call);
    if (refused && call.kind == MQ_CALL_SEND) {
        mq_tap_note_reading(tap_of(recorder), call.row);
    }
    mq_recorder_close(recorder);
    recorder->handler->closed(recorder->context, reason, refused ? &call : NULL, parting);
}

/* The broker chose to send it after this time. What a session has begun to send, it must finish. */
static int64_t floor_ns(const struct mq_recorder *recorder, const struct mq_client_message *message)
{
    const struct mq_history *history = history_of(recorder);
    const struct mq_past_subscription *subscription =
        &history->subscriptions.items[message->subscription];
    bool resumes = recorder->client->options.keeps_session;
    if (resumes && message->redeliveries) {
        return history->subscriptions.items[subscription->durable].started_ns;
    }
    return MQ_MAX(history->connections.items[recorder->connection].answered_ns,
                  resumes ? recorder->client->started_ns : subscription->started_ns);
}

static void on_message(void *context, const struct mq_client_message *message)
{
    struct mq_recorder *recorder = context;
    struct mq_recording *recording = recorder->recording;
    struct mq_history *history = &recording->history;
    if (!message->subscription || message->subscription >= history->subscriptions.count ||
        history->subscriptions.items[message->subscription].connection != recorder->connection) {
        on_closed(recorder, "the broker sent a message for a subscription that is not ours", 0,
                  MQ_SAID_WHY);
        return;
    }
    recorder->env->tally.deliveries++;
    uint32_t send = mq_stamp_read(&recording->stamper, message->body);
    send = send < history->sends.count ? send : 0;
    mq_tap_note_reading(tap_of(recorder), send);
    uint32_t reply_to = history->sends.items[send].reply_to;
    char **remote =
        &recording->wire.items[reply_to].remote[recorder->client->options.url->protocol];
    if (history->destinations.items[reply_to].kind == MQ_ADDRESS_TEMPORARY && !*remote &&
        recording->wire.items[reply_to].owner != recorder->connection) {
        *remote = mq_slice_copy(message->reply_to.name);
    }
    struct mq_past_delivery delivery = {
        .received_ns = now_ns(recorder),
        .floor_ns = floor_ns(recorder, message),
        .handed_ns = MQ_NEVER,
        .settled_ns = MQ_NEVER,
        .subscription = message->subscription,
        .send = send,
        .digest = mq_recording_digest(recording, send, *message),
        .redelivered = message->redeliveries > 0,
    };
    recording->activity_ns = delivery.received_ns;
    recorder->unproven = true;
    recorder->handler->delivered(recorder->context, MQ_RECORD(history->deliveries, delivery),
                                 message);
}

static void on_answered(void *context, const struct mq_client_answer *answer)
{
    struct mq_recorder *recorder = context;
    struct mq_call call;
    if (conclude_call(recorder, answer->token, MQ_OK, &call)) {
        struct mq_past_connection *connection =
            &history_of(recorder)->connections.items[recorder->connection];
        connection->answered_ns = MQ_MAX(connection->answered_ns, call.started_ns);
        if (call.kind == MQ_CALL_RECOVER) {
            on_recovered(recorder, answer);
        } else if (call.kind == MQ_CALL_PREPARE || call.kind == MQ_CALL_COMMIT_BRANCH) {
            advance_branch(recorder, &call, answer->read_only);
        }
        recorder->handler->answered(recorder->context, &call);
    }
}

static void on_drained(void *context)
{
    struct mq_recorder *recorder = context;
    if (recorder->handler->drained) {
        recorder->handler->drained(recorder->context);
    }
}

static void on_tick(void *context)
{
    struct mq_recorder *recorder = context;
    if ((recorder->unproven || recorder->wants_probes) && recorder->calls.count == 0) {
        mq_recorder_probe(recorder, false, NULL);
    }
}

void mq_recorder_connect(struct mq_recorder *recorder, uint32_t broker, uint32_t store,
                         struct mq_client_options options)
{
    static const struct mq_client_handler handler = {on_connected, on_message, on_answered,
                                                     on_drained,   on_tick,    on_closed};
    MQ_ASSERT(!recorder->client);
    if (!recorder->identity) {
        recorder->identity = ++recorder->recording->identity_count;
    }
    options.identity.run = recorder->recording->stamper.run;
    options.identity.number = recorder->identity;
    options.conventions = &recorder->recording->conventions[options.url->protocol];
    if (mq_client_calls_of(options.url->protocol)->has_sessions) {
        uint32_t key[] = {recorder->identity, store};
        struct mq_kept_session *kept =
            mq_map_obtain(&recorder->recording->sessions, MQ_KEY(key), sizeof *kept);
        options.session = &kept->session;
    }
    options.env = recorder->env;
    options.tap = tap_of(recorder);
    options.client_row = recorder->client_row;
    options.handler = &handler;
    options.context = recorder;
    recorder->broker = broker;
    recorder->store = store;
    recorder->first_token = 1;
    recorder->parts_gone = 0;
    recorder->client = mq_client_new(&options);
}

static struct mq_address address_of(const struct mq_recorder *recorder, uint32_t destination)
{
    return mq_recording_address(recorder->recording, destination, recorder->connection,
                                recorder->client->options.url->protocol);
}

uint32_t mq_recorder_send(struct mq_recorder *recorder, struct mq_past_send send, size_t size_bytes,
                          bool confirmed, bool recognisable, void *owner)
{
    struct mq_history *history = history_of(recorder);
    uint32_t row = (uint32_t)history->sends.count;
    send.message = send.message ? send.message : row;
    send.origin = send.origin ? send.origin : send.message;
    send.correlation = send.correlation || !send.reply_to ? send.correlation : send.message;
    recorder->env->tally.messages++;
    send.started_ns = now_ns(recorder);
    send.answered_ns = MQ_NEVER;
    send.connection = recorder->connection;
    confirmed &= send.persistent || !recorder->client->calls->confirms_only_persistent;
    send.outcome = confirmed || send.transaction ? MQ_UNKNOWN : MQ_UNASKED;
    send.unrecognisable = recorder->client->hides_resends;
    if (!recorder->client->calls->is_typed) {
        send.properties = mq_recording_as_text(recorder->recording, send.properties);
    }
    struct mq_client_message message =
        mq_recording_compose(recorder->recording, &send, size_bytes, &recorder->client->options);
    message.may_be_resent = recognisable;
    send.digest = mq_stamp_digest(&recorder->recording->stamper, &message, true);
    MQ_PUSH(history->sends) = send;

    uint64_t token = 0;
    if (send.transaction) {
        MQ_PUSH(recorder->uncommitted) =
            (struct mq_open_transaction){send.transaction, {.send = row}};
    } else if (confirmed) {
        MQ_PUSH(recorder->parts) = (struct mq_part_of_call){.send = row};
        token = start_call(recorder, MQ_CALL_SEND, row, 1, owner);
    }
    recorder->client->calls->send(recorder->client, &message, send.transaction, token);
    return row;
}

uint32_t mq_recorder_subscribe(struct mq_recorder *recorder,
                               struct mq_past_subscription subscription, enum mq_client_acks acks,
                               const char *durable_name, void *owner)
{
    struct mq_history *history = history_of(recorder);
    uint32_t row = (uint32_t)history->subscriptions.count;
    subscription.connection = recorder->connection;
    subscription.durable = durable_name && !subscription.durable ? row : subscription.durable;
    subscription.immediate = acks == MQ_ACKS_NONE;
    subscription.typed = recorder->client->calls->is_typed;
    subscription.started_ns = now_ns(recorder);
    subscription.confirmed_ns = subscription.leave_started_ns = subscription.leave_confirmed_ns =
        MQ_NEVER;
    MQ_PUSH(history->subscriptions) = subscription;
    recorder->wants_probes |= subscription.exclusive;

    const char *ours = recorder->recording->wire.items[subscription.destination].selector;
    char *both = ours && subscription.selector
                     ? mq_format("%s AND (%s)", ours, subscription.selector)
                     : NULL;
    struct mq_client_subscription request = {
        .id = row,
        .destination = address_of(recorder, subscription.destination),
        .acks = acks,
        .prefetch = subscription.prefetch,
        .selector = both   ? both
                    : ours ? ours
                           : subscription.selector,
        .durable_name = durable_name,
        .exclusive = subscription.exclusive,
        .priority = subscription.priority,
    };
    recorder->client->calls->subscribe(recorder->client, &request,
                                       start_call(recorder, MQ_CALL_SUBSCRIBE, row, 0, owner));
    free(both);
    return row;
}

void mq_recorder_leave(struct mq_recorder *recorder, uint32_t subscription,
                       const char *deleted_name, void *owner)
{
    history_of(recorder)->subscriptions.items[subscription].leave_started_ns = now_ns(recorder);
    recorder->client->calls->unsubscribe(
        recorder->client, subscription, deleted_name,
        start_call(recorder, MQ_CALL_LEAVE, subscription, 0, owner));
}

void mq_recorder_settle(struct mq_recorder *recorder, const struct mq_settle *settle, void *owner)
{
    struct mq_client *client = recorder->client;
    struct mq_client_settlement settlement = {
        history_of(recorder)->deliveries.items[settle->deliveries[0]].subscription,
        settle->first_handle, settle->last_handle, (uint32_t)settle->count, settle->verdict};
    bool confirmed = settle->confirmed &&
                     (!client->calls->confirms || client->calls->confirms(client, &settlement));
    for (size_t i = 0; i < settle->count; i++) {
        struct mq_past_delivery *delivery =
            &history_of(recorder)->deliveries.items[settle->deliveries[i]];
        struct mq_part_of_call part = {.delivery = settle->deliveries[i]};
        mq_tap_note_writing(tap_of(recorder), delivery->send);
        delivery->settled_ns = MQ_MIN(delivery->settled_ns, now_ns(recorder));
        delivery->settlement = settle->verdict == MQ_CLIENT_ACCEPTS ? MQ_ACKED : MQ_REJECTED;
        delivery->transaction = settle->transaction;
        delivery->outcome = confirmed || settle->transaction ? MQ_UNKNOWN : MQ_UNASKED;
        if (settle->transaction) {
            MQ_PUSH(recorder->uncommitted) =
                (struct mq_open_transaction){settle->transaction, part};
        } else if (confirmed) {
            MQ_PUSH(recorder->parts) = part;
        }
    }
    uint64_t token = confirmed && !settle->transaction
                         ? start_call(recorder, MQ_CALL_SETTLE, 0, settle->count, owner)
                         : 0;
    client->calls->settle(client, &settlement, settle->transaction, token);
    mq_tap_forget(tap_of(recorder));
}

uint32_t mq_recorder_replay(struct mq_recorder *recorder, uint32_t delivery, struct mq_slice handle)
{
    struct mq_settle settle = {&delivery, 1, handle, handle, MQ_CLIENT_REPLAYS, 0, false};
    mq_recorder_settle(recorder, &settle, NULL);
    const struct mq_past_delivery *before = &history_of(recorder)->deliveries.items[delivery];
    struct mq_past_delivery again = {
        .received_ns = now_ns(recorder),
        .floor_ns = before->floor_ns,
        .handed_ns = MQ_NEVER,
        .settled_ns = MQ_NEVER,
        .subscription = before->subscription,
        .send = before->send,
        .digest = before->digest,
        .redelivered = true,
        .replayed = true,
    };
    return MQ_RECORD(history_of(recorder)->deliveries, again);
}

uint32_t mq_recorder_begin(struct mq_recorder *recorder, bool as_branch)
{
    struct mq_past_transaction transaction = {.connection = recorder->connection,
                                              .commit_ns = MQ_NEVER};
    uint32_t row = MQ_RECORD(history_of(recorder)->transactions, transaction);
    recorder->client->calls->transact(recorder->client, as_branch ? MQ_BEGIN_BRANCH : MQ_BEGIN, row,
                                      0);
    return row;
}

void mq_recorder_prepare(struct mq_recorder *recorder, uint32_t transaction)
{
    struct mq_branch *branch =
        mq_map_insert(&recorder->recording->branches, MQ_KEY(transaction), sizeof *branch);
    branch->transaction = transaction;
    branch->identity = recorder->identity;
    branch->store = recorder->store;
    for (size_t count = end_transaction(recorder, transaction, true); count > 0; count--) {
        MQ_PUSH(branch->parts) = recorder->parts.items[--recorder->parts.count];
    }
    ask(recorder, MQ_CALL_PREPARE, MQ_PREPARE, transaction);
    mq_tap_forget(tap_of(recorder));
}

void mq_recorder_commit(struct mq_recorder *recorder, uint32_t transaction, void *owner)
{
    history_of(recorder)->transactions.items[transaction].commit_ns = now_ns(recorder);
    size_t part_count = end_transaction(recorder, transaction, true);
    recorder->client->calls->transact(
        recorder->client, MQ_COMMIT, transaction,
        start_call(recorder, MQ_CALL_COMMIT, transaction, part_count, owner));
    mq_tap_forget(tap_of(recorder));
}

void mq_recorder_roll_back(struct mq_recorder *recorder, uint32_t transaction)
{
    end_transaction(recorder, transaction, false);
    recorder->client->calls->transact(recorder->client, MQ_ROLL_BACK, transaction, 0);
    mq_tap_forget(tap_of(recorder));
}

void mq_recorder_probe(struct mq_recorder *recorder, bool barrier, void *owner)
{
    recorder->client->calls->probe(recorder->client, barrier,
                                   start_call(recorder, MQ_CALL_PROBE, 0, 0, owner));
}

void mq_recorder_pull(struct mq_recorder *recorder, uint32_t subscription)
{
    if (recorder->client->calls->pull &&
        history_of(recorder)->subscriptions.items[subscription].leave_started_ns == MQ_NEVER) {
        recorder->client->calls->pull(recorder->client, subscription);
    }
}

void mq_recorder_delete(struct mq_recorder *recorder, uint32_t destination)
{
    recorder->client->calls->delete_destination(
        recorder->client, address_of(recorder, destination),
        start_call(recorder, MQ_CALL_DELETE, destination, 0, NULL));
}

void mq_recorder_disconnect(struct mq_recorder *recorder, void *owner)
{
    recorder->client->calls->disconnect(recorder->client,
                                        start_call(recorder, MQ_CALL_DISCONNECT, 0, 0, owner));
}

bool mq_recorder_awaits(const struct mq_recorder *recorder, int64_t started_by_ns)
{
    return recorder->calls.count && recorder->calls.items[0].call.started_ns <= started_by_ns;
}

bool mq_recorder_awaits_outcome(const struct mq_recorder *recorder)
{
    MQ_EACH(pending, recorder->calls)
    {
        if (!pending->call.done && pending->call.kind != MQ_CALL_PROBE) {
            return true;
        }
    }
    return false;
}
