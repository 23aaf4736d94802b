#include "broker/admin/chores.h"

#include "broker/core/transfer.h"

static bool check_free(struct mq_tour *tour, const struct mq_entry *entry)
{
    tour->left_held |= entry->state == MQ_ENTRY_HELD;
    return entry->state != MQ_ENTRY_HELD ||
           MQ_REFUSE(&tour->request.error, IN_USE,
                     "a consumer holds this message; close its connection to get it back");
}

static enum mq_admission discard(struct mq_tour *tour, struct mq_entry *entry)
{
    if (!check_free(tour, entry)) {
        return MQ_REFUSED;
    }
    mq_queue_touch(mq_entry_queue(entry));
    mq_entry_consume(entry);
    return MQ_ADMITTED;
}

static enum mq_admission move(struct mq_tour *tour, struct mq_entry *entry)
{
    return check_free(tour, entry)
               ? mq_transfer_move(entry, mq_buffer_slice(&tour->name), &tour->request.error)
               : MQ_REFUSED;
}

static enum mq_admission retry(struct mq_tour *tour, struct mq_entry *entry)
{
    return check_free(tour, entry)
               ? mq_transfer_retry(entry, tour->request.session->user, &tour->request.error)
               : MQ_REFUSED;
}

static bool report(struct mq_tour *tour)
{
    if (!tour->is_single) {
        mq_write_number(&tour->request.json, "count", (int64_t)tour->count);
        mq_write_number(&tour->request.json, "skipped", (int64_t)tour->skipped_count);
    }
    return true;
}

static bool check_target(struct mq_request *request, struct mq_slice name)
{
    if (!name.size) {
        return MQ_FAIL(&request->error, "name the queue to move to, as in to=NAME");
    }
    if (mq_slice_equal(name, mq_request_text(request, "queue"))) {
        return MQ_FAIL(&request->error, "a message cannot move to the queue that it is in");
    }
    return mq_request_check_name(request, name) &&
           mq_request_demand(request, MQ_RIGHT_WRITE, (struct mq_address){MQ_ADDRESS_QUEUE, name});
}

static bool start(struct mq_request *request,
                  enum mq_admission (*visit)(struct mq_tour *tour, struct mq_entry *entry),
                  bool is_single)
{
    /* Moving a message to where one can read it is a way to read it. */
    unsigned rights = 1U << MQ_RIGHT_ADMIN | (visit == discard ? 0 : 1U << MQ_RIGHT_READ);
    struct mq_slice to = mq_request_text(request, "to");
    struct mq_queue *queue = NULL;
    if (!mq_place_find(request, rights, &queue) || (visit == move && !check_target(request, to))) {
        return false;
    }
    if (visit != discard && queue == request->core->delayed) {
        return MQ_FAIL(&request->error, "a scheduled message can only be deleted");
    }
    struct mq_tour terms = {.visit = visit,
                            .finish = report,
                            .right = MQ_RIGHT_ADMIN,
                            .discards_cold = visit == discard};
    return is_single ? mq_tour_start_at_ref(request, &terms, queue, to)
                     : mq_tour_start(request, &terms, queue, to);
}

bool mq_admin_delete_message(struct mq_request *request)
{
    return start(request, discard, true);
}

bool mq_admin_move_message(struct mq_request *request)
{
    return start(request, move, true);
}

bool mq_admin_retry_message(struct mq_request *request)
{
    return start(request, retry, true);
}

bool mq_admin_purge(struct mq_request *request)
{
    return start(request, discard, false);
}

bool mq_admin_move_all(struct mq_request *request)
{
    return start(request, move, false);
}

bool mq_admin_retry_all(struct mq_request *request)
{
    return start(request, retry, false);
}

bool mq_chore_empty(struct mq_request *request, struct mq_queue *queue, struct mq_slice name,
                    bool (*finish)(struct mq_tour *tour))
{
    return mq_tour_start(
        request, &(struct mq_tour){.visit = discard, .finish = finish, .discards_cold = true},
        queue, name);
}

bool mq_chore_check_emptied(struct mq_tour *tour)
{
    return !tour->left_held ||
           MQ_REFUSE(&tour->request.error, IN_USE,
                     "it is purged but for what a consumer or a prepared transaction holds");
}
