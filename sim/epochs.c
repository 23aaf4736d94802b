#include "sim/epochs.h"

#include <errno.h>

static struct mq_sim_disk *machine_of(struct mq_disk *disk)
{
    return MQ_OWNER(disk, struct mq_sim_disk, disk);
}

static int64_t last_epoch(struct mq_disk *base)
{
    const struct mq_sim_disk *disk = machine_of(base);
    return disk->cuts ? -ETIMEDOUT : (int64_t)disk->volume->marks.count;
}

static int read_mark(struct mq_disk *base, uint64_t epoch, uint64_t *mark)
{
    const struct mq_sim_disk *disk = machine_of(base);
    *mark = disk->volume->marks.items[epoch - 1];
    return disk->cuts ? ETIMEDOUT : 0;
}

static int write_mark(struct mq_disk *base, uint64_t epoch, uint64_t mark)
{
    struct mq_sim_disk *disk = machine_of(base);
    if (disk->cuts) {
        return ETIMEDOUT;
    }
    while (disk->volume->marks.count < epoch) {
        MQ_PUSH(disk->volume->marks) = 0;
    }
    disk->volume->marks.items[epoch - 1] = mark;
    return 0;
}

bool mq_sim_epochs_locked(const struct mq_sim_disk *disk, uint64_t first, uint64_t last)
{
    for (const struct mq_sim_disk *other = disk->next_sharer; other != disk;
         other = other->next_sharer) {
        if (other->epoch_locked >= first && other->epoch_locked <= last) {
            return true;
        }
    }
    return false;
}

static int lock_epoch(struct mq_disk *base, uint64_t epoch)
{
    struct mq_sim_disk *disk = machine_of(base);
    if (disk->cuts) {
        disk->unlocks_after_cut |= !epoch;
        return ETIMEDOUT;
    }
    if (epoch && mq_sim_epochs_locked(disk, epoch, epoch)) {
        return EAGAIN;
    }
    disk->epoch_locked = epoch;
    disk->epoch_locked_last = epoch ? epoch : disk->epoch_locked_last;
    return 0;
}

static bool is_locked(struct mq_disk *base, uint64_t first, uint64_t last)
{
    const struct mq_sim_disk *disk = machine_of(base);
    return disk->cuts || mq_sim_epochs_locked(disk, first, last);
}

const struct mq_disk_epochs mq_sim_epochs = {last_epoch, read_mark, write_mark, lock_epoch,
                                             is_locked};
