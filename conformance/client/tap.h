/* tap.h: a copy of the bytes that clients exchange with brokers, inside any TLS or WebSocket, with
 * passwords blotted out. It changes nothing that it watches. */
#ifndef MQ_CLIENT_TAP_H
#define MQ_CLIENT_TAP_H

#include "conformance/history/history.h"

#include "broker/base/buffer.h"

enum mq_tap_event { MQ_TAP_OPENED, MQ_TAP_WROTE, MQ_TAP_READ, MQ_TAP_CLOSED };

/* An entry is this, then the rows of the sends that its frames concern, then their bytes. */
struct mq_tap_head {
    int64_t time_ns;
    uint32_t line;   /* numbers the connections, from 1 */
    uint32_t client; /* a row of the history's clients */
    uint16_t event, protocol;
    uint32_t send_count;
    uint64_t size_bytes;
};

struct mq_tap {
    /* Gets whole entries in the order of time. False: it wants no more. */
    bool (*take)(struct mq_tap *tap, struct mq_slice entries);
    const struct mq_history *history; /* these two are set by whoever records */
    uint64_t run;

    bool is_full;
    bool is_reading; /* what is written in answer to a frame waits for that frame */
    uint32_t line_count;
    struct mq_buffer writing_about, reading_about, entries, answers;
};

struct mq_client;

/* All of these do nothing without a tap. The first two note that what is written until the next
 * mq_tap_forget, or the frame that is being read, concerns a send. */
void mq_tap_note_writing(struct mq_tap *tap, uint32_t send);
void mq_tap_note_reading(struct mq_tap *tap, uint32_t send);
void mq_tap_forget(struct mq_tap *tap);

/* MQ_TAP_READ follows each mq_tap_begin_reading, with the bytes that were used, if any. */
void mq_tap_begin_reading(struct mq_tap *tap);
void mq_tap_record(struct mq_client *client, enum mq_tap_event event, struct mq_slice bytes);

void mq_tap_fini(struct mq_tap *tap);

#endif
