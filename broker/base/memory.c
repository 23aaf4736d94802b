#include "broker/base/memory.h"

#include <stdarg.h>
#include <stdio.h>

void mq_abort(const char *file, int line, const char *broken)
{
    fprintf(stderr, "%s:%d: assertion failed: %s\n", file, line, broken);
    abort();
}

static void *require(void *memory)
{
    if (!memory) {
        fputs("out of memory\n", stderr);
        _Exit(3);
    }
    return memory;
}

void *mq_alloc(size_t size_bytes)
{
    return require(calloc(1, MQ_MAX(size_bytes, 1)));
}

void *mq_realloc(void *memory, size_t size_bytes)
{
    return require(realloc(memory, MQ_MAX(size_bytes, 1)));
}

char *mq_format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    return require(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *mq_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mq_format_list(format, arguments);
    va_end(arguments);
    return text;
}
