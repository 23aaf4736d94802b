#include "conformance/explain/message_name.h"

#include <ctype.h>

#include "conformance/explain/words.h"

enum { EXAMPLES_MAX = 4 };

struct name {
    struct mq_slice sender; /* may be empty */
    uint64_t number;        /* 0 if it has none */
};

static struct mq_slice strip(struct mq_slice text, const char *front, const char *back)
{
    while (text.size && strchr(front, text.data[0])) {
        text = mq_slice_from(text, 1);
    }
    while (text.size && strchr(back, text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

static struct mq_slice unquote(const char *typed)
{
    return strip(mq_slice_of(typed), " \t'\"`", " \t\r\n'\"`.,:");
}

static struct name parse(struct mq_slice text)
{
    struct name name = {text, 0};
    uint64_t scale = 1;
    for (; name.sender.size && scale <= UINT32_MAX; name.sender.size--) {
        char last = text.data[name.sender.size - 1];
        if (isdigit((unsigned char)last)) {
            name.number += scale * (uint64_t)(last - '0');
            scale *= 10;
        } else if (last != ',') {
            break;
        }
    }
    /* shop.2 is a sender, and not the second message of shop. */
    if (name.sender.size && name.sender.data[name.sender.size - 1] == '.') {
        name.number = 0;
    }
    name.sender = strip(name.sender, "", "#:/- \\");
    return name;
}

uint64_t mq_message_number(const char *typed)
{
    return parse(unquote(typed)).number;
}

/* 3 for its very name, 2 for that in another case, 1 for its team or no name at all. */
static int closeness(struct mq_slice typed, const char *client)
{
    if (mq_slice_equal_ignoring_case(typed, client)) {
        return 2 + mq_slice_equal(typed, mq_slice_of(client));
    }
    return !typed.size || (strlen(client) > typed.size && client[typed.size] == '.' &&
                           strncasecmp(typed.data, client, typed.size) == 0);
}

/* For each sender, its first and last message. */
static void put_examples(const struct mq_history *history, struct mq_buffer *text)
{
    struct range {
        uint32_t first, last;
    } *ranges = mq_alloc(history->clients.count * sizeof *ranges);
    MQ_EACH_ROW(row, history->sends)
    {
        struct range *range = &ranges[mq_history_sender_of(history, row)];
        if (history->sends.items[row].message == row) {
            *range = (struct range){range->first ? range->first : row, row};
        }
    }
    size_t count = 0;
    MQ_EACH_ROW(client, history->clients)
    {
        struct range range = ranges[client];
        if (range.first && count++ < EXAMPLES_MAX) {
            mq_buffer_printf(text, "%s%s", count > 1 ? ", " : "It has ",
                             mq_message_label(history, range.first).text);
            if (range.last != range.first) {
                mq_buffer_printf(text, " to %s", mq_message_label(history, range.last).text);
            }
        }
    }
    mq_buffer_add_text(text, !count ? "Nothing was sent" : count > EXAMPLES_MAX ? ", ..." : "");
    free(ranges);
}

static void find_matches(const struct mq_history *history, struct mq_slice text, mq_rows *matches)
{
    struct name name = parse(text);
    int best = 1;
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_past_send *send = &history->sends.items[row];
        const char *id = send->sequence ? NULL : mq_names_of(&history->send_names, row);
        const char *sender = history->clients.items[mq_history_sender_of(history, row)].name;
        int own = id && mq_slice_equal_ignoring_case(text, id)   ? 2
                  : name.number && name.number == send->sequence ? closeness(name.sender, sender)
                                                                 : 0;
        if (own < best || send->message != row) {
            continue;
        }
        matches->count = own > best ? 0 : matches->count;
        best = own;
        /* A resend to another store is a message of its own under the same label. */
        if (matches->count && !id &&
            mq_history_sender_of(history, MQ_LAST(*matches)) ==
                mq_history_sender_of(history, row)) {
            MQ_LAST(*matches) = row;
        } else {
            MQ_PUSH(*matches) = row;
        }
    }
}

uint32_t mq_message_find(const struct mq_history *history, const char *typed,
                         struct mq_error *error)
{
    uint32_t found = mq_names_find(&history->send_names, typed);
    if (found && !history->sends.items[found].sequence) {
        return history->sends.items[found].message;
    }
    mq_rows matches = {0};
    find_matches(history, unquote(typed), &matches);
    found = matches.count == 1 ? matches.items[0] : 0;
    struct mq_buffer text = {0};
    if (matches.count > 1) {
        mq_buffer_printf(&text, "'%.100s' could be %s: ", typed, MQ_MESSAGES(matches.count));
        for (size_t i = 0; i < MQ_MIN(matches.count, EXAMPLES_MAX); i++) {
            mq_buffer_printf(&text, "%s%s", i ? ", " : "",
                             mq_message_label(history, matches.items[i]).text);
        }
    } else if (!found) {
        mq_buffer_printf(&text, "this run has no message '%.100s'. ", typed);
        put_examples(history, &text);
    }
    if (!found) {
        char *said = mq_say("%s", mq_buffer_text(&text));
        mq_error_set(error, "%s", said);
        free(said);
    }
    mq_buffer_fini(&text);
    MQ_RELEASE(matches);
    return found;
}
