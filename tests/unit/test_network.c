#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "broker/base/random.h"
#include "sim/network.h"
#include "tests/unit/test.h"

enum { SENDERS = 4, ROUNDS = 300 };

struct sender {
    struct mq_transfer transfer;
    struct mq_timer pause;
    struct mq_random random;
    int64_t *ends_ns;
    size_t round;
};

static size_t fill(struct mq_transfer *transfer)
{
    return 1 + mq_random_below(&((struct sender *)transfer)->random, 3000);
}

static void resume(void *sender)
{
    mq_transfer_request(sender);
}

static void done(struct mq_transfer *transfer)
{
    struct sender *sender = (struct sender *)transfer;
    sender->ends_ns[sender->round++] = transfer->network->loop.now_ns;
    if (sender->round < ROUNDS) {
        /* On a fixed grid, so that a nanosecond of rounding does not shift all that follows. */
        mq_timer_start(&sender->pause,
                       (int64_t)(sender->round * 20000 + mq_random_below(&sender->random, 6000)));
    }
}

/* In a child, since a process can run SimGrid only once. */
static void time_transfers(bool always_flow, double shared_bandwidth, int64_t *ends_ns)
{
    pid_t child = fork();
    if (child) {
        int status = -1;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
        return;
    }
    struct mq_network network;
    struct mq_error error;
    struct sender senders[SENDERS];
    struct mq_host *hosts[SENDERS + 1];
    mq_network_init(&network, NULL, &error);
    network.always_flow = always_flow;
    for (size_t i = 0; i <= SENDERS; i++) {
        hosts[i] = mq_network_add_host(&network, i == SENDERS ? shared_bandwidth : 1e9);
    }
    mq_engine_seal();
    for (size_t i = 0; i < SENDERS; i++) {
        senders[i] = (struct sender){.random = {i}, .ends_ns = ends_ns + i * ROUNDS};
        mq_transfer_init(&senders[i].transfer, &network,
                         mq_network_route(&network, hosts[i], hosts[SENDERS]));
        senders[i].transfer.fill = fill;
        senders[i].transfer.done = done;
        mq_timer_init(&senders[i].pause, &network.process, resume, &senders[i]);
        mq_timer_start(&senders[i].pause, (int64_t)i * 1000);
    }
    mq_network_run(&network);
    _exit(0);
}

TEST(arithmetic_for_unhindered_transfers_agrees_with_simgrid)
{
    size_t count = (size_t)SENDERS * ROUNDS;
    int64_t *ends_ns = mmap(NULL, 2 * count * sizeof *ends_ns, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    static const double shared_bandwidths[] = {1e9, 2.5e9}; /* room for one sender, and for two */
    for (size_t round = 0; round < MQ_COUNT(shared_bandwidths); round++) {
        time_transfers(true, shared_bandwidths[round], ends_ns);
        time_transfers(false, shared_bandwidths[round], ends_ns + count);
        for (size_t i = 0; i < count; i++) {
            CHECK(ends_ns[i] > 0 && llabs(ends_ns[i] - ends_ns[count + i]) <= 3);
        }
    }
    munmap(ends_ns, 2 * count * sizeof *ends_ns);
}

struct spinner {
    struct mq_timer timer;
    volatile int interrupted;
    bool defers;
    int turns;
};

static void spin(void *context)
{
    struct spinner *spinner = context;
    spinner->interrupted = ++spinner->turns >= 1000;
    if (spinner->turns > 1000) {
        _exit(1);
    }
    if (spinner->defers) {
        mq_timer_defer(&spinner->timer);
    } else {
        mq_timer_start(&spinner->timer, 0);
    }
}

TEST(an_interrupt_ends_a_simulation_that_loops_at_one_instant)
{
    for (int defers = 0; defers < 2; defers++) {
        pid_t child = fork();
        if (!child) {
            struct mq_network network;
            struct spinner spinner = {.defers = defers};
            mq_network_init(&network, NULL, &(struct mq_error){0});
            mq_network_add_host(&network, 1e9);
            network.loop.interrupted = &spinner.interrupted;
            mq_timer_init(&spinner.timer, &network.process, spin, &spinner);
            mq_timer_defer(&spinner.timer);
            mq_network_run(&network);
            _exit(spinner.turns != 1000);
        }
        int status = -1;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}
