/* Measures vm:// with bodies of 1 KiB. A folder as the argument makes them persistent and synced.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "library/mqlab.h"

enum { ROUNDS = 20000 };

static char body[1024];
static mqlab_message sent = {.body = body, .size = sizeof body};

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", mqlab_error());
        exit(1);
    }
}

static double now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Returns when it was received. */
static double consume(mqlab_subscription *queue)
{
    mqlab_message *message = NULL;
    require(mqlab_receive(queue, 10000, &message) == MQLAB_OK);
    double received_us = now_us();
    require(mqlab_ack(queue, message) == MQLAB_OK);
    mqlab_message_free(message);
    return received_us;
}

static void *produce(void *connection)
{
    for (int i = 0; i < ROUNDS; i++) {
        require(mqlab_send(connection, "q", &sent) == MQLAB_OK);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    static double trips_us[ROUNDS];
    sent.transient = count < 2;
    double began_us = now_us();
    mqlab_broker *broker = mqlab_broker_start(&(mqlab_broker_options){.data = arguments[1]});
    require(broker);
    printf("start %.1f ms\n", (now_us() - began_us) / 1e3);
    mqlab_connection *sender = mqlab_connect(mqlab_broker_url(broker, "vm"), NULL);
    mqlab_connection *receiver = mqlab_connect(mqlab_broker_url(broker, "vm"), NULL);
    mqlab_subscription *queue = mqlab_subscribe(receiver, "q", NULL);
    for (int i = 0; i < ROUNDS; i++) {
        began_us = now_us();
        require(mqlab_send(sender, "q", &sent) == MQLAB_OK);
        trips_us[i] = consume(queue) - began_us;
    }
    qsort(trips_us, ROUNDS, sizeof *trips_us, compare);
    printf("send to receive: median %.0f us, p99 %.0f us\n", trips_us[ROUNDS / 2],
           trips_us[ROUNDS * 99 / 100]);

    pthread_t producer;
    began_us = now_us();
    pthread_create(&producer, NULL, produce, sender);
    for (int i = 0; i < ROUNDS; i++) {
        consume(queue);
    }
    pthread_join(producer, NULL);
    printf("two threads: %.0f messages/s\n", ROUNDS / (now_us() - began_us) * 1e6);
    mqlab_disconnect(sender);
    mqlab_disconnect(receiver);
    return mqlab_broker_stop(broker);
}
