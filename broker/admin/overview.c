#include "broker/admin/overview.h"

#include "broker/admin/clients.h"
#include "broker/admin/destinations.h"
#include "broker/admin/links.h"
#include "broker/admin/subscribers.h"

/* clang-format off */
enum {
    MEMORY, MEMORY_LIMIT, PAGED, QUEUES, TOPICS, SUBSCRIBERS, CONSUMERS, CONNECTIONS, LINKS,
    MESSAGES, SCHEDULED, RECEIVED, DELIVERED, EXPIRED, DEAD_LETTERED,
};
/* clang-format on */

const struct mq_figure mq_overview_figures[] = {
    [MEMORY] = {"memory_bytes", "What counts against the setting memory.", false},
    [MEMORY_LIMIT] = {"memory_limit_bytes", "The setting memory.", false},
    [PAGED] = {"paged_bytes", "The size of the messages that are only on the disk.", false},
    [QUEUES] = {"queues", "Queues, temporary ones too.", false},
    [TOPICS] = {"topics", "Topics, temporary ones too.", false},
    [SUBSCRIBERS] = {"subscribers", "Subscriptions, MQTT sessions and their shares.", false},
    [CONSUMERS] = {"consumers", "Consumers, once for each queue or subscription.", false},
    [CONNECTIONS] = {"connections", "Connections of clients and links.", false},
    [LINKS] = {"links", "Links to other brokers, up or down.", false},
    [MESSAGES] = {"messages", "Messages in queues and subscriptions.", false},
    [SCHEDULED] = {"scheduled", "Messages that are not due yet.", false},
    [RECEIVED] = {"received", "Messages taken from senders.", true},
    [DELIVERED] = {"delivered", "Deliveries, repeated ones too.", true},
    [EXPIRED] = {"expired", "Messages that expired.", true},
    [DEAD_LETTERED] = {"dead_lettered", "Messages that became dead letters.", true},
    {0},
};

static void add_queue(const struct mq_queue *queue, int64_t *figures)
{
    figures[PAGED] += queue->backlog.cold_bytes;
    figures[MESSAGES] += (int64_t)queue->backlog.count;
    figures[CONSUMERS] += mq_queue_consumer_count(queue);
}

void mq_overview_measure(const struct mq_request *request, int64_t figures[MQ_OVERVIEW_FIGURES])
{
    const struct mq_core *core = request->core;
    const struct mq_map *maps[] = {&core->queues, &core->temporaries};
    for (size_t i = 0; i < MQ_COUNT(maps); i++) {
        MQ_MAP_EACH(struct mq_queue, queue, maps[i])
        {
            add_queue(queue, figures);
        }
    }
    MQ_LIST_EACH(struct mq_queue, queue, &core->subscribers, in_subscribers)
    {
        if (mq_subscriber_is_listed(queue, false)) {
            figures[SUBSCRIBERS]++;
            add_queue(queue, figures);
        }
    }
    for (enum mq_address_kind kind = MQ_ADDRESS_QUEUE; kind <= MQ_ADDRESS_TEMPORARY_TOPIC; kind++) {
        figures[mq_address_is_topic((struct mq_address){.kind = kind}) ? TOPICS : QUEUES] +=
            (int64_t)mq_map_count(&core->destinations[kind]);
    }
    figures[MEMORY] = core->budget.used_bytes;
    figures[MEMORY_LIMIT] = core->budget.limit_bytes;
    figures[CONNECTIONS] = mq_clients_count(request->peer->connection.owner);
    figures[LINKS] = mq_links_count(request->admin->network);
    figures[SCHEDULED] = (int64_t)core->delayed->backlog.count;
    figures[RECEIVED] = (int64_t)core->env->tally.messages;
    figures[DELIVERED] = (int64_t)core->env->tally.deliveries;
    figures[EXPIRED] = (int64_t)core->totals.expired;
    figures[DEAD_LETTERED] = (int64_t)core->totals.dead_lettered;
}

/* Returns whether there are any. */
static bool write_problems(struct mq_request *request)
{
    bool is_tight = mq_admission_is_tight(request->core);
    mq_write_open(&request->json, "problems", '[');
    if (request->core->store->full) {
        mq_write_word(&request->json, NULL, "disk_full");
    }
    if (is_tight) {
        mq_write_word(&request->json, NULL, "memory_full");
    }
    mq_write_close(&request->json, ']');
    return is_tight || request->core->store->full;
}

bool mq_admin_overview(struct mq_request *request)
{
    const struct mq_settings *settings = request->core->settings;
    struct mq_buffer *json = &request->json;
    const char *name = request->admin->network->name;
    mq_write_word(json, "name", name ? name : settings->name ? settings->name : MQ_BROKER_NAME);
    mq_write_word(json, "version", MQ_VERSION);
    mq_write_word(json, "store", settings->store ? "postgresql" : "journal");
    mq_write_number(json, "started_ms", request->admin->started_ms);
    mq_request_write_now(request);
    mq_write_any_text(json, "user", mq_user_name(request->session->user));
    mq_write_flag(json, "operator", mq_request_is_operator(request));
    write_problems(request);
    int64_t figures[MQ_OVERVIEW_FIGURES] = {0};
    mq_overview_measure(request, figures);
    for (int i = 0; i < MQ_OVERVIEW_FIGURES; i++) {
        mq_write_number(json, mq_overview_figures[i].name, figures[i]);
    }
    return true;
}

void mq_admin_serve_health(struct mq_http_peer *peer)
{
    struct mq_request request = mq_request_of(peer);
    struct mq_slice path = peer->parser.message.path;
    bool only_lives = mq_slice_equal(path, MQ_SLICE("/health/live"));
    if (!only_lives && !mq_slice_equal(path, MQ_SLICE("/health"))) {
        mq_request_end(&request,
                       MQ_REFUSE(&request.error, NO_DESTINATION, "try /health or /health/live"));
        return;
    }
    bool is_full = write_problems(&request);
    mq_write_word(&request.json, "status", is_full ? "full" : "ok");
    request.status = is_full && !only_lives ? HTTP_STATUS_SERVICE_UNAVAILABLE : 0;
    mq_request_end(&request, true);
}
