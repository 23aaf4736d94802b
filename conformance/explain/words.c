#include "conformance/explain/words.h"

#include <stdarg.h>
#include <stdio.h>

#include "broker/base/property.h"

enum { SELECTORS_MAX = 3 };

char *mq_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = mq_format_list(format, arguments);
    va_end(arguments);
    char *printable = mq_format("%s", raw);
    mq_text_make_printable(printable);
    struct mq_buffer text = {0};
    for (size_t i = 0; raw[i]; i++) {
        if (raw[i] == printable[i]) {
            mq_buffer_add_byte(&text, raw[i]);
        } else {
            mq_buffer_printf(&text, "\\x%02x", (uint8_t)raw[i]);
        }
    }
    char *said = mq_slice_copy(mq_buffer_slice(&text));
    mq_buffer_fini(&text);
    free(printable);
    free(raw);
    return said;
}

/* Releases the buffer. */
static struct mq_phrase phrase_of(struct mq_buffer *text)
{
    struct mq_phrase phrase;
    int room = (int)sizeof phrase.text - (int)sizeof "...";
    snprintf(phrase.text, sizeof phrase.text, "%.*s%s", room, mq_buffer_text(text),
             text->size > (size_t)room ? "..." : "");
    mq_buffer_fini(text);
    return phrase;
}

struct mq_phrase mq_phrase_count(uint64_t count, const char *noun)
{
    struct mq_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s %s%s", mq_show_count(count).text, noun,
             count == 1 ? "" : "s");
    return phrase;
}

struct mq_phrase mq_phrase_time(const struct mq_facts *facts, int64_t time_ns)
{
    struct mq_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.3f s",
             (double)MQ_MAX(time_ns - facts->history->zero_ns, 0) / 1e9);
    return phrase;
}

struct mq_phrase mq_phrase_properties(const struct mq_facts *facts, uint32_t message)
{
    struct mq_buffer text = {0};
    struct mq_slice rest =
        facts->history->properties.items[mq_index_send(facts->index, message)->properties];
    struct mq_slice name;
    mq_buffer_add_text(&text, rest.size ? "the properties" : "no properties");
    const char *separator = " ";
    for (struct mq_value value; mq_properties_next(&rest, &name, &value); separator = ", ") {
        char room[MQ_VALUE_TEXT_BYTES];
        struct mq_slice spelled =
            value.type == MQ_TYPE_NULL ? MQ_SLICE("NULL") : mq_value_to_text(value, room);
        const char *quote = value.type >= MQ_TYPE_STRING ? "'" : "";
        mq_buffer_printf(&text, "%s%.*s = %s%.*s%s", separator, MQ_SHOW(name), quote,
                         MQ_SHOW(spelled), quote);
    }
    return phrase_of(&text);
}

struct mq_phrase mq_phrase_selectors(const struct mq_facts *facts, uint32_t message)
{
    struct mq_buffer text = {0};
    size_t count = 0;
    MQ_EACH(audience, facts->places[mq_index_send(facts->index, message)->destination].audiences)
    {
        uint32_t first = (*audience)->subscriptions.items[0];
        if (mq_index_selects(facts->index, first, message) == MQ_NO && count++ < SELECTORS_MAX) {
            mq_buffer_printf(&text, "%s%s selects \"%.160s\"", count > 1 ? "; " : "",
                             mq_receiver_name(facts->index, first),
                             mq_index_subscription(facts->index, first)->selector);
        }
    }
    if (count > SELECTORS_MAX) {
        mq_buffer_printf(&text, "; and %zu more", count - SELECTORS_MAX);
    }
    return phrase_of(&text);
}

struct mq_phrase mq_phrase_fault(const struct mq_fault_result *fault)
{
    static const char *const clauses[][2] = {
        {"stop", "%s was stopped"},
        {"crash", "%s crashed"},
        {"power_cut", "%s lost power"},
        {"pause", "%s hung"},
        {"isolate", "%s was cut off"},
        {"disconnect", "%s was disconnected"},
        {"slow", "the link of %s was slowed"},
        {"disk_full", "the disk of %s was full"},
        {"sync_error", "the disk of %s failed to sync"},
        {"skew", "the clock of %s was wrong"},
        {"partition", "a partition cut off %s"},
    };
    const char *clause = "a fault struck %s";
    for (size_t i = 0; i < MQ_COUNT(clauses); i++) {
        clause = strcmp(fault->kind, clauses[i][0]) == 0 ? clauses[i][1] : clause;
    }
    struct mq_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, clause, fault->victim);
    return phrase;
}

struct mq_phrase mq_phrase_times(uint64_t count)
{
    return count == 1   ? (struct mq_phrase){"once"}
           : count == 2 ? (struct mq_phrase){"twice"}
                        : mq_phrase_count(count, "time");
}

struct mq_phrase mq_phrase_outage(const struct mq_facts *facts, uint32_t message)
{
    const struct mq_past_send *send = mq_index_send(facts->index, message);
    const struct mq_past_outage *outage =
        mq_index_outage(facts->index, send->destination, send->started_ns, MQ_NEVER);
    struct mq_buffer text = {0};
    if (outage) {
        mq_buffer_printf(&text, "the broker's outage at %s", MQ_AT(facts, outage->started_ns));
    }
    return phrase_of(&text);
}
