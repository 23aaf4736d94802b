/* Machines take turns at one journal while they hang, die and lose their way to the disk. */
#include "broker/store/epoch.h"
#include "broker/store/journal.h"
#include "sim/disk.h"
#include "tests/unit/test.h"

#define LEASE_NS (100 * MQ_MS)

enum { MACHINES = 3, RECORDS_MAX = 4096, PAYLOAD_BYTES = 300 };

/* What the clients of a record have been told. */
enum fate { UNSURE, KEPT, GONE };

struct machine {
    struct mq_env env;
    struct mq_sim_disk disk;
    struct mq_disk_lease lease;
    struct mq_store *store;
    struct mq_timer work, step_down;
    struct mq_record *records[RECORDS_MAX];
    MQ_ARRAY(struct promise {
        uint64_t position;
        uint32_t number;
        enum fate fate;
    }) promises;
    bool is_ready;
};

static struct world {
    struct mq_loop loop;
    struct mq_settings settings;
    struct mq_random random;
    struct machine machines[MACHINES];
    enum fate fates[RECORDS_MAX];
    uint32_t record_count;
    uint64_t serving_epoch; /* the last that has been ready */
    unsigned takeovers, contested_takeovers, faults;
} world;

static void promise(struct machine *machine, uint32_t number, enum fate fate)
{
    MQ_PUSH(machine->promises) = (struct promise){machine->store->position, number, fate};
    machine->store->hasten(machine->store, machine->store->position);
}

static struct mq_slice payload_of(uint32_t number)
{
    static char bytes[PAYLOAD_BYTES];
    memcpy(bytes, &number, sizeof number);
    return (struct mq_slice){bytes, sizeof bytes};
}

static void on_stowed(struct mq_stowing *stowing, bool written)
{
    struct machine *machine = stowing->context;
    uint32_t number = 0;
    memcpy(&number, stowing->bytes.data, sizeof number);
    CHECK(written);
    machine->records[number] =
        machine->store->put_stowed(machine->store, stowing, 1, payload_of(number), 1);
    promise(machine, number, KEPT);
}

static void work(void *context)
{
    struct machine *machine = context;
    struct mq_store *store = machine->store;
    uint32_t number = world.record_count++;
    MQ_ASSERT(number < RECORDS_MAX);
    if (number % 5) {
        machine->records[number] = store->put(store, 1, payload_of(number), (uint64_t[]){0}, 1);
        promise(machine, number, KEPT);
    } else {
        struct mq_buffer bulk = {0};
        mq_buffer_add_slice(&bulk, payload_of(number));
        struct mq_stowing *stowing = store->stow(store, &bulk, 0);
        stowing->done = on_stowed;
        stowing->context = machine;
    }
    for (uint32_t old = 0; old + 8 < number; old++) {
        if (machine->records[old] && mq_random_below(&world.random, old % 16 ? 3 : 200) == 0) {
            store->discard(store, machine->records[old]);
            machine->records[old] = NULL;
            if (machine->disk.disk.tenure.epoch == world.serving_epoch) {
                world.fates[old] = UNSURE;
            }
            promise(machine, old, GONE);
        }
    }
    mq_timer_start(&machine->work, world.loop.now_ns + 4 * MQ_MS);
}

static bool on_restore(void *context, struct mq_record *record, struct mq_slice payload,
                       struct mq_error *error)
{
    uint32_t number = 0;
    (void)error;
    memcpy(&number, payload.data, sizeof number);
    ((struct machine *)context)->records[number] = record;
    return true;
}

/* What it serves must agree with every promise, and binds its successors as a promise does. */
static void on_ready(void *context)
{
    struct machine *machine = context;
    const struct mq_disk_tenure *tenure = &machine->disk.disk.tenure;
    struct mq_buffer bulk = {0};
    for (uint32_t number = 0; number < world.record_count; number++) {
        const struct mq_record *record = machine->records[number];
        world.faults += world.fates[number] == (record ? GONE : KEPT);
        world.fates[number] = record ? KEPT : GONE;
        world.faults += record && record->is_stowed &&
                        !(machine->store->fetch(machine->store, record, &bulk) &&
                          mq_slice_equal(mq_buffer_slice(&bulk), payload_of(number)));
    }
    mq_buffer_fini(&bulk);
    world.faults += tenure->epoch <= world.serving_epoch;
    world.serving_epoch = tenure->epoch;
    world.takeovers++;
    world.contested_takeovers += tenure->has_rivals;
    machine->is_ready = true;
    mq_timer_defer(&machine->work);
}

static void on_advanced(void *context)
{
    struct machine *machine = context;
    world.faults += machine->disk.disk.tenure.epoch != world.serving_epoch;
    while (machine->promises.count &&
           machine->promises.items[0].position <= machine->store->durable_position) {
        const struct promise *due = machine->promises.items;
        if (due->fate == GONE || machine->records[due->number]) {
            world.fates[due->number] = due->fate;
        }
        MQ_SHIFT(machine->promises, 1);
    }
}

static void restart(void *context)
{
    struct machine *machine = context;
    mq_sim_disk_abandon(&machine->disk);
    if (machine->store) {
        machine->store->free(machine->store);
    }
    machine->store = NULL;
    machine->is_ready = false;
    memset(machine->records, 0, sizeof machine->records);
    MQ_RELEASE(machine->promises);
    mq_timer_stop(&machine->work);
    mq_timer_stop(&machine->step_down);
    machine->lease.lease.release(&machine->lease.lease);
    machine->lease.lease.seek(&machine->lease.lease);
}

static void on_stopped(void *context, const char *failure)
{
    struct machine *machine = context;
    CHECK_CASE(machine->lease.lease.is_lost(&machine->lease.lease), failure ? failure : "closed");
    mq_timer_stop(&machine->work);
    mq_timer_defer(&machine->step_down);
}

static void on_won(void *context)
{
    struct machine *machine = context;
    struct mq_store_observer observer = {machine, on_restore, on_ready, on_advanced, on_stopped};
    struct mq_error error;
    machine->store =
        mq_journal_open(&machine->env, &machine->disk.disk, &world.settings, &observer, &error);
    if (!machine->store) {
        on_stopped(machine, error.message);
    }
}

/* It works on regardless, so that nothing but the journal's own fence holds it back. */
static void ignore_news(void *context, const char *reason)
{
    (void)context;
    (void)reason;
}

static void ignore_line(struct mq_env *env, const char *line)
{
    ignore_news(env, line);
}

static int64_t time_sync(struct mq_sim_disk *disk)
{
    (void)disk;
    return MQ_MS;
}

static void begin(uint64_t seed)
{
    static const struct mq_env_calls calls = {.log = ignore_line};
    memset(&world, 0, sizeof world);
    world.random = mq_random_stream(seed, "faults");
    mq_settings_read(&world.settings, NULL, &(struct mq_error){0});
    world.settings.segment_bytes = 4096;
    for (int i = 0; i < MACHINES; i++) {
        struct machine *machine = &world.machines[i];
        machine->env = (struct mq_env){.process.loop = &world.loop,
                                       .calls = &calls,
                                       .random = mq_random_stream(seed * MACHINES + i, "salts")};
        mq_sim_disk_init(&machine->disk, &machine->env.process, time_sync, 1e9);
        if (i) {
            mq_sim_disk_share(&machine->disk, &world.machines[0].disk);
        }
        mq_timer_init(&machine->work, &machine->env.process, work, machine);
        mq_timer_init(&machine->step_down, &machine->env.process, restart, machine);
        mq_disk_lease_init(&machine->lease, &machine->env, &machine->disk.disk, LEASE_NS);
        machine->lease.lease.observer =
            (struct mq_lease_observer){machine, ignore_news, on_won, ignore_news, on_stopped};
        restart(machine);
    }
}

static void end(void)
{
    for (int i = 0; i < MACHINES; i++) {
        restart(&world.machines[i]);
        world.machines[i].lease.lease.release(&world.machines[i].lease.lease);
    }
    for (int i = 0; i < MACHINES; i++) {
        mq_sim_disk_fini(&world.machines[i].disk);
    }
    mq_loop_fini(&world.loop);
}

static void run(int64_t duration_ns)
{
    int64_t until_ns = world.loop.now_ns + duration_ns;
    for (int64_t next_ns; (next_ns = mq_loop_next_ns(&world.loop)) <= until_ns;) {
        mq_loop_turn(&world.loop, next_ns);
    }
    world.loop.now_ns = until_ns;
}

static int count_ready(void)
{
    int count = 0;
    for (int i = 0; i < MACHINES; i++) {
        count += world.machines[i].is_ready;
    }
    return count;
}

static void heal(struct machine *machine)
{
    if (machine->env.process.pauses) {
        mq_process_pause(&machine->env.process, false);
    }
    if (machine->disk.cuts) {
        mq_sim_disk_cut_off(&machine->disk, false);
    }
}

/* Mostly at one that has the journal open, and often while it is still taking over. */
static void strike(void)
{
    struct machine *machine = &world.machines[mq_random_below(&world.random, MACHINES)];
    uint64_t fault = mq_random_below(&world.random, machine->is_ready ? 40 : 12);
    if (machine->env.process.pauses || machine->disk.cuts) {
        if (mq_random_below(&world.random, 30) == 0) {
            heal(machine);
        }
    } else if (!machine->store) {
        return;
    } else if (fault < 2) {
        mq_process_pause(&machine->env.process, true);
    } else if (fault < 4) {
        mq_sim_disk_cut_off(&machine->disk, true);
    } else if (fault < 6) {
        mq_sim_disk_abandon(&machine->disk);
        if (fault == 5) {
            mq_sim_disk_cut_power(&machine->disk, &world.random);
        }
        restart(machine);
    }
}

TEST(whoever_takes_over_has_all_that_was_confirmed_and_the_deposed_confirm_nothing)
{
    unsigned contested = 0;
    unsigned uncontested = 0;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        begin(seed);
        while (world.loop.now_ns < 3 * MQ_SECOND) {
            run((int64_t)mq_random_below(&world.random, 5 * MQ_MS));
            strike();
        }
        for (int i = 0; i < MACHINES; i++) {
            heal(&world.machines[i]);
        }
        run(2 * LEASE_NS);
        CHECK(count_ready() == 1 && world.faults == 0);
        contested += world.contested_takeovers;
        uncontested += world.takeovers - world.contested_takeovers;
        end();
    }
    CHECK(contested > 300 && uncontested > 300);
}

TEST(a_living_primary_keeps_its_place_and_a_hung_one_for_its_lease)
{
    begin(1);
    run(20 * LEASE_NS);
    CHECK(world.takeovers == 1 && world.machines[0].is_ready);
    mq_process_pause(&world.machines[0].env.process, true);
    run(LEASE_NS * 3 / 4);
    CHECK(world.takeovers == 1);
    run(LEASE_NS);
    CHECK(world.takeovers == 2 && world.faults == 0);
    heal(&world.machines[0]);
    end();
}

TEST(a_standby_that_hangs_in_the_middle_of_its_claim_is_passed_over)
{
    begin(1);
    run(LEASE_NS);
    struct machine *claimant = &world.machines[1];
    CHECK(claimant->disk.disk.epochs->lock(&claimant->disk.disk, 2) == 0);
    mq_process_pause(&claimant->env.process, true);
    mq_process_pause(&world.machines[0].env.process, true);
    run(3 * LEASE_NS);
    CHECK(world.machines[2].is_ready && world.serving_epoch == 3 && world.faults == 0);
    heal(claimant);
    heal(&world.machines[0]);
    end();
}
