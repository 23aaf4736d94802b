#include "broker/admin/browse.h"

#include "broker/admin/tour.h"
#include "broker/core/transfer.h"
#include "broker/protocol/plain.h"

enum { LIMIT_DEFAULT = 50, LIMIT_MAX = 1000, EXAMINED_MAX = 50000, PAGE_BYTES_MAX = 1 << 20 };
enum { PREVIEW_BYTES = 200, BODY_BYTES_MAX = 1 << 20 };

/* Spelling a message takes about as long as passing this many. */
enum { SPELLING_COST = 40 };

static void write_date(struct mq_buffer *json, const char *key, int64_t date_ms)
{
    if (date_ms) {
        mq_write_number(json, key, date_ms);
    } else {
        mq_write_null(json, key);
    }
}

static void write_properties(struct mq_buffer *json, struct mq_slice packed, struct mq_buffer *room)
{
    static const char *const types[] = {"null",  "boolean", "byte",   "short",  "int",
                                        "long",  "float",   "double", "string", "char",
                                        "bytes", "map",     "list"};
    mq_write_open(json, "properties", '[');
    struct mq_slice name;
    for (struct mq_value value; mq_properties_next(&packed, &name, &value);) {
        struct mq_slice text = value.type ? mq_plain_value(value, room) : MQ_SLICE("");
        mq_write_open(json, NULL, '{');
        mq_write_text(json, "name", name);
        mq_write_word(json, "type", types[value.type]);
        mq_write_text(json, "value", text.data ? text : MQ_SLICE(""));
        mq_write_close(json, '}');
    }
    mq_write_close(json, ']');
}

static bool is_printable(struct mq_slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r') {
            return false;
        }
    }
    return mq_slice_is_utf8(text);
}

/* At most that many bytes, and no part of a character. */
static struct mq_slice cut_text(struct mq_slice text, size_t size_max)
{
    size_t size = MQ_MIN(text.size, size_max);
    for (int back = 0; back < 3 && size < text.size && (text.data[size] & 0xC0) == 0x80; back++) {
        size--;
    }
    return (struct mq_slice){text.data ? text.data : "", size};
}

static void write_body(struct mq_buffer *json, const struct mq_message *message, size_t size_max,
                       struct mq_buffer *room)
{
    static const char *const kinds[] = {"text",   "bytes", "map",  "stream",
                                        "object", "none",  "none", "map"};
    struct mq_slice stored = mq_message_part(message, MQ_PART_BODY);
    /* A map has to be spelled whole, however little of it is shown. */
    bool is_left_out =
        mq_plain_is_json(message) && stored.size > MQ_MIN(size_max * 64, BODY_BYTES_MAX);
    struct mq_slice body = is_left_out ? MQ_SLICE("") : mq_plain_body(message, room);
    struct mq_slice shown = cut_text(body, size_max);
    mq_write_open(json, "body", '{');
    mq_write_word(json, "kind", kinds[message->head.body_kind % MQ_COUNT(kinds)]);
    mq_write_number(json, "bytes", (int64_t)(is_left_out ? stored.size : body.size));
    if (is_printable(shown)) {
        mq_write_word(json, "encoding", "text");
        mq_write_text(json, "data", shown);
    } else {
        shown.size = MQ_MIN(body.size, size_max);
        mq_write_word(json, "encoding", "base64");
        mq_write_base64(json, "data", shown);
    }
    mq_write_flag(json, "truncated", is_left_out || shown.size < body.size);
    mq_write_close(json, '}');
}

static void write_headers(struct mq_buffer *json, const struct mq_message *message)
{
    const struct mq_message_head *head = &message->head;
    char id[MQ_ID_TEXT_BYTES];
    mq_write_text(json, "id", mq_message_id(message, id));
    mq_write_address(json, "destination", mq_message_address(message, MQ_PART_DESTINATION));
    mq_write_flag(json, "persistent", head->persistent);
    mq_write_number(json, "priority", head->priority);
    write_date(json, "timestamp_ms", head->timestamp_ms);
    write_date(json, "expires_ms", head->expires_ms);
    write_date(json, "due_ms", head->deliver_at_ns / MQ_MS);
    mq_write_text(json, "correlation_id", mq_message_part(message, MQ_PART_CORRELATION_ID));
    mq_write_address(json, "reply_to", mq_message_address(message, MQ_PART_REPLY_TO));
    mq_write_text(json, "type", mq_message_part(message, MQ_PART_TYPE));
    mq_write_text(json, "group", mq_message_part(message, MQ_PART_GROUP));
    mq_write_number(json, "group_sequence", head->group_sequence);
    mq_write_address(json, "original_destination",
                     mq_message_address(message, MQ_PART_ORIGINAL_DESTINATION));
    mq_write_text(
        json, "cause",
        mq_properties_text(mq_message_part(message, MQ_PART_PROPERTIES), MQ_DEAD_LETTER_CAUSE));
    mq_write_address(json, "retry_to", mq_transfer_way_back(message));
}

static void write_message(struct mq_tour *tour, const struct mq_entry *entry, size_t body_bytes_max)
{
    static const char *const states[] = {[MQ_ENTRY_READY] = "ready",
                                         [MQ_ENTRY_PARKED] = "parked",
                                         [MQ_ENTRY_HELD] = "held",
                                         [MQ_ENTRY_DELAYED] = "scheduled"};
    struct mq_buffer *json = &tour->request.json;
    struct mq_buffer room = {0};
    mq_request_write_id(&tour->request, "ref",
                        (uint64_t[]){tour->queue_number, (uint64_t)mq_entry_rank(entry)}, 2);
    mq_write_word(json, "state", states[entry->state]);
    mq_write_number(json, "deliveries", entry->deliveries);
    write_headers(json, entry->message);
    write_properties(json, mq_message_part(entry->message, MQ_PART_PROPERTIES), &room);
    write_body(json, entry->message, body_bytes_max, &room);
    mq_buffer_fini(&room);
}

static enum mq_admission list_message(struct mq_tour *tour, struct mq_entry *entry)
{
    struct mq_buffer *json = &tour->request.json;
    mq_write_open(json, NULL, '{');
    write_message(tour, entry, PREVIEW_BYTES);
    mq_write_close(json, '}');
    tour->walk.allowance -= SPELLING_COST;
    if (json->size >= PAGE_BYTES_MAX) {
        tour->count_max = tour->count + 1;
    }
    return MQ_ADMITTED;
}

static bool end_page(struct mq_tour *tour)
{
    struct mq_request *request = &tour->request;
    mq_write_close(&request->json, ']');
    mq_request_write_now(request);
    mq_write_number(&request->json, "total", (int64_t)tour->total);
    mq_write_number(&request->json, "examined", (int64_t)tour->examined_count);
    if (tour->has_more) {
        mq_request_write_id(request, "next", (uint64_t[]){tour->queue_number, tour->rank}, 2);
    } else {
        mq_write_null(&request->json, "next");
    }
    return true;
}

bool mq_admin_browse(struct mq_request *request)
{
    struct mq_tour terms = {.visit = list_message,
                            .finish = end_page,
                            .right = MQ_RIGHT_READ,
                            .count_max = LIMIT_DEFAULT,
                            .examined_max = EXAMINED_MAX};
    struct mq_queue *queue = NULL;
    uint64_t cursor[2] = {0};
    bool has_cursor = mq_request_text(request, "cursor").size;
    if (!mq_place_find(request, 1U << MQ_RIGHT_READ, &queue) ||
        !mq_request_number(request, "limit", LIMIT_MAX, &terms.count_max) ||
        !mq_request_number(request, "offset", INT64_MAX, &terms.skip_count) ||
        (has_cursor && !mq_request_id(request, "cursor", cursor, MQ_COUNT(cursor)))) {
        return false;
    }
    if (!terms.count_max || (has_cursor && terms.skip_count)) {
        return MQ_FAIL(&request->error,
                       "give a limit above 0, and a cursor or an offset but not both");
    }
    /* A queue that has been empty since has a new number, and all that it has is new. */
    terms.rank = queue && queue->number == cursor[0] ? cursor[1] : 0;
    mq_write_open(&request->json, "items", '[');
    return mq_tour_start(request, &terms, queue, MQ_SLICE(""));
}

static enum mq_admission show_message(struct mq_tour *tour, struct mq_entry *entry)
{
    write_message(tour, entry, BODY_BYTES_MAX);
    return MQ_ADMITTED;
}

/* Whatever the body holds, a browser only saves it. */
static enum mq_admission give_body(struct mq_tour *tour, struct mq_entry *entry)
{
    struct mq_http_peer *peer = tour->request.peer;
    struct mq_buffer room = {0};
    mq_buffer_add_text(&mq_http_rooms_of(peer)->headers,
                       "Content-Security-Policy: sandbox; default-src 'none'\r\n"
                       "Content-Disposition: attachment\r\n");
    mq_http_answer(peer, HTTP_STATUS_OK, "application/octet-stream",
                   mq_plain_body(entry->message, &room));
    mq_buffer_fini(&room);
    tour->request.is_passed_on = true;
    return MQ_ADMITTED;
}

static bool succeed(struct mq_tour *tour)
{
    (void)tour;
    return true;
}

static bool look_at(struct mq_request *request, struct mq_tour terms)
{
    struct mq_queue *queue = NULL;
    terms.finish = succeed;
    terms.right = MQ_RIGHT_READ;
    return mq_place_find(request, 1U << MQ_RIGHT_READ, &queue) &&
           mq_tour_start_at_ref(request, &terms, queue, MQ_SLICE(""));
}

bool mq_admin_show_message(struct mq_request *request)
{
    return look_at(request, (struct mq_tour){.visit = show_message});
}

bool mq_admin_give_body(struct mq_request *request)
{
    return look_at(request, (struct mq_tour){.visit = give_body});
}
