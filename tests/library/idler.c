/* Connects to a URL, does nothing until its input ends, then sends and says why that failed. */
#include <stdio.h>

#include "library/mqlab.h"

int main(int count, char **arguments)
{
    mqlab_connect_options options = {.heartbeat_ms = 100};
    mqlab_connection *connection = mqlab_connect(arguments[count - 1], &options);
    while (getchar() != EOF) {
    }
    mqlab_status status = mqlab_send(connection, "q", &(mqlab_message){.body = "x", .size = 1});
    puts(mqlab_error());
    mqlab_disconnect(connection);
    return status != MQLAB_CLOSED;
}
