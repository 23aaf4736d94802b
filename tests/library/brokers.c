/* Brokers inside a program, and how the library treats that program. It runs in an empty folder,
 * which is also $TMPDIR. */
#include <arpa/inet.h>
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/library/support.h"

#define LISTEN(...) ((const char *const[]){__VA_ARGS__, NULL})

static mqlab_broker *start(mqlab_broker_options options)
{
    mqlab_broker *broker = mqlab_broker_start(&options);
    MUST(broker);
    return broker;
}

static mqlab_connection *connect_to(const mqlab_broker *broker, const char *scheme)
{
    mqlab_connection *connection = mqlab_connect(mqlab_broker_url(broker, scheme), NULL);
    MUST(connection);
    return connection;
}

/* Of those whose name, or else whose link's target, starts so. */
static int count_entries(const char *folder, const char *start)
{
    int count = 0;
    DIR *entries = opendir(folder);
    MUST(entries);
    for (struct dirent *entry; (entry = readdir(entries));) {
        char target[256] = "";
        bool is_link = readlinkat(dirfd(entries), entry->d_name, target, sizeof target - 1) > 0;
        count += strncmp(is_link ? target : entry->d_name, start, strlen(start)) == 0;
    }
    closedir(entries);
    return count;
}

TEST(confirmed_messages_survive_a_restart_and_acknowledged_ones_do_not)
{
    mqlab_broker_options options = {.name = "kept", .data = "made/for/it"};
    mqlab_broker *broker = start(options);
    mqlab_connection *old = connect_to(broker, "vm");
    OK(send_text(old, "q", "consumed"));
    OK(send_text(old, "q", "held"));
    OK(mqlab_send(old, "q", &(mqlab_message){"transient", 9, .transient = true}));
    OK(send_text(old, "q", "waiting"));
    mqlab_subscription *subscription = mqlab_subscribe(old, "q", NULL);
    consume(subscription, "consumed");
    mqlab_message *held = expect(subscription, "held");
    OK(mqlab_broker_stop(broker));

    broker = start(options);
    FAILS(mqlab_ack(subscription, held), MQLAB_CLOSED, "has stopped");
    FAILS(send_text(old, "q", "late"), MQLAB_CLOSED, "has stopped");
    mqlab_connection *connection = connect_to(broker, "vm");
    subscription = mqlab_subscribe(connection, "q", NULL);
    FAILS(mqlab_ack(subscription, held), MQLAB_INVALID, "not from this subscription");
    consume(subscription, "held");
    consume(subscription, "waiting");
    mqlab_message_free(held);
    mqlab_disconnect(old);
    mqlab_disconnect(connection);
    OK(mqlab_broker_stop(broker));
}

TEST(brokers_are_apart_and_each_serves_its_ports)
{
    mqlab_broker *one = start((mqlab_broker_options){.listen = LISTEN("stomp://127.0.0.1:0")});
    mqlab_broker *two = start(
        (mqlab_broker_options){.listen = LISTEN("amqp://127.0.0.1:0", "stomp://127.0.0.1:0")});
    char url[64];
    snprintf(url, sizeof url, "stomp://127.0.0.1:%d", mqlab_broker_port(two, "stomp"));
    CHECK(is(mqlab_broker_url(two, "stomp"), url));
    FAILS(mqlab_broker_url(one, "amqp"), NULL, "does not listen");
    FAILS(mqlab_broker_start(&(mqlab_broker_options){.listen = LISTEN(url)}), NULL, "in use");
    mqlab_connection *connections[] = {connect_to(one, "stomp"), connect_to(two, "amqp"),
                                       connect_to(one, "vm"), connect_to(two, "vm")};
    OK(send_text(connections[0], "q", "for one"));
    OK(send_text(connections[1], "q", "for two"));
    consume(mqlab_subscribe(connections[3], "q", NULL), "for two");
    consume(mqlab_subscribe(connections[2], "q", NULL), "for one");
    OK(mqlab_broker_stop(one));
    OK(send_text(connections[1], "q", "goes on"));
    for (size_t i = 0; i < 4; i++) {
        mqlab_disconnect(connections[i]);
    }
    OK(mqlab_broker_stop(two));
}

TEST(a_start_or_a_connect_that_fails_says_why)
{
    mqlab_broker *broker = start((mqlab_broker_options){.name = "first", .data = "taken"});
    const struct {
        mqlab_broker_options options;
        const char *words;
    } cases[] = {
        {{.name = "first"}, "already runs"},
        {{.name = "a/b"}, "letters, digits"},
        {{.data = "taken"}, "another broker is serving from taken"},
        {{.data = "taken/lease"}, "not a folder"},
        {{.data = ""}, "`data` is empty"},
        {{.config = "sync: always\nmemroy: 1GiB"}, "config:2:1"},
        {{.config = "store: mysql://x"}, "postgresql://"},
        {{.listen = LISTEN("stomp://127.0.0.1:0", "stmop://127.0.0.1:0")}, "stomp"},
        {{.listen = LISTEN("ssl://127.0.0.1:0")}, "TLS needs"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        CHECK_CASE(!mqlab_broker_start(&cases[i].options) && strstr(mqlab_error(), cases[i].words),
                   cases[i].words);
    }
    FAILS(mqlab_connect("vm://second", NULL), NULL, "no broker named 'second'");
    FAILS(mqlab_connect("vm://", NULL), NULL, "vm://NAME");
    FAILS(mqlab_connect(NULL, NULL), NULL, "expected a URL");
    FAILS(mqlab_connect("vm://first", &(mqlab_connect_options){.heartbeat_ms = 1}), NULL, "100");
    FAILS(send_text(NULL, "q", "x"), MQLAB_INVALID, "NULL");
    mqlab_connect_options named = {.client_id = "me"};
    mqlab_connection *connection = mqlab_connect("vm://first", &named);
    FAILS(mqlab_connect("vm://first", &named), NULL, "cannot connect to vm://first: the broker");
    OK(send_text(connection, "q", "unharmed"));
    mqlab_disconnect(connection);
    OK(mqlab_broker_stop(broker));
}

TEST(a_server_that_is_absent_or_silent_is_not_waited_for)
{
    int mock = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    MUST(bind(mock, (struct sockaddr *)&address, sizeof address) == 0);
    getsockname(mock, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    char text[80];
    snprintf(text, sizeof text, "store: postgresql://me@127.0.0.1:%d/db", ntohs(address.sin_port));
    FAILS(mqlab_broker_start(&(mqlab_broker_options){.config = text}), NULL, "refused");
    snprintf(text, sizeof text, "tcp://me:hunter2@127.0.0.1:%d", ntohs(address.sin_port));
    FAILS(mqlab_connect(text, NULL), NULL, "refused");
    CHECK(!strstr(mqlab_error(), "hunter2"));
    MUST(listen(mock, 1) == 0);
    FAILS(mqlab_connect(text, &(mqlab_connect_options){.timeout_ms = 20}), NULL, "in time");
    close(mock);
}

TEST(a_refusal_ends_only_connections_whose_protocol_demands_it)
{
    mqlab_broker *broker = start((mqlab_broker_options){
        .config = "anonymous: {read: open, write: open}", .listen = LISTEN("stomp://127.0.0.1:0")});
    mqlab_connection *inside = connect_to(broker, "vm");
    mqlab_connection *outside = connect_to(broker, "stomp");
    FAILS(send_text(inside, "secret", "x"), MQLAB_REFUSED, "secret");
    FAILS(mqlab_subscribe(inside, "secret", NULL), NULL, "secret");
    OK(send_text(inside, "open", "x"));
    consume(mqlab_subscribe(inside, "open", NULL), "x");
    FAILS(send_text(outside, "secret", "x"), MQLAB_REFUSED, "secret");
    FAILS(send_text(outside, "open", "x"), MQLAB_CLOSED, "secret");
    mqlab_disconnect(inside);
    mqlab_disconnect(outside);
    OK(mqlab_broker_stop(broker));
}

TEST(a_send_that_is_refused_in_a_transaction_is_not_confirmed)
{
    static const char *const schemes[] = {"vm", "stomp", "amqp"};
    mqlab_broker *broker = start(
        (mqlab_broker_options){.listen = LISTEN("stomp://127.0.0.1:0", "amqp://127.0.0.1:0")});
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
        mqlab_connection *connection = connect_to(broker, schemes[i]);
        mqlab_message bad = {.properties =
                                 &(mqlab_property){.name = "AMQ_SCHEDULED_CRON", .text = "never"},
                             .property_count = 1};
        OK(mqlab_begin(connection));
        CHECK_CASE(mqlab_send(connection, "q", &bad) == MQLAB_REFUSED &&
                       strcasestr(mqlab_error(), "cron"),
                   schemes[i]);
        mqlab_disconnect(connection);
    }
    OK(mqlab_broker_stop(broker));
}

enum { THREADS = 4, EACH = 100 };

static void *send_many(void *connection)
{
    for (int i = 0; i < EACH && send_text(connection, "shared", "x") == MQLAB_OK; i++) {
    }
    return NULL;
}

static void *await_end(void *subscription)
{
    mqlab_message *message = NULL;
    return mqlab_receive(subscription, MQLAB_FOREVER, &message) == MQLAB_CLOSED ? "closed" : NULL;
}

TEST(threads_share_a_connection_and_a_stop_wakes_a_receiver)
{
    mqlab_broker *broker = start((mqlab_broker_options){0});
    mqlab_connection *connection = connect_to(broker, "vm");
    pthread_t waiter;
    pthread_t senders[THREADS];
    pthread_create(&waiter, NULL, await_end, mqlab_subscribe(connection, "silent", NULL));
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&senders[i], NULL, send_many, connection);
    }
    mqlab_subscription *shared = mqlab_subscribe(connection, "shared", NULL);
    for (int i = 0; i < THREADS * EACH; i++) {
        consume(shared, "x");
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(senders[i], NULL);
    }
    OK(mqlab_broker_stop(broker));
    void *outcome = NULL;
    pthread_join(waiter, &outcome);
    CHECK(is(outcome, "closed"));
    mqlab_disconnect(connection);
}

static void *send_large(void *connection)
{
    static const char body[512 << 10];
    mqlab_message message = {.body = body, .size = sizeof body, .transient = true};
    for (int i = 0; i < EACH && mqlab_send(connection, "q", &message) == MQLAB_OK; i++) {
    }
    return NULL;
}

TEST(more_than_the_broker_has_memory_for_passes_through)
{
    mqlab_broker *broker = start((mqlab_broker_options){.config = "memory: 16MiB"});
    mqlab_connection *sender = connect_to(broker, "vm");
    mqlab_connection *receiver = connect_to(broker, "vm");
    mqlab_subscription *subscription = mqlab_subscribe(receiver, "q", NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, send_large, sender);
    for (int i = 0; i < EACH; i++) {
        consume(subscription, "");
    }
    pthread_join(thread, NULL);
    mqlab_disconnect(sender);
    mqlab_disconnect(receiver);
    OK(mqlab_broker_stop(broker));
}

TEST(a_delay_and_a_time_to_live_reach_the_broker)
{
    mqlab_broker *broker = start((mqlab_broker_options){0});
    mqlab_connection *connection = connect_to(broker, "vm");
    OK(mqlab_send(connection, "q", &(mqlab_message){"tomorrow", 8, .delay_ms = 86400000}));
    OK(send_text(connection, "q", "now"));
    consume(mqlab_subscribe(connection, "q", NULL), "now");
    OK(mqlab_send(connection, "unread", &(mqlab_message){"stale", 5, .ttl_ms = 1}));
    consume(mqlab_subscribe(connection, "ActiveMQ.DLQ", NULL), "stale");
    mqlab_disconnect(connection);
    OK(mqlab_broker_stop(broker));
}

TEST(a_receiver_that_mqtt_floods_loses_its_connection_and_not_its_memory)
{
    enum { SIZE = 512 << 10 };
    mqlab_broker *broker = start((mqlab_broker_options){.listen = LISTEN("mqtt://127.0.0.1:0")});
    mqlab_connection *connection = connect_to(broker, "mqtt");
    MUST(mqlab_subscribe(connection, "topic://flood", NULL));
    char *body = calloc(1, SIZE);
    mqlab_message message = {body, SIZE, .transient = true};
    for (int i = 0; i < 400 && mqlab_send(connection, "topic://flood", &message) == MQLAB_OK; i++) {
    }
    FAILS(mqlab_send(connection, "topic://flood", &message), MQLAB_CLOSED, "64 MiB");
    free(body);
    mqlab_disconnect(connection);
    OK(mqlab_broker_stop(broker));
}

static void note_listening(void *count, const char *line)
{
    *(int *)count += strncmp(line, "listening on ", strlen("listening on ")) == 0;
}

TEST(the_program_keeps_its_signals_and_limits_and_gets_everything_back)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t limit = files.rlim_cur = files.rlim_max - 1;
    setrlimit(RLIMIT_NOFILE, &files);
    /* libuv keeps a pipe from its first use on. */
    OK(mqlab_broker_stop(start((mqlab_broker_options){0})));
    int open_files = count_entries("/proc/self/fd", "");
    int sockets = count_entries("/proc/self/fd", "socket:");

    int listeners = 0;
    mqlab_broker *broker =
        start((mqlab_broker_options){.log = note_listening, .log_context = &listeners});
    mqlab_connection *connection = connect_to(broker, "vm");
    OK(send_text(connection, "q", "x"));
    CHECK(count_entries("/proc/self/fd", "socket:") == sockets && listeners == 0);
    CHECK(count_entries(".", "mqlab-") == 1);
    const int numbers[] = {SIGINT, SIGTERM, SIGPIPE, SIGXFSZ};
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        CHECK(action.sa_handler == SIG_DFL && !sigismember(&blocked, numbers[i]));
    }
    getrlimit(RLIMIT_NOFILE, &files);
    CHECK(files.rlim_cur == limit);
    OK(mqlab_broker_stop(broker));
    mqlab_disconnect(connection);

    broker = start((mqlab_broker_options){
        .listen = LISTEN("tcp://127.0.0.1:0"), .log = note_listening, .log_context = &listeners});
    mqlab_disconnect(connect_to(broker, "tcp"));
    OK(mqlab_broker_stop(broker));
    CHECK(listeners == 1);
    CHECK(count_entries("/proc/self/fd", "") == open_files);
    CHECK(count_entries(".", "mqlab-") == 0);
}

TEST(a_limit_on_file_size_is_an_error_and_no_signal)
{
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, before.rlim_max});
    mqlab_broker *broker = mqlab_broker_start(NULL);
    setrlimit(RLIMIT_FSIZE, &before);
    FAILS(broker, NULL, "mqlab-");
}

static void raise_sigpipe(void *count, const char *line)
{
    (void)line;
    *(int *)count += raise(SIGPIPE) == 0;
}

/* As the system does to a thread that writes to a closed socket, which no test can time. */
TEST(a_broken_pipe_on_a_thread_of_the_library_kills_nobody)
{
    int raised = 0;
    OK(mqlab_broker_stop(start((mqlab_broker_options){
        .listen = LISTEN("tcp://127.0.0.1:0"), .log = raise_sigpipe, .log_context = &raised})));
    CHECK(raised > 0);
}
