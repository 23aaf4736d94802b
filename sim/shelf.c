#include "sim/shelf.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "broker/base/scratch.h"

/* Slots of one size can always be reused, so the file is no larger than its peak contents. */
enum { SLOT_BYTES = 128 << 10 };

static _Noreturn void give_up(const struct mq_error *error)
{
    fprintf(stderr, "mqlab: the simulated disk outgrew memory: %s\n", error->message);
    _Exit(3);
}

static size_t advance(ssize_t moved, const char *verb)
{
    if (moved <= 0) {
        struct mq_error error;
        mq_error_set(&error,
                     "cannot %s its scratch file in %s: %s; shorten the run, or set TMPDIR to a "
                     "folder with more room",
                     verb, mq_scratch_folder(), strerror(moved ? errno : EIO));
        give_up(&error);
    }
    return (size_t)moved;
}

static size_t slots_for(size_t size)
{
    return (size + SLOT_BYTES - 1) / SLOT_BYTES;
}

static off_t place_of(struct mq_shelved shelved, size_t offset)
{
    return (off_t)shelved.slots[offset / SLOT_BYTES] * SLOT_BYTES + (off_t)(offset % SLOT_BYTES);
}

/* How much of `size` bytes from `offset` on lies in one slot. */
static size_t within_slot(size_t offset, size_t size)
{
    return MQ_MIN(size, SLOT_BYTES - offset % SLOT_BYTES);
}

struct mq_shelved mq_shelf_put(struct mq_shelf *shelf, struct mq_slice bytes)
{
    if (!bytes.size) {
        return (struct mq_shelved){0};
    }
    struct mq_error error;
    if (!shelf->is_open && (shelf->file = mq_scratch_open(&error)) < 0) {
        give_up(&error);
    }
    shelf->is_open = true;
    struct mq_shelved shelved = {mq_alloc(slots_for(bytes.size) * sizeof(uint32_t)), bytes.size};
    for (size_t i = 0; i < slots_for(bytes.size); i++) {
        shelved.slots[i] = shelf->free_slots.count
                               ? shelf->free_slots.items[--shelf->free_slots.count]
                               : shelf->slot_count++;
    }
    for (size_t at = 0; at < bytes.size;) {
        at += advance(
            TEMP_FAILURE_RETRY(pwrite(shelf->file, bytes.data + at,
                                      within_slot(at, bytes.size - at), place_of(shelved, at))),
            "write");
    }
    return shelved;
}

void mq_shelf_read(const struct mq_shelf *shelf, struct mq_shelved shelved, size_t offset,
                   char *into, size_t size)
{
    MQ_ASSERT(!size || offset + size <= shelved.size);
    for (size_t at = 0; at < size;) {
        at += advance(
            TEMP_FAILURE_RETRY(pread(shelf->file, into + at, within_slot(offset + at, size - at),
                                     place_of(shelved, offset + at))),
            "read");
    }
}

void mq_shelf_drop(struct mq_shelf *shelf, struct mq_shelved *shelved)
{
    /* Last first, so that they are taken again in order. */
    for (size_t i = slots_for(shelved->size); i-- > 0;) {
        MQ_PUSH(shelf->free_slots) = shelved->slots[i];
    }
    free(shelved->slots);
    *shelved = (struct mq_shelved){0};
}

void mq_shelf_fini(struct mq_shelf *shelf)
{
    if (shelf->is_open) {
        close(shelf->file);
    }
    MQ_RELEASE(shelf->free_slots);
}
