/* stomp.h: STOMP 1.0, 1.1 and 1.2 frames, to and from bytes, for brokers and clients alike. */
#ifndef MQ_WIRE_STOMP_H
#define MQ_WIRE_STOMP_H

#include "broker/base/address.h"
#include "broker/base/buffer.h"

enum mq_stomp_version { MQ_STOMP_1_0, MQ_STOMP_1_1, MQ_STOMP_1_2 };

enum { MQ_STOMP_HEADERS_MAX = 1000, MQ_STOMP_HEAD_BYTES_MAX = 1 << 20 };

enum mq_stomp_command {
    MQ_STOMP_SEND,
    MQ_STOMP_MESSAGE,
    MQ_STOMP_ACK,
    MQ_STOMP_RECEIPT,
    MQ_STOMP_NACK,
    MQ_STOMP_BEGIN,
    MQ_STOMP_COMMIT,
    MQ_STOMP_ABORT,
    MQ_STOMP_SUBSCRIBE,
    MQ_STOMP_UNSUBSCRIBE,
    MQ_STOMP_CONNECT,
    MQ_STOMP_STOMP,
    MQ_STOMP_CONNECTED,
    MQ_STOMP_DISCONNECT,
    MQ_STOMP_ERROR,
};

/* Headers that mean something on a SEND or a MESSAGE. */
enum mq_stomp_key {
    MQ_STOMP_DESTINATION,
    MQ_STOMP_CONTENT_LENGTH,
    MQ_STOMP_RECEIPT_WANTED,
    MQ_STOMP_TRANSACTION,
    MQ_STOMP_PERSISTENT,
    MQ_STOMP_PRIORITY,
    MQ_STOMP_EXPIRES,
    MQ_STOMP_TIMESTAMP,
    MQ_STOMP_CORRELATION_ID,
    MQ_STOMP_REPLY_TO,
    MQ_STOMP_TYPE,
    MQ_STOMP_GROUP,
    MQ_STOMP_GROUP_SEQUENCE,
    MQ_STOMP_DEDUP_ID,
    MQ_STOMP_BODY_KIND,
    MQ_STOMP_MESSAGE_ID,
    MQ_STOMP_SUBSCRIPTION,
    MQ_STOMP_ACK_TOKEN,
    MQ_STOMP_REDELIVERED,
    MQ_STOMP_DELIVERY_COUNT,
    MQ_STOMP_ORIGINAL_DESTINATION,
    MQ_STOMP_KEYS,
};

extern const struct mq_slice mq_stomp_key_names[MQ_STOMP_KEYS];

/* MQ_STOMP_KEYS for any other name. */
enum mq_stomp_key mq_stomp_key_of(struct mq_slice name);

struct mq_stomp_header {
    struct mq_slice name, value;
};

/* Unescaped, and valid until the input moves or the frame is parsed into again. Zeroed is ready
 * for use, and one frame can serve any number of parsers. */
struct mq_stomp_frame {
    enum mq_stomp_command command;
    struct mq_slice known[MQ_STOMP_KEYS]; /* the first of each; absent if there was none */
    MQ_ARRAY(struct mq_stomp_header) others;
    struct mq_slice body;
    struct mq_buffer unescaped;
};

/* What a parser remembers of an unfinished frame, so that no byte is searched twice. */
struct mq_stomp_parser {
    enum mq_stomp_version version;
    size_t body_bytes_max;
    size_t needed_bytes;   /* by content-length */
    size_t searched_bytes; /* for the end of the head, or of the body if `in_body` */
    bool in_body;
};

enum mq_stomp_result { MQ_STOMP_FRAME, MQ_STOMP_INCOMPLETE, MQ_STOMP_MALFORMED };

/* Takes heart-beats and at most one frame off `input`. After MQ_STOMP_INCOMPLETE, call again with
 * what is left of the input and more. After MQ_STOMP_MALFORMED the stream is unusable, and the
 * frame holds the headers that came before the fault. */
enum mq_stomp_result mq_stomp_parse(struct mq_stomp_parser *parser, struct mq_slice *input,
                                    struct mq_stomp_frame *frame, struct mq_error *error);

/* The first header of that name that is not one of the known keys; absent if there is none. */
struct mq_slice mq_stomp_find(const struct mq_stomp_frame *frame, const char *name);
void mq_stomp_frame_fini(struct mq_stomp_frame *frame);

/* A frame is written as its command and a newline, then headers, then mq_stomp_put_body. */
void mq_stomp_put_text(struct mq_buffer *output, enum mq_stomp_version version,
                       struct mq_slice text);
void mq_stomp_put_header(struct mq_buffer *output, enum mq_stomp_version version,
                         struct mq_slice name, struct mq_slice value);

/* For names that need no escaping. An absent value writes nothing. */
static inline void mq_stomp_put(struct mq_buffer *output, enum mq_stomp_version version,
                                const char *name, struct mq_slice value)
{
    if (value.data) {
        mq_buffer_add_text(output, name);
        mq_buffer_add_byte(output, ':');
        mq_stomp_put_text(output, version, value);
        mq_buffer_add_byte(output, '\n');
    }
}

static inline void mq_stomp_put_number(struct mq_buffer *output, const char *name, uint64_t value)
{
    mq_buffer_add_text(output, name);
    mq_buffer_add_byte(output, ':');
    mq_buffer_add_number(output, value);
    mq_buffer_add_byte(output, '\n');
}

/* Ends the frame. Only a `counted` body may hold a NUL. */
void mq_stomp_put_body(struct mq_buffer *output, struct mq_slice body, bool counted);

/* As ActiveMQ tells: by `amq-msg-type`, or else by the lack of a `content-length`. */
bool mq_stomp_body_is_text(const struct mq_stomp_frame *frame);

/* Reads "milliseconds,milliseconds" as nanoseconds. An absent header is 0,0. */
bool mq_stomp_read_heartbeat(struct mq_slice text, int64_t *sends_ns, int64_t *wants_ns);

#endif
