#include "broker/wire/stomp.h"

#include "broker/base/loop.h"

#define WORD(text)                                                                                 \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

enum { COMMAND_BYTES_MAX = 16 };

static const struct mq_slice command_names[] = {
    WORD("SEND"),    WORD("MESSAGE"), WORD("ACK"),       WORD("RECEIPT"),    WORD("NACK"),
    WORD("BEGIN"),   WORD("COMMIT"),  WORD("ABORT"),     WORD("SUBSCRIBE"),  WORD("UNSUBSCRIBE"),
    WORD("CONNECT"), WORD("STOMP"),   WORD("CONNECTED"), WORD("DISCONNECT"), WORD("ERROR"),
};

const struct mq_slice mq_stomp_key_names[MQ_STOMP_KEYS] = {
    [MQ_STOMP_DESTINATION] = WORD("destination"),
    [MQ_STOMP_CONTENT_LENGTH] = WORD("content-length"),
    [MQ_STOMP_RECEIPT_WANTED] = WORD("receipt"),
    [MQ_STOMP_TRANSACTION] = WORD("transaction"),
    [MQ_STOMP_PERSISTENT] = WORD("persistent"),
    [MQ_STOMP_PRIORITY] = WORD("priority"),
    [MQ_STOMP_EXPIRES] = WORD("expires"),
    [MQ_STOMP_TIMESTAMP] = WORD("timestamp"),
    [MQ_STOMP_CORRELATION_ID] = WORD("correlation-id"),
    [MQ_STOMP_REPLY_TO] = WORD("reply-to"),
    [MQ_STOMP_TYPE] = WORD("type"),
    [MQ_STOMP_GROUP] = WORD("JMSXGroupID"),
    [MQ_STOMP_GROUP_SEQUENCE] = WORD("JMSXGroupSeq"),
    [MQ_STOMP_DEDUP_ID] = WORD("dedup-id"),
    [MQ_STOMP_BODY_KIND] = WORD("amq-msg-type"),
    [MQ_STOMP_MESSAGE_ID] = WORD("message-id"),
    [MQ_STOMP_SUBSCRIPTION] = WORD("subscription"),
    [MQ_STOMP_ACK_TOKEN] = WORD("ack"),
    [MQ_STOMP_REDELIVERED] = WORD("redelivered"),
    [MQ_STOMP_DELIVERY_COUNT] = WORD("JMSXDeliveryCount"),
    [MQ_STOMP_ORIGINAL_DESTINATION] = WORD("original-destination"),
};

/* Unrolled over a constant table, this compiles to a few comparisons of whole words. */
static inline size_t index_of(const struct mq_slice *words, size_t count, struct mq_slice word)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++) {
        if (word.size == words[i].size && memcmp(word.data, words[i].data, words[i].size) == 0) {
            return i;
        }
    }
    return count;
}

enum mq_stomp_key mq_stomp_key_of(struct mq_slice name)
{
    return (enum mq_stomp_key)index_of(mq_stomp_key_names, MQ_STOMP_KEYS, name);
}

/* The size of the command and headers with their blank line, or 0 if that has not come yet. */
static size_t measure_head(struct mq_slice input, size_t from)
{
    const char *end = input.data + MQ_MIN(input.size, MQ_STOMP_HEAD_BYTES_MAX);
    for (const char *at = input.data + from; (at = memchr(at, '\n', (size_t)(end - at)));) {
        at++;
        at += at < end && *at == '\r';
        if (at < end && *at == '\n') {
            return (size_t)(at + 1 - input.data);
        }
    }
    return 0;
}

static bool unescape(struct mq_slice *text, enum mq_stomp_version version, struct mq_buffer *room,
                     struct mq_error *error)
{
    if (!memchr(text->data, '\\', text->size)) {
        return true;
    }
    char *start = room->data + room->size;
    for (size_t i = 0; i < text->size; i++) {
        char byte = text->data[i];
        if (byte == '\\') {
            int code = ++i < text->size ? text->data[i] : ' ';
            if (code != '\\' && code != 'n' && code != 'c' &&
                (code != 'r' || version != MQ_STOMP_1_2)) {
                return MQ_FAIL(error, "undefined escape \\%c in a header", code);
            }
            byte = (char)(code == 'n' ? '\n' : code == 'c' ? ':' : code == 'r' ? '\r' : '\\');
        }
        room->data[room->size++] = byte;
    }
    *text = (struct mq_slice){start, (size_t)(room->data + room->size - start)};
    return true;
}

/* Takes a line off `head`, which ends with a newline. */
static struct mq_slice take_line(struct mq_slice *head, bool strip_return)
{
    struct mq_slice line = mq_slice_split(head, '\n');
    line.size -= strip_return && line.size && line.data[line.size - 1] == '\r';
    return line;
}

static bool read_command(struct mq_slice line, struct mq_stomp_frame *frame, struct mq_error *error)
{
    size_t command = index_of(command_names, MQ_COUNT(command_names), line);
    frame->command = (enum mq_stomp_command)command;
    line.size = MQ_MIN(line.size, COMMAND_BYTES_MAX);
    return command < MQ_COUNT(command_names) ||
           MQ_FAIL(error, "'%.*s' is not a STOMP command", MQ_SHOW(line));
}

static bool read_head(enum mq_stomp_version version, struct mq_slice head,
                      struct mq_stomp_frame *frame, struct mq_error *error)
{
    if (memchr(head.data, '\0', head.size)) {
        return MQ_FAIL(error, "the frame ends before the blank line that must follow its headers");
    }
    struct mq_slice command = take_line(&head, true);
    if (!read_command(command, frame, error)) {
        return false;
    }
    /* Before 1.2 a carriage return is data, unless the sender ends every line with one. */
    bool strip_return = version == MQ_STOMP_1_2 || command.data[command.size] == '\r';
    bool greeting = frame->command >= MQ_STOMP_CONNECT && frame->command <= MQ_STOMP_CONNECTED;
    bool escaped = version != MQ_STOMP_1_0 && !greeting && memchr(head.data, '\\', head.size);
    if (escaped) {
        /* Room for the whole head, so that earlier values stay where they are. */
        mq_buffer_extend(&frame->unescaped, head.size);
        frame->unescaped.size = 0;
    }
    for (size_t count = 0; head.size > 2 || (head.size == 2 && head.data[0] != '\r'); count++) {
        struct mq_slice value = take_line(&head, strip_return);
        struct mq_slice name = mq_slice_split(&value, ':');
        if (!value.data || name.size == 0) {
            return MQ_FAIL(error, "a header needs a name and a colon");
        }
        if (count == MQ_STOMP_HEADERS_MAX) {
            return MQ_FAIL(error, "a frame may have at most %d headers", MQ_STOMP_HEADERS_MAX);
        }
        if (escaped && (!unescape(&name, version, &frame->unescaped, error) ||
                        !unescape(&value, version, &frame->unescaped, error))) {
            return false;
        }
        if (version == MQ_STOMP_1_0 && !greeting) {
            value = mq_slice_trim(value); /* 1.0's own examples pad their values */
        }
        enum mq_stomp_key key = mq_stomp_key_of(name);
        if (key == MQ_STOMP_KEYS) {
            MQ_PUSH(frame->others) = (struct mq_stomp_header){name, value};
        } else if (!frame->known[key].data) {
            frame->known[key] = value;
        }
    }
    return true;
}

/* Refuses at once what can never become a frame, such as another protocol's greeting. */
static bool check_unfinished_head(const struct mq_stomp_parser *parser, struct mq_slice input,
                                  struct mq_stomp_frame *frame, struct mq_error *error)
{
    if (input.size >= MQ_STOMP_HEAD_BYTES_MAX) {
        return MQ_FAIL(error, "the headers are longer than %d bytes", MQ_STOMP_HEAD_BYTES_MAX);
    }
    struct mq_slice start = {input.data, MQ_MIN(input.size, COMMAND_BYTES_MAX)};
    struct mq_slice command = take_line(&start, true);
    if ((start.data || input.size >= COMMAND_BYTES_MAX) && !read_command(command, frame, error)) {
        return false;
    }
    return !memchr(input.data + parser->searched_bytes, '\0',
                   input.size - parser->searched_bytes) ||
           MQ_FAIL(error, "the frame ends before the blank line that must follow its headers");
}

static enum mq_stomp_result read_body(struct mq_stomp_parser *parser, struct mq_slice input,
                                      size_t head_size, struct mq_stomp_frame *frame,
                                      struct mq_error *error)
{
    struct mq_slice length = frame->known[MQ_STOMP_CONTENT_LENGTH];
    struct mq_slice rest = mq_slice_from(input, head_size);
    uint64_t size = 0;
    if (!length.data) {
        const char *end = memchr(rest.data, '\0', rest.size);
        size = end ? (uint64_t)(end - rest.data) : rest.size;
    } else if (!mq_slice_to_number(length, &size)) {
        mq_error_set(error, "content-length '%.*s' is not a number", MQ_SHOW(length));
        return MQ_STOMP_MALFORMED;
    }
    if (size > parser->body_bytes_max) {
        mq_error_set(error, "the body is larger than the limit of %zu bytes",
                     parser->body_bytes_max);
        return MQ_STOMP_MALFORMED;
    }
    if (size >= rest.size) {
        parser->in_body = !length.data;
        parser->searched_bytes = length.data ? 0 : input.size;
        parser->needed_bytes = head_size + (length.data ? size : parser->body_bytes_max) + 1;
        return MQ_STOMP_INCOMPLETE;
    }
    if (rest.data[size] != '\0') {
        mq_error_set(error, "the body does not end with NUL where content-length says");
        return MQ_STOMP_MALFORMED;
    }
    frame->body = (struct mq_slice){rest.data, size};
    return MQ_STOMP_FRAME;
}

/* Whether the body that an earlier call found unfinished still is. */
static bool awaits_body(struct mq_stomp_parser *parser, struct mq_slice input)
{
    if (input.size >= parser->needed_bytes) {
        return false;
    }
    if (!parser->in_body) {
        return true;
    }
    size_t from = parser->searched_bytes;
    parser->searched_bytes = input.size;
    return !memchr(input.data + from, '\0', input.size - from);
}

enum mq_stomp_result mq_stomp_parse(struct mq_stomp_parser *parser, struct mq_slice *input,
                                    struct mq_stomp_frame *frame, struct mq_error *error)
{
    while (input->size && (input->data[0] == '\n' || input->data[0] == '\r')) {
        *input = mq_slice_from(*input, 1);
    }
    if (input->size == 0 || awaits_body(parser, *input)) {
        return MQ_STOMP_INCOMPLETE;
    }
    memset(frame->known, 0, sizeof frame->known);
    frame->others.count = 0;
    size_t head_size = measure_head(*input, parser->in_body ? 0 : parser->searched_bytes);
    if (head_size == 0) {
        if (!check_unfinished_head(parser, *input, frame, error)) {
            return MQ_STOMP_MALFORMED;
        }
        /* The blank line may have begun in the last two bytes. */
        parser->searched_bytes = input->size > 2 ? input->size - 2 : 0;
        return MQ_STOMP_INCOMPLETE;
    }
    parser->needed_bytes = parser->searched_bytes = 0;
    parser->in_body = false;
    if (!read_head(parser->version, (struct mq_slice){input->data, head_size}, frame, error)) {
        return MQ_STOMP_MALFORMED;
    }
    enum mq_stomp_result result = read_body(parser, *input, head_size, frame, error);
    if (result == MQ_STOMP_FRAME) {
        *input = mq_slice_from(*input, head_size + frame->body.size + 1);
    }
    return result;
}

struct mq_slice mq_stomp_find(const struct mq_stomp_frame *frame, const char *name)
{
    struct mq_slice wanted = mq_slice_of(name);
    MQ_EACH(header, frame->others)
    {
        if (mq_slice_equal(header->name, wanted)) {
            return header->value;
        }
    }
    return (struct mq_slice){0};
}

void mq_stomp_frame_fini(struct mq_stomp_frame *frame)
{
    MQ_RELEASE(frame->others);
    mq_buffer_fini(&frame->unescaped);
}

/* 1.0 has no escapes. What would break its framing is written as 1.1 would, and nothing else. No
 * version has one for NUL, which would end the frame, so that becomes U+FFFD. */
static void put_escaped(struct mq_buffer *output, enum mq_stomp_version version, bool is_name,
                        struct mq_slice text)
{
    static const char codes[256] = {
        ['\0'] = '0', ['\n'] = 'n', ['\r'] = 'r', [':'] = 'c', ['\\'] = '\\'};
    char *at = mq_buffer_extend(output, 3 * text.size);
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        char code = codes[(unsigned char)byte];
        if (!code || (byte && version != MQ_STOMP_1_2 && code != 'n' && !(code == 'c' && is_name) &&
                      (version == MQ_STOMP_1_0 || code == 'r'))) {
            *at++ = byte;
        } else if (byte) {
            *at++ = '\\';
            *at++ = code;
        } else {
            at = mempcpy(at, "\uFFFD", 3);
        }
    }
    output->size = (size_t)(at - output->data);
}

void mq_stomp_put_text(struct mq_buffer *output, enum mq_stomp_version version,
                       struct mq_slice text)
{
    put_escaped(output, version, false, text);
}

void mq_stomp_put_header(struct mq_buffer *output, enum mq_stomp_version version,
                         struct mq_slice name, struct mq_slice value)
{
    put_escaped(output, version, true, name);
    mq_buffer_add_byte(output, ':');
    put_escaped(output, version, false, value);
    mq_buffer_add_byte(output, '\n');
}

void mq_stomp_put_body(struct mq_buffer *output, struct mq_slice body, bool counted)
{
    if (counted) {
        mq_stomp_put_number(output, "content-length", body.size);
    }
    mq_buffer_add_byte(output, '\n');
    mq_buffer_add_slice(output, body);
    mq_buffer_add(output, "\0\n", 2);
}

bool mq_stomp_body_is_text(const struct mq_stomp_frame *frame)
{
    struct mq_slice kind = frame->known[MQ_STOMP_BODY_KIND];
    return kind.data ? mq_slice_equal_ignoring_case(kind, "text")
                     : !frame->known[MQ_STOMP_CONTENT_LENGTH].data;
}

bool mq_stomp_read_heartbeat(struct mq_slice text, int64_t *sends_ns, int64_t *wants_ns)
{
    uint64_t sends_ms = 0;
    uint64_t wants_ms = 0;
    if (text.data && (!mq_slice_to_number(mq_slice_trim(mq_slice_split(&text, ',')), &sends_ms) ||
                      !mq_slice_to_number(mq_slice_trim(text), &wants_ms))) {
        return false;
    }
    *sends_ns = (int64_t)MQ_MIN(sends_ms, INT32_MAX) * MQ_MS;
    *wants_ns = (int64_t)MQ_MIN(wants_ms, INT32_MAX) * MQ_MS;
    return true;
}
