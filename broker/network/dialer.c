#include "broker/network/dialer.h"

#include "broker/network/link.h"

#define START_POLL_NS (2 * MQ_MS)
#define PAUSE_MIN_NS (25 * MQ_MS)

void mq_dialer_succeeded(struct mq_dialer *dialer, const struct mq_neighbour *neighbour)
{
    dialer->reached = neighbour;
    dialer->pause_ns = PAUSE_MIN_NS;
    dialer->complaints = 0;
}

/* Once for each URL, and then only when the first one's reason changes. */
static void complain(struct mq_dialer *dialer, const char *reason)
{
    size_t url_count = dialer->plan->urls.count;
    uint64_t hash = mq_site_of_name(mq_slice_of(reason));
    bool is_first = dialer->attempts % url_count == 0;
    if (dialer->complaints++ < url_count || (is_first && hash != dialer->last_complaint)) {
        char *shown = mq_url_show(mq_dialer_url(dialer));
        mq_env_log(dialer->network->core->env, "no link to %s, and trying on: %s", shown, reason);
        free(shown);
    }
    dialer->last_complaint = is_first ? hash : dialer->last_complaint;
}

void mq_dialer_failed(struct mq_dialer *dialer, const char *reason)
{
    if (reason) {
        complain(dialer, reason);
    }
    int64_t at_ns = mq_env_now_ns(dialer->network->core->env);
    if (++dialer->attempts % dialer->plan->urls.count == 0) {
        at_ns += dialer->pause_ns;
        dialer->pause_ns = MQ_MIN(2 * dialer->pause_ns, MQ_LINK_REDIAL_NS);
    }
    mq_timer_start(&dialer->timer, at_ns);
}

static void on_opened(void *context)
{
    struct mq_dialer *dialer = context;
    struct mq_stream *stream = dialer->opening;
    dialer->opening = NULL;
    mq_timer_stop(&dialer->timer);
    mq_link_start(dialer->network, stream, dialer);
}

static void on_closed(void *context, const char *reason)
{
    struct mq_dialer *dialer = context;
    dialer->opening = NULL;
    mq_dialer_failed(dialer, reason);
}

static void on_timer(void *context)
{
    static const struct mq_stream_handler handler = {.opened = on_opened, .closed = on_closed};
    struct mq_dialer *dialer = context;
    struct mq_env *env = dialer->network->core->env;
    if (dialer->opening) {
        mq_stream_reset(dialer->opening);
        on_closed(dialer, "there was no answer in time");
        return;
    }
    if (!mq_network_has_started(dialer->network)) {
        mq_timer_start(&dialer->timer, mq_env_now_ns(env) + START_POLL_NS);
        return;
    }
    dialer->opening = mq_env_connect(env, &mq_dialer_url(dialer)->endpoint, &handler, dialer);
    mq_timer_start(&dialer->timer, mq_env_now_ns(env) + MQ_LINK_ANSWER_NS);
}

void mq_dialer_start(struct mq_network *network, const struct mq_dial_plan *plan)
{
    struct mq_dialer *dialer = mq_alloc(sizeof *dialer);
    *dialer = (struct mq_dialer){.network = network, .plan = plan, .pause_ns = PAUSE_MIN_NS};
    mq_list_append(&network->dialers, &dialer->link);
    mq_timer_init(&dialer->timer, &network->core->env->process, on_timer, dialer);
    mq_timer_defer(&dialer->timer);
}

void mq_dialers_free(struct mq_network *network)
{
    MQ_LIST_EACH(struct mq_dialer, dialer, &network->dialers, link)
    {
        if (dialer->opening) {
            mq_stream_reset(dialer->opening);
        }
        mq_timer_stop(&dialer->timer);
        free(dialer);
    }
}
