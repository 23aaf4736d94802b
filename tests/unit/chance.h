/* chance.h: seeded values for property tests. What they make lasts until chance_fini. */
#ifndef MQ_UNIT_CHANCE_H
#define MQ_UNIT_CHANCE_H

#include "broker/base/document.h"
#include "broker/base/property.h"
#include "broker/base/random.h"

struct chance {
    struct mq_random random;
    struct mq_document keeper;
    char about[24]; /* names the seed, for CHECK_CASE */
};

struct chance chance_of(uint64_t seed);
void chance_fini(struct chance *chance);

/* Runs its body for each seed, which must not leave it early. */
#define EACH_CHANCE(chance, count)                                                                 \
    for (uint64_t seed = 0; seed < (count); seed++)                                                \
        for (struct chance chance = chance_of(seed); (chance).about[0]; chance_fini(&(chance)))

size_t chance_below(struct chance *chance, size_t bound);

/* Of any width, and often at the edge of one. */
uint64_t chance_bits(struct chance *chance);

/* Both are mostly short, and now and then too long for a length of one byte. Text is UTF-8 without
 * NUL, and rich in what protocols have to escape. */
struct mq_slice chance_bytes(struct chance *chance);
struct mq_slice chance_text(struct chance *chance);

/* A packed map, or list, of values of every type, nested up to `depth` further levels. */
struct mq_slice chance_packed(struct chance *chance, enum mq_type type, int depth);

/* A copy of just that size, so that the sanitizer sees any read beyond it. */
struct mq_slice chance_keep(struct chance *chance, struct mq_slice bytes);

/* Bytes that arrive in pieces of random sizes. */
struct chance_stream {
    struct mq_slice bytes;
    size_t fed;
    struct mq_slice unread; /* the reader takes what it uses off this */
};

/* Adds a piece to `unread`, which moves. False when all has been fed. */
bool chance_feed(struct chance *chance, struct chance_stream *stream);

#endif
