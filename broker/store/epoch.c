#include "broker/store/epoch.h"

#include <errno.h>

#include "broker/store/format.h"

#define LOOK_NS (20 * MQ_MS)

enum { BEATS_PER_LEASE = 5 };

/* A mark has the holder's own `lease` in its upper half, so that brokers need not agree on it, and
 * a count of beats in its lower half. */
static uint64_t first_mark(int64_t lease_ns)
{
    return (uint64_t)(lease_ns / MQ_MS) << 32;
}

static int64_t lease_in(uint64_t mark)
{
    return (int64_t)(mark >> 32) * MQ_MS;
}

int mq_epoch_beat(struct mq_disk *disk)
{
    struct mq_disk_tenure *tenure = &disk->tenure;
    tenure->mark = (tenure->mark & ~(uint64_t)UINT32_MAX) | (uint32_t)(tenure->mark + 1);
    return tenure->epoch ? disk->epochs->write_mark(disk, tenure->epoch, tenure->mark) : 0;
}

bool mq_epoch_holds(struct mq_disk *disk)
{
    struct mq_disk_tenure *tenure = &disk->tenure;
    if (tenure->epoch && disk->epochs->last(disk) != (int64_t)tenure->epoch) {
        tenure->is_over = true;
    }
    return !tenure->is_over;
}

static struct mq_disk_lease *lease_of(struct mq_lease *lease)
{
    return MQ_OWNER(lease, struct mq_disk_lease, lease);
}

static void renew(void *context)
{
    struct mq_disk_lease *lease = context;
    const struct mq_lease_observer *observer = &lease->lease.observer;
    int64_t now_ns = mq_env_now_ns(lease->env);
    int error = mq_epoch_beat(lease->disk);
    /* A full file system that copies on write refuses even this. It refuses a standby too. */
    error = error == ENOSPC || error == EDQUOT ? 0 : error;
    if (!error && !mq_epoch_holds(lease->disk)) {
        observer->lost(observer->context, "another broker has taken over");
    } else if (error && now_ns - lease->renewed_ns >= lease->lease_ns * 3 / 4) {
        /* In good time, so that it has stopped serving before a standby begins to. */
        struct mq_error reason;
        mq_error_set(&reason, "cannot renew the lease on %s: %s", lease->disk->folder,
                     strerror(error));
        lease->disk->tenure.is_over = true;
        observer->lost(observer->context, reason.message);
    } else {
        lease->renewed_ns = error ? lease->renewed_ns : now_ns;
        mq_timer_start(&lease->renew, now_ns + lease->lease_ns / BEATS_PER_LEASE);
    }
}

static void give_up(struct mq_disk *disk)
{
    disk->epochs->lock(disk, 0);
    disk->tenure = (struct mq_disk_tenure){0};
}

static void note_generation(void *context, const char *name)
{
    uint64_t *newest = context;
    uint64_t generation = 0;
    if (!mq_manifest_generation(name, &generation)) {
        generation = mq_segment_number(name) / MQ_GENERATION_SEGMENTS;
    }
    *newest = MQ_MAX(*newest, generation);
}

/* Returns an errno, which is EAGAIN if another broker was quicker. No two brokers get one epoch:
 * each needs its lock, and must find, while it has that, that the epoch has not begun. */
static int claim(struct mq_disk_lease *lease, uint64_t step)
{
    struct mq_disk *disk = lease->disk;
    /* Epochs are never synced, so a power cut can set them back behind the journal. */
    uint64_t epoch = lease->seen_epoch;
    int error = disk->list(disk, note_generation, &epoch);
    epoch += step;
    error = error ? error : disk->epochs->lock(disk, epoch);
    if (!error && disk->epochs->last(disk) != (int64_t)lease->seen_epoch) {
        error = EAGAIN;
    }
    if (!error) {
        disk->tenure = (struct mq_disk_tenure){.epoch = epoch, .mark = first_mark(lease->lease_ns)};
        error = mq_epoch_beat(disk);
    }
    if (error) {
        give_up(disk);
        return error;
    }
    disk->tenure.has_rivals = disk->epochs->is_locked(disk, 1, epoch - 1);
    return 0;
}

/* Returns an errno, which is EAGAIN while the lease is another's. */
static int try_for_lease(struct mq_disk_lease *lease, int64_t since_ns)
{
    struct mq_disk *disk = lease->disk;
    int64_t last = disk->epochs->last(disk);
    uint64_t epoch = (uint64_t)last;
    uint64_t mark = 0;
    int error = last < 0 ? (int)-last : last ? disk->epochs->read_mark(disk, epoch, &mark) : 0;
    if (error) {
        return error;
    }
    int64_t lease_ns = lease_in(mark) ? lease_in(mark) : lease->lease_ns;
    /* A long gap means that we were held up ourselves, and perhaps the holder with us. */
    bool is_same = epoch == lease->seen_epoch && mark == lease->seen_mark;
    lease->unchanged_ns = is_same ? lease->unchanged_ns + MQ_MIN(since_ns, lease_ns / 2) : 0;
    lease->seen_epoch = epoch;
    lease->seen_mark = mark;
    uint64_t lapses = (uint64_t)(lease->unchanged_ns / lease_ns);
    if (!lapses && epoch && disk->epochs->is_locked(disk, epoch, epoch)) {
        return EAGAIN;
    }
    /* A standby can hang too, with the next epoch locked. Each further lapse passes over one. */
    return claim(lease, MQ_MAX(lapses, 1));
}

static void look(void *context)
{
    struct mq_disk_lease *lease = context;
    const struct mq_lease_observer *observer = &lease->lease.observer;
    int64_t now_ns = mq_env_now_ns(lease->env);
    int error = try_for_lease(lease, now_ns - lease->looked_ns);
    lease->looked_ns = now_ns;
    if (!error) {
        lease->renewed_ns = now_ns;
        mq_timer_start(&lease->renew, now_ns + lease->lease_ns / BEATS_PER_LEASE);
        observer->won(observer->context);
        return;
    }
    struct mq_error reason;
    if (error == EAGAIN) {
        mq_error_set(&reason, "another broker is serving from %s", lease->disk->folder);
    } else {
        mq_error_set(&reason, "cannot take the lease on %s: %s", lease->disk->folder,
                     strerror(error));
    }
    if (error != EAGAIN && error != EIO && error != ETIMEDOUT) {
        observer->failed(observer->context, reason.message);
        return;
    }
    mq_timer_start(&lease->look, now_ns + LOOK_NS);
    if (!lease->has_said_why) {
        lease->has_said_why = true;
        observer->waiting(observer->context, reason.message);
    }
}

/* One that has just stepped down lets the others go first. */
static void seek(struct mq_lease *base)
{
    struct mq_disk_lease *lease = lease_of(base);
    bool has_served = lease->renewed_ns != MQ_NEVER;
    give_up(lease->disk);
    lease->looked_ns = mq_env_now_ns(lease->env);
    lease->unchanged_ns = 0;
    lease->has_said_why = false;
    mq_timer_start(&lease->look,
                   lease->looked_ns + (has_served ? lease->lease_ns / BEATS_PER_LEASE : 0));
}

static bool is_lost(struct mq_lease *base)
{
    return !mq_epoch_holds(lease_of(base)->disk);
}

static void release(struct mq_lease *base)
{
    struct mq_disk_lease *lease = lease_of(base);
    mq_timer_stop(&lease->look);
    mq_timer_stop(&lease->renew);
    give_up(lease->disk);
}

void mq_disk_lease_init(struct mq_disk_lease *lease, struct mq_env *env, struct mq_disk *disk,
                        int64_t lease_ns)
{
    *lease = (struct mq_disk_lease){.lease = {.seek = seek, .is_lost = is_lost, .release = release},
                                    .env = env,
                                    .disk = disk,
                                    .lease_ns = lease_ns,
                                    .renewed_ns = MQ_NEVER};
    mq_timer_init(&lease->look, &env->process, look, lease);
    mq_timer_init(&lease->renew, &env->process, renew, lease);
}
