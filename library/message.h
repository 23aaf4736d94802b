/* message.h: the library's messages and destinations, to and from those of the clients. */
#ifndef MQ_LIBRARY_MESSAGE_H
#define MQ_LIBRARY_MESSAGE_H

#include "conformance/client/client.h"
#include "library/mqlab.h"

/* Fails, naming what is asked for, if the client's protocol lacks it. */
bool mq_library_need(const struct mq_client *client, bool is_asked, enum mq_ability ability,
                     struct mq_error *error);

/* The address borrows from the text. */
bool mq_library_read_address(const struct mq_client *client, const char *text, bool subscribes,
                             struct mq_address *address, struct mq_error *error);

/* Checks a message, and fills in all but its number. It borrows from the arguments. */
bool mq_library_compose(const struct mq_client *client, const char *destination,
                        const mqlab_message *message, struct mq_buffer *room,
                        struct mq_client_message *composed, struct mq_error *error);

/* A message that has arrived, in one allocation, for free(). */
struct mq_arrival {
    mqlab_message shown;
    struct mq_client_message kept;
    struct mq_link link;
    size_t size_bytes;
    uint64_t taker;  /* the serial of the subscription that gave it out; 0 once it is settled */
    uint64_t number; /* among those that it gave out, from 1 */
};

struct mq_arrival *mq_arrival_new(const struct mq_client_message *message,
                                  const struct mq_conventions *conventions);

/* Frees each, and leaves the list empty. */
void mq_arrivals_clear(struct mq_list *arrivals);

#endif
