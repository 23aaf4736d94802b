/* disk.h: the environment's files: one flat folder. Reads answer at once; changes are jobs that
 * run in the background, one at a time. */
#ifndef MQ_BASE_DISK_H
#define MQ_BASE_DISK_H

#include "broker/base/error.h"
#include "broker/base/slice.h"

enum { MQ_DISK_NAME_BYTES = 48, MQ_DISK_STEPS_MAX = 8 };

enum mq_disk_action {
    MQ_DISK_CREATE, /* makes the file if it is missing, and reserves `offset` bytes of zeros */
    MQ_DISK_WRITE,
    MQ_DISK_SYNC,
    MQ_DISK_SYNC_FOLDER, /* only this makes a creation or a removal survive a power cut */
    MQ_DISK_REMOVE,
};

struct mq_disk_step {
    enum mq_disk_action action;
    char name[MQ_DISK_NAME_BYTES];
    uint64_t offset;
    struct mq_slice bytes; /* borrowed until the job is done */
};

/* Steps run in order until one fails. */
struct mq_disk_job {
    struct mq_disk_step steps[MQ_DISK_STEPS_MAX];
    size_t count;
    size_t completed; /* set by the disk */
    int error;        /* set by the disk: the errno of steps[completed], or 0 */
    void (*done)(struct mq_disk_job *job);
};

struct mq_disk;

/* What the programs that share a folder use to take turns. Epochs count from 1; each has a lock and
 * a mark. Unless it says otherwise, a call returns an errno. */
struct mq_disk_epochs {
    /* The highest whose mark has been written, or 0, or a negative errno. */
    int64_t (*last)(struct mq_disk *disk);
    int (*read_mark)(struct mq_disk *disk, uint64_t epoch, uint64_t *mark);
    int (*write_mark)(struct mq_disk *disk, uint64_t epoch, uint64_t mark);
    /* EAGAIN if another program has it. Epoch 0 unlocks, as does death. */
    int (*lock)(struct mq_disk *disk, uint64_t epoch);
    /* Any of these, by another program. True if there is no telling. */
    bool (*is_locked)(struct mq_disk *disk, uint64_t first, uint64_t last);
};

/* This program's turn. Zeroed if it has the folder to itself. */
struct mq_disk_tenure {
    uint64_t epoch, mark;
    bool has_rivals; /* the holder of an earlier epoch was alive when it began, and may yet write */
    bool is_over;
};

struct mq_disk {
    const char *folder; /* for messages */
    void (*submit)(struct mq_disk *disk, struct mq_disk_job *job);
    /* Both return a number of bytes, or a negative errno. A read is short only at the end. */
    int64_t (*size)(struct mq_disk *disk, const char *name);
    int64_t (*read)(struct mq_disk *disk, const char *name, uint64_t offset, void *into,
                    size_t size);
    /* Returns an errno. */
    int (*list)(struct mq_disk *disk, void (*each)(void *context, const char *name), void *context);
    uint64_t (*free_bytes)(struct mq_disk *disk);
    const struct mq_disk_epochs *epochs;
    struct mq_disk_tenure tenure;
};

static inline bool mq_disk_list(struct mq_disk *disk, void (*each)(void *context, const char *name),
                                void *context, struct mq_error *error)
{
    int failure = disk->list(disk, each, context);
    return !failure || MQ_FAIL(error, "cannot list %s: %s", disk->folder, strerror(failure));
}

#endif
