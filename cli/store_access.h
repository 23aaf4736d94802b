/* store_access.h: a store of either kind, opened by a tool that has it to itself. Calls that wait
 * run the loop meanwhile. */
#ifndef MQ_CLI_STORE_ACCESS_H
#define MQ_CLI_STORE_ACCESS_H

#include "broker/native/folder.h"
#include "broker/postgres/postgres.h"

struct mq_store_access {
    struct mq_native_env *env;
    struct mq_store *store; /* NULL unless it is open */
    MQ_ARRAY(struct mq_restored {
        struct mq_record *record;
        size_t offset; /* in `payloads` */
        size_t size_bytes;
    }) restored;
    struct mq_buffer payloads;
    struct mq_error error; /* empty until something fails */

    struct mq_folder folder;
    struct mq_postgres *postgres;
    bool has_folder, has_lease, is_ready, has_stopped;
};

/* `place` is a folder or a postgresql:// URL. It needs mq_store_access_fini even after a failure.
 */
bool mq_store_access_open(struct mq_store_access *access, struct mq_native_env *env,
                          const char *place, const struct mq_settings *settings, bool must_exist);
struct mq_slice mq_store_access_payload(const struct mq_store_access *access, size_t index);

/* Until the changes just made are durable. There must be some. */
bool mq_store_access_sync(struct mq_store_access *access);

/* Cleanly, if it is open. False if anything has failed, now or before. */
bool mq_store_access_close(struct mq_store_access *access);

/* Without a close before it, this is a crash. */
void mq_store_access_fini(struct mq_store_access *access);

#endif
