/* Most changes to single bytes only break a text's syntax. So a share of the mutations move whole
 * words and lines, which keeps it valid and makes it say odd things. */
#include <ctype.h>

#include "broker/base/buffer.h"
#include "broker/base/random.h"

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t size_max);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed);
/* NOLINTEND(readability-identifier-naming) */

static const char *const extremes[] = {
    "0",
    "1",
    "2",
    "3",
    "-1",
    "255",
    "65536",
    "2147483647",
    "4294967295",
    "3999999999",
    "9223372036854775807",
    "9223372036854",
    "1e17",
    "1e-9",
    "1e-300",
    "1e300",
    "null",
    "true",
    "false",
    "\"\"",
    "[]",
    "{}",
    "1ns",
    "1000d",
    "1e17ns",
    "1e17/s",
    "1e-17/s",
    "100%",
};

static bool is_in_word(char byte)
{
    return isalnum((uint8_t)byte) || (byte && strchr("._-/%", byte));
}

static bool is_in_number(char byte)
{
    return isdigit((uint8_t)byte) || byte == '.';
}

static bool is_in_line(char byte)
{
    return byte != '\n';
}

/* The first such run that ends after a random place. */
static struct mq_slice pick(struct mq_slice text, bool (*is_in)(char), struct mq_random *random)
{
    size_t start = mq_random_below(random, text.size + 1);
    while (start < text.size && !is_in(text.data[start])) {
        start++;
    }
    size_t end = start;
    while (start > 0 && is_in(text.data[start - 1])) {
        start--;
    }
    while (end < text.size && is_in(text.data[end])) {
        end++;
    }
    return (struct mq_slice){text.data + start, end - start};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed)
{
    struct mq_random random = mq_random_stream(seed, "mutator");
    struct mq_slice text = {(const char *)data, size};
    bool (*const kinds[])(char) = {is_in_word, is_in_number, is_in_number, is_in_line};
    size_t kind = mq_random_below(&random, 2 * MQ_COUNT(kinds));
    if (kind >= MQ_COUNT(kinds)) {
        return LLVMFuzzerMutate(data, size, size_max);
    }
    struct mq_slice old = pick(text, kinds[kind], &random);
    struct mq_slice fresh = pick(text, kinds[kind], &random);
    bool is_heads = mq_random_below(&random, 2);
    bool is_line = kinds[kind] == is_in_line;
    struct mq_buffer result = {0};
    mq_buffer_add(&result, text.data, (size_t)(old.data - text.data));
    if (is_line && is_heads) {
        mq_buffer_add_slice(&result, old);
        mq_buffer_add_byte(&result, '\n');
    } else if (is_heads) {
        fresh = mq_slice_of(extremes[mq_random_below(&random, MQ_COUNT(extremes))]);
    }
    mq_buffer_add_slice(&result, fresh);
    mq_buffer_add_slice(&result, mq_slice_from(text, (size_t)(old.data - text.data) + old.size));
    size = MQ_MIN(result.size, size_max);
    memcpy(data, mq_buffer_text(&result), size);
    mq_buffer_fini(&result);
    return size;
}
