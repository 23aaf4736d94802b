#include "broker/admin/destinations.h"

#include "broker/admin/chores.h"
#include "broker/core/dispatch.h"
#include "broker/core/filter.h"

enum { MESSAGES, HELD, BYTES, CONSUMERS, ENQUEUED, DEQUEUED, EXPIRED, DEAD_LETTERED };

const struct mq_figure mq_queue_figures[] = {
    [MESSAGES] = {"messages", "Messages that wait or are held.", false},
    [HELD] = {"held", "Messages that are delivered and not acknowledged.", false},
    [BYTES] = {"bytes", "The size of the messages, in memory and paged out.", false},
    [CONSUMERS] = {"consumers", "Consumers, without browsers.", false},
    [ENQUEUED] = {"enqueued", "Messages that came, or were found at the start.", true},
    [DEQUEUED] = {"dequeued", "Messages that left, for any reason.", true},
    [EXPIRED] = {"expired", "Messages that expired.", true},
    [DEAD_LETTERED] = {"dead_lettered", "Messages that became dead letters.", true},
    {0},
};

static void measure_totals(const struct mq_totals *totals, int64_t *figures)
{
    figures[ENQUEUED] = (int64_t)totals->enqueued;
    figures[DEQUEUED] = figures[ENQUEUED] - figures[MESSAGES];
    figures[EXPIRED] = (int64_t)totals->expired;
    figures[DEAD_LETTERED] = (int64_t)totals->dead_lettered;
}

int64_t mq_queue_consumer_count(const struct mq_queue *queue)
{
    int64_t count = 0;
    MQ_LIST_EACH(struct mq_tap, tap, &queue->taps, in_queue)
    {
        count += !tap->consumer->browses;
    }
    return count;
}

void mq_queue_measure(const struct mq_queue *queue, int64_t *figures)
{
    figures[MESSAGES] = (int64_t)queue->backlog.count;
    figures[BYTES] = queue->backlog.size_bytes + queue->backlog.cold_bytes;
    figures[CONSUMERS] = mq_queue_consumer_count(queue);
    MQ_LIST_EACH(struct mq_tap, tap, &queue->taps, in_queue)
    {
        figures[HELD] += (int64_t)tap->held_count;
    }
    if (queue->share) {
        figures[HELD] = (int64_t)queue->share->flight_count;
    } else if (queue->mailbox) {
        figures[HELD] = (int64_t)mq_flights_count_on(queue->mailbox, queue);
    }
    measure_totals(&queue->totals, figures);
}

static void measure_queue(const struct mq_request *request, const void *item, int64_t *figures)
{
    const struct mq_destination *destination = item;
    (void)request;
    if (destination->queue) {
        mq_queue_measure(destination->queue, figures);
    } else {
        measure_totals(&destination->totals, figures);
    }
}

static void count_subscriber(void *count, void *subscription)
{
    (void)subscription;
    ++*(int64_t *)count;
}

static int64_t published_count(const void *topic)
{
    return (int64_t)((const struct mq_destination *)topic)->totals.enqueued;
}

static void measure_topic(const struct mq_request *request, const void *item, int64_t *figures)
{
    const struct mq_destination *topic = item;
    const struct mq_core *core = request->core;
    mq_tree_match_name(topic->kind == MQ_ADDRESS_TOPIC ? &core->subscriptions
                                                       : &core->temporary_subscriptions,
                       mq_map_key(&topic->in_map), count_subscriber, &figures[1]);
    figures[0] = published_count(topic);
}

static void gather(struct mq_listing *listing, enum mq_address_kind kind)
{
    const struct mq_request *request = listing->request;
    MQ_MAP_EACH(struct mq_destination, destination, &request->core->destinations[kind])
    {
        struct mq_address address = mq_destination_address(destination);
        if (!(listing->only_lasting && mq_address_is_temporary(address)) &&
            (mq_request_may(request, MQ_RIGHT_READ, address) ||
             mq_request_may(request, MQ_RIGHT_ADMIN, address))) {
            mq_listing_offer(listing, destination, address.name);
        }
    }
}

static bool gather_queues(struct mq_listing *listing)
{
    gather(listing, MQ_ADDRESS_QUEUE);
    gather(listing, MQ_ADDRESS_TEMPORARY);
    return true;
}

static bool gather_topics(struct mq_listing *listing)
{
    gather(listing, MQ_ADDRESS_TOPIC);
    gather(listing, MQ_ADDRESS_TEMPORARY_TOPIC);
    return true;
}

static void describe(struct mq_request *request, const void *item)
{
    struct mq_address address = mq_destination_address(item);
    bool rights[MQ_RIGHTS];
    for (enum mq_right right = 0; right < MQ_RIGHTS; right++) {
        rights[right] = mq_request_may(request, right, address);
    }
    mq_write_flag(&request->json, "temporary", mq_address_is_temporary(address));
    mq_request_write_rights(request, rights);
}

static void describe_queue(struct mq_request *request, const void *item)
{
    struct mq_slice name = mq_destination_address(item).name;
    bool takes_dead_letters = mq_slice_equal(name, MQ_SLICE(MQ_DEFAULT_DEAD_LETTER));
    MQ_MAP_EACH(struct mq_queue_settings, listed, &request->core->settings->queues.all)
    {
        takes_dead_letters |= mq_slice_equal(name, mq_slice_of(listed->dead_letter));
    }
    mq_write_flag(&request->json, "dead_letters", takes_dead_letters);
    describe(request, item);
}

static const struct mq_figure topic_figures[] = {
    {"enqueued", "Messages that were published.", true},
    {"subscribers", "Subscriptions that match the topic, by wildcard too.", false},
    {0},
};

const struct mq_list_kind mq_queue_list = {mq_queue_figures, gather_queues, measure_queue,
                                           describe_queue, NULL};
const struct mq_list_kind mq_topic_list = {topic_figures, gather_topics, measure_topic, describe,
                                           published_count};

static bool create(struct mq_request *request, enum mq_address_kind kind)
{
    struct mq_address address;
    if (!mq_request_address(request, kind, &address)) {
        return false;
    }
    if (address.kind != kind || (kind == MQ_ADDRESS_TOPIC && mq_name_is_reserved(address.name))) {
        return MQ_FAIL(&request->error,
                       "a temporary or reserved destination cannot be created here");
    }
    return mq_request_check_name(request, address.name) &&
           mq_destination_create(request->session, address, &request->error);
}

bool mq_admin_create_queue(struct mq_request *request)
{
    return create(request, MQ_ADDRESS_QUEUE);
}

bool mq_admin_create_topic(struct mq_request *request)
{
    return create(request, MQ_ADDRESS_TOPIC);
}

static bool check_removal(struct mq_request *request, enum mq_address_kind kind,
                          struct mq_address *address)
{
    const struct mq_destination *destination =
        mq_place_find_destination(request, kind, 1U << MQ_RIGHT_ADMIN);
    if (!destination) {
        return false;
    }
    *address = mq_destination_address(destination);
    return mq_destination_check_unused(destination, request->session, &request->error);
}

static bool remove_emptied(struct mq_tour *tour)
{
    return mq_chore_check_emptied(tour) &&
           mq_destination_remove(
               tour->request.session,
               (struct mq_address){MQ_ADDRESS_QUEUE, mq_buffer_slice(&tour->name)},
               &tour->request.error);
}

bool mq_admin_delete_queue(struct mq_request *request)
{
    struct mq_address address;
    return check_removal(request, MQ_ADDRESS_QUEUE, &address) &&
           mq_chore_empty(request, mq_queue_find(request->core, address), address.name,
                          remove_emptied);
}

bool mq_admin_delete_topic(struct mq_request *request)
{
    struct mq_address address;
    return check_removal(request, MQ_ADDRESS_TOPIC, &address) &&
           mq_destination_remove(request->session, address, &request->error);
}
