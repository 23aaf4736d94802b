/* A broker inside a program, and a request with its reply.
 *
 *     cc embed.c $(pkg-config --cflags --libs mqlab) -o embed
 *     ./embed                          uses a broker of its own, with no socket
 *     ./embed tcp://127.0.0.1:61616    makes the same calls on another one
 */
#include <mqlab.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_MS = 20000 };

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "embed: %s\n", mqlab_error());
        exit(1);
    }
}

static void place_order(mqlab_connection *shop, const char *goods, int total)
{
    mqlab_property property = {.name = "total", .type = MQLAB_INTEGER, .integer = total};
    mqlab_message order = {.body = goods,
                           .size = strlen(goods),
                           .properties = &property,
                           .property_count = 1,
                           .reply_to = "temp-queue://answers",
                           .correlation_id = "order-1"};
    require(mqlab_send(shop, "queue://orders", &order) == MQLAB_OK);
}

/* In one transaction, so that no order is consumed without its answer. */
static void answer_order(mqlab_connection *office)
{
    mqlab_subscribe_options large_ones = {.selector = "total > 100"};
    mqlab_subscription *orders = mqlab_subscribe(office, "queue://orders", &large_ones);
    require(orders);
    mqlab_message *order = NULL;
    require(mqlab_receive(orders, PATIENCE_MS, &order) == MQLAB_OK);
    printf("ordered: %s, for %s\n", (const char *)order->body,
           mqlab_message_property(order, "total")->text);

    mqlab_message answer = {
        .body = "approved", .size = strlen("approved"), .correlation_id = order->correlation_id};
    require(mqlab_begin(office) == MQLAB_OK);
    require(mqlab_send(office, order->reply_to, &answer) == MQLAB_OK);
    require(mqlab_ack(orders, order) == MQLAB_OK);
    require(mqlab_commit(office) == MQLAB_OK);
    mqlab_message_free(order);
}

int main(int count, char **arguments)
{
    mqlab_broker *broker = NULL;
    if (count < 2) {
        broker = mqlab_broker_start(&(mqlab_broker_options){.name = "example"});
        require(broker);
    }
    const char *url = broker ? "vm://example" : arguments[1];
    mqlab_connection *shop = mqlab_connect(url, NULL);
    mqlab_connection *office = mqlab_connect(url, NULL);
    require(shop && office);
    mqlab_subscription *answers = mqlab_subscribe(shop, "temp-queue://answers", NULL);
    require(answers);

    place_order(shop, "a piano", 4200);
    answer_order(office);

    mqlab_message *answer = NULL;
    require(mqlab_receive(answers, PATIENCE_MS, &answer) == MQLAB_OK);
    printf("%s: %s\n", answer->correlation_id, (const char *)answer->body);
    require(mqlab_ack(answers, answer) == MQLAB_OK);
    mqlab_message_free(answer);

    mqlab_disconnect(office);
    mqlab_disconnect(shop);
    require(mqlab_broker_stop(broker) == MQLAB_OK);
    puts("done");
    return 0;
}
