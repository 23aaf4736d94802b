/* journal.h: the store as append-only segment files. format.h has the bytes. */
#ifndef MQ_STORE_JOURNAL_H
#define MQ_STORE_JOURNAL_H

#include "broker/base/disk.h"
#include "broker/base/env.h"
#include "broker/base/settings.h"
#include "broker/base/store.h"

/* Restores the records at once, and reports `ready` later. NULL if the folder is damaged or
 * unreadable, in which case nothing in it has changed. */
struct mq_store *mq_journal_open(struct mq_env *env, struct mq_disk *disk,
                                 const struct mq_settings *settings,
                                 const struct mq_store_observer *observer, struct mq_error *error);

/* The store's `order_of`, for records that are read without opening it. */
uint64_t mq_journal_order_of(const struct mq_record *record);

#endif
