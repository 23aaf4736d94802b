/* memory.h: assertions and allocation. Budgets keep allocation from failing; if it does, we stop.
 */
#ifndef MQ_BASE_MEMORY_H
#define MQ_BASE_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define MQ_VERSION "0.1.0"

#define MQ_ASSERT(condition) ((condition) ? (void)0 : mq_abort(__FILE__, __LINE__, #condition))
#define MQ_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MQ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define MQ_MAX(a, b) ((a) > (b) ? (a) : (b))
#define MQ_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define MQ_PRINTF(at) __attribute__((format(printf, (at), (at) + 1)))

/* The `type` of which `pointer` is the field `member`. */
#define MQ_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

_Noreturn void mq_abort(const char *file, int line, const char *broken);

/* All of these are released with free(). mq_alloc zeroes; mq_realloc does not. */
void *mq_alloc(size_t size_bytes) __attribute__((returns_nonnull));
void *mq_realloc(void *memory, size_t size_bytes) __attribute__((returns_nonnull));
char *mq_format(const char *format, ...) MQ_PRINTF(1) __attribute__((returns_nonnull));
char *mq_format_list(const char *format, va_list arguments) __attribute__((returns_nonnull));

#endif
