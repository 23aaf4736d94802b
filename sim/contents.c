#include "sim/contents.h"

/* A journal writes to a segment, a bundle and the manifest by turns. These stay in memory however
 * large they are, or every write would fetch one back; but not once many changes have
 * passed them by. */
enum { FILES_IN_USE = 4, IDLE_CHANGES_MAX = 16384 };

static void release(struct mq_contents_pool *pool, struct mq_buffer *buffer)
{
    pool->memory_bytes -= buffer->size;
    mq_buffer_fini(buffer);
    *buffer = (struct mq_buffer){0};
}

static char *extend(struct mq_contents_pool *pool, struct mq_buffer *buffer, size_t size)
{
    pool->memory_bytes += size;
    return mq_buffer_extend(buffer, size);
}

static struct mq_shelved shelved_cache(const struct mq_contents *contents)
{
    return contents->shelved_once ? contents->shelved_durable : contents->shelved_cached;
}

static void shelve(struct mq_contents_pool *pool, struct mq_contents *contents)
{
    struct mq_slice cached = mq_buffer_slice(&contents->cached);
    struct mq_slice durable = mq_buffer_slice(&contents->durable);
    contents->shelved_once = mq_slice_equal(cached, durable);
    contents->shelved_durable = mq_shelf_put(&pool->shelf, durable);
    if (!contents->shelved_once) {
        contents->shelved_cached = mq_shelf_put(&pool->shelf, cached);
    }
    release(pool, &contents->cached);
    release(pool, &contents->durable);
    mq_list_remove(&contents->in_memory);
}

static void fetch(struct mq_contents_pool *pool, struct mq_shelved shelved, struct mq_buffer *into)
{
    if (shelved.size) {
        mq_shelf_read(&pool->shelf, shelved, 0, extend(pool, into, shelved.size), shelved.size);
    }
}

static bool is_in_use(const struct mq_contents_pool *pool, const struct mq_link *link)
{
    uint64_t last_change = MQ_OWNER(link, struct mq_contents, in_memory)->last_change;
    if (pool->change_count - last_change > IDLE_CHANGES_MAX) {
        return false;
    }
    for (int newer = 0; link && newer < FILES_IN_USE; newer++) {
        link = link->next;
    }
    return !link;
}

/* Brings the contents into memory to be changed, at the expense of others. */
static void take_up(struct mq_contents_pool *pool, struct mq_contents *contents)
{
    if (!contents->in_memory.list) {
        fetch(pool, shelved_cache(contents), &contents->cached);
        fetch(pool, contents->shelved_durable, &contents->durable);
        mq_shelf_drop(&pool->shelf, &contents->shelved_cached);
        mq_shelf_drop(&pool->shelf, &contents->shelved_durable);
        contents->shelved_once = false;
    }
    mq_list_append(&pool->in_memory, &contents->in_memory);
    contents->last_change = ++pool->change_count;
    while (pool->memory_bytes > pool->memory_bytes_max && !is_in_use(pool, pool->in_memory.first)) {
        shelve(pool, MQ_LINKED(pool->in_memory.first, struct mq_contents, in_memory));
    }
}

static void write_at(struct mq_contents_pool *pool, struct mq_buffer *buffer, uint64_t offset,
                     struct mq_slice bytes)
{
    if (offset > buffer->size) {
        size_t gap = offset - buffer->size;
        memset(extend(pool, buffer, gap), 0, gap);
    }
    extend(pool, buffer, MQ_MAX(offset + bytes.size, buffer->size) - buffer->size);
    memcpy(buffer->data + offset, bytes.data, bytes.size);
}

void mq_contents_write(struct mq_contents_pool *pool, struct mq_contents *contents, uint64_t offset,
                       struct mq_slice bytes)
{
    take_up(pool, contents);
    write_at(pool, &contents->cached, offset, bytes);
}

void mq_contents_read(const struct mq_contents_pool *pool, const struct mq_contents *contents,
                      uint64_t offset, char *into, size_t size)
{
    size_t end = contents->in_memory.list ? contents->cached.size : shelved_cache(contents).size;
    size_t written = offset < end ? MQ_MIN(size, end - offset) : 0;
    if (!contents->in_memory.list) {
        mq_shelf_read(&pool->shelf, shelved_cache(contents), offset, into, written);
    } else if (written) {
        memcpy(into, contents->cached.data + offset, written);
    }
    memset(into + written, 0, size - written);
}

void mq_contents_make_durable(struct mq_contents_pool *pool, struct mq_contents *contents,
                              uint64_t start, uint64_t end)
{
    if (start < end) {
        take_up(pool, contents);
        write_at(pool, &contents->durable, start,
                 (struct mq_slice){contents->cached.data + start, end - start});
    }
}

void mq_contents_clear_cache(struct mq_contents_pool *pool, struct mq_contents *contents)
{
    release(pool, &contents->cached);
    mq_shelf_drop(&pool->shelf, &contents->shelved_cached);
    contents->shelved_once = false;
}

void mq_contents_revert(struct mq_contents_pool *pool, struct mq_contents *contents)
{
    mq_contents_clear_cache(pool, contents);
    if (contents->in_memory.list) {
        write_at(pool, &contents->cached, 0, mq_buffer_slice(&contents->durable));
    } else {
        contents->shelved_once = true;
    }
}

void mq_contents_fini(struct mq_contents_pool *pool, struct mq_contents *contents)
{
    mq_contents_clear_cache(pool, contents);
    release(pool, &contents->durable);
    mq_shelf_drop(&pool->shelf, &contents->shelved_durable);
    mq_list_remove(&contents->in_memory);
}
