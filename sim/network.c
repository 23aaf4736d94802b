#include "sim/network.h"

#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "broker/base/suggest.h"

enum { FULL_LOAD = 1024, LOAD_MAX = 16 * FULL_LOAD };

static void set_alarm(struct mq_network *network)
{
    int64_t next_ns =
        network->unstarted.first ? network->loop.now_ns : mq_loop_next_ns(&network->loop);
    if (next_ns < network->alarm_ns && !network->stopped) {
        network->alarm_ns = next_ns;
        mq_engine_set_alarm(next_ns);
    }
}

static void start_unstarted(struct mq_network *network)
{
    for (struct mq_link *link; (link = mq_list_shift(&network->unstarted));) {
        struct mq_transfer *transfer = MQ_OWNER(link, struct mq_transfer, in_waiting);
        transfer->flow =
            mq_engine_flow_start(transfer->route.from->handle, transfer->route.to->handle,
                                 transfer->flow_bytes, transfer);
    }
}

static void on_alarm(void *context)
{
    struct mq_network *network = context;
    int64_t engine_ns = MQ_MAX(network->alarm_ns, mq_engine_clock_ns());
    /* Without a flow SimGrid has nothing to decide, so the loop may run ahead of its clock. */
    while (!network->stopped) {
        if (network->loop.now_ns <= engine_ns) {
            start_unstarted(network);
        }
        int64_t next_ns = mq_loop_next_ns(&network->loop);
        if (next_ns == MQ_NEVER || (network->flow_count && next_ns > engine_ns)) {
            break;
        }
        mq_loop_turn(&network->loop, next_ns);
        network->stopped |= mq_loop_is_interrupted(&network->loop);
    }
    network->alarm_ns = MQ_NEVER;
    set_alarm(network);
}

static void on_flow_done(void *context, void *flow_context)
{
    struct mq_transfer *transfer = flow_context;
    mq_timer_start(&transfer->end, mq_engine_clock_ns());
    set_alarm(context);
}

static void list_host(void *context, const char *name, struct mq_engine_host *handle)
{
    struct mq_network *network = context;
    struct mq_host *host = mq_map_insert(&network->hosts, mq_slice_of(name), sizeof *host);
    host->handle = handle;
}

bool mq_network_init(struct mq_network *network, const char *platform_path, struct mq_error *error)
{
    *network = (struct mq_network){
        .process.loop = &network->loop, .is_star = !platform_path, .alarm_ns = MQ_NEVER};
    struct mq_engine_calls calls = {on_alarm, on_flow_done, network};
    char problem[400];
    if (!mq_engine_start(platform_path, &calls, problem, sizeof problem)) {
        return MQ_FAIL(error, "SimGrid cannot load %s: %s", platform_path, problem);
    }
    if (platform_path) {
        mq_engine_each_host(list_host, network);
    }
    return true;
}

struct mq_host *mq_network_add_host(struct mq_network *network, double bandwidth)
{
    size_t number = mq_map_count(&network->hosts);
    struct mq_host *host = mq_map_insert(&network->hosts, MQ_KEY(number), sizeof *host);
    host->handle = mq_engine_add_host(bandwidth);
    return host;
}

struct mq_host *mq_network_find_host(struct mq_network *network, const char *name,
                                     struct mq_error *error)
{
    struct mq_host *found = mq_map_find(&network->hosts, mq_slice_of(name));
    if (!found) {
        struct mq_suggest suggest = {.typed = mq_slice_of(name)};
        MQ_MAP_EACH(struct mq_host, host, &network->hosts)
        {
            mq_suggest_offer(&suggest, mq_map_key(&host->in_map).data);
        }
        mq_suggest_fail(&suggest, "host", error);
    }
    return found;
}

void mq_network_run(struct mq_network *network)
{
    mq_engine_seal();
    set_alarm(network);
    mq_engine_run();
}

void mq_network_fini(struct mq_network *network)
{
    mq_map_clear(&network->hosts);
    mq_loop_fini(&network->loop);
}

/* In a star, a transfer that is slowed by the far end's link loads this port in proportion. On
 * other platforms it may be slowed by a link that others share, so it is never made to wait. */
static int64_t load_on(const struct mq_network *network, double route_bandwidth,
                       double own_bandwidth)
{
    if (route_bandwidth >= own_bandwidth) {
        return isinf(own_bandwidth) ? 0 : FULL_LOAD;
    }
    return network->is_star ? (int64_t)ceil(FULL_LOAD * route_bandwidth / own_bandwidth) : 0;
}

struct mq_route mq_network_route(const struct mq_network *network, struct mq_host *from,
                                 struct mq_host *to)
{
    struct mq_engine_route found = mq_engine_find_route(from->handle, to->handle);
    return (struct mq_route){
        .from = from,
        .to = to,
        .latency_ns = llround(found.latency_s * 1e9),
        .bandwidth = found.least_bandwidth,
        .from_load = load_on(network, found.least_bandwidth, found.first_bandwidth),
        .to_load = load_on(network, found.least_bandwidth, found.last_bandwidth),
    };
}

/* Some kinds of zone answer for a missing route with one that takes no time. */
static bool is_routed(const struct mq_network *network, struct mq_host *from, struct mq_host *to)
{
    struct mq_route route = mq_network_route(network, from, to);
    return from == to || route.latency_ns > 0 || !isinf(route.bandwidth);
}

static _Noreturn void try_platform(const char *path, const struct mq_host_pair *pairs,
                                   size_t pair_count)
{
    struct mq_network network;
    struct mq_error error;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (!mq_network_init(&network, path, &error)) {
        _exit(0); /* the parent gets the same error without aborting */
    }
    mq_engine_seal();
    for (size_t i = 0; i < pair_count; i++) {
        struct mq_host *a = mq_map_find(&network.hosts, mq_slice_of(pairs[i].one));
        struct mq_host *b = mq_map_find(&network.hosts, mq_slice_of(pairs[i].other));
        if (a && b && !(is_routed(&network, a, b) && is_routed(&network, b, a))) {
            fprintf(stderr, " there is no route between %s and %s\n", pairs[i].one, pairs[i].other);
            _exit(1);
        }
    }
    _exit(0);
}

bool mq_network_vet(const char *platform_path, const struct mq_host_pair *pairs, size_t pair_count,
                    struct mq_error *error)
{
    FILE *complaints = tmpfile();
    pid_t child = complaints ? fork() : -1;
    if (child == 0) {
        dup2(fileno(complaints), STDERR_FILENO);
        try_platform(platform_path, pairs, pair_count);
    }
    int status = -1;
    char line[400] = "";
    if (child > 0 && waitpid(child, &status, 0) == child) {
        rewind(complaints);
        line[fread(line, 1, sizeof line - 1, complaints)] = '\0';
    }
    if (complaints) {
        fclose(complaints);
    }
    line[strcspn(line, "\n")] = '\0';
    const char *after_tag = strrchr(line, ']');
    return status == 0 || MQ_FAIL(error, "SimGrid cannot use %s:%s", platform_path,
                                  after_tag ? after_tag + 1 : line);
}

/* SimGrid cannot bound a flow between two hosts, so such a transfer bypasses the links. */
static bool is_throttled(const struct mq_transfer *transfer)
{
    return transfer->rate_max > 0 && transfer->rate_max < transfer->route.bandwidth;
}

static double rate_alone(const struct mq_transfer *transfer)
{
    return is_throttled(transfer) ? transfer->rate_max : transfer->route.bandwidth;
}

static void start_flow(struct mq_transfer *transfer, uint64_t bytes)
{
    transfer->network->flow_count++;
    transfer->flow_bytes = bytes;
    mq_list_append(&transfer->network->unstarted, &transfer->in_waiting);
}

static void leave_ports(struct mq_transfer *transfer)
{
    mq_list_remove(&transfer->leaving.link);
    mq_list_remove(&transfer->arriving.link);
}

/* If the link now has more than it can carry, SimGrid takes over what is left of its transfers. */
static void hand_over(struct mq_port *port)
{
    while (port->load > FULL_LOAD && port->unhindered.first) {
        struct mq_transfer *transfer =
            MQ_OWNER(port->unhindered.first, struct mq_passage, link)->transfer;
        leave_ports(transfer);
        double elapsed_s = (double)(transfer->network->loop.now_ns - transfer->started_ns) / 1e9;
        int64_t left = (int64_t)transfer->size_bytes - llround(elapsed_s * rate_alone(transfer));
        if (left > 0) {
            mq_timer_stop(&transfer->end);
            start_flow(transfer, (uint64_t)left);
        }
    }
}

static void occupy(struct mq_transfer *transfer, int change)
{
    if (is_throttled(transfer)) {
        return;
    }
    transfer->route.from->out.load += change * transfer->route.from_load;
    transfer->route.to->in.load += change * transfer->route.to_load;
}

static void start(struct mq_transfer *transfer)
{
    struct mq_network *network = transfer->network;
    struct mq_port *out = &transfer->route.from->out;
    struct mq_port *in = &transfer->route.to->in;
    transfer->started_ns = network->loop.now_ns;
    occupy(transfer, 1);
    bool unhindered = network->is_star && !network->always_flow && out->load <= FULL_LOAD &&
                      in->load <= FULL_LOAD && !is_throttled(transfer);
    if (unhindered || is_throttled(transfer) || isinf(transfer->route.bandwidth)) {
        int64_t duration_ns = llround((double)transfer->size_bytes * 1e9 / rate_alone(transfer));
        mq_timer_start(&transfer->end, transfer->started_ns + MQ_MAX(duration_ns, 1));
        if (unhindered) {
            mq_list_append(&out->unhindered, &transfer->leaving.link);
            mq_list_append(&in->unhindered, &transfer->arriving.link);
        }
        return;
    }
    hand_over(out);
    hand_over(in);
    start_flow(transfer, transfer->size_bytes);
}

void mq_transfer_request(struct mq_transfer *transfer)
{
    if (transfer->size_bytes || transfer->in_waiting.list) {
        return;
    }
    struct mq_port *out = &transfer->route.from->out;
    struct mq_port *in = &transfer->route.to->in;
    struct mq_port *full = transfer->route.from_load && out->load >= LOAD_MAX ? out
                           : transfer->route.to_load && in->load >= LOAD_MAX  ? in
                                                                              : NULL;
    if (full) {
        mq_list_append(&full->waiting, &transfer->in_waiting);
        return;
    }
    transfer->size_bytes = transfer->fill(transfer);
    if (transfer->size_bytes) {
        start(transfer);
    }
}

static void admit_waiting(struct mq_port *port)
{
    while (port->waiting.first && port->load < LOAD_MAX) {
        mq_transfer_request(
            MQ_OWNER(mq_list_shift(&port->waiting), struct mq_transfer, in_waiting));
    }
}

static void on_end(void *context)
{
    struct mq_transfer *transfer = context;
    struct mq_port *out = &transfer->route.from->out;
    struct mq_port *in = &transfer->route.to->in;
    if (transfer->flow) {
        mq_engine_flow_release(transfer->flow);
        transfer->flow = NULL;
        transfer->network->flow_count--;
    }
    leave_ports(transfer);
    occupy(transfer, -1);
    admit_waiting(out);
    admit_waiting(in);
    transfer->size_bytes = 0;
    transfer->done(transfer);
}

void mq_transfer_init(struct mq_transfer *transfer, struct mq_network *network,
                      struct mq_route route)
{
    *transfer = (struct mq_transfer){.network = network, .route = route};
    transfer->leaving.transfer = transfer->arriving.transfer = transfer;
    mq_timer_init(&transfer->end, &network->process, on_end, transfer);
}

void mq_transfer_fini(struct mq_transfer *transfer)
{
    mq_list_remove(&transfer->in_waiting);
    leave_ports(transfer);
    mq_timer_stop(&transfer->end);
    if (transfer->flow) {
        mq_engine_flow_release(transfer->flow);
    }
}
