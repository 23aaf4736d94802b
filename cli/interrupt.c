#include "cli/interrupt.h"

#include <stdatomic.h>
#include <time.h>

volatile sig_atomic_t mq_interrupted;

/* `timeout` and service managers signal a process and then its group, which is one request. */
static void on_signal(int number)
{
    static atomic_llong first_ms;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ms = now.tv_sec * 1000LL + now.tv_nsec / 1000000;
    first_ms = first_ms ? first_ms : now_ms;
    mq_interrupted = 1;
    if (now_ms - first_ms > 1000) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void mq_interrupt_catch(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}
