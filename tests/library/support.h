/* support.h: what the library's tests share. They use only its public header. */
#ifndef MQ_TESTS_LIBRARY_SUPPORT_H
#define MQ_TESTS_LIBRARY_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "library/mqlab.h"
#include "tests/unit/test.h"

enum { PATIENCE_MS = 60000 };

/* For a step without which a test cannot go on. */
#define MUST(condition)                                                                            \
    ((condition) ? (void)CHECK(true)                                                               \
                 : (fprintf(stderr, "%s:%d: not %s; the last error was: %s\n", __FILE__, __LINE__, \
                            #condition, mqlab_error()),                                            \
                    _Exit(1)))
#define OK(call) MUST((call) == MQLAB_OK)
#define FAILS(call, result, words) MUST((call) == (result) && strstr(mqlab_error(), words))

static inline bool is(const void *text, const char *expected)
{
    return text && strcmp(text, expected) == 0;
}

static inline mqlab_status send_text(mqlab_connection *connection, const char *to, const char *text)
{
    return mqlab_send(connection, to, &(mqlab_message){.body = text, .size = strlen(text)});
}

static inline mqlab_message *expect(mqlab_subscription *subscription, const char *text)
{
    mqlab_message *message = NULL;
    OK(mqlab_receive(subscription, PATIENCE_MS, &message));
    if (!is(message->body, text)) {
        fprintf(stderr, "expected '%s', got '%s'\n", text, (const char *)message->body);
    }
    MUST(is(message->body, text));
    return message;
}

/* Returns its redeliveries. */
static inline unsigned consume(mqlab_subscription *subscription, const char *text)
{
    mqlab_message *message = expect(subscription, text);
    unsigned redeliveries = message->redeliveries;
    OK(mqlab_ack(subscription, message));
    mqlab_message_free(message);
    return redeliveries;
}

#endif
