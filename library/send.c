/* Sends and transactions. */
#include "library/inbox.h"

struct sending {
    struct mq_request request;
    const char *destination;
    const mqlab_message *message;
};

static bool start_sending(struct mq_request *request)
{
    const struct sending *sending = MQ_OWNER(request, struct sending, request);
    mqlab_connection *connection = request->connection;
    struct mq_client *client = connection->client;
    struct mq_client_message message;
    if (!mq_library_compose(client, sending->destination, sending->message, &connection->room,
                            &message, &request->call.error)) {
        return false;
    }
    uint64_t token = mq_request_await(request);
    message.number = (uint32_t)token;
    if (message.persistent || !client->calls->confirms_only_persistent) {
        client->calls->send(client, &message, connection->transaction, token);
    } else {
        client->calls->send(client, &message, connection->transaction, 0);
        client->calls->probe(client, false, token);
    }
    return true;
}

mqlab_status mqlab_send(mqlab_connection *connection, const char *destination,
                        const mqlab_message *message)
{
    struct sending sending = {{.start = start_sending}, destination, message};
    return message ? mq_request_perform(connection, &sending.request)
                   : mq_status_report(MQLAB_INVALID, "the message is NULL");
}

static bool begin(struct mq_request *request)
{
    mqlab_connection *connection = request->connection;
    struct mq_client *client = connection->client;
    if (!mq_library_need(client, true, MQ_CAN_TRANSACTIONS, &request->call.error)) {
        return false;
    }
    if (connection->transaction) {
        return MQ_FAIL(&request->call.error, "the connection already has a transaction open");
    }
    connection->transaction = mq_connection_next_number(connection);
    client->calls->transact(client, MQ_BEGIN, connection->transaction, 0);
    mq_request_finish(request, MQLAB_OK);
    return true;
}

mqlab_status mqlab_begin(mqlab_connection *connection)
{
    return mq_request_perform(connection, &(struct mq_request){.start = begin});
}

struct ending {
    struct mq_request request;
    enum mq_client_step step;
    struct mq_list acknowledged; /* taken along, since another transaction may begin meanwhile */
};

static bool start_ending(struct mq_request *request)
{
    struct ending *ending = MQ_OWNER(request, struct ending, request);
    mqlab_connection *connection = request->connection;
    struct mq_client *client = connection->client;
    if (!connection->transaction) {
        return MQ_FAIL(&request->call.error, "no transaction is open; mqlab_begin opens one");
    }
    while (connection->enlisted.first) {
        mq_list_append(&ending->acknowledged, connection->enlisted.first);
    }
    client->calls->transact(client, ending->step, connection->transaction,
                            mq_request_await(request));
    connection->transaction = 0;
    return true;
}

static void conclude_ending(struct mq_request *request, mqlab_status status)
{
    struct ending *ending = MQ_OWNER(request, struct ending, request);
    if (request->connection->client && (ending->step == MQ_ROLL_BACK || status != MQLAB_OK)) {
        mq_inboxes_replay(request->connection, &ending->acknowledged);
    }
    mq_arrivals_clear(&ending->acknowledged);
}

static mqlab_status end_transaction(mqlab_connection *connection, enum mq_client_step step)
{
    struct ending ending = {{.start = start_ending, .conclude = conclude_ending}, .step = step};
    return mq_request_perform(connection, &ending.request);
}

mqlab_status mqlab_commit(mqlab_connection *connection)
{
    return end_transaction(connection, MQ_COMMIT);
}

mqlab_status mqlab_rollback(mqlab_connection *connection)
{
    return end_transaction(connection, MQ_ROLL_BACK);
}
