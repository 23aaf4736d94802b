#include "broker/native/lease_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MARK_BYTES = sizeof(uint64_t), RESERVE_BYTES = 4096 };

static int file_of(struct mq_disk *disk)
{
    return MQ_OWNER(disk, struct mq_folder, disk)->lease_file;
}

static off_t offset_of(uint64_t epoch)
{
    return (off_t)(epoch - 1) * MARK_BYTES;
}

static int64_t last_epoch(struct mq_disk *disk)
{
    off_t size = lseek(file_of(disk), 0, SEEK_END);
    return size < 0 ? -errno : (size + MARK_BYTES - 1) / MARK_BYTES;
}

static int read_mark(struct mq_disk *disk, uint64_t epoch, uint64_t *mark)
{
    return pread(file_of(disk), mark, MARK_BYTES, offset_of(epoch)) < 0 ? errno : 0;
}

static int write_mark(struct mq_disk *disk, uint64_t epoch, uint64_t mark)
{
    return pwrite(file_of(disk), &mark, MARK_BYTES, offset_of(epoch)) < 0 ? errno : 0;
}

static struct flock range(uint64_t first, uint64_t last)
{
    return (struct flock){.l_type = F_WRLCK,
                          .l_start = offset_of(first),
                          .l_len = offset_of(last + 1) - offset_of(first)};
}

static int lock_epoch(struct mq_disk *disk, uint64_t epoch)
{
    struct flock lock = epoch ? range(epoch, epoch) : (struct flock){.l_type = F_UNLCK};
    return fcntl(file_of(disk), F_OFD_SETLK, &lock) == 0 ? 0 : errno == EACCES ? EAGAIN : errno;
}

static bool is_locked(struct mq_disk *disk, uint64_t first, uint64_t last)
{
    struct flock lock = range(first, last);
    return first <= last &&
           (fcntl(file_of(disk), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK);
}

const struct mq_disk_epochs mq_lease_file_epochs = {last_epoch, read_mark, write_mark, lock_epoch,
                                                    is_locked};

bool mq_lease_file_open(struct mq_folder *folder, struct mq_error *error)
{
    folder->lease_file = openat(folder->directory, "lease", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (folder->lease_file < 0) {
        return MQ_FAIL(error, "cannot open %s/lease: %s", folder->disk.folder, strerror(errno));
    }
    /* So that a later start on a full disk finds room for its mark. */
    (void)fallocate(folder->lease_file, FALLOC_FL_KEEP_SIZE, 0,
                    lseek(folder->lease_file, 0, SEEK_END) + RESERVE_BYTES);
    return true;
}
