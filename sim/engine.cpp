// C++ because SimGrid's C interface has no timers or callbacks, and aborts when a peer dies.
#include "sim/engine.h"

#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u.hpp>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>

namespace sg = simgrid::s4u;
using Timer = simgrid::kernel::timer::Timer;

namespace
{
mq_engine_calls owner;
sg::NetZone *star;
size_t star_size;
Timer *alarm_timer;

sg::Host *host_of(mq_engine_host *host)
{
    return reinterpret_cast<sg::Host *>(host);
}

// SimGrid would answer Ctrl-C by exiting, without our report.
sg::Engine *new_engine_without_its_handler()
{
    sigset_t interrupt;
    sigset_t usual_mask;
    struct sigaction ours = {};
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, &usual_mask);
    sigaction(SIGINT, nullptr, &ours);
    auto *engine = new sg::Engine("mqlab");
    sigaction(SIGINT, &ours, nullptr);
    sigprocmask(SIG_SETMASK, &usual_mask, nullptr);
    return engine;
}
} // namespace

bool mq_engine_start(const char *platform_path, const mq_engine_calls *calls, char *problem,
                     size_t problem_size)
{
    owner = *calls;
    xbt_log_control_set("root.thres:error");
    static sg::Engine *const engine = new_engine_without_its_handler();
    // Plain max-min sharing. We add latency ourselves, so that a stream's flows can overlap it.
    for (const char *setting :
         {"network/model:CM02", "network/latency-factor:0", "network/bandwidth-factor:1",
          "network/crosstraffic:0", "network/TCP-gamma:0"}) {
        sg::Engine::set_config(setting);
    }
    sg::Comm::on_completion_cb(
        [](const sg::Activity &flow) { owner.flow_done(owner.context, flow.get_data<void>()); });
    try {
        if (platform_path != nullptr) {
            engine->load_platform(platform_path);
        } else {
            star = sg::create_star_zone("star");
        }
    } catch (const std::exception &failure) {
        snprintf(problem, problem_size, "%s", failure.what());
        return false;
    }
    return true;
}

mq_engine_host *mq_engine_add_host(double bandwidth)
{
    std::string name = std::to_string(star_size++);
    sg::Host *host = star->create_host(name, 1e9)->seal();
    const sg::Link *link = star->create_split_duplex_link(name, bandwidth)->seal();
    star->add_route(host->get_netpoint(), nullptr, nullptr, nullptr,
                    {{link, sg::LinkInRoute::Direction::UP}}, true);
    return reinterpret_cast<mq_engine_host *>(host);
}

void mq_engine_seal(void)
{
    if (star != nullptr) {
        star->seal();
    }
    sg::Engine::get_instance()->seal_platform();
}

void mq_engine_each_host(void (*each)(void *, const char *, mq_engine_host *), void *context)
{
    for (sg::Host *host : sg::Engine::get_instance()->get_all_hosts()) {
        each(context, host->get_cname(), reinterpret_cast<mq_engine_host *>(host));
    }
}

struct mq_engine_route mq_engine_find_route(mq_engine_host *from, mq_engine_host *to)
{
    std::vector<sg::Link *> links;
    struct mq_engine_route route = {0, 0, INFINITY, INFINITY, INFINITY};
    host_of(from)->route_to(host_of(to), links, &route.latency_s);
    for (const sg::Link *link : links) {
        route.first_bandwidth =
            route.link_count++ == 0 ? link->get_bandwidth() : route.first_bandwidth;
        route.last_bandwidth = link->get_bandwidth();
        route.least_bandwidth = std::min(route.least_bandwidth, link->get_bandwidth());
    }
    return route;
}

mq_engine_flow *mq_engine_flow_start(mq_engine_host *from, mq_engine_host *to, uint64_t bytes,
                                     void *flow_context)
{
    sg::CommPtr flow = sg::Comm::sendto_async(host_of(from), host_of(to), bytes);
    flow->set_data(flow_context);
    return reinterpret_cast<mq_engine_flow *>(flow.detach());
}

void mq_engine_flow_release(mq_engine_flow *flow)
{
    intrusive_ptr_release(reinterpret_cast<sg::Comm *>(flow));
}

int64_t mq_engine_clock_ns(void)
{
    return std::llround(sg::Engine::get_clock() * 1e9);
}

void mq_engine_set_alarm(int64_t at_ns)
{
    if (alarm_timer != nullptr) {
        alarm_timer->remove();
    }
    alarm_timer =
        Timer::set(std::max(static_cast<double>(at_ns) / 1e9, sg::Engine::get_clock()), [] {
            alarm_timer = nullptr;
            owner.alarm(owner.context);
        });
}

void mq_engine_run(void)
{
    sg::Engine::get_instance()->run();
}
