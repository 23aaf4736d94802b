/* names.h: the ids that a file gives to the rows of one table. Zeroed is empty. */
#ifndef MQ_HISTORY_NAMES_H
#define MQ_HISTORY_NAMES_H

#include "broker/base/array.h"

/* A hash table with chains, all of which may spill to disk. */
struct mq_names {
    mq_text_table text;
    MQ_TABLE(struct mq_name {
        size_t start; /* in `text`, counted from 1; 0 if the row has no name */
        uint32_t hash;
        uint32_t next; /* row of the same bucket */
    })
    rows;
    uint32_t *buckets;
    size_t bucket_count;
};

/* The name must be new, and the row higher than any so far. */
void mq_names_add(struct mq_names *names, const char *name, uint32_t row);

/* 0 and NULL if there is none. */
uint32_t mq_names_find(const struct mq_names *names, const char *name);
const char *mq_names_of(const struct mq_names *names, uint32_t row);

void mq_names_fini(struct mq_names *names);

#endif
