/* committer.h: the open store's state, and the transactions that make its changes durable. store.c
 * records the changes. */
#ifndef MQ_POSTGRES_COMMITTER_H
#define MQ_POSTGRES_COMMITTER_H

#include "broker/postgres/batch.h"
#include "broker/postgres/keeper.h"

struct mq_pg_store {
    struct mq_store store;
    struct mq_postgres *postgres;
    struct mq_env *env;
    struct mq_store_observer observer;
    struct mq_list records;
    struct mq_pg_head head;      /* what the next batch is to save, but for `commits` */
    struct mq_pg_session reader; /* for bulk, opened when first needed */

    struct mq_pg_batch filling;
    /* Notes join the batch when it is cut, and only if their record has outlived it. */
    MQ_ARRAY(struct mq_pg_note {
        struct mq_record *record;
        uint32_t holder;
    }) notes;
    struct mq_list dead;     /* records that those notes may still point to */
    struct mq_list stowings; /* whose bulk is in `filling` */

    /* The batch that is under way is kept until its fate is known. */
    struct mq_pg_batch sending;
    struct mq_pg_head sent_head;
    struct mq_list sent_stowings;
    int64_t sent_ns;
    int64_t commit_ns; /* how long the last one took */
    uv_poll_t *poll;   /* NULL while there is no session */
    int poll_events;

    struct mq_timer advance, leisure, retry, expiry;
    int64_t expires_ns;      /* of the lease */
    struct mq_error trouble; /* why the batch under way is late, if that is known */
    bool is_sending, hastened, announced, closing;
    bool halted, halt_is_loss, halt_reported, stopped;
};

/* Sends a first batch, whose commit makes the store ready. */
void mq_pg_committer_start(struct mq_pg_store *self);
void mq_pg_committer_fini(struct mq_pg_store *self);

/* The filling batch has grown; or somebody waits for it. */
void mq_pg_committer_note_change(struct mq_pg_store *self);
void mq_pg_committer_hasten(struct mq_pg_store *self);

/* Nothing more is written or made durable. Soon the lease is reported lost, or else the store
 * stops with that failure. */
void mq_pg_committer_halt(struct mq_pg_store *self, bool is_loss, const struct mq_error *reason);

#endif
