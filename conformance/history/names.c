#include "conformance/history/names.h"

#include <string.h>

#include "broker/base/hash.h"

/* Ids that count upwards get buckets near each other, which spares a spilled table many pages. */
static uint32_t hash_of(const char *name)
{
    size_t size = strlen(name);
    uint32_t ending = 0;
    for (uint32_t weight = 1; size && weight <= 100; weight *= 10) {
        ending += weight * (unsigned char)name[--size];
    }
    return (uint32_t)XXH3_64bits(name, size) + ending;
}

static void link_row(struct mq_names *names, uint32_t row)
{
    struct mq_name *name = &names->rows.items[row];
    if (name->start) {
        uint32_t *bucket = &names->buckets[name->hash % names->bucket_count];
        name->next = *bucket;
        *bucket = row;
    }
    mq_spill_step();
}

void mq_names_add(struct mq_names *names, const char *name, uint32_t row)
{
    MQ_ASSERT(row >= names->rows.count);
    while (names->rows.count < row) {
        MQ_PUSH(names->rows) = (struct mq_name){0};
    }
    if (row >= names->bucket_count) {
        mq_spill_free(names->buckets);
        names->bucket_count = 3 * (size_t)row + 1;
        names->buckets = mq_spill_alloc(names->bucket_count * sizeof *names->buckets);
        for (uint32_t earlier = 0; earlier < row; earlier++) {
            link_row(names, earlier);
        }
    }
    size_t start = 1 + mq_text_table_add(&names->text, name, strlen(name));
    MQ_PUSH(names->rows) = (struct mq_name){.start = start, .hash = hash_of(name)};
    link_row(names, row);
}

uint32_t mq_names_find(const struct mq_names *names, const char *name)
{
    uint32_t hash = hash_of(name);
    uint32_t row = names->buckets ? names->buckets[hash % names->bucket_count] : 0;
    while (row &&
           (names->rows.items[row].hash != hash || strcmp(mq_names_of(names, row), name) != 0)) {
        row = names->rows.items[row].next;
    }
    mq_spill_step();
    return row;
}

const char *mq_names_of(const struct mq_names *names, uint32_t row)
{
    size_t start = row < names->rows.count ? names->rows.items[row].start : 0;
    return start ? names->text.items + start - 1 : NULL;
}

void mq_names_fini(struct mq_names *names)
{
    MQ_RELEASE(names->text);
    MQ_RELEASE(names->rows);
    mq_spill_free(names->buckets);
}
