/* seeds.h: inputs taken from the files of the repository that match a shell pattern. */
#ifndef MQ_FUZZ_SEEDS_H
#define MQ_FUZZ_SEEDS_H

#include "broker/base/buffer.h"

typedef void fuzz_use(struct mq_slice input);

/* Each whole file. Returns how many there were. */
size_t fuzz_each_file(const char *pattern, fuzz_use *use);

/* Each fenced block of that language in Markdown files. */
void fuzz_each_block(const char *pattern, const char *language, fuzz_use *use);

/* Each string literal in C files. */
void fuzz_each_literal(const char *pattern, fuzz_use *use);

/* Appends them all, and returns how many there were, which must not be 0. */
size_t fuzz_load_files(const char *pattern, struct mq_buffer *bytes);

#endif
