/* slice.h: borrowed bytes with a length. */
#ifndef MQ_BASE_SLICE_H
#define MQ_BASE_SLICE_H

#include <string.h>

#include "broker/base/memory.h"

struct mq_slice {
    const char *data; /* NULL means absent, as opposed to empty */
    size_t size;
};

#define MQ_SLICE(literal) ((struct mq_slice){"" literal, sizeof(literal) - 1})

/* Arguments for "%.*s", cut to a length that suits a message. */
#define MQ_SHOW(slice) (int)MQ_MIN((slice).size, 200), (slice).data ? (slice).data : ""

static inline struct mq_slice mq_slice_of(const char *text)
{
    return (struct mq_slice){text, text ? strlen(text) : 0};
}

static inline bool mq_slice_equal(struct mq_slice a, struct mq_slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline struct mq_slice mq_slice_from(struct mq_slice slice, size_t offset)
{
    /* An absent slice has no address to add to, not even 0. */
    return (struct mq_slice){offset ? slice.data + offset : slice.data, slice.size - offset};
}

static inline bool mq_slice_starts(struct mq_slice slice, struct mq_slice prefix)
{
    return slice.size >= prefix.size &&
           mq_slice_equal((struct mq_slice){slice.data, prefix.size}, prefix);
}

/* Removes `prefix` from the front of `slice` if it is there. */
static inline bool mq_slice_take(struct mq_slice *slice, struct mq_slice prefix)
{
    if (!mq_slice_starts(*slice, prefix)) {
        return false;
    }
    *slice = mq_slice_from(*slice, prefix.size);
    return true;
}

/* Returns what precedes the first `separator` and leaves what follows. After the last piece,
 * `rest` is absent. */
struct mq_slice mq_slice_split(struct mq_slice *rest, char separator);

struct mq_slice mq_slice_trim(struct mq_slice slice);
bool mq_slice_equal_ignoring_case(struct mq_slice slice, const char *text);

bool mq_slice_is_utf8(struct mq_slice slice);

/* Without the white space around it. */
struct mq_slice mq_slice_last_line(struct mq_slice text);

/* Accepts decimal digits alone, up to INT64_MAX. */
bool mq_slice_to_number(struct mq_slice slice, uint64_t *number);

/* The same, after an optional minus sign. */
static inline bool mq_slice_to_integer(struct mq_slice slice, int64_t *integer)
{
    bool negative = mq_slice_take(&slice, MQ_SLICE("-"));
    uint64_t number = 0;
    if (!mq_slice_to_number(slice, &number)) {
        return false;
    }
    *integer = negative ? -(int64_t)number : (int64_t)number;
    return true;
}

/* A copy of the bytes followed by a NUL, for the caller to free. */
char *mq_slice_copy(struct mq_slice slice) __attribute__((returns_nonnull));

/* Replaces control characters and bytes that are not UTF-8 with '?', so that text from a file or
 * a peer is safe in a terminal, a log line, JSON or XML. */
void mq_text_make_printable(char *text);

#endif
