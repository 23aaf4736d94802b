#include "scenarios/replay/cells.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>
#include <time.h>

#include "broker/base/slice.h"

#define DIGITS "0123456789"

enum { NUMBER_BYTES_MAX = 64, DAY_S = 86400 };

/* Copies the text without the spaces and apostrophes that group thousands. */
static bool ungroup(const char *text, char plain[NUMBER_BYTES_MAX])
{
    static const char *const groupers[] = {" ", "'", "\u00a0", "\u202f", "\u2019", "\xa0"};
    size_t size = 0;
    for (; *text && size + 1 < NUMBER_BYTES_MAX; text++) {
        for (size_t i = 0; size && !isdigit((unsigned char)*text) && i < MQ_COUNT(groupers); i++) {
            size_t length = strlen(groupers[i]);
            if (strncmp(text, groupers[i], length) == 0 && strspn(text + length, DIGITS) == 3) {
                text += length;
            }
        }
        plain[size++] = *text;
    }
    plain[size] = '\0';
    return size && !*text && strspn(plain, DIGITS ".,eE+-") == size;
}

static void find_mark(const char *plain, struct mq_cell_number *number)
{
    const char *first = strpbrk(plain, ".,");
    if (!first) {
        return;
    }
    const char *last = first;
    for (const char *at = first; *at; at++) {
        last = *at == '.' || *at == ',' ? at : last;
    }
    const char *digits = plain + (plain[0] == '-');
    if (first == last && first > digits && first - digits <= 3 && digits[0] != '0' &&
        strspn(first + 1, DIGITS) == 3 && !first[4]) {
        number->doubtful_mark = *first;
        return;
    }
    bool only_groups = first != last && *first == *last;
    number->shown = (*last == '.') != only_groups ? MQ_MARK_POINT : MQ_MARK_COMMA;
}

bool mq_cell_read_number(const char *text, enum mq_decimal_mark mark, struct mq_cell_number *number)
{
    char plain[NUMBER_BYTES_MAX];
    *number = (struct mq_cell_number){0};
    if (!ungroup(text, plain)) {
        return false;
    }
    find_mark(plain, number);
    char decimal = (number->shown ? number->shown : mark) == MQ_MARK_COMMA ? ',' : '.';
    size_t size = 0;
    for (const char *at = plain; *at; at++) {
        if (*at == decimal) {
            plain[size++] = '.';
        } else if (*at != '.' && *at != ',') {
            plain[size++] = *at;
        } else if (strspn(at + 1, DIGITS) != 3) {
            return false;
        }
    }
    plain[size] = '\0';
    char *end = NULL;
    const char *exponent = strpbrk(plain, "eE");
    number->value = strtold(plain, &end);
    number->is_rounded = exponent && exponent - plain <= 10;
    return end > plain && !*end && isfinite((double)number->value);
}

static const char *take_any(const char *text, const char *const *formats, struct tm *fields)
{
    const char *rest = NULL;
    for (; *formats && !rest; formats++) {
        rest = strptime(text, *formats, fields);
    }
    return rest;
}

/* As in 3/1/2024 or 01-03-24. */
static const char *take_slashed_date(const char *text, enum mq_date_order order, struct tm *date,
                                     struct mq_cell_time *time)
{
    static const char *const day_first[] = {"%d/%m/%Y", "%d-%m-%Y", NULL};
    static const char *const month_first[] = {"%m/%d/%Y", "%m-%d-%Y", NULL};
    struct tm other = {0};
    const char *rest = take_any(text, day_first, date);
    const char *other_rest = take_any(text, month_first, &other);
    time->is_doubtful = rest && other_rest;
    time->shown = !rest == !other_rest ? MQ_ORDER_UNKNOWN : rest ? MQ_DAY_FIRST : MQ_MONTH_FIRST;
    if (!rest || (other_rest && order == MQ_MONTH_FIRST)) {
        *date = other;
        return other_rest;
    }
    return rest;
}

/* Returns what follows the date, or NULL if the text starts with none. */
static const char *take_date(const char *text, enum mq_date_order order, struct mq_cell_time *time)
{
    static const char *const year_first[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%dT", NULL};
    static const char *const others[] = {"%d.%m.%Y",    "%d/%b/%Y", "%d %b %Y",     "%d-%b-%Y",
                                         "%b %d, %Y",   "%b %d %Y", "%a, %d %b %Y", "%a, %b %d, %Y",
                                         "%a %b %d %Y", NULL};
    struct tm date = {0};
    bool starts_with_year = strspn(text, DIGITS) >= 4;
    const char *rest = starts_with_year ? take_any(text, year_first, &date)
                                        : take_slashed_date(text, order, &date, time);
    rest = rest || starts_with_year ? rest : take_any(text, others, &date);
    date.tm_year += date.tm_year < 100 - 1900 ? 2000 : 0;
    int day_of_month = date.tm_mday;
    if (!rest || date.tm_year < 0 || date.tm_year > 250) {
        return NULL;
    }
    time->day = timegm(&date) / DAY_S;
    time->at_ns = time->day * DAY_S * 1000000000;
    time->has_date = date.tm_mday == day_of_month; /* 31 April has become 1 May */
    return time->has_date ? rest : NULL;
}

static const char *take_word(const char *text, const char *word)
{
    text += strspn(text, " ");
    text += strncmp(text, "\u202f", 3) == 0 ? 3 : 0;
    return strncasecmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
}

/* Returns what follows the time of day, or NULL. */
static const char *take_clock(const char *text, struct mq_cell_time *time)
{
    struct tm clock = {0};
    bool is_compact = time->has_date && strspn(text, DIGITS) == 6;
    const char *rest = strptime(text, is_compact ? "%H%M%S" : "%H:%M:%S", &clock);
    time->grain_s = rest ? 1 : 60;
    if (rest && (*rest == '.' || *rest == ',') && isdigit((unsigned char)rest[1])) {
        int64_t place_ns = 1000000000;
        for (rest++; isdigit((unsigned char)*rest); rest++) {
            place_ns /= 10;
            time->at_ns += (*rest - '0') * place_ns;
        }
    }
    rest = rest ? rest : strptime(text, "%H:%M", &clock);
    if (!rest) {
        return NULL;
    }
    const char *morning = take_word(rest, "AM");
    const char *evening = take_word(rest, "PM");
    if (morning || evening) {
        clock.tm_hour = clock.tm_hour % 12 + (evening ? 12 : 0);
        rest = morning ? morning : evening;
    }
    time->at_ns += (clock.tm_hour * 3600LL + clock.tm_min * 60LL + clock.tm_sec) * 1000000000;
    time->has_clock = true;
    return rest;
}

static const char *take_utc(const char *text)
{
    const char *rest = take_word(text, "UTC");
    rest = rest ? rest : take_word(text, "GMT");
    return rest ? rest : text;
}

static const char *take_zone(const char *text, struct mq_cell_time *time)
{
    struct tm zone = {0};
    const char *named = take_utc(text);
    const char *rest = strptime(named, " %z", &zone);
    time->has_zone = rest || named != text;
    time->at_ns -= rest ? zone.tm_gmtoff * 1000000000 : 0;
    return rest ? take_utc(rest) : named;
}

bool mq_cell_read_time(const char *text, enum mq_date_order order, struct mq_cell_time *time)
{
    *time = (struct mq_cell_time){.grain_s = DAY_S};
    text += text[0] == '[';
    const char *rest = take_date(text, order, time);
    if (rest && !*rest) {
        return true;
    }
    if (!rest) {
        *time = (struct mq_cell_time){0};
    }
    rest = take_clock(rest ? rest + strspn(rest, "Tt_:,@ ") : text, time);
    rest = rest ? take_zone(rest, time) : NULL;
    return rest && !rest[rest[0] == ']'];
}
