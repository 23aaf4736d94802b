#include "sim/disk.h"

#include <errno.h>
#include <math.h>

#include "sim/epochs.h"

enum { SECTOR_BYTES = 512, MEMORY_BYTES_MAX = 32 << 20 };

struct entry {
    bool exists;
    uint64_t size;
};

struct file {
    struct mq_map_node in_map;
    struct mq_link in_unsynced; /* from its creation or removal until the folder is synced */
    struct entry cached, durable;
    struct mq_contents contents;
    uint64_t dirty_start, dirty_end; /* what a sync has to save */
};

static struct mq_sim_disk *sim_of(struct mq_disk *disk)
{
    return MQ_OWNER(disk, struct mq_sim_disk, disk);
}

static struct file *find_file(struct mq_sim_disk *disk, const char *name)
{
    struct file *file = mq_map_find(&disk->volume->files, mq_slice_of(name));
    return file && file->cached.exists ? file : NULL;
}

static void delete_file(struct mq_sim_disk *disk, struct file *file)
{
    mq_contents_fini(&disk->volume->pool, &file->contents);
    mq_list_remove(&file->in_unsynced);
    mq_map_delete(&disk->volume->files, &file->in_map);
}

static int grow(struct mq_sim_disk *disk, struct file *file, uint64_t size)
{
    uint64_t more = size > file->cached.size ? size - file->cached.size : 0;
    if (more && disk->volume->used_bytes + more > disk->volume->capacity_bytes) {
        return ENOSPC;
    }
    disk->volume->used_bytes += more;
    file->cached.size += more;
    return 0;
}

static int write_file(struct mq_sim_disk *disk, struct file *file, const struct mq_disk_step *step)
{
    uint64_t end = step->offset + step->bytes.size;
    int error = grow(disk, file, end);
    if (!error) {
        mq_contents_write(&disk->volume->pool, &file->contents, step->offset, step->bytes);
        file->dirty_start =
            file->dirty_end ? MQ_MIN(file->dirty_start, step->offset) : step->offset;
        file->dirty_end = MQ_MAX(file->dirty_end, end);
    }
    return error;
}

static void sync_folder(struct mq_sim_disk *disk)
{
    MQ_LIST_EACH(struct file, file, &disk->volume->unsynced_files, in_unsynced)
    {
        mq_list_remove(&file->in_unsynced);
        file->durable.exists = file->cached.exists;
        if (!file->cached.exists) {
            delete_file(disk, file);
        }
    }
}

/* Returns an errno. */
static int perform(struct mq_sim_disk *disk, const struct mq_disk_step *step)
{
    if (disk->watch) {
        disk->watch(disk, step);
    }
    if (step->action == MQ_DISK_SYNC_FOLDER) {
        sync_folder(disk);
        return 0;
    }
    if (step->action == MQ_DISK_CREATE) {
        struct file *file =
            mq_map_obtain(&disk->volume->files, mq_slice_of(step->name), sizeof *file);
        file->cached.exists = true;
        mq_list_append(&disk->volume->unsynced_files, &file->in_unsynced);
        return grow(disk, file, step->offset);
    }
    struct file *file = find_file(disk, step->name);
    if (!file) {
        return step->action == MQ_DISK_REMOVE ? 0 : ENOENT;
    }
    if (step->action == MQ_DISK_WRITE) {
        return write_file(disk, file, step);
    }
    if (step->action == MQ_DISK_SYNC && disk->sync_faults) {
        /* As on Linux, the pages stay readable and count as clean, so no later sync saves them. */
        disk->failed_syncs++;
        file->dirty_start = file->dirty_end = 0;
        return EIO;
    }
    if (step->action == MQ_DISK_SYNC) {
        mq_contents_make_durable(&disk->volume->pool, &file->contents, file->dirty_start,
                                 file->dirty_end);
        file->durable.size = file->cached.size;
    } else {
        disk->volume->used_bytes -= file->cached.size;
        mq_contents_clear_cache(&disk->volume->pool, &file->contents);
        mq_list_append(&disk->volume->unsynced_files, &file->in_unsynced);
        file->cached = (struct entry){0};
    }
    file->dirty_start = file->dirty_end = 0;
    return 0;
}

static bool is_sync(const struct mq_disk_step *step)
{
    return step->action == MQ_DISK_SYNC || step->action == MQ_DISK_SYNC_FOLDER;
}

/* Writes reach the cache at once and a sync takes effect at its end, so this performs the steps up
 * to the next sync and then waits for the lot. */
static void proceed(struct mq_sim_disk *disk)
{
    struct mq_disk_job *job = disk->job;
    int64_t cost_ns = 0;
    if (disk->cuts) {
        disk->resume = proceed;
        return;
    }
    while (job->completed < job->count && !job->error) {
        const struct mq_disk_step *step = &job->steps[job->completed];
        if (is_sync(step)) {
            cost_ns += disk->time_sync(disk);
            break;
        }
        cost_ns += llround((double)step->bytes.size * 1e9 / disk->bandwidth);
        if (step->action == MQ_DISK_CREATE) {
            cost_ns += llround((double)step->offset * disk->reserve_ns_per_byte);
        }
        job->error = perform(disk, step);
        job->completed += !job->error;
    }
    int64_t start_ns = disk->wait.process->loop->now_ns;
    disk->busy_ns += cost_ns;
    mq_timer_start(&disk->wait,
                   MQ_MAX(start_ns, disk->not_before_ns ? *disk->not_before_ns : 0) + cost_ns);
}

static void end_wait(struct mq_sim_disk *disk)
{
    struct mq_disk_job *job = disk->job;
    if (disk->cuts) {
        disk->resume = end_wait;
        return;
    }
    if (job->completed < job->count && !job->error) {
        job->error = perform(disk, &job->steps[job->completed]);
        job->completed += !job->error;
    }
    if (job->completed < job->count && !job->error) {
        proceed(disk);
    } else {
        disk->job = NULL;
        job->done(job);
    }
}

static void on_wait(void *context)
{
    struct mq_sim_disk *disk = context;
    void (*resume)(struct mq_sim_disk *) = disk->resume ? disk->resume : end_wait;
    disk->resume = NULL;
    resume(disk);
}

static void submit(struct mq_disk *base, struct mq_disk_job *job)
{
    struct mq_sim_disk *disk = sim_of(base);
    MQ_ASSERT(!disk->job);
    disk->job = job;
    job->completed = 0;
    job->error = 0;
    proceed(disk);
}

static int64_t size_of(struct mq_disk *disk, const char *name)
{
    const struct file *file = find_file(sim_of(disk), name);
    return file ? (int64_t)file->cached.size : -ENOENT;
}

static int64_t read_file(struct mq_disk *disk, const char *name, uint64_t offset, void *into,
                         size_t size)
{
    const struct file *file = find_file(sim_of(disk), name);
    if (!file) {
        return -ENOENT;
    }
    size = offset < file->cached.size ? MQ_MIN(size, file->cached.size - offset) : 0;
    mq_contents_read(&sim_of(disk)->volume->pool, &file->contents, offset, into, size);
    return (int64_t)size;
}

static int list(struct mq_disk *disk, void (*each)(void *context, const char *name), void *context)
{
    MQ_MAP_EACH(struct file, file, &sim_of(disk)->volume->files)
    {
        if (file->cached.exists) {
            each(context, mq_map_key(&file->in_map).data);
        }
    }
    return 0;
}

static uint64_t free_bytes(struct mq_disk *base)
{
    const struct mq_sim_disk *disk = sim_of(base);
    return disk->volume->capacity_bytes -
           MQ_MIN(disk->volume->used_bytes, disk->volume->capacity_bytes);
}

void mq_sim_disk_init(struct mq_sim_disk *disk, struct mq_process *process,
                      int64_t (*time_sync)(struct mq_sim_disk *disk), double bandwidth)
{
    *disk = (struct mq_sim_disk){
        .disk = {.folder = "data",
                 .submit = submit,
                 .size = size_of,
                 .read = read_file,
                 .list = list,
                 .free_bytes = free_bytes,
                 .epochs = &mq_sim_epochs},
        .time_sync = time_sync,
        .bandwidth = bandwidth,
        .capacity_bytes = UINT64_MAX,
        .pool.memory_bytes_max = MEMORY_BYTES_MAX,
    };
    mq_timer_init(&disk->wait, process, on_wait, disk);
    disk->volume = disk->next_sharer = disk;
}

void mq_sim_disk_share(struct mq_sim_disk *disk, struct mq_sim_disk *owner)
{
    disk->volume = owner;
    disk->next_sharer = owner->next_sharer;
    owner->next_sharer = disk;
}

void mq_sim_disk_cut_off(struct mq_sim_disk *disk, bool cut)
{
    disk->cuts = cut ? disk->cuts + 1 : disk->cuts - 1;
    if (!disk->cuts && disk->resume) {
        mq_timer_start(&disk->wait, disk->wait.process->loop->now_ns);
    }
    if (!disk->cuts && disk->unlocks_after_cut) {
        disk->epoch_locked = 0;
        disk->unlocks_after_cut = false;
    }
}

void mq_sim_disk_fini(struct mq_sim_disk *disk)
{
    mq_sim_disk_abandon(disk);
    disk->volume = disk;
    MQ_RELEASE(disk->marks);
    MQ_MAP_EACH(struct file, file, &disk->volume->files)
    {
        delete_file(disk, file);
    }
    mq_shelf_fini(&disk->volume->pool.shelf);
}

void mq_sim_disk_abandon(struct mq_sim_disk *disk)
{
    mq_timer_stop(&disk->wait);
    disk->job = NULL;
    disk->resume = NULL;
    mq_sim_epochs.lock(&disk->disk, 0);
}

static void tear(struct mq_sim_disk *disk, struct file *file, struct mq_random *random)
{
    if (file->cached.exists != file->durable.exists && mq_random_below(random, 2)) {
        file->durable.exists = file->cached.exists;
    }
    if (!file->cached.exists) {
        return;
    }
    uint64_t survivors_in_four = 1 + mq_random_below(random, 4);
    for (uint64_t start = file->dirty_start; start < file->dirty_end;) {
        uint64_t end = MQ_MIN((start / SECTOR_BYTES + 1) * SECTOR_BYTES, file->dirty_end);
        if (mq_random_below(random, 4) < survivors_in_four) {
            mq_contents_make_durable(&disk->volume->pool, &file->contents, start, end);
            file->durable.size = MQ_MAX(file->durable.size, end);
        }
        start = end;
    }
}

void mq_sim_disk_cut_power(struct mq_sim_disk *disk, struct mq_random *torn)
{
    mq_sim_disk_abandon(disk);
    if (disk->epoch_locked_last == disk->volume->marks.count) {
        disk->epoch_locked = disk->epoch_locked_last;
    }
    if (mq_sim_epochs_locked(disk, 1, UINT64_MAX)) {
        return; /* what is in the cache may be another machine's, or have been read by it */
    }
    disk->volume->used_bytes = 0;
    MQ_MAP_EACH(struct file, file, &disk->volume->files)
    {
        if (torn) {
            tear(disk, file, torn);
        }
        if (!file->durable.exists) {
            delete_file(disk, file);
            continue;
        }
        file->cached = file->durable;
        mq_contents_revert(&disk->volume->pool, &file->contents);
        file->dirty_start = file->dirty_end = 0;
        disk->volume->used_bytes += file->cached.size;
    }
}

void mq_sim_disk_fill(struct mq_sim_disk *disk, bool full)
{
    disk->volume->fillers = full ? disk->volume->fillers + 1 : disk->volume->fillers - 1;
    if (full || !disk->volume->fillers) {
        disk->volume->capacity_bytes = full ? disk->volume->used_bytes : UINT64_MAX;
    }
}
