#include "broker/admin/subscribers.h"

#include "broker/admin/chores.h"
#include "broker/admin/destinations.h"
#include "broker/core/filter.h"
#include "broker/core/topic.h"

/* Goes through the topics of any kind of subscriber. */
struct topics {
    struct mq_addresses listed;
    const struct mq_map_node *filter;
};

static struct mq_topic_terms terms_of(const struct mq_queue *queue)
{
    return mq_durable_terms(mq_buffer_slice(&queue->terms));
}

static struct topics topics_of(const struct mq_queue *queue)
{
    if (queue->mailbox) {
        return (struct topics){.filter = queue->mailbox->filters.head};
    }
    if (queue->share) {
        struct mq_slice pattern = mq_filter_name_of(mq_map_key(&queue->share->in_map)).pattern;
        return (struct topics){.listed = {.rest = {MQ_ADDRESS_TOPIC, pattern}}};
    }
    return (struct topics){.listed = terms_of(queue).topics};
}

static bool next_topic(struct topics *topics, struct mq_address *topic)
{
    if (topics->filter) {
        *topic = (struct mq_address){MQ_ADDRESS_TOPIC,
                                     mq_filter_name_of(mq_map_key(topics->filter)).pattern};
        topics->filter = topics->filter->hh.next;
        return true;
    }
    while (mq_addresses_next(&topics->listed, topic)) {
        if (mq_address_is_topic(*topic)) {
            return true;
        }
    }
    return false;
}

static bool has_right(const struct mq_request *request, const struct mq_queue *queue,
                      enum mq_right right)
{
    struct topics topics = topics_of(queue);
    bool has_any = false;
    for (struct mq_address topic; next_topic(&topics, &topic); has_any = true) {
        if (!mq_request_may(request, right, topic)) {
            return false;
        }
    }
    return has_any || mq_request_is_operator(request);
}

bool mq_subscriber_allows(const struct mq_request *request, const struct mq_queue *queue,
                          enum mq_right right)
{
    const struct mq_user *user = request->session->user;
    if (user->unlimited || (right == MQ_RIGHT_ADMIN && mq_request_is_operator(request))) {
        return true;
    }
    bool is_anothers =
        queue->mailbox && !mq_slice_equal(mq_slice_of(queue->mailbox->user), mq_user_name(user));
    return has_right(request, queue, right) &&
           (!is_anothers || right == MQ_RIGHT_ADMIN ||
            mq_subscriber_allows(request, queue, MQ_RIGHT_ADMIN));
}

static bool is_visible(const struct mq_request *request, const struct mq_queue *queue)
{
    return mq_subscriber_allows(request, queue, MQ_RIGHT_ADMIN) ||
           mq_subscriber_allows(request, queue, MQ_RIGHT_READ);
}

static struct mq_queue *find_numbered(const struct mq_core *core, uint64_t number)
{
    MQ_LIST_EACH(struct mq_queue, queue, &core->subscribers, in_subscribers)
    {
        if (queue->number == number && mq_subscriber_is_listed(queue, true)) {
            return queue;
        }
    }
    return NULL;
}

struct mq_queue *mq_subscriber_find(struct mq_request *request, unsigned rights)
{
    uint64_t number = 0;
    if (!mq_request_id(request, "subscriber", &number, 1)) {
        return NULL;
    }
    struct mq_queue *queue = find_numbered(request->core, number);
    if (!queue || !is_visible(request, queue)) {
        (void)MQ_REFUSE(&request->error, NO_DESTINATION, "there is no such subscriber");
        return NULL;
    }
    for (enum mq_right right = 0; right < MQ_RIGHTS; right++) {
        if (rights >> right & 1 && !mq_subscriber_allows(request, queue, right)) {
            (void)MQ_REFUSE(&request->error, FORBIDDEN, "this takes the right %s on its topics",
                            right == MQ_RIGHT_READ ? "read" : "admin");
            return NULL;
        }
    }
    return queue;
}

const char *mq_subscriber_kind(const struct mq_queue *queue)
{
    return queue->mailbox                    ? "mqtt"
           : queue->share                    ? "shared"
           : queue->role == MQ_QUEUE_DURABLE ? "durable"
                                             : "plain";
}

struct mq_slice mq_subscriber_client_id(const struct mq_queue *queue)
{
    return queue->mailbox ? mq_map_key(&queue->mailbox->in_map)
                          : mq_properties_text(mq_buffer_slice(&queue->terms), "client");
}

struct mq_slice mq_subscriber_name(const struct mq_queue *queue)
{
    if (queue->share) {
        return mq_filter_name_of(mq_map_key(&queue->share->in_map)).group;
    }
    if (queue->role == MQ_QUEUE_DURABLE) {
        return mq_properties_text(mq_buffer_slice(&queue->terms), "name");
    }
    struct mq_slice client_id = mq_subscriber_client_id(queue);
    return client_id.size ? client_id : mq_session_name(queue->subscriber);
}

static bool follows(const struct mq_queue *queue, struct mq_address wanted)
{
    struct topics topics = topics_of(queue);
    for (struct mq_address topic; next_topic(&topics, &topic);) {
        if (topic.kind == wanted.kind && mq_name_matches(topic.name, wanted.name)) {
            return true;
        }
    }
    return false;
}

static bool gather(struct mq_listing *listing)
{
    struct mq_request *request = listing->request;
    struct mq_address topic = {0};
    uint64_t number = 0;
    bool with_advisories = false;
    if (!mq_request_flag(request, "advisory", &with_advisories) ||
        !mq_request_optional_id(request, "id", &number) ||
        (mq_request_text(request, "topic").data &&
         !mq_request_address(request, MQ_ADDRESS_TOPIC, &topic))) {
        return false;
    }
    MQ_LIST_EACH(struct mq_queue, queue, &request->core->subscribers, in_subscribers)
    {
        if ((!number || queue->number == number) &&
            mq_subscriber_is_listed(queue, with_advisories || number) &&
            (!listing->only_lasting || queue->record) && (!topic.kind || follows(queue, topic)) &&
            is_visible(request, queue)) {
            mq_listing_offer(listing, queue, mq_subscriber_name(queue));
        }
    }
    return true;
}

static void measure(const struct mq_request *request, const void *item, int64_t *figures)
{
    (void)request;
    mq_queue_measure(item, figures);
}

static bool is_active(const struct mq_queue *queue)
{
    return queue->mailbox ? queue->mailbox->session != NULL : queue->taps.first != NULL;
}

static void describe(struct mq_request *request, const void *item)
{
    const struct mq_queue *queue = item;
    struct mq_buffer *json = &request->json;
    mq_request_write_id(request, "id", &queue->number, 1);
    mq_write_word(json, "kind", mq_subscriber_kind(queue));
    mq_write_any_text(json, "client_id", mq_subscriber_client_id(queue));
    mq_write_open(json, "topics", '[');
    struct topics topics = topics_of(queue);
    for (struct mq_address topic; next_topic(&topics, &topic);) {
        mq_write_text(json, NULL, topic.name);
    }
    mq_write_close(json, ']');
    mq_write_any_text(json, "selector", terms_of(queue).selector);
    mq_write_flag(json, "durable", queue->record);
    mq_write_flag(json, "active", is_active(queue));
    mq_request_write_rights(
        request,
        (bool[MQ_RIGHTS]){[MQ_RIGHT_READ] = mq_subscriber_allows(request, queue, MQ_RIGHT_READ),
                          [MQ_RIGHT_ADMIN] = mq_subscriber_allows(request, queue, MQ_RIGHT_ADMIN)});
}

const struct mq_list_kind mq_subscriber_list = {mq_queue_figures, gather, measure, describe, NULL};

static bool check_removal(struct mq_request *request, struct mq_queue *queue)
{
    if (queue->share) {
        return MQ_REFUSE(&request->error, IN_USE,
                         "a share ends with the last MQTT session that is a member of it");
    }
    bool is_in_use = queue->role == MQ_QUEUE_DURABLE ? mq_claim_recall(queue) : is_active(queue);
    return !is_in_use || MQ_REFUSE(&request->error, IN_USE,
                                   "this subscriber is active; close its connection first");
}

static bool remove_emptied(struct mq_tour *tour)
{
    struct mq_queue *queue = find_numbered(tour->request.core, tour->queue_number);
    if (!queue) {
        return true;
    }
    if (!check_removal(&tour->request, queue)) {
        return false;
    }
    if (queue->mailbox) {
        mq_mailbox_end(queue->mailbox);
    } else if (mq_chore_check_emptied(tour)) {
        mq_queue_destroy(queue);
    } else {
        return false;
    }
    return true;
}

bool mq_admin_delete_subscriber(struct mq_request *request)
{
    struct mq_queue *queue = mq_subscriber_find(request, 1U << MQ_RIGHT_ADMIN);
    return queue && check_removal(request, queue) &&
           mq_chore_empty(request, queue, MQ_SLICE(""), remove_emptied);
}
