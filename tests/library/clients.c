/* The client's calls, against the broker at $MQLAB_URL, or else one in this process, with
 * $MQLAB_CONFIG. That nothing more comes is shown by a last message that comes next. */
#include <pthread.h>

#include "tests/library/support.h"

static mqlab_broker *own_broker;
static const char *url;

__attribute__((destructor)) static void stop_own_broker(void)
{
    mqlab_broker_stop(own_broker);
}

static mqlab_connection *connect_with(mqlab_connect_options options)
{
    url = url ? url : getenv("MQLAB_URL");
    if (!url) {
        own_broker = mqlab_broker_start(&(mqlab_broker_options){.config = getenv("MQLAB_CONFIG")});
        url = mqlab_broker_url(own_broker, "vm");
    }
    mqlab_connection *connection = mqlab_connect(url, &options);
    MUST(connection);
    return connection;
}

static mqlab_connection *connect_as(const char *client_id)
{
    return connect_with((mqlab_connect_options){.client_id = client_id});
}

static bool over(const char *scheme)
{
    return strncmp(url, scheme, strlen(scheme)) == 0;
}

static bool is_openwire(void)
{
    return over("vm") || over("tcp") || over("ssl");
}

/* MQTT has only topics. */
static const char *place(const char *name)
{
    static char text[64];
    snprintf(text, sizeof text, "%s://%s", over("mqtt") ? "topic" : "queue", name);
    return text;
}

static mqlab_subscription *subscribe(mqlab_connection *connection, const char *destination)
{
    mqlab_subscription *subscription = mqlab_subscribe(connection, destination, NULL);
    MUST(subscription);
    return subscription;
}

TEST(a_message_arrives_as_it_was_sent)
{
    static const mqlab_property properties[] = {
        {.name = "city", .text = "Zürich: a\nb&c=%41"},
        {.name = "count", .type = MQLAB_INTEGER, .integer = -5000000000},
        {.name = "weight", .type = MQLAB_REAL, .real = 2.5},
        {.name = "urgent", .type = MQLAB_BOOLEAN, .integer = 1}};
    enum { SIZE = 700000 };
    char *body = malloc(SIZE);
    for (size_t i = 0; i < SIZE; i++) {
        body[i] = (char)(i % 251);
    }
    mqlab_connection *connection = connect_as(NULL);
    mqlab_subscription *subscription = subscribe(connection, place("whole"));
    mqlab_message sent = {
        .body = body, .size = SIZE, .properties = properties, .property_count = 4};
    if (!over("mqtt")) {
        sent.priority = 7;
        sent.correlation_id = "né 100%";
        sent.reply_to = "topic://answers";
    }
    OK(mqlab_send(connection, place("whole"), &sent));
    OK(mqlab_send(connection, place("whole"), &(mqlab_message){.transient = true}));

    mqlab_message *got = expect(subscription, "");
    OK(mqlab_ack(subscription, got));
    mqlab_message *empty = expect(subscription, "");
    CHECK(empty->size == 0 && empty->transient && empty->priority == 4);
    CHECK(!empty->reply_to && !empty->correlation_id && !mqlab_message_property(empty, "city"));
    OK(mqlab_ack(subscription, empty));
    mqlab_message_free(empty);
    mqlab_disconnect(connection);

    CHECK(got->size == SIZE && memcmp(got->body, body, SIZE) == 0);
    CHECK(!got->transient && !got->redeliveries);
    CHECK(over("mqtt") || (got->priority == 7 && is(got->correlation_id, "né 100%") &&
                           is(got->reply_to, "topic://answers")));
    const char *const texts[] = {properties[0].text, "-5000000000", "2.5", "true"};
    bool is_typed = is_openwire() || over("amqp");
    for (size_t i = 0; i < 4; i++) {
        const mqlab_property *found = mqlab_message_property(got, properties[i].name);
        MUST(found && is(found->text, texts[i]));
        CHECK(found->type == (is_typed ? properties[i].type : MQLAB_TEXT));
        CHECK(!is_typed ||
              (found->integer == properties[i].integer && found->real == properties[i].real));
    }
    mqlab_message_free(got);
    free(body);
}

TEST(text_and_bytes_stay_apart_and_a_message_can_be_sent_on_as_it_came)
{
    mqlab_connection *connection = connect_as(NULL);
    mqlab_subscription *subscription = subscribe(connection, place("kinds"));
    static const char *const bodies[] = {"Zürich 🚲", ""};
    for (int i = 0; i < 4; i++) {
        const char *body = bodies[i / 2];
        mqlab_message sent = {.body = body,
                              .size = strlen(body),
                              .is_text = i % 2,
                              .priority = over("mqtt") ? 4 : MQLAB_LOWEST};
        OK(mqlab_send(connection, place("kinds"), &sent));
        mqlab_message *got = expect(subscription, body);
        CHECK(got->is_text == sent.is_text && got->priority == sent.priority);
        OK(mqlab_ack(subscription, got));
        mqlab_message_free(got);
    }
    mqlab_message latin = {.body = "Z\xfcrich", .size = 6, .is_text = true};
    FAILS(mqlab_send(connection, place("kinds"), &latin), MQLAB_INVALID, "UTF-8");
    mqlab_disconnect(connection);
}

TEST(a_backlog_beyond_the_prefetch_comes_in_order)
{
    mqlab_connection *connection = connect_as(NULL);
    mqlab_subscription *subscription = subscribe(connection, place("long"));
    mqlab_message *none = &(mqlab_message){0};
    FAILS(mqlab_receive(subscription, 0, &none), MQLAB_TIMEOUT, "in time");
    FAILS(mqlab_receive(subscription, 5, &none), MQLAB_TIMEOUT, "in time");
    CHECK(!none);
    enum { COUNT = 120 };
    for (int i = 0; i < 2 * COUNT; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i % COUNT);
        if (i < COUNT) {
            OK(send_text(connection, place("long"), text));
        } else {
            CHECK(consume(subscription, text) == 0);
        }
    }
    OK(mqlab_unsubscribe(subscription));
    mqlab_disconnect(connection);
}

TEST(a_selector_chooses)
{
    mqlab_connection *connection = connect_as(NULL);
    mqlab_subscribe_options options = {.selector = "colour = 'red'"};
    mqlab_subscription *reds = mqlab_subscribe(connection, "topic://colours", &options);
    if (over("mqtt")) {
        FAILS(reds, NULL, "over mqtt has no selectors");
    }
    for (int i = 0; i < 2 && !over("mqtt"); i++) {
        mqlab_property colour = {.name = "colour", .text = i ? "red" : "blue"};
        mqlab_message message = {colour.text, strlen(colour.text), &colour, .property_count = 1};
        OK(mqlab_send(connection, "topic://colours", &message));
    }
    if (reds) {
        consume(reds, "red");
    }
    mqlab_disconnect(connection);
}

TEST(what_is_not_acknowledged_comes_again_and_a_reject_is_a_dead_letter)
{
    mqlab_connection *connection = connect_as(NULL);
    mqlab_subscription *subscription = subscribe(connection, place("again"));
    OK(send_text(connection, place("again"), "bad"));
    mqlab_message *bad = expect(subscription, "bad");
    if (over("mqtt") || over("http")) {
        FAILS(mqlab_reject(subscription, bad), MQLAB_INVALID, "no way to reject");
    } else {
        OK(send_text(connection, "again", "good"));
        OK(send_text(connection, "again", "left"));
        consume(subscription, "good");
        mqlab_message_free(expect(subscription, "left"));
        OK(mqlab_reject(subscription, bad));
        FAILS(mqlab_ack(subscription, bad), MQLAB_INVALID, "settled already");
        OK(mqlab_unsubscribe(subscription));
        CHECK(consume(subscribe(connection, "again"), "left") == 1);
        consume(subscribe(connection, "ActiveMQ.DLQ"), "bad");
    }
    mqlab_message_free(bad);
    mqlab_disconnect(connection);
}

TEST(a_durable_subscription_collects_until_it_is_deleted)
{
    mqlab_subscribe_options durable = {.durable = "mine"};
    mqlab_connection *sender = connect_as(NULL);
    mqlab_connection *reader = connect_as("reader");
    mqlab_subscription *news = mqlab_subscribe(reader, "topic://news", &durable);
    if (over("http")) {
        FAILS(news, NULL, "no durable subscriptions");
    }
    for (int deletes = 0; deletes < 2 && !over("http"); deletes++) {
        OK((deletes ? mqlab_unsubscribe_for_good : mqlab_unsubscribe)(news));
        mqlab_disconnect(reader);
        OK(send_text(sender, "topic://news", "while away"));
        reader = connect_as("reader");
        news = mqlab_subscribe(reader, "topic://news", &durable);
        OK(send_text(sender, "topic://news", "last"));
        if (!deletes) {
            consume(news, "while away");
        }
        consume(news, "last");
    }
    CHECK(!news || mqlab_unsubscribe_for_good(news) == MQLAB_OK);
    mqlab_disconnect(reader);
    mqlab_disconnect(sender);
}

TEST(a_transaction_is_all_or_nothing)
{
    mqlab_connection *connection = connect_as(NULL);
    FAILS(mqlab_commit(connection), MQLAB_INVALID, "no transaction is open");
    if (over("mqtt") || over("http")) {
        FAILS(mqlab_begin(connection), MQLAB_INVALID, "has no transactions");
        mqlab_disconnect(connection);
        return;
    }
    OK(send_text(connection, "in", "1"));
    OK(send_text(connection, "in", "2"));
    mqlab_subscription *in = subscribe(connection, "in");
    for (unsigned commits = 0; commits < 2; commits++) {
        OK(mqlab_begin(connection));
        FAILS(mqlab_begin(connection), MQLAB_INVALID, "already");
        CHECK(consume(in, "1") == commits);
        CHECK(consume(in, "2") == commits);
        OK(send_text(connection, "out", commits ? "kept" : "undone"));
        OK((commits ? mqlab_commit : mqlab_rollback)(connection));
    }
    OK(send_text(connection, "in", "3"));
    OK(mqlab_begin(connection));
    consume(in, "3");
    OK(send_text(connection, "out", "abandoned"));
    mqlab_disconnect(connection);

    connection = connect_as(NULL);
    OK(send_text(connection, "out", "last"));
    mqlab_subscription *out = subscribe(connection, "out");
    consume(out, "kept");
    consume(out, "last");
    consume(subscribe(connection, "in"), "3");
    mqlab_disconnect(connection);
}

static void *echo_once(void *connection)
{
    mqlab_subscription *requests = mqlab_subscribe(connection, "echo", NULL);
    mqlab_message *request = NULL;
    if (mqlab_receive(requests, MQLAB_FOREVER, &request) == MQLAB_OK) {
        mqlab_send(connection, request->reply_to, request);
        mqlab_ack(requests, request);
    }
    mqlab_message_free(request);
    mqlab_unsubscribe(requests);
    return NULL;
}

TEST(a_reply_finds_its_temporary_queue)
{
    mqlab_connection *client = connect_as(NULL);
    mqlab_connection *server = connect_as(NULL);
    if (over("mqtt") || over("http")) {
        FAILS(mqlab_subscribe(client, "temp-queue://mine", NULL), NULL, "no reply queues");
    }
    for (int round = 0; round < 2 && !over("mqtt") && !over("http"); round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, echo_once, server);
        mqlab_subscription *replies = subscribe(client, "temp-queue://mine");
        mqlab_message request = {"ping", 4, .reply_to = "temp-queue://mine", .correlation_id = "7"};
        OK(mqlab_send(client, "echo", &request));
        mqlab_message *reply = expect(replies, "ping");
        CHECK(is(reply->correlation_id, "7"));
        OK(mqlab_ack(replies, reply));
        mqlab_message_free(reply);
        OK(mqlab_unsubscribe(replies));
        pthread_join(thread, NULL);
    }
    mqlab_disconnect(server);
    mqlab_disconnect(client);
}

TEST(a_mistake_is_explained_and_costs_no_connection)
{
    mqlab_connection *connection = connect_as(NULL);
    const char *to = "topic://mistakes";
    FAILS(send_text(connection, "", "x"), MQLAB_INVALID, "bad destination");
    FAILS(send_text(connection, NULL, "x"), MQLAB_INVALID, "bad destination");
    FAILS(send_text(connection, "topic://a.*", "x"), MQLAB_INVALID, "bad destination");
    FAILS(send_text(connection, "qeueu://a", "x"), MQLAB_INVALID, "queue://, topic://");
    FAILS(send_text(connection, "temp-topic://a", "x"), MQLAB_INVALID, "queue://, topic://");
    FAILS(mqlab_send(connection, to, NULL), MQLAB_INVALID, "NULL");
    FAILS(mqlab_send(connection, to, &(mqlab_message){.size = 1}), MQLAB_INVALID, "no body");
    FAILS(mqlab_send(connection, to, &(mqlab_message){.priority = 10}), MQLAB_INVALID, "1 to 9");
    FAILS(mqlab_send(connection, to, &(mqlab_message){.ttl_ms = -1}), MQLAB_INVALID, "ttl_ms");
    mqlab_property property = {.name = "p", .text = "\xff"};
    mqlab_message message = {.properties = &property, .property_count = 1};
    FAILS(mqlab_send(connection, to, &message), MQLAB_INVALID, "UTF-8");
    property = (mqlab_property){.name = "destination", .text = "elsewhere"};
    bool shares_names = over("stomp") || over("ws") || over("http");
    CHECK(mqlab_send(connection, to, &message) == (shares_names ? MQLAB_INVALID : MQLAB_OK));
    CHECK(!mqlab_subscribe(connection, to, &(mqlab_subscribe_options){.selector = "a = = 1"}));
    CHECK(!mqlab_subscribe(connection, to, &(mqlab_subscribe_options){.durable = "no id"}));
    FAILS(mqlab_subscribe(connection, to, &(mqlab_subscribe_options){.prefetch = -1}), NULL,
          "prefetch");

    mqlab_subscription *subscription = subscribe(connection, to);
    FAILS(mqlab_ack(subscription, NULL), MQLAB_INVALID, "not from this subscription");
    OK(send_text(connection, to, "still here"));
    consume(subscription, "still here");
    mqlab_disconnect(connection);
}
