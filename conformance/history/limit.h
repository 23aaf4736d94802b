/* limit.h: how large a history may grow. */
#ifndef MQ_HISTORY_LIMIT_H
#define MQ_HISTORY_LIMIT_H

/* Of sends, and of deliveries. Rows are numbered in 32 bits, with room for the sweep. */
enum { MQ_MESSAGES_MAX = 2000000000 };

/* The scratch space that recording, judging and reporting take at their peak. A message to a queue
 * is one send and one delivery; each further subscriber adds a delivery. */
enum {
    MQ_SCRATCH_BYTES_PER_SEND = 180,
    MQ_SCRATCH_BYTES_PER_DELIVERY = 120,
};

#endif
