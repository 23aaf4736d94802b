/* A record is the time (8 bytes) followed by ids (16 bytes each). The index is open addressing
 * with linear probing: a map node for each message would cost four times the id itself. */
#include "broker/core/resend.h"

#include "broker/base/hash.h"
#include "broker/base/map.h"
#include "broker/core/core.h"

static uint32_t slot_hash(struct mq_resend_id id)
{
    return mq_map_hash(MQ_KEY(id.low)) | 0x80000000U;
}

static void place(struct mq_resend *resend, struct mq_resend_slot slot)
{
    size_t mask = resend->slot_count - 1;
    size_t at = slot.hash & mask;
    while (resend->slots[at].hash) {
        at = (at + 1) & mask;
    }
    resend->slots[at] = slot;
}

static void grow(struct mq_resend *resend)
{
    struct mq_resend_slot *old = resend->slots;
    size_t old_count = resend->slot_count;
    resend->slot_count = MQ_MAX(64, old_count * 2);
    resend->slots = mq_alloc(resend->slot_count * sizeof *old);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].hash) {
            place(resend, old[i]);
        }
    }
    free(old);
}

static void add(struct mq_resend *resend, struct mq_resend_id id)
{
    if (resend->ids.count * 3 >= resend->slot_count * 2) {
        grow(resend);
    }
    place(resend, (struct mq_resend_slot){slot_hash(id),
                                          resend->first_number + (uint32_t)resend->ids.count});
    MQ_PUSH(resend->ids) = id;
}

static void forget_oldest(struct mq_resend *resend)
{
    struct mq_resend_slot *slots = resend->slots;
    size_t mask = resend->slot_count - 1;
    size_t hole = slot_hash(resend->ids.items[0]) & mask;
    while (slots[hole].number != resend->first_number) {
        hole = (hole + 1) & mask;
    }
    /* Pull back each follower that the hole would cut off from its home. */
    for (size_t at = (hole + 1) & mask; slots[at].hash; at = (at + 1) & mask) {
        if (((at - slots[at].hash) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].hash = 0;
    MQ_SHIFT(resend->ids, 1);
    resend->first_number++;
}

static void forget_old_turns(struct mq_resend *resend, int64_t wall_ns)
{
    while (resend->turns.count) {
        struct mq_resend_turn turn = resend->turns.items[0];
        if (wall_ns - turn.wall_ns <= resend->window_ns &&
            resend->ids.count - turn.count < resend->window_count) {
            mq_timer_start_by(&resend->end_of_turn, turn.wall_ns + resend->window_ns + MQ_SECOND -
                                                        resend->env->wall_offset_ns);
            return;
        }
        for (size_t i = 0; i < turn.count; i++) {
            forget_oldest(resend);
        }
        if (turn.record) {
            resend->store->release(resend->store, turn.record, 0);
        }
        MQ_SHIFT(resend->turns, 1);
    }
}

void mq_resend_end_turn(void *context)
{
    struct mq_resend *resend = context;
    struct mq_resend_turn turn = {mq_env_wall_ns(resend->env), resend->fresh_count, NULL};
    struct mq_buffer *payload = &resend->fresh_persistent;
    if (payload->size) {
        memcpy(payload->data, &turn.wall_ns, sizeof turn.wall_ns);
        turn.record = resend->store->put(resend->store, MQ_RECORD_RESEND_IDS,
                                         mq_buffer_slice(payload), (uint64_t[]){0}, 1);
        mq_buffer_consume(payload, payload->size);
    }
    if (turn.count) {
        MQ_PUSH(resend->turns) = turn;
    }
    resend->fresh_count = 0;
    forget_old_turns(resend, turn.wall_ns);
}

void mq_resend_init(struct mq_resend *resend, struct mq_env *env, int64_t window_ns,
                    size_t window_count)
{
    *resend = (struct mq_resend){.env = env, .window_ns = window_ns, .window_count = window_count};
    mq_timer_init(&resend->end_of_turn, &env->process, mq_resend_end_turn, resend);
}

void mq_resend_fini(struct mq_resend *resend)
{
    mq_timer_stop(&resend->end_of_turn);
    MQ_RELEASE(resend->ids);
    MQ_RELEASE(resend->turns);
    mq_buffer_fini(&resend->fresh_persistent);
    free(resend->slots);
}

struct mq_resend_id mq_resend_id_of(struct mq_address destination, struct mq_slice id)
{
    uint64_t seed =
        XXH3_64bits_withSeed(destination.name.data, destination.name.size, destination.kind);
    XXH128_hash_t hash = XXH3_128bits_withSeed(id.data, id.size, seed);
    return (struct mq_resend_id){hash.low64, hash.high64};
}

bool mq_resend_knows(const struct mq_resend *resend, struct mq_resend_id id)
{
    size_t mask = resend->slot_count - 1;
    uint32_t hash = slot_hash(id);
    for (size_t at = hash & mask; resend->slots && resend->slots[at].hash; at = (at + 1) & mask) {
        if (resend->slots[at].hash == hash) {
            struct mq_resend_id known =
                resend->ids.items[resend->slots[at].number - resend->first_number];
            if (known.low == id.low && known.high == id.high) {
                return true;
            }
        }
    }
    return false;
}

void mq_resend_remember(struct mq_resend *resend, struct mq_resend_id id, bool persistent)
{
    add(resend, id);
    resend->fresh_count++;
    if (persistent) {
        if (resend->fresh_persistent.size == 0) {
            mq_buffer_extend(&resend->fresh_persistent, sizeof(int64_t));
        }
        mq_buffer_add(&resend->fresh_persistent, &id, sizeof id);
    }
    mq_timer_defer(&resend->end_of_turn);
}

bool mq_resend_restore(struct mq_resend *resend, struct mq_record *record, struct mq_slice payload)
{
    struct mq_resend_turn turn = {.record = record};
    struct mq_resend_id id;
    if (payload.size % sizeof id != sizeof turn.wall_ns) {
        return false;
    }
    memcpy(&turn.wall_ns, payload.data, sizeof turn.wall_ns);
    if (!mq_is_time_ms(turn.wall_ns / MQ_MS)) {
        return false;
    }
    for (size_t at = sizeof turn.wall_ns; at < payload.size; at += sizeof id, turn.count++) {
        memcpy(&id, payload.data + at, sizeof id);
        add(resend, id);
    }
    MQ_PUSH(resend->turns) = turn;
    mq_timer_defer(&resend->end_of_turn);
    return true;
}
