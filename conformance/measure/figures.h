/* figures.h: counts and latencies, taken from the history, and exact: nothing is binned. */
#ifndef MQ_MEASURE_FIGURES_H
#define MQ_MEASURE_FIGURES_H

#include "conformance/history/index.h"

typedef MQ_TABLE(int64_t) mq_times;

/* The first time that a queue's or a subscription's copy was handed to an application. Latency runs
 * from when its origin was scheduled to be sent, so a sender that was held up is charged for it. */
struct mq_receipt {
    int64_t scheduled_ns, handed_ns; /* on the scenario's clock */
    uint32_t origin_client;
};

struct mq_client_figures {
    uint64_t sent, confirmed; /* messages; those only ever rolled back are not counted */
    uint64_t resent, refused, rolled_back;
    uint64_t received, redelivered, rejected, timeouts, reconnects;
};

/* Some rows of the history's clients. */
struct mq_clients {
    uint32_t first, count;
};

static inline bool mq_clients_have(struct mq_clients clients, uint32_t client)
{
    return client - clients.first < clients.count;
}

/* From the start, up to but not including the end, on the scenario's clock. */
struct mq_window {
    int64_t from_ns, until_ns;
};

#define MQ_ALWAYS ((struct mq_window){INT64_MIN, MQ_NEVER})

static inline bool mq_window_has(struct mq_window window, int64_t time_ns)
{
    return time_ns >= window.from_ns && time_ns < window.until_ns;
}

struct mq_figures {
    const struct mq_index *index;
    /* Both by client. */
    struct mq_client_figures *counts;
    MQ_TABLE(struct mq_receipt) * receipts;
    mq_times *confirms; /* when each of its messages was confirmed */
    int64_t *first_send_ns;
};

void mq_figures_init(struct mq_figures *figures, const struct mq_index *index);
void mq_figures_fini(struct mq_figures *figures);

/* The clients that have the same name as this one but for their number. */
struct mq_clients mq_team_of(const struct mq_history *history, uint32_t client);

/* Visits each team but the harness's own. */
#define MQ_EACH_TEAM(team, history)                                                                \
    for (struct mq_clients team = mq_team_of(history, 1); (team).count;                            \
         (team) = mq_team_of(history, (team).first + (team).count))

/* A team's name: shop, for shop.1 to shop.4. */
struct mq_slice mq_team_name(const struct mq_history *history, struct mq_clients team);

struct mq_client_figures mq_figures_sum(const struct mq_figures *figures,
                                        struct mq_clients clients);

/* Sorted, for the caller to release. `from.count` may be 0 for any sender. The window applies to
 * the time a message was scheduled. */
mq_times mq_figures_latencies(const struct mq_figures *figures, struct mq_clients from,
                              struct mq_clients to, struct mq_window window);

/* Messages a second: received or, with `sending`, confirmed. Over MQ_ALWAYS, the time is that from
 * the first of those sends to the last such event. */
double mq_figures_rate(const struct mq_figures *figures, struct mq_clients clients, bool sending,
                       struct mq_window window);

void mq_times_sort(mq_times *times);

/* By nearest rank, so the result is a real sample. Both need at least one. */
int64_t mq_times_quantile(const mq_times *sorted, double share);
int64_t mq_times_mean(const mq_times *times);

#endif
