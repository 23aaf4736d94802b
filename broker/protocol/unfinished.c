#include "broker/protocol/unfinished.h"

/* Any busy sender may have one read left over, and is not dropped for that. */
enum { UNCOUNTED_BYTES = 256 << 10 };

enum { MEMORY_SHARE = 2, LIMIT_BYTES_MIN = 64 << 20 };

void mq_unfinished_forget(struct mq_unfinished_pool *pool, struct mq_unfinished *holder)
{
    pool->counted_bytes -= holder->counted_bytes;
    holder->counted_bytes = 0;
    mq_list_remove(&holder->link);
}

void mq_unfinished_note(struct mq_unfinished_pool *pool, struct mq_unfinished *holder,
                        size_t size_bytes)
{
    mq_unfinished_forget(pool, holder);
    if (size_bytes <= UNCOUNTED_BYTES) {
        return;
    }
    holder->counted_bytes = size_bytes;
    pool->counted_bytes += size_bytes;
    mq_list_append(&pool->holders, &holder->link);
    size_t limit_bytes =
        (size_t)MQ_MAX(holder->session->core->budget.limit_bytes / MEMORY_SHARE, LIMIT_BYTES_MIN);
    while (pool->counted_bytes > limit_bytes && pool->holders.first != &holder->link) {
        struct mq_unfinished *stalest = MQ_OWNER(pool->holders.first, struct mq_unfinished, link);
        mq_unfinished_forget(pool, stalest);
        mq_session_evict(stalest->session,
                         "the broker has no room for so many unfinished messages; see `memory`");
    }
}
