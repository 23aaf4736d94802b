#include "conformance/measure/figures.h"

#include <math.h>

static void count_sends(struct mq_figures *figures)
{
    const struct mq_index *index = figures->index;
    const struct mq_history *history = index->history;
    MQ_EACH_ROW(row, history->sends)
    {
        const struct mq_past_send *send = &history->sends.items[row];
        uint32_t client = mq_history_sender_of(history, row);
        struct mq_client_figures *counts = &figures->counts[client];
        bool rolled_back = send->outcome == MQ_FAILED && send->transaction;
        counts->rolled_back += rolled_back;
        counts->refused += send->outcome == MQ_FAILED && !send->transaction;
        counts->resent += send->message != row;
        if (send->message != row || (rolled_back && !index->messages[row].live_attempts)) {
            continue;
        }
        if (counts->sent++ == 0) {
            figures->first_send_ns[client] = send->scheduled_ns - history->zero_ns;
        }
        if (index->messages[row].confirmed_ns != MQ_NEVER) {
            counts->confirmed++;
            MQ_PUSH(figures->confirms[client]) =
                index->messages[row].confirmed_ns - history->zero_ns;
        }
    }
}

static void count_copy(struct mq_figures *figures, uint32_t first)
{
    const struct mq_history *history = figures->index->history;
    const struct mq_past_delivery *earliest = NULL;
    MQ_EACH_OF_COPY(row, figures->index, first)
    {
        const struct mq_past_delivery *delivery = &history->deliveries.items[row];
        if (delivery->handed_ns == MQ_NEVER) {
            continue;
        }
        struct mq_client_figures *counts =
            &figures->counts[mq_history_connection_of(history, delivery->subscription)->client];
        counts->redelivered += delivery->redelivered;
        counts->rejected += delivery->settlement == MQ_REJECTED;
        earliest = !earliest || delivery->handed_ns < earliest->handed_ns ? delivery : earliest;
    }
    if (earliest) {
        uint32_t client = mq_history_connection_of(history, earliest->subscription)->client;
        uint32_t origin = history->sends.items[earliest->send].origin;
        figures->counts[client].received++;
        MQ_PUSH(figures->receipts[client]) = (struct mq_receipt){
            history->sends.items[origin].scheduled_ns - history->zero_ns,
            earliest->handed_ns - history->zero_ns, mq_history_sender_of(history, origin)};
    }
}

void mq_figures_init(struct mq_figures *figures, const struct mq_index *index)
{
    const struct mq_history *history = index->history;
    size_t count = history->clients.count;
    *figures = (struct mq_figures){
        .index = index,
        .counts = mq_alloc(count * sizeof *figures->counts),
        .receipts = mq_alloc(count * sizeof *figures->receipts),
        .confirms = mq_alloc(count * sizeof *figures->confirms),
        .first_send_ns = mq_alloc(count * sizeof *figures->first_send_ns),
    };
    count_sends(figures);
    MQ_EACH_ROW(row, history->deliveries)
    {
        if (history->deliveries.items[row].send && index->deliveries[row].first == row) {
            count_copy(figures, row);
        }
    }
    MQ_EACH_ROW(row, history->connections)
    {
        figures->counts[history->connections.items[row].client].reconnects++;
    }
    MQ_EACH_ROW(row, history->clients)
    {
        figures->counts[row].reconnects -= figures->counts[row].reconnects > 0;
        figures->counts[row].timeouts = history->clients.items[row].timeouts;
    }
}

void mq_figures_fini(struct mq_figures *figures)
{
    MQ_EACH_ROW(row, figures->index->history->clients)
    {
        MQ_RELEASE(figures->receipts[row]);
        MQ_RELEASE(figures->confirms[row]);
    }
    free(figures->counts);
    free(figures->receipts);
    free(figures->confirms);
    free(figures->first_send_ns);
}

struct mq_clients mq_team_of(const struct mq_history *history, uint32_t client)
{
    struct mq_clients team = {
        client < history->clients.count ? history->clients.items[client].team : 0, 0};
    while (team.first && team.first + team.count < history->clients.count &&
           history->clients.items[team.first + team.count].team == team.first) {
        team.count++;
    }
    return team;
}

struct mq_slice mq_team_name(const struct mq_history *history, struct mq_clients team)
{
    struct mq_slice name = mq_slice_of(history->clients.items[team.first].name);
    const char *dot = team.count > 1 ? strrchr(name.data, '.') : NULL;
    return (struct mq_slice){name.data, dot ? (size_t)(dot - name.data) : name.size};
}

struct mq_client_figures mq_figures_sum(const struct mq_figures *figures, struct mq_clients clients)
{
    struct mq_client_figures sum = {0};
    for (uint32_t i = 0; i < clients.count; i++) {
        const struct mq_client_figures *one = &figures->counts[clients.first + i];
        sum.sent += one->sent;
        sum.confirmed += one->confirmed;
        sum.resent += one->resent;
        sum.refused += one->refused;
        sum.rolled_back += one->rolled_back;
        sum.received += one->received;
        sum.redelivered += one->redelivered;
        sum.rejected += one->rejected;
        sum.timeouts += one->timeouts;
        sum.reconnects += one->reconnects;
    }
    return sum;
}

mq_times mq_figures_latencies(const struct mq_figures *figures, struct mq_clients from,
                              struct mq_clients to, struct mq_window window)
{
    mq_times latencies = {0};
    for (uint32_t client = to.first; client < to.first + to.count; client++) {
        MQ_EACH(receipt, figures->receipts[client])
        {
            if ((!from.count || mq_clients_have(from, receipt->origin_client)) &&
                mq_window_has(window, receipt->scheduled_ns)) {
                MQ_PUSH(latencies) = receipt->handed_ns - receipt->scheduled_ns;
            }
        }
    }
    mq_times_sort(&latencies);
    return latencies;
}

double mq_figures_rate(const struct mq_figures *figures, struct mq_clients clients, bool sending,
                       struct mq_window window)
{
    struct mq_window seen = {MQ_NEVER, INT64_MIN};
    uint64_t count = 0;
    for (uint32_t client = clients.first; client < clients.first + clients.count; client++) {
        size_t events = sending ? figures->confirms[client].count : figures->receipts[client].count;
        for (size_t i = 0; i < events; i++, mq_spill_step()) {
            int64_t began_ns = sending ? figures->first_send_ns[client]
                                       : figures->receipts[client].items[i].scheduled_ns;
            int64_t ended_ns = sending ? figures->confirms[client].items[i]
                                       : figures->receipts[client].items[i].handed_ns;
            count += mq_window_has(window, ended_ns);
            seen =
                (struct mq_window){MQ_MIN(seen.from_ns, began_ns), MQ_MAX(seen.until_ns, ended_ns)};
        }
    }
    seen.from_ns = MQ_MAX(seen.from_ns, window.from_ns);
    window = window.until_ns == MQ_NEVER ? seen : window;
    return count && window.until_ns > window.from_ns
               ? (double)count * 1e9 / (double)(window.until_ns - window.from_ns)
               : 0;
}

static int compare_times(const void *a, const void *b)
{
    return MQ_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void mq_times_sort(mq_times *times)
{
    MQ_SORT(*times, compare_times);
}

int64_t mq_times_quantile(const mq_times *sorted, double share)
{
    /* The small term keeps 0.99 * 100 from rounding up to rank 100. */
    size_t rank = (size_t)ceil(share * (double)sorted->count - 1e-9);
    return sorted->items[MQ_MIN(MQ_MAX(rank, 1), sorted->count) - 1];
}

int64_t mq_times_mean(const mq_times *times)
{
    double sum = 0;
    MQ_EACH(time, *times)
    {
        sum += (double)*time;
    }
    return llround(sum / (double)times->count);
}
