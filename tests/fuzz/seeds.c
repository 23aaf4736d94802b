#include "tests/fuzz/seeds.h"

#include <glob.h>

/* Without `use`, the files add up in `bytes`. */
static size_t load(const char *pattern, struct mq_buffer *bytes, fuzz_use *use)
{
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        struct mq_error error;
        MQ_ASSERT(mq_buffer_load(bytes, found.gl_pathv[i], 64 << 20, &error));
        if (use) {
            /* A copy of just that size, so that the sanitizer sees any read beyond it. */
            char *copy = memcpy(mq_alloc(bytes->size), mq_buffer_text(bytes), bytes->size);
            use((struct mq_slice){copy, bytes->size});
            free(copy);
            bytes->size = 0;
        }
    }
    globfree(&found);
    return count;
}

size_t fuzz_each_file(const char *pattern, fuzz_use *use)
{
    struct mq_buffer bytes = {0};
    size_t count = load(pattern, &bytes, use);
    mq_buffer_fini(&bytes);
    return count;
}

size_t fuzz_load_files(const char *pattern, struct mq_buffer *bytes)
{
    size_t count = load(pattern, bytes, NULL);
    MQ_ASSERT(count);
    return count;
}

void fuzz_each_block(const char *pattern, const char *language, fuzz_use *use)
{
    struct mq_buffer text = {0};
    char *fence = mq_format("```%s\n", language);
    fuzz_load_files(pattern, &text);
    for (const char *at = mq_buffer_text(&text); (at = strstr(at, fence));) {
        at += strlen(fence);
        use((struct mq_slice){at, (size_t)(strstr(at, "```") - at)});
    }
    free(fence);
    mq_buffer_fini(&text);
}

void fuzz_each_literal(const char *pattern, fuzz_use *use)
{
    struct mq_buffer text = {0};
    struct mq_buffer literal = {0};
    fuzz_load_files(pattern, &text);
    for (const char *at = mq_buffer_text(&text); (at = strchr(at, '"')); at += *at != '\0') {
        for (at++; *at && *at != '"' && *at != '\n'; at++) {
            bool is_escaped = *at == '\\' && at[1];
            at += is_escaped;
            mq_buffer_add(&literal, is_escaped && *at == 'n' ? "\n" : at, 1);
        }
        use(mq_buffer_slice(&literal));
        literal.size = 0;
    }
    mq_buffer_fini(&literal);
    mq_buffer_fini(&text);
}
