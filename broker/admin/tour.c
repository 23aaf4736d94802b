#include "broker/admin/tour.h"

#include "broker/selector/selector.h"

/* In the walk's allowance: a visit, and so many bytes that it copies or that a selector reads. */
enum { VISIT_COST = 8, COPIED_BYTES = 256, SELECTOR_BYTES = 16 };

enum progress { GOES_ON, WAITS, ENDED, FAILED };

static void free_tour(void *context)
{
    struct mq_tour *tour = context;
    mq_timer_stop(&tour->timer);
    mq_walk_end(&tour->walk);
    mq_selector_free(tour->selector);
    mq_buffer_fini(&tour->name);
    mq_buffer_fini(&tour->request.json);
    free(tour);
}

/* What is not durable yet, or has expired, is there for no consumer either. */
static bool is_shown(const struct mq_tour *tour, const struct mq_entry *entry)
{
    const struct mq_message *message = entry->message;
    const struct mq_core *core = tour->request.core;
    if (message->position > core->store->durable_position) {
        return false;
    }
    if (entry->state != MQ_ENTRY_DELAYED) {
        return entry->state == MQ_ENTRY_HELD || !mq_entry_expired(entry, core);
    }
    return mq_rights_check(
        tour->request.session->user, tour->right,
        mq_addresses_of(mq_message_address(message, MQ_PART_DESTINATION), message->head.literal),
        NULL);
}

static enum progress visit(struct mq_tour *tour, struct mq_entry *entry)
{
    struct mq_error *error = &tour->request.error;
    int64_t now_ns = mq_env_now_ns(tour->request.core->env);
    tour->walk.allowance -= VISIT_COST + mq_message_size_bytes(entry->message) / COPIED_BYTES;
    switch (tour->visit(tour, entry)) {
    case MQ_ADMITTED:
        tour->count++;
        tour->stalled_since_ns = MQ_NEVER;
        return GOES_ON;
    case MQ_WAIT_FOR_DISK:
        return WAITS;
    case MQ_WAIT_FOR_MEMORY:
        tour->stalled_since_ns = MQ_MIN(tour->stalled_since_ns, now_ns);
        return now_ns - tour->stalled_since_ns < MQ_STALL_MAX_NS ? WAITS : FAILED;
    default:
        tour->skipped_count++;
        return tour->is_single || error->cause == MQ_CAUSE_NO_ROOM ? FAILED : GOES_ON;
    }
}

static bool is_at_limit(const struct mq_tour *tour)
{
    return (tour->count_max && tour->count >= tour->count_max) ||
           (tour->examined_max && tour->examined_count >= tour->examined_max);
}

static enum progress advance(struct mq_tour *tour)
{
    mq_walk_begin_step(&tour->walk);
    for (struct mq_entry *entry; (entry = mq_walk_peek(&tour->walk));) {
        int64_t rank = mq_entry_rank(entry);
        if (tour->is_single && (uint64_t)rank != tour->rank) {
            return ENDED;
        }
        if (is_at_limit(tour)) {
            tour->has_more = true;
            tour->rank = (uint64_t)rank;
            return ENDED;
        }
        size_t read_bytes = mq_message_part(entry->message, MQ_PART_PROPERTIES).size;
        tour->walk.allowance -= tour->selector_cost * (1 + (int64_t)(read_bytes / COPIED_BYTES));
        enum progress progress =
            is_shown(tour, entry) &&
                    mq_message_matches(entry->message, tour->selector, entry->deliveries)
                ? visit(tour, entry)
                : GOES_ON;
        if (progress != GOES_ON) {
            return progress;
        }
        tour->examined_count++;
        mq_walk_pass(&tour->walk, rank);
        if (tour->is_single) {
            return ENDED;
        }
    }
    return mq_walk_has_ended(&tour->walk) ? ENDED : GOES_ON;
}

static bool conclude(struct mq_tour *tour, enum progress progress)
{
    struct mq_error *error = &tour->request.error;
    tour->count += tour->walk.discarded_count;
    if (progress == FAILED && !tour->is_single) {
        return MQ_REFUSE(error, NO_ROOM, "stopped after %llu messages: %s",
                         (unsigned long long)tour->count, error->message);
    }
    if (progress == ENDED && tour->is_single && !tour->count) {
        return MQ_REFUSE(error, NO_DESTINATION, "that message is no longer there");
    }
    return progress == ENDED && tour->finish(tour);
}

static void step(void *context)
{
    struct mq_tour *tour = context;
    struct mq_request *request = &tour->request;
    enum progress progress = advance(tour);
    if (progress == GOES_ON || progress == WAITS) {
        mq_timer_start(&tour->timer, mq_env_now_ns(request->core->env) +
                                         (progress == WAITS ? MQ_STALL_POLL_NS : 0));
        return;
    }
    mq_walk_end(&tour->walk);
    bool succeeded = conclude(tour, progress);
    if (request->peer->parser.message.method == HTTP_POST) {
        request->session->position = request->core->changed_position;
    }
    mq_request_end(request, succeeded);
    free_tour(tour);
}

bool mq_tour_start(struct mq_request *request, const struct mq_tour *terms, struct mq_queue *queue,
                   struct mq_slice name)
{
    struct mq_slice text = mq_slice_trim(mq_request_text(request, "selector"));
    struct mq_selector *selector = text.size ? mq_selector_new(text, true, &request->error) : NULL;
    if (text.size && !selector) {
        return false;
    }
    struct mq_tour *tour = mq_alloc(sizeof *tour);
    *tour = *terms;
    tour->request = *request;
    request->json = (struct mq_buffer){0};
    request->is_passed_on = true;
    tour->selector = selector;
    tour->selector_cost = selector ? 1 + (int64_t)(text.size / SELECTOR_BYTES) : 0;
    tour->stalled_since_ns = MQ_NEVER;
    mq_buffer_add_slice(&tour->name, name);
    if (queue) {
        tour->queue_number = queue->number;
        tour->total = queue->backlog.count;
        mq_walk_start(&tour->walk, queue, (int64_t)tour->rank, tour->skip_count);
        tour->walk.discards_cold = tour->discards_cold && !selector;
    }
    struct mq_env *env = request->core->env;
    mq_timer_init(&tour->timer, &env->process, step, tour);
    mq_timer_start(&tour->timer, mq_env_now_ns(env));
    mq_http_wait(request->peer, free_tour, tour);
    return true;
}

bool mq_tour_start_at_ref(struct mq_request *request, struct mq_tour *terms, struct mq_queue *queue,
                          struct mq_slice name)
{
    uint64_t ref[2];
    if (!mq_request_id(request, "ref", ref, MQ_COUNT(ref))) {
        return false;
    }
    terms->is_single = true;
    terms->discards_cold = false;
    terms->rank = ref[1];
    return mq_tour_start(request, terms, queue && queue->number == ref[0] ? queue : NULL, name);
}
