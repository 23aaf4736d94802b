#include "broker/native/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "broker/native/lease_file.h"

enum { SMALL_JOB_BYTES = 512 << 10, CHATTER_BYTES = 4096, ZEROS_BYTES = 64 << 10 };

#define QUICK_NS (500 * MQ_US)

static struct mq_folder *folder_of(struct mq_disk *disk)
{
    return MQ_OWNER(disk, struct mq_folder, disk);
}

static void close_file(struct mq_folder *folder)
{
    if (folder->file >= 0) {
        close(folder->file);
    }
    folder->file = -1;
}

static bool open_file(struct mq_folder *folder, const struct mq_disk_step *step)
{
    if (folder->file < 0 || strcmp(folder->file_name, step->name) != 0) {
        close_file(folder);
        int flags = O_WRONLY | O_CLOEXEC | (step->action == MQ_DISK_CREATE ? O_CREAT : 0);
        folder->file = openat(folder->directory, step->name, flags, 0600);
        memcpy(folder->file_name, step->name, sizeof folder->file_name);
    }
    return folder->file >= 0;
}

static int write_all(int file, struct mq_slice bytes, uint64_t offset)
{
    while (bytes.size) {
        ssize_t written = TEMP_FAILURE_RETRY(pwrite(file, bytes.data, bytes.size, (off_t)offset));
        if (written < 0) {
            return errno;
        }
        bytes = mq_slice_from(bytes, (size_t)written);
        offset += (uint64_t)written;
    }
    return 0;
}

/* A sync within blocks that were only reserved must also commit the file system's own journal, and
 * takes a quarter longer. Writing zeros first pays if the file will see many small syncs. */
static int reserve(struct mq_folder *folder, const struct mq_disk_step *step)
{
    static const char zeros[ZEROS_BYTES];
    struct stat status;
    bool is_new = fstat(folder->file, &status) == 0 && status.st_size == 0;
    bool is_written_now = folder->job->count > 1 && step[1].action == MQ_DISK_WRITE;
    bool fills = is_new && !is_written_now && folder->usual_bytes < ZEROS_BYTES;
    int error = posix_fallocate(folder->file, 0, (off_t)step->offset);
    for (uint64_t at = 0; fills && !error && at < step->offset; at += sizeof zeros) {
        error = write_all(folder->file,
                          (struct mq_slice){zeros, MQ_MIN(sizeof zeros, step->offset - at)}, at);
    }
    return error;
}

/* Returns an errno. */
static int perform(struct mq_folder *folder, const struct mq_disk_step *step)
{
    if (step->action == MQ_DISK_SYNC_FOLDER) {
        return fsync(folder->directory) == 0 ? 0 : errno;
    }
    if (step->action == MQ_DISK_REMOVE) {
        close_file(folder); /* or a later step on that name would reach the removed file */
        return unlinkat(folder->directory, step->name, 0) == 0 || errno == ENOENT ? 0 : errno;
    }
    if (!open_file(folder, step)) {
        return errno;
    }
    if (step->action == MQ_DISK_SYNC) {
        return fdatasync(folder->file) == 0 ? 0 : errno;
    }
    int error = step->action == MQ_DISK_WRITE ? write_all(folder->file, step->bytes, step->offset)
                : step->offset                ? reserve(folder, step)
                                              : 0;
    return error == EFBIG ? ENOSPC : error; /* a limit on file size is a full disk to us */
}

/* A write of one batch, and its sync. */
static bool is_small(const struct mq_disk_job *job)
{
    return job->count <= 2 && job->steps[0].action == MQ_DISK_WRITE &&
           job->steps[0].bytes.size <= SMALL_JOB_BYTES;
}

/* Mostly on a worker thread, while the loop leaves the job and the folder's own fields alone. */
static void work(uv_work_t *request)
{
    struct mq_folder *folder = request->data;
    struct mq_disk_job *job = folder->job;
    uint64_t began_ns = uv_hrtime();
    job->error = 0;
    for (job->completed = 0; job->completed < job->count && !job->error;
         job->completed += !job->error) {
        job->error = perform(folder, &job->steps[job->completed]);
    }
    if (is_small(job)) {
        folder->usual_ns += ((int64_t)(uv_hrtime() - began_ns) - folder->usual_ns) / 8;
        folder->usual_bytes += ((int64_t)job->steps[0].bytes.size - folder->usual_bytes) / 8;
    }
}

static void after_work(uv_work_t *request, int status)
{
    struct mq_folder *folder = request->data;
    struct mq_disk_job *job = folder->job;
    (void)status;
    folder->job = NULL;
    mq_native_tick(folder->native);
    job->done(job);
}

static void work_here(void *context)
{
    struct mq_folder *folder = context;
    work(&folder->work);
    after_work(&folder->work, 0);
}

/* Waking a thread, and being woken by it, takes as long as a sync on a quick disk. So the loop
 * waits for such a disk itself, as long as most of what it reads is bound there anyway. */
static bool is_worth_no_thread(struct mq_folder *folder)
{
    const struct mq_disk_job *job = folder->job;
    uint64_t read_bytes = folder->native->read_bytes - folder->read_bytes;
    folder->read_bytes = folder->native->read_bytes;
    return is_small(job) && folder->usual_ns < QUICK_NS &&
           read_bytes <= 2 * job->steps[0].bytes.size + CHATTER_BYTES;
}

static void submit(struct mq_disk *disk, struct mq_disk_job *job)
{
    struct mq_folder *folder = folder_of(disk);
    MQ_ASSERT(!folder->job);
    folder->job = job;
    folder->work.data = folder;
    if (is_worth_no_thread(folder)) {
        mq_timer_defer_late(&folder->work_here); /* behind this turn's writes to sockets */
    } else {
        uv_queue_work(&folder->native->uv, &folder->work, work, after_work);
    }
}

static int64_t size_of(struct mq_disk *disk, const char *name)
{
    struct stat status;
    return fstatat(folder_of(disk)->directory, name, &status, 0) == 0 ? status.st_size : -errno;
}

static int64_t read_file(struct mq_disk *disk, const char *name, uint64_t offset, void *into,
                         size_t size)
{
    int file = openat(folder_of(disk)->directory, name, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return -errno;
    }
    size_t total = 0;
    ssize_t got = 1;
    while (total < size && got > 0) {
        got = TEMP_FAILURE_RETRY(
            pread(file, (char *)into + total, size - total, (off_t)(offset + total)));
        total += (size_t)MQ_MAX(got, 0);
    }
    int64_t result = got < 0 ? -errno : (int64_t)total;
    close(file);
    return result;
}

static int list(struct mq_disk *disk, void (*each)(void *context, const char *name), void *context)
{
    struct dirent **entries = NULL;
    int count = scandirat(folder_of(disk)->directory, ".", &entries, NULL, alphasort);
    if (count < 0) {
        return errno;
    }
    for (int i = 0; i < count; i++) {
        each(context, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static uint64_t free_bytes(struct mq_disk *disk)
{
    struct statvfs space;
    bool known = fstatvfs(folder_of(disk)->directory, &space) == 0 && space.f_blocks > 0;
    return known ? (uint64_t)space.f_bavail * space.f_frsize : UINT64_MAX;
}

bool mq_folder_make(const char *path, mode_t mode, struct mq_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        return S_ISDIR(status.st_mode) || MQ_FAIL(error, "%s is not a folder", path);
    }
    char *copy = mq_format("%s", path);
    const char *parent = dirname(copy);
    bool made = strcmp(parent, path) == 0 || mq_folder_make(parent, 0777, error);
    if (made && mkdir(path, mode) != 0 && errno != EEXIST) {
        made = MQ_FAIL(error, "cannot make the folder %s: %s", path, strerror(errno));
    }
    int directory = made ? open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
    free(copy);
    return made;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    remove(path);
    return 0;
}

void mq_folder_remove(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool open_locked(struct mq_folder *folder, struct mq_native *native, const char *path,
                        int lock, struct mq_error *error)
{
    *folder = (struct mq_folder){.disk = {.folder = path,
                                          .submit = submit,
                                          .size = size_of,
                                          .read = read_file,
                                          .list = list,
                                          .free_bytes = free_bytes,
                                          .epochs = &mq_lease_file_epochs},
                                 .native = native,
                                 .directory = -1,
                                 .lease_file = -1,
                                 .file = -1,
                                 .process.loop = &native->loop,
                                 .usual_ns = 2 * QUICK_NS};
    mq_timer_init(&folder->work_here, &folder->process, work_here, folder);
    if (!mq_folder_make(path, 0700, error)) {
        return false;
    }
    folder->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->directory < 0) {
        return MQ_FAIL(error, "cannot open %s: %s", path, strerror(errno));
    }
    if (flock(folder->directory, lock | LOCK_NB) != 0) {
        mq_error_set(error, "cannot lock %s: %s", path,
                     errno == EWOULDBLOCK ? "another mqlabd is using it" : strerror(errno));
        mq_folder_close(folder);
        return false;
    }
    return true;
}

bool mq_folder_open(struct mq_folder *folder, struct mq_native *native, const char *path,
                    struct mq_error *error)
{
    return open_locked(folder, native, path, LOCK_EX, error);
}

bool mq_folder_share(struct mq_folder *folder, struct mq_native *native, const char *path,
                     struct mq_error *error)
{
    return open_locked(folder, native, path, LOCK_SH, error) && mq_lease_file_open(folder, error);
}

void mq_folder_close(struct mq_folder *folder)
{
    close_file(folder);
    if (folder->lease_file >= 0) {
        close(folder->lease_file);
    }
    folder->lease_file = -1;
    if (folder->directory >= 0) {
        close(folder->directory);
    }
    folder->directory = -1;
}
