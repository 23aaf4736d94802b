/* A block is in one of three places.
 *
 *   heap    while it is small, and the allowance lasts
 *   region  a mapping of its own: ordinary memory as far as the allowance went, and then a file.
 *           It grows without being copied, so a history never stalls its recorder
 *   pool    a file that all other blocks share, since there may be one for each of many clients
 *
 * Disk space is claimed before it is touched, or a full disk would be a SIGBUS. */
#include "broker/base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "broker/base/array.h"
#include "broker/base/scratch.h"
#include "broker/base/units.h"

enum {
    ALLOWANCE_BYTES = 48 << 20,
    PREFERRED_ALLOWANCE_BYTES = 1 << 30,
    RESIDENT_BYTES_MIN = 1 << 20, /* of the files; half the allowance, within these two */
    RESIDENT_BYTES_MAX = 32 << 20,
    POOLED_BYTES_MIN = 4 << 10,
    SEGMENT_BYTES_MIN = 64 << 20,
    REGION_BYTES_MIN = 256 << 10,
    REGION_GROWTH_BYTES_MAX = 4 << 20,
    REGIONS_MAX = 64,
    STEPS_MIN = 8,
    STEPS_MAX = 1024,
};

enum place { HEAP, REGION, POOL };

/* Precedes the caller's bytes. */
struct block {
    _Alignas(16) size_t size_bytes; /* with this header */
    enum place place;
    uint32_t owner;      /* its region, or the generation of the pool */
    size_t offset_bytes; /* in the pool's file */
};

struct region {
    char *start;         /* NULL if unused */
    size_t span_bytes;   /* of addresses */
    size_t memory_bytes; /* in front of the file */
    bool has_file;
    int file;
};

struct segment {
    char *start;
    size_t size_bytes;
};

/* No offset is used twice. A freed block becomes a hole, which takes no space. */
struct pool {
    MQ_ARRAY(struct segment) segments; /* mappings of the file, end to end */
    size_t mapped_bytes, used_bytes, block_count;
    uint32_t generation;
    int file;
};

static struct {
    size_t allowance_bytes, memory_bytes;
    bool is_configured, has_spilled;
    struct region regions[REGIONS_MAX];
    struct pool pool;
    int statm, steps;
    size_t trimmed_bytes, seen_bytes; /* resident after the last trim, and at the last look */
} spill = {.allowance_bytes = ALLOWANCE_BYTES, .statm = -1, .steps = STEPS_MIN};

int mq_spill_steps_left;

bool mq_spill_configure(struct mq_error *error)
{
    const char *text = getenv("MQLAB_MEMORY");
    double size_bytes = 0;
    if (!text || !text[0]) {
        return true;
    }
    if (!mq_units_parse(MQ_SIZE, mq_slice_of(text), &size_bytes, error)) {
        return MQ_FAIL(error, "MQLAB_MEMORY: %s", error->message);
    }
    spill.allowance_bytes = (size_t)size_bytes;
    spill.is_configured = true;
    return true;
}

void mq_spill_prefer_memory(void)
{
    spill.allowance_bytes = spill.is_configured ? spill.allowance_bytes : PREFERRED_ALLOWANCE_BYTES;
}

static _Noreturn void stop(const struct mq_error *error)
{
    fprintf(stderr, "mqlab: %s\n", error->message);
    _Exit(3);
}

static char *require_mapping(void *start)
{
    if (start == MAP_FAILED) {
        struct mq_error error;
        mq_error_set(&error, "cannot map more of the history: %s", strerror(errno));
        stop(&error);
    }
    return start;
}

static char *map_memory(size_t size_bytes)
{
    return require_mapping(mmap(NULL, size_bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

static char *map_file(char *at, size_t size_bytes, int file, size_t offset_bytes)
{
    return require_mapping(mmap(at, size_bytes, PROT_READ | PROT_WRITE,
                                MAP_SHARED | (at ? MAP_FIXED : 0), file, (off_t)offset_bytes));
}

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t size_bytes)
{
    return (size_bytes + page_bytes() - 1) / page_bytes() * page_bytes();
}

static bool is_allowed(size_t more_bytes)
{
    return spill.memory_bytes + more_bytes <= spill.allowance_bytes;
}

/* Leaves the mappings, in which a child may still be reading. */
static void leave_pool(void)
{
    if (spill.pool.segments.count) {
        close(spill.pool.file);
    }
    MQ_RELEASE(spill.pool.segments);
    spill.pool = (struct pool){.generation = spill.pool.generation + 1};
}

static void on_forked(void)
{
    leave_pool();
    close(spill.statm);
    spill.statm = -1;
    spill.trimmed_bytes = spill.seen_bytes = 0;
}

static int open_file(void)
{
    if (!spill.has_spilled) {
        spill.has_spilled = true;
        signal(SIGXFSZ, SIG_IGN);
        pthread_atfork(NULL, NULL, on_forked);
    }
    struct mq_error error;
    int file = mq_scratch_open(&error);
    if (file < 0) {
        stop(&error);
    }
    return file;
}

static void claim(int file, size_t offset_bytes, size_t size_bytes)
{
    int failure = EINTR;
    while (failure == EINTR) {
        failure = posix_fallocate(file, (off_t)offset_bytes, (off_t)size_bytes);
    }
    if (failure) {
        struct mq_error error;
        mq_error_set(&error,
                     "the history does not fit in %s: %s; shorten the run, or set TMPDIR to a "
                     "folder with more room",
                     mq_scratch_folder(), strerror(failure));
        stop(&error);
    }
}

static void widen_region(struct region *region, size_t span_bytes)
{
    char *old = region->start;
    size_t head_bytes = region->memory_bytes;
    if (old && !region->has_file) {
        region->start =
            require_mapping(mremap(old, region->span_bytes, span_bytes, MREMAP_MAYMOVE));
    } else {
        region->start = map_memory(span_bytes);
    }
    if (region->has_file) {
        munmap(old + head_bytes, region->span_bytes - head_bytes);
        map_file(region->start + head_bytes, span_bytes - head_bytes, region->file, 0);
    }
    if (region->has_file && head_bytes) {
        require_mapping(
            mremap(old, head_bytes, head_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, region->start));
    }
    region->span_bytes = span_bytes;
}

static struct block *grow_region(uint32_t number, size_t old_bytes, size_t size_bytes)
{
    struct region *region = &spill.regions[number];
    size_bytes = whole_pages(size_bytes);
    if (size_bytes > region->span_bytes) {
        widen_region(region, MQ_MAX(size_bytes, 2 * region->span_bytes));
    }
    if (!region->has_file && !is_allowed(size_bytes - old_bytes)) {
        region->has_file = true;
        region->file = open_file();
        map_file(region->start + old_bytes, region->span_bytes - old_bytes, region->file, 0);
    }
    if (region->has_file) {
        claim(region->file, old_bytes - region->memory_bytes, size_bytes - old_bytes);
    } else {
        spill.memory_bytes += size_bytes - old_bytes;
        region->memory_bytes = size_bytes;
    }
    struct block *block = (void *)region->start;
    MQ_ASSERT(block);
    *block = (struct block){.size_bytes = size_bytes, .place = REGION, .owner = number};
    return block;
}

static void free_region(struct region *region)
{
    munmap(region->start, region->span_bytes);
    if (region->has_file) {
        close(region->file);
    }
    spill.memory_bytes -= region->memory_bytes;
    *region = (struct region){0};
}

static struct block *new_in_pool(size_t size_bytes)
{
    struct pool *pool = &spill.pool;
    size_bytes = whole_pages(size_bytes);
    if (!pool->segments.count) {
        pool->file = open_file();
    }
    if (pool->used_bytes + size_bytes > pool->mapped_bytes) {
        size_t more_bytes = MQ_MAX(MQ_MAX(size_bytes, pool->mapped_bytes), SEGMENT_BYTES_MIN);
        char *start = map_file(NULL, more_bytes, pool->file, pool->mapped_bytes);
        /* What lies next to a page here is another block's. */
        madvise(start, more_bytes, MADV_RANDOM);
        MQ_PUSH(pool->segments) = (struct segment){start, more_bytes};
        pool->used_bytes = pool->mapped_bytes;
        pool->mapped_bytes += more_bytes;
    }
    claim(pool->file, pool->used_bytes, size_bytes);
    char *end = MQ_LAST(pool->segments).start + MQ_LAST(pool->segments).size_bytes;
    struct block *block = (void *)(end - (pool->mapped_bytes - pool->used_bytes));
    *block = (struct block){size_bytes, POOL, pool->generation, pool->used_bytes};
    pool->used_bytes += size_bytes;
    pool->block_count++;
    return block;
}

static void free_in_pool(struct block block)
{
    struct pool *pool = &spill.pool;
    if (block.owner != pool->generation) {
        return;
    }
    if (--pool->block_count) {
        fallocate(pool->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)block.offset_bytes,
                  (off_t)block.size_bytes);
        return;
    }
    MQ_EACH(segment, pool->segments)
    {
        munmap(segment->start, segment->size_bytes);
    }
    leave_pool();
}

static struct block *new_block(size_t size_bytes)
{
    for (uint32_t number = 0; size_bytes >= REGION_BYTES_MIN && number < REGIONS_MAX; number++) {
        if (!spill.regions[number].start) {
            return grow_region(number, 0, size_bytes);
        }
    }
    if (size_bytes >= POOLED_BYTES_MIN && !is_allowed(size_bytes)) {
        return new_in_pool(size_bytes);
    }
    struct block *block = mq_alloc(size_bytes);
    *block = (struct block){.size_bytes = size_bytes, .place = HEAP};
    spill.memory_bytes += size_bytes;
    return block;
}

void *mq_spill_alloc(size_t size_bytes)
{
    return new_block(sizeof(struct block) + size_bytes) + 1;
}

void *mq_spill_grow(void *memory, size_t *size_bytes)
{
    struct block *old = memory ? (struct block *)memory - 1 : NULL;
    size_t old_bytes = old ? old->size_bytes : 0;
    size_t needed_bytes = sizeof *old + *size_bytes;
    struct block *block = NULL;
    if (old && old->place == REGION) {
        size_t growth_bytes = MQ_MIN(old_bytes / 4, REGION_GROWTH_BYTES_MAX);
        block = grow_region(old->owner, old_bytes, MQ_MAX(needed_bytes, old_bytes + growth_bytes));
    } else {
        block = new_block(MQ_MAX(MQ_MAX(needed_bytes, 2 * old_bytes), 256));
        for (size_t at = sizeof *old; at < old_bytes; at += RESIDENT_BYTES_MIN) {
            memcpy((char *)block + at, (char *)old + at,
                   MQ_MIN(old_bytes - at, RESIDENT_BYTES_MIN));
            mq_spill_trim();
        }
        mq_spill_free(memory);
    }
    *size_bytes = block->size_bytes - sizeof *block;
    return block + 1;
}

void mq_spill_free(void *memory)
{
    if (!memory) {
        return;
    }
    struct block *block = (struct block *)memory - 1;
    if (block->place == REGION) {
        free_region(&spill.regions[block->owner]);
    } else if (block->place == POOL) {
        free_in_pool(*block);
    } else {
        spill.memory_bytes -= block->size_bytes;
        free(block);
    }
}

/* Of all mapped files, the program's own included: the third number in statm, by proc(5). */
static size_t resident_bytes(void)
{
    spill.statm = spill.statm < 0 ? open("/proc/self/statm", O_RDONLY | O_CLOEXEC) : spill.statm;
    char text[128] = "";
    char *rest = text;
    size_t pages = 0;
    bool known = pread(spill.statm, text, sizeof text - 1, 0) > 0;
    for (int field = 0; known && field < 3; field++) {
        pages = strtoull(rest, &rest, 10);
    }
    return pages * page_bytes();
}

static void let_pages_go(void)
{
    for (struct region *region = spill.regions; region < spill.regions + REGIONS_MAX; region++) {
        if (region->has_file) {
            madvise(region->start + region->memory_bytes, region->span_bytes - region->memory_bytes,
                    MADV_DONTNEED);
        }
    }
    MQ_EACH(segment, spill.pool.segments)
    {
        madvise(segment->start, segment->size_bytes, MADV_DONTNEED);
    }
}

void mq_spill_trim(void)
{
    if (!spill.has_spilled) {
        mq_spill_steps_left = STEPS_MAX;
        return;
    }
    size_t most_bytes =
        MQ_MIN(MQ_MAX(spill.allowance_bytes / 2, RESIDENT_BYTES_MIN), RESIDENT_BYTES_MAX);
    size_t now_bytes = resident_bytes();
    /* Steps that jump about bring in many pages each, and must be watched more closely. */
    bool is_hasty = now_bytes > spill.seen_bytes + most_bytes / 4;
    spill.steps =
        is_hasty ? MQ_MAX(spill.steps / 4, STEPS_MIN) : MQ_MIN(spill.steps * 2, STEPS_MAX);
    mq_spill_steps_left = spill.steps;
    if (now_bytes > spill.trimmed_bytes + most_bytes) {
        let_pages_go();
        now_bytes = spill.trimmed_bytes = resident_bytes();
    }
    spill.seen_bytes = now_bytes;
}
