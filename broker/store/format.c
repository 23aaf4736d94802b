#include "broker/store/format.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/base/hash.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "structures are stored as they stand");
_Static_assert(sizeof(struct mq_manifest) == 56 && sizeof(struct mq_segment_head) == 56 &&
                   sizeof(struct mq_batch_head) == 32 && sizeof(struct mq_record_head) == 32 &&
                   sizeof(struct mq_holder) == 16,
               "the stored layout is fixed");

struct mq_segment_name mq_segment_name(uint64_t number)
{
    struct mq_segment_name name;
    snprintf(name.text, sizeof name.text, "%010" PRIu64 ".log", number);
    return name;
}

uint64_t mq_segment_number(const char *name)
{
    struct mq_slice rest = mq_slice_of(name);
    uint64_t number = 0;
    bool valid = mq_slice_to_number(mq_slice_split(&rest, '.'), &number) &&
                 strcmp(name, mq_segment_name(number).text) == 0;
    return valid ? number : 0;
}

struct mq_segment_name mq_manifest_name(uint64_t generation)
{
    struct mq_segment_name name = {MQ_MANIFEST_NAME};
    if (generation) {
        snprintf(name.text, sizeof name.text, MQ_MANIFEST_NAME ".%" PRIu64, generation);
    }
    return name;
}

bool mq_manifest_generation(const char *name, uint64_t *generation)
{
    struct mq_slice rest = mq_slice_of(name);
    *generation = 0;
    return mq_slice_take(&rest, mq_slice_of(MQ_MANIFEST_NAME)) &&
           (!rest.size || mq_slice_to_number(mq_slice_from(rest, 1), generation)) &&
           strcmp(name, mq_manifest_name(*generation).text) == 0;
}

static uint64_t checksum_of(const void *bytes, size_t size_bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed((const char *)bytes + sizeof(uint64_t),
                                size_bytes - sizeof(uint64_t), seed);
}

uint64_t mq_format_sign(void *bytes, size_t size_bytes, uint64_t seed)
{
    uint64_t checksum = checksum_of(bytes, size_bytes, seed);
    memcpy(bytes, &checksum, sizeof checksum);
    return checksum;
}

bool mq_format_verify(const void *bytes, size_t size_bytes, uint64_t seed)
{
    uint64_t checksum = checksum_of(bytes, size_bytes, seed);
    return memcmp(bytes, &checksum, sizeof checksum) == 0;
}

bool mq_format_take_record(struct mq_slice *bytes, struct mq_record_head *head,
                           struct mq_slice *content)
{
    if (bytes->size < sizeof *head) {
        return false;
    }
    memcpy(head, bytes->data, sizeof *head);
    size_t size = sizeof *head + (size_t)head->size_bytes;
    /* Salvage tries every offset of a damaged batch, and must not hash far ahead from each. */
    bool is_plausible = head->type >= MQ_RECORD_PUT && head->type <= MQ_RECORD_DISCARD &&
                        head->is_stowed <= 1 && !head->unused &&
                        (head->type == MQ_RECORD_PUT ? !head->deliveries : !head->size_bytes);
    if (!is_plausible || size > bytes->size || !mq_format_verify(bytes->data, size, 0) ||
        (head->type == MQ_RECORD_PUT &&
         head->holder * sizeof(struct mq_holder) +
                 (head->is_stowed ? sizeof(struct mq_stowed_head) : 0) >
             head->size_bytes)) {
        return false;
    }
    *content = (struct mq_slice){bytes->data + sizeof *head, head->size_bytes};
    *bytes = mq_slice_from(*bytes, size);
    return true;
}
