/* OpenWire, as the JMS client speaks it under `failover:`: one session, one anonymous producer,
 * and the same connection id each time, so that the broker drops an older socket of ours. A call's
 * token is the id of its last command. */
#include <inttypes.h>
#include <stdio.h>

#include "broker/wire/openwire_copy.h"
#include "broker/wire/openwire_decoder.h"
#include "broker/wire/openwire_encoder.h"
#include "conformance/client/dialect.h"
#include "conformance/client/openwire_message.h"

enum {
    SESSION = 1,
    XA_FORMAT = 0x6D71,
    FIRST_FAULT_TOLERANT_VERSION = 6,
    /* OpenWire has no mode without acks, so we ack on arrival and ask for this window. */
    WIDEST_PREFETCH = 32767,
    OFFER_BYTES_MAX = 64 << 10,
};

struct consumer {
    uint32_t id;
    struct mq_openwire_destination *destination;
    bool acks_on_arrival;
    int64_t last_delivered; /* the broker's sequence of the last that the application had */
    bool is_replaying;      /* that one */
};

struct openwire_client {
    struct mq_client client;
    struct mq_openwire_format offer;
    struct mq_openwire_decoder decoder;
    struct mq_openwire_encoder encoder;
    struct mq_openwire_scratch sending, arriving;
    char name[48];
    struct mq_openwire_id connection, producer;
    MQ_ARRAY(struct consumer) consumers;
    uint32_t open_branch;
    uint64_t farewell_token;
};

/* The id of a transaction, with what it points to. */
struct transaction {
    struct mq_openwire_transaction_id id;
    char branch[16];
};

static struct openwire_client *openwire_of(struct mq_client *client)
{
    return MQ_OWNER(client, struct openwire_client, client);
}

static void put(struct openwire_client *self, struct mq_openwire_command *command, uint64_t token)
{
    command->id = (int32_t)token;
    command->response_required |= token != 0;
    mq_openwire_encode(&self->encoder, command, mq_client_begin_frame(&self->client));
    mq_client_end_frame(&self->client);
}

static struct mq_openwire_id id_of(const struct openwire_client *self, uint8_t type, int64_t value)
{
    return (struct mq_openwire_id){type, self->connection.connection, SESSION, value};
}

/* NULL for none. */
static const struct mq_openwire_transaction_id *name_transaction(const struct openwire_client *self,
                                                                 uint32_t number, bool is_branch,
                                                                 struct transaction *room)
{
    if (!number) {
        return NULL;
    }
    room->id = (struct mq_openwire_transaction_id){
        .type = MQ_OPENWIRE_LOCAL_TRANSACTION_ID, .value = number, .connection = &self->connection};
    if (is_branch || number == self->open_branch) {
        snprintf(room->branch, sizeof room->branch, "%" PRIu32, number);
        room->id = (struct mq_openwire_transaction_id){.type = MQ_OPENWIRE_XA_TRANSACTION_ID,
                                                       .format = XA_FORMAT,
                                                       .global = self->connection.connection,
                                                       .branch = mq_slice_of(room->branch)};
    }
    return &room->id;
}

static struct consumer *find_consumer(struct openwire_client *self, int64_t id)
{
    MQ_EACH(consumer, self->consumers)
    {
        if (consumer->id == id) {
            return consumer;
        }
    }
    return NULL;
}

static void send_message(struct mq_client *client, const struct mq_client_message *message,
                         uint32_t transaction, uint64_t token)
{
    struct openwire_client *self = openwire_of(client);
    struct transaction room;
    struct mq_openwire_message *wire =
        mq_openwire_compose(&self->sending, message, &self->producer,
                            self->encoder.format.value_form, client->options.openwire.compress);
    wire->timestamp_ms = mq_env_wall_ns(client->options.env) / MQ_MS;
    wire->transaction = name_transaction(self, transaction, false, &room);
    put(self, &wire->command, token);
}

static void change_destination(struct openwire_client *self,
                               const struct mq_openwire_destination *destination, uint8_t operation,
                               uint64_t token)
{
    struct mq_openwire_destination_info info = {.command.type = MQ_OPENWIRE_DESTINATION_INFO,
                                                .connection = &self->connection,
                                                .destination = destination,
                                                .operation = operation};
    put(self, &info.command, token);
}

static void delete_destination(struct mq_client *client, struct mq_address address, uint64_t token)
{
    struct openwire_client *self = openwire_of(client);
    change_destination(self,
                       mq_openwire_place(&self->sending.to, address, self->connection.connection),
                       MQ_OPENWIRE_REMOVE_DESTINATION, token);
}

static void subscribe(struct mq_client *client, const struct mq_client_subscription *subscription,
                      uint64_t token)
{
    struct openwire_client *self = openwire_of(client);
    struct mq_openwire_id id = id_of(self, MQ_OPENWIRE_CONSUMER_ID, subscription->id);
    bool acks_on_arrival = subscription->acks == MQ_ACKS_NONE;
    struct mq_openwire_consumer_info info = {
        .command.type = MQ_OPENWIRE_CONSUMER_INFO,
        .consumer = &id,
        .destination = mq_openwire_place(&self->sending.to, subscription->destination,
                                         self->connection.connection),
        .prefetch = acks_on_arrival ? WIDEST_PREFETCH : (int32_t)subscription->prefetch,
        .selector = mq_slice_of(subscription->selector),
        .subscription_name = mq_slice_of(subscription->durable_name),
        .priority = (int8_t)subscription->priority,
        .dispatch_async = true,
        .exclusive = subscription->exclusive,
    };
    MQ_PUSH(self->consumers) =
        (struct consumer){subscription->id, mq_openwire_copy(info.destination), acks_on_arrival,
                          MQ_OPENWIRE_DELIVERED_NONE, false};
    if (subscription->destination.kind == MQ_ADDRESS_TEMPORARY) {
        change_destination(self, info.destination, MQ_OPENWIRE_ADD_DESTINATION, 0);
    }
    put(self, &info.command, token);
}

static void remove_object(struct openwire_client *self, const struct mq_openwire_id *object,
                          int64_t last_delivered, uint64_t token)
{
    struct mq_openwire_remove_info info = {
        {.type = MQ_OPENWIRE_REMOVE_INFO}, object, last_delivered};
    put(self, &info.command, token);
}

static struct mq_slice client_id_of(const struct openwire_client *self)
{
    const char *chosen = self->client.options.client_id;
    return mq_slice_of(chosen ? chosen : self->name);
}

static void unsubscribe(struct mq_client *client, uint32_t id, const char *durable_name,
                        uint64_t token)
{
    struct openwire_client *self = openwire_of(client);
    struct consumer *consumer = find_consumer(self, id);
    struct mq_openwire_id object = id_of(self, MQ_OPENWIRE_CONSUMER_ID, id);
    consumer->acks_on_arrival = false;
    remove_object(self, &object, consumer->last_delivered, durable_name ? 0 : token);
    if (durable_name) {
        struct mq_openwire_remove_subscription_info info = {
            .command.type = MQ_OPENWIRE_REMOVE_SUBSCRIPTION_INFO,
            .connection = &self->connection,
            .subscription_name = mq_slice_of(durable_name),
            .client_id = client_id_of(self)};
        put(self, &info.command, token);
    }
}

static void forget(struct mq_client *client, uint32_t id)
{
    struct openwire_client *self = openwire_of(client);
    struct consumer *consumer = find_consumer(self, id);
    free(consumer->destination);
    *consumer = self->consumers.items[--self->consumers.count];
}

static void settle(struct mq_client *client, const struct mq_client_settlement *settlement,
                   uint32_t transaction, uint64_t token)
{
    struct openwire_client *self = openwire_of(client);
    struct consumer *consumer = find_consumer(self, settlement->subscription);
    struct mq_openwire_id id = id_of(self, MQ_OPENWIRE_CONSUMER_ID, consumer->id);
    struct mq_openwire_handle first;
    struct mq_openwire_handle last;
    struct transaction room;
    struct mq_openwire_message_ack ack = {
        .command.type = MQ_OPENWIRE_MESSAGE_ACK,
        .destination = consumer->destination,
        .transaction = name_transaction(self, transaction, false, &room),
        .consumer = &id,
        .kind =
            token && settlement->count == 1 ? MQ_OPENWIRE_ACK_INDIVIDUAL : MQ_OPENWIRE_ACK_STANDARD,
        .first = mq_openwire_handle_read(settlement->first, &first),
        .last = mq_openwire_handle_read(settlement->last, &last),
        .count = (int32_t)settlement->count,
    };
    if (settlement->verdict == MQ_CLIENT_REPLAYS) {
        ack.kind = MQ_OPENWIRE_ACK_REDELIVERED;
    } else if (settlement->verdict == MQ_CLIENT_REJECTS) {
        ack.kind = MQ_OPENWIRE_ACK_POISON;
        ack.poison_cause = (struct mq_openwire_exception){MQ_SLICE("java.lang.Throwable"),
                                                          MQ_SLICE("the application rejected it")};
    }
    /* Acks that waited for a forward's confirm may follow the replay of a later message. */
    if (settlement->verdict == MQ_CLIENT_REPLAYS || !consumer->is_replaying ||
        consumer->last_delivered == ack.last->broker_sequence) {
        consumer->last_delivered = ack.last->broker_sequence;
        consumer->is_replaying = settlement->verdict == MQ_CLIENT_REPLAYS;
    }
    put(self, &ack.command, token);
}

static void put_step(struct openwire_client *self, uint8_t step,
                     const struct mq_openwire_transaction_id *id, uint64_t token)
{
    struct mq_openwire_transaction_info info = {
        {.type = MQ_OPENWIRE_TRANSACTION_INFO}, &self->connection, id, step};
    put(self, &info.command, token);
}

static void transact(struct mq_client *client, enum mq_client_step step, uint32_t transaction,
                     uint64_t token)
{
    static const uint8_t steps[] = {
        [MQ_BEGIN] = MQ_OPENWIRE_BEGIN,        [MQ_COMMIT] = MQ_OPENWIRE_COMMIT_ONE_PHASE,
        [MQ_ROLL_BACK] = MQ_OPENWIRE_ROLLBACK, [MQ_BEGIN_BRANCH] = MQ_OPENWIRE_BEGIN,
        [MQ_PREPARE] = MQ_OPENWIRE_PREPARE,    [MQ_COMMIT_BRANCH] = MQ_OPENWIRE_COMMIT_TWO_PHASE,
        [MQ_RECOVER] = MQ_OPENWIRE_RECOVER};
    struct openwire_client *self = openwire_of(client);
    struct transaction room;
    const struct mq_openwire_transaction_id *id =
        name_transaction(self, transaction, step >= MQ_BEGIN_BRANCH, &room);
    if (step == MQ_BEGIN_BRANCH) {
        self->open_branch = transaction;
    } else if (transaction && transaction == self->open_branch) {
        put_step(self, MQ_OPENWIRE_END, id, 0);
        self->open_branch = 0;
    }
    put_step(self, steps[step], id, token);
}

static void disconnect(struct mq_client *client, uint64_t token)
{
    struct openwire_client *self = openwire_of(client);
    MQ_EACH(consumer, self->consumers)
    {
        consumer->acks_on_arrival = false;
    }
    self->farewell_token = token;
    remove_object(self, &self->connection, MQ_OPENWIRE_DELIVERED_UNKNOWN, token);
}

static void beat(struct mq_client *client)
{
    put(openwire_of(client), &(struct mq_openwire_command){.type = MQ_OPENWIRE_KEEP_ALIVE_INFO}, 0);
}

static void greet(struct mq_client *client)
{
    struct openwire_client *self = openwire_of(client);
    const struct mq_client_options *options = &client->options;
    snprintf(self->name, sizeof self->name, "ID:mqlab-%016" PRIx64 "-%" PRIu32 ":1",
             options->identity.run, options->identity.number);
    self->connection = (struct mq_openwire_id){.type = MQ_OPENWIRE_CONNECTION_ID,
                                               .connection = mq_slice_of(self->name)};
    self->producer = id_of(self, MQ_OPENWIRE_PRODUCER_ID, 1);
    self->decoder.frame_bytes_max = OFFER_BYTES_MAX;

    struct mq_openwire_format *offer = &self->offer;
    *offer = mq_openwire_format_default();
    offer->version = (int32_t)options->openwire.version;
    offer->tight = options->openwire.tight;
    offer->cache = options->openwire.cache;
    offer->no_size_prefix = !options->openwire.size_prefix;
    offer->inactivity_ms = options->heartbeat_ns * 3 / 2 / MQ_MS;
    /* ActiveMQ's first keep-alive comes up to two thirds of that after this delay. */
    offer->initial_delay_ms = offer->inactivity_ms / 6;
    mq_openwire_format_offer(offer, mq_client_begin_frame(client));
    mq_client_end_frame(client);
}

static void on_offer(struct openwire_client *self, const struct mq_openwire_command *command)
{
    const struct mq_url *url = self->client.options.url;
    struct mq_error error;
    if (!mq_openwire_format_agree(&self->offer, command, &self->encoder.format, &error)) {
        mq_client_fail(&self->client, 0, "the broker does not speak OpenWire: %s", error.message);
        return;
    }
    self->decoder.format = self->encoder.format;
    self->decoder.frame_bytes_max = INT32_MAX;
    self->client.hides_resends = self->encoder.format.version < FIRST_FAULT_TOLERANT_VERSION;
    struct mq_openwire_connection_info info = {
        .command = {.type = MQ_OPENWIRE_CONNECTION_INFO, .response_required = true},
        .connection = &self->connection,
        .client_id = client_id_of(self),
        .user = mq_slice_of(url->user[0] ? url->user : NULL),
        .password = mq_slice_of(url->user[0] ? url->password : NULL),
        .client_master = true,
        .fault_tolerant = true,
    };
    put(self, &info.command, 0);
}

static void on_accepted(struct openwire_client *self)
{
    struct mq_openwire_id id = id_of(self, MQ_OPENWIRE_SESSION_ID, 0);
    struct mq_openwire_session_info session = {{.type = MQ_OPENWIRE_SESSION_INFO}, &id};
    struct mq_openwire_producer_info producer = {.command.type = MQ_OPENWIRE_PRODUCER_INFO,
                                                 .producer = &self->producer};
    put(self, &session.command, 0);
    put(self, &producer.command, 0);
    int64_t silence_max_ns = self->encoder.format.inactivity_ms * MQ_MS;
    int64_t beat_ns = self->client.options.heartbeat_ns / 3;
    mq_client_connected(&self->client, mq_slice_of(self->encoder.format.provider),
                        silence_max_ns ? MQ_MIN(beat_ns, silence_max_ns / 4) : beat_ns,
                        silence_max_ns);
}

static void on_exception(struct openwire_client *self, struct mq_openwire_exception exception,
                         uint64_t token)
{
    struct mq_slice text = exception.text.size ? exception.text : exception.class_name;
    const struct mq_client_options *options = &self->client.options;
    struct mq_error reason;
    mq_error_set(&reason, "the broker said: %.*s", MQ_SHOW(text));
    if (token && options->refused) {
        options->refused(options->context, reason.message, token);
    } else {
        mq_client_fail(&self->client, token, "%s", reason.message);
    }
}

/* The number of one of our own branches, or 0. */
static uint32_t branch_number(const struct openwire_client *self, const void *object)
{
    const struct mq_openwire_transaction_id *id = object;
    uint64_t number = 0;
    bool ours = mq_openwire_type_of(object) == MQ_OPENWIRE_XA_TRANSACTION_ID &&
                id->format == XA_FORMAT &&
                mq_slice_equal(id->global, self->connection.connection) &&
                mq_slice_to_number(id->branch, &number);
    return ours ? (uint32_t)number : 0;
}

static void on_response(struct openwire_client *self, const struct mq_openwire_response *response)
{
    struct mq_client *client = &self->client;
    uint64_t token = (uint32_t)response->correlation;
    if (response->command.type == MQ_OPENWIRE_EXCEPTION_RESPONSE) {
        on_exception(self, response->exception, token);
        return;
    }
    if (!client->connected) {
        on_accepted(self);
        return;
    }
    if (token && token == self->farewell_token) {
        put(self, &(struct mq_openwire_command){.type = MQ_OPENWIRE_SHUTDOWN_INFO}, 0);
        mq_stream_close(client->stream);
        client->stream = NULL;
    }
    MQ_ARRAY(uint32_t) branches = {0};
    for (size_t i = 0; i < response->array.count; i++) {
        uint32_t number = branch_number(self, response->array.items[i]);
        if (number) {
            MQ_PUSH(branches) = number;
        }
    }
    struct mq_client_answer answer = {token, response->integer == MQ_OPENWIRE_XA_READ_ONLY,
                                      branches.items, branches.count};
    client->options.handler->answered(client->options.context, &answer);
    MQ_RELEASE(branches);
}

static void on_dispatch(struct openwire_client *self,
                        const struct mq_openwire_message_dispatch *dispatch)
{
    struct mq_client *client = &self->client;
    const struct consumer *consumer =
        dispatch->consumer ? find_consumer(self, dispatch->consumer->value) : NULL;
    struct mq_client_message message;
    struct mq_error error = {.message = "it is for no consumer of ours"};
    if (!consumer || !mq_openwire_take(&self->arriving, dispatch, &message, &error)) {
        mq_client_fail(client, 0, "the broker sent a bad message: %s", error.message);
        return;
    }
    message.subscription = consumer->id;
    if (consumer->acks_on_arrival) {
        struct mq_client_settlement settlement = {consumer->id, message.handle, message.handle, 1,
                                                  MQ_CLIENT_ACCEPTS};
        settle(client, &settlement, 0, 0);
    }
    client->options.handler->message(client->options.context, &message);
}

/* What is not named here, such as BrokerInfo, asks nothing of us. */
static void on_command(struct openwire_client *self, const struct mq_openwire_command *command)
{
    if (!self->decoder.format.version) {
        on_offer(self, command);
    } else if (mq_openwire_is_response(command->type)) {
        on_response(self, (const void *)command);
    } else if (command->type == MQ_OPENWIRE_MESSAGE_DISPATCH) {
        on_dispatch(self, (const void *)command);
    } else if (command->type == MQ_OPENWIRE_CONNECTION_ERROR) {
        on_exception(self, ((const struct mq_openwire_connection_error *)command)->exception, 0);
    } else if (command->type == MQ_OPENWIRE_KEEP_ALIVE_INFO && command->response_required) {
        beat(&self->client);
    }
}

static bool read_frame(struct mq_client *client, struct mq_slice *input)
{
    struct openwire_client *self = openwire_of(client);
    const struct mq_openwire_command *command = NULL;
    struct mq_error error;
    enum mq_openwire_result result = mq_openwire_decode(&self->decoder, *input, &command, &error);
    if (result == MQ_OPENWIRE_FRAME) {
        on_command(self, command);
        *input = mq_slice_from(*input, mq_openwire_decoder_advance(&self->decoder));
    } else if (result == MQ_OPENWIRE_MALFORMED) {
        mq_client_fail(client, 0, "the broker does not speak OpenWire: %s", error.message);
    }
    return result == MQ_OPENWIRE_FRAME;
}

static void fini(struct mq_client *client)
{
    struct openwire_client *self = openwire_of(client);
    MQ_EACH(consumer, self->consumers)
    {
        free(consumer->destination);
    }
    MQ_RELEASE(self->consumers);
    mq_openwire_decoder_fini(&self->decoder);
    mq_openwire_encoder_fini(&self->encoder);
    mq_openwire_scratch_fini(&self->sending);
    mq_openwire_scratch_fini(&self->arriving);
}

const struct mq_client_calls mq_openwire_client_calls = {
    .is_typed = true,
    .replays = true,
    .send = send_message,
    .subscribe = subscribe,
    .unsubscribe = unsubscribe,
    .forget = forget,
    .settle = settle,
    .transact = transact,
    .probe = mq_client_probe_by_transaction,
    .delete_destination = delete_destination,
    .disconnect = disconnect,
    .size_bytes = sizeof(struct openwire_client),
    .greet = greet,
    .read = read_frame,
    .beat = beat,
    .fini = fini,
};
