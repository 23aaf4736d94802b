#include "broker/core/sieve.h"

#include "broker/base/hash.h"

uint32_t mq_sieve_hash(struct mq_slice text)
{
    return (uint32_t)XXH3_64bits(text.data, text.size);
}

void mq_sieve_add(struct mq_sieve *sieve, const struct mq_message *message, struct mq_slice name,
                  struct mq_buffer *room)
{
    enum mq_type type = mq_message_look_up(message, name, room);
    sieve->is_spoilt |= type != MQ_TYPE_STRING && type != MQ_TYPE_NULL;
    if (type == MQ_TYPE_STRING) {
        MQ_PUSH(sieve->hashes) = mq_sieve_hash(mq_buffer_slice(room));
    }
}

static int compare_hashes(const void *a, const void *b)
{
    return MQ_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int64_t size_bytes(const struct mq_sieve *sieve)
{
    return (int64_t)(sieve->hashes.room.capacity * sizeof(uint32_t));
}

void mq_sieve_seal(struct mq_sieve *sieve, struct mq_budget *budget)
{
    MQ_SORT(sieve->hashes, compare_hashes);
    sieve->is_sealed = true;
    budget->used_bytes += size_bytes(sieve);
}

void mq_sieve_fini(struct mq_sieve *sieve, struct mq_budget *budget)
{
    budget->used_bytes -= size_bytes(sieve);
    MQ_RELEASE(sieve->hashes);
}

bool mq_sieve_lacks(const struct mq_sieve *sieve, uint32_t hash)
{
    return sieve->is_sealed && !sieve->is_spoilt &&
           (!sieve->hashes.count ||
            !bsearch(&hash, sieve->hashes.items, sieve->hashes.count, sizeof hash, compare_hashes));
}
